//! Replaces the operations that a target lacks with ones that it has. Vectors keep their length.

use super::{decode_half, divide, encode_half, fma};
use crate::ir::*;
use crate::target::Target;
use crate::vectorise::{gather, scatter};

pub(super) fn expand(function: &Function, target: Target) -> Function {
    // Expansions use only operations that Cranelift has. A second round takes care of what our own emitters lack.
    let expanded = Expander { r: Rewriter::new(function), target }.run();
    if target.has_own_emitter() || target.is_wasm() {
        Expander { r: Rewriter::new(&expanded), target }.run()
    } else {
        expanded
    }
}

pub(super) struct Expander<'a> {
    pub r: Rewriter<'a>,
    pub target: Target,
}

builds!(Expander<'_>);

impl<'a> Rewrite<'a> for Expander<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let (Stmt::Load(value, at @ Access { mask: Some(_), .. })
        | Stmt::Store(value, at @ Access { mask: Some(_), .. })) = stmt
        else {
            return self.copy(stmt);
        };
        let ty = self.r.old.ty(*value);
        if self.target.can_mask(ty) {
            return self.copy(stmt);
        }
        let at = self.r.access(at);
        let whole = Access { mask: None, ..at };
        let lane =
            |lane| Access { lanes: 1, displacement: at.displacement + (lane * ty.scalar.size()) as i32, ..whole };
        let places: Vec<Access> = (0..ty.lanes.into()).map(lane).collect();
        let stored = matches!(stmt, Stmt::Store(..)).then(|| self.r.get(*value));
        let is_full = self.r.b.all(at.mask.expect("it was matched"));
        let loaded = self.r.b.either(is_full, false, |b, is_full| {
            match (stored, is_full) {
                (None, true) => return [b.load(ty, whole)][..].into(),
                (None, false) => return [gather(b, ty.scalar, &places, at.mask)][..].into(),
                (Some(vector), true) => b.store(vector, whole),
                (Some(vector), false) => scatter(b, vector, &places, at.mask),
            }
            Values::new()
        });
        self.r.set_all(stmt.results(), &loaded);
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let (scalar, target) = (ty.scalar, self.target);
        let b = &mut self.r.b;
        match (op, args) {
            (Op::Compare(Compare::Within), &[x, size]) => {
                let (x, size) = (b.bitcast(x, Scalar::U64), b.bitcast(size, Scalar::U64));
                b.compare(Compare::Lt, x, size)
            }
            (Op::Stride(_), &[stride]) => stride,
            (Op::Convert, &[x]) => self.convert(x, scalar),
            (Op::Unary(Unary::FromHalf), &[bits]) if !target.converts_halves(ty) => decode_half(b, bits),
            (Op::Unary(Unary::ToHalf), &[x]) if !target.converts_halves(ty) => encode_half(b, x),
            (&Op::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round)), &[x])
                if target == Target::Sse2 =>
            {
                self.round(op, x)
            }
            (&Op::Binary(op @ (Binary::Min | Binary::Max)), &[x, y]) if scalar.is_float() && target != Target::Neon => {
                self.float_extreme(op, x, y)
            }
            (Op::Fma, _) if target == Target::Wasm && scalar == Scalar::F32 => fma::single(b, args),
            _ if ty.is_vector() => self.vector_operation(ty, op, args),
            (Op::DotHalves, &[x, y]) => {
                let [low, high] = [0, 16].map(|shift| {
                    let [x, y] = [x, y].map(|word| {
                        let shifted = b.with_constant(Binary::Shr, word, shift);
                        let half = b.convert(shifted, Scalar::I16);
                        b.convert(half, scalar)
                    });
                    b.mul(x, y)
                });
                b.add(low, high)
            }
            (Op::Binary(Binary::MulHigh), &[x, y]) if target.is_wasm() => divide::multiply_high(b, x, y),
            (Op::Binary(Binary::Min | Binary::Max) | Op::Unary(Unary::Abs), _)
                if scalar.is_integer() && (target.has_own_emitter() || target.is_wasm()) =>
            {
                self.by_selection(op, args)
            }
            _ => b.op(ty, op.clone(), args),
        }
    }
}

