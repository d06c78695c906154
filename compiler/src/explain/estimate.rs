//! Goes through a scheduled function as one call would, and notes where the time goes and what could be saved.

use kernelrt::spec::Signature;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fact::{Chain, Fact};
use super::sizes::{Call, Known};
use crate::ir::*;
use crate::optimise::{Divergence, Pattern};
use crate::source::Span;
use crate::target::{FAR_CACHE_SLOTS, LANE_SLOTS, SLOTS_PER_CYCLE, Target};

/// The turns of a loop whose length only the data knows, and of one of the prelude's that has few.
const UNKNOWN_TURNS: f64 = 128.0;
const FEW_TURNS: f64 = 4.0;
/// A test and a branch.
const CHECK_SLOTS: f64 = 2.0;
/// An integer division by a variable: of one number, or of a register of at most 32-bit lanes.
const DIVISION_SLOTS: f64 = 36.0;

/// Times are in slots.
#[derive(Default)]
pub(super) struct Estimate {
    pub total: f64,
    pub times: FxHashMap<Span, f64>,
    /// Each with the time that it wastes.
    pub facts: Vec<(Span, Fact, f64)>,
}

impl Estimate {
    /// `maths` has the places of the calls of maths functions.
    pub fn of(
        function: &Function,
        maths: &FxHashSet<Span>,
        signature: &Signature,
        call: &Call,
        target: Target,
    ) -> Estimate {
        let (known, is_data) = (Known::new(function, signature, call), function.data_values());
        let mut walker = Walker { function, maths, signature, target, known, is_data, estimate: Estimate::default() };
        walker.region(&function.body, Around { runs: 1.0, ..Around::default() });
        walker.estimate
    }
}

struct Walker<'a> {
    function: &'a Function,
    maths: &'a FxHashSet<Span>,
    signature: &'a Signature,
    target: Target,
    known: Known<'a>,
    is_data: Vec<bool>,
    estimate: Estimate,
}

#[derive(Clone, Copy, Default)]
struct Around<'r> {
    /// How often a statement here runs, counting each lane.
    runs: f64,
    /// The loop that has the lanes, and how many.
    lanes: Option<(&'r Divergence<'r>, u32)>,
    innermost: Option<&'r Divergence<'r>>,
    /// The loop around here has no other inside.
    is_hot: bool,
    is_masked: bool,
}

impl Around<'_> {
    fn times(self, turns: f64) -> Self {
        Around { runs: self.runs * turns, ..self }
    }

    fn varies(self, value: Value) -> bool {
        self.lanes.is_some_and(|(divergence, _)| divergence.varies(value))
    }

    /// How many times an instruction for all the lanes runs.
    fn vectors(self) -> f64 {
        self.runs / f64::from(self.lanes.map_or(1, |(_, count)| count))
    }
}

fn is_long_loop(stmt: &Stmt) -> bool {
    stmt.is_loop() && !matches!(stmt, Stmt::While(it) if it.kind.turns == Turns::Few)
}

