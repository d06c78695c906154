//! The built files in other people's programs.

use crate::shell::Shell;

const STRICT: &str = "-Wall -Wextra -Werror -pedantic -Ibuild";

const AWKWARD: &str = "
kernel switch(int: ... * int32, new: ... * int32, fn: ... * int32, int_: ... * int32) -> ... * int32:
    \"\"\"``` Neither */ nor /* nor ??/
    nor \\\\
    nor \u{202e} ends a comment.

        panic!()
    \"\"\"
    return int + new + fn + int_

kernel größe(self: int32, result: int32, args: int32, errno: int32, NULL: int32, _: int32) -> (int32, int32):
    return self + result + args, errno + NULL + _

kernel library(library: inout ... * int32):
    library[...] = library + 1

kernel switch_into(Some: int32) -> int32:
    return Some

kernel type() -> int32:
    return 7
";

/// Calls a loop without the runtime, on enough elements to fill vectors.
const DIRECT: &str = r#"
#include <stdio.h>
#include "kernels.h"
int main(void) {
    float a = 0.5f, x[100], y[100], total = 0;
    for (int i = 0; i < 100; i++) x[i] = (float)i;
    char *args[] = {(char *)&a, (char *)x, (char *)x, (char *)y};
    intptr_t count[] = {100}, steps[] = {0, 4, 4, 4};
    int status = 0;
    for (int again = 0; again < 2; again++) status |= kernels__axpy__f32_f32_f32_f32(args, count, steps, NULL);
    for (int i = 0; i < 100; i++) total += y[i];
    printf("%g", total);
    return status;
}
"#;

#[test]
fn awkward_names_work_in_c_and_cpp() {
    let shell = Shell::new();
    shell.write("2d-ops, é.k", AWKWARD);
    let program = r#"
#include <errno.h>
#include <stdio.h>
#include "2d-ops, é.h"
int main(void) {
    int32_t y[3];
    kernelrt_array n = kernelrt_int(2), out[3];
    for (int i = 0; i < 3; i++) out[i] = kernelrt_scalar(KERNELRT_INT32, y + i);
    if (k2d_ops_switch(n, n, n, n, out[0]) || k2d_ops_größe(n, n, n, n, n, n, out[1], out[2])) return 1;
    printf("%d %d %d", (int)y[0], (int)y[1], (int)y[2]);
    return 0;
}
"#;
    shell.write("main.c", program);
    shell.write("main.cpp", program);
    shell.run("kernelc build 2d*.k");
    let libraries = "build/lib2d*.a build/libkernelrt.a -lm";
    assert_eq!(shell.run(&format!("cc -std=c99 {STRICT} main.c {libraries} && ./a.out")), "8 6 6");
    assert_eq!(shell.run("kernelc run build größe 1 2 3 4 5 6"), "6\n15");
    if shell.has("c++ --version") {
        assert_eq!(shell.run(&format!("c++ -std=c++11 {STRICT} main.cpp {libraries} && ./a.out")), "8 6 6");
    }
}

#[test]
fn awkward_names_work_in_rust() {
    let shell = Shell::new();
    shell.write("2d-ops.k", AWKWARD);
    let program = r#"
#![deny(warnings)]
#[path = "build/2d-ops.rs"]
pub mod ops;
pub fn main() {
    let mut x = [1, 2];
    ops::library(&mut x).unwrap();
    ops::switch_into_(1, 2, 3, &x.clone(), &mut x).unwrap();
    let [_, second] = ops::größe(1, 2, 3, 4, 5, 6).unwrap();
    let scalar = |array: kernelrt::Array| array.as_slice::<i32>().unwrap()[0];
    print!("{x:?} {} {} {}", scalar(second), scalar(ops::type_().unwrap()), ops::library_().unwrap().name());
}
"#;
    shell.write("main.rs", program);
    shell.run("kernelc build 2d-ops.k");
    shell.run("rustc --edition 2024 --crate-type lib --crate-name kernelrt --cap-lints allow \"$REPOSITORY/runtime/src/lib.rs\"");
    let arguments = "--edition 2021 main.rs --extern kernelrt=libkernelrt.rlib -L build";
    assert_eq!(shell.run(&format!("rustc {arguments} && ./main")), "[8, 9] 15 7 2d-ops");
    assert!(shell.run(&format!("rustdoc --test {arguments}")).contains("running 0 tests"));
}

