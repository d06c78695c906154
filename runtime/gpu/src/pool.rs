//! Keeps the buffers of results that were dropped for later results. A driver takes longer to allocate and clear a buffer
//! than most kernels take to fill it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kernelrt::Result;

use crate::{Device, lock};

/// The pool has no more buffers than this, and no more bytes than this or one binding.
const MOST_BUFFERS: usize = 256;
const MOST_BYTES: u64 = 1 << 30;

/// The latest last.
pub(crate) type Pool = VecDeque<wgpu::Buffer>;

/// A buffer that goes to the pool in the end. The calls that use it come before its next ones in the queue.
pub(crate) struct Loan {
    device: Device,
    pub buffer: wgpu::Buffer,
    /// Other code has seen the buffer, and may keep it.
    pub is_exposed: AtomicBool,
}

impl Device {
    /// A buffer that may hold anything.
    pub(crate) fn borrow(&self, bytes: u64) -> Result<Loan> {
        let (size, mut pool) = (self.size_for(bytes)?, lock(&self.0.pool));
        let kept = pool.iter().rposition(|buffer| buffer.size() == size).and_then(|at| pool.remove(at));
        drop(pool);
        let buffer = kept.map_or_else(|| self.allocate(bytes), Ok)?;
        Ok(Loan { device: self.clone(), buffer, is_exposed: AtomicBool::new(false) })
    }

    /// Gives the driver back what the pool has, and says whether that was anything.
    pub(crate) fn empty_pool(&self) -> Result<bool> {
        let had_any = !std::mem::take(&mut *lock(&self.0.pool)).is_empty();
        // wgpu frees a buffer once the calls that used it have run.
        self.drain().map(|()| had_any)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let (most, mut pool) = (self.device.description().binding_bytes.min(MOST_BYTES), lock(&self.device.0.pool));
        if !self.is_exposed.load(Relaxed) && self.buffer.size() <= most {
            pool.push_back(self.buffer.clone());
        }
        while pool.len() > MOST_BUFFERS || pool.iter().map(wgpu::Buffer::size).sum::<u64>() > most {
            pool.pop_front();
        }
    }
}
