//! Copies strided elements into dense memory, converting them on the way.

use crate::DType;
use crate::number::{Convert, Number};

/// A conversion between two dtypes. It is fast for the same dtype and for safe casts; the others only meet literals.
#[derive(Clone, Copy)]
pub(crate) struct Cast {
    from: DType,
    to: DType,
    row: Option<RowFn>,
}

type RowFn = unsafe fn(from: *const u8, step: isize, to: *mut u8, count: usize);

impl Cast {
    pub fn new(from: DType, to: DType) -> Cast {
        let row = if from == to {
            Some(match from.size() {
                1 => copy_row::<1>,
                2 => copy_row::<2>,
                4 => copy_row::<4>,
                8 => copy_row::<8>,
                _ => copy_row::<16> as RowFn,
            })
        } else {
            match_dtype!(from, Source => match_dtype!(to, Target => safe_cast::<Source, Target>()))
        };
        Cast { from, to, row }
    }

    /// Converts the elements at `from`, whose `axes` are (size, stride) from the outermost, to C order at `to`.
    /// Returns the end of what it wrote.
    ///
    /// # Safety
    /// Those elements are readable, and `to` has room for them and does not overlap them.
    pub unsafe fn pack(self, from: *const u8, axes: &[(usize, isize)], mut to: *mut u8) -> *mut u8 {
        if axes.iter().any(|&(size, _)| size == 0) {
            return to;
        }
        let (mut outer, mut count, mut step) = (axes, 1, 0);
        while let [rest @ .., (size, stride)] = outer {
            if count == 1 {
                step = *stride;
            } else if *size != 1 && Some(*stride) != step.checked_mul(count as isize) {
                break;
            }
            (outer, count) = (rest, count * size);
        }
        // SAFETY: the caller's promise, which covers each slice along the first axis.
        unsafe {
            if outer.is_empty() {
                self.pack_row(from, step, to, count);
                return to.add(count * self.to.size());
            }
            let (size, stride) = axes[0];
            for index in 0..size as isize {
                to = self.pack(from.offset(index * stride), &axes[1..], to);
            }
        }
        to
    }

    unsafe fn pack_row(self, from: *const u8, step: isize, to: *mut u8, count: usize) {
        // SAFETY: as for `pack`.
        unsafe {
            match self.row {
                Some(row) => row(from, step, to, count),
                None => (0..count).for_each(|index| {
                    let number = Number::read(self.from, from.offset(index as isize * step));
                    number.write(self.to, to.add(index * self.to.size()));
                }),
            }
        }
    }
}

fn safe_cast<From: Convert, To: Convert>() -> Option<RowFn> {
    // A constant condition keeps the other pairs out of the binary.
    if const { From::DTYPE as u8 != To::DTYPE as u8 && From::DTYPE.casts_safely_to(To::DTYPE) } {
        Some(cast_row::<From, To>)
    } else {
        None
    }
}

unsafe fn cast_row<From: Convert, To: Convert>(from: *const u8, step: isize, to: *mut u8, count: usize) {
    let convert = |step: isize| {
        for index in 0..count {
            // SAFETY: as for `Cast::pack`.
            unsafe {
                let number = From::read(from.offset(index as isize * step));
                to.cast::<To>().add(index).write_unaligned(To::nearest(number));
            }
        }
    };
    // The constant step lets the compiler vectorise.
    if step == size_of::<From>() as isize { convert(size_of::<From>() as isize) } else { convert(step) }
}

unsafe fn copy_row<const SIZE: usize>(from: *const u8, step: isize, to: *mut u8, count: usize) {
    // SAFETY: as for `Cast::pack`.
    unsafe {
        if step == SIZE as isize {
            return to.copy_from_nonoverlapping(from, count * SIZE);
        }
        for index in 0..count {
            to.add(index * SIZE).copy_from_nonoverlapping(from.offset(index as isize * step), SIZE);
        }
    }
}