impl Walker<'_> {
    fn spend(&mut self, span: Span, slots: f64) {
        self.estimate.total += slots;
        *self.estimate.times.entry(span).or_default() += slots;
    }

    fn note(&mut self, span: Span, fact: Fact, waste: f64) {
        self.estimate.facts.push((span, fact, waste));
    }

    /// Gives the time that it takes.
    fn region(&mut self, region: &Region, around: Around<'_>) -> f64 {
        let before = self.estimate.total;
        crate::stack::deeper(|| region.stmts.iter().for_each(|stmt| self.stmt(stmt, around)));
        self.estimate.total - before
    }

    fn stmt(&mut self, stmt: &Stmt, around: Around<'_>) {
        let span = self.function.place(stmt);
        match stmt {
            Stmt::Let(value) => self.operation(*value, span, around),
            Stmt::Load(value, at) | Stmt::Store(value, at) => {
                self.access(*value, at, matches!(stmt, Stmt::Store(..)), span, around)
            }
            Stmt::Check(check) => {
                let slots = CHECK_SLOTS * around.vectors();
                self.spend(span, slots);
                if around.is_hot {
                    self.note(span, Fact::Check(self.function.fault(check.fault).clone()), slots);
                }
            }
            Stmt::If(it) if !it.cold && !stmt.is_slow_path() => self.branch(it, around),
            Stmt::For(it) => self.counted_loop(it, around),
            Stmt::While(it) => self.open_loop(it, around),
            _ => {}
        }
    }

    /// How many instructions give a value, in all the runs of a statement.
    fn instructions(&self, value: Value, around: Around<'_>) -> f64 {
        let bytes = self.function.widest_operand(value).size();
        let registers = around.runs * f64::from(bytes) / f64::from(self.target.register_bytes());
        if around.varies(value) { registers.max(around.vectors()) } else { around.vectors() }
    }

    fn operation(&mut self, value: Value, span: Span, around: Around<'_>) {
        self.known.compute(value);
        let (scalar, count) = (self.function.ty(value).scalar, self.instructions(value, around));
        match self.function.def(value) {
            (Op::Binary(Binary::Div | Binary::Mod | Binary::Quotient), &[_, divisor])
                if scalar.is_integer() && self.function.bits(divisor).is_none() =>
            {
                let slots =
                    DIVISION_SLOTS * if scalar.size() == 8 && around.varies(value) { around.runs } else { count };
                self.spend(span, slots);
                if around.is_hot {
                    self.note(span, Fact::Division, slots);
                }
            }
            (op, _) if self.is_data[value.index()] => self.spend(span, f64::from(op.slots()) * count),
            _ => {}
        }
    }

    fn access(&mut self, value: Value, at: &Access, is_store: bool, span: Span, around: Around<'_>) {
        let ty = self.function.ty(value);
        let pattern = |divergence: &Divergence<'_>| match divergence.is_private(at.base) {
            true if !divergence.varies(at.offset) => Pattern::Adjacent,
            _ => divergence.pattern(at, ty),
        };
        let (across, along) = (around.lanes.map(|lanes| pattern(lanes.0)), around.innermost.map(pattern));
        let registers = around.runs * f64::from(ty.size()) / f64::from(self.target.register_bytes());
        let (plain, by_lane) = (registers.max(around.vectors()), f64::from(LANE_SLOTS) * around.runs);
        // Each element is in another line of the cache.
        let misses = f64::from(FAR_CACHE_SLOTS) * around.runs;
        let array = || self.name(at.base);
        let (slots, fact) = match (across, along) {
            (Some(Pattern::Same), _) => (around.vectors(), None),
            (Some(Pattern::Scattered), _) => (by_lane, Some(Fact::Gather { array: array(), is_store })),
            // Each lane goes along a row of its own, and blocks of those are transposed.
            (Some(Pattern::Strided), Some(Pattern::Adjacent | Pattern::Record(_))) => (by_lane / 2.0, None),
            (Some(Pattern::Strided), _) => (by_lane + misses, Some(Fact::Strided { array: array(), is_store })),
            (Some(Pattern::Record(fields)), _) => (f64::from(fields) * plain, None),
            (Some(_), _) if around.is_masked => {
                let extra = if is_store { self.target.masked_store_slots() } else { 0 };
                (f64::from(2 + extra) * plain, Some(Fact::Masked { array: array(), is_store }))
            }
            // No prefetcher follows a strip of a few columns.
            (Some(Pattern::Adjacent), Some(Pattern::Strided)) if around.is_hot => {
                (plain + f64::from(FAR_CACHE_SLOTS) * registers, Some(Fact::Columns { array: array(), is_store }))
            }
            (None, Some(Pattern::Strided)) if around.is_hot => {
                (plain + misses, Some(Fact::Strided { array: array(), is_store }))
            }
            _ => (plain, None),
        };
        self.spend(span, slots);
        fact.into_iter().for_each(|fact| self.note(span, fact, slots - plain));
    }

    fn name(&self, base: Value) -> String {
        match self.function.def(base).0 {
            &Op::Argument(n) => match &self.signature.arguments[usize::from(n)].name[..] {
                "" => "the result".into(),
                name => format!("`{name}`"),
            },
            Op::Table(_) => "a table".into(),
            _ => "a local array".into(),
        }
    }

    fn branch(&mut self, it: &If, around: Around<'_>) {
        let diverges = around.varies(it.condition);
        let around = Around { is_masked: around.is_masked || diverges, ..around };
        if let Some(taken) = self.known.truth(it.condition) {
            let side = if taken { &it.then } else { &it.otherwise };
            self.region(side, around);
            return self.known.assign(&it.results, &side.yields);
        }
        let sides = [&it.then, &it.otherwise];
        if self.maths.contains(&it.span) {
            // The longer side is for rare arguments.
            let usual = sides.into_iter().min_by_key(|side| self.function.static_cost(side));
            return usual.into_iter().for_each(|side| _ = self.region(side, Around { is_masked: false, ..around }));
        }
        let likelihood = if diverges || sides.iter().any(|side| side.stmts.is_empty()) { 1.0 } else { 0.5 };
        let [then, otherwise] = sides.map(|side| self.region(side, around.times(likelihood)));
        if diverges && then.min(otherwise) > 0.0 {
            self.note(it.span, Fact::BothSides, then.min(otherwise));
        }
    }

    fn counted_loop(&mut self, it: &For, around: Around<'_>) {
        let (function, span) = (self.function, it.kind.span);
        let (turns, divergence) = (self.known.enter(it).unwrap_or(UNKNOWN_TURNS), Divergence::of(function, it));
        let is_hot = !it.body.contains(&is_long_loop) && turns > 1.0;
        let mut inside = Around { innermost: Some(&divergence), is_hot, ..around.times(turns) };
        let scalar = self.widest(it, &divergence);
        let count = self.target.register_bytes() / scalar.size();
        let has_lanes = around.lanes.is_none()
            && it.kind.plan.lanes.is_some()
            && it.kind.conditions().all(|condition| self.known.truth(condition) != Some(false))
            && (turns >= count.into() || !it.kind.is_outer);
        if has_lanes {
            let filled = (turns / f64::from(count)).ceil() * f64::from(count);
            (inside.lanes, inside.runs) = (Some((&divergence, count)), around.runs * filled);
            let is_outer = it.kind.is_outer && !self.signature.dimensions.is_empty();
            self.note(span, Fact::Lanes { count, scalar, is_outer }, 0.0);
        }
        let mut time = self.region(&it.body, inside);
        if has_lanes || !is_hot || it.kind.plan.lanes.is_some() {
            return;
        }
        let cycles = function.recurrence(it);
        let waiting = f64::from(cycles * SLOTS_PER_CYCLE) * inside.vectors() - time;
        self.spend(span, waiting.max(0.0));
        time += waiting.max(0.0);
        let scatters = |stmt: &Stmt| matches!(stmt, Stmt::Store(value, at) if divergence.pattern(at, function.ty(*value)) == Pattern::Scattered);
        let chain =
            if it.inits.is_empty() && it.body.contains(&scatters) { Chain::Scatter } else { Chain::of(function, it) };
        let is_work = |stmt: &Stmt| matches!(stmt, Stmt::Let(value) if function.ty(*value).scalar != Scalar::I64);
        match around.lanes {
            // Nothing is left but its stores, which no vector could do.
            None if chain == Chain::Scatter && !it.body.contains(&is_work) => {
                self.note(span, Fact::Scalar { chain, cycles }, 0.0)
            }
            None => self.note(span, Fact::Scalar { chain, cycles }, time * (1.0 - 1.0 / f64::from(count))),
            // A reduction would go along each row, and need neither many rows nor their transposition.
            Some((across, _)) if !it.kind.is_free() => {
                let has_rows = |stmt: &Stmt| matches!(stmt, Stmt::Load(value, at) if across.pattern(at, function.ty(*value)) == Pattern::Strided);
                let waste = if matches!(chain, Chain::Sum | Chain::Extreme) && it.body.contains(&has_rows) {
                    time / 2.0
                } else {
                    0.0
                };
                self.note(span, Fact::InEachLane { chain, cycles }, waste)
            }
            Some(_) => {}
        }
    }

    fn open_loop(&mut self, it: &While, around: Around<'_>) {
        let (is_few, diverges) = (it.kind.turns == Turns::Few, around.varies(it.test.yields[0]));
        let is_hot = !is_few && !it.body.contains(&is_long_loop);
        let turns = if is_few { FEW_TURNS } else { UNKNOWN_TURNS };
        let inside = Around { innermost: None, is_hot, is_masked: around.is_masked || diverges, ..around.times(turns) };
        self.spend(it.kind.span, CHECK_SLOTS * inside.vectors());
        let time = self.region(&it.test, inside) + self.region(&it.body, inside);
        if diverges && !is_few {
            self.note(it.kind.span, Fact::Slowest, 0.0);
        } else if is_hot && around.lanes.is_none() {
            let chain = if it.kind.turns == Turns::Counted { Chain::Search } else { Chain::Other };
            self.note(it.kind.span, Fact::Scalar { chain, cycles: 0 }, time * 0.75);
        }
    }

    /// The type that sets how many iterations share a register. Positions in arrays do not count.
    fn widest(&self, it: &For, divergence: &Divergence<'_>) -> Scalar {
        let mut widest = Scalar::U8;
        it.body.walk(&mut |stmt| {
            let (value, is_index) = match *stmt {
                Stmt::Load(value, _) | Stmt::Store(value, _) => (value, false),
                Stmt::Let(value) => (value, self.function.ty(value).scalar == Scalar::I64),
                _ => return,
            };
            let scalar = self.function.ty(value).scalar;
            let rank = |scalar: Scalar| (scalar.size(), scalar.is_float());
            let counts =
                (divergence.varies(value) || matches!(stmt, Stmt::Store(..))) && !is_index && scalar != Scalar::Bool;
            if counts && rank(scalar) >= rank(widest) {
                widest = scalar;
            }
        });
        widest
    }
}
