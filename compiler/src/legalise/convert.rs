//! Conversions, from those that vectors have: between integers, between floats, and between `I32` and `F32`.

use super::expand::Expander;
use crate::ir::*;
use crate::target::Target;

/// Integers below 2^51 that are added to this appear in its low bits.
const INTEGER_HOLDER: f64 = (3u64 << 51) as f64;

impl Expander<'_> {
    pub fn convert(&mut self, x: Value, to: Scalar) -> Value {
        use Scalar::*;
        let b = &mut self.r.b;
        let (ty, has_longs) = (b.ty(x), self.target == Target::Avx512);
        match (ty.scalar, to) {
            (from, _) if from.is_float() == to.is_float() => b.convert(x, to),
            (I8 | U8 | I16 | U16, _) => {
                let wide = b.convert(x, I32);
                self.convert(wide, to)
            }
            // NaN is not above zero, so two plain comparisons saturate.
            (F32, U8 | U16) if self.target.has_own_emitter() => {
                let [least, greatest] = <[i128; 2]>::from(to.range()).map(|bound| b.float_like(x, bound as f64));
                let is_above = b.compare(Compare::Lt, least, x);
                let raised = b.select(is_above, x, least);
                let is_below = b.compare(Compare::Lt, raised, greatest);
                let clamped = b.select(is_below, raised, greatest);
                let whole = b.op(ty.with(I32), Op::Truncate, &[clamped]);
                b.convert(whole, to)
            }
            (_, I8 | U8 | I16 | U16) => {
                let (wide, (least, greatest)) = (self.convert(x, I32), to.range());
                let b = &mut self.r.b;
                let raised = b.with_constant(Binary::Max, wide, least);
                let clamped = b.with_constant(Binary::Min, raised, greatest);
                b.convert(clamped, to)
            }
            (F32, I32) if self.target.has_own_emitter() => saturate(b, x, to),
            (F32 | F64, I32 | I64) if self.target.has_own_emitter() && !ty.is_vector() => saturate(b, x, to),
            (F32 | F64, I64) if has_longs => {
                let x = b.convert(x, F64);
                saturate(b, x, to)
            }
            (I64, F64) if has_longs => b.convert(x, to),
            (U32 | U64, _) | (_, U32 | U64) if self.target.has_own_emitter() && !ty.is_vector() => {
                self.through_signed(x, to)
            }
            (I32, F32) | (F32, I32) => b.convert(x, to),
            _ if !ty.is_vector() => b.convert(x, to),
            (I32 | U32, F64) => {
                let wide = b.convert(x, I64);
                let held = b.with_constant(Binary::Add, wide, INTEGER_HOLDER.to_bits());
                let held = b.bitcast(held, F64);
                let holder = b.float_like(held, INTEGER_HOLDER);
                b.sub(held, holder)
            }
            (U32, F32) => {
                let halves = [b.with_constant(Binary::Shr, x, 16), b.with_constant(Binary::And, x, 0xFFFF)];
                let [high, low] = halves.map(|half| {
                    let half = b.bitcast(half, I32);
                    b.op(ty.with(F32), Op::Convert, &[half])
                });
                let scale = b.float_like(high, 65536.0);
                let high = b.mul(high, scale);
                b.add(high, low)
            }
            (I64 | U64, F64) => wide_to_double(b, x),
            (F32 | F64, I64) if self.target.has_own_emitter() => {
                let x = b.convert(x, F64);
                double_to_wide(b, x)
            }
            (F32 | F64, I32 | U32) => {
                let x = b.convert(x, F64);
                let (zero, is_number) = (b.float_like(x, 0.0), b.compare(Compare::Eq, x, x));
                let x = b.select(is_number, x, zero);
                let [least, greatest] = <[i128; 2]>::from(to.range()).map(|bound| b.float_like(x, bound as f64));
                let is_low = b.compare(Compare::Lt, x, least);
                let x = b.select(is_low, least, x);
                let is_high = b.compare(Compare::Lt, greatest, x);
                let x = b.select(is_high, greatest, x);
                let whole = self.round(Unary::Trunc, x);
                let b = &mut self.r.b;
                let holder = b.float_like(whole, INTEGER_HOLDER);
                let held = b.add(whole, holder);
                let bits = b.bitcast(held, I64);
                b.convert(bits, to)
            }
            _ => self.by_lanes(ty.with(to), &Op::Convert, &[x]),
        }
    }

    /// Between a float and an unsigned integer, which x86 converts only as signed ones.
    fn through_signed(&mut self, x: Value, to: Scalar) -> Value {
        let b = &mut self.r.b;
        match (b.ty(x).scalar, to) {
            (Scalar::U32, _) => {
                let wide = b.convert(x, Scalar::I64);
                b.convert(wide, to)
            }
            // Half of a large number keeps its lowest bit, so that it rounds the same way.
            (Scalar::U64, _) => {
                let (half, lowest) = (b.with_constant(Binary::Shr, x, 1), b.with_constant(Binary::And, x, 1));
                let half = b.or(half, lowest);
                let [whole, half] = [x, half].map(|bits| b.bitcast(bits, Scalar::I64));
                let (is_large, small, half) =
                    (b.compare_to(Compare::Lt, whole, 0), b.convert(whole, to), b.convert(half, to));
                let large = b.add(half, half);
                b.select(is_large, large, small)
            }
            _ => {
                let top = b.float_like(x, (1u64 << 63) as f64);
                let (is_large, excess) = (b.compare(Compare::Le, top, x), b.sub(x, top));
                let [small, excess] = [x, excess].map(|float| saturate(b, float, Scalar::I64));
                let (small, large) =
                    (b.with_constant(Binary::Max, small, 0), b.with_constant(Binary::Xor, excess, i64::MIN));
                let whole = b.select(is_large, large, small);
                let whole = b.bitcast(whole, Scalar::U64);
                let clamped = b.with_constant(Binary::Min, whole, to.ones());
                b.convert(clamped, to)
            }
        }
    }
}

