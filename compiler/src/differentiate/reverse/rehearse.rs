//! Runs a region ahead of time, only to measure it. A region changes nothing outside itself, so that does no harm.

use kernelrt::spec::FaultKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::differentiate::activity::tracked_element;
use crate::differentiate::graph::address;
use crate::differentiate::unmarked;
use crate::ir::*;

/// For a loop its turns, for a `while` its tests, and for a local array its elements: the most that it ever has.
pub(super) type Measures = FxHashMap<*const Stmt, Value>;

/// Measures the statements of a region that are `wanted`. Nothing is run if there are none.
pub(super) fn measure<'a>(
    r: &mut Rewriter<'a>,
    level: Level,
    region: &'a Region,
    is_wanted: impl Fn(&Stmt) -> bool,
) -> Measures {
    let mut wanted = Vec::new();
    region.walk(&mut |stmt| wanted.extend(is_wanted(stmt).then_some(std::ptr::from_ref(stmt))));
    if wanted.is_empty() {
        return Measures::default();
    }
    let most = smallvec::smallvec![r.b.int(0); wanted.len()];
    let mut gradients = FxHashSet::default();
    region.walk(&mut |stmt| gradients.extend(tracked_element(r.old, level, stmt)));
    let mut rehearsal = Rehearsal { r, level, wanted, most, gradients };
    rehearsal.statements(&region.stmts);
    rehearsal.wanted.into_iter().zip(rehearsal.most).collect()
}

/// The tests of one run of a `while` that writes nothing.
pub(super) fn count_tests<'a>(r: &mut Rewriter<'a>, level: Level, stmt: &'a Stmt) -> Value {
    let most = smallvec::smallvec![r.b.int(0)];
    let mut rehearsal = Rehearsal { r, level, wanted: vec![stmt], most, gradients: FxHashSet::default() };
    rehearsal.stmt(stmt);
    rehearsal.most[0]
}

/// Every run of the same operations gives the same bits. Memory is too precious to rest on that alone.
pub(super) fn require_as_measured(b: &mut Builder, ok: Value) {
    let fault = b.add_fault(FaultKind::Value, b.place, "this went differently when it was run again for a gradient");
    b.check(ok, fault, &[]);
}

pub(super) fn element_count(b: &mut Builder, shape: &[Value]) -> Value {
    shape.iter().fold(b.int(1), |count, &size| b.mul(count, size))
}

struct Rehearsal<'a, 'r> {
    r: &'r mut Rewriter<'a>,
    level: Level,
    wanted: Vec<*const Stmt>,
    /// So far, for each of those.
    most: Values,
    /// The loads that only say where a gradient goes. If one were made ahead of the region, the region would reuse it,
    /// and going backwards would never come to it.
    gradients: FxHashSet<Value>,
}

builds!(Rehearsal<'_, '_>);

impl<'a> Rewrite<'a> for Rehearsal<'a, '_> {
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        unmarked(&mut self.r.b, self.level, ty, op, args)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if let Stmt::Call { result, .. } = stmt {
            let printed = self.r.b.int(1);
            return self.r.set(*result, printed);
        }
        if let &Stmt::Load(element, _) = stmt
            && self.gradients.contains(&element)
        {
            let unused = self.r.b.constant(self.r.old.ty(element), 0);
            return self.r.set(element, unused);
        }
        if !stmt.contains(&|stmt| self.wanted.contains(&std::ptr::from_ref(stmt))) {
            return self.copy(stmt);
        }
        let own = match stmt {
            Stmt::If(it) => return self.branch(it),
            Stmt::For(it) => self.count(stmt, it),
            Stmt::While(it) => self.repeat(it),
            _ => {
                self.copy(stmt);
                let shape = self.r.get_all(self.r.old.shape(stmt.results()[0]));
                element_count(&mut self.r.b, &shape)
            }
        };
        if let Some(n) = self.wanted.iter().position(|&wanted| std::ptr::eq(wanted, stmt)) {
            self.most[n] = self.r.b.binary(Binary::Max, self.most[n], own);
        }
    }
}

