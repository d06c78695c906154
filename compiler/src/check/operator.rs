//! Arithmetic and bitwise operators.

use kernelrt::DType;
use num_traits::Signed;

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::term::Term;
use super::{Checked, Checker};
use crate::ir::{Binary, Op, Unary};
use crate::syntax::ast::{BinaryOp, UnaryOp};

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
        self.ufunc(std::slice::from_ref(term), |this, x| this.scalar_unary(op, &x[0]))
    }

    fn scalar_unary(&mut self, op: UnaryOp, x: &Term) -> Checked<Term> {
        let number = self.number(x)?.loaded();
        let arithmetic = if number == Number::BOOL { Number::INT } else { number };
        let args = std::slice::from_ref(x);
        match (op, number.category(), x) {
            (UnaryOp::Invert, Category::Bool, _) if number.weak => {
                self.refuse("`~` of a Python bool is -1 or -2", "write `not` for its opposite")
            }
            (UnaryOp::Invert, Category::Bool, _) if self.is_either(number) => self.refuse_either_bool("~"),
            (UnaryOp::Invert, Category::Float | Category::Complex, _) => self.no_bits("~", number),
            (UnaryOp::Invert, ..) if number.python => self.binary(BinaryOp::Subtract, &Term::int(-1), x),
            (UnaryOp::Invert, ..) => self.apply(number, Op::Unary(Unary::Not), args),
            (_, Category::Bool, _) if !number.weak => {
                self.refuse("a bool has no sign", "write `~` or `not` for its opposite, or cast it to an integer")
            }
            (UnaryOp::Minus, _, Term::Const(_)) => self.binary(BinaryOp::Multiply, &Term::int(-1), x),
            (UnaryOp::Minus, Category::Complex, _) => self.overload("negate", number, args),
            (UnaryOp::Minus, ..) if arithmetic.is_python_integer() => self.binary(BinaryOp::Subtract, &Term::int(0), x),
            (UnaryOp::Minus, ..) => {
                let negated = self.apply(number, Op::Unary(Unary::Neg), args)?;
                Ok(negated.bounded(Range::new(0, 0).binary(BinaryOp::Subtract, x.range())))
            }
            (_, _, Term::Const(_)) => self.binary(BinaryOp::Multiply, &Term::int(1), x),
            (_, _, Term::Big(_)) => Ok(x.clone()),
            _ => Ok(self.convert(x, arithmetic)?.into()),
        }
    }

    /// Whether a number may be Python's or NumPy's. The prelude's are NumPy's, as its callers expect.
    fn is_either(&self, number: Number) -> bool {
        number.may_be_python && !self.in_prelude()
    }

    fn refuse_either_bool<T>(&self, symbol: &str) -> Checked<T> {
        self.refuse(
            format!(
                "an item of a list may be Python's number or NumPy's, and `{symbol}` of its comparison depends on which"
            ),
            "cast the comparison with `int(...)`, or make the list an array with `array([...])`",
        )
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
        let terms = [a.clone(), b.clone()];
        if terms.iter().any(|term| matches!(term, Term::Tuple(_))) {
            return self.tuple_arithmetic(op, a, b);
        }
        if op == BinaryOp::MatMul {
            let terms = [self.without_numbers(a.clone())?, self.without_numbers(b.clone())?];
            return self.each_case(&terms, &mut |this, terms| this.matrix_product(&terms[0], &terms[1]));
        }
        self.ufunc(&terms, |this, args| this.scalar_binary(op, args))
    }

    fn scalar_binary(&mut self, op: BinaryOp, args: &[Term]) -> Checked<Term> {
        if let [Term::Const(a), Term::Const(b)] = args
            && let Some(result) = a.binary(op, b).map_err(|message| self.error(message))?
        {
            return Ok(result.into());
        }
        let number = self.operator_type(op, args)?;
        if number.is_python_integer() {
            return self.python_arithmetic(op, &args[0], &args[1]);
        }
        if let Some(constant) = self.constant(args, |apart| apart.arithmetic(op, number, args)) {
            return Ok(constant);
        }
        self.warn_of_float64(args, number);
        let (result, range) = (self.arithmetic(op, number, args)?, unwrapped_range(op, number, args));
        Ok(self.track_wrap(op, args, result.bounded(range), range))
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
            (Power, Category::Integer) if has_negative_power && number.python => Ok(Number::FLOAT),
            (Power, Category::Integer) if has_negative_power => {
                self.refuse("an integer cannot be raised to a negative power", "make the base or the power a float")
            }
            (And | Or | Xor, _) => Ok(number),
            (_, Category::Bool) if number.weak => Ok(Number::INT),
            (Add, Category::Bool) if self.is_either(number) => self.refuse_either_bool("+"),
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
            let may_be_python = number.python || self.is_either(number);
            let may_be_complex = may_be_python && number.category() == Category::Float && !base.range().is_natural();
            let name = if may_be_complex && self.number(exponent)?.is_inexact() { "python_pow" } else { "pow" };
            return self.overload(name, number, &[base.clone(), exponent.clone()]);
        };
        self.convert(exponent, number)?;
        let (one, base) = (Term::from(self.convert(&Term::int(1), number)?), Term::from(self.convert(base, number)?));
        if power <= 0 {
            return if power == 0 { Ok(one) } else { self.arithmetic(BinaryOp::Divide, number, &[one, base]) };
        }
        self.multiplied(&base, power, |this, a, b| this.arithmetic(BinaryOp::Multiply, number, &[a.clone(), b.clone()]))
    }

    /// A positive power, by squaring. No step on the way is larger than the result.
    pub(super) fn multiplied(
        &mut self,
        base: &Term,
        power: i64,
        multiply: impl Fn(&mut Self, &Term, &Term) -> Checked<Term>,
    ) -> Checked<Term> {
        (0..power.ilog2()).rev().try_fold(base.clone(), |result, bit| {
            let square = multiply(self, &result, &result)?;
            if power >> bit & 1 == 1 { multiply(self, &square, base) } else { Ok(square) }
        })
    }
}

/// The range of an operator's result, before a dtype wraps it.
fn unwrapped_range(op: BinaryOp, number: Number, args: &[Term]) -> Range {
    let (a, b) = (args[0].range(), args[1].range());
    match (op, &args[1]) {
        _ if !number.is_inexact() => a.binary(op, b),
        (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, _) => a.binary(op, b),
        (BinaryOp::Divide, Term::Const(divisor)) if divisor.is_true() => {
            a.binary(BinaryOp::Multiply, Range::around(divisor.float().map_or(0.0, f64::recip)))
        }
        (BinaryOp::Divide, divisor) if divisor.number().is_some_and(|it| !it.is_inexact()) && !b.contains(0) => {
            a.binary(BinaryOp::FloorDivide, Range::new(b.least.min(0), b.greatest))
        }
        _ => Range::ANY,
    }
}