pub(crate) fn decode_half(b: &mut Builder, bits: Value) -> Value {
    const REBIAS: i32 = (127 - 15) << 23;
    let bits = b.convert(bits, Scalar::I32);
    let [sign, magnitude] = [(0x8000, 16), (0x7FFF, 13)].map(|(field, shift)| {
        let field = b.with_constant(Binary::And, bits, field);
        b.with_constant(Binary::Shl, field, shift)
    });
    let (is_finite, is_tiny) =
        (b.compare_to(Compare::Lt, magnitude, 0x7C00 << 13), b.compare_to(Compare::Lt, magnitude, 0x400 << 13));
    let [normal, special, one_more] =
        [REBIAS, 2 * REBIAS, REBIAS + (1 << 23)].map(|bias| b.with_constant(Binary::Add, magnitude, bias));
    // A subnormal is read with a leading one, which is then taken away.
    let one_more = b.bitcast(one_more, Scalar::F32);
    let leading = b.float_like(one_more, 1.0 / 16384.0);
    let tiny = b.sub(one_more, leading);
    let tiny = b.bitcast(tiny, Scalar::I32);
    let magnitude = b.select(is_finite, normal, special);
    let magnitude = b.select(is_tiny, tiny, magnitude);
    let signed = b.or(magnitude, sign);
    b.bitcast(signed, Scalar::F32)
}

