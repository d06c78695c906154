//! How long a nest takes, in slots, with the lanes on each of its loops.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::optimise::{Divergence, Pattern};
use crate::remark::Obstacle;
use crate::stack::deeper;
use crate::target::{LANE_SLOTS, SLOTS_PER_CYCLE, Target};

/// What the lengths that only the call knows are taken to be: each of these for the innermost loops, and the last for
/// the others.
pub(super) const LENGTHS: [u32; 6] = [2, 4, 8, 16, 32, 1024];
/// The slots in which a vector loop tests its steps and finds its stages.
const START: f64 = 12.0;
/// How many operations deep a length is followed.
const DEPTH: u32 = 6;
/// Each level keeps a mask alive through all those inside it. Only inlining can nest a loop's body deeper than this.
const VECTOR_NESTING: usize = 500;
/// A body that costs more than this is compiled only once, as scalars.
const VECTOR_COST: u32 = 100_000;

/// For each of [`LENGTHS`].
type Times = [f64; LENGTHS.len()];

pub(super) struct Options {
    /// With the lanes on this loop, if it can have them.
    pub here: Result<Times, Obstacle>,
    /// With them on whichever loops inside are best.
    pub inside: Times,
}

pub(super) struct Model<'a> {
    function: &'a Function,
    target: Target,
    indices: FxHashSet<Value>,
    /// By the loop's index.
    known: RefCell<FxHashMap<Value, Rc<Options>>>,
}

pub(super) fn has_loop_of(region: &Region, test: impl Fn(&For) -> bool) -> bool {
    region.contains(&|stmt| matches!(stmt, Stmt::For(it) if test(it)))
}

/// Whether a loop's terms or iterations can share vectors. Those of a sum in index order cannot.
pub(super) fn takes_lanes(function: &Function, it: &For) -> bool {
    match it.kind.order() {
        Some(Order::Line) => !function.trips(it).is_some_and(|terms| Order::Line.is_plain_for(terms)),
        Some(order) => order == Order::Any,
        None => it.kind.is_map(),
    }
}

impl<'a> Model<'a> {
    pub fn new(function: &'a Function, target: Target) -> Self {
        let mut indices = FxHashSet::default();
        function.body.walk(&mut |stmt| indices.extend(if let Stmt::For(it) = stmt { Some(it.index()) } else { None }));
        Model { function, target, indices, known: RefCell::default() }
    }

    pub fn options(&self, it: &For) -> Rc<Options> {
        if let Some(known) = self.known.borrow().get(&it.index()) {
            return known.clone();
        }
        let plain = it.without_blocks();
        let it = plain.as_ref().map_or(it, |(plain, _)| plain);
        let divergence = takes_lanes(self.function, it).then(|| Divergence::of(self.function, it));
        let here = divergence.ok_or(Obstacle::Recurrence).and_then(|divergence| {
            obstacle(self.function, &it.body, &divergence).map_or(Ok(()), Err)?;
            Ok(LENGTHS.map(|length| self.on_lanes(it, &divergence, length)))
        });
        // Turns of a short loop overlap with what follows, so only a long one waits for its recurrence.
        let recurrence = f64::from(self.function.recurrence(it).saturating_mul(SLOTS_PER_CYCLE));
        let inside = std::array::from_fn(|n| {
            let (turns, each) = (self.turns(it, LENGTHS[n]), 1.0 + self.scalars(&it.body, n));
            turns * if turns > SHORT_LINE as f64 { each.max(recurrence) } else { each }
        });
        self.known.borrow_mut().entry(it.index()).or_insert(Rc::new(Options { here, inside })).clone()
    }

    fn turns(&self, it: &For, length: u32) -> f64 {
        let length = if has_loop_of(&it.body, |_| true) { LENGTHS[LENGTHS.len() - 1] } else { length };
        // A length that is loaded or carried, as in a sparse row or a tree, is often short.
        let longest = it
            .kind
            .longest
            .map_or(if self.is_steady(it.end, DEPTH) { length } else { TYPICAL_LENGTH / 2 }, |it| it as u32);
        self.function.trips(it).map_or(length.min(longest).into(), |trips| trips as f64)
    }

