//! What build systems, editors and shells get from the command.

use serde_json::{Value, json};

use crate::shell::{Shell, archive, repository};

const KERNEL: &str = "from shared import SCALE\n\nkernel scale(x: int32) -> int32:\n    return x * SCALE\n";
const MAIN: &str = r#"
#include <stdio.h>
#include "k.h"
int main(void) {
    int32_t y;
    return k_scale(kernelrt_int(7), kernelrt_scalar(KERNELRT_INT32, &y)) || printf("%d", (int)y) < 0;
}
"#;

const LISTS: &str = "cmake_minimum_required(VERSION 3.20)\nproject(user C)\nfind_package(kernelc REQUIRED)\n\
    kernelc_add_library(k k.k)\nadd_executable(user main.c)\ntarget_link_libraries(user k)\n";

/// A project in a folder whose name needs quoting.
fn project() -> Shell {
    let shell = Shell::new();
    shell.run("mkdir 'a b'");
    shell.write("a b/k.k", KERNEL);
    shell.write("a b/shared.k", "SCALE = 2\n");
    shell.write("a b/main.c", MAIN);
    shell
}

#[test]
fn cargo_rebuilds_for_an_import_and_shows_diagnostics() {
    let shell = project();
    let (runtime, build) = (repository().join("runtime"), repository().join("compiler/cargo"));
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[[bin]]\nname = 'user'\npath = 'main.rs'\n\
         [dependencies]\nkernelrt.path = {runtime:?}\n[build-dependencies]\nkernelc-build.path = {build:?}\n"
    );
    shell.write("a b/Cargo.toml", manifest);
    shell.write("a b/build.rs", r#"fn main() { kernelc_build::compile("k.k") }"#);
    let main = r#"include!(concat!(env!("OUT_DIR"), "/k.rs"));
        fn main() { print!("{:?}", scale(7).unwrap().as_slice::<i32>().unwrap()) }"#;
    shell.write("a b/main.rs", main);
    let run = format!("cd 'a b' && '{}' run --offline --target-dir '{}'", env!("CARGO"), env!("CARGO_TARGET_TMPDIR"));

    assert_eq!(shell.ends(0, &run).0, "[14]");
    assert!(!shell.ends(0, &run).1.contains("Compiling"));
    shell.write("a b/shared.k", "SCALE = 3\n");
    assert_eq!(shell.ends(0, &run).0, "[21]");
    shell.write("a b/k.k", KERNEL.replace("* SCALE", "* SCALF"));
    shell.says(101, &run, "did you mean `SCALE`?");
    shell.write("a b/k.k", format!("{KERNEL}\n{WRAPS}"));
    shell.says(0, &run, "warning: user@0.0.0:  --> k.k:7:");
    shell.says(101, &format!("export KERNELC=absent && {run}"), "`kernelc` is not on the path");
}

const WRAPS: &str = "kernel mean(a: uint8, b: uint8) -> uint8:\n    return (a + b) // 2\n";

#[test]
fn cmake_rebuilds_for_an_import_with_make_and_ninja() {
    let shell = project();
    if !shell.has("cmake --version && make --version && ninja --version") {
        return;
    }
    shell.write("a b/CMakeLists.txt", LISTS);
    // Beside a folder of the path, CMake finds the package by itself.
    shell.run("mkdir -p prefix/bin && kernelc cmake prefix");
    for (generator, scale) in [("Ninja", 3), ("Unix Makefiles", 4)] {
        let build = format!("cmake --build '{generator}'");
        shell.run(&format!(
            "PATH=\"$PWD/prefix/bin:$PATH\" cmake -S 'a b' -B '{generator}' -G '{generator}' && {build}"
        ));
        assert!(!shell.run(&build).contains("Compiling the kernels"), "{generator}");
        shell.write("a b/shared.k", format!("SCALE = {scale}\n"));
        assert_eq!(shell.run(&format!("{build} >log && '{generator}/user'")), (7 * scale).to_string());
    }
}

#[test]
fn cmake_installs_libraries_that_need_nothing_of_kernelc() {
    let shell = project();
    if !shell.has("cmake --version && make --version") {
        return;
    }
    let start = "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n";
    let library = "find_package(kernelc REQUIRED)\nkernelc_add_library(k k.k)\nkernelc_add_library(other k.k)\n\
        install(TARGETS k other EXPORT scalingConfig)\n\
        install(EXPORT scalingConfig NAMESPACE scaling:: DESTINATION lib/cmake/scaling)\n";
    shell.write("a b/CMakeLists.txt", format!("{start}{library}"));
    shell.run("kernelc cmake tools && cmake -S 'a b' -B out -DCMAKE_PREFIX_PATH=\"$PWD/tools\" && cmake --build out");
    shell.run("cmake --install out --prefix first && mv first 'c d' && rm -r out tools 'a b'");

    let user = "find_package(scaling REQUIRED)\nadd_executable(user main.c)\n\
        target_link_libraries(user scaling::other scaling::k)\n";
    shell.write("CMakeLists.txt", format!("{start}{user}"));
    shell.write("main.c", MAIN.replace("k.h\"", "k.h\"\n#include \"other.h\"\nconst void *other = &other__table;"));
    assert_eq!(
        shell.run("cmake -B out -DCMAKE_PREFIX_PATH=\"$PWD/c d\" >log && cmake --build out >log && out/user"),
        "14"
    );

    shell.write("CMakeLists.txt", format!("{start}find_package(kernelc REQUIRED COMPONENTS io)\n"));
    shell.says(1, "kernelc cmake tools && cmake -B out -DCMAKE_PREFIX_PATH=\"$PWD/tools\"", "libkernelrt_io.a");
}

