//! Shapes and axes, and the few operations on them with which the prelude works for any rank.

use super::array::{as_bits, ones_among};
use super::number::Number;
use super::term::{Operand, Origin, Term};
use super::tree::Expr as Typed;
use super::{Checked, Checker};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind};

impl<'a> Checker<'a> {
    /// `len(x)`
    pub(super) fn length(&mut self, x: &Term) -> Checked<Term> {
        let x = self.without_numbers(x.clone())?;
        self.each_case(&[x], &mut |this, x| match &x[0] {
            Term::Tuple(items) => Ok(Term::int(items.len() as i64)),
            other => this.array("len", other).map(|array| this.size(&array, 0).into()),
        })
    }

    fn sizes(&mut self, attribute: &str, x: &Term) -> Checked<Vec<Term>> {
        self.refuse_number_for_array(attribute, x)?;
        let x = self.as_one_array(x)?;
        if x.mixed().is_none() {
            self.number(&x)?;
        }
        Ok(x.array().map(|array| self.shape(array)).into_iter().flatten().map(Term::from).collect())
    }

    pub(super) fn shape_of(&mut self, x: &Term) -> Checked<Term> {
        self.sizes("`.shape`", x).map(Term::Tuple)
    }

    pub(super) fn rank_of(&mut self, x: &Term) -> Checked<Term> {
        self.probe(|this| this.sizes("`.ndim`", x)).map(|sizes| Term::int(sizes.len() as i64))
    }

    pub(super) fn size_of(&mut self, x: &Term) -> Checked<Term> {
        let mut sizes = self.sizes("`.size`", x)?.into_iter();
        let first = sizes.next().unwrap_or(Term::int(1));
        sizes.try_fold(first, |count, size| self.binary(BinaryOp::Multiply, &count, &size))
    }

    /// Some different axes of an array, counted from the start.
    pub(super) fn axes(&self, axes: &Term, rank: usize) -> Checked<Vec<usize>> {
        let (rank, mut found) = (rank as i64, Vec::new());
        let items = if let Term::Tuple(items) = axes { &items[..] } else { std::slice::from_ref(axes) };
        for item in items {
            let Some(axis) = item.constant_integer().filter(|axis| (-rank..rank).contains(axis)) else {
                return Err(self.error(format!("the axis must be a constant from {} to {}", -rank, rank - 1)).into());
            };
            let axis = axis.rem_euclid(rank) as usize;
            if found.contains(&axis) {
                return Err(self.error(format!("the axis {axis} is given twice")).into());
            }
            found.push(axis);
        }
        Ok(found)
    }

    pub(super) fn normal_axes(&self, axes: &Term, rank: &Term) -> Checked<Term> {
        let rank = rank.constant_integer().expect("a rank is a constant").max(0) as usize;
        let axes = if *axes == Term::None { Vec::from_iter(0..rank) } else { self.axes(axes, rank)? };
        Ok(Term::Tuple(axes.into_iter().map(|axis| Term::int(axis as i64)).collect()))
    }

    pub(super) fn unit_axes(&self, x: &Term) -> Term {
        let axes = (0..x.rank()).filter(|&axis| x.array().is_some_and(|array| array.is_one(axis)));
        Term::Tuple(axes.map(|axis| Term::int(axis as i64)).collect())
    }

    /// `x.T`
    pub(super) fn transposed(&mut self, x: &Term) -> Checked<Term> {
        self.refuse_number_for_array("`.T`", x)?;
        self.number(x)?;
        Ok(self.permute(x, (0..x.rank()).rev().collect()))
    }

    pub(super) fn permuted(&mut self, x: &Term, axes: &Term) -> Checked<Term> {
        let (order, rank) = (self.axes(axes, x.rank())?, x.rank());
        if order.len() < rank {
            return Err(self.error(format!("this array has {rank} axes, but {} are given", order.len())).into());
        }
        Ok(self.permute(x, order))
    }

