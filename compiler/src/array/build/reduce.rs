//! Reductions.

use kernelrt::DType;

use super::{Closure, Lowerer};
use crate::ir::{Binary, Build, Construct, LoopKind, Op, Order, Scalar, Value, Values};

impl<'a> Lowerer<'a> {
    /// `order` is for a sum of floats. If it is `fused`, products are added unrounded: each of the four in a complex one.
    pub(super) fn reduce(
        &mut self,
        dtype: DType,
        (op, order, fused): (Binary, Order, bool),
        contracts: bool,
        length: Value,
        term: &Closure<'a>,
    ) -> Values {
        let scalar = Scalar::of(dtype);
        let mut inits = self.zero(dtype);
        inits.fill(self.b.constant(scalar, op.identity(scalar)));
        let combine = vec![op; inits.len()];
        let construct = match op {
            _ if op.is_exact_on(scalar) => Construct::Reduce { combine, order: Order::Any },
            Binary::Add => Construct::Reduce { combine, order },
            // In another order, a product could overflow where NumPy's does not.
            _ => Construct::Sequential,
        };
        let range = (self.b.int(0), length, 1);
        self.for_each(range, LoopKind::new(construct, self.span), &inits, |this, index, totals| {
            let parts = this.apply(term, &[index]).parts();
            let gather = |(&total, part)| match this.b.def(part) {
                (&Op::Binary(last @ (Binary::Add | Binary::Sub)), &[a, b]) if fused && totals.len() == 2 => {
                    let total = this.arithmetic(op, total, a, true);
                    this.arithmetic(last, total, b, true)
                }
                _ => this.arithmetic(op, total, part, fused || contracts),
            };
            totals.iter().zip(parts).map(gather).collect()
        })
    }
}
