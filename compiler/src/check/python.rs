//! The functions of Python and its `math` module that mean something else in NumPy.
//!
//! `@kernel` writes them as `__builtins__.sum` and `__math__.exp`.

use kernelrt::DType;

use super::constant::Const;
use super::fold::Iterable;
use super::functions::{Builtin, How};
use super::maths::Maths;
use super::number::{Category, Number};
use super::reduce::{Reduction, Terms};
use super::term::{Operand, Term};
use super::{Checked, Checker};
use crate::ir::Binary;
use crate::syntax::ast::{BinaryOp, CompareOp, Expr, ExprKind, Name, Relation};

pub(super) const MODULES: [&str; 2] = ["__builtins__", "__math__"];

/// The functions of `math` that are the built-ins of their names, on floats.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh degrees erf erfc exp exp2 expm1 \
    fabs floor fma fmod gamma hypot isfinite isinf isnan lgamma log log10 log1p log2 nextafter pow prod radians sin \
    sinh sqrt tan tanh trunc";

pub(super) fn lookup(module: &str, name: &str) -> Option<Term> {
    use Reduction::*;
    if (module, name) == ("__builtins__", "as_list") {
        return Some(Term::Builtin("as_list"));
    }
    if let Some(own) = Builtin::find(&format!("math.{name}")).filter(|_| module == "__math__") {
        return Some(Term::Builtin(own.name()));
    }
    let builtin = Builtin::find(name)?;
    let is_known = match builtin.how {
        How::Reduction(Sum | Min | Max | Any | All) => module == "__builtins__",
        _ => module == "__math__" && MATH.split(' ').any(|known| known == name),
    };
    is_known.then(|| Term::Python(builtin.name()))
}

impl<'a> Checker<'a> {
    pub(super) fn python_call(&mut self, name: &str, args: &'a [Expr], keywords: &'a [(Name, Expr)]) -> Checked<Term> {
        use Reduction::*;
        let fold = if let How::Reduction(fold) = Builtin::named(name).how { Some(fold) } else { None };
        let has_start = matches!(fold, Some(Sum | Prod));
        let named = super::builtin::keyword_arguments(name, keywords, if has_start { &["start"] } else { &[] })?;
        let Some(fold) = fold else {
            let args = self.values(args)?;
            return self.python_maths(name, &args);
        };
        let args: Vec<&'a Expr> = args.iter().chain(named.into_iter().flatten()).collect();
        let is_extreme = matches!(fold, Min | Max);
        self.require_arguments(name, args.len(), 1..=if is_extreme { usize::MAX } else { 1 + usize::from(has_start) })?;
        let iterable = match &args[0].kind {
            _ if is_extreme && args.len() > 1 => Iterable::Items(self.values(args.iter().copied())?),
            ExprKind::Generator(item, clauses) | ExprKind::Comprehension(item, clauses) => {
                Iterable::Generator(item, clauses)
            }
            ExprKind::List(items) if (1..=16).contains(&items.len()) => Iterable::Items(self.values(items)?),
            _ => match self.value(args[0]).and_then(|term| self.without_numbers(term))? {
                Term::Tuple(items) if !items.is_empty() => Iterable::Items(items),
                Term::Value(array) if array.rank > 0 => Iterable::Array(array),
                other => Iterable::Array(self.at(args[0].span, |this| this.array(name, &other))?),
            },
        };
        match fold {
            Min => self.python_extreme_of(Binary::Min, &iterable),
            Max => self.python_extreme_of(Binary::Max, &iterable),
            Any | All => self.python_truth_of(fold, &iterable),
            _ => {
                let start = args.get(1).map_or(Ok(Term::int((fold == Prod).into())), |start| self.value(start))?;
                self.python_total(if fold == Sum { BinaryOp::Add } else { BinaryOp::Multiply }, &iterable, start)
            }
        }
    }

    /// `math` takes floats and gives Python's numbers. A float32 stays one, as Python's floats do beside it.
    fn python_maths(&mut self, name: &str, args: &[Term]) -> Checked<Term> {
        let rounds = matches!(Builtin::named(name).how, How::Maths(Maths::Rounding(_)));
        self.elementwise(args, |this, args| {
            let mut floats = Vec::new();
            for arg in args {
                floats.push(match this.number(arg)?.category() {
                    Category::Complex => return this.refuse("`math` takes no complex numbers", "use NumPy's function"),
                    Category::Float => arg.clone(),
                    // NumPy's integers go by way of a float, which shows in large ones.
                    _ if rounds
                        && args.len() == 1
                        && (this.number(arg)?.python || arg.range().is_exact_in(DType::Float64)) =>
                    {
                        return this.cast(arg, Number::INT);
                    }
                    _ => this.cast(arg, Number::FLOAT)?,
                });
            }
            match this.builtin(if name == "pow" { "power" } else { name }, &floats)? {
                result if rounds => this.cast(&result, Number::INT),
                Term::Const(result) => this.cast(&result.into(), Number::FLOAT),
                result => Ok(result.map(&mut |result| {
                    let Number { dtype, weak, .. } = result.number;
                    let weak = weak || dtype != DType::Float32;
                    Operand { number: Number { weak, ..Number::python(dtype) }, ..result.clone() }
                })),
            }
        })
    }

