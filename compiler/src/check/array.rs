//! Making arrays. Every operation on whole arrays becomes a lambda that gives one element.

use std::collections::BTreeSet;

use kernelrt::spec::{FaultKind, MAX_RANK};

use super::constant::Const;
use super::mixed::{Mixed, Operation};
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{Expr, Index, StmtKind};
use super::{Checked, Checker};
use crate::ir::{Binary, Op};
use crate::syntax::ast::CompareOp;

/// [`Operand::ones`], from whether each axis is one.
pub(super) fn as_bits(axes: impl Iterator<Item = bool>) -> u64 {
    axes.zip(0..u64::BITS).map(|(is_one, axis)| u64::from(is_one) << axis).sum()
}

pub(super) fn ones_among(shape: &[Operand]) -> u64 {
    as_bits(shape.iter().map(|size| size.range.only() == Some(1)))
}

impl Operand {
    pub(super) fn is_one(&self, axis: usize) -> bool {
        self.ones.unbounded_shr(axis as u32) & 1 == 1
    }
}

impl<'a> Checker<'a> {
    pub(super) fn array(&self, function: &str, term: &Term) -> Checked<Operand> {
        self.refuse_number_for_array(&format!("`{function}`"), term)?;
        let error = || {
            let help = match term {
                Term::Tuple(_) => "write a list, in square brackets",
                Term::None => "pass an array, or test for `None` first",
                Term::Mixed(mixed) if mixed.has_arrays() => "cast it to one dtype on every path",
                _ => "a parameter is an array only if it has a dimension right of the `...`, as in `... * N * float32`",
            };
            self.error(format!("`{function}` needs an array, but this is {term}")).help(help).into()
        };
        term.array().cloned().ok_or_else(error)
    }

    pub(super) fn size(&mut self, array: &Operand, axis: usize) -> Operand {
        let range = if array.is_one(axis) { Range::new(1, 1) } else { Range::SIZE };
        Operand { range, ..self.emit(Number::INT, 0, Expr::Size(array.local, axis)) }
    }

    /// The size of a new array. It may never be put in memory, which would refuse one that is too large.
    pub(super) fn as_size(&mut self, size: &Term) -> Checked<Operand> {
        if size.range().greatest > Range::SIZE.greatest {
            let ok = self.compare(CompareOp::LessEqual, size, &Const::int(Range::SIZE.greatest).into())?;
            self.require(&ok, FaultKind::Memory, "this array is too large for any memory", &[])?;
        }
        self.convert(size, Number::INT)
    }

    pub(super) fn shape(&mut self, array: &Operand) -> Vec<Operand> {
        (0..array.rank).map(|axis| self.size(array, axis)).collect()
    }

    /// An element or a view, given an index for every axis.
    pub(super) fn view(&mut self, array: &Operand, indices: Vec<Index>) -> Operand {
        let rank = indices.iter().filter(|index| index.keeps_axis()).count();
        let mut own = (0..array.rank).map(|axis| array.is_one(axis));
        let ones = as_bits(indices.iter().filter_map(|index| match index {
            Index::NewAxis => Some(true),
            Index::Slice { start: None, stop: None, .. } => own.next(),
            _ => own.next().filter(|_| index.keeps_axis()).map(|_| false),
        }));
        let view = self.emit(array.number, rank, Expr::Subscript(array.local, indices));
        let origins = if rank > 0 { array.origins.clone() } else { BTreeSet::new() };
        let list = array.list.and_then(|list| list.below(array.rank.saturating_sub(rank)));
        Operand { local: view.local, rank, origins, ones, list, ..*array }
    }

    /// The element or view at leading indices that are known to be in bounds.
    pub(super) fn element(&mut self, array: &Operand, leading: &[Operand]) -> Operand {
        let mut indices: Vec<Index> = leading.iter().map(|index| Index::Trusted(index.local)).collect();
        indices.resize(array.rank, Index::ALL);
        self.view(array, indices)
    }

    pub(super) fn require_rank(&self, rank: usize) -> Checked<()> {
        if rank > MAX_RANK {
            Err(self.error(format!("this array is past the limit of {MAX_RANK} dimensions")).into())
        } else {
            Ok(())
        }
    }

    pub(super) fn generate(
        &mut self,
        shape: &[Operand],
        pointwise: bool,
        item: impl FnOnce(&mut Self, &[Operand]) -> Checked<Term>,
    ) -> Checked<Term> {
        if shape.is_empty() {
            return item(self, &[]);
        }
        let ((item, result), ones) = (self.lambda(shape.len(), item)?, ones_among(shape));
        let (rank, shape) = (shape.len() + result.rank, shape.iter().map(|size| size.local).collect());
        self.require_rank(rank)?;
        let array = self.emit(result.number, rank, Expr::Generate { shape, item, pointwise });
        Ok(Operand { wrap: result.wrap, range: result.range, ones, ..array }.into())
    }

