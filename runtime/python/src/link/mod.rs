//! Links the object file that `kernelc` writes into this process's memory, so that loading needs no C toolchain.

mod debugger;
mod fix;
mod mapping;

use std::collections::HashMap;
use std::ffi::CString;

use object::{Architecture, BinaryFormat, RelocationTarget, SectionIndex, SectionKind, SymbolIndex};
use object::{File, Object, ObjectSection, ObjectSymbol, Relocation};

use debugger::Announced;
use fix::Fix;
pub use mapping::Mapping;
use mapping::page_size;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HOST: Architecture = if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

/// An object's sections in memory. Code and constants come first, then a [`STUB`] for each symbol that needs one, and
/// then, on pages of their own, variables.
pub struct Linked {
    _announced: Option<Announced>,
    memory: Mapping,
    exports: HashMap<String, usize>,
}

/// Bytes in a jump to a symbol and, in the second half, the symbol's address.
const STUB: usize = 16;

impl Linked {
    pub fn new(bytes: &[u8]) -> Result<Linked> {
        let file = File::parse(bytes)?;
        if file.architecture() != HOST || ![BinaryFormat::Elf, BinaryFormat::MachO].contains(&file.format()) {
            return Err(format!("it is {:?} for {:?}", file.format(), file.architecture()).into());
        }
        let layout = Layout::new(&file, bytes.len())?;
        let mut memory = Mapping::new(layout.size)?;
        let base = memory.start().addr();
        layout.write(&file, memory.bytes(), base)?;
        memory.make_executable(layout.executable)?;
        let exports = file.symbols().filter(|symbol| symbol.is_global() && symbol.is_definition());
        let exports = exports.map(|symbol| Ok((name(&file, &symbol)?.into(), layout.address(&file, &symbol, base)?)));
        let exports = exports.collect::<Result<_>>()?;
        let addresses = layout.sections.iter().map(|(&index, &offset)| (index, base + offset));
        Ok(Linked { _announced: Announced::new(bytes, addresses), memory, exports })
    }

    pub fn export(&self, name: &str) -> Option<*const u8> {
        self.exports.get(name).map(|&address| self.memory.start().with_addr(address))
    }
}

/// Offsets in the memory.
#[derive(Default)]
struct Layout {
    sections: HashMap<SectionIndex, usize>,
    stubs: HashMap<SymbolIndex, usize>,
    executable: usize,
    size: usize,
}

impl Layout {
    fn new(file: &File, file_size: usize) -> Result<Layout> {
        use SectionKind::*;
        let mut layout = Layout::default();
        layout.place(file, file_size, &[Text, ReadOnlyData, ReadOnlyDataWithRel])?;
        layout.size = layout.size.next_multiple_of(STUB);
        let placed = file.sections().filter(|section| kind(section) != Debug);
        for (_, relocation) in placed.flat_map(|section| section.relocations()) {
            let symbol = target(file, &relocation)?;
            let is_indirect = Fix::of(file, &relocation).is_some_and(|(_, indirect)| indirect);
            if (symbol.is_undefined() || is_indirect) && !layout.stubs.contains_key(&symbol.index()) {
                layout.stubs.insert(symbol.index(), layout.size);
                layout.size += STUB;
            }
        }
        layout.executable = (layout.size + 1).next_multiple_of(page_size());
        layout.size = layout.executable;
        layout.place(file, file_size, &[Data, UninitializedData])?;
        Ok(layout)
    }

    fn place(&mut self, file: &File, file_size: usize, kinds: &[SectionKind]) -> Result<()> {
        for section in file.sections().filter(|section| kinds.contains(&kind(section))) {
            if section.size() > file_size as u64 || section.align() > page_size() as u64 {
                return Err("a section is too large".into());
            }
            let offset = self.size.next_multiple_of(section.align().max(1) as usize);
            self.sections.insert(section.index(), offset);
            self.size = offset + section.size() as usize;
        }
        Ok(())
    }

    fn address(&self, file: &File, symbol: &object::Symbol, base: usize) -> Result<usize> {
        let Some(index) = symbol.section_index() else {
            let name = name(file, symbol)?;
            if name == kernelrt::printing::SYMBOL {
                return Ok((crate::printer::print as *const u8).addr());
            }
            // SAFETY: the name is a C string.
            let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, CString::new(name)?.as_ptr()) };
            return if address.is_null() {
                Err(format!("nothing defines `{name}`").into())
            } else {
                Ok(address.addr())
            };
        };
        let section = file.section_by_index(index)?;
        let offset = symbol.address().checked_sub(section.address()).filter(|&offset| offset <= section.size());
        let (start, offset) = self.sections.get(&index).zip(offset).ok_or("a symbol is outside the sections")?;
        Ok(base + start + offset as usize)
    }

    /// Fills `memory`, which will be at `base`.
    fn write(&self, file: &File, memory: &mut [u8], base: usize) -> Result<()> {
        let jump: [u8; 8] = match file.architecture() {
            // ldr x16, 8; br x16
            Architecture::Aarch64 => 0xd61f0200_58000050u64.to_le_bytes(),
            // jmp [rip + 2]; ud2
            _ => [0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b],
        };
        for (&index, &offset) in &self.stubs {
            let address = self.address(file, &file.symbol_by_index(index)?, base)?;
            memory[offset..][..STUB].copy_from_slice([jump, address.to_le_bytes()].as_flattened());
        }
        for (&index, &start) in &self.sections {
            let section = file.section_by_index(index)?;
            let (bytes, data) = (&mut memory[start..][..section.size() as usize], section.data()?);
            bytes[..data.len()].copy_from_slice(data);
            for (offset, relocation) in section.relocations() {
                let unknown = || format!("the relocation {:?} is unknown", relocation.flags());
                let (fix, indirect) = Fix::of(file, &relocation).ok_or_else(unknown)?;
                let symbol = target(file, &relocation)?;
                let address = match self.stubs.get(&symbol.index()) {
                    Some(stub) if indirect => base + stub + jump.len(),
                    Some(stub) if symbol.is_undefined() => base + stub,
                    _ => self.address(file, &symbol, base)?,
                };
                let value = (address as i64).wrapping_add(relocation.addend());
                let place = bytes.get_mut(offset as usize..).unwrap_or_default();
                fix.apply(place, (base + start) as i64 + offset as i64, value).ok_or("a relocation is out of range")?;
            }
        }
        Ok(())
    }
}

/// Only a debugger reads the unwind tables, and only those of ELF.
fn kind(section: &object::Section) -> SectionKind {
    match section.name() {
        Ok(".eh_frame") => SectionKind::ReadOnlyData,
        Ok("__eh_frame") => SectionKind::Debug,
        _ => section.kind(),
    }
}

fn target<'d, 'f>(file: &'f File<'d>, relocation: &Relocation) -> Result<object::Symbol<'d, 'f>> {
    let RelocationTarget::Symbol(index) = relocation.target() else { return Err("a relocation has no symbol".into()) };
    Ok(file.symbol_by_index(index)?)
}

/// As C spells it.
fn name<'d>(file: &File<'d>, symbol: &object::Symbol<'d, '_>) -> Result<&'d str> {
    let name = symbol.name()?;
    Ok(name.strip_prefix('_').filter(|_| file.format() == BinaryFormat::MachO).unwrap_or(name))
}
