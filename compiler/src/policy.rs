//! How choices that change no result are made. Users always get the cheapest; tests also ask for others.

use std::cell::Cell;

use crate::ir::{Builder, Function, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Policy {
    /// What the cost model prefers.
    #[default]
    Cheapest,
    /// The same, with one optimisation switched off.
    Without(Optimisation),
    /// Any legal choice, with sizes so small that small arrays reach every edge. It takes a seed.
    Random(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimisation {
    Inlined,
    Table,
    Unrolled,
    Phases,
    Planes,
    Registers,
    Merged,
    Joined,
    InPlace,
    Forwarded,
    Ring,
    Interior,
    Flat,
    Blocks,
    Narrow,
    Paired,
    Tiles,
    Sweep,
    Bins,
    Ahead,
    Tabulated,
    Lanes,
    InStep,
    Transposes,
    Lookups,
    Streams,
    Threads,
}

pub(crate) struct Chooser {
    policy: Policy,
    state: Cell<u64>,
}

impl Chooser {
    pub fn of(function: &Function) -> Chooser {
        let seed = if let Policy::Random(seed) = function.policy { seed } else { 0 };
        Chooser { policy: function.policy, state: Cell::new(seed ^ (function.value_count() as u64) << 32) }
    }

    /// Whether to do something that is legal, given whether it `pays`.
    pub fn wants(&self, optimisation: Optimisation, pays: bool) -> bool {
        match self.policy {
            Policy::Random(_) => self.roll(3) > 0,
            policy => pays && policy != Policy::Without(optimisation),
        }
    }

    /// The `best` amount, unless the policy takes one of some `others` that are legal.
    pub fn amount<T: Copy>(&self, best: T, others: &[T]) -> T {
        if let Policy::Random(_) = self.policy { others[self.roll(others.len())] } else { best }
    }

    /// The condition under which a call takes a version that only `pays` for some sizes.
    pub fn at_the_call(&self, b: &mut Builder, pays: Value) -> Value {
        self.amount(pays, &[b.bool(true)])
    }

    fn roll(&self, sides: usize) -> usize {
        // Knuth's linear congruential generator, whose high bits are good.
        self.state.set(self.state.get().wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        (self.state.get() >> 33) as usize % sides
    }
}