impl<'a> Rehearsal<'a, '_> {
    /// Runs a region from a state, which is the measures and then its parameters. Gives the same with its yields.
    fn through(&mut self, region: &'a Region, index: &[Value], state: &[Value]) -> Values {
        let (most, params) = state.split_at(self.wanted.len());
        self.most = most.into();
        let yields = self.region(region, &[index, params].concat());
        [&self.most[..], &yields].concat().into()
    }

    fn finish(&mut self, results: &[Value], state: &[Value]) {
        self.most = state[..self.wanted.len()].into();
        self.r.set_all(results, &state[self.wanted.len()..]);
    }

    fn branch(&mut self, it: &'a If) {
        let (condition, before) = (self.r.get(it.condition), self.most.clone());
        let side = |this: &mut Self, taken| this.through(if taken { &it.then } else { &it.otherwise }, &[], &before);
        let state = self.either(condition, it.cold, side);
        self.finish(&it.results, &state);
    }

    fn count(&mut self, stmt: &'a Stmt, it: &'a For) -> Value {
        let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), 1), self.r.get_all(&it.inits));
        let (before, count) = (self.most.clone(), self.wanted.len());
        let (function, own) = (self.r.old, it.body.definitions());
        let is_shared = |at: &Access| !own.contains(&address(function, at.base));
        let is_obstacle = |at: &Access| is_shared(at) && (at.accumulates.is_some() || !inits.is_empty());
        if it.kind.is_free() && !it.body.contains(&|stmt| matches!(stmt, Stmt::Store(_, at) if is_obstacle(at))) {
            // Maxima cannot join a sum, whose order must stay. So they have a loop of their own.
            let construct = Construct::Reduce { combine: vec![Binary::Max; count], order: Order::Any };
            let least = Values::from_elem(self.r.b.int(i64::MIN), count);
            let found =
                self.for_nonempty(range, LoopKind::new(construct, it.kind.span), &least, |this, index, most| {
                    let zeros = Values::from_elem(this.r.b.int(0), count);
                    let own = this.through(&it.body, &[index], &[&zeros[..], &inits].concat());
                    most.iter().zip(own).map(|(&most, own)| this.r.b.binary(Binary::Max, most, own)).collect()
                });
            if !inits.is_empty() {
                let wanted = std::mem::take(&mut self.wanted);
                self.copy(stmt);
                self.wanted = wanted;
            }
            self.most = before.iter().zip(found).map(|(&a, b)| self.r.b.binary(Binary::Max, a, b)).collect();
        } else {
            let (kind, state) = (LoopKind::sequential(it.kind.span), [&before[..], &inits].concat());
            let state =
                self.for_nonempty(range, kind, &state, |this, index, all| this.through(&it.body, &[index], all));
            self.finish(&it.results, &state);
        }
        self.r.b.sub(range.1, range.0)
    }

    /// The state ends with the tests so far, counting the one to come.
    fn repeat(&mut self, it: &'a While) -> Value {
        let (count, inits) = (self.wanted.len(), self.r.get_all(&it.inits));
        let state = [&self.most[..], &inits, &[self.r.b.int(1), self.r.b.bool(true)]].concat();
        let goes_on = |_: &mut Self, state: &[Value]| state[state.len() - 1];
        let state = self.while_loop(it.kind, &state, goes_on, |this, state| {
            let (state, tests) = (&state[..state.len() - 2], state[state.len() - 2]);
            let condition = this.through(&it.test, &[], state)[count];
            let tested = [&this.most[..], &state[count..], &[tests]].concat();
            let mut next = this.when(condition, &tested, |this| {
                let mut next = this.through(&it.body, &[], &tested[..count]);
                next.push(this.r.b.with_constant(Binary::Add, tests, 1));
                next
            });
            next.push(condition);
            next
        });
        self.finish(&it.results, &state);
        state[state.len() - 2]
    }
}
