//! How many lanes a loop should have, and which steps it is worth a version for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Vectoriser;
use crate::ir::*;
use crate::optimise::{Divergence, Pattern};
use crate::policy::Optimisation;
use crate::target::{CACHE_LINE, CACHE_WAYS, LANE_SLOTS, MEMORY_SLOTS, SHUFFLE_BYTES, Target};

/// The vector registers that interleaved copies of a body leave for constants.
const SPARE_REGISTERS: u32 = 3;
/// A turn of a loop with so many slots is long beside a spill.
const LONG_TURN: u32 = 40;
/// A mask must fit a general register.
pub(super) const MOST_LANES: u16 = 64;
/// Above this size, interleaving and versions take too long to compile, and gain nothing.
const HUGE: u32 = 5000;
/// Its masks, its blocks and its moves take as long to compile as this many operations.
const SIZE_OF_A_REGION: u32 = 8;

type Steps = Vec<(Value, i64)>;

pub(super) struct Shape {
    pub target: Target,
    /// The address and dense step of the only output, if a large call is bound by memory.
    pub streamed: Option<(Value, i64)>,
    /// One vector version serves all steps.
    pub is_huge: bool,
    /// Even in C order, some lanes are not adjacent in memory.
    pub is_gathering: bool,
    /// Loops inside that go along rows may do so by short vectors.
    pub transposes: bool,
    /// Short tables may be read from registers.
    pub looks_up: bool,
    /// A signed integer as wide as the widest data.
    pub widest: Scalar,
    /// What is best for the last iterations.
    pub tail: Tail,
    /// One register of the widest data.
    pub narrow: u16,
    /// Enough registers to hide latency.
    pub wide: u16,
    /// For the version with broadcast or reversed inputs.
    pub near: u16,
    /// Steps, with the value that all vector code requires.
    pub shared_steps: Steps,
    /// Steps, with their value for data in C order.
    pub dense_steps: Steps,
    /// Those of the inputs and those of the outputs, if it is worth a version for broadcast and reversed inputs.
    pub near_steps: Option<(Steps, Steps)>,
}

/// What a vector loop does with iterations that do not fill a vector.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tail {
    Leaves,
    /// Runs them with some lanes off.
    Masks,
    /// Moves its last vector back, so that some iterations run twice.
    Overlaps,
}

impl Shape {
    pub fn of(vectoriser: &Vectoriser<'_>, it: &For, divergence: &Divergence<'_>) -> Shape {
        let (function, target, chooser) = (vectoriser.r.old, vectoriser.target, &vectoriser.chooser);
        let traffic = Traffic::of(function, it, divergence);
        let (shared_steps, dense_steps): (Steps, Steps) = traffic.steps.iter().partition(|step| step.1 == 0);
        let mut pressure = Pressure {
            function,
            divergence,
            values: FxHashMap::default(),
            clock: 0,
            cost: 0,
            has_loop: false,
            longest_turn: 0,
        };
        pressure.region(&it.body);
        let (widest, mut size) = (pressure.widest().max(traffic.widest), 0);
        it.body.walk(&mut |stmt| size += function.cost(stmt) + SIZE_OF_A_REGION * stmt.regions().count() as u32);
        let (is_huge, narrow) = (size > HUGE, (target.register_bytes() / widest) as u16);

        // As many copies of the body as an operation takes cycles keep the units busy. Spills cost less than waiting
        // does, unless each short turn of a loop waits on them.
        let copies = match (target.registers() - SPARE_REGISTERS) * widest / pressure.peak().max(1) {
            _ if is_huge => 1,
            0 if traffic.is_gathering && !pressure.has_loop => 1,
            FLOAT_LATENCY.. => FLOAT_LATENCY,
            // Operations on integers take one cycle, so there is little to wait for.
            _ if !pressure.has_floats() && !traffic.is_gathering => FLOAT_LATENCY / 2,
            2.. => FLOAT_LATENCY,
            1 if target.has_own_emitter() && !pressure.has_loop => FLOAT_LATENCY,
            _ if target.has_own_emitter() && pressure.longest_turn >= LONG_TURN => FLOAT_LATENCY,
            _ => FLOAT_LATENCY / 2,
        };
        let has_rows = it.body.contains(&|stmt| matches!(stmt, Stmt::For(inner) if function.trips(inner).is_none()));
        // Each gathered row is a stream of its own through the cache, and shuffles have parallelism enough.
        let most = match (traffic.is_gathering, has_rows) {
            (false, _) => MOST_LANES,
            (true, true) => narrow.max(2 * CACHE_WAYS),
            (true, false) => narrow.max((SHUFFLE_BYTES / traffic.narrowest_field) as u16),
        };
        let most = function.trips(it).map_or(most, |trips| most.min(narrow.max(1 << trips.min(64).ilog2())));
        let wide = (narrow * chooser.amount(copies, &[1, 2, 4]) as u16).min(most);

        // A last few rows may be most of the work, and scalar code does one row faster than a vector does.
        let can_mask =
            target.can_mask(traffic.narrowest.by(narrow)) && !traffic.is_gathering && !(has_rows && it.kind.is_outer);
        let reads_own_stores = traffic
            .changing
            .iter()
            .any(|&read| traffic.stored.iter().any(|&stored| vectoriser.may_overlap(read, stored)));
        let can_repeat = !it.kind.is_outer && it.inits.is_empty() && !reads_own_stores;
        // Masks are slower than an overlap, but also serve a loop that is shorter than a vector.
        let tail = match (can_mask, can_repeat) {
            (true, _) if pressure.cost > 4 * target.masked_store_slots() * traffic.stores || !can_repeat => Tail::Masks,
            (_, true) => Tail::Overlaps,
            _ => Tail::Leaves,
        };

        // A version for broadcast and reversed inputs pays if gathering would take as long as the work.
        let is_elementwise = matches!(it.kind.construct, Construct::Map { guard: Some(_) });
        let gathering = traffic.accesses * LANE_SLOTS * u32::from(narrow);
        let near_steps = (is_elementwise && pressure.cost <= gathering && !is_huge && !traffic.is_gathering)
            .then(|| dense_steps.iter().partition(|step| !traffic.written.contains(step)));
        let is_bound_by_memory = it.kind.is_outer && !has_rows && pressure.cost <= traffic.accesses * MEMORY_SLOTS;
        let fills_registers =
            |&(_, step): &(Value, i64)| step * i64::from(wide) % i64::from(target.register_bytes()) == 0;
        let streamed = only_output(function, it, divergence)
            .filter(|output| target.controls_the_cache() && is_bound_by_memory && fills_registers(output))
            .filter(|_| chooser.wants(Optimisation::Streams, true));
        Shape {
            streamed,
            target,
            looks_up: target.picks_lanes() && chooser.wants(Optimisation::Lookups, true),
            is_huge,
            transposes: chooser.wants(Optimisation::Transposes, true),
            is_gathering: traffic.is_gathering,
            widest: Scalar::of_size(widest, true),
            tail,
            narrow,
            wide,
            // Prefetchers fetch lines in pairs, and a light loop that takes more in each turn waits for them.
            near: wide.min((2 * CACHE_LINE / widest) as u16),
            near_steps,
            shared_steps,
            dense_steps,
        }
    }
}

