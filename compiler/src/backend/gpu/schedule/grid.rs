//! Runs a position on many workgroups. They cannot wait for each other, so each loop that they share is a *pass* of its
//! own, and the host dispatches the same entry point once for each.
//!
//! Every dispatch goes through the code between the passes, and counts those that it meets. It skips the earlier ones,
//! whose results are in the position's *state*, and ends with its own. A loop around passes keeps its carried values
//! there too, so a dispatch takes it up at the latest iteration. A dispatch reads the state and the partial results
//! that the one before wrote, and writes the other copy of each.

use kernelrt::spec::Formula;

use super::super::memory::{Dispatch, Memory, word_count};
use super::estimate::Count;
use super::exchange::Column;
use super::{LANES, Place, Scheduler, Team, size};
use crate::ir::*;

pub(in super::super) const STATE_WORDS: u32 = 128;

/// What is known of the passes so far.
#[derive(Default)]
pub(in super::super) struct Passes {
    /// The most that a call runs.
    count: Count,
    /// The slots of the largest, and those of the busiest invocation in any.
    pub work: Count,
    pub steps: Count,
    /// The length of the longest reduction that it [splits](super::split), and that a workgroup would not share.
    pub depth: Count,
    /// The most turns of each loop around here.
    around: Vec<Count>,
    state_words: u32,
    /// A check follows the last pass, and needs another.
    pub(super) has_late_check: bool,
    shares_a_loop: bool,
}

impl Passes {
    pub fn count(&self) -> Formula {
        (self.count.formula() + i64::from(self.has_late_check)).at_least(1)
    }

    /// False if a grid would be no use, or has too much to keep.
    pub(super) fn are_possible(&self) -> bool {
        self.shares_a_loop && self.state_words <= STATE_WORDS
    }
}

/// Where a position's workgroups leave things for each other. Each pair is what is read, and what is written.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    states: [Value; 2],
    partials: [Value; 2],
    /// For a total of each invocation.
    pub parts: Value,
    /// Which of the position's workgroups this is, among those of all parts, and how many those are.
    pub member: Value,
    pub members: Value,
}

/// Some values in the state.
pub(super) struct Slot {
    first: u32,
    scalars: Vec<Scalar>,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Lays out the start of the scratch memory, and gives the words that all positions take of it.
    pub(super) fn open_grid(&mut self, position: Value, positions: Value) -> Value {
        let [pass, part, parts] = [Dispatch::Pass, Dispatch::Part, Dispatch::Parts].map(|word| self.dispatch(word));
        let (Place { rank, ranks, .. }, is_whole, none, b) = (self.place, self.is_whole(), self.word(0), &mut self.r.b);
        let (earlier, members) = (b.mul(part, ranks), b.mul(parts, ranks));
        let partials = b.with_constant(Binary::Mul, members, self.survey.total_words);
        let copy = b.with_constant(Binary::Add, partials, STATE_WORDS);
        let (both, written) = (b.add(copy, copy), b.with_constant(Binary::And, pass, 1));
        let parts = b.with_constant(Binary::Mul, ranks, LANES * self.survey.part_words());
        let parts = b.select(is_whole, parts, none);
        let own = b.add(both, parts);
        let origin = b.mul(position, own);
        let states = [b.with_constant(Binary::Xor, written, 1), written].map(|which| {
            let distance = b.mul(which, copy);
            b.add(origin, distance)
        });
        let partials = states.map(|state| b.with_constant(Binary::Add, state, STATE_WORDS));
        self.grid = Some(Grid { states, partials, parts: b.add(origin, both), member: b.add(earlier, rank), members });
        let words = b.mul(positions, own);
        self.name(states[0], "old_state");
        self.name(states[1], "new_state");
        words
    }

    pub(super) fn grid(&self) -> Grid {
        self.grid.expect("the team is a grid")
    }

    /// Makes the next pass, which runs these statements. Only later dispatches go on from here, and this says whether
    /// the pass was the one just before.
    pub(super) fn pass(&mut self, stmts: &[Stmt], steps: Count, mut build: impl FnMut(&mut Self)) -> Value {
        let (met, pass) = (self.passes_met(), self.dispatch(Dispatch::Pass));
        let is_this = self.r.b.compare(Compare::Eq, met, pass);
        self.name(is_this, "is_this_pass");
        self.rarely(is_this, |this| {
            this.with_team(Team::Workgroup, &mut build);
            this.stop();
        });
        let met = self.r.b.with_constant(Binary::Add, met, 1);
        self.set_passes_met(met);

        let Passes { count, work, steps: most, around, has_late_check, .. } = &mut self.passes;
        *count = around.iter().fold(Count::of(1), |all, turns| all.times(turns)).plus(std::mem::take(count));
        (*work, *most) = (self.survey.work(stmts).or(std::mem::take(work)), steps.or(std::mem::take(most)));
        *has_late_check = false;
        self.r.b.compare(Compare::Eq, met, pass)
    }

