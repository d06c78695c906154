//! The functions of whole arrays.

use super::How::{Checker, Library, Operator, Reduction};
use super::{Builtin, row};
use crate::check::maths::Operator as Op;
use crate::check::reduce::Reduction::*;
use crate::syntax::ast::BinaryOp;

#[rustfmt::skip]
pub(super) const MAKERS: &[Builtin] = &[
    row("zeros((shape), dtype=None)", Checker(|c, x| c.filled("zeros", 0, x)), "An array of zeros."),
    row("ones((shape), dtype=None)", Checker(|c, x| c.filled("ones", 1, x)), "An array of ones."),
    row("empty((shape), dtype=None)", Checker(|c, x| c.filled("empty", 0, x)),
        "An array to be written. Its elements read as zero.").or(&["ndarray"]),
    row("full((shape), fill_value, dtype=None)", Checker(|c, x| c.full(x)), "An array of one value."),
    row("arange(start, stop=None, step=1, dtype=None)", Checker(|c, x| c.arange(x)),
        "Evenly spaced numbers, up to but without `stop`."),
    row("copy(a)", Checker(|c, x| c.copy(&x[0])), "A new array with the same elements.").method(),
];

#[rustfmt::skip]
pub(super) const SHAPES: &[Builtin] = &[
    row("shape(a)", Checker(|c, x| c.shape_of(&x[0])), "The size of each axis, as a tuple.").attribute(),
    row("ndim(a)", Checker(|c, x| c.rank_of(&x[0])), "The number of axes, which is a constant.").attribute(),
    row("size(a)", Checker(|c, x| c.size_of(&x[0])), "The number of elements.").attribute(),
    row("ndarray.T(a)", Checker(|c, x| c.transposed(&x[0])), "A view with the axes reversed.").attribute(),
];

#[rustfmt::skip]
pub(super) const REDUCTIONS: &[Builtin] = &[
    row("sum([a], (axis)=None, dtype=None, *, keepdims=False, initial=None)", Reduction(Sum),
        "The sum, in [a fixed order](language.md#the-order-of-a-sum).").method(),
    row("prod([a], (axis)=None, dtype=None, *, keepdims=False, initial=None)", Reduction(Prod), "The product.").method(),
    row("mean([a], (axis)=None, dtype=None, *, keepdims=False)", Reduction(Mean), "The arithmetic mean.").method(),
    row("amin([a], (axis)=None, *, keepdims=False, initial=None)", Reduction(Min),
        "The least element, or NaN if there is one. It is what `np.min` means.").or(&["ndarray.min"]).method(),
    row("amax([a], (axis)=None, *, keepdims=False, initial=None)", Reduction(Max),
        "The greatest element, or NaN if there is one. It is what `np.max` means.").or(&["ndarray.max"]).method(),
    row("min([a], *others, (axis)=None, keepdims=False, initial=None)", Reduction(Min),
        "`amin` of one argument, and `minimum` of several. Python's numbers alone give one of those."),
    row("max([a], *others, (axis)=None, keepdims=False, initial=None)", Reduction(Max),
        "`amax` of one argument, and `maximum` of several. Python's numbers alone give one of those."),
    row("argmin([a], (axis)=None, *, keepdims=False)", Reduction(ArgMin), "Where the least element first is.").method(),
    row("argmax([a], (axis)=None, *, keepdims=False)", Reduction(ArgMax),
        "Where the greatest element first is.").method(),
    row("any([a], (axis)=None, *, keepdims=False)", Reduction(Any), "Whether some element is true.").method(),
    row("all([a], (axis)=None, *, keepdims=False)", Reduction(All), "Whether every element is true.").method(),
];

#[rustfmt::skip]
pub(super) const SCANS: &[Builtin] = &[
    row("cumsum([a])", Checker(|c, x| c.cumsum(&x[0])), "Running sums, in order.").method(),
];

#[rustfmt::skip]
pub(super) const SEARCHES: &[Builtin] = &[
    row("sort([a])", Checker(|c, x| c.sort_rows(&x[0])), "A sorted copy, with -0.0 before 0.0 and NaN last."),
    row("nonzero([a])", Library, "The indices of the true elements, as a tuple with an array for each axis.").method(),
    row("flatnonzero([a])", Library, "The positions of the true elements, in C order."),
];

#[rustfmt::skip]
pub(super) const PRODUCTS: &[Builtin] = &[
    row("matmul(x1, x2)", Operator(Op::Binary(BinaryOp::MatMul)), "`x1 @ x2`"),
    row("dot(a, b)", Checker(|c, x| c.dot(&x[0], &x[1])), "The product of numbers, vectors or matrices.").method(),
];
