//! What tells one build of a library from another.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// A hash of the code. The manifest has it, and so does the object as data, which outlives linking, stripping and
/// signing. `runtime/python/kernelc/_stamp.py` reads it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp(pub(super) String);

/// No text that a table holds has such a byte, which is not UTF-8.
const MARKER: &[u8] = b"\xffkernelc stamp ";

impl Stamp {
    pub(super) fn of(code: &[u8]) -> Stamp {
        Stamp(format!("{:016x}", FxBuildHasher.hash_one(code)))
    }

    /// What the object holds.
    pub(super) fn data(&self) -> Vec<u8> {
        [MARKER, self.0.as_bytes()].concat()
    }

    /// Whether an object, or a library made of one, is of the build with this stamp. A manifest without one
    /// goes with binaries that have none.
    pub fn is_on(stamp: Option<&Stamp>, binary: &[u8]) -> bool {
        let has = |data: &[u8]| memchr::memmem::find(binary, data).is_some();
        stamp.map_or_else(|| !has(MARKER), |stamp| has(&stamp.data()))
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