    fn python_total(&mut self, op: BinaryOp, iterable: &Iterable<'a>, start: Term) -> Checked<Term> {
        let step = |this: &mut Self, total: &Term, item: &Term| {
            this.refuse_list_arithmetic(op, &[total.clone(), item.clone()])?;
            this.binary(op, total, item)
        };
        let Some(terms) = iterable.terms() else { return self.fold_in_order(iterable, start, &step) };
        let item = self.probe(|this| this.some_item(iterable))?;
        match (item.by_value().number(), terms) {
            // Each column has a total of its own, so they fuse with what reads them.
            (_, Terms::Array(array)) if array.rank > 1 && array.list.is_none() && start.rank() == 0 => {
                self.along(array, &[0], |this, column| {
                    let total = this.python_total(op, &Iterable::Array(column.clone()), start)?;
                    this.as_element(&total)
                })
            }
            // Floats may be added in any order.
            (Some(number), _) if number.is_inexact() && item.rank() == 0 && op == BinaryOp::Add => {
                let total = self
                    .reduce(Reduction::Sum, terms)?
                    .map(&mut |it| Operand { number: number.loaded(), ..it.clone() });
                if start == Term::int(0) { Ok(total) } else { step(self, &start, &total) }
            }
            _ => {
                let total = self.fold_in_order(iterable, start, &step)?;
                Ok(if op == BinaryOp::Add { self.note_narrow_total(&total, self.span) } else { total })
            }
        }
    }

    fn python_truth_of(&mut self, fold: Reduction, iterable: &Iterable<'a>) -> Checked<Term> {
        let Some(terms) = iterable.terms() else {
            let op = if fold == Reduction::Any { BinaryOp::Or } else { BinaryOp::And };
            return self.fold_in_order(iterable, Const::Bool(fold == Reduction::All).into(), &|this, all, item| {
                let truth = this.condition(item)?;
                this.binary(op, all, &truth)
            });
        };
        self.probe(|this| this.some_item(iterable).and_then(|item| this.condition(&item)))?;
        let truth = self.reduce(fold, terms)?;
        self.condition(&truth)
    }

    fn python_extreme_of(&mut self, op: Binary, iterable: &Iterable<'a>) -> Checked<Term> {
        if let Iterable::Items(items) = iterable {
            return items[1..].iter().try_fold(items[0].clone(), |best, item| self.better(op, &best, item));
        }
        let terms = iterable.terms().expect("it is not a few items");
        let item = self.probe(|this| this.some_item(iterable))?;
        self.probe(|this| this.better(op, &item, &item))?;
        let in_order = |this: &mut Self| {
            let unset = item.map(&mut |like| Operand { local: this.bits(like.number.dtype, 0).local, ..like.clone() });
            let start = Term::Tuple(vec![Const::Bool(false).into(), unset]);
            let last = this.fold_in_order(iterable, start, &|this, so_far, item| {
                let Term::Tuple(so_far) = so_far else { unreachable!("it starts as a tuple") };
                let next =
                    |this: &mut Self, any| if any { this.better(op, &so_far[1], item) } else { Ok(item.clone()) };
                Ok(Term::Tuple(vec![Const::Bool(true).into(), this.choose(&so_far[0], next)?]))
            })?;
            let Term::Tuple(last) = last else { unreachable!("it stays a tuple") };
            this.require_terms(op, &last[0])?;
            Ok(last[1].clone())
        };
        let Some(number) = item.number().map(Number::loaded) else { return in_order(self) };
        let extreme = self.reduce(if op == Binary::Min { Reduction::Min } else { Reduction::Max }, terms)?;
        let extreme = Term::from(self.convert(&extreme, number)?);
        if !number.is_inexact() {
            return Ok(extreme);
        }
        // The order shows only in a NaN, and in which zero is taken.
        let size = self.builtin("abs", std::slice::from_ref(&extreme))?;
        let is_plain = self.compare(CompareOp::Greater, &size, &Term::int(0))?;
        self.choose(&is_plain, |this, is_plain| if is_plain { Ok(extreme.clone()) } else { in_order(this) })
    }

    /// Python's `min` or `max` of two.
    fn better(&mut self, op: Binary, a: &Term, b: &Term) -> Checked<Term> {
        if a.is_list() && b.is_list() {
            return self.refuse("lists cannot be compared", "`minimum` and `maximum` work on each element");
        }
        if a.rank() > 0 || b.rank() > 0 {
            return self.refuse_as_python(
                "Python's `min` and `max` cannot compare arrays",
                "write `np.minimum(a, b)` or `np.maximum(a, b)` for each element, and `np.min` or `np.max` for all",
            );
        }
        match (a.number(), b.number()) {
            (Some(x), Some(y)) if x.is_python_integer() && y.is_python_integer() => self.python_extreme(op, a, b),
            (Some(x), Some(y)) if x == y && x.category() == Category::Integer => {
                self.builtin(if op == Binary::Min { "minimum" } else { "maximum" }, &[a.clone(), b.clone()])
            }
            _ => self.first_unless_beaten(op, a, b),
        }
    }

    pub(super) fn first_unless_beaten(&mut self, op: Binary, a: &Term, b: &Term) -> Checked<Term> {
        self.warn_of_wrap(a, "it is clamped");
        self.warn_of_wrap(b, "it is clamped");
        let beats = if op == Binary::Min { CompareOp::Less } else { CompareOp::Greater };
        let is_beaten = self.relate(Relation::Compare(beats), b, a)?;
        self.choose(&is_beaten, |_, is_beaten| Ok(if is_beaten { b } else { a }.clone()))
    }
}

impl<'a> Iterable<'a> {
    fn terms(&self) -> Option<Terms<'_, 'a>> {
        match self {
            Iterable::Items(_) => None,
            Iterable::Array(array) => Some(Terms::Array(array)),
            Iterable::Generator(item, clauses) => Some(Terms::Generator(item, clauses)),
        }
    }
}
