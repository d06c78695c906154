//! Derivatives, and the intrinsics that the prelude makes them of.

use super::How::{Checker, Transform};
use super::{Builtin, row};

#[rustfmt::skip]
pub(super) const DERIVATIVES: &[Builtin] = &[
    row("grad(fun, argnums=0, has_aux=False)", Transform,
        "The function that gives [the gradient](derivatives.md) of `fun` by the arguments at these positions."),
    row("value_and_grad(fun, argnums=0, has_aux=False)", Transform, "The same, with the result of `fun` first."),
    row("jvp(fun, primals, tangents)", Transform, "The result of `fun(*primals)`, and its tangent."),
    row("vjp(fun, *primals)", Transform,
        "The result of `fun(*primals)`, and a function from its cotangent to a tuple of gradients."),
    row("stop_gradient(x)", Checker(|c, x| c.stop_gradient(&x[0])), "A copy that has no derivative."),
    row("custom_jvp(fun, rule)", Transform,
        "`fun` with [a rule of its own](derivatives.md#rules-of-your-own), for both directions."),
];

#[rustfmt::skip]
pub(super) const INTRINSICS: &[Builtin] = &[
    row("differentiated(region, fun, primals, others)", Checker(|c, x| c.differentiated(x)),
        "Calls `forward_region` or `reverse_region` inside one more derivative."),
    row("each_number(f, *terms)", Checker(|c, x| c.each_number(x)),
        "Tuples of the same form as these, of what `f` gives for their numbers and arrays."),
    row("with_tangent(x, tangent)", Checker(|c, x| c.with_tangent(&x[0], &x[1])), "An input of forward mode."),
    row("split_tangents(result)", Checker(|c, x| c.split_tangents(&x[0])), "Its outputs, and their tangents."),
    row("with_gradient(x, total)", Checker(|c, x| c.with_gradient(&x[0], &x[1])),
        "An input of reverse mode, which adds its gradient to an array."),
    row("as_objective(result)", Checker(|c, x| c.as_objective(&x[0])), "Its output."),
    row("in_memory(a)", Checker(|c, x| c.in_memory(&x[0])), "With its arrays where they can be written."),
    row("unshared(x)", Checker(|c, x| c.unshared(&x[0])), "With a copy of each array, even of those that a function reads."),
    row("by_rule(fun, rule, args)", Checker(|c, x| c.by_own_rule(x)), "Calls the rule inside a derivative, and else `fun`."),
];
