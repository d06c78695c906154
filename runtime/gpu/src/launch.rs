//! Launches a shader as `docs/shaders.md` says, and reads its status.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::PoisonError;

use kernelrt::spec::Shader;
use kernelrt::{Error, Kernel, Result};
use wgpu::BufferUsages as Usage;

use crate::program::Program;
use crate::{Description, Device, turns};

/// More than the parameter block of any signature.
const PARAMETER_BYTES: u64 = 32 << 10;
const WORK_BYTES: u64 = 64;
const FIRST_SCRATCH_BYTES: u64 = 16 << 20;
/// Shaders that ask for more are given it, but it is not kept for later calls.
const KEPT_SCRATCH_BYTES: u64 = 256 << 20;

/// An argument as a shader sees it.
pub(crate) struct Bound {
    pub buffer: wgpu::Buffer,
    pub window: Range<u64>,
    /// The index in the window of the first element.
    pub start: u32,
    /// In elements: along each outer axis, and then along its core.
    pub strides: Vec<u32>,
}

/// The buffers of a call that are not its arguments.
pub(crate) struct Workspace {
    parameters: wgpu::Buffer,
    work: wgpu::Buffer,
}

pub(crate) struct Launcher<'a> {
    device: &'a Device,
    kernel: Kernel<'a>,
    program: &'a Program,
    sizes: &'a [usize],
    workspace: Workspace,
    /// Whether a launch has run since the status was last read.
    is_pending: bool,
}

/// An outer axis, and each argument's stride along it.
#[derive(Clone)]
struct Axis {
    size: u32,
    strides: Vec<u32>,
}

/// What a shader reports of a failure.
struct Failure {
    error: Error,
    /// If not 0, the launch may be repeated, and needs a work buffer of this size.
    wanted_bytes: u64,
}

impl<'a> Launcher<'a> {
    pub fn new(device: &'a Device, kernel: Kernel<'a>, program: &'a Program, sizes: &'a [usize]) -> Result<Self> {
        let spare = device.0.workspaces.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut workspace = match spare {
            Some(workspace) => workspace,
            None => Workspace {
                parameters: device.create(PARAMETER_BYTES, Usage::UNIFORM | Usage::COPY_DST)?,
                work: device.allocate(WORK_BYTES)?,
            },
        };
        let scratch_bytes = FIRST_SCRATCH_BYTES.min(device.description().binding_bytes);
        if program.shader.scratch && workspace.work.size() < scratch_bytes {
            workspace.work = device.allocate(scratch_bytes)?;
        }
        Ok(Launcher { device, kernel, program, sizes, workspace, is_pending: false })
    }

    /// Runs every position of an outer shape, which has no more of them than a shader takes.
    pub fn run(&mut self, shape: &[usize], arguments: &[Bound]) -> Result<()> {
        let mut axes = merged(shape, arguments);
        // The host steps through the axes that a shader has no room for, and the shortest make the fewest launches.
        let mut stepped = Vec::new();
        while axes.len() > Shader::OUTER_RANK {
            stepped.push(axes.remove((0..axes.len()).min_by_key(|&axis| axes[axis].size).expect("there are axes")));
        }
        for mut step in 0..stepped.iter().map(|axis| axis.size).product() {
            let mut starts = Vec::from_iter(arguments.iter().map(|argument| argument.start));
            for Axis { size, strides } in &stepped {
                starts.iter_mut().zip(strides).for_each(|(start, stride)| *start += step % size * stride);
                step /= size;
            }
            self.launch(&axes, &starts, arguments, shape.len())?;
        }
        Ok(())
    }

    /// The failure of any launch so far.
    pub fn check(&mut self) -> Result<()> {
        self.failure()?.map_or(Ok(()), |failure| Err(failure.error))
    }

    pub fn finish(mut self) -> Result<()> {
        self.check()?;
        if self.workspace.work.size() <= KEPT_SCRATCH_BYTES {
            self.device.0.workspaces.lock().unwrap_or_else(PoisonError::into_inner).push(self.workspace);
        }
        Ok(())
    }

    fn launch(&mut self, axes: &[Axis], starts: &[u32], arguments: &[Bound], rank: usize) -> Result<()> {
        let most = self.device.description().binding_bytes;
        loop {
            self.dispatch(axes, &self.parameters(axes, starts, arguments, rank), arguments)?;
            // Only the launch that lacked scratch memory may be repeated, so each is asked.
            let failure = if self.program.shader.scratch { self.failure()? } else { None };
            let Some(Failure { error, wanted_bytes }) = failure else { return Ok(()) };
            if wanted_bytes > most
                && let Some(halves) = halves(axes, starts)
            {
                return halves.iter().try_for_each(|(axes, starts)| self.launch(axes, starts, arguments, rank));
            }
            // A shader may ask generously, so the most that can be bound is worth a try.
            if wanted_bytes.min(most) <= self.workspace.work.size() {
                return Err(error);
            }
            // More than the least lets it run more positions at once.
            let ample = wanted_bytes.max(KEPT_SCRATCH_BYTES.min(4 * wanted_bytes));
            self.workspace.work = self.device.allocate(ample.min(most))?;
        }
    }

