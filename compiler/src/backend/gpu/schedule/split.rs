//! Shares a nest that has too few items to keep a grid busy, if each has a long reduction, as in `v @ m` or the sums of a
//! few columns.
//!
//! A pass of its own comes first, in which each invocation totals a part of one item's terms. The nest then runs as any
//! other, but its reduction only combines those parts.

use kernelrt::spec::{Formula, Shader};

use super::super::memory::Memory;
use super::estimate::Count;
use super::exchange::Column;
use super::team::can_fail;
use super::{LANES, Place, Product, Scheduler, Survey, divide, size};
use crate::array::contraction::Route;
use crate::array::nest::loops_under_guards;
use crate::ir::*;

/// About so many invocations fill a GPU.
const INVOCATIONS: u32 = 1 << 18;
/// An item gets at most so many parts, and each has at least so many terms.
const MOST_PARTS: u32 = 4096;
const FEWEST_TERMS: u32 = 8;

/// The way to the reduction of each item of a nest.
pub(super) struct Reduction<'a> {
    route: Route<'a>,
    guards: Vec<Value>,
    /// Memory is adjacent along it, and not along the nest.
    is_adjacent: bool,
}

impl Reduction<'_> {
    /// A row that would get no more than a workgroup's worth gets a workgroup anyway.
    fn fewest_parts(&self) -> u32 {
        if self.is_adjacent { 2 * LANES } else { 2 }
    }

    fn most_items(&self) -> u32 {
        INVOCATIONS / self.fewest_parts()
    }
}

/// How a call divides that reduction. The counts are `U32`.
#[derive(Clone, Copy)]
pub(super) struct Split {
    /// The reduction's old index.
    pub index: Value,
    /// If not, the rest mean nothing.
    pub is_made: Value,
    pub parts: Value,
    /// In the grid's order of invocations: from one item to the next, and from one part to the next.
    strides: [Value; 2],
    /// Where the first part of the current item is.
    first: Value,
}

impl<'a> Survey<'a> {
    /// The most words of one part.
    pub fn part_words(&self) -> u32 {
        let mut most = 0;
        self.function.body.walk(&mut |stmt| match stmt {
            Stmt::For(it)
                if self.is_shared(stmt)
                    && let Some(reduction) = self.reduction(&self.nest(it)) =>
            {
                most = most.max(self.carried_words(reduction.route.depth));
            }
            _ => {}
        });
        most
    }

