//! Does 64-bit integer arithmetic on pairs of words, so that no shader needs a GPU that has it. Afterwards such an
//! integer is only built from its words and taken apart, and a high word that nothing uses is dead code.

use super::names::{Names, Succession};
use crate::ir::*;
use crate::source::Span;

pub(super) fn pairs(function: &Function, names: &mut Names) -> Function {
    Pairs { r: Rewriter::new(function), names: names.succession() }.run()
}

struct Pairs<'a> {
    r: Rewriter<'a>,
    names: Succession<'a>,
}

/// Two `U32`s.
#[derive(Clone, Copy)]
struct Pair {
    low: Value,
    high: Value,
}

builds!(Pairs<'_>);

impl<'a> Rewrite<'a> for Pairs<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        self.copy(stmt);
        self.names.follow(&mut self.r, stmt);
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        let (from, to) = (b.ty(args[args.len() - 1]).scalar, ty.scalar);
        let is_long = |scalar: Scalar| scalar.is_integer() && scalar.size() == 8;
        let result = match (op, args) {
            // A compiler that assumes no NaN would fold the comparison.
            (&Op::Compare(op @ (Compare::Eq | Compare::Ne)), &[x, y]) if x == y => {
                let is_nan = is_nan(b, x);
                return if op == Compare::Ne { is_nan } else { b.not(is_nan) };
            }
            (&Op::Compare(op), &[x, y]) if from == Scalar::F32 => return compare_floats(b, op, x, y),
            (Op::Binary(Binary::MulHigh), &[x, y]) if !is_long(to) => return multiply(b, x, y).high,
            (Op::Bitcast, _) => return b.op(ty, op.clone(), args),
            (Op::Convert, &[x]) if is_long(from) && !is_long(to) => {
                let low = Pair::of(b, x).low;
                return b.convert(low, to);
            }
            _ if !is_long(from) && !is_long(to) => return b.op(ty, op.clone(), args),
            (Op::Convert, &[x]) if is_long(from) => Pair::of(b, x),
            (Op::Convert, &[x]) => {
                let low = b.convert(x, Scalar::U32);
                Pair { low, high: if from.is_signed() { sign(b, low) } else { b.integer_like(low, 0) } }
            }
            (Op::Select, &[condition, x, y]) => {
                let (x, y) = (Pair::of(b, x), Pair::of(b, y));
                select(b, condition, x, y)
            }
            (&Op::Unary(op), &[x]) => {
                let x = Pair::of(b, x);
                unary(b, op, x)
            }
            (&Op::Binary(op), &[x, y]) => {
                let (x, y) = (Pair::of(b, x), Pair::of(b, y));
                binary(b, op, from.is_signed(), x, y)
            }
            (&Op::Compare(op), &[x, y]) => {
                let (x, y) = (Pair::of(b, x), Pair::of(b, y));
                return compare(b, op, from.is_signed(), x, y);
            }
            _ => unreachable!("{op:?} takes no integers"),
        };
        result.join(b, to)
    }
}

impl Pair {
    fn of(b: &mut Builder, x: Value) -> Pair {
        let [low, high] = match b.bits(x) {
            Some(bits) => [bits as u32, (bits >> 32) as u32].map(|word| b.constant(Scalar::U32, word.into())),
            None => {
                let both = b.op(Scalar::U32.by(2), Op::Bitcast, &[x]);
                [0, 1].map(|lane| b.extract(both, lane))
            }
        };
        Pair { low, high }
    }

    fn word(b: &mut Builder, low: Value) -> Pair {
        Pair { low, high: b.integer_like(low, 0) }
    }

    fn join(self, b: &mut Builder, scalar: Scalar) -> Value {
        if let Some((low, high)) = b.bits(self.low).zip(b.bits(self.high)) {
            return b.constant(scalar, high << 32 | low);
        }
        let both = b.build(&[self.low, self.high]);
        b.op(scalar, Op::Bitcast, &[both])
    }
}

/// Under fast-math a comparison may give either answer for NaN, so the operands' bits decide that case.
fn compare_floats(b: &mut Builder, op: Compare, x: Value, y: Value) -> Value {
    let mut holds = b.compare(if op == Compare::Ne { Compare::Eq } else { op }, x, y);
    for operand in [x, y] {
        if !matches!(b.def(operand), (Op::Convert, &[from]) if b.ty(from).scalar.is_integer()) {
            let is_nan = is_nan(b, operand);
            let is_number = b.not(is_nan);
            holds = b.and(holds, is_number);
        }
    }
    if op == Compare::Ne { b.not(holds) } else { holds }
}

