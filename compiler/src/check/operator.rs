//! Arithmetic, bitwise and comparison operators.

use kernelrt::{DType, Kind};
use num_traits::Signed;

use super::constant::Const;
use super::number::{Category, Number};
use super::term::{Operand, Term};
use super::{Checked, Checker};
use crate::ir::{Binary, Compare, Op, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp, UnaryOp};

/// The highest constant power of a float that is multiplied out.
const MULTIPLIED_POWER: i64 = 8;

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, term: &Term) -> Checked<Term> {
        if op == UnaryOp::Not {
            return match self.condition(term)? {
                Term::Const(constant) => Ok(Const::Bool(!constant.is_true()).into()),
                truth => self.apply(Number::BOOL, Op::Unary(Unary::Not), &[truth]),
            };
        }
        self.elementwise(std::slice::from_ref(term), |this, x| this.scalar_unary(op, &x[0]))
    }

    fn scalar_unary(&mut self, op: UnaryOp, x: &Term) -> Checked<Term> {
        let number = self.number(x)?.loaded();
        let arithmetic = if number == Number::BOOL { Number::INT } else { number };
        let args = std::slice::from_ref(x);
        match (op, number.category(), x) {
            (UnaryOp::Invert, Category::Bool, _) if number.weak => {
                self.refuse("`~` of a Python bool is -1 or -2", "write `not` for its opposite")
            }
            (UnaryOp::Invert, Category::Float | Category::Complex, _) => self.no_bits("~", number),
            (UnaryOp::Invert, _, Term::Const(_)) => self.binary(BinaryOp::Subtract, &Term::int(-1), x),
            (UnaryOp::Invert, ..) => self.apply(number, Op::Unary(Unary::Not), args),
            (_, Category::Bool, _) if !number.weak => {
                self.refuse("a bool has no sign", "write `~` or `not` for its opposite, or cast it to an integer")
            }
            (UnaryOp::Minus, _, Term::Const(_)) => self.binary(BinaryOp::Multiply, &Term::int(-1), x),
            (UnaryOp::Minus, Category::Complex, _) => self.overload("negate", number, args),
            (UnaryOp::Minus, ..) => self.apply(arithmetic, Op::Unary(Unary::Neg), args),
            (_, _, Term::Const(_)) => self.binary(BinaryOp::Multiply, &Term::int(1), x),
            _ => Ok(self.convert(x, arithmetic)?.into()),
        }
    }

    fn no_bits<T>(&self, symbol: &str, number: Number) -> Checked<T> {
        let help = match symbol {
            "&" | "|" => "between comparisons, write `(a < x) & (x < b)`; otherwise cast to an integer, or `bitcast`",
            "^" => "write `**` for a power; otherwise cast to an integer, or `bitcast`",
            _ => "cast to an integer, or `bitcast`",
        };
        self.refuse(format!("`{symbol}` takes integers and bools, not {number}"), help)
    }

    /// A primitive operation on scalars, all converted to the type of its result.
    pub(super) fn apply(&mut self, number: Number, op: Op, args: &[Term]) -> Checked<Term> {
        let args = args.iter().map(|arg| self.convert(arg, number)).collect::<Checked<Vec<_>>>()?;
        Ok(self.primitive(number, op, &args.iter().collect::<Vec<_>>()).into())
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        if op == BinaryOp::MatMul {
            return self.matrix_product(a, b);
        }
        self.elementwise(&[a.clone(), b.clone()], |this, args| {
            if let [Term::Const(a), Term::Const(b)] = args
                && let Some(result) = a.binary(op, b).map_err(|message| this.error(message))?
            {
                return Ok(result.into());
            }
            let number = this.operator_type(op, args)?;
            this.warn_of_float64(args, number);
            let result = this.arithmetic(op, number, args)?;
            Ok(this.track_wrap(op, args, result))
        })
    }

    /// The type in which an operator computes.
    fn operator_type(&self, op: BinaryOp, args: &[Term]) -> Checked<Number> {
        use BinaryOp::*;
        let number = self.promotion(args)?;
        let has_negative_power = matches!(&args[1], Term::Const(Const::Int(power)) if power.is_negative());
        match (op, number.category()) {
            (And | Or | Xor | ShiftLeft | ShiftRight, Category::Float | Category::Complex) => {
                self.no_bits(op.symbol(), number)
            }
            (FloorDivide | Modulo, Category::Complex) => {
                Err(self.error(format!("{number} has no `{}`", op.symbol())).into())
            }
            (Divide, Category::Bool | Category::Integer) => Ok(number.with(DType::Float64)),
            (Power, Category::Integer) if has_negative_power && number.weak => Ok(Number::FLOAT),
            (Power, Category::Integer) if has_negative_power => {
                self.refuse("an integer cannot be raised to a negative power", "make the base or the power a float")
            }
            (And | Or | Xor, _) => Ok(number),
            (_, Category::Bool) if number.weak => Ok(Number::INT),
            (Subtract, Category::Bool) => {
                self.refuse("bools cannot be subtracted", "write `^`, or cast one to an integer")
            }
            (FloorDivide | Modulo | Power | ShiftLeft | ShiftRight, Category::Bool) => Ok(DType::Int8.into()),
            _ => Ok(number),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, number: Number, args: &[Term]) -> Checked<Term> {
        let primitive = match (op, number.category()) {
            (BinaryOp::Power, _) => return self.power(number, &args[0], &args[1]),
            (_, Category::Complex) => return self.complex_arithmetic(op, number, args),
            (BinaryOp::FloorDivide, Category::Float) => return self.overload("floordiv", number, args),
            (BinaryOp::Modulo, Category::Float) => return self.overload("mod", number, args),
            (BinaryOp::ShiftLeft, _) => return self.overload("shift_left", number, args),
            (BinaryOp::ShiftRight, _) => return self.overload("shift_right", number, args),
            (BinaryOp::Add, Category::Bool) | (BinaryOp::Or, _) => Binary::Or,
            (BinaryOp::Multiply, Category::Bool) | (BinaryOp::And, _) => Binary::And,
            (BinaryOp::Xor, _) => Binary::Xor,
            (BinaryOp::Add, _) => Binary::Add,
            (BinaryOp::Subtract, _) => Binary::Sub,
            (BinaryOp::Multiply | BinaryOp::MatMul, _) => Binary::Mul,
            (BinaryOp::Divide | BinaryOp::FloorDivide, _) => Binary::Div,
            (BinaryOp::Modulo, _) => Binary::Mod,
        };
        self.apply(number, Op::Binary(primitive), args)
    }

    fn complex_arithmetic(&mut self, op: BinaryOp, number: Number, args: &[Term]) -> Checked<Term> {
        let is_real = |term: &Term| term.number().is_some_and(|number| number.category() != Category::Complex);
        let (z, factor) = match (op, args) {
            (BinaryOp::Multiply | BinaryOp::Divide, [z, factor]) if is_real(factor) => (z, factor),
            (BinaryOp::Multiply, [factor, z]) if is_real(factor) => (z, factor),
            (BinaryOp::Add, _) => return self.overload("add", number, args),
            (BinaryOp::Subtract, _) => return self.overload("subtract", number, args),
            (BinaryOp::Multiply, _) => return self.overload("multiply", number, args),
            _ => return self.overload("divide", number, args),
        };
        let (re, im) = (self.part(z, false)?, self.part(z, true)?);
        let re = self.arithmetic(op, number.part(), &[re, factor.clone()])?;
        let im = self.arithmetic(op, number.part(), &[im, factor.clone()])?;
        self.complex(&re, &im)
    }

    fn power(&mut self, number: Number, base: &Term, exponent: &Term) -> Checked<Term> {
        let is_integer = number.category() == Category::Integer;
        let whole = if *exponent == Const::from(2.0).into() { Some(2) } else { exponent.constant_integer() };
        let Some(power) = whole.filter(|&power| power >= -1 && (is_integer || power <= MULTIPLIED_POWER)) else {
            return self.overload("pow", number, &[base.clone(), exponent.clone()]);
        };
        self.convert(exponent, number)?;
        let (one, base) = (Term::from(self.convert(&Term::int(1), number)?), Term::from(self.convert(base, number)?));
        if power <= 0 {
            return if power == 0 { Ok(one) } else { self.arithmetic(BinaryOp::Divide, number, &[one, base]) };
        }
        let mut result = base.clone();
        for bit in (0..power.ilog2()).rev() {
            result = self.arithmetic(BinaryOp::Multiply, number, &[result.clone(), result])?;
            if power >> bit & 1 == 1 {
                result = self.arithmetic(BinaryOp::Multiply, number, &[result, base.clone()])?;
            }
        }
        Ok(result)
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Checked<Term> {
        if let (Some(a), Some(b), CompareOp::Equal | CompareOp::NotEqual) = (a.as_dtype(), b.as_dtype(), op) {
            return Ok(Const::Bool((a == b) == (op == CompareOp::Equal)).into());
        }
        self.elementwise(&[a.clone(), b.clone()], |this, args| this.scalar_compare(op, &args[0], &args[1]))
    }

    fn scalar_compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Checked<Term> {
        let (left, right) = (self.number(a)?, self.number(b)?);
        let mut number = left.promote(right);
        let result = number.with(DType::Bool);
        // A constant outside the other's range compares with all of it as it does with zero.
        let is_outside = |constant: &Const| number.category() == Category::Integer && !constant.fits(number);
        let known = match (a, b) {
            (Term::Const(a), Term::Const(b)) => return Ok(Const::Bool(a.compare(op, b)).into()),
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
                return self.compare_mixed_signs(compare, &a, &b);
            }
        }
        if number.category() == Category::Complex {
            if !matches!(compare, Compare::Eq | Compare::Ne) {
                return self.refuse("complex numbers have no order", "compare their `.real` parts or their `abs`");
            }
            let name = if compare == Compare::Eq { "equal" } else { "unequal" };
            return self.overload(name, number, &[a.clone(), b.clone()]);
        }
        let (a, b) = (self.convert(a, number)?, self.convert(b, number)?);
        Ok(self.primitive(result, Op::Compare(compare), &[&a, &b]).into())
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
