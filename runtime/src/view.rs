//! Borrowed arrays.

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, Range};

use crate::cast::Cast;
use crate::error::tuple;
use crate::memory::Room;
use crate::spec::MAX_RANK;
use crate::{Array, Axis, DType, Element, Extent, Result, axis};

/// An array that a kernel may read: of any rank, strides and alignment, and ragged [with axes](View::with_axes).
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) data: *mut u8,
    pub(crate) dtype: DType,
    pub(crate) writable: bool,
    /// Whether its elements are numbers without a dtype of their own, like Python's.
    pub(crate) weak: bool,
    /// Whether it is in a GPU's memory. `data` is then a handle, and only an [`Arg`](crate::Arg) holds the view.
    pub(crate) resident: bool,
    /// Bytes in one unit of `strides`.
    unit: u8,
    /// None for a vector of `len` elements.
    shape: Option<&'a [usize]>,
    /// One for each dimension, or null for C order.
    strides: *const isize,
    /// The number of elements.
    pub(crate) len: usize,
    /// The least and one past the greatest offset from `data` of a byte of any element.
    reach: (isize, isize),
    pub(crate) axes: &'a [Axis<'a>],
}

/// An array that a kernel may write: a result or an `inout`.
#[derive(Debug)]
pub struct ViewMut<'a>(pub(crate) View<'a>);

