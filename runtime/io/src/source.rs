//! Where bytes come from. Every loader reads through this, and so works over all three kinds.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::bytes::{Bytes, reserve};
use crate::{Error, Result};

/// The bytes of one file: mapped, handed over by the host, or served by it range by range.
#[derive(Clone)]
pub struct Source {
    name: String,
    size: u64,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Resident(Bytes),
    Served { start: u64, fetch: Arc<Fetch> },
}

type Fetch = dyn Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync;

impl Source {
    /// Maps a file. It may be replaced or removed afterwards, but nobody may change it in place while its arrays live.
    pub fn map(path: impl AsRef<Path>) -> Result<Source> {
        Source::map_as(path.as_ref(), path.as_ref().display().to_string())
    }

    pub(crate) fn map_as(path: &Path, name: String) -> Result<Source> {
        let fail = |cause: io::Error| Error::new(&name, cause);
        // Asked before opening, since opening a pipe would wait for its writer.
        if !path.metadata().map_err(fail)?.is_file() {
            return Err(Error::new(name, "this is not a regular file"));
        }
        let file = File::open(path).map_err(fail)?;
        // SAFETY: a file that others change in place is the hazard that the documentation above rules out.
        let mapping = unsafe { memmap2::Mmap::map(&file) }.map_err(fail)?;
        Ok(Source::memory(name, mapping))
    }

    /// Takes over bytes that the host already has. `name` is for messages.
    pub fn memory(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Source {
        Source::resident(name.into(), Bytes::new(bytes))
    }

    /// Asks `fetch` to fill a buffer from an offset, for only the ranges that are needed.
    pub fn ranges(
        name: impl Into<String>,
        size: u64,
        fetch: impl Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync + 'static,
    ) -> Source {
        Source { name: name.into(), size, content: Content::Served { start: 0, fetch: Arc::new(fetch) } }
    }

    pub(crate) fn resident(name: String, bytes: Bytes) -> Source {
        Source { name, size: bytes.len() as u64, content: Content::Resident(bytes) }
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::new(&self.name, cause)
    }

    /// What to call one of this file's arrays.
    pub(crate) fn member_name(&self, member: &str) -> String {
        format!("{}:{member}", self.name)
    }

    /// Fails unless the range lies inside. `what` says what should be there.
    pub(crate) fn check(&self, offset: u64, length: u64, what: &str) -> Result<()> {
        let end = u128::from(offset) + u128::from(length);
        if end > self.size.into() {
            let size = self.size;
            return Err(self.error(format!("truncated: {what} would end at byte {end}, but there are only {size}")));
        }
        Ok(())
    }

    pub(crate) fn read(&self, offset: u64, length: u64, what: &str) -> Result<Bytes> {
        match self.part(self.name.clone(), offset, length, what)?.content {
            Content::Resident(bytes) => Ok(bytes),
            Content::Served { start, fetch } => {
                let length = usize::try_from(length).map_err(|_| self.error(format!("{what} cannot be addressed")))?;
                let mut bytes = reserve(length).map_err(|cause| self.error(cause))?;
                bytes.resize(length, 0);
                if length > 0 {
                    fetch(start, &mut bytes).map_err(|cause| self.error(format!("cannot read {what}: {cause}")))?;
                }
                Ok(Bytes::new(bytes))
            }
        }
    }

    pub(crate) fn read_array<const N: usize>(&self, offset: u64, what: &str) -> Result<[u8; N]> {
        let bytes = self.read(offset, N as u64, what)?;
        Ok(std::array::from_fn(|n| bytes[n]))
    }

    /// A range of this source as a source of its own. Nothing is read.
    pub(crate) fn part(&self, name: String, offset: u64, size: u64, what: &str) -> Result<Source> {
        self.check(offset, size, what)?;
        let content = match &self.content {
            Content::Resident(bytes) => {
                Content::Resident(bytes.slice(offset as usize, size as usize).expect("the range was checked"))
            }
            Content::Served { start, fetch } => Content::Served { start: start + offset, fetch: fetch.clone() },
        };
        Ok(Source { name, size, content })
    }
}
