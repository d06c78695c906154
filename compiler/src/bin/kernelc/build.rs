//! `kernelc build`

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use kernelc::package::{self, File};
use target_lexicon::Triple;

use crate::console::{self, Messages, Result};
use crate::link::{self, Linked};
use crate::source::{self, Source};
use crate::{depfile, files};

/// Compile a file into libraries, a C header, Rust bindings and a manifest.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Build {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = "build")]
    output: PathBuf,
    /// What the library's files and symbols are called [default: FILE]
    #[arg(long, value_name = "LIB")]
    name: Option<String>,
    /// The machine to compile for [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = source::target)]
    target: Option<Triple>,
    /// Also write a rule for Make or Ninja that lists the file and its imports
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    messages: Messages,
}

const EXAMPLES: &str = "\
Examples:
  kernelc build kernels.k
  cc main.c -Ibuild build/libkernels.a build/libkernelrt.a -lm
  kernelc build kernels.k -o arm --target aarch64-apple-darwin";

impl Build {
    pub fn run(self) -> Result<()> {
        self.messages.apply();
        let source = Source::read(&self.file, None)?;
        let library = source.compile(None)?;
        let name = self.name.unwrap_or_else(|| self.file.file_stem().unwrap_or_default().to_string_lossy().into());
        let target = self.target.unwrap_or_else(Triple::host);
        let package::Package { object, others, mut notes } = package::package(&library, &name, &target)?;

        let shared_name = package::shared_library_name(&name, &target);
        let shared = match link::shared_library(&object.bytes, &shared_name, &target)? {
            Linked::Library(bytes) => Some(File { name: shared_name.clone(), bytes }),
            Linked::Skipped(reason) => {
                notes.push(format!("{shared_name} was skipped, since {reason}"));
                None
            }
        };

        let folder = &self.output;
        let rule = |path| depfile::write(&folder.join(format!("lib{name}.a")), &source.paths).map(|rule| (path, rule));
        let (rule, has_shared) = (self.depfile.map(rule).transpose()?, shared.is_some());
        let files = [object].into_iter().chain(shared).chain(others);
        files::replace(rule.into_iter().chain(files.map(|File { name, bytes }| (folder.join(name), bytes))))?;

        // An earlier build's would no longer match the manifest.
        let stale = folder.join(shared_name);
        if !has_shared
            && let Err(cause) = fs::remove_file(&stale)
            && cause.kind() != ErrorKind::NotFound
        {
            return Err(console::error(format!("cannot remove the outdated {}: {cause}", stale.display())));
        }
        notes.iter().for_each(|note| console::note(note));
        console::built(folder, source.paths.iter().chain(&std::env::current_exe()).map(PathBuf::as_path));
        Ok(())
    }
}
