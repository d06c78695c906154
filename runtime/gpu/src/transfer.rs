//! Buffers, and bytes on their way to and from them.

use std::ops::Range;
use std::sync::mpsc;

use kernelrt::{DType, ErrorKind, Result};
use wgpu::BufferUsages as Usage;

use crate::host::{Strided, dense_strides};
use crate::{Description, Device};

/// Buffers are sized, bound and copied in these. It holds any element, and a vector of four words.
pub(crate) const UNIT: u64 = 16;
/// The most bytes that wait in the driver's memory on their way.
const STAGED_BYTES: usize = 32 << 20;

/// Where an array's elements are on the GPU.
#[derive(Clone)]
pub(crate) struct Placed {
    pub buffer: wgpu::Buffer,
    /// Of element `(0, 0, ...)`, in bytes.
    pub offset: u64,
    /// In bytes.
    pub strides: Vec<isize>,
}

/// The bytes that some elements lie in, counted from the first element.
pub(crate) fn span(dtype: DType, shape: &[usize], strides: &[isize]) -> Range<i128> {
    let reaches = || shape.iter().zip(strides).map(|(&size, &stride)| (size as i128 - 1) * stride as i128);
    let (before, after) =
        (reaches().map(|reach| reach.min(0)).sum(), reaches().map(|reach| reach.max(0)).sum::<i128>());
    if shape.contains(&0) { 0..0 } else { before..after + dtype.size() as i128 }
}

pub(crate) fn dense_bytes(dtype: DType, shape: &[usize]) -> u64 {
    shape.iter().fold(dtype.size() as u64, |bytes, &size| bytes.saturating_mul(size as u64))
}

impl Placed {
    /// The bytes of the buffer that these elements lie in.
    pub fn bytes(&self, dtype: DType, shape: &[usize]) -> Range<u64> {
        let Range { start, end } = span(dtype, shape, &self.strides);
        self.offset.wrapping_add(start as u64)..self.offset + end as u64
    }
}

impl Device {
    /// A buffer of zeros.
    pub(crate) fn allocate(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.create(self.size_for(bytes)?, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// The size of a buffer that holds so many bytes.
    pub(crate) fn size_for(&self, bytes: u64) -> Result<u64> {
        let Description { name, array_bytes: most, .. } = self.description();
        let size = bytes.max(1).checked_next_multiple_of(UNIT).filter(|size| size <= most);
        size.ok_or_else(|| error!(Memory, "cannot allocate {bytes} bytes on {name}, whose buffers have at most {most}"))
    }

    pub(crate) fn create(&self, size: u64, usage: Usage) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        match self.checked(format_args!("allocate {size} bytes"), || self.0.device.create_buffer(&descriptor)) {
            Err(error) if error.kind() == ErrorKind::Memory && self.empty_pool()? => self.create(size, usage),
            outcome => outcome,
        }
    }

    /// Room for an array in C order.
    pub(crate) fn place_zeros(&self, dtype: DType, shape: &[usize]) -> Result<Placed> {
        Ok(Placed {
            buffer: self.allocate(dense_bytes(dtype, shape))?,
            offset: 0,
            strides: dense_strides(dtype, shape),
        })
    }

    /// A copy in C order, cast to `dtype`.
    ///
    /// # Safety
    /// The elements are readable.
    pub(crate) unsafe fn place_copy(&self, from: &Strided, dtype: DType) -> Result<Placed> {
        // SAFETY: the caller's promise.
        let buffer = unsafe {
            match from.in_c_order().filter(|_| from.dtype == dtype) {
                Some(bytes) => self.buffer_of(&*bytes)?,
                None => self.buffer_of(from.gather(dtype)?.as_bytes())?,
            }
        };
        Ok(Placed { buffer, offset: 0, strides: dense_strides(dtype, &from.shape) })
    }

    /// Copies whole words to the start of a buffer.
    pub(crate) fn copy(&self, from: &wgpu::Buffer, bytes: Range<u64>, to: &wgpu::Buffer) -> Result<()> {
        self.submit("copy an array", |encoder| {
            encoder.copy_buffer_to_buffer(from, bytes.start, to, 0, bytes.end - bytes.start)
        })
    }

    /// A buffer that starts with a copy of these bytes.
    pub(crate) fn buffer_of(&self, bytes: &[u8]) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(bytes.len() as u64)?;
        for (index, part) in bytes.chunks(STAGED_BYTES).enumerate() {
            if index > 0 {
                self.confirm()?;
            }
            let (at, (words, rest)) = ((index * STAGED_BYTES) as u64, part.as_chunks::<4>());
            self.write(&format!("upload {} bytes", bytes.len()), |queue| {
                if !words.is_empty() {
                    queue.write_buffer(&buffer, at, words.as_flattened());
                }
                if !rest.is_empty() {
                    let last: [u8; 4] = std::array::from_fn(|byte| rest.get(byte).copied().unwrap_or(0));
                    queue.write_buffer(&buffer, at + 4 * words.len() as u64, &last);
                }
            })?;
        }
        Ok(buffer)
    }

    /// Fills `to` from an offset in a buffer, once all earlier work is done.
    pub(crate) fn read(&self, buffer: &wgpu::Buffer, offset: u64, to: &mut [u8]) -> Result<()> {
        let (skipped, total) = (offset as usize % 4, to.len());
        let whole_words = |bytes: usize| (skipped + bytes).next_multiple_of(4) as u64;
        let staging = self.staging(whole_words(total.min(STAGED_BYTES)))?;
        for (at, part) in (offset - skipped as u64..).step_by(STAGED_BYTES).zip(to.chunks_mut(STAGED_BYTES)) {
            self.submit("download", |encoder| {
                encoder.copy_buffer_to_buffer(buffer, at, &staging, 0, whole_words(part.len()))
            })?;
            self.fetch(&staging, skipped, part)?;
        }
        self.confirm()
    }

    pub(crate) fn staging(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.create(bytes, Usage::MAP_READ | Usage::COPY_DST)
    }

    /// Fills `to` from a staging buffer, once all earlier work has run or been stopped.
    pub(crate) fn fetch(&self, staging: &wgpu::Buffer, skipped: usize, to: &mut [u8]) -> Result<()> {
        let (size, (sender, receiver)) = ((skipped + to.len()).next_multiple_of(4) as u64, mpsc::channel());
        self.checked("download", || staging.map_async(wgpu::MapMode::Read, ..size, move |done| _ = sender.send(done)))?;
        self.drain()?;
        let mapped =
            receiver.recv().ok().and_then(|done| done.ok()).and_then(|()| staging.get_mapped_range(..size).ok());
        let Some(mapped) = mapped else { return Err(self.failure("download", "the buffer cannot be mapped")) };
        to.copy_from_slice(&mapped[skipped..][..to.len()]);
        drop(mapped);
        self.checked("download", || staging.unmap())
    }

    /// Stores the elements that a buffer has in C order from `offset`.
    ///
    /// # Safety
    /// The elements are writable, and nothing else uses them.
    pub(crate) unsafe fn read_into(&self, buffer: &wgpu::Buffer, offset: u64, to: &Strided) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(bytes) = to.in_c_order() {
                return self.read(buffer, offset, &mut *bytes);
            }
            let mut dense = kernelrt::Array::zeros(to.dtype, &to.shape)?;
            self.read(buffer, offset, dense.as_mut_bytes())?;
            to.scatter(dense.as_bytes());
        }
        Ok(())
    }
}
