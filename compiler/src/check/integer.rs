//! Python's integers, which do not wrap.
//!
//! One is held in 64 bits. Where its range does not prove that enough, it is [`Big`]: a flag beside it says whether
//! those bits are all of it. A mask needs only the low bits, so hashes never look at the flag, and it dies as dead code.
//! Whatever needs the whole value checks it.

use kernelrt::DType;
use kernelrt::spec::FaultKind;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::constant::Const;
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Term};
use super::{Checked, Checker};
use crate::ir::{Binary, Compare, Op, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Big {
    /// With the range of the whole integer.
    pub low: Operand,
    pub is_whole: Term,
    /// How many of the low bits are right in any case. A shift to the right uses some up.
    pub bits: u32,
}

const YES: Term = Term::Const(Const::Bool(true));

impl Checker<'_> {
    /// Ends the call unless the integer is within its 64 bits.
    pub(super) fn whole(&mut self, term: &Term) -> Checked<Term> {
        let Term::Big(big) = term else { return Ok(term.clone()) };
        self.require(&big.is_whole, FaultKind::Overflow, "an integer here has outgrown 64 bits", &[])?;
        Ok(Operand { range: big.low.range.within(Range::of(big.low.number.dtype)), ..big.low.clone() }.into())
    }

    /// An integer that is about to be checked against a size. One that wraps at most once cannot pass by wrapping.
    pub(super) fn position(&mut self, term: &Term) -> Checked<Term> {
        let is_near = term.range().magnitude() < (1 << 64) - Range::SIZE.greatest;
        match term {
            Term::Big(big) if is_near && big.bits == 64 && big.low.number == Number::INT => {
                Ok(Operand { range: Range::of(DType::Int64), ..big.low.clone() }.into())
            }
            Term::Value(it) if it.rank == 0 && it.number.dtype == DType::UInt64 => {
                Ok(self.primitive(Number::INT, Op::Convert, &[it]).into())
            }
            _ => self.integer("an index", term),
        }
    }

    /// A Python integer or bool as 64 bits of `holder`, whether or not it fits.
    pub(super) fn big(&mut self, term: &Term, holder: Number) -> Checked<Big> {
        let range = term.range();
        let (low, is_whole, bits) = match term {
            Term::Const(constant) => {
                let bits = constant.integer().and_then(|value| (value & BigInt::from(u64::MAX)).to_u64());
                let low = self.bits(holder.dtype, bits.expect("it is an integer"));
                let is_whole = Const::Bool(range.fits(holder.dtype)).into();
                return Ok(Big { low: Operand { number: holder, range, ..low }, is_whole, bits: 64 });
            }
            Term::Big(big) => (big.low.clone(), big.is_whole.clone(), big.bits),
            _ => (self.operand(term)?, YES, 64),
        };
        if low.number.dtype == holder.dtype {
            return Ok(Big { low: Operand { number: holder, ..low }, is_whole, bits });
        }
        let held = Operand { range, ..self.primitive(holder, Op::Convert, &[&low]) };
        let is_whole = match range.within(Range::of(low.number.dtype)).fits(holder.dtype) {
            true => is_whole,
            false => {
                let fits = self.is_natural(if holder == Number::INT { &held } else { &low });
                self.both(&is_whole, &fits)?
            }
        };
        Ok(Big { low: held, is_whole, bits })
    }

    /// The plainest term for it.
    fn term_of(&mut self, big: Big) -> Term {
        if big.is_whole != YES {
            return Term::Big(Box::new(big));
        }
        let range = big.low.range.within(Range::of(big.low.number.dtype));
        let is_small = big.low.number == Number::NATURAL && range.fits(DType::Int64);
        Operand { range, ..if is_small { self.primitive(Number::INT, Op::Convert, &[&big.low]) } else { big.low } }
            .into()
    }

    fn is_natural(&mut self, signed: &Operand) -> Term {
        let zero = self.bits(DType::Int64, 0);
        self.primitive(DType::Bool, Op::Compare(Compare::Le), &[&zero, signed]).into()
    }

    fn both(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        match (a, b) {
            (&YES, other) | (other, &YES) => Ok(other.clone()),
            _ => self.apply(DType::Bool.into(), Op::Binary(Binary::And), &[a.clone(), b.clone()]),
        }
    }

    pub(super) fn python_arithmetic(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        match op {
            BinaryOp::Power => match b.constant_integer() {
                Some(0) => Ok(self.operand(&Term::int(1))?.into()),
                Some(power @ 1..) => {
                    let base = self.big(a, holder(BinaryOp::Or, a, a)).map(|base| self.term_of(base))?;
                    self.multiplied(&base, power, |this, a, b| this.ring(BinaryOp::Multiply, a, b))
                }
                _ => self.call_prelude("python_power", &[a.clone(), b.clone()]),
            },
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => self.shift(op, a, b),
            BinaryOp::FloorDivide | BinaryOp::Modulo => self.division(op, a, b),
            BinaryOp::Subtract if holder(op, a, b) == Number::NATURAL => self.difference(a, b),
            _ => self.ring(op, a, b),
        }
    }

    /// The operators whose low bits follow from the low bits of their operands.
    fn ring(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        let (holder, range) = (holder(op, a, b), a.range().binary(op, b.range()));
        let (a, b) = (self.big(a, holder)?, self.big(b, holder)?);
        let primitive = match op {
            BinaryOp::Add => Binary::Add,
            BinaryOp::Subtract => Binary::Sub,
            BinaryOp::Multiply => Binary::Mul,
            BinaryOp::And => Binary::And,
            BinaryOp::Or => Binary::Or,
            _ => Binary::Xor,
        };
        let low = Operand { range, ..self.primitive(holder, Op::Binary(primitive), &[&a.low, &b.low]) };
        let room = Range::of(holder.dtype);
        let mut is_whole = self.both(&a.is_whole, &b.is_whole)?;
        if op == BinaryOp::And {
            for (mask, masked) in [(&a, &b), (&b, &a)] {
                is_whole = self.masked(is_whole, mask, masked.bits)?;
            }
        } else if !a.low.range.within(room).binary(op, b.low.range.within(room)).fits(holder.dtype) {
            let fits = self.primitive(DType::Bool, Op::Fits(primitive), &[&a.low, &b.low]);
            is_whole = self.both(&is_whole, &fits.into())?;
        }
        Ok(self.term_of(Big { low, is_whole, bits: a.bits.min(b.bits) }))
    }

    /// Whether a result `is_whole`, or is made so by a mask that keeps no more than some low `bits`.
    fn masked(&mut self, is_whole: Term, mask: &Big, bits: u32) -> Checked<Term> {
        let range = mask.low.range.within(Range::of(mask.low.number.dtype));
        if is_whole == YES || range.greatest >> bits > 0 || range.greatest < 0 {
            return Ok(is_whole);
        }
        let is_finite = if range.is_natural() { YES } else { self.is_natural(&mask.low) };
        match self.both(&mask.is_whole, &is_finite)? {
            YES => Ok(YES),
            clears => self.apply(DType::Bool.into(), Op::Binary(Binary::Or), &[is_whole, clears]),
        }
    }

    /// Of two integers that may be too large for int64, where their difference need not be.
    fn difference(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        let range = a.range().binary(BinaryOp::Subtract, b.range());
        let (a, b) = (self.big(a, Number::NATURAL)?, self.big(b, Number::NATURAL)?);
        let wrapped = self.primitive(DType::UInt64, Op::Binary(Binary::Sub), &[&a.low, &b.low]);
        if range.is_natural() {
            let is_whole = self.both(&a.is_whole, &b.is_whole)?;
            let low = Operand { number: Number::NATURAL, range, ..wrapped };
            return Ok(self.term_of(Big { low, is_whole, bits: a.bits.min(b.bits) }));
        }
        let low = Operand { range, ..self.primitive(Number::INT, Op::Convert, &[&wrapped]) };
        let is_ordered = self.primitive(DType::Bool, Op::Compare(Compare::Le), &[&b.low, &a.low]);
        let is_natural = self.is_natural(&low);
        let has_its_sign = self.compare(CompareOp::Equal, &is_ordered.into(), &is_natural)?;
        let is_whole = self.both(&a.is_whole, &b.is_whole).and_then(|both| self.both(&both, &has_its_sign))?;
        Ok(self.term_of(Big { low, is_whole, bits: a.bits.min(b.bits) }))
    }

    fn shift(&mut self, op: BinaryOp, a: &Term, count: &Term) -> Checked<Term> {
        let count = self.convert(count, Number::INT)?;
        if !count.range.is_natural() {
            let ok = self.is_natural(&count);
            self.require(&ok, FaultKind::Value, "the shift count {0} is negative", &[&count.clone().into()])?;
        }
        let counts = count.range.within(Range::of(DType::UInt64));
        let count = Term::from(Operand { range: counts, ..count });
        let a = match a {
            Term::Big(big) if op == BinaryOp::ShiftRight && counts.greatest >= big.bits.into() => self.whole(a)?,
            _ => a.clone(),
        };
        let range = a.range().binary(op, counts);
        let is_large = a.range().is_natural() && op == BinaryOp::ShiftLeft && !range.fits(DType::Int64);
        let holder = if is_large || a.number() == Some(Number::NATURAL) { Number::NATURAL } else { Number::INT };
        let a = self.big(&a, holder)?;
        let shifted = |this: &mut Self, name: &str, value: &Operand| {
            let value = Operand { number: holder.dtype.into(), range: Range::of(holder.dtype), ..value.clone() };
            let result = this.overload(name, holder, &[value.into(), count.clone()])?;
            this.operand(&result)
        };
        if op == BinaryOp::ShiftRight {
            let (low, bits) = (shifted(self, "shift_right", &a.low)?, (i128::from(a.bits) - counts.greatest).max(0));
            return Ok(self.term_of(Big { low: Operand { range, ..low }, bits: bits as u32, ..a }));
        }
        let low = Operand { range, ..shifted(self, "shift_left", &a.low)? };
        let fits = if a.low.range.within(Range::of(holder.dtype)).binary(op, counts).fits(holder.dtype) {
            YES
        } else {
            let back = shifted(self, "shift_right", &low)?;
            self.primitive(DType::Bool, Op::Compare(Compare::Eq), &[&back, &a.low]).into()
        };
        let (is_whole, bits) = (self.both(&a.is_whole, &fits)?, (i128::from(a.bits) + counts.least).min(64) as u32);
        Ok(self.term_of(Big { low, is_whole, bits }))
    }

    fn division(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        if let Some(divisor) = b.range().only().filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)
            && matches!(b, Term::Const(_))
            && (matches!(a, Term::Big(_)) || !b.range().fits(DType::Int64))
        {
            return match op {
                BinaryOp::Modulo => self.ring(BinaryOp::And, a, &Const::int(divisor - 1).into()),
                _ => self.shift(BinaryOp::ShiftRight, a, &Term::int(divisor.ilog2().into())),
            };
        }
        let (a, b) = (self.whole(a)?, self.whole(b)?);
        if b.range().contains(0) {
            let ok = self.compare(CompareOp::NotEqual, &b, &Term::int(0))?;
            self.require(&ok, FaultKind::Value, "an integer is divided by zero", &[])?;
        }
        if op == BinaryOp::Modulo && a.number() == Some(Number::NATURAL) && !b.range().is_natural() {
            let (divisor, is_positive) = (self.operand(&b)?, self.compare(CompareOp::Greater, &b, &Term::int(0))?);
            let positive = Operand { range: divisor.range.within(Range::of(DType::UInt64)), ..divisor };
            return self.choose(&is_positive, |this, is_positive| {
                this.quotient(op, &a, &if is_positive { positive.clone().into() } else { b.clone() })
            });
        }
        self.quotient(op, &a, &b)
    }

    fn quotient(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        let holder = holder(op, a, b);
        let (a, b) = (self.convert(a, holder)?, self.convert(b, holder)?);
        let primitive = Op::Binary(if op == BinaryOp::Modulo { Binary::Mod } else { Binary::Div });
        let low = Operand { range: a.range.binary(op, b.range), ..self.primitive(holder, primitive, &[&a, &b]) };
        // Only the least integer over -1 is too large, and then all three are negative.
        let is_whole = if low.range.fits(holder.dtype) || !b.range.contains(-1) {
            YES
        } else {
            let signs = self.primitive(DType::Int64, Op::Binary(Binary::And), &[&a, &b]);
            let signs = self.primitive(DType::Int64, Op::Binary(Binary::And), &[&signs, &low]);
            self.is_natural(&signs)
        };
        Ok(self.term_of(Big { low, is_whole, bits: 64 }))
    }

    pub(super) fn python_abs(&mut self, x: &Term) -> Checked<Term> {
        if x.range().is_natural() {
            return self.binary(BinaryOp::Add, x, &Term::int(0));
        }
        let x = self.convert(x, Number::INT)?;
        let low = Operand { range: x.range.abs(), ..self.primitive(Number::INT, Op::Unary(Unary::Abs), &[&x]) };
        let is_whole = if low.range.fits(DType::Int64) { YES } else { self.is_natural(&low) };
        Ok(self.term_of(Big { low, is_whole, bits: 64 }))
    }

    /// The lesser or greater of two Python integers.
    pub(super) fn python_extreme(&mut self, op: Binary, a: &Term, b: &Term) -> Checked<Term> {
        let (a, b) = (self.whole(a)?, self.whole(b)?);
        let holder = holder(BinaryOp::Or, &a, &b);
        if matches!((&a, &b), (Term::Const(_), Term::Const(_))) || !a.range().union(b.range()).fits(holder.dtype) {
            return self.first_unless_beaten(op, &a, &b);
        }
        let range = if op == Binary::Min { a.range().min(b.range()) } else { a.range().max(b.range()) };
        let (a, b) = (self.convert(&a, holder)?, self.convert(&b, holder)?);
        let low = Operand { range, ..self.primitive(holder, Op::Binary(op), &[&a, &b]) };
        Ok(self.term_of(Big { low, is_whole: YES, bits: 64 }))
    }
}

/// What an operator computes in. Indices must stay int64, so uint64 is only for what is known to need it.
fn holder(op: BinaryOp, a: &Term, b: &Term) -> Number {
    let (left, right) = (a.range(), b.range());
    let is_large = [a, b].iter().any(|term| term.number() == Some(Number::NATURAL));
    let is_word_product =
        op == BinaryOp::Multiply && left.union(right).fits(DType::UInt32) && !left.binary(op, right).fits(DType::Int64);
    let is_natural = if op == BinaryOp::And { left.max(right) } else { left.min(right) }.is_natural();
    if is_natural && (is_large || is_word_product) { Number::NATURAL } else { Number::INT }
}
