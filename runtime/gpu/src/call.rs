//! From the runtime's plan of a call to a job.

use std::sync::Arc;

use kernelrt::offload::{self, Operand, Plan};
use kernelrt::spec::Role;
use kernelrt::{Arg, DType, Kernel, Options, Result};

use crate::host::dense_strides;
use crate::job::{Argument, Job, Memory};
use crate::{Array, Device, ragged};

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
            self.run(kernel, plan, results.iter_mut().map(on_host)).map(|()| results)
        })?;
        dense.map_or_else(|| ragged::call(self, kernel, args, options), Ok)
    }

    /// As [`call`](Device::call), but results that are not passed are allocated on the device.
    pub fn launch(&self, kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
        let dense = offload::plan(kernel, args, options, |plan| {
            let results = allocate(plan, |dtype, shape| self.zeros(dtype, shape))?;
            self.run(kernel, plan, results.iter().map(Memory::of)).map(|()| results)
        })?;
        let ragged = || error!(Argument, "ragged or missing data cannot stay on a GPU, so its results need the host");
        dense.ok_or_else(|| offload::in_kernel(kernel, ragged()))
    }

    /// `results` has the memory for those that the plan allocates, in C order.
    fn run(&self, kernel: Kernel, plan: &Plan, mut results: impl Iterator<Item = Memory>) -> Result<()> {
        let program = self.program(kernel, plan.loop_index)?;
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
                    (Memory::of(array), plan.strides(index))
                }
            };
            Ok(Argument { memory, strides: strides.collect() })
        };
        let mut arguments = (0..plan.dtypes.len()).map(argument).collect::<Result<Vec<_>>>()?;
        let roles = Vec::from_iter(program.signature.arguments.iter().map(|argument| argument.role));
        self.separate(&mut arguments, &roles)?;
        // SAFETY: the plan has checked its operands against each other, and the caller keeps the results.
        unsafe { Job { device: self, kernel, program: &program, sizes: &plan.sizes, arguments }.run(&plan.shape) }
    }

    /// Copies each input that is also a result, since a shader cannot bind one buffer as both.
    fn separate(&self, arguments: &mut [Argument], roles: &[Role]) -> Result<()> {
        let (inputs, results) = arguments.split_at_mut(roles.partition_point(|&role| role != Role::Result));
        for input in inputs {
            if let Memory::Device { buffer, .. } = &mut input.memory
                && results
                    .iter()
                    .any(|result| matches!(&result.memory, Memory::Device { buffer: written, .. } if written == buffer))
            {
                let copy = self.allocate(buffer.size())?;
                self.copy(buffer, &copy)?;
                *buffer = copy;
            }
        }
        Ok(())
    }
}

/// An array for each result that was not passed.
fn allocate<T>(plan: &Plan, make: impl Fn(DType, &[usize]) -> Result<T>) -> Result<Vec<T>> {
    let allocated = (0..plan.dtypes.len()).filter(|&index| matches!(plan.operand(index), Operand::Allocate));
    allocated.map(|index| make(plan.dtypes[index], &Vec::from_iter(plan.result_shape(index)))).collect()
}
