//! DWARF's line tables, and the entries that name each function after its kernel.

use std::collections::BTreeMap;
use std::path::Path;

use cranelift_object::object::write::{Object, StandardSection, StandardSegment, SymbolId};
use cranelift_object::object::{BinaryFormat, SectionKind};
use gimli::write::AttributeValue as Value;
use gimli::write::{Address, DwarfUnit, LineProgram, LineString, Range, RangeList, Sections, Unit, UnitEntryId};
use gimli::{Encoding, Format};

use super::Described;
use super::section::Section;
use crate::backend::{Layout, SiteId};
use crate::package::Error;
use crate::source::{Sources, Span};

/// What line tables are made from.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    pub sources: &'a Sources,
    /// Where the relative names of the sources start.
    pub folder: &'a Path,
}

/// Every system's debuggers read this version.
const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

impl<'a> Lines<'a> {
    pub(super) fn write(
        self,
        object: &mut Object,
        functions: &[Described<'_>],
        symbols: &[SymbolId],
    ) -> Result<(), Error> {
        let kernels = functions.iter().enumerate().filter_map(|(n, it)| Some((n, it.kernel?, &it.layout)));
        let Some((_, _, first)) = kernels.clone().next() else { return Ok(()) };
        let (folder, file) = (self.folder.as_os_str().as_encoded_bytes(), self.line(first.sites[0].span).0);
        let mut dwarf = DwarfUnit::new(ENCODING);
        let (unit, text) = (&mut dwarf.unit, |bytes: &[u8]| LineString::String(bytes.into()));
        unit.line_program =
            LineProgram::new(ENCODING, Default::default(), text(folder), None, text(file.as_bytes()), None);
        let count = add(
            unit,
            unit.root(),
            gimli::DW_TAG_base_type,
            [
                (gimli::DW_AT_name, Value::String("int".into())),
                (gimli::DW_AT_encoding, Value::Encoding(gimli::DW_ATE_signed)),
                (gimli::DW_AT_byte_size, Value::Data1(4)),
            ],
        );
        let mut end = 0;
        for (n, kernel, layout) in kernels {
            let start = object.symbol(symbols[n]).value;
            self.function(unit, kernel, start, layout, count);
            end = start + u64::from(layout.size);
        }
        let attributes = [
            (gimli::DW_AT_producer, Value::String(concat!("kernelc ", env!("CARGO_PKG_VERSION")).into())),
            (gimli::DW_AT_language, Value::Language(gimli::DW_LANG_C99)),
            (gimli::DW_AT_name, Value::String(file.into())),
            (gimli::DW_AT_comp_dir, Value::String(folder.into())),
            (gimli::DW_AT_low_pc, Value::Address(Address::Symbol { symbol: 0, addend: 0 })),
            (gimli::DW_AT_high_pc, Value::Udata(end)),
        ];
        attributes.into_iter().for_each(|(name, value)| unit.get_mut(unit.root()).set(name, value));
        emit(object, &mut dwarf)
    }

    fn line(self, span: Span) -> (&'a str, u32) {
        let span = self.sources.original(span);
        (&self.sources.file(span.file).name, self.sources.position(span).0)
    }

    /// A debugger puts a line's breakpoint at its first address in each block. So each copy of a loop is a block, and
    /// the breakpoint is met whichever copy runs. What is on the loop's own line stays outside, to be met only once.
    fn function(self, unit: &mut Unit, kernel: &str, start: u64, layout: &Layout, count: UnitEntryId) {
        let begin = Address::Symbol { symbol: 0, addend: start as i64 };
        let lines = Vec::from_iter(layout.sites.iter().map(|site| self.line(site.span)));
        let program = &mut unit.line_program;
        let file = |program: &mut LineProgram, name: &str| {
            program.add_file(LineString::String(name.into()), program.default_directory(), None)
        };
        let (mut blocks, mut last) = (BTreeMap::<SiteId, Vec<Range>>::new(), None);
        program.begin_sequence(Some(begin));
        for (bytes, site) in layout.stretches() {
            let line = lines[site as usize];
            let mut around = std::iter::successors(Some(site), |&inner| Some(layout.sites[inner as usize].parent));
            let block = around.find(|&outer| outer == 0 || lines[outer as usize] != line).unwrap_or(0);
            let (ranges, [from, to]) =
                (blocks.entry(block).or_default(), [bytes.start, bytes.end].map(|at| start + u64::from(at)));
            match ranges.last_mut() {
                Some(Range::OffsetPair { end, .. }) if *end == from => *end = to,
                _ => ranges.push(Range::OffsetPair { begin: from, end: to }),
            }
            if last.replace((line, block)) != Some((line, block)) {
                let file = file(program, line.0);
                let row = program.row();
                (row.address_offset, row.file, row.line) = (bytes.start.into(), file, line.1.into());
                program.generate_row();
            }
        }
        program.end_sequence(layout.size.into());

        let header = file(program, lines[0].0);
        let function = add(
            unit,
            unit.root(),
            gimli::DW_TAG_subprogram,
            [
                (gimli::DW_AT_name, Value::String(kernel.into())),
                (gimli::DW_AT_decl_file, Value::FileIndex(Some(header))),
                (gimli::DW_AT_decl_line, Value::Udata(lines[0].1.into())),
                (gimli::DW_AT_type, Value::UnitRef(count)),
                (gimli::DW_AT_low_pc, Value::Address(begin)),
                (gimli::DW_AT_high_pc, Value::Udata(layout.size.into())),
            ],
        );
        for (site, ranges) in blocks.split_off(&1) {
            let ranges = Value::RangeListRef(unit.ranges.add(RangeList(ranges)));
            let block = add(unit, function, gimli::DW_TAG_lexical_block, [(gimli::DW_AT_ranges, ranges)]);
            // Gdb ignores a block that has no variable.
            add(
                unit,
                block,
                gimli::DW_TAG_variable,
                [
                    (gimli::DW_AT_name, Value::String("lanes".into())),
                    (gimli::DW_AT_type, Value::UnitRef(count)),
                    (gimli::DW_AT_const_value, Value::Sdata(layout.sites[site as usize].lanes)),
                ],
            );
        }
    }
}

fn add<const N: usize>(
    unit: &mut Unit,
    parent: UnitEntryId,
    tag: gimli::DwTag,
    attributes: [(gimli::DwAt, Value); N],
) -> UnitEntryId {
    let entry = unit.add(parent, tag);
    attributes.into_iter().for_each(|(name, value)| unit.get_mut(entry).set(name, value));
    entry
}

/// Every address counts from the start of the code, which is symbol 0, since `dsymutil` understands no other way.
fn emit(object: &mut Object, dwarf: &mut DwarfUnit) -> Result<(), Error> {
    let code = object.section_id(StandardSection::Text);
    let symbols = &[object.section_symbol(code)];
    let (mut sections, mut placed) = (Sections::new(Section::new()), BTreeMap::new());
    dwarf.write(&mut sections).map_err(Error::new)?;
    sections.for_each(|id, section| {
        if !section.is_empty() {
            let name = id.name().replace('.', if object.format() == BinaryFormat::MachO { "__" } else { "." });
            let segment = object.segment_name(StandardSegment::Debug).into();
            placed.insert(id, object.add_section(segment, name.into(), SectionKind::Debug));
        }
        Ok::<_, Error>(())
    })?;
    sections.for_each(|id, section| {
        placed.get(&id).map_or(Ok(()), |&own| section.copy_to(object, own, 1, symbols, |other| placed[&other]))
    })
}
