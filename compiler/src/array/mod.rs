//! The array stage: what a kernel computes, apart from how. `ir/array.rs` has its operations and `ir/loops.rs` its loops.
//!
//! Every target starts from what [`simplify`] leaves, and the interpreter runs that as it is.

mod build;
mod constants;
pub(crate) mod contraction;
mod countdown;
mod fuse;
mod gathering;
mod in_place;
mod independence;
mod join;
mod merge;
pub(crate) mod nest;
mod phases;
mod planes;
mod raise;
mod registers;
mod stores;
mod unroll;
mod verify;

pub(crate) use build::{build, evaluate};
pub(crate) use fuse::{fuse, fuse_with};
pub(crate) use independence::keeps_apart;
pub(crate) use join::join_rows;
pub(crate) use registers::promote;
pub(crate) use unroll::unroll_channels;

use crate::ir::Function;
use crate::optimise::{self, Tests};

/// Fuses, folds and classifies. No result changes, but for the totals of a kernel that `reassociates`.
pub(crate) fn simplify(function: Function) -> Function {
    let mut function = pass("simplify", optimise::simplify(&pass("build", function)));
    // The readers of a stage may turn out to read the same element, once they are inlined themselves.
    if attempt("fuse", &mut function, fuse::fuse) {
        attempt("fuse", &mut function, fuse::fuse);
    }
    if attempt("in_place", &mut function, in_place::update) {
        function = pass("simplify", optimise::simplify(&function));
        attempt("fuse", &mut function, fuse::fuse);
    }
    // It runs code, so it comes while every check is still there.
    if attempt("constants", &mut function, constants::fold) {
        attempt("fuse", &mut function, fuse::fuse);
    }
    if unroll::may_apply(&function) {
        function = pass("ranges", optimise::use_ranges(&function, Tests::Keep));
        attempt("independence", &mut function, |function| independence::free_loops(function, false));
        while attempt("join", &mut function, join::join) {}
        if attempt("unroll", &mut function, unroll::unroll) {
            attempt("planes", &mut function, planes::split);
            attempt("fuse", &mut function, fuse::fuse);
            // A row that the joined maps keep may be small enough for registers.
            if attempt("join", &mut function, join::join) {
                while attempt("join", &mut function, join::join) {}
                attempt("unroll", &mut function, unroll::unroll);
            }
        }
        attempt("phases", &mut function, phases::split);
    }
    if attempt("merge", &mut function, merge::merge) {
        // The loops inside those that were merged are now neighbours.
        while attempt("merge", &mut function, merge::merge) {}
        attempt("fuse", &mut function, fuse::fuse);
    }
    attempt("registers", &mut function, registers::promote);
    attempt("stores", &mut function, stores::shortcut);
    function = pass("ranges", optimise::use_ranges(&function, Tests::Once));
    if attempt("countdown", &mut function, countdown::unroll) {
        function = pass("ranges", optimise::use_ranges(&function, Tests::Keep));
    }
    function = pass("widths", optimise::narrow(&function, 8));
    raise::raise(pass("simplify", optimise::simplify(&function)))
}

/// Runs a pass that may find nothing to do, and says whether it did something.
pub(crate) fn attempt(name: &str, function: &mut Function, run: impl Fn(&Function) -> Option<Function>) -> bool {
    run(function).map(|changed| *function = pass(name, changed)).is_some()
}

pub(crate) fn pass(name: &str, function: Function) -> Function {
    if cfg!(debug_assertions)
        && let Err(problem) = verify::verify(&function)
    {
        panic!("after the pass `{name}`: {problem}\n{function}");
    }
    optimise::pass(name, function)
}
