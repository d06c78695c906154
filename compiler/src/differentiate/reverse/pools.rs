//! Gives every array a fixed address. Those that paths choose among, as `a, b = b, a` does, become parts of one pool,
//! and their addresses become offsets into it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rehearse::{self, Measures, element_count};
use super::{as_region, regions};
use crate::differentiate::graph::Memories;
use crate::differentiate::layout::{Layout, kept_array};
use crate::ir::*;

pub(super) fn pool(function: &Function, level: Level) -> Option<Function> {
    let (memories, layout) = (Memories::of(function), Layout::of(function));
    let is_chosen = |&(address, _): &(Value, Value)| function.owner(address).is_none();
    let shared = FxHashSet::from_iter(memories.all().filter(is_chosen).map(|(_, group)| group));
    let mut pools = Vec::new();
    for region in regions(function, level) {
        let mut members = BTreeMap::<Value, Vec<&Stmt>>::new();
        region.walk(&mut |stmt| match stmt {
            Stmt::Local(array) if let Some(group) = memories.group(*array).filter(|it| shared.contains(it)) => {
                members.entry(group).or_default().push(stmt)
            }
            _ => {}
        });
        pools.extend(members.into_iter().map(|(group, arrays)| Pool {
            group,
            home: home(region, group, &memories),
            arrays,
        }));
    }
    let (r, measures, made, offsets) =
        (Rewriter::new(function), Default::default(), Default::default(), Default::default());
    (!pools.is_empty()).then(|| Pooler { r, level, memories, layout, pools: &pools, measures, made, offsets }.run())
}

struct Pool<'a> {
    group: Value,
    /// It is made before this.
    home: &'a Stmt,
    arrays: Vec<&'a Stmt>,
}

/// The first statement that has to do with a group, in the innermost region that holds all its addresses.
fn home<'a>(region: &'a Region, group: Value, memories: &Memories) -> &'a Stmt {
    let defines = |stmt: &Stmt| {
        let mut values = stmt.results().iter().chain(stmt.regions().flat_map(|inner| &inner.params));
        values.any(|&value| memories.group(value) == Some(group))
    };
    let involved = Vec::from_iter(region.stmts.iter().filter(|stmt| stmt.contains(&defines)));
    let inner = Vec::from_iter(involved[0].regions().filter(|inner| inner.contains(&defines)));
    match inner[..] {
        [only] if involved.len() == 1 && !defines(involved[0]) => home(only, group, memories),
        _ => involved[0],
    }
}

struct Pooler<'a> {
    r: Rewriter<'a>,
    level: Level,
    memories: Memories,
    layout: Layout,
    pools: &'a [Pool<'a>],
    measures: Measures,
    /// The array of each group.
    made: FxHashMap<Value, Value>,
    /// For each old local array, its offset in bytes, and the elements that there is room for.
    offsets: FxHashMap<Value, (Value, Value)>,
}

builds!(Pooler<'_>);

impl<'a> Rewrite<'a> for Pooler<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let function = self.r.old;
        if let Some(region) = as_region(function, self.level, stmt) {
            let is_unknown = |array: &Stmt| {
                let pool = self.pools.iter().find(|pool| pool.arrays.iter().any(|&it| std::ptr::eq(it, array)));
                pool.is_some_and(|pool| !self.layout.can_foresee(function.shape(array.results()[0]), pool.home))
            };
            self.measures = rehearse::measure(&mut self.r, self.level, region, is_unknown);
        }
        self.pools.iter().filter(|pool| std::ptr::eq(pool.home, stmt)).for_each(|pool| self.make(pool));
        match *stmt {
            Stmt::Local(array) if let Some(&(offset, room)) = self.offsets.get(&array) => {
                if self.measures.contains_key(&std::ptr::from_ref(stmt)) {
                    let shape = self.r.get_all(function.shape(array));
                    let count = element_count(&mut self.r.b, &shape);
                    let fits = self.r.b.compare(Compare::Le, count, room);
                    rehearse::require_as_measured(&mut self.r.b, fits);
                }
                self.r.set(array, offset);
            }
            Stmt::Let(value) if let Some(view) = self.view(value) => self.r.set(value, view),
            Stmt::Load(value, ref at) if let Some(base) = self.view(at.base) => {
                let at = Access { base, ..self.r.access(at) };
                let loaded = self.r.b.load(function.ty(value), at);
                self.r.set(value, loaded);
            }
            Stmt::Store(value, ref at) if let Some(base) = self.view(at.base) => {
                let (value, at) = (self.r.get(value), self.r.access(at));
                self.r.b.store(value, Access { base, ..at });
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Pooler<'a> {
    fn make(&mut self, pool: &Pool<'a>) {
        let (function, r) = (self.r.old, &mut self.r);
        let (element, mut total) = (function.local_element(pool.arrays[0].results()[0]), r.b.int(0));
        let limit = crate::limits::SIZE_LIMIT;
        let measure = |stmt: &Stmt| self.measures.get(&std::ptr::from_ref(stmt)).copied();
        // A turn picks a free array by its address, so it may pick another than its rehearsal did.
        let largest = pool.arrays.iter().filter_map(|it| measure(it)).reduce(|a, b| r.b.binary(Binary::Max, a, b));
        for &stmt in &pool.arrays {
            let array = stmt.results()[0];
            let room = measure(stmt).and(largest).unwrap_or_else(|| {
                let sizes = function.shape(array).iter().map(|&size| self.layout.foresee_size(r, size, pool.home));
                let shape = Values::from_iter(sizes);
                // Floats count the elements, since integers could overflow. A pool of the limit cannot be made.
                let (exact, too_many) = (element_count(&mut r.b, &shape), r.b.int(limit));
                let rough = shape.iter().fold(r.b.constant(Scalar::F32, Scalar::F32.round(1.0)), |count, &size| {
                    let size = r.b.convert(size, Scalar::F32);
                    r.b.mul(count, size)
                });
                let most = r.b.float_like(rough, limit as f64);
                let is_possible = r.b.compare(Compare::Lt, rough, most);
                r.b.select(is_possible, exact, too_many)
            });
            self.offsets.insert(array, (r.b.with_constant(Binary::Mul, total, element.size()), room));
            total = r.b.add(total, room);
        }
        self.made.insert(pool.group, kept_array(&mut r.b, element, &[total]));
    }

    /// An old view or local array as a view of its pool, if it has one.
    fn view(&mut self, array: Value) -> Option<Value> {
        let (function, r) = (self.r.old, &mut self.r);
        let view = function.as_view(array);
        let address = view.as_ref().map(|view| view.address).or_else(|| function.local(array).map(|_| array))?;
        let pool = *self.made.get(&self.memories.group(address)?)?;
        let (start, shape) = (r.get(address), r.get_all(function.shape(array)));
        let (offset, strides) = match view {
            Some(view) => (r.get(view.offset), r.get_all(view.strides)),
            None => (r.b.int(0), r.b.dense_strides(function.local_element(array).size(), &shape)),
        };
        let offset = r.b.add(start, offset);
        Some(r.b.view(pool, offset, &shape, &strides))
    }
}
