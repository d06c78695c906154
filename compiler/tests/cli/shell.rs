//! A temporary folder, and a shell in it that has `kernelc` on its path.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub const KERNELC: &str = env!("CARGO_BIN_EXE_kernelc");

pub struct Shell(tempfile::TempDir);

impl Shell {
    /// With a copy of examples/kernels.k.
    pub fn new() -> Shell {
        let shell = Shell(tempfile::tempdir().unwrap());
        shell.write("kernels.k", fs::read(repository().join("examples/kernels.k")).unwrap());
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Every file of a folder, by name.
    pub fn files(&self, folder: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        let files = entries.filter(|entry| entry.path().is_file());
        files.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }

    /// `$REPOSITORY` and `$PYTHON` are set.
    pub fn command(&self, line: &str) -> Command {
        let path = format!("{}:{}", Path::new(KERNELC).parent().unwrap().display(), env::var("PATH").unwrap());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.0.path()).stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("REPOSITORY", repository())
            .env("PYTHON", env::var("PYTHON").unwrap_or("python3".into()));
        command.env_remove("CC").env_remove("KERNELRT_BACKEND").env_remove("KERNELRT_THREADS");
        command
    }

    /// Its stdout and its stderr, if it ends with this status.
    #[track_caller]
    pub fn ends(&self, status: i32, line: &str) -> (String, String) {
        let done = self.command(line).output().unwrap();
        let (out, err) = (String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap());
        assert_eq!(done.status.code(), Some(status), "{line}\n{out}{err}");
        (out, err)
    }

    /// Its stdout, if it succeeds with nothing on stderr.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let (out, err) = self.ends(0, line);
        assert_eq!(err, "", "{line}");
        out.trim_end().to_string()
    }

    /// It ends with this status, and says these words on stderr.
    #[track_caller]
    pub fn says(&self, status: i32, line: &str, words: &str) {
        let (_, err) = self.ends(status, line);
        assert!(err.contains(words), "{line}\nsaid {err:?}, without {words:?}");
    }

    /// Whether a command that tries some tool succeeds. If not, the test is skipped visibly, or fails in CI.
    pub fn has(&self, probe: &str) -> bool {
        let found = self.command(probe).output().unwrap().status.success();
        if !found {
            assert!(env::var_os("CI").is_none(), "CI needs `{probe}` to succeed");
            // The test harness would hide `eprintln!`.
            let notice = format!("SKIPPED {}: `{probe}` failed\n", std::thread::current().name().unwrap());
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
        }
        found
    }
}

pub fn repository() -> &'static Path {
    // It is read as the test runs, since that may be on another machine.
    Path::new(env::var("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).leak()).parent().unwrap()
}

/// The static library that one of the workspace's examples is.
pub fn archive(example: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--workspace", "--all-features", "--message-format=json", "--example", example]);
    let done = cargo.current_dir(repository()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let (messages, name) = (String::from_utf8(done.stdout).unwrap(), format!("lib{example}.a"));
    messages.split('"').rfind(|word| word.ends_with(&name)).unwrap().into()
}
