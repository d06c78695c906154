//! The choices that a GPU makes on the array stage, before it has addresses. Each loop whose order a team can do
//! without becomes a map or a scan, and fewer arrays are stored than on a CPU.

mod consumer;
mod extremes;
mod order;
mod rank;
mod scatter;
mod tally;

use crate::array::{attempt, fuse_with, join_rows, promote, unroll_channels};
use crate::differentiate::batch;
use crate::ir::{Function, Stmt};
use crate::lower::{Stages, lower};

/// A GPU does about this many operations in the time that it moves a word to or from its memory.
const MEMORY_SLOTS: f64 = 48.0;

/// From the array stage to what [`super::shaders`] takes. `block` is the dimension that counts outer positions, if one does.
pub(crate) fn prepare(mut function: Function, block: Option<usize>) -> Function {
    attempt("fuse", &mut function, fuse);
    attempt("rows", &mut function, row_by_row);
    attempt("unroll", &mut function, unroll_channels);
    attempt("consumer", &mut function, consumer::fuse_into_stores);
    attempt("scatter", &mut function, scatter::elect);
    attempt("tally", &mut function, tally::tally);
    attempt("order", &mut function, order::relax);
    attempt("batch", &mut function, |function| batch(function, block?));
    attempt("extremes", &mut function, extremes::by_ranks);
    lower(&function, Stages::Atomic)
}

fn fuse(function: &Function) -> Option<Function> {
    fuse_with(function, Some(MEMORY_SLOTS))
}

/// Makes one map of those that go through the same rows, as in softmax along an axis, if no row then needs an array.
fn row_by_row(function: &Function) -> Option<Function> {
    let mut joined = join_rows(function)?;
    while attempt("join", &mut joined, join_rows) {}
    attempt("fuse", &mut joined, fuse);
    attempt("registers", &mut joined, promote);
    let has_array = |stmt: &Stmt| {
        matches!(stmt, Stmt::For(it) if it.kind.is_map() && !it.kind.is_outer)
            && stmt.contains(&|stmt| matches!(stmt, Stmt::Local(_)))
    };
    (!joined.body.contains(&has_array)).then_some(joined)
}
