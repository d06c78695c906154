//! Writes a dispatch table.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::offset_of;

use super::layout::*;
use super::words;
use crate::Result;
use crate::abi::Variant;
use crate::spec::{Fault, Kernel, Launch, Loop, Role, Shader, Signature, Size};

/// A table whose slots are still 0. Place it at a multiple of [`ALIGNMENT`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub slots: Vec<Slot>,
}

/// Where the address of one variant of one loop goes. It has 8 bytes, and one left at 0 means no such variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub offset: usize,
    /// Indices into the kernels, and into that kernel's loops.
    pub kernel: usize,
    pub loop_index: usize,
    pub variant: Variant,
}

/// The table of the library `name`, with a slot for each of `variants` of each loop.
pub fn encode(name: &str, kernels: &[Kernel], variants: &[Variant]) -> Result<Encoded> {
    let slots_per_loop = variants.iter().map(|&variant| variant as usize + 1).max().unwrap_or(0);
    let loops: usize = kernels.iter().map(|kernel| kernel.loops.len()).sum();
    let records = size_of::<Header>() + 8 * slots_per_loop * loops;
    let mut writer = Writer { bytes: vec![0; records], written: BTreeMap::new() };

    let (mut slots, mut next_slot, mut kernel_records) = (Vec::new(), size_of::<Header>(), Vec::new());
    for (kernel_index, kernel) in kernels.iter().enumerate() {
        let mut loops = Vec::new();
        for (loop_index, one_loop) in kernel.loops.iter().enumerate() {
            slots.extend(variants.iter().map(|&variant| Slot {
                offset: next_slot + 8 * variant as usize,
                kernel: kernel_index,
                loop_index,
                variant,
            }));
            loops.push(writer.one_loop(&kernel.signature, one_loop, list_at(next_slot, slots_per_loop)));
            next_slot += 8 * slots_per_loop;
        }
        kernel_records.push(writer.kernel(kernel, &loops));
    }
    let name_record =
        |(kernel, Kernel { name, .. }): (u32, &Kernel)| NameRecord { hash: name_hash(name.as_bytes()), kernel };
    let mut by_name: Vec<_> = (0..).zip(kernels).map(name_record).collect();
    by_name.sort();
    let (name, kernels, by_name) = (writer.text(name), writer.list(&kernel_records), writer.list(&by_name));

    let mut bytes = writer.bytes;
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    let Ok(size) = u32::try_from(bytes.len()) else { bail!(Table, "a dispatch table cannot be larger than 4 GiB") };
    let (format, magic, size_complement) = (FORMAT, MAGIC, !size);
    let header =
        Header { size, format, magic, checksum: 0, size_complement, records: records as u32, name, kernels, by_name };
    bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&[header]));
    seal(&mut bytes);
    // SAFETY: the words are the whole table, and outlive the check.
    unsafe { Table::check(words(&bytes).as_ptr().cast())? };
    Ok(Encoded { bytes, slots })
}

/// Gives a table the checksum that its other bytes call for. Fuzzers use this to get past it.
pub fn seal(table: &mut [u8]) {
    let word = |at| table.get(at..).and_then(<[u8]>::first_chunk).map(|&bytes| u32::from_le_bytes(bytes) as usize);
    let Some(records) = word(offset_of!(Header, records)) else { return };
    if (size_of::<Header>()..=table.len()).contains(&records) {
        let sum = checksum(table, records);
        table[offset_of!(Header, checksum)..][..8].copy_from_slice(&sum.to_le_bytes());
    }
}

fn postfix(size: &Option<Size>) -> Vec<SizeRecord> {
    let (mut records, mut pending) = (Vec::new(), Vec::from_iter(size));
    while let Some(size) = pending.pop() {
        records.push(match size {
            Size::Constant(value) => SizeRecord::Constant { low: *value as u32, high: (value >> 32) as i32 },
            Size::Dimension(index) => SizeRecord::Dimension { index: *index as u32, unused: 0 },
            Size::Parameter(index) => SizeRecord::Parameter { index: *index as u32, unused: 0 },
            Size::Binary(op, left, right) => {
                pending.extend([&**left, &**right]);
                SizeRecord::Binary { op: *op, unused: 0 }
            }
        });
    }
    records.reverse();
    records
}

struct Writer {
    bytes: Vec<u8>,
    /// Loops of one kernel repeat the same faults, which are stored once.
    written: BTreeMap<Vec<u8>, usize>,
}

