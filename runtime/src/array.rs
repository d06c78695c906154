//! Owned arrays.

use alloc::vec::Vec;
use core::{fmt, slice};

use crate::axis::OwnedAxis;
use crate::memory::{Buffer, collect, try_collect};
use crate::view::element_count;
use crate::{Axis, DType, Element, Result, View, ViewMut};

/// An array in C order that owns its elements, and its axes if it is ragged or has missing items.
pub struct Array {
    values: Buffer,
    dtype: DType,
    shape: Vec<usize>,
    /// These borrow from the heap buffers of `owned_axes`.
    axes: Vec<Axis<'static>>,
    owned_axes: Vec<OwnedAxis>,
}

impl Array {
    /// It is an error if the array is too large, or there is no memory for it.
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Array> {
        Array::allocate(dtype, shape.iter().copied(), true)
    }

    /// As [`View::with_axes`], with a copy of the axes.
    pub fn with_axes(self, axes: &[Axis]) -> Result<Array> {
        self.view().with_axes(axes)?;
        self.with_owned_axes(try_collect(axes.iter().map(OwnedAxis::copy_of))?)
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The size of each dimension. With axes, it is the shape of the vector of values.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Empty for a dense array. In a call's results, offsets and bitmaps start at 0.
    pub fn axes(&self) -> &[Axis<'_>] {
        &self.axes
    }

    /// The elements in C order. It is an error if they are not of type `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.expect::<T>()?;
        // SAFETY: the buffer is aligned, and full of valid elements of `T`.
        Ok(unsafe { slice::from_raw_parts(self.values.as_ptr().cast(), self.len()) })
    }

    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        self.expect::<T>()?;
        // SAFETY: as in `as_slice`.
        Ok(unsafe { slice::from_raw_parts_mut(self.values.as_ptr().cast(), self.len()) })
    }

    /// The elements in C order and native byte order.
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: an array that leaves the crate is initialised.
        unsafe { slice::from_raw_parts(self.values.as_ptr(), self.values.len()) }
    }

    pub fn as_mut_bytes(&mut self) -> &mut [u8] {
        // SAFETY: as in `as_bytes`.
        unsafe { slice::from_raw_parts_mut(self.values.as_ptr(), self.values.len()) }
    }

    pub fn view(&self) -> View<'_> {
        let mut view = View::dense(self.values.as_ptr(), self.dtype, &self.shape, self.len());
        view.axes = &self.axes;
        view
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::of(self.view())
    }

    /// Unless it is `zeroed`, the caller writes every element before anything reads one.
    pub(crate) fn allocate(dtype: DType, shape: impl Iterator<Item = usize>, zeroed: bool) -> Result<Array> {
        let shape = collect(shape)?;
        let values = Buffer::new(element_count(dtype, &shape)? * dtype.size(), zeroed)?;
        Ok(Array { values, dtype, shape, axes: Vec::new(), owned_axes: Vec::new() })
    }

    /// The axes must be valid for this vector.
    pub(crate) fn with_owned_axes(mut self, owned: Vec<OwnedAxis>) -> Result<Array> {
        // SAFETY: the buffers neither move nor change while the array lives, and `axes` lends them for no longer.
        self.axes = collect(owned.iter().map(|axis| unsafe { core::mem::transmute::<Axis, Axis>(axis.borrow()) }))?;
        self.owned_axes = owned;
        Ok(self)
    }

    /// A writable view that outlives moves of the array.
    ///
    /// # Safety
    /// The view is not used after the array is dropped.
    pub(crate) unsafe fn detached_view<'a>(&self) -> View<'a> {
        // SAFETY: a view points only into the array's heap buffers.
        unsafe { core::mem::transmute::<View, View<'a>>(ViewMut::of(self.view()).0) }
    }

    fn len(&self) -> usize {
        self.values.len() / self.dtype.size()
    }

    fn expect<T: Element>(&self) -> Result<()> {
        if T::DTYPE != self.dtype {
            bail!(Type, "the array holds {}, not {}", self.dtype, T::DTYPE);
        }
        if self.dtype == DType::Bool && self.as_bytes().iter().fold(0, |all, byte| all | byte) > 1 {
            bail!(Value, "the bool array has bytes other than 0 and 1");
        }
        Ok(())
    }
}

impl<'a> From<&'a Array> for View<'a> {
    fn from(array: &'a Array) -> View<'a> {
        array.view()
    }
}

impl<'a> From<&'a mut Array> for ViewMut<'a> {
    fn from(array: &'a mut Array) -> ViewMut<'a> {
        array.view_mut()
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("dtype", &self.dtype).field("shape", &self.shape).finish_non_exhaustive()
    }
}
