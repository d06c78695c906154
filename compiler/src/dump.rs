//! Shows a program as it stands after one stage.

use kernelrt::Backend;
use kernelrt::abi::Variant;
use kernelrt::spec::Language;
use target_lexicon::{Architecture, Triple};

use crate::backend;
use crate::diagnostic::Diagnostic;
use crate::driver::{compile, each_loop, has_errors};
use crate::ir::Function;
use crate::lower::{Stages, lower};
use crate::program::Program;
use crate::schedule::schedule;
use crate::shaders::add_shaders;
use crate::source::Sources;
use crate::target::Target;
use crate::{array, legalise, syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// The syntax tree
    Ast,
    /// The source with its types
    Typed,
    /// What is computed: maps, reductions, contractions and the rest, on arrays
    Array,
    /// The same as loops over addresses, with no schedule
    Ir,
    /// Those loops as they are scheduled
    Opt,
    /// The IR after vectorisation
    Vector,
    /// Cranelift's input
    Clif,
    /// Machine code with its source lines, the hot path first
    Asm,
    /// The shader for WebGPU
    Wgsl,
    /// The shader for Metal
    Metal,
}

/// The text of every kernel, or `only` one. The stages that depend on the CPU are shown for its fastest variant.
pub fn dump(
    sources: &Sources,
    program: &Program,
    only: Option<&str>,
    stage: Stage,
    triple: &Triple,
) -> Result<String, Vec<Diagnostic>> {
    if stage == Stage::Ast {
        let kernels = program.kernels().iter().filter(|kernel| only == Some(&kernel.name.text));
        return Ok(if only.is_none() { syntax::dump(program.module()) } else { kernels.map(syntax::dump).collect() });
    }
    if let Stage::Wgsl | Stage::Metal = stage {
        return shaders(sources, program, only, if stage == Stage::Wgsl { Language::Wgsl } else { Language::Metal });
    }
    let (mut sections, mut failures) = (Vec::new(), Vec::new());
    let diagnostics = each_loop(program, only, |export, instance, typed, function| {
        let text = if stage == Stage::Typed { Ok(typed.to_string()) } else { show(sources, &function, stage, triple) };
        match text {
            Ok(text) => {
                sections.push(format!("; {}: {}\n{text}", export.name, export.signature.text(&instance.dtypes)))
            }
            Err(error) => failures = vec![Diagnostic::error(instance.kernel.name.span, error.to_string())],
        }
    });
    let diagnostics = [diagnostics, failures].concat();
    if has_errors(&diagnostics) { Err(diagnostics) } else { Ok(sections.join("\n")) }
}

/// Each is a file of its own, which a comment names.
fn shaders(
    sources: &Sources,
    program: &Program,
    only: Option<&str>,
    language: Language,
) -> Result<String, Vec<Diagnostic>> {
    let (library, diagnostics) = compile(sources, program, only);
    let mut library = library.ok_or(diagnostics)?;
    let errors = add_shaders(sources, program, &mut library, &[language]);
    if !errors.is_empty() {
        return Err(errors);
    }
    let (mut sections, mut omissions) = (Vec::new(), library.omissions.iter());
    for kernel in library.exported() {
        for one_loop in &kernel.loops {
            let text = match one_loop.shaders.first() {
                Some(shader) => String::from_utf8_lossy(&shader.code).into_owned(),
                None => omissions.next().map(|omission| format!("// {omission}\n")).unwrap_or_default(),
            };
            sections.push(format!("// {}: {}\n{text}", kernel.name, kernel.signature.text(&one_loop.dtypes)));
        }
    }
    Ok(sections.join("\n"))
}

fn show(sources: &Sources, function: &Function, stage: Stage, triple: &Triple) -> Result<String, backend::Error> {
    let function = array::simplify(function.clone());
    match stage {
        Stage::Array => return Ok(function.to_string()),
        Stage::Ir => return Ok(lower(&function, Stages::Frozen).to_string()),
        _ => {}
    }
    match (triple.architecture, stage) {
        (Architecture::Wasm32, Stage::Opt) => return Ok(schedule(&function, Target::RelaxedWasm).to_string()),
        (Architecture::Wasm32, Stage::Vector) => {
            return Ok(legalise::vector_code(&function, Target::RelaxedWasm).to_string());
        }
        (Architecture::Wasm32, Stage::Clif | Stage::Asm) => {
            return Err(backend::Error::Unsupported("this stage on wasm32; `wasm2wat` prints a built module".into()));
        }
        _ => {}
    }
    let is_shown = |variant: &&Variant| match stage {
        Stage::Clif => Backend::Cranelift.allows(**variant),
        _ => *triple != Triple::host() || variant.is_supported(),
    };
    let variant = *backend::variants(triple).iter().rfind(is_shown).unwrap_or(&Variant::Baseline);
    match stage {
        Stage::Vector => Ok(legalise::vector_code(&function, backend::target(triple, variant)?).to_string()),
        Stage::Clif => backend::clif(&function, triple, variant),
        Stage::Asm => backend::assembly(sources, &function, triple, variant),
        _ => Ok(schedule(&function, backend::target(triple, variant)?).to_string()),
    }
}
