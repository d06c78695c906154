//! Machine code that tells which variants this CPU can run, since Cranelift has no `cpuid`.

use iced_x86::{BlockEncoder, BlockEncoderOptions, Code, IcedError, Instruction, InstructionBlock, Register};
use kernelrt::abi::Variant;
use kernelrt::cpu::X86Features;
use target_lexicon::{Architecture, Triple};

/// A C function of no arguments that returns, as an `i32`, how many of `variants` this CPU can run. Each variant needs
/// all that the one before it does. None for an architecture that has no such code yet.
pub fn usable_variants(target: &Triple, variants: &[Variant]) -> Option<Vec<u8>> {
    (target.architecture == Architecture::X86_64).then(|| x86_64(variants).expect("every instruction is encodable"))
}

/// It uses no stack and changes only registers that both System V and Windows let a function change.
fn x86_64(variants: &[Variant]) -> Result<Vec<u8>, IcedError> {
    use Register::{EAX, EBX, ECX, R8, R9D, R10D, RBX};
    const DONE: u64 = 1;
    let (saved_rbx, count, last_leaf) = (R8, R9D, R10D);
    let set = |register, value: u32| Instruction::with2(Code::Mov_r32_imm32, register, value);
    let require = |register, bits: u32| {
        [
            Instruction::with1(Code::Not_rm32, register),
            Instruction::with2(Code::Test_rm32_imm32, register, bits),
            Instruction::with_branch(Code::Jne_rel32_64, DONE),
        ]
    };
    let cpuid = |leaf| [set(EAX, leaf), set(ECX, 0), Ok(Instruction::with(Code::Cpuid))];

    let mut code = vec![Instruction::with2(Code::Mov_r64_rm64, saved_rbx, RBX), set(count, 0)];
    code.extend(cpuid(0));
    code.push(Instruction::with2(Code::Mov_r32_rm32, last_leaf, EAX));
    for (earlier, &variant) in (0..).zip(variants) {
        let X86Features { leaf1_ecx, leaf7_ebx, xcr0 } = variant.x86_features();
        for (leaf, register, bits) in [(1, ECX, leaf1_ecx), (7, EBX, leaf7_ebx)] {
            if bits != 0 {
                code.push(Instruction::with2(Code::Cmp_rm32_imm32, last_leaf, leaf));
                code.push(Instruction::with_branch(Code::Jb_rel32_64, DONE));
                code.extend(cpuid(leaf));
                code.extend(require(register, bits));
            }
        }
        // Leaf 1 has just shown that `xgetbv` exists.
        if xcr0 != 0 {
            code.extend([set(ECX, 0), Ok(Instruction::with(Code::Xgetbv))]);
            code.extend(require(EAX, xcr0));
        }
        code.push(set(count, earlier + 1));
    }
    let mut done = Instruction::with2(Code::Mov_r64_rm64, RBX, saved_rbx)?;
    done.set_ip(DONE);
    code.extend([Ok(done), Instruction::with2(Code::Mov_r32_rm32, EAX, count), Ok(Instruction::with(Code::Retnq))]);

    let code = code.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(BlockEncoder::encode(64, InstructionBlock::new(&code, 0), BlockEncoderOptions::NONE)?.code_buffer)
}
