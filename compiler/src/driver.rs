//! Takes a program through the stages that every target shares.

use std::fmt;

use kernelrt::abi::Variant;
use kernelrt::spec::{self, Language};

use crate::check::{self, Floats, tree};
use crate::diagnostic::{Diagnostic, Severity};
use crate::ir::{Function, Region, Stmt, TYPICAL_LENGTH};
use crate::policy::Policy;
use crate::program::Program;
use crate::remark::Remark;
use crate::signature::{self, Export, Instance};
use crate::source::Sources;
use crate::target::Target;
use crate::{array, backend, legalise};

/// A program's kernels, ready for a back end.
#[derive(Clone)]
pub struct Library {
    /// Those that the source has, and then the sizers of some.
    pub kernels: Vec<spec::Kernel>,
    /// For each kernel, each of its loops in the array stage.
    pub functions: Vec<Vec<Function>>,
    /// The shaders that were asked for and could not be made.
    pub omissions: Vec<Omission>,
    /// The variants to compile, as far as the target has them.
    pub variants: Vec<Variant>,
    /// For each kernel and loop that has shaders, what in it one invocation runs.
    pub(crate) serial_loops: std::collections::BTreeMap<(usize, usize), Vec<crate::source::Span>>,
    /// For each kernel, the default of each parameter.
    pub(crate) defaults: Vec<Vec<Option<serde_json::Value>>>,
}

impl Library {
    /// Those that a target gets, slowest first.
    pub fn variants_for(&self, target: &target_lexicon::Triple) -> Vec<Variant> {
        backend::variants(target).iter().copied().filter(|variant| self.variants.contains(variant)).collect()
    }

    /// The kernels that callers see.
    pub fn exported(&self) -> &[spec::Kernel] {
        &self.kernels[..self.kernels.partition_point(|kernel| !kernel.name.ends_with(spec::SIZER))]
    }

    /// The position of a kernel's sizer.
    pub(crate) fn sizer_of(&self, kernel: &str) -> Option<usize> {
        self.kernels.iter().rposition(|it| it.name.strip_suffix(spec::SIZER) == Some(kernel))
    }
}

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

/// Gives each kernel the results that its body returns, as a bare `@kernel` has them. False if it is not elementwise.
pub fn infer_results(program: &mut Program) -> Result<bool, Vec<Diagnostic>> {
    check::infer_results(program, array::evaluate)
}

/// Describes the parameters and results of each kernel, as a bare `@kernel` of whole arrays has them.
pub fn infer_signatures(program: &Program) -> Result<serde_json::Value, Vec<Diagnostic>> {
    program.kernels().iter().map(|kernel| check::infer_signature(program, array::evaluate, kernel)).collect()
}

/// Compiles every kernel, or `only` one. There is no library if any diagnostic is an error.
pub fn compile(sources: &Sources, program: &Program, only: Option<&str>) -> (Option<Library>, Vec<Diagnostic>) {
    compile_with(sources, program, only, Policy::Cheapest)
}

/// For tests: the same, with schedules that are chosen in another way.
pub fn compile_with(
    sources: &Sources,
    program: &Program,
    only: Option<&str>,
    policy: Policy,
) -> (Option<Library>, Vec<Diagnostic>) {
    library(sources, program, only, |mut function| {
        function.policy = policy;
        array::simplify(function)
    })
}

/// For tests: a library that has every check, stage and loop as it was first built. Only the interpreter runs it.
pub fn compile_unoptimised(sources: &Sources, program: &Program) -> Option<Library> {
    // Which totals are reassociated is part of the meaning, and the passes decide it.
    let meant = |function: Function| if function.reassociates { array::simplify(function) } else { function };
    library(sources, program, None, meant).0
}

/// What the passes do with one loop of a library for the commonest CPU, which has AVX2. They are in source order.
pub fn remarks(function: &Function) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for remark in legalise::vector_code(function, Target::Avx2).remarks {
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }
    remarks.sort_by_key(|remark| (remark.span.file, remark.span.start));
    remarks
}

