//! An array that keeps its bytes alive.

use std::fmt;
use std::ops::Range;

use kernelrt::{DType, Extent, View};

use crate::axes::Axes;
use crate::bytes::Bytes;
use crate::error::Checked;
use crate::layers::Layers;
use crate::layout::Layout;
use crate::{Error, Result};

/// A read-only array, dense or ragged, which is usually a view of a mapped file and keeps that alive. Cloning it
/// copies no elements.
#[derive(Clone)]
pub struct Array {
    dtype: DType,
    /// With axes, that of the vector of values.
    shape: Vec<usize>,
    strides: Vec<isize>,
    data: Bytes,
    axes: Axes,
}

impl Array {
    /// What a kernel takes.
    pub fn view(&self) -> View<'_> {
        self.checked_view().expect("it was checked when it was made")
    }

    /// The size of the first dimension. None for an array with no dimensions.
    pub fn row_count(&self) -> Option<usize> {
        match self.axes.borrow().first() {
            Some(first) => Some(first.extent.row(0).len()),
            None => self.shape.first().copied(),
        }
    }

    /// Part of the first dimension, without a copy. Panics if that does not have the range.
    pub fn rows(&self, rows: Range<usize>) -> Array {
        assert!(rows.start <= rows.end && self.row_count().is_some_and(|count| rows.end <= count));
        let mut part = self.clone();
        let skipped = if self.axes.is_empty() { rows.start } else { part.axes.keep_rows(rows.clone()) };
        part.data = self.data.after(skipped.saturating_mul(self.strides[0] as usize));
        part.shape[0] = if self.axes.is_empty() { rows.len() } else { self.shape[0].saturating_sub(skipped) };
        part
    }

    /// Joins arrays of one type along their first dimension. More than one are copied.
    pub fn concatenate(parts: Vec<Array>) -> Result<Array> {
        Array::joined(parts).map_err(|cause| Error::new("cannot concatenate", cause))
    }

    pub(crate) fn joined(mut parts: Vec<Array>) -> Checked<Array> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        Layers::of(&Vec::from_iter(parts.iter().map(Array::view)))?.into_owned().assemble()
    }

    /// `data` has all the elements that `layout` describes.
    pub(crate) fn dense(layout: &Layout, data: Bytes) -> Array {
        assert!(data.len() >= layout.size);
        Array {
            dtype: layout.dtype,
            shape: layout.shape.clone(),
            strides: layout.strides(),
            data,
            axes: Axes::default(),
        }
    }

    /// Checks every offset. Where nothing is ragged or missing, the array is dense.
    pub(crate) fn nested(dtype: DType, values: Bytes, axes: Axes) -> Checked<Array> {
        let (shape, strides) = (vec![values.len() / dtype.size()], vec![dtype.size() as isize]);
        let array = Array { dtype, shape, strides, data: values, axes };
        array.checked_view().map_err(|cause| cause.to_string())?;
        let sizes = array.axes.borrow().iter().map(|axis| match (axis.extent, axis.validity) {
            (Extent::Fixed(size), None) => Some(size as u64),
            _ => None,
        });
        match sizes.collect::<Option<Vec<u64>>>() {
            Some(shape) => Ok(Array::dense(&Layout::new(dtype, shape)?, array.data)),
            None => Ok(array),
        }
    }

    /// Reorders the last dimensions of a dense array, as NumPy's `transpose` does.
    pub(crate) fn permuted(&self, order: &[usize]) -> Array {
        let first = self.shape.len() - order.len();
        let dimensions = (0..first).chain(order.iter().map(|dimension| first + dimension));
        let (shape, strides) = dimensions.map(|dimension| (self.shape[dimension], self.strides[dimension])).unzip();
        Array { shape, strides, ..self.clone() }
    }

    fn checked_view(&self) -> kernelrt::Result<View<'_>> {
        // SAFETY: `data` holds every element that the shape and the strides reach, and nothing writes to it.
        let view = unsafe { View::from_raw_parts(self.data.as_ptr(), self.dtype, &self.shape, Some(&self.strides)) }?;
        if self.axes.is_empty() { Ok(view) } else { view.with_axes(self.axes.borrow()) }
    }
}

/// Takes over a kernel's result, without a copy.
impl From<kernelrt::Array> for Array {
    fn from(array: kernelrt::Array) -> Array {
        let layout = Layout::new(array.dtype(), array.shape().iter().map(|&extent| extent as u64));
        let array = std::sync::Arc::new(array);
        let data = Bytes::inside(array.clone(), |array| array.as_bytes());
        Array { axes: Axes::of(array), ..Array::dense(&layout.expect("the array exists"), data) }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("dtype", &self.dtype).field("shape", &self.shape).finish_non_exhaustive()
    }
}