pub(crate) fn encode_half(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.unary(Unary::Abs, x);
    let (bits, signed) = (b.bitcast(magnitude, Scalar::I32), b.bitcast(x, Scalar::I32));
    // Beside 0.5, a float's last bit is the least half, so that the addition rounds a subnormal.
    let half = b.float_like(x, 0.5);
    let tiny = b.add(magnitude, half);
    let tiny = b.bitcast(tiny, Scalar::I32);
    let tiny = b.with_constant(Binary::Sub, tiny, 0.5f32.to_bits());
    let kept = b.with_constant(Binary::Shr, bits, 13);
    let (is_odd, rebiased) =
        (b.with_constant(Binary::And, kept, 1), b.with_constant(Binary::Add, bits, 0xFFF - ((127 - 15) << 23)));
    let normal = b.add(rebiased, is_odd);
    let normal = b.with_constant(Binary::Shr, normal, 13);
    let normal = b.with_constant(Binary::Min, normal, 0x7C00);
    let (is_tiny, is_number) = (b.compare_to(Compare::Lt, bits, (127 - 14) << 23), b.compare(Compare::Eq, x, x));
    let (number, nan) = (b.select(is_tiny, tiny, normal), b.integer_like(bits, 0x7E00));
    let (magnitude, sign) = (b.select(is_number, number, nan), b.with_constant(Binary::Shr, signed, 16));
    let sign = b.with_constant(Binary::And, sign, 0x8000);
    let encoded = b.or(magnitude, sign);
    b.convert(encoded, Scalar::U16)
}

/// A float as a signed integer, from x86's conversion, which is right but for NaN and large numbers.
fn saturate(b: &mut Builder, x: Value, to: Scalar) -> Value {
    let (raw, top) = (b.op(b.ty(x).with(to), Op::Truncate, &[x]), b.float_like(x, to.sign_bit() as f64));
    beyond_the_top(b, x, top, raw)
}

/// Each half of the whole part is found as a float, and read from the low bits of a sum.
fn double_to_wide(b: &mut Builder, x: Value) -> Value {
    let [least, top, down, up, holder] =
        [i64::MIN as f64, -(i64::MIN as f64), 2f64.powi(-32), 2f64.powi(32), INTEGER_HOLDER]
            .map(|it| b.float_like(x, it));
    let is_low = b.compare(Compare::Lt, x, least);
    let raised = b.select(is_low, least, x);
    let whole = b.unary(Unary::Trunc, raised);
    let high = b.mul(whole, down);
    let high = b.add(high, holder);
    let taken = b.sub(high, holder);
    let taken = b.mul(taken, up);
    let low = b.sub(whole, taken);
    let low = b.add(low, holder);
    let [high, low] = [high, low].map(|half| b.bitcast(half, Scalar::I64));
    let (high, low) =
        (b.with_constant(Binary::Shl, high, 32), b.with_constant(Binary::Sub, low, INTEGER_HOLDER.to_bits()));
    let both = b.add(high, low);
    beyond_the_top(b, x, top, both)
}

/// Mends what an integer is for a float that is too large, or NaN.
fn beyond_the_top(b: &mut Builder, x: Value, top: Value, raw: Value) -> Value {
    let (is_large, is_number) = (b.compare(Compare::Le, top, x), b.compare(Compare::Eq, x, x));
    let (greatest, zero) = (b.integer_like(raw, b.ty(raw).scalar.range().1), b.integer_like(raw, 0));
    let bounded = b.select(is_large, greatest, raw);
    b.select(is_number, bounded, zero)
}

/// Each half becomes a float exactly, by being placed in the low bits of a power of two. Their sum rounds once.
fn wide_to_double(b: &mut Builder, x: Value) -> Value {
    let (high_unit, low_unit) = ((1u128 << 84) as f64, (1u64 << 52) as f64);
    let bias: u64 = if b.ty(x).scalar.is_signed() { 1 << 63 } else { 0 };
    let bits = b.bitcast(x, Scalar::U64);
    let halves = [b.with_constant(Binary::Shr, bits, 32), b.with_constant(Binary::And, bits, u32::MAX)];
    let [high, low] =
        [(halves[0], high_unit.to_bits() | bias >> 32), (halves[1], low_unit.to_bits())].map(|(half, unit)| {
            let held = b.with_constant(Binary::Xor, half, unit);
            b.bitcast(held, Scalar::F64)
        });
    let excess = b.float_like(high, high_unit + bias as f64 + low_unit);
    let high = b.sub(high, excess);
    b.add(high, low)
}
