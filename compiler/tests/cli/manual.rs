//! The examples in the README and on the pages about the command, linking and data.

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

/// A `console` block's commands print what it shows, a `c` block compiles, and other code quotes an example.
fn check(page: &str) {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let examples = ["rust/build.rs", "rust/src/main.rs", "cmake/CMakeLists.txt", "make/Makefile"];
    let quotable = examples.map(|name| read(&format!("examples/{name}"))).concat() + &read("runtime/io/src/lib.rs");
    let shell = Shell::new();
    shell.run("cp -R \"$REPOSITORY/examples/c\" . && kernelc build kernels.k");
    for block in read(page).split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("console", session) => {
                for exchange in format!("\n{session}").split("\n$ ").skip(1) {
                    let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    let printed = shell.command(&format!("({line}) 2>&1")).output().unwrap().stdout;
                    assert_eq!(String::from_utf8(printed).unwrap().trim_end(), shown.trim_end(), "{page}: {line}");
                }
            }
            ("c", code) => {
                shell.write("block.c", code);
                shell.run("cc -c -Wall -Werror block.c -Ibuild -I\"$REPOSITORY/runtime/io/include\"");
            }
            ("rust" | "cmake" | "make", code) => {
                code.lines().for_each(|line| assert!(quotable.contains(line.trim()), "{page}: {line}"))
            }
            (language, _) => {
                assert!(["sh", "json", "python", "text"].contains(&language), "{page} has a block of {language:?}")
            }
        }
    }
}
