//! The machine's GPUs, and the choice of one.

use std::env;

use kernelrt::Result;

use crate::share;
use crate::transfer::UNIT;

/// A GPU that could be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: &'static str,
    /// `Vulkan` or `Metal`.
    pub api: &'static str,
    pub driver: String,
    /// Whether it runs loops that have float64 or complex128.
    pub has_float64: bool,
    /// Whether it reads the host's memory in place.
    pub shares_memory: bool,
    /// The most bytes of one array that one launch reaches. Larger calls are split.
    pub binding_bytes: u64,
    /// The most bytes in one [`Array`](crate::Array).
    pub array_bytes: u64,
    /// A known fault of its driver. A call that meets it fails.
    pub defect: Option<&'static str>,
}

/// From the kind that is likely to be fastest.
const KINDS: [(wgpu::DeviceType, &str); 5] = [
    (wgpu::DeviceType::DiscreteGpu, "discrete"),
    (wgpu::DeviceType::IntegratedGpu, "integrated"),
    (wgpu::DeviceType::VirtualGpu, "virtual"),
    (wgpu::DeviceType::Other, "other"),
    (wgpu::DeviceType::Cpu, "software"),
];

const VARIABLE: &str = "KERNELRT_GPU";

pub(crate) fn all() -> Vec<(wgpu::Adapter, Description)> {
    let backends = if cfg!(target_vendor = "apple") { wgpu::Backends::METAL } else { wgpu::Backends::VULKAN };
    let flags = wgpu::InstanceFlags::empty().with_env();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
    adapters.sort_by_key(kind_of);
    adapters.into_iter().map(|adapter| (adapter.clone(), describe(&adapter))).collect()
}

/// The one that the environment names, or else the first.
pub(crate) fn default() -> Result<(wgpu::Adapter, Description)> {
    let choice = env::var_os(VARIABLE).unwrap_or_default();
    if choice.is_empty() {
        return named("");
    }
    named(&choice.to_string_lossy()).map_err(|error| error!(Backend, "{VARIABLE}: {error}"))
}

/// `choice` is a digit, for a place in the list, or else part of a name.
pub(crate) fn named(choice: &str) -> Result<(wgpu::Adapter, Description)> {
    let mut adapters = all();
    if adapters.is_empty() {
        let needs = if cfg!(target_vendor = "apple") { "Metal" } else { "a Vulkan loader and driver" };
        bail!(Backend, "no GPU was found; running on one needs {needs}");
    }
    let part = choice.to_lowercase();
    let place = match choice.as_bytes() {
        [digit @ b'0'..=b'9'] => Some(usize::from(digit - b'0')).filter(|&place| place < adapters.len()),
        _ => adapters.iter().position(|(_, it)| it.name.to_lowercase().contains(&part)),
    };
    match place {
        Some(place) => Ok(adapters.swap_remove(place)),
        None => {
            let names =
                Vec::from_iter(adapters.iter().enumerate().map(|(place, (_, it))| format!("{place}: {}", it.name)));
            Err(error!(Backend, "there is no GPU `{choice}`; this machine has {}", names.join(", ")))
        }
    }
}

fn kind_of(adapter: &wgpu::Adapter) -> usize {
    KINDS.iter().position(|(kind, _)| *kind == adapter.get_info().device_type).expect("every kind is listed")
}

fn describe(adapter: &wgpu::Adapter) -> Description {
    let (info, features, limits) = (adapter.get_info(), adapter.features(), adapter.limits());
    Description {
        defect: defect(&info),
        kind: KINDS[kind_of(adapter)].1,
        api: if info.backend == wgpu::Backend::Metal { "Metal" } else { "Vulkan" },
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        name: info.name,
        has_float64: features.contains(wgpu::Features::SHADER_F64),
        shares_memory: share::page_size(adapter).is_some(),
        // Shaders count in 32 bits with a sign.
        binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(i32::MAX as u64) / UNIT
            * UNIT,
        array_bytes: limits.max_buffer_size,
    }
}

/// Mesa 22.3 has this one, and 26.2 does not.
fn defect(info: &wgpu::AdapterInfo) -> Option<&'static str> {
    let mesa: u32 = info.driver_info.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()?;
    (info.driver == "llvmpipe" && mesa < 26)
        .then_some("before Mesa 26, a call fails if the loops of one invocation take 65,535 turns")
}
