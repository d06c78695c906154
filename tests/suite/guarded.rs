//! Arrays in awkward layouts, next to pages that cannot be touched.

use std::slice;

use kernelrt::{Arg, View, ViewMut};
use region::{Allocation, Protection};

use crate::tensor::Tensor;

/// A copy of a tensor that starts or ends at a guard page. Unless it is an output, it is read-only.
pub struct Guarded {
    /// Its dtype and shape.
    like: Tensor,
    strides: Vec<isize>,
    mapping: Allocation,
    /// Bytes between the guard pages.
    usable: usize,
    /// The offset of element `(0, 0, ...)` in those.
    origin: usize,
    writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Dense,
    /// Dense, with the guard page before it rather than after.
    Early,
    Unaligned,
    /// Every stride is negative.
    Reversed,
    /// Fortran order.
    Transposed,
    /// Every other element, along every dimension.
    Gaps,
}

impl Layout {
    pub const ALL: [Layout; 6] =
        [Layout::Dense, Layout::Early, Layout::Unaligned, Layout::Reversed, Layout::Transposed, Layout::Gaps];

    fn strides(self, tensor: &Tensor) -> Vec<isize> {
        let mut strides = vec![0; tensor.shape.len()];
        let mut order: Vec<_> = (0..strides.len()).collect();
        if self != Layout::Transposed {
            order.reverse();
        }
        let mut stride = tensor.dtype.size() as isize * if self == Layout::Reversed { -1 } else { 1 };
        for axis in order {
            strides[axis] = stride * if self == Layout::Gaps { 2 } else { 1 };
            stride = strides[axis] * tensor.shape[axis].max(1) as isize;
        }
        strides
    }
}

/// Fills whatever is not an element, and results before they are written.
pub const POISON: u8 = 0xA5;
/// A multiple of every page size.
const GUARD: usize = 1 << 16;

impl Guarded {
    pub fn new(tensor: &Tensor, layout: Layout, writable: bool) -> Guarded {
        let strides = layout.strides(tensor);
        let offsets = offsets(&tensor.shape, &strides);
        let low = offsets.iter().min().copied().unwrap_or(0);
        let span = offsets.iter().max().map_or(0, |high| (high - low) as usize + tensor.dtype.size());
        let usable = (span + 1).next_multiple_of(region::page::size());
        let start = match layout {
            Layout::Early | Layout::Reversed => 0,
            Layout::Unaligned => usable - span - 1,
            _ => usable - span,
        };
        let mapping = region::alloc(usable + 2 * GUARD, Protection::NONE).expect("there is room for the array");
        let (like, origin) = (Tensor { bytes: vec![], ..tensor.clone() }, start + low.unsigned_abs());
        let mut array = Guarded { like, strides, mapping, usable, origin, writable };
        let memory = array.unprotected();
        memory.fill(POISON);
        for (offset, element) in offsets.iter().zip(tensor.bytes.chunks(tensor.dtype.size())) {
            memory[origin.wrapping_add_signed(*offset)..][..element.len()].copy_from_slice(element);
        }
        if !writable {
            array.protect(Protection::READ);
        }
        array
    }

    pub fn arg(&mut self) -> Arg<'_> {
        let data = self.start().wrapping_add(self.origin);
        let (dtype, shape, strides) = (self.like.dtype, &self.like.shape[..], Some(&self.strides[..]));
        // SAFETY: every element is in the mapping, which is borrowed exclusively, and writable if the view is.
        let arg = unsafe {
            match (self.writable, self.like.literal) {
                (true, _) => ViewMut::from_raw_parts(data, dtype, shape, strides).map(Arg::from),
                (_, true) => View::from_raw_parts(data, dtype, shape, strides).map(Arg::literal),
                _ => View::from_raw_parts(data, dtype, shape, strides).map(Arg::from),
            }
        };
        arg.expect("the layout is valid")
    }

    /// The elements, unless something else was written too.
    pub fn into_tensor(mut self) -> Result<Tensor, String> {
        let (mut tensor, origin) = (self.like.clone(), self.origin);
        let offsets = offsets(&tensor.shape, &self.strides);
        let memory = self.unprotected();
        for offset in offsets {
            let element = &mut memory[origin.wrapping_add_signed(offset)..][..tensor.dtype.size()];
            tensor.bytes.extend_from_slice(element);
            element.fill(POISON);
        }
        if *memory == vec![POISON; memory.len()] { Ok(tensor) } else { Err("a store missed its array".into()) }
    }

    /// The first byte between the guard pages.
    fn start(&mut self) -> *mut u8 {
        self.mapping.as_mut_ptr::<u8>().wrapping_add(GUARD)
    }

    fn unprotected(&mut self) -> &mut [u8] {
        self.protect(Protection::READ_WRITE);
        // SAFETY: these bytes are mapped and now writable, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start(), self.usable) }
    }

    fn protect(&mut self, access: Protection) {
        // SAFETY: the range is whole pages of this array's mapping, and nothing borrows them.
        unsafe { region::protect(self.start(), self.usable, access) }.expect("the pages are mapped");
    }
}

/// The offset of each element, in C order.
fn offsets(shape: &[usize], strides: &[isize]) -> Vec<isize> {
    shape.iter().zip(strides).fold(vec![0], |outer, (&size, &stride)| {
        outer.iter().flat_map(|base| (0..size as isize).map(move |index| base + index * stride)).collect()
    })
}
