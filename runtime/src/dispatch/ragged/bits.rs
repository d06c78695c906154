//! Validity bitmaps, many bits at a time.

use alloc::vec::Vec;
use core::ops::Range;

use crate::memory::reserve;
use crate::{Bitmap, Result};

/// The bits that one load gives, wherever in a byte they start.
pub(super) const WORD: usize = 56;

/// `count` ones.
pub(super) fn ones(count: usize) -> u64 {
    (1 << count) - 1
}

/// The bits of `WORD` items from `item` on. Those past the end are 0.
#[inline]
pub(super) fn word(bitmap: Bitmap, item: usize) -> u64 {
    let bit = bitmap.offset + item;
    let rest = &bitmap.bytes[bit / 8..];
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| core::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
    u64::from_le_bytes(bytes) >> (bit % 8) & ones(WORD)
}

/// The first of `items` whose presence is `present`, or their end.
#[inline]
pub(super) fn find(bitmap: Bitmap, items: Range<usize>, present: bool) -> usize {
    let (mut item, flip) = (items.start, if present { 0 } else { ones(WORD) });
    while item < items.end {
        match word(bitmap, item) ^ flip {
            0 => item += WORD,
            found => return items.end.min(item + found.trailing_zeros() as usize),
        }
    }
    items.end
}

/// The first run of present items, which is empty and at the end if there is none.
#[inline]
pub(super) fn first_run(validity: Option<Bitmap>, items: Range<usize>) -> Range<usize> {
    let Some(bitmap) = validity else { return items };
    let start = find(bitmap, items.clone(), true);
    start..find(bitmap, start..items.end, false)
}

/// A bitmap that grows at its end.
#[derive(Default)]
pub(super) struct Bits {
    pub bytes: Vec<u8>,
    pub len: usize,
    pub has_zeros: bool,
}

impl Bits {
    /// `word` has no bits past `count`, which is at most `WORD`.
    #[inline]
    pub fn push(&mut self, word: u64, count: usize) -> Result<()> {
        reserve(&mut self.bytes, 8)?;
        let started = if self.len.is_multiple_of(8) { 0 } else { self.bytes.pop().unwrap_or(0) };
        self.bytes.extend_from_slice(&(word << (self.len % 8) | u64::from(started)).to_le_bytes());
        self.len += count;
        self.bytes.truncate(self.len.div_ceil(8));
        self.has_zeros |= word != ones(count);
        Ok(())
    }

    pub fn push_ones(&mut self, count: usize) -> Result<()> {
        (0..count).step_by(WORD).map(|done| WORD.min(count - done)).try_for_each(|count| self.push(ones(count), count))
    }

    pub fn as_bitmap(&self) -> Bitmap<'_> {
        Bitmap { bytes: &self.bytes, offset: 0 }
    }
}
