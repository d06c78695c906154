//! Takes a section that gimli wrote into an object, with its relocations.

use cranelift_object::object::write::{self, Object, SectionId, SymbolId};
use cranelift_object::object::{BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind};
use gimli::LittleEndian;
use gimli::write::{EndianVec, RelocateWriter, Relocation, RelocationTarget, Writer};

use crate::package::Error;

#[derive(Clone)]
pub(super) struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl Section {
    pub fn new() -> Section {
        Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.slice().is_empty()
    }

    /// Fills the object's empty section `own`. Gimli's symbols are indices into `symbols`.
    pub fn copy_to(
        &self,
        object: &mut Object,
        own: SectionId,
        alignment: u64,
        symbols: &[SymbolId],
        other: impl Fn(gimli::SectionId) -> SectionId,
    ) -> Result<(), Error> {
        let (format, mut bytes, mut pending) = (object.format(), self.bytes.clone(), Vec::new());
        for &Relocation { offset, size, target, mut addend, eh_pe } in &self.relocations {
            let (mut kind, mut subtractor) = (RelocationKind::Absolute, None);
            let mut symbol = match (target, format) {
                (RelocationTarget::Symbol(n), _) => symbols[n],
                // Mach-O's linker leaves these sections in the object, so offsets into them are final.
                (RelocationTarget::Section(_), BinaryFormat::MachO) => {
                    bytes.write_udata_at(offset, addend as u64, size).map_err(Error::new)?;
                    continue;
                }
                (RelocationTarget::Section(id), _) => {
                    kind = if format == BinaryFormat::Coff { RelocationKind::SectionOffset } else { kind };
                    object.section_symbol(other(id))
                }
            };
            // In a shared library, an exported name might stand for another library's function.
            if format == BinaryFormat::Elf
                && let Some((section, start)) = object.symbol_section_and_offset(symbol)
            {
                (symbol, addend) = (section, addend + start as i64);
            }
            match (eh_pe, format) {
                (None, _) => {}
                // Mach-O has no relative relocation for data, only the difference of two symbols.
                (Some(_), BinaryFormat::MachO) => {
                    (subtractor, addend) = (Some(object.section_symbol(own)), addend - offset as i64)
                }
                (Some(_), _) => kind = RelocationKind::Relative,
            }
            let flags = RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size: 8 * size };
            pending.push((write::Relocation { offset: offset as u64, symbol, addend, flags }, subtractor));
        }
        object.set_section_data(own, bytes.into_vec(), alignment);
        let add = |(relocation, subtractor)| object.add_relocation_with_subtractor(own, relocation, subtractor);
        pending.into_iter().try_for_each(add).map_err(Error::new)
    }
}
