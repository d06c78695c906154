//! Runs built objects on emulated machines. `emulated.c` is the other end.

use std::fs;
use std::process::{Command, Stdio};

use kernelc::package::{self, Manifest};

use super::remote::{Peer, Remote};
use super::{Backend, Result};
use crate::compiled::Compiled;

struct Machine {
    name: &'static str,
    target: &'static str,
    compiler: &'static str,
    emulator: &'static [&'static str],
}

static MACHINES: [Machine; 3] = [
    Machine {
        name: "aarch64",
        target: "aarch64-unknown-linux-gnu",
        compiler: "aarch64-linux-gnu-gcc",
        emulator: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    },
    Machine {
        name: "sse2",
        target: "x86_64-unknown-linux-gnu",
        compiler: "cc",
        emulator: &["qemu-x86_64", "-cpu", "qemu64"],
    },
    Machine {
        name: "windows",
        target: "x86_64-pc-windows-gnu",
        compiler: "x86_64-w64-mingw32-gcc",
        emulator: &["wine"],
    },
];

pub fn start(name: &str, compiled: &Compiled) -> Result<Backend> {
    let machine = MACHINES.iter().find(|machine| machine.name == name).ok_or(format!("`{name}` is not a back end"))?;
    let built = package::package(&compiled.library, "test", &machine.target.parse().expect("it is a triple"))?;
    let manifest = Manifest::parse(&built.others.last().expect("the manifest is last").bytes)?;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("test.o"), built.object.bytes)?;

    let symbols = manifest.kernels.iter().flat_map(|kernel| &kernel.loops);
    let loops: String = symbols.map(|(_, symbol)| format!("EACH({symbol})")).collect();
    let mut link = Command::new(machine.compiler);
    link.args([concat!(env!("CARGO_MANIFEST_DIR"), "/suite/backend/emulated.c"), &format!("-DLOOPS={loops}")]);
    let linked = link.args(["test.o", "-Wall", "-Werror", "-lm", "-o", "test.exe"]).current_dir(&folder).status();
    if !linked.map_err(|cause| format!("{}: {cause}", machine.compiler))?.success() {
        return Err("the object does not link".into());
    }
    let mut run = Command::new(machine.emulator[0]);
    run.args(&machine.emulator[1..]).arg(folder.path().join("test.exe"));
    if machine.emulator == ["wine"] {
        // Its services would keep the pipe open for as long as they live.
        run.stderr(Stdio::null());
    }
    let loop_name = move |kernel: &str, index: usize| {
        let listed = manifest.kernels.iter().find(|listed| listed.name == kernel).expect("the manifest has it");
        listed.loops[index].1.clone()
    };
    Ok(Backend::new(name, Remote::new(compiled, Peer::start(run, 1 << 36, &[])?, loop_name)?))
}
