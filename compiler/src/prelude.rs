//! The parts of the built-in library that are written in the kernel language.

/// The name and text of each file in `compiler/prelude`. They share one namespace, apart from users' files.
pub const FILES: &[(&str, &str)] = &[];
