//! `kernelc build`

mod destination;

use std::path::PathBuf;

use kernelc::Library;
use kernelc::package::{self, File, Lines};
use kernelrt::abi::Variant;
use kernelrt::spec::Language;
use target_lexicon::{Architecture, Triple};

use crate::console::{self, Messages, Result};
use crate::depfile;
use crate::link::{self, Linked};
use crate::source::{self, Source};
use destination::Destination;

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
    /// The machine to compile for, or wasm32 for browsers and Node [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = source::target)]
    target: Option<Triple>,
    /// The languages to write shaders in
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "wgsl,metal,spv")]
    gpu: Vec<Gpu>,
    /// The CPU variants to compile besides baseline [default: all that the target has]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = source::variant())]
    variants: Vec<Variant>,
    /// Add line tables for debuggers and profilers. The machine code is the same
    #[arg(short = 'g', long)]
    debug: bool,
    /// Also write a rule for Make or Ninja that lists the file and its imports
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    messages: Messages,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Gpu {
    Wgsl,
    Metal,
    Spv,
    None,
}

const EXAMPLES: &str = "\
Examples:
  kernelc build kernels.k
  cc main.c -Ibuild build/libkernels.a build/libkernelrt.a -lm
  kernelc build kernels.k -o arm --target aarch64-apple-darwin
  kernelc build kernels.k -o web --target wasm32";

impl Build {
    pub fn run(self) -> Result<()> {
        self.messages.apply();
        let source = Source::read(&self.file, None)?.silenced();
        let mut library = source.compile(None)?;
        let stem = || self.file.file_stem().unwrap_or_default().to_string_lossy().into();
        let name = self.name.clone().unwrap_or_else(stem);
        let target = self.target.clone().unwrap_or_else(Triple::host);
        let is_web = target.architecture == Architecture::Wasm32;
        if let Some(absent) = self.variants.iter().find(|variant| !library.variants_for(&target).contains(variant)) {
            return Err(console::error(format!("{target} has no variant {}", absent.name())));
        }
        let is_wanted = |variant: &Variant| *variant == Variant::Baseline || self.variants.contains(variant);
        library.variants.retain(|variant| self.variants.is_empty() || is_wanted(variant));
        let mut languages =
            vec![(Gpu::Wgsl, Language::Wgsl), (Gpu::Metal, Language::Metal), (Gpu::Spv, Language::Spirv)];
        languages.retain(|(word, language)| self.gpu.contains(word) && (!is_web || *language == Language::Wgsl));
        let languages = Vec::from_iter(languages.into_iter().map(|(_, language)| language));
        source.add_shaders(&mut library, &languages)?;
        if is_web {
            let files = package::web::package(&source.sources, &library, &name)?;
            let files = self.placed(&source, &format!("{name}.wasm"), files)?;
            Destination::lock(&self.output)?.install(&name, &files, &[])?;
            if self.debug {
                console::note("-g adds nothing to a WebAssembly module");
            }
        } else {
            self.native(&source, &library, &name, &target)?;
        }
        console::built(&self.output, source.paths.iter().chain(&std::env::current_exe()).map(PathBuf::as_path));
        Ok(())
    }

    fn native(&self, source: &Source, library: &Library, name: &str, target: &Triple) -> Result<()> {
        let folder = self.debug.then(std::env::current_dir).transpose()?;
        let lines = folder.as_ref().map(|folder| Lines { sources: &source.sources, folder });
        let package::Package { object, others, mut notes } = package::package(library, name, target, lines)?;
        let shared_name = package::shared_library_name(name, target);
        let shared = match link::shared_library(&object.bytes, &shared_name, target)? {
            Linked::Library(bytes) => Some(File { name: shared_name.clone(), bytes }),
            Linked::Skipped(reason) => {
                notes.push(format!("{shared_name} was skipped, since {reason}"));
                None
            }
        };
        let files = self.placed(source, &format!("lib{name}.a"), [object].into_iter().chain(shared).chain(others))?;

        let destination = Destination::lock(&self.output)?;
        // What an earlier build wrote and this one does not would no longer match the manifest.
        let optional = [destination.earlier_shaders(name), vec![shared_name, format!("{name}.pc")]].concat();
        destination.install(name, &files, &optional)?;
        notes.iter().for_each(|note| console::note(note));
        Ok(())
    }

    /// The files at their paths, and any depfile, whose rule is for `product`.
    fn placed(
        &self,
        source: &Source,
        product: &str,
        files: impl IntoIterator<Item = File>,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let rule = |path| depfile::write(&self.output.join(product), &source.paths).map(|rule| (path, rule));
        let files = files.into_iter().map(|File { name, bytes }| (self.output.join(name), bytes));
        Ok(self.depfile.clone().map(rule).transpose()?.into_iter().chain(files).collect())
    }
}
