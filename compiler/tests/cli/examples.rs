//! Everything in examples/ builds and runs.

use std::fs;

use crate::shell::{Shell, archive, repository};

const C_PRINTS: &str = "abs: 1 2 3\naxpy: 2 x 3, ending in 33\ndivmod: kernels.k:12:5: division by zero";
const VALGRIND: &str =
    "valgrind --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite,indirect";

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
    assert_eq!(shell.run(&format!("kernelc build kernels.k && {link} && ./a.out")), C_PRINTS);
    assert_eq!(shell.run("KERNELRT_BACKEND=baseline ./a.out"), C_PRINTS);
    shell.says(1, "KERNELRT_BACKEND=quantum ./a.out", "KERNELRT_BACKEND");
    if shell.has("valgrind --version") {
        assert_eq!(shell.run(&format!("{VALGRIND} ./a.out")), C_PRINTS);
    }
}

#[test]
fn the_c_program_with_make_and_pkg_config() {
    let shell = Shell::new();
    if shell.has("make --version && pkg-config --version") {
        shell.run("cp -R \"$REPOSITORY/examples/c\" \"$REPOSITORY/examples/make\" . && make -C make");
        assert_eq!(shell.run("make/example"), C_PRINTS.replace("kernels.k", "../kernels.k"));
    }
}

#[test]
fn the_c_program_with_cmake() {
    let shell = Shell::new();
    if shell.has("cmake --version && make --version") {
        shell.run("cp -R \"$REPOSITORY/examples/c\" \"$REPOSITORY/examples/cmake\" . && kernelc cmake prefix");
        shell.run("cmake -S cmake -B out -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && cmake --build out");
        assert_eq!(shell.run("out/example | sed 's|/.*/||'"), C_PRINTS);
    }
}

#[test]
fn the_rust_program() {
    let (cargo, target) = (env!("CARGO"), env!("CARGO_TARGET_TMPDIR"));
    let manifest = "\"$REPOSITORY/examples/rust/Cargo.toml\"";
    let options = format!("--quiet --offline --manifest-path {manifest} --target-dir '{target}'");
    let printed = Shell::new().run(&format!("'{cargo}' run {options}"));
    let expected = "\
abs: [1.0, 2.0, 3.0]
axpy: [2, 3] [10.5, 21.0, 31.5, 12.0, 22.5, 33.0]
divmod: [3, -4] [1, 1]
divmod: ../kernels.k:12:5: division by zero";
    assert_eq!(printed, expected);
}

#[cfg(target_os = "linux")]
#[test]
fn two_processes_share_an_array() {
    let shell = Shell::new();
    if shell.has("$PYTHON --version") {
        let example = "\"$REPOSITORY/examples/shared_memory\"";
        let (includes, io) = ("-Ibuild -I\"$REPOSITORY/runtime/io/include\"", archive("io_archive"));
        shell
            .run(&format!("kernelc build kernels.k && cc {example}/worker.c {includes} build/libkernels.a '{io}' -lm"));
        assert_eq!(shell.run(&format!("$PYTHON {example}/owner.py ./a.out")), "1.5 2.0 3.25");
        if shell.has("valgrind --version") {
            shell.write("checked", format!("#!/bin/sh\nexec {VALGRIND} ./a.out \"$@\"\n"));
            assert_eq!(shell.run(&format!("chmod +x checked && $PYTHON {example}/owner.py ./checked")), "1.5 2.0 3.25");
        }
    }
}

#[cfg(unix)]
#[test]
fn gpt2_gives_numpys_tokens() {
    let shell = Shell::new();
    if shell.has("$PYTHON -c 'import numpy, safetensors'") {
        let example = "\"$REPOSITORY/examples/gpt2\"";
        let (includes, io) = ("-Ibuild -I\"$REPOSITORY/runtime/io/include\"", archive("io_archive"));
        shell.run("$PYTHON \"$REPOSITORY/compiler/tests/cli/tiny_gpt2.py\"");
        shell.run(&format!("kernelc build {example}/gpt2.k --gpu none"));
        shell.run(&format!("cc -Wall -Werror {example}/main.c {includes} build/libgpt2.a '{io}' -lm"));
        let printed =
            shell.run(&format!("$PYTHON {example}/compare.py ./a.out tiny.safetensors --prompt 21 --rounds 3"));
        assert!(printed.starts_with("all 24 tokens are NumPy's"), "{printed}");
        shell.says(1, "echo 3 50 | ./a.out tiny.safetensors 2", "the model has no such token");
        shell.says(1, "echo 3 4 | ./a.out tiny.safetensors 39", "do not fit the model's context");
        if cfg!(target_os = "linux") && shell.has("kernelc devices | grep -q '^GPU 0'") {
            let (includes, gpu) = ("-Ibuild -I\"$REPOSITORY/runtime/gpu/include\"", archive("gpu_archive"));
            shell.run(&format!("kernelc build {example}/gpt2.k --gpu spv"));
            shell.run(&format!("cc -Wall -Werror -DON_GPU {example}/main.c {includes} build/libgpt2.a '{gpu}' -lm"));
            let line =
                format!("$PYTHON {example}/compare.py ./a.out tiny.safetensors --prompt 21 --count 3 --rounds 1");
            let printed = shell.ends(0, &line).0;
            assert!(printed.starts_with("all 3 tokens are NumPy's"), "{printed}");
        }
    }
}

#[test]
fn a_model_is_fitted_from_c() {
    let (shell, example) = (Shell::new(), "\"$REPOSITORY/examples/fit\"");
    let link = format!("cc -Wall -Werror {example}/main.c -Ibuild build/libdecay.a build/libkernelrt.a -lm");
    let printed = shell.run(&format!("kernelc build {example}/decay.k && {link} && ./a.out"));
    assert_eq!(printed, "y = 2.500 exp(-1.300 t) + 0.500");
}
