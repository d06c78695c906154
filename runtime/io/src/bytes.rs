//! Shared, read-only bytes.

use std::ops::Deref;
use std::sync::Arc;

use crate::error::Checked;

/// Whatever keeps some memory alive.
pub(crate) type Owner = Arc<dyn Send + Sync>;

/// A range of some owner's bytes, which keeps the owner alive. Cloning it copies nothing.
#[derive(Clone)]
pub(crate) struct Bytes {
    /// Valid while `owner` lives, and never lent for longer.
    bytes: &'static [u8],
    owner: Owner,
}

impl Bytes {
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Bytes {
        Bytes::inside(owner, AsRef::as_ref)
    }

    pub fn inside<T: Send + Sync + 'static>(owner: T, find: impl FnOnce(&T) -> &[u8]) -> Bytes {
        let owner = Arc::new(owner);
        let bytes = std::ptr::from_ref(find(&owner));
        // SAFETY: the owner has stopped moving, and is never borrowed mutably until it is dropped.
        unsafe { Bytes::from_raw(bytes.cast(), bytes.len(), owner) }
    }

    /// # Safety
    /// The bytes stay readable and unchanged while `owner` lives. `start` may be anything if there are none.
    pub unsafe fn from_raw(start: *const u8, length: usize, owner: Owner) -> Bytes {
        // SAFETY: the caller's promise.
        Bytes { bytes: if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }, owner }
    }

    /// None if the range does not lie inside.
    pub fn slice(&self, start: usize, length: usize) -> Option<Bytes> {
        Some(Bytes { bytes: self.bytes.get(start..)?.get(..length)?, owner: self.owner.clone() })
    }

    /// What follows `start`, which is nothing if that is past the end.
    pub fn after(&self, start: usize) -> Bytes {
        Bytes { bytes: self.bytes.get(start..).unwrap_or_default(), owner: self.owner.clone() }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

/// An empty vector with room for `length` items, or why there is none.
pub(crate) fn reserve<T>(length: usize) -> Checked<Vec<T>> {
    let mut items = Vec::new();
    let bytes = length as u128 * size_of::<T>() as u128;
    items.try_reserve_exact(length).map_err(|_| format!("there is no memory for {bytes} bytes"))?;
    Ok(items)
}
