//! The choices that a GPU makes on the array stage, before it has addresses. Each loop whose order a team can do
//! without becomes a map or a scan, and fewer arrays are stored than on a CPU.

mod consumer;
mod order;
mod scatter;

use crate::array::{attempt, fuse_with, unroll_channels};
use crate::differentiate::batch;
use crate::ir::Function;
use crate::lower::{Stages, lower};

/// A GPU does about this many operations in the time that it moves a word to or from its memory.
const MEMORY_SLOTS: f64 = 48.0;

/// From the array stage to what [`super::shaders`] takes. `block` is the dimension that counts outer positions, if one does.
pub(crate) fn prepare(mut function: Function, block: Option<usize>) -> Function {
    attempt("fuse", &mut function, |function| fuse_with(function, Some(MEMORY_SLOTS)));
    attempt("unroll", &mut function, unroll_channels);
    attempt("consumer", &mut function, consumer::fuse_into_stores);
    attempt("scatter", &mut function, scatter::elect);
    attempt("order", &mut function, order::relax);
    attempt("batch", &mut function, |function| batch(function, block?));
    lower(&function, Stages::Atomic)
}
