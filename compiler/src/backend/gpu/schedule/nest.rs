//! What a function's arrays and loops are like, before any of it is scheduled.

use std::collections::BTreeMap;

use kernelrt::spec::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::memory::{Memory, word_count};
use super::super::running::Running;
use super::bounds::Bounds;
use super::estimate::Count;
use crate::array::nest::{is_guard, touches};
use crate::ir::*;
use crate::optimise::{Divergence, Pattern};
use crate::source::Span;

/// A loop with fewer iterations than this is not worth a workgroup.
pub(in super::super) const SHORT_LOOP: u32 = 32;
/// The partial results of a workgroup must fit WebGPU's 16 KiB, beside its bins.
const CARRIED_WORDS: u32 = 11;

pub(in super::super) struct Survey<'a> {
    pub function: &'a Function,
    /// The loop over the outer positions, unless the kernel does nothing.
    pub outer: Option<&'a For>,
    /// The most words that a shared loop carries.
    pub total_words: u32,
    pub(super) bounds: Bounds<'a>,
    /// By the loop's index.
    pub(super) scans: FxHashMap<Value, Running>,
    /// The arguments, tables and scratch blocks that each address may stand for.
    arrays: FxHashMap<Value, Vec<Value>>,
    pub(super) scratch: Vec<Scratch>,
    pub(super) uses: Vec<u32>,
    /// The arguments that anything loads from.
    read: FxHashSet<usize>,
    /// Those that several statements store to, or one in a loop whose order matters.
    rewritten: FxHashSet<usize>,
}

pub(super) struct Scratch {
    pub base: Value,
    pub bytes: Value,
    pub fault: FaultId,
    /// The bytes that one word stands for. A small element has a word to itself.
    pub unit: u32,
}

pub(super) struct InnerRow {
    pub end: Value,
    /// Memory is adjacent along it, and not along the nest.
    pub is_adjacent: bool,
}

impl<'a> Survey<'a> {
    pub fn of(function: &'a Function) -> Self {
        let (arrays, scratch, read, rewritten, scans, outer, total_words) = Default::default();
        let (uses, bounds) = (function.use_counts(), Bounds::of(function));
        let mut survey = Survey { function, outer, total_words, bounds, scans, arrays, scratch, uses, read, rewritten };
        let mut flows: FxHashMap<Value, Values> = FxHashMap::default();
        let mut flow = |sources: &[Value], targets: &[Value]| {
            sources.iter().zip(targets).for_each(|(&source, &target)| flows.entry(source).or_default().push(target));
        };
        let mut pending = Vec::new();
        function.body.walk(&mut |stmt| match stmt {
            &Stmt::Let(value) => match function.def(value) {
                (Op::Argument(_) | Op::Table(_), _) => pending.push((value, value)),
                (Op::Select, args) => flow(&args[1..], &[value, value]),
                _ => {}
            },
            &Stmt::Scratch { result, bytes, fault } => {
                survey.scratch.push(Scratch { base: result, bytes, fault, unit: 4 });
                pending.push((result, result));
            }
            Stmt::If(it) => [&it.then, &it.otherwise].into_iter().for_each(|side| flow(&side.yields, &it.results)),
            Stmt::For(For { inits, body, results, .. }) | Stmt::While(While { inits, body, results, .. }) => {
                let carried = if let Stmt::While(it) = stmt { &it.test.params[..] } else { &body.params[1..] };
                flow(inits, carried);
                flow(&body.yields, carried);
                flow(carried, results);
            }
            _ => {}
        });
        while let Some((value, array)) = pending.pop() {
            let arrays = survey.arrays.entry(value).or_default();
            if !arrays.contains(&array) {
                arrays.push(array);
                pending.extend(flows.get(&value).into_iter().flatten().map(|&target| (target, array)));
            }
        }
        function.body.walk(&mut |stmt| {
            let (Stmt::Load(value, at) | Stmt::Store(value, at)) = stmt else { return };
            if let Stmt::Load(..) = stmt {
                survey.read.extend(Vec::from_iter(survey.arguments(at)));
            }
            let arrays = survey.arrays.get(&at.base).map_or(&[][..], Vec::as_slice);
            for block in survey.scratch.iter_mut().filter(|block| arrays.contains(&block.base)) {
                block.unit = block.unit.min(function.ty(*value).size());
            }
        });
        let mut written = FxHashSet::default();
        function.body.walk(&mut |stmt| {
            let is_ordered = stmt.is_loop() && !matches!(stmt, Stmt::For(it) if it.kind.is_free());
            if is_ordered || matches!(stmt, Stmt::Store(..)) {
                let stores = touches(std::slice::from_ref(stmt)).into_iter().filter(|touch| touch.is_store);
                let arguments = Vec::from_iter(stores.flat_map(|store| survey.arguments(store.at)));
                survey.rewritten.extend(arguments.into_iter().filter(|&n| is_ordered || !written.insert(n)));
            }
        });
        function.body.walk(&mut |stmt| {
            let Stmt::For(it) = stmt else { return };
            survey.outer = survey.outer.or(it.kind.is_outer.then_some(it));
            if it.kind.construct == Construct::Scan {
                survey.scans.extend(Running::of(function, it, &survey.uses).map(|running| (it.index(), running)));
            }
            if survey.is_shared(stmt) {
                survey.total_words = survey.total_words.max(survey.carried_words(it));
            }
        });
        survey
    }

