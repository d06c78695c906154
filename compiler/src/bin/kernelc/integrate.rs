//! `kernelc completions` and `kernelc cmake`: what other tools need, since `cargo install` installs only the command.

use std::path::{Path, PathBuf};

use crate::console::{self, Result};
use crate::files;

/// Print a shell's completion script.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernelc completions bash > ~/.local/share/bash-completion/completions/kernelc")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "kernelc", &mut script);
        console::print(&String::from_utf8_lossy(&script))
    }
}

/// Install the package that CMake's find_package(kernelc) looks for.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kernelc cmake\n  kernelc cmake deps && cmake -B build -DCMAKE_PREFIX_PATH=\"$PWD/deps\""
)]
pub struct Cmake {
    /// It goes in PREFIX/share/cmake/kernelc [default: the folder above this program's bin/, where CMake looks by itself]
    prefix: Option<PathBuf>,
}

impl Cmake {
    pub fn run(self) -> Result<()> {
        let prefix = match self.prefix {
            Some(prefix) => prefix,
            None => own_prefix()?,
        };
        let folder = prefix.join("share/cmake/kernelc");
        let version = VERSION.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        let texts = [("kernelcConfig.cmake", CONFIG), ("kernelcConfigVersion.cmake", &version)];
        files::stage(&texts.map(|(name, text)| (folder.join(name), text.into())))?.commit()?;
        console::print(&console::printable(&folder.display().to_string()))
    }
}

/// For the CMake package: adds a runtime to a static library. Where GNU's `ar` has the plug-in of an older LLVM, it leaves
/// the symbols of Rust's own objects out of the index.
#[derive(clap::Args)]
pub struct CmakeJoin {
    library: PathBuf,
    runtime: PathBuf,
}

impl CmakeJoin {
    pub fn run(self) -> Result<()> {
        let [library, runtime] = [&self.library, &self.runtime].map(|path| path.display());
        let failure = |cause| console::error(format!("cannot add {runtime} to {library}: {cause}"));
        let [ours, theirs] = [&self.library, &self.runtime].map(|path| std::fs::read(path).map_err(failure));
        let joined = kernelc::package::join_archives(&ours?, &theirs?).map_err(failure)?;
        files::stage(&[(self.library, joined)])?.commit()?;
        Ok(())
    }
}

/// CMake looks above a folder on the path only if that is a `bin` or an `sbin`.
fn own_prefix() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let bin = program.parent().filter(|folder| folder.ends_with("bin") || folder.ends_with("sbin"));
    bin.and_then(Path::parent).map(PathBuf::from).ok_or_else(|| {
        let advice = "run `kernelc cmake PREFIX`, and add PREFIX to CMAKE_PREFIX_PATH";
        console::error(format!(
            "{} is not in a bin folder, so CMake would not look near it; {advice}",
            program.display()
        ))
    })
}

const CONFIG: &str = include_str!("../../../cmake/kernelcConfig.cmake");
const VERSION: &str = include_str!("../../../cmake/kernelcConfigVersion.cmake");
