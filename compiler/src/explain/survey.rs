//! What shows best before the schedule, while a maths function or a sort is one operation and a sum is one loop.

use kernelrt::DType;
use rustc_hash::FxHashSet;

use super::estimate::Estimate;
use super::fact::Fact;
use crate::array::nest::touches;
use crate::ir::*;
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
    let mut facts = Vec::new();
    function.body.walk(&mut |stmt| {
        let span = function.place(stmt);
        match stmt {
            Stmt::Let(value) if matches!(function.def(*value).0, Op::Apply(routine) if routine.name.contains("pow")) => {
                facts.push((span, Fact::Power, time(&span) * 0.75))
            }
            Stmt::Sort(array, _) => {
                let is_sampled = is_sampled(function, *array);
                facts.push((span, Fact::Sort { is_sampled }, if is_sampled { time(&span) } else { 0.0 }))
            }
            Stmt::For(outer) if !outer.kind.is_outer => outer.body.walk(&mut |inner| match inner {
                Stmt::For(it) if let Some(fact) = repetition(function, it, outer) => {
                    let mut spans = vec![it.kind.span];
                    it.body.walk(&mut |stmt| spans.push(function.place(stmt)));
                    spans.sort();
                    spans.dedup();
                    facts.push((it.kind.span, fact, spans.iter().map(time).sum()));
                }
                _ => {}
            }),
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

fn depends(function: &Function, value: Value, on: Value, depth: u32) -> bool {
    value == on || (depth > 0 && function.def(value).1.iter().any(|&arg| depends(function, arg, on, depth - 1)))
}

/// How a reduction goes through the same elements in each iteration of `outer`, if one pass could serve them all.
fn repetition(function: &Function, it: &For, outer: &For) -> Option<Fact> {
    let moves = |&value: &Value| depends(function, value, outer.index(), 8);
    let loads = touches(&it.body.stmts);
    let is_loaded = |&value: &Value| loads.iter().any(|load| depends(function, value, load.value, 8));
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

/// Whether an array is read, but at no index that moves with a loop.
fn is_sampled(function: &Function, array: Value) -> bool {
    let mut indices = Vec::new();
    function.body.walk(&mut |stmt| indices.extend(if let Stmt::For(it) = stmt { Some(it.index()) } else { None }));
    let all = touches(&function.body.stmts);
    let mut loads = all.iter().filter(|it| !it.is_store && function.owner(it.at.base) == Some(array)).peekable();
    loads.peek().is_some()
        && loads.all(|load| !indices.iter().any(|&index| depends(function, load.at.offset, index, 8)))
}

/// The places in innermost loops, in order, that compute on data in a 64-bit type although every array is narrower.
fn widened(function: &Function, dtypes: &[DType], scalar: Scalar) -> Vec<Span> {
    let (is_data, mut spans) = (function.data_values(), Vec::new());
    if dtypes.iter().any(|&dtype| Scalar::of(dtype) == scalar || (scalar.is_integer() && dtype == DType::UInt64)) {
        return spans;
    }
    let mut visit = |stmt: &Stmt| match *stmt {
        Stmt::Let(value) if is_data[value.index()] && function.ty(value).scalar == scalar => {
            let op = function.def(value).0;
            // An integer is also converted to serve as an index.
            if (op.is_lanewise() || matches!(op, Op::Apply(_))) && (scalar.is_float() || *op != Op::Convert) {
                spans.extend(Some(function.place(stmt)).filter(|span| !spans.contains(span)));
            }
        }
        _ => {}
    };
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if !it.body.contains(&|stmt| matches!(stmt, Stmt::For(_))) => it.body.walk(&mut visit),
        _ => {}
    });
    spans
}
