//! Compiles the runtime into the `libkernelrt.a` that the installed compiler carries. Stable Cargo cannot depend on a
//! static library, but the runtime has no dependencies, so `rustc` alone can build it.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let runtime = &runtime_folder();
    println!("cargo::rustc-env=KERNELRT_SOURCE_FOLDER={}", runtime.display());
    let out = PathBuf::from(variable("OUT_DIR"));
    for part in ["src", "include"] {
        println!("cargo::rerun-if-changed={}", runtime.join(part).display());
    }
    fs::copy(runtime.join("include/kernelrt.h"), out.join("kernelrt.h")).expect("the runtime's header is readable");
    compile(runtime, &out).unwrap_or_else(|cause| panic!("cannot compile the runtime: {cause}"));
    if let Err(cause) = hide_internals(&out) {
        println!("cargo::warning=libkernelrt.a may clash with other Rust static libraries in one program: {cause}");
        fs::copy(out.join("libwhole.a"), out.join("libkernelrt.a")).expect("rustc wrote the library");
    }
}

/// A checkout has it beside the compiler. The crate's own word serves only for a package, since Cargo reuses a compiled
/// crate after its checkout has moved.
fn runtime_folder() -> PathBuf {
    let beside = Path::new(&variable("CARGO_MANIFEST_DIR")).with_file_name("runtime");
    if beside.join("include/kernelrt.h").exists() { beside } else { kernelrt::SOURCE_FOLDER.into() }
}

/// Writes the runtime and the Rust that it uses as `runtime.o`, and that with the compiler's built-ins as `libwhole.a`.
fn compile(runtime: &Path, out: &Path) -> Result<(), String> {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.current_dir(runtime).args(["src/lib.rs", "--crate-name=kernelrt", "--crate-type=staticlib"]);
    rustc.args(["--edition=2024", "--cap-lints=allow", "--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1"]);
    // Where it can, the runtime then does without `std`, which is half of what it would add to a program.
    if variable("CARGO_CFG_TARGET_OS") == "linux" {
        rustc.args(["--cfg=kernelrt_standalone", "-Cpanic=abort"]);
    }
    rustc.arg("--out-dir").arg(out);
    rustc.arg(format!("--emit=obj={}", out.join("runtime.o").display()));
    rustc.arg(format!("--emit=link={}", out.join("libwhole.a").display()));
    run(&mut rustc)
}

/// Makes `libkernelrt.a` one object that exports only `kernelrt_*`. Otherwise two Rust static libraries in a program
/// clash on `rust_eh_personality`, and Rust's copies of `fma` and the like displace the C library's.
fn hide_internals(out: &Path) -> Result<(), String> {
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("TARGET") != variable("HOST") {
        return Err("its internal symbols are hidden only in a native build on Linux".into());
    }
    let tool = |line: &str| {
        let mut words = line.split(' ');
        run(Command::new(words.next().expect("a line has a word")).args(words).current_dir(out))
    };
    tool("ld -r runtime.o libwhole.a -o kernelrt.o")?;
    tool("objcopy -w --keep-global-symbol=kernelrt_* -R .group -R .llvmbc -R .llvmcmd --strip-debug kernelrt.o")?;
    // `ar` adds to an archive that exists.
    let _ = fs::remove_file(out.join("libkernelrt.a"));
    tool("ar crsD libkernelrt.a kernelrt.o")
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| format!("{program}: {cause}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}
