//! Calls the kernels that `kernelc` compiles.

pub mod abi;
mod dtype;
pub mod spec;

pub use dtype::{DType, Kind};