#[test]
fn two_libraries_and_another_rust_library_share_a_program() {
    let shell = Shell::new();
    for (name, extra) in [("one", 100), ("two", 200)] {
        shell.write(
            &format!("{name}.k"),
            format!("kernel abs(x: ... * int32) -> ... * int32:\n    return abs(x) + {extra}\n"),
        );
    }
    shell.write(
        "other.rs",
        "#[unsafe(no_mangle)] extern \"C\" fn other() -> i32 { format!(\"{}\", 3).parse().unwrap() }",
    );
    let program = r#"
#include <stdio.h>
#include <stdlib.h>
#include "one.h"
#include "two.h"
int other(void);
int main(void) {
    int32_t x = -5, y, z;
    if (one_abs(kernelrt_i32(&x, 1), kernelrt_i32(&y, 1)) || two_abs(kernelrt_i32(&x, 1), kernelrt_i32(&z, 1))) return 1;
    printf("%d %d %d %d", y, z, abs(x), other());
}
"#;
    shell.write("main.c", program);
    shell.run("kernelc build one.k && kernelc build two.k && rustc --crate-type staticlib -Clto=fat other.rs");
    let libraries = "build/libone.a build/libtwo.a build/libkernelrt.a libother.a -lm";
    assert_eq!(shell.run(&format!("cc -fno-builtin {STRICT} main.c {libraries} && ./a.out")), "105 205 5 3");
    shell.says(1, "kernelc run build abs 1", "like build/one.json or build/two.json");
    assert_eq!(shell.run("kernelc run build/two.json abs -1"), "201");
}

#[cfg(target_os = "linux")]
#[test]
fn the_files_import_and_export_only_what_they_should() {
    let shell = Shell::new();
    let more = "
kernel fused[T: float](x: ... * T) -> ... * T:
    return fma(x, floor(x), exp(x)) % round(x)

kernel median(x: ... * N * float16) -> ... * float16:
    return sort(x)[N // 2] + sum(zeros(N, float32))
";
    shell.write("more.k", more);
    shell.run("cat more.k >> kernels.k && kernelc build kernels.k");
    let symbols = |options: &str| shell.run(&format!("nm --format=just-symbols {options}"));
    for import in symbols("--undefined-only build/kernels.o").lines() {
        assert!(["fma", "fmaf", "free", "malloc"].contains(&import), "{import}");
    }
    for (file, prefix) in
        [("kernels.o", "kernels__"), ("libkernels.so -D", "kernels__"), ("libkernelrt.a", "kernelrt_")]
    {
        let exports = symbols(&format!("--extern-only --defined-only build/{file}"));
        assert!(exports.lines().count() > 5 && exports.lines().all(|name| name.starts_with(prefix)), "{exports}");
    }
    let headers = shell.run("readelf --wide --dynamic --program-headers build/libkernels.so");
    assert!(headers.lines().any(|line| line.contains("GNU_STACK") && line.contains(" RW ")), "{headers}");
    let mut needed = headers.lines().filter(|line| line.contains("NEEDED"));
    assert!(needed.all(|line| line.contains("[libc.") || line.contains("[libm.")) && !headers.contains("TEXTREL"));
}

#[test]
fn a_loop_links_without_the_runtime_and_suits_the_cpu() {
    let shell = Shell::new();
    shell.write("main.c", DIRECT);
    assert_eq!(
        shell.run(&format!("kernelc build kernels.k && cc {STRICT} main.c build/libkernels.a -lm && ./a.out")),
        "7425"
    );
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) && shell.has("qemu-x86_64 --version") {
        for (cpu, variant) in [
            ("qemu64", "baseline"),
            ("max,-xsave", "baseline"),
            ("max,-fma", "baseline"),
            ("max,-avx2", "avx_fma"),
            ("max,-bmi2", "avx_fma"),
            ("max,-avx512f", "avx2"),
        ] {
            let (printed, trace) = shell.ends(0, &format!("qemu-x86_64 -cpu {cpu} -d in_asm ./a.out"));
            assert_eq!(printed, "7425");
            assert!(
                trace.contains(&format!("IN: kernels__axpy__f32_f32_f32_f32__{variant}\n")),
                "{cpu} did not run {variant}"
            );
        }
    }
}

#[test]
fn a_library_for_aarch64_runs_under_qemu() {
    let shell = Shell::new();
    if cfg!(target_arch = "aarch64") || !shell.has("aarch64-linux-gnu-gcc --version && qemu-aarch64 --version") {
        return;
    }
    shell.write("main.c", DIRECT);
    let build = "kernelc build kernels.k --target aarch64-unknown-linux-gnu";
    shell.says(0, build, "libkernels.so was skipped, since CC does not name a compiler for aarch64");
    shell.says(0, &format!("CC=aarch64-linux-gnu-gcc {build}"), "libkernelrt.a was skipped");
    shell.says(1, "kernelc run build abs 1", "was built for aarch64-unknown-linux-gnu");
    for library in ["build/libkernels.a", "build/libkernels.so -Wl,-rpath,build"] {
        shell.run(&format!("aarch64-linux-gnu-gcc {STRICT} main.c {library} -lm"));
        assert_eq!(shell.run("qemu-aarch64 -L /usr/aarch64-linux-gnu ./a.out"), "7425");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn this_machines_linker_makes_no_library_for_another_system() {
    let shell = Shell::new();
    for target in ["x86_64-pc-windows-gnu", "aarch64-apple-darwin"] {
        shell.says(
            0,
            &format!("CC=cc kernelc build kernels.k --target {target}"),
            &format!("`cc` cannot link for {target}"),
        );
        assert_eq!(shell.files("build").len(), 6);
    }
}
