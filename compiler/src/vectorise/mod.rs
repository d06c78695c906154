//! Carries out the plan for a CPU: loops that have the lanes get vector versions, and those that have the threads get a
//! parallel one.
//!
//! A vectorised loop becomes stages, each of which takes as many iterations as it can and leaves the rest to the next:
//! several vectors at a time, then one, masked or moved back where it can be, then scalars. There are versions of these
//! for data in C order, whose steps are then constants; for inputs that are broadcast or reversed; and for any steps.

mod divergent;
mod fold;
mod gather;
mod jam;
mod lookup;
mod memory;
mod pairs;
mod shape;
mod stream;
mod stripes;
mod threads;
mod transpose;
mod widen;

pub(crate) use memory::{gather, scatter};

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::shape::{Shape, Tail};
use self::widen::Widener;
use crate::ir::*;
use crate::optimise::{Divergence, pass};
use crate::policy::Chooser;
use crate::remark::Decision;
use crate::target::Target;

pub(crate) fn vectorise(function: &Function, target: Target) -> Function {
    let jammed = jam::jam(function).map(|function| pass("jam", function));
    let (function, chooser) = (jammed.as_ref().unwrap_or(function), Chooser::of(function));
    let (mut plain, mut sealed, mut addressings) = (FxHashMap::default(), FxHashSet::default(), function.use_counts());
    let uses = addressings.clone();
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if it.kind.plan.lanes.is_some() => plain.extend(it.without_blocks().map(|own| (it.index(), own))),
        Stmt::Scratch { result, .. } => _ = sealed.insert(*result),
        Stmt::Load(_, at) | Stmt::Store(_, at) => addressings[at.base.index()] -= 1,
        _ => {}
    });
    sealed.retain(|memory| addressings[memory.index()] == 0);
    Vectoriser { r: Rewriter::new(function), target, chooser, uses, sealed, plain: &plain }.run()
}

struct Vectoriser<'a> {
    r: Rewriter<'a>,
    target: Target,
    chooser: Chooser,
    uses: Vec<u32>,
    /// The scratch memory that has no other name.
    sealed: FxHashSet<Value>,
    /// By the loop's index: what lanes run in its place, and when.
    plain: &'a FxHashMap<Value, (For, Values)>,
}

/// A loop that is being given lanes.
struct Widened<'a> {
    it: &'a For,
    /// The partial sums that its order needs, or 1.
    stripes: u16,
    divergence: Divergence<'a>,
    shape: Shape,
}

/// One vector loop.
struct Stage<'s> {
    lanes: u16,
    tail: Tail,
    /// Steps whose values are known in it.
    steps: &'s [(Value, i64)],
    strides: Strides,
    /// Its stores are aligned, and bypass the cache.
    streams: bool,
    version: Version,
}

/// What the steps that a stage does not know may be.
#[derive(Clone, Copy, PartialEq)]
enum Strides {
    /// One element forwards, none, or one backwards.
    Near,
    Any,
}

builds!(Vectoriser<'_>);

impl<'a> Rewrite<'a> for Vectoriser<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        if !it.kind.is_free() {
            return self.copy(stmt);
        }
        let (start, end) = (self.r.get(it.start), self.r.get(it.end));
        if let Some(threads) = it.kind.plan.threads {
            return self.share_among_threads(it, threads, start, end);
        }
        let results = self.iterations(it, start, end);
        self.r.set_all(&it.results, &results);
    }
}

