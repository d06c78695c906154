//! Gives each loop its [`Plan`]: whether it has the lanes or the threads, and how many of its iterations go in step.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{LENGTHS, Model, has_loop_of, takes_lanes};
use crate::array::nest::touches;
use crate::ir::*;
use crate::optimise::Divergence;
use crate::policy::{Chooser, Optimisation};
use crate::remark::{Decision, Obstacle};
use crate::source::Span;
use crate::target::{ROWS_IN_STEP, THREAD_SLOTS, Target};

/// A version for short rows doubles a nest's code, so it must be this many times as fast on rows of 4.
const GAIN_FOR_A_VERSION: f64 = 2.0;
/// A larger body gains little from shared loads, and would be copied too often.
const LARGEST_IN_STEP: u32 = 200;
/// A stencil that reads more rows than this, as one in three dimensions may, goes a row at a time.
const MOST_ROWS: usize = 12;
/// The most terms of a total whose lanes take long to fold, beside those terms.
const BRIEF: i128 = 64;

pub(super) fn plan(function: &Function, target: Target) -> Function {
    let (r, model, chooser) = (Rewriter::new(function), Model::new(function, target), Chooser::of(function));
    Planner { r, target, model, chooser, choices: FxHashMap::default(), in_lanes: false, in_threads: false }.run()
}

struct Planner<'a> {
    r: Rewriter<'a>,
    target: Target,
    model: Model<'a>,
    chooser: Chooser,
    /// By the loop's index.
    choices: FxHashMap<Value, Choice>,
    in_lanes: bool,
    /// Inside a loop that has the threads, or could have.
    in_threads: bool,
}

/// Where the lanes of a nest go.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Here,
    /// Here, if no innermost loop is longer than this.
    HereUpTo(u32),
    Inside,
}

builds!(Planner<'_>);

impl<'a> Rewrite<'a> for Planner<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::For(it) if it.kind.is_free() => return self.free_loop(it),
            Stmt::For(it) => self.remark_on_scalars(
                it.kind.span,
                &it.body,
                if it.inits.is_empty() { Obstacle::SharedElement } else { Obstacle::Recurrence },
            ),
            Stmt::While(it) if it.kind.turns != Turns::Few => {
                self.remark_on_scalars(it.kind.span, &it.body, Obstacle::Recurrence)
            }
            _ => {}
        }
        self.copy(stmt);
    }
}

impl<'a> Planner<'a> {
    fn remark_on_scalars(&mut self, span: Span, body: &Region, obstacle: Obstacle) {
        if !self.in_lanes && !has_loop_of(body, |it| it.kind.is_free()) {
            self.r.b.remark(span, Decision::Scalar(obstacle));
        }
    }

    fn free_loop(&mut self, it: &'a For) {
        let lanes = it.kind.plan.lanes.or_else(|| match self.choice(it) {
            Choice::Here => Some(Lanes::Fitting { when: None }),
            Choice::HereUpTo(longest) => Some(Lanes::Fitting { when: Some(self.are_short(it, longest)) }),
            Choice::Inside => None,
        });
        if let (None, Err(obstacle)) = (lanes, self.model.options(it).here) {
            self.remark_on_scalars(it.kind.span, &it.body, obstacle);
        }
        let threads = self.wants_threads(it).then(|| it.kind.plan.threads.unwrap_or(Threads::WhenLarge));
        let in_step =
            it.kind.plan.in_step.or_else(|| self.in_step(it).filter(|_| lanes != Some(Lanes::Fitting { when: None })));
        let kind = self.r.kind(&it.kind).with_plan(Plan { lanes, threads, in_step });
        let (outer, range, inits) = (
            (self.in_lanes, self.in_threads),
            (self.r.get(it.start), self.r.get(it.end), 1),
            self.r.get_all(&it.inits),
        );
        (self.in_lanes, self.in_threads) = (outer.0 || lanes.is_some(), outer.1 || !it.kind.is_outer);
        let results = self.for_nonempty(range, kind, &inits, |this, index, carried| this.iteration(it, index, carried));
        (self.in_lanes, self.in_threads) = outer;
        self.r.set_all(&it.results, &results);
    }

    fn choice(&mut self, it: &For) -> Choice {
        let (function, options) = (self.r.old, self.model.options(it));
        *self.choices.entry(it.index()).or_insert_with(|| {
            let Some(here) = options.here.ok().filter(|_| !it.kind.is_of_pieces) else { return Choice::Inside };
            let gain = |n: usize| options.inside[n] / here[n];
            let best = match (0..LENGTHS.len()).rfind(|&n| gain(n) >= 1.0) {
                _ if !has_loop_of(&it.body, |inner| takes_lanes(function, inner)) => Choice::Here,
                Some(n) if n + 1 == LENGTHS.len() => Choice::Here,
                Some(n) if gain(1) >= GAIN_FOR_A_VERSION && inner_lengths(function, it).is_some() => {
                    Choice::HereUpTo(LENGTHS[n])
                }
                _ => Choice::Inside,
            };
            match self.chooser.wants(Optimisation::Lanes, best != Choice::Inside) {
                true => self.chooser.amount(best, &[Choice::Here]),
                false => Choice::Inside,
            }
        })
    }

