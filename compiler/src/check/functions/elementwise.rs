//! The functions that work on each element.

use super::How::{Checker, Elementwise, Library, Maths, Operator};
use super::{Builtin, How, row};
use crate::check::maths::Maths::*;
use crate::check::maths::Operator as Op;
use crate::ir::{Binary, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp, UnaryOp};

const fn unary(op: UnaryOp) -> How {
    Operator(Op::Unary(op))
}

const fn binary(op: BinaryOp) -> How {
    Operator(Op::Binary(op))
}

const fn compare(op: CompareOp) -> How {
    Operator(Op::Compare(op))
}

#[rustfmt::skip]
pub(super) const OPERATORS: &[Builtin] = &[
    row("negative(x)", unary(UnaryOp::Minus), "`-x`"),
    row("positive(x)", unary(UnaryOp::Plus), "`+x`"),
    row("invert(x)", unary(UnaryOp::Invert), "`~x`").or(&["bitwise_not", "bitwise_invert"]),
    row("add(x1, x2)", binary(BinaryOp::Add), "`x1 + x2`"),
    row("subtract(x1, x2)", binary(BinaryOp::Subtract), "`x1 - x2`"),
    row("multiply(x1, x2)", binary(BinaryOp::Multiply), "`x1 * x2`"),
    row("divide(x1, x2)", binary(BinaryOp::Divide), "`x1 / x2`").or(&["true_divide"]),
    row("floor_divide(x1, x2)", binary(BinaryOp::FloorDivide), "`x1 // x2`"),
    row("remainder(x1, x2)", binary(BinaryOp::Modulo), "`x1 % x2`").or(&["mod"]),
    row("power(x1, x2)", binary(BinaryOp::Power), "`x1 ** x2`"),
    row("bitwise_and(x1, x2)", binary(BinaryOp::And), "`x1 & x2`"),
    row("bitwise_or(x1, x2)", binary(BinaryOp::Or), "`x1 | x2`"),
    row("bitwise_xor(x1, x2)", binary(BinaryOp::Xor), "`x1 ^ x2`"),
    row("left_shift(x1, x2)", binary(BinaryOp::ShiftLeft), "`x1 << x2`").or(&["bitwise_left_shift"]),
    row("right_shift(x1, x2)", binary(BinaryOp::ShiftRight), "`x1 >> x2`").or(&["bitwise_right_shift"]),
    row("equal(x1, x2)", compare(CompareOp::Equal), "`x1 == x2`"),
    row("not_equal(x1, x2)", compare(CompareOp::NotEqual), "`x1 != x2`"),
    row("less(x1, x2)", compare(CompareOp::Less), "`x1 < x2`"),
    row("less_equal(x1, x2)", compare(CompareOp::LessEqual), "`x1 <= x2`"),
    row("greater(x1, x2)", compare(CompareOp::Greater), "`x1 > x2`"),
    row("greater_equal(x1, x2)", compare(CompareOp::GreaterEqual), "`x1 >= x2`"),
    row("logical_and(x1, x2)", Elementwise, "Whether both are true."),
    row("logical_or(x1, x2)", Elementwise, "Whether either is true."),
    row("logical_xor(x1, x2)", Elementwise, "Whether just one is true."),
    row("logical_not(x)", Elementwise, "Whether it is false."),
];

