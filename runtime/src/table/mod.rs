//! The dispatch table: its layout, its one encoder, and reading it in place.

mod decode;
mod encode;
pub(crate) mod layout;
mod verify;

pub use encode::{Encoded, Slot, encode, seal};
pub use layout::{ALIGNMENT, FORMAT};

use alloc::boxed::Box;

use crate::Library;

/// A table in this process's memory, for code that was not linked with one.
pub struct Loaded {
    words: Box<[u64]>,
}

impl Loaded {
    /// Fills each slot with its code's address. Null leaves a variant out.
    ///
    /// # Safety
    /// `table` is as `encode` made it. Each address is that of an [`abi::LoopFn`](crate::abi::LoopFn) which does what
    /// its loop's description says, and which stays callable while the result lives. So is any interpreter that a call
    /// is given.
    pub unsafe fn new(table: &Encoded, mut address: impl FnMut(&Slot) -> *const u8) -> Loaded {
        let mut words = words(&table.bytes);
        for slot in &table.slots {
            words[slot.offset / 8] = address(slot).expose_provenance() as u64;
        }
        Loaded { words }
    }

    pub fn library(&self) -> Library<'_> {
        // SAFETY: the encoder made the table, and `new` has its caller's word for the code.
        Library(unsafe { layout::Table::trusted(self.as_ptr()) })
    }

    /// What the C API takes.
    pub fn as_ptr(&self) -> *const u8 {
        self.words.as_ptr().cast()
    }
}

/// An aligned copy.
fn words(table: &[u8]) -> Box<[u64]> {
    table.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect()
}
