//! The elementwise built-ins. Most are helpers of the prelude, chosen by the promotion of their arguments.

use kernelrt::DType;
use num_traits::Signed;

use super::constant::Const;
use super::number::{Category, Number};
use super::term::{Operand, Term, Wrap};
use super::{Checked, Checker};
use crate::ir::{Binary, Op, Scalar, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp};

/// What integers and bools become.
#[derive(Clone, Copy, PartialEq)]
enum Integers {
    Stay,
    Floats,
}

/// Each function's names, of which the first is the prelude's, and how many arguments it takes.
const FUNCTIONS: &[(&[&str], usize, Integers)] = &[
    (&["abs", "absolute"], 1, Integers::Stay),
    (&["fabs"], 1, Integers::Floats),
    (&["sign"], 1, Integers::Stay),
    (&["copysign"], 2, Integers::Floats),
    (&["signbit"], 1, Integers::Floats),
    (&["floor"], 1, Integers::Stay),
    (&["ceil"], 1, Integers::Stay),
    (&["trunc"], 1, Integers::Stay),
    (&["round"], 1, Integers::Stay),
    (&["rint"], 1, Integers::Floats),
    (&["sqrt"], 1, Integers::Floats),
    (&["cbrt"], 1, Integers::Floats),
    (&["exp"], 1, Integers::Floats),
    (&["exp2"], 1, Integers::Floats),
    (&["expm1"], 1, Integers::Floats),
    (&["log"], 1, Integers::Floats),
    (&["log2"], 1, Integers::Floats),
    (&["log10"], 1, Integers::Floats),
    (&["log1p"], 1, Integers::Floats),
    (&["pow", "power"], 2, Integers::Stay),
    (&["sin"], 1, Integers::Floats),
    (&["cos"], 1, Integers::Floats),
    (&["tan"], 1, Integers::Floats),
    (&["asin", "arcsin"], 1, Integers::Floats),
    (&["acos", "arccos"], 1, Integers::Floats),
    (&["atan", "arctan"], 1, Integers::Floats),
    (&["atan2", "arctan2"], 2, Integers::Floats),
    (&["sinh"], 1, Integers::Floats),
    (&["cosh"], 1, Integers::Floats),
    (&["tanh"], 1, Integers::Floats),
    (&["asinh", "arcsinh"], 1, Integers::Floats),
    (&["acosh", "arccosh"], 1, Integers::Floats),
    (&["atanh", "arctanh"], 1, Integers::Floats),
    (&["hypot"], 2, Integers::Floats),
    (&["erf"], 1, Integers::Floats),
    (&["erfc"], 1, Integers::Floats),
    (&["gamma", "tgamma"], 1, Integers::Floats),
    (&["lgamma"], 1, Integers::Floats),
    (&["fmod"], 2, Integers::Stay),
    (&["fma"], 3, Integers::Stay),
    (&["minimum"], 2, Integers::Stay),
    (&["maximum"], 2, Integers::Stay),
    (&["fmin"], 2, Integers::Stay),
    (&["fmax"], 2, Integers::Stay),
    (&["clip"], 3, Integers::Stay),
    (&["where"], 3, Integers::Stay),
    (&["isnan"], 1, Integers::Floats),
    (&["isinf"], 1, Integers::Floats),
    (&["isfinite"], 1, Integers::Floats),
    (&["conj", "conjugate"], 1, Integers::Stay),
    (&["angle"], 1, Integers::Floats),
    (&["popcount"], 1, Integers::Stay),
];

/// What only the prelude may call. The shifts take their count modulo the width.
const INTRINSICS: &[(&[&str], usize, Integers)] = &[
    (&["muladd"], 3, Integers::Floats),
    (&["has_fma"], 0, Integers::Stay),
    (&["raw_shift_left"], 2, Integers::Stay),
    (&["raw_shift_right"], 2, Integers::Stay),
];

pub(super) fn names(in_prelude: bool) -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().chain(if in_prelude { INTRINSICS } else { &[] }).flat_map(|function| function.0.iter().copied())
}