impl<'a> Vectoriser<'a> {
    /// Runs some of a loop's iterations, of which there is at least one, on this thread.
    fn iterations(&mut self, it: &'a For, start: Value, end: Value) -> Values {
        let stripes = if let Some(Order::Stripes(stripes)) = it.kind.order() { stripes } else { 1 };
        let inits = self.r.get_all(&it.inits);
        let body = |this: &mut Self, index, carried: &[Value]| this.iteration(it, index, carried);
        let Some(lanes) = it.kind.plan.lanes else {
            let kind = it.kind.copy(it.kind.version);
            let from =
                |this: &mut Self, first| this.for_nonempty((first, end, stripes.into()), kind.clone(), &inits, body);
            return if stripes > 1 {
                stripes::one_by_one(self, (start, stripes), kind.clone(), &inits, from)
            } else {
                from(self, start)
            };
        };
        let (it, are_small) = self.plain.get(&it.index()).map_or((it, &[][..]), |(plain, when)| (plain, when));
        let divergence = Divergence::of(self.r.old, it);
        let shape = Shape::of(self, it, &divergence);
        let widened = Widened { it, stripes, divergence, shape };
        let when = match lanes {
            Lanes::Fitting { when } => when,
            Lanes::Whole(lanes) => {
                let stage = Stage {
                    lanes,
                    tail: Tail::Leaves,
                    steps: &[],
                    strides: Strides::Any,
                    streams: false,
                    version: Version::Main,
                };
                return Widener::new(&mut self.r, &widened, &self.uses, &stage, lanes).iteration(start, &[], None);
            }
        };
        if it.kind.version == Version::Main {
            let lanes = if stripes > 1 { stripes } else { widened.shape.wide };
            let (is_outer, depends) = (it.kind.is_outer, when.is_some() || !are_small.is_empty());
            self.r.b.remark(it.kind.span, Decision::Lanes { lanes, is_outer, depends });
        }
        let state = [&[start], &inits[..]].concat();
        let mut conditions = self.r.get_all(&Values::from_iter(it.kind.conditions().chain(are_small.iter().copied())));
        conditions.push(self.have_values(&widened.shape.shared_steps));
        let may_widen = self.r.b.all_of(conditions);
        let state = self.when(may_widen, &state, |this| this.versions(&widened, &state, end));
        let leftover = it.kind.copy(Version::Leftover);
        if stripes > 1 { state[1..].into() } else { self.for_each((state[0], end, 1), leftover, &state[1..], body) }
    }

    fn may_overlap(&self, a: Value, b: Value) -> bool {
        let is_argument = |base: &Value| matches!(self.r.old.def(*base).0, Op::Argument(_));
        a == b || !([a, b].iter().all(is_argument) || [a, b].iter().any(|base| self.sealed.contains(base)))
    }

    fn have_values(&mut self, steps: &[(Value, i64)]) -> Value {
        steps.iter().fold(self.r.b.bool(true), |all, &(step, value)| {
            let step = self.r.get(step);
            let has_value = self.r.b.compare_to(Compare::Eq, step, value);
            self.r.b.and(all, has_value)
        })
    }

    /// The vector stages. The state is the next index, then the carried values.
    fn versions(&mut self, widened: &Widened<'a>, state: &[Value], end: Value) -> Values {
        let (shape, stripes) = (&widened.shape, widened.stripes);
        let run = |this: &mut Self, known: &[(Value, i64)], strides, stages: &[(u16, Tail)]| {
            let steps = &[&shape.shared_steps, known].concat();
            let start = state[0];
            let state = if known == shape.dense_steps && !shape.is_huge {
                this.stream(widened, steps, state, end)
            } else {
                state.into()
            };
            let striped = [(stripes, Tail::Leaves)];
            let version = match strides {
                _ if widened.it.kind.version != Version::Main => widened.it.kind.version,
                Strides::Near => Version::Near,
                Strides::Any if known == shape.dense_steps || shape.is_huge => Version::Main,
                Strides::Any => Version::Strided,
            };
            let stages = if stripes > 1 { &striped } else { stages }.iter().zip([version, Version::Leftover]);
            stages.fold(state, |state: Values, (&(lanes, tail), version)| {
                this.stage(widened, &Stage { lanes, tail, steps, strides, streams: false, version }, &state, start..end)
            })
        };
        let is_dense = if shape.is_huge { self.r.b.bool(false) } else { self.have_values(&shape.dense_steps) };
        self.either(is_dense, false, |this, is_dense| {
            if is_dense {
                let is_whole = this.r.old.trips(widened.it).is_some_and(|trips| trips % i128::from(shape.narrow) == 0);
                let stages =
                    [(shape.wide, Tail::Leaves), (shape.narrow, if is_whole { Tail::Leaves } else { shape.tail })];
                return run(
                    this,
                    &shape.dense_steps,
                    Strides::Any,
                    &stages[..if stages[0] == stages[1] { 1 } else { 2 }],
                );
            }
            let (inputs, outputs) = shape.near_steps.clone().unwrap_or_default();
            let mut is_near =
                if shape.near_steps.is_some() { this.have_values(&outputs) } else { this.r.b.bool(false) };
            for (step, size) in inputs {
                let cases = [size, 0, -size].map(|bytes| this.have_values(&[(step, bytes)]));
                let is_any = cases[1..].iter().fold(cases[0], |any, &case| this.r.b.or(any, case));
                is_near = this.r.b.and(is_near, is_any);
            }
            this.either(is_near, false, |this, is_near| match is_near {
                true => run(this, &outputs, Strides::Near, &[(shape.near, Tail::Leaves)]),
                false => run(this, &[], Strides::Any, &[(shape.narrow, Tail::Leaves)]),
            })
        })
    }

