//! Comparisons. Integers of any types compare exactly, as do Python's integers and floats.

use kernelrt::{DType, Kind};

use super::constant::Const;
use super::number::{Category, Floats, Number};
use super::term::{Operand, Term};
use super::{Checked, Checker};
use crate::ir::{Compare, Op};
use crate::syntax::ast::CompareOp;

impl Checker<'_> {
    pub(super) fn compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Checked<Term> {
        let terms = [a.clone(), b.clone()];
        let values = [a, b].map(Term::by_value);
        let is_integer = |term: &Term| term.rank() == 0 && term.number().is_some_and(|number| !number.is_inexact());
        if values == terms || !values.iter().all(is_integer) {
            return self.ufunc(&terms, |this, args| this.scalar_compare(op, &args[0], &args[1]));
        }
        // The answer is the same in every case, and only whose bool it is can differ.
        let holds = self.scalar_compare(op, &values[0], &values[1])?;
        self.each_case(&terms, &mut |this, case| {
            let number = this.promotion(case)?.with(DType::Bool);
            Ok(this.convert(&holds, number)?.into())
        })
    }

    fn scalar_compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Checked<Term> {
        let (a, b) = (&self.whole(a)?, &self.whole(b)?);
        let (left, right) = (self.number(a)?, self.number(b)?);
        let mut number = match (a, b) {
            (Term::Const(Const::Int(_)), _) if right.is_python_integer() => right,
            (_, Term::Const(Const::Int(_))) if left.is_python_integer() => left,
            _ => left.promote(right),
        };
        self.warn_of_comparison(a, b);
        let result = number.with(DType::Bool);
        // A constant outside the other's range compares with all of it as it does with zero.
        let is_outside = |constant: &Const| number.category() == Category::Integer && !constant.fits(number);
        let known = match (a, b) {
            (Term::Const(a), Term::Const(b)) if result.python => return Ok(Const::Bool(a.compare(op, b)).into()),
            (Term::Const(a), Term::Const(b)) => Some(a.compare(op, b)),
            (Term::Const(a), _) if is_outside(a) => Some(a.compare(op, &Const::int(0))),
            (_, Term::Const(b)) if is_outside(b) => Some(Const::int(0).compare(op, b)),
            _ => None,
        };
        if let Some(holds) = known {
            return Ok(self.convert(&Const::Bool(holds).into(), result)?.into());
        }
        let (compare, a, b) = match op {
            CompareOp::Equal => (Compare::Eq, a, b),
            CompareOp::NotEqual => (Compare::Ne, a, b),
            CompareOp::Less => (Compare::Lt, a, b),
            CompareOp::LessEqual => (Compare::Le, a, b),
            CompareOp::Greater => (Compare::Lt, b, a),
            CompareOp::GreaterEqual => (Compare::Le, b, a),
        };
        let has_constant = matches!(a, Term::Const(_)) || matches!(b, Term::Const(_));
        if left.category() == Category::Integer && right.category() == Category::Integer && !has_constant {
            number = Number::from(left.dtype).promote(right.dtype.into());
            if number.category() == Category::Float {
                let (a, b) = (self.operand(a)?, self.operand(b)?);
                let holds = self.compare_mixed_signs(compare, &a, &b)?;
                return Ok(self.convert(&holds, result)?.into());
            }
        }
        if number.category() == Category::Complex {
            if !matches!(compare, Compare::Eq | Compare::Ne) {
                return self.refuse("complex numbers have no order", "compare their `.real` parts or their `abs`");
            }
            let name = if compare == Compare::Eq { "equal" } else { "unequal" };
            return self.overload(name, number, &[a.clone(), b.clone()]);
        }
        let (a, b) = match (self.would_round(a, b), self.would_round(b, a)) {
            (true, _) => self.comparable(a, b)?,
            (_, true) => self.comparable(b, a).map(|(b, a)| (a, b))?,
            _ => (self.convert(a, number)?, self.convert(b, number)?),
        };
        Ok(self.primitive(result, Op::Compare(compare), &[&a, &b]).into())
    }

    /// Whether making a float of a Python integer could make it equal to a Python float that it is not.
    fn would_round(&self, integer: &Term, float: &Term) -> bool {
        let is_small = |term: &Term| term.range().magnitude() < 1 << f64::MANTISSA_DIGITS;
        let is_held = !matches!(integer, Term::Const(constant) if !constant.fits(constant.number()));
        integer.number().is_some_and(Number::is_python_integer)
            && float.number() == Some(Number::FLOAT)
            && !(is_small(integer) || (matches!(float, Term::Const(_)) && is_small(float)))
            && is_held
            && self.floats == Floats::Double
    }

    /// Two floats that compare as these do.
    fn comparable(&mut self, integer: &Term, float: &Term) -> Checked<(Operand, Operand)> {
        let integer = self.convert(integer, self.number(integer)?.dtype.into())?;
        let float = self.convert(float, DType::Float64.into())?;
        let pair = self.call_prelude("comparable", &[integer.into(), float.into()])?;
        Ok((pair.operands()[0].clone(), pair.operands()[1].clone()))
    }

    /// Compares a uint64 and a signed integer, which no dtype holds both of.
    fn compare_mixed_signs(&mut self, compare: Compare, a: &Operand, b: &Operand) -> Checked<Term> {
        let left_is_signed = a.number.dtype.kind() == Kind::Signed;
        let signed = Term::from(if left_is_signed { a } else { b }.clone());
        let negative = self.scalar_compare(CompareOp::Less, &signed, &Term::int(0))?;
        let if_negative = compare == Compare::Ne || (compare != Compare::Eq && left_is_signed);
        let [a, b] = [a, b].map(|operand| self.primitive(DType::UInt64, Op::Convert, &[operand]));
        let unsigned = self.primitive(DType::Bool, Op::Compare(compare), &[&a, &b]);
        self.apply(DType::Bool.into(), Op::Select, &[negative, Const::Bool(if_negative).into(), unsigned.into()])
    }
}