    /// The memories that stores accumulate into.
    pub fn accumulated(&self) -> Vec<Memory> {
        let stores = touches(&self.function.body.stmts).into_iter().filter(|touch| touch.at.accumulates.is_some());
        stores.map(|store| self.arguments(store.at).next().map_or(Memory::Scratch, Memory::Argument)).collect()
    }

    pub fn scratch_is_unused(&self) -> bool {
        self.scratch.is_empty()
    }

    /// The words of those local arrays of a position whose sizes a host can work out.
    pub fn scratch_words(&self) -> Formula {
        let words = |block: &Scratch| Some((self.bounds.exact(block.bytes)? / i64::from(block.unit)).at_least(0));
        self.scratch.iter().filter_map(words).map(Count::of).fold(Count::default(), Count::plus).formula()
    }

    /// Whether there are others.
    pub fn may_ask(&self) -> bool {
        self.scratch.iter().any(|block| self.bounds.exact(block.bytes).is_none())
    }

    /// The iterations of a loop, if they follow from the core dimensions.
    pub fn length(&self, it: &For) -> Option<Formula> {
        Some(self.bounds.exact(it.end)? - self.bounds.exact(it.start)?)
    }

    /// Those of each loop of a nest, where an empty one counts as 1.
    pub(super) fn lengths(&self, nest: &[&For]) -> Option<Vec<Formula>> {
        nest.iter().map(|it| Some(self.length(it)?.at_least(1))).collect()
    }

    pub(super) fn carried_words(&self, it: &For) -> u32 {
        it.inits.iter().map(|&init| word_count(self.function.ty(init).scalar)).sum()
    }

    pub(super) fn arrays(&self, base: Value) -> &[Value] {
        self.arrays.get(&base).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_array(&self, value: Value) -> bool {
        self.arrays(value).contains(&value)
    }

    /// The arguments that an access may be to.
    fn arguments(&self, at: &Access) -> impl Iterator<Item = usize> {
        self.arrays(at.base).iter().filter_map(|&array| match *self.function.def(array).0 {
            Op::Argument(n) => Some(n.into()),
            _ => None,
        })
    }

    pub(super) fn is_read(&self, argument: usize) -> bool {
        self.read.contains(&argument)
    }

    /// Whether it may matter to another invocation when an access is made.
    pub(super) fn is_revisited(&self, at: &Access) -> bool {
        let is_final = |&array: &Value| match *self.function.def(array).0 {
            Op::Argument(n) => !self.is_read(n.into()) && !self.rewritten.contains(&n.into()),
            _ => false,
        };
        !at.frozen && !self.arrays(at.base).iter().all(is_final)
    }

    /// The arguments that some statements store small elements to and nothing reads, with the size of those.
    pub(super) fn packed_outputs(&self, stmts: &[Stmt]) -> BTreeMap<usize, u32> {
        let mut found = BTreeMap::new();
        let mut visit = |stmt: &Stmt| {
            let Stmt::Store(value, at) = stmt else { return };
            let size = self.function.ty(*value).size();
            found.extend(self.arguments(at).filter(|&n| size < 4 && !self.is_read(n)).map(|n| (n, size)));
        };
        stmts.iter().for_each(|stmt| stmt.walk(&mut visit));
        found
    }

    /// How many adjacent iterations fill a word of each such argument.
    pub(super) fn run_length(&self, it: &For) -> u32 {
        let sizes = self.packed_outputs(&it.body.stmts).into_values();
        sizes.min().filter(|_| it.inits.is_empty()).map_or(1, |size| 4 / size)
    }

    /// Whether a team shares a statement's iterations.
    pub fn is_shared(&self, stmt: &Stmt) -> bool {
        let Stmt::For(it) = stmt else { return false };
        (is_divisible(it) || self.scans.contains_key(&it.index()))
            && !it.kind.is_outer
            && self.carried_words(it) <= CARRIED_WORDS
            && !it.body.contains(&|stmt| matches!(stmt, Stmt::Scratch { .. }))
            && (!self.is_short(stmt) || self.nest(it).len() > 1)
    }

    fn is_short(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::For(it) if self.function.integer(it.end).is_some_and(|end| end < SHORT_LOOP.into()))
    }

