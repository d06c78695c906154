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

    fn subscript_of(&mut self, term: &Term, subscript: &'a [Expr]) -> Checked<Term> {
        match (term, subscript) {
            (Term::Tuple(items), [index]) if !matches!(index.kind, ExprKind::Slice { .. }) => {
                let index = self.value(index)?.constant_integer();
                let position = index.map(|n| if n < 0 { n + items.len() as i64 } else { n });
                let item = position.and_then(|n| items.get(usize::try_from(n).ok()?));
                let message = format!("an index into {term} must be a constant, from 0 to {}", items.len() as i64 - 1);
                item.cloned().ok_or_else(|| self.error(message).into())
            }
            (Term::Value(array), _) if array.rank > 0 => {
                let selectors = self.selectors(array, subscript)?;
                let selected = self.gather(array, selectors)?;
                // A slice of a list is a new list, which shows only where one of the two can be written.
                if selected.is_list() && array.rank == 1 && array.origins.iter().any(|origin| origin.is_made()) {
                    return self.copy_of(&selected);
                }
                self.operand(&selected).and_then(|selected| self.as_item(array, selected))
            }
            (Term::Value(_), [Expr { kind: ExprKind::Ellipsis, .. }]) => Ok(term.clone()),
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
        let count = |test: fn(&ExprKind) -> bool| subscript.iter().filter(|index| test(&index.kind)).count();
        let (new_axes, ellipses) =
            (count(|kind| matches!(kind, ExprKind::None)), count(|kind| matches!(kind, ExprKind::Ellipsis)));
        let given = subscript.len() - new_axes - ellipses;
        if given > array.rank {
            return self.refuse(
                format!("{given} indices are too many for {}", Term::from(array.clone())),
                "a new axis is written `None`",
            );
        }
        if ellipses > 1 {
            return Err(self.error("a subscript can have only one `...`").into());
        }
        self.require_rank(array.rank + new_axes)?;
        let remaining = || (given..array.rank).map(|_| Selector::Plain(Index::ALL));
        let mut selectors = Vec::new();
        for index in subscript {
            match &index.kind {
                ExprKind::Ellipsis => selectors.extend(remaining()),
                _ => selectors.push(self.at(index.span, |this| this.selector(index))?),
            }
        }
        if ellipses == 0 {
            selectors.extend(remaining());
        }
        Ok(selectors)
    }

    fn selector(&mut self, index: &'a Expr) -> Checked<Selector> {
        let given = |part: &'a Option<Box<Expr>>| part.as_deref().filter(|part| !matches!(part.kind, ExprKind::None));
        let plain = match &index.kind {
            ExprKind::None => Index::NewAxis,
            ExprKind::Slice { start, stop, step } => {
                let mut bound = |part| {
                    given(part).map(|part| self.value(part).and_then(|term| self.bound(part, &term))).transpose()
                };
                let (start, stop) = (bound(start)?, bound(stop)?);
                let step = given(step)
                    .map(|step| self.value(step).and_then(|step| self.integer("a step", &step)))
                    .transpose()?;
                if step.as_ref().and_then(Term::constant_integer) == Some(0) {
                    return Err(self.error("a step cannot be zero").into());
                }
                Index::Slice {
                    start,
                    stop,
                    step: step.map(|step| self.operand(&step)).transpose()?.map(|step| step.local),
                }
            }
            _ => match self.value(index)? {
                Term::Value(mask) if mask.rank > 0 && mask.number.category() == Category::Bool => {
                    let help = "use `where(mask, x, 0)`, or a generator with `if` in a reduction";
                    return self.refuse("an array of bools cannot be an index", help);
                }
                Term::Value(indices) if indices.rank > 0 => {
                    return Ok(Selector::Gather { indices, from_end: scan::has_leading_minus(index) });
                }
                term => Index::Checked(self.position(&term).and_then(|position| self.bound(index, &position))?),
            },
        };
        Ok(Selector::Plain(plain))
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
