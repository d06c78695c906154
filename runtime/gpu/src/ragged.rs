//! Calls with ragged or missing data. The runtime walks the rows as it would for a CPU loop. Those with equal core
//! sizes are packed into dense batches, and each batch is one job.

use std::collections::BTreeMap;
use std::slice;
use std::sync::{Arc, Mutex};

use kernelrt::spec::Role;
use kernelrt::{Arg, Array, Error, Kernel, Options, Result, offload};

use crate::host::{Strided, dense_strides};
use crate::job::{Argument, Job, Memory};
use crate::program::Program;
use crate::{Device, lock};

/// Batches run once they hold this much together.
const WAITING_BYTES: usize = 64 << 20;

pub(crate) fn call(device: &Device, kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
    let batches = Mutex::new(Batches { device, kernel, by_sizes: BTreeMap::new(), bytes: 0, failure: None });
    let collect = |loop_index, pointers, dimensions, steps, _| {
        let mut batches = lock(&batches);
        // SAFETY: the runtime passes what the loop requires. Its outputs are the caller's or the results below.
        batches.failure = unsafe { batches.add(loop_index, pointers, dimensions, steps) }.err();
        i32::from(batches.failure.is_some())
    };
    let results = kernel.call_with(args, &options.threads(1).interpreter(&collect));
    let in_kernel = |error| offload::in_kernel(kernel, error);
    let results = lock(&batches).failure.take().map_or(results, |error| Err(in_kernel(error)))?;
    // SAFETY: as above.
    unsafe { lock(&batches).run() }.map(|()| results).map_err(in_kernel)
}

struct Batches<'a> {
    device: &'a Device,
    kernel: Kernel<'a>,
    by_sizes: BTreeMap<Vec<usize>, Batch>,
    bytes: usize,
    failure: Option<Error>,
}

// SAFETY: its addresses are those of a call's outputs, which any thread of the call may write.
unsafe impl Send for Batches<'_> {}

struct Batch {
    program: Arc<Program>,
    positions: usize,
    /// For each argument, its elements in C order. One without an ellipsis is there once.
    packed: Vec<Vec<u8>>,
    /// For each argument, where the parts of an output go.
    destinations: Vec<Vec<Strided>>,
}

impl Batches<'_> {
    /// # Safety
    /// These are the arguments of a loop, as its ABI has them, and its outputs stay writable until they are run.
    unsafe fn add(
        &mut self,
        loop_index: usize,
        pointers: *const *mut u8,
        dimensions: *const isize,
        steps: *const isize,
    ) -> Result<()> {
        let program = self.device.program(self.kernel, loop_index)?;
        let (arguments, count) = (&program.signature.arguments, program.dtypes.len());
        let step_count = count + arguments.iter().map(|argument| argument.core.len()).sum::<usize>();
        // SAFETY: the loop's ABI gives the lengths, and no dimension is negative.
        let (pointers, dimensions, steps) = unsafe {
            let dimensions = slice::from_raw_parts(dimensions.cast::<usize>(), 1 + program.signature.dimensions.len());
            (slice::from_raw_parts(pointers, count), dimensions, slice::from_raw_parts(steps, step_count))
        };
        let (positions, sizes, mut core_steps) = (dimensions[0], &dimensions[1..], steps[count..].iter().copied());
        let empty = || Batch {
            program: program.clone(),
            positions: 0,
            packed: vec![vec![]; count],
            destinations: vec![vec![]; count],
        };
        let batch = self.by_sizes.entry(sizes.into()).or_insert_with(empty);
        for (index, argument) in arguments.iter().enumerate() {
            let repeats = if argument.outer { positions } else { usize::from(batch.positions == 0) };
            let part = Strided {
                data: pointers[index],
                dtype: program.dtypes[index],
                shape: [repeats].into_iter().chain(argument.core.iter().map(|&dimension| sizes[dimension])).collect(),
                strides: [steps[index]].into_iter().chain(core_steps.by_ref().take(argument.core.len())).collect(),
            };
            let packed = &mut batch.packed[index];
            packed.try_reserve(part.bytes()).map_err(|_| error!(Memory, "cannot allocate {} bytes", part.bytes()))?;
            match argument.role {
                Role::Result => packed.resize(packed.len() + part.bytes(), 0),
                // SAFETY: these are the elements that the loop would read.
                _ => packed.extend_from_slice(unsafe { part.gather(part.dtype) }?.as_bytes()),
            }
            self.bytes += part.bytes() + size_of::<Strided>();
            if argument.role != Role::Input {
                batch.destinations[index].push(part);
            }
        }
        batch.positions += positions;
        // SAFETY: the call is still running.
        if self.bytes > WAITING_BYTES { unsafe { self.run() } } else { Ok(()) }
    }

    /// # Safety
    /// The outputs that `add` was given are still writable.
    unsafe fn run(&mut self) -> Result<()> {
        self.bytes = 0;
        for (sizes, Batch { program, positions, mut packed, destinations }) in std::mem::take(&mut self.by_sizes) {
            let described = program.signature.arguments.iter().zip(&program.dtypes);
            let arguments = Vec::from_iter(described.zip(&mut packed).map(|((argument, &dtype), packed)| {
                let shape = Vec::from_iter([positions].into_iter().chain(argument.core.iter().map(|&at| sizes[at])));
                let mut strides = dense_strides(dtype, &shape);
                strides[0] *= isize::from(argument.outer);
                Argument { memory: Memory::Host { data: packed.as_mut_ptr(), dtype }, strides }
            }));
            let job = Job { device: self.device, kernel: self.kernel, program: &program, sizes: &sizes, arguments };
            // SAFETY: each argument is packed on its own for these positions, and then the caller's promise.
            unsafe {
                job.run(&[positions], Default::default())?;
                for (packed, destinations) in packed.iter().zip(destinations) {
                    let mut rest = &packed[..];
                    destinations
                        .iter()
                        .for_each(|part| part.scatter(rest.split_off(..part.bytes()).expect("it was packed")));
                }
            }
        }
        Ok(())
    }
}
