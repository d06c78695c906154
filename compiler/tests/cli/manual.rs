//! The examples in the README, the tutorial and the pages about the command, linking, data and debugging.

use std::fs;

use crate::shell::{Shell, repository};

#[test]
fn readme() {
    check("README.md");
}

#[test]
fn cli() {
    check("docs/cli.md");
}

#[test]
fn linking() {
    check("docs/linking.md");
}

#[test]
fn data() {
    check("docs/data.md");
}

/// Each kernel replaces the one before.
#[test]
fn debugging() {
    let shell = Shell::new();
    for block in blocks(&fs::read_to_string(repository().join("docs/debugging.md")).unwrap()) {
        match block {
            ("python", code) => shell.write("rms.k", code),
            ("console", session) => replay(&shell, "docs/debugging.md", session),
            _ => {}
        }
    }
}

/// It builds up one file of kernels and one C program.
#[test]
fn tutorial() {
    let (shell, mut kernels) = (Shell::new(), String::new());
    for block in blocks(&fs::read_to_string(repository().join("docs/tutorial.md")).unwrap()) {
        match block {
            ("python", code) => {
                kernels += &format!("{code}\n");
                shell.write("signals.k", &kernels);
            }
            ("c", code) => shell.write("main.c", code),
            (_, session) => replay(&shell, "the tutorial", session),
        }
    }
}

/// A `console` block's commands print what it shows, a `c` block compiles, and other code quotes an example.
fn check(page: &str) {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let examples = ["rust/Cargo.toml", "rust/build.rs", "rust/src/main.rs", "cmake/CMakeLists.txt", "make/Makefile"];
    let quotable = examples.map(|name| read(&format!("examples/{name}"))).concat() + &read("runtime/io/src/lib.rs");
    let shell = Shell::new();
    shell.run("cp -R \"$REPOSITORY/examples/c\" . && kernelc build kernels.k");
    for block in blocks(&read(page)) {
        match block {
            ("console", session) => replay(&shell, page, session),
            ("c", code) => {
                shell.write("block.c", code);
                shell.run("cc -c -Wall -Werror block.c -Ibuild -I\"$REPOSITORY/runtime/io/include\"");
            }
            ("toml" | "rust" | "cmake" | "make", code) => {
                code.lines().for_each(|line| assert!(quotable.contains(line.trim()), "{page}: {line}"))
            }
            (language, _) => {
                assert!(["sh", "json", "python", "text"].contains(&language), "{page} has a block of {language:?}")
            }
        }
    }
}

/// The language and the text of each.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn replay(shell: &Shell, page: &str, session: &str) {
    for exchange in format!("\n{session}").split("\n$ ").skip(1) {
        let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let printed = shell.command(&format!("({line}) 2>&1")).output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap().trim_end(), shown.trim_end(), "{page}: {line}");
    }
}
