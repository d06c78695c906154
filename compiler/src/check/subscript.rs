//! Indexing and slicing.

use super::number::{Category, Number};
use super::term::{Operand, Term};
use super::tree::{Bound, Index};
use super::{Checked, Checker, scan};
use crate::syntax::ast::{Expr, ExprKind};

/// One place in a subscript.
enum Selector {
    Plain(Index),
    /// An array of indices.
    Gather {
        indices: Operand,
        from_end: bool,
    },
}

impl<'a> Checker<'a> {
    pub(super) fn subscript(&mut self, value: &'a Expr, subscript: &'a [Expr]) -> Checked<Term> {
        let term = self.value(value).and_then(|term| self.without_numbers(term))?;
        self.each_case(&[term], &mut |this, term| this.subscript_of(&term[0], subscript))
    }

    pub(super) fn subscript_of(&mut self, term: &Term, subscript: &'a [Expr]) -> Checked<Term> {
        match (term, subscript) {
            (Term::Tuple(items), [index]) => self.tuple_subscript(items, index),
            (Term::Value(array), _) if array.rank > 0 => {
                let selectors = self.selectors(array, subscript)?;
                let selected = self.gather(array, selectors)?;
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

    /// The indices of a subscript that has no arrays in it.
    pub(super) fn plain_indices(&mut self, array: &Operand, subscript: &'a [Expr]) -> Checked<Vec<Index>> {
        let plain = |selector| match selector {
            Selector::Plain(index) => Some(index),
            Selector::Gather { .. } => None,
        };
        match self.selectors(array, subscript)?.into_iter().map(plain).collect() {
            Some(indices) => Ok(indices),
            None => self.refuse(
                "an array of indices cannot be assigned through",
                "write one element at a time in a `for` loop",
            ),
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
        let given = selectors.len() - new_axes;
        if given > array.rank {
            return self.refuse(
                format!("{given} indices are too many for {}", Term::from(array.clone())),
                "a new axis is written `None`",
            );
        }
        self.require_rank(array.rank + new_axes)?;
        let at = ellipsis.unwrap_or(selectors.len());
        selectors.splice(at..at, (given..array.rank).map(|_| Selector::Plain(Index::ALL)));
        Ok(selectors)
    }

    /// What one expression selects. A tuple that is the whole subscript has an item for each axis.
    fn selectors_of(&mut self, index: &'a Expr, is_alone: bool) -> Checked<Vec<Selector>> {
        let terms = match &index.kind {
            ExprKind::Slice { start, stop, step } => {
                let mut bound = |part| self.slice_part(part)?.map(|(expr, term)| self.bound(expr, &term)).transpose();
                let (start, stop) = (bound(start)?, bound(stop)?);
                let step = self.slice_part(step)?.map(|(_, step)| self.integer("a step", &step)).transpose()?;
                if step.as_ref().and_then(Term::constant_integer) == Some(0) {
                    return Err(self.error("a step cannot be zero").into());
                }
                let step = step.map(|step| self.operand(&step)).transpose()?.map(|step| step.local);
                return Ok(vec![Selector::Plain(Index::Slice { start, stop, step })]);
            }
            ExprKind::None => vec![Term::None],
            _ => match self.value(index)? {
                Term::Tuple(items) if is_alone => items,
                Term::Tuple(items) => vec![self.list(&items)?],
                term => vec![term],
            },
        };
        terms.into_iter().map(|term| self.selector(index, term)).collect()
    }

    /// A slice's start, stop or step, unless it is left out.
    pub(super) fn slice_part(&mut self, part: &'a Option<Box<Expr>>) -> Checked<Option<(&'a Expr, Term)>> {
        let Some(expr) = part.as_deref().filter(|part| !matches!(part.kind, ExprKind::None)) else { return Ok(None) };
        Ok(Some((expr, self.value(expr)?)).filter(|(_, term)| *term != Term::None))
    }

    fn selector(&mut self, index: &Expr, term: Term) -> Checked<Selector> {
        Ok(match term {
            Term::None => Selector::Plain(Index::NewAxis),
            Term::Value(mask) if mask.rank > 0 && mask.number.category() == Category::Bool => {
                let help = "use `where(mask, x, 0)`, or a generator with `if` in a reduction";
                return self.refuse("an array of bools cannot be an index", help);
            }
            Term::Value(indices) if indices.rank > 0 => {
                Selector::Gather { indices, from_end: scan::has_leading_minus(index) }
            }
            term => Selector::Plain(Index::Checked(self.position(&term).and_then(|it| self.bound(index, &it))?)),
        })
    }

    fn bound(&mut self, expr: &Expr, term: &Term) -> Checked<Bound> {
        let (term, from_end) = (self.integer("an index", term)?, scan::has_leading_minus(expr));
        if let Some(index) = term.constant_integer().filter(|&index| index < 0 && !from_end) {
            let help = "an index counts from the end only when it is written with a leading minus";
            return self.refuse(format!("the index {index} is negative"), help);
        }
        Ok(Bound { value: self.convert(&term, Number::INT)?.local, from_end })
    }

    /// Applies selectors as NumPy does: the arrays of indices broadcast together, and their dimensions stand in their
    /// place, or first if a slice comes between them.
    fn gather(&mut self, array: &Operand, selectors: Vec<Selector>) -> Checked<Term> {
        let keeps_axis = |s: &Selector| matches!(s, Selector::Plain(index) if index.keeps_axis());
        let first = selectors.iter().position(|s| !keeps_axis(s)).unwrap_or(0);
        let are_adjacent = selectors[first..].iter().skip_while(|s| !keeps_axis(s)).all(keeps_axis);
        let (mut gathers, mut plain, mut axes) = (Vec::new(), Vec::new(), Vec::new());
        for selector in selectors {
            match selector {
                Selector::Plain(index) => {
                    axes.extend(keeps_axis(&selector).then_some(None));
                    plain.push(index);
                }
                Selector::Gather { indices, from_end } => {
                    axes.push(Some((gathers.len(), from_end)));
                    gathers.push(Term::from(indices));
                    plain.push(Index::ALL);
                }
            }
        }
        let view = self.view(array, plain);
        if gathers.is_empty() {
            return Ok(view.into());
        }
        let gathered = self.broadcast(&mut gathers);
        let mut shape: Vec<Operand> =
            (0..view.rank).filter(|&n| axes[n].is_none()).map(|n| self.size(&view, n)).collect();
        let at = if are_adjacent { first } else { 0 };
        shape.splice(at..at, gathered.iter().cloned());
        self.generate(&shape, false, |this, position| {
            let mut kept = position.to_vec();
            let within: Vec<Operand> = kept.drain(at..at + gathered.len()).collect();
            let mut indices = Vec::new();
            for axis in &axes {
                let Some((n, from_end)) = *axis else {
                    indices.push(Index::Trusted(kept.remove(0).local));
                    continue;
                };
                let source = this.operand(&gathers[n])?;
                let index = this.element(&source, &within).into();
                let index = this.position(&index)?;
                indices.push(Index::Checked(Bound { value: this.operand(&index)?.local, from_end }));
            }
            Ok(this.view(&view, indices).into())
        })
    }
}
