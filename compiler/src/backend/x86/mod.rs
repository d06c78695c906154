//! x86-64 code with 256- and 512-bit vectors, which Cranelift lacks.
//!
//! Legal IR is so close to the machine that most operations are one row of [`table`]. Instructions are named by
//! mnemonic and operand sizes, and [`encode`] finds the encoding, so one table serves scalars and both widths.

mod assemble;
mod control;
mod encode;
mod frame;
mod lanes;
mod machine;
mod memory;
mod poll;
mod scalar;
mod select;
mod shuffle;
mod table;
mod vector;

use cranelift_codegen::isa::{CallConv, TargetIsa};

use super::Error;
use super::code::Blob;
use super::sites::Sites;
use crate::ir::Function;
use crate::target::Target;

/// What the code may use and how it is called and linked.
#[derive(Clone, Copy)]
struct Platform {
    /// AVX-512: twice the registers, and masks in registers of their own.
    has_masks: bool,
    is_windows: bool,
    is_pic: bool,
}

pub(super) fn compile(function: &Function, sites: &Sites, isa: &dyn TargetIsa, target: Target) -> Result<Blob, Error> {
    let platform = Platform {
        has_masks: target == Target::Avx512,
        is_windows: isa.default_call_conv() == CallConv::WindowsFastcall,
        is_pic: isa.flags().is_pic(),
    };
    let program = select::select(function, sites, platform);
    let options = regalloc2::RegallocOptions { validate_ssa: cfg!(debug_assertions), ..Default::default() };
    let allocation = regalloc2::run(&program, &machine::environment(platform), &options).map_err(Error::internal)?;
    assemble::assemble(&program, &allocation, platform)
}
