//! Strided arrays in the host's memory, to and from the dense bytes that a buffer takes.

use kernelrt::{DType, Result, View, offload};

/// Some elements of an array, by address.
#[derive(Clone, PartialEq)]
pub(crate) struct Strided {
    pub data: *mut u8,
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// In bytes.
    pub strides: Vec<isize>,
}

/// Refuses the layouts that the runtime would refuse on the host.
pub(crate) fn check_layout(dtype: DType, shape: &[usize], strides: Option<&[isize]>) -> Result<()> {
    // SAFETY: the view is dropped before anything reads through it.
    unsafe { View::from_raw_parts(std::ptr::null(), dtype, shape, strides) }.map(drop)
}

/// The strides of C order, in bytes.
pub(crate) fn dense_strides(dtype: DType, shape: &[usize]) -> Vec<isize> {
    let mut strides = vec![dtype.size() as isize; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}

impl Strided {
    pub fn of(view: &View) -> Strided {
        let (shape, data) = (view.shape().to_vec(), view.as_ptr().cast_mut());
        Strided { data, dtype: view.dtype(), strides: (0..shape.len()).map(|axis| view.stride(axis)).collect(), shape }
    }

    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.size()
    }

    /// Its bytes, if they are in C order.
    pub fn in_c_order(&self) -> Option<*mut [u8]> {
        self.dense(self.axes().rev())
    }

    /// Its bytes, if they are in C order once its dimensions are reordered.
    pub fn in_any_order(&self) -> Option<*mut [u8]> {
        let mut axes = Vec::from_iter(self.axes());
        axes.sort_by_key(|&(_, stride)| stride);
        self.dense(axes.into_iter())
    }

    /// A copy in C order.
    ///
    /// # Safety
    /// The elements are readable.
    pub unsafe fn gather(&self, dtype: DType) -> Result<kernelrt::Array> {
        // SAFETY: the caller's promise.
        offload::converted(
            &unsafe { View::from_raw_parts(self.data, self.dtype, &self.shape, Some(&self.strides)) }?,
            dtype,
        )
    }

    /// Stores the elements, which `from` has in C order.
    ///
    /// # Safety
    /// The elements are writable, and are not `from`.
    pub unsafe fn scatter(&self, from: &[u8]) {
        unsafe fn along(axes: &[(usize, isize)], from: &[u8], to: *mut u8) {
            // SAFETY: as for `scatter`, which covers each slice along the first axis.
            unsafe {
                match *axes {
                    [] => to.copy_from_nonoverlapping(from.as_ptr(), from.len()),
                    [(size, stride)] if stride == (from.len() / size) as isize => along(&[], from, to),
                    [(size, stride), ref inner @ ..] => {
                        let slices = (0..).zip(from.chunks(from.len() / size));
                        slices.for_each(|(index, slice)| along(inner, slice, to.offset(index * stride)));
                    }
                }
            }
        }
        assert_eq!(from.len(), self.bytes());
        if !from.is_empty() {
            // SAFETY: the caller's promise.
            unsafe { along(&Vec::from_iter(self.axes()), from, self.data) }
        }
    }

    /// The size and the stride of each dimension that has more than one element.
    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(size, _)| size > 1)
    }

    fn dense(&self, mut from_innermost: impl Iterator<Item = (usize, isize)>) -> Option<*mut [u8]> {
        let next = |bytes: usize, (size, stride): (usize, isize)| (stride == bytes as isize).then(|| bytes * size);
        from_innermost.try_fold(self.dtype.size(), next).filter(|_| self.bytes() > 0)?;
        Some(std::ptr::slice_from_raw_parts_mut(self.data, self.bytes()))
    }
}