fn library(
    sources: &Sources,
    program: &Program,
    only: Option<&str>,
    simplify: impl Fn(Function) -> Function,
) -> (Option<Library>, Vec<Diagnostic>) {
    let mut library = Library {
        kernels: vec![],
        functions: vec![],
        omissions: vec![],
        variants: Variant::ALL.into(),
        serial_loops: [].into(),
        defaults: vec![],
    };
    let mut add = |export: &Export<'_>, instance: &Instance<'_>, function| {
        if library.kernels.last().is_none_or(|kernel| kernel.name != export.name) {
            let (name, doc, signature) = (export.name.clone(), export.doc.clone(), export.signature.clone());
            library.kernels.push(spec::Kernel { name, doc, signature, loops: vec![] });
            library.functions.push(vec![]);
            let own = instance.kernel.parameters.iter().filter(|_| instance.derived.is_none());
            let defaults = own.map(|it| it.default.as_ref()?.literal()).chain(std::iter::repeat(None));
            let parameters = export.signature.arguments.iter().filter(|it| it.role != spec::Role::Result);
            library.defaults.push(defaults.take(parameters.count()).collect());
        }
        let function = simplify(function);
        let last = library.kernels.len() - 1;
        library.kernels[last].loops.push(describe(sources, instance, &function));
        library.functions[last].push(function);
    };
    let diagnostics = each_loop(program, only, |export, instance, _, function| add(export, instance, function));
    if has_errors(&diagnostics) {
        return (None, diagnostics);
    }
    let exports = signature::resolve(program, &mut Vec::new());
    for sizer in exports.iter().filter(|it| only.is_none_or(|name| name == it.name)).filter_map(Export::sizer) {
        let mut functions = Vec::new();
        if !has_errors(&each_loop_of(program, &sizer, |_, _, _, function| functions.push(function))) {
            sizer.instances.iter().zip(functions).for_each(|(instance, function)| add(&sizer, instance, function));
        }
    }
    (Some(library), diagnostics)
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Checks each loop and builds its array stage, and hands over those that have no error. Diagnostics come back in source order.
pub(crate) fn each_loop(
    program: &Program,
    only: Option<&str>,
    mut take: impl FnMut(&Export<'_>, &Instance<'_>, &tree::Kernel, Function),
) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let exports = signature::resolve(program, &mut diagnostics);
    check::check_constants(program, array::evaluate, &mut diagnostics);
    for export in exports.iter().filter(|export| only.is_none_or(|name| name == export.name)) {
        diagnostics.extend(each_loop_of(program, export, &mut take));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
    diagnostics
}

/// The same for the kernels of one name.
pub(crate) fn each_loop_of(
    program: &Program,
    export: &Export<'_>,
    mut take: impl FnMut(&Export<'_>, &Instance<'_>, &tree::Kernel, Function),
) -> Vec<Diagnostic> {
    let mut found: Vec<(Diagnostic, Vec<&Instance<'_>>)> = Vec::new();
    for instance in &export.instances {
        let mut own = Vec::new();
        if let Some(typed) =
            check::check(program, &export.signature, instance, Floats::Double, false, array::evaluate, &mut own)
        {
            match array::build(&export.signature, instance, &typed) {
                Ok(function) => take(export, instance, &typed, function),
                Err(errors) => own.extend(errors),
            }
        }
        for diagnostic in own {
            match found
                .iter_mut()
                .find(|(known, _)| (known.span, known.severity) == (diagnostic.span, diagnostic.severity))
            {
                Some((_, instances)) if instances.last().is_some_and(|&last| std::ptr::eq(last, instance)) => {}
                Some((_, instances)) => instances.push(instance),
                None => found.push((diagnostic, vec![instance])),
            }
        }
    }
    found.into_iter().map(|(diagnostic, instances)| with_dtypes(diagnostic, &instances, export)).collect()
}

/// Says which loops of a generic kernel a diagnostic is about, unless it is all of them.
fn with_dtypes(diagnostic: Diagnostic, instances: &[&Instance<'_>], export: &Export<'_>) -> Diagnostic {
    let first = instances[0];
    let siblings = export.instances.iter().filter(|instance| std::ptr::eq(instance.kernel, first.kernel)).count();
    let names_a_dtype = first.variables.iter().any(|(_, dtype)| diagnostic.message.contains(dtype.name()));
    if first.variables.is_empty() || (instances.len() == siblings && !names_a_dtype) {
        return diagnostic;
    }
    let choices: Vec<String> = first.variables.iter().map(|(name, dtype)| format!("`{name}` is {dtype}")).collect();
    let others = match instances.len() - 1 {
        0 => String::new(),
        1 => ", and in 1 other loop".into(),
        n => format!(", and in {n} other loops"),
    };
    diagnostic.note(format!("in `{}`, where {}{others}", export.name, choices.join(" and ")))
}

fn describe(sources: &Sources, instance: &Instance<'_>, function: &Function) -> spec::Loop {
    let mut cost = 0;
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if it.kind.is_outer => cost += element_cost(function, &it.body),
        _ => {}
    });
    spec::Loop {
        dtypes: instance.dtypes.clone(),
        cost: if function.prints() { 0 } else { cost.max(1) },
        faults: function.faults.iter().map(|fault| locate(sources, fault)).collect(),
        shaders: vec![],
        precise: None,
    }
}

/// A fault as the dispatch table has it.
pub(crate) fn locate(sources: &Sources, fault: &crate::ir::Fault) -> spec::Fault {
    let span = sources.original(fault.span);
    let ((line, column), file) = (sources.position(span), sources.file(span.file).name.clone());
    spec::Fault { kind: fault.kind, message: fault.message.clone(), file, line, column }
}

/// The slots for each element. The runtime counts the turns of the outermost loops over cores, so those are left out.
fn element_cost(function: &Function, region: &Region) -> u32 {
    let cost = |stmt: &Stmt| match stmt {
        Stmt::For(it) if function.trips(it).is_none() => (1.0 + function.typical_work(&it.body)) as u32,
        _ if stmt.is_loop() => {
            (stmt.regions().map(|inner| function.typical_work(inner)).sum::<f64>()
                * function.typical_turns(stmt).min(TYPICAL_LENGTH.into())) as u32
        }
        _ => stmt
            .regions()
            .map(|inner| element_cost(function, inner))
            .max()
            .unwrap_or(0)
            .saturating_add(function.cost(stmt)),
    };
    region.stmts.iter().map(cost).fold(0, u32::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_path_does_not_call_for_threads() {
        let cost = |function: &str| {
            let text = format!("kernel f(x: ... * float32) -> ... * float32:\n    return {function}(x)\n");
            let mut sources = Sources::default();
            let program = crate::Program::load(&mut sources, "f.k".as_ref(), &mut |_| Ok(text.clone().into())).unwrap();
            compile(&sources, &program, None).0.unwrap().kernels[0].loops[0].cost
        };
        assert!(cost("sin") < 3 * cost("exp"), "{} {}", cost("sin"), cost("exp"));
    }
}
