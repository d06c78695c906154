//! Checks each program in a process of its own, so that a touched guard page or an endless loop fails one test.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use crate::check;
use crate::compiled::on_large_stack;

const CHILD: &str = "KERNELC_TEST_PROGRAM";
/// Far beyond any program here. It only ends code that would never return.
const PATIENCE_SECONDS: u32 = 120;

/// The first line of an error says what kind of failure it is.
pub fn check(path: &Path, text: &str) -> Result<(), String> {
    check_with(path, text, &[])
}

pub fn check_with(path: &Path, text: &str, variables: &[(&str, &str)]) -> Result<(), String> {
    let run = || -> io::Result<_> {
        let mut command = Command::new(env::current_exe()?);
        let mut child = command
            .env(CHILD, path)
            .envs(variables.iter().copied())
            .env("RUST_BACKTRACE", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        child.stdin.take().expect("it is piped").write_all(text.as_bytes())?;
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot start a process: {error}"))?;
    let (progress, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let context = progress.lines().last().unwrap_or("");
    match output.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(format!("{}\n{context}", complaint.trim())),
        // A panic's first line names a thread, which differs from run to run, and then the place.
        Some(101) => Err(format!("panicked{}\n{context}", complaint.split_once("panicked").unwrap_or_default().1)),
        _ => Err(format!("ended by {}\n{complaint}{context}", output.status)),
    }
}

/// In a process that [`check`] started, does the checking.
pub fn serve() -> Option<ExitCode> {
    let path = env::var_os(CHILD)?;
    // SAFETY: it only sets a timer, whose signal ends this process.
    unsafe { libc::alarm(PATIENCE_SECONDS) };
    let text = io::read_to_string(io::stdin()).expect("the parent sends a program");
    let outcome =
        on_large_stack(|| check::program(Path::new(&path), &text).map_err(|complaint| eprintln!("{complaint}")));
    Some(ExitCode::from(u8::from(outcome.is_err())))
}

/// Says what is about to happen. A failure's report ends with the last of these.
pub fn announce(step: &str) {
    println!("while {step}");
}