    fn permute(&mut self, x: &Term, order: Vec<usize>) -> Term {
        let Some(array) = x.array().filter(|_| !order.is_sorted()) else { return x.clone() };
        let ones = as_bits(order.iter().map(|&axis| array.is_one(axis)));
        let permuted = self.emit(array.number, array.rank, Typed::Transpose(array.local, order));
        Operand { local: permuted.local, ones, ..array.clone() }.into()
    }

    pub(super) fn reshaped(&mut self, x: &Term, shape: &Term) -> Checked<Term> {
        if x.rank() == 0 {
            return self.builtin("full", &[shape.clone(), x.clone()]);
        }
        let (array, shape) = (self.array("reshape", x)?, self.new_shape(shape)?);
        let (rank, ones, shape) = (shape.len(), ones_among(&shape), shape.iter().map(|size| size.local).collect());
        let reshaped = self.emit(array.number, rank, Typed::Reshape(array.local, shape));
        Ok(self.as_view(&Operand { range: array.range, ones, ..reshaped }.into(), x))
    }

    /// What NumPy may give as a view, and we do not. It cannot be written, or be read after what it views is.
    pub(super) fn as_view(&self, term: &Term, of: &Term) -> Term {
        let origins = of.origins().into_iter().chain([Origin::Part]);
        match term.array().filter(|_| of.rank() > 0) {
            Some(array) => Operand { origins: origins.collect(), ..array.clone() }.into(),
            None => term.clone(),
        }
    }

    /// Nothing can tell a view from a copy if no other name reaches what it views, as in `x = x.reshape(2, 3)`.
    pub(super) fn sole_view(&self, name: &str, array: &Operand) -> Operand {
        let mut own = array.clone();
        let is_view = own.origins.remove(&Origin::Part);
        let mut others = self.body.names.iter().filter(|(other, _)| **other != name).filter_map(|(_, it)| it.term());
        let is_sole = is_view
            && own.origins.iter().all(|origin| origin.is_made())
            && !self.body.iterated.iter().flatten().any(|origin| own.origins.contains(origin))
            && !others.any(|other| other.views(&own.origins));
        if is_sole { own } else { array.clone() }
    }

    /// The array of `item for at in shape`. With `by_rows` it is made an axis at a time, so an item may be an array.
    pub(super) fn tabulate(&mut self, items: &'a Expr, by_rows: bool) -> Checked<Term> {
        let ExprKind::Generator(item, clauses) = &items.kind else { unreachable!("the prelude gives a generator") };
        let shape = self.value(&clauses[0].iterable).and_then(|shape| self.new_shape(&shape))?;
        let item = |this: &mut Self, at: &[Operand]| {
            this.assign(&clauses[0].target, &Term::Tuple(at.iter().cloned().map(Term::from).collect()), None)?;
            let item = this.value(item).and_then(|item| this.as_element(&item))?;
            // What is stored has a dtype of its own, whatever it later meets.
            let dtype = Number::from(this.number(&item)?.dtype);
            Ok(this.convert(&item, dtype)?.into())
        };
        let names = self.body.names.clone();
        let array = if by_rows { self.by_rows(&shape, &[], &item) } else { self.generate(&shape, false, item) };
        self.body.names = names;
        let array = array?;
        if shape.is_empty() || array.rank() == shape.len() {
            return Ok(array);
        }
        // Each row is made whole, so it is stored once rather than made again for each element that is read.
        let stored = self.keep(&array, None);
        stored.locals().into_iter().for_each(|local| self.mark_written(local));
        Ok(stored)
    }

    fn by_rows(
        &mut self,
        shape: &[Operand],
        outer: &[Operand],
        item: &dyn Fn(&mut Self, &[Operand]) -> Checked<Term>,
    ) -> Checked<Term> {
        let [first, rest @ ..] = shape else { return item(self, outer) };
        self.generate(std::slice::from_ref(first), false, |this, at| this.by_rows(rest, &[outer, at].concat(), item))
    }
}
