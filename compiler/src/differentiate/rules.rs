//! The slope of each operation by each operand. Forward mode applies it to the operand's tangent, and reverse mode to
//! the result's adjoint.

use std::ops::Range;

use crate::ir::*;

/// A linear function of one number.
#[derive(Clone, Copy)]
pub(super) enum Slope {
    One,
    MinusOne,
    Times(Value),
    /// One where a condition has this value, and zero elsewhere.
    Where(Value, bool),
}

/// The operands that a value varies with. A comparison, a rounding and a cast to an integer are steps, and have none.
pub(super) fn varying_operands(function: &Function, level: Level, value: Value) -> Range<usize> {
    let ((op, args), scalar) = (function.def(value), function.ty(value).scalar);
    let has_level = |levels: Levels| levels >> level & 1 == 1;
    match *op {
        _ if scalar == Scalar::Bool => 0..0,
        Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round) | Op::View | Op::Index => 0..0,
        Op::Convert if function.ty(args[0]).scalar.is_float() && !scalar.is_float() => 0..0,
        Op::Select => 1..3,
        Op::Mark(Mark::Product) => 0..2,
        Op::Mark(Mark::Tracked(own) | Mark::Ruled(own)) if own == level => 1..2,
        Op::Mark(Mark::Follows(levels)) if has_level(levels) => 1..2,
        Op::Mark(Mark::Stop(levels)) if has_level(levels) => 0..0,
        Op::Mark(Mark::TangentOf(_)) => 0..0,
        Op::Mark(Mark::Perturbation(own)) if own != level => 0..0,
        Op::Mark(_) => 0..1,
        _ => 0..args.len(),
    }
}

/// Whether [`slope`] knows the operation that gives a value.
pub(super) fn has_slopes(function: &Function, value: Value) -> bool {
    let (op, args) = function.def(value);
    let is_float = |&value: &Value| function.ty(value).scalar.is_float();
    match op {
        Op::Mark(_) | Op::Select | Op::Unary(Unary::FromHalf | Unary::ToHalf) => true,
        Op::Apply(_) | Op::Bitcast => false,
        _ => is_float(&value) && args.iter().all(is_float),
    }
}

/// The slope of `result = op(args)` by one of its [`varying_operands`].
pub(super) fn slope(b: &mut Builder, op: &Op, args: &[Value], result: Value, operand: usize) -> Slope {
    match (op, operand) {
        (Op::Binary(Binary::Sub), 1) | (Op::Unary(Unary::Neg), _) => Slope::MinusOne,
        (Op::Binary(Binary::Mul) | Op::Mark(Mark::Product) | Op::Fma | Op::MulAdd, 0 | 1) => {
            Slope::Times(args[1 - operand])
        }
        (Op::Binary(Binary::Div), 0) => Slope::Times(inverse(b, args[1])),
        (Op::Binary(Binary::Div), _) => {
            let inverse = inverse(b, args[1]);
            let (quotient, negated) = (product(b, args[0], inverse), b.unary(Unary::Neg, inverse));
            Slope::Times(product(b, quotient, negated))
        }
        (Op::Unary(Unary::Sqrt), _) => {
            let (half, inverse) = (b.float_like(result, 0.5), inverse(b, result));
            Slope::Times(b.mul(half, inverse))
        }
        (Op::Unary(Unary::Abs), _) => {
            let zero = b.float_like(result, 0.0);
            Slope::Times(by_order(b, [args[0], zero], [-1.0, 0.0, 1.0]))
        }
        (Op::Binary(Binary::Min), _) => Slope::Times(by_order(b, [args[operand], args[1 - operand]], [1.0, 0.5, 0.0])),
        (Op::Binary(Binary::Max), _) => Slope::Times(by_order(b, [args[operand], args[1 - operand]], [0.0, 0.5, 1.0])),
        (Op::Select, _) => Slope::Where(args[0], operand == 1),
        (Op::Binary(Binary::Add | Binary::Sub) | Op::Fma | Op::MulAdd | Op::Convert | Op::Mark(_), _)
        | (Op::Unary(Unary::FromHalf | Unary::ToHalf), _) => Slope::One,
        _ => unreachable!("what has no derivative has been refused"),
    }
}

/// Slopes divide only in this way, so that all those of `a / sqrt(x)` share one division.
fn inverse(b: &mut Builder, x: Value) -> Value {
    let one = b.float_like(x, 1.0);
    b.binary(Binary::Div, one, x)
}

/// The first constant if `x < y`, the last if `x > y`, and otherwise the middle one.
fn by_order(b: &mut Builder, [x, y]: [Value; 2], constants: [f64; 3]) -> Value {
    let [less, tied, greater] = constants.map(|constant| b.float_like(x, constant));
    let (is_less, is_greater) = (b.compare(Compare::Lt, x, y), b.compare(Compare::Lt, y, x));
    let not_less = b.select(is_greater, greater, tied);
    b.select(is_less, less, not_less)
}

impl Slope {
    /// Adds what this makes of a derivative to a total, which is the derivative of a number of this type.
    pub fn add_to(self, b: &mut Builder, total: Option<Value>, derivative: Value, of: Scalar) -> Value {
        let term = match self {
            Slope::One => derivative,
            Slope::MinusOne => b.unary(Unary::Neg, derivative),
            Slope::Times(factor) => product(b, derivative, factor),
            Slope::Where(condition, holds) => {
                let zero = b.float_like(derivative, 0.0);
                if holds { b.select(condition, derivative, zero) } else { b.select(condition, zero, derivative) }
            }
        };
        let term = b.convert(term, derivative_type(of));
        total.map_or(term, |total| b.add(total, term))
    }
}

/// A [`Mark::Product`], unless a plain product is the same.
fn product(b: &mut Builder, x: Value, y: Value) -> Value {
    let constant = |value| b.bits(value).map(|bits| b.ty(value).scalar.float(bits));
    match [constant(x), constant(y)] {
        constants if constants.contains(&Some(0.0)) => b.float_like(x, 0.0),
        constants if constants.iter().flatten().any(|constant| constant.is_finite()) => b.mul(x, y),
        _ => b.op(b.ty(x), Op::Mark(Mark::Product), &[x.min(y), x.max(y)]),
    }
}

/// A half is held as its bits, and its derivative is a float32.
pub(super) fn derivative_type(of: Scalar) -> Scalar {
    if of == Scalar::U16 { Scalar::F32 } else { of }
}

/// An array for the derivatives of the elements of an old local one.
pub(super) fn shadow_of(r: &mut Rewriter<'_>, array: Value) -> Value {
    let (local, shape) = r.old.local(array).expect("it is a local array");
    let label = local.label.as_ref().map(|label| format!("the derivative of {label}"));
    let shape = r.get_all(shape);
    r.b.local(Local { element: derivative_type(local.element), label, fault: local.fault }.into(), &shape)
}

/// The place of an element's derivative, given the shadow of the address that the old access goes through.
pub(super) fn shadow_element(r: &mut Rewriter<'_>, at: &Access, element: Scalar, shadow: Value) -> Access {
    let base = r.old.as_view(at.base).map_or(shadow, |view| {
        let scale = derivative_type(element).size() / element.size();
        let mut scaled = |bytes| {
            let bytes = r.get(bytes);
            r.b.with_constant(Binary::Mul, bytes, scale)
        };
        let (offset, strides) = (scaled(view.offset), Values::from_iter(view.strides.iter().map(|&it| scaled(it))));
        let shape = r.get_all(view.shape);
        r.b.view(shadow, offset, &shape, &strides)
    });
    Access::new(base, r.get(at.offset))
}
