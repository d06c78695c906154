//! How values get from one invocation to the others: through the workgroup's memory, and between the passes of a grid
//! through scratch memory.

use super::super::memory::{Memory, Status, from_words, to_words, word_count};
use super::{LANES, Place, Scheduler};
use crate::ir::*;

/// What each workgroup of a grid may leave for later passes.
pub(super) const PARTIAL_WORDS: u32 = 32;
const MAX_PASSES: u32 = 12;
/// Each step of a reduction combines this many partial results. A workgroup's size is a power of it.
const RADIX: u32 = 4;
/// The first word of the workgroup's memory says whether to stop. Values follow it.
const FIRST_VALUE: u32 = 1;

#[derive(Default)]
pub(super) struct Passes {
    made: u32,
    partial_words: u32,
    /// A check follows the last pass, and needs another.
    pub has_late_check: bool,
    pub shares_a_loop: bool,
}

impl Passes {
    /// None if a grid would be no use, or has too much to keep.
    pub fn count(&self) -> Option<u32> {
        let count = self.made + u32::from(self.has_late_check);
        (self.shares_a_loop && count <= MAX_PASSES && self.partial_words <= PARTIAL_WORDS).then_some(count)
    }
}

/// Words that are `pitch` apart.
#[derive(Clone, Copy)]
struct Column {
    memory: Memory,
    first: Value,
    pitch: Value,
}

impl Column {
    fn at(self, b: &mut Builder, n: u32) -> Access {
        let distance = b.with_constant(Binary::Mul, self.pitch, n);
        let index = b.add(self.first, distance);
        self.memory.at(b, index)
    }

    fn store(self, b: &mut Builder, values: &[Value]) {
        let words: Values = values.iter().flat_map(|&value| to_words(b, value)).collect();
        for (word, n) in words.into_iter().zip(0..) {
            let at = self.at(b, n);
            b.store(word, at);
        }
    }

    fn load(self, b: &mut Builder, scalars: &[Scalar]) -> Values {
        self.read(b, scalars, |b, at| b.load(Scalar::U32, at))
    }

    fn read(self, b: &mut Builder, scalars: &[Scalar], read: fn(&mut Builder, Access) -> Value) -> Values {
        let mut numbers = 0..;
        let value = |&scalar: &Scalar| {
            let word = |n| {
                let at = self.at(b, n);
                read(b, at)
            };
            let words: Values = numbers.by_ref().take(word_count(scalar) as usize).map(word).collect();
            from_words(b, &words, scalar)
        };
        scalars.iter().map(value).collect()
    }
}

fn broadcast(b: &mut Builder, at: Access) -> Value {
    b.call(Scalar::U32, Callee::Shader(Intrinsic::Broadcast), &[at.base, at.offset])
}

impl<'a> Scheduler<'a, '_, '_> {
    pub(super) fn wait(&mut self, barrier: Intrinsic) {
        self.r.b.call(Scalar::U32, Callee::Shader(barrier), &[]);
    }

    pub(super) fn first_lane(&mut self, mut build: impl FnMut(&mut Self)) {
        let is_first = self.r.b.compare_to(Compare::Eq, self.place.lane, 0);
        self.name(is_first, "is_first_lane");
        self.when(is_first, &[], |this| {
            build(this);
            Values::new()
        });
    }

    /// The values that a lane has in the workgroup's memory, if each of `lanes` has some.
    fn shared(&mut self, lane: Value, lanes: u32) -> Column {
        let first = self.r.b.with_constant(Binary::Add, lane, FIRST_VALUE);
        Column { memory: Memory::Shared, first, pitch: self.word(lanes) }
    }

    fn publish(&mut self, values: &[Value], lane: Value, lanes: u32) {
        let words: u32 = values.iter().map(|&value| word_count(self.r.b.ty(value).scalar)).sum();
        self.interface.shared_words = self.interface.shared_words.max(FIRST_VALUE + words * lanes);
        self.shared(lane, lanes).store(&mut self.r.b, values);
    }

    /// The first lane's side of [`Self::broadcast`].
    pub(super) fn announce(&mut self, values: &[Value]) {
        let zero = self.word(0);
        self.publish(values, zero, 1);
    }

    pub(super) fn broadcast(&mut self, scalars: &[Scalar]) -> Values {
        let zero = self.word(0);
        self.shared(zero, 1).read(&mut self.r.b, scalars, broadcast)
    }

