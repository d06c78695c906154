//! Runs a program as Python with NumPy, where `numpy_meaning.py` is the other end.
//!
//! Every other back end shares the checker and lowering with the interpreter, so only this one can show their faults.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use kernelrt::spec::Role;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::{Backend, Result, Runner};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::Layout;
use crate::isolate;
use crate::random::Check;
use crate::tensor::Tensor;

/// The text of a program.
struct Python(String);

/// Names the file in which the other end marks each call that it compares with `+`, and each that it skips with `-`.
const TALLY: &str = "KERNELC_TEST_TALLY";
const MOST_SKIPPED: f64 = 0.1;

/// A test that checks some programs. Without NumPy it is ignored, or fails in CI.
pub fn trial(name: &str, test: impl FnOnce(Check) -> std::result::Result<(), String> + Send + 'static) -> Trial {
    static RUNS: LazyLock<bool> = LazyLock::new(|| {
        let found = python().args(["-c", "from numpy import bitwise_count"]).output();
        env::var_os("CI").is_some() || found.is_ok_and(|output| output.status.success())
    });
    let counted = || {
        let tally = tempfile::NamedTempFile::new()?;
        let path = tally.path().to_string_lossy();
        let variables = [(super::SETTING, "numpy"), (TALLY, &*path)];
        test(&|path, text| isolate::check_with(path, text, &variables))?;
        let marks = fs::read_to_string(&tally)?;
        let (skipped, calls) = (marks.matches('-').count(), marks.len());
        let is_enough = (skipped as f64) < MOST_SKIPPED * calls as f64;
        if is_enough { Ok(()) } else { Err(format!("NumPy had no answer for {skipped} of {calls} calls").into()) }
    };
    Trial::test(format!("numpy/{name}"), counted).with_ignored_flag(!*RUNS)
}

pub fn start(compiled: &Compiled) -> Result<Vec<Backend>> {
    Ok(vec![Backend::new("NumPy", Python(compiled.sources.file(compiled.program.root()).text.to_string()))])
}

/// One process serves all programs, since importing NumPy takes longer than most of them. It ends with its input.
fn ask(request: &Value) -> Result<String> {
    static PROCESS: Mutex<Option<Child>> = Mutex::new(None);
    let mut kept = PROCESS.lock().expect("a panic ends the worker");
    let process = match &mut *kept {
        Some(process) => process,
        none => {
            let mut command = python();
            command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/backend/numpy_meaning.py"));
            none.insert(command.env("OPENBLAS_NUM_THREADS", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?)
        }
    };
    let mut reply = String::new();
    process.stdin.as_mut().expect("it is piped").write_all(format!("{request}\n").as_bytes())?;
    BufReader::new(process.stdout.as_mut().expect("it is piped")).read_line(&mut reply)?;
    Ok(reply)
}

fn python() -> Command {
    Command::new(env::var_os("PYTHON").unwrap_or("python3".into()))
}

impl Runner for Python {
    /// A call that raises in Python is skipped, since a value that nothing uses need not raise in a kernel.
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        let signature = &call.kernel.signature;
        let argument = |(argument, tensor): (&kernelrt::spec::Argument, Tensor)| {
            let core = Vec::from_iter(argument.core.iter().map(|&slot| &signature.dimensions[slot].text));
            json!({"array": tensor.to_json(), "core": core, "inout": argument.role == Role::InOut})
        };
        let arguments = signature.arguments.iter().zip(call.inputs.iter().cloned().chain(call.results()));
        let mut inputs = Vec::from_iter(arguments.map(argument));
        let results = inputs.split_off(call.inputs.len());
        let request = json!({"program": self.0, "kernel": call.kernel.name, "inputs": inputs, "results": results});
        let outputs: Option<Vec<Value>> = serde_json::from_str(&ask(&request)?).map_err(|_| "Python failed")?;
        Ok(outputs.map(|outputs| Ok(outputs.iter().map(Tensor::from_json).collect())))
    }

    fn layouts(&self) -> &'static [Layout] {
        &[Layout::Early]
    }
}