impl<'a> View<'a> {
    /// The elements of `data` in C order.
    pub fn new<T: Element>(data: &'a [T], shape: &'a [usize]) -> Result<View<'a>> {
        View::from(data).reshaped(shape)
    }

    /// Element `(0, 0, ...)` is `data[start]`, and `strides` count elements.
    pub fn strided<T: Element>(data: &'a [T], start: usize, shape: &'a [usize], strides: &'a [isize]) -> Result<Self> {
        View::from(data).restrided(start, shape, strides)
    }

    /// Elements in C order and native byte order, at any alignment.
    pub fn from_bytes(bytes: &'a [u8], dtype: DType, shape: &'a [usize]) -> Result<View<'a>> {
        View::from(bytes).reinterpreted(dtype)?.reshaped(shape)
    }

    /// `data` points at element `(0, 0, ...)`. `strides` count bytes; without them the order is C's.
    ///
    /// # Safety
    /// Every element is readable for `'a`, and while a call runs nothing but that call writes to it.
    #[inline]
    pub unsafe fn from_raw_parts(
        data: *const u8,
        dtype: DType,
        shape: &'a [usize],
        strides: Option<&'a [isize]>,
    ) -> Result<View<'a>> {
        View::checked(data.cast_mut(), dtype, shape, strides, 1)
    }

    /// Nests a contiguous vector in `axes`, from the outermost, as Arrow does. Checks every offset.
    pub fn with_axes(self, axes: &'a [Axis<'a>]) -> Result<View<'a>> {
        self.expect_plain_vector()?;
        axis::validate(axes, self.len)?;
        Ok(View { axes, ..self })
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The size of each dimension. With axes, it is the shape of the vector of values.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.shape.unwrap_or(core::slice::from_ref(&self.len))
    }

    /// The number of dimensions that a signature sees: that of the axes, if there are any.
    #[inline]
    pub fn rank(&self) -> usize {
        if self.axes.is_empty() { self.shape().len() } else { self.axes.len() }
    }

    /// Bytes from one element to the next along a dimension. Panics if there is no such dimension.
    #[inline]
    pub fn stride(&self, dimension: usize) -> isize {
        let inner = &self.shape()[dimension + 1..];
        if self.strides.is_null() {
            inner.iter().fold(self.dtype.size() as isize, |stride, &size| stride.wrapping_mul(size as isize))
        } else {
            // SAFETY: there is a stride for each dimension, and slicing the shape checked this one.
            unsafe { self.strides.add(dimension).read().wrapping_mul(self.unit.into()) }
        }
    }

    /// The address of element `(0, 0, ...)`.
    pub fn as_ptr(&self) -> *const u8 {
        self.data
    }

    /// Empty for a dense array.
    pub fn axes(&self) -> &'a [Axis<'a>] {
        self.axes
    }

    /// An axis for each dimension, even of a dense array.
    #[doc(hidden)]
    pub fn all_axes(&self) -> Vec<Axis<'a>> {
        match self.axes {
            [] => self.shape().iter().map(|&size| Extent::Fixed(size).into()).collect(),
            axes => axes.to_vec(),
        }
    }

    /// A copy in C order.
    pub fn to_array(&self) -> Result<Array> {
        let array = self.converted(self.dtype)?;
        if self.axes.is_empty() { Ok(array) } else { array.with_axes(self.axes) }
    }

    /// A copy of the values alone.
    pub(crate) fn converted(&self, dtype: DType) -> Result<Array> {
        let array = Array::allocate(dtype, self.shape().iter().copied(), false)?;
        let mut axes = Room::<_, 8>::new();
        let axes = axes.fill(self.shape().len(), |dimension| (self.shape()[dimension], self.stride(dimension)))?;
        // SAFETY: the view is readable, and the new array has its shape.
        unsafe { Cast::new(self.dtype, dtype).pack(self.data, axes, array.view().data) };
        Ok(array)
    }

    /// The caller vouches for `data`, here and in the other constructors that are private to the crate.
    #[inline]
    pub(crate) fn vector(data: *mut u8, dtype: DType, len: usize) -> View<'a> {
        let (strides, reach) = (core::ptr::null(), (0, (len * dtype.size()) as isize));
        let (writable, weak, resident) = (false, false, false);
        View { data, dtype, writable, weak, resident, unit: 1, shape: None, strides, len, reach, axes: &[] }
    }

    #[inline]
    pub(crate) fn dense(data: *mut u8, dtype: DType, shape: &'a [usize], len: usize) -> View<'a> {
        View { shape: Some(shape), ..View::vector(data, dtype, len) }
    }

    /// Checks that no arithmetic on the offsets of the elements can overflow.
    pub(crate) fn checked(
        data: *mut u8,
        dtype: DType,
        shape: &'a [usize],
        strides: Option<&'a [isize]>,
        unit: usize,
    ) -> Result<View<'a>> {
        let view = View::dense(data, dtype, shape, element_count(dtype, shape)?);
        strides.map_or(Ok(view), |strides| view.with_strides(strides, unit))
    }

    /// `strides` count `unit` bytes.
    #[inline]
    pub(crate) fn with_strides(self, strides: &'a [isize], unit: usize) -> Result<View<'a>> {
        let (dtype, shape) = (self.dtype, self.shape());
        if strides.len() != shape.len() {
            bail!(Argument, "the shape {} needs {} strides, not {}", tuple(shape), shape.len(), strides.len());
        }
        let reach = if self.len == 0 { Some((0, 0)) } else { reach(dtype, shape, strides, unit as isize) };
        let Some(reach) = reach else { bail!(Argument, "the strides of an array of shape {} overflow", tuple(shape)) };
        Ok(View { strides: strides.as_ptr(), unit: unit as u8, reach, ..self })
    }

    /// The addresses that its elements lie within.
    #[inline]
    pub(crate) fn bounds(&self) -> Range<usize> {
        self.data.addr().wrapping_add_signed(self.reach.0)..self.data.addr().wrapping_add_signed(self.reach.1)
    }

    /// A view with axes as the plain vector of the values that they reach.
    pub(crate) fn reachable_values(&self) -> View<'a> {
        if self.axes.is_empty() {
            return *self;
        }
        let values = self.axes.iter().fold(0..1, |rows, axis| axis.extent.rows(rows));
        View::vector(self.data.wrapping_add(values.start * self.dtype.size()), self.dtype, values.len())
    }

    /// Whether it is in C order for want of strides. A view with strides may happen to be so too.
    #[inline]
    pub(crate) fn has_no_strides(&self) -> bool {
        self.strides.is_null()
    }

    fn expect_plain_vector(&self) -> Result<()> {
        if self.shape().len() != 1 || (self.len > 1 && self.stride(0) != self.dtype.size() as isize) {
            bail!(Argument, "the values of a ragged array must be one contiguous vector");
        }
        Ok(())
    }

    fn reinterpreted(self, dtype: DType) -> Result<View<'a>> {
        if !self.len.is_multiple_of(dtype.size()) {
            bail!(Argument, "{} bytes are not a whole number of {dtype} elements", self.len);
        }
        Ok(View::vector(self.data, dtype, self.len / dtype.size()))
    }

    fn reshaped(self, shape: &'a [usize]) -> Result<View<'a>> {
        let view = View::checked(self.data, self.dtype, shape, None, 1)?;
        if view.len != self.len {
            bail!(Argument, "the shape {} needs {} elements, not {}", tuple(shape), view.len, self.len);
        }
        Ok(view)
    }

    fn restrided(self, start: usize, shape: &'a [usize], strides: &'a [isize]) -> Result<View<'a>> {
        let size = self.dtype.size();
        let offset = start.min(self.len) * size;
        let view = View::checked(self.data.wrapping_add(offset), self.dtype, shape, Some(strides), size)?;
        let (low, high) = view.reach;
        if low.unsigned_abs() > offset || high as usize > self.len * size - offset {
            bail!(Argument, "a view of shape {} from element {start} leaves its {} elements", tuple(shape), self.len);
        }
        Ok(view)
    }
}

