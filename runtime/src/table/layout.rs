//! Format 1: a header, the code slots, then records that refer to each other by offsets from the table's start.
//! Everything is little-endian. Only the slots need relocation.

use core::marker::PhantomData;
use core::slice;

use crate::spec::{FaultKind, Role, SizeOp};
use crate::{DType, Result};

pub const FORMAT: u32 = 1;
/// Of a table's start, and of its size.
pub const ALIGNMENT: usize = 8;
pub(crate) const MAGIC: [u8; 8] = *b"kernelrt";

const _: () = assert!(cfg!(target_endian = "little"), "dispatch tables are read in place, and are little-endian");

/// Every later format keeps the first three fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Header {
    pub size: u32,
    pub format: u32,
    pub magic: [u8; 8],
    /// Of the rest of the header and all the records.
    pub checksum: u64,
    /// `!size`, so that a damaged size is noticed before it is believed.
    pub size_complement: u32,
    /// Where the code slots end.
    pub records: u32,
    pub name: Text,
    pub kernels: List<KernelRecord>,
    /// Sorted.
    pub by_name: List<NameRecord>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub(crate) struct NameRecord {
    pub hash: u32,
    pub kernel: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct KernelRecord {
    pub name: Text,
    pub doc: Text,
    /// Empty for an ellipsis that broadcasts.
    pub ellipsis_name: Text,
    pub arguments: List<ArgumentRecord>,
    pub dimensions: List<DimensionRecord>,
    pub loops: List<LoopRecord>,
    /// How many of the arguments are not results.
    pub parameters: u32,
    /// The sum of the arguments' core ranks.
    pub core_steps: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ArgumentRecord {
    pub name: Text,
    pub core: List<u32>,
    pub role: Role,
    /// 0 without an ellipsis. With one it is 1, or 2 for a result that has a name, which runtimes without sums refuse.
    pub outer: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct DimensionRecord {
    pub text: Text,
    /// An expression in postfix order. Empty for a name.
    pub size: List<SizeRecord>,
}

/// A tag and two words.
#[allow(dead_code, reason = "the unused words stand where padding would")]
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum SizeRecord {
    Constant { low: u32, high: i32 },
    Dimension { index: u32, unused: u32 },
    Parameter { index: u32, unused: u32 },
    Binary { op: SizeOp, unused: u32 },
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct LoopRecord {
    pub signature: Text,
    pub dtypes: List<DType>,
    /// The address of each variant, or 0. Variants past the list's end are absent, and unknown ones are ignored.
    pub code: List<u64>,
    pub shaders: List<ShaderRecord>,
    pub faults: List<FaultRecord>,
    pub cost: u32,
}

/// The language of a record whose code is the constants of its loop's shaders.
pub(crate) const CONSTANTS: &str = "constants";
/// Ends the language of a shader that needs those, so that a reader that would not bind them skips it.
pub(crate) const WITH_CONSTANTS: &str = "+constants";
/// Ends the language of a shader whose launches have formulas, for the same reason.
pub(crate) const WITH_FORMULAS: &str = "+formulas";
/// Starts the language of a loop's precise shader, and of that one's constants.
pub(crate) const PRECISE: &str = "precise.";

/// Readers skip languages that they do not know.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ShaderRecord {
    pub language: Text,
    pub code: List<u8>,
    pub launches: List<LaunchRecord>,
    /// Each is 0 or 1.
    pub float64: u32,
    pub scratch: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct LaunchRecord {
    /// With formulas, those follow, and then the cuts with spaces between them. The last four numbers are then 0.
    pub entry_points: List<Text>,
    pub workgroup_size: u32,
    pub min_core: u32,
    pub max_positions: u32,
    pub workgroups: u32,
    pub positions: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct FaultRecord {
    pub message: Text,
    pub file: Text,
    pub line: u32,
    pub column: u32,
    pub kind: FaultKind,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct List<T> {
    pub offset: u32,
    pub len: u32,
    pub of: PhantomData<T>,
}

/// UTF-8, followed by a NUL that is not counted.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Text(pub List<u8>);

/// A table that has passed `check`.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    start: *const u8,
    lifetime: PhantomData<&'a [u8]>,
}

// SAFETY: a table is never written.
unsafe impl Send for Table<'_> {}
// SAFETY: as above.
unsafe impl Sync for Table<'_> {}

impl<'a> Table<'a> {
    /// # Safety
    /// `start` points at a table that passes `check` and lives for `'a`.
    pub unsafe fn trusted(start: *const u8) -> Table<'a> {
        Table { start, lifetime: PhantomData }
    }

    /// Refuses what is not a table of this format, from its first 16 bytes.
    ///
    /// # Safety
    /// `start` is null or readable for 16 bytes, and for a header if those say that it is a table.
    #[inline]
    pub unsafe fn identify(start: *const u8) -> Result<&'a Header> {
        if start.is_null() || !start.addr().is_multiple_of(ALIGNMENT) {
            bail!(Table, "a dispatch table cannot be at the address {start:p}");
        }
        let header = start.cast::<Header>();
        // SAFETY: the caller's promise.
        let (magic, format) = unsafe { ((*header).magic, (*header).format) };
        if magic != MAGIC || format == 0 {
            bail!(Table, "this is not a dispatch table, or it is damaged");
        }
        if format > FORMAT {
            bail!(Table, "the dispatch table has format {format}, newer than this runtime's {FORMAT}: update kernelrt");
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { &*header })
    }

    #[inline]
    pub fn header(self) -> &'a Header {
        // SAFETY: a table starts with its header.
        unsafe { &*self.start.cast() }
    }

    #[inline]
    pub fn list<T>(self, list: List<T>) -> &'a [T] {
        // SAFETY: lists are only ever read from this table, and `check` found aligned records there.
        unsafe { slice::from_raw_parts(self.start.add(list.offset as usize).cast(), list.len as usize) }
    }

    #[inline]
    pub fn text(self, text: Text) -> &'a str {
        // SAFETY: `check` found it to be UTF-8.
        unsafe { core::str::from_utf8_unchecked(self.list(text.0)) }
    }
}

/// Covers all that follows the checksum but the code slots.
pub(crate) fn checksum(table: &[u8], records: usize) -> u64 {
    let header = &table[core::mem::offset_of!(Header, size_complement)..size_of::<Header>()];
    fnv1a(header.iter().chain(&table[records..]))
}

#[inline]
pub(crate) fn name_hash(name: &[u8]) -> u32 {
    fnv1a(name.iter()) as u32
}

#[inline]
fn fnv1a<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
