//! Chooses for each stage whether to store it, or to compute each element where it is read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::Known;
use super::nest::{self, Written, distance, is_guard};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Storage;
use crate::stack::deeper;
use crate::target::{FAR_CACHE_SLOTS, ROWS_IN_STEP, USUAL_LANES};

/// The slots to read a stored element: its load, and as much again for its place in the cache.
const READ: f64 = 2.0;
/// How many statements later a stage of arrays that may change is still inlined, so that a body does not cost its square.
const REACH: usize = 256;
/// The most slots of a matrix that is computed as a product packs it. A small product packs nothing, and repeats them.
const LIGHT: f64 = 6.0;

pub(crate) fn fuse(function: &Function) -> Option<Function> {
    fuse_with(function, None)
}

/// On a target that has no cache for a stage, `uncached` is the slots to move an element to or from memory.
pub(crate) fn fuse_with(function: &Function, uncached: Option<f64>) -> Option<Function> {
    let locals = Some(function.unaddressed_locals()).filter(|locals| !locals.is_empty())?;
    let mut survey = Survey { locals, ..Survey::new(function) };
    survey.region(&function.body);
    let (known, chooser, mut inlined) = (Known::of(function), Chooser::of(function), Inlined::default());
    for mut stage in survey.stages {
        let reads = survey.reads.get(&stage.array).map_or(&[][..], Vec::as_slice);
        let is_in_windows = reads.iter().any(|read| read.repeats > f64::from(ROWS_IN_STEP));
        let Some(cost) = stage.cost(function, &inlined, is_in_windows) else { continue };
        stage.changing = stage.changing_loads(&inlined);
        if !stage.can_wait(function, survey.loads.get(&stage.array).copied().unwrap_or(0)) {
            continue;
        }
        let repeats = |read: &Read| if read.is_packed && cost <= LIGHT { 1.0 } else { read.repeats };
        let (count, shared) = (reads.iter().map(repeats).sum::<f64>(), shared_by_rows(reads));
        let making = match () {
            _ if known.is_table(stage.array) => 0.0,
            _ if let Some(slots) = uncached => cost + 2.0 * slots,
            _ if function.element_count(stage.array).is_some() => cost + 1.0,
            _ if reads.iter().all(|read| read.row.is_some()) => cost + 2.0 * READ,
            _ => cost + 2.0 * f64::from(FAR_CACHE_SLOTS),
        };
        if chooser.wants(Optimisation::Inlined, (count - shared) * cost <= making + count * READ) {
            inlined.insert(stage.array, (stage, cost));
        }
    }
    let nests = inlined.values().map(|(stage, _)| std::ptr::from_ref(stage.nest)).collect();
    (!inlined.is_empty())
        .then(|| Fuser { r: Rewriter::new(function), inlined: &inlined, nests, computed: Vec::new() }.run())
}

/// With the slots for one element.
type Inlined<'a> = FxHashMap<Value, (Stage<'a>, f64)>;

/// A local array that one nest of maps fills, each element at the indices of its iteration.
struct Stage<'a> {
    array: Value,
    nest: &'a Stmt,
    /// The regions from the nest's own to that with the stores.
    regions: Vec<(&'a Region, Option<&'a For>)>,
    /// One, or the parts of a complex number.
    values: Values,
    /// The statements after the nest.
    later: &'a [Stmt],
    /// Its loads that are not frozen, with those of the stages that are inlined in it.
    changing: Vec<&'a Access>,
}