    /// Stretches the arrays among some terms to one shape, and gives that shape.
    pub(super) fn broadcast(&mut self, terms: &mut [Term]) -> Vec<Operand> {
        let arrays: Vec<Operand> = terms.iter().filter_map(Term::array).cloned().collect();
        if arrays.len() > 1 {
            let rank = arrays.iter().map(|array| array.rank).max().unwrap_or(0);
            let is_one = |axis: usize| {
                arrays.iter().all(|it| (axis + it.rank).checked_sub(rank).is_none_or(|own| it.is_one(own)))
            };
            let (mut results, ones) = (Vec::new(), as_bits((0..rank).map(is_one)));
            for (term, array) in terms.iter_mut().filter(|term| term.rank() > 0).zip(&arrays) {
                let stretched =
                    Operand { wrap: array.wrap, range: array.range, ones, ..self.fresh(array.number, rank) };
                results.push(stretched.local);
                *term = stretched.into();
            }
            self.push(StmtKind::Broadcast { operands: arrays.iter().map(|array| array.local).collect(), results });
        }
        terms.iter().find_map(Term::array).map(|array| self.shape(array)).unwrap_or_default()
    }

    /// Applies a function of scalars to scalars and arrays.
    pub(super) fn elementwise(
        &mut self,
        terms: &[Term],
        scalar: impl Fn(&mut Self, &[Term]) -> Checked<Term>,
    ) -> Checked<Term> {
        self.on_elements(terms, &mut |this, elements| scalar(this, elements))
    }

    /// The same for one of NumPy's functions, which makes arrays of lists first.
    pub(super) fn ufunc(
        &mut self,
        terms: &[Term],
        scalar: impl Fn(&mut Self, &[Term]) -> Checked<Term>,
    ) -> Checked<Term> {
        if terms.iter().any(|term| term.mixed().is_some_and(|mixed| mixed.has_arrays())) {
            let scalar: &dyn Fn(&mut Self, &[Term]) -> Checked<Term> = &scalar;
            return self.each_case(terms, &mut |this, terms| {
                let arrays = terms.iter().map(|term| this.as_array(term)).collect::<Checked<Vec<_>>>()?;
                this.elementwise(&arrays, scalar)
            });
        }
        let arrays = terms.iter().map(|term| self.as_array(term)).collect::<Checked<Vec<_>>>()?;
        self.elementwise(&arrays, scalar)
    }

    fn on_elements(&mut self, terms: &[Term], scalar: Operation<'_, 'a>) -> Checked<Term> {
        let mut mixed = terms.iter().filter_map(Term::mixed).peekable();
        // The cases of a number are told apart for each element, so that it fuses, unless they give different dtypes.
        let splits = mixed.peek().is_some()
            && (mixed.any(Mixed::has_arrays)
                || terms.iter().any(|term| term.rank() > 0)
                    && self.probe(|this| {
                        let element =
                            |term: &Term| term.array().map_or(term.clone(), |it| this.fresh(it.number, 0).into());
                        let elements: Vec<Term> = terms.iter().map(element).collect();
                        this.each_scalar_case(&elements, scalar).map(|result| result.mixed().is_some())
                    })?);
        if splits {
            return self.each_case(terms, &mut |this, terms| this.on_elements(terms, scalar));
        }
        let mut terms = terms.to_vec();
        let shape = self.broadcast(&mut terms);
        self.generate(&shape, true, |this, at| {
            let element =
                |term: &Term| term.array().map_or_else(|| term.clone(), |array| this.element(array, at).into());
            let elements: Vec<Term> = terms.iter().map(element).collect();
            this.each_scalar_case(&elements, scalar)
        })
    }

    /// A new array or list with the same items.
    pub(super) fn copy_of(&mut self, term: &Term) -> Checked<Term> {
        let list = term.array().and_then(|array| array.list);
        let copy = self.elementwise(std::slice::from_ref(term), |_, element| Ok(element[0].clone()))?;
        Ok(copy.map(&mut |copy| Operand { list, ..copy.clone() }))
    }

    /// An integer scalar as a Python integer. `what` says what it is for.
    pub(super) fn integer(&mut self, what: &str, term: &Term) -> Checked<Term> {
        let forms = term.forms();
        match forms.iter().map(|form| form.number.category()).max() {
            Some(Category::Integer) if matches!(term, Term::Const(_)) => Ok(term.clone()),
            Some(Category::Integer) if forms.iter().all(|form| form.rank == 0) => {
                let integer = self.cast(term, Number::INT)?;
                Ok(self.convert(&integer, Number::INT)?.into())
            }
            Some(Category::Float) => self.refuse(
                format!("{what} must be an integer, but this is {term}"),
                "divide with `//`, or cast with `int`",
            ),
            _ => Err(self.error(format!("{what} must be an integer, but this is {term}")).into()),
        }
    }

    pub(super) fn sort_rows(&mut self, x: &Term) -> Checked<Term> {
        self.each_case(std::slice::from_ref(x), &mut |this, x| {
            let array = this.as_array(&x[0]).and_then(|x| this.array("sort", &x))?;
            this.sort(&array)
        })
    }

    /// Sorts along the last axis.
    fn sort(&mut self, array: &Operand) -> Checked<Term> {
        if array.number.category() == Category::Complex {
            return self.refuse("complex numbers have no order", "sort their `.real` parts or their `abs`");
        }
        if array.rank == 1 {
            return self.call_prelude("sorted_row", &[array.clone().into()]);
        }
        let rows = self.size(array, 0);
        self.generate(&[rows], false, |this, at| {
            let row = this.element(array, at);
            this.sort(&row)
        })
    }

    /// How many elements an array has.
    pub(super) fn count(&mut self, array: &Operand) -> Checked<Term> {
        let shape = self.shape(array).into_iter();
        let count = shape.reduce(|total, size| self.primitive(Number::INT, Op::Binary(Binary::Mul), &[&total, &size]));
        Ok(count.map_or(Term::int(1), Term::from))
    }
}
