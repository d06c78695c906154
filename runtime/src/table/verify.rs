//! Checks all that readers of a table take for granted, so that they need check nothing:
//!
//! - every list lies in the table and is aligned, and every text is UTF-8 with a NUL after it;
//! - every enum has a value that this runtime knows;
//! - a kernel's arguments, dimensions, sizes and loops fit together, within the limits.
//!
//! The checksum catches damage. This catches a table that was written wrongly, by the encoder or by anyone else.

use core::mem::offset_of;
use core::slice;

use super::layout::*;
use crate::spec::{FaultKind, MAX_ARGUMENTS, MAX_RANK, Role, SizeOp};
use crate::{DType, Result};

impl<'a> Table<'a> {
    /// # Safety
    /// As for `identify`, and the table's memory is as long as an undamaged header says, and lives for `'a`.
    pub unsafe fn check(start: *const u8) -> Result<Table<'a>> {
        // SAFETY: the caller's promise.
        let header = unsafe { Table::identify(start)? };
        let (size, records) = (header.size as usize, header.records as usize);
        if header.size != !header.size_complement || !(size_of::<Header>()..=size).contains(&records) {
            bail!(Table, "the dispatch table is damaged: its size is inconsistent");
        }
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice::from_raw_parts(start, size) };
        if checksum(bytes, records) != header.checksum {
            bail!(Table, "the dispatch table is damaged: its checksum is wrong");
        }
        verify(bytes, header)?;
        // SAFETY: it has just passed.
        Ok(unsafe { Table::trusted(start) })
    }
}

fn verify(bytes: &[u8], header: &Header) -> Result<()> {
    let reader = Reader(bytes);
    reader.text(header.name)?;
    if reader.list(header.by_name)?.iter().any(|entry| entry.kernel >= header.kernels.len) {
        return Err(malformed());
    }
    reader.list(header.kernels)?.iter().try_for_each(|kernel| reader.kernel(kernel))
}

/// A type of which tables have lists.
///
/// # Safety
/// Any bytes that pass `is_valid` are a value of it.
unsafe trait Record: Copy {
    fn is_valid(_bytes: &[u8]) -> bool {
        true
    }
}

macro_rules! plain_records {
    ($($record:ty),*) => {$(
        // SAFETY: it is made of integers.
        unsafe impl Record for $record {}
    )*};
}
plain_records!(u32, Text, NameRecord, KernelRecord, DimensionRecord, LoopRecord, ShaderRecord, LaunchRecord);

// SAFETY: its values are the positions in `ALL`.
unsafe impl Record for DType {
    fn is_valid(bytes: &[u8]) -> bool {
        usize::from(bytes[0]) < DType::ALL.len()
    }
}

// SAFETY: the rest is integers.
unsafe impl Record for ArgumentRecord {
    fn is_valid(bytes: &[u8]) -> bool {
        word(bytes, offset_of!(ArgumentRecord, role)) <= Role::Result as u32
    }
}

// SAFETY: the rest is integers.
unsafe impl Record for FaultRecord {
    fn is_valid(bytes: &[u8]) -> bool {
        word(bytes, offset_of!(FaultRecord, kind)) <= FaultKind::Memory as u32
    }
}

// SAFETY: the tag comes first, and only the last variant has a field that is no integer.
unsafe impl Record for SizeRecord {
    fn is_valid(bytes: &[u8]) -> bool {
        word(bytes, 0) < 3 || (word(bytes, 0) == 3 && word(bytes, 4) <= SizeOp::Max as u32)
    }
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([0, 1, 2, 3].map(|n| bytes[at + n]))
}

