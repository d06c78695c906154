//! What the commands say, and how they end.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use kernelc::diagnostic::Diagnostic;
use kernelc::source::Sources;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    /// An error in the program or the data.
    Error(String),
    Usage(String),
    /// Diagnostics have said it all.
    Reported,
    /// Whoever read the output has had enough.
    ClosedOutput,
}

pub fn error(message: impl Display) -> Failure {
    Failure::Error(message.to_string())
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(cause: E) -> Failure {
        error(cause)
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        if let Failure::Error(message) | Failure::Usage(message) = &self {
            say("error", RED, message);
        }
        ExitCode::from(match self {
            Failure::ClosedOutput => 0,
            Failure::Error(_) | Failure::Reported => 1,
            Failure::Usage(_) => 2,
        })
    }
}

/// Writes lines to stdout.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    write!(stdout, "{text}{ending}").and_then(|()| stdout.flush()).map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedOutput,
        _ => error(format!("cannot write to stdout: {cause}")),
    })
}

pub fn note(message: &str) {
    say("note", GREEN, message);
}

pub fn diagnose(sources: &Sources, diagnostics: &[Diagnostic]) {
    let rendered: Vec<String> = diagnostics.iter().map(|diagnostic| diagnostic.render(sources, colour())).collect();
    to_stderr(&rendered.join("\n"));
}

/// If stderr fails, there is nowhere to say so.
pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether stderr is a terminal that understands escape sequences.
pub fn is_interactive() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

/// A file's own text, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.into() }).collect()
}

/// Like `2 inputs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

const RED: u8 = 91;
const GREEN: u8 = 92;

fn colour() -> bool {
    is_interactive() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn say(level: &str, shade: u8, message: &str) {
    let level = if colour() { format!("\x1b[1;{shade}m{level}\x1b[0m") } else { level.to_string() };
    to_stderr(&format!("{level}: {}\n", printable(message)));
}
