//! Runs kernels in this process: on the interpreter, and in every variant that this CPU has.

use kernelc::{Library, Loaded};
use kernelrt::Options;
use kernelrt::abi::Variant;

use super::{Backend, Result, Runner};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::isolate::announce;

pub fn interpreters(compiled: &Compiled) -> Result<[Backend; 2]> {
    let unoptimised = kernelc::compile_unoptimised(&compiled.sources, &compiled.program).ok_or("it has errors")?;
    Ok([
        Backend::new("the interpreter, unoptimised", Loaded::interpreted("test", unoptimised)?),
        Backend::new("the interpreter", compiled.interpreted()?),
    ])
}

pub fn variants(compiled: &Compiled) -> Result<Vec<Backend>> {
    supported().into_iter().map(|variant| Ok(Backend::new(variant.name(), load(&compiled.library, variant)?))).collect()
}

pub fn supported() -> Vec<Variant> {
    Variant::ALL.into_iter().filter(|variant| variant.is_supported()).collect()
}

pub fn load(library: &Library, variant: Variant) -> Result<Loaded> {
    announce(&format!("generating code for {}", variant.name()));
    let backend = match variant {
        Variant::Baseline => kernelrt::Backend::Baseline,
        Variant::AvxFma => kernelrt::Backend::Cranelift,
        Variant::Avx2 => kernelrt::Backend::Avx2,
        Variant::Avx512 => kernelrt::Backend::Avx512,
    };
    Ok(Loaded::compiled("test", library, backend)?)
}

impl Runner for Loaded {
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        call.with_arrays(|args| self.call(&call.kernel.name, args, Options::new().threads(call.threads))).map(Some)
    }
}
