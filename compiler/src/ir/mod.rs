//! The one IR: structured SSA, in which branches and loops are regions that yield values.
//!
//! Pure operations are total, so they may be shared, moved and speculated freely. Everything else is a [`Stmt`].
//! A function is at one of two levels: it has [arrays](array), or it has addresses.

mod array;
mod builder;
mod cost;
mod data;
mod evaluate;
mod interpret;
mod linear;
mod loops;
mod mark;
mod op;
mod print;
mod query;
mod rewrite;
mod sum;
mod verify;

use kernelrt::spec::FaultKind;
use smallvec::SmallVec;

pub(crate) use array::{Local, Routine};
pub(crate) use builder::{Build, Builder, Foreseen};
pub(crate) use cost::{FLOAT_LATENCY, TYPICAL_LENGTH};
#[cfg(test)]
pub(crate) use evaluate::lane as evaluate_lane;
pub(crate) use interpret::{evaluate_into, interpret};
pub(crate) use linear::Linear;
pub(crate) use loops::{Construct, Lanes, LoopKind, Order, Plan, Threads, Turns, Version, WhileKind};
pub(crate) use mark::{Level, Levels, Mark};
pub(crate) use op::{ANY_LANE, Binary, Compare, Length, Op, Scalar, Type, Unary};
pub(crate) use rewrite::{Pass, Rewrite, Rewriter, builds};
pub(crate) use sum::{LONG_ROUNDS, SHORT_LINE, compensate};
pub(crate) use verify::verify;

use crate::policy::Policy;
use crate::remark::Remark;
use crate::source::Span;

/// One loop of the dispatch table, or a task split off from one.
#[derive(Clone, Debug, Default)]
pub struct Function {
    values: Vec<ValueData>,
    /// For each value, where it was first needed.
    places: Vec<Span>,
    /// The place of what belongs to no statement of the body.
    pub(crate) span: Span,
    pub(crate) body: Region,
    pub(crate) faults: Vec<Fault>,
    pub(crate) policy: Policy,
    /// The kernel is marked `@reassociate`.
    pub(crate) reassociates: bool,
    /// What the passes so far have done to it.
    pub(crate) remarks: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Debug, PartialEq, Eq, Hash)]
struct ValueData {
    ty: Type,
    op: Op,
    args: Values,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub params: Values,
    pub stmts: Vec<Stmt>,
    pub yields: Values,
}

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// Computes a pure operation. Constants need none.
    Let(Value),
    Load(Value, Access),
    Store(Value, Access),
    /// Says that an element will be wanted soon. It need not exist.
    Prefetch(Access),
    Check(Check),
    /// Makes an array, whose elements have no value yet. The value is an [`Op::Local`].
    Local(Value),
    /// Puts a local array of integers in ascending order. The routine is one way to do that.
    Sort(Value, std::sync::Arc<Routine>),
    /// Memory that lasts to the end of the call. Each run of the statement gives the same, unless that is too small.
    Scratch {
        result: Value,
        bytes: Value,
        fault: FaultId,
    },
    If(If),
    For(For),
    While(While),
    Parallel(Parallel),
    /// Calls C with 64-bit integers.
    Call {
        result: Value,
        callee: Callee,
        args: Values,
    },
    /// Leaves the function with a status.
    Exit(Value),
}

/// Consecutive elements at `base + offset + displacement`, with any alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// Says which array this is: an argument, scratch memory or a table.
    pub base: Value,
    pub offset: Value,
    pub displacement: i32,
    /// At most the value's lanes. A load leaves the others undefined.
    pub lanes: u16,
    /// Lanes where this is false touch no memory.
    pub mask: Option<Value>,
    /// Nothing writes here while the loaded value matters.
    pub frozen: bool,
    /// An aligned store that need not be cached.
    pub streams: bool,
    /// In the array stage, a store that combines its value with the element by this operation.
    pub accumulates: Option<Binary>,
    /// The builder sets it for a store. A load's place is its value's, so that equal loads stay equal.
    pub span: Span,
}

/// Ends the call with a fault unless `ok`.
#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub ok: Value,
    pub fault: FaultId,
    /// Up to two integers for the fault's message.
    pub details: Values,
}

#[derive(Clone, Debug)]
pub(crate) struct If {
    pub condition: Value,
    pub then: Region,
    pub otherwise: Region,
    pub results: Values,
    /// `then` seldom runs.
    pub cold: bool,
    pub span: Span,
}

/// Runs for `start`, `start + step` and so on below `end`. Whoever builds one ensures that `start < end`, so that
/// loads and checks can move out of it.
#[derive(Clone, Debug)]
pub(crate) struct For {
    pub start: Value,
    pub end: Value,
    pub step: i64,
    pub inits: Values,
    /// Takes the index and the carried values, and yields their next values.
    pub body: Region,
    pub results: Values,
    pub kind: LoopKind,
}

#[derive(Clone, Debug)]
pub(crate) struct While {
    pub inits: Values,
    /// Takes the carried values and yields whether to go on.
    pub test: Region,
    /// Sees the values of `test`, and yields the next carried values.
    pub body: Region,
    /// The carried values when the test fails.
    pub results: Values,
    pub kind: WhileKind,
}

/// Runs `body` on any threads, with the bounds of ranges that are not empty and together cover `0..count`.
#[derive(Clone, Debug)]
pub(crate) struct Parallel {
    pub count: Value,
    /// Operations for each item, roughly. With 0, all run on this thread.
    pub cost: Value,
    pub body: Region,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Malloc,
    Free,
    /// The address in the first argument.
    Pointer,
    /// The same, for a context's `poll`, which takes the context and has no result to use.
    Poll,
    /// Hands the host a piece of a `print`: the address and length of a text, and two numbers. Gives 0 if that fails.
    Print,
    Shader(Intrinsic),
}

/// What only a GPU does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// Waits for the workgroup, and for its writes to its own memory.
    Barrier,
    /// Also waits for its writes to buffers.
    StorageBarrier,
    /// Gives a word of the workgroup's memory, between two barriers.
    Broadcast,
    /// Takes a base, an offset and a word, combines that with the word there, and gives the old one.
    Atomic(Binary),
    /// Gives whether the shader may use subgroups. It is only ever the condition of a branch.
    HasSubgroups,
    /// Takes a word, and combines those of all the subgroup as numbers of this type.
    Subgroup(Binary, Scalar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FaultId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub span: Span,
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Clone for ValueData {
    /// Passes do little else, and `SmallVec` would clone its items one by one.
    fn clone(&self) -> Self {
        ValueData { ty: self.ty, op: self.op.clone(), args: Values::from_slice(&self.args) }
    }
}

impl FaultId {
    /// What the loop returns.
    pub fn status(self) -> i32 {
        self.0 as i32 + 1
    }
}

impl Access {
    /// One element.
    pub fn new(base: Value, offset: Value) -> Access {
        Access {
            base,
            offset,
            displacement: 0,
            lanes: 1,
            mask: None,
            frozen: false,
            streams: false,
            accumulates: None,
            span: Span::default(),
        }
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        [self.base, self.offset].into_iter().chain(self.mask)
    }
}

impl For {
    pub fn index(&self) -> Value {
        self.body.params[0]
    }

    pub fn carried(&self) -> &[Value] {
        &self.body.params[1..]
    }
}
