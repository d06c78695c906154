//! Arrays in memory that is already on a GPU: views of other arrays, and the buffers of other code.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use kernelrt::{DType, Result};

use crate::array::Access;
use crate::host::{check_layout, dense_strides};
use crate::transfer::{Placed, UNIT, span};
use crate::{Array, Device};

impl Array {
    /// Counted in elements.
    pub fn strides(&self) -> Vec<isize> {
        self.placed.strides.iter().map(|stride| stride / self.dtype().size() as isize).collect()
    }

    /// Other elements of the same memory, so that a write to either array shows in the other. `start` leads from this
    /// array's first element to theirs. It and the strides count elements, and may be negative.
    pub fn strided(&self, start: isize, shape: &[usize], strides: &[isize]) -> Result<Array> {
        let bytes = |count: &isize| count.checked_mul(self.dtype().size() as isize);
        match (bytes(&start), strides.iter().map(bytes).collect::<Option<Vec<_>>>()) {
            (Some(start), Some(strides)) => self.strided_in_bytes(start, shape, strides),
            _ => Err(error!(Overflow, "the start or a stride of the view is too large")),
        }
    }

    /// A view of a range along one axis.
    pub fn slice(&self, axis: usize, range: Range<usize>) -> Result<Array> {
        let (mut shape, strides) = (self.shape().to_vec(), self.strides());
        if shape.get(axis).is_none_or(|&size| range.start > range.end || range.end > size) {
            bail!(Index, "an array of the shape {shape:?} has no {range:?} along axis {axis}");
        }
        shape[axis] = range.len();
        self.strided(range.start as isize * strides[axis], &shape, &strides)
    }

    /// A view with the axes in reverse order.
    pub fn transposed(&self) -> Array {
        let strides = self.placed.strides.iter().rev().copied().collect();
        self.with_layout(Placed { strides, ..self.placed.clone() }, &Vec::from_iter(self.shape().iter().rev().copied()))
    }

    pub(crate) fn strided_in_bytes(&self, start: isize, shape: &[usize], strides: Vec<isize>) -> Result<Array> {
        let (dtype, size) = (self.dtype(), self.dtype().size() as isize);
        check_layout(dtype, shape, Some(&strides))?;
        if strides.iter().chain([&start]).any(|bytes| bytes % size != 0) {
            bail!(Argument, "the start and the strides of a view on a GPU must be whole elements of {dtype}");
        }
        let first = i128::from(self.placed.offset) + start as i128;
        let (reach, memory) = (span(dtype, shape, &strides), &self.memory);
        let offset = match shape.contains(&0) {
            true => self.placed.offset,
            false if first + reach.start >= memory.start.into() && first + reach.end <= memory.end.into() => {
                first as u64
            }
            false => bail!(Index, "the view reaches outside the {} bytes of its array", memory.end - memory.start),
        };
        Ok(self.with_layout(Placed { buffer: self.placed.buffer.clone(), offset, strides }, shape))
    }

    /// Its buffer, and the byte there at which its first element is.
    pub fn buffer(&self) -> (&wgpu::Buffer, u64) {
        self.loan.iter().for_each(|loan| loan.is_exposed.store(true, Relaxed));
        (&self.placed.buffer, self.placed.offset)
    }
}

impl Device {
    /// What it runs on, so that other code can make buffers for [`wrap`](Device::wrap), and use those of arrays.
    pub fn wgpu(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.0.device, &self.0.queue)
    }

    /// An array in C order, from a byte of a buffer that [this device](Device::wgpu) made. The buffer needs the usages
    /// `STORAGE` and `COPY_SRC`, and a size that is a multiple of 16.
    pub fn wrap(&self, buffer: wgpu::Buffer, offset: u64, dtype: DType, shape: &[usize]) -> Result<Array> {
        check_layout(dtype, shape, None)?;
        let (strides, size) = (dense_strides(dtype, shape), buffer.size());
        let end = i128::from(offset) + span(dtype, shape, &strides).end;
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC) {
            bail!(Argument, "the buffer needs the usages STORAGE and COPY_SRC");
        } else if size == 0 || !size.is_multiple_of(UNIT) {
            bail!(Argument, "the buffer has {size} bytes, which is no positive multiple of {UNIT}");
        } else if !offset.is_multiple_of(dtype.size() as u64) {
            bail!(Argument, "the offset {offset} is not aligned for {dtype}");
        } else if end > size.into() {
            bail!(Argument, "the array would end at byte {end} of a buffer that has {size}");
        }
        Ok(self.array(Placed { buffer, offset, strides }, dtype, shape, Access::Writable))
    }
}
