//! The elementwise built-ins. Most are helpers of the prelude, chosen by the promotion of their arguments.

use kernelrt::DType;
use num_traits::Signed;

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Term, Wrap};
use super::{Checked, Checker};
use crate::ir::{Binary, Op, Scalar, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp, UnaryOp};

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

#[derive(Clone, Copy)]
enum Operator {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(CompareOp),
}

/// The functions that stand for operators.
const OPERATORS: &[(&str, Operator)] = &[
    ("negative", Operator::Unary(UnaryOp::Minus)),
    ("positive", Operator::Unary(UnaryOp::Plus)),
    ("invert", Operator::Unary(UnaryOp::Invert)),
    ("add", Operator::Binary(BinaryOp::Add)),
    ("subtract", Operator::Binary(BinaryOp::Subtract)),
    ("multiply", Operator::Binary(BinaryOp::Multiply)),
    ("divide", Operator::Binary(BinaryOp::Divide)),
    ("floor_divide", Operator::Binary(BinaryOp::FloorDivide)),
    ("remainder", Operator::Binary(BinaryOp::Modulo)),
    ("mod", Operator::Binary(BinaryOp::Modulo)),
    ("power", Operator::Binary(BinaryOp::Power)),
    ("pow", Operator::Binary(BinaryOp::Power)),
    ("matmul", Operator::Binary(BinaryOp::MatMul)),
    ("bitwise_and", Operator::Binary(BinaryOp::And)),
    ("bitwise_or", Operator::Binary(BinaryOp::Or)),
    ("bitwise_xor", Operator::Binary(BinaryOp::Xor)),
    ("left_shift", Operator::Binary(BinaryOp::ShiftLeft)),
    ("right_shift", Operator::Binary(BinaryOp::ShiftRight)),
    ("equal", Operator::Compare(CompareOp::Equal)),
    ("not_equal", Operator::Compare(CompareOp::NotEqual)),
    ("less", Operator::Compare(CompareOp::Less)),
    ("less_equal", Operator::Compare(CompareOp::LessEqual)),
    ("greater", Operator::Compare(CompareOp::Greater)),
    ("greater_equal", Operator::Compare(CompareOp::GreaterEqual)),
];

/// Python's own, which leave its numbers Python's. The others give NumPy's.
const PYTHON: [&str; 2] = ["abs", "pow"];

pub(super) fn names(in_prelude: bool) -> impl Iterator<Item = &'static str> {
    let functions = FUNCTIONS.iter().chain(if in_prelude { INTRINSICS } else { &[] });
    functions.flat_map(|function| function.0.iter().copied()).chain(OPERATORS.iter().map(|operator| operator.0))
}

impl Checker<'_> {
    pub(super) fn maths(&mut self, spelling: &str, args: &[Term]) -> Checked<Term> {
        let is_python = PYTHON.contains(&spelling);
        if let Some(&(_, operator)) = OPERATORS.iter().find(|operator| operator.0 == spelling) {
            let count = if matches!(operator, Operator::Unary(_)) { 1 } else { 2 };
            self.require_arguments(spelling, args.len(), count..=count)?;
            return self.each_case(args, &mut |this, args| this.operator_function(operator, args, is_python));
        }
        let function = FUNCTIONS.iter().chain(INTRINSICS).find(|function| function.0.contains(&spelling));
        let &(names, count, integers) = function.expect("every other built-in is listed elsewhere");
        self.require_arguments(spelling, args.len(), count..=count)?;
        self.ufunc(args, |this, args| {
            let compute = |this: &mut Self| this.scalar_maths(names[0], integers, args, is_python);
            this.constant(args, compute).map_or_else(|| compute(this), Ok)
        })
    }

    fn operator_function(&mut self, operator: Operator, args: &[Term], is_python: bool) -> Checked<Term> {
        let (mut first, all) = (args[0].clone(), self.promotion(args)?);
        if all.python && !is_python && first.rank() == 0 {
            first = match first {
                Term::Const(constant) if all.is_inexact() => {
                    let bits = constant.float().map_err(|message| self.error(message))?.to_bits();
                    Const::Float { bits, python: false }.into()
                }
                _ => self.convert(&first, self.number(&first)?.of_numpy())?.into(),
            };
        }
        match operator {
            Operator::Unary(op) => self.unary(op, &first),
            Operator::Binary(op) => self.binary(op, &first, &args[1]),
            Operator::Compare(op) => self.compare(op, &first, &args[1]),
        }
    }

    /// `min` or `max` of several. They are NumPy's, but Python's numbers alone give one of those.
    pub(super) fn extreme(&mut self, op: Binary, a: &Term, b: &Term) -> Checked<Term> {
        let name = if op == Binary::Min { "minimum" } else { "maximum" };
        self.ufunc(&[a.clone(), b.clone()], |this, args| match this.promotion(args)? {
            number if number.is_python_integer() => this.python_extreme(op, &args[0], &args[1]),
            _ => {
                let compute = |this: &mut Self| this.scalar_maths(name, Integers::Stay, args, true);
                this.constant(args, compute).map_or_else(|| compute(this), Ok)
            }
        })
    }

    fn scalar_maths(&mut self, name: &str, integers: Integers, args: &[Term], is_python: bool) -> Checked<Term> {
        let promoted = self.promotion(if name == "where" { &args[1..] } else { args })?;
        let number = if integers == Integers::Floats { promoted.inexact() } else { promoted };
        let number = if is_python { number } else { number.of_numpy() };
        if matches!(name, "minimum" | "maximum" | "clip") {
            args.iter().for_each(|arg| self.warn_of_wrap(arg, "it is clamped"));
        }
        match (name, args) {
            ("where", [condition, choices @ ..]) => return self.select(number, condition, choices),
            ("clip", [x, low, high]) => return self.clip(number, x, [low, high]),
            ("has_fma", _) => return Ok(self.primitive(DType::Bool, Op::HasFma, &[]).into()),
            ("abs", [Term::Const(constant)]) if is_python && let Some(value) = constant.integer() => {
                return Ok(Const::Int(value.abs()).into());
            }
            ("abs", [x]) if is_python && number.python && !number.is_inexact() => return self.python_abs(x),
            _ => {}
        }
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
        let range = match op {
            Op::Unary(Unary::Abs) => args[0].range().abs(),
            Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round) => args[0].range(),
            Op::Binary(Binary::Min) => args[0].range().min(args[1].range()),
            Op::Binary(Binary::Max) => args[0].range().max(args[1].range()),
            _ => Range::ANY,
        };
        Ok(self.apply(number, op, args)?.bounded(range).map(&mut |result| Operand { wrap, ..result.clone() }))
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
        let Some(item) = suffixes.iter().find_map(|suffix| self.program.prelude(&format!("{name}_{suffix}"))) else {
            return Err(self.error(format!("`{name}` is not defined for {number}")).into());
        };
        let typed = |arg| Ok(Operand { number: number.dtype.into(), ..self.convert(arg, number)? }.into());
        let args = args.iter().map(typed).collect::<Checked<Vec<_>>>()?;
        let result = self.call_item(item, &args)?;
        let result = self.operand(&result)?;
        Ok(Operand { number: number.with(result.number.dtype), wrap: Wrap::No, ..result }.into())
    }
}
