//! The file formats. Each is told by its first bytes, whatever the file is called.

pub(crate) mod arrow;
pub(crate) mod jumpboot;
pub(crate) mod npy;
mod npz;
pub(crate) mod safetensors;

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
        }])
    }

    /// Describes every array, from the headers alone.
    pub fn list(&self) -> Result<Vec<Entry>> {
        match Format::of(self)? {
            Format::Npy => Ok(vec![Entry { name: String::new(), datashape: Ok(npy::describe(self)?) }]),
            Format::Npz => npz::list(self),
            Format::Safetensors => safetensors::list(self),
            Format::Arrow => arrow::list(self),
        }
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
    Arrow,
}

impl Format {
    fn of(source: &Source) -> Result<Format> {
        let start = source.read(0, source.size().min(9), "the signature")?;
        // A safetensors file starts with a length, which may look like anything: but that is below 2^32.
        match *start {
            [_, _, _, _, 0, 0, 0, 0, b'{'] => Ok(Format::Safetensors),
            _ if start.starts_with(npy::MAGIC) => Ok(Format::Npy),
            _ if start.starts_with(b"PK") => Ok(Format::Npz),
            _ if start.starts_with(arrow::MAGIC) => Ok(Format::Arrow),
            [255, 255, 255, 255, _, _, _, 0, _] => {
                Err(source.error("this is an Arrow stream; write it as an IPC file, with pyarrow.ipc.new_file"))
            }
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
