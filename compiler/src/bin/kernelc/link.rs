//! Makes the shared library, with the system's C compiler as the linker.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use target_lexicon::{BinaryFormat, Triple};

use crate::console::{self, Result};

pub enum Linked {
    Library(Vec<u8>),
    /// Why there is none.
    Skipped(String),
}

/// Links with the command in `CC`, or `cc`. A compiler that cannot link for its own machine is an error.
pub fn shared_library(object: &[u8], name: &str, target: &Triple) -> Result<Linked> {
    let compiler = std::env::var("CC").ok().filter(|line| !line.trim().is_empty()).unwrap_or_else(|| "cc".into());
    let mut words = compiler.split_whitespace();
    let program = words.next().expect("it is not blank");
    let fail = |cause| console::error(format!("cannot link {name} in a temporary folder: {cause}"));

    // Fixed, relative names keep this folder's out of the library.
    let folder = tempfile::tempdir().map_err(fail)?;
    fs::write(folder.path().join("input.o"), object).map_err(fail)?;
    let mut command =
        Command::new(if program.contains('/') { std::path::absolute(program)? } else { Path::new(program).into() });
    command.args(words).current_dir(&folder).stdin(Stdio::null()).args([
        "-shared",
        "-o",
        "output.so",
        "input.o",
        "-lm",
    ]);
    let options = match target.binary_format {
        BinaryFormat::Elf => vec![format!("-soname={name}"), "--no-undefined".into()],
        BinaryFormat::Macho => vec!["-install_name".into(), format!("@rpath/{name}")],
        _ => vec![],
    };
    // Unlike -Wl, this leaves commas in a name alone.
    command.args(options.iter().flat_map(|option| ["-Xlinker", option]));

    match command.output() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Linked::Skipped(format!("there is no `{program}`"))),
        Err(cause) => Err(console::error(format!("cannot run `{program}`: {cause}"))),
        Ok(done) if done.status.success() => {
            Ok(Linked::Library(fs::read(folder.path().join("output.so")).map_err(fail)?))
        }
        Ok(_) if *target != Triple::host() => {
            Ok(Linked::Skipped(format!("`{compiler}` cannot link for {target}; set CC to a compiler that can")))
        }
        Ok(done) => {
            let said = String::from_utf8_lossy(&done.stderr);
            Err(console::error(format!("`{compiler}` could not link {name} ({})\n{}", done.status, said.trim_end())))
        }
    }
}
