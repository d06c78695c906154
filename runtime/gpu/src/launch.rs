//! Launches a shader as `docs/shaders.md` says.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use kernelrt::Result;
use kernelrt::spec::{Launch, Rules, Shader};
use wgpu::BufferUsages as Usage;

use crate::ledger::Uses;
use crate::program::{Failure, Program};
use crate::{Device, lock};

/// For the parameter blocks of one submission. It is more than that of any signature.
const PARAMETER_BYTES: u64 = 32 << 10;
const WORK_BYTES: u64 = 64;
/// For a shader that may ask for more than its launch says.
const FIRST_SCRATCH_BYTES: u64 = 16 << 20;
/// Shaders that need more are given it, but it is not kept for later calls.
const KEPT_SCRATCH_BYTES: u64 = 256 << 20;

/// An argument as a shader sees it.
pub(crate) struct Bound {
    pub buffer: wgpu::Buffer,
    pub window: Range<u64>,
    /// The index in the window of the first element. It wraps, if that lies before a part.
    pub start: u32,
    /// In elements: along each outer axis, and then along its core.
    pub strides: Vec<u32>,
}

/// The arguments of a call, which may be bound in parts along one core dimension.
pub(crate) struct Parts {
    pub cut: Option<usize>,
    /// The range of that dimension in each part.
    pub ranges: Vec<Range<usize>>,
    /// Those of the first part, then those of the next.
    pub arguments: Vec<Bound>,
}

/// The buffers of a call that are not its arguments.
pub(crate) struct Workspace {
    parameters: wgpu::Buffer,
    work: wgpu::Buffer,
}

pub(crate) struct Launcher<'a> {
    device: &'a Device,
    program: &'a Arc<Program>,
    sizes: &'a [usize],
    workspace: Workspace,
    /// Whether a launch has run since the status was last read.
    is_pending: bool,
}

/// Some outer positions: the axes, and where each of the bound arguments starts.
#[derive(Clone)]
struct Positions {
    axes: Vec<Axis>,
    starts: Vec<u32>,
}

/// An outer axis, and each bound argument's stride along it.
#[derive(Clone)]
struct Axis {
    size: u32,
    strides: Vec<u32>,
}

impl<'a> Launcher<'a> {
    pub fn new(device: &'a Device, program: &'a Arc<Program>, sizes: &'a [usize]) -> Result<Self> {
        let spare = lock(&device.0.workspaces).pop();
        let workspace = match spare {
            Some(workspace) => workspace,
            None => Workspace {
                parameters: device.create(PARAMETER_BYTES, Usage::UNIFORM | Usage::COPY_DST)?,
                work: device.allocate(WORK_BYTES)?,
            },
        };
        Ok(Launcher { device, program, sizes, workspace, is_pending: false })
    }

    /// Runs every position of an outer shape, which has no more of them than a shader takes.
    pub fn run(&mut self, shape: &[usize], parts: &Parts) -> Result<()> {
        let mut axes = merged(shape, &parts.arguments);
        // The host steps through the axes that a shader has no room for, and the shortest make the fewest launches.
        let mut stepped = Vec::new();
        while axes.len() > Shader::OUTER_RANK {
            stepped.push(axes.remove((0..axes.len()).min_by_key(|&axis| axes[axis].size).expect("there are axes")));
        }
        let all = Positions { axes, starts: parts.arguments.iter().map(|argument| argument.start).collect() };
        for mut step in 0..stepped.iter().map(|axis| axis.size).product() {
            let mut positions = all.clone();
            for axis in &stepped {
                positions.move_along(axis, step % axis.size);
                step /= axis.size;
            }
            self.launch(&positions, parts)?;
        }
        Ok(())
    }

    /// Waits for the launches so far, and gives the failure of any.
    pub fn check(&mut self) -> Result<()> {
        self.failure()?.map_or(Ok(()), |failure| Err(failure.error))
    }

    /// Leaves any failure to be found at a later wait.
    pub fn finish(self, uses: Uses) -> Result<()> {
        let status = (self.is_pending && self.program.can_fail).then_some((self.program, &self.workspace.work));
        self.device.defer(status, uses)?;
        if self.workspace.work.size() <= KEPT_SCRATCH_BYTES {
            lock(&self.device.0.workspaces).push(self.workspace);
        }
        Ok(())
    }

