//! Lists that grow and shrink. A name that the body calls `append` or `pop` on stands for part of a larger array.
//!
//! That array has one type throughout, so a body is checked again whenever an item shows that it needs a wider one.

use std::collections::{BTreeMap, BTreeSet};

use kernelrt::spec::FaultKind;

use super::flow::Binding;
use super::form::{self, Form};
use super::list::{Items, List, item_number, leaves};
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Origin, Term};
use super::tree::{Bound, Expr as Typed, Index, StmtKind};
use super::{Checked, Checker, scan};
use crate::ir::{Binary, Op};
use crate::syntax::ast::{CompareOp, Expr};

/// What a body knows of its lists that grow.
#[derive(Default)]
pub(super) struct Growth<'a> {
    pub names: BTreeSet<&'a str>,
    /// What each has been seen to hold: in earlier checks of the body, and by now.
    assumed: BTreeMap<&'a str, Held>,
    seen: BTreeMap<&'a str, Held>,
    /// A `[]` may stand here, since such a name is being assigned.
    pub allows_empty: bool,
    /// The arrays that stand for a `[]`.
    empty: BTreeSet<Origin>,
}

impl Growth<'_> {
    /// Assumes what has been seen, and gives whether any of that was new.
    pub fn learn(&mut self) -> bool {
        std::mem::replace(&mut self.assumed, self.seen.clone()) != self.seen
    }
}

#[derive(Clone, PartialEq)]
struct Held {
    leaves: Vec<Form>,
    rank: usize,
    list: List,
}

/// The items are `room[start:stop]`.
struct Growing {
    room: Operand,
    start: Operand,
    stop: Operand,
}

impl From<Growing> for Term {
    fn from(Growing { room, start, stop }: Growing) -> Term {
        let position = |it: Operand| Operand { range: Range::SIZE, ..it }.into();
        Term::Growing(vec![
            Operand { range: Range::of(room.number.dtype), ..room }.into(),
            position(start),
            position(stop),
        ])
    }
}

impl Growing {
    /// Whether an array of these origins may be part of it, and not just an array that it holds as a row.
    fn has(&self, origins: &BTreeSet<Origin>) -> bool {
        self.room.origins.intersection(origins).any(|origin| origin.is_made())
            && (origins.contains(&Origin::Row) || !self.room.origins.contains(&Origin::Row))
    }
}