impl<'a> ViewMut<'a> {
    /// The elements of `data` in C order.
    pub fn new<T: Element>(data: &'a mut [T], shape: &'a [usize]) -> Result<ViewMut<'a>> {
        ViewMut::from(data).0.reshaped(shape).map(ViewMut::of)
    }

    /// A result or an `inout` with no dimensions.
    pub fn scalar<T: Element>(value: &'a mut T) -> ViewMut<'a> {
        ViewMut::of(View::dense(core::ptr::from_mut(value).cast(), T::DTYPE, &[], 1))
    }

    /// Element `(0, 0, ...)` is `data[start]`, and `strides` count elements.
    pub fn strided<T: Element>(
        data: &'a mut [T],
        start: usize,
        shape: &'a [usize],
        strides: &'a [isize],
    ) -> Result<ViewMut<'a>> {
        ViewMut::from(data).0.restrided(start, shape, strides).map(ViewMut::of)
    }

    /// Elements in C order and native byte order, at any alignment.
    pub fn from_bytes(bytes: &'a mut [u8], dtype: DType, shape: &'a [usize]) -> Result<ViewMut<'a>> {
        ViewMut::from(bytes).0.reinterpreted(dtype)?.reshaped(shape).map(ViewMut::of)
    }

    /// As [`View::from_raw_parts`]. It may overlap other arguments: calls check for that.
    ///
    /// # Safety
    /// Every element is readable and writable for `'a`, and while a call runs nothing but that call uses it.
    pub unsafe fn from_raw_parts(
        data: *mut u8,
        dtype: DType,
        shape: &'a [usize],
        strides: Option<&'a [isize]>,
    ) -> Result<ViewMut<'a>> {
        View::checked(data, dtype, shape, strides, 1).map(ViewMut::of)
    }

    /// As [`View::with_axes`]. A call writes only the values.
    pub fn with_axes(self, axes: &'a [Axis<'a>]) -> Result<ViewMut<'a>> {
        self.0.with_axes(axes).map(ViewMut)
    }

    #[inline]
    pub(crate) fn of(view: View<'a>) -> ViewMut<'a> {
        ViewMut(View { writable: true, ..view })
    }
}

/// The view can be copied out, to be an input of the call that writes it.
impl<'a> Deref for ViewMut<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.0
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("dtype", &self.dtype).field("shape", &self.shape()).finish_non_exhaustive()
    }
}

/// The product of a shape. As in NumPy, the sizes that are not 0 must fit in memory together.
pub(crate) fn element_count(dtype: DType, shape: &[usize]) -> Result<usize> {
    check_rank(shape.len())?;
    let bytes = shape.iter().try_fold(dtype.size(), |bytes, &size| bytes.checked_mul(size.max(1)));
    if bytes.is_none_or(|bytes| bytes > isize::MAX as usize) {
        bail!(Overflow, "an array of {dtype} with shape {} is too large", tuple(shape));
    }
    Ok(shape.iter().product())
}

#[inline]
pub(crate) fn check_rank(rank: usize) -> Result<()> {
    if rank > MAX_RANK {
        bail!(Argument, "an array has {rank} dimensions, and the limit is {MAX_RANK}");
    }
    Ok(())
}

#[inline]
fn reach(dtype: DType, shape: &[usize], strides: &[isize], unit: isize) -> Option<(isize, isize)> {
    let (mut low, mut high) = (0isize, dtype.size() as isize);
    for (&size, &stride) in shape.iter().zip(strides) {
        let last = stride.checked_mul(size as isize - 1)?.checked_mul(unit)?;
        (low, high) = (low.checked_add(last.min(0))?, high.checked_add(last.max(0))?);
    }
    high.checked_sub(low).map(|_| (low, high))
}

macro_rules! from_slices {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<'a, T: Element, $($generics)*> From<&'a $type> for View<'a> {
            #[inline]
            fn from(data: &'a $type) -> View<'a> {
                View::vector(data.as_ptr().cast_mut().cast(), T::DTYPE, data.len())
            }
        }

        impl<'a, T: Element, $($generics)*> From<&'a mut $type> for ViewMut<'a> {
            #[inline]
            fn from(data: &'a mut $type) -> ViewMut<'a> {
                ViewMut::of(View::vector(data.as_mut_ptr().cast(), T::DTYPE, data.len()))
            }
        }
    )*};
}

from_slices!([] [T], [] Vec<T>, [const N: usize] [T; N]);
