//! Decides which loops get the vector lanes and the threads. The order of a sum follows from that, so the plan looks
//! only at the program: never at the target, nor at strides.

use super::{Divergence, Pattern};
use crate::ir::*;
use crate::source::Span;

/// Each level keeps a mask alive through all those inside it. Only inlining can nest a loop's body deeper than this.
const VECTOR_NESTING: usize = 500;
/// A body that costs more than this is compiled only once, as scalars.
const VECTOR_COST: u32 = 100_000;

/// What was decided for one loop.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub span: Span,
    /// None for a `while` loop.
    pub origin: Option<Origin>,
    /// How many loops of the same expression are around it.
    pub level: usize,
    pub verdict: Verdict,
    pub threads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// Its iterations share vectors.
    Lanes,
    /// A loop inside it has the lanes.
    Inside,
    /// A loop around it has the lanes, and each runs it for itself.
    Around,
    Scalar(&'static str),
}

pub(super) fn plan(function: &Function) -> (Function, Vec<Decision>) {
    let mut decisions = Vec::new();
    let planner = Planner {
        r: Rewriter::new(function),
        around: Vec::new(),
        in_lanes: false,
        in_free_loop: false,
        decisions: &mut decisions,
    };
    (planner.run(), decisions)
}

pub(super) struct Planner<'a, 'd> {
    pub r: Rewriter<'a>,
    /// The free loops around here.
    around: Vec<Span>,
    in_lanes: bool,
    /// Inside a loop that has the threads, or could have.
    in_free_loop: bool,
    decisions: &'d mut Vec<Decision>,
}

impl Build for Planner<'_, '_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.r.b
    }
}

impl<'a> Rewrite<'a> for Planner<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::For(it) if is_free(stmt) => return self.free_loop(it),
            Stmt::For(it) => self.record_ordered(it.kind.span, Some(it.kind.origin), &it.body, !it.inits.is_empty()),
            Stmt::While(it) => self.record_ordered(it.kind.span, None, &it.body, true),
            _ => {}
        }
        self.copy(stmt);
    }
}

fn is_free(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::For(it) if it.kind.free.is_some())
}

/// Whether a loop is free to add floats in any order.
pub(crate) fn is_sum(function: &Function, it: &For) -> bool {
    let mut totals = it.kind.free.iter().flat_map(|free| free.combine.iter().zip(&it.inits));
    totals.any(|(&op, &total)| op == Binary::Add && function.ty(total).scalar.is_float())
}

impl<'a> Planner<'a, '_> {
    fn record(&mut self, span: Span, origin: Option<Origin>, verdict: Verdict, threads: bool) {
        let verdict = if self.in_lanes { Verdict::Around } else { verdict };
        self.decisions.push(Decision {
            span,
            origin,
            level: self.around.iter().filter(|&&outer| outer == span).count(),
            verdict,
            threads,
        });
    }

    fn record_ordered(&mut self, span: Span, origin: Option<Origin>, body: &Region, carries: bool) {
        let verdict = match carries {
            _ if body.contains(&is_free) => Verdict::Inside,
            true => Verdict::Scalar("each iteration depends on the one before"),
            false => Verdict::Scalar("two iterations may use the same element of an array that it writes"),
        };
        self.record(span, origin, verdict, false);
    }

    fn free_loop(&mut self, it: &'a For) {
        let function = self.r.old;
        let verdict = judge(function, it);
        let is_sum = is_sum(function, it);
        // Inside vector code this loop stays a loop. Its own lanes serve the iterations left over from that, so they
        // must not change its order.
        let lanes = verdict == Verdict::Lanes && !(is_sum && self.in_lanes);
        let is_outer = it.kind.origin == Origin::Outer;
        let has_stores = it.body.contains(&|stmt| matches!(stmt, Stmt::Store(..)));
        let is_short = function.integer(it.end).is_some_and(|end| end < 1024) && !it.body.contains(&Stmt::is_loop);
        let threads = !is_outer
            && !self.in_free_loop
            && !is_short
            && (it.inits.is_empty() || !self.in_lanes)
            && (has_stores || !it.inits.is_empty());
        self.record(it.kind.span, Some(it.kind.origin), verdict, threads);
        self.around.push(it.kind.span);
        let outer = (self.in_lanes, self.in_free_loop);
        (self.in_lanes, self.in_free_loop) = (outer.0 || lanes, outer.1 || !is_outer);
        let mut kind = self.r.kind(&it.kind);
        kind.free = kind.free.map(|free| Free { lanes, threads: threads && it.inits.is_empty(), ..free });
        let range = (self.r.get(it.start), self.r.get(it.end));
        let results = match it.inits.is_empty() {
            true => self.stretch_of(it, range, kind, &[]),
            false => self.reduction(it, range, kind, is_sum, threads),
        };
        self.r.set_all(&it.results, &results);
        (self.in_lanes, self.in_free_loop) = outer;
        self.around.pop();
    }

    /// Some of a loop's iterations, of which there is at least one.
    pub fn stretch_of(&mut self, it: &'a For, (start, end): (Value, Value), kind: LoopKind, inits: &[Value]) -> Values {
        self.for_nonempty((start, end, 1), kind, inits, |this, index, carried| this.iteration(it, index, carried))
    }
}

