//! Shared, read-only bytes.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A range of some owner's bytes, which keeps the owner alive. Cloning it copies nothing.
#[derive(Clone)]
pub struct Bytes {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let range = 0..owner.as_ref().len();
        Bytes { owner: Arc::new(owner), range }
    }

    /// None if the range does not lie inside.
    pub(crate) fn slice(&self, start: usize, length: usize) -> Option<Bytes> {
        let end = start.checked_add(length).filter(|&end| end <= self.range.len())?;
        Some(Bytes { owner: self.owner.clone(), range: self.range.start + start..self.range.start + end })
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({})", self.range.len())
    }
}

/// An empty vector with room for `length` bytes, or why there is none.
pub(crate) fn reserve(length: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| format!("there is no memory for {length} bytes"))?;
    Ok(bytes)
}
