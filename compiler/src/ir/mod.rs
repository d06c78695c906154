//! The one IR: structured SSA, in which branches and loops are regions that yield values.
//!
//! Pure operations are total, so they may be shared, moved and speculated freely. Everything else is a [`Stmt`].

mod builder;
mod evaluate;
mod interpret;
mod linear;
mod op;
mod print;
mod rewrite;
mod verify;

use std::slice::from_ref;

use kernelrt::spec::FaultKind;
use smallvec::SmallVec;

pub(crate) use builder::{Build, Builder};
pub use interpret::interpret;
pub(crate) use linear::Linear;
pub(crate) use op::{ANY_LANE, Binary, Compare, Op, Scalar, Type, Unary};
pub(crate) use rewrite::{Rewrite, Rewriter};
pub(crate) use verify::verify;

use crate::source::Span;

/// One loop of the dispatch table, or a task split off from one.
#[derive(Clone, Debug, Default)]
pub struct Function {
    values: Vec<ValueData>,
    pub(crate) body: Region,
    pub(crate) faults: Vec<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    Check(Check),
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
pub(crate) struct LoopKind {
    pub origin: Origin,
    pub span: Span,
    /// Present if the iterations may run in any order.
    pub free: Option<Free>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The loop over outer positions.
    Outer,
    /// A `for` statement.
    Statement,
    /// An array expression or a reduction.
    Array,
    /// Part of how a pass arranged one of those.
    Derived,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Free {
    /// How partial results of each carried value combine. Its initial value is that operation's identity.
    pub combine: Vec<Binary>,
    /// The iterations are independent only when this holds.
    pub guard: Option<Value>,
    /// If above 1, fixes the order: iteration `i` goes to partial result `i % stripes`, and the upper half of those
    /// is combined into the lower until one is left.
    pub stripes: u16,
    /// `stripes` need not divide the number of iterations.
    pub is_uneven: bool,
    /// The plan gives this loop the vector lanes.
    pub lanes: bool,
    /// The plan lets this loop use threads.
    pub threads: bool,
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
    pub span: Span,
}

/// Runs `body` on any threads, with the bounds of ranges that are not empty and together cover `0..count`.
#[derive(Clone, Debug)]
pub(crate) struct Parallel {
    pub count: Value,
    /// Operations for each item, roughly.
    pub cost: Value,
    pub body: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Malloc,
    Free,
    /// The address in the first argument.
    Pointer,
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
    /// Takes a base, an offset and some bits, and flips those atomically.
    Toggle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FaultId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub span: Span,
}

/// The fault of scratch memory is this, and then what the memory is for.
pub(crate) const NO_MEMORY: &str = "there is no memory for ";

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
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
        Access { base, offset, displacement: 0, lanes: 1, mask: None, frozen: false, streams: false }
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        [self.base, self.offset].into_iter().chain(self.mask)
    }
}

impl LoopKind {
    pub fn sequential(origin: Origin, span: Span) -> LoopKind {
        LoopKind { origin, span, free: None }
    }

