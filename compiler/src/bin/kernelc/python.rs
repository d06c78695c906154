//! `kernelc python`, which compiles for the Python package.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use kernelc::package;
use kernelrt::abi::Variant;
use kernelrt::spec::Language;
use serde_json::{Value, json};
use target_lexicon::Triple;

use crate::console::{self, Messages, Result};
use crate::source::{self, Source};
use crate::translation::Translation;

/// Compile for the Python package. After any messages, stdout gets an empty line, a line of JSON and any object file.
#[derive(clap::Args)]
pub struct Python {
    /// Without one, a translation is read from stdin
    file: Option<PathBuf>,
    /// Compile only this variant, and no shaders
    #[arg(long, value_parser = source::variant())]
    only: Option<Variant>,
    #[command(flatten)]
    messages: Messages,
}

impl Python {
    pub fn run(self) -> Result<()> {
        self.messages.apply();
        let source = match &self.file {
            Some(path) => Source::read(path, None)?,
            None => {
                let mut translation = Vec::new();
                io::stdin().read_to_end(&mut translation)?;
                let translation = Translation::parse(&translation)?;
                let (inference, mut source) = (translation.inference.clone(), Source::from(translation));
                let inferred = match inference.as_str() {
                    Some("results") => {
                        kernelc::infer_results(&mut source.program).map(|is| (!is).then_some(Value::Null))
                    }
                    Some("signature") => kernelc::infer_signatures(&source.program).map(Some),
                    _ => Ok(None),
                };
                if let Some(signatures) = inferred.map_err(|errors| console::refuse(&source.sources, &errors))? {
                    return Ok(writeln!(io::stdout(), "\n{}", json!({"signatures": signatures}))?);
                }
                source
            }
        };
        let mut library = source.compile(None)?;
        library.variants.retain(|&variant| self.only.is_none_or(|only| variant == only));
        // Those that `kernelrt-gpu` runs.
        let languages = if self.only.is_some() { &[][..] } else { &[Language::Spirv, Language::Wgsl] };
        let mut faults = kernelc::add_shaders(&source.sources, &source.program, &mut library, languages);
        // Nobody has asked for a GPU yet, and the CPU's code is whole.
        faults.iter_mut().for_each(|fault| fault.severity = kernelc::Severity::Warning);
        console::diagnose(&source.sources, &faults);
        // What is cached serves any folder, so a debugger looks for relative names from its own.
        let lines = package::Lines { sources: &source.sources, folder: Path::new(".") };
        let (object, manifest) = package::loadable(&library, &Triple::host(), lines)?;
        // What was compiled, so that a change to any of it shows.
        let texts = source
            .sources
            .files()
            .filter(|file| source.paths.iter().any(|path| path.display().to_string() == file.name));
        let texts = Vec::from_iter(texts.map(|file| json!([file.name, file.text])));
        let header = format!("\n{}\n", json!({"manifest": manifest, "sources": texts}));
        Ok(io::stdout().write_all(&[header.as_bytes(), &object].concat())?)
    }
}
