//! The `kernelc` command, used as people use it: from a shell, with a C compiler and with Cargo.
#![cfg(unix)]

mod bench;
mod build;
mod costs;
mod data;
mod debuggers;
mod examples;
mod explain;
mod float_mode;
mod fmt;
mod formats;
mod found;
mod interrupt;
mod limits;
mod link;
mod lsp;
mod manual;
mod maths;
mod platforms;
mod printing;
mod run;
mod shaders;
mod shell;
mod strain;
mod style;
mod tools;
mod wasm;
