//! `kernelc build`

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use kernelc::package::{self, File};
use kernelrt_io::AtomicFile;
use target_lexicon::Triple;

use crate::console::{self, Result};
use crate::link::{self, Linked};
use crate::source::{self, Source};

/// Compile a file into libraries, a C header, Rust bindings and a manifest.
#[derive(clap::Args)]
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
}

impl Build {
    pub fn run(self) -> Result<()> {
        let library = Source::read(&self.file, None)?.compile(None)?;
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
        fs::create_dir_all(folder)
            .map_err(|cause| console::error(format!("cannot make {}: {cause}", folder.display())))?;
        let stage = |File { name, bytes }: &File| {
            let mut file = AtomicFile::create(folder.join(name))?;
            file.write(bytes).map(|()| file)
        };
        let staged = [&object].into_iter().chain(&shared).chain(&others).map(stage);
        AtomicFile::commit(staged.collect::<kernelrt_io::Result<Vec<_>>>()?)?;

        // An earlier build's would no longer match the manifest.
        let stale = folder.join(shared_name);
        if shared.is_none()
            && let Err(cause) = fs::remove_file(&stale)
            && cause.kind() != ErrorKind::NotFound
        {
            return Err(console::error(format!("cannot remove the outdated {}: {cause}", stale.display())));
        }
        notes.iter().for_each(|note| console::note(note));
        Ok(())
    }
}
