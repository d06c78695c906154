//! Text to syntax trees.

pub mod ast;
