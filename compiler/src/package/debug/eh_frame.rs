//! The unwind tables of ELF and Mach-O.

use cranelift_codegen::isa::TargetIsa;
use cranelift_object::object::write::{Object, StandardSection, SymbolId};
use cranelift_object::object::{Architecture, BinaryFormat};
use gimli::write::CallFrameInstruction::{CfaOffset, CfaRegister, Offset};
use gimli::write::{Address, EhFrame, FrameDescriptionEntry, FrameTable};
use gimli::{AArch64, Register, X86_64};

use super::Described;
use super::section::Section;
use crate::backend::Step;
use crate::package::Error;

/// The return address and the caller's frame pointer, which lie above the frame pointer.
const RECORD: i32 = 16;

pub(super) fn write(
    object: &mut Object,
    isa: &dyn TargetIsa,
    functions: &[Described<'_>],
    symbols: &[SymbolId],
) -> Result<(), Error> {
    let mut common = isa.create_systemv_cie().expect("both architectures have one");
    let width = if object.format() == BinaryFormat::MachO { gimli::DW_EH_PE_absptr } else { gimli::DW_EH_PE_sdata4 };
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | width;
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    let is_arm = object.architecture() == Architecture::Aarch64;
    let (frame, link) = if is_arm { (AArch64::X29, Some(AArch64::X30)) } else { (X86_64::RBP, None) };
    for (symbol, Described { layout, .. }) in functions.iter().enumerate() {
        let mut entry = FrameDescriptionEntry::new(Address::Symbol { symbol, addend: 0 }, layout.size);
        for &(offset, step) in &layout.prologue {
            let mut add = |instruction| entry.add_instruction(offset, instruction);
            match step {
                Step::PushFrame => {
                    add(CfaOffset(RECORD));
                    add(Offset(frame, -RECORD));
                    link.into_iter().for_each(|link| add(Offset(link, 8 - RECORD)));
                }
                Step::SetFrame => add(CfaRegister(frame)),
                Step::Save { register, is_vector, below } => {
                    add(Offset(numbered(is_arm, register.into(), is_vector), -RECORD - below as i32))
                }
            }
        }
        table.add_fde(common, entry);
    }
    let mut section = EhFrame(Section::new());
    table.write_eh_frame(&mut section).map_err(Error::new)?;
    let own = object.section_id(StandardSection::EhFrame);
    section.0.copy_to(object, own, 8, symbols, |_| own)
}

/// DWARF's number for the register with an encoding.
fn numbered(is_arm: bool, encoding: u16, is_vector: bool) -> Register {
    use X86_64 as X;
    match (is_arm, is_vector) {
        (true, true) => Register(AArch64::V0.0 + encoding),
        (false, true) => Register(X::XMM0.0 + encoding),
        (false, false) if encoding < 8 => {
            [X::RAX, X::RCX, X::RDX, X::RBX, X::RSP, X::RBP, X::RSI, X::RDI][usize::from(encoding)]
        }
        (_, false) => Register(encoding),
    }
}
