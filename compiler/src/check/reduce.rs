//! Reductions.

use kernelrt::spec::FaultKind;
use kernelrt::{DType, Kind};

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{self, Index};
use super::{Checked, Checker};
use crate::ir::{Binary, Order, Scalar};
use crate::syntax::ast::{BinaryOp, Clause, CompareOp, Expr};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reduction {
    Sum,
    Prod,
    Min,
    Max,
    Mean,
    Any,
    All,
    ArgMin,
    ArgMax,
    /// The sum in `@`, which adds products unrounded and does not widen them.
    Products,
}

impl Reduction {
    /// The order of a sum along some axes of an array. It suits an array in C order, whatever the strides really are.
    pub fn order(self, axes: &[usize], rank: usize) -> Order {
        match self {
            _ if axes.contains(&rank.saturating_sub(1)) => Order::Line,
            Reduction::Products => Order::Product,
            _ => Order::Axis,
        }
    }
}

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
    order: Order,
    fused: bool,
    /// Turns an element into a term.
    prepare: &'f dyn Fn(&mut Checker<'a>, &Term) -> Checked<Term>,
}

/// The type in which NumPy adds or multiplies many numbers.
fn accumulator(number: Number) -> Number {
    match number.dtype.kind() {
        Kind::Bool | Kind::Signed => number.with(DType::Int64),
        Kind::Unsigned => number.with(DType::UInt64),
        Kind::Float | Kind::Complex => number.loaded(),
    }
}

impl<'a> Checker<'a> {
    /// The array of what `reduce` makes of the view along some axes, at each position on the others.
    pub(super) fn along(
        &mut self,
        array: &Operand,
        axes: &[usize],
        reduce: impl FnOnce(&mut Self, &Operand) -> Checked<Term>,
    ) -> Checked<Term> {
        let kept = (0..array.rank).filter(|axis| !axes.contains(axis));
        let shape = Vec::from_iter(kept.map(|axis| self.size(array, axis)));
        self.generate(&shape, false, |this, at| {
            let mut at = at.iter().map(|index| Index::Trusted(index.local));
            let index = |axis| if axes.contains(&axis) { Some(Index::ALL) } else { at.next() };
            let line = this.view(array, (0..array.rank).filter_map(index).collect());
            reduce(this, &line)
        })
    }

    pub(super) fn reduce(&mut self, reduction: Reduction, terms: Terms<'_, 'a>) -> Checked<Term> {
        self.reduce_from(reduction, terms, Order::Line, &Term::None)
    }

    /// The same with this order for a sum, and with an `initial` term, unless that is `None`.
    pub(super) fn reduce_from(
        &mut self,
        reduction: Reduction,
        terms: Terms<'_, 'a>,
        order: Order,
        initial: &Term,
    ) -> Checked<Term> {
        let result = self.reduce_as_they_are(reduction, terms, order, *initial != Term::None)?;
        let result = self.convert(&result, self.number(&result)?.of_numpy())?;
        if *initial == Term::None {
            return Ok(result.into());
        }
        let (initial, range) = (self.cast(initial, result.number)?, Range::of(result.number.dtype));
        let function = match reduction {
            Reduction::Sum => "add",
            Reduction::Prod => "multiply",
            Reduction::Min => "minimum",
            _ => "maximum",
        };
        self.builtin(function, &[initial, Operand { range, ..result }.into()])
    }

