//! Reads and compiles a source file, and reports what is wrong with it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernelc::{Diagnostic, Library, Program, Sources, Span};
use kernelrt::abi::Variant;
use kernelrt::spec::Language;
use target_lexicon::Triple;
use unicode_normalization::UnicodeNormalization;

use crate::console::{self, Failure, Result, refuse};
use crate::translation::{self, Translation};

pub struct Source {
    pub sources: Sources,
    pub program: Program,
    /// The file, and then its imports.
    pub paths: Vec<PathBuf>,
}

impl From<Translation> for Source {
    fn from(Translation { sources, program, paths, .. }: Translation) -> Source {
        Source { sources, program, paths }
    }
}

impl Source {
    /// Parses a file and its imports. If a kernel is named, the file has it.
    pub fn read(path: &Path, kernel: Option<&str>) -> Result<Source> {
        let source =
            if translation::is_module(path) { Translation::of_module(path)?.into() } else { Source::parse(path)? };
        if let Some(wanted) = kernel {
            let names = Vec::from_iter(source.program.kernels().iter().flat_map(|kernel| kernel.exported_names()));
            if !names.iter().any(|name| name == wanted) {
                return Err(no_such_kernel(path, wanted, Vec::from_iter(names.iter().map(String::as_str))));
            }
        }
        Ok(source)
    }

    /// For code that may run where nothing can print.
    pub fn silenced(mut self) -> Source {
        self.program.is_silent = true;
        self
    }

    fn parse(path: &Path) -> Result<Source> {
        let (mut sources, mut paths) = (Sources::default(), Vec::new());
        let mut read = |path: &Path| read_bounded(path).inspect(|_| paths.push(path.to_owned()));
        let program = Program::load(&mut sources, path, &mut read).map_err(|errors| refuse(&sources, &errors))?;
        Ok(Source { sources, program, paths })
    }

    /// Prints any warnings.
    pub fn compile(&self, only: Option<&str>) -> Result<Library> {
        let (library, diagnostics) = kernelc::compile(&self.sources, &self.program, only);
        console::diagnose(&self.sources, &diagnostics);
        library.ok_or(Failure::Reported)
    }

    pub fn add_shaders(&self, library: &mut Library, languages: &[Language]) -> Result<()> {
        let errors = kernelc::add_shaders(&self.sources, &self.program, library, languages);
        if errors.is_empty() { Ok(()) } else { Err(refuse(&self.sources, &errors)) }
    }
}

pub fn no_such_kernel(place: &Path, wanted: &str, mut names: Vec<&str>) -> Failure {
    const SHOWN: usize = 40;
    names.sort_unstable();
    names.dedup();
    let suggestion = Diagnostic::error(Span::default(), "").suggest(wanted, names.iter().copied()).help;
    let hint = suggestion.unwrap_or_else(|| match names.len() {
        0 => "it has none; a kernel starts with `kernel`, and a helper with `def`".into(),
        1..=SHOWN => format!("it has {}", names.join(", ")),
        _ => format!("it has {}, ...", names[..SHOWN].join(", ")),
    });
    console::error(format!("{} has no kernel `{wanted}`; {hint}", place.display()))
}

/// A kernel's name as the parser would have it.
pub fn kernel_name(word: &str) -> std::result::Result<String, std::convert::Infallible> {
    Ok(word.nfkc().collect())
}

pub fn target(word: &str) -> std::result::Result<Triple, String> {
    word.parse().map_err(|cause| format!("{cause}; a target is like aarch64-unknown-linux-gnu, or is wasm32"))
}

/// Stops one byte past the limit, which is enough to refuse the file.
pub fn read_bounded(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(kernelc::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn variant() -> impl TypedValueParser<Value = Variant> {
    let named = |name: String| Variant::ALL.into_iter().find(|it| it.name() == name).expect("it is a possible value");
    PossibleValuesParser::new(Variant::ALL.map(Variant::name)).map(named)
}
