//! Takes a program through the stages that come before the GPU's back end.

use kernelrt::DType;
use kernelrt::spec::{Fault, Language, Shader, Signature};
use rustc_hash::FxHashMap;

use crate::backend::{Error, gpu};
use crate::check::{self, Floats};
use crate::diagnostic::Diagnostic;
use crate::driver::{Library, Omission, locate};
use crate::ir::{self, Function, Scalar};
use crate::program::Program;
use crate::signature::{self, Instance};
use crate::source::Sources;
use crate::{lower, optimise};

/// Gives each loop of a library, which was compiled from `program`, its shaders in those of `languages` that can
/// express it. The library lists the others among its omissions. The errors are the compiler's own faults.
#[must_use]
pub fn add_shaders(
    sources: &Sources,
    program: &Program,
    library: &mut Library,
    languages: &[Language],
) -> Vec<Diagnostic> {
    add_with(sources, program, library, languages, gpu::shaders)
}

type Backend =
    fn(&Function, &Signature, &[DType], &mut dyn FnMut(&ir::Fault) -> u32, &[Language]) -> Vec<Result<Shader, Error>>;

fn add_with(
    sources: &Sources,
    program: &Program,
    library: &mut Library,
    languages: &[Language],
    backend: Backend,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let exports = if languages.is_empty() { Vec::new() } else { signature::resolve(program, &mut Vec::new()) };
    let exports: FxHashMap<&str, _> = exports.iter().map(|export| (&*export.name, &export.instances)).collect();
    library.omissions.clear();
    for (kernel_index, kernel) in library.kernels.iter_mut().enumerate() {
        let instances = exports.get(&*kernel.name).copied().into_iter().flatten();
        for (loop_index, (instance, one_loop)) in instances.zip(&mut kernel.loops).enumerate() {
            let function = lower_for_gpu(program, &kernel.signature, instance);
            let mut status_of = numbering(&mut one_loop.faults);
            let mut status = |fault: &ir::Fault| status_of(locate(sources, fault));
            let outcomes = backend(&function, &kernel.signature, &instance.dtypes, &mut status, languages);
            one_loop.shaders.clear();
            for (outcome, &language) in outcomes.into_iter().zip(languages) {
                match outcome {
                    Ok(shader) => one_loop.shaders.push(shader),
                    Err(Error::Unsupported(reason)) => {
                        library.omissions.push(Omission { kernel: kernel_index, loop_index, language, reason })
                    }
                    Err(fault) => {
                        let message = format!("cannot write a shader for `{}`: {fault}", kernel.name);
                        errors.push(Diagnostic::error(instance.kernel.name.span, message));
                    }
                }
            }
        }
    }
    errors.dedup_by_key(|error| error.span);
    errors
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

/// Gives a fault's place among a loop's, counting from 1. One that only a GPU has is added.
fn numbering(faults: &mut Vec<Fault>) -> impl FnMut(Fault) -> u32 {
    let mut statuses: FxHashMap<Fault, u32> = FxHashMap::default();
    faults.iter().zip(1..).for_each(|(fault, status)| _ = statuses.entry(fault.clone()).or_insert(status));
    move |fault| {
        *statuses.entry(fault).or_insert_with_key(|fault| {
            faults.push(fault.clone());
            faults.len() as u32
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_the_back_end_is_an_error_and_no_omission() {
        let (mut sources, text) = (Sources::default(), "\nkernel f[T: float](x: T) -> T:\n    return x\n");
        let program = Program::load(&mut sources, "k.k".as_ref(), &mut |_| Ok(text.into())).unwrap();
        let mut library = crate::compile(&sources, &program, None).0.unwrap();
        let faulty: Backend = |_, _, _, _, _| vec![Err(Error::Internal("it is invalid".into()))];
        let errors = add_with(&sources, &program, &mut library, &[Language::Spirv], faulty);
        assert_eq!((errors.len(), &library.omissions[..]), (1, &[][..]));
        let said = errors[0].render(&sources, false);
        let parts = ["error: cannot write a shader for `f`", "it is invalid", "k.k:2:8"];
        assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    }
}
