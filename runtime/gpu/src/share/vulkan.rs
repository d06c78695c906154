//! Sharing through `VK_EXT_external_memory_host`.

use ash::ext::external_memory_host;
use ash::vk;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan;

use super::{Owner, Pages};

const HOST: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
/// No system maps memory in smaller pieces, so rounding out to this never leaves a mapping.
const SMALLEST_PAGE: usize = 4096;

/// What shared memory is aligned to, if the GPU shares any. A discrete GPU could, but only across its bus.
pub(crate) fn page_size(adapter: &wgpu::Adapter) -> Option<usize> {
    let is_near = matches!(adapter.get_info().device_type, wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::Cpu);
    let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
    // SAFETY: these only ask questions, which Vulkan 1.1 and the extension define.
    unsafe {
        let adapter = adapter.as_hal::<Vulkan>().filter(|_| is_near)?;
        let (instance, capabilities) = (adapter.shared_instance(), adapter.physical_device_capabilities());
        let version = instance.instance_api_version().min(capabilities.properties().api_version);
        if version < vk::API_VERSION_1_1 || !capabilities.supports_extension(external_memory_host::NAME) {
            return None;
        }
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut host);
        instance.raw_instance().get_physical_device_properties2(adapter.raw_physical_device(), &mut properties);
    }
    (host.min_imported_host_pointer_alignment <= SMALLEST_PAGE as u64).then_some(SMALLEST_PAGE)
}

/// As `request_device`, with the extension if it is of use.
pub(crate) fn open(
    adapter: &wgpu::Adapter,
    wanted: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    if page_size(adapter).is_none() {
        return pollster::block_on(adapter.request_device(wanted)).map_err(|cause| cause.to_string());
    }
    let extend =
        Box::new(|arguments: vulkan::CreateDeviceCallbackArgs| arguments.extensions.push(external_memory_host::NAME));
    // SAFETY: the adapter has the extension, and the device is made from it with the features that it is said to have.
    unsafe {
        let raw = adapter.as_hal::<Vulkan>().expect("it has a page size");
        let opened = raw.open_with_callback(
            wanted.required_features,
            &wanted.required_limits,
            &wanted.memory_hints,
            Some(extend),
        );
        adapter
            .create_device_from_hal(opened.map_err(|cause| cause.to_string())?, wanted)
            .map_err(|cause| cause.to_string())
    }
}

/// # Safety
/// As for [`Device::import`](crate::Device::import), and [`open`] gave the device the extension.
pub(super) unsafe fn import(
    device: &wgpu::Device,
    pages: Pages,
    owner: Owner,
    descriptor: &wgpu::BufferDescriptor,
) -> Option<wgpu::Buffer> {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST);
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC;
    let wanted = vk::BufferCreateInfo::default().size(pages.length as u64).usage(usage).push_next(&mut external);
    // SAFETY: the caller's promise. wgpu calls `release` once the GPU has done with the buffer, while the device lives.
    unsafe {
        let hal = device.as_hal::<Vulkan>()?;
        let raw = hal.raw_device().clone();
        let buffer = raw.create_buffer(&wanted, None).ok()?;
        let Some(memory) = bind(&hal, buffer, pages) else {
            raw.destroy_buffer(buffer, None);
            return None;
        };
        let release = Box::new(move || {
            raw.destroy_buffer(buffer, None);
            raw.free_memory(memory, None);
            drop(owner);
        });
        Some(
            device.create_buffer_from_hal::<Vulkan>(
                vulkan::Buffer::from_raw_externally_owned(buffer, release),
                descriptor,
            ),
        )
    }
}

/// Makes the pages the buffer's memory.
unsafe fn bind(hal: &vulkan::Device, buffer: vk::Buffer, pages: Pages) -> Option<vk::DeviceMemory> {
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    let mut accepted = vk::MemoryHostPointerPropertiesEXT::default();
    // SAFETY: as for `import`. The memory's type is one that both the pages and the buffer accept.
    unsafe {
        let ask = external_memory_host::Device::new(instance, raw).fp().get_memory_host_pointer_properties_ext;
        ask(raw.handle(), HOST, pages.start.cast(), &mut accepted).result().ok()?;
        let needs = raw.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        let suits = |(index, it): (usize, &vk::MemoryType)| {
            (accepted.memory_type_bits & needs.memory_type_bits) >> index & 1 == 1
                && it.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
        };
        let index = types
            .memory_types_as_slice()
            .iter()
            .enumerate()
            .position(suits)
            .filter(|_| needs.size <= pages.length as u64)?;
        let mut source =
            vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST).host_pointer(pages.start.cast());
        let wanted =
            vk::MemoryAllocateInfo::default().allocation_size(pages.length as u64).memory_type_index(index as u32);
        let memory = raw.allocate_memory(&wanted.push_next(&mut source), None).ok()?;
        raw.bind_buffer_memory(buffer, memory, 0).inspect_err(|_| raw.free_memory(memory, None)).ok()?;
        Some(memory)
    }
}