    fn are_short(&mut self, it: &For, longest: u32) -> Value {
        let is_short = |(start, end), r: &mut Rewriter<'_>| {
            let (start, end) = (r.get(start), r.get(end));
            let length = r.b.sub(end, start);
            r.b.compare_to(Compare::Le, length, longest)
        };
        let conditions = Values::from_iter(
            inner_lengths(self.r.old, it).into_iter().flatten().map(|range| is_short(range, &mut self.r)),
        );
        self.r.b.all_of(conditions)
    }

    /// The runtime shares out the outer positions, and the outermost other loop gets threads of its own.
    fn wants_threads(&self, it: &For) -> bool {
        let function = self.r.old;
        let is_fixed = function.trips(it).filter(|_| !it.body.contains(&Stmt::is_loop));
        let is_brief =
            is_fixed.is_some_and(|trips| trips as f64 * function.typical_work(&it.body) < THREAD_SLOTS.into());
        let is_legal = !it.kind.is_outer
            && !self.in_threads
            && !self.target.is_wasm()
            && (it.kind.is_map() || !self.in_lanes)
            && !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. }));
        is_legal && self.chooser.wants(Optimisation::Threads, !is_brief)
    }

    /// How many iterations of a map to run in step, if it is the nearest one around some lanes and that shares loads.
    /// The rows of a product then share each vector of the other operand, and those of a stencil the rows between them.
    fn in_step(&mut self, it: &'a For) -> Option<u16> {
        let function = self.r.old;
        // The terms of a line that has loops are computed first, by a map.
        if !(it.kind.is_map() || it.kind.order() == Some(Order::Line))
            || it.kind.is_outer
            || it.kind.is_of_pieces
            || self.in_lanes
            || function.static_cost(&it.body) > LARGEST_IN_STEP
        {
            return None;
        }
        let (divergence, mut loops, mut is_legal) = (Divergence::of(function, it), Vec::new(), true);
        it.body.walk(&mut |stmt| match stmt {
            Stmt::Scratch { .. } => is_legal = false,
            Stmt::For(inner) => loops.push(inner),
            _ => {}
        });
        let (vectors, others): (Vec<&For>, Vec<&For>) =
            loops.iter().partition(|inner| self.choice(inner) == Choice::Here);
        let is_nearer = |other: &&For| {
            other.inits.is_empty()
                && has_loop_of(&other.body, |inner| vectors.iter().any(|it| std::ptr::eq(*it, inner)))
        };
        is_legal &= !vectors.is_empty() && !others.iter().any(is_nearer);
        is_legal &= loops.iter().all(|inner| !divergence.varies(inner.start) && !divergence.varies(inner.end));
        let is_shared = |stmt: &Stmt| matches!(stmt, Stmt::Load(value, _) if !divergence.varies(*value));
        let shares = loops.iter().any(|inner| {
            !inner.inits.is_empty() && inner.body.contains(&is_shared) && !inner.body.contains(&Stmt::writes)
        });
        let is_stencil = loops.iter().any(|inner| {
            let loads = touches(&inner.body.stmts).into_iter().map(|touch| touch.at);
            let loads = Vec::from_iter(loads.filter(|at| at.frozen && divergence.varies(at.offset)));
            // Each row is a stream through the cache, with a register for its address.
            let own = inner.body.definitions();
            let row = |at: &&Access| {
                let terms = Linear::wrapping(function, at.offset).terms.into_iter();
                (at.base, Vec::from_iter(terms.filter(|term| !own.contains(&term.0))))
            };
            loads.iter().any(|at| loads.iter().filter(|other| other.base == at.base).count() >= 3)
                && FxHashSet::from_iter(loads.iter().map(row)).len() <= MOST_ROWS
        });
        // The partial sums of a line take many registers, and all the rows together get half of those.
        let has_stripes = vectors.iter().any(|inner| inner.kind.is_sum());
        let each = if has_stripes { Scalar::U8.stripes()[0] as u32 / self.target.register_bytes() } else { 1 };
        let rows = ROWS_IN_STEP.min((self.target.registers() / 2 / each) as u16);
        // Folding the lanes of a brief total takes as long as its terms do, unless several are folded together.
        let is_brief = |inner: &&For| !inner.inits.is_empty() && function.trips(inner).is_some_and(|it| it <= BRIEF);
        let pays = ((shares || is_stencil) && it.kind.is_map() || vectors.iter().all(is_brief))
            && rows > 1
            && !self.target.is_fallback();
        (is_legal && self.chooser.wants(Optimisation::InStep, pays)).then(|| self.chooser.amount(rows, &[2, 3]))
    }
}

/// The ranges of the innermost loops in a loop whose lengths only the call knows, if all are known before it.
fn inner_lengths(function: &Function, it: &For) -> Option<Vec<(Value, Value)>> {
    let (own, mut ranges) = (it.body.definitions(), Vec::new());
    it.body.walk(&mut |stmt| match stmt {
        Stmt::For(inner) if function.trips(inner).is_none() && !has_loop_of(&inner.body, |_| true) => {
            ranges.push((inner.start, inner.end))
        }
        _ => {}
    });
    ranges.iter().all(|(start, end)| !own.contains(start) && !own.contains(end)).then_some(ranges)
}
