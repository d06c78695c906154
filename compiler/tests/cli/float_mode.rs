//! A call computes in the default floating-point mode, whatever its caller's is.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::shell::Shell;

const KERNELS: &str = "
kernel third(x: ... * float64) -> ... * float64:
    return x / 3

kernel same(x: ... * float32) -> ... * float32:
    return x

kernel total(x: N * float64) -> float64:
    return sum(x)
";

#[test]
fn from_c() {
    let shell = Shell::new();
    shell.write("k.k", KERNELS);
    shell.write("main.c", include_str!("float_mode.c"));
    shell.run("kernelc build k.k --gpu none && cc main.c -Ibuild build/libk.a build/libkernelrt.a -lm");
    assert_eq!(shell.run("KERNELRT_THREADS=3 ./a.out"), "");
}