fn is_nan(b: &mut Builder, x: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let infinity = b.constant(scalar.unsigned(), scalar.round(f64::INFINITY));
    if scalar == Scalar::F32 {
        let bits = b.bitcast(x, Scalar::U32);
        let magnitude = b.with_constant(Binary::And, bits, i32::MAX);
        return b.compare(Compare::Lt, infinity, magnitude);
    }
    let (bits, infinity) = (Pair::of(b, x), Pair::of(b, infinity));
    let magnitude = Pair { high: b.with_constant(Binary::And, bits.high, i32::MAX), ..bits };
    compare(b, Compare::Lt, false, infinity, magnitude)
}

/// Every bit a copy of the top one.
fn sign(b: &mut Builder, word: Value) -> Value {
    let count = b.integer_like(word, 31);
    shift_right(b, true, word, count)
}

fn shift_right(b: &mut Builder, signed: bool, word: Value, count: Value) -> Value {
    let [word, count] = [word, count].map(|bits| b.bitcast(bits, Scalar::of_size(4, signed)));
    let shifted = b.binary(Binary::Shr, word, count);
    b.bitcast(shifted, Scalar::U32)
}

fn select(b: &mut Builder, condition: Value, x: Pair, y: Pair) -> Pair {
    Pair { low: b.select(condition, x.low, y.low), high: b.select(condition, x.high, y.high) }
}

fn compare(b: &mut Builder, op: Compare, signed: bool, x: Pair, y: Pair) -> Value {
    if op == Compare::Ne {
        let are_equal = compare(b, Compare::Eq, signed, x, y);
        return b.not(are_equal);
    }
    let (is_tied, by_low) = (b.compare(Compare::Eq, x.high, y.high), b.compare(op, x.low, y.low));
    let by_low = b.and(is_tied, by_low);
    if op == Compare::Eq {
        return by_low;
    }
    let [x, y] = [x.high, y.high].map(|word| b.bitcast(word, Scalar::of_size(4, signed)));
    let by_high = b.compare(Compare::Lt, x, y);
    b.or(by_high, by_low)
}

fn unary(b: &mut Builder, op: Unary, x: Pair) -> Pair {
    let zero = b.integer_like(x.low, 0);
    match op {
        Unary::Not => Pair { low: b.not(x.low), high: b.not(x.high) },
        Unary::Neg => binary(b, Binary::Sub, true, Pair { low: zero, high: zero }, x),
        Unary::Abs => {
            let high = b.bitcast(x.high, Scalar::I32);
            let (is_negative, negated) = (b.compare_to(Compare::Lt, high, 0), unary(b, Unary::Neg, x));
            select(b, is_negative, negated, x)
        }
        Unary::Popcount => {
            let counts = [x.low, x.high].map(|word| b.unary(op, word));
            Pair { low: b.add(counts[0], counts[1]), high: zero }
        }
        _ => unreachable!("{op:?} takes no integers"),
    }
}

fn binary(b: &mut Builder, op: Binary, signed: bool, x: Pair, y: Pair) -> Pair {
    match op {
        Binary::And | Binary::Or | Binary::Xor => {
            Pair { low: b.binary(op, x.low, y.low), high: b.binary(op, x.high, y.high) }
        }
        Binary::Add | Binary::Sub => {
            let (low, high) = (b.binary(op, x.low, y.low), b.binary(op, x.high, y.high));
            let wrapped = b.compare(Compare::Lt, if op == Binary::Add { low } else { x.low }, y.low);
            let carry = b.convert(wrapped, Scalar::U32);
            Pair { low, high: b.binary(op, high, carry) }
        }
        Binary::Mul
            if b.bits(y.high) == Some(0)
                && let Some(factor) = b.bits(y.low).filter(|n| n.is_power_of_two()) =>
        {
            let count = b.integer_like(y.low, factor.ilog2().into());
            shift(b, Binary::Shl, signed, x, count)
        }
        Binary::Mul => {
            let (product, crossed) = (multiply(b, x.low, y.low), [b.mul(x.low, y.high), b.mul(x.high, y.low)]);
            Pair { high: crossed.into_iter().fold(product.high, |high, part| b.add(high, part)), ..product }
        }
        Binary::MulHigh => {
            let add = |b: &mut Builder, sum: Pair, word: Value| {
                let word = Pair::word(b, word);
                binary(b, Binary::Add, false, sum, word)
            };
            let [lowest, first, second, highest] =
                [(x.low, y.low), (x.high, y.low), (x.low, y.high), (x.high, y.high)].map(|(x, y)| multiply(b, x, y));
            let first = add(b, first, lowest.high);
            let second = add(b, second, first.low);
            [first.high, second.high].into_iter().fold(highest, |sum, word| add(b, sum, word))
        }
        Binary::Min | Binary::Max => {
            let is_less = compare(b, Compare::Lt, signed, x, y);
            if op == Binary::Min { select(b, is_less, x, y) } else { select(b, is_less, y, x) }
        }
        Binary::Shl | Binary::Shr => shift(b, op, signed, x, y.low),
        Binary::Quotient => quotient(b, x, y),
        Binary::Div | Binary::Mod => unreachable!("floor division is already spelled out"),
    }
}