    /// `whole` is all the iterations of this thread, of which earlier stages have run some.
    fn stage(&mut self, widened: &Widened<'a>, stage: &Stage<'_>, state: &[Value], whole: Range<Value>) -> Values {
        let (end, is_masked) = (whole.end, stage.tail == Tail::Masks);
        let (it, combine, lanes, b) = (widened.it, widened.it.kind.combine(), stage.lanes, &mut self.r.b);
        let is_striped = widened.stripes > 1;
        let left = b.sub(end, state[0]);
        let covered = b.with_constant(Binary::And, left, -i64::from(lanes));
        let stop = if is_striped || stage.tail != Tail::Leaves { end } else { b.add(state[0], covered) };
        let mut runs = if is_striped { b.bool(true) } else { b.compare(Compare::Lt, state[0], stop) };
        let last = (stage.tail == Tail::Overlaps).then(|| b.with_constant(Binary::Sub, end, lanes));
        if let Some(last) = last {
            let fits = b.compare(Compare::Le, whole.start, last);
            runs = b.and(runs, fits);
        }
        // More stripes than suit the registers are worked in several groups.
        let group = if is_striped { lanes.min(widened.shape.wide) } else { lanes };
        let fills_a_register = 2 * u32::from(group) >= self.target.register_bytes();
        let factors = pairs::factors(self.r.old, it).filter(|_| self.target.multiplies_pairs() && fills_a_register);
        let total_lanes = if factors.is_some() { group / 2 } else { group };
        self.when(runs, state, |this| {
            let identities: Values = it.inits.iter().map(|&init| this.r.get(init)).collect();
            let identities: Values = identities.iter().map(|&identity| this.r.b.splat(identity, total_lanes)).collect();
            let (kind, count) = (it.kind.copy(stage.version), identities.len());
            let inits = identities.repeat((lanes / group).into());
            let partials = this.for_nonempty((state[0], stop, lanes.into()), kind, &inits, |this, index, carried| {
                let index = last.map_or(index, |last| this.r.b.binary(Binary::Min, index, last));
                let mut next = Values::new();
                for n in 0..usize::from(lanes / group) {
                    let first = this.r.b.with_constant(Binary::Add, index, n as i64 * i64::from(group));
                    let mask =
                        is_masked.then(|| lanes_below(&mut this.r.b, first, end, widened.shape.widest.by(group)));
                    let mut widener = Widener::new(&mut this.r, widened, &this.uses, stage, group);
                    let totals = &carried[n * count..][..count];
                    next.extend(match &factors {
                        Some(factors) => widener.paired_iteration(first, totals, mask, factors),
                        None => widener.iteration(first, totals, mask),
                    });
                }
                next
            });
            let mut next: Values = [stop][..].into();
            for (n, total) in fold::totals(&mut this.r.b, this.target, combine, &partials).into_iter().enumerate() {
                next.push(if is_striped { total } else { this.r.b.binary(combine[n], state[1 + n], total) });
            }
            next
        })
    }
}

/// Which of the iterations from `first` on come before `end`. The mask is made at the width of `ty`.
fn lanes_below(b: &mut Builder, first: Value, end: Value, ty: Type) -> Value {
    let left = b.sub(end, first);
    let left = b.with_constant(Binary::Min, left, ty.lanes);
    let (left, positions): (_, Values) =
        (b.convert(left, ty.scalar), (0..ty.lanes).map(|lane| b.constant(ty.scalar, lane.into())).collect());
    let (left, positions) = (b.splat(left, ty.lanes), b.build(&positions));
    b.compare(Compare::Lt, positions, left)
}