impl<'a> Stage<'a> {
    fn of(function: &Function, array: Value, nest: &'a Stmt, later: &'a [Stmt]) -> Option<Stage<'a>> {
        let stores = |stmt: &Stmt| matches!(stmt, Stmt::Store(_, at) if at.base == array);
        let (mut regions, mut stmt) = (Vec::new(), nest);
        let region = loop {
            regions.push(match stmt {
                Stmt::If(it) if is_guard(it) && it.results.is_empty() => (&it.then, None),
                Stmt::For(it) if it.kind.is_map() => (&it.body, Some(it)),
                _ => return None,
            });
            let region = regions.last()?.0;
            stmt = region.stmts.iter().find(|stmt| stmt.contains(&stores))?;
            if stores(stmt) {
                break region;
            }
        };
        let indices = Values::from_iter(regions.iter().filter_map(|(_, it)| Some((*it)?.index())));
        let value = |stmt: &Stmt| {
            let Stmt::Store(value, at) = stmt else { return None };
            let own = function.indices(at);
            (own.starts_with(&indices) && own.len() - indices.len() < 2).then_some(*value)
        };
        let values: Values = region.stmts.iter().filter(|stmt| stores(stmt)).map(value).collect::<Option<_>>()?;
        let shape = function.local(array)?.1;
        let parts = shape.get(indices.len()).map_or(Some(1), |&parts| function.integer(parts))?;
        (values.len() as i128 == parts && parts <= 2).then_some(Stage {
            array,
            nest,
            regions,
            values,
            later,
            changing: vec![],
        })
    }

    fn changing_loads(&self, inlined: &Inlined<'a>) -> Vec<&'a Access> {
        let (mut loads, mut seen) = (Vec::<&Access>::new(), FxHashSet::default());
        for load in nest::touches(std::slice::from_ref(self.nest)).into_iter().filter(|touch| !touch.is_store) {
            loads.extend(inlined.get(&load.at.base).into_iter().flat_map(|(stage, _)| &stage.changing));
            loads.extend(Some(load.at).filter(|at| !at.frozen));
        }
        loads.retain(|at| seen.insert(at.base));
        loads
    }

    /// Whether what it reads stays as it is, until the last of so many loads of it.
    fn can_wait(&self, function: &Function, mut loads: usize) -> bool {
        let has_the_last = |stmt: &Stmt| {
            loads -=
                nest::touches(std::slice::from_ref(stmt)).iter().filter(|touch| touch.at.base == self.array).count();
            loads == 0
        };
        self.changing.is_empty()
            || self.later.iter().take(REACH).position(has_the_last).is_some_and(|last| {
                let written = Written::of_older(function, &self.later[..=last]);
                !self.changing.iter().any(|at| written.reaches(function, at))
            })
    }

    /// The slots for one element, if it can be computed alone. A clamp costs nothing in the interior of a stencil, but
    /// loops over windows may have no interior.
    fn cost(&self, function: &Function, inlined: &Inlined<'_>, is_in_windows: bool) -> Option<f64> {
        let is_obstacle = |stmt: &Stmt| match stmt {
            Stmt::Store(_, Access { base: array, .. }) | Stmt::Local(array) => {
                *array != self.array && !inlined.contains_key(array)
            }
            Stmt::Load(_, at) => at.base == self.array,
            _ => stmt.writes(),
        };
        // A loop that runs once for a row would run for each element.
        let is_kept = |stmt: &&Stmt| !inlined.values().any(|(stage, _)| std::ptr::eq(stage.nest, *stmt));
        let has_loop = |stmt: &&Stmt| stmt.contains(&Stmt::is_loop) && is_kept(stmt);
        let (_, outer) = self.regions.split_last()?;
        if self.nest.contains(&is_obstacle)
            || outer.iter().any(|(region, _)| region.stmts.iter().filter(has_loop).count() > 1)
        {
            return None;
        }
        // Indices and checks mostly leave the loops, so only what the stored value is made of counts.
        let mut needed: FxHashSet<Value> = self.values.iter().copied().collect();
        // What does not move by equal steps in the innermost loop. Lanes take an element at such an index one by one.
        let mut uneven = FxHashSet::default();
        for stmt in &self.regions.last()?.0.stmts {
            let is_source = match stmt {
                Stmt::Let(value) => {
                    is_in_windows
                        && matches!(function.def(*value).0, Op::Binary(Binary::Min | Binary::Max | Binary::Mod))
                }
                _ => matches!(stmt, Stmt::Load(..)),
            };
            if is_source || stmt.operands(function).iter().any(|it| uneven.contains(it)) {
                uneven.extend(stmt.results().iter().copied());
            }
        }
        let slots = |stmt: &Stmt| match stmt {
            Stmt::Load(_, at) if let Some((_, cost)) = inlined.get(&at.base) => *cost as u32,
            Stmt::Load(_, at) if uneven.contains(&at.offset) => USUAL_LANES,
            _ => function.cost(stmt),
        };
        let mut cost = 0.0;
        for stmt in self.regions.iter().flat_map(|(region, _)| &region.stmts).rev() {
            if stmt.results().iter().any(|result| needed.contains(result)) {
                let alone = Region { stmts: vec![stmt.clone()], ..Region::default() };
                cost += function.work(&alone, &slots, &|stmt| function.typical_turns(stmt));
                needed.extend(if matches!(stmt, Stmt::Load(..)) { vec![] } else { function.inputs(stmt) });
            }
        }
        Some(cost)
    }
}