    pub(super) fn reduce_as_they_are(
        &mut self,
        reduction: Reduction,
        terms: Terms<'_, 'a>,
        order: Order,
        may_be_empty: bool,
    ) -> Checked<Term> {
        use Reduction::*;
        let fold = |op, prepare| Fold { op, order, fused: false, prepare };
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
        match (reduction, terms) {
            (Sum, _) => self.fold(terms, fold(Binary::Add, &widen)),
            // A product for each row could overflow where NumPy's one product does not.
            (Prod, Terms::Array(array)) if array.rank > 1 && array.number.is_inexact() => {
                let factors = widen(self, &array.clone().into())?;
                self.running_product(factors)
            }
            (Prod, _) => self.fold(terms, fold(Binary::Mul, &widen)),
            (Any, _) => self.fold(terms, fold(Binary::Or, &Self::condition)),
            (All, _) => self.fold(terms, fold(Binary::And, &Self::condition)),
            (Products, _) => {
                self.fold(terms, Fold { op: Binary::Add, order, fused: true, prepare: &|_, it| Ok(it.clone()) })
            }
            (Mean, _) => {
                let (total, count) = (self.fold(terms, fold(Binary::Add, &inexact))?, self.count_terms(terms)?);
                self.binary(BinaryOp::Divide, &total, &count)
            }
            (ArgMin | ArgMax, Terms::Array(array)) => {
                let array = if array.rank == 0 {
                    self.builtin("ravel", &[array.clone().into()])?
                } else {
                    array.clone().into()
                };
                let kept = self.keep(&array, None);
                let array = self.operand(&kept)?;
                let extreme = self.reduce(if reduction == ArgMin { Min } else { Max }, Terms::Array(&array))?;
                let position = self.call_prelude("first_position", &[kept, extreme])?;
                Ok(Operand { number: array.number.with(DType::Int64), ..self.operand(&position)? }.into())
            }
            _ => {
                let op = if reduction == Min { Binary::Min } else { Binary::Max };
                if !may_be_empty {
                    let count = self.count_terms(terms)?;
                    let has_terms = self.compare(CompareOp::Greater, &count, &Term::int(0))?;
                    self.require_terms(op, &has_terms)?;
                }
                self.fold(terms, fold(op, &ordered))
            }
        }
    }

    fn running_product(&mut self, factors: Term) -> Checked<Term> {
        let product = self.call_prelude("running_product", &[factors, Const::from(1.0).into()])?;
        self.as_element(&product)
    }

    pub(super) fn require_terms(&mut self, op: Binary, has_terms: &Term) -> Checked<()> {
        let name = if op == Binary::Min { "min" } else { "max" };
        self.require(has_terms, FaultKind::Value, &format!("there is no `{name}` of nothing"), &[])
    }

    fn count_terms(&mut self, terms: Terms<'_, 'a>) -> Checked<Term> {
        match terms {
            Terms::Array(array) => self.count(array),
            Terms::Generator(_, [clause]) if clause.conditions.is_empty() => {
                Ok(self.sequence(&clause.iterable)?.length)
            }
            Terms::Generator(..) => self.fold(
                terms,
                Fold { op: Binary::Add, order: Order::Any, fused: false, prepare: &|_, _| Ok(Term::int(1)) },
            ),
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
            return self.running_product(factors.into());
        }
        if matches!(fold.op, Binary::Min | Binary::Max) && number.is_inexact() && self.nesting.levels != 0 {
            let items = tree::Expr::Generate { shape: vec![length.local], item: term, pointwise: false };
            let items = self.emit(number, 1, items).into();
            let (items, fold) = (self.keep(&items, None), Fold { prepare: &|_, item| Ok(item.clone()), ..fold });
            let array = self.operand(&items)?;
            let extreme = self.undifferentiated(|this| this.fold(Terms::Array(&array), fold))?;
            return self.shared_by_ties(&items, &extreme);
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
            ..self.emit(
                number,
                0,
                tree::Expr::Reduce { op, order: fold.order, length: length.local, term, fused: fold.fused },
            )
        }
        .into())
    }
}

/// The operation that does `op` on a type.
pub(super) fn for_type(op: Binary, number: Number) -> Binary {
    match (op, number.category()) {
        (Binary::Add | Binary::Max, Category::Bool) => Binary::Or,
        (Binary::Mul | Binary::Min, Category::Bool) => Binary::And,
        _ => op,
    }
}
