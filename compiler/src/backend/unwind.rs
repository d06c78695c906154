//! What a function's prologue does, for whoever walks the stack. Both back ends keep a frame pointer.

use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{CompiledCode, RegClass};

/// Each step, with the offset of the instruction after it. It is empty for a function that leaves the stack alone.
pub(crate) type Prologue = Vec<(u32, Step)>;

#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// The caller's frame pointer is on top of the stack, below the return address.
    PushFrame,
    /// The frame pointer points there.
    SetFrame,
    /// The register with this encoding is kept so many bytes below the frame pointer.
    Save { register: u8, is_vector: bool, below: u32 },
}

/// Cranelift's own tables for Windows put saved registers in the wrong places, so only its facts are used.
pub(crate) fn prologue_of(code: &CompiledCode) -> Prologue {
    let mut saves_start = 0;
    let step = |(offset, inst): &(u32, UnwindInst)| match *inst {
        UnwindInst::PushFrameRegs { .. } => Some((*offset, Step::PushFrame)),
        UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
            saves_start = offset_downward_to_clobbers;
            Some((*offset, Step::SetFrame))
        }
        UnwindInst::SaveReg { clobber_offset, reg } => {
            let is_vector = reg.class() != RegClass::Int;
            Some((*offset, Step::Save { register: reg.hw_enc(), is_vector, below: saves_start - clobber_offset }))
        }
        _ => None,
    };
    code.buffer.unwind_info.iter().filter_map(step).collect()
}
