//! One loop of a kernel, as NumPy invokes it.

use std::ffi::c_int;

use kernelrt::spec::{self, Role, Size};
use kernelrt::{Arg, DType, Kernel, Options, Result, View, ViewMut};

use crate::interrupt::interruptibly;

pub struct Strided<'a> {
    kernel: Kernel<'a>,
    index: usize,
    signature: spec::Signature,
    dtypes: Vec<DType>,
    step_count: usize,
}

/// The arguments of the loop ABI.
#[derive(Clone, Copy)]
struct Block<'a> {
    args: &'a [*mut u8],
    dimensions: &'a [isize],
    steps: &'a [isize],
}

impl<'a> Strided<'a> {
    pub fn new(kernel: Kernel<'a>, index: usize) -> Option<Strided<'a>> {
        let spec::Kernel { signature, loops, .. } = kernel.to_spec();
        let step_count = signature.arguments.iter().map(|argument| 1 + argument.core.len()).sum();
        Some(Strided { kernel, index, signature, dtypes: loops.into_iter().nth(index)?.dtypes, step_count })
    }

    pub fn dtypes(&self) -> &[DType] {
        &self.dtypes
    }

    /// # Safety
    /// The arguments are as the loop ABI requires, but that a parameter without an ellipsis may have any outer step.
    pub unsafe fn run(&self, args: *const *mut u8, dimensions: *const isize, steps: *const isize) -> Result<()> {
        use std::slice::from_raw_parts;
        // SAFETY: the caller's promise.
        unsafe {
            let block = Block {
                args: from_raw_parts(args, self.dtypes.len()),
                dimensions: from_raw_parts(dimensions, 1 + self.signature.dimensions.len()),
                steps: from_raw_parts(steps, self.step_count),
            };
            let is_large = self.kernel.is_large(self.index, block.dimensions);
            quietly(|| interruptibly(is_large, Options::new(), |options| self.run_block(block, is_large, options)))
        }
    }

    unsafe fn run_block(&self, block: Block, is_large: bool, options: &Options) -> Result<()> {
        let Block { args, dimensions, steps } = block;
        let varies = |(argument, &step): (&spec::Argument, &isize)| !argument.outer && step != 0;
        // SAFETY: as for `run`.
        unsafe {
            if self.signature.arguments.iter().zip(steps).any(varies) {
                self.run_each(block, options)
            } else if is_large && dimensions[0] > 1 && !self.is_ordered(block) {
                self.share(block, options)
            } else {
                self.kernel.invoke(self.index, args, dimensions, steps, options)
            }
        }
    }

    /// NumPy broadcasts a parameter that the loop takes to be shared, so each position is a call of its own.
    unsafe fn run_each(&self, Block { args, dimensions, steps }: Block, options: &Options) -> Result<()> {
        let (mut args, one) = (args.to_vec(), [&[1], &dimensions[1..]].concat());
        let still = [&vec![0; args.len()], &steps[args.len()..]].concat();
        for _ in 0..dimensions[0] {
            // SAFETY: as for `run`, and the pointers are at one of the positions.
            unsafe { self.kernel.invoke(self.index, &args, &one, &still, options)? };
            args.iter_mut().zip(steps).for_each(|(pointer, &step)| *pointer = pointer.wrapping_offset(step));
        }
        Ok(())
    }

    /// Whether a position may read what an earlier one wrote, as in `reduce` and `accumulate`. For a kernel with core
    /// dimensions, NumPy has made copies.
    fn is_ordered(&self, Block { args, dimensions, steps }: Block) -> bool {
        let bounds = |index: usize| {
            let (first, last) =
                (args[index].addr(), args[index].wrapping_offset(steps[index] * (dimensions[0] - 1)).addr());
            first.min(last)..first.max(last) + self.dtypes[index].size()
        };
        let collide = |a: usize, b: usize| {
            (args[a], steps[a]) != (args[b], steps[b])
                && bounds(a).start < bounds(b).end
                && bounds(b).start < bounds(a).end
        };
        let mut results = (0..args.len()).filter(|&index| self.signature.arguments[index].role == Role::Result);
        self.signature.dimensions.is_empty()
            && results.any(|result| steps[result] == 0 || (0..args.len()).any(|other| collide(result, other)))
    }

    /// Makes a whole call of the block, which the runtime shares among its threads.
    unsafe fn share(&self, Block { args, dimensions, steps }: Block, options: &Options) -> Result<()> {
        let mut core_steps = steps[args.len()..].iter().copied();
        let layout = |(argument, &step): (&spec::Argument, &isize)| -> (Vec<usize>, Vec<isize>) {
            let core = argument.core.iter().map(|&dimension| dimensions[1 + dimension] as usize).zip(&mut core_steps);
            argument.outer.then_some((dimensions[0] as usize, step)).into_iter().chain(core).unzip()
        };
        let layouts: Vec<_> = self.signature.arguments.iter().zip(steps).map(layout).collect();
        let arg = |index: usize| -> Result<Arg> {
            let (data, dtype, (shape, strides)) = (args[index], self.dtypes[index], &layouts[index]);
            // SAFETY: as for `run`.
            unsafe {
                match self.signature.arguments[index].role {
                    Role::Input => View::from_raw_parts(data, dtype, shape, Some(strides)).map(Arg::from),
                    _ => ViewMut::from_raw_parts(data, dtype, shape, Some(strides)).map(Arg::from),
                }
            }
        };
        self.kernel.call_with(&(0..args.len()).map(arg).collect::<Result<Vec<_>>>()?, options).map(drop)
    }

    /// Fills in the computed sizes that are -1, and checks the rest. `sizes` has one for each core dimension.
    pub fn complete(&self, sizes: &mut [isize]) -> Result<()> {
        let spec::Signature { arguments, dimensions, .. } = &self.signature;
        if dimensions.iter().all(|it| matches!(it.size, None | Some(Size::Constant(1..)))) && !sizes.contains(&-1) {
            return Ok(());
        }
        let is_given = |argument: &spec::Argument| argument.core.iter().all(|&dimension| sizes[dimension] >= 0);
        let shape = |argument: &spec::Argument| argument.core.iter().map(|&index| sizes[index] as usize).collect();
        let shapes: Vec<Option<Vec<usize>>> = arguments.iter().map(|it| is_given(it).then(|| shape(it))).collect();
        let (mut element, strides) = ([0u64; 2], [0; spec::MAX_RANK]);
        let mut args = Vec::new();
        for (shape, &dtype) in shapes.iter().zip(&self.dtypes) {
            args.push(match shape {
                // SAFETY: every position is the one element, and nothing runs.
                Some(shape) => unsafe {
                    ViewMut::from_raw_parts((&raw mut element).cast(), dtype, shape, Some(&strides[..shape.len()]))?
                        .into()
                },
                None => Arg::allocate(),
            });
        }
        let named = dimensions.iter().zip(&*sizes).filter(|&(dimension, &size)| dimension.size.is_none() && size >= 0);
        let named: Vec<_> = named.map(|(dimension, &size)| (&*dimension.text, size as usize)).collect();
        let results = self.kernel.result_shapes(&args, &Options::new().sizes(&named))?;
        for (argument, result) in arguments.iter().filter(|it| it.role == Role::Result).zip(results) {
            for (&dimension, size) in argument.core.iter().zip(result.shape) {
                sizes[dimension] = size as isize;
            }
        }
        Ok(())
    }
}

/// Hides the floating-point flags that discarded lanes raise, which NumPy would turn into warnings after a cast.
fn quietly<T>(run: impl FnOnce() -> T) -> T {
    #[link(name = "m")]
    unsafe extern "C" {
        safe fn fetestexcept(flags: c_int) -> c_int;
        safe fn feclearexcept(flags: c_int) -> c_int;
    }
    const ALL: c_int = if cfg!(target_arch = "aarch64") { 0x1f } else { 0x3d };
    let before = fetestexcept(ALL);
    let value = run();
    match fetestexcept(ALL) & !before {
        0 => 0,
        raised => feclearexcept(raised),
    };
    value
}
