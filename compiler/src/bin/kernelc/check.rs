//! `kernelc check`

use std::path::PathBuf;

use crate::console::{Messages, Result};
use crate::source::Source;

/// Report a file's errors and warnings, and write nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kernelc check kernels.k\n  kernelc check kernels.k --message-format json")]
pub struct Check {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
    #[command(flatten)]
    messages: Messages,
}

impl Check {
    pub fn run(self) -> Result<()> {
        self.messages.apply();
        Source::read(&self.file, None)?.compile(None).map(drop)
    }
}
