//! Reductions and matrix products.

use kernelrt::spec::FaultKind;
use kernelrt::{DType, Kind};

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{self, Index, StmtKind};
use super::{Checked, Checker};
use crate::ir::{Binary, Scalar};
use crate::syntax::ast::{BinaryOp, Clause, CompareOp, Expr, ExprKind};

pub(super) const NAMES: [&str; 9] = ["sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax"];

/// What is reduced.
#[derive(Clone, Copy)]
pub(super) enum Terms<'t, 'a> {
    Array(&'t Operand),
    Generator(&'a Expr, &'a [Clause]),
}

/// How it is reduced.
#[derive(Clone, Copy)]
struct Fold<'f, 'a> {
    op: Binary,
    fused: bool,
    /// Turns an element into a term.
    prepare: &'f dyn Fn(&mut Checker<'a>, &Term) -> Checked<Term>,
}

/// The type in which NumPy adds or multiplies many numbers.
pub(super) fn accumulator(number: Number) -> Number {
    match number.dtype.kind() {
        Kind::Bool | Kind::Signed => number.with(DType::Int64),
        Kind::Unsigned => number.with(DType::UInt64),
        Kind::Float | Kind::Complex => number.loaded(),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn reduction(&mut self, name: &str, args: &'a [Expr], axis: Option<&'a Expr>) -> Checked<Term> {
        let axis = axis.filter(|axis| !matches!(axis.kind, ExprKind::None));
        if matches!(name, "min" | "max") && args.len() > 1 && axis.is_none() {
            let (terms, op) = (self.values(args)?, if name == "min" { Binary::Min } else { Binary::Max });
            return terms[1..].iter().try_fold(terms[0].clone(), |all, term| self.extreme(op, &all, term));
        }
        let [argument] = args else {
            return self
                .refuse(format!("`{name}` takes one array or generator"), "give an axis by its keyword, as `axis=0`");
        };
        let needs_array = axis.is_some() || name.starts_with("arg");
        let term = match &argument.kind {
            ExprKind::Generator(item, clauses) if needs_array => self.comprehension(item, clauses)?,
            ExprKind::Generator(item, clauses) => return self.reduce(name, Terms::Generator(item, clauses)),
            ExprKind::Comprehension(item, clauses)
                if !needs_array && (clauses.len() > 1 || !clauses[0].conditions.is_empty()) =>
            {
                return self.reduce(name, Terms::Generator(item, clauses));
            }
            _ => match self.value(argument)? {
                Term::Tuple(items) => self.list(&items)?,
                term => term,
            },
        };
        let may_be_array = term.mixed().is_some_and(|mixed| mixed.has_arrays());
        self.each_case(&[term], &mut |this, case| {
            let term = if may_be_array && case[0].rank() == 0 { this.list(case)? } else { case[0].clone() };
            // Python's bools are counted as its integers are.
            let term = if term.number() == Some(Number::BOOL) { term } else { this.as_array(&term)? };
            let array = this.at(argument.span, |this| this.array(name, &term))?;
            this.reduce_array(name, &array, axis)
        })
    }

    fn reduce_array(&mut self, name: &str, array: &Operand, axis: Option<&'a Expr>) -> Checked<Term> {
        let Some(axis) = axis else { return self.reduce(name, Terms::Array(array)) };
        let rank = array.rank as i64;
        let Some(axis) = self.value(axis)?.constant_integer().filter(|axis| (-rank..rank).contains(axis)) else {
            let message = format!("the axis must be a constant from {} to {}", -rank, rank - 1);
            return Err(self.at(axis.span, |this| this.error(message)).into());
        };
        self.along(array, axis.rem_euclid(rank) as usize, |this, line| this.reduce(name, Terms::Array(line)))
    }

    /// The array of what `reduce` makes of each line along an axis.
    pub(super) fn along(
        &mut self,
        array: &Operand,
        axis: usize,
        reduce: impl FnOnce(&mut Self, &Operand) -> Checked<Term>,
    ) -> Checked<Term> {
        let mut shape = self.shape(array);
        shape.remove(axis);
        self.generate(&shape, false, |this, at| {
            let mut indices: Vec<Index> = at.iter().map(|index| Index::Trusted(index.local)).collect();
            indices.insert(axis, Index::ALL);
            let line = this.view(array, indices);
            reduce(this, &line)
        })
    }

    pub(super) fn reduce(&mut self, name: &str, terms: Terms<'_, 'a>) -> Checked<Term> {
        let result = self.reduce_as_they_are(name, terms)?;
        Ok(self.convert(&result, self.number(&result)?.of_numpy())?.into())
    }

    fn reduce_as_they_are(&mut self, name: &str, terms: Terms<'_, 'a>) -> Checked<Term> {
        let fold = |op, prepare| Fold { op, fused: false, prepare };
        let widen = |this: &mut Self, x: &Term| Ok(this.convert(x, accumulator(this.number(x)?).of_numpy())?.into());
        let ordered = |this: &mut Self, x: &Term| match this.number(x)?.loaded() {
            number if number.category() == Category::Complex => {
                this.refuse("complex numbers have no order", "use their `.real` parts or their `abs`")
            }
            number => Ok(this.convert(x, number)?.into()),
        };
        let inexact = |this: &mut Self, x: &Term| {
            let number = this.number(x)?.loaded();
            let number = if number.category() < Category::Float { number.with(DType::Float64) } else { number };
            this.warn_of_float64(std::slice::from_ref(x), number);
            Ok(this.convert(x, number)?.into())
        };
        match (name, terms) {
            ("sum", _) => self.fold(terms, fold(Binary::Add, &widen)),
            ("prod", _) => self.fold(terms, fold(Binary::Mul, &widen)),
            ("any", _) => self.fold(terms, fold(Binary::Or, &Self::condition)),
            ("all", _) => self.fold(terms, fold(Binary::And, &Self::condition)),
            ("mean", _) => {
                let (total, count) = (self.fold(terms, fold(Binary::Add, &inexact))?, self.count_terms(terms)?);
                self.binary(BinaryOp::Divide, &total, &count)
            }
            ("argmin" | "argmax", Terms::Array(array)) => {
                let flat = self.flatten(array)?;
                let flat = self.keep(&flat, None);
                let array = self.operand(&flat)?;
                let extreme = self.reduce(&name["arg".len()..], Terms::Array(&array))?;
                let position = self.call_prelude("first_position", &[flat, extreme])?;
                Ok(Operand { number: array.number.with(DType::Int64), ..self.operand(&position)? }.into())
            }
            _ => {
                let count = self.count_terms(terms)?;
                let has_terms = self.compare(CompareOp::Greater, &count, &Term::int(0))?;
                self.require_terms(name, &has_terms)?;
                self.fold(terms, fold(if name == "min" { Binary::Min } else { Binary::Max }, &ordered))
            }
        }
    }

    pub(super) fn require_terms(&mut self, name: &str, has_terms: &Term) -> Checked<()> {
        self.require(has_terms, FaultKind::Value, &format!("there is no `{name}` of nothing"), &[])
    }

    fn count_terms(&mut self, terms: Terms<'_, 'a>) -> Checked<Term> {
        match terms {
            Terms::Array(array) => self.count(array),
            Terms::Generator(_, [clause]) if clause.conditions.is_empty() => {
                Ok(self.sequence(&clause.iterable)?.length)
            }
            Terms::Generator(..) => {
                self.fold(terms, Fold { op: Binary::Add, fused: false, prepare: &|_, _| Ok(Term::int(1)) })
            }
        }
    }

    fn fold(&mut self, terms: Terms<'_, 'a>, fold: Fold<'_, 'a>) -> Checked<Term> {
        match terms {
            Terms::Array(array) if array.rank == 0 => (fold.prepare)(self, &array.clone().into()),
            Terms::Array(array) => {
                let length = self.size(array, 0);
                self.combine(length, fold, |this, index| {
                    let item = this.element(array, index);
                    this.fold(Terms::Array(&item), fold)
                })
            }
            Terms::Generator(item, []) => match self.value(item)? {
                term if term.rank() == 0 => self.as_element(&term).and_then(|term| (fold.prepare)(self, &term)),
                _ => self.at(item.span, |this| {
                    this.refuse("a generator must give numbers, not arrays", "reduce a list of them with `axis=0`")
                }),
            },
            Terms::Generator(item, [clause, inner @ ..]) => {
                let sequence = self.sequence(&clause.iterable)?;
                let length = self.operand(&sequence.length)?;
                self.combine(length, fold, |this, index| {
                    this.enter_clause(clause, &sequence, &index[0])?;
                    this.filtered(&clause.conditions, Terms::Generator(item, inner), fold)
                })
            }
        }
    }

    /// The fold of `terms` if the conditions hold, and otherwise what leaves a result as it is.
    fn filtered(&mut self, conditions: &'a [Expr], terms: Terms<'_, 'a>, fold: Fold<'_, 'a>) -> Checked<Term> {
        let [condition, rest @ ..] = conditions else { return self.fold(terms, fold) };
        // A constant condition would leave the terms, and so their type, unchecked.
        let condition = self.test(condition).and_then(|condition| self.operand(&condition))?;
        let (mut number, mut range) = (None, Range::ANY);
        self.choose(&condition.into(), |this, holds| {
            if holds {
                let term = this.filtered(rest, terms, fold)?;
                (number, range) = (term.number(), term.range());
                return Ok(term);
            }
            let number = number.unwrap_or(Number::BOOL);
            let (part, scalar) = (number.part(), Scalar::of(number.dtype));
            // That of a minimum or a maximum is never the result.
            let identity = this.bits(part.dtype, for_type(fold.op, number).identity(scalar));
            let range = if matches!(fold.op, Binary::Min | Binary::Max) { range } else { identity.range };
            let identity = Operand { number: part, range, ..identity };
            Ok(this.convert(&identity.into(), number)?.into())
        })
    }

    fn combine(
        &mut self,
        length: Operand,
        fold: Fold<'_, 'a>,
        term: impl FnOnce(&mut Self, &[Operand]) -> Checked<Term>,
    ) -> Checked<Term> {
        let (term, Operand { number, wrap, range, .. }) = self.lambda(1, term)?;
        if fold.op == Binary::Mul && number.category() == Category::Complex {
            let factors =
                self.emit(number, 1, tree::Expr::Generate { shape: vec![length.local], item: term, pointwise: false });
            let product = self.call_prelude("running_product", &[factors.into(), Const::from(1.0).into()])?;
            return self.as_element(&product);
        }
        let op = for_type(fold.op, number);
        let range = match op {
            Binary::Min | Binary::Max => range,
            Binary::Add => range.binary(BinaryOp::Multiply, Range::new(0, length.range.greatest)).wrapped(number.dtype),
            _ => Range::of(number.dtype),
        };
        Ok(Operand {
            wrap,
            range,
            ..self.emit(number, 0, tree::Expr::Reduce { op, length: length.local, term, fused: fold.fused })
        }
        .into())
    }

    pub(super) fn dot(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        [a, b].into_iter().try_for_each(|term| self.refuse_number_for_array("`dot`", term))?;
        match (a.rank(), b.rank()) {
            (0, _) | (_, 0) => self.maths("multiply", &[a.clone(), b.clone()]),
            (_, 3..) => self.refuse("`dot` takes at most 2 dimensions on its right", "use `@` for stacks of matrices"),
            _ => self.matrix_product(a, b),
        }
    }

    pub(super) fn matrix_product(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        let (a, b) = (self.as_array(a)?, self.as_array(b)?);
        let (mut a, mut b) = (self.array("@", &a)?, self.array("@", &b)?);
        let inner = [self.size(&a, a.rank - 1), self.size(&b, b.rank.saturating_sub(2))];
        self.push(StmtKind::SameSize(inner[0].local, inner[1].local));
        let with_new_axis = |this: &mut Self, array: &Operand, position: usize| {
            let mut indices = vec![Index::ALL; array.rank];
            indices.insert(position, Index::NewAxis);
            this.view(array, indices)
        };
        // The products are laid out as `..., row, inner, column`, without the axis that a vector lacks.
        let has_columns = b.rank > 1;
        if has_columns && a.rank > 1 {
            b = with_new_axis(self, &b, b.rank - 2);
        }
        if has_columns {
            a = with_new_axis(self, &a, a.rank);
        }
        let products = self.binary(BinaryOp::Multiply, &a.into(), &b.into())?;
        let products = self.operand(&products)?;
        let fold = Fold { op: Binary::Add, fused: true, prepare: &|_, product| Ok(product.clone()) };
        self.along(&products, products.rank - 1 - usize::from(has_columns), |this, line| {
            this.fold(Terms::Array(line), fold)
        })
    }
}

/// The operation that does `op` on a type.
fn for_type(op: Binary, number: Number) -> Binary {
    match (op, number.category()) {
        (Binary::Add | Binary::Max, Category::Bool) => Binary::Or,
        (Binary::Mul | Binary::Min, Category::Bool) => Binary::And,
        _ => op,
    }
}
