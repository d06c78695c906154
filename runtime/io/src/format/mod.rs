//! The file formats. Each is told by its first bytes, whatever the file is called.

pub(crate) mod arrow;
pub(crate) mod jumpboot;
pub(crate) mod npy;
mod npz;
pub(crate) mod safetensors;

use std::collections::HashMap;

use crate::{Array, Error, Result, Source};

impl Source {
    /// Loads the array of this name. The name may be left out where there is only one.
    pub fn load(&self, name: Option<&str>) -> Result<Array> {
        Array::joined(self.load_batches(name)?).map_err(|cause| self.error(cause))
    }

    /// The same array in the pieces that the file has, of which there is at least one. Only an Arrow file has more:
    /// its record batches, which `load` has to copy.
    pub fn load_batches(&self, name: Option<&str>) -> Result<Vec<Array>> {
        Ok(vec![match (Format::of(self)?, name) {
            (Format::Npy, None) => npy::load(self)?,
            (Format::Npy, Some(name)) => return Err(self.error(format!("a .npy file has no names, so no `{name}`"))),
            (Format::Npz, _) => npz::load(self, name)?,
            (Format::Safetensors, _) => safetensors::load(self, name)?,
            (Format::Arrow, _) => return arrow::load(self, name),
            (Format::Foreign(cause), _) => return Err(self.error(cause)),
            (Format::Unknown, _) => return Err(unknown(self)),
        }])
    }

    /// Describes every array, from the headers alone.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = match Format::of(self)? {
            Format::Npy => vec![Entry { name: String::new(), datashape: Ok(npy::describe(self)?) }],
            Format::Npz => npz::list(self)?,
            Format::Safetensors => safetensors::list(self)?,
            Format::Arrow => arrow::list(self)?,
            Format::Foreign(cause) => return Err(self.error(cause)),
            Format::Unknown => return Err(unknown(self)),
        };
        let mut counts = HashMap::new();
        entries.iter().for_each(|entry| *counts.entry(entry.name.clone()).or_insert(0) += 1);
        for entry in entries.iter_mut().filter(|entry| counts[&entry.name] > 1) {
            entry.datashape = Err(ambiguous(self, &entry.name, counts[&entry.name]));
        }
        Ok(entries)
    }

    /// The names of its arrays, unless it holds what cannot be listed. A .npy or unknown file has none.
    pub(crate) fn names(&self) -> Result<Vec<String>> {
        Ok(match Format::of(self)? {
            Format::Npy => npy::check_is_all(self).map(|()| Vec::new())?,
            Format::Unknown => Vec::new(),
            _ => self.list()?.into_iter().map(|entry| entry.name).collect(),
        })
    }
}

/// One array of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Empty in a format without names.
    pub name: String,
    /// Its type, like `3 * 5 * float32`, or why it cannot be loaded.
    pub datashape: std::result::Result<String, Error>,
}

#[derive(PartialEq)]
enum Format {
    Npy,
    Npz,
    Safetensors,
    Arrow,
    /// It holds arrays, but is not read. This says why.
    Foreign(&'static str),
    Unknown,
}

impl Format {
    fn of(source: &Source) -> Result<Format> {
        let start = source.read(0, source.size().min(9), "the signature")?;
        // A safetensors file starts with a length, which may look like anything: but that is below 2^32.
        Ok(match *start {
            [_, _, _, _, 0, 0, 0, 0, b'{'] => Format::Safetensors,
            _ if start.starts_with(npy::MAGIC) => Format::Npy,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Format::Npz,
            _ if start.starts_with(arrow::MAGIC) || start.starts_with(&arrow::CONTINUATION) => Format::Arrow,
            [b'F', b'E', b'A', b'1', ..] => Format::Foreign("Feather version 1 is not read; save it as version 2"),
            [b'P', b'A', b'R', b'1', ..] => Format::Foreign("Parquet is not read; save the table as an .arrow file"),
            [0x89, b'H', b'D', b'F', ..] => Format::Foreign("HDF5 is not read; save the array as a .npy file"),
            [0x80, 2..=5, ..] => Format::Foreign("it holds pickled Python objects, which are never loaded"),
            _ => Format::Unknown,
        })
    }
}

fn unknown(source: &Source) -> Error {
    source.error(match source.size() {
        0 => "the file is empty",
        _ => "this is not a .npy, .npz, safetensors or Arrow IPC file; text such as CSV has to be saved as one first",
    })
}

fn ambiguous(source: &Source, name: &str, count: usize) -> Error {
    source.error(format!("{count} arrays are called `{}`; give each a name of its own", name.escape_debug()))
}

/// The position of the wanted name, or of the only one.
fn choose<'a>(source: &Source, names: impl Iterator<Item = &'a str>, wanted: Option<&str>) -> Result<usize> {
    const QUOTED: usize = 12;
    let names: Vec<&str> = names.collect();
    let found = match wanted {
        Some(wanted) => match names.iter().filter(|&&name| name == wanted).count() {
            count @ 2.. => return Err(ambiguous(source, wanted, count)),
            _ => names.iter().position(|&name| name == wanted),
        },
        None => (names.len() == 1).then_some(0),
    };
    found.ok_or_else(|| {
        let quoted: Vec<String> = names.iter().take(QUOTED).map(|name| format!("`{}`", name.escape_debug())).collect();
        let held = match names.len() {
            0 => "it holds no arrays".to_string(),
            1..=QUOTED => format!("it holds {}", quoted.join(", ")),
            count => format!("it holds {} and {} more", quoted.join(", "), count - QUOTED),
        };
        match wanted {
            Some(wanted) => source.error(format!("there is no array `{wanted}`; {held}")),
            None => source.error(format!("name an array, as in {}; {held}", source.member_name("NAME"))),
        }
    })
}