#[cold]
fn malformed() -> crate::Error {
    error!(Table, "the dispatch table is damaged: a record is out of place, or has an unknown value")
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes<T>(&self, list: List<T>) -> Result<&'a [u8]> {
        let rest =
            self.0.get(list.offset as usize..).filter(|_| (list.offset as usize).is_multiple_of(align_of::<T>()));
        rest.and_then(|rest| rest.get(..(list.len as usize).checked_mul(size_of::<T>())?)).ok_or_else(malformed)
    }

    fn list<T: Record>(&self, list: List<T>) -> Result<&'a [T]> {
        let bytes = self.bytes(list)?;
        if !bytes.chunks_exact(size_of::<T>()).all(T::is_valid) {
            return Err(malformed());
        }
        // SAFETY: these are that many valid records, at an aligned offset in an aligned table.
        Ok(unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), list.len as usize) })
    }

    fn text(&self, Text(list): Text) -> Result<&'a str> {
        let bytes = self.bytes(list)?;
        let is_ended = self.0.get(list.offset as usize + bytes.len()) == Some(&0);
        str::from_utf8(bytes).ok().filter(|_| is_ended).ok_or_else(malformed)
    }

    fn texts(&self, texts: impl IntoIterator<Item = Text>) -> Result<()> {
        texts.into_iter().try_for_each(|text| self.text(text).map(drop))
    }

    fn kernel(&self, kernel: &KernelRecord) -> Result<()> {
        let (arguments, dimensions) = (self.list(kernel.arguments)?, self.list(kernel.dimensions)?);
        self.texts([kernel.doc, kernel.ellipsis_name])?;
        self.texts(arguments.iter().map(|argument| argument.name))?;
        self.texts(dimensions.iter().map(|dimension| dimension.text))?;
        let name = self.text(kernel.name)?;
        let require = |holds: bool, problem: &str| match holds {
            true => Ok(()),
            false => Err(error!(Table, "the kernel `{name}` has {problem}")),
        };
        let is_within_limits =
            arguments.len() <= MAX_ARGUMENTS && arguments.iter().all(|it| it.core.len as usize <= MAX_RANK);
        require(is_within_limits, "too many arguments or dimensions")?;
        require(arguments.is_sorted_by_key(|it| it.role == Role::Result), "a parameter after a result")?;
        let parameters = arguments.iter().filter(|it| it.role != Role::Result).count();
        let core_steps: u32 = arguments.iter().map(|it| it.core.len).sum();
        require((parameters, core_steps) == (kernel.parameters as usize, kernel.core_steps), "wrong totals")?;
        let any_outer = arguments.iter().any(|it| it.outer != 0);
        for argument in arguments {
            let is_sum = argument.role == Role::Result && argument.name.0.len > 0;
            let may_lack_it = !any_outer || argument.role == Role::Input || is_sum;
            let has_it = argument.outer == 1 + u32::from(is_sum);
            require(has_it || (argument.outer == 0 && may_lack_it), "an output that lacks the ellipsis")?;
            let is_like = |other: &ArgumentRecord| {
                self.list(other.core).ok() == self.list(argument.core).ok()
                    && (other.outer == 0) == (argument.outer == 0)
            };
            let is_first_named = |other: &&ArgumentRecord| self.text(other.name).ok() == self.text(argument.name).ok();
            let is_gradient = is_sum && arguments[..parameters].iter().find(is_first_named).is_some_and(is_like);
            let has_sums = arguments.last().is_some_and(|it| it.role == Role::Result && it.name.0.len > 0);
            require(
                is_gradient == (has_sums && argument.role != Role::Input) && is_gradient == is_sum,
                "a gradient by no parameter",
            )?;
            require(self.list(argument.core)?.iter().all(|&at| at < kernel.dimensions.len), "an unknown dimension")?;
        }
        for dimension in dimensions {
            let problem = "a size that is not computed from named dimensions and scalar parameters";
            require(is_size(self.list(dimension.size)?, arguments, dimensions), problem)?;
        }
        self.list(kernel.loops)?.iter().try_for_each(|record| {
            require(self.list(record.dtypes)?.len() == arguments.len(), "a loop without a dtype for each argument")?;
            self.one_loop(record)
        })
    }

    fn one_loop(&self, record: &LoopRecord) -> Result<()> {
        self.text(record.signature)?;
        self.bytes(record.code)?;
        self.texts(self.list(record.faults)?.iter().flat_map(|fault| [fault.message, fault.file]))?;
        for shader in self.list(record.shaders)? {
            self.text(shader.language)?;
            self.bytes(shader.code)?;
            self.list(shader.launches)?
                .iter()
                .try_for_each(|launch| self.texts(self.list(launch.entry_points)?.iter().copied()))?;
        }
        Ok(())
    }
}

/// Whether it is empty, or leaves one value that comes from named dimensions and scalar parameters.
fn is_size(postfix: &[SizeRecord], arguments: &[ArgumentRecord], dimensions: &[DimensionRecord]) -> bool {
    let is_scalar = |it: &ArgumentRecord| it.role != Role::Result && it.outer == 0 && it.core.len == 0;
    let depth = postfix.iter().try_fold(0, |depth, record| match *record {
        SizeRecord::Constant { .. } => Some(depth + 1),
        SizeRecord::Dimension { index, .. } => (dimensions.get(index as usize)?.size.len == 0).then_some(depth + 1),
        SizeRecord::Parameter { index, .. } => is_scalar(arguments.get(index as usize)?).then_some(depth + 1),
        SizeRecord::Binary { .. } => (depth >= 2).then_some(depth - 1),
    });
    matches!(depth, Some(0 | 1))
}
