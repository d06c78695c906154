//! An ahead-of-time compiler for array kernels. `docs/architecture.md` is the map.

pub mod backend;
mod check;
pub mod diagnostic;
mod driver;
mod dump;
mod explain;
pub mod ir;
mod legalise;
pub mod limits;
pub mod load;
mod lower;
mod optimise;
pub mod package;
mod prelude;
pub mod program;
pub mod signature;
pub mod source;
pub mod syntax;
mod target;
mod vectorise;

pub use backend::gpu::{Omission, add_shaders};
pub use check::infer_results;
pub use driver::{Library, compile, compile_unoptimised};
pub use dump::{Stage, dump};
pub use explain::explain;

/// The stack that a thread needs to parse, compile or interpret any program within the limits.
pub const STACK_BYTES: usize = 1 << 30;