impl Writer {
    fn kernel(&mut self, kernel: &Kernel, loops: &[LoopRecord]) -> KernelRecord {
        let signature = &kernel.signature;
        let arguments = Vec::from_iter(signature.arguments.iter().map(|argument| ArgumentRecord {
            name: self.text(&argument.name),
            core: self.list(&Vec::from_iter(argument.core.iter().map(|&index| index as u32))),
            role: argument.role,
            outer: u32::from(argument.outer) << u32::from(argument.role == Role::Result && !argument.name.is_empty()),
        }));
        let dimensions = Vec::from_iter(signature.dimensions.iter().map(|dimension| DimensionRecord {
            text: self.text(&dimension.text),
            size: self.list(&postfix(&dimension.size)),
        }));
        KernelRecord {
            name: self.text(&kernel.name),
            doc: self.text(&kernel.doc),
            ellipsis_name: self.text(signature.ellipsis_name.as_deref().unwrap_or("")),
            arguments: self.list(&arguments),
            dimensions: self.list(&dimensions),
            loops: self.list(loops),
            parameters: arguments.iter().filter(|argument| argument.role != Role::Result).count() as u32,
            core_steps: arguments.iter().map(|argument| argument.core.len).sum(),
        }
    }

    fn one_loop(&mut self, signature: &Signature, one_loop: &Loop, code: List<u64>) -> LoopRecord {
        let faults =
            Vec::from_iter(one_loop.faults.iter().map(|&Fault { kind, ref message, ref file, line, column }| {
                FaultRecord { message: self.text(message), file: self.text(file), line, column, kind }
            }));
        let mut shaders = Vec::new();
        for (prefix, version) in [("", &one_loop.shaders[..]), (PRECISE, one_loop.precise.as_slice())] {
            shaders.extend(version.iter().map(|shader| self.shader(prefix, shader)));
            if let Some(shader) = version.first().filter(|shader| !shader.constants.is_empty()) {
                let (language, code) = (self.text(&[prefix, CONSTANTS].concat()), self.list(&shader.constants));
                shaders.push(ShaderRecord { language, code, launches: self.list(&[]), float64: 0, scratch: 0 });
            }
        }
        LoopRecord {
            signature: self.text(&signature.text(&one_loop.dtypes)),
            dtypes: self.list(&one_loop.dtypes),
            code,
            shaders: self.list(&shaders),
            faults: self.list(&faults),
            cost: one_loop.cost,
        }
    }

    fn shader(&mut self, prefix: &str, shader: &Shader) -> ShaderRecord {
        let launches = Vec::from_iter(shader.launches.iter().map(|launch| {
            let Launch { entry_points, workgroup_size, rules, cuts } = launch;
            let cuts = Vec::from_iter(cuts.iter().map(alloc::string::ToString::to_string)).join(" ");
            let texts = entry_points.iter().chain(rules.all().map(|formula| &formula.0)).chain([&cuts]);
            let texts = Vec::from_iter(texts.map(|text| self.text(text)));
            let (entry_points, workgroup_size) = (self.list(&texts), *workgroup_size);
            LaunchRecord { entry_points, workgroup_size, min_core: 0, max_positions: 0, workgroups: 0, positions: 0 }
        }));
        let suffix = if shader.constants.is_empty() { "" } else { WITH_CONSTANTS };
        ShaderRecord {
            language: self.text(&[prefix, shader.language.name(), suffix, WITH_FORMULAS].concat()),
            code: self.list(&shader.code),
            launches: self.list(&launches),
            float64: shader.float64.into(),
            scratch: shader.scratch.into(),
        }
    }

    fn text(&mut self, text: &str) -> Text {
        Text(list_at(self.append(&[text.as_bytes(), &[0]].concat()), text.len()))
    }

    fn list<T: Copy>(&mut self, records: &[T]) -> List<T> {
        list_at(self.append(bytes_of(records)), records.len())
    }

    fn append(&mut self, bytes: &[u8]) -> usize {
        *self.written.entry(bytes.to_vec()).or_insert_with(|| {
            let offset = self.bytes.len().next_multiple_of(align_of::<u32>());
            self.bytes.resize(offset, 0);
            self.bytes.extend_from_slice(bytes);
            offset
        })
    }
}

fn list_at<T>(offset: usize, len: usize) -> List<T> {
    List { offset: offset as u32, len: len as u32, of: PhantomData }
}

fn bytes_of<T: Copy>(records: &[T]) -> &[u8] {
    // SAFETY: this module passes only the types of `layout`, which have no padding.
    unsafe { core::slice::from_raw_parts(records.as_ptr().cast(), size_of_val(records)) }
}
