//! The GPU from the shell and from C.

use crate::shell::{Shell, archive, repository};
use crate::{KERNELS, has_gpu};

/// The stdout of a command that succeeds. A driver may write what it likes to stderr.
#[track_caller]
fn on_gpu(shell: &Shell, line: &str) -> String {
    shell.ends(0, line).0.trim_end().into()
}

/// Those of the kernels that a test calls, since the others would take time to build.
fn only(names: &[&str]) -> String {
    let is_wanted = |text: &&str| names.iter().any(|name| text.starts_with(&format!("kernel {name}(")));
    Vec::from_iter(KERNELS.split("\n\n\n").filter(is_wanted)).join("\n") + "\n"
}

#[test]
fn run_takes_sources_and_built_folders() {
    if !has_gpu() {
        return;
    }
    let shell = Shell::new();
    shell.write("kernels.k", only(&["mix", "pick", "total"]));
    shell.run("kernelc build kernels.k && kernelc build kernels.k -o text --gpu wgsl");
    for library in ["kernels.k", "build", "text"] {
        assert_eq!(on_gpu(&shell, &format!("kernelc run {library} mix '[1, 2]' 10 --backend gpu")), "[-7, -4]");
    }
    shell.says(1, "kernelc run kernels.k pick '[1, 2]' 2 --backend gpu", "table[i]");
    shell.says(1, "kernelc build kernels.k --gpu none && kernelc run build mix 1 1 --backend gpu", "wgsl shader");
    shell.says(1, "KERNELRT_GPU=9 kernelc run kernels.k mix 1 1 --backend gpu", "KERNELRT_GPU: there is no GPU `9`");
    assert_eq!(on_gpu(&shell, "KERNELRT_GPU=0 kernelc run kernels.k total '[[1], [2, 3]]' --backend gpu"), "[1, 5]");
}

#[cfg(target_os = "linux")]
#[test]
fn no_gpu_is_an_error_and_never_a_fallback() {
    let (shell, no_drivers) = (Shell::new(), "VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json");
    shell.says(1, &format!("{no_drivers} kernelc run kernels.k abs 1 --backend gpu"), "no GPU was found");
    let listed = on_gpu(&shell, &format!("{no_drivers} kernelc devices"));
    assert!(listed.starts_with("CPU: baseline") && listed.ends_with("\nGPU: none"), "{listed}");
}

#[test]
fn bench_has_a_row_for_the_kernel_and_one_for_a_copy() {
    if !has_gpu() {
        return;
    }
    let shell = Shell::new();
    shell.write("kernels.k", KERNELS);
    for (arguments, heading) in [("mix 2 _", "1000 elements, 8008 bytes, "), ("bump", "1000 elements, 3000 bytes, ")] {
        let printed = on_gpu(&shell, &format!("kernelc bench kernels.k {arguments} --outer 1000 --backend gpu"));
        assert!(printed.lines().nth(1).unwrap().starts_with(heading), "{printed}");
        assert!(printed.lines().skip(4).map(|row| row.split(' ').next().unwrap()).eq(["gpu", "copy"]), "{printed}");
    }
}

#[test]
fn the_c_api_and_the_manuals_example() {
    if !has_gpu() {
        return;
    }
    let archive = archive("gpu_archive");
    let shell = Shell::new();
    let manual = std::fs::read_to_string(repository().join("docs/gpu.md")).unwrap();
    shell.write("manual.c", manual.split_once("```c\n").unwrap().1.split_once("```").unwrap().0);
    let cc = "cc -std=c99 -Wall -Wextra -Werror -pedantic -Ibuild -I\"$REPOSITORY/runtime/gpu/include\"";
    shell.run(&format!("kernelc build kernels.k && {cc} -c manual.c"));

    shell.write("kernels.k", only(&["mix", "flip", "tally", "total"]));
    shell.run("kernelc build kernels.k && kernelc run kernels.k mix '[1, 2, 3]' 0 -o x.npy");
    let frameworks = "-framework Metal -framework Foundation -framework QuartzCore -framework CoreGraphics";
    let system = if cfg!(target_vendor = "apple") { frameworks } else { "-lm" };
    shell.run(&format!("{cc} \"$REPOSITORY/compiler/tests/gpu/api.c\" build/libkernels.a '{archive}' {system}"));
    on_gpu(&shell, "./a.out");
}
