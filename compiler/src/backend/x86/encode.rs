//! Finds the encoding of a mnemonic with given operands, in `iced-x86`'s description of every instruction.

use std::sync::LazyLock;

use iced_x86::{Code, EncodingKind, Instruction, MemoryOperand, Mnemonic, OpCodeOperandKind as Slot, OpKind, Register};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::Error;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Register(Register),
    /// With the bytes that are accessed, or 0 for an address alone.
    Memory(MemoryOperand, u32),
    Immediate(i64),
}

/// The encodings of each mnemonic: VEX before EVEX, and short immediates before long ones.
static ENCODINGS: LazyLock<FxHashMap<Mnemonic, Vec<Code>>> = LazyLock::new(|| {
    let mut encodings: FxHashMap<Mnemonic, Vec<Code>> = FxHashMap::default();
    for code in Code::values().filter(|code| code.op_code().mode64()) {
        if matches!(code.op_code().encoding(), EncodingKind::Legacy | EncodingKind::VEX | EncodingKind::EVEX) {
            encodings.entry(code.mnemonic()).or_default().push(code);
        }
    }
    let length = |slot: &Slot| match slot {
        Slot::imm64 => 2,
        Slot::imm16 | Slot::imm32 | Slot::imm32sex64 => 1,
        _ => 0,
    };
    for codes in encodings.values_mut() {
        codes.sort_by_key(|code| {
            (code.op_code().encoding() == EncodingKind::EVEX, code.op_code().op_kinds().iter().map(length).sum::<u32>())
        });
    }
    encodings
});

pub(super) fn instruction(
    mnemonic: Mnemonic,
    operands: &[Operand],
    mask: Option<Register>,
) -> Result<Instruction, Error> {
    let needs_evex = mask.is_some() || operands.iter().any(is_high);
    let codes = ENCODINGS.get(&mnemonic).into_iter().flatten();
    let found = codes
        .filter(|code| !needs_evex || code.op_code().encoding() == EncodingKind::EVEX)
        .find_map(|&code| Some((code, kinds(code, operands)?)));
    let (code, kinds) = found.ok_or_else(|| Error::Internal(format!("there is no {mnemonic:?} of {operands:?}")))?;
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for ((n, operand), kind) in (0..).zip(operands).zip(kinds) {
        instruction.set_op_kind(n, kind);
        match *operand {
            Operand::Register(register) => instruction.set_op_register(n, register),
            Operand::Immediate(value) => instruction.try_set_immediate_i64(n, value).map_err(Error::internal)?,
            Operand::Memory(memory, _) => {
                instruction.set_memory_base(memory.base);
                instruction.set_memory_index(memory.index);
                instruction.set_memory_index_scale(memory.scale);
                instruction.set_memory_displacement64(memory.displacement as u64);
                instruction.set_memory_displ_size(memory.displ_size);
            }
        }
    }
    // Bochs, which tests this code on other CPUs, doubles this instruction's short displacement.
    if code == Code::EVEX_Vpinsrb_xmm_xmm_r32m8_imm8 && instruction.memory_displ_size() != 0 {
        instruction.set_memory_displ_size(8);
    }
    if let Some(mask) = mask {
        instruction.set_op_mask(mask);
        instruction.set_zeroing_masking(matches!(operands, [Operand::Register(_), Operand::Memory(..)]));
    }
    Ok(instruction)
}

/// Whether it is one of the vector registers from 16 on, which only EVEX can name.
fn is_high(operand: &Operand) -> bool {
    let among = |register, first: Register| (first..=first + 15).contains(register);
    let firsts = [Register::XMM16, Register::YMM16, Register::ZMM16];
    matches!(operand, Operand::Register(register) if firsts.into_iter().any(|first| among(register, first)))
}

/// How the operands go in an encoding, if they can.
fn kinds(code: Code, operands: &[Operand]) -> Option<SmallVec<[OpKind; 4]>> {
    let (slots, memory_bytes) = (code.op_code().op_kinds(), code.op_code().memory_size().size());
    if slots.len() != operands.len() {
        return None;
    }
    slots.iter().zip(operands).map(|(&slot, operand)| kind(slot, operand, memory_bytes)).collect()
}

/// How an operand goes in a slot of an encoding, if it can.
fn kind(slot: Slot, operand: &Operand, memory_bytes: usize) -> Option<OpKind> {
    use Slot::*;
    let (is_register, takes_memory): (fn(Register) -> bool, bool) = match slot {
        r8_reg | r8_opcode | r8_or_mem => (Register::is_gpr8, slot == r8_or_mem),
        r16_reg | r16_or_mem => (Register::is_gpr16, slot == r16_or_mem),
        r32_reg | r32_rm | r32_opcode | r32_vvvv | r32_or_mem => (Register::is_gpr32, slot == r32_or_mem),
        r64_reg | r64_rm | r64_opcode | r64_vvvv | r64_or_mem => (Register::is_gpr64, slot == r64_or_mem),
        xmm_reg | xmm_rm | xmm_vvvv | xmm_is4 | xmm_or_mem => (Register::is_xmm, slot == xmm_or_mem),
        ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_or_mem => (Register::is_ymm, slot == ymm_or_mem),
        zmm_reg | zmm_rm | zmm_vvvv | zmm_or_mem => (Register::is_zmm, slot == zmm_or_mem),
        k_reg | k_rm | k_vvvv | k_or_mem => (Register::is_k, slot == k_or_mem),
        _ => (|_| false, slot == mem),
    };
    match (*operand, slot) {
        (Operand::Register(register), _) => is_register(register).then_some(OpKind::Register),
        (Operand::Memory(_, bytes), _) => (takes_memory && bytes as usize == memory_bytes).then_some(OpKind::Memory),
        (Operand::Immediate(0..=255), imm8) => Some(OpKind::Immediate8),
        (Operand::Immediate(-128..=127), imm8sex32) => Some(OpKind::Immediate8to32),
        (Operand::Immediate(-128..=127), imm8sex64) => Some(OpKind::Immediate8to64),
        (Operand::Immediate(value), imm32) => i32::try_from(value).ok().map(|_| OpKind::Immediate32),
        (Operand::Immediate(value), imm32sex64) => i32::try_from(value).ok().map(|_| OpKind::Immediate32to64),
        (Operand::Immediate(_), imm64) => Some(OpKind::Immediate64),
        _ => Option::None,
    }
}
