//! A loop's shader on one device, compiled once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kernelrt::spec::{self, Language, Launch, Role, Rules, Shader, Signature};
use kernelrt::{DType, Error, Kernel, Result, offload};

use crate::{Description, Device, lock, turns};

pub(crate) type Programs = Mutex<HashMap<((u64, usize), usize), Arc<Program>>>;

pub(crate) struct Program {
    /// The kernel's name, and the loop's faults. A failure may be found after the library is gone.
    name: String,
    faults: Vec<spec::Fault>,
    pub signature: Signature,
    pub dtypes: Vec<DType>,
    pub shader: Shader,
    /// The shader's constants, which it no longer has itself.
    pub constants: Option<wgpu::Buffer>,
    /// Whether its status needs reading.
    pub can_fail: bool,
    pub bindings: wgpu::BindGroupLayout,
    module: wgpu::ShaderModule,
    /// By entry point. Most calls need only some of them.
    pipelines: Mutex<HashMap<String, wgpu::ComputePipeline>>,
}

/// What a shader reports of a failure.
pub(crate) struct Failure {
    pub error: Error,
    /// If not 0, the launch may be repeated, and needs a work buffer of this size.
    pub wanted_bytes: u64,
}

impl Device {
    pub(crate) fn program(&self, kernel: Kernel, loop_index: usize) -> Result<Arc<Program>> {
        let key = (offload::identity(kernel), loop_index);
        let programs = || lock(&self.0.programs);
        if let Some(program) = programs().get(&key) {
            return Ok(program.clone());
        }
        let program = Arc::new(Program::new(self, kernel, loop_index)?);
        Ok(programs().entry(key).or_insert(program).clone())
    }
}

impl Program {
    fn new(device: &Device, kernel: Kernel, loop_index: usize) -> Result<Program> {
        let spec::Kernel { signature, mut loops, .. } = kernel.to_spec();
        let spec::Loop { dtypes, faults, shaders, precise, .. } = loops.swap_remove(loop_index);
        let preferred = precise.filter(|_| device.description().has_float64);
        let mut shader =
            choose(device, preferred.into_iter().chain(shaders).collect(), &dtypes, &signature.text(&dtypes))?;
        let signature = signature.of_shaders();
        let Description { name, binding_bytes, defect, .. } = device.description();
        let (arguments, bytes) = (dtypes.len() as u32, shader.constants.len() as u64);
        let most = device.0.device.limits().max_storage_buffers_per_shader_stage - 1 - u32::from(bytes > 0);
        if arguments > most {
            bail!(Backend, "it has {arguments} arguments, and {name} binds at most {most}");
        }
        if bytes > *binding_bytes {
            bail!(Memory, "its constant arrays take {bytes} bytes, and {name} binds at most {binding_bytes}");
        }
        let constants = (bytes > 0).then(|| device.buffer_of(&std::mem::take(&mut shader.constants))).transpose()?;
        if defect.is_some() {
            turns::add_check(&mut shader);
        }
        let (bindings, module) = device.checked("load the shader", || {
            (bindings(&device.0.device, &signature, constants.is_some()), module(&device.0.device, &shader))
        })?;
        let can_fail = shader.scratch || !faults.is_empty() || defect.is_some();
        let pipelines = Mutex::default();
        let name = kernel.name().into();
        Ok(Program { name, faults, signature, dtypes, shader, constants, can_fail, bindings, module, pipelines })
    }

    /// The launch for a call, whose arguments may be bound in parts along a dimension, and the values of its rules.
    pub fn launch(&self, positions: u32, sizes: &[usize], cut: Option<usize>) -> Result<(&Launch, Rules<u64>)> {
        let suits = |launch: &&Launch| match cut {
            Some(dimension) => launch.cuts.contains(&dimension),
            None => launch.rules.when.evaluate(positions, sizes).is_some_and(|when| when > 0),
        };
        let found = self.shader.launches.iter().find(suits);
        let found = found.and_then(|launch| Some((launch, launch.rules.at(positions, sizes)?)));
        found.ok_or_else(|| error!(Table, "its shader has no launch for this call"))
    }

    pub fn failure(&self, device: &Device, status: &[u8; Shader::STATUS_BYTES as usize]) -> Option<Failure> {
        if status[4 * turns::REPORT as usize] != 0 {
            let Description { name, driver, .. } = device.description();
            let problem = "cuts loops short after 65,535 turns, and this call needs more";
            let error = error!(Backend, "the driver of {name}, {driver}, {problem}; use Mesa 26 or later, or the CPU");
            return Some(Failure { error, wanted_bytes: 0 });
        }
        let [head, details @ ..] = [0, 1, 2].map(|n| i64::from_le_bytes(status.as_chunks().0[n]));
        let error = match self.faults.get((head as u32).checked_sub(1)? as usize) {
            Some(fault) => offload::fault(fault, details),
            None => error!(Table, "it failed with the status {}, which its table lacks", head as u32),
        };
        Some(Failure { error, wanted_bytes: head as u64 >> 32 })
    }