    fn launch(&mut self, positions: &Positions, parts: &Parts) -> Result<()> {
        let (program, most) = (self.program, self.device.description().binding_bytes);
        let (launch, rules) = program.launch(positions.count(), self.sizes, parts.cut)?;
        if rules.too_long > 0 {
            let problem = "one invocation would run for so long that the GPU might be lost";
            bail!(Backend, "{problem}; `kernelc explain` shows any serial loop. Pass shorter cores, or use the CPU");
        }
        let mut bytes = rules.work_bytes.saturating_mul(parts.ranges.len() as u64);
        let mut has_too_many = u64::from(positions.count()) > rules.max_positions;
        loop {
            if (has_too_many || bytes > most)
                && let Some(halves) = positions.halves()
            {
                return halves.iter().try_for_each(|half| self.launch(half, parts));
            }
            self.reserve(bytes.max(FIRST_SCRATCH_BYTES * u64::from(program.shader.scratch)))?;
            self.dispatch(launch, &rules, positions, parts)?;
            // Only the launch that lacked scratch memory may be repeated, so each is asked.
            let failure = if program.shader.scratch { self.failure()? } else { None };
            let Some(Failure { error, wanted_bytes }) = failure else { return Ok(()) };
            // A shader may ask generously, so the most that can be bound is worth a try.
            has_too_many = wanted_bytes > most && positions.count() > 1;
            if !has_too_many && wanted_bytes.min(most) <= self.workspace.work.size() {
                return Err(error);
            }
            // More than the least lets it run more positions at once.
            bytes = wanted_bytes.max(KEPT_SCRATCH_BYTES.min(4 * wanted_bytes)).min(most);
        }
    }

    /// Makes the work buffer this large, as far as a binding allows.
    fn reserve(&mut self, bytes: u64) -> Result<()> {
        let most = self.device.description().binding_bytes;
        if self.workspace.work.size() < bytes.min(most) {
            self.check()?;
            let ample = if bytes < KEPT_SCRATCH_BYTES { bytes.next_power_of_two() } else { bytes };
            self.workspace.work = self.device.allocate(ample.min(most))?;
        }
        Ok(())
    }

