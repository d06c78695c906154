//! Turns the additions that reverse mode scatters into sums that each element gathers.
//!
//! A *site* is a store that adds to an element. It may stay in a map whose iterations each have elements of their own.
//! Any other moves to a nest of its own after the map, which goes through the elements, and for each sums over the loops
//! that its indices do not have. So the gradient of a product is two products, and that of a stencil a stencil.
//! Where a site cannot move, its map runs in order.

mod nest;
mod plan;
mod slice;

use rustc_hash::{FxHashMap, FxHashSet};

use self::plan::Plan;
use super::layout::{Layout, kept_array, turns};
use crate::ir::*;

pub(super) fn gather(function: &Function) -> Option<Function> {
    let layout = Layout::of(function);
    let (plans, moved) = plan::plan(function, &layout);
    let (r, stages, expanded) = (Rewriter::new(function), FxHashMap::default(), FxHashMap::default());
    (!plans.is_empty()).then(|| Gatherer { r, layout: &layout, plans: &plans, moved, stages, expanded }.run())
}

/// An array with an axis for each of some loops.
#[derive(Clone)]
struct Kept<'a> {
    array: Value,
    loops: Vec<&'a For>,
}

struct Gatherer<'a> {
    r: Rewriter<'a>,
    layout: &'a Layout,
    plans: &'a FxHashMap<*const Stmt, Plan<'a>>,
    moved: FxHashSet<*const Stmt>,
    /// For each old value, where the loops around here keep it, the innermost last.
    stages: FxHashMap<Value, Vec<Kept<'a>>>,
    /// The old local arrays that outlive their iterations. Their own axes come last.
    expanded: FxHashMap<Value, Kept<'a>>,
}

builds!(Gatherer<'_>);

impl<'a> Rewrite<'a> for Gatherer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match *stmt {
            _ if self.moved.contains(&std::ptr::from_ref(stmt)) => {}
            Stmt::For(ref it) if let Some(plan) = self.plans.get(&std::ptr::from_ref(stmt)) => {
                self.split(stmt, it, plan)
            }
            Stmt::Local(array) if self.expanded.contains_key(&array) => {}
            Stmt::Load(value, ref at) => self.load(value, at),
            Stmt::Store(value, ref at) => {
                let (value, at) = (self.r.get(value), self.access(at));
                self.r.b.store(value, at);
            }
            _ => self.copy(stmt),
        }
        for result in stmt.results() {
            for Kept { array, loops } in self.stages.get(result).into_iter().flatten() {
                let (value, at) = (self.r.get(*result), turns(&mut self.r, loops));
                self.r.b.write(value, *array, &at);
            }
        }
    }
}

impl<'a> Gatherer<'a> {
    fn access(&mut self, old: &Access) -> Access {
        let Some(Kept { array, loops }) = self.expanded.get(&old.base) else { return self.r.access(old) };
        let indices = [turns(&mut self.r, loops), self.r.get_all(self.r.old.indices(old))].concat();
        Access { accumulates: old.accumulates, ..self.r.b.element(*array, &indices) }
    }

    fn load(&mut self, value: Value, at: &Access) {
        let at = self.access(at);
        let loaded = self.r.b.load(self.r.old.ty(value), at);
        self.r.set(value, loaded);
    }

    fn keep(&mut self, stmt: &Stmt, element: Scalar, loops: &[&'a For], own: &[Value]) -> Kept<'a> {
        let mut shape = Values::from_iter(loops.iter().map(|it| self.layout.foresee_trips(&mut self.r, it, stmt)));
        shape.extend(own.iter().map(|&size| self.layout.foresee_size(&mut self.r, size, stmt)));
        Kept { array: kept_array(&mut self.r.b, element, &shape), loops: loops.to_vec() }
    }

    fn split(&mut self, stmt: &'a Stmt, it: &'a For, plan: &'a Plan<'a>) {
        let function = self.r.old;
        let expanded = Vec::from_iter(plan.expanded.iter().filter(|(array, _)| !self.expanded.contains_key(array)));
        for &(&array, loops) in &expanded {
            let kept = self.keep(stmt, function.local_element(array), loops, function.shape(array));
            self.expanded.insert(array, kept);
        }
        for (&value, loops) in &plan.staged {
            let kept = self.keep(stmt, function.ty(value).scalar, loops, &[]);
            self.stages.entry(value).or_default().push(kept);
        }
        let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), 1), self.r.get_all(&it.inits));
        let kind = if plan.is_in_order { LoopKind::sequential(it.kind.span) } else { it.kind.clone() };
        let results = self.for_nonempty(range, kind, &inits, |this, index, totals| this.iteration(it, index, totals));
        self.r.set_all(&it.results, &results);
        // A later nest may rely on a check in this one, which would move if its stage were inlined.
        let is_frozen = !it.body.contains(&|stmt| matches!(stmt, Stmt::Check(_)));
        plan.groups.iter().for_each(|group| self.nest(stmt, group, is_frozen));
        plan.staged.keys().for_each(|value| _ = self.stages.get_mut(value).and_then(Vec::pop));
        expanded.iter().for_each(|(array, _)| _ = self.expanded.remove(array));
    }
}
