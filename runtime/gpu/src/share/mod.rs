//! Makes the host's pages a buffer, on a GPU that shares its memory.

#[cfg_attr(target_vendor = "apple", path = "metal.rs")]
#[cfg_attr(not(target_vendor = "apple"), path = "vulkan.rs")]
mod system;

pub(crate) use system::{open, page_size};

use crate::Device;

/// Whatever keeps some memory alive.
pub(crate) type Owner = Box<dyn Send + Sync>;

/// Whole pages of the host's memory.
struct Pages {
    start: *mut u8,
    length: usize,
}

impl Pages {
    /// Whether they are the process's own writable memory, as Linux lists it. Intel's and AMD's drivers accept other
    /// pages too, but pin them for writing once they are used. For read-only pages that loses the device, and for those
    /// of a file it copies or dirties them.
    fn can_be_pinned(&self) -> bool {
        let (mut next, end) = (self.start.addr(), self.start.addr() + self.length);
        for mapping in std::fs::read_to_string("/proc/self/maps").unwrap_or_default().lines() {
            if let [range, "rw-p", _, _, "0", ..] = Vec::from_iter(mapping.split_whitespace())[..]
                && let [Ok(low), Ok(high)] =
                    Vec::from_iter(range.split('-').map(|at| usize::from_str_radix(at, 16)))[..]
                && (low..high).contains(&next)
            {
                next = high;
            }
        }
        next >= end
    }
}

impl Device {
    /// A read-only buffer that has these bytes at the offset given with it. None where the GPU has memory of its own,
    /// or these pages are not safe with its driver, or the driver refuses them.
    ///
    /// # Safety
    /// The bytes are not empty. They stay readable while `owner` lives, or until the buffer is destroyed.
    pub(crate) unsafe fn import(&self, bytes: *const [u8], owner: Owner) -> Option<(wgpu::Buffer, u64)> {
        let page = self.0.page_size?;
        let offset = bytes.addr() % page;
        let length = (offset + bytes.len()).next_multiple_of(page);
        if length as u64 > self.description().array_bytes {
            return None;
        }
        let pages = Pages { start: bytes.cast::<u8>().cast_mut().wrapping_sub(offset), length };
        if self.0.pins_pages && !pages.can_be_pinned() {
            return None;
        }
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let descriptor = wgpu::BufferDescriptor { label: None, size: length as u64, usage, mapped_at_creation: false };
        // SAFETY: memory is mapped in whole pages, so those that hold the bytes are readable for as long.
        unsafe { system::import(&self.0.device, pages, owner, &descriptor) }.map(|buffer| (buffer, offset as u64))
    }
}
