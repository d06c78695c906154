//! The passes that apply at any level of the IR. Folding, common subexpressions and loop-invariant motion happen whenever a
//! function is copied through the builder, so each pass here does those too.

mod chains;
mod checks;
mod dead;
mod divergence;
mod estimate;
mod facts;
mod overflow;
mod ranges;
mod sink;
mod widths;

pub(crate) use chains::cut_chains;
pub(crate) use dead::remove_dead_code;
pub(crate) use divergence::{Divergence, Pattern, most_fields};
pub(crate) use estimate::{is_large, iteration_work};
pub(crate) use facts::intervals;
pub(crate) use ranges::{Tests, use_ranges};
pub(crate) use sink::sink;
pub(crate) use widths::narrow;

use crate::ir::{self, Function, Rewrite, Rewriter};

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
