//! A PC with AVX-512 and no operating system. A message lies on its disk, and Bochs's debugger says whose turn it is.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{SOURCES, run};
use crate::backend::Result;
use crate::backend::remote::Channel;

const DISK_BYTES: u64 = 1 << 28;
/// Stops an endless loop, even if this process is gone by then. Bochs ignores most signals.
const MOST_INSTRUCTIONS: u64 = 4_000_000_000;

pub struct Bochs {
    process: Child,
    console: BufReader<PipeReader>,
    disk: File,
    _folder: TempDir,
}

/// `link` has the arguments that every machine takes, and the object is in `folder`.
pub fn start(mut link: Command, folder: TempDir) -> Result<Bochs> {
    run(Command::new("objcopy").args(["--globalize-symbol=usable_variants", "test.o"]), folder.path())?;
    link.args(["boot.S", "guest.c"].map(|name| format!("{SOURCES}/{name}")));
    link.args(["-ffreestanding", "-fno-stack-protector", "-nostdlib", "-static", "-Wl,--build-id=none"]);
    run(link.args([&format!("-T{SOURCES}/guest.ld"), "-o", "guest"]), folder.path())?;
    run(Command::new("objcopy").args(["-Obinary", "guest"]), folder.path())?;

    // A PC starts 16 bytes before the end of its ROM, which here says `jmp ffff:0010`.
    let mut rom = vec![0; 1 << 16];
    rom[0xFFF0..][..5].copy_from_slice(&[0xEA, 0x10, 0x00, 0xFF, 0xFF]);
    fs::write(folder.path().join("rom"), rom)?;
    let disk = File::create_new(folder.path().join("disk"))?;
    disk.set_len(DISK_BYTES)?;

    let help = Command::new("bochs").arg("--help").output().map_err(|cause| format!("bochs: {cause}"))?;
    let (console, output) = io::pipe()?;
    let mut bochs = Command::new("bochs");
    bochs.args(["-q", "-f", &format!("{SOURCES}/bochsrc")]).env("TERM", "dumb").current_dir(&folder);
    // Before version 3, it starts in the debugger and has no such flag.
    bochs.args(String::from_utf8_lossy(&help.stderr).contains("-debugger").then_some("-debugger"));
    let process = bochs.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output).spawn()?;
    let mut bochs = Bochs { process, console: BufReader::new(console), disk, _folder: folder };
    bochs.command(&format!("sba {MOST_INSTRUCTIONS}"))?;
    Ok(bochs)
}

impl Bochs {
    fn command(&mut self, line: &str) -> io::Result<()> {
        self.process.stdin.as_mut().expect("it is piped").write_all(format!("{line}\n").as_bytes())
    }
}

impl Channel for Bochs {
    fn exchange(&mut self, message: &[u8], reply: &mut [u8]) -> io::Result<()> {
        self.disk.rewind()?;
        self.disk.write_all(message)?;
        // If Bochs has ended, its last words say more than a broken pipe does.
        _ = self.command("continue");
        let mut said = String::new();
        while self.console.read_line(&mut said)? > 0 && !said.contains("Caught time breakpoint") {
            if said.ends_with("Magic breakpoint\n") {
                self.disk.rewind()?;
                return self.disk.read_exact(reply);
            }
        }
        Err(io::Error::other(format!("the guest faulted or ran for too long. Bochs said:\n{said}")))
    }
}

impl Drop for Bochs {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
