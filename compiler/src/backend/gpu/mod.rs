//! Loops as compute shaders. `docs/shaders.md` has what hosts may rely on.
//!
//! A loop is scheduled once for each kind of team. Two passes then leave only the operations that every GPU does
//! alike, and one naga module serves all languages.

mod convert;
mod emit;
mod launch;
mod memory;
mod names;
mod narrow;
mod pairs;
mod schedule;
mod write;

use std::sync::Arc;

use kernelrt::DType;
use kernelrt::spec::{Language, Shader, Signature};
use rustc_hash::{FxHashMap, FxHashSet};

use self::emit::Emitter;
use self::memory::{Interface, is_buffered};
pub(crate) use self::schedule::touches_array;
use self::schedule::{Scheduled, Survey};
use super::Error;
use crate::ir::{Fault, FaultId, Function, Op, Scalar, Stmt};
use crate::optimise::pass;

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

/// An optimised loop that has no plan yet, in each language, or why not.
pub(crate) fn shaders(
    function: &Function,
    signature: &Signature,
    dtypes: &[DType],
    status: Status<'_>,
    languages: &[Language],
) -> Vec<Result<Shader, Error>> {
    let has_doubles = dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let float64 = has_doubles || has_float64(function);
    let has_constants = function.body.contains(&|stmt| {
        matches!(stmt, &Stmt::Let(value) if matches!(function.def(value).0, Op::Table(table) if is_buffered(table)))
    });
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
    let mut module = None;
    let shader = |&language: &Language| {
        obstacle(language).map_or(Ok(()), |reason| Err(Error::Unsupported(reason)))?;
        let module = module.get_or_insert_with(|| compile(function, signature, dtypes, status));
        let info = module.info.as_ref().map_err(|problem| Error::Internal(problem.clone()))?;
        let code = write::write(&module.naga, info, language).map_err(Error::Internal)?;
        let (launches, constants) = (module.launches.clone(), module.constants.clone());
        Ok(Shader { language, code, float64, scratch: module.has_scratch, launches, constants })
    };
    languages.iter().map(shader).collect()
}

struct Module {
    naga: naga::Module,
    info: Result<naga::valid::ModuleInfo, String>,
    has_scratch: bool,
    constants: Arc<[u8]>,
    launches: Vec<kernelrt::spec::Launch>,
}

fn compile(function: &Function, signature: &Signature, dtypes: &[DType], status: Status<'_>) -> Module {
    let mut interface = Interface { signature, dtypes, tables: Vec::new(), buffered: Vec::new(), shared_words: 0 };
    let mut bodies = launch::bodies(&Survey::of(function), &mut interface);
    let mut emitter = Emitter::new(&interface);
    for body in &mut bodies {
        let Scheduled { function, names, .. } = &mut body.scheduled;
        let function = pass("narrow", narrow::narrow(function, names));
        let function = pass("pairs", pairs::pairs(&function, names));
        let emitted = emitter.body(body.name, &function, names, &statuses(&function, status));
        // Launches may have entry points in common.
        let mut made = FxHashSet::default();
        for launch in &body.launches {
            for (name, pass) in launch.entry_points.iter().zip(0..).filter(|(name, _)| made.insert(*name)) {
                emitter.entry_point(name, emitted, launch.workgroup_size, pass);
            }
        }
    }
    let has_scratch = bodies.iter().any(|body| body.scheduled.has_scratch);
    let launches = bodies.into_iter().flat_map(|body| body.launches).collect();
    Module {
        info: write::validate(&emitter.module),
        naga: emitter.module,
        has_scratch,
        constants: interface.constants(),
        launches,
    }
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
