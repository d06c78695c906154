//! Which products a shader's compiler may see together with a sum.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// The products that may fuse with a sum, which is their only use. Each sum has at most one, and its other operand is
/// no factor of that, or the two could be factored.
pub(super) fn fused_products(function: &Function, uses: &[u32]) -> FxHashSet<Value> {
    let mut fused = FxHashSet::default();
    function.body.walk(&mut |stmt| {
        let &Stmt::Let(sum) = stmt else { return };
        let (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) = function.def(sum) else { return };
        let fuses = |&(product, other): &(Value, Value)| {
            let (op, factors) = function.def(product);
            *op == Op::Binary(Binary::Mul)
                && uses[product.index()] == 1
                && factors.iter().all(|&factor| magnitude(function, factor) != magnitude(function, other))
        };
        fused.extend([(a, b), (b, a)].into_iter().find(fuses).map(|(product, _)| product));
    });
    fused
}

/// The value that this is, but for its sign.
pub(super) fn magnitude(function: &Function, mut value: Value) -> Value {
    while let (Op::Unary(Unary::Neg | Unary::Abs), &[inner]) = function.def(value) {
        value = inner;
    }
    value
}