impl Expander<'_> {
    fn vector_operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let (size, target, b) = (ty.scalar.size(), self.target, &mut self.r.b);
        let is_uniform = |b: &Builder, value| matches!(b.def(value).0, Op::Const(_) | Op::Splat);
        match (op, args) {
            (Op::Fma, _) if !target.has_fma() => self.by_lanes(ty, op, args),
            (Op::Unary(Unary::Popcount), &[x]) if size > 1 || !target.has_own_emitter() => popcount(b, x),
            (Op::Binary(Binary::Quotient | Binary::MulHigh), _) if size == 8 => self.by_lanes(ty, op, args),
            // A float has the digits to hold the whole part of the quotient exactly.
            (Op::Binary(Binary::Quotient), &[x, y]) => {
                let float = if size == 4 { Scalar::F64 } else { Scalar::F32 };
                let (x, y) = (self.convert(x, float), self.convert(y, float));
                let quotient = self.r.b.binary(Binary::Div, x, y);
                self.convert(quotient, ty.scalar)
            }
            (Op::Binary(Binary::Mul), &[x, y]) if size == 1 && target.has_own_emitter() && ty.lanes >= 16 => {
                multiply_bytes(b, x, y)
            }
            (&Op::Binary(op @ (Binary::MulHigh | Binary::Mul)), &[x, y])
                if size == 1 || (op == Binary::MulHigh && !(size == 2 && target.has_own_emitter())) =>
            {
                let wide = Scalar::of_size(2 * size, false);
                let [x, y] = [x, y].map(|factor| b.bitcast(factor, ty.scalar.unsigned()));
                let (x, y) = (b.convert(x, wide), b.convert(y, wide));
                let product = b.mul(x, y);
                let part = b.with_constant(Binary::Shr, product, if op == Binary::Mul { 0 } else { 8 * size });
                b.convert(part, ty.scalar)
            }
            (&Op::Binary(op @ (Binary::Shl | Binary::Shr)), &[x, count])
                if !(is_uniform(b, count) || target.shifts_each_lane(size)) =>
            {
                (0..ty.scalar.bits().ilog2()).fold(x, |x, bit| {
                    let (is_set, shifted) =
                        (b.with_constant(Binary::And, count, 1 << bit), b.with_constant(op, x, 1 << bit));
                    let is_clear = b.compare_to(Compare::Eq, is_set, 0);
                    b.select(is_clear, x, shifted)
                })
            }
            (Op::Binary(Binary::Min | Binary::Max) | Op::Unary(Unary::Abs), _)
                if size == 8 && ty.scalar.is_integer() && target != Target::Avx512 =>
            {
                self.by_selection(op, args)
            }
            (&Op::Compare(op @ (Compare::Lt | Compare::Le)), &[x, y])
                if target.is_wasm() && b.ty(x).scalar == Scalar::U64 =>
            {
                compare_as_signed(b, op, x, y)
            }
            _ if target.has_own_emitter() && b.ty(args[0]).scalar.is_integer() => self.wide_integers(ty, op, args),
            _ => b.op(ty, op.clone(), args),
        }
    }

    /// An integer minimum, maximum or absolute value as a comparison and a select.
    fn by_selection(&mut self, op: &Op, args: &[Value]) -> Value {
        let (x, ty) = (args[0], self.r.b.ty(args[0]));
        let y = args.get(1).copied().unwrap_or_else(|| self.operation(ty, &Op::Unary(Unary::Neg), &[x]));
        let order = if *op == Op::Binary(Binary::Min) { [x, y] } else { [y, x] };
        let takes_x = self.operation(ty.with(Scalar::Bool), &Op::Compare(Compare::Lt), &order);
        self.r.b.select(takes_x, x, y)
    }

    /// The gaps in x86's integer vectors, which Cranelift fills for itself.
    fn wide_integers(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let (is_avx2, b) = (self.target == Target::Avx2, &mut self.r.b);
        let scalar = b.ty(args[0]).scalar;
        match (op, args) {
            (Op::Unary(Unary::Neg), &[x]) => {
                let zero = b.integer_like(x, 0);
                b.sub(zero, x)
            }
            // An arithmetic shift is a logical one of the complement, for a negative number.
            (Op::Binary(Binary::Shr), &[x, count]) if scalar == Scalar::I8 || (scalar == Scalar::I64 && is_avx2) => {
                let (is_negative, unsigned) = (b.compare_to(Compare::Lt, x, 0), ty.with(scalar.unsigned()));
                let [ones, zero] = [scalar.ones(), 0].map(|bits| b.constant(ty, bits));
                let flip = b.select(is_negative, ones, zero);
                let natural = b.binary(Binary::Xor, x, flip);
                let args = [natural, count].map(|arg| b.bitcast(arg, unsigned.scalar));
                let (shifted, b) = (self.operation(unsigned, op, &args), &mut self.r.b);
                let shifted = b.bitcast(shifted, scalar);
                b.binary(Binary::Xor, shifted, flip)
            }
            // Bytes shift in pairs, and lose the bits that crossed over.
            (&Op::Binary(op @ (Binary::Shl | Binary::Shr)), &[x, count]) if scalar.size() == 1 => {
                let (ones, count) = (b.constant(scalar, 0xFF), b.extract(count, 0));
                let count = b.with_constant(Binary::And, count, 7);
                let (kept, count) = (b.binary(op, ones, count), b.convert(count, Scalar::U16));
                let (pairs, count) =
                    (b.op(Scalar::U16.by(ty.lanes / 2), Op::Bitcast, &[x]), b.splat(count, ty.lanes / 2));
                let shifted = b.binary(op, pairs, count);
                let (shifted, kept) = (b.op(ty, Op::Bitcast, &[shifted]), b.splat(kept, ty.lanes));
                b.and(shifted, kept)
            }
            (&Op::Compare(op @ (Compare::Ne | Compare::Le)), &[x, y]) if is_avx2 => {
                let opposite = self.wide_integers(
                    ty,
                    &Op::Compare(if op == Compare::Ne { Compare::Eq } else { Compare::Lt }),
                    &[y, x],
                );
                self.r.b.not(opposite)
            }
            (Op::Compare(Compare::Lt), &[x, y]) if is_avx2 && !scalar.is_signed() => {
                compare_as_signed(b, Compare::Lt, x, y)
            }
            _ => b.op(ty, op.clone(), args),
        }
    }

    /// An operation done on each lane as a scalar.
    pub fn by_lanes(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let lane = |lane| {
            let args: Values = args.iter().map(|&arg| self.r.b.extract(arg, lane)).collect();
            self.operation(ty.scalar.into(), op, &args)
        };
        let lanes: Values = (0..ty.lanes).map(lane).collect();
        self.r.b.build(&lanes)
    }

    /// x86's own minimum is `x < y ? x : y`, so it gives `y` for a NaN or for two zeros.
    fn float_extreme(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let b = &mut self.r.b;
        let (ty, is_min) = (b.ty(x), op == Binary::Min);
        let native = |b: &mut Builder, x, y| {
            let takes_x = if is_min { b.compare(Compare::Lt, x, y) } else { b.compare(Compare::Lt, y, x) };
            b.select(takes_x, x, y)
        };
        match b.bits(y).map(|bits| ty.scalar.float(bits)) {
            Some(bound) if bound == 0.0 && bound.is_sign_positive() => {
                let result = native(b, y, x);
                return if is_min { result } else { b.add(result, y) };
            }
            Some(bound) if bound != 0.0 && !bound.is_nan() => return native(b, y, x),
            _ if !ty.is_vector() && !self.target.has_own_emitter() => return b.binary(op, x, y),
            _ => {}
        }
        // Both orders agree but on zeros and NaN. Their union is the minimum, and the maximum but for the sign of zero.
        let [first, second] = [(x, y), (y, x)].map(|(x, y)| {
            let result = native(b, x, y);
            b.bitcast(result, ty.scalar.signed())
        });
        let [union, difference] = [Binary::Or, Binary::Xor].map(|op| {
            let bits = b.binary(op, first, second);
            b.bitcast(bits, ty.scalar)
        });
        if is_min { union } else { b.sub(union, difference) }
    }

    pub fn round(&mut self, op: Unary, x: Value) -> Value {
        if self.target == Target::Sse2 { round_by_adding(&mut self.r.b, op, x) } else { self.r.b.unary(op, x) }
    }
}

