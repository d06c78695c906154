//! Everything in examples/ builds and runs.

use std::fs;

use crate::shell::{Shell, io_library, repository};

#[test]
fn every_kernel_file_checks_without_a_warning() {
    let shell = Shell::new();
    let paths = fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|suffix| suffix == "k")) {
        assert_eq!(shell.run(&format!("kernelc check '{}'", path.display())), "");
    }
}

#[test]
fn the_c_program() {
    let shell = Shell::new();
    let link = "cc -Wall -Werror \"$REPOSITORY/examples/c/main.c\" -Ibuild build/libkernels.a build/libkernelrt.a -lm";
    let expected = "abs: 1 2 3\naxpy: 2 x 3, ending in 33\ndivmod: kernels.k:10:5: division by zero";
    assert_eq!(shell.run(&format!("kernelc build kernels.k && {link} && ./a.out")), expected);
    assert_eq!(shell.run("KERNELRT_BACKEND=baseline ./a.out"), expected);
    shell.says(1, "KERNELRT_BACKEND=quantum ./a.out", "KERNELRT_BACKEND");
}

#[test]
fn the_rust_program() {
    let (cargo, target) = (env!("CARGO"), env!("CARGO_TARGET_TMPDIR"));
    let manifest = "\"$REPOSITORY/examples/rust/Cargo.toml\"";
    let cargo =
        |verb: &str| format!("'{cargo}' {verb} --quiet --offline --manifest-path {manifest} --target-dir '{target}'");
    // Cargo cannot know that kernelc has changed.
    let printed = Shell::new().run(&format!("{} && {}", cargo("clean -p kernels-example"), cargo("run")));
    let expected = "\
abs: [1.0, 2.0, 3.0]
axpy: [2, 3] [10.5, 21.0, 31.5, 12.0, 22.5, 33.0]
divmod: [3, -4] [1, 1]
divmod: kernels.k:10:5: division by zero";
    assert_eq!(printed, expected);
}

#[cfg(target_os = "linux")]
#[test]
fn two_processes_share_an_array() {
    let shell = Shell::new();
    if shell.has("$PYTHON --version") {
        let example = "\"$REPOSITORY/examples/shared_memory\"";
        let (includes, io) = ("-Ibuild -I\"$REPOSITORY/runtime/io/include\"", io_library().display());
        shell
            .run(&format!("kernelc build kernels.k && cc {example}/worker.c {includes} build/libkernels.a '{io}' -lm"));
        assert_eq!(shell.run(&format!("$PYTHON {example}/owner.py ./a.out")), "1.5 2.0 3.25");
    }
}
