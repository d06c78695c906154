//! The order in which a dense call visits its outer positions: few loops, with the smallest strides innermost.

use core::ops::Range;

use super::invoke::{Invoker, Numbers};
use super::{Call, PerArgument};
use crate::Result;

/// Loops around the kernel's own, which is the last of them.
pub(super) struct Nest<'a> {
    /// For each axis from the outermost, its size and then each operand's stride.
    axes: &'a mut [isize],
    /// The numbers for one axis.
    width: usize,
    /// Each operand's offset at the first position.
    origins: &'a mut [isize],
    /// If the last axis is a tile, the size of the whole axis. The third from last then counts the tiles.
    tiled: Option<usize>,
}

/// Below this, invoking the loop costs more than stepping across rows does.
const SHORT_ROW: isize = 8;
/// Elements in a tile. The cache lines that one tile of a transposed operand touches are kept for the next rows.
const TILE: isize = 512;
const CACHE_LINE: usize = 64;

impl<'a> Nest<'a> {
    /// `shape` has no zeros.
    pub fn new(
        call: &Call,
        shape: &[isize],
        axes: &'a mut Numbers,
        origins: &'a mut PerArgument<isize>,
    ) -> Result<Nest<'a>> {
        let width = 1 + call.operands.len();
        // One axis more leaves room for tiles, and gives a call with none its single position.
        let axes = axes.fill((shape.len() + 1) * width, |_| 0)?;
        let mut nest = Nest { axes, width, origins: origins.fill(width - 1, |_| 0)?, tiled: None };
        let mut rank = 0;
        for (dimension, &size) in shape.iter().enumerate().filter(|&(_, &size)| size != 1) {
            nest.set_axis(rank, size, |index| outer_stride(call, index, dimension, shape.len()));
            nest.sort_in(rank);
            rank += 1;
        }
        rank = nest.merge(rank);
        if rank == 0 {
            (nest.axes[0], rank) = (1, 1);
        } else if rank > 1 && call.kernel.dimensions().is_empty() {
            rank = nest.tile(rank);
        }
        nest.axes = &mut nest.axes[..rank * width];
        Ok(nest)
    }

    /// Tiles count in full, even the last of a row.
    pub fn positions(&self) -> usize {
        self.axes.iter().step_by(self.width).map(|&size| size as usize).product()
    }

    /// # Safety
    /// The invoker is for the nest's call, and no other thread runs these positions.
    pub unsafe fn run(&self, invoker: &mut Invoker, positions: Range<usize>) -> Result<()> {
        let (operands, last) = (self.width - 1, self.axes.len() / self.width - 1);
        let (mut index, mut rest) = (Numbers::new(), positions.start);
        let index = index.fill(last + 1, |_| 0)?;
        for (operand, pointer) in invoker.pointers.iter_mut().enumerate() {
            *pointer = invoker.call.operands[operand].data.wrapping_offset(self.origins[operand]);
        }
        for axis in (0..=last).rev() {
            if rest != 0 {
                (rest, index[axis]) = (rest / self.size(axis) as usize, (rest % self.size(axis) as usize) as isize);
                self.advance(invoker, axis, index[axis]);
            }
        }
        invoker.steps[..operands].copy_from_slice(self.strides(last));
        let mut left = positions.len();
        loop {
            let span = left.min((self.size(last) - index[last]) as usize);
            let count = match self.tiled {
                Some(whole) => {
                    span.min(whole.saturating_sub((index[last - 2] * self.size(last) + index[last]) as usize))
                }
                None => span,
            };
            if count > 0 {
                // SAFETY: the pointers are at a position of the operands, and the row has `count` more.
                unsafe { invoker.invoke(count)? };
            }
            left -= span;
            if left == 0 {
                return Ok(());
            }
            if index[last] != 0 {
                self.advance(invoker, last, -core::mem::take(&mut index[last]));
            }
            let mut axis = last - 1;
            while index[axis] + 1 == self.size(axis) {
                self.advance(invoker, axis, -core::mem::take(&mut index[axis]));
                axis -= 1;
            }
            index[axis] += 1;
            self.advance(invoker, axis, 1);
        }
    }

    #[inline(always)]
    fn advance(&self, invoker: &mut Invoker, axis: usize, by: isize) {
        for (pointer, stride) in invoker.pointers.iter_mut().zip(self.strides(axis)) {
            *pointer = pointer.wrapping_offset(stride.wrapping_mul(by));
        }
    }

    #[inline(always)]
    fn size(&self, axis: usize) -> isize {
        self.axes[axis * self.width]
    }

    #[inline(always)]
    fn strides(&self, axis: usize) -> &[isize] {
        &self.axes[axis * self.width + 1..(axis + 1) * self.width]
    }

    /// An axis that every operand walks backwards is walked forwards instead.
    fn set_axis(&mut self, axis: usize, size: isize, stride: impl Fn(usize) -> isize) {
        let (own_size, strides) = self.axes[axis * self.width..][..self.width].split_at_mut(1);
        own_size[0] = size;
        strides.iter_mut().enumerate().for_each(|(index, own)| *own = stride(index));
        if strides.iter().all(|&stride| stride <= 0) {
            for (stride, origin) in strides.iter_mut().zip(&mut *self.origins) {
                *origin = origin.wrapping_add(stride.wrapping_mul(size - 1));
                *stride = stride.wrapping_neg();
            }
        }
    }

    /// Moves the last axis outwards while most operands have larger strides along it than along the one before.
    fn sort_in(&mut self, mut axis: usize) {
        let vote = |(&inner, &outer): (&isize, &isize)| match (inner.unsigned_abs(), outer.unsigned_abs()) {
            (0, _) | (_, 0) => 0,
            (inner, outer) => inner.cmp(&outer) as isize,
        };
        while axis > 0 && self.strides(axis).iter().zip(self.strides(axis - 1)).map(vote).sum::<isize>() > 0 {
            self.move_axis(axis - 1, axis);
            axis -= 1;
        }
    }

    /// Joins each axis to the one before it where every operand allows, and gives the new rank.
    fn merge(&mut self, rank: usize) -> usize {
        let mut kept = rank.min(1);
        for axis in 1..rank {
            let mut size = self.size(axis);
            let mut strides = self.strides(kept - 1).iter().zip(self.strides(axis));
            if strides.all(|(&outer, inner)| inner.checked_mul(size) == Some(outer)) {
                kept -= 1;
                size *= self.size(kept);
            }
            self.axes.copy_within(axis * self.width..(axis + 1) * self.width, kept * self.width);
            self.axes[kept * self.width] = size;
            kept += 1;
        }
        kept
    }

    /// Runs the loop along tiles of a long axis, if rows are short or an operand is transposed. Gives the new rank.
    fn tile(&mut self, rank: usize) -> usize {
        let last = rank - 1;
        let is_transposed = |axis: usize| {
            let mut strides = self.strides(axis).iter().zip(self.strides(last));
            strides
                .any(|(near, far)| (1..CACHE_LINE).contains(&near.unsigned_abs()) && far.unsigned_abs() >= CACHE_LINE)
        };
        if self.size(last) < SHORT_ROW && self.size(last - 1) >= 4 * SHORT_ROW {
            self.move_axis(last - 1, last);
        } else if let Some(axis) = (0..last).rfind(|&axis| is_transposed(axis)) {
            self.move_axis(axis, last - 1);
        } else {
            return rank;
        }
        let whole = self.size(last);
        if whole < 2 * TILE {
            return rank;
        }
        let (inner, tiles) = (last * self.width, rank * self.width);
        self.axes.copy_within(inner..tiles, tiles);
        self.axes[tiles + 1..tiles + self.width].iter_mut().for_each(|stride| *stride = stride.wrapping_mul(TILE));
        (self.axes[inner], self.axes[tiles]) = (TILE, (whole as usize).div_ceil(TILE as usize) as isize);
        self.axes[inner - self.width..tiles + self.width].rotate_right(self.width);
        self.tiled = Some(whole as usize);
        rank + 1
    }

    /// Moves an axis inwards, to the place `to`.
    fn move_axis(&mut self, from: usize, to: usize) {
        self.axes[from * self.width..(to + 1) * self.width].rotate_left(self.width);
    }
}

/// An operand's stride along one of the call's outer dimensions, which is 0 where it is broadcast.
#[inline]
pub(super) fn outer_stride(call: &Call, index: usize, dimension: usize, rank: usize) -> isize {
    let operand = &call.operands[index];
    match (dimension + call.outer_rank_of(index)).checked_sub(rank) {
        Some(own) if operand.shape()[own] != 1 => operand.stride(own),
        _ => 0,
    }
}
