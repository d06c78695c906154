//! What earlier releases built still works. `tests/formats` has it.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use crate::shell::Shell;

const PROGRAM: &str = r#"
#include <stdio.h>
#include "stored.h"
int main(void) {
    int32_t x[] = {1, 4, 9, 16}, y[2];
    float z[] = {3, 5};
    if (stored_steps(kernelrt_i32(x, 4), kernelrt_int(2), kernelrt_i32(y, 2)) || stored_halve(kernelrt_f32(z, 2))) return 1;
    kernelrt_array all;
    int status = stored_steps(kernelrt_i32(x, 4), kernelrt_int(0), kernelrt_new(&all));
    printf("%d %d %g %g %d %s", (int)y[0], (int)y[1], z[0], z[1], status == KERNELRT_ERROR_ASSERTION, kernelrt_error());
}
"#;

/// A shell with a fixture in `old`, and its object linked there.
fn with_library(fixture: &str) -> Shell {
    let shell = Shell::new();
    shell.run(&format!("cp -R \"$REPOSITORY/tests/formats/{fixture}\" old"));
    shell.run("cc -shared old/stored.o -lm -o old/libstored.so");
    shell
}

#[test]
fn format_1() {
    let shell = Shell::new();
    shell.write("main.c", PROGRAM);
    shell.run("cp -R \"$REPOSITORY/tests/formats/1\" old && kernelc build kernels.k --gpu none");
    // With the old header of the runtime, and with the new one.
    for _ in 0..2 {
        let printed =
            shell.run("cc main.c -Iold old/stored.o build/libkernelrt.a -lm && ./a.out && cp build/kernelrt.h old");
        assert_eq!(printed, "8 12 1.5 2.5 1 stored.k:3:5: the gap is not positive");
    }

    shell.run("cc -shared old/stored.o -lm -o old/libstored.so");
    assert!(shell.run("kernelc inspect old").contains("steps(x, gap)  Differences at a distance."));
    assert_eq!(shell.run("kernelc run old steps '[[1, 4, 9]]' 1"), "[[3, 5]]");
    if shell.has("kernelc devices | grep '^GPU 0'") {
        assert_eq!(shell.ends(0, "kernelc run old steps '[[1, 4, 9]]' 1 --backend gpu").0, "[[3, 5]]\n");
    }

    // Its manifest has no stamp, so a file that has one is of a later build.
    shell.run("kernelc build old/stored.k --gpu none && cp build/stored.o old");
    shell.says(1, "kernelc run old steps '[[1, 4, 9]]' 1", "different builds");
}

#[test]
fn format_1_with_a_stamp() {
    let shell = with_library("1-stamped");
    assert_eq!(shell.run("kernelc run old steps '[[1, 4, 9]]' 1"), "[[3, 5]]");
    shell.says(
        1,
        "cp \"$REPOSITORY/tests/formats/1/stored.o\" old && kernelc run old steps '[[1]]' 1",
        "different builds",
    );
}

#[test]
fn format_1_with_constants() {
    let shell = with_library("1-constants");
    assert_eq!(shell.run("kernelc run old square '[3, 69]'"), "[9, 4761]");
    if shell.has("kernelc devices | grep '^GPU 0'") {
        assert_eq!(shell.ends(0, "kernelc run old square '[3, 69]' --backend gpu").0, "[9, 4761]\n");
    }
}

#[test]
fn format_1_with_a_precise_shader() {
    let shell = with_library("1-precise");
    assert_eq!(shell.run("kernelc run old excess 16777217"), "1.0");
    if shell.has("kernelc devices | grep 'float64 *yes'") {
        assert_eq!(shell.ends(0, "kernelc run old excess 16777217 --backend gpu").0, "1.0\n");
    }
}

#[test]
fn format_1_with_a_sizer() {
    let shell = with_library("1-sizes");
    assert_eq!(shell.run("kernelc run old positive '[3, -1, 4]'"), "[3, 4]");
}

#[test]
fn format_1_with_summed_gradients() {
    let shell = with_library("1-sums");
    assert_eq!(shell.run("kernelc run old scale_vjp '[2, 3]' '[[1, 2], [3, 4]]' 1"), "[4.0, 6.0]");
}

#[test]
fn format_2() {
    let shell = with_library("2");
    assert_eq!(shell.run("kernelc run old running '[3, 4, 5]'"), "[3, 7, 12]");
    if shell.has("kernelc devices | grep '^GPU 0'") {
        // This takes two passes.
        let line = "kernelc run old ramp 100000 -o x.npy && kernelc run old running x.npy -o gpu.npy --backend gpu";
        shell.ends(0, &format!("{line} && kernelc run old running x.npy -o cpu.npy && cmp cpu.npy gpu.npy"));
    }
}
