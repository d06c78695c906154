//! Runs built objects on the emulated machines that `EMULATE` lists. `emulated.c` is the other end.

use std::process::{Command, Stdio};
use std::{env, fs};

use kernelc::package::{self, manifest::Manifest};
use tempfile::TempDir;

use crate::isolate::announce;
use crate::remote::Remote;

#[derive(Debug, PartialEq)]
pub struct Machine {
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

pub fn machines() -> Vec<&'static Machine> {
    let find = |name| MACHINES.iter().find(|machine| machine.name == name).expect("EMULATE lists known machines");
    env::var("EMULATE").unwrap_or_default().split_terminator(',').map(find).collect()
}

pub struct Emulator {
    pub remote: Remote,
    manifest: Manifest,
    _folder: TempDir,
}

impl Emulator {
    pub fn start(machine: &Machine, library: &kernelc::Library) -> Result<Emulator, Box<dyn std::error::Error>> {
        announce(&format!("building for {}", machine.name));
        let built = package::package(library, "test", &machine.target.parse().expect("it is a triple"))?;
        let manifest = Manifest::parse(&built.others.last().expect("the manifest is last").bytes)?;
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("test.o"), built.object.bytes)?;

        let symbols = manifest.kernels.iter().flat_map(|kernel| &kernel.loops);
        let loops: String = symbols.map(|(_, symbol)| format!("EACH({symbol})")).collect();
        let mut link = Command::new(machine.compiler);
        link.args([concat!(env!("CARGO_MANIFEST_DIR"), "/suite/emulated.c"), &format!("-DLOOPS={loops}"), "test.o"]);
        let linked = link.args(["-Wall", "-Werror", "-lm", "-o", "test.exe"]).current_dir(&folder).status();
        if !linked.map_err(|cause| format!("{}: {cause}", machine.compiler))?.success() {
            return Err("the object does not link".into());
        }
        let mut run = Command::new(machine.emulator[0]);
        run.args(&machine.emulator[1..]).arg(folder.path().join("test.exe"));
        if machine.emulator == ["wine"] {
            // Its services would keep the pipe open for as long as they live.
            run.stderr(Stdio::null());
        }
        Ok(Emulator { remote: Remote::start(run, 1 << 36, &[])?, manifest, _folder: folder })
    }

    pub fn loop_name(&self, kernel: &str, index: usize) -> String {
        let listed = self.manifest.kernels.iter().find(|listed| listed.name == kernel).expect("the manifest has it");
        listed.loops[index].1.clone()
    }
}
