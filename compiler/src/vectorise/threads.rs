//! Shares one large loop among threads.

use super::Vectoriser;
use super::shape::MOST_LANES;
use crate::ir::*;
use crate::optimise::{is_large, iteration_work};
use crate::remark::Decision;

impl<'a> Vectoriser<'a> {
    pub(super) fn share_among_threads(&mut self, it: &'a For, threads: Threads, start: Value, end: Value) {
        // Only the last piece then has a tail.
        let piece = if it.kind.plan.lanes.is_some() { MOST_LANES } else { 1 };
        let (cost, b) = (iteration_work(&mut self.r, it), &mut self.r.b);
        let length = b.sub(end, start);
        let is_large = if threads == Threads::Always { b.bool(true) } else { is_large(b, length, cost) };
        // A second copy of a nest would be much code, and would save a small call little.
        let has_one_copy = b.bits(is_large).is_none() && it.body.contains(&Stmt::is_loop);
        let is_small = if has_one_copy { b.bool(false) } else { b.not(is_large) };
        self.either(is_small, false, |this, is_small| {
            if is_small {
                return this.iterations(it, start, end);
            }
            let b = &mut this.r.b;
            b.remark(it.kind.span, Decision::Threads);
            let size = b.int(piece.into());
            let (count, cost, none) = (b.pieces(length, size), b.mul(cost, size), b.int(0));
            let cost = if has_one_copy { b.select(is_large, cost, none) } else { cost };
            this.parallel(count, cost, |this, first, last| {
                let b = &mut this.r.b;
                let [from, to] = [first, last].map(|pieces| {
                    let skipped = b.mul(pieces, size);
                    let skipped = b.min(skipped, length);
                    b.add(start, skipped)
                });
                this.iterations(it, from, to);
            });
            Values::new()
        });
    }
}
