//! What a loop means, and apart from that, how the schedule runs it.

use super::{Binary, Value};
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct LoopKind {
    pub span: Span,
    /// It is the loop over outer positions.
    pub is_outer: bool,
    pub construct: Construct,
    pub plan: Plan,
    /// Each iteration is a piece of another loop, which is inside it.
    pub is_of_pieces: bool,
    /// The most that its end exceeds its start by, if its maker knows that.
    pub longest: Option<i64>,
    pub version: Version,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Construct {
    Sequential,
    /// The iterations may run in any order, provided that any guard holds.
    Map {
        guard: Option<Value>,
    },
    /// Each carried value only gathers terms, by its operation. It starts as that operation's identity.
    Reduce {
        combine: Vec<Binary>,
        order: Order,
    },
    /// A sequential loop whose carried values only gather terms, and are used on the way.
    Scan,
}

/// The order in which a reduction combines its terms. `docs/language.md` defines those of sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// Every order gives the same.
    Any,
    /// A sum along the last axis.
    Line,
    /// A sum along another axis.
    Axis,
    /// The sum for one element of a matrix product.
    Product,
    /// Part of a line, once that is spelled out. Term `i` goes to partial sum `i % n`, and the upper half of those is
    /// added to the lower until one is left. The length is a multiple of `n`.
    Stripes(u16),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plan {
    pub lanes: Option<Lanes>,
    pub threads: Option<Threads>,
    /// How many iterations go in step through the loops inside, so that they share loads.
    pub in_step: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lanes {
    /// As many as suit the body, in the calls where any condition holds. Loops inside have the lanes otherwise.
    Fitting { when: Option<Value> },
    /// All of the loop is one vector.
    Whole(u16),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Threads {
    WhenLarge,
    /// The loop runs only in large calls.
    Always,
}

/// Which calls one copy of a loop serves. Only reports read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    /// Most iterations, on data in C order.
    Main,
    /// Those that the other copies leave.
    Leftover,
    /// Outputs that are too large for the cache.
    Streaming,
    /// Inputs that are broadcast or reversed.
    Near,
    /// Any steps.
    Strided,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WhileKind {
    pub span: Span,
    pub turns: Turns,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Turns {
    /// One for each bit or digit of a number, as the prelude's take. Nobody will wait for it.
    Few,
    /// It ends, as a `for` with a `break` does.
    Counted,
    /// It may never end, and then nothing after it may happen.
    Unknown,
}

impl From<Span> for WhileKind {
    fn from(span: Span) -> WhileKind {
        WhileKind { span, turns: Turns::Counted }
    }
}

impl LoopKind {
    pub fn new(construct: Construct, span: Span) -> LoopKind {
        LoopKind {
            span,
            is_outer: false,
            construct,
            plan: Plan::default(),
            is_of_pieces: false,
            longest: None,
            version: Version::Main,
        }
    }

    pub fn sequential(span: Span) -> LoopKind {
        LoopKind::new(Construct::Sequential, span)
    }

    pub fn pieces(span: Span) -> LoopKind {
        LoopKind { is_of_pieces: true, ..LoopKind::sequential(span) }
    }

    pub fn map(span: Span) -> LoopKind {
        LoopKind::new(Construct::Map { guard: None }, span)
    }

    /// The kind of one copy of this loop, which runs in order.
    pub fn copy(&self, version: Version) -> LoopKind {
        LoopKind { construct: Construct::Sequential, plan: Plan::default(), version, ..*self }
    }

    pub fn with_plan(self, plan: Plan) -> LoopKind {
        LoopKind { plan, ..self }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.construct, Construct::Map { .. })
    }

    /// Whether its iterations can be computed apart.
    pub fn is_free(&self) -> bool {
        self.is_map() || self.order().is_some()
    }

    pub fn order(&self) -> Option<Order> {
        if let Construct::Reduce { order, .. } = self.construct { Some(order) } else { None }
    }

    /// Whether it adds floats, in an order that the language defines.
    pub fn is_sum(&self) -> bool {
        self.order().is_some_and(|order| order != Order::Any)
    }

    /// The operations of a reduction, and nothing for any other loop.
    pub fn combine(&self) -> &[Binary] {
        if let Construct::Reduce { combine, .. } = &self.construct { combine } else { &[] }
    }

    /// What must hold for iterations to share vectors.
    pub fn conditions(&self) -> impl Iterator<Item = Value> + use<> {
        let guard = if let Construct::Map { guard } = self.construct { guard } else { None };
        let when = if let Some(Lanes::Fitting { when }) = self.plan.lanes { when } else { None };
        guard.into_iter().chain(when)
    }

    pub fn map_conditions(mut self, mut change: impl FnMut(Value) -> Value) -> LoopKind {
        if let Construct::Map { guard: Some(guard) } = &mut self.construct {
            *guard = change(*guard);
        }
        if let Some(Lanes::Fitting { when: Some(when) }) = &mut self.plan.lanes {
            *when = change(*when);
        }
        self
    }
}
