#![allow(unused)]
use crate::{Arg, Array, Kernel, Options, Result, ResultShape};

pub(crate) fn call(kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
    bail!(Backend, "the dispatcher is not written yet")
}

pub(crate) fn result_shapes(kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<ResultShape>> {
    bail!(Backend, "the dispatcher is not written yet")
}
