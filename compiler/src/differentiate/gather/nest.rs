//! Builds the nest that some sites move to.

use smallvec::smallvec;

use super::Gatherer;
use super::plan::{Group, forms};
use super::slice::{Site, Slice, Source};
use crate::differentiate::layout::turns;
use crate::ir::*;

type Range = (Value, Value);

struct Nest<'a> {
    group: &'a Group<'a>,
    loops: Vec<&'a For>,
    ranges: Vec<Range>,
    /// The owners go through the indices of their axes, from which each term works out their own.
    is_shifted: bool,
    /// Whether loads of stages are frozen.
    is_frozen: bool,
}

impl<'a> Gatherer<'a> {
    pub(super) fn nest(&mut self, top: &'a Stmt, group: &'a Group<'a>, is_frozen: bool) {
        let (function, site) = (self.r.old, &group.members[0].0);
        let (loops, place) = (site.loops(), std::mem::replace(&mut self.r.b.place, function.place(site.stmt())));
        let range = |it: &&For| [it.start, it.end].map(|bound| self.layout.foresee(&mut self.r, bound, top)).into();
        let ranges: Vec<Range> = loops.iter().map(range).collect();
        let has_taps = |form: &Linear| group.roles.summed.iter().any(|&n| form.coefficient(loops[n].index()) != 0);
        let is_shifted = forms(function, site.at).iter().any(has_taps)
            || group.members.iter().any(|(other, _)| forms(function, other.at) != forms(function, site.at));
        let mut conditions = Values::from_iter(ranges.iter().map(|it| self.r.b.compare(Compare::Lt, it.0, it.1)));
        for (condition, holds) in self.outer_conditions(group) {
            let condition = self.r.get(condition);
            conditions.push(if holds { condition } else { self.r.b.not(condition) });
        }
        let nest = Nest { group, loops, ranges, is_shifted, is_frozen };
        self.under(&conditions, &mut |this| this.ordered(&nest, &group.roles.ordered));
        self.r.b.place = place;
    }

    /// The conditions from outside that every site is under.
    fn outer_conditions(&self, group: &Group<'a>) -> Vec<(Value, bool)> {
        let of = |site: &Site<'_>| Vec::from_iter((0..site.steps.len()).filter_map(|step| site.condition(step)));
        let is_common = |it: &(Value, bool)| {
            group.members.iter().all(|(site, _)| self.layout.precedes(it.0, site.top) && of(site).contains(it))
        };
        of(&group.members[0].0).into_iter().filter(is_common).collect()
    }

    /// One guard for each condition, so that each is a fact inside.
    fn under(&mut self, conditions: &[Value], body: &mut dyn FnMut(&mut Self)) {
        match conditions {
            [] => body(self),
            [first, rest @ ..] => self.only_if(*first, |this| this.under(rest, body)),
        }
    }

    fn ordered(&mut self, nest: &Nest<'a>, loops: &[usize]) {
        let Some((&n, rest)) = loops.split_first() else { return self.owners(nest, &[]) };
        self.each(nest.ranges[n], LoopKind::sequential(self.r.b.place), |this, index| {
            this.r.set(nest.loops[n].index(), index);
            this.ordered(nest, rest);
        });
    }

    fn owners(&mut self, nest: &Nest<'a>, outer: &[Value]) {
        let Some(&(n, axis)) = nest.group.roles.owners.get(outer.len()) else { return self.element(nest, outer) };
        let range = if nest.is_shifted { self.extent(nest, axis) } else { nest.ranges[n] };
        self.each(range, LoopKind::map(self.r.b.place), |this, index| {
            this.r.set(nest.loops[n].index(), index);
            this.owners(nest, &[outer, &[index]].concat());
        });
    }

    /// The indices into an axis that some site comes to.
    fn extent(&mut self, nest: &Nest<'a>, axis: usize) -> Range {
        let mut all = Vec::from_iter(nest.group.members.iter().map(|it| forms(self.r.old, it.0.at).swap_remove(axis)));
        all.sort_by_key(|form| form.constant);
        let mut end = |form: &Linear, is_upper: bool| {
            for n in (0..nest.loops.len()).filter(|n| !nest.group.roles.ordered.contains(n)) {
                let (index, (first, end)) = (nest.loops[n].index(), nest.ranges[n]);
                let last = self.r.b.with_constant(Binary::Sub, end, 1);
                self.r.set(index, if (form.coefficient(index) > 0) == is_upper { last } else { first });
            }
            self.value_of(&form.clone().offset(is_upper.into()))
        };
        (end(&all[0], false), end(&all[all.len() - 1], true))
    }

    fn value_of(&mut self, old: &Linear) -> Value {
        let mut form = Linear::default().offset(old.constant);
        for &(atom, coefficient) in &old.terms {
            let copy = self.r.get(atom);
            form = form.plus(coefficient, &Linear::wrapping(&self.r.b, copy));
        }
        form.build(&mut self.r.b)
    }

