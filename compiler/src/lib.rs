//! An ahead-of-time compiler for array kernels.

pub mod diagnostic;
pub mod source;
pub mod syntax;
