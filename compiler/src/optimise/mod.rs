//! The passes that every target shares. Folding, common subexpressions and loop-invariant motion happen whenever a
//! function is copied through the builder, so each pass here does those too.

mod chains;
mod dead;
mod divergence;
mod facts;
mod independence;
mod order;
mod overflow;
mod plan;
mod ranges;
mod sink;
mod widths;

pub(crate) use chains::cut_chains;
pub(crate) use dead::remove_dead_code;
pub(crate) use divergence::{Divergence, Pattern};
pub(crate) use facts::intervals;
pub(crate) use order::{compensate, corrected};
pub(crate) use plan::{Decision, Verdict, is_sum};
pub(crate) use sink::sink;

use crate::ir::{self, Function, Rewrite, Rewriter};

/// Optimises a function and fixes its order of evaluation. It also says what it decided for each loop.
pub(crate) fn optimise(function: &Function) -> (Function, Vec<Decision>) {
    let (function, decisions) = plan::plan(&unplanned(function));
    (pass("plan", function), decisions)
}

/// An optimised function whose free loops are not yet arranged for a CPU's lanes and threads.
pub(crate) fn unplanned(function: &Function) -> Function {
    let function = pass("simplify", simplify(function));
    let function = pass("ranges", ranges::use_ranges(&function));
    let function = pass("widths", widths::narrow(&function));
    let function = pass("simplify", simplify(&function));
    pass("independence", independence::free_loops(&function))
}

/// Leaves a function as it was lowered, so that tests can hold the passes to its results. One that has a sum is
/// optimised after all, since the order of a sum is the plan's choice.
pub(crate) fn unless_order_matters(function: &Function) -> (Function, Vec<Decision>) {
    let has_sum = function.body.contains(&|stmt| matches!(stmt, ir::Stmt::For(it) if plan::is_sum(function, it)));
    if has_sum { optimise(function) } else { (function.clone(), Vec::new()) }
}

pub(crate) fn simplify(function: &Function) -> Function {
    Rewriter::new(&remove_dead_code(function.clone())).run()
}

/// Cleans up after a pass, and in a debug build checks what it made.
pub(crate) fn pass(name: &str, function: Function) -> Function {
    if cfg!(debug_assertions)
        && let Err(problem) = ir::verify(&function)
    {
        panic!("after the pass `{name}`: {problem}\n{function}");
    }
    remove_dead_code(function)
}
