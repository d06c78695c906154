//! `kernelc check`

use std::path::PathBuf;

use crate::console::Result;
use crate::source::Source;

/// Report a file's errors and warnings, and write nothing.
#[derive(clap::Args)]
pub struct Check {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
}

impl Check {
    pub fn run(self) -> Result<()> {
        Source::read(&self.file, None)?.compile(None).map(drop)
    }
}