    /// Whether a value follows from the sizes of the arguments and the indices of loops.
    fn is_steady(&self, value: Value, depth: u32) -> bool {
        let (op, args) = self.function.def(value);
        (*op != Op::Opaque || self.indices.contains(&value))
            && (depth == 0 || args.iter().all(|&arg| self.is_steady(arg, depth - 1)))
    }

    /// Addresses and counters have units of their own, beside those for data.
    fn slots(&self, stmt: &Stmt) -> f64 {
        let is_address = matches!(stmt, Stmt::Let(value) if self.function.ty(*value).scalar == Scalar::I64);
        if is_address { 0.0 } else { self.function.cost(stmt).into() }
    }

    /// One run of a region that is not in vector code, for the `n`th length.
    fn scalars(&self, region: &Region, n: usize) -> f64 {
        let time = |stmt: &Stmt| match stmt {
            Stmt::For(it) => {
                let Options { here, inside } = *deeper(|| self.options(it));
                let is_short_line =
                    it.kind.order() == Some(Order::Line) && self.turns(it, LENGTHS[n]) <= SHORT_LINE as f64;
                here.ok().filter(|_| !is_short_line).map_or(inside[n], |here| here[n].min(inside[n]))
            }
            _ => {
                let inner: f64 = stmt.regions().map(|inner| deeper(|| self.scalars(inner, n))).sum();
                self.slots(stmt) + inner * if stmt.is_loop() { TYPICAL_LENGTH.into() } else { 1.0 }
            }
        };
        region.stmts.iter().filter(|stmt| !stmt.is_slow_path()).map(time).sum()
    }

    fn on_lanes(&self, it: &For, divergence: &Divergence<'_>, length: u32) -> f64 {
        let (function, mut widest) = (self.function, 1);
        it.body.walk(&mut |stmt| match stmt {
            Stmt::Load(value, _) | Stmt::Store(value, _) => widest = widest.max(function.ty(*value).size()),
            _ => {}
        });
        let lanes = self.target.register_bytes() / widest;
        let slots = |stmt: &Stmt| match stmt {
            Stmt::Load(value, at) | Stmt::Store(value, at) => match divergence.pattern(at, function.ty(*value)) {
                Pattern::Same | Pattern::Adjacent => 1,
                Pattern::Record(fields) => fields,
                // A core stores half as often as it loads.
                Pattern::Strided | Pattern::Scattered => (LANE_SLOTS + u32::from(stmt.writes())) * lanes,
            },
            _ => self.slots(stmt) as u32,
        };
        let turns =
            |stmt: &Stmt| if let Stmt::For(inner) = stmt { self.turns(inner, length) } else { TYPICAL_LENGTH.into() };
        let folding = it.inits.len() as f64 * f64::from(2 * lanes.ilog2());
        START
            + folding
            + (self.turns(it, length) / f64::from(lanes)).ceil() * (1.0 + function.work(&it.body, &slots, &turns))
    }
}

/// What keeps the iterations of a loop from sharing vectors.
pub(super) fn obstacle(function: &Function, body: &Region, divergence: &Divergence<'_>) -> Option<Obstacle> {
    if function.static_cost(body) > VECTOR_COST || body.nesting() > VECTOR_NESTING {
        return Some(Obstacle::TooLarge);
    }
    let mut found = None;
    body.walk(&mut |stmt| {
        let obstacle = match stmt {
            Stmt::Call { .. } => Obstacle::Print,
            Stmt::Prefetch(_) => Obstacle::Scheduled,
            Stmt::For(it) if it.kind.plan.lanes.is_some() => Obstacle::Scheduled,
            Stmt::For(it)
                if it.kind.order() == Some(Order::Line)
                    && (divergence.varies(it.start) || divergence.varies(it.end)) =>
            {
                Obstacle::UnevenSum
            }
            Stmt::Scratch { bytes, .. } if divergence.varies(*bytes) => Obstacle::UnevenLocal,
            Stmt::Load(_, at) | Stmt::Store(_, at) if divergence.varies(at.base) => Obstacle::SeveralArrays,
            Stmt::Store(value, at) => match divergence.pattern(at, function.ty(*value)) {
                Pattern::Scattered => Obstacle::Scatter,
                Pattern::Same if !divergence.is_private(at.base) => Obstacle::NoOuterDimensions,
                _ => return,
            },
            _ => return,
        };
        found = found.or(Some(obstacle));
    });
    found
}
