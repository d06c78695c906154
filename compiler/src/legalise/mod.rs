//! Rewrites a function into what a CPU has: operations that are an instruction or a few, on whole registers.

mod address;
mod convert;
mod divide;
mod expand;
mod fma;
mod frame;
mod masks;
mod poll;
mod shuffle;
mod specialise;
mod split;

pub(crate) use convert::{decode_half, encode_half};
pub(crate) use divide::{floor_divide, modulo};
pub(crate) use expand::round_by_adding;
pub(crate) use fma::double_fma;

use crate::ir::Function;
use crate::optimise::{pass, simplify};
use crate::schedule::schedule;
use crate::target::Target;
use crate::vectorise::vectorise;

/// A function of the array stage, scheduled and with its loops vectorised, on vectors of any length.
pub(crate) fn vector_code(function: &Function, target: Target) -> Function {
    let function = schedule(function, target);
    let function = pass("specialise", specialise::specialise(&function, target));
    pass("vectorise", vectorise(&function, target))
}

/// Vector code in the target's operations and registers.
pub(crate) fn legalise(function: &Function, target: Target) -> Function {
    let function = pass("expand", expand::expand(function, target));
    let function = pass("split", split::split(&function, target));
    pass("simplify", simplify(&function))
}

/// Legal code as plain C functions.
pub(crate) fn link(function: &Function, target: Target) -> Vec<Function> {
    frame::link(function, target).into_iter().map(|function| pass("frame", function)).collect()
}
