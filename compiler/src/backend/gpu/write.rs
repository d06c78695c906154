//! A validated naga module in each language.

use std::borrow::Cow;

use kernelrt::spec::Language;
use naga::back::{msl, spv, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Barrier, Block, GlobalVariable, MemoryDecorations, Module, Statement, StorageAccess};

const METAL_BUFFERS: usize = 31;

pub(super) fn validate(module: &Module) -> Result<ModuleInfo, String> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::FLOAT64 | Capabilities::SUBGROUP);
    validator.validate(module).map_err(|error| format!("{:?}", error.into_inner()))
}

/// Every access is checked and every divisor is known not to be 0, so naga need add no guards. Nothing is read from the
/// workgroup's memory before it is written.
pub(super) fn write(module: &Module, info: &ModuleInfo, language: Language) -> Result<Vec<u8>, String> {
    match language {
        Language::Wgsl => {
            wgsl::write_string(module, info, wgsl::WriterFlags::empty()).map(Vec::from).map_err(|e| e.to_string())
        }
        Language::Metal => metal(module, info).map(Vec::from),
        Language::Spirv => spirv(module, info),
    }
}

/// Whether Metal has a buffer index for each binding.
pub(super) fn fits_metal(arrays: usize) -> bool {
    2 + arrays <= METAL_BUFFERS
}

fn spirv(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>, String> {
    // Vulkan's barriers order only those accesses to buffers that are coherent, where WGSL's and Metal's order all.
    let mut module = Cow::Borrowed(module);
    if module.functions.iter().any(|(_, function)| has_storage_barrier(&function.body)) {
        let written = module.to_mut().global_variables.iter_mut().filter(|(_, variable)| is_written(variable));
        written.for_each(|(_, variable)| variable.memory_decorations = MemoryDecorations::COHERENT);
    }
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, info, &options, None).map_err(|error| error.to_string())?;
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn has_storage_barrier(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::ControlBarrier(barrier) => barrier.contains(Barrier::STORAGE),
        Statement::If { accept, reject, .. } => has_storage_barrier(accept) || has_storage_barrier(reject),
        Statement::Loop { body, .. } => has_storage_barrier(body),
        _ => false,
    })
}

fn is_written(variable: &GlobalVariable) -> bool {
    matches!(variable.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE))
}

fn metal(module: &Module, info: &ModuleInfo) -> Result<String, String> {
    let target = |(_, variable): (_, &GlobalVariable)| {
        let (binding, mutable) = (variable.binding?, is_written(variable));
        Some((binding, msl::BindTarget { buffer: Some(binding.binding as u8), mutable, ..Default::default() }))
    };
    let resources = msl::EntryPointResources {
        resources: module.global_variables.iter().filter_map(target).collect(),
        sizes_buffer: Some(METAL_BUFFERS as u8),
        ..Default::default()
    };
    let options = msl::Options {
        lang_version: (2, 1),
        per_entry_point_map: module.entry_points.iter().map(|entry| (entry.name.clone(), resources.clone())).collect(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..msl::Options::default()
    };
    let (text, written) = msl::write_string(module, info, &options, &msl::PipelineOptions::default())
        .map_err(|error| error.to_string())?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop).map_err(|error| error.to_string()))?;
    Ok(self_contained(&text))
}

/// naga leaves two things to the host, as parameters of each entry point: the workgroup's memory, and the lengths of the
/// arrays, which nothing here reads. This declares them in the shader.
fn self_contained(text: &str) -> String {
    const LENGTHS: &str = "constant _mslBufferSizes";
    let (mut out, mut shared) = (String::new(), Vec::new());
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(", ") {
            Some(parameter) if parameter.starts_with(LENGTHS) => {}
            Some(parameter) if parameter.starts_with("threadgroup ") => shared.push(parameter.trim_end()),
            _ if line.starts_with("struct Parameters ") => out += &format!("{LENGTHS} _buffer_sizes = {{}};\n\n{line}"),
            _ => {
                out += line;
                let declared = shared.drain(..if line == ") {\n" { shared.len() } else { 0 });
                out.extend(declared.map(|parameter| format!("    {};\n", parameter.replace('&', ""))));
            }
        }
    }
    out
}
