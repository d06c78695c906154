//! Runs built objects on emulated machines. `serve.c` is the other end.

mod bochs;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use kernelc::package::{self, Manifest};

use super::remote::{Peer, Remote};
use super::{Backend, Result};
use crate::compiled::Compiled;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/suite/backend/emulated");
/// Where a machine's memory ends. An address that is cut to 32 bits misses it.
const END: usize = 1 << 36;

struct Machine {
    name: &'static str,
    target: &'static str,
    compiler: &'static str,
    emulator: Emulator,
}

enum Emulator {
    /// A command that runs a program of the machine's operating system.
    Process(&'static [&'static str]),
    Bochs,
}

static MACHINES: [Machine; 4] = [
    Machine {
        name: "aarch64",
        target: "aarch64-unknown-linux-gnu",
        compiler: "aarch64-linux-gnu-gcc",
        emulator: Emulator::Process(&["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]),
    },
    Machine {
        name: "sse2",
        target: "x86_64-unknown-linux-gnu",
        compiler: "cc",
        emulator: Emulator::Process(&["qemu-x86_64", "-cpu", "qemu64"]),
    },
    Machine { name: "avx512", target: "x86_64-unknown-linux-gnu", compiler: "cc", emulator: Emulator::Bochs },
    Machine {
        name: "windows",
        target: "x86_64-pc-windows-gnu",
        compiler: "x86_64-w64-mingw32-gcc",
        emulator: Emulator::Process(&["wine"]),
    },
];

pub fn start(name: &str, compiled: &Compiled) -> Result<Backend> {
    let machine = MACHINES.iter().find(|machine| machine.name == name).ok_or(format!("`{name}` is not a back end"))?;
    let built = package::package(&compiled.library, "test", &machine.target.parse().expect("it is a triple"), None)?;
    let manifest = Manifest::parse(&built.others.last().expect("the manifest is last").bytes)?;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("test.o"), built.object.bytes)?;

    let symbols = manifest.kernels.iter().flat_map(|kernel| &kernel.loops);
    let loops: String = symbols.map(|(_, symbol)| format!("EACH({symbol})")).collect();
    let mut link = Command::new(machine.compiler);
    link.args([&format!("{SOURCES}/serve.c"), &format!("-DLOOPS={loops}"), "test.o", "-Wall", "-Werror"]);
    let peer = match machine.emulator {
        Emulator::Bochs => Peer::greet(bochs::start(link, folder)?, END, &[]),
        Emulator::Process(emulator) => {
            run(link.args([&format!("{SOURCES}/process.c"), "-lm", "-o", "test.exe"]), folder.path())?;
            let mut process = Command::new(emulator[0]);
            process.args(&emulator[1..]).arg(folder.path().join("test.exe"));
            if emulator == ["wine"] {
                // Its services would keep the pipe open for as long as they live.
                process.stderr(Stdio::null());
            }
            Peer::start(process, END, &[])?
        }
    };
    let loop_name = move |kernel: &str, index: usize| {
        let listed = manifest.kernels.iter().find(|listed| listed.name == kernel).expect("the manifest has it");
        listed.loops[index].1.clone()
    };
    Ok(Backend::new(name, Remote::new(compiled, peer, loop_name)?))
}

fn run(tool: &mut Command, folder: &Path) -> Result<()> {
    let name = tool.get_program().display().to_string();
    let status = tool.current_dir(folder).status().map_err(|cause| format!("{name}: {cause}"))?;
    if status.success() { Ok(()) } else { Err(format!("{name} failed on the object").into()) }
}
