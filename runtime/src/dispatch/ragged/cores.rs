//! Core dimensions that are bound to the axes of ragged operands.

use core::ops::Range;

use super::bits;
use super::walk::Cursor;
use crate::dispatch::{Call, UNKNOWN};
use crate::{Axis, Extent, Result};

impl<'a> Call<'_, 'a> {
    /// The axes in an operand's core. A dense operand has none.
    pub(super) fn core_axes(&self, index: usize) -> &'a [Axis<'a>] {
        let axes = self.operands[index].axes;
        &axes[axes.len().saturating_sub(self.kernel.core(index).len())..]
    }

    /// The ragged axes in the operands' cores, as (operand, axis of its core, extent).
    pub(super) fn ragged_cores(&self) -> impl Iterator<Item = (usize, usize, Extent<'a>)> {
        (0..self.operands.len()).flat_map(|index| {
            let extents = self.core_axes(index).iter().enumerate().map(move |(axis, it)| (index, axis, it.extent));
            extents.filter(|(.., extent)| !matches!(extent, Extent::Fixed(_)))
        })
    }

    /// Works out the core sizes at one position, which the cursors have as `item`.
    pub(super) fn solve_position(
        &self,
        cursors: &[Cursor],
        item: usize,
        position: usize,
        sizes: &mut [isize],
    ) -> Result<()> {
        let rows_of = |index: usize, axis: usize| {
            let at = cursors[index].at(item) as usize;
            self.core_axes(index)[..axis].iter().fold(at..at + 1, |rows, outer| outer.extent.rows(rows))
        };
        for (index, _) in self.passed() {
            for (axis, Axis { extent, .. }) in self.core_axes(index).iter().enumerate().skip(1) {
                let mut lengths = rows_of(index, axis).map(|row| extent.row(row).len());
                if !matches!(extent, Extent::Fixed(_))
                    && let Some(first) = lengths.next()
                    && let Some(other) = lengths.find(|&length| length != first)
                {
                    let (label, name) = (self.kernel.label(index), self.core_text(index, axis));
                    bail!(Shape, "the size {name} is both {first} and {other} within one core of {label}");
                }
            }
        }
        self.solve_cores(sizes, Some(position), |index, axis| {
            match self.core_axes(index).get(axis).map(|axis| axis.extent) {
                None => Some(self.operands[index].shape()[self.outer_rank_of(index) + axis]),
                Some(Extent::Fixed(size)) => Some(size),
                Some(extent) => rows_of(index, axis).next().map(|row| extent.row(row).len()),
            }
        })
    }

    /// Refuses a missing element inside the cores that `cursors` give for `run`.
    pub(super) fn refuse_missing(&self, cursors: &[Cursor], run: &Range<usize>) -> Result<()> {
        for (index, _) in self.passed().filter(|(_, operand)| !operand.axes.is_empty()) {
            let mut items = cursors[index].at(run.start) as usize..cursors[index].at(run.end - 1) as usize + 1;
            for (axis, Axis { extent, validity }) in self.core_axes(index).iter().enumerate() {
                items = extent.rows(items);
                let Some(missing) = validity.map(|bitmap| bits::find(bitmap, items.clone(), false)) else { continue };
                if missing < items.end {
                    let (label, name) = (self.kernel.label(index), self.core_text(index, axis));
                    let axis = self.outer_rank_of(index) + axis;
                    bail!(
                        Value,
                        "item {missing} of axis {axis} of {label} is missing, inside the core dimension {name}"
                    );
                }
            }
        }
        Ok(())
    }

    /// Sets the loop's steps along the cores. An operand with axes is dense within each.
    pub(super) fn set_core_steps(&self, sizes: &[isize], steps: &mut [isize]) {
        let mut end = self.operands.len();
        for (index, operand) in self.operands.iter().enumerate() {
            let (core, mut packed) = (self.kernel.core(index), operand.dtype.size() as isize);
            for (axis, &dimension) in core.iter().enumerate().rev() {
                let is_dense = operand.axes.is_empty();
                steps[end + axis] = if is_dense { operand.stride(self.outer_rank_of(index) + axis) } else { packed };
                let size = sizes[dimension as usize];
                packed = if size == UNKNOWN { 0 } else { packed.wrapping_mul(size) };
            }
            end += core.len();
        }
    }

    fn core_text(&self, index: usize, axis: usize) -> &str {
        self.dimension_text(self.kernel.core(index)[axis] as usize)
    }
}