    /// An error for a caller that may have made other calls since.
    pub fn in_deferred_call(&self, error: Error) -> Error {
        Error::at(
            error.kind(),
            error.location(),
            format_args!("{}, in an earlier call of `{}`", error.message(), self.name),
        )
    }

    pub fn pipeline(&self, device: &Device, entry_point: &str) -> Result<wgpu::ComputePipeline> {
        let mut pipelines = lock(&self.pipelines);
        if let Some(pipeline) = pipelines.get(entry_point) {
            return Ok(pipeline.clone());
        }
        let pipeline = device.checked(format_args!("compile the entry point `{entry_point}`"), || {
            let layout =
                wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&self.bindings)], ..Default::default() };
            device.0.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&device.0.device.create_pipeline_layout(&layout)),
                module: &self.module,
                entry_point: Some(entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        })?;
        Ok(pipelines.entry(entry_point.into()).or_insert(pipeline).clone())
    }
}

fn choose(device: &Device, mut shaders: Vec<Shader>, dtypes: &[DType], signature: &str) -> Result<Shader> {
    let (name, languages) = (&device.description().name, &device.0.languages);
    let has_float64 = dtypes.iter().any(|dtype| matches!(dtype, DType::Float64 | DType::Complex128));
    if !device.description().has_float64 && (has_float64 || shaders.iter().any(|shader| shader.float64)) {
        bail!(Backend, "the loop `{signature}` needs float64, which {name} lacks");
    }
    let count = shaders.len();
    shaders.retain(|shader| device.0.has_subgroups || !needs_subgroups(shader));
    if shaders.len() < count && shaders.iter().all(|shader| !languages.contains(&shader.language)) {
        bail!(Backend, "the loop `{signature}` has no wgsl shader, and its spv needs subgroups, which {name} lacks");
    }
    match languages.iter().find_map(|&language| shaders.iter().position(|shader| shader.language == language)) {
        Some(index) => Ok(shaders.swap_remove(index)),
        None => {
            let wanted = Vec::from_iter(languages.iter().map(|language| language.name())).join(" or ");
            let advice = "`kernelc explain` says why, unless `--gpu` left it out";
            Err(error!(Backend, "the loop `{signature}` has no {wanted} shader, which {name} needs; {advice}"))
        }
    }
}

/// SPIR-V has five words of header, and then two for each capability.
fn needs_subgroups(shader: &Shader) -> bool {
    let words = Vec::from_iter(shader.code.as_chunks().0.iter().skip(5).take(64).map(|&word| u32::from_le_bytes(word)));
    let mut capabilities = words.chunks_exact(2).take_while(|pair| pair[0] == 2 << 16 | spirv::Op::Capability as u32);
    shader.language == Language::Spirv && capabilities.any(|pair| pair[1] == spirv::Capability::GroupNonUniform as u32)
}

fn bindings(device: &wgpu::Device, signature: &Signature, has_constants: bool) -> wgpu::BindGroupLayout {
    let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
    let arguments = signature.arguments.iter().map(|argument| storage(argument.role == Role::Input));
    let arrays = arguments.chain(has_constants.then(|| storage(true)));
    let kinds = [wgpu::BufferBindingType::Uniform, storage(false)].into_iter().chain(arrays);
    let entries = Vec::from_iter((0..).zip(kinds).map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None },
        count: None,
    }));
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn module(device: &wgpu::Device, shader: &Shader) -> wgpu::ShaderModule {
    if shader.language == Language::Wgsl {
        let source = wgpu::ShaderSource::Wgsl(String::from_utf8_lossy(&shader.code));
        // Without the bound, a compiler may assume that a `while` ends.
        let checks = wgpu::ShaderRuntimeChecks { bounds_checks: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: a table is trusted as its code is, and its shaders check their own indices.
        return unsafe {
            device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: None, source }, checks)
        };
    }
    let entry_points = shader.launches.iter().flat_map(|launch| {
        let workgroup_size = (launch.workgroup_size, 1, 1);
        launch
            .entry_points
            .iter()
            .map(move |name| wgpu::PassthroughShaderEntryPoint { name: name.into(), workgroup_size })
    });
    let words = shader.code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let (entry_points, spirv) = (Cow::from_iter(entry_points), Some(Cow::from_iter(words)));
    // SAFETY: as above, and the compiler validated the module that it wrote this from.
    unsafe {
        device.create_shader_module_passthrough(wgpu::ShaderModuleDescriptorPassthrough {
            entry_points,
            spirv,
            ..Default::default()
        })
    }
}
