//! x86-64 code with 256- and 512-bit vectors, which Cranelift lacks.
//!
//! Legal IR is so close to the machine that most operations are one row of [`table`]. Instructions are named by
//! mnemonic and operand sizes, and [`encode`] finds the encoding, so one table serves scalars and both widths.

mod assemble;
mod control;
mod encode;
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
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::Error;
use super::code::Blob;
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

pub(super) fn compile(function: &Function, isa: &dyn TargetIsa, target: Target) -> Result<Blob, Error> {
    build(function, isa, target).map(|(blob, _)| blob)
}

pub(super) fn list(function: &Function, isa: &dyn TargetIsa, target: Target) -> Result<String, Error> {
    let (blob, code_bytes) = build(function, isa, target)?;
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    for instruction in Decoder::new(64, &blob.bytes[..code_bytes], DecoderOptions::NONE) {
        text += &format!("{:#6x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    Ok(text)
}

/// The function, and how many of its bytes are code. Constants follow.
fn build(function: &Function, isa: &dyn TargetIsa, target: Target) -> Result<(Blob, usize), Error> {
    let platform = Platform {
        has_masks: target == Target::Avx512,
        is_windows: isa.default_call_conv() == CallConv::WindowsFastcall,
        is_pic: isa.flags().is_pic(),
    };
    let program = select::select(function, platform);
    let options = regalloc2::RegallocOptions { validate_ssa: cfg!(debug_assertions), ..Default::default() };
    let allocation = regalloc2::run(&program, &machine::environment(platform), &options).map_err(Error::internal)?;
    assemble::assemble(&program, &allocation, platform)
}
