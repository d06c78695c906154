//! Compiles kernels from a Cargo build script, with the installed `kernelc`.
//!
//! ```no_run
//! kernelc_build::compile("kernels.k");
//! ```
//!
//! The crate then depends on `kernelrt`, and includes `concat!(env!("OUT_DIR"), "/kernels.rs")`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};

/// Compiles `NAME.k` for Cargo's target into `OUT_DIR`, where its bindings are `NAME.rs`.
///
/// Cargo does so again when the file, one of its imports or the compiler changes. The compiler is the one that
/// `KERNELC` names, or else `kernelc` on the path. Its warnings become Cargo's, and an error ends the build script.
pub fn compile(source: impl AsRef<Path>) {
    match run(source.as_ref()) {
        Ok(status) if status.success() => return,
        // The compiler has said why.
        Ok(status) if status.code().is_some() => {}
        Ok(status) => eprintln!("error: kernelc ended with {status}"),
        Err(message) => eprintln!("error: {message}"),
    }
    process::exit(1);
}

fn run(source: &Path) -> Result<ExitStatus, String> {
    let from_cargo = |name| env::var_os(name).ok_or(format!("{name} is not set, so this is no build script"));
    let compiler = find_compiler().ok_or("`kernelc` is not on the path; install it, or set KERNELC to it")?;
    println!("cargo::rerun-if-env-changed=KERNELC");
    let mut command = Command::new(&compiler);
    command.args(["build", "--message-format=cargo", "--target"]).arg(from_cargo("TARGET")?);
    command.arg("-o").arg(from_cargo("OUT_DIR")?).arg("--").arg(source);
    command.status().map_err(|cause| format!("cannot run {}: {cause}", compiler.display()))
}

fn find_compiler() -> Option<PathBuf> {
    let name = PathBuf::from(env::var_os("KERNELC").unwrap_or(format!("kernelc{}", env::consts::EXE_SUFFIX).into()));
    if name.components().count() > 1 {
        return Some(name);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}
