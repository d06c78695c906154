//! Takes a program through the stages that come before the GPU's back end.

use kernelrt::spec::{Fault, Language, Signature};

use crate::backend::gpu;
use crate::check::{self, Floats};
use crate::driver::{Library, Omission, locate};
use crate::ir::{self, Function, Scalar};
use crate::program::Program;
use crate::signature::{self, Instance};
use crate::source::Sources;
use crate::{lower, optimise};

/// Gives each loop of a library, which was compiled from `program`, its shaders in those of `languages` that can
/// express it. The library lists the others among its omissions.
pub fn add_shaders(sources: &Sources, program: &Program, library: &mut Library, languages: &[Language]) {
    let exports = if languages.is_empty() { Vec::new() } else { signature::resolve(program, &mut Vec::new()) };
    library.omissions.clear();
    for (kernel_index, kernel) in library.kernels.iter_mut().enumerate() {
        let instances = exports.iter().filter(|export| export.name == kernel.name).flat_map(|export| &export.instances);
        for (loop_index, (instance, one_loop)) in instances.zip(&mut kernel.loops).enumerate() {
            let function = lower_for_gpu(program, &kernel.signature, instance);
            let mut status = |fault: &ir::Fault| status_of(locate(sources, fault), &mut one_loop.faults);
            let outcomes = gpu::shaders(&function, &kernel.signature, &instance.dtypes, &mut status, languages);
            one_loop.shaders.clear();
            for (outcome, &language) in outcomes.into_iter().zip(languages) {
                match outcome {
                    Ok(shader) => one_loop.shaders.push(shader),
                    Err(reason) => {
                        library.omissions.push(Omission { kernel: kernel_index, loop_index, language, reason })
                    }
                }
            }
        }
    }
}

/// Python's floats are float32, unless the loop needs float64 anyway.
fn lower_for_gpu(program: &Program, signature: &Signature, instance: &Instance<'_>) -> Function {
    let lowered = |floats| {
        let typed = check::check(program, signature, instance, floats, &mut Vec::new())?;
        Some(optimise::unplanned(&lower::lower(signature, instance, &typed).ok()?))
    };
    let has_doubles = instance.dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let single = if has_doubles { None } else { lowered(Floats::Single).filter(|it| !gpu::has_float64(it)) };
    single.or_else(|| lowered(Floats::Double)).expect("the loop was compiled before")
}

/// A fault's place among a loop's, counting from 1. One that only a GPU has is added.
fn status_of(fault: Fault, faults: &mut Vec<Fault>) -> u32 {
    let known = faults.iter().position(|known| *known == fault);
    faults.extend(known.is_none().then_some(fault));
    known.map_or(faults.len(), |index| index + 1) as u32
}
