//! Which names see a write to an array. One that is a plain view of the same memory does, as in Python. Any other that
//! shares elements with it in Python holds a copy here, and can no longer be used.

use std::collections::BTreeSet;

use super::flow::Binding;
use super::range::Range;
use super::term::{Operand, Origin, Term};
use super::tree::{Expr, Local};
use super::{Checked, Checker, scan};
use crate::syntax::ast::{self, ExprKind, Stmt};

/// Where an array's elements are. An array that has no entry is computed, and has no place until it is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    /// Where those of another are.
    Of(Local),
    /// In memory of its own, if any view of it is written.
    Kept,
    /// Wherever the caller or an earlier path had them.
    Given,
}

impl<'a> Checker<'a> {
    pub(super) fn note_storage(&mut self, local: Local, expr: &Expr) {
        let storage = match *expr {
            Expr::Subscript(of, _) | Expr::Transpose(of, _) | Expr::Keep(of) if self.storage.contains_key(&of) => {
                Storage::Of(of)
            }
            Expr::Keep(_) => Storage::Kept,
            _ => return,
        };
        if self.locals[local.0 as usize].rank > 0 {
            self.storage.insert(local, storage);
        }
    }

    /// The array that has the elements of this one.
    pub(super) fn base(&self, mut array: Local) -> Option<Local> {
        while let Storage::Of(inner) = *self.storage.get(&array)? {
            array = inner;
        }
        Some(array)
    }

    pub(super) fn is_computed(&self, operand: &Operand) -> bool {
        operand.rank > 0 && !self.storage.contains_key(&operand.local)
    }

    /// The origins that an array has once it is kept. A write to a copy of the caller's elements would be lost.
    pub(super) fn kept_origins(&self, array: &Operand) -> BTreeSet<Origin> {
        let is_callers = array.origins.iter().any(|origin| matches!(origin, Origin::InOut(_) | Origin::Parameter(_)));
        let is_lost = is_callers && self.is_computed(array) && !array.origins.contains(&Origin::Row);
        array.origins.iter().copied().chain(is_lost.then_some(Origin::Part)).collect()
    }

    /// `subject` is followed by why the array is read-only.
    pub(super) fn require_writable(&self, subject: &str, array: &Operand) -> Checked<()> {
        let (what, help) = match self.kept_origins(array).into_iter().rfind(|origin| !origin.is_writable()) {
            None => return Ok(()),
            Some(Origin::Input(_)) => (
                "an input of the kernel or a view of one",
                "put `inout` before the parameter's type, or write to a `copy`",
            ),
            Some(Origin::Part) => (
                "a view that is held as a copy, as `.real` is",
                "write to the array itself, by its indices and slices, or to a `copy` of the view",
            ),
            Some(Origin::Row) => (
                "a list with a row that has another name or place, which would change too",
                "put a `copy` of the row in the list, or make the list an array by a cast",
            ),
            Some(_) => ("a constant or a view of one", "write to a `copy` of it"),
        };
        self.refuse(format!("{subject} is read-only, because it is {what}"), help)
    }

