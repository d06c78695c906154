//! `kernelc dump`

use std::path::PathBuf;

use kernelc::Stage;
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

impl Dump {
    pub fn run(self) -> Result<()> {
        let kernel = self.kernel.as_deref();
        let Source { sources, program, .. } = Source::read(&self.file, kernel)?;
        let text = kernelc::dump(&sources, &program, kernel, self.stage, &self.target.unwrap_or_else(Triple::host));
        console::print(&text.map_err(|errors| console::refuse(&sources, &errors))?)
    }
}
