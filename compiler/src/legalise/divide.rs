//! Floor division of integers in terms of unsigned division, and that by a constant in terms of multiplication.

use crate::ir::*;

pub(crate) fn floor_divide(b: &mut Builder, x: Value, y: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let (unsigned, top) = (scalar.unsigned(), scalar.bits() - 1);
    if let Some(divisor) = b.integer(y).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
        return b.with_constant(Binary::Shr, x, divisor.ilog2());
    }
    let (zero, is_zero) = (b.integer_like(x, 0), b.compare_to(Compare::Eq, y, 0));
    // A negative quotient is the complement of `(|x| - 1) / |y|`, and for a positive `y`, `|x| - 1` is `~x`.
    let (flip, dividend, bits) = if !scalar.is_signed() {
        (zero, x, scalar.bits())
    } else if b.integer(y).is_some_and(|divisor| divisor > 0) {
        let flip = b.with_constant(Binary::Shr, x, top);
        (flip, b.binary(Binary::Xor, x, flip), top)
    } else {
        let (signs, is_nothing) = (b.binary(Binary::Xor, x, y), b.compare(Compare::Eq, x, zero));
        let differ = b.with_constant(Binary::Shr, signs, top);
        let (flip, magnitude) = (b.select(is_nothing, zero, differ), b.unary(Unary::Abs, x));
        (flip, b.add(magnitude, flip), scalar.bits())
    };
    let (one, magnitude) = (b.integer_like(y, 1), b.unary(Unary::Abs, y));
    let divisor = b.select(is_zero, one, magnitude);
    let (dividend, divisor) = (b.bitcast(dividend, unsigned), b.bitcast(divisor, unsigned));
    let quotient = match b.bits(divisor) {
        Some(divisor) => by_constant(b, dividend, bits, divisor.into()),
        None => b.binary(Binary::Quotient, dividend, divisor),
    };
    let quotient = b.bitcast(quotient, scalar);
    let quotient = b.binary(Binary::Xor, quotient, flip);
    b.select(is_zero, zero, quotient)
}

/// `x % y`, without a division where `x` is within one `y` of its remainder, as a periodic index is.
pub(super) fn wrap_around(b: &mut Builder, x: Value, y: Value) -> Value {
    let scalar = b.ty(x).scalar;
    if b.bits(y).is_some() || !scalar.is_signed() || scalar.size() < 4 {
        return modulo(b, x, y);
    }
    let (zero, high_bits) = (b.integer_like(y, 0), b.with_constant(Binary::Shr, y, scalar.bits() - 3));
    let is_modest = b.compare(Compare::Eq, high_bits, zero);
    let (above, reach) = (b.add(x, y), b.with_constant(Binary::Mul, y, 3));
    let reach = b.select(is_modest, reach, zero);
    let (reach, distance) = (b.bitcast(reach, scalar.unsigned()), b.bitcast(above, scalar.unsigned()));
    let is_far = b.compare(Compare::Le, reach, distance);
    b.either(is_far, false, |b, is_far| {
        if is_far {
            return [modulo(b, x, y)][..].into();
        }
        let (is_inside, is_negative, below) =
            (b.compare(Compare::Lt, x, y), b.compare(Compare::Lt, x, zero), b.sub(x, y));
        let lowered = b.select(is_inside, x, below);
        [b.select(is_negative, above, lowered)][..].into()
    })[0]
}

pub(crate) fn modulo(b: &mut Builder, x: Value, y: Value) -> Value {
    if let Some(divisor) = b.integer(y).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
        return b.with_constant(Binary::And, x, divisor - 1);
    }
    let quotient = floor_divide(b, x, y);
    let whole = b.mul(quotient, y);
    let (remainder, is_zero) = (b.sub(x, whole), b.compare_to(Compare::Eq, y, 0));
    b.select(is_zero, y, remainder)
}

/// Divides an unsigned number of at most `bits` bits by Granlund and Montgomery's method: multiply by `2^p / divisor`
/// rounded up, and drop `p` bits.
fn by_constant(b: &mut Builder, x: Value, bits: u32, divisor: u128) -> Value {
    if divisor.is_power_of_two() {
        return b.with_constant(Binary::Shr, x, divisor.ilog2());
    }
    let (width, length) = (b.ty(x).scalar.bits(), divisor.ilog2() + 1);
    for shift in 0..length {
        let scale = 1u128 << (width + shift);
        let factor = scale.div_ceil(divisor);
        if factor * divisor - scale <= scale >> bits {
            let high = b.with_constant(Binary::MulHigh, x, factor as i128);
            return b.with_constant(Binary::Shr, high, shift);
        }
    }
    // The factor needs one bit more than there is. That bit's product is `x`, added in without overflow.
    let factor = (((1 << length) - divisor) << width) / divisor + 1;
    let high = b.with_constant(Binary::MulHigh, x, factor as i128);
    let rest = b.sub(x, high);
    let half = b.with_constant(Binary::Shr, rest, 1);
    let sum = b.add(half, high);
    b.with_constant(Binary::Shr, sum, length - 1)
}

/// The upper half of an unsigned product, from products of at most 64 bits.
pub(super) fn multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    let scalar = b.ty(x).scalar;
    if scalar.size() < 8 {
        let [x, y] = [x, y].map(|factor| b.convert(factor, Scalar::U64));
        let product = b.mul(x, y);
        let high = b.with_constant(Binary::Shr, product, scalar.bits());
        return b.convert(high, scalar);
    }
    let halves =
        |b: &mut Builder, word| [b.with_constant(Binary::And, word, u32::MAX), b.with_constant(Binary::Shr, word, 32)];
    let (x, y) = (halves(b, x), halves(b, y));
    let mut column = |x, y, carry: Option<Value>| {
        let product = b.mul(x, y);
        let total = carry.map_or(product, |carry| b.add(product, carry));
        halves(b, total)
    };
    let [_, carry] = column(x[0], y[0], None);
    let [middle, first_carry] = column(x[1], y[0], Some(carry));
    let [_, second_carry] = column(x[0], y[1], Some(middle));
    let top = b.mul(x[1], y[1]);
    let top = b.add(top, first_carry);
    b.add(top, second_carry)
}