/// Adding the least float that has no fraction, and taking it away again, rounds to the nearest even.
pub(crate) fn round_by_adding(b: &mut Builder, op: Unary, x: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let whole = b.float_like(x, if scalar == Scalar::F32 { 1u64 << 23 } else { 1 << 52 } as f64);
    let (magnitude, zero, one) = (b.unary(Unary::Abs, x), b.float_like(x, 0.0), b.float_like(x, 1.0));
    let (has_fraction, shifted) = (b.compare(Compare::Lt, magnitude, whole), b.add(magnitude, whole));
    let nearest = b.sub(shifted, whole);
    let nearest = b.select(has_fraction, nearest, magnitude);
    let (nearest, exact) =
        if matches!(op, Unary::Floor | Unary::Ceil) { (with_sign_of(b, nearest, x), x) } else { (nearest, magnitude) };
    let (overshoots, fix) = match op {
        Unary::Round => return with_sign_of(b, nearest, x),
        Unary::Ceil => (b.compare(Compare::Lt, nearest, exact), Binary::Add),
        _ => (b.compare(Compare::Lt, exact, nearest), Binary::Sub),
    };
    let step = b.select(overshoots, one, zero);
    let fixed = b.binary(fix, nearest, step);
    with_sign_of(b, fixed, x)
}

