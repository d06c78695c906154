//! Shared, read-only bytes, and copies that may fail for want of memory.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use kernelrt::View;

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

/// The elements in C order, or the values of an array with axes. They are borrowed if they lie so already.
pub(crate) fn contiguous<'a>(view: &View<'a>) -> Checked<Cow<'a, [u8]>> {
    let mut size = view.dtype().size();
    let mut in_order = true;
    for (dimension, &extent) in view.shape().iter().enumerate().rev() {
        in_order &= extent == 1 || view.stride(dimension) == size as isize;
        size = size.saturating_mul(extent);
    }
    Ok(match size {
        0 => Cow::Borrowed(&[]),
        // SAFETY: a view's elements are readable for its lifetime, and these have no gaps between them.
        _ if in_order => Cow::Borrowed(unsafe { std::slice::from_raw_parts(view.as_ptr(), size) }),
        _ => {
            let mut copy = reserve(size)?;
            copy.extend_from_slice(view.to_array().map_err(|cause| cause.to_string())?.as_bytes());
            Cow::Owned(copy)
        }
    })
}

/// A bit for each item, the least significant first.
pub(crate) fn pack_bits(bits: impl Iterator<Item = bool>, length: usize) -> Checked<Vec<u8>> {
    let mut bytes = reserve(length.div_ceil(8))?;
    bytes.resize(length.div_ceil(8), 0);
    bits.enumerate().for_each(|(index, bit)| bytes[index / 8] |= u8::from(bit) << (index % 8));
    Ok(bytes)
}

pub(crate) fn unpack_bits(bytes: &[u8]) -> Checked<Bytes> {
    let mut bools = reserve(bytes.len().saturating_mul(8))?;
    bytes.iter().for_each(|byte| bools.extend((0..8).map(|bit| byte >> bit & 1)));
    Ok(Bytes::new(bools))
}
