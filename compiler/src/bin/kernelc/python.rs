//! The command's side of the Python package, which translates decorated functions into the kernel language.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kernelc::{Program, Sources, Span, SuppliedTable, Table, package};
use kernelrt::DType;
use kernelrt::abi::Variant;
use kernelrt::spec::Language;
use serde_json::{Value, json};
use target_lexicon::Triple;

use crate::console::{self, Failure, Messages, Result};
use crate::source::{self, Source};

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
                let (mut source, inference) = parse(&translation)?;
                let inferred = match inference.as_str() {
                    Some("results") => {
                        kernelc::infer_results(&mut source.program).map(|is| (!is).then_some(Value::Null))
                    }
                    Some("signature") => kernelc::infer_signatures(&source.program).map(Some),
                    _ => Ok(None),
                };
                if let Some(signatures) = inferred.map_err(|errors| source::refuse(&source.sources, &errors))? {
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

pub fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "py")
}

/// Has the package run a module and translate its kernels.
pub fn read_module(path: &Path) -> Result<Source> {
    let python = std::env::var_os("KERNELC_PYTHON").unwrap_or("python3".into());
    let mut command = Command::new(&python);
    command.args(["-P", "-m", "kernelc._module"]).arg(path).stdin(Stdio::null()).stderr(Stdio::inherit());
    let done = command.output().map_err(|cause| console::error(format!("cannot run {}: {cause}", python.display())))?;
    match done.status.code() {
        Some(0) => Ok(parse(&done.stdout)?.0),
        Some(REPORTED) => Err(Failure::Reported),
        _ => Err(console::error(format!(
            "{} could not translate {}; KERNELC_PYTHON must name a Python that has the package kernelc",
            python.display(),
            path.display()
        ))),
    }
}

/// The status with which `kernelc/_module.py` says that it has printed an error.
const REPORTED: i32 = 3;

/// `kernelc/_text.py` writes a translation: a line of JSON, and then the bytes of its tables. It may ask for something
/// to be inferred.
fn parse(translation: &[u8]) -> Result<(Source, Value)> {
    let (json, mut data) =
        translation.split_at(translation.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let mut sources = Sources::default();
    let damaged = || console::error("the Python package and this kernelc are of different versions");
    let json: Value = serde_json::from_slice(json).map_err(|_| damaged())?;
    let (text, paths) = join(&json, &mut sources).ok_or_else(damaged)?;
    let loaded = Program::load(&mut sources, Path::new("translation"), &mut |_| Ok(text.clone().into()));
    let mut program = loaded.map_err(|errors| source::refuse(&sources, &errors))?;
    for entry in json["tables"].as_array().ok_or_else(damaged)? {
        let (start, table) = table(entry, &mut data).ok_or_else(damaged)?;
        program.supply_table(start, table);
    }
    program.hide_kernels(json["private"].as_u64().ok_or_else(damaged)? as usize);
    Ok((Source { sources, program, paths }, json["infer"].clone()))
}

/// The table at the front of `data`, and the byte of the text at which it stands.
fn table(entry: &Value, data: &mut &[u8]) -> Option<(u32, SuppliedTable)> {
    let dtype = DType::from_name(entry["dtype"].as_str()?)?;
    let shape: Vec<usize> = serde_json::from_value(entry["shape"].clone()).ok()?;
    let size = shape.iter().try_fold(dtype.size(), |size, &length| size.checked_mul(length))?;
    let table = Table { dtype, shape, bytes: data.split_off(..size)?.into() };
    let (is_list, is_weak) = (entry["list"].as_bool()?, entry["weak"].as_bool()?);
    Some((entry["start"].as_u64()? as u32, SuppliedTable { table, is_list, is_weak }))
}

/// The translation's text, and the files that it came from.
fn join(json: &Value, sources: &mut Sources) -> Option<(String, Vec<PathBuf>)> {
    let (mut files, mut paths) = (Vec::new(), Vec::new());
    for file in json["files"].as_array()? {
        files.push(sources.add(file[0].as_str()?.into(), file[1].as_str()?.into()));
        paths.push(PathBuf::from(file[0].as_str()?));
    }
    paths.sort();
    paths.dedup();
    let mut pieces = Vec::new();
    for piece in json["pieces"].as_array()? {
        let [file, start, end] = [1, 2, 3].map(|index| piece[index].as_u64().map(|number| number as usize));
        let file = *files.get(file?)?;
        sources.file(file).text.get(start?..end?)?;
        pieces.push((piece[0].as_str()?, Span { file, start: start? as u32, end: end? as u32 }));
    }
    Some((sources.translate(pieces), paths))
}