/// The whole product of two words, from those of their halves.
fn multiply(b: &mut Builder, x: Value, y: Value) -> Pair {
    let halves =
        |b: &mut Builder, word| (b.with_constant(Binary::And, word, 0xFFFF), b.with_constant(Binary::Shr, word, 16));
    let ((x0, x1), (y0, y1)) = (halves(b, x), halves(b, y));
    let [lowest, first, second, highest] = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|(x, y)| b.mul(x, y));
    let carry = halves(b, lowest).1;
    let first = b.add(first, carry);
    let (middle, first_carry) = halves(b, first);
    let second = b.add(second, middle);
    let high = [first_carry, halves(b, second).1].into_iter().fold(highest, |sum, carry| b.add(sum, carry));
    Pair { low: b.mul(x, y), high }
}

/// For a count below 64.
fn shift(b: &mut Builder, op: Binary, signed: bool, x: Pair, count: Value) -> Pair {
    let (is_short, count) = (b.compare_to(Compare::Lt, count, 32), b.with_constant(Binary::And, count, 31));
    let (zero, back) = (b.integer_like(count, 0), if op == Binary::Shl { Binary::Shr } else { Binary::Shl });
    let (giver, taker) = if op == Binary::Shl { (x.low, x.high) } else { (x.high, x.low) };
    // The bits that cross go back by 32 - count, in two steps, since that may be the whole width.
    let (once, rest) = (b.with_constant(back, giver, 1), b.with_constant(Binary::Xor, count, 31));
    let crossing = if count == zero { zero } else { b.binary(back, once, rest) };
    let kept = b.binary(op, taker, count);
    let taken = b.or(kept, crossing);
    if op == Binary::Shl {
        let given = b.binary(op, giver, count);
        return select(b, is_short, Pair { low: given, high: taken }, Pair { low: zero, high: given });
    }
    let (given, fill) = (shift_right(b, signed, giver, count), if signed { sign(b, giver) } else { zero });
    select(b, is_short, Pair { low: taken, high: given }, Pair { low: given, high: fill })
}

/// Long division, a bit at a time, unless both numbers fit a word.
fn quotient(b: &mut Builder, x: Pair, y: Pair) -> Pair {
    let (high, zero, one) = (b.or(x.high, y.high), b.integer_like(x.low, 0), b.integer_like(x.low, 1));
    let is_short = b.compare(Compare::Eq, high, zero);
    let words = b.either(is_short, false, |b, is_short| {
        if is_short {
            return [b.binary(Binary::Quotient, x.low, y.low), zero][..].into();
        }
        let test = |b: &mut Builder, carried: &[Value]| b.compare_to(Compare::Lt, carried[4], 64);
        let results = b.while_loop(Span::default(), &[x.low, x.high, zero, zero, zero], test, |b, carried| {
            // The dividend's bits move into the remainder, and the quotient's take their place.
            let [bits, rest] = [0, 2].map(|n| Pair { low: carried[n], high: carried[n + 1] });
            let [next, lost] = [bits, rest].map(|pair| b.with_constant(Binary::Shr, pair.high, 31));
            let [bits, rest] = [bits, rest].map(|pair| shift(b, Binary::Shl, false, pair, one));
            let rest = Pair { low: b.or(rest.low, next), ..rest };
            let (is_huge, is_large) = (b.compare(Compare::Ne, lost, zero), compare(b, Compare::Le, false, y, rest));
            let (goes, less) = (b.or(is_huge, is_large), binary(b, Binary::Sub, false, rest, y));
            let (rest, bit) = (select(b, goes, less, rest), b.convert(goes, Scalar::U32));
            [b.or(bits.low, bit), bits.high, rest.low, rest.high, b.add(carried[4], one)][..].into()
        });
        results[..2].into()
    });
    Pair { low: words[0], high: words[1] }
}
