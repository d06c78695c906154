//! Builds `c_api.c` against the static library, and runs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use kernelrt::DType::{Float32, Float64};
use kernelrt::abi::Variant;

use crate::support::describe;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// A directory with `libkernelrt.a` and `table.h`.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_api");
    fs::create_dir_all(&directory).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=staticlib", "--crate-name=kernelrt", "--out-dir"]).arg(&directory);
    rustc.args(["--cfg=kernelrt_standalone", "-Cpanic=abort", "-Clto", "-Copt-level=1", "-Dwarnings"]);
    run(rustc.arg(Path::new(CRATE).join("src/lib.rs")));

    let add = describe("add", "a: ..., b: ... -> ...", &[&[Float32; 3]]);
    let head = describe("head", "x: ... N -> ..., ... M", &[&[Float64; 3]]);
    let meet = describe("meet", "x: ...", &[&[Float32]]);
    let table = kernelrt::table::encode("tests", &[add, head, meet], &[Variant::Baseline]).unwrap();
    let words = table.bytes.as_chunks().0.iter().map(|&word| format!("{:#x}u,", u64::from_ne_bytes(word)));
    let slots = table.slots.iter().map(|slot| format!("{},", slot.offset / 8));
    let (words, slots) = (String::from_iter(words), String::from_iter(slots));
    fs::write(directory.join("table.h"), format!("uint64_t table[] = {{{words}}};\nint slots[] = {{{slots}}};\n"))
        .unwrap();
    directory
});

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

fn build_and_run(name: &str, compiler: &str, flags: &[&str]) {
    let (program, mut build) = (BUILT.join(name), Command::new(compiler));
    build.args(["-Wall", "-Wextra", "-Wpedantic", "-Werror"]).args(flags).arg(format!("{CRATE}/tests/suite/c_api.c"));
    build.args(["-x", "none", "-I", &format!("{CRATE}/include"), "-I"]).arg(&*BUILT).arg(BUILT.join("libkernelrt.a"));
    run(build.args(["-lm", "-pthread", "-o"]).arg(&program));
    run(Command::new(program).env("KERNELRT_THREADS", "3").env_remove("KERNELRT_BACKEND"));
}

fn skip(missing: &str) {
    assert!(env::var_os("CI").is_none(), "{missing} is needed");
    // Straight to the stream, which the test harness does not capture.
    std::io::stderr().write_all(format!("skipped: {missing} is needed\n").as_bytes()).unwrap();
}

#[test]
fn from_c() {
    build_and_run("c", "cc", &["-std=c99"]);
}

#[test]
fn from_cpp() {
    match Command::new("c++").arg("--version").output() {
        Ok(_) => build_and_run("cpp", "c++", &["-std=c++11", "-x", "c++"]),
        Err(_) => skip("c++"),
    }
}

/// pyarrow carries a copy of DLPack's own header.
#[test]
fn with_the_dlpack_header() {
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    let found = Command::new(python).args(["-c", "import pyarrow; print(pyarrow.get_include())"]).output();
    let Some(found) = found.ok().filter(|found| found.status.success()) else { return skip("$PYTHON with pyarrow") };
    let include = String::from_utf8(found.stdout).unwrap();
    build_and_run("dlpack", "cc", &["-std=c99", "-isystem", include.trim(), "-DDLPACK_HEADER=<arrow/c/dlpack_abi.h>"]);
}

#[test]
fn the_examples_in_the_manual_compile() {
    let manual = fs::read_to_string(format!("{CRATE}/../docs/runtime.md")).unwrap();
    let examples = String::from_iter(manual.split("```c\n").skip(1).map(|rest| rest.split("```").next().unwrap()));
    assert!(examples.contains("kernelrt_call"));
    let source = BUILT.join("manual.c");
    fs::write(&source, format!("#include <stdio.h>\n#include <kernelrt.h>\n{examples}")).unwrap();
    run(Command::new("cc")
        .args(["-std=c99", "-Wall", "-Werror", "-fsyntax-only", "-I", &format!("{CRATE}/include")])
        .arg(source));
}
