//! The integers in which the terms of one element are gathered, in any order.

use super::super::rank::{fraction_bits, of_rank, rank, rank_type};
use crate::backend::gpu::memory::from_words;
use crate::ir::*;

/// A sum is in fixed point, with so many bits in each of its 64-bit limbs. That leaves room for 2^35 terms.
const LIMB_BITS: u32 = 26;
/// Where a term is not finite, the first limb counts those that may be negative in units of this, and the others in ones.
const NEGATIVE: i64 = 1 << 32;

/// An array that a loop only updates, and by one operation.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Target {
    pub array: Value,
    pub op: Binary,
    pub scalar: Scalar,
}

impl Target {
    pub fn is_sum(self) -> bool {
        self.op == Binary::Add && self.scalar.is_float()
    }

    pub fn is_extreme(self) -> bool {
        matches!(self.op, Binary::Min | Binary::Max)
    }

    /// The type of the second round's tallies, and how many an element has.
    pub fn details(self) -> Option<(Scalar, u32)> {
        match self.scalar.size() {
            size if self.is_sum() => Some((Scalar::I64, size / 4 + 1)),
            8 => Some((Scalar::U32, 1)),
            _ => None,
        }
    }
}

/// For each element of a target.
#[derive(Clone, Copy)]
pub(super) struct Tallies {
    pub target: Target,
    /// A `U32` from the first round: the high word of the greatest magnitude or rank, or a small integer's total.
    pub heads: Value,
    /// From the second, given that: the limbs of a sum, or the low word of the rank.
    pub details: Option<Value>,
}

impl Tallies {
    /// What one term gives the first round, and how that is combined.
    pub fn head(self, b: &mut Builder, term: Value) -> (Value, Binary) {
        let Target { op, scalar, .. } = self.target;
        let (whole, op) = match () {
            _ if self.target.is_sum() => (b.unary(Unary::Abs, term), Binary::Max),
            _ if self.target.is_extreme() => (unsigned_rank(b, op, term), Binary::Max),
            _ => (b.convert(term, Scalar::U32), op),
        };
        let bits = b.bitcast(whole, b.ty(whole).scalar.unsigned());
        let high = b.with_constant(Binary::Shr, bits, scalar.bits().saturating_sub(32));
        (b.convert(high, Scalar::U32), op)
    }

    /// The same for the second.
    pub fn details(self, b: &mut Builder, term: Value, head: Value) -> (Values, Binary) {
        if !self.target.is_sum() {
            let (own, rank) = (self.head(b, term).0, unsigned_rank(b, self.target.op, term));
            let (leads, low, none) =
                (b.compare(Compare::Eq, own, head), b.convert(rank, Scalar::U32), b.integer_like(head, 0));
            return ([b.select(leads, low, none)][..].into(), Binary::Max);
        }
        let (Scale { down, is_finite, .. }, step) = (self.scale(b, head), b.float_like(term, (1 << LIMB_BITS).into()));
        let (mut rest, count) = (b.mul(term, down), self.target.details().map_or(0, |it| it.1));
        let mut limbs = Values::from_iter((0..count).map(|_| {
            let shifted = b.mul(rest, step);
            let whole = b.unary(Unary::Round, shifted);
            rest = b.sub(shifted, whole);
            let whole = b.convert(whole, Scalar::I32);
            b.convert(whole, Scalar::I64)
        }));
        let [least, greatest] = [f64::NEG_INFINITY, f64::INFINITY].map(|end| b.float_like(term, end));
        let counts = [([term, greatest], 1), ([least, term], NEGATIVE)].map(|([x, y], unit)| {
            let (is_within, unit, none) = (b.compare(Compare::Lt, x, y), b.int(unit), b.int(0));
            b.select(is_within, none, unit)
        });
        let counts = b.add(counts[0], counts[1]);
        limbs[0] = b.select(is_finite, limbs[0], counts);
        (limbs, Binary::Add)
    }

    /// An element, once it has its terms.
    pub fn applied(self, b: &mut Builder, before: Value, head: Value, details: &[Value]) -> Value {
        let Target { op, scalar, .. } = self.target;
        let (total, marks) = match details {
            _ if self.target.is_sum() => (self.sum(b, head, details), head),
            _ if !self.target.is_extreme() => {
                let total = b.convert(head, scalar);
                return b.binary(op, before, total);
            }
            &[low] => {
                let rank = from_words(b, &[low, head], Scalar::U64);
                (of_unsigned_rank(b, op, rank, scalar), rank)
            }
            _ => (of_unsigned_rank(b, op, head, scalar), head),
        };
        let (has_any, after) = (b.compare_to(Compare::Ne, marks, 0), b.binary(op, before, total));
        b.select(has_any, after, before)
    }

    fn sum(self, b: &mut Builder, head: Value, limbs: &[Value]) -> Value {
        let (Scale { up, is_finite, .. }, scalar) = (self.scale(b, head), self.target.scalar);
        let (zero, step) = (b.float_like(up, 0.0), b.float_like(up, 1.0 / f64::from(1 << LIMB_BITS)));
        let fraction = limbs.iter().rev().fold(zero, |later, &limb| {
            let own = b.convert(limb, scalar);
            let both = b.add(own, later);
            b.mul(both, step)
        });
        let ends = [(NEGATIVE - 1, f64::INFINITY), (-NEGATIVE, f64::NEG_INFINITY)].map(|(field, end)| {
            let (count, end) = (b.with_constant(Binary::And, limbs[0], field), b.float_like(up, end));
            let has_any = b.compare_to(Compare::Ne, count, 0);
            b.select(has_any, end, zero)
        });
        let (finite, other) = (b.mul(fraction, up), b.add(ends[0], ends[1]));
        b.select(is_finite, finite, other)
    }

    fn scale(self, b: &mut Builder, head: Value) -> Scale {
        let (scalar, fraction) = (self.target.scalar, fraction_bits(self.target.scalar));
        let (exponent, top) =
            (b.with_constant(Binary::Shr, head, fraction % 32), (1 << (scalar.bits() - 1 - fraction)) - 1);
        let is_finite = b.compare_to(Compare::Lt, exponent, top);
        // Both it and its reciprocal must be normal.
        let exponent = b.with_constant(Binary::Max, exponent, 1);
        let (exponent, of_one_twice) = (b.with_constant(Binary::Min, exponent, top - 2), b.integer_like(head, top - 1));
        let [up, down] = [exponent, b.sub(of_one_twice, exponent)].map(|exponent| {
            let wide = b.convert(exponent, scalar.unsigned());
            let bits = b.with_constant(Binary::Shl, wide, fraction);
            b.bitcast(bits, scalar)
        });
        Scale { up, down, is_finite }
    }
}

/// The power of two that brings an element's terms below 4, and its reciprocal.
struct Scale {
    down: Value,
    up: Value,
    is_finite: Value,
}

fn unsigned_rank(b: &mut Builder, op: Binary, x: Value) -> Value {
    let rank = rank(b, op, x);
    let word = b.ty(rank).scalar;
    let bits = b.bitcast(rank, word.unsigned());
    b.with_constant(Binary::Xor, bits, word.sign_bit())
}

fn of_unsigned_rank(b: &mut Builder, op: Binary, rank: Value, scalar: Scalar) -> Value {
    let bits = b.with_constant(Binary::Xor, rank, rank_type(scalar).sign_bit());
    let rank = b.bitcast(bits, rank_type(scalar));
    of_rank(b, op, rank, scalar)
}
