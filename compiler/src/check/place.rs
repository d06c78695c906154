//! The parts of arrays and lists that a statement writes.

use std::collections::BTreeSet;

use super::flow::Binding;
use super::list::{Items, List};
use super::pick::Picks;
use super::scan::root;
use super::term::{Operand, Origin, Term};
use super::tree::{Index, StmtKind};
use super::{Checked, Checker, scan};
use crate::syntax::ast::{Expr, ExprKind};

/// Part of an array that is about to be written.
pub(super) struct Place<'a> {
    /// The name that it is reached through.
    pub name: &'a str,
    pub array: Operand,
    pub indices: Vec<Index>,
    pub picks: Option<Picks>,
    /// It is a place in a list, so a store leaves the row that was there as it is.
    rebinds: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn place(&mut self, target: &'a Expr, updates: bool) -> Checked<Place<'a>> {
        let (whole, subscript) = match &target.kind {
            ExprKind::Subscript(array, indices) => (&**array, &indices[..]),
            _ => (target, &[][..]),
        };
        let Some(name) = root(whole) else {
            return self.refuse("this cannot be assigned to", "give the array a name, and assign to its elements");
        };
        if let Some(Binding::Cell(cell)) = self.body.names.get(name).cloned() {
            if !matches!(whole.kind, ExprKind::Name(_))
                || !matches!(subscript, [] | [Expr { kind: ExprKind::Ellipsis, .. }])
            {
                return self
                    .refuse(format!("`{name}` has no dimensions to index"), format!("write `{name}[...] = value`"));
            }
            self.outdate_closures(name);
            let first = self.operand(&Term::int(0))?;
            return Ok(Place {
                name,
                array: cell,
                indices: vec![Index::Trusted(first.local)],
                picks: None,
                rebinds: false,
            });
        }
        let term = self.value(whole).and_then(|term| self.without_numbers(term))?;
        self.refuse_number_for_array("a store", &term)?;
        let Some(array) = term.array().cloned() else {
            if term.mixed().is_some_and(|mixed| mixed.has_arrays()) {
                return self
                    .refuse(format!("`{name}` is {term}"), "cast it to one dtype on every path, to write to it");
            }
            let help = "only arrays are written in place, and a kernel's parameter that has `inout` before its type";
            return self.refuse(format!("`{name}` is {term}, which has no elements to assign"), help);
        };
        let named = self.body.names.get(name).and_then(Binding::term).map(Term::origins).unwrap_or_default();
        if let ExprKind::Attribute(_, part) = &whole.kind
            && ["real", "imag"].contains(&&*part.text)
            && self.is_computed(&array)
        {
            let message = format!("`.{}` of a complex array is a copy here, so it cannot be written", part.text);
            return self.refuse(message, "store whole elements, as in `z[i] = complex(re, z[i].imag)`");
        }
        if !named.is_empty() && named.is_disjoint(&array.origins)
            || self.is_computed(&array) && !array.origins.contains(&Origin::Part)
        {
            let help = "an array of indices gives a copy, as does a slice of a list; write one element at a time";
            return self.refuse("this would write to a copy", help);
        }
        let (indices, picks) = self.selection(&array, subscript)?;
        let rebinds =
            array.list.is_some() && !updates && matches!(subscript, [only] if !matches!(only.kind, ExprKind::Ellipsis));
        if !(array.origins.contains(&Origin::Row)
            && rebinds
            && array.rank > 1
            && matches!(whole.kind, ExprKind::Name(_)))
        {
            self.require_writable(&format!("`{name}`"), &array)?;
        }
        Ok(Place { name, array, indices, picks, rebinds })
    }

    pub(super) fn store(&mut self, place: &Place<'a>, value: &Term, source: Option<&'a Expr>) -> Checked<()> {
        let Place { name, array, indices, picks, rebinds } = place;
        if let Some(picks) = picks {
            let view = self.view(array, indices.clone());
            return self.store_picked(name, &view, picks, value);
        }
        let rank = indices.iter().filter(|index| index.keeps_axis()).count();
        let value = &if rank == 0 { value.clone() } else { self.as_one_array(value)? };
        if value.rank() > rank {
            let room = if rank == 0 { "one element".into() } else { format!("{rank} dimensions") };
            return Err(self.error(format!("{value} cannot be stored in {room}")).into());
        }
        let (list, mut origins) = (self.items_after(array, value), array.origins.clone());
        if *rebinds && rank > 0 {
            let part = self.view(array, indices.clone());
            self.keep_length(&part, value)?;
            self.hold_row(&mut origins, if array.rank > 1 { value.origins() } else { BTreeSet::new() });
        }
        if list.is_some() && array.number.is_python_integer() && value.forms().iter().any(|it| it.number.is_inexact()) {
            return self.refuse(
                format!("this is {value}, but `{name}` holds integers"),
                "start the list with floats, like `0.0`",
            );
        }
        self.note_blend(name, array, value);
        let value = self.convert_to_store(value, array.number, &format!("`{name}` holds"))?;
        // Only the writer's name shows a list's new row, or the new types of its items.
        let changes_list = *rebinds && array.rank > 1 && rank > 0 || list != array.list.map(|list| list.items);
        let viewers = if changes_list { self.change_list(place, list, &origins)? } else { self.note_write(array) };
        let may_overlap = source.is_none_or(|source| scan::mentions(source).iter().any(|it| viewers.contains(it)));
        self.push(StmtKind::Store { array: array.local, indices: indices.clone(), value: value.local, may_overlap });
        Ok(())
    }

    /// Gives a list's name the types of its `items` and its `origins` after a store, and gives all the names for it.
    fn change_list(
        &mut self,
        place: &Place<'a>,
        items: Option<Items>,
        origins: &BTreeSet<Origin>,
    ) -> Checked<BTreeSet<&'a str>> {
        let Place { name, array, rebinds, .. } = place;
        let replaces_row = *rebinds && array.origins.contains(&Origin::Row);
        if !replaces_row && array.origins.iter().any(|origin| matches!(origin, Origin::Parameter(_))) {
            let message =
                format!("`{name}` is the caller's list, and this would replace a row or change the type of an item");
            return self.refuse(message, "pass an array, like `zeros(n, dtype)`");
        }
        let written = if replaces_row { [Origin::Row].into() } else { array.origins.clone() };
        let viewers = self.outdate_others(name, &written);
        self.body.written.push(written);
        self.mark_written(array.local);
        if let Some(Binding::Bound { term, .. }) = self.body.names.get_mut(name) {
            *term = term.without_array_ranges().map(&mut |own| {
                let changed = |own: List| List { items: items.map_or(own.items, |new| new.union(own.items)), ..own };
                let mut own = Operand { list: own.list.map(changed), ..own.clone() };
                own.origins.extend(origins.iter().filter(|_| own.rank > 0 && origins.contains(&Origin::Row)));
                own
            });
        }
        Ok(viewers)
    }
}