    /// One that is only made under a condition. A host works out `is_possible`, which is 1 wherever that holds.
    pub(super) fn optional_pass(
        &mut self,
        condition: Value,
        is_possible: Formula,
        stmt: &Stmt,
        mut build: impl FnMut(&mut Self),
    ) {
        let stmts = std::slice::from_ref(stmt);
        self.passes.around.push(Count::of(is_possible));
        self.only_if(condition, |this| _ = this.pass(stmts, this.survey.span(stmts), &mut build));
        self.passes.around.pop();
    }

    /// A pass in which each workgroup does its part of a loop, and leaves its part of the totals.
    pub(super) fn pass_of_parts(
        &mut self,
        stmt: &'a Stmt,
        identities: &[Value],
        mut build: impl FnMut(&mut Self) -> Values,
    ) -> Value {
        let (Stmt::For(it), stmts) = (stmt, std::slice::from_ref(stmt)) else { unreachable!("it is a shared loop") };
        self.passes.shares_a_loop = true;
        self.pass(stmts, self.survey.span(stmts), |this| {
            let parts = this.in_window(it, identities, &mut build);
            let Grid { partials, member, .. } = this.grid();
            this.first_lane(|this| this.partials(partials[1], member).store(&mut this.r.b, &parts));
        })
    }

    /// A map or a reduction.
    pub(super) fn spread(&mut self, stmt: &'a Stmt, it: &'a For) -> Values {
        let (Place { rank, ranks, .. }, identities) = (self.place, self.r.get_all(&it.inits));
        let nest = self.survey.nest(it);
        self.split = self.survey.reduction(&nest).map(|reduction| self.split(stmt, &nest, &reduction));
        let is_latest = self.pass_of_parts(stmt, &identities, |this| this.share(it, rank, ranks));
        self.split = None;
        let (slot, members) = (self.slot(&identities), self.grid().members);
        let totals = self.either(is_latest, false, |this, is_latest| match is_latest {
            true => this.gather(it.kind.combine(), &identities, members, Self::left_by),
            false => this.recall(&slot),
        });
        self.keep(&slot, &totals);
        totals
    }

    /// Combines what memory has for some items.
    pub(super) fn gather(
        &mut self,
        combine: &[Binary],
        identities: &[Value],
        count: Value,
        place: impl FnOnce(&mut Self, Value) -> Column,
    ) -> Values {
        let Place { lane, lanes, .. } = self.place;
        let parts = self.fold((lane, count, lanes), combine, identities, place);
        self.contribute(&parts);
        self.reduce(combine, &self.scalars(identities))
    }

    /// The partial results of one member, in the pass before.
    pub(super) fn left_by(&mut self, member: Value) -> Column {
        self.partials(self.grid().partials[0], member)
    }

    fn partials(&mut self, origin: Value, member: Value) -> Column {
        Column { memory: Memory::Scratch, first: self.r.b.add(origin, member), pitch: self.grid().members }
    }

    /// Has the first workgroup run some statements, and gives the values of theirs that are needed later.
    pub(super) fn in_one_workgroup(&mut self, stmts: &'a [Stmt], needed: &[Value]) -> Values {
        let slot = self.slot_of(needed.iter().map(|&value| self.r.old.ty(value).scalar).collect());
        let is_first = self.r.b.compare_to(Compare::Eq, self.grid().member, 0);
        self.pass(stmts, self.survey.steps_together(stmts), |this| {
            this.only_if(is_first, |this| {
                this.together(stmts);
                let values = this.r.get_all(needed);
                this.leave(&slot, &values);
            })
        });
        let values = self.recall(&slot);
        self.keep(&slot, &values);
        values
    }

