//! Makes a local array of each plane of one that is built plane by plane, as `stack` builds it. Each is then a stage,
//! which may be inlined or become a ring. A short map that reads all the planes goes inside its nest, and is unrolled.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Step, Touch, inside, sole_nested, touches};
use super::registers::is_small;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

const MOST_PLANES: i128 = 9;
/// The most slots of a body that is copied for each plane.
const LARGEST: u32 = 200;

pub(super) fn split(function: &Function) -> Option<Function> {
    let (touches, mut arrays, mut sunk) = (touches(&function.body.stmts), FxHashMap::default(), FxHashSet::default());
    let mut maps = FxHashMap::default();
    for it in function.body.for_loops() {
        maps.extend(short_map(function, it).map(|path| (it.index(), path)));
    }
    let mut accesses = FxHashMap::<Value, Vec<_>>::default();
    touches.iter().for_each(|touch| accesses.entry(touch.at.base).or_default().push(touch));
    for array in function.unaddressed_locals().into_iter().filter(|&array| !is_small(function, array)) {
        let (shape, own) = (function.shape(array), accesses.remove(&array).unwrap_or_default());
        let has_planes = |&axis: &usize| {
            let is_known = |touch: &&Touch<'_>| {
                let index = function.indices(touch.at)[axis];
                function.bits(index).is_some() || !touch.is_store && maps.contains_key(&index)
            };
            matches!(function.integer(shape[axis]), Some(2..=MOST_PLANES)) && own.iter().all(is_known)
        };
        // Channels along a last axis are better kept together.
        let Some(axis) = (0..shape.len().saturating_sub(1)).find(has_planes) else { continue };
        sunk.extend(own.iter().map(|touch| function.indices(touch.at)[axis]));
        arrays.insert(array, axis);
    }
    maps.retain(|index, _| sunk.contains(index));
    (!arrays.is_empty() && Chooser::of(function).wants(Optimisation::Planes, true))
        .then(|| Splitter { r: Rewriter::new(function), arrays, maps: &maps, planes: FxHashMap::default() }.run())
}

/// For a map over planes, the way down through guards and maps that are the same for each, and do nothing else.
fn short_map<'a>(function: &Function, it: &'a For) -> Option<Vec<Step<'a>>> {
    let is_short = function.trips(it).is_some_and(|trips| trips <= MOST_PLANES);
    if !it.kind.is_map() || it.kind.is_outer || !is_short || function.static_cost(&it.body) > LARGEST {
        return None;
    }
    let (own, mut region, mut path) = (it.body.definitions(), &it.body, Vec::new());
    let is_plain = |stmt: &Stmt| matches!(stmt, Stmt::Let(_) | Stmt::Load(_, Access { frozen: true, .. }));
    while region.contains(&Stmt::is_loop) {
        let step = Step { region, position: sole_nested(region)? };
        let is_alike = step.stmt().controls(function).iter().all(|control| !own.contains(control));
        let is_free = step.as_loop().is_none_or(|inner| inner.kind.is_map()) && step.stmt().results().is_empty();
        let is_long = step.as_loop().is_none_or(|inner| function.trips(inner).is_none_or(|it| it > MOST_PLANES));
        (is_alike && is_free && is_long && step.before().iter().chain(step.after()).all(is_plain)).then_some(())?;
        region = inside(step.stmt())?;
        path.push(step);
    }
    Some(path)
}

struct Splitter<'a> {
    r: Rewriter<'a>,
    /// With the axis of their planes.
    arrays: FxHashMap<Value, usize>,
    /// By the map's index.
    maps: &'a FxHashMap<Value, Vec<Step<'a>>>,
    planes: FxHashMap<Value, Values>,
}

builds!(Splitter<'_>);

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let function = self.r.old;
        match stmt {
            Stmt::Local(array) if let Some(&axis) = self.arrays.get(array) => {
                let (Op::Local(local), shape) = function.def(*array) else { unreachable!("it makes a local array") };
                let (mut shape, b) = (self.r.get_all(shape), &mut self.r.b);
                let count = b.bits(shape.remove(axis)).expect("the axis is short");
                b.remark(b.place, Decision::Planes);
                self.planes.insert(*array, (0..count).map(|_| b.local(local.clone(), &shape)).collect());
            }
            Stmt::Load(value, at) | Stmt::Store(value, at) if let Some(&axis) = self.arrays.get(&at.base) => {
                let (mut indices, planes) = (self.r.get_all(function.indices(at)), &self.planes[&at.base]);
                let nth = self.r.b.bits(indices.remove(axis)).expect("each plane has its copy") as usize;
                // One past the end has failed a check.
                let element = self.r.b.element(planes[nth.min(planes.len() - 1)], &indices);
                let at = Access { frozen: at.frozen, accumulates: at.accumulates, ..element };
                if stmt.writes() {
                    let value = self.r.get(*value);
                    return self.r.b.store(value, at);
                }
                let loaded = self.r.b.load(function.ty(*value), at);
                self.r.set(*value, loaded);
            }
            Stmt::For(it) if let Some(path) = self.maps.get(&it.index()) => self.sink(it, path, 0),
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Splitter<'a> {
    fn sink(&mut self, planes: &'a For, path: &'a [Step<'a>], depth: usize) {
        let function = self.r.old;
        match path.get(depth).map(|step| step.stmt()) {
            Some(Stmt::If(guard)) => {
                let condition = self.r.get(guard.condition);
                self.only_if(condition, |this| this.sink(planes, path, depth + 1));
            }
            Some(Stmt::For(it)) => {
                let range = (self.r.get(it.start), self.r.get(it.end));
                self.each(range, it.kind.clone(), |this, index| {
                    this.r.set(it.index(), index);
                    this.sink(planes, path, depth + 1);
                });
            }
            _ => {
                let innermost = path.last().and_then(|step| inside(step.stmt())).unwrap_or(&planes.body);
                let [start, end] = [planes.start, planes.end].map(|it| function.integer(it).expect("the map is short"));
                for plane in start..end {
                    let plane = self.r.b.int(plane as i64);
                    self.r.set(planes.index(), plane);
                    path.iter().for_each(|step| self.statements(step.before()));
                    self.statements(&innermost.stmts);
                }
            }
        }
    }
}
