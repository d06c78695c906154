//! Takes a program through the stages that come before the GPU's back end.

use kernelrt::DType;
use kernelrt::spec::{Fault, Language, Shader, Signature};
use rustc_hash::FxHashMap;

use crate::array;
use crate::backend::{Error, gpu};
use crate::check::{self, Floats};
use crate::diagnostic::Diagnostic;
use crate::driver::{Library, Omission, locate};
use crate::ir::{self, Function, Scalar};
use crate::program::Program;
use crate::signature::{self, Instance};
use crate::source::Sources;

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
    library.serial_loops.clear();
    for (kernel_index, kernel) in library.kernels.iter_mut().enumerate() {
        let instances = exports.get(&*kernel.name).copied().into_iter().flatten();
        for (loop_index, (instance, one_loop)) in instances.zip(&mut kernel.loops).enumerate() {
            let mut signature = kernel.signature.of_shaders();
            let mut status_of = numbering(&mut one_loop.faults);
            let mut status = |fault: &ir::Fault| status_of(locate(sources, fault));
            let Versions { usual, precise, doubt } = versions(sources, program, &signature, instance);
            // Sums are stored after all scratch memory is claimed, so a launch that lacks some can be repeated.
            signature.arguments.iter_mut().zip(&kernel.signature.arguments).for_each(|(new, old)| new.role = old.role);
            let mut write =
                |function, languages| backend(function, &signature, &instance.dtypes, &mut status, languages);
            let mut outcomes =
                Vec::from_iter(write(&usual, languages).into_iter().zip(languages).map(|it| (it, false)));
            if let Some(precise) = precise.as_ref().filter(|_| languages.contains(&Language::Spirv)) {
                outcomes
                    .extend(write(precise, &[Language::Spirv]).into_iter().map(|it| ((it, &Language::Spirv), true)));
            }
            (one_loop.shaders, one_loop.precise) = (Vec::new(), None);
            for ((outcome, &language), is_precise) in outcomes {
                match outcome {
                    Ok(shader) if is_precise => one_loop.precise = Some(shader),
                    Ok(shader) => one_loop.shaders.push(shader),
                    Err(Error::Unsupported(_)) if is_precise => {}
                    Err(Error::Unsupported(reason)) => {
                        let reason = doubt.clone().filter(|_| language != Language::Spirv).unwrap_or(reason);
                        library.omissions.push(Omission { kernel: kernel_index, loop_index, language, reason })
                    }
                    Err(fault) => {
                        let message = format!("cannot write a shader for `{}`: {fault}", kernel.name);
                        errors.push(Diagnostic::error(instance.kernel.name.span, message));
                    }
                }
            }
            if !one_loop.shaders.is_empty() {
                library.serial_loops.insert((kernel_index, loop_index), gpu::serial_loops(&usual));
            }
        }
    }
    errors.dedup_by_key(|error| error.span);
    errors
}

/// A loop as the GPU's back end takes it.
struct Versions {
    /// With Python's floats as float32, unless the loop needs float64 anyway.
    usual: Function,
    /// With them as float64, if that is not the usual one.
    precise: Option<Function>,
    /// Why float32 would not do for them, if that is all that needs float64.
    doubt: Option<String>,
}

fn versions(sources: &Sources, program: &Program, signature: &Signature, instance: &Instance<'_>) -> Versions {
    let lowered = |floats, doubts: &mut Vec<Diagnostic>| prepared(program, signature, instance, floats, doubts);
    let double = lowered(Floats::Double, &mut Vec::new()).expect("the loop was compiled before");
    let has_doubles = instance.dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let (mut doubts, has_choice) = (Vec::new(), !has_doubles && gpu::has_float64(&double));
    let single = has_choice.then(|| lowered(Floats::Single, &mut doubts)).flatten().filter(|it| !gpu::has_float64(it));
    match (single, doubts.first()) {
        (Some(single), None) => Versions { usual: single, precise: Some(double), doubt: None },
        (single, doubt) => {
            let doubt = single.and(doubt).map(|doubt| {
                let (line, _) = sources.position(sources.original(doubt.span));
                format!("it has no float64, and on line {line} {}", doubt.message)
            });
            Versions { usual: double, precise: None, doubt }
        }
    }
}

/// A loop as the GPU's back end takes it, unless it has errors with such floats.
pub(crate) fn prepared(
    program: &Program,
    signature: &Signature,
    instance: &Instance<'_>,
    floats: Floats,
    doubts: &mut Vec<Diagnostic>,
) -> Option<Function> {
    let typed = check::check(program, signature, instance, floats, true, array::evaluate, doubts)?;
    let block = instance.derived.as_ref().and_then(|derived| derived.block(signature));
    Some(gpu::prepare(array::simplify(array::build(signature, instance, &typed).ok()?), block))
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
