//! What `kernelc build` writes, and when it does not.

use serde_json::{Value, json};

use crate::shell::{KERNELC, Shell};

#[test]
fn a_rebuild_anywhere_gives_the_same_bytes() {
    let (first, second) = (Shell::new(), Shell::new());
    first.run("kernelc build kernels.k && kernelc build kernels.k");
    second.run("kernelc build kernels.k -o some/where");
    let files = first.files("build");
    let shared = format!("libkernels{}", std::env::consts::DLL_SUFFIX);
    let names = [
        "kernelrt.h",
        "kernels.h",
        "kernels.json",
        "kernels.o",
        "kernels.pc",
        "kernels.rs",
        "libkernelrt.a",
        "libkernels.a",
        &shared,
    ];
    assert_eq!(Vec::from_iter(files.keys()), names);
    assert!(files == second.files("some/where"));
}

#[test]
fn a_failed_build_leaves_the_outputs_as_they_were() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    let before = shell.files("build");
    shell.write("kernels.k", "kernel f(x: int32) -> int32:\n    return y\n");
    shell.says(1, "kernelc build kernels.k", "kernels.k:2:12");
    shell.write("kernels.k", "kernel f(x: int32) -> int32:\n    return x\n");
    shell.says(1, "CC=false kernelc build kernels.k", "`false` could not link");
    // The runtime is the largest file and the last but one, so the others have been written by then.
    shell.says(1, "trap '' XFSZ; ulimit -f 600; kernelc build kernels.k", "libkernelrt.a: cannot write");
    assert!(shell.files("build") == before);
}

#[test]
fn without_a_c_compiler_there_is_no_shared_library_and_run_still_works() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    shell.says(0, &format!("PATH=/nowhere '{KERNELC}' build kernels.k"), "skipped, since there is no `cc`");
    assert_eq!(shell.files("build").len(), 8);
    assert_eq!(shell.run(&format!("PATH=/nowhere '{KERNELC}' run kernels.k abs -2")), "2.0");
    assert!(shell.run("kernelc inspect build").contains("kernels__abs__f64_f64"));
    shell.says(1, "kernelc run build abs 1", "there is no build/libkernels.");
}

#[test]
fn the_manifest_describes_each_loop() {
    let shell = Shell::new();
    let source = "
kernel smooth(x: ... * Ñ * float32, w: 3 * float32, n: size0 * int8) -> ... * (Ñ - 2) * float32:
    return [sum(x[i : i + 3] * w) for i in range(Ñ - 2)]

kernel bump(x: inout ... * int64):
    x[...] = x + 1
";
    shell.write("k.k", source);
    shell.run("kernelc build k.k --name sums");
    let manifest: Value = serde_json::from_slice(&shell.files("build")["sums.json"]).unwrap();
    assert_eq!(manifest["format"], 2);
    let facts = |kernel: usize| {
        let first = &manifest["kernels"][kernel]["loops"][0];
        json!([first["gufunc"], first["inputs"], first["outputs"], first["symbol"]])
    };
    let symbol = "sums__smooth__f32_f32_i8_f32";
    assert_eq!(facts(0), json!(["(size0_),(3),(size0)->(size3)", ["float32", "float32", "int8"], ["float32"], symbol]));
    assert_eq!(facts(1), json!(["()->", ["int64"], [], "sums__bump__i64"]));
}

#[test]
fn names_and_targets_that_cannot_work_are_refused() {
    let shell = Shell::new();
    shell.says(1, "kernelc build kernels.k --name kernelrt", "would replace the runtime's");
    shell.says(1, "kernelc build kernels.k --name ../up", "must be a file name");
    shell.says(1, "kernelc build kernels.k -o kernels.k", "cannot make kernels.k");
    shell.says(1, "kernelc build kernels.k --target sparc64-unknown-linux-gnu", "sparc64");
    shell.says(2, "kernelc build kernels.k --target toaster", "a target is like");
    assert!(!shell.path("build").exists());
    shell.says(0, "kernelc build kernels.k --name math", "will hide C's <math.h>");
    shell.says(0, "kernelc build kernels.k --name m", "will hide C's -lm");
}

#[test]
fn a_build_has_more_files_than_may_be_open() {
    let shell = Shell::new();
    let kernel = |n| format!("kernel f{n}(x: int32) -> int32:\n    return x\n");
    shell.write("k.k", String::from_iter((0..25).map(kernel)));
    shell.run("ulimit -n 64 && kernelc build k.k");
    assert_eq!(shell.files("build/gpu").len(), 75);
}