    /// A loop that has passes in it.
    pub(super) fn repeat(&mut self, stmt: &'a Stmt) {
        let turns = self.survey.bounds.turns(stmt).expect("a grid repeats only what it can count").most;
        let had_late_check = self.passes.has_late_check;
        self.passes.around.push(Count::of(turns));
        let results = match stmt {
            Stmt::For(it) => {
                let [start, end] = [it.start, it.end].map(|bound| self.r.get(bound));
                let inits = [&[self.word(0)], &self.r.get_all(&it.inits)[..]].concat();
                let index = |b: &mut Builder, turn| {
                    let turn = size(b, turn);
                    let distance = b.with_constant(Binary::Mul, turn, it.step);
                    b.add(start, distance)
                };
                let test = |this: &mut Self, carried: &[Value]| {
                    let index = index(&mut this.r.b, carried[0]);
                    this.r.b.compare(Compare::Lt, index, end)
                };
                let results = self.resume(it.kind.span.into(), &inits, test, |this, carried| {
                    let index = index(&mut this.r.b, carried[0]);
                    let mut next = this.iteration(it, index, &carried[1..]);
                    next.insert(0, this.r.b.with_constant(Binary::Add, carried[0], 1));
                    next
                });
                results[1..].into()
            }
            Stmt::While(it) => {
                let inits = self.r.get_all(&it.inits);
                let test = |this: &mut Self, carried: &[Value]| this.region(&it.test, carried)[0];
                self.resume(it.kind, &inits, test, |this, _| this.region(&it.body, &[]))
            }
            _ => unreachable!("it is a loop"),
        };
        self.passes.around.pop();
        // Its last turns may have no pass.
        self.passes.has_late_check = had_late_check || stmt.contains(&super::team::can_fail);
        self.r.set_all(stmt.results(), &results);
    }

    /// A `while` that starts at the iteration which the dispatch before reached, if that came this far.
    fn resume(
        &mut self,
        kind: WhileKind,
        inits: &[Value],
        test: impl FnOnce(&mut Self, &[Value]) -> Value,
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let (met, pass) = (self.passes_met(), self.dispatch(Dispatch::Pass));
        let fresh = [&[met], inits].concat();
        let (slot, was_begun) = (self.slot(&fresh), self.r.b.compare(Compare::Lt, met, pass));
        let start = self.when(was_begun, &fresh, |this| this.recall(&slot));
        self.set_passes_met(start[0]);
        let test = |this: &mut Self, carried: &[Value]| {
            let met = this.passes_met();
            this.keep(&slot, &[&[met], carried].concat());
            test(this, carried)
        };
        self.while_loop(kind, &start[1..], test, body)
    }

    fn passes_met(&mut self) -> Value {
        let met = Memory::Private.load(&mut self.r.b, self.interface.passes_variable());
        self.name(met, "passes_met");
        met
    }

    fn set_passes_met(&mut self, count: Value) {
        let variable = self.word(self.interface.passes_variable() as u32);
        let at = Memory::Private.at(&mut self.r.b, variable);
        self.r.b.store(count, at);
    }

    /// Room for values like these.
    pub(super) fn slot(&mut self, like: &[Value]) -> Slot {
        self.slot_of(self.scalars(like))
    }

    fn slot_of(&mut self, scalars: Vec<Scalar>) -> Slot {
        let first = self.passes.state_words;
        self.passes.state_words += scalars.iter().copied().map(word_count).sum::<u32>();
        Slot { first, scalars }
    }

    fn in_state(&mut self, slot: &Slot, is_written: bool) -> Column {
        let state = self.grid().states[usize::from(is_written)];
        Column {
            memory: Memory::Scratch,
            first: self.r.b.with_constant(Binary::Add, state, slot.first),
            pitch: self.word(1),
        }
    }

    /// What the dispatch before left in the state.
    pub(super) fn recall(&mut self, slot: &Slot) -> Values {
        self.first_lane(|this| {
            let values = this.in_state(slot, false).load(&mut this.r.b, &slot.scalars);
            this.announce(&values);
        });
        self.broadcast(&slot.scalars)
    }

    /// Leaves for the next dispatch some values that only this workgroup has.
    pub(super) fn leave(&mut self, slot: &Slot, values: &[Value]) {
        self.first_lane(|this| this.in_state(slot, true).store(&mut this.r.b, values));
    }

    /// The same for values that all have.
    pub(super) fn keep(&mut self, slot: &Slot, values: &[Value]) {
        let is_first = self.r.b.compare_to(Compare::Eq, self.grid().member, 0);
        self.only_if(is_first, |this| this.leave(slot, values));
    }
}
