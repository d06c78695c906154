//! Bounds on numbers. They decide what can be stored without a cast, and which Python integers can outgrow 64 bits.

use kernelrt::DType;
use num_integer::Integer;

use crate::syntax::ast::BinaryOp;

/// A bound this far out stands for none.
const FAR: i128 = 1 << 100;

/// A *counter* starts within `START` of zero and moves by at most `STEP` at a time. It would take over 2**56 steps, one
/// after another, to pass `REACH`, which no run lives to do.
const START: i128 = 1 << 60;
const STEP: i128 = 16;
const REACH: i128 = 1 << 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Range {
    pub least: i128,
    pub greatest: i128,
    /// The number is no larger than this many counters together.
    counters: u8,
}

impl Range {
    pub const ANY: Range = Range { least: -FAR, greatest: FAR, counters: u8::MAX };
    /// Of a size or an index. It has room for sums of sizes that memory can hold, which so need no check.
    pub const SIZE: Range = Range { least: 0, greatest: 1 << 52, counters: 1 };

    pub fn new(least: i128, greatest: i128) -> Range {
        Range::counted(least, greatest, u8::MAX)
    }

    fn counted(least: i128, greatest: i128, counters: u8) -> Range {
        let reach = if counters == u8::MAX { FAR } else { REACH * i128::from(counters.max(1)) };
        let (least, greatest) = (least.clamp(-reach, reach), greatest.clamp(-reach, reach));
        let size = greatest.max(-least);
        let counters = if size <= START { u8::from(size > STEP) } else { counters.max(1) };
        Range { least, greatest, counters }
    }

    pub fn of(dtype: DType) -> Range {
        match dtype.integer_range() {
            Some((least, greatest)) => Range::new(least, greatest),
            None if dtype == DType::Bool => Range::new(0, 1),
            None => Range::ANY,
        }
    }

    /// The integers around a float.
    pub fn around(value: f64) -> Range {
        if value.is_nan() { Range::ANY } else { Range::new(value.floor() as i128, value.ceil() as i128) }
    }

    pub fn fits(self, dtype: DType) -> bool {
        let room = Range::of(dtype);
        room.least <= self.least && self.greatest <= room.greatest
    }

    pub fn contains(self, value: i128) -> bool {
        (self.least..=self.greatest).contains(&value)
    }

    pub fn only(self) -> Option<i128> {
        Some(self.least).filter(|&value| value == self.greatest && self.magnitude() < FAR)
    }

    pub fn is_natural(self) -> bool {
        self.least >= 0
    }

    pub fn magnitude(self) -> i128 {
        self.greatest.max(-self.least)
    }

    /// Whether a float of this dtype holds each of these integers exactly.
    pub fn is_exact_in(self, float: DType) -> bool {
        let is_single = matches!(float, DType::Float32 | DType::Complex64);
        self.magnitude() <= 1 << if is_single { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }
    }

    /// What is left once a check has refused all that lies outside `room`.
    pub fn within(self, room: Range) -> Range {
        let clamp = |bound: i128| bound.clamp(room.least, room.greatest);
        Range::counted(clamp(self.least), clamp(self.greatest), self.counters.min(room.counters))
    }

    /// What a dtype makes of these integers.
    pub fn wrapped(self, dtype: DType) -> Range {
        if self.fits(dtype) { self } else { Range::of(dtype) }
    }

    pub fn union(self, other: Range) -> Range {
        self.pairwise(other, i128::min, i128::max)
    }

    pub fn min(self, other: Range) -> Range {
        self.pairwise(other, i128::min, i128::min)
    }

    pub fn max(self, other: Range) -> Range {
        self.pairwise(other, i128::max, i128::max)
    }

    fn pairwise(self, other: Range, least: fn(i128, i128) -> i128, greatest: fn(i128, i128) -> i128) -> Range {
        let counters = self.counters.max(other.counters);
        Range::counted(least(self.least, other.least), greatest(self.greatest, other.greatest), counters)
    }

    pub fn abs(self) -> Range {
        Range::counted(self.least.max(-self.greatest).max(0), self.magnitude(), self.counters)
    }

    /// Gives up each bound that has moved since the last look at a loop, so that the looks come to an end.
    pub fn widened(self, earlier: Range) -> Range {
        let least = if self.least >= earlier.least { self.least } else { self.coarse().least };
        let greatest = if self.greatest <= earlier.greatest { self.greatest } else { FAR };
        Range::counted(least, greatest, self.coarse().counters)
    }

