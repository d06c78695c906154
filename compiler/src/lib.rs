//! The inside of the `kernelc` command. `docs/architecture.md` is the map.
//!
//! What is public here is for the command and the tests, and changes with any release. Programs depend on `kernelrt`.
#![doc(hidden)]

mod array;
mod backend;
mod check;
mod diagnostic;
mod differentiate;
mod driver;
mod dump;
pub mod editor;
pub mod explain;
mod format;
mod ir;
mod legalise;
mod limits;
mod load;
mod lower;
mod optimise;
pub mod package;
mod policy;
mod prelude;
mod printer;
mod program;
mod remark;
mod schedule;
mod shaders;
mod signature;
mod source;
mod stack;
mod syntax;
mod table;
mod target;
mod vectorise;
mod work;

pub use check::Builtin;
pub use diagnostic::{Diagnostic, Severity};
pub use driver::{
    Library, Omission, compile, compile_unoptimised, compile_with, infer_results, infer_signatures, remarks,
};
pub use dump::{Stage, dump};
pub use format::format;
pub use limits::SOURCE_BYTES;
pub use load::Loaded;
pub use policy::{Optimisation, Policy};
pub use printer::set_printer;
pub use program::Program;
pub use remark::{Decision, Obstacle, Remark, Storage};
pub use shaders::add_shaders;
pub use source::{BYTE_ORDER_MARK, Sources, Span};
pub use stack::STACK_BYTES;
pub use table::{SuppliedTable, Table};
pub use work::Work;
