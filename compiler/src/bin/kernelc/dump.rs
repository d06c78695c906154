//! `kernelc dump`

use std::path::PathBuf;

use target_lexicon::Triple;

use crate::console::{self, Result};
use crate::source::{self, Source};

/// Print a file's kernels as one stage of the compiler sees them.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kernelc dump kernels.k softmax --stage vector\n  kernelc dump kernels.k abs --stage asm"
)]
pub struct Dump {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
    /// Only this kernel
    #[arg(value_parser = source::kernel_name)]
    kernel: Option<String>,
    #[arg(long)]
    stage: Stage,
    /// The machine to compile for [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = source::target)]
    target: Option<Triple>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// The syntax tree
    Ast,
    /// The source with its types
    Typed,
    /// The IR as it is first built
    Ir,
    /// The IR after optimisation
    Opt,
    /// The IR after vectorisation
    Vector,
    /// Cranelift's input
    Clif,
    /// Machine code
    Asm,
    /// The shader for WebGPU
    Wgsl,
    /// The shader for Metal
    Metal,
}

impl Dump {
    pub fn run(self) -> Result<()> {
        let stage = match self.stage {
            Stage::Ast => kernelc::Stage::Ast,
            Stage::Typed => kernelc::Stage::Typed,
            Stage::Ir => kernelc::Stage::Ir,
            Stage::Opt => kernelc::Stage::Opt,
            Stage::Vector => kernelc::Stage::Vector,
            Stage::Clif => kernelc::Stage::Clif,
            Stage::Asm => kernelc::Stage::Asm,
            Stage::Wgsl => kernelc::Stage::Wgsl,
            Stage::Metal => kernelc::Stage::Metal,
        };
        let kernel = self.kernel.as_deref();
        let Source { sources, program, .. } = Source::read(&self.file, kernel)?;
        let text = kernelc::dump(&sources, &program, kernel, stage, &self.target.unwrap_or_else(Triple::host));
        console::print(&text.map_err(|errors| source::refuse(&sources, &errors))?)
    }
}
