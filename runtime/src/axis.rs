//! Arrow's layout for ragged and missing data.

use alloc::vec::Vec;
use core::ops::Range;

use crate::Result;
use crate::memory::collect;
use crate::spec::MAX_RANK;

/// One dimension of a ragged array. Its *items* are the rows of the next axis, or the values if it is the last.
///
/// `[[1, 2], null, [3]]` has the values `[1, 2, 3]` and two axes: `Fixed(3)` with the validity `0b101`, then
/// `Offsets32(&[0, 2, 2, 3])`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis<'a> {
    pub extent: Extent<'a>,
    /// Which items are present. Without it, all are.
    pub validity: Option<Bitmap<'a>>,
}

/// The items of an axis that belong to item `i` of the axis before. The first axis is `Fixed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent<'a> {
    /// `i * size..(i + 1) * size`
    Fixed(usize),
    /// `offsets[i]..offsets[i + 1]`
    Offsets32(&'a [i32]),
    /// `offsets[i]..offsets[i + 1]`
    Offsets64(&'a [i64]),
}

/// Item `i` is present if bit `offset + i` is set, counting from the least significant bit of the first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitmap<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> From<Extent<'a>> for Axis<'a> {
    fn from(extent: Extent<'a>) -> Axis<'a> {
        Axis { extent, validity: None }
    }
}

impl Axis<'_> {
    /// Panics if the validity is too short for `item`.
    pub fn is_present(&self, item: usize) -> bool {
        self.validity
            .is_none_or(|Bitmap { bytes, offset }| bytes[(offset + item) / 8] >> ((offset + item) % 8) & 1 == 1)
    }
}

impl Extent<'_> {
    /// The items of a row. Panics if the offsets are too short for it.
    #[inline]
    pub fn row(&self, row: usize) -> Range<usize> {
        self.start(row)..self.start(row + 1)
    }

    #[inline(always)]
    pub(crate) fn start(&self, row: usize) -> usize {
        match *self {
            Extent::Fixed(size) => row * size,
            Extent::Offsets32(offsets) => offsets[row] as usize,
            Extent::Offsets64(offsets) => offsets[row] as usize,
        }
    }

    /// The items of several rows. Panics if the offsets are too short for them.
    #[inline]
    pub fn rows(&self, rows: Range<usize>) -> Range<usize> {
        if rows.is_empty() { 0..0 } else { self.start(rows.start)..self.start(rows.end) }
    }
}

/// Checks that all which can be reached from the first axis is in order and in bounds.
pub(crate) fn validate(axes: &[Axis], values: usize) -> Result<()> {
    if !matches!(axes.first(), Some(Axis { extent: Extent::Fixed(_), .. })) {
        bail!(Argument, "the first axis of a ragged array must have a fixed size");
    }
    if axes.len() > MAX_RANK {
        bail!(Argument, "an array has {} axes, and the limit is {MAX_RANK}", axes.len());
    }
    let mut items = 0..1usize;
    for (index, axis) in axes.iter().enumerate() {
        match axis.extent {
            Extent::Fixed(size) if items.end.max(1).checked_mul(size).is_none_or(|end| end > isize::MAX as usize) => {
                bail!(Overflow, "axis {index} has too many items")
            }
            Extent::Fixed(_) => {}
            Extent::Offsets32(offsets) => validate_offsets(offsets, &items, index)?,
            Extent::Offsets64(offsets) => validate_offsets(offsets, &items, index)?,
        }
        items = axis.extent.rows(items);
        if let Some(Bitmap { bytes, offset }) = axis.validity {
            let bits = bytes.len().saturating_mul(8).saturating_sub(offset);
            if bits < items.end {
                bail!(Argument, "the validity of axis {index} has {bits} bits for {} items", items.end);
            }
        }
    }
    if items.end > values {
        bail!(Argument, "the last axis reaches to offset {}, but there are {values} values", items.end);
    }
    Ok(())
}

fn validate_offsets<T: Copy + Ord + Into<i64>>(offsets: &[T], rows: &Range<usize>, axis: usize) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let Some(used) = offsets.get(rows.start..=rows.end) else {
        bail!(Argument, "axis {axis} has {} offsets for {} rows", offsets.len(), rows.end);
    };
    // A search that stops early would not vectorise.
    if used.iter().zip(&used[1..]).fold(false, |found, (start, end)| found | (start > end)) {
        let row = rows.start + used.windows(2).take_while(|pair| pair[0] <= pair[1]).count();
        let (start, end): (i64, i64) = (offsets[row].into(), offsets[row + 1].into());
        bail!(Argument, "the offsets of axis {axis} are out of order: row {row} runs from {start} to {end}");
    }
    for offset in [offsets[rows.start].into(), offsets[rows.end].into()] {
        if !(0..=isize::MAX as i64).contains(&offset) {
            bail!(Argument, "axis {axis} has the offset {offset}, which is out of range");
        }
    }
    Ok(())
}

/// An axis with its buffers.
pub(crate) struct OwnedAxis {
    pub extent: OwnedExtent,
    /// The bytes and the offset of a bitmap.
    pub validity: Option<(Vec<u8>, usize)>,
}

pub(crate) enum OwnedExtent {
    Fixed(usize),
    Offsets32(Vec<i32>),
    Offsets64(Vec<i64>),
}

impl OwnedAxis {
    pub fn copy_of(axis: &Axis) -> Result<OwnedAxis> {
        let extent = match axis.extent {
            Extent::Fixed(size) => OwnedExtent::Fixed(size),
            Extent::Offsets32(offsets) => OwnedExtent::Offsets32(collect(offsets.iter().copied())?),
            Extent::Offsets64(offsets) => OwnedExtent::Offsets64(collect(offsets.iter().copied())?),
        };
        let validity = axis.validity.map(|bitmap| Ok((collect(bitmap.bytes.iter().copied())?, bitmap.offset)));
        Ok(OwnedAxis { extent, validity: validity.transpose()? })
    }

    pub fn borrow(&self) -> Axis<'_> {
        let extent = match &self.extent {
            OwnedExtent::Fixed(size) => Extent::Fixed(*size),
            OwnedExtent::Offsets32(offsets) => Extent::Offsets32(offsets),
            OwnedExtent::Offsets64(offsets) => Extent::Offsets64(offsets),
        };
        Axis { extent, validity: self.validity.as_ref().map(|(bytes, offset)| Bitmap { bytes, offset: *offset }) }
    }
}