/// Where some element of a stage is read.
struct Read {
    /// How often each element is read here.
    repeats: f64,
    /// It is an operand of a contraction whose sizes only the call knows.
    is_packed: bool,
    /// If rows are read in order: the loop's index, and the indices of the other axes.
    row: Option<(Value, Values)>,
}

/// How many of the reads come free, because rows that go in step share the rows between them.
fn shared_by_rows(reads: &[Read]) -> f64 {
    let rows = Vec::from_iter(reads.iter().filter(|read| read.repeats == 1.0).filter_map(|read| read.row.as_ref()));
    let further = rows.len() - FxHashSet::from_iter(&rows).len();
    further as f64 * (1.0 - 1.0 / f64::from(ROWS_IN_STEP))
}

struct Survey<'a> {
    function: &'a Function,
    locals: FxHashSet<Value>,
    loops: Vec<&'a Stmt>,
    /// How many loops are around each local array.
    depths: FxHashMap<Value, usize>,
    /// Each after those that it reads.
    stages: Vec<Stage<'a>>,
    reads: FxHashMap<Value, Vec<Read>>,
    /// The builder merges reads of one element.
    elements: FxHashSet<(Value, Values)>,
    stores: FxHashMap<Value, usize>,
    loads: FxHashMap<Value, usize>,
}

impl<'a> Survey<'a> {
    fn new(function: &'a Function) -> Self {
        let (locals, loops, depths, stages, reads, elements) = Default::default();
        let (mut stores, mut loads) = (FxHashMap::default(), FxHashMap::default());
        let touches = nest::touches(&function.body.stmts);
        // The array that a mark names for a gradient will be written, once that is spelled out.
        let mut gradients = FxHashSet::<Value>::default();
        function.body.walk(&mut |stmt| match stmt {
            &Stmt::Let(value) if let (Op::Mark(Mark::Tracked(_)), &[_, element]) = function.def(value) => {
                gradients.insert(element);
            }
            _ => {}
        });
        for touch in touches {
            *if touch.is_store || gradients.contains(&touch.value) { &mut stores } else { &mut loads }
                .entry(touch.at.base)
                .or_default() += 1;
        }
        Survey { function, locals, loops, depths, stages, reads, elements, stores, loads }
    }

    fn region(&mut self, region: &'a Region) {
        let mut unfilled = Vec::new();
        for (n, stmt) in region.stmts.iter().enumerate() {
            match stmt {
                Stmt::Local(array) if self.locals.contains(array) => {
                    self.depths.insert(*array, self.loops.len());
                    unfilled.push(*array);
                }
                Stmt::Load(_, at) if self.depths.contains_key(&at.base) => self.read(at),
                _ => {}
            }
            self.loops.extend(stmt.is_loop().then_some(stmt));
            stmt.regions().for_each(|inner| deeper(|| self.region(inner)));
            self.loops.pop_if(|_| stmt.is_loop());
            let fills = |array: &mut Value| stmt.contains(&|it| matches!(it, Stmt::Store(_, at) if at.base == *array));
            let stages = unfilled
                .extract_if(.., fills)
                .filter_map(|array| Stage::of(self.function, array, stmt, &region.stmts[n + 1..]));
            self.stages.extend(stages.filter(|stage| self.stores[&stage.array] == stage.values.len()));
        }
    }