    /// Gives this lane's part of the totals to [`Self::reduce`].
    pub(super) fn contribute(&mut self, parts: &[Value]) {
        self.publish(parts, self.place.lane, LANES);
    }

    /// Combines what the lanes contributed to a loop's totals, in a tree.
    pub(super) fn reduce(&mut self, it: &For, scalars: &[Scalar]) -> Values {
        if scalars.is_empty() {
            return Values::new();
        }
        let Place { lane, lanes, .. } = self.place;
        self.wait(Intrinsic::Barrier);
        let test = |this: &mut Self, live: &[Value]| {
            let one = this.word(1);
            this.r.b.compare(Compare::Lt, one, live[0])
        };
        self.while_loop(it.kind.span, &[lanes], test, |this, live| {
            let width = this.r.b.with_constant(Binary::Shr, live[0], RADIX.ilog2());
            this.name_all(&[live[0], width], "width");
            let is_live = this.r.b.compare(Compare::Lt, lane, width);
            this.when(is_live, &[], |this| {
                let mut totals = this.shared(lane, LANES).load(&mut this.r.b, scalars);
                for n in 1..RADIX {
                    let distance = this.r.b.with_constant(Binary::Mul, width, n);
                    let other = this.r.b.add(lane, distance);
                    let parts = this.shared(other, LANES).load(&mut this.r.b, scalars);
                    for ((total, part), &op) in totals.iter_mut().zip(parts).zip(it.kind.combine()) {
                        *total = this.r.b.binary(op, *total, part);
                    }
                }
                this.contribute(&totals);
                Values::new()
            });
            this.wait(Intrinsic::Barrier);
            [width][..].into()
        });
        let zero = self.word(0);
        self.shared(zero, LANES).read(&mut self.r.b, scalars, broadcast)
    }

    /// Ends the whole workgroup if any invocation of the call is known to have failed.
    pub(super) fn stop_if_failed(&mut self) {
        self.interface.shared_words = self.interface.shared_words.max(FIRST_VALUE);
        let zero = self.word(0);
        let verdict = Memory::Shared.at(&mut self.r.b, zero);
        self.first_lane(|this| {
            let claimed = Memory::Status.load(&mut this.r.b, Status::Claimed as usize);
            this.r.b.store(claimed, verdict);
        });
        let claimed = broadcast(&mut self.r.b, verdict);
        let has_failed = self.r.b.compare_to(Compare::Ne, claimed, 0);
        self.name(has_failed, "has_failed");
        self.rarely(has_failed, Self::stop);
    }

    fn stop(&mut self) {
        let unused = self.r.b.constant(Scalar::I32, 0);
        self.r.b.exit(unused);
    }

    /// Makes the next pass of a grid, in which the workgroups where `runs` holds leave values for [`Self::partials`].
    /// Only later passes go on from here.
    pub(super) fn pass(&mut self, runs: Value, scalars: &[Scalar], mut build: impl FnMut(&mut Self) -> Values) -> u32 {
        let (Passes { made, partial_words: slot, .. }, Place { pass, rank, .. }) = (&self.passes, self.place);
        let (made, slot, b) = (*made, *slot, &mut self.r.b);
        let (ends, is_this) = (b.compare_to(Compare::Le, pass, made), b.compare_to(Compare::Eq, pass, made));
        let runs = b.and(is_this, runs);
        self.rarely(ends, |this| {
            this.when(runs, &[], |this| {
                let values = build(this);
                this.first_lane(|this| this.kept(slot, rank).store(&mut this.r.b, &values));
                Values::new()
            });
            this.stop();
        });
        self.passes.made += 1;
        self.passes.partial_words += scalars.iter().copied().map(word_count).sum::<u32>();
        self.passes.has_late_check = false;
        slot
    }

    /// What one of this position's workgroups left in an earlier pass.
    pub(super) fn partials(&mut self, slot: u32, rank: Value, scalars: &[Scalar]) -> Values {
        self.kept(slot, rank).load(&mut self.r.b, scalars)
    }

    fn kept(&mut self, slot: u32, rank: Value) -> Column {
        let (place, b) = (self.place, &mut self.r.b);
        let (leader, skipped) = (b.sub(place.group, place.rank), b.with_constant(Binary::Mul, place.groups, slot));
        let group = b.add(leader, rank);
        Column { memory: Memory::Scratch, first: b.add(skipped, group), pitch: place.groups }
    }
}
