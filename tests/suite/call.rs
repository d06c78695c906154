//! One call of a kernel, with its arrays laid out in one way.

use kernelrt::spec::{self, Role};
use kernelrt::{Arg, Array, Error};

use crate::backend::{Backend, Result};
use crate::guarded::{Guarded, Layout, POISON};
use crate::isolate::announce;
use crate::tensor::{Tensor, Tolerance};

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub kernel: &'a spec::Kernel,
    /// The line of the comment that asks for the call.
    pub line: u32,
    pub inputs: &'a [Tensor],
    /// Results are passed in the shapes of these. The call allocates them if there are none.
    pub like: &'a [Tensor],
    /// For each argument in turn, repeated if there are too few.
    pub layouts: &'a [Layout],
    pub threads: usize,
}

/// The results and then the `inout` arguments, or the error of the call.
pub type Outcome = std::result::Result<Vec<Tensor>, Error>;

impl<'a> Call<'a> {
    pub fn new(kernel: &'a spec::Kernel, line: u32) -> Call<'a> {
        Call { kernel, line, inputs: &[], like: &[], layouts: &[Layout::Dense], threads: 1 }
    }

    /// None if the back end rightly cannot run the loop.
    pub fn on(&self, backend: &Backend) -> Result<Option<Outcome>> {
        let Call { line, layouts, threads, .. } = self;
        let (name, shapes) = (&backend.name, Vec::from_iter(self.inputs.iter().map(|input| &input.shape)));
        announce(&format!("making the call on line {line} on {name}: {shapes:?}, {layouts:?}, {threads} threads"));
        backend.runner.run(self)
    }

    /// Requires these outputs, if the back end runs the loop.
    pub fn expect(&self, backend: &Backend, outputs: &[Tensor], exact: bool) -> Result<()> {
        let tolerance = Tolerance { exact, on_gpu: backend.runner.is_gpu() };
        self.on(backend)?.map_or(Ok(()), |outcome| compare(outcome, outputs, tolerance))
    }

    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.kernel.signature.arguments.iter().map(|argument| argument.role)
    }

    /// The results that are passed, before they are written.
    pub fn results(&self) -> impl Iterator<Item = Tensor> {
        self.like.iter().map(|like| Tensor { bytes: vec![POISON; like.bytes.len()], ..like.clone() })
    }

    /// Lays the arguments out for `run`, and collects what it wrote.
    pub fn with_arrays(&self, run: impl FnOnce(&[Arg]) -> kernelrt::Result<Vec<Array>>) -> Result<Outcome> {
        let tensors = self.inputs.iter().cloned().chain(self.results());
        let mut arrays: Vec<_> = (tensors.zip(self.roles()).zip(self.layouts.iter().cycle()))
            .map(|((tensor, role), &layout)| Guarded::new(&tensor, layout, role != Role::Input))
            .collect();
        let mut outputs: Vec<_> = match run(&Vec::from_iter(arrays.iter_mut().map(Guarded::arg))) {
            Ok(allocated) => allocated.iter().map(Tensor::from).collect(),
            Err(error) => return Ok(Err(error)),
        };
        let results = arrays.split_off(self.inputs.len());
        let updated = arrays.into_iter().zip(self.roles()).filter(|(_, role)| *role == Role::InOut);
        for array in results.into_iter().chain(updated.map(|(array, _)| array)) {
            outputs.push(array.into_tensor()?);
        }
        Ok(Ok(outputs))
    }
}

pub fn compare(outcome: Outcome, expected: &[Tensor], tolerance: Tolerance) -> Result<()> {
    let outputs = outcome.map_err(|error| format!("a call failed\n{:?}: {error}", error.kind()))?;
    if outputs.len() != expected.len() {
        return Err(format!("a call has {} outputs, and {} are expected", outputs.len(), expected.len()).into());
    }
    let differences = outputs.iter().zip(expected).map(|(output, expected)| output.difference(expected, tolerance));
    match differences.enumerate().find_map(|(index, difference)| Some((index, difference?))) {
        Some((index, difference)) => Err(format!("an output is wrong\nin output {index}, {difference}").into()),
        None => Ok(()),
    }
}
