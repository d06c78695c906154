//! What each lanewise operation computes. Folding and the interpreter both ask here.

use num_integer::Integer;

use super::{Binary, Compare, Op, Scalar, Unary};

/// One lane of `op`, whose last operand is of type `from` and whose result is of type `to`.
pub(crate) fn lane(op: &Op, from: Scalar, to: Scalar, args: &[u64]) -> u64 {
    match *op {
        Op::Unary(op) => unary(op, from, args[0]),
        Op::Binary(op) if from.is_float() => float_binary(op, from, args[0], args[1]),
        Op::Binary(op) => from.wrap(integer_binary(op, from, from.integer(args[0]), from.integer(args[1]))),
        Op::Compare(op) => to.ones() * u64::from(compare(op, from, args[0], args[1])),
        Op::Fits(op) => {
            let [a, b] = [0, 1].map(|n| from.integer(args[n]));
            let exact = if op == Binary::Mul { a.saturating_mul(b) } else { integer_binary(op, from, a, b) };
            u64::from(exact == from.integer(from.wrap(exact)))
        }
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Op::Fma | Op::MulAdd => {
            let [a, b, c] = [0, 1, 2].map(|n| from.float(args[n]));
            from.round(if from == Scalar::F32 {
                (a as f32).mul_add(b as f32, c as f32).into()
            } else {
                a.mul_add(b, c)
            })
        }
        Op::DotHalves => {
            let product = |shift: u32| args.iter().map(|bits| i128::from((bits >> shift) as i16)).product::<i128>();
            to.wrap(product(0) + product(16))
        }
        Op::Convert => convert(from, to, args[0]),
        Op::Truncate if from.float(args[0]) < to.sign_bit() as f64 => convert(from, to, args[0]),
        Op::Truncate => to.sign_bit(),
        Op::Bitcast | Op::Stride(_) => args[0],
        _ => unreachable!("{op:?} is not lanewise"),
    }
}

fn unary(op: Unary, scalar: Scalar, bits: u64) -> u64 {
    let float = |function: fn(f64) -> f64| scalar.round(function(scalar.float(bits)));
    match op {
        Unary::Neg if scalar.is_float() => bits ^ scalar.sign_bit(),
        Unary::Abs if scalar.is_float() => bits & !scalar.sign_bit(),
        Unary::Neg => scalar.wrap(-scalar.integer(bits)),
        Unary::Abs => scalar.wrap(scalar.integer(bits).abs()),
        Unary::Not => bits ^ scalar.ones(),
        Unary::Sqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::Trunc => float(f64::trunc),
        Unary::Round => float(f64::round_ties_even),
        Unary::Popcount => bits.count_ones().into(),
        Unary::FromHalf => half::f16::from_bits(bits as u16).to_f32().to_bits().into(),
        Unary::ToHalf => half::f16::from_f32(f32::from_bits(bits as u32)).to_bits().into(),
    }
}

/// float64 has over twice the digits of float32, so rounding to one and then to the other is rounding once.
fn float_binary(op: Binary, scalar: Scalar, a: u64, b: u64) -> u64 {
    let (a, b) = (scalar.float(a), scalar.float(b));
    scalar.round(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Min | Binary::Max if a.is_nan() || b.is_nan() => f64::NAN,
        Binary::Min => std::cmp::min_by(a, b, f64::total_cmp),
        Binary::Max => std::cmp::max_by(a, b, f64::total_cmp),
        _ => unreachable!("{op:?} takes no floats"),
    })
}

fn integer_binary(op: Binary, scalar: Scalar, a: i128, b: i128) -> i128 {
    let count = b as u32 & (scalar.bits() - 1);
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Mod | Binary::Quotient if b == 0 => 0,
        Binary::Div | Binary::Quotient => Integer::div_floor(&a, &b),
        Binary::Mod => a.mod_floor(&b),
        Binary::MulHigh => a.wrapping_mul(b) >> scalar.bits(),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
    }
}

fn compare(op: Compare, scalar: Scalar, a: u64, b: u64) -> bool {
    let order = match scalar.is_float() {
        true => scalar.float(a).partial_cmp(&scalar.float(b)),
        false => scalar.integer(a).partial_cmp(&scalar.integer(b)),
    };
    match op {
        Compare::Eq => order.is_some_and(|order| order.is_eq()),
        Compare::Ne => order.is_none_or(|order| order.is_ne()),
        Compare::Lt => order.is_some_and(|order| order.is_lt()),
        Compare::Le => order.is_some_and(|order| order.is_le()),
        Compare::Within => a < b,
    }
}

fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => to.round(from.float(bits)),
        (true, _) => to.wrap((from.float(bits) as i128).clamp(to.range().0, to.range().1)),
        (false, Scalar::F32) => (from.integer(bits) as f32).to_bits().into(),
        (false, Scalar::F64) => (from.integer(bits) as f64).to_bits(),
        (false, _) => to.wrap(from.integer(bits)),
    }
}