    /// Only its sign, and whether it is a counter.
    pub fn coarse(self) -> Range {
        Range::counted(if self.is_natural() { 0 } else { -FAR }, FAR, if self.counters <= 1 { 1 } else { u8::MAX })
    }

    /// Of `a op b` on unlimited integers. It includes what NumPy gives for a divisor of 0 or a negative shift count.
    pub fn binary(self, op: BinaryOp, other: Range) -> Range {
        use BinaryOp::*;
        let (a, b) = (self, other);
        let are_natural = a.is_natural() && b.is_natural();
        let unknown = if are_natural && op != Subtract { Range::new(0, FAR) } else { Range::ANY };
        let counters = a.counters.saturating_add(b.counters);
        let powers_of_two = || Range::new(1 << b.least.clamp(0, 100), 1 << b.greatest.clamp(0, 100));
        match op {
            Modulo if are_natural => Range::new(0, (b.greatest - 1).max(0)).min(a.union(Range::new(0, 0))),
            Modulo => Range::new((b.least + 1).min(0), (b.greatest - 1).max(0)),
            And if a.is_natural() || b.is_natural() => {
                let bound = |range: Range| if range.is_natural() { range.greatest } else { FAR };
                Range::new(0, bound(a).min(bound(b)))
            }
            _ if a.magnitude().max(b.magnitude()) >= FAR => unknown,
            Add => Range::counted(a.least + b.least, a.greatest + b.greatest, counters),
            Subtract => Range::counted(a.least - b.greatest, a.greatest - b.least, counters),
            Multiply => a.corners(b, i128::saturating_mul, u8::MAX),
            FloorDivide if b.least > 0 => {
                let share = u8::try_from(b.least).map_or(1, |divisor| a.counters.div_ceil(divisor));
                a.corners(b, |x, y| Integer::div_floor(&x, &y), if a.counters == u8::MAX { u8::MAX } else { share })
            }
            ShiftRight if b.is_natural() && b.greatest < 100 => a.binary(FloorDivide, powers_of_two()),
            FloorDivide if !b.is_natural() => Range::counted(-a.magnitude(), a.magnitude(), a.counters),
            FloorDivide | ShiftRight => a.union(Range::new(0, 0)),
            ShiftLeft if b.is_natural() => a.binary(Multiply, powers_of_two()),
            And | Or | Xor => {
                let bits = |range: Range| i128::BITS - range.greatest.max(!range.least).leading_zeros();
                let top = 1 << bits(a).max(bits(b));
                Range::new(if are_natural { 0 } else { -top }, top - 1)
            }
            Power if let Some(power @ 0..=100) = b.only() => {
                let base = if power % 2 == 0 { a.abs() } else { a };
                (0..power).fold(Range::new(1, 1), |product, _| product.binary(Multiply, base))
            }
            ShiftLeft | Power | Divide | MatMul => unknown,
        }
    }

    fn corners(self, other: Range, op: fn(i128, i128) -> i128, counters: u8) -> Range {
        let values = [self.least, self.greatest].map(|a| [other.least, other.greatest].map(|b| op(a, b)));
        let values = values.as_flattened().iter().copied();
        Range::counted(values.clone().fold(FAR, i128::min), values.fold(-FAR, i128::max), counters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::constant::Const;

    #[test]
    fn a_result_is_within_its_range() {
        use BinaryOp::*;
        let values = [-(1 << 63), -(1 << 40), -257, -3, -1, 0, 1, 2, 7, 64, 255, 1 << 31, (1 << 64) - 1];
        let pairs = || values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
        for op in [Add, Subtract, Multiply, FloorDivide, Modulo, Power, And, Or, Xor, ShiftLeft, ShiftRight] {
            for ((a, other_a), (b, other_b)) in pairs().flat_map(|a| pairs().map(move |b| (a, b))) {
                let Ok(Some(result @ Const::Int(_))) = Const::int(a).binary(op, &Const::int(b)) else { continue };
                let spanning = |x: i128, y: i128| Range::new(x.min(y), x.max(y));
                let range = spanning(a, other_a).binary(op, spanning(b, other_b));
                assert!(range.contains(result.range().least), "{a} {op:?} {b} is {result}, outside {range:?}");
            }
        }
    }
}
