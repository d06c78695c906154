//! One call of a kernel, on one back end, with its arrays laid out in one way.

use kernelrt::spec::{Role, Signature};
use kernelrt::{Array, Error};

use crate::compiled::{Backend, Compiled};
use crate::guarded::{Guarded, Layout, POISON};
use crate::isolate::announce;
use crate::tensor::Tensor;

pub struct Caller<'a> {
    pub compiled: &'a Compiled,
    pub kernel: &'a str,
    pub signature: &'a Signature,
    /// The line of the comment that asks for the call.
    pub line: u32,
}

/// The results and then the `inout` arguments, or the error of the call.
pub type Outcome = Result<Vec<Tensor>, Error>;

#[derive(Clone, Debug)]
pub struct Way {
    pub backend: Backend,
    pub threads: usize,
    /// For each argument in turn, repeated if there are too few.
    pub layouts: Vec<Layout>,
}

impl Caller<'_> {
    /// Passes results shaped `like` these, or has the call allocate them if there are none.
    pub fn call(&self, inputs: &[Tensor], like: &[Tensor], way: &Way) -> Result<Outcome, String> {
        let shapes: Vec<_> = inputs.iter().map(|input| &input.shape).collect();
        announce(&format!("making the call on line {} with shapes {shapes:?}, {way:?}", self.line));
        let roles = || self.signature.arguments.iter().map(|argument| argument.role);
        let poisoned = |like: &Tensor| Tensor { bytes: vec![POISON; like.bytes.len()], ..like.clone() };
        if let (Backend::Browser { gpu }, Some(page)) = (way.backend, &self.compiled.page) {
            let updated = Vec::from_iter(roles().zip(0..).filter(|(role, _)| *role == Role::InOut).map(|(_, at)| at));
            let outcome = page.call(self.kernel, inputs, &Vec::from_iter(like.iter().map(poisoned)), &updated, gpu);
            let on_wasm = || self.call(inputs, like, &Way { backend: Backend::Browser { gpu: false }, ..way.clone() });
            return outcome.map_or_else(on_wasm, Ok);
        }
        let tensors = inputs.iter().cloned().chain(like.iter().map(poisoned));
        let mut arrays: Vec<_> = (tensors.zip(roles()).zip(way.layouts.iter().cycle()))
            .map(|((tensor, role), &layout)| Guarded::new(&tensor, layout, role != Role::Input))
            .collect();
        let args: Vec<_> = arrays.iter_mut().map(Guarded::arg).collect();
        let allocated = match self.compiled.call(self.kernel, &args, way.backend, way.threads) {
            Ok(allocated) => allocated,
            Err(error) => return Ok(Err(error)),
        };
        let mut outputs: Vec<_> = allocated.iter().map(tensor).collect();
        let results = arrays.split_off(inputs.len());
        let updated = arrays.into_iter().zip(roles()).filter(|(_, role)| *role == Role::InOut).map(|(array, _)| array);
        for array in results.into_iter().chain(updated) {
            outputs.push(array.into_tensor()?);
        }
        Ok(Ok(outputs))
    }
}

pub fn tensor(array: &Array) -> Tensor {
    Tensor { dtype: array.dtype(), shape: array.shape().to_vec(), bytes: array.as_bytes().to_vec(), literal: false }
}

pub fn compare(outcome: Outcome, expected: &[Tensor], exact: bool) -> Result<(), String> {
    let outputs = outcome.map_err(|error| format!("a call failed\n{:?}: {error}", error.kind()))?;
    if outputs.len() != expected.len() {
        return Err(format!("a call has {} outputs, and {} are expected", outputs.len(), expected.len()));
    }
    let differences = outputs.iter().zip(expected).map(|(output, expected)| output.difference(expected, exact));
    match differences.enumerate().find_map(|(index, difference)| Some((index, difference?))) {
        Some((index, difference)) => Err(format!("an output is wrong\nin output {index}, {difference}")),
        None => Ok(()),
    }
}
