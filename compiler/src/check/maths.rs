//! The elementwise built-ins. Most are helpers of the prelude, chosen by the promotion of their arguments.

use kernelrt::DType;
use num_traits::Signed;

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::reduce::for_type;
use super::term::{Operand, Term, Wrap};
use super::{Checked, Checker};
use crate::ir::{Binary, Op, Scalar, Unary};
use crate::prelude;
use crate::syntax::ast::{BinaryOp, CompareOp, UnaryOp};

/// How a function is computed. Where nothing else is said, and for complex numbers, it is by [`Checker::overload`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maths {
    /// Integers stay integers.
    Exact,
    /// Integers become floats.
    Inexact,
    /// The same, for a function that gives a bool.
    Test,
    OfFloats(Unary),
    /// It leaves integers as they are.
    Rounding(Unary),
    Rint,
    Abs,
    /// It leaves Python's numbers Python's. The others give NumPy's.
    PythonAbs,
    Conj,
    Extreme(Binary),
    /// As `Extreme`, but it passes over NaN.
    ExtremeNumber(Binary),
    Fma,
    MulAdd,
    HasFma,
    Raw(Binary),
    Where,
    Clip,
    Popcount,
}

/// A function that stands for an operator.
#[derive(Clone, Copy)]
pub(super) enum Operator {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(CompareOp),
    /// It leaves Python's numbers Python's.
    Python(BinaryOp),
}

