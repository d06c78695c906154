//! Indexing and slicing.

use super::functions::{Builtin, How};
use super::number::{Category, Number};
use super::pick::{Indices, Picks};
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{Bound, Index, StmtKind};
use super::{Checked, Checker, scan};
use crate::syntax::ast::{Expr, ExprKind};

/// One place in a subscript.
enum Selector {
    Plain(Index),
    Mask(Operand),
    /// A `...` that stands for no axis. It still parts the arrays on its two sides.
    Gap,
    /// An array of indices.
    Gather {
        indices: Operand,
        from_end: bool,
    },
}

impl<'a> Checker<'a> {
    pub(super) fn subscript(&mut self, value: &'a Expr, subscript: &'a [Expr]) -> Checked<Term> {
        if self.body.unmasked.contains(&self.span) {
            return self.unmasked(value, &subscript[0]);
        }
        let term = self.value(value).and_then(|term| self.without_numbers(term))?;
        self.each_case(&[term], &mut |this, term| this.subscript_of(&term[0], subscript))
    }

    pub(super) fn subscript_of(&mut self, term: &Term, subscript: &'a [Expr]) -> Checked<Term> {
        match (term, subscript) {
            (Term::Tuple(items), [index]) => self.tuple_subscript(items, index),
            (Term::Builtin(name), _) if matches!(Builtin::named(name).how, How::Subscripted) => {
                self.library_subscript(Builtin::named(name), subscript)
            }
            (Term::Value(array), _) if array.rank > 0 => {
                let (indices, picks) = self.selection(array, subscript)?;
                let view = self.view(array, indices);
                let selected = picks.map_or(Ok(view.clone().into()), |picks| self.pick(&view, &picks))?;
                // A slice of a list is a new list, which shows only where one of the two can be written.
                if selected.is_list() && array.rank == 1 && array.origins.iter().any(|origin| origin.is_writable()) {
                    return self.copy_of(&selected);
                }
                self.operand(&selected).and_then(|selected| self.as_item(array, selected))
            }
            (Term::Value(_), [Expr { kind: ExprKind::Ellipsis, .. }]) => Ok(term.clone()),
            // The prelude indexes by a tuple for each axis, of which there may be none.
            (_, [index]) if self.in_prelude() && self.value(index)? == Term::Tuple(vec![]) => Ok(term.clone()),
            _ => self.array("[...]", term).map(Term::from),
        }
    }

    /// A selector for every axis, and the new axes.
    fn selectors(&mut self, array: &Operand, subscript: &'a [Expr]) -> Checked<Vec<Selector>> {
        let (mut selectors, mut ellipsis) = (Vec::new(), None);
        for index in subscript {
            match index.kind {
                ExprKind::Ellipsis if ellipsis.replace(selectors.len()).is_none() => {}
                ExprKind::Ellipsis => return Err(self.error("a subscript can have only one `...`").into()),
                _ => selectors.extend(self.at(index.span, |this| this.selectors_of(index, subscript.len() == 1))?),
            }
        }
        let new_axes = selectors.iter().filter(|it| matches!(it, Selector::Plain(Index::NewAxis))).count();
        let taken = |it: &Selector| if let Selector::Mask(mask) = it { mask.rank } else { 1 };
        let given = selectors.iter().map(taken).sum::<usize>() - new_axes;
        if given > array.rank {
            return self.refuse(
                format!("{given} indices are too many for {}", Term::from(array.clone())),
                "a new axis is written `None`",
            );
        }
        self.require_rank(array.rank + new_axes)?;
        let at = ellipsis.unwrap_or(selectors.len());
        if given == array.rank && (1..selectors.len()).contains(&at) {
            selectors.insert(at, Selector::Gap);
        }
        selectors.splice(at..at, (given..array.rank).map(|_| Selector::Plain(Index::ALL)));
        Ok(selectors)
    }

    /// What one expression selects. A tuple that is the whole subscript has an item for each axis.
    fn selectors_of(&mut self, index: &'a Expr, is_alone: bool) -> Checked<Vec<Selector>> {
        let terms = match &index.kind {
            ExprKind::Slice { start, stop, step } => {
                let mut bound =
                    |part| self.slice_part(part)?.map(|(expr, term)| self.slice_bound(expr, &term)).transpose();
                let (start, stop) = (bound(start)?, bound(stop)?);
                let step = self.slice_part(step)?.map(|(_, step)| self.integer("a step", &step)).transpose()?;
                if step.as_ref().and_then(Term::constant_integer) == Some(0) {
                    return Err(self.error("a step cannot be zero").into());
                }
                let step = step.map(|step| self.operand(&step)).transpose()?.map(|step| step.local);
                return Ok(vec![Selector::Plain(Index::Slice { start, stop, step })]);
            }
            _ => match self.value(index)? {
                Term::Tuple(items) if is_alone => items,
                Term::Tuple(items) => vec![self.list(&items)?],
                Term::Value(Operand { rank: 1, list: Some(list), .. }) if is_alone && list.has_tuples => {
                    return self.refuse(
                        "a tuple from a list or a constant cannot be an index",
                        "unpack it first, as in `i, j = pair`",
                    );
                }
                term => vec![term],
            },
        };
        terms.into_iter().map(|term| self.selector(index, term)).collect()
    }

