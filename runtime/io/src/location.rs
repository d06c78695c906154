//! Where an array is, as a command line spells it.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;

use kernelrt::View;

use crate::format::jumpboot;
use crate::{Appender, Array, AtomicFile, Entry, Error, Result, Source};

/// `x.npy`, `x.npz:name`, `x.safetensors:name`, `x.arrow:column` or `shm:name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A file, and which of its arrays if its format has names.
    File { path: PathBuf, name: Option<String> },
    /// A segment of shared memory, by its name.
    Shared(String),
}

/// After these a colon starts a name. Any other colon is part of a path.
const NAMED_FORMATS: [&str; 4] = [".npz:", ".safetensors:", ".arrow:", ".feather:"];

impl Location {
    /// Text that is spelled in none of those ways is a path.
    pub fn parse(text: impl AsRef<OsStr>) -> Location {
        let whole = || Location::File { path: text.as_ref().into(), name: None };
        let Some(text) = text.as_ref().to_str() else { return whole() };
        if let Some(name) = text.strip_prefix("shm:") {
            return Location::Shared(name.to_string());
        }
        match NAMED_FORMATS.iter().filter_map(|suffix| Some(text.find(suffix)? + suffix.len())).min() {
            Some(at) => Location::File { path: text[..at - 1].into(), name: Some(text[at..].to_string()) },
            None => whole(),
        }
    }

    /// Maps the array, read-only.
    pub fn load(&self) -> Result<Array> {
        Array::joined(self.load_batches()?).map_err(|cause| Error::new(self, cause))
    }

    /// As [`Source::load_batches`].
    pub fn load_batches(&self) -> Result<Vec<Array>> {
        let source = self.map()?;
        match self {
            Location::File { name, .. } => source.load_batches(name.as_deref()),
            Location::Shared(_) => {
                let (layout, start) = jumpboot::read_header(&source)?;
                Ok(vec![layout.read(&source, start)?])
            }
        }
    }

    /// Writes an array, whole or not at all, in the format that the suffix names.
    pub fn save(&self, array: View) -> Result<()> {
        let mut appender = Appender::create(self, None)?;
        appender.append(array)?;
        AtomicFile::commit([appender.finish()?])
    }

    /// Whether its format can hold ragged and missing data. A [`Writer`](crate::Writer) makes the others.
    pub fn is_arrow(&self) -> bool {
        matches!(self.suffix(), Some("arrow" | "feather"))
    }

    pub(crate) fn suffix(&self) -> Option<&str> {
        match self {
            Location::File { path, .. } => path.extension()?.to_str(),
            Location::Shared(_) => None,
        }
    }

    /// What an array written here is called, in a format with names.
    pub(crate) fn name_to_write(&self) -> &str {
        match self {
            Location::File { name: Some(name), .. } => name,
            _ => "result",
        }
    }

    /// The file that will replace what is here, unless the suffix is none that can be written.
    pub(crate) fn create(&self) -> Result<AtomicFile> {
        match self {
            Location::Shared(name) => AtomicFile::create_as(&jumpboot::path(name)?, self.to_string()),
            Location::File { path, .. } if self.is_arrow() || matches!(self.suffix(), Some("npy" | "safetensors")) => {
                self.refuse_to_drop_others()?;
                AtomicFile::create(path)
            }
            Location::File { .. } => {
                Err(Error::new(self, "an output is a .npy, .safetensors or .arrow file, or shm:NAME"))
            }
        }
    }

    /// `model.safetensors:bias` reads as a change to one array, but would replace the whole file.
    fn refuse_to_drop_others(&self) -> Result<()> {
        let Location::File { path, name: Some(name) } = self else { return Ok(()) };
        let entries = self.list().unwrap_or_default();
        let Some(other) = entries.iter().find(|entry| entry.name != *name) else { return Ok(()) };
        let (other, path) = (other.name.escape_debug(), path.display());
        Err(Error::new(
            self,
            format!("an output has one array, so `{other}` would be lost; write to a file other than {path}"),
        ))
    }

    /// Describes every array of the file or segment.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let source = self.map()?;
        match self {
            Location::File { .. } => source.list(),
            Location::Shared(_) => {
                Ok(vec![Entry { name: String::new(), datashape: Ok(jumpboot::read_header(&source)?.0.datashape()) }])
            }
        }
    }

    fn map(&self) -> Result<Source> {
        match self {
            Location::File { path, .. } => Source::map(path),
            Location::Shared(name) => Source::map_as(&jumpboot::path(name)?, jumpboot::label(name)),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::File { path, name: None } => write!(f, "{}", path.display()),
            Location::File { path, name: Some(name) } => write!(f, "{}:{name}", path.display()),
            Location::Shared(name) => f.write_str(&jumpboot::label(name)),
        }
    }
}
