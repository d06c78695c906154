//! Sharing through `newBufferWithBytesNoCopy`.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use block2::RcBlock;
use objc2_metal::{MTLDevice, MTLResourceOptions};
use wgpu::hal::api::Metal;
use wgpu::hal::metal;

use super::{Owner, Pages};

unsafe extern "C" {
    safe fn getpagesize() -> c_int;
}

/// What shared memory is aligned to, if the GPU shares any. wgpu calls one with unified memory integrated.
pub(crate) fn page_size(adapter: &wgpu::Adapter) -> Option<usize> {
    (adapter.get_info().device_type == wgpu::DeviceType::IntegratedGpu).then(|| getpagesize() as usize)
}

pub(crate) fn open(
    adapter: &wgpu::Adapter,
    wanted: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    pollster::block_on(adapter.request_device(wanted)).map_err(|cause| cause.to_string())
}

/// # Safety
/// As for [`Device::import`](crate::Device::import).
pub(super) unsafe fn import(
    device: &wgpu::Device,
    pages: Pages,
    owner: Owner,
    descriptor: &wgpu::BufferDescriptor,
) -> Option<wgpu::Buffer> {
    // The buffer keeps the block, and the block keeps the owner.
    let release = RcBlock::new(move |_: NonNull<c_void>, _: usize| {
        let _kept = &owner;
    });
    let (start, shared) = (NonNull::new(pages.start.cast())?, MTLResourceOptions::StorageModeShared);
    // SAFETY: the caller's promise, and the buffer is this device's, with the size that it is said to have.
    unsafe {
        let hal = device.as_hal::<Metal>()?;
        let buffer = hal.raw_device().newBufferWithBytesNoCopy_length_options_deallocator(
            start,
            pages.length,
            shared,
            Some(&release),
        )?;
        Some(device.create_buffer_from_hal::<Metal>(metal::Device::buffer_from_raw(buffer), descriptor))
    }
}
