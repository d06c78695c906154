//! Shares one large loop among threads.

use super::Vectoriser;
use crate::ir::*;

/// A loop of fewer operations than this does not ask for threads.
const PARALLEL_WORK: i64 = 1 << 18;
/// A loop with lanes is shared in pieces of this many iterations, so that only the last has a tail.
const PIECE: i64 = 64;
/// What a loop's length counts as, where that is not known beforehand.
const TYPICAL_LENGTH: i64 = 32;
/// Estimates stop here, so that the product of two cannot overflow.
const CEILING: i64 = 1 << 30;

impl<'a> Vectoriser<'a> {
    pub(super) fn share_among_threads(&mut self, it: &'a For, free: &'a Free, start: Value, end: Value) {
        let piece = if free.lanes { PIECE } else { 1 };
        let known = self.r.old.captures(&it.body);
        let cost = self.estimate(&it.body, &known);
        let b = &mut self.r.b;
        let length = b.sub(end, start);
        let bounded = b.with_constant(Binary::Min, length, CEILING);
        let work = b.mul(bounded, cost);
        // The chunks of a reduction exist only because it is large.
        let is_chunks = it.kind.origin == Origin::Derived;
        let is_small = if is_chunks { b.bool(false) } else { b.compare_to(Compare::Lt, work, PARALLEL_WORK) };
        self.either(is_small, false, |this, is_small| {
            if is_small {
                return this.iterations(it, free, start, end);
            }
            let b = &mut this.r.b;
            let last = b.with_constant(Binary::Sub, length, 1);
            let before = b.with_constant(Binary::Shr, last, piece.ilog2());
            let (count, cost) = (b.with_constant(Binary::Add, before, 1), b.with_constant(Binary::Mul, cost, piece));
            this.parallel(count, cost, |this, first, last| {
                let b = &mut this.r.b;
                let [from, to] = [first, last].map(|pieces| {
                    let skipped = b.with_constant(Binary::Mul, pieces, piece);
                    let skipped = b.binary(Binary::Min, skipped, length);
                    b.add(start, skipped)
                });
                this.iterations(it, free, from, to);
            });
            Values::new()
        });
    }

    /// The operations in one run of a region, from the lengths that are `known` before it.
    fn estimate(&mut self, region: &'a Region, known: &[Value]) -> Value {
        let function = self.r.old;
        let mut total = self.r.b.int(region.stmts.iter().map(|stmt| i64::from(function.cost(stmt))).sum());
        for stmt in region.stmts.iter().filter(|stmt| !stmt.is_slow_path()) {
            for inner in stmt.regions() {
                let length = match stmt {
                    Stmt::For(it) => self.estimate_length(it, known),
                    _ => self.r.b.int(if stmt.is_loop() { TYPICAL_LENGTH } else { 1 }),
                };
                let once = self.estimate(inner, known);
                let all = self.r.b.mul(once, length);
                total = self.r.b.add(total, all);
                total = self.r.b.with_constant(Binary::Min, total, CEILING);
            }
        }
        total
    }

    fn estimate_length(&mut self, it: &For, known: &[Value]) -> Value {
        let function = self.r.old;
        let mut form = Linear::wrapping(function, it.end).minus(&Linear::wrapping(function, it.start));
        let is_known =
            |value: Value| known.contains(&value) || matches!(function.def(value).0, Op::Dimension(_) | Op::Const(_));
        // A part of a longer range has the lesser of what is left and its size.
        if let [(part, 1)] = form.terms[..]
            && let (Op::Binary(Binary::Min), sizes) = function.def(part)
            && let Some(&size) = sizes.iter().find(|&&size| !is_known(part) && is_known(size))
        {
            form = Linear::atom(size);
        }
        let length = if is_known(it.start) && is_known(it.end) {
            let (start, end) = (self.r.get(it.start), self.r.get(it.end));
            self.r.b.sub(end, start)
        } else if let [(size, 1)] = form.terms[..]
            && is_known(size)
        {
            self.r.get(size)
        } else {
            return self.r.b.int(TYPICAL_LENGTH);
        };
        let b = &mut self.r.b;
        let length = b.with_constant(Binary::Shr, length, it.step.ilog2());
        let length = b.with_constant(Binary::Max, length, 1);
        b.with_constant(Binary::Min, length, CEILING)
    }
}
