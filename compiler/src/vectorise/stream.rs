//! An output too large for the cache is written around it, which saves reading each line before it is overwritten.

use super::shape::Tail;
use super::{Stage, Strides, Vectoriser, Widened};
use crate::ir::*;
use crate::remark::Decision;
use crate::target::FAR_CACHE;

impl<'a> Vectoriser<'a> {
    /// Runs most of a dense loop with streaming stores, if it is large. Those need alignment, so scalars go first.
    pub(super) fn stream(
        &mut self,
        widened: &Widened<'a>,
        steps: &[(Value, i64)],
        state: &[Value],
        end: Value,
    ) -> Values {
        let Some((base, step)) = widened.shape.streamed else { return state.into() };
        let (base, b) = (self.r.get(base), &mut self.r.b);
        b.remark(widened.it.kind.span, Decision::Streams);
        // The step is `unit` times an odd number, and multiplying by that can be undone modulo a power of two.
        let alignment = i64::from(widened.shape.target.register_bytes());
        let unit = (1 << step.trailing_zeros()).min(alignment);
        let inverse = (0..alignment).find(|n| n * (step / unit) % alignment == 1).unwrap_or(0);
        let least = self.chooser.amount(i64::from(FAR_CACHE) / step, &[alignment]);
        let (misalignment, least) = (b.with_constant(Binary::And, base, unit - 1), b.int(least));
        let (can_align, is_large) = (b.compare_to(Compare::Eq, misalignment, 0), b.compare(Compare::Le, least, end));
        let streams = b.and(can_align, is_large);
        self.when(streams, state, |this| {
            let b = &mut this.r.b;
            let units = b.with_constant(Binary::Shr, base, unit.ilog2());
            let head = b.with_constant(Binary::Mul, units, -inverse);
            let head = b.with_constant(Binary::And, head, alignment / unit - 1);
            let kind = LoopKind::pieces(widened.it.kind.span).copy(Version::Streaming);
            this.for_each((state[0], head, 1), kind, &[], |this, index, _| this.iteration(widened.it, index, &[]));
            let (lanes, version) = (widened.shape.wide, Version::Streaming);
            let stage = Stage { lanes, tail: Tail::Leaves, steps, strides: Strides::Any, streams: true, version };
            this.stage(widened, &stage, &[head], head..end)
        })
    }
}