impl Term {
    fn growing(&self) -> Option<Growing> {
        let Term::Growing(parts) = self else { return None };
        let [Term::Value(room), Term::Value(start), Term::Value(stop)] = &parts[..] else { return None };
        Some(Growing { room: room.clone(), start: start.clone(), stop: stop.clone() })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn grows(&self, name: &str) -> bool {
        self.body.growth.names.contains(name)
    }

    /// `[]`, whose type comes from what is appended.
    pub(super) fn empty_list(&mut self) -> Checked<Term> {
        if !self.body.growth.allows_empty {
            return self.refuse(
                "an empty list has no dtype",
                "assign it to a name and call its `.append(x)`, or write `empty(0, dtype)`; a list's rows cannot grow",
            );
        }
        let list = self.no_items(Number::INT, 1, List::new(1, Items::Alike))?;
        self.body.growth.empty.extend(&list.origins);
        Ok(list.into())
    }

    fn no_items(&mut self, number: Number, rank: usize, list: List) -> Checked<Operand> {
        let (zero, value) = (self.operand(&Term::int(0))?.local, self.convert(&Term::int(0), number)?.local);
        Ok(Operand {
            list: Some(list),
            ..self.emit(number, rank, Typed::Fill { shape: vec![zero; rank], value, is_unread: false })
        })
    }

    /// What a name that grows is bound to for a value. Anything but a list that the body made stays as it is.
    pub(super) fn with_room(&mut self, name: &'a str, term: &Term) -> Checked<Term> {
        let is_own = |it: &&Operand| it.origins.iter().all(|it| it.is_made()) || it.origins.contains(&Origin::Row);
        let Some(given) = term.array().filter(|it| it.list.is_some()).filter(is_own) else { return Ok(term.clone()) };
        let is_empty = given.origins.is_subset(&self.body.growth.empty);
        let fits = is_empty || self.note_items(name, given)?;
        let room = match self.body.growth.assumed.get(name).filter(|_| fits).cloned() {
            Some(held) if is_empty => self.no_items(item_number(&held.leaves), held.rank, held.list)?,
            Some(held) => Operand { list: Some(held.list), ..self.convert(term, item_number(&held.leaves))? },
            None => given.clone(),
        };
        // Two names that both grow could not stay one list.
        self.outdate_where(|other| {
            other.growing().is_some_and(|it| it.room.rank == given.rank) && other.views(&given.origins)
        });
        let copy = self.copy_of(&room.into()).map(|copy| self.keep(&copy, Some(name)))?;
        let mut room = self.operand(&copy)?;
        room.origins.extend(&given.origins);
        self.mark_written(room.local);
        let (start, stop) = (self.operand(&Term::int(0))?, self.size(&room, 0));
        Ok(Growing { room, start, stop }.into())
    }

    /// Widens what a list holds to the items of another. It gives whether the list was assumed to hold them.
    fn note_items(&mut self, name: &'a str, items: &Operand) -> Checked<bool> {
        let (term, Growth { assumed, seen, .. }) = (Term::from(items.clone()), &mut self.body.growth);
        let own = Held { leaves: leaves([&term]), rank: items.rank, list: items.list.expect("it is a list") };
        let held = seen.entry(name).or_insert(own.clone());
        // Until a list has a type, its later items may come from what stands in for its earlier ones.
        if !assumed.contains_key(name) {
            return Ok(false);
        } else if held.rank != own.rank {
            let message =
                format!("`{name}` is a list of {} dimensions, and this would give it {}", held.rank, own.rank);
            return self.refuse(message, "give all its items the same dimensions");
        }
        let known = held.leaves.clone();
        held.leaves = form::merge(known.iter().copied().chain(own.leaves), Some(&known));
        held.list = held.list.union(own.list);
        held.list.items = held.list.items.union(Items::of(&held.leaves));
        Ok(assumed[name] == *held)
    }

    /// The list that a name stands for.
    pub(super) fn items_of(&mut self, term: Term) -> Term {
        let Some(Growing { room, start, stop }) = term.growing() else { return term };
        let [start, stop] = [start, stop].map(|it| Some(Bound { value: it.local, from_end: false }));
        let mut indices = vec![Index::Slice { start, stop, step: None }];
        indices.resize(room.rank, Index::ALL);
        self.view(&room, indices).into()
    }

    /// An expression that may be a call of `append` or `pop`. Those change a name, so no other expression can hold one.
    pub(super) fn changing_lists(&mut self, expr: &'a Expr) -> Checked<Term> {
        let call = scan::list_call(expr).filter(|(name, ..)| self.grows(name));
        let Some((name, method, arguments)) = call else { return self.object(expr) };
        if !self.name(name)?.is_list() {
            return self.object(expr);
        }
        self.at(expr.span, |this| match (method, arguments) {
            ("append", [item]) => {
                let item = this.changing_lists(item).and_then(|item| this.as_value(item))?;
                this.append(name, item)
            }
            ("pop", []) => this.pop(name, false),
            ("pop", [index]) if let Some(end @ (-1 | 0)) = this.value(index)?.constant_integer() => {
                this.pop(name, end == 0)
            }
            _ => this.refuse(
                format!("`{method}` cannot take these arguments"),
                "a list has `.append(x)`, `.pop()` and `.pop(0)`; to leave out another item, join two slices",
            ),
        })
    }

    fn growing(&mut self, name: &'a str) -> Checked<Growing> {
        self.name(name)?;
        let Some(list) = self.body.names.get(name).and_then(Binding::term).and_then(Term::growing) else {
            let message = format!("`{name}` is a list that this function did not make, so its length is fixed");
            return self.refuse(message, "make a new list, and return it");
        };
        if self.body.iterated.iter().any(|origins| list.has(&origins.iter().copied().collect())) {
            return self.refuse(format!("a `for` is going through `{name}`"), "write a `while` loop, with an index");
        }
        Ok(list)
    }

    fn append(&mut self, name: &'a str, item: Term) -> Checked<Term> {
        let (list, one) = (self.growing(name)?, self.list(&[item]).and_then(|one| self.operand(&one))?);
        let is_first_shared = one.origins.contains(&Origin::Row) && !list.room.origins.contains(&Origin::Row);
        self.changes(name, &list, &|other| other.list.is_some() || is_first_shared);
        let Growing { mut room, start, stop } = list;
        room.origins.extend(one.origins.iter().filter(|_| one.origins.contains(&Origin::Row)));
        if !self.note_items(name, &one)? || room.rank != one.rank {
            return Ok(Term::None);
        }
        let one = self.convert(&one.into(), room.number)?;
        let (one, zero) = (self.keep(&one.into(), None), self.operand(&Term::int(0))?);
        let (one, capacity) = (self.operand(&one)?, self.size(&room, 0));
        let item = self.element(&one, std::slice::from_ref(&zero));
        let is_full = self.compare(CompareOp::Equal, &stop.clone().into(), &capacity.into())?;
        let before = Term::from(Growing { room: room.clone(), start: start.clone(), stop: stop.clone() });
        let after = self.choose(&is_full, |this, is_full| {
            if !is_full {
                return Ok(before.clone());
            }
            let items = this.items_of(before.clone());
            let [items, one] = [this.operand(&items)?, one.clone()].map(|it| Operand { list: None, ..it });
            let (count, larger) = (this.size(&items, 0), this.call_library("with_room", &[items.into(), one.into()])?);
            let larger = this.keep(&larger, Some(name));
            let larger = Operand { number: room.number, list: room.list, ..this.operand(&larger)? };
            this.mark_written(larger.local);
            Ok(Growing { room: larger, start: zero.clone(), stop: count }.into())
        })?;
        let Growing { room: larger, start, stop } = after.growing().expect("both paths have one");
        room = Operand { origins: room.origins, ..larger };
        let mut indices = vec![Index::Trusted(stop.local)];
        indices.resize(room.rank, Index::ALL);
        if room.rank > 1 {
            let row = self.view(&room, indices.clone());
            self.keep_length(&row, &item.clone().into())?;
        }
        self.mark_written(room.local);
        self.push(StmtKind::Store { array: room.local, indices, value: item.local, may_overlap: false });
        let stop = self.step(&stop, Binary::Add)?;
        self.body.names.insert(name, Binding::new(Growing { room, start, stop }));
        Ok(Term::None)
    }

    fn pop(&mut self, name: &'a str, is_first: bool) -> Checked<Term> {
        let list = self.growing(name)?;
        self.changes(name, &list, &|_| true);
        let Growing { room, mut start, mut stop } = list;
        let has_any = self.compare(CompareOp::Less, &start.clone().into(), &stop.clone().into())?;
        self.require(&has_any, FaultKind::Index, "pop from an empty list", &[])?;
        let position = if is_first { start.clone() } else { self.step(&stop, Binary::Sub)? };
        (start, stop) = if is_first { (self.step(&start, Binary::Add)?, stop) } else { (start, position.clone()) };
        let item = self.element(&room, &[position]);
        let mut item = self.as_item(&room, item)?;
        // A later item will take the row's place.
        if item.rank() > 0 {
            item = self.copy_of(&item)?;
        }
        if let (Term::Value(row @ Operand { rank: 1.., .. }), true) = (&mut item, room.origins.contains(&Origin::Row)) {
            row.origins.extend(room.origins.iter().map(|&it| if it == Origin::Row { Origin::Part } else { it }));
        }
        self.body.names.insert(name, Binding::new(Growing { room, start, stop }));
        Ok(item)
    }

    fn step(&mut self, position: &Operand, op: Binary) -> Checked<Operand> {
        let one = self.operand(&Term::int(1))?;
        Ok(self.primitive(Number::INT, Op::Binary(op), &[position, &one]))
    }

    /// Notes a change to a list. The lists that hold it cannot be used after that, nor can the parts of it that `miss` it.
    fn changes(&mut self, name: &str, list: &Growing, miss: &dyn Fn(&Operand) -> bool) {
        self.outdate_where(|other| match other.growing() {
            Some(holder) => holder.room.rank > list.room.rank && list.has(&holder.room.origins),
            None => other.operands().iter().any(|part| miss(part) && list.has(&part.origins)),
        });
        self.outdate_closures(name);
    }

    fn outdate_where(&mut self, is_lost: impl Fn(&Term) -> bool) {
        let lost = self.body.names.iter().filter(|(_, binding)| binding.term().is_some_and(&is_lost));
        Vec::from_iter(lost.map(|(name, _)| *name)).into_iter().for_each(|name| self.outdate(name));
    }
}