    /// Whether a team shares a statement, or one inside it.
    pub fn has_shared(&self, stmt: &Stmt) -> bool {
        stmt.contains(&|stmt| self.is_shared(stmt))
    }

    /// A free loop, and those inside it whose iterations can be counted through along with its own.
    pub fn nest<'f>(&self, outermost: &'f For) -> Vec<&'f For> {
        let mut nest = vec![outermost];
        if !outermost.inits.is_empty() {
            return nest;
        }
        let invariants = self.invariants(outermost);
        let mut region = &outermost.body;
        loop {
            let mut others = region.stmts.iter().filter(|stmt| !stmt.is_stateless());
            region = match (others.next(), others.next()) {
                (Some(Stmt::If(it)), None) if is_guard(it) && it.results.is_empty() => &it.then,
                (Some(Stmt::For(it)), None)
                    if is_divisible(it) && it.inits.is_empty() && invariants(it.start) && invariants(it.end) =>
                {
                    nest.push(it);
                    &it.body
                }
                _ => return nest,
            };
        }
    }

    pub(super) fn invariants(&self, it: &For) -> impl Fn(Value) -> bool {
        let captures: FxHashSet<Value> = self.function.captures(&it.body).into_iter().collect();
        move |value| captures.contains(&value) || self.function.bits(value).is_some()
    }

    /// A loop inside a nest that a workgroup could share, if it had an item to itself.
    pub(super) fn inner_row(&self, nest: &[&For]) -> Option<InnerRow> {
        let is_adjacent = |along: &For, region: &Region| {
            let divergence = Divergence::of(self.function, along);
            region.contains(&|stmt| {
                matches!(stmt, Stmt::Load(value, at) | Stmt::Store(value, at)
                    if divergence.pattern(at, self.function.ty(*value)) == Pattern::Adjacent)
            })
        };
        let (invariants, innermost) = (self.invariants(nest[0]), nest[nest.len() - 1]);
        let mut rows = Vec::new();
        innermost.body.walk(&mut |stmt| match stmt {
            Stmt::For(row) if self.is_shared(stmt) => rows.push(row),
            _ => {}
        });
        let is_across = rows.iter().any(|row| is_adjacent(innermost, &row.body));
        rows.retain(|row| invariants(row.end));
        let adjacent = rows.iter().find(|row| !is_across && is_adjacent(row, &row.body));
        Some(InnerRow { end: adjacent.or(rows.first())?.end, is_adjacent: adjacent.is_some() })
    }

    /// Whether a value follows from the core dimensions alone.
    pub fn is_size(&self, value: Value) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![value]);
        while let Some(value) = pending.pop() {
            match self.function.def(value) {
                (Op::Const(_) | Op::Dimension(_), _) => {}
                (_, []) => return false,
                (_, args) => pending.extend(args.iter().filter(|&&arg| seen.insert(arg))),
            }
        }
        true
    }

    pub fn has_recurrence(&self, stmts: &[Stmt]) -> bool {
        !self.recurrences(stmts).is_empty()
    }

    /// The long loops through arrays that one invocation would run while the rest of its team waits.
    pub fn recurrences(&self, stmts: &[Stmt]) -> Vec<Span> {
        let touches_array =
            |stmt: &Stmt| matches!(stmt, Stmt::Load(_, at) | Stmt::Store(_, at) if !self.function.is_table(at.base));
        let of = |stmt: &Stmt| match stmt.is_loop() && !self.is_short(stmt) && !self.has_shared(stmt) {
            true => Vec::from_iter(stmt.contains(&touches_array).then(|| self.function.place(stmt))),
            false => stmt.regions().flat_map(|inner| self.recurrences(&inner.stmts)).collect(),
        };
        stmts.iter().filter(|stmt| !self.is_shared(stmt)).flat_map(of).collect()
    }
}

fn is_divisible(it: &For) -> bool {
    it.kind.is_free() && it.step == 1
}
