//! What the commands say, and how they end.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use kernelc::{Diagnostic, Severity, Sources};

use crate::json;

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

/// Who reads the errors, warnings and notes.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Text on stderr
    #[default]
    Human,
    /// An object on each line of stdout
    Json,
    /// Instructions from a build script. The crate `kernelc-build` asks for it.
    #[value(hide = true)]
    Cargo,
}

#[derive(clap::Args)]
pub struct Messages {
    /// How errors, warnings and notes are written
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: Format,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

impl Messages {
    /// For the rest of the process.
    pub fn apply(&self) {
        FORMAT.get_or_init(|| self.message_format);
    }
}

fn format() -> Format {
    FORMAT.get().copied().unwrap_or_default()
}

/// Tells Cargo, if that is who reads, what the library in `folder` was made from.
pub fn built<'a>(folder: &Path, inputs: impl Iterator<Item = &'a Path>) {
    if format() == Format::Cargo {
        inputs.for_each(|input| to_cargo("rerun-if-changed=", &input.to_string_lossy()));
        to_cargo("rustc-link-search=native=", &folder.to_string_lossy());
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
    // Notes are about files that Rust programs do not use.
    if format() != Format::Cargo {
        say("note", GREEN, message);
    }
}

pub fn diagnose(sources: &Sources, diagnostics: &[Diagnostic]) {
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        match format() {
            Format::Json => to_stdout(&json::diagnostic(sources, diagnostic)),
            Format::Cargo if diagnostic.severity == Severity::Warning => {
                diagnostic.render(sources, false).lines().for_each(|line| to_cargo("warning=", line));
            }
            _ => to_stderr(&format!("{}{}", if index > 0 { "\n" } else { "" }, diagnostic.render(sources, colour()))),
        }
    }
}

pub fn refuse(sources: &Sources, errors: &[Diagnostic]) -> Failure {
    diagnose(sources, errors);
    Failure::Reported
}

/// A line break would start another instruction.
fn to_cargo(key: &str, value: &str) {
    to_stdout(&format!("cargo::{key}{}", printable(value).replace('\n', "\\n")));
}

/// A message that cannot be delivered does not change how the command ends.
fn to_stdout(line: &str) {
    let _ = print(line);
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
    if format() == Format::Json {
        return to_stdout(&json::plain(level, message, &format!("{level}: {}\n", printable(message))));
    }
    let level = if colour() { format!("\x1b[1;{shade}m{level}\x1b[0m") } else { level.to_string() };
    to_stderr(&format!("{level}: {}\n", printable(message)));
}
