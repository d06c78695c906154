//! `kernelc explain`

use std::path::PathBuf;

use crate::console::{self, Result};
use crate::source::{self, Source};

/// Say how each loop was vectorised, what was not and why, and which GPUs can run it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernelc explain kernels.k softmax")]
pub struct Explain {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
    /// Only this kernel
    #[arg(value_parser = source::kernel_name)]
    kernel: Option<String>,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let source = Source::read(&self.file, self.kernel.as_deref())?;
        let mut library = source.compile(self.kernel.as_deref())?;
        source.add_shaders(&mut library, &kernelrt::spec::Language::ALL)?;
        console::print(&kernelc::explain(&source.sources, &library))
    }
}
