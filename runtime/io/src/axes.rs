//! The axes of a ragged array, with the buffers that they borrow.

use std::ops::Range;
use std::sync::Arc;

use kernelrt::{Axis, Bitmap, Extent};

use crate::bytes::{Bytes, Owner, reserve};
use crate::error::Checked;

/// The kind of an axis after the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum List {
    Fixed(usize),
    Offsets32,
    Offsets64,
}

#[derive(Clone, Default)]
pub(crate) struct Axes {
    /// Valid while `owners` live, and never lent for longer.
    axes: Vec<Axis<'static>>,
    owners: Vec<Owner>,
}

impl Axes {
    pub fn of(array: Arc<kernelrt::Array>) -> Axes {
        // SAFETY: the array's axes point into buffers that it owns, and it is kept.
        let axes = unsafe { std::mem::transmute::<&[Axis], &[Axis<'static>]>(array.axes()) }.to_vec();
        Axes { axes, owners: vec![array] }
    }

    pub fn borrow(&self) -> &[Axis<'_>] {
        &self.axes
    }

    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    pub fn push_fixed(&mut self, size: usize) {
        self.axes.push(Extent::Fixed(size).into());
    }

    pub fn push_offsets32(&mut self, offsets: Bytes) -> Checked<()> {
        let extent = Extent::Offsets32(self.keep_numbers(offsets, i32::from_le_bytes)?);
        self.axes.push(extent.into());
        Ok(())
    }

    pub fn push_offsets64(&mut self, offsets: Bytes) -> Checked<()> {
        let extent = Extent::Offsets64(self.keep_numbers(offsets, i64::from_le_bytes)?);
        self.axes.push(extent.into());
        Ok(())
    }

    /// Puts axes of these sizes in place of the last, which has as many items as they do.
    pub fn split_last(mut self, sizes: &[usize]) -> Axes {
        let validity = self.axes.pop().and_then(|last| last.validity);
        sizes.iter().for_each(|&size| self.push_fixed(size));
        self.axes.last_mut().expect("an axis was pushed").validity = validity;
        self
    }

    /// For the items of the last axis.
    pub fn set_validity(&mut self, bits: Bytes, offset: usize) {
        let validity = Some(Bitmap { bytes: self.keep(bits, |bits| bits), offset });
        self.axes.last_mut().expect("an axis was pushed").validity = validity;
    }

    /// Narrows the first axis. Returns how many values the caller must drop from the front.
    pub fn keep_rows(&mut self, rows: Range<usize>) -> usize {
        let mut skipped = rows.start;
        for (depth, axis) in self.axes.iter_mut().enumerate() {
            // Offsets count their items from the start of the next axis, so nothing further in moves.
            match &mut axis.extent {
                Extent::Fixed(size) if depth == 0 => *size = rows.len(),
                Extent::Fixed(size) => skipped *= *size,
                Extent::Offsets32(offsets) => *offsets = offsets.get(std::mem::take(&mut skipped)..).unwrap_or(&[]),
                Extent::Offsets64(offsets) => *offsets = offsets.get(std::mem::take(&mut skipped)..).unwrap_or(&[]),
                _ => unreachable!("this crate is released with the runtime, and knows its every extent"),
            }
            if let Some(validity) = &mut axis.validity {
                validity.offset += skipped;
            }
        }
        skipped
    }

    /// The numbers where they lie, or a copy if they are misaligned. `T` is an integer of `N` bytes.
    fn keep_numbers<T, const N: usize>(&mut self, bytes: Bytes, read: fn([u8; N]) -> T) -> Checked<&'static [T]>
    where
        T: Send + Sync + 'static,
    {
        if bytes.as_ptr().cast::<T>().is_aligned() {
            // SAFETY: the bytes are aligned, and any are valid as an integer.
            return Ok(
                self.keep(bytes, |bytes| unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / N) })
            );
        }
        let mut numbers = reserve(bytes.len() / N)?;
        numbers.extend(bytes.as_chunks().0.iter().copied().map(read));
        Ok(self.keep(numbers, |numbers| numbers))
    }

    fn keep<O: Send + Sync + 'static, T>(&mut self, owner: O, find: impl FnOnce(&O) -> &[T]) -> &'static [T] {
        let owner = Arc::new(owner);
        let items = std::ptr::from_ref(find(&owner));
        self.owners.push(owner);
        // SAFETY: the owner has stopped moving and is kept, and the slice goes only into `axes`.
        unsafe { &*items }
    }
}