    /// A slice's start, stop or step, unless it is left out.
    pub(super) fn slice_part(&mut self, part: &'a Option<Box<Expr>>) -> Checked<Option<(&'a Expr, Term)>> {
        let Some(expr) = part.as_deref() else { return Ok(None) };
        Ok(Some((expr, self.value(expr)?)).filter(|(_, term)| *term != Term::None))
    }

    fn selector(&mut self, index: &Expr, term: Term) -> Checked<Selector> {
        Ok(match term {
            Term::None => Selector::Plain(Index::NewAxis),
            Term::Value(mask) if mask.rank > 0 && mask.number.category() == Category::Bool => {
                Selector::Mask(self.as_array(&mask.into()).and_then(|mask| self.operand(&mask))?)
            }
            Term::Value(indices) if indices.rank > 0 => {
                Selector::Gather { from_end: self.counts_from_end(index, indices.range), indices }
            }
            term => {
                let position = self.position(&term)?;
                Selector::Plain(Index::Checked(self.bound(&position, self.counts_from_end(index, term.range()))?))
            }
        })
    }

    /// Whether an index counts from the end when it is negative.
    fn counts_from_end(&self, index: &Expr, range: Range) -> bool {
        scan::has_leading_minus(index) || self.wraps_around && range.least < 0 && !self.in_prelude()
    }

    /// A slice's start or stop. One like `i - 1` seldom means to count from the end, and its length would be unknown.
    fn slice_bound(&mut self, expr: &Expr, term: &Term) -> Checked<Bound> {
        let range = if term.constant_integer().is_some() { term.range() } else { Range::new(0, 0) };
        self.bound(term, self.counts_from_end(expr, range))
    }

    fn bound(&mut self, term: &Term, from_end: bool) -> Checked<Bound> {
        let term = self.integer("an index", term)?;
        if let Some(index) = term.constant_integer().filter(|&index| index < 0 && !from_end) {
            let help =
                "an index counts from the end only when it is written with a leading minus, or under `@wraparound`";
            return self.refuse(format!("the index {index} is negative"), help);
        }
        Ok(Bound { value: self.convert(&term, Number::INT)?.local, from_end })
    }

    /// The indices of a view, and what any arrays pick from that. As in NumPy, the dimensions of those arrays stand in
    /// their place, or first if a slice comes between them.
    pub(super) fn selection(&mut self, array: &Operand, subscript: &'a [Expr]) -> Checked<(Vec<Index>, Option<Picks>)> {
        let selectors = self.selectors(array, subscript)?;
        let is_whole =
            |it: &Selector| matches!(it, Selector::Plain(Index::Slice { start: None, stop: None, step: None }));
        if let [Selector::Mask(mask), rest @ ..] = &selectors[..]
            && rest.iter().all(is_whole)
        {
            return Ok((vec![Index::ALL; array.rank], Some(Picks::Mask(mask.clone()))));
        }
        let keeps_axis = |it: &Selector| matches!(it, Selector::Plain(index) if index.keeps_axis());
        let parts = |it: &Selector| keeps_axis(it) || matches!(it, Selector::Gap);
        let are_adjacent = selectors.iter().skip_while(|it| parts(it)).skip_while(|it| !parts(it)).all(parts);
        let first = selectors.iter().take_while(|it| parts(it)).filter(|it| keeps_axis(it)).count();
        let (mut plain, mut arrays) = (Vec::<Index>::new(), Vec::new());
        for selector in selectors {
            let (picked, from_end) = match selector {
                Selector::Plain(index) => {
                    plain.push(index);
                    continue;
                }
                Selector::Gap => continue,
                Selector::Gather { indices, from_end } => (vec![indices], from_end),
                Selector::Mask(mask) => {
                    let first = plain.iter().filter(|index| !matches!(index, Index::NewAxis)).count();
                    for axis in 0..mask.rank {
                        let sizes = [self.size(array, first + axis), self.size(&mask, axis)];
                        self.push(StmtKind::SameSize(sizes[0].local, sizes[1].local));
                    }
                    (self.builtin("nonzero", &[mask.into()])?.operands().into_iter().cloned().collect(), false)
                }
            };
            for array in picked {
                arrays.push(Indices { array, axis: plain.iter().filter(|it| it.keeps_axis()).count(), from_end });
                plain.push(Index::ALL);
            }
        }
        let place = if are_adjacent { first } else { 0 };
        Ok((plain, (!arrays.is_empty()).then_some(Picks::Indices { arrays, place })))
    }
}
