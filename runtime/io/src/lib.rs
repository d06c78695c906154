//! Arrays in files and shared memory, used where they lie.

mod array;
mod atomic;
mod bytes;
mod error;
mod format;
mod location;
mod segment;
mod source;
mod writer;

pub use array::Array;
pub use atomic::AtomicFile;
pub use bytes::Bytes;
pub use error::{Error, Result};
pub use format::{Entry, list, load};
pub use location::Location;
pub use segment::Segment;
pub use source::Source;
pub use writer::Writer;
