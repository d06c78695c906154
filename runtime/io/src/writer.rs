//! An array on its way into a file or a segment.

use kernelrt::DType;
use memmap2::MmapMut;

use crate::array::Layout;
use crate::format::{jumpboot, npy, safetensors};
use crate::{AtomicFile, Error, Location, Result};

/// What an array is called in a format with names, unless its location says.
pub(crate) const DEFAULT_NAME: &str = "result";

/// A new array in C order, at first all zeros, whose elements are written straight into the file's pages. Nothing is
/// at its location until the file that [`Writer::finish`] returns is committed.
#[derive(Debug)]
pub struct Writer {
    file: AtomicFile,
    pub(crate) mapping: MmapMut,
    pub(crate) start: usize,
    pub(crate) layout: Layout,
}

impl Writer {
    /// The format follows the location's suffix. A full disk is an error at once.
    pub fn create(location: &Location, dtype: DType, shape: &[usize]) -> Result<Writer> {
        let fail = |cause: String| Error::new(location, cause);
        let layout = Layout::new(dtype, shape.iter().map(|&extent| extent as u64)).map_err(fail)?;
        let (path, header) = match location {
            Location::Shared(name) => (jumpboot::path(name)?, jumpboot::header(&layout)),
            Location::File { path, name } => {
                let header = match path.extension().and_then(|suffix| suffix.to_str()) {
                    Some("npy") => npy::header(&layout),
                    Some("safetensors") => safetensors::header(&layout, name.as_deref().unwrap_or(DEFAULT_NAME)),
                    _ => Err("an output is a .npy, .safetensors or .arrow file, or shm:NAME".into()),
                };
                (path.clone(), header)
            }
        };
        let header = header.map_err(fail)?;
        let mut file = AtomicFile::create_as(&path, location.to_string())?;
        file.write(&header)?;
        file.reserve((header.len() + layout.size) as u64)?;
        Ok(Writer { mapping: file.map()?, file, start: header.len(), layout })
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.mapping[self.start..]
    }

    pub fn finish(self) -> AtomicFile {
        self.file
    }

    /// Commits the file and keeps its mapping.
    pub(crate) fn publish(self) -> Result<MmapMut> {
        AtomicFile::commit([self.file])?;
        Ok(self.mapping)
    }
}
