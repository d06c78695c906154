//! Assignment to names and into arrays.

use std::collections::BTreeSet;

use super::flow::Binding;
use super::list::MAKE_ARRAY;
use super::pick::Picks;
use super::scan::root;
use super::store::Writing;
use super::term::{Operand, Origin, Term};
use super::tree::{self, StmtKind};
use super::{Checked, Checker, scan};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind};

impl<'a> Checker<'a> {
    pub(super) fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) -> Checked<()> {
        if let [target] = targets
            && let Some(term) = self.unmasked_value(target, None, value)
        {
            return self.of_value(value.span, |this| this.store_unmasked(target, None, &term?));
        }
        let is_literal = matches!(value.kind, ExprKind::List(_) | ExprKind::Tuple(_));
        self.body.growth.allows_empty = is_literal && targets.iter().flat_map(scan::bound).any(|name| self.grows(name));
        let term = self.changing_lists(value);
        self.body.growth.allows_empty = false;
        let term = term?;
        if let [target @ Expr { kind: ExprKind::Name(_) | ExprKind::Subscript(..), .. }] = targets {
            return self.of_value(value.span, |this| this.assign(target, &term, Some(value)));
        }
        // A right-hand side is computed before the first store. A plain view stays one, as in NumPy.
        let term = self.detach(term, targets)?;
        targets.iter().try_for_each(|target| self.assign(target, &term, Some(value)))?;
        // A function among the values may read a name that was bound before the function was.
        targets.iter().flat_map(scan::bound).for_each(|name| self.outdate_closures(name));
        Ok(())
    }

    /// Keeps a value for several targets. A list in Python holds its rows, so storing one there leaves the old row as it was.
    fn detach(&mut self, term: Term, targets: &[Expr]) -> Checked<Term> {
        let items = targets.iter().flat_map(|target| match &target.kind {
            ExprKind::Tuple(items) => &items[..],
            _ => &[],
        });
        let stored = items.filter(|item| matches!(item.kind, ExprKind::Subscript(..))).filter_map(root);
        let arrays = stored.filter_map(|name| self.body.names.get(name)?.term()?.array());
        let lists: BTreeSet<Origin> = arrays.filter(|it| it.list.is_some()).flat_map(|it| it.origins.clone()).collect();
        let Term::Tuple(items) = term else { return Ok(self.keep(&term, None)) };
        let copy = |item: Term| match item.array().is_some_and(|row| !row.origins.is_disjoint(&lists)) {
            true => self.copy_of(&item),
            false => Ok(item),
        };
        let items = items.into_iter().map(copy).collect::<Checked<_>>()?;
        Ok(self.keep(&Term::Tuple(items), None))
    }

    /// Binds or stores `term`, which is the value of `source` if that is given.
    pub(super) fn assign(&mut self, target: &'a Expr, term: &Term, source: Option<&'a Expr>) -> Checked<()> {
        let term = &self.at(target.span, |this| match target.kind {
            ExprKind::Name(_) => Ok(term.clone()),
            ExprKind::Tuple(_) | ExprKind::List(_) => this.present(term.clone()),
            _ => this.all_present(term.clone()),
        })?;
        // An earlier target of the same statement may have written what this value views.
        if let (Some(source), Some(array)) = (source, term.if_present().and_then(Term::array)) {
            self.at(source.span, |this| this.refuse_stale(scan::mentions(source), &array.origins))?;
        }
        self.at(target.span, |this| match &target.kind {
            ExprKind::Name(name) => this.bind(name, term).map(|()| this.observe(target.span, term)),
            ExprKind::Tuple(targets)
                if let Some(star) = targets.iter().position(|it| matches!(it.kind, ExprKind::Starred(_))) =>
            {
                let items = term.parts().filter(|items| items.len() + 1 >= targets.len()).ok_or_else(|| {
                    this.error(format!(
                        "a `*` takes the rest of a tuple of {} or more, but this is {term}",
                        targets.len() - 1
                    ))
                })?;
                let (before, later) = items.split_at(star);
                let (rest, after) = later.split_at(items.len() + 1 - targets.len());
                let items = [before, &[Term::Tuple(rest.into())], after].concat();
                targets.iter().zip(&items).try_for_each(|(target, item)| this.assign(target, item, source))
            }
            // Python makes a list of the rest. Where we cannot, the name is left without a value.
            ExprKind::Starred(name) => {
                let rest = term.parts().unwrap_or_default();
                if this.quietly(|this| this.list(rest)).is_none() || rest.iter().any(|item| item.rank() > 0) {
                    let reason = || Binding::Conflict("a list that is empty, or holds more than numbers".into());
                    this.body.names.extend(scan::bound(name).into_iter().map(|name| (name, reason())));
                    return Ok(());
                }
                this.list(rest).and_then(|rest| this.assign(name, &rest, source))
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = this.unpack(term, targets.len())?;
                targets.iter().zip(&items).try_for_each(|(target, item)| this.assign(target, item, source))
            }
            _ => {
                let place = this.place(target, false)?;
                let term = match term {
                    Term::Tuple(items) | Term::Record(_, items) if place.array.list.is_none() => this.list(items)?,
                    _ => this.cast_for(&place.array, term, Writing::Assigned)?,
                };
                this.store(&place, &term, source)
            }
        })
    }

    fn unpack(&mut self, term: &Term, count: usize) -> Checked<Vec<Term>> {
        self.refuse_number_for_array("unpacking", term)?;
        match term {
            Term::Tuple(items) | Term::Record(_, items) if items.len() == count => Ok(items.clone()),
            _ if term.forms().iter().any(|form| form.rank > 0) => {
                let sequence = self.sequence_of(term.clone())?;
                let (length, wanted) = (self.operand(&sequence.length)?, self.operand(&Term::int(count as i64))?);
                self.push(StmtKind::SameSize(length.local, wanted.local));
                (0..count as i64).map(|n| self.operand(&Term::int(n)).and_then(|n| self.item(&sequence, &n))).collect()
            }
            _ => Err(self.error(format!("{term} cannot be unpacked into {count} names")).into()),
        }
    }

    fn bind(&mut self, name: &'a str, term: &Term) -> Checked<()> {
        if self.body.kernel.as_ref().is_some_and(|kernel| kernel.inouts.iter().any(|inout| inout == name)) {
            let message = format!("assigning to `{name}` would not update the caller's array");
            return self.refuse(message, format!("write `{name}[...] = value`"));
        }
        let mut term = self.keep(term, Some(name)).map(&mut |operand| self.sole_view(name, operand));
        if self.body.stored.contains(name) {
            term = term.without_array_ranges();
        }
        if self.grows(name) {
            term = self.with_room(name, &term)?;
        }
        self.body.names.insert(name, Binding::new(term));
        self.outdate_closures(name);
        Ok(())
    }

    /// Marks where arrays get a name, and so may be read again later.
    pub(super) fn keep(&mut self, term: &Term, name: Option<&str>) -> Term {
        term.map(&mut |operand| {
            let local = match operand.rank {
                0 => operand.local,
                rank => self.emit(operand.number, rank, tree::Expr::Keep(operand.local)).local,
            };
            let info = &mut self.locals[local.0 as usize];
            info.name = info.name.take().or(name.map(str::to_string));
            Operand { local, origins: self.kept_origins(operand), ..operand.clone() }
        })
    }

    /// `target op= value`
    pub(super) fn update(&mut self, target: &'a Expr, op: BinaryOp, source: &'a Expr) -> Checked<()> {
        if let ExprKind::Name(name) = &target.kind
            && !matches!(self.body.names.get(name.as_str()), Some(Binding::Cell(_)))
            && let old = self.value(target)?
            && old.rank() == 0
        {
            let value = self.value(source)?;
            let new = self.each_case(&[old], &mut |this, old| {
                let new = if old[0].truth().is_some() {
                    this.operate(op, &old[0], &value)
                } else {
                    this.binary(op, &old[0], &value)
                }?;
                old[0].array().map_or(Ok(new.clone()), |array| this.replace(name, array, &new))
            })?;
            return self.bind(name, &new);
        }
        if let Some(value) = self.unmasked_value(target, Some(op), source) {
            return self.store_unmasked(target, Some(op), &value?);
        }
        let place = self.at(target.span, |this| this.place(target, true))?;
        let old = self.view(&place.array, place.indices.clone());
        let old = match &place.picks {
            Some(picks) => self.pick(&old, picks)?,
            None => self.as_item(&place.array, old)?,
        };
        let value = self.value(source)?;
        if old.is_list() {
            // A list extends itself by any sequence, and NumPy would put an array in its place.
            let list = old.array().and_then(|old| old.list);
            let extension = value.map(&mut |operand| Operand { list, ..operand.clone() });
            self.refuse_list_arithmetic(op, &[old, extension])?;
            return self.refuse(format!("`{}=` does not update a list in place", op.symbol()), MAKE_ARRAY);
        }
        let new = self.binary(op, &old, &value)?;
        let new =
            self.cast_for(&place.array, &new, if old.rank() == 0 { Writing::Assigned } else { Writing::InPlace })?;
        self.store(&place, &new, Some(source).filter(|_| op != BinaryOp::MatMul))
    }

    /// Stores through a mask what [`Self::unmasked_value`] gave.
    fn store_unmasked(&mut self, target: &'a Expr, op: Option<BinaryOp>, value: &Term) -> Checked<()> {
        self.at(target.span, |this| {
            let mut place = this.place(target, op.is_some())?;
            let Some(Picks::Mask(mask)) = place.picks.take() else { unreachable!("it was found to be a mask") };
            let old = Term::from(place.array.clone());
            let new = op.map_or(Ok(value.clone()), |op| this.binary(op, &old, value))?;
            let new = this.cast_for(&place.array, &new, op.map_or(Writing::Assigned, |_| Writing::InPlace))?;
            let new = this.convert_to_store(&new, place.array.number, &format!("`{}` holds", place.name))?;
            let merged = this.merged_by_mask(old, mask.into(), new.into())?;
            this.store(&place, &merged, None)
        })
    }

    /// Stands for an update in place of a name that is an array on only some paths: a new array takes the old one's name.
    fn replace(&mut self, name: &str, old: &Operand, new: &Term) -> Checked<Term> {
        if old.list.is_some() || !old.origins.iter().all(|origin| origin.is_made()) {
            let message =
                format!("`{name}` may be a list, or an array that was not made here, and this would change it");
            return self.refuse(message, format!("write `{name} = {name} + ...`, or start from a `copy`"));
        }
        self.outdate_others(name, &old.origins);
        let new = self.cast_for(old, new, Writing::InPlace)?;
        Ok(self.convert_to_store(&new, old.number, &format!("`{name}` holds"))?.into())
    }
}
