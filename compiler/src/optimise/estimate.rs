//! Code that works out, at the call, how long a loop will take.

use crate::ir::*;
use crate::target::THREAD_SLOTS;

/// Estimates stop here, so that the product of two cannot overflow.
const CEILING: i64 = 1 << 30;

/// The slots of one iteration of an old loop that is about to be copied.
pub(crate) fn iteration_work(r: &mut Rewriter<'_>, it: &For) -> Value {
    estimate(r, &it.body, &r.old.captures(&it.body))
}

/// Whether so many iterations are worth waking threads for.
pub(crate) fn is_large(b: &mut Builder, iterations: Value, iteration_work: Value) -> Value {
    let bounded = b.with_constant(Binary::Min, iterations, CEILING);
    let work = b.mul(bounded, iteration_work);
    b.at_least(work, THREAD_SLOTS)
}

/// The slots of one run of a region, from the lengths that are `known` before it.
fn estimate(r: &mut Rewriter<'_>, region: &Region, known: &[Value]) -> Value {
    let function = r.old;
    let mut total = r.b.int(region.stmts.iter().map(|stmt| i64::from(function.cost(stmt))).sum());
    for stmt in region.stmts.iter().filter(|stmt| !stmt.is_slow_path()) {
        for inner in stmt.regions() {
            let turns = match stmt {
                Stmt::For(it) => length(r, it, known),
                _ => r.b.int(if stmt.is_loop() { TYPICAL_LENGTH.into() } else { 1 }),
            };
            let once = estimate(r, inner, known);
            let all = r.b.mul(once, turns);
            total = r.b.add(total, all);
            total = r.b.with_constant(Binary::Min, total, CEILING);
        }
    }
    total
}

fn length(r: &mut Rewriter<'_>, it: &For, known: &[Value]) -> Value {
    let function = r.old;
    let mut form = Linear::wrapping(function, it.end).minus(&Linear::wrapping(function, it.start));
    let is_known =
        |value: Value| known.contains(&value) || matches!(function.def(value).0, Op::Dimension(_) | Op::Const(_));
    // A part of a longer range has the lesser of what is left and its size.
    if let [(part, 1)] = form.terms[..]
        && let (Op::Binary(Binary::Min), sizes) = function.def(part)
        && let Some(&size) = sizes.iter().find(|&&size| !is_known(part) && is_known(size))
    {
        form = Linear::atom(size);
    }
    let length = if is_known(it.start) && is_known(it.end) {
        let (start, end) = (r.get(it.start), r.get(it.end));
        r.b.sub(end, start)
    } else if let [(size, 1)] = form.terms[..]
        && is_known(size)
    {
        r.get(size)
    } else {
        return r.b.int(TYPICAL_LENGTH.into());
    };
    let b = &mut r.b;
    let length = b.with_constant(Binary::Shr, length, it.step.ilog2());
    let length = b.with_constant(Binary::Max, length, 1);
    b.with_constant(Binary::Min, length, CEILING)
}
