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

/// After these a colon starts a name.
const NAMED_FORMATS: [&str; 6] = ["npz", "safetensors", "arrow", "arrows", "feather", "ipc"];

impl Location {
    /// Text that is spelled in none of those ways is a path. When there is no file to read at a path, any of its
    /// colons may start a name.
    pub fn parse(text: impl AsRef<OsStr>) -> Location {
        let text = text.as_ref();
        if let Some(name) = text.to_str().and_then(|text| text.strip_prefix("shm:")) {
            return Location::Shared(name.to_string());
        }
        let named = readings(text).find(|reading| reading.suffix().is_some_and(|it| NAMED_FORMATS.contains(&it)));
        named.unwrap_or_else(|| Location::File { path: text.into(), name: None })
    }

    /// What is read: this, unless its file does not exist and the same text also names one that does.
    #[doc(hidden)]
    pub fn existing(&self) -> Location {
        let Location::File { path, name } = self else { return self.clone() };
        let mut text = path.clone().into_os_string();
        text.extend(name.iter().flat_map(|name| [OsStr::new(":"), name.as_ref()]));
        let whole = Location::File { path: text.clone().into(), name: None };
        let is_file = |reading: &Location| matches!(reading, Location::File { path, .. } if path.is_file());
        [self.clone(), whole].into_iter().chain(readings(&text)).find(is_file).unwrap_or_else(|| self.clone())
    }

    /// Maps the array, read-only.
    pub fn load(&self) -> Result<Array> {
        Array::joined(self.load_batches()?).map_err(|cause| Error::new(self, cause))
    }

    /// As [`Source::load_batches`].
    pub fn load_batches(&self) -> Result<Vec<Array>> {
        let location = self.existing();
        let source = location.map()?;
        match location {
            Location::File { name, .. } => source.load_batches(name.as_deref()),
            Location::Shared(_) => {
                let (layout, start) = jumpboot::read_header(&source)?;
                Ok(vec![layout.read(&source, start)?])
            }
        }
    }

    /// Writes an array, whole or not at all, in the format that the suffix names. It replaces the whole file, so one
    /// that holds an array of another name is refused.
    pub fn save(&self, array: View) -> Result<()> {
        let mut appender = Appender::create(self, None)?;
        appender.append(array)?;
        AtomicFile::commit([appender.finish()?])
    }

    /// Whether its format can hold ragged and missing data. A [`Writer`](crate::Writer) makes the others.
    pub fn is_arrow(&self) -> bool {
        matches!(self.suffix(), Some("arrow" | "feather" | "ipc"))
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
                Ok(AtomicFile::create(path)?.holding(self))
            }
            Location::File { .. } => {
                Err(Error::new(self, "an output is a .npy, .safetensors or .arrow file, or shm:NAME"))
            }
        }
    }

    /// An output replaces the whole file, which may therefore hold no array but the one that is written.
    pub(crate) fn refuse_to_drop_others(&self) -> Result<()> {
        let Location::File { path, .. } = self else { return Ok(()) };
        let names = self.replaced().and_then(|old| old.map_or(Ok(Vec::new()), |source| source.names()));
        let mut others =
            names.map_err(|cause| self.refusal(format!("there is no telling which arrays would be lost ({cause})")))?;
        let can_be_named = others.len() == 1 && self.suffix() != Some("npy");
        if let Some(replaced) = others.iter().position(|name| name == self.name_to_write()) {
            others.remove(replaced);
        }
        let lost = match &others[..] {
            [] => return Ok(()),
            [only] => format!("`{}`", only.escape_debug()),
            [first, rest @ ..] => format!("`{}` and {} more", first.escape_debug(), rest.len()),
        };
        let mut cause = format!("an output replaces the whole file, so {lost} would be lost");
        if can_be_named {
            cause += &format!("; the output `{}:{}` replaces it", path.display(), others[0].escape_debug());
            return Err(Error::new(self, cause));
        }
        Err(self.refusal(cause))
    }

    /// The file that an output here would replace.
    pub(crate) fn replaced(&self) -> Result<Option<Source>> {
        matches!(self, Location::File { path, .. } if path.is_file()).then(|| self.map()).transpose()
    }

    /// Why that file is not replaced.
    pub(crate) fn refusal(&self, cause: impl fmt::Display) -> Error {
        Error::new(self, format!("{cause}; write to another file, or remove this one"))
    }

    /// Describes every array of the file or segment.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let source = self.existing().map()?;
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

/// The text as a file and a name, at each of its colons.
fn readings(text: &OsStr) -> impl Iterator<Item = Location> {
    let bytes = text.as_encoded_bytes();
    (0..bytes.len()).filter(|&at| bytes[at] == b':').filter_map(|at| {
        // SAFETY: an `OsStr` may be split next to an ASCII character.
        let path = unsafe { OsStr::from_encoded_bytes_unchecked(&bytes[..at]) };
        Some(Location::File { path: path.into(), name: Some(str::from_utf8(&bytes[at + 1..]).ok()?.into()) })
    })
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
