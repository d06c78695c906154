//! A dense array on its way into a file or a segment.

use std::ops::Range;

use kernelrt::{DType, View, ViewMut};
use memmap2::MmapMut;

use crate::bytes::contiguous;
use crate::format::{jumpboot, npy, safetensors};
use crate::layout::Layout;
use crate::{AtomicFile, Error, Location, Result};

/// A new array in C order, at first all zeros, whose elements a kernel writes straight into the file's pages. Nothing
/// is at its location until the file that [`Writer::finish`] returns is committed.
#[derive(Debug)]
pub struct Writer {
    file: AtomicFile,
    mapping: MmapMut,
    pub(crate) start: usize,
    pub(crate) layout: Layout,
    /// The shape of the rows that were last lent.
    lent_shape: Vec<usize>,
}

impl Writer {
    /// The location is a .npy or safetensors file, or a segment. A full disk is an error at once.
    pub fn create(location: &Location, dtype: DType, shape: &[usize]) -> Result<Writer> {
        Writer::start(location.create()?, location, dtype, shape)
    }

    pub(crate) fn start(mut file: AtomicFile, location: &Location, dtype: DType, shape: &[usize]) -> Result<Writer> {
        let fail = |cause: String| Error::new(location, cause);
        let layout = Layout::new(dtype, shape.iter().map(|&extent| extent as u64)).map_err(fail)?;
        let header = match location.suffix() {
            None => jumpboot::header(&layout),
            Some("npy") => npy::header(&layout),
            Some("safetensors") => {
                safetensors::header(&layout, location.name_to_write(), safetensors::metadata(location.replaced()?)?)
            }
            Some(_) => Err("an Arrow file is written by rows, with an Appender".into()),
        };
        let header = header.map_err(fail)?;
        file.write(&header)?;
        file.reserve((header.len() + layout.size) as u64)?;
        Ok(Writer { mapping: file.map()?, file, start: header.len(), layout, lent_shape: shape.to_vec() })
    }

    /// What a kernel takes as a result.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let bytes = &mut self.mapping[self.start..];
        ViewMut::from_bytes(bytes, self.layout.dtype, &self.layout.shape).expect("the layout was checked")
    }

    /// Part of the first dimension. Panics if that does not have the range.
    pub fn rows_mut(&mut self, rows: Range<usize>) -> ViewMut<'_> {
        assert!(rows.start <= rows.end && rows.end <= self.layout.shape[0]);
        self.lent_shape[0] = rows.len();
        let (start, end) = (self.row_offset(rows.start), self.row_offset(rows.end));
        let bytes = &mut self.mapping[start..end];
        ViewMut::from_bytes(bytes, self.layout.dtype, &self.lent_shape).expect("the layout was checked")
    }

    /// Copies a dense array of the same dtype and inner shape to the rows from `first_row` on.
    pub fn write_rows(&mut self, first_row: usize, rows: View) -> Result<()> {
        let Layout { dtype, shape, .. } = &self.layout;
        let fits = match (shape.split_first(), rows.shape().split_first()) {
            (Some((&all, inner)), Some((&count, same))) => inner == same && first_row.saturating_add(count) <= all,
            (whole, part) => whole == part && first_row == 0,
        };
        if !fits || rows.dtype() != *dtype || !rows.axes().is_empty() {
            return Err(self.file.error(format!("the rows do not belong in a {}", self.layout.datashape())));
        }
        let (start, bytes) = (self.row_offset(first_row), contiguous(&rows).map_err(|cause| self.file.error(cause))?);
        self.mapping[start..][..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    /// Gives the file to commit.
    pub fn finish(self) -> AtomicFile {
        self.file
    }

    /// Commits the file and keeps its mapping.
    pub(crate) fn publish(self) -> Result<MmapMut> {
        AtomicFile::commit([self.file])?;
        Ok(self.mapping)
    }

    fn row_offset(&self, row: usize) -> usize {
        self.start + self.layout.size / self.layout.shape.first().map_or(1, |&rows| rows.max(1)) * row
    }
}
