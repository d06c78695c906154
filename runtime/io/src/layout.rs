//! How a header says that a dense array is stored.

use kernelrt::spec::MAX_RANK;
use kernelrt::{DType, Kind};

use crate::bytes::{Bytes, reserve};
use crate::error::Checked;
use crate::{Array, Result, Source};

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    pub big_endian: bool,
    /// Bytes in all the elements.
    pub size: usize,
}

impl Layout {
    /// C order and little-endian, unless the rank or the size is too large.
    pub fn new(dtype: DType, shape: impl IntoIterator<Item = u64>) -> Checked<Layout> {
        let shape: Vec<u64> = shape.into_iter().collect();
        if shape.len() > MAX_RANK {
            return Err(format!("the array has {} dimensions, and the limit is {MAX_RANK}", shape.len()));
        }
        // An empty array's other extents still make its strides.
        let span = shape.iter().try_fold(dtype.size() as u64, |span, &extent| span.checked_mul(extent.max(1)));
        let span = span.filter(|&span| isize::try_from(span).is_ok());
        let span = span.ok_or_else(|| format!("the size of a {dtype} array of shape {shape:?} overflows"))?;
        let size = if shape.contains(&0) { 0 } else { span as usize };
        let shape = shape.into_iter().map(|extent| extent as usize).collect();
        Ok(Layout { dtype, shape, fortran_order: false, big_endian: false, size })
    }

    pub fn strides(&self) -> Vec<isize> {
        let rank = self.shape.len();
        let mut strides = vec![0; rank];
        let mut stride = self.dtype.size();
        for n in 0..rank {
            let axis = if self.fortran_order { n } else { rank - 1 - n };
            strides[axis] = stride as isize;
            stride *= self.shape[axis].max(1);
        }
        strides
    }

    /// The array whose elements start at `offset`.
    pub fn read(&self, source: &Source, offset: u64) -> Result<Array> {
        let mut data = source.read(offset, self.size as u64, "the array")?;
        if self.big_endian && self.dtype.size() > 1 {
            let mut swapped = reserve(data.len()).map_err(|cause| source.error(cause))?;
            swapped.extend_from_slice(&data);
            let parts = if self.dtype.kind() == Kind::Complex { 2 } else { 1 };
            swapped.chunks_exact_mut(self.dtype.size() / parts).for_each(<[u8]>::reverse);
            data = Bytes::new(swapped);
        }
        Ok(Array::dense(self, data))
    }

    /// As a datashape: `3 * 5 * float32`.
    pub fn datashape(&self) -> String {
        self.shape.iter().map(|extent| format!("{extent} * ")).chain([self.dtype.to_string()]).collect()
    }
}
