//! An array in shared memory, to be changed in place.

use std::fs::{self, File};
use std::io;

use kernelrt::{DType, View, ViewMut};
use memmap2::MmapMut;

use crate::format::jumpboot;
use crate::layout::Layout;
use crate::{Error, Location, Result, Source, Writer};

/// A writable array in a named segment of shared memory, in jumpboot's layout. The processes that share it must take
/// turns by some means of their own. Dropping it never removes the name: [`Segment::unlink`] does.
#[derive(Debug)]
pub struct Segment {
    mapping: MmapMut,
    start: usize,
    layout: Layout,
}

impl Segment {
    /// Makes a segment of zeros, in place of any of that name. Nobody can attach before its header is whole.
    pub fn create(name: &str, dtype: DType, shape: &[usize]) -> Result<Segment> {
        let writer = Writer::create(&Location::Shared(name.to_string()), dtype, shape)?;
        let (start, layout) = (writer.start, writer.layout.clone());
        Ok(Segment { mapping: writer.publish()?, start, layout })
    }

    /// Opens a segment that exists, to read and write it.
    pub fn attach(name: &str) -> Result<Segment> {
        let fail = |cause: io::Error| Error::new(jumpboot::label(name), cause);
        let file = File::options().read(true).write(true).open(jumpboot::path(name)?).map_err(fail)?;
        // SAFETY: the processes that share a segment take turns, as this type's documentation requires.
        let (mapping, for_header) = unsafe { (MmapMut::map_mut(&file), memmap2::Mmap::map(&file)) };
        let (layout, start) = jumpboot::read_header(&Source::memory(jumpboot::label(name), for_header.map_err(fail)?))?;
        Ok(Segment { mapping: mapping.map_err(fail)?, start: start as usize, layout })
    }

    /// Removes the name. The memory lasts until the last process lets go of it.
    pub fn unlink(name: &str) -> Result<()> {
        fs::remove_file(jumpboot::path(name)?).map_err(|cause| Error::new(jumpboot::label(name), cause))
    }

    /// The array. It starts at an odd address.
    pub fn view(&self) -> View<'_> {
        View::from_bytes(self.bytes(), self.layout.dtype, &self.layout.shape).expect("the layout was checked")
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let bytes = &mut self.mapping[self.start..][..self.layout.size];
        ViewMut::from_bytes(bytes, self.layout.dtype, &self.layout.shape).expect("the layout was checked")
    }

    /// The elements in C order.
    pub fn bytes(&self) -> &[u8] {
        &self.mapping[self.start..][..self.layout.size]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.mapping[self.start..][..self.layout.size]
    }
}
