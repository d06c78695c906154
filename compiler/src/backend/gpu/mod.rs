//! Loops as compute shaders. `docs/shaders.md` has what hosts may rely on.
//!
//! A loop is lowered again, with Python's floats as float32, and scheduled once for each kind of team. Two passes then
//! leave only the operations that every GPU does alike, and one naga module serves all languages.

mod convert;
mod emit;
mod launch;
mod memory;
mod names;
mod narrow;
mod pairs;
mod schedule;
mod write;

use std::fmt;

use kernelrt::spec::{Fault, Language, Shader, Signature};
use rustc_hash::{FxHashMap, FxHashSet};

use self::emit::Emitter;
use self::memory::Interface;
pub(crate) use self::schedule::touches_array;
use self::schedule::{Scheduled, Survey};
use crate::check::{self, Floats};
use crate::driver::{Library, locate};
use crate::ir::{FaultId, Function, Region, Scalar, Stmt};
use crate::lower;
use crate::optimise::{pass, unplanned};
use crate::program::Program;
use crate::signature::{self, Instance};
use crate::source::Sources;

/// How deep branches and loops may nest. WGSL's limit of 127 counts each twice, and scheduling adds some.
const WGSL_NESTING: usize = 60;

/// A language that one loop has no shader in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    /// Indices into the library's kernels, and into that kernel's loops.
    pub kernel: usize,
    pub loop_index: usize,
    pub language: Language,
    pub reason: String,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no {}, because {}", self.language.name(), self.reason)
    }
}

/// Gives each loop of a library, which was compiled from `program`, its shaders in those of `languages` that can
/// express it. The library lists the others among its omissions.
pub fn add_shaders(sources: &Sources, program: &Program, library: &mut Library, languages: &[Language]) {
    let exports = if languages.is_empty() { Vec::new() } else { signature::resolve(program, &mut Vec::new()) };
    let mut omissions = Vec::new();
    for (kernel_index, kernel) in library.kernels.iter_mut().enumerate() {
        let instances = exports.iter().filter(|export| export.name == kernel.name).flat_map(|export| &export.instances);
        for (loop_index, (instance, one_loop)) in instances.zip(&mut kernel.loops).enumerate() {
            let outcomes = shaders(sources, program, &kernel.signature, instance, &mut one_loop.faults, languages);
            one_loop.shaders.clear();
            for (outcome, &language) in outcomes.into_iter().zip(languages) {
                match outcome {
                    Ok(shader) => one_loop.shaders.push(shader),
                    Err(reason) => omissions.push(Omission { kernel: kernel_index, loop_index, language, reason }),
                }
            }
        }
    }
    library.omissions = omissions;
}

/// One loop in each language, or why not. The faults that only a GPU has are added to `faults`.
fn shaders(
    sources: &Sources,
    program: &Program,
    signature: &Signature,
    instance: &Instance<'_>,
    faults: &mut Vec<Fault>,
    languages: &[Language],
) -> Vec<Result<Shader, String>> {
    let lowered = |floats| {
        let typed = check::check(program, signature, instance, floats, &mut Vec::new())?;
        Some(unplanned(&lower::lower(program, signature, instance, &typed).ok()?))
    };
    let has_doubles = instance.dtypes.iter().any(|&dtype| Scalar::of(dtype) == Scalar::F64);
    let single = if has_doubles { None } else { lowered(Floats::Single).filter(|function| !has_float64(function)) };
    let function = single.or_else(|| lowered(Floats::Double)).expect("the loop was compiled before");
    let float64 = has_doubles || has_float64(&function);
    let obstacle = |language| match language {
        Language::Wgsl | Language::Metal if has_doubles => Some("it has no float64".to_string()),
        Language::Wgsl | Language::Metal if float64 => Some("it has no float64, which the body computes in".into()),
        Language::Wgsl if nesting(&function.body) > WGSL_NESTING => {
            Some(format!("branches and loops nest more than {WGSL_NESTING} deep"))
        }
        Language::Metal if !write::fits_metal(instance.dtypes.len()) => Some("it has too few buffers".into()),
        _ => None,
    };
    let mut module = None;
    let shader = |&language: &Language| {
        obstacle(language).map_or(Ok(()), Err)?;
        let module = module.get_or_insert_with(|| compile(sources, signature, instance, &function, faults));
        let own_fault = |problem: &String| format!("of a fault in kernelc: {problem}");
        let info = module.info.as_ref().map_err(own_fault)?;
        let code = write::write(&module.naga, info, language).map_err(|problem| own_fault(&problem))?;
        Ok(Shader { language, code, float64, scratch: module.has_scratch, launches: module.launches.clone() })
    };
    languages.iter().map(shader).collect()
}

struct Module {
    naga: naga::Module,
    info: Result<naga::valid::ModuleInfo, String>,
    has_scratch: bool,
    launches: Vec<kernelrt::spec::Launch>,
}

fn compile(
    sources: &Sources,
    signature: &Signature,
    instance: &Instance<'_>,
    function: &Function,
    faults: &mut Vec<Fault>,
) -> Module {
    let mut interface = Interface { signature, dtypes: &instance.dtypes, tables: Vec::new(), shared_words: 0 };
    let mut bodies = launch::bodies(&Survey::of(function), &mut interface);
    let mut emitter = Emitter::new(&interface);
    for body in &mut bodies {
        let Scheduled { function, names, .. } = &mut body.scheduled;
        let function = pass("narrow", narrow::narrow(function, names));
        let function = pass("pairs", pairs::pairs(&function, names));
        let emitted = emitter.body(body.name, &function, names, &statuses(sources, &function, faults));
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
    Module { info: write::validate(&emitter.module), naga: emitter.module, has_scratch, launches }
}

/// The status that each check of a function sets: its fault's place in `faults`, counting from 1. New ones are added.
fn statuses(sources: &Sources, function: &Function, faults: &mut Vec<Fault>) -> FxHashMap<FaultId, u32> {
    let mut statuses = FxHashMap::default();
    function.body.walk(&mut |stmt| {
        let Stmt::Check(check) = stmt else { return };
        statuses.entry(check.fault).or_insert_with(|| {
            let fault = locate(sources, function.fault(check.fault));
            let known = faults.iter().position(|known| *known == fault);
            faults.extend(known.is_none().then_some(fault));
            known.map_or(faults.len(), |index| index + 1) as u32
        });
    });
    statuses
}

fn has_float64(function: &Function) -> bool {
    function.body.contains(&|stmt| {
        stmt.results().iter().chain(&stmt.operands(function)).any(|&value| function.ty(value).scalar == Scalar::F64)
    })
}

fn nesting(region: &Region) -> usize {
    region.stmts.iter().flat_map(Stmt::regions).map(|inner| 1 + nesting(inner)).max().unwrap_or(0)
}
