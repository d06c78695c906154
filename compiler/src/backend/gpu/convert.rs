//! Conversions between floats and integers, from a GPU's own: those of 32-bit integers, for values in range.

use crate::ir::*;
use crate::legalise::round_by_adding;

const WORD: f64 = (1u64 << 32) as f64;

pub(super) fn convert(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let from = b.ty(x).scalar;
    match (from.is_float(), to.is_float()) {
        (true, false) => saturate(b, x, to),
        (false, true) if from.size() == 8 => long_to_float(b, x, to),
        _ => b.convert(x, to),
    }
}

/// lavapipe rounds a float64 wrongly.
pub(super) fn round(b: &mut Builder, op: Unary, x: Value) -> Value {
    if b.ty(x).scalar == Scalar::F64 { round_by_adding(b, op, x) } else { b.unary(op, x) }
}

fn saturate(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let (least, greatest) = to.range();
    let [low, high, zero] = [least as f64, (greatest + 1) as f64, 0.0].map(|bound| b.float_like(x, bound));
    let (is_low, is_high) = (b.compare(Compare::Le, x, low), b.compare(Compare::Le, high, x));
    let is_nan = b.compare(Compare::Ne, x, x);
    let is_outside = [is_high, is_nan].into_iter().fold(is_low, |any, one| b.or(any, one));
    let inside = b.select(is_outside, zero, x);
    let whole = match to.size() {
        8 => float_to_long(b, inside),
        _ if to.is_signed() => b.convert(inside, Scalar::I32),
        _ => float_to_word(b, inside),
    };
    let whole = b.convert(whole, to);
    let [least, greatest] = [least, greatest].map(|bound| b.integer_like(whole, bound));
    let raised = b.select(is_low, least, whole);
    b.select(is_high, greatest, raised)
}

fn float_to_word(b: &mut Builder, x: Value) -> Value {
    if b.ty(x).scalar == Scalar::F32 {
        return b.convert(x, Scalar::U32);
    }
    // lavapipe converts a float64 as if to a signed word. Added to 2^52, a whole number appears in the low bits.
    let (whole, holder) = (round(b, Unary::Trunc, x), b.float_like(x, (1u64 << 52) as f64));
    let held = b.add(whole, holder);
    super::memory::to_words(b, held)[0]
}

fn float_to_long(b: &mut Builder, x: Value) -> Value {
    let [unit, inverse, zero] = [WORD, 1.0 / WORD, 0.0].map(|constant| b.float_like(x, constant));
    let magnitude = b.unary(Unary::Abs, x);
    let scaled = b.mul(magnitude, inverse);
    let high = round(b, Unary::Trunc, scaled);
    let taken = b.mul(high, unit);
    let words = [b.sub(magnitude, taken), high].map(|part| float_to_word(b, part));
    let whole = super::memory::from_words(b, &words, Scalar::I64);
    let (is_negative, negated) = (b.compare(Compare::Lt, x, zero), b.unary(Unary::Neg, whole));
    b.select(is_negative, negated, whole)
}

fn long_to_float(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let magnitude = b.unary(Unary::Abs, x);
    let magnitude = b.bitcast(magnitude, Scalar::U64);
    let words = super::memory::to_words(b, magnitude);
    let high = b.convert(words[1], to);
    let float = if to == Scalar::F64 {
        let (low, unit) = (b.convert(words[0], to), b.float_like(high, WORD));
        let high = b.mul(high, unit);
        b.add(high, low)
    } else {
        // The leading word rounds as the whole does, if its last bit says whether any that were dropped are set.
        let bits = b.bitcast(high, Scalar::U32);
        let exponent = b.with_constant(Binary::Shr, bits, 23);
        let exponent = b.with_constant(Binary::Max, exponent, 126);
        let exponent = b.with_constant(Binary::Min, exponent, 126 + 32);
        let dropped = b.with_constant(Binary::Sub, exponent, 126);
        let dropped = b.convert(dropped, Scalar::U64);
        let leading = b.binary(Binary::Shr, magnitude, dropped);
        let kept = b.binary(Binary::Shl, leading, dropped);
        let is_inexact = b.compare(Compare::Ne, kept, magnitude);
        let (leading, sticky) = (b.convert(leading, Scalar::U32), b.convert(is_inexact, Scalar::U32));
        let leading = b.or(leading, sticky);
        let scale = b.with_constant(Binary::Add, exponent, 1);
        let scale = b.with_constant(Binary::Shl, scale, 23);
        let (leading, scale) = (b.convert(leading, to), b.bitcast(scale, to));
        b.mul(leading, scale)
    };
    if !b.ty(x).scalar.is_signed() {
        return float;
    }
    let (is_negative, negated) = (b.compare_to(Compare::Lt, x, 0), b.unary(Unary::Neg, float));
    b.select(is_negative, negated, float)
}