#[test]
fn a_damaged_or_newer_library_is_refused() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    let manifest = String::from_utf8(shell.files("build")["kernels.json"].clone()).unwrap();
    shell.write("build/kernels.json", manifest.replace("\"format\": 2", "\"format\": 3"));
    shell.says(1, "kernelc run build abs 1", "it has format 3");
    shell.write("build/kernels.json", &manifest[..100]);
    shell.says(1, "kernelc inspect build", "the manifest is damaged");

    shell.write("build/kernels.json", manifest);
    let name = format!("libkernels{}", std::env::consts::DLL_SUFFIX);
    let good = shell.files("build")[&name].clone();
    for length in [0, 100, 5000, good.len() - 100] {
        shell.write(&format!("build/{name}"), &good[..length]);
        shell.says(1, "kernelc run build abs 1", &name);
    }
}

#[test]
fn builds_that_race_or_are_killed_leave_only_whole_files() {
    let shell = Shell::new();
    for (name, scale) in [("one", 2), ("two", 3)] {
        shell.write(&format!("{name}.k"), format!("kernel {name}(x: int32) -> int32:\n    return {scale} * x\n"));
        shell.run(&format!("kernelc build {name}.k --name k --gpu none -o {name}"));
    }
    let build = |name| format!("kernelc build {name}.k --name k --gpu none");
    shell.run(&format!("{0} & {1} & {0} & {1} & wait", build("one"), build("two")));
    let (one, two, raced) = (shell.files("one"), shell.files("two"), shell.files("build"));
    assert!(raced == one || raced == two);

    // The limit on a file's size ends the process with a signal, in the middle of the largest file.
    let killed = shell.command(&format!("ulimit -c 0; ulimit -f 600; exec {}", build("one"))).status().unwrap();
    assert_eq!(killed.code(), None);
    assert!(shell.files("build").iter().filter(|(name, _)| !name.starts_with('.')).eq(&raced));
}

/// Builds of one library, `k`, that differ only in a constant. The second also has another kernel.
fn two_builds(options: &str) -> Shell {
    let shell = Shell::new();
    let kernel = |name, step| format!("kernel {name}(x: int32) -> int32:\n    return x + {step}\n");
    shell.write("old.k", kernel("f", 1));
    shell.write("new.k", kernel("f", 2) + &kernel("g", 3));
    shell.run(&format!("for it in old new; do kernelc build $it.k --name k -o $it {options}; done"));
    shell
}

#[test]
fn files_of_different_builds_are_refused() {
    let shell = two_builds("--gpu none");
    let shared = format!("libk{}", std::env::consts::DLL_SUFFIX);
    for file in ["k.o", "libk.a", &shared, "k.json"] {
        shell.run(&format!("rm -rf mixed && cp -R old mixed && cp new/{file} mixed"));
        shell.says(1, "kernelc run mixed f 0", "are of different builds; run `kernelc build` again");
        assert_eq!(shell.run("kernelc build new.k --name k -o mixed --gpu none && kernelc run mixed f 0"), "2");
    }
    // What is shipped may be stripped, and need not have the rest.
    assert_eq!(shell.run(&format!("strip -x old/{shared} && rm old/k.o old/libk.a && kernelc run old f 0")), "1");
}

#[test]
fn a_build_clears_what_an_interrupted_one_left() {
    let shell = two_builds("");
    shell.run("kernelc build new.k --name other -o other && cp -R old build");
    // The new build was killed among its shaders, and so was one of another library.
    shell.run("cp new/k.o new/libk.a build && cp new/gpu/*.wgsl other/gpu/*.wgsl build/gpu");
    shell.run("cp new/gpu/k__g__i32_i32.spv build/gpu/.kernelc-aaaaaa && cp new/k.h build/.kernelc-bbbbbb");
    shell.run("cp new/k.json build/.kernelc-cccccc && cp other/other.json build/.kernelc-dddddd");
    shell.run("for folder in old build; do echo mine > $folder/gpu/k__g__tuned.wgsl; done");
    shell.run("kernelc build old.k --name k && kernelc build old.k --name other --gpu none");
    shell.run("kernelc build old.k --name other --gpu none -o old");
    assert_eq!(shell.run("diff -r old build"), "");
}
