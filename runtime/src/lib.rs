//! Calls the kernels that `kernelc` compiles.
//!
//! A [`Library`] reads a dispatch table, and [`Kernel::call`] takes [`Arg`]s: slices, numbers, [`View`]s of strided or
//! ragged data, and [`Array`]s. Results go to arguments that the caller passes, or come back as new arrays.
//!
//! ```
//! use kernelrt::{Library, Result};
//!
//! fn scale(library: Library) -> Result<()> {
//!     let (x, y) = ([1.0f32, 2.0], [10.0f32, 20.0]);
//!     let axpy = library.kernel("axpy")?;
//!
//!     let results = axpy.call(&[2.5.into(), (&x).into(), (&y).into()])?;
//!     assert_eq!(results[0].as_slice::<f32>()?, [12.5, 25.0]);
//!
//!     let mut out = [0.0f32; 2];
//!     axpy.call(&[2.5.into(), (&x).into(), (&y).into(), (&mut out).into()])?;
//!     Ok(())
//! }
//! ```
//!
//! What this documentation shows is kept in later releases. The crate's other public items are hidden from it: they
//! serve kernelc's own crates, and may change in any release.

#![no_std]

extern crate alloc;

#[macro_use]
mod error;
#[macro_use]
mod element;

#[doc(hidden)]
pub mod abi;
mod arg;
mod array;
mod axis;
#[doc(hidden)]
pub mod capi;
mod cast;
mod context;
#[doc(hidden)]
pub mod cpu;
mod dispatch;
mod dtype;
mod float_mode;
mod launch;
mod library;
mod memory;
#[cfg(feature = "ndarray")]
mod ndarray;
mod number;
mod options;
mod pool;
#[doc(hidden)]
pub mod printing;
#[doc(hidden)]
pub mod spec;
mod sys;
#[doc(hidden)]
pub mod table;
mod view;

pub use arg::Arg;
pub use array::Array;
pub use axis::{Axis, Bitmap, Extent};
pub use context::Workspace;
#[doc(hidden)]
pub use dispatch::offload;
pub use dtype::DType;
#[doc(hidden)]
pub use dtype::Kind;
pub use element::{BF16, Complex, Element, F16};
pub use error::{Error, ErrorKind, Location, Result};
#[doc(hidden)]
pub use float_mode::DefaultFloatMode;
pub use library::{Kernel, Library, ResultShape};
pub use options::{Backend, Options};
#[doc(hidden)]
pub use options::{Interpreter, Interrupt};
pub use view::{View, ViewMut};

/// Where Cargo keeps this crate. The compiler's build script takes the sources that it carries from there.
#[doc(hidden)]
pub const SOURCE_FOLDER: &str = match option_env!("CARGO_MANIFEST_DIR") {
    Some(folder) => folder,
    None => "",
};

#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
struct Manual;