    /// Notes a write to the elements of an array, and gives the names that share any with it.
    pub(super) fn note_write(&mut self, array: &Operand) -> BTreeSet<&'a str> {
        let inputs = array.origins.iter().filter_map(|origin| match *origin {
            Origin::CastOfInput(n) => Some(Origin::Input(n)),
            _ => None,
        });
        let written: BTreeSet<Origin> = array.origins.iter().copied().chain(inputs).collect();
        let (base, viewers) = (self.base(array.local), self.viewers(&written));
        self.mark_written(array.local);
        for &name in &viewers {
            let Binding::Bound { term, stale } = self.body.names[name].clone() else { continue };
            let mut views = term.operands();
            views.retain(|view| !view.origins.is_disjoint(&written));
            if base.is_some() && views.iter().all(|view| self.base(view.local) == base) {
                views.iter().for_each(|view| self.mark_written(view.local));
                self.body.names.insert(name, Binding::Bound { term: term.without_array_ranges(), stale });
            } else {
                self.outdate(name);
            }
        }
        self.body.written.push(written);
        viewers
    }

    pub(super) fn mark_written(&mut self, mut array: Local) {
        self.locals[array.0 as usize].written = true;
        while let Some(&Storage::Of(inner)) = self.storage.get(&array) {
            self.locals[inner.0 as usize].written = true;
            array = inner;
        }
    }

    fn viewers(&self, arrays: &BTreeSet<Origin>) -> BTreeSet<&'a str> {
        let views = |binding: &Binding| binding.term().is_some_and(|term| term.views(arrays));
        self.body.names.iter().filter(|(_, it)| views(it)).map(|(name, _)| *name).collect()
    }

    /// Notes a change that only the writer's name shows, and gives all the names for these arrays.
    pub(super) fn outdate_others(&mut self, writer: &str, written: &BTreeSet<Origin>) -> BTreeSet<&'a str> {
        let viewers = self.viewers(written);
        viewers.iter().filter(|other| **other != writer).for_each(|other| self.outdate(other));
        viewers
    }

    pub(super) fn outdate(&mut self, name: &str) {
        if let Some(Binding::Bound { stale, .. }) = self.body.names.get_mut(name) {
            *stale = Some(self.span);
        }
    }

    /// Notes that a call writes to one of its arguments.
    pub(super) fn write_in_call(&mut self, function: &str, array: &Operand) -> Checked<()> {
        self.require_writable(&format!("`{function}` writes to an argument that"), array)?;
        let Some(base) = self.base(array.local) else {
            self.note_write(array);
            return Ok(());
        };
        if self.body.lambda_start.is_some_and(|start| base < start) {
            let message = format!("`{function}` writes to an array, and the items here are computed in no order");
            return self.refuse(message, "call it in a `for` statement");
        }
        if self.body.waiting_outside > 0 {
            let message = format!("`{function}` writes to an array in the middle of an expression of arrays");
            return self.refuse(message, "call it in a statement of its own");
        }
        self.note_write(array);
        Ok(())
    }

    /// A name that a `for` goes through and also rebinds is carried as memory. The loop must read that same memory.
    pub(super) fn share_with_loop(&mut self, iterable: &'a ast::Expr, body: &[Stmt]) {
        let rebound = scan::assigned(body, false);
        for name in views(iterable).into_iter().filter(|name| rebound.contains(name)) {
            let locals = self.body.names.get(name).and_then(Binding::term).map(Term::locals);
            locals.into_iter().flatten().for_each(|local| self.mark_written(local));
        }
    }

    /// A `for` reads its arrays until it ends, so it must see every write to them.
    pub(super) fn refuse_writes_under(
        &mut self,
        iterable: &'a ast::Expr,
        target: &'a ast::Expr,
        body: &[Stmt],
    ) -> Checked<()> {
        let (items, assigned) = (scan::bound(target), scan::assigned(body, false));
        let outer = self.body.names.iter().filter(|(name, _)| !items.contains(name) && !assigned.contains(*name));
        let live = outer.filter(|(_, binding)| binding.stale().is_none()).filter_map(|(_, binding)| binding.term());
        let live: BTreeSet<Origin> = live.flat_map(Term::origins).collect();
        self.at(iterable.span, |this| this.refuse_stale(views(iterable), &live))
    }

    /// Refuses the writes after the first `earlier` that some arrays of a `for` would miss: they are copies where Python
    /// has views, or their ranges count on what the elements were.
    pub(super) fn refuse_missed_writes(&self, arrays: &[&Term], earlier: usize) -> Checked<()> {
        let is_mark = |origin: &Origin| matches!(origin, Origin::Part | Origin::Row);
        let misses = |array: &Operand| {
            (array.origins.iter().any(is_mark) || array.range != Range::of(array.number.dtype))
                && self.body.written[earlier..].iter().flatten().any(|it| !is_mark(it) && array.origins.contains(it))
        };
        if arrays.iter().flat_map(|term| term.operands()).any(misses) {
            let help = "go through the indices, as in `range(len(x))`, and index the array";
            return self.refuse("this loop writes to the array that it goes through, under another name", help);
        }
        Ok(())
    }

    /// Refuses any of the names that views one of these arrays, if it has not seen a write to that.
    pub(super) fn refuse_stale(&mut self, names: Vec<&'a str>, arrays: &BTreeSet<Origin>) -> Checked<()> {
        let is_stale = |name: &&str| match self.body.names.get(name) {
            Some(Binding::Bound { term, stale }) => stale.is_some() && !term.origins().is_disjoint(arrays),
            _ => false,
        };
        names.into_iter().find(is_stale).map_or(Ok(()), |name| self.name(name).map(drop))
    }
}

impl Origin {
    pub(super) fn is_writable(self) -> bool {
        self.is_made() || matches!(self, Origin::InOut(_) | Origin::CastOfInput(_) | Origin::Parameter(_))
    }
}

/// The names that an iterable may give views of. `zip`, `enumerate` and helpers pass them on.
pub(super) fn views(iterable: &ast::Expr) -> Vec<&str> {
    match &iterable.kind {
        ExprKind::Call { callee, .. } if scan::root(callee) == Some("range") => vec![],
        ExprKind::Call { arguments, .. } => arguments.iter().flat_map(views).collect(),
        _ => scan::root(iterable).into_iter().collect(),
    }
}