    fn read(&mut self, at: &Access) {
        let (function, loops) = (self.function, &self.loops[self.depths[&at.base]..]);
        let mut indices = function.indices(at);
        if let (Some(part), Some(&parts)) = (indices.last(), function.local(at.base).and_then(|it| it.1.last()))
            && function.bits(*part).is_some()
            && function.bits(parts) == Some(2)
        {
            indices = &indices[..indices.len() - 1];
        }
        if !self.elements.insert((at.base, indices.into())) {
            return;
        }
        // Each axis keeps apart the iterations of one loop. Every other loop comes to the same elements again.
        let mut others = loops.to_vec();
        for &index in indices {
            let form = Linear::wrapping(function, index);
            let moves = |stmt: &&Stmt| matches!(stmt, Stmt::For(it) if form.coefficient(it.index()) != 0);
            others.iter().rposition(moves).map(|n| others.remove(n));
        }
        let row = match (loops, indices) {
            ([Stmt::For(rows), _, ..], [first, rest @ ..]) => {
                distance(function, *first, rows).map(|_| (rows.index(), rest.into()))
            }
            _ => None,
        };
        let repeats = others.iter().map(|stmt| function.typical_turns(stmt)).product();
        let is_reused = matches!(others[..], [Stmt::For(it)] if it.kind.is_map());
        let is_packed = matches!(loops, [.., rows, columns, Stmt::For(depth)] if depth.kind.order().is_some()
            && [rows, columns].iter().all(|it| matches!(it, Stmt::For(it) if it.kind.is_map() && function.trips(it).is_none())))
            && indices.len() > 1
            && is_reused;
        self.reads.entry(at.base).or_default().push(Read { repeats, is_packed, row });
    }
}

struct Fuser<'a> {
    r: Rewriter<'a>,
    inlined: &'a Inlined<'a>,
    nests: FxHashSet<*const Stmt>,
    /// The elements that the open regions have computed. The builder would not merge their loops.
    computed: Vec<(Value, Values, Values)>,
}

builds!(Fuser<'_>);

impl<'a> Rewrite<'a> for Fuser<'a> {
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        let outer = self.computed.len();
        self.r.set_all(&region.params, params);
        self.statements(&region.stmts);
        self.computed.truncate(outer);
        self.r.get_all(&region.yields)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Local(array) if self.inlined.contains_key(array) => self.r.remark_on(*array, Storage::Inlined),
            Stmt::Load(value, at) if let Some((stage, _)) = self.inlined.get(&at.base) => {
                let (indices, rank) =
                    (self.r.get_all(self.r.old.indices(at)), stage.regions.iter().flat_map(|it| it.1).count());
                let parts = self.element(stage, &indices[..rank]);
                let is_first =
                    indices.get(rank).map_or(self.r.b.bool(true), |&part| self.r.b.compare_to(Compare::Eq, part, 0));
                let part = self.r.b.select(is_first, parts[0], parts[parts.len() - 1]);
                self.r.set(*value, part);
            }
            Stmt::Store(_, at) if self.inlined.contains_key(&at.base) => {}
            _ if self.nests.contains(&std::ptr::from_ref(stmt)) => {}
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Fuser<'a> {
    /// Copies one iteration of a stage's nest. The element exists, so every guard holds.
    fn element(&mut self, stage: &'a Stage<'a>, indices: &[Value]) -> Values {
        if let Some((.., parts)) =
            self.computed.iter().rfind(|(array, at, _)| *array == stage.array && at[..] == *indices)
        {
            return parts.clone();
        }
        let mut own = indices.iter().copied();
        for (n, &(region, it)) in stage.regions.iter().enumerate() {
            it.inspect(|it| self.r.set(it.index(), own.next().expect("each loop has an axis")));
            let leads_on = |stmt: &Stmt| {
                stage.regions.get(n + 1).is_some_and(|next| stmt.regions().any(|inner| std::ptr::eq(inner, next.0)))
            };
            self.statements(region.stmts.split(leads_on).next().unwrap_or_default());
        }
        let parts = self.r.get_all(&stage.values);
        self.computed.push((stage.array, indices.into(), parts.clone()));
        parts
    }
}