    /// Adds to the element at which the owners are.
    fn element(&mut self, nest: &Nest<'a>, owned: &[Value]) {
        let (function, roles, (site, slice)) = (self.r.old, &nest.group.roles, &nest.group.members[0]);
        let add = |this: &mut Self, value: Value, indices: &[Value]| {
            let (array, before) = match this.expanded.get(&site.at.base) {
                Some(kept) => (kept.array, turns(&mut this.r, &kept.loops)),
                None => (this.r.get(site.at.base), Values::new()),
            };
            let at = this.r.b.element(array, &[&before[..], indices].concat());
            this.r.b.store(value, Access { accumulates: Some(Binary::Add), ..at });
            Values::new()
        };
        if !roles.is_affine {
            self.through(nest, (site, slice), 0, &[], &mut |this| {
                let (value, indices) = (this.r.get(site.value), this.r.get_all(function.indices(site.at)));
                add(this, value, &indices)
            });
            return;
        }
        let mut indices = Values::new();
        for (axis, form) in forms(function, site.at).iter().enumerate() {
            let own = roles.owners.iter().position(|owner| owner.1 == axis).filter(|_| nest.is_shifted);
            indices.push(own.map_or_else(|| self.value_of(form), |k| owned[k]));
        }
        let total = self.total(nest, &roles.summed, owned);
        // Where a condition skips every term, the element may not exist.
        let branches = |site: &Site<'_>| (0..site.steps.len()).filter_map(|step| site.condition(step)).count();
        let is_certain = nest.group.members.iter().all(|it| branches(&it.0) == self.outer_conditions(nest.group).len());
        let mut conditions = Values::new();
        for (&index, &size) in indices.iter().zip(function.shape(site.at.base)).filter(|_| !is_certain) {
            let size = self.r.get(size);
            conditions.push(self.r.b.compare(Compare::Within, index, size));
        }
        self.under(&conditions, &mut |this| drop(add(this, total, &indices)));
    }

    fn total(&mut self, nest: &Nest<'a>, summed: &[usize], owned: &[Value]) -> Value {
        let zero = self.r.b.constant(self.r.old.ty(nest.group.members[0].0.value), 0);
        let Some((&n, rest)) = summed.split_first() else {
            let terms = Values::from_iter(nest.group.members.iter().map(|it| self.term(nest, it, owned, zero)));
            return terms.into_iter().reduce(|total, term| self.r.b.add(total, term)).unwrap_or(zero);
        };
        let order = match nest.group.roles.owners.len() {
            2.. => Order::Product,
            1 if nest.group.roles.owners[0].0 > n || nest.is_shifted => Order::Axis,
            _ => Order::Line,
        };
        let kind = LoopKind::new(Construct::Reduce { combine: vec![Binary::Add], order }, self.r.b.place);
        self.for_nonempty((nest.ranges[n].0, nest.ranges[n].1, 1), kind, &[zero], |this, index, total| {
            this.r.set(nest.loops[n].index(), index);
            let term = this.total(nest, rest, owned);
            smallvec![this.r.b.add(total[0], term)]
        })[0]
    }

    /// What one site adds here, which is nothing if none of its iterations comes to this element.
    fn term(&mut self, nest: &Nest<'a>, (site, slice): &(Site<'a>, Slice<'a>), owned: &[Value], zero: Value) -> Value {
        let (forms, mut conditions) = (forms(self.r.old, site.at), Values::new());
        for (&(n, axis), &position) in nest.group.roles.owners.iter().zip(owned).filter(|_| nest.is_shifted) {
            let (own, (start, end)) = (nest.loops[n].index(), nest.ranges[n]);
            let rest = self.value_of(&forms[axis].clone().minus(&Linear::atom(own)));
            let index = self.r.b.sub(position, rest);
            conditions.extend([self.r.b.compare(Compare::Le, start, index), self.r.b.compare(Compare::Lt, index, end)]);
            self.r.set(own, index);
        }
        let exists = self.r.b.all_of(conditions);
        self.when(exists, &[zero], |this| {
            this.through(nest, (site, slice), 0, &[zero], &mut |this| smallvec![this.r.get(site.value)])
        })[0]
    }

    /// Computes a slice from a step on, and gives what `end` does, or `skipped` if a condition fails on the way.
    fn through(
        &mut self,
        nest: &Nest<'a>,
        (site, slice): (&Site<'a>, &Slice<'a>),
        step: usize,
        skipped: &[Value],
        end: &mut dyn FnMut(&mut Self) -> Values,
    ) -> Values {
        let Some(parts) = slice.parts.get(step) else { return end(self) };
        for &(stmt, source) in parts {
            match (source, stmt) {
                (Source::Staged, _) => stmt.results().iter().for_each(|&result| self.recall(result, nest.is_frozen)),
                (_, Stmt::Load(value, at)) => self.load(*value, at),
                _ => {
                    // What the loops further out keep, they have kept already.
                    let stages = std::mem::take(&mut self.stages);
                    self.statements(std::slice::from_ref(stmt));
                    self.stages = stages;
                }
            }
        }
        let mut rest = |this: &mut Self| this.through(nest, (site, slice), step + 1, skipped, end);
        let Some((condition, holds)) =
            site.condition(step).filter(|it| !self.outer_conditions(nest.group).contains(it))
        else {
            return rest(self);
        };
        let condition = self.r.get(condition);
        let condition = if holds { condition } else { self.r.b.not(condition) };
        self.when(condition, skipped, rest)
    }

    fn recall(&mut self, value: Value, frozen: bool) {
        let (kept, scalar) = (self.stages[&value].last().expect("it is staged"), self.r.old.ty(value).scalar);
        let (turns, b) = (turns(&mut self.r, &kept.loops), &mut self.r.b);
        let copy = if frozen { b.read_frozen(scalar, kept.array, &turns) } else { b.read(scalar, kept.array, &turns) };
        self.r.set(value, copy);
    }
}