impl Checker<'_> {
    /// `name` is that of its helpers in the prelude.
    pub(super) fn maths(&mut self, name: &str, maths: Maths, args: &[Term]) -> Checked<Term> {
        self.ufunc(args, |this, args| {
            let compute = |this: &mut Self| this.scalar_maths(name, maths, args, maths == Maths::PythonAbs);
            this.constant(args, compute).map_or_else(|| compute(this), Ok)
        })
    }

    pub(super) fn operator_function(&mut self, operator: Operator, args: &[Term]) -> Checked<Term> {
        self.each_case(args, &mut |this, args| {
            let (mut first, all) = (args[0].clone(), this.promotion(args)?);
            if all.python && !matches!(operator, Operator::Python(_)) && first.rank() == 0 {
                first = match first {
                    Term::Const(constant) if all.is_inexact() => {
                        let bits = constant.float().map_err(|message| this.error(message))?.to_bits();
                        Const::Float { bits, python: false }.into()
                    }
                    _ => this.convert(&first, this.number(&first)?.of_numpy())?.into(),
                };
            }
            match operator {
                Operator::Unary(op) => this.unary(op, &first),
                Operator::Binary(op) => this.binary(op, &first, &args[1]),
                Operator::Python(op) => this.operate(op, &first, &args[1]),
                Operator::Compare(op) => this.compare(op, &first, &args[1]),
            }
        })
    }

    /// `min` or `max` of several. They are NumPy's, but Python's numbers alone give one of those.
    pub(super) fn extreme(&mut self, op: Binary, a: &Term, b: &Term) -> Checked<Term> {
        let name = if op == Binary::Min { "minimum" } else { "maximum" };
        self.ufunc(&[a.clone(), b.clone()], |this, args| match this.promotion(args)? {
            number if number.is_python_integer() => this.python_extreme(op, &args[0], &args[1]),
            _ => {
                let compute = |this: &mut Self| this.scalar_maths(name, Maths::Extreme(op), args, true);
                this.constant(args, compute).map_or_else(|| compute(this), Ok)
            }
        })
    }

    fn scalar_maths(&mut self, name: &str, maths: Maths, args: &[Term], is_python: bool) -> Checked<Term> {
        use Maths::*;
        let promoted = self.promotion(if maths == Where { &args[1..] } else { args })?;
        let is_inexact = matches!(maths, Inexact | Test | OfFloats(_) | Rint | MulAdd);
        let number = if is_inexact { promoted.inexact() } else { promoted };
        let number = if is_python { number } else { number.of_numpy() };
        if matches!(maths, Extreme(_) | Clip) {
            args.iter().for_each(|arg| self.warn_of_wrap(arg, "it is clamped"));
        }
        match (maths, args) {
            (Where, [condition, choices @ ..]) => return self.select(number, condition, choices),
            (Clip, [x, low, high]) => return self.clip(number, x, [low, high]),
            (HasFma, _) => return Ok(self.primitive(DType::Bool, Op::HasFma, &[]).into()),
            (PythonAbs, [Term::Const(constant)]) if let Some(value) = constant.integer() => {
                return Ok(Const::Int(value.abs()).into());
            }
            (PythonAbs, [x]) if number.python && !number.is_inexact() => return self.python_abs(x),
            (Test, _) => {}
            _ => self.warn_of_float64(args, number),
        }
        let op = match (maths, number.category()) {
            (Rint, Category::Complex) => return self.overload("round", number, args),
            (Abs, Category::Complex) => return self.overload("abs", number, args),
            (_, Category::Complex) => return self.overload(name, number, args),
            // NumPy has no loop for bools, and takes the first that holds them. Its own products leave them as they are.
            (Conj, Category::Bool) if !self.in_prelude() => return self.cast(&args[0], DType::Int8.into()),
            (Rounding(Unary::Round), Category::Bool) => return self.cast(&args[0], DType::Float16.into()),
            (Abs | PythonAbs, Category::Bool) | (Conj, _) | (Rounding(_), Category::Bool | Category::Integer) => {
                return Ok(self.convert(&args[0], number)?.into());
            }
            (Abs | PythonAbs, _) => Op::Unary(Unary::Abs),
            (OfFloats(op) | Rounding(op), _) => Op::Unary(op),
            (Rint, _) => Op::Unary(Unary::Round),
            (Extreme(op) | ExtremeNumber(op), Category::Bool) => Op::Binary(for_type(op, number)),
            (Extreme(op) | Raw(op), _) | (ExtremeNumber(op), Category::Integer) => Op::Binary(op),
            (Fma, Category::Float) => Op::Fma,
            (MulAdd, _) => Op::MulAdd,
            (Popcount, Category::Bool | Category::Integer) => return self.popcount(number, &args[0]),
            _ => return self.overload(name, number, args),
        };
        let wrap = Wrap::of_any(args.iter().filter(|arg| arg.number() == Some(number)).map(Term::wrap));
        let range = match op {
            Op::Unary(Unary::Abs) => args[0].range().abs(),
            Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round) => args[0].range(),
            Op::Binary(Binary::Min) => args[0].range().min(args[1].range()),
            Op::Binary(Binary::Max) => args[0].range().max(args[1].range()),
            _ => Range::ANY,
        };
        Ok(self.apply(number, op, args)?.bounded(range).map(&mut |result| Operand { wrap, ..result.clone() }))
    }

    /// `round(a, decimals)`
    pub(super) fn round(&mut self, args: &[Term]) -> Checked<Term> {
        if args[1] == Term::int(0) {
            return self.maths("round", Maths::Rounding(Unary::Round), &args[..1]);
        }
        let decimals = self.integer("the number of decimals", &args[1])?;
        self.ufunc(&[args[0].clone(), decimals], |this, args| this.call_library("round_to_decimals", args))
    }

    /// `where(condition, x, y)`
    pub(super) fn where_true(&mut self, args: &[Term]) -> Checked<Term> {
        match args {
            [condition, Term::None, Term::None] => self.builtin("nonzero", std::slice::from_ref(condition)),
            _ => self.maths("where", Maths::Where, args),
        }
    }

    /// `clip(a, a_min, a_max, min, max)`
    pub(super) fn clip_between(&mut self, args: &[Term]) -> Checked<Term> {
        let bound = |n: usize| match (&args[n], &args[n + 2]) {
            (bound, Term::None) | (Term::None, bound) => Ok(bound.clone()),
            _ => Err(self.error("a bound of `clip` is given twice")),
        };
        match [args[0].clone(), bound(1)?, bound(2)?] {
            [x, Term::None, Term::None] => self.copy(&x),
            [x, Term::None, high] => self.builtin("minimum", &[x, high]),
            [x, low, Term::None] => self.builtin("maximum", &[x, low]),
            args => self.maths("clip", Maths::Clip, &args),
        }
    }

    /// `complex(real, imag)`
    pub(super) fn make_complex(&mut self, args: &[Term]) -> Checked<Term> {
        self.each_case(args, &mut |this, args| match args {
            [z, Term::None] if this.number(z)?.category() == Category::Complex => Ok(z.clone()),
            [re, Term::None] => this.make_complex(&[re.clone(), Term::int(0)]),
            _ => this.elementwise(args, |this, parts| this.complex(&parts[0], &parts[1])),
        })
    }

    /// `z.real` or `z.imag`, which in NumPy are views.
    pub(super) fn parts(&mut self, z: &Term, imaginary: bool) -> Checked<Term> {
        self.each_case(std::slice::from_ref(z), &mut |this, z| {
            if !imaginary && this.number(&z[0])?.category() != Category::Complex {
                return Ok(z[0].clone());
            }
            let parts = this.elementwise(z, |this, z| this.part(&z[0], imaginary))?;
            Ok(this.as_view(&parts, &z[0]))
        })
    }

    pub(super) fn bitcast_each(&mut self, x: &Term, to: &Term) -> Checked<Term> {
        let to = self.dtype(to)?;
        self.each_case(std::slice::from_ref(x), &mut |this, x| this.elementwise(x, |this, x| this.bitcast(&x[0], to)))
    }

    fn clip(&mut self, mut number: Number, x: &Term, bounds: [&Term; 2]) -> Checked<Term> {
        let own = self.number(x)?;
        // As in NumPy, a constant bound that is past the dtype's own does nothing.
        let [low, high] = [(bounds[0], CompareOp::Less), (bounds[1], CompareOp::Greater)].map(|(bound, past)| {
            let limits = own.dtype.integer_range();
            match (bound, limits.map(|it| Const::int(if past == CompareOp::Less { it.0 } else { it.1 }))) {
                (Term::Const(bound @ Const::Int(_)), Some(limit)) if bound.compare(past, &limit) => limit.into(),
                _ => bound.clone(),
            }
        });
        // NumPy makes an array of what it clips.
        if own.is_python_integer() {
            number = number.promote(own.of_numpy());
        }
        let range = x.range().max(low.range()).min(high.range());
        let args = [x.clone(), low, high];
        self.warn_of_float64(&args, number);
        Ok(self.overload("clip", number, &args)?.bounded(range))
    }

    /// As NumPy's `bitwise_count` and Python's `bit_count`, this counts the ones of the absolute value.
    fn popcount(&mut self, number: Number, x: &Term) -> Checked<Term> {
        let integer = if number.category() == Category::Bool { DType::UInt8.into() } else { number };
        let magnitude = self.apply(integer, Op::Unary(Unary::Abs), std::slice::from_ref(x))?;
        let count = self.apply(integer, Op::Unary(Unary::Popcount), &[magnitude])?;
        Ok(self.convert(&count.bounded(Range::new(0, 64)), DType::UInt8.into())?.into())
    }

    fn select(&mut self, number: Number, condition: &Term, choices: &[Term]) -> Checked<Term> {
        self.warn_of_float64(choices, number);
        let (condition, a, b) =
            (self.condition(condition)?, self.convert(&choices[0], number)?, self.convert(&choices[1], number)?);
        if Scalar::of(number.dtype).size() as usize != number.dtype.size() {
            return self.choose(&condition, |_, taken| Ok(if taken { &a } else { &b }.clone().into()));
        }
        let condition = self.operand(&condition)?;
        Ok(Operand { range: a.range.union(b.range), ..self.primitive(number, Op::Select, &[&condition, &a, &b]) }
            .into())
    }

    /// Calls the prelude's version of a function for a type: `exp_f32`, else `exp_float`, else `exp_real`.
    pub(super) fn overload(&mut self, name: &str, number: Number, args: &[Term]) -> Checked<Term> {
        let number = self.floats.hold(number);
        let suffixes: &[&str] = match number.dtype {
            DType::Float32 => &["f32", "float", "real"],
            DType::Float64 => &["f64", "float", "real"],
            DType::Complex64 => &["c64", "complex"],
            DType::Complex128 => &["c128", "complex"],
            DType::Bool => &["bool"],
            _ => &["int", "real"],
        };
        let Some(item) = suffixes.iter().find_map(|suffix| prelude::item(&format!("{name}_{suffix}"))) else {
            return Err(self.error(format!("`{name}` is not defined for {number}")).into());
        };
        let typed = |arg| Ok(Operand { number: number.dtype.into(), ..self.convert(arg, number)? }.into());
        let args = args.iter().map(typed).collect::<Checked<Vec<_>>>()?;
        let result = self.call_item(item, &args)?;
        let result = self.operand(&result)?;
        Ok(Operand { number: number.with(result.number.dtype), wrap: Wrap::No, ..result }.into())
    }
}
