//! The relocations of ELF and Mach-O, for x86-64 and aarch64.

use object::{Architecture, File, Object, Relocation, RelocationFlags, elf, macho};

/// How an address goes into code or data. Whatever is there already is an addend or the rest of an instruction.
#[derive(Clone, Copy)]
pub enum Fix {
    Absolute,
    Relative,
    /// Arm's `bl`, `adrp`, `add` and 64-bit `ldr`.
    Branch,
    Page,
    PageOffset,
    PageWord,
}

impl Fix {
    /// With whether it wants the place that holds the symbol's address.
    pub fn of(file: &File, relocation: &Relocation) -> Option<(Fix, bool)> {
        Some(match (relocation.flags(), file.architecture()) {
            (RelocationFlags::Elf { r_type }, _) => match r_type {
                elf::R_X86_64_64 | elf::R_AARCH64_ABS64 => (Fix::Absolute, false),
                elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_AARCH64_PREL32 => (Fix::Relative, false),
                elf::R_X86_64_GOTPCREL => (Fix::Relative, true),
                elf::R_AARCH64_CALL26 => (Fix::Branch, false),
                elf::R_AARCH64_ADR_PREL_PG_HI21 => (Fix::Page, false),
                elf::R_AARCH64_ADD_ABS_LO12_NC => (Fix::PageOffset, false),
                elf::R_AARCH64_ADR_GOT_PAGE => (Fix::Page, true),
                elf::R_AARCH64_LD64_GOT_LO12_NC => (Fix::PageWord, true),
                _ => return None,
            },
            (RelocationFlags::MachO { r_type, .. }, Architecture::Aarch64) => match r_type {
                macho::ARM64_RELOC_UNSIGNED => (Fix::Absolute, false),
                macho::ARM64_RELOC_BRANCH26 => (Fix::Branch, false),
                macho::ARM64_RELOC_PAGE21 => (Fix::Page, false),
                macho::ARM64_RELOC_PAGEOFF12 => (Fix::PageOffset, false),
                macho::ARM64_RELOC_GOT_LOAD_PAGE21 => (Fix::Page, true),
                macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12 => (Fix::PageWord, true),
                _ => return None,
            },
            (RelocationFlags::MachO { r_type, .. }, _) => match r_type {
                macho::X86_64_RELOC_UNSIGNED => (Fix::Absolute, false),
                macho::X86_64_RELOC_SIGNED | macho::X86_64_RELOC_BRANCH => (Fix::Relative, false),
                macho::X86_64_RELOC_GOT | macho::X86_64_RELOC_GOT_LOAD => (Fix::Relative, true),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// `place` starts at the address `at`.
    pub fn apply(self, place: &mut [u8], at: i64, value: i64) -> Option<()> {
        let signed = |number: i64, bits: u32| {
            (-(1 << (bits - 1))..1 << (bits - 1)).contains(&number).then_some((number & ((1 << bits) - 1)) as u32)
        };
        let bits = match self {
            Fix::Absolute => {
                let word = place.first_chunk_mut()?;
                *word = i64::from_le_bytes(*word).wrapping_add(value).to_le_bytes();
                return Some(());
            }
            Fix::Relative => signed(value.wrapping_sub(at), 32)?,
            Fix::Branch => signed(value.wrapping_sub(at) >> 2, 26)?,
            Fix::Page => signed((value >> 12) - (at >> 12), 21).map(|pages| (pages & 3) << 29 | (pages >> 2) << 5)?,
            Fix::PageOffset => (value as u32 & 0xfff) << 10,
            Fix::PageWord => (value as u32 & 0xfff) >> 3 << 10,
        };
        let word = place.first_chunk_mut()?;
        *word = u32::from_le_bytes(*word).wrapping_add(bits).to_le_bytes();
        Some(())
    }
}