/// What a loop's lanes load and store.
struct Traffic {
    widest: u32,
    narrowest: Scalar,
    /// The bytes of the smallest element that is shuffled out of a record, or into one.
    narrowest_field: u32,
    accesses: u32,
    stores: u32,
    is_gathering: bool,
    /// The bases of its loads that are not frozen, and of its stores.
    changing: FxHashSet<Value>,
    stored: FxHashSet<Value>,
    steps: Steps,
    /// The steps of its stores.
    written: Steps,
}

impl Traffic {
    fn of(function: &Function, it: &For, divergence: &Divergence<'_>) -> Traffic {
        let (steps, written, changing, stored) = Default::default();
        let mut traffic = Traffic {
            widest: 1,
            narrowest: Scalar::F64,
            narrowest_field: SHUFFLE_BYTES,
            accesses: 0,
            stores: 0,
            is_gathering: false,
            changing,
            stored,
            steps,
            written,
        };
        it.body.walk(&mut |stmt| {
            let (Stmt::Load(value, at) | Stmt::Store(value, at)) = stmt else { return };
            let (ty, is_store) = (function.ty(*value), matches!(stmt, Stmt::Store(..)));
            let own = steps_in(function, divergence, at.offset, it);
            traffic.written.extend(own.iter().filter(|_| is_store));
            traffic.steps.extend(own);
            traffic.stores += u32::from(is_store);
            traffic.changing.extend((!is_store && !at.frozen).then_some(at.base));
            traffic.stored.extend(is_store.then_some(at.base));
            if divergence.varies(at.offset) && !matches!(function.def(at.base).0, Op::Table(_)) {
                traffic.accesses += 1;
                traffic.widest = traffic.widest.max(ty.size());
                traffic.narrowest = std::cmp::min_by_key(traffic.narrowest, ty.scalar, |scalar| scalar.size());
                let pattern = divergence.pattern(at, ty);
                traffic.is_gathering |= pattern != Pattern::Adjacent;
                if let Pattern::Record(_) = pattern {
                    traffic.narrowest_field = traffic.narrowest_field.min(ty.size());
                }
            }
        });
        traffic.steps.sort_unstable();
        traffic.steps.dedup();
        traffic
    }
}

