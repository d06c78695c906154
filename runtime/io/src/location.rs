//! Where an array is, as a command line spells it.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;

use crate::format::jumpboot;
use crate::{Array, Entry, Result, Source};

/// `x.npy`, `x.npz:name`, `x.safetensors:name`, `x.arrow:column` or `shm:name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    File { path: PathBuf, name: Option<String> },
    Shared(String),
}

/// After these a colon starts a name. Any other colon is part of a path.
const NAMED_FORMATS: [&str; 4] = [".npz:", ".safetensors:", ".arrow:", ".feather:"];

impl Location {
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
        let source = self.map()?;
        match self {
            Location::File { name, .. } => crate::load(&source, name.as_deref()),
            Location::Shared(_) => jumpboot::read_header(&source).and_then(|(layout, at)| layout.read(&source, at)),
        }
    }

    /// Describes every array of the file or segment.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let source = self.map()?;
        match self {
            Location::File { .. } => crate::list(&source),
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