impl Checker<'_> {
    pub(super) fn maths(&mut self, spelling: &str, args: &[Term]) -> Checked<Term> {
        let function = FUNCTIONS.iter().chain(INTRINSICS).find(|function| function.0.contains(&spelling));
        let &(names, count, integers) = function.expect("every other built-in is listed elsewhere");
        self.require_arguments(spelling, args.len(), count..=count)?;
        self.elementwise(args, |this, args| this.scalar_maths(names[0], integers, args))
    }

    fn scalar_maths(&mut self, name: &str, integers: Integers, args: &[Term]) -> Checked<Term> {
        match (name, args) {
            ("pow", [base, exponent]) => return self.binary(BinaryOp::Power, base, exponent),
            ("where", [condition, choices @ ..]) => return self.select(condition, choices),
            ("clip", [x, bounds @ ..]) if let Some((least, greatest)) = self.number(x)?.dtype.integer_range() => {
                // As in NumPy, a constant bound that is past the dtype's own does nothing.
                let limits = [(least, CompareOp::Less), (greatest, CompareOp::Greater)]
                    .map(|(limit, past)| (Const::int(limit), past));
                let within = |(bound, (limit, past)): (&Term, (Const, CompareOp))| match bound {
                    Term::Const(bound @ Const::Int(_)) if bound.compare(past, &limit) => limit.into(),
                    _ => bound.clone(),
                };
                let args: Vec<Term> = [x.clone()].into_iter().chain(bounds.iter().zip(limits).map(within)).collect();
                let number = self.promotion(&args)?;
                self.warn_of_float64(&args, number);
                return self.overload(name, number, &args);
            }
            ("has_fma", _) => return Ok(self.primitive(DType::Bool, Op::HasFma, &[]).into()),
            ("abs", [Term::Const(Const::Int(value))]) => return Ok(Const::Int(value.abs()).into()),
            ("minimum" | "maximum", [Term::Const(a @ Const::Int(_)), Term::Const(b @ Const::Int(_))]) => {
                return Ok(if a.compare(CompareOp::Less, b) == (name == "minimum") { a } else { b }.clone().into());
            }
            _ => {}
        }
        let promoted = self.promotion(args)?;
        let number = if integers == Integers::Floats { promoted.inexact() } else { promoted };
        if !name.starts_with("is") && name != "signbit" {
            self.warn_of_float64(args, number);
        }
        let op = match (name, number.category()) {
            ("rint", Category::Complex) => return self.overload("round", number, args),
            (_, Category::Complex) => return self.overload(name, number, args),
            ("abs", Category::Bool)
            | ("conj", _)
            | ("floor" | "ceil" | "trunc" | "round", Category::Bool | Category::Integer) => {
                return Ok(self.convert(&args[0], number)?.into());
            }
            ("abs" | "fabs", _) => Op::Unary(Unary::Abs),
            ("sqrt", _) => Op::Unary(Unary::Sqrt),
            ("floor", _) => Op::Unary(Unary::Floor),
            ("ceil", _) => Op::Unary(Unary::Ceil),
            ("trunc", _) => Op::Unary(Unary::Trunc),
            ("round" | "rint", _) => Op::Unary(Unary::Round),
            ("minimum" | "fmin", Category::Bool) => Op::Binary(Binary::And),
            ("maximum" | "fmax", Category::Bool) => Op::Binary(Binary::Or),
            ("minimum", _) | ("fmin", Category::Integer) => Op::Binary(Binary::Min),
            ("maximum", _) | ("fmax", Category::Integer) => Op::Binary(Binary::Max),
            ("fma", Category::Float) => Op::Fma,
            ("muladd", _) => Op::MulAdd,
            ("raw_shift_left", _) => Op::Binary(Binary::Shl),
            ("raw_shift_right", _) => Op::Binary(Binary::Shr),
            ("popcount", Category::Bool | Category::Integer) => return self.popcount(number, &args[0]),
            _ => return self.overload(name, number, args),
        };
        let wrap = Wrap::of_any(args.iter().filter(|arg| arg.number() == Some(number)).map(Term::wrap));
        Ok(self.apply(number, op, args)?.map(&mut |result| Operand { wrap, ..result.clone() }))
    }

    /// As NumPy's `bitwise_count` and Python's `bit_count`, this counts the ones of the absolute value.
    fn popcount(&mut self, number: Number, x: &Term) -> Checked<Term> {
        let integer = if number.category() == Category::Bool { DType::UInt8.into() } else { number };
        let magnitude = self.apply(integer, Op::Unary(Unary::Abs), std::slice::from_ref(x))?;
        let count = self.apply(integer, Op::Unary(Unary::Popcount), &[magnitude])?;
        Ok(self.convert(&count, if number.weak { Number::INT } else { DType::UInt8.into() })?.into())
    }

    fn select(&mut self, condition: &Term, choices: &[Term]) -> Checked<Term> {
        let number = self.promotion(choices)?;
        self.warn_of_float64(choices, number);
        let (condition, a, b) =
            (self.condition(condition)?, self.convert(&choices[0], number)?, self.convert(&choices[1], number)?);
        if Scalar::of(number.dtype).size() as usize != number.dtype.size() {
            return self.choose(&condition, |_, taken| Ok(if taken { &a } else { &b }.clone().into()));
        }
        let condition = self.operand(&condition)?;
        Ok(self.primitive(number, Op::Select, &[&condition, &a, &b]).into())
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
        let Some(item) = suffixes.iter().find_map(|suffix| self.program.prelude(&format!("{name}_{suffix}"))) else {
            return Err(self.error(format!("`{name}` is not defined for {number}")).into());
        };
        let args =
            args.iter().map(|arg| Ok(self.convert(arg, number.dtype.into())?.into())).collect::<Checked<Vec<_>>>()?;
        let result = self.call_item(item, &args)?;
        let result = self.operand(&result)?;
        Ok(Operand { number: number.with(result.number.dtype), wrap: Wrap::No, ..result }.into())
    }
}