    pub fn free(origin: Origin, span: Span, free: Free) -> LoopKind {
        LoopKind { origin, span, free: Some(free) }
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

impl Function {
    pub(crate) fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The values in the order that they were made, but for the first `skipped`.
    pub(crate) fn values_from(&self, skipped: usize) -> impl Iterator<Item = Value> + use<> {
        (skipped as u32..self.values.len() as u32).map(Value)
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// The operation that gives a value, and its operands.
    pub(crate) fn def(&self, value: Value) -> (&Op, &[Value]) {
        let data = &self.values[value.index()];
        (&data.op, &data.args)
    }

    /// The bits in every lane of a constant.
    pub(crate) fn bits(&self, value: Value) -> Option<u64> {
        match self.def(value).0 {
            Op::Const(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The value of an integer constant.
    pub(crate) fn integer(&self, value: Value) -> Option<i128> {
        let scalar = self.ty(value).scalar;
        self.bits(value).filter(|_| scalar.is_integer()).map(|bits| scalar.integer(bits))
    }

    pub(crate) fn fault(&self, id: FaultId) -> &Fault {
        &self.faults[id.0 as usize]
    }

    /// How often each value is an operand or is yielded.
    pub(crate) fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.value_count()];
        self.body.walk(&mut |stmt| {
            let yields = stmt.regions().flat_map(|region| region.yields.iter().copied());
            stmt.operands(self).into_iter().chain(yields).for_each(|value| uses[value.index()] += 1);
        });
        uses
    }

    /// Roughly the cycles that a statement takes, without those of its regions.
    pub(crate) fn cost(&self, stmt: &Stmt) -> u32 {
        match stmt {
            Stmt::Let(value) => self.def(*value).0.cost(),
            _ => 1,
        }
    }

    /// The cost of every statement of a region, each counted once.
    pub(crate) fn static_cost(&self, region: &Region) -> u32 {
        let mut total = 0;
        region.walk(&mut |stmt| total += self.cost(stmt));
        total
    }

    /// The values that a region uses and does not define, constants aside, in order of first use.
    pub(crate) fn captures(&self, region: &Region) -> Vec<Value> {
        let mut known: rustc_hash::FxHashSet<Value> = region.params.iter().copied().collect();
        let mut used = Vec::new();
        region.walk(&mut |stmt| {
            known.extend(stmt.results());
            used.extend(stmt.operands(self));
            for inner in stmt.regions() {
                known.extend(&inner.params);
                used.extend(&inner.yields);
            }
        });
        used.extend(&region.yields);
        used.retain(|&value| self.bits(value).is_none() && known.insert(value));
        used
    }
}

impl Region {
    /// Visits every statement, each before those in its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in &self.stmts {
            visit(stmt);
            stmt.regions().for_each(|region| region.walk(visit));
        }
    }

    /// Whether a statement at any depth passes a test.
    pub fn contains(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| test(stmt) || stmt.regions().any(|region| region.contains(test)))
    }
}

impl Stmt {
    /// A branch that may replace some values by iterating, as `sin` does for a huge angle. Estimates leave it out.
    pub fn is_slow_path(&self) -> bool {
        let Stmt::If(If { then, otherwise, .. }) = self else { return false };
        otherwise.stmts.is_empty()
            && then.contains(&|stmt| matches!(stmt, Stmt::While(_)))
            && !then.contains(&|stmt| stmt.has_effect() || matches!(stmt, Stmt::For(_)))
    }

    pub fn results(&self) -> &[Value] {
        match self {
            Stmt::Let(result) | Stmt::Load(result, _) | Stmt::Scratch { result, .. } | Stmt::Call { result, .. } => {
                from_ref(result)
            }
            Stmt::If(If { results, .. }) | Stmt::For(For { results, .. }) | Stmt::While(While { results, .. }) => {
                results
            }
            Stmt::Store(..) | Stmt::Check(_) | Stmt::Parallel(_) | Stmt::Exit(_) => &[],
        }
    }

    /// What it reads, apart from what its regions do.
    pub fn operands(&self, function: &Function) -> Values {
        let mut operands = self.controls(function);
        if let Stmt::For(For { inits, .. }) | Stmt::While(While { inits, .. }) = self {
            operands.extend_from_slice(inits);
        }
        operands
    }

    /// Its operands but for the initial values of a loop.
    pub fn controls(&self, function: &Function) -> Values {
        match self {
            Stmt::Let(value) => function.def(*value).1.into(),
            Stmt::Load(_, access) => access.operands().collect(),
            Stmt::Store(value, access) => access.operands().chain([*value]).collect(),
            Stmt::Check(check) => check.details.iter().copied().chain([check.ok]).collect(),
            Stmt::Scratch { bytes: value, .. } | Stmt::If(If { condition: value, .. }) | Stmt::Exit(value) => {
                from_ref(value).into()
            }
            Stmt::For(it) => {
                [it.start, it.end].into_iter().chain(it.kind.free.as_ref().and_then(|f| f.guard)).collect()
            }
            Stmt::While(_) => Values::new(),
            Stmt::Parallel(it) => [it.count, it.cost][..].into(),
            Stmt::Call { args, .. } => args.clone(),
        }
    }

    pub fn regions(&self) -> impl DoubleEndedIterator<Item = &Region> {
        let regions = match self {
            Stmt::If(it) => [Some(&it.then), Some(&it.otherwise)],
            Stmt::While(it) => [Some(&it.test), Some(&it.body)],
            Stmt::For(For { body, .. }) | Stmt::Parallel(Parallel { body, .. }) => [Some(body), None],
            _ => [None, None],
        };
        regions.into_iter().flatten()
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        let regions = match self {
            Stmt::If(it) => [Some(&mut it.then), Some(&mut it.otherwise)],
            Stmt::While(it) => [Some(&mut it.test), Some(&mut it.body)],
            Stmt::For(For { body, .. }) | Stmt::Parallel(Parallel { body, .. }) => [Some(body), None],
            _ => [None, None],
        };
        regions.into_iter().flatten()
    }

    /// Whether it matters even when nothing uses its results, whatever its regions hold.
    pub fn has_effect(&self) -> bool {
        matches!(self, Stmt::Store(..) | Stmt::Check(_) | Stmt::Call { .. } | Stmt::Exit(_))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Stmt::For(_) | Stmt::While(_))
    }
}
