//! How values get from one invocation to the others of its workgroup.

use super::super::memory::{Memory, Status, from_words, to_words, word_count};
use super::Scheduler;
use super::loops::Items;
use crate::ir::*;

/// The first word of the workgroup's memory says whether to stop. Values follow it.
pub(super) const FIRST_VALUE: u32 = 1;

/// Words that are `pitch` apart.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub memory: Memory,
    pub first: Value,
    pub pitch: Value,
}

impl Column {
    fn at(self, b: &mut Builder, n: u32) -> Access {
        let distance = b.with_constant(Binary::Mul, self.pitch, n);
        let index = b.add(self.first, distance);
        self.memory.at(b, index)
    }

    pub fn store(self, b: &mut Builder, values: &[Value]) {
        let words: Values = values.iter().flat_map(|&value| to_words(b, value)).collect();
        for (word, n) in words.into_iter().zip(0..) {
            let at = self.at(b, n);
            b.store(word, at);
        }
    }

    pub fn load(self, b: &mut Builder, scalars: &[Scalar]) -> Values {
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
    pub(super) fn shared(&mut self, lane: Value, lanes: u32) -> Column {
        let first = self.r.b.with_constant(Binary::Add, lane, FIRST_VALUE);
        Column { memory: Memory::Shared, first, pitch: self.word(lanes) }
    }

    pub(super) fn publish(&mut self, values: &[Value], lane: Value, lanes: u32) {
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

    pub(super) fn combined(&mut self, combine: &[Binary], totals: &[Value], parts: &[Value]) -> Values {
        combine
            .iter()
            .zip(totals.iter().zip(parts))
            .map(|(&op, (&total, &part))| self.r.b.binary(op, total, part))
            .collect()
    }

    /// Combines some totals, in order, with the values that memory has for some items.
    pub(super) fn fold(
        &mut self,
        (first, end, stride): Items,
        combine: &[Binary],
        totals: &[Value],
        place: impl FnOnce(&mut Self, Value) -> Column,
    ) -> Values {
        let (scalars, inits) = (self.scalars(totals), [&[first], totals].concat());
        let test = |this: &mut Self, carried: &[Value]| this.r.b.compare(Compare::Lt, carried[0], end);
        let results = self.while_loop(self.r.b.place, &inits, test, |this, carried| {
            let parts = place(this, carried[0]).load(&mut this.r.b, &scalars);
            let mut next = this.combined(combine, &carried[1..], &parts);
            next.insert(0, this.r.b.add(carried[0], stride));
            this.name(carried[0], "item");
            this.name_all(&carried[1..], "total");
            next
        });
        results[1..].into()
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

    pub(super) fn stop(&mut self) {
        let unused = self.r.b.constant(Scalar::I32, 0);
        self.r.b.exit(unused);
    }
}
