//! Buffers, and bytes on their way to and from them.

use std::sync::mpsc;

use kernelrt::{DType, Result};
use wgpu::BufferUsages as Usage;

use crate::Device;
use crate::host::{Strided, dense_strides};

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
    /// In bytes. None is negative.
    pub strides: Vec<isize>,
}

impl Device {
    /// A buffer of zeros.
    pub(crate) fn allocate(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let most = self.description().array_bytes;
        let Some(size) = bytes.max(1).checked_next_multiple_of(UNIT).filter(|&size| size <= most) else {
            bail!(
                Memory,
                "cannot allocate {bytes} bytes on {}, whose buffers have at most {most}",
                self.description().name
            );
        };
        self.create(size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    pub(crate) fn create(&self, size: u64, usage: Usage) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.checked(format_args!("allocate {size} bytes"), || self.0.device.create_buffer(&descriptor))
    }

    /// Room for an array in C order.
    pub(crate) fn place_zeros(&self, dtype: DType, shape: &[usize]) -> Result<Placed> {
        let bytes = shape.iter().fold(dtype.size() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        Ok(Placed { buffer: self.allocate(bytes)?, offset: 0, strides: dense_strides(dtype, shape) })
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

    pub(crate) fn copy(&self, from: &wgpu::Buffer, to: &wgpu::Buffer) -> Result<()> {
        self.submit("copy an array", |encoder| encoder.copy_buffer_to_buffer(from, 0, to, 0, from.size()))
    }

    /// A buffer that starts with a copy of these bytes.
    pub(crate) fn buffer_of(&self, bytes: &[u8]) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(bytes.len() as u64)?;
        for (index, part) in bytes.chunks(STAGED_BYTES).enumerate() {
            if index > 0 {
                self.wait()?;
            }
            let (at, (words, rest)) = ((index * STAGED_BYTES) as u64, part.as_chunks::<4>());
            self.checked(format_args!("upload {} bytes", bytes.len()), || {
                if !words.is_empty() {
                    self.0.queue.write_buffer(&buffer, at, words.as_flattened());
                }
                if !rest.is_empty() {
                    let last: [u8; 4] = std::array::from_fn(|byte| rest.get(byte).copied().unwrap_or(0));
                    self.0.queue.write_buffer(&buffer, at + 4 * words.len() as u64, &last);
                }
            })?;
        }
        Ok(buffer)
    }

    /// Fills `to` from an offset in a buffer, once all earlier work is done.
    pub(crate) fn read(&self, buffer: &wgpu::Buffer, offset: u64, to: &mut [u8]) -> Result<()> {
        self.read_unconfirmed(buffer, offset, to)?;
        self.confirm_launches()
    }

    /// The same, even if some of that work was stopped.
    pub(crate) fn read_unconfirmed(&self, buffer: &wgpu::Buffer, offset: u64, to: &mut [u8]) -> Result<()> {
        let (skipped, total) = (offset as usize % 4, to.len());
        let whole_words = |bytes: usize| (skipped + bytes).next_multiple_of(4) as u64;
        let staging = self.create(whole_words(total.min(STAGED_BYTES)), Usage::MAP_READ | Usage::COPY_DST)?;
        for (at, part) in (offset - skipped as u64..).step_by(STAGED_BYTES).zip(to.chunks_mut(STAGED_BYTES)) {
            let (size, (sender, receiver)) = (whole_words(part.len()), mpsc::channel());
            self.submit("download", |encoder| encoder.copy_buffer_to_buffer(buffer, at, &staging, 0, size))?;
            self.checked("download", || {
                staging.map_async(wgpu::MapMode::Read, ..size, move |done| _ = sender.send(done))
            })?;
            self.drain()?;
            let mapped =
                receiver.recv().ok().and_then(|done| done.ok()).and_then(|()| staging.get_mapped_range(..size).ok());
            let Some(mapped) = mapped else { return Err(self.failure("download", "the buffer cannot be mapped")) };
            part.copy_from_slice(&mapped[skipped..][..part.len()]);
            drop(mapped);
            self.checked("download", || staging.unmap())?;
        }
        Ok(())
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
