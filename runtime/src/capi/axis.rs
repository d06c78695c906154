//! `kernelrt_axis`, to and from an [`Axis`].

use alloc::vec::Vec;
use core::{ptr, slice};

use super::SizedList;
use crate::memory::push;
use crate::spec::MAX_RANK;
use crate::{Axis, Bitmap, Extent, Result};

/// `kernelrt_axis`
#[repr(C)]
pub(super) struct CAxis {
    size: usize,
    length: usize,
    offsets32: *const i32,
    offsets64: *const i64,
    validity: *const u8,
    validity_offset: usize,
}

/// The axes are added to `kept`, which must outlive the slice.
#[inline(never)]
pub(super) unsafe fn translate_all<'a>(
    first: *const CAxis,
    count: usize,
    kept: &mut Vec<Vec<Axis<'a>>>,
) -> Result<&'a [Axis<'a>]> {
    if count > MAX_RANK {
        bail!(Argument, "it has {count} axes, and the limit is {MAX_RANK}");
    }
    let (mut axes, mut rows) = (Vec::new(), 1);
    // SAFETY: there are `count` axes, and moving the list into `kept` leaves its items in place.
    unsafe {
        let given = SizedList::new(first, count, "kernelrt_axis")?;
        for index in 0..count {
            push(&mut axes, given.get(index).translate(index, &mut rows)?)?;
        }
        let list = slice::from_raw_parts(axes.as_ptr(), axes.len());
        push(kept, axes).map(|()| list)
    }
}

impl CAxis {
    pub fn of(axis: &Axis) -> CAxis {
        let (length, offsets32, offsets64) = match axis.extent {
            Extent::Fixed(length) => (length, ptr::null(), ptr::null()),
            Extent::Offsets32([]) | Extent::Offsets64([]) => (0, ptr::from_ref(&0), ptr::null()),
            Extent::Offsets32(offsets) => (offsets.len() - 1, offsets.as_ptr(), ptr::null()),
            Extent::Offsets64(offsets) => (offsets.len() - 1, ptr::null(), offsets.as_ptr()),
        };
        let (validity, validity_offset) =
            axis.validity.map_or((ptr::null(), 0), |bits| (bits.bytes.as_ptr(), bits.offset));
        CAxis { size: size_of::<CAxis>(), length, offsets32, offsets64, validity, validity_offset }
    }

    /// `items` counts those of the axis before, and then those of this one. A bitmap has a bit for each.
    unsafe fn translate<'a>(&self, index: usize, items: &mut usize) -> Result<Axis<'a>> {
        let too_many = || error!(Overflow, "axis {index} has too many items");
        if !self.offsets32.is_aligned() || !self.offsets64.is_aligned() {
            bail!(Argument, "the offsets of axis {index} are not aligned");
        }
        let offsets = || {
            Some(self.length).filter(|&rows| rows < isize::MAX as usize / 8).map(|rows| rows + 1).ok_or_else(too_many)
        };
        // SAFETY: the fields are as the header describes them.
        unsafe {
            let extent = match (self.offsets32.is_null(), self.offsets64.is_null()) {
                (true, true) => Extent::Fixed(self.length),
                (false, true) => Extent::Offsets32(slice::from_raw_parts(self.offsets32, offsets()?)),
                (true, false) => Extent::Offsets64(slice::from_raw_parts(self.offsets64, offsets()?)),
                (false, false) => bail!(Argument, "axis {index} has both kinds of offsets"),
            };
            *items = match extent {
                Extent::Fixed(length) => items.checked_mul(length).ok_or_else(too_many)?,
                // Validation refuses too few offsets, and negative ones.
                _ => (extent.start(self.length.min(*items)) as isize).max(0) as usize,
            };
            let bytes = items.checked_add(self.validity_offset).ok_or_else(too_many)?.div_ceil(8);
            let bitmap = || Bitmap { bytes: slice::from_raw_parts(self.validity, bytes), offset: self.validity_offset };
            Ok(Axis { extent, validity: (!self.validity.is_null()).then(bitmap) })
        }
    }
}