    /// 0 for the calls that are sure not to split a nest, and else 1.
    fn may_split(&self, nest: &[&'a For], reduction: &Reduction<'a>) -> Option<Formula> {
        let count = self.lengths(nest)?.into_iter().reduce(|all, length| all * length)?;
        let are_few = (Formula::from(i64::from(reduction.most_items()) + 1) - count).at_least(0).at_most(1);
        Some(self.tiling(nest).map_or(are_few.clone(), |tiling| are_few * tiling.is_in_doubt))
    }

    /// If the items of a nest have only the one loop, or those inside it.
    pub(super) fn reduction(&self, nest: &[&'a For]) -> Option<Reduction<'a>> {
        let (body, is_invariant) = (&nest[nest.len() - 1].body, self.invariants(nest[0]));
        let [steps] = <[_; 1]>::try_from(loops_under_guards(body)).ok()?;
        let route = Route::new(self.function, steps, &nest[0].body.definitions())?;
        let suits = route.depth.kind.is_free()
            && self.is_shared(route.steps.last()?.stmt())
            && route.depth.inits.iter().all(|&init| is_invariant(init))
            && !route.leading().any(|stmt| stmt.contains(&Stmt::is_loop));
        let guards = self.guards(&[nest[0], route.depth]).filter(|_| suits)?;
        Some(Reduction { route, guards, is_adjacent: self.inner_row(nest)?.is_adjacent })
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Makes the first pass, for the calls that gain by it.
    pub(super) fn split(&mut self, stmt: &'a Stmt, nest: &[&'a For], reduction: &Reduction<'a>) -> Split {
        let (Place { lane, lanes, rank, ranks, .. }, depth) = (self.place, reduction.route.depth);
        let ((axes, count), [start, end]) = (self.axes_up_to_limit(nest), self.range(depth));
        let is_tiled = match Product::of(self.survey, nest, true) {
            Some(product) => self.has_use_for_tiles(&product, &axes, ranks),
            None => self.r.b.bool(false),
        };
        let (is_whole, b) = (self.is_whole(), &mut self.r.b);
        let (length, invocations) = (b.sub(end, start), b.mul(ranks, lanes));
        let (is_countable, length) =
            (b.compare_to(Compare::Within, length, Shader::SIZE_LIMIT), b.convert(length, Scalar::U32));
        let most =
            [b.binary(Binary::Quotient, invocations, count), b.with_constant(Binary::Quotient, length, FEWEST_TERMS)];
        let parts = b.min(most[0], most[1]);
        let parts = b.with_constant(Binary::Min, parts, MOST_PARTS);
        let (has_parts, are_few) =
            (b.at_least(parts, reduction.fewest_parts()), b.compare_to(Compare::Le, count, reduction.most_items()));
        let conditions = [has_parts, are_few, b.not(is_tiled), is_whole, is_countable];
        let (is_made, one, skipped) = (b.all_of(conditions), b.integer_like(parts, 1), b.mul(rank, lanes));
        let (own, all) = (b.add(skipped, lane), b.mul(count, parts));
        let has_part = b.compare(Compare::Lt, own, all);
        let (major, minor) = divide(b, own, if reduction.is_adjacent { parts } else { count });
        let (strides, item, part) =
            if reduction.is_adjacent { ([parts, one], major, minor) } else { ([one, count], minor, major) };
        self.name(is_made, "is_split");
        self.name(parts, "parts");

        let total_part = |this: &mut Self| {
            this.pin(&axes, item);
            this.lead_to(nest, &reduction.route);
            let index = |this: &mut Self, term| {
                let term = size(&mut this.r.b, term);
                [this.r.b.add(start, term)][..].into()
            };
            let term = |this: &mut Self, at: &[Value], totals: &[Value]| this.iteration(depth, at[0], totals);
            let totals = this.deal_alone(&[depth], (part, length, parts), index, term);
            this.part_by(own).store(&mut this.r.b, &totals);
            this.unpin(&axes);
            Values::new()
        };
        let total_parts = |this: &mut Self| {
            this.shielded(stmt.contains(&can_fail), |this| {
                this.only_if(has_part, |this| drop(this.assuming(&reduction.guards, &[], total_part)))
            })
        };
        let is_possible = self.survey.may_split(nest, reduction).unwrap_or(1.into());
        self.only_whole(|this| this.optional_pass(is_made, is_possible, stmt, total_parts));
        if let Some(length) = self.survey.length(depth).filter(|_| !reduction.is_adjacent) {
            self.passes.depth = Count::of(length).or(std::mem::take(&mut self.passes.depth));
        }
        Split { index: depth.index(), is_made, parts, strides, first: one }
    }

    /// Copies what an item of a pinned nest does before its reduction, but for its stores.
    fn lead_to(&mut self, nest: &[&'a For], route: &Route<'a>) {
        for (n, it) in nest.iter().enumerate() {
            self.r.set(it.index(), self.pinned[&it.index()]);
            let steps = loops_under_guards(&it.body).into_iter().flatten().filter(|_| n + 1 < nest.len());
            steps.for_each(|step| self.statements(step.before()));
        }
        route.replay(self);
    }

    /// Makes an item the one whose parts the reduction combines.
    pub(super) fn go_to_parts(&mut self, item: Value) {
        if let Some(split) = &mut self.split {
            split.first = self.r.b.mul(item, split.strides[0]);
        }
    }

    /// The totals of a reduction that may have been split. `whole` runs it if it was not.
    pub(super) fn combine_parts(&mut self, it: &'a For, split: Split, mut whole: impl FnMut(&mut Self) -> Values) {
        let (identities, combine) = (self.r.get_all(&it.inits), it.kind.combine());
        let part = |this: &mut Self, n: Value| {
            let distance = this.r.b.mul(n, split.strides[1]);
            let invocation = this.r.b.add(split.first, distance);
            this.part_by(invocation)
        };
        let totals = self.either(split.is_made, false, |this, is_made| match (is_made, this.team) {
            (false, _) => whole(this),
            (true, super::Team::Workgroup) => this.gather(combine, &identities, split.parts, part),
            (true, _) => {
                let items = (this.word(0), split.parts, this.word(1));
                this.fold(items, combine, &identities, part)
            }
        });
        self.r.set_all(&it.results, &totals);
    }

    /// The totals that one of the position's invocations leaves.
    fn part_by(&mut self, invocation: Value) -> Column {
        let (Place { lanes, ranks, .. }, origin) = (self.place, self.grid().parts);
        Column { memory: Memory::Scratch, first: self.r.b.add(origin, invocation), pitch: self.r.b.mul(ranks, lanes) }
    }
}
