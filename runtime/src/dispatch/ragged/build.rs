//! Builds a result's axes, row by row.

use alloc::vec::Vec;

use super::bits::Bits;
use super::lengths::Lengths;
use crate::axis::{OwnedAxis, OwnedExtent};
use crate::memory::{collect, reserve};
use crate::{Error, Result};

pub(super) struct AxisBuilder {
    extent: OwnedExtent,
    pub validity: Option<Bits>,
}

impl AxisBuilder {
    pub fn fixed(size: usize) -> AxisBuilder {
        AxisBuilder { extent: OwnedExtent::Fixed(size), validity: None }
    }

    /// Narrow offsets widen when they have to.
    pub fn ragged(wide: bool) -> Result<AxisBuilder> {
        let extent = if wide { OwnedExtent::Offsets64(collect([0])?) } else { OwnedExtent::Offsets32(collect([0])?) };
        Ok(AxisBuilder { extent, validity: None })
    }

    pub fn fixed_size(&self) -> Option<usize> {
        if let OwnedExtent::Fixed(size) = self.extent { Some(size) } else { None }
    }

    /// The rows so far of a ragged axis.
    pub fn rows(&self) -> usize {
        match &self.extent {
            OwnedExtent::Fixed(_) => 0,
            OwnedExtent::Offsets32(offsets) => offsets.len() - 1,
            OwnedExtent::Offsets64(offsets) => offsets.len() - 1,
        }
    }

    /// Adds `count` rows, and gives the number of their items.
    #[inline]
    pub fn push_rows(&mut self, lengths: Lengths, count: usize) -> Result<usize> {
        let items = lengths.sum(0..count);
        if let OwnedExtent::Offsets32(offsets) = &self.extent
            && items > (i32::MAX - offsets[offsets.len() - 1]) as usize
        {
            self.extent = OwnedExtent::Offsets64(collect(offsets.iter().map(|&offset| offset.into()))?);
        }
        match &mut self.extent {
            OwnedExtent::Fixed(_) if items <= isize::MAX as usize => {}
            OwnedExtent::Offsets32(offsets) => append(offsets, lengths, count, |offset| offset as i32)?,
            OwnedExtent::Offsets64(offsets) if items <= (isize::MAX - offsets[offsets.len() - 1] as isize) as usize => {
                append(offsets, lengths, count, |offset| offset)?
            }
            _ => return Err(too_large()),
        }
        Ok(items)
    }

    pub fn finish(self) -> OwnedAxis {
        let validity = self.validity.filter(|bits| bits.has_zeros).map(|bits| (bits.bytes, 0));
        OwnedAxis { extent: self.extent, validity }
    }
}

/// Adds what lies under `count` missing items: empty rows where an axis is ragged, and filler where it is fixed.
/// Gives the number of the last axis's items.
pub(super) fn push_missing(axes: &mut [AxisBuilder], mut count: usize) -> Result<usize> {
    for axis in axes {
        count = axis.push_rows(Lengths::Same(axis.fixed_size().unwrap_or(0)), count)?;
        axis.validity.iter_mut().try_for_each(|bits| bits.push_ones(count))?;
    }
    Ok(count)
}

/// The number of the last axis's items.
pub(super) fn item_count(axes: &[OwnedAxis]) -> Result<usize> {
    axes.iter().try_fold(1usize, |rows, axis| match axis.extent {
        OwnedExtent::Fixed(size) => rows.checked_mul(size).filter(|&n| n <= isize::MAX as usize).ok_or_else(too_large),
        _ => Ok(axis.borrow().extent.start(rows)),
    })
}

#[inline]
fn append<T: Copy + Into<i64>>(
    offsets: &mut Vec<T>,
    lengths: Lengths,
    count: usize,
    narrow: impl Fn(i64) -> T,
) -> Result<()> {
    reserve(offsets, count)?;
    let end: i64 = offsets[offsets.len() - 1].into();
    match lengths {
        Lengths::Same(length) => offsets.extend((1..count + 1).map(|rows| narrow(end + (rows * length) as i64))),
        Lengths::Narrow(from) => offsets.extend(from[1..].iter().map(|&at| narrow(end + i64::from(at - from[0])))),
        Lengths::Wide(from) => offsets.extend(from[1..].iter().map(|&at| narrow(end + (at - from[0])))),
    }
    Ok(())
}

fn too_large() -> Error {
    error!(Overflow, "the results have too many items")
}