/// Flipping the top bit of unsigned integers keeps their order as signed ones.
fn compare_as_signed(b: &mut Builder, op: Compare, x: Value, y: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let [x, y] = [x, y].map(|operand| {
        let biased = b.with_constant(Binary::Xor, operand, scalar.sign_bit());
        b.bitcast(biased, scalar.signed())
    });
    b.compare(op, x, y)
}

/// Sets the sign bit of a float where that of `source` is set.
fn with_sign_of(b: &mut Builder, x: Value, source: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let (bits, source) = (b.bitcast(x, scalar.unsigned()), b.bitcast(source, scalar.unsigned()));
    let sign = b.with_constant(Binary::And, source, scalar.sign_bit());
    let signed = b.or(bits, sign);
    b.bitcast(signed, scalar)
}

/// Adds neighbouring groups of bits, of twice the width each time.
fn popcount(b: &mut Builder, x: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let bits = b.bitcast(x, scalar.unsigned());
    let total = (0..scalar.bits().ilog2()).map(|level| 1u32 << level).fold(bits, |counts, width| {
        let low_groups = u64::MAX / ((1 << width) + 1);
        let shifted = b.with_constant(Binary::Shr, counts, width);
        if width < 4 {
            let [low, high] = [counts, shifted].map(|half| b.with_constant(Binary::And, half, low_groups));
            return b.add(low, high);
        }
        let sum = b.add(counts, shifted);
        if width == 4 { b.with_constant(Binary::And, sum, low_groups) } else { sum }
    });
    let total = b.with_constant(Binary::And, total, 0xFF);
    b.bitcast(total, scalar)
}

/// Multiplies the even bytes and the odd ones where they lie, as halves of 16-bit lanes.
fn multiply_bytes(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let [x, y] = [x, y].map(|bytes| b.op(Scalar::U16.by(ty.lanes / 2), Op::Bitcast, &[bytes]));
    let (even, high, lowered) =
        (b.mul(x, y), b.with_constant(Binary::And, x, 0xFF00), b.with_constant(Binary::Shr, y, 8));
    let (even, odd) = (b.with_constant(Binary::And, even, 0xFF), b.mul(high, lowered));
    let both = b.or(even, odd);
    b.op(ty, Op::Bitcast, &[both])
}
