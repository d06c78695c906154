//! Loops as compute shaders. `docs/shaders.md` has what hosts may rely on.
//!
//! A loop is scheduled once for each kind of team. Two passes then leave only the operations that every GPU does
//! alike, and naga writes each language. Only SPIR-V uses subgroups.

mod convert;
mod emit;
mod launch;
mod memory;
mod names;
mod narrow;
mod pairs;
mod prepare;
mod running;
mod schedule;
#[cfg(test)]
mod tests;
mod write;

use std::cell::{LazyCell, OnceCell};

use kernelrt::DType;
use kernelrt::spec::{Language, Shader, Signature};
use rustc_hash::FxHashMap;

use self::emit::Emitter;
use self::launch::Body;
use self::memory::Interface;
pub(crate) use self::prepare::prepare;
use self::schedule::{Scheduled, Survey};
use super::Error;
use crate::ir::{Fault, FaultId, Function, Op, Scalar, Stmt};
use crate::optimise::pass;
use crate::source::Span;

/// How deep branches and loops may nest. Scheduling adds some to WGSL's limit of 127, which counts each twice, to
/// Clang's of 256, and to SPIR-V's of 1,023.
fn most_nesting(language: Language) -> usize {
    match language {
        Language::Wgsl => 60,
        Language::Metal => 240,
        Language::Spirv => 1000,
    }
}

/// The status that a shader sets for a fault.
type Status<'a> = &'a mut dyn FnMut(&Fault) -> u32;

/// A [prepared](prepare) loop in each language, or why not.
pub(crate) fn shaders(
    function: &Function,
    signature: &Signature,
    dtypes: &[DType],
    status: Status<'_>,
    languages: &[Language],
) -> Vec<Result<Shader, Error>> {
    let has_doubles = dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let float64 = has_doubles || has_float64(function);
    let has_constants = function
        .body
        .contains(&|stmt| matches!(stmt, &Stmt::Let(value) if matches!(function.def(value).0, Op::Table(_))));
    let obstacle = |language| match language {
        _ if function.prints() => Some("the kernel prints".into()),
        Language::Wgsl | Language::Metal if has_doubles => Some("it has no float64".to_string()),
        Language::Wgsl | Language::Metal if float64 => Some("it has no float64, which the body computes in".into()),
        _ if function.body.nesting() > most_nesting(language) => {
            Some(format!("branches and loops nest more than {} deep", most_nesting(language)))
        }
        Language::Metal if !write::fits_metal(dtypes.len() + usize::from(has_constants)) => {
            Some("it has too few buffers".into())
        }
        _ => None,
    };
    let (survey, mut modules) = (LazyCell::new(|| Survey::of(function)), FxHashMap::default());
    let schedule = LazyCell::new(|| scheduled(&survey, signature, dtypes));
    let constants = OnceCell::new();
    let shader = |&language: &Language| {
        obstacle(language).map_or(Ok(()), |reason| Err(Error::Unsupported(reason)))?;
        let (interface, bodies) = &*schedule;
        let has_subgroups = language == Language::Spirv && bodies.iter().any(Body::can_use_subgroups);
        let module = modules.entry(has_subgroups).or_insert_with(|| emit(interface, bodies, has_subgroups, status));
        let (module, info) = module.as_ref().map_err(|problem| Error::Internal(problem.clone()))?;
        let code = write::write(module, info, language).map_err(Error::Internal)?;
        let launches = bodies.iter().flat_map(|body| body.launches.clone()).collect();
        let constants = constants.get_or_init(|| interface.constants()).clone();
        Ok(Shader { language, code, float64, scratch: survey.may_ask(), launches, constants })
    };
    languages.iter().map(shader).collect()
}

fn emit(
    interface: &Interface<'_>,
    bodies: &[Body],
    has_subgroups: bool,
    status: Status<'_>,
) -> Result<(naga::Module, naga::valid::ModuleInfo), String> {
    let mut emitter = Emitter::new(interface, has_subgroups);
    for Body { name, scheduled: Scheduled { function, names, .. }, launches } in bodies {
        let emitted = emitter.body(name, function, names, &statuses(function, status));
        for launch in launches {
            emitter.entry_point(&launch.entry_points[0], emitted, launch.workgroup_size);
        }
    }
    write::validate(&emitter.module).map(|info| (emitter.module, info))
}

/// What one invocation of each team does, in the operations that every GPU has.
fn scheduled<'s>(survey: &Survey<'_>, signature: &'s Signature, dtypes: &'s [DType]) -> (Interface<'s>, Vec<Body>) {
    let mut interface = Interface::new(signature, dtypes, survey.accumulated());
    let mut bodies = launch::bodies(survey, &mut interface);
    for Scheduled { function, names, .. } in bodies.iter_mut().map(|body| &mut body.scheduled) {
        *function = pass("narrow", narrow::narrow(function, names));
        *function = pass("pairs", pairs::pairs(function, names));
    }
    (interface, bodies)
}

/// The loops through arrays that one invocation runs, with no team to share them or any around or inside them, in
/// the order of the source.
pub(crate) fn serial_loops(function: &Function) -> Vec<Span> {
    let survey = Survey::of(function);
    let mut spans = survey.outer.map_or(Vec::new(), |outer| survey.recurrences(&outer.body.stmts));
    spans.sort();
    spans.dedup();
    spans
}

fn statuses(function: &Function, status: Status<'_>) -> FxHashMap<FaultId, u32> {
    let mut statuses = FxHashMap::default();
    function.body.walk(&mut |stmt| {
        let Stmt::Check(check) = stmt else { return };
        statuses.entry(check.fault).or_insert_with(|| status(function.fault(check.fault)));
    });
    statuses
}

pub(crate) fn has_float64(function: &Function) -> bool {
    function.body.contains(&|stmt| {
        stmt.results().iter().chain(&stmt.operands(function)).any(|&value| function.ty(value).scalar == Scalar::F64)
    })
}
