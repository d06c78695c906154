//! Checks programs in other processes, so that a touched guard page or an endless loop fails one test.
//!
//! Each thread keeps its worker until a program fails, since starting one costs as much as checking a small program.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use crate::check;
use crate::compiled::on_large_stack;

const WORKER: &str = "KERNELC_TEST_WORKER";
const PASSED: &str = "the program passed";
pub const TOO_SLOW: &str = "it ran for over";
const STEP: &str = "while ";
/// Far beyond any program here. It only ends code that would never return.
const PATIENCE: Duration = Duration::from_secs(120);

struct Worker {
    variables: Vec<(String, String)>,
    process: Child,
    /// Its output and its errors.
    said: BufReader<PipeReader>,
}

/// The first line of an error says what kind of failure it is.
pub fn check(path: &Path, text: &str) -> Result<(), String> {
    check_with(path, text, &[])
}

pub fn check_with(path: &Path, text: &str, variables: &[(&str, &str)]) -> Result<(), String> {
    thread_local!(static IDLE: RefCell<Option<Worker>> = const { RefCell::new(None) });
    let variables = Vec::from_iter(variables.iter().map(|&(name, value)| (name.into(), value.into())));
    let kept = IDLE.take().filter(|worker| worker.variables == variables);
    let broken = |error| format!("cannot run a process: {error}");
    let mut worker = kept.map_or_else(|| Worker::start(variables), Ok).map_err(broken)?;
    worker.check(path, text).map_err(broken)??;
    IDLE.set(Some(worker));
    Ok(())
}

/// In a worker, checks programs until one fails or there are no more.
pub fn serve() -> Option<ExitCode> {
    env::var_os(WORKER)?;
    let check = |line: io::Result<String>| {
        let (path, text): (PathBuf, String) = serde_json::from_str(&line?)?;
        let _alarm = alarm();
        check::program(&path, &text)?;
        println!("{PASSED}");
        Ok(())
    };
    let complain = |complaint: Box<dyn std::error::Error>| println!("{complaint}");
    let outcome = on_large_stack(|| io::stdin().lines().try_for_each(check).map_err(complain));
    Some(ExitCode::from(u8::from(outcome.is_err())))
}

/// Says what is about to happen. A failure's report ends with the last of these.
pub fn announce(step: &str) {
    println!("{STEP}{step}");
}

/// Ends this process, unless it is dropped in time.
fn alarm() -> Sender<()> {
    let (alarm, dropped) = mpsc::channel();
    thread::spawn(move || {
        if dropped.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("{TOO_SLOW} {PATIENCE:?}");
            process::abort();
        }
    });
    alarm
}

impl Worker {
    fn start(variables: Vec<(String, String)>) -> io::Result<Worker> {
        let (said, writer) = io::pipe()?;
        let mut command = Command::new(env::current_exe()?);
        command.env(WORKER, "1").env("RUST_BACKTRACE", "0").envs(variables.iter().cloned());
        let process = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        Ok(Worker { variables, process, said: BufReader::new(said) })
    }

    fn check(&mut self, path: &Path, text: &str) -> io::Result<Result<(), String>> {
        let request = serde_json::to_string(&(path, text))? + "\n";
        self.process.stdin.as_mut().expect("it is piped").write_all(request.as_bytes())?;
        let (mut complaint, mut step) = (String::new(), String::new());
        for line in (&mut self.said).split(b'\n') {
            match String::from_utf8_lossy(&line?) {
                line if line == PASSED => return Ok(Ok(())),
                line if line.starts_with(STEP) => step = line.into(),
                line => complaint += &(line + "\n"),
            }
        }
        let status = self.process.wait()?;
        Ok(Err(match status.code() {
            Some(1) => format!("{}{step}", complaint.trim_start()),
            // A panic's first line names a thread, which differs from run to run, and then the place.
            Some(101) => format!("panicked{}{step}", complaint.split_once("panicked").unwrap_or_default().1),
            _ => format!("ended by {status}\n{complaint}{step}"),
        }))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
