//! Reads what the Python package makes of decorated functions: a program in the kernel language.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kernelc::{Program, Sources, Span, SuppliedTable, Table};
use kernelrt::DType;
use serde_json::Value;

use crate::console::{self, Failure, Result};

/// The status with which `kernelc/_module.py` says that it has printed an error.
const REPORTED: i32 = 3;

pub struct Translation {
    pub sources: Sources,
    pub program: Program,
    /// The Python files that it came from.
    pub paths: Vec<PathBuf>,
    /// What it asks to be inferred, if anything.
    pub inference: Value,
}

pub fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "py")
}

impl Translation {
    /// Has the package run a module and translate its kernels.
    pub fn of_module(path: &Path) -> Result<Translation> {
        let python = std::env::var_os("KERNELC_PYTHON").unwrap_or("python3".into());
        let mut command = Command::new(&python);
        command.args(["-P", "-m", "kernelc._module"]).arg(path).stdin(Stdio::null()).stderr(Stdio::inherit());
        let done =
            command.output().map_err(|cause| console::error(format!("cannot run {}: {cause}", python.display())))?;
        match done.status.code() {
            Some(0) => Translation::parse(&done.stdout),
            Some(REPORTED) => Err(Failure::Reported),
            _ => Err(console::error(format!(
                "{} could not translate {}; KERNELC_PYTHON must name a Python that has the package kernelc",
                python.display(),
                path.display()
            ))),
        }
    }

    /// `kernelc/_text.py` writes a line of JSON, and then the bytes of the tables.
    pub fn parse(translation: &[u8]) -> Result<Translation> {
        let (json, mut data) =
            translation.split_at(translation.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        let mut sources = Sources::default();
        let damaged = || console::error("the Python package and this kernelc are of different versions");
        let json: Value = serde_json::from_slice(json).map_err(|_| damaged())?;
        let (text, paths) = join(&json, &mut sources).ok_or_else(damaged)?;
        let loaded = Program::load(&mut sources, Path::new("translation"), &mut |_| Ok(text.clone().into()));
        let mut program = loaded.map_err(|errors| console::refuse(&sources, &errors))?;
        for entry in json["tables"].as_array().ok_or_else(damaged)? {
            let (start, table) = table(entry, &mut data).ok_or_else(damaged)?;
            program.supply_table(start, table);
        }
        program.is_python = true;
        program.hide_kernels(json["private"].as_u64().ok_or_else(damaged)? as usize);
        Ok(Translation { sources, program, paths, inference: json["infer"].clone() })
    }
}

/// The table at the front of `data`, and the byte of the text at which it stands.
fn table(entry: &Value, data: &mut &[u8]) -> Option<(u32, SuppliedTable)> {
    let dtype = DType::from_name(entry["dtype"].as_str()?)?;
    let shape: Vec<usize> = serde_json::from_value(entry["shape"].clone()).ok()?;
    let size = shape.iter().try_fold(dtype.size(), |size, &length| size.checked_mul(length))?;
    let table = Table { dtype, shape, bytes: data.split_off(..size)?.into() };
    let (is_list, is_weak) = (entry["list"].as_bool()?, entry["weak"].as_bool()?);
    Some((
        entry["start"].as_u64()? as u32,
        SuppliedTable { table, is_list, has_tuples: entry["tuples"] == true, is_weak },
    ))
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