/// The one argument that a loop writes and does not read, and its outer step, if that is a constant when dense.
fn only_output(function: &Function, it: &For, divergence: &Divergence<'_>) -> Option<(Value, i64)> {
    let mut touched = Vec::new();
    it.body.walk(&mut |stmt| match stmt {
        Stmt::Load(_, at) | Stmt::Store(_, at) if !at.frozen => touched.push((at, matches!(stmt, Stmt::Store(..)))),
        _ => {}
    });
    let first = touched.first()?.0;
    let &Op::Argument(argument) = function.def(first.base).0 else { return None };
    let is_outer =
        |step: &(Value, i64)| matches!(*function.def(step.0).0, Op::Step { slot, .. } if slot == u16::from(argument));
    let (_, step) = steps_in(function, divergence, first.offset, it).into_iter().find(is_outer)?;
    (step > 0 && touched.iter().all(|&(at, is_store)| is_store && at.base == first.base)).then_some((first.base, step))
}

/// The steps that decide how an offset moves between lanes and between fields, with their dense values.
fn steps_in(function: &Function, divergence: &Divergence<'_>, offset: Value, it: &For) -> Vec<(Value, i64)> {
    let atoms = |value| Linear::wrapping(function, value).terms.into_iter().map(|term| term.0);
    // Each lane has a row, which a loop inside goes along.
    let is_along_rows = |atom: Value| divergence.varies(offset) && atom > it.index();
    let (is_outer, mut found) = (it.kind.is_outer, Vec::new());
    for atom in atoms(offset) {
        match (divergence.factors(atom), function.def(atom)) {
            (Some((_, step)), _) if divergence.varies(atom) => found.extend(atoms(step)),
            (_, (Op::Binary(Binary::Mul), factors)) if is_outer || is_along_rows(atom) => found.extend(factors),
            _ if is_outer || divergence.varies(offset) => found.push(atom),
            _ => {}
        }
    }
    let dense = |step: Value| Some((step, divergence.dense_step(step)?));
    found.into_iter().filter_map(dense).filter(|step| is_outer || step.1 != 0).collect()
}

/// When the varying values on a body's common path are alive.
struct Pressure<'a> {
    function: &'a Function,
    divergence: &'a Divergence<'a>,
    values: FxHashMap<Value, Life>,
    clock: u32,
    cost: u32,
    has_loop: bool,
    /// The most slots of one turn of a recurrence of floats.
    longest_turn: u32,
}

struct Life {
    start: u32,
    end: u32,
    /// Bytes for each lane.
    size: u32,
}

impl Pressure<'_> {
    fn region(&mut self, region: &Region) {
        self.define(&region.params);
        for stmt in &region.stmts {
            self.clock += 1;
            self.has_loop |= stmt.is_loop();
            if let Stmt::For(it) = stmt
                && !it.kind.is_free()
                && it.inits.iter().any(|&init| self.function.ty(init).scalar.is_float())
                && it.body.stmts.iter().all(|stmt| matches!(stmt, Stmt::Let(_)))
            {
                self.longest_turn = self.longest_turn.max(self.function.static_cost(&it.body));
            }
            self.cost += self.function.cost(stmt);
            self.extend(&stmt.operands(self.function));
            // A branch that lanes disagree on may be a slow path, which had better spill than slow the rest.
            let stores = |region: &Region| region.contains(&|stmt| matches!(stmt, Stmt::Store(..)));
            if !matches!(stmt, Stmt::If(it) if self.divergence.varies(it.condition) && !stores(&it.then)) {
                stmt.regions().for_each(|inner| self.region(inner));
            }
            self.clock += 1;
            stmt.regions().for_each(|inner| self.extend(&self.function.captures(inner)));
            self.define(stmt.results());
        }
        self.extend(&region.yields);
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values.iter().filter(|&&value| self.divergence.varies(value)) {
            let (scalar, op) = (self.function.ty(value).scalar, self.function.def(value).0);
            // Most 64-bit integers are indices, which stay in general registers. A mask is as wide as its data.
            let size = match scalar {
                Scalar::I64
                    if matches!(op, Op::Opaque | Op::Convert | Op::Binary(Binary::Add | Binary::Sub | Binary::Mul)) =>
                {
                    0
                }
                Scalar::Bool => 2,
                _ => scalar.size(),
            };
            self.values.insert(value, Life { start: self.clock, end: self.clock, size });
        }
    }

    fn extend(&mut self, values: &[Value]) {
        for value in values {
            self.values.entry(*value).and_modify(|life| life.end = self.clock);
        }
    }

    fn has_floats(&self) -> bool {
        self.values.keys().any(|&value| self.function.ty(value).scalar.is_float())
    }

    fn widest(&self) -> u32 {
        let is_data = |value: &Value| self.function.ty(*value).scalar != Scalar::Bool;
        self.values.iter().filter(|(value, _)| is_data(value)).map(|(_, life)| life.size).max().unwrap_or(1)
    }

    /// The most bytes for each lane that are alive at once.
    fn peak(&self) -> u32 {
        let mut changes = vec![0i64; self.clock as usize + 2];
        for life in self.values.values() {
            changes[life.start as usize] += i64::from(life.size);
            changes[life.end as usize] -= i64::from(life.size);
        }
        let alive = changes.iter().scan(0, |alive, change| {
            *alive += change;
            Some(*alive)
        });
        alive.max().unwrap_or(0) as u32
    }
}
