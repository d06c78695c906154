//! A call whose gradients are sums over outer positions, as `docs/shaders.md` says to make one.
//!
//! The outer axes along which no gradient is summed stay the shader's. It takes the longest other one as a core axis, in
//! blocks, and the host steps through the rest.

use kernelrt::offload::Plan;
use kernelrt::spec::{Role, Shader};
use kernelrt::{ErrorKind, Result};

use crate::job::{Argument, Job, Memory, PIECE_BYTES};
use crate::ledger::Uses;

/// The most scratch memory that a block takes beyond what one position does.
const BLOCK_BYTES: u64 = 128 << 20;

struct Axis {
    size: usize,
    /// Of each argument, in bytes.
    strides: Vec<isize>,
    /// A bit for each gradient that is summed along it.
    summed: usize,
}

struct Blocks<'a> {
    /// Its arguments have the strides of their cores alone.
    whole: Job<'a>,
    /// The first gradient.
    first: usize,
    outer: Vec<Axis>,
    along: Axis,
}

/// # Safety
/// As for [`Job::run`], but that each gradient has the shape of its parameter.
pub(crate) unsafe fn run(mut whole: Job, plan: &Plan, uses: Uses) -> Result<()> {
    let first = whole.program.signature.arguments.partition_point(|it| it.role == Role::Input);
    let (mut axes, mut present) = (Vec::new(), 0);
    axes.extend(plan.shape.iter().map(|&size| Axis { size, strides: Vec::new(), summed: 0 }));
    for (index, (argument, declared)) in whole.arguments.iter_mut().zip(&whole.program.signature.arguments).enumerate()
    {
        let rank = argument.strides.len() - (declared.core.len() - usize::from(declared.outer));
        let own = Vec::from_iter(argument.strides.drain(..rank));
        let strides = std::iter::repeat_n(0, axes.len() - rank).chain(own);
        axes.iter_mut().zip(strides).for_each(|(axis, stride)| axis.strides.push(stride));
        if index >= first {
            let mut shape = Vec::from_iter(plan.result_shape(index));
            shape.truncate(shape.len() - argument.strides.len());
            present |= usize::from(!shape.contains(&0)) << (index - first);
            let sizes = shape.into_iter().rev().chain(std::iter::repeat(1));
            for (axis, _) in axes.iter_mut().rev().zip(sizes).filter(|&(_, size)| size == 1) {
                (axis.strides[index], axis.summed) = (0, axis.summed | 1 << (index - first));
            }
        }
    }
    let mut axes = merged(axes);
    // A launch that may be repeated with more scratch memory has one position, unless it adds to nothing.
    let may_repeat = whole.program.shader.scratch;
    let is_serial = may_repeat && axes.iter().any(|axis| axis.summed != 0);
    let is_outer = |axis: &Axis| axis.summed == 0 && !is_serial;
    let still = |size, summed| Axis { size, strides: vec![0; plan.dtypes.len()], summed };
    let along = if plan.shape.contains(&0) {
        // An empty block leaves zeros in the gradients that have elements.
        axes.iter_mut().for_each(|axis| axis.summed &= present);
        axes.retain(|axis| axis.summed != present);
        still(0, present)
    } else {
        let longest = (0..axes.len()).filter(|&axis| !is_outer(&axes[axis])).max_by_key(|&axis| axes[axis].size);
        longest.map_or_else(|| still(1, 0), |axis| axes.remove(axis))
    };
    if may_repeat && whole.arguments[first..].iter().any(|it| matches!(it.memory, Memory::Host { .. })) {
        // An earlier call's lack of memory must not pass for a block's.
        whole.device.report(&uses.read, false)?;
    }
    let (outer, stepped): (Vec<_>, Vec<_>) = axes.into_iter().partition(is_outer);
    let blocks = Blocks { whole, first, outer, along };
    let (mut length, shape) = (blocks.length()?, Vec::from_iter(blocks.outer.iter().map(|axis| axis.size)));
    for mut step in 0..stepped.iter().map(|axis| axis.size).product() {
        let (mut place, mut start) = (Vec::new(), 0);
        for axis in stepped.iter().rev() {
            place.push((axis, step % axis.size));
            step /= axis.size;
        }
        while start < blocks.along.size.max(1) {
            let (place, own) =
                ([&place[..], &[(&blocks.along, start)]].concat(), length.min(blocks.along.size - start));
            // SAFETY: the block is part of the call, and no two of its outer positions share a gradient's element.
            match unsafe { blocks.job(&blocks.sizes(own, &place), &place).run(&shape, uses.clone()) } {
                Ok(()) => start += length,
                Err(error)
                    if may_repeat && own > 1 && error.location().is_some() && error.kind() == ErrorKind::Memory =>
                {
                    length = own.div_ceil(2)
                }
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

impl<'a> Blocks<'a> {
    /// The shader's dimensions for a block that starts at these indices. A gradient is added to unless it is the first
    /// block to reach it.
    fn sizes(&self, length: usize, place: &[(&Axis, usize)]) -> Vec<usize> {
        let adds = place.iter().filter(|&&(_, index)| index > 0).fold(0, |adds, (axis, _)| adds | axis.summed);
        let gradients = 0..self.whole.arguments.len() - self.first;
        let rows = gradients.map(|n| if self.along.summed >> n & 1 == 1 { 1 } else { length });
        self.whole.sizes.iter().copied().chain([length, adds]).chain(rows).collect()
    }

    fn job<'s>(&'s self, sizes: &'s [usize], place: &[(&Axis, usize)]) -> Job<'s> {
        let argument = |(index, whole): (usize, &Argument)| {
            let moves = place.iter().map(|&(axis, steps)| axis.strides[index].wrapping_mul(steps as isize));
            let bytes = moves.fold(0, isize::wrapping_add);
            let memory = match whole.memory {
                Memory::Host { data, dtype } => Memory::Host { data: data.wrapping_offset(bytes), dtype },
                Memory::Device { ref buffer, offset } => {
                    Memory::Device { buffer: buffer.clone(), offset: offset.wrapping_add_signed(bytes as i64) }
                }
            };
            let block = self.whole.program.signature.arguments[index].outer.then_some(&self.along);
            let strides = self.outer.iter().chain(block).map(|axis| axis.strides[index]);
            Argument { memory, strides: strides.chain(whole.strides.iter().copied()).collect() }
        };
        Job { sizes, arguments: self.whole.arguments.iter().enumerate().map(argument).collect(), ..self.whole }
    }

    /// The positions of a block: as many as the memory, the bindings and the time of one launch allow.
    fn length(&self) -> Result<usize> {
        let (most, limit) = (self.whole.device.description().binding_bytes, Shader::SIZE_LIMIT as usize);
        let positions = self.outer.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.size)).min(limit);
        let one_position = vec![0..1; self.outer.len()];
        let needs = |length| {
            let sizes = self.sizes(length, &[]);
            let (job, (_, rules)) = (self.job(&sizes, &[]), self.whole.program.launch(positions as u32, &sizes, None)?);
            let bytes = Vec::from_iter((0..job.arguments.len()).map(|index| job.bytes(index, &one_position, &None)));
            Ok::<_, kernelrt::Error>((rules, bytes))
        };
        let (least, least_bytes) = needs(1)?;
        let mut length = self.along.size.clamp(1, limit - 1);
        while length > 1 {
            let (rules, bytes) = needs(length)?;
            let fits = |(index, &bytes): (usize, &u64)| {
                let is_moved = matches!(self.whole.arguments[index].memory, Memory::Host { .. });
                bytes <= least_bytes[index].max(if is_moved { most.min(PIECE_BYTES) } else { most })
            };
            if rules.too_long == 0
                && rules.work_bytes <= least.work_bytes.saturating_add(BLOCK_BYTES).min(most)
                && bytes.iter().enumerate().all(fits)
            {
                break;
            }
            length = length.div_ceil(2);
        }
        Ok(length)
    }
}

/// Without the axes of size 1, and with each joined to the one before it where every argument allows.
fn merged(all: Vec<Axis>) -> Vec<Axis> {
    let mut axes: Vec<Axis> = Vec::new();
    for mut inner in all.into_iter().filter(|axis| axis.size != 1) {
        let continues = |(&outer, own): (&isize, &isize)| own.wrapping_mul(inner.size as isize) == outer;
        let joins =
            |outer: &mut Axis| outer.summed == inner.summed && outer.strides.iter().zip(&inner.strides).all(continues);
        if let Some(outer) = axes.pop_if(joins) {
            inner.size = inner.size.saturating_mul(outer.size);
        }
        axes.push(inner);
    }
    axes
}
