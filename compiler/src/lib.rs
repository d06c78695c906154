//! An ahead-of-time compiler for array kernels.

pub mod diagnostic;
pub mod limits;
mod prelude;
pub mod program;
pub mod signature;
pub mod source;
pub mod syntax;
