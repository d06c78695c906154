//! Runs WebAssembly loops in Node, where `wasm.js` is the other end.

use std::env;
use std::process::Command;

use kernelc::package::web;
use libtest_mimic::Trial;

use super::remote::{Peer, Remote};
use super::{Backend, Result};
use crate::compiled::Compiled;

pub fn has_node() -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join("node").exists())
}

/// Without Node the programs do not run as WebAssembly, which this one test then says.
pub fn trial() -> Trial {
    let trial = Trial::test("wasm/runs_in_node", || if has_node() { Ok(()) } else { Err("there is no `node`".into()) });
    trial.with_ignored_flag(!has_node() && env::var_os("CI").is_none())
}

pub fn start(compiled: &Compiled) -> Result<Vec<Backend>> {
    let mut command = Command::new("node");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/backend/wasm.js"));
    // The addresses are then negative as an `i32`.
    let peer = Peer::start(command, 3 << 30, &[&web::module(&compiled.library)?])?;
    let backend = |(variant, name): (usize, &str)| {
        let loop_name = move |kernel: &str, index| format!("{variant} {}", web::export_name(kernel, index));
        Ok(Backend::new(name, Remote::new(compiled, peer.clone(), loop_name)?))
    };
    ["wasm", "relaxed wasm"].into_iter().enumerate().map(backend).collect()
}