#[cfg(target_os = "linux")]
#[test]
fn cmake_takes_a_runtime_that_cargo_built() {
    let shell = project();
    if shell.has("cmake --version && make --version") {
        shell.write("a b/CMakeLists.txt", LISTS);
        let options = format!("-DCMAKE_PREFIX_PATH=\"$PWD\" '-DKERNELC_RUNTIME={}'", archive("io_archive"));
        shell.run(&format!("kernelc cmake . && cmake -S 'a b' -B out {options} && cmake --build out"));
        assert_eq!(shell.run("out/user"), "14");
        shell.says(1, "kernelc cmake-join out/libk.a kernels.k", "cannot add kernels.k to out/libk.a");
    }
}

#[test]
fn the_cmake_package_goes_only_where_cmake_looks() {
    let shell = Shell::new();
    shell.run("mkdir -p a/bin a/tools && cp \"$(command -v kernelc)\" a/tools");
    shell.says(1, "a/tools/kernelc cmake", "kernelc cmake PREFIX");
    assert!(!shell.path("a/share").exists());
    shell.run("mv a/tools/kernelc a/bin && a/bin/kernelc cmake");
    assert!(shell.path("a/share/cmake/kernelc/kernelcConfig.cmake").exists());
}

#[test]
fn make_reads_a_depfile_as_paths() {
    let shell = project();
    if !shell.has("make --version") {
        return;
    }
    shell.run("mv 'a b' 'a $(b) #c' && kernelc build a*/k.k --depfile deps/k.d");
    shell.write("Makefile", "build/libk.a:\n\ttouch $@\ninclude deps/k.d\n");
    shell.ends(0, "make --question");
    shell.ends(1, "touch -t 209901010000 a*/shared.k && make --question");
    shell.ends(1, "rm a*/shared.k && make --question");
    shell.says(1, "kernelc build kernels.k -o 'x;y' --depfile k.d", "a depfile cannot name x;y/libkernels.a");
    assert!(!shell.path("x;y").exists());
}

#[test]
fn pkg_config_follows_a_folder_that_moves() {
    let shell = project();
    if shell.has("pkg-config --version") {
        shell.run("kernelc build 'a b/k.k' && kernelc build 'a b/k.k' --name '$(k)' && mv build 'c d'");
        let compile = "eval \"cc 'a b/main.c' $(PKG_CONFIG_PATH='c d' pkg-config --cflags --libs k)\"";
        assert_eq!(shell.run(&format!("{compile} && ./a.out")), "14");
        assert!(!shell.path("c d/$(k).pc").exists());
    }
}

#[test]
fn messages_come_as_json() {
    let shell = Shell::new();
    let messages = |status, line: &str| {
        let (out, err) = shell.ends(status, &format!("{line} --message-format json"));
        assert_eq!(err, "");
        Vec::from_iter(out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    shell.write("k.k", format!("kernel f(größe: int32) -> int32:\n    return größe + gröse\n\n{WRAPS}"));
    let [error, warning] = &messages(1, "kernelc check k.k")[..] else { panic!("two messages") };
    assert_eq!(error["span"], json!({"file": "k.k", "line": 2, "column": 20, "end_line": 2, "end_column": 25}));
    assert_eq!([&error["level"], &error["help"], &warning["level"]], ["error", "did you mean `größe`?", "warning"]);
    shell.says(1, "kernelc check k.k", error["rendered"].as_str().unwrap());

    let [note] = &messages(0, "kernelc build kernels.k --name math")[..] else { panic!("one message") };
    assert_eq!([&note["level"], &note["span"]], [&json!("note"), &Value::Null]);
    assert_eq!(messages(1, "kernelc build kernels.k -o k.k")[0]["level"], "error");
    assert_eq!(messages(1, "kernelc check absent.k")[0]["span"], Value::Null);
}

#[test]
fn bash_completes_commands_and_options() {
    let shell = Shell::new();
    if shell.has("bash --version") {
        let script = "source <(kernelc completions bash); COMP_WORDS=(kernelc build --dep); COMP_CWORD=2\n\
            _kernelc kernelc --dep build; echo \"${COMPREPLY[@]}\"";
        shell.write("complete.sh", script);
        assert_eq!(shell.run("bash complete.sh"), "--depfile");
    }
}

#[test]
fn every_command_has_an_example() {
    let shell = Shell::new();
    let help = shell.run("kernelc --help");
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|&command| command != "help"));
    assert!(commands.contains(&"build"));
    for command in commands {
        let help = shell.run(&format!("kernelc {command} --help"));
        assert!(help.contains(&format!("\n  kernelc {command}")), "{help}");
    }
}
