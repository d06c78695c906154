//! Constant arrays as data. From the checker to the object file, a table is one block of bytes.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use kernelrt::DType;
use rustc_hash::FxBuildHasher;

/// An array in C order, with little-endian elements.
#[derive(Clone, Debug)]
pub struct Table {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub bytes: Bytes,
}

/// The bits of an element of up to 8 bytes.
pub(crate) fn element_bits(element: &[u8]) -> u64 {
    element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A table that comes with a translated program, and what it was in Python.
#[derive(Debug)]
pub struct SuppliedTable {
    pub table: Table,
    pub is_list: bool,
    /// Its innermost lists are tuples.
    pub has_tuples: bool,
    /// Its elements are Python's numbers, which take the type of what they meet.
    pub is_weak: bool,
}

/// Shared bytes. Passes copy, hash and compare them at each use, so none of that reads them again.
#[derive(Clone, Eq)]
pub struct Bytes(Arc<Hashed>);

#[derive(PartialEq, Eq)]
struct Hashed {
    hash: u64,
    bytes: Arc<[u8]>,
}

impl Bytes {
    pub(crate) fn shared(&self) -> Arc<[u8]> {
        self.0.bytes.clone()
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Bytes {
        Bytes(Arc::new(Hashed { hash: FxBuildHasher.hash_one(bytes), bytes: bytes.into() }))
    }
}

impl FromIterator<u8> for Bytes {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Bytes {
        Vec::from_iter(bytes)[..].into()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Bytes) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}
