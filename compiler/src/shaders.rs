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
            let mut status_of = numbering(&mut one_loop.faults);
            let mut status = |fault: &ir::Fault| status_of(locate(sources, fault));
            let mut outcomes = Vec::new();
            for (function, languages) in versions(sources, program, &kernel.signature, instance, languages) {
                let shaders = match function {
                    Ok(function) => backend(&function, &kernel.signature, &instance.dtypes, &mut status, &languages),
                    Err(reason) => languages.iter().map(|_| Err(Error::Unsupported(reason.clone()))).collect(),
                };
                outcomes.extend(shaders.into_iter().zip(languages));
            }
            outcomes.sort_by_key(|(_, language)| languages.iter().position(|wanted| wanted == language));
            one_loop.shaders.clear();
            for (outcome, language) in outcomes {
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

/// What a loop is in each of some languages, or why it is left out. Python's floats are float64 in SPIR-V, and float32 in
/// the languages that lack that.
fn versions(
    sources: &Sources,
    program: &Program,
    signature: &Signature,
    instance: &Instance<'_>,
    languages: &[Language],
) -> Vec<(Result<Function, String>, Vec<Language>)> {
    let lowered = |floats, doubts: &mut Vec<Diagnostic>| {
        let typed = check::check(program, signature, instance, floats, lower::evaluate, doubts)?;
        Some(optimise::unplanned(&lower::lower(signature, instance, &typed).ok()?))
    };
    let double = lowered(Floats::Double, &mut Vec::new()).expect("the loop was compiled before");
    let has_doubles = instance.dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let (wide, narrow): (Vec<Language>, Vec<Language>) = languages.iter().partition(|&&it| it == Language::Spirv);
    let mut doubts = Vec::new();
    let has_choice = !has_doubles && !narrow.is_empty() && gpu::has_float64(&double);
    let Some(single) =
        has_choice.then(|| lowered(Floats::Single, &mut doubts)).flatten().filter(|it| !gpu::has_float64(it))
    else {
        return vec![(Ok(double), languages.to_vec())];
    };
    let reason = doubts.first().map(|doubt| {
        let (line, _) = sources.position(sources.original(doubt.span));
        format!("it has no float64, and on line {line} {}", doubt.message)
    });
    vec![(Ok(double), wide), (reason.map_or(Ok(single), Err), narrow)]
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
