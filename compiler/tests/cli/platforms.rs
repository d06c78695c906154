//! Objects for macOS and Windows, as far as a linker on Linux can judge them.

use crate::shell::Shell;

/// What the system's C library gives, without its SDK.
const LIB_SYSTEM: &str = "\
--- !tapi-tbd
tbd-version: 4
targets: [x86_64-macos, arm64-macos]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [x86_64-macos, arm64-macos]
    symbols: [_fma, _fmaf, _free, _malloc, dyld_stub_binder]
...
";

/// With kernels that take scratch memory and a large frame.
fn built_for(target: &str) -> Shell {
    let shell = Shell::new();
    let median = "\nkernel median(x: ... * N * float64) -> ... * float64:\n    return exp(sort(x)[N // 2])\n";
    shell.write("median.k", median);
    shell.ends(0, &format!("cat median.k >> kernels.k && kernelc build kernels.k --gpu none --target {target}"));
    shell
}

#[test]
fn mach_o_links_with_lld() {
    for (target, architecture) in [("aarch64-apple-darwin", "arm64"), ("x86_64-apple-darwin", "x86_64")] {
        let shell = built_for(target);
        if shell.has("ld.lld --version") {
            shell.write("libSystem.tbd", LIB_SYSTEM);
            let options = format!("-arch {architecture} -platform_version macos 11.0 11.0 -dylib -fatal_warnings");
            let wanted = "-u _kernels__table -u _kernels__median__f64_f64";
            shell.run(&format!("lld -flavor darwin {options} {wanted} build/libkernels.a libSystem.tbd -o k.dylib"));
        }
    }
}

#[test]
fn coff_links_with_lld() {
    let shell = built_for("x86_64-pc-windows-msvc");
    if shell.has("ld.lld --version") {
        shell.write("ucrt.def", "LIBRARY ucrtbase.dll\nEXPORTS\nfma\nfmaf\nfree\nmalloc\n");
        shell.run("lld-link /def:ucrt.def /machine:x64 /out:ucrt.lib");
        let wanted = "/export:kernels__table,DATA /export:kernels__median__f64_f64";
        shell.run(&format!("lld-link /machine:x64 /dll /noentry /WX {wanted} build/libkernels.a ucrt.lib /out:k.dll"));
    }
}

/// A DLL has the name that it was linked under inside it, and programs load it by that.
#[test]
fn a_dll_is_linked_under_its_own_name() {
    let shell = Shell::new();
    shell.write("linker", "echo \"$@\" > \"$ASKED\"; exit 1\n");
    shell.ends(0, "ASKED=$PWD/asked CC=\"sh $PWD/linker\" kernelc build kernels.k --target x86_64-pc-windows-gnu");
    assert!(shell.run("cat asked").contains("-o ./kernels.dll "));
}

#[test]
fn a_build_for_another_machine_removes_the_link_line_of_this_one() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k --gpu none && test -e build/kernels.pc");
    shell.ends(0, "kernelc build kernels.k --gpu none --target x86_64-pc-windows-msvc && test ! -e build/kernels.pc");
}

#[test]
fn every_target_is_built_or_refused_by_name() {
    let shell = Shell::new();
    // A table and scratch memory need relocations of every kind.
    shell.write("k.k", "T = [1, 5, 9]\nkernel f(x: N * int64) -> int64:\n    return T[sort(x)[0]]\n");
    let systems = [
        ("unknown-linux-musl", [true, true]),
        ("linux-android", [true, true]),
        ("unknown-illumos", [true, true]),
        ("unknown-none-elf", [true, true]),
        ("apple-ios17.0-sim", [true, true]),
        ("pc-windows-msvc", [true, false]),
        ("pc-windows-gnullvm", [true, false]),
        ("pc-windows-msvc-elf", [false, false]),
        ("pc-cygwin", [false, false]),
        ("unknown-uefi", [false, false]),
        ("unknown-none", [false, false]),
        ("ibm-aix-unknown-elf", [false, false]),
        ("ibm-zos", [false, false]),
        ("apple-darwin-unknown-elf", [false, false]),
        ("unknown-linux-gnu-coff", [false, false]),
        ("unknown-linux-gnu-macho", [false, false]),
        ("unknown-linux-gnux32", [false, false]),
    ];
    for (system, builds) in systems {
        for (architecture, builds) in ["x86_64", "aarch64"].into_iter().zip(builds) {
            let line = format!("kernelc build k.k --gpu none --target {architecture}-{system}");
            match builds {
                true => shell.says(0, &line, "libkernelrt.a was skipped"),
                false => shell.says(1, &line, &format!("there is no back end for {architecture}-")),
            }
        }
    }
    shell.says(1, "kernelc dump k.k --stage asm --target aarch64-pc-windows-msvc", "on Windows there is only x86_64");
}
