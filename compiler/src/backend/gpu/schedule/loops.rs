//! The loops that one invocation runs over its part of the iterations.

use super::{Scheduler, size};
use crate::ir::*;

/// `U32`s: the first item, the end, and the distance between items.
pub(super) type Items = (Value, Value, Value);

impl<'a> Scheduler<'a, '_, '_> {
    /// Runs `body` for some items of a free loop, and gives their part of its totals.
    pub(super) fn deal(
        &mut self,
        it: &'a For,
        (first, end, stride): Items,
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let identities = self.r.get_all(&it.inits);
        let has_any = self.r.b.compare(Compare::Lt, first, end);
        if !it.kind.is_sum() {
            let inits = [&[first], &identities[..]].concat();
            let test = |this: &mut Self, carried: &[Value]| this.r.b.compare(Compare::Lt, carried[0], end);
            let results = self.while_loop(it.kind.span, &inits, test, |this, carried| {
                let mut next = body(this, carried[0], &carried[1..]);
                next.insert(0, this.r.b.add(carried[0], stride));
                this.name(carried[0], "item");
                this.name_all(&carried[1..], "total");
                next
            });
            return results[1..].into();
        }
        self.when(has_any, &identities, |this| {
            let b = &mut this.r.b;
            let left = b.sub(end, first);
            let last = b.with_constant(Binary::Sub, left, 1);
            let later = b.binary(Binary::Quotient, last, stride);
            let (zero, later) = (b.int(0), size(b, later));
            let rounds = b.with_constant(Binary::Add, later, 1);
            this.name(rounds, "rounds");
            this.sum_in_runs(it, (zero, rounds), &identities, |this, round, totals| {
                let round = this.r.b.convert(round, Scalar::U32);
                let skipped = this.r.b.mul(round, stride);
                let item = this.r.b.add(first, skipped);
                body(this, item, totals)
            })
        })
    }

    /// [`Self::deal`] for one invocation, which takes the items in runs of some length.
    pub(super) fn deal_runs(
        &mut self,
        it: &'a For,
        (first, end, stride): Items,
        length: u32,
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        self.deal(it, (first, end, stride), |this, first, totals| {
            let totals = if length == 1 {
                body(this, first, totals)
            } else {
                let (next, one) = (this.r.b.with_constant(Binary::Add, first, length), this.word(1));
                let stop = this.r.b.binary(Binary::Min, next, end);
                this.deal(it, (first, stop, one), &mut body)
            };
            this.flush(&it.body.stmts);
            totals
        })
    }

    /// A sum that one invocation does alone.
    pub(super) fn long_sum(&mut self, it: &'a For) {
        let (range, identities) = ((self.r.get(it.start), self.r.get(it.end)), self.r.get_all(&it.inits));
        let totals = self.sum_in_runs(it, range, &identities, |this, index, totals| this.iteration(it, index, totals));
        self.r.set_all(&it.results, &totals);
    }

    /// A sum over a range that is not empty, whose error grows slowly with its length.
    fn sum_in_runs(
        &mut self,
        it: &'a For,
        (start, end): (Value, Value),
        zeros: &[Value],
        term: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let kind = || LoopKind::sequential(it.kind.span);
        let term = |this: &mut Self, index, totals: &[Value]| {
            this.name_all(totals, "subtotal");
            term(this, index, totals)
        };
        let (length, order) = (self.r.b.sub(end, start), Order::Axis);
        if self.r.b.integer(length).is_some_and(|length| order.is_plain_for(length)) {
            return self.for_nonempty((start, end, 1), kind(), zeros, term);
        }
        let (run, before) = (order.run(Scalar::F32), order.before_runs(&mut self.r.b, zeros));
        let state = self.for_nonempty((start, end, run), kind(), &before, |this, first, state| {
            let next = this.r.b.with_constant(Binary::Add, first, run);
            let stop = this.r.b.min(next, end);
            let run = this.for_nonempty((first, stop, 1), kind(), zeros, term);
            this.name_all(&state[..zeros.len()], "total");
            this.name_all(&state[zeros.len()..], "error");
            order.add_run(&mut this.r.b, state, &run)
        });
        order.after_runs(&mut self.r.b, &state)
    }
}
