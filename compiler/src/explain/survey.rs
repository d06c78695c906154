//! What shows best before the schedule, while a maths function or a sort is one operation and a sum is one loop.

use std::collections::BTreeSet;

use kernelrt::DType;
use rustc_hash::FxHashSet;

use super::estimate::Estimate;
use super::fact::Fact;
use crate::array::nest::touches;
use crate::ir::*;
use crate::optimise::Divergence;
use crate::source::Span;

/// A share of the time that only work outside the loops is below.
const NEGLIGIBLE: f64 = 0.001;

/// The calls of maths functions.
pub(super) fn maths(function: &Function) -> FxHashSet<Span> {
    let mut spans = FxHashSet::default();
    function.body.walk(&mut |stmt| match stmt {
        Stmt::Let(value) if matches!(function.def(*value).0, Op::Apply(_)) => _ = spans.insert(function.place(stmt)),
        _ => {}
    });
    spans
}

/// Adds to the facts of an estimate.
pub(super) fn survey(function: &Function, dtypes: &[DType], estimate: &mut Estimate) {
    let time = |span: &Span| estimate.times.get(span).copied().unwrap_or(0.0);
    let time_in = |it: &For| {
        let mut spans = BTreeSet::from([it.kind.span]);
        it.body.walk(&mut |stmt| _ = spans.insert(function.place(stmt)));
        spans.iter().map(time).sum::<f64>()
    };
    let mut facts = Vec::new();
    function.body.walk(&mut |stmt| {
        let span = function.place(stmt);
        match stmt {
            Stmt::Let(value)
                if let Op::Apply(routine) = function.def(*value).0
                    && routine.name.contains("pow") =>
            {
                facts.push((span, Fact::Power, time(&span) * 0.75))
            }
            Stmt::Sort(array, _) => {
                let is_sampled = is_sampled(function, *array);
                facts.push((span, Fact::Sort { is_sampled }, if is_sampled { time(&span) } else { 0.0 }))
            }
            Stmt::For(it) if it.kind.is_outer => {}
            Stmt::For(For { body, .. }) | Stmt::While(While { body, .. }) => {
                let inside = body.for_loops();
                for &it in &inside {
                    let fact = match stmt {
                        _ if is_copy(function, it, &inside) => Some(Fact::Copy),
                        Stmt::For(outer) => repetition(function, it, outer),
                        _ => None,
                    };
                    facts.extend(fact.map(|fact| (it.kind.span, fact, time_in(it))));
                }
            }
            _ => {}
        }
    });
    for scalar in [Scalar::F64, Scalar::I64] {
        let mut spans = widened(function, dtypes, scalar);
        spans.retain(|span| time(span) > NEGLIGIBLE * estimate.total);
        let waste = spans.iter().map(time).sum::<f64>() / 2.0;
        facts.extend(spans.first().map(|&first| (first, Fact::Wide(scalar), waste)));
    }
    // A fact is noted once, however often its statement was copied.
    for fact in facts {
        if !estimate.facts.contains(&fact) {
            estimate.facts.push(fact);
        }
    }
}

/// As far as a few operations back.
fn depends(function: &Function, value: Value, on: Value) -> bool {
    fn within(function: &Function, value: Value, on: Value, depth: u32) -> bool {
        value == on || (depth > 0 && function.def(value).1.iter().any(|&arg| within(function, arg, on, depth - 1)))
    }
    within(function, value, on, 8)
}

/// How a reduction goes through the same elements in each iteration of `outer`, if one pass could serve them all.
fn repetition(function: &Function, it: &For, outer: &For) -> Option<Fact> {
    let moves = |&value: &Value| depends(function, value, outer.index());
    let loads = touches(&it.body.stmts);
    let is_loaded = |&value: &Value| loads.iter().any(|load| depends(function, value, load.value));
    let selects = |stmt: &Stmt| match stmt {
        Stmt::Let(test) if let (Op::Compare(Compare::Eq), sides) = function.def(*test) => {
            sides.iter().any(moves) && sides.iter().any(|side| is_loaded(side) && !moves(side))
        }
        _ => false,
    };
    it.kind.order()?;
    if moves(&it.end) {
        return (!function.captures(&it.body).iter().any(moves)).then_some(Fact::Prefix);
    }
    let is_same = !loads.iter().any(|load| moves(&load.at.offset) || moves(&load.at.base));
    (is_same && it.body.contains(&selects)).then_some(Fact::ByValue)
}

/// Whether a map only copies, and all its indices on both sides are those of some `loops`, give or take a constant.
fn is_copy(function: &Function, it: &For, loops: &[&For]) -> bool {
    let is_whole = |&index: &Value| match Linear::wrapping(function, index).terms[..] {
        [(own, 1)] => loops.iter().any(|it| it.kind.is_map() && it.index() == own),
        _ => false,
    };
    let only_moves = |stmt: &Stmt| match stmt {
        Stmt::Let(value) => function.ty(*value).scalar == Scalar::I64,
        Stmt::Load(_, at) => function.indices(at).iter().all(is_whole),
        Stmt::Store(value, at) => {
            let is_loaded = it.body.contains(&|stmt| matches!(stmt, Stmt::Load(loaded, _) if loaded == value));
            is_loaded && at.accumulates.is_none() && function.indices(at).iter().all(is_whole)
        }
        _ => false,
    };
    // A built-in that has loops of its own may need its copies.
    let is_built_in = |stmt: &Stmt| {
        stmt.is_loop() && function.place(stmt) == it.kind.span && !matches!(stmt, Stmt::For(it) if it.kind.is_map())
    };
    it.kind.is_map() && it.body.stmts.iter().all(only_moves) && !function.body.contains(&is_built_in)
}

/// Whether an array is read, but at no index that moves with a loop.
fn is_sampled(function: &Function, array: Value) -> bool {
    let (loops, all) = (function.body.for_loops(), touches(&function.body.stmts));
    let mut loads = all.iter().filter(|it| !it.is_store && function.owner(it.at.base) == Some(array)).peekable();
    loads.peek().is_some() && loads.all(|load| !loops.iter().any(|it| depends(function, load.at.offset, it.index())))
}

/// The places in innermost loops, in order, that compute on data in a 64-bit type although every array is narrower.
fn widened(function: &Function, dtypes: &[DType], scalar: Scalar) -> Vec<Span> {
    let (is_data, mut spans) = (function.data_values(), Vec::new());
    if dtypes.iter().any(|&dtype| Scalar::of(dtype) == scalar || (scalar.is_integer() && dtype == DType::UInt64)) {
        return spans;
    }
    for it in function.body.for_loops().into_iter().filter(|it| it.body.for_loops().is_empty()) {
        let divergence = Divergence::of(function, it);
        it.body.walk(&mut |stmt| match *stmt {
            Stmt::Let(value) if is_data[value.index()] && function.ty(value).scalar == scalar => {
                let op = function.def(value).0;
                let is_index = scalar.is_integer() && (*op == Op::Convert || !divergence.is_irregular(value));
                if (op.is_lanewise() || matches!(op, Op::Apply(_))) && !is_index {
                    spans.extend(Some(function.place(stmt)).filter(|span| !spans.contains(span)));
                }
            }
            _ => {}
        });
    }
    spans
}
