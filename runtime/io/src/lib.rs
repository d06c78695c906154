//! Arrays in files, shared memory and Arrow, used where they lie.
//!
//! ```
//! use kernelrt::Kernel;
//! use kernelrt_io::Location;
//!
//! fn normalise(softmax: Kernel) -> Result<(), Box<dyn std::error::Error>> {
//!     let scores = Location::parse("model.safetensors:scores").load()?;
//!     let results = softmax.call(&[scores.view().into()])?;
//!     Ok(Location::parse("weights.npy").save(results[0].view())?)
//! }
//! ```
//!
//! What this documentation shows is kept in later releases. The crate's other public items are hidden from it: they
//! serve kernelc's own crates, and may change in any release.

mod appender;
mod array;
mod arrow_c;
mod atomic;
mod axes;
mod bytes;
#[doc(hidden)]
pub mod capi;
mod error;
mod format;
mod layers;
mod layout;
mod location;
mod segment;
mod source;
mod tensor;
mod writer;

pub use appender::Appender;
pub use array::Array;
pub use arrow_c::{ArrowArray, ArrowSchema};
pub use atomic::{AtomicFile, Staged};
pub use error::{Error, Result};
pub use format::Entry;
pub use location::Location;
pub use segment::Segment;
pub use source::Source;
pub use writer::Writer;
