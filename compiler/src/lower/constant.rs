//! Works out a constant by lowering it and running the result.

use std::ptr::{null, null_mut};

use super::{Frame, Lowerer};
use crate::check::tree;
use crate::ir::{self, Access, Op, Scalar};
use crate::source::Span;

/// The one float64 that a program without parameters gives on a CPU with FMA, unless it fails.
pub(crate) fn evaluate(program: &tree::Kernel) -> Option<u64> {
    let mut lowerer = Lowerer::new(program, false, Span::default());
    let value = lowerer.run(&program.lambda, Frame::default()).remove(0).parts()[0];
    let (place, start) = (lowerer.b.op(Scalar::I64, Op::Argument(0), &[]), lowerer.b.int(0));
    lowerer.b.store(value, Access::new(place, start));
    let (function, mut bits) = (lowerer.b.finish(), 0u64);
    let arguments = [(&raw mut bits).cast()];
    // SAFETY: the function writes one float64 to its only argument, and has no dimensions or steps to read.
    let status = unsafe { ir::interpret(&function, arguments.as_ptr(), null(), null(), null_mut()) };
    (status == 0).then_some(bits)
}