#[rustfmt::skip]
pub(super) const MATHS: &[Builtin] = &[
    row("absolute(x)", Maths(Abs), "The absolute value, or a complex number's size."),
    row("fabs(x)", Maths(OfFloats(Unary::Abs)), "The absolute value, as a float."),
    row("sign(x)", Maths(Exact), "-1, 0 or 1, or NaN for NaN."),
    row("copysign(x1, x2)", Maths(Inexact), "The size of `x1` with the sign of `x2`."),
    row("signbit(x)", Maths(Test), "Whether the sign bit is set, as it is in -0.0."),
    row("floor(x)", Maths(Rounding(Unary::Floor)), "Rounds down."),
    row("ceil(x)", Maths(Rounding(Unary::Ceil)), "Rounds up."),
    row("trunc(x)", Maths(Rounding(Unary::Trunc)), "Rounds towards zero.").or(&["fix"]),
    row("rint(x)", Maths(Rint), "Rounds to the nearest whole float, and ties to even."),
    row("round(a, decimals=0)", Checker(|c, x| c.round(x)), "Rounds to a number of decimals, and ties to even.")
        .or(&["around"]).method(),
    row("sqrt(x)", Maths(OfFloats(Unary::Sqrt)), "The square root."),
    row("square(x)", Elementwise, "`x * x`"),
    row("reciprocal(x)", Elementwise, "`1 / x`, in the dtype of `x`."),
    row("float_power(x1, x2)", Elementwise, "`x1 ** x2`, in float64 or complex128."),
    row("cbrt(x)", Maths(Inexact), "The cube root."),
    row("exp(x)", Maths(Inexact), "`e ** x`"),
    row("exp2(x)", Maths(Inexact), "`2 ** x`"),
    row("expm1(x)", Maths(Inexact), "`exp(x) - 1`, accurate near 0."),
    row("log(x)", Maths(Inexact), "The natural logarithm."),
    row("log2(x)", Maths(Inexact), "The logarithm to base 2."),
    row("log10(x)", Maths(Inexact), "The logarithm to base 10."),
    row("log1p(x)", Maths(Inexact), "`log(1 + x)`, accurate near 0."),
    row("logaddexp(x1, x2)", Elementwise, "`log(exp(x1) + exp(x2))`, without overflow."),
    row("logaddexp2(x1, x2)", Elementwise, "`log2(exp2(x1) + exp2(x2))`, without overflow."),
    row("deg2rad(x)", Elementwise, "Degrees in radians.").or(&["radians"]),
    row("rad2deg(x)", Elementwise, "Radians in degrees.").or(&["degrees"]),
    row("sinc(x)", Elementwise, "`sin(pi * x) / (pi * x)`, or 1 at 0."),
    row("sin(x)", Maths(Inexact), "The sine of radians."),
    row("cos(x)", Maths(Inexact), "The cosine of radians."),
    row("tan(x)", Maths(Inexact), "The tangent of radians."),
    row("asin(x)", Maths(Inexact), "The inverse of `sin`.").or(&["arcsin"]),
    row("acos(x)", Maths(Inexact), "The inverse of `cos`.").or(&["arccos"]),
    row("atan(x)", Maths(Inexact), "The inverse of `tan`.").or(&["arctan"]),
    row("atan2(y, x)", Maths(Inexact), "The angle of a point, from -pi to pi.").or(&["arctan2"]),
    row("sinh(x)", Maths(Inexact), "The hyperbolic sine."),
    row("cosh(x)", Maths(Inexact), "The hyperbolic cosine."),
    row("tanh(x)", Maths(Inexact), "The hyperbolic tangent."),
    row("asinh(x)", Maths(Inexact), "The inverse of `sinh`.").or(&["arcsinh"]),
    row("acosh(x)", Maths(Inexact), "The inverse of `cosh`.").or(&["arccosh"]),
    row("atanh(x)", Maths(Inexact), "The inverse of `tanh`.").or(&["arctanh"]),
    row("hypot(x1, x2)", Maths(Inexact), "`sqrt(x1 ** 2 + x2 ** 2)`, without overflow on the way."),
    row("erf(x)", Maths(Inexact), "The error function."),
    row("erfc(x)", Maths(Inexact), "`1 - erf(x)`, accurate for large `x`."),
    row("gamma(x)", Maths(Inexact), "The gamma function.").or(&["tgamma"]),
    row("lgamma(x)", Maths(Inexact), "`log(abs(gamma(x)))`").or(&["gammaln"]),
    row("expit(x)", Elementwise, "SciPy's `1 / (1 + exp(-x))`."),
    row("logit(x)", Elementwise, "SciPy's inverse of `expit`."),
    row("xlogy(x, y)", Elementwise, "SciPy's `x * log(y)`, which is 0 where `x` is."),
    row("ndtr(x)", Elementwise, "SciPy's standard normal distribution function."),
    row("heaviside(x1, x2)", Elementwise, "0 below zero, `x2` at zero and 1 above."),
    row("gcd(x1, x2)", Elementwise, "The greatest common divisor."),
    row("lcm(x1, x2)", Elementwise, "The least common multiple."),
    row("modf(x)", Library, "The fraction and the whole part.").pointwise(),
    row("frexp(x)", Library, "A fraction from 0.5 up to 1, and the power of two that it is scaled by.").pointwise(),
    row("ldexp(x1, x2)", Elementwise, "`x1 * 2 ** x2`, rounded once."),
    row("nextafter(x1, x2)", Elementwise, "The float next to `x1` on the way to `x2`."),
    row("fmod(x1, x2)", Maths(Exact), "The remainder with the sign of `x1`."),
    row("fma(a, b, c)", Maths(Fma), "`a * b + c`, rounded once."),
    row("minimum(x1, x2)", Maths(Extreme(Binary::Min)), "The lesser, or NaN if either is."),
    row("maximum(x1, x2)", Maths(Extreme(Binary::Max)), "The greater, or NaN if either is."),
    row("fmin(x1, x2)", Maths(ExtremeNumber(Binary::Min)), "The lesser, or the other if one is NaN."),
    row("fmax(x1, x2)", Maths(ExtremeNumber(Binary::Max)), "The greater, or the other if one is NaN."),
    row("clip(a, a_min=None, a_max=None, *, min=None, max=None)", Checker(|c, x| c.clip_between(x)),
        "Limits values to a range. A bound of `None` is no bound.").method(),
    row("where(condition, x=None, y=None)", Checker(|c, x| c.where_true(x)),
        "`x` where the condition holds and `y` elsewhere. Of a condition alone it is `nonzero`."),
    row("isnan(x)", Maths(Test), "Whether it is NaN."),
    row("isinf(x)", Maths(Test), "Whether it is infinite."),
    row("isfinite(x)", Maths(Test), "Whether it is neither infinite nor NaN."),
    row("isposinf(x)", Elementwise, "`x == inf`"),
    row("isneginf(x)", Elementwise, "`x == -inf`"),
    row("isclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)", Elementwise, "`abs(a - b) <= atol + rtol * abs(b)`"),
    row("nan_to_num(x, *, nan=0.0, posinf=None, neginf=None)", Elementwise,
        "With numbers for NaN and the infinities, which by default become the dtype's limits."),
    row("isreal(x)", Elementwise, "`x.imag == 0`"),
    row("iscomplex(x)", Elementwise, "`x.imag != 0`"),
    row("real(x)", Checker(|c, x| c.parts(&x[0], false)), "The real part.").attribute(),
    row("imag(x)", Checker(|c, x| c.parts(&x[0], true)), "The imaginary part.").attribute(),
    row("conj(x)", Maths(Conj), "The complex conjugate.").or(&["conjugate"]),
    row("ndarray.conj(a)", Library, "`conj`, but a real array is given back itself. It is also `a.conjugate()`.")
        .or(&["ndarray.conjugate"]).method().pointwise(),
    row("angle(z)", Maths(Inexact), "The angle of a complex number, in radians."),
    row("popcount(x)", Maths(Popcount), "How many bits of the absolute value are set.").or(&["bitwise_count"]),
];
