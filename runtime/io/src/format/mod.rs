//! The file formats. Each is told by its first bytes, whatever the file is called.

pub(crate) mod jumpboot;
pub(crate) mod npy;
mod npz;
pub(crate) mod safetensors;

use crate::{Array, Error, Result, Source};

/// Loads the array of this name. The name may be left out where there is only one.
pub fn load(source: &Source, name: Option<&str>) -> Result<Array> {
    match Format::of(source)? {
        Format::Npy => match name {
            None => npy::load(source),
            Some(name) => Err(source.error(format!("a .npy file holds one array with no name, so no `{name}`"))),
        },
        Format::Npz => npz::load(source, name),
        Format::Safetensors => safetensors::load(source, name),
    }
}

/// Describes every array of a file, from its headers alone.
pub fn list(source: &Source) -> Result<Vec<Entry>> {
    match Format::of(source)? {
        Format::Npy => Ok(vec![Entry { name: String::new(), datashape: Ok(npy::describe(source)?) }]),
        Format::Npz => npz::list(source),
        Format::Safetensors => safetensors::list(source),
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

enum Format {
    Npy,
    Npz,
    Safetensors,
}

impl Format {
    fn of(source: &Source) -> Result<Format> {
        let start = source.read(0, source.size().min(9), "the signature")?;
        // A safetensors file starts with a length, which may look like anything: but that is below 2^32.
        match *start {
            [_, _, _, _, 0, 0, 0, 0, b'{'] => Ok(Format::Safetensors),
            _ if start.starts_with(npy::MAGIC) => Ok(Format::Npy),
            _ if start.starts_with(b"PK") => Ok(Format::Npz),
            [.., b'{'] => Ok(Format::Safetensors),
            _ if start.len() < 9 => Err(source.error(format!("truncated: it has only {} bytes", start.len()))),
            _ => Err(source.error("this is not a .npy, .npz, safetensors or Arrow IPC file")),
        }
    }
}

/// The position of the wanted name, or of the only one.
fn choose<'a>(source: &Source, names: impl Iterator<Item = &'a str>, wanted: Option<&str>) -> Result<usize> {
    const QUOTED: usize = 12;
    let names: Vec<&str> = names.collect();
    let found = match wanted {
        // Of several with one name, NumPy and Python's JSON take the last.
        Some(wanted) => names.iter().rposition(|&name| name == wanted),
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