    fn parameters(&self, axes: &[Axis], starts: &[u32], arguments: &[Bound], rank: usize) -> Vec<u8> {
        let padding = |word| std::iter::repeat_n(word, Shader::OUTER_RANK - axes.len());
        let mut words = Vec::from_iter(padding(1).chain(axes.iter().map(|axis| axis.size)));
        words.push(self.workspace.work.size() as u32);
        words.extend(self.sizes.iter().map(|&size| size as u32));
        for (index, argument) in arguments.iter().enumerate() {
            words.push(starts[index]);
            words.extend(padding(0).chain(axes.iter().map(|axis| axis.strides[index])));
            words.extend(&argument.strides[rank..]);
        }
        words.resize(words.len().next_multiple_of(4), 0);
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn dispatch(&mut self, axes: &[Axis], parameters: &[u8], arguments: &[Bound]) -> Result<()> {
        let (device, program, workspace) = (self.device, self.program, &self.workspace);
        let elements =
            |core: &[usize]| core.iter().fold(1u64, |count, &at| count.saturating_mul(self.sizes[at] as u64));
        let core = program.signature.arguments.iter().map(|argument| elements(&argument.core)).max().unwrap_or(1);
        let Some((launch, workgroups)) = program.shader.launch(axes.iter().map(|axis| axis.size).product(), core)
        else {
            bail!(Table, "its shader has no launch for this call");
        };
        let pipelines =
            launch.entry_points.iter().map(|name| program.pipeline(device, name)).collect::<Result<Vec<_>>>()?;

        let own = [(&workspace.parameters, 0..parameters.len() as u64), (&workspace.work, 0..workspace.work.size())];
        let arguments = arguments.iter().map(|argument| (&argument.buffer, argument.window.clone()));
        let constants = program.constants.iter().map(|buffer| (buffer, 0..buffer.size()));
        let windows = own.into_iter().chain(arguments).chain(constants);
        let entries = Vec::from_iter((0..).zip(windows).map(|(binding, (buffer, Range { start, end }))| {
            let window = wgpu::BufferBinding { buffer, offset: start, size: NonZeroU64::new(end - start) };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(window) }
        }));
        let prepare = |encoder: &mut wgpu::CommandEncoder| {
            device.0.queue.write_buffer(&workspace.parameters, 0, parameters);
            if !self.is_pending {
                encoder.clear_buffer(&workspace.work, 0, Some(Shader::STATUS_BYTES.into()));
            }
        };
        device.submit_launch(prepare, |pass| {
            let group = wgpu::BindGroupDescriptor { label: None, layout: &program.bindings, entries: &entries };
            pass.set_bind_group(0, &device.0.device.create_bind_group(&group), &[]);
            for pipeline in &pipelines {
                pass.set_pipeline(pipeline);
                pass.dispatch_workgroups(workgroups, 1, 1);
            }
        })?;
        self.is_pending = true;
        Ok(())
    }

    /// Waits for the launches so far, unless they cannot fail.
    fn failure(&mut self) -> Result<Option<Failure>> {
        if !(self.program.can_fail && std::mem::take(&mut self.is_pending)) {
            return Ok(None);
        }
        let mut status = [[0; 8]; 4];
        self.device.read(&self.workspace.work, 0, status.as_flattened_mut())?;
        if status.as_flattened()[4 * turns::REPORT as usize] != 0 {
            let Description { name, driver, .. } = self.device.description();
            let problem = "cuts loops short after 65,535 turns, and this call needs more";
            bail!(Backend, "the driver of {name}, {driver}, {problem}; use Mesa 26 or later, or the CPU");
        }
        let [head, details @ .., _] = status.map(i64::from_le_bytes);
        let (fault, wanted_bytes) = (head as i32, head as u64 >> 32);
        let error = || self.kernel.fault(self.program.loop_index, fault, details);
        Ok((fault != 0).then(|| Failure { error: error(), wanted_bytes }))
    }
}

/// The axes and the starts of two launches that do the work of one. None if that has a single position.
fn halves(axes: &[Axis], starts: &[u32]) -> Option<[(Vec<Axis>, Vec<u32>); 2]> {
    let cut = axes.iter().position(|axis| axis.size > 1)?;
    let Axis { size, strides } = &axes[cut];
    Some([0..size / 2, size / 2..*size].map(|part| {
        let mut axes = axes.to_vec();
        axes[cut].size = part.end - part.start;
        (axes, starts.iter().zip(strides).map(|(start, stride)| start + part.start * stride).collect())
    }))
}

/// The axes that have several positions, each joined to the one before it where every argument allows.
fn merged(shape: &[usize], arguments: &[Bound]) -> Vec<Axis> {
    let mut axes: Vec<Axis> = Vec::new();
    for (axis, &size) in shape.iter().enumerate().filter(|&(_, &size)| size > 1) {
        let mut inner = Axis { size: size as u32, strides: arguments.iter().map(|it| it.strides[axis]).collect() };
        let continues = |(&outer, own): (&u32, &u32)| own.checked_mul(inner.size) == Some(outer);
        if let Some(outer) = axes.pop_if(|outer| outer.strides.iter().zip(&inner.strides).all(continues)) {
            inner.size *= outer.size;
        }
        axes.push(inner);
    }
    axes
}
