//! Makes the shared library, with the system's C compiler as the linker.

use std::fs;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

use object::Object;
use target_lexicon::{BinaryFormat, Triple};

use crate::console::{self, Result};

pub enum Linked {
    Library(Vec<u8>),
    /// Why there is none.
    Skipped(String),
}

/// Links with the command in `CC`, or for this machine with `cc`. Failing to link for this machine is an error.
pub fn shared_library(object: &[u8], name: &str, target: &Triple) -> Result<Linked> {
    let native = *target == Triple::host();
    let chosen = std::env::var("CC").ok().filter(|line| !line.trim().is_empty());
    let Some(compiler) = chosen.or(native.then(|| "cc".into())) else {
        return Ok(Linked::Skipped(format!("CC does not name a compiler for {target}")));
    };
    let fail = |cause| console::error(format!("cannot link {name} in a temporary folder: {cause}"));
    // Relative names keep this folder's out of the library.
    let folder = tempfile::tempdir().map_err(fail)?;
    fs::write(folder.path().join(INPUT), object).map_err(fail)?;

    let done = match command(&compiler, name, target)?.current_dir(&folder).output() {
        Ok(done) => done,
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Ok(Linked::Skipped(format!("there is no `{compiler}`")));
        }
        Err(cause) => return Err(console::error(format!("cannot run `{compiler}`: {cause}"))),
    };
    let library = done.status.success().then(|| fs::read(folder.path().join(name))).transpose().map_err(fail)?;
    // GNU ld makes a Linux library of a Windows object without complaint.
    match library.filter(|library| kind(library) == kind(object)) {
        Some(library) => Ok(Linked::Library(library)),
        None if !native => Ok(Linked::Skipped(format!("`{compiler}` cannot link for {target}"))),
        None => {
            let said = String::from_utf8_lossy(&done.stderr);
            Err(console::error(format!("`{compiler}` could not link {name} ({})\n{}", done.status, said.trim_end())))
        }
    }
}

const INPUT: &str = "input.o";

fn command(compiler: &str, name: &str, target: &Triple) -> Result<Command> {
    let mut words = compiler.split_whitespace();
    let program = words.next().expect("it is not blank");
    // It runs in another folder.
    let mut command = Command::new(if program.contains('/') { std::path::absolute(program)? } else { program.into() });
    // A DLL tells the programs that link it to load it by this name.
    command.args(words).stdin(Stdio::null()).args(["-shared", "-o", &format!("./{name}"), INPUT, "-lm"]);
    let options = match target.binary_format {
        BinaryFormat::Elf => vec![format!("-soname={name}"), "--no-undefined".into()],
        BinaryFormat::Macho => vec!["-install_name".into(), format!("@rpath/{name}")],
        _ => vec![],
    };
    // Unlike -Wl, this leaves commas in a name alone.
    command.args(options.iter().flat_map(|option| ["-Xlinker", option]));
    Ok(command)
}

/// What an object and the library that is made of it have in common.
fn kind(file: &[u8]) -> Option<(object::BinaryFormat, object::Architecture)> {
    use object::BinaryFormat::{Coff, Pe};
    let file = object::File::parse(file).ok()?;
    Some((if file.format() == Pe { Coff } else { file.format() }, file.architecture()))
}