/// Whether a free loop should have the lanes.
fn judge(function: &Function, it: &For) -> Verdict {
    let divergence = Divergence::of(function, it);
    let has_free_loops = it.body.contains(&is_free);
    let wants_lanes = match it.kind.origin {
        _ if !has_free_loops => true,
        Origin::Outer => has_recurrence(function, &it.body),
        _ => has_recurrence(function, &it.body) || feeds_reductions(function, it, &divergence),
    };
    match obstacle(function, &it.body, &divergence) {
        None if wants_lanes => Verdict::Lanes,
        Some(reason) if !has_free_loops => Verdict::Scalar(reason),
        _ => Verdict::Inside,
    }
}

fn obstacle(function: &Function, body: &Region, divergence: &Divergence<'_>) -> Option<&'static str> {
    if function.static_cost(body) > VECTOR_COST || body.nesting() > VECTOR_NESTING {
        return Some("its body is too large, or nests too deeply");
    }
    let mut found = None;
    body.walk(&mut |stmt| {
        let reason = match stmt {
            Stmt::Scratch { bytes, .. } if divergence.varies(*bytes) => {
                "a local array's size differs between iterations"
            }
            Stmt::Load(_, at) | Stmt::Store(_, at) if divergence.varies(at.base) && !divergence.is_private(at.base) => {
                "a name stands for different arrays on different paths"
            }
            Stmt::Store(value, at) => match divergence.pattern(at, function.ty(*value)) {
                Pattern::Scattered => "it stores at positions that depend on the data",
                Pattern::Same if !divergence.is_private(at.base) => "the kernel has no outer dimensions",
                _ => return,
            },
            _ => return,
        };
        found = found.or(Some(reason));
    });
    found
}

/// Whether a region goes through an array in an order that no lanes of its own can help with.
fn has_recurrence(function: &Function, region: &Region) -> bool {
    let touches_array = |stmt: &Stmt| match stmt {
        Stmt::Load(_, at) | Stmt::Store(_, at) => !matches!(function.def(at.base).0, Op::Table(_)),
        _ => false,
    };
    region.stmts.iter().filter(|stmt| !is_free(stmt)).any(|stmt| {
        let is_innermost = stmt.is_loop() && !stmt.regions().any(|inner| inner.contains(&is_free));
        stmt.regions()
            .any(|inner| if is_innermost { inner.contains(&touches_array) } else { has_recurrence(function, inner) })
    })
}

/// Whether the free loops inside are reductions that read adjacent memory for adjacent iterations of this one, as in a
/// matrix product or a filter. Lanes here then need no adding up across them.
fn feeds_reductions(function: &Function, it: &For, divergence: &Divergence<'_>) -> bool {
    let (mut suits, mut is_adjacent) = (function.integer(it.end).is_none_or(|length| length >= 8), false);
    it.body.walk(&mut |stmt| {
        let Stmt::For(inner) = stmt else { return };
        suits &= !divergence.varies(inner.end);
        inner.body.walk(&mut |stmt| match stmt {
            Stmt::Load(value, at) => {
                let pattern = divergence.pattern(at, function.ty(*value));
                is_adjacent |= pattern == Pattern::Adjacent;
                suits &= matches!(pattern, Pattern::Same | Pattern::Adjacent);
            }
            Stmt::Store(..) => suits = false,
            _ => {}
        });
    });
    suits && is_adjacent
}
