//! Runs WebAssembly loops in Node, where `wasm.js` is the other end.

use std::env;
use std::process::Command;
use std::sync::LazyLock;

use kernelc::package::web;
use libtest_mimic::Trial;

use crate::compiled::Backend;
use crate::isolate::announce;
use crate::remote::Remote;

fn has_node() -> bool {
    static FOUND: LazyLock<bool> =
        LazyLock::new(|| env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join("node").exists()));
    *FOUND
}

pub fn backends() -> impl Iterator<Item = Backend> {
    [false, true].into_iter().filter(|_| has_node()).map(|relaxed| Backend::Wasm { relaxed })
}

/// Without Node the programs do not run as WebAssembly, which this one test then says.
pub fn trials() -> impl Iterator<Item = Trial> {
    let trial = Trial::test("wasm/runs_in_node", || if has_node() { Ok(()) } else { Err("there is no `node`".into()) });
    [trial.with_ignored_flag(!has_node() && env::var_os("CI").is_none())].into_iter()
}

pub fn start(library: &kernelc::Library) -> Result<Option<Remote>, String> {
    if !has_node() {
        return Ok(None);
    }
    announce("generating WebAssembly");
    let mut command = Command::new("node");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/wasm.js"));
    // The addresses are then negative as an `i32`.
    Remote::start(command, 3 << 30, &[&web::module(library).map_err(|error| error.to_string())?]).map(Some)
}

pub fn loop_name(relaxed: bool, kernel: &str, index: usize) -> String {
    format!("{} {}", u8::from(relaxed), web::export_name(kernel, index))
}
