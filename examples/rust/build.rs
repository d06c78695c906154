use std::env;
use std::process::Command;

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let status = Command::new(env::var_os("KERNELC").unwrap_or("kernelc".into()))
        .args(["build", "kernels.k", "-o", &out, "--target", &env::var("TARGET").unwrap()])
        .current_dir("..")
        .status();
    assert!(status.expect("kernelc is installed").success());
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rerun-if-changed=../kernels.k");
}