    fn dispatch(&mut self, launch: &Launch, rules: &Rules<u64>, positions: &Positions, parts: &Parts) -> Result<()> {
        let (device, workspace) = (self.device, &self.workspace);
        let pipelines = launch.entry_points.iter().map(|name| self.program.pipeline(device, name));
        let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
        let (groups, at_once) = (rules.workgroups as u32, rules.at_once.clamp(1, Shader::MAX_WORKGROUPS.into()) as u32);
        let block = |pass: u64, part: usize, first: u32| {
            let (range, cut) = (&parts.ranges[part], parts.cut.map_or(0, |dimension| dimension + 1));
            let mut words = self.parameters(positions, parts, part);
            words.extend([0, pass as u32, first, groups]);
            words.extend([cut, part, parts.ranges.len(), range.start, range.end].map(|word| word as u32));
            words.resize(words.len().next_multiple_of(4), 0);
            Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes))
        };
        let bytes = block(0, 0, 0).len() as u64;
        let pitch = bytes.next_multiple_of(device.0.device.limits().min_uniform_buffer_offset_alignment.into());
        let bound = parts.arguments.chunks(self.program.dtypes.len()).map(|arguments| self.bind(bytes, arguments));
        let bound = device.checked("bind the arguments", || Vec::from_iter(bound))?;

        let of_pass = |pass| {
            let of_part = move |part| (0..groups).step_by(at_once as usize).map(move |first| (pass, part, first));
            (0..parts.ranges.len()).flat_map(of_part)
        };
        let mut dispatches = (0..rules.passes).flat_map(of_pass).peekable();
        // A watchdog times a whole submission, so that has no more workgroups than one dispatch may.
        let together = u64::from(at_once / groups.max(1)).min(PARAMETER_BYTES / pitch).max(1);
        let mut is_pending = self.is_pending;
        while dispatches.peek().is_some() {
            let (some, mut blocks) = (Vec::from_iter(dispatches.by_ref().take(together as usize)), Vec::new());
            for &(pass, part, first) in &some {
                blocks.resize(blocks.len().next_multiple_of(pitch as usize), 0);
                blocks.extend(block(pass, part, first));
            }
            let mut ledger = device.ledger();
            let prepare = |encoder: &mut wgpu::CommandEncoder| {
                ledger.copy_statuses(encoder);
                device.0.queue.write_buffer(&workspace.parameters, 0, &blocks);
                if !std::mem::replace(&mut is_pending, true) {
                    encoder.clear_buffer(&workspace.work, 0, Some(Shader::STATUS_BYTES.into()));
                }
            };
            device.submit_launch(prepare, |compute| {
                for (&(_, part, first), offset) in some.iter().zip((0..).step_by(pitch as usize)) {
                    compute.set_bind_group(0, &bound[part], &[offset]);
                    for pipeline in &pipelines {
                        compute.set_pipeline(pipeline);
                        compute.dispatch_workgroups(at_once.min(groups - first), 1, 1);
                    }
                }
            })?;
        }
        self.is_pending = is_pending;
        Ok(())
    }

    /// The words of the parameter block that all the dispatches of a part share.
    fn parameters(&self, Positions { axes, starts }: &Positions, parts: &Parts, part: usize) -> Vec<u32> {
        let padding = |word| std::iter::repeat_n(word, Shader::OUTER_RANK - axes.len());
        let mut words = Vec::from_iter(padding(1).chain(axes.iter().map(|axis| axis.size)));
        words.push(self.workspace.work.size() as u32);
        words.extend(self.sizes.iter().map(|&size| size as u32));
        let declared = &self.program.signature.arguments;
        for (index, argument) in (part * declared.len()..).zip(declared) {
            let strides = &parts.arguments[index].strides;
            words.push(starts[index]);
            words.extend(padding(0).chain(axes.iter().map(|axis| axis.strides[index])));
            words.extend(&strides[strides.len() - argument.core.len()..]);
        }
        words
    }

    fn bind(&self, parameter_bytes: u64, arguments: &[Bound]) -> wgpu::BindGroup {
        let Workspace { parameters, work } = &self.workspace;
        let arguments = arguments.iter().map(|argument| (&argument.buffer, argument.window.clone()));
        let constants = self.program.constants.iter().map(|buffer| (buffer, 0..buffer.size()));
        let windows =
            [(parameters, 0..parameter_bytes), (work, 0..work.size())].into_iter().chain(arguments).chain(constants);
        let entries = Vec::from_iter((0..).zip(windows).map(|(binding, (buffer, Range { start, end }))| {
            let window = wgpu::BufferBinding { buffer, offset: start, size: NonZeroU64::new(end - start) };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(window) }
        }));
        let group = wgpu::BindGroupDescriptor { label: None, layout: &self.program.bindings, entries: &entries };
        self.device.0.device.create_bind_group(&group)
    }

    /// Waits for the launches so far, unless they cannot fail.
    fn failure(&mut self) -> Result<Option<Failure>> {
        if !(self.program.can_fail && std::mem::take(&mut self.is_pending)) {
            return Ok(None);
        }
        let mut status = [0; Shader::STATUS_BYTES as usize];
        self.device.read(&self.workspace.work, 0, &mut status)?;
        Ok(self.program.failure(self.device, &status))
    }
}

impl Positions {
    fn count(&self) -> u32 {
        self.axes.iter().map(|axis| axis.size).product()
    }

    fn move_along(&mut self, axis: &Axis, steps: u32) {
        let moves = self.starts.iter_mut().zip(&axis.strides);
        moves.for_each(|(start, stride)| *start = start.wrapping_add(steps.wrapping_mul(*stride)));
    }

    /// None for a single position.
    fn halves(&self) -> Option<[Positions; 2]> {
        let cut = self.axes.iter().position(|axis| axis.size > 1)?;
        let size = self.axes[cut].size;
        Some([0..size / 2, size / 2..size].map(|range| {
            let mut half = self.clone();
            half.axes[cut].size = range.end - range.start;
            half.move_along(&self.axes[cut], range.start);
            half
        }))
    }
}

/// The axes that have several positions, each joined to the one before it where every argument allows.
fn merged(shape: &[usize], arguments: &[Bound]) -> Vec<Axis> {
    let mut axes: Vec<Axis> = Vec::new();
    for (axis, &size) in shape.iter().enumerate().filter(|&(_, &size)| size > 1) {
        let mut inner = Axis { size: size as u32, strides: arguments.iter().map(|it| it.strides[axis]).collect() };
        let continues = |(&outer, own): (&u32, &u32)| own.wrapping_mul(inner.size) == outer;
        if let Some(outer) = axes.pop_if(|outer| outer.strides.iter().zip(&inner.strides).all(continues)) {
            inner.size *= outer.size;
        }
        axes.push(inner);
    }
    axes
}
