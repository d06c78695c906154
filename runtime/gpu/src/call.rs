//! From the runtime's plan of a call to a job.

use std::sync::Arc;

use kernelrt::offload::{self, Operand, Plan};
use kernelrt::spec::Role;
use kernelrt::{Arg, DType, Kernel, Options, Result};

use crate::host::dense_strides;
use crate::job::{Argument, Job, Memory};
use crate::ledger::Uses;
use crate::transfer::{Placed, UNIT};
use crate::{Array, Device, ragged, sums};

impl Device {
    /// As [`Kernel::call_with`], with each argument on the host or on this device. Results that are not passed are
    /// allocated on the host. Of the options, only the sizes count.
    pub fn call(&self, kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<kernelrt::Array>> {
        let dense = offload::plan(kernel, args, options, |plan| {
            let mut results = allocate(plan, kernelrt::Array::zeros)?;
            let on_host = |result: &mut kernelrt::Array| Memory::Host {
                dtype: result.dtype(),
                data: result.as_mut_bytes().as_mut_ptr(),
            };
            self.run(kernel, plan, results.iter_mut().map(on_host), Uses::default()).map(|()| results)
        })?;
        dense.map_or_else(|| ragged::call(self, kernel, args, options), Ok)
    }

    /// As [`call`](Device::call), but results that are not passed are allocated on the device.
    pub fn launch(&self, kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
        let dense = offload::plan(kernel, args, options, |plan| {
            let results = allocate(plan, |dtype, shape| self.empty(dtype, shape))?;
            let uses = Uses { read: Vec::new(), written: results.iter().map(|result| result.health.clone()).collect() };
            self.run(kernel, plan, results.iter().map(Memory::of), uses).map(|()| results)
        })?;
        let ragged = || error!(Argument, "ragged or missing data cannot stay on a GPU, so its results need the host");
        dense.ok_or_else(|| offload::in_kernel(kernel, ragged()))
    }

    /// `results` has the memory for those that the plan allocates, in C order.
    fn run(
        &self,
        kernel: Kernel,
        plan: &Plan,
        mut results: impl Iterator<Item = Memory>,
        mut uses: Uses,
    ) -> Result<()> {
        let program = self.program(kernel, plan.loop_index)?;
        // A shader takes summed gradients as `inout`s, but the call does not read what they held.
        let role = |own| if plan.has_sums() && own == Role::InOut { Role::Result } else { own };
        let (roles, mut residents) =
            (Vec::from_iter(program.signature.arguments.iter().map(|it| role(it.role))), Vec::new());
        let argument = |index: usize| {
            let (memory, strides) = match plan.operand(index) {
                Operand::Allocate => {
                    let strides = dense_strides(plan.dtypes[index], &Vec::from_iter(plan.result_shape(index)));
                    return Ok(Argument { memory: results.next().expect("each result was allocated"), strides });
                }
                Operand::Host(view) => {
                    (Memory::Host { data: view.as_ptr().cast_mut(), dtype: view.dtype() }, plan.strides(index))
                }
                Operand::Resident(view) => {
                    // SAFETY: the plan's arguments outlive it.
                    let array = unsafe { Array::from_handle(view.as_ptr().cast()) };
                    let label = offload::label(kernel, index);
                    if !Arc::ptr_eq(&array.device.0, &self.0) {
                        bail!(Argument, "{label} belongs to another device than the one that is called");
                    } else if !array.is_described_by(view) {
                        bail!(Argument, "the fields of {label} have changed since it was put on the GPU");
                    }
                    residents.push((index, array));
                    (Memory::of(array), plan.strides(index))
                }
            };
            Ok(Argument { memory, strides: strides.collect() })
        };
        let mut arguments = (0..plan.dtypes.len()).map(argument).collect::<Result<Vec<_>>>()?;
        for &(index, array) in &residents {
            uses.read.extend((roles[index] != Role::Result).then(|| array.health.clone()));
            uses.written.extend((roles[index] != Role::Input).then(|| array.health.clone()));
            let shares_buffer = |other: &&(usize, &Array)| {
                other.0 != index && roles[other.0] != Role::Input && other.1.placed.buffer == array.placed.buffer
            };
            let outputs = Vec::from_iter(residents.iter().filter(shares_buffer));
            for &&(other, output) in &outputs {
                offload::check_apart(kernel, (other, output.layout()), (index, array.layout()))?;
            }
            // A shader cannot bind one buffer both to read only and to write.
            if roles[index] == Role::Input && !outputs.is_empty() {
                arguments[index].memory = self.copy_of(array)?;
            }
        }
        let job = Job { device: self, kernel, program: &program, sizes: &plan.sizes, arguments };
        // SAFETY: the plan has checked its operands against each other, and the caller keeps the results.
        unsafe { if plan.has_sums() { sums::run(job, plan, uses) } else { job.run(&plan.shape, uses) } }
    }

    /// With the same strides.
    fn copy_of(&self, array: &Array) -> Result<Memory> {
        let (Placed { buffer, offset, .. }, bytes) = (&array.placed, array.placed.bytes(array.dtype(), array.shape()));
        let bytes = bytes.start / UNIT * UNIT..bytes.end.next_multiple_of(UNIT);
        let copy = self.allocate(bytes.end - bytes.start)?;
        self.copy(buffer, bytes.clone(), &copy)?;
        Ok(Memory::Device { buffer: copy, offset: offset - bytes.start })
    }
}

impl Array {
    fn layout(&self) -> offload::Layout<'_> {
        offload::Layout {
            offset: self.placed.offset,
            dtype: self.dtype(),
            shape: self.shape(),
            strides: &self.placed.strides,
        }
    }
}

/// An array for each result that was not passed.
fn allocate<T>(plan: &Plan, make: impl Fn(DType, &[usize]) -> Result<T>) -> Result<Vec<T>> {
    let allocated = (0..plan.dtypes.len()).filter(|&index| matches!(plan.operand(index), Operand::Allocate));
    allocated.map(|index| make(plan.dtypes[index], &Vec::from_iter(plan.result_shape(index)))).collect()
}
