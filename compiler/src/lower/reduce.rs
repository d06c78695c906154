//! Reductions. The order of a sum is left open here, and fixed by the plan.

use kernelrt::DType;

use super::{Closure, Lowerer};
use crate::ir::{Binary, Free, LoopKind, Origin, Scalar, Value, Values};

/// A reduction of a constant length up to this is unrolled, in order.
const UNROLLED_TERMS: i128 = 12;

impl<'a> Lowerer<'a> {
    pub(super) fn reduce(
        &mut self,
        dtype: DType,
        op: Binary,
        length: Value,
        term: &Closure<'a>,
        fused: bool,
    ) -> Values {
        let scalar = Scalar::of(dtype);
        let mut inits = self.zero(dtype);
        inits.fill(self.b.constant(scalar, op.identity(scalar)));
        // In another order, a product could overflow where NumPy's does not.
        let kind = match op == Binary::Mul && scalar.is_float() {
            true => LoopKind::sequential(Origin::Array, self.span),
            false => {
                LoopKind::free(Origin::Array, self.span, Free { combine: vec![op; inits.len()], ..Free::default() })
            }
        };
        self.unroll_or_loop(length, UNROLLED_TERMS, kind, &inits, |this, index, totals| {
            let parts = this.apply(term, &[index]).parts();
            totals.iter().zip(parts).map(|(&total, part)| this.arithmetic(op, total, part, fused)).collect()
        })
    }
}
