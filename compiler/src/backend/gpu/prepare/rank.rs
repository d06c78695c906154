//! Numbers as signed integers of a word or two that are greater for the winner of a minimum or a maximum. NaN wins.

use crate::ir::*;

/// The losing infinity, or the losing end of the integers, has the least.
pub(super) fn rank(b: &mut Builder, op: Binary, x: Value) -> Value {
    let (scalar, word) = (b.ty(x).scalar, rank_type(b.ty(x).scalar));
    let bits = if scalar.size() < 4 { b.convert(x, word) } else { b.bitcast(x, word) };
    let ordered = reorder(b, scalar, bits);
    let ordered = if op == Binary::Max { ordered } else { b.not(ordered) };
    b.with_constant(Binary::Sub, ordered, nans(scalar))
}

pub(super) fn of_rank(b: &mut Builder, op: Binary, rank: Value, scalar: Scalar) -> Value {
    let ordered = b.with_constant(Binary::Add, rank, nans(scalar));
    let ordered = if op == Binary::Max { ordered } else { b.not(ordered) };
    let bits = reorder(b, scalar, ordered);
    if scalar.size() < 4 { b.convert(bits, scalar) } else { b.bitcast(bits, scalar) }
}

pub(super) fn rank_type(scalar: Scalar) -> Scalar {
    Scalar::of_size(scalar.size().max(4), true)
}

/// The bits of a float's fraction.
pub(super) fn fraction_bits(scalar: Scalar) -> u32 {
    if scalar == Scalar::F32 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }
}

/// Those of one sign. Taking their number away wraps round to the top the ones beyond the losing infinity.
fn nans(scalar: Scalar) -> i64 {
    if scalar.is_float() { (1 << fraction_bits(scalar)) - 1 } else { 0 }
}

/// From a number's bits to a signed integer in its order, or back.
fn reorder(b: &mut Builder, scalar: Scalar, bits: Value) -> Value {
    let (least, greatest) = b.ty(bits).scalar.range();
    if !scalar.is_float() {
        return b.with_constant(Binary::Xor, bits, if scalar.is_signed() || scalar.size() < 4 { 0 } else { least });
    }
    let sign = b.with_constant(Binary::Shr, bits, scalar.bits() - 1);
    let mask = b.with_constant(Binary::And, sign, greatest);
    b.binary(Binary::Xor, bits, mask)
}
