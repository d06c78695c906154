//! `kernelc fmt`

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kernelc::Sources;

use crate::console::{self, Failure, Result};
use crate::{files, source, translation};

/// Rewrite files in the one style. A file with a syntax error is left as it is.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kernelc fmt *.k\n  kernelc fmt --check *.k")]
pub struct Fmt {
    /// With `-`, read stdin and write stdout
    #[arg(value_name = "FILE.k", required = true)]
    files: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Result<()> {
        let failures = self.files.iter().filter_map(|path| self.file(path).err());
        // One file's error does not keep the others from being formatted.
        let statuses = Vec::from_iter(failures.map(Failure::report));
        if statuses.iter().all(|&status| status == std::process::ExitCode::SUCCESS) {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }

    fn file(&self, path: &Path) -> Result<()> {
        if translation::is_module(path) {
            return Err(console::error(format!("{} is Python; format it with Black or Ruff", path.display())));
        }
        let is_piped = path == "-";
        let bytes = if is_piped { read_stdin() } else { source::read_bounded(path) };
        let (original, mut sources) = (bytes.as_ref().ok().cloned(), Sources::default());
        let path = if is_piped { Path::new("<stdin>") } else { path };
        let text = kernelc::format(&mut sources, path, bytes).map_err(|errors| console::refuse(&sources, &errors))?;
        match original.filter(|original| original != text.as_bytes()) {
            Some(original) if self.check => {
                let same = original.iter().zip(text.bytes()).take_while(|&(&old, new)| old == new);
                let line = 1 + same.filter(|&(_, byte)| byte == b'\n').count();
                Err(console::error(format!("{}:{line} is not formatted; `kernelc fmt` rewrites it", path.display())))
            }
            _ if is_piped && !self.check => console::print(&text),
            Some(_) => Ok(files::stage(&[(path.to_owned(), text.into_bytes())])?.commit()?),
            None => Ok(()),
        }
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(kernelc::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
