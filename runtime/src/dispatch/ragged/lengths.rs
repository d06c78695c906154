//! The lengths of a run of rows.

use core::ops::Range;

use super::walk::Cursor;
use crate::Extent;

#[derive(Clone, Copy)]
pub(super) enum Lengths<'a> {
    Same(usize),
    /// One offset more than there are rows.
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

impl<'a> Lengths<'a> {
    /// The rows of `extent` that `cursor` gives for `run`, which is not empty.
    #[inline]
    pub fn of(extent: Extent<'a>, cursor: Cursor, run: &Range<usize>) -> Lengths<'a> {
        let first = cursor.at(run.start) as usize;
        match extent {
            Extent::Offsets32(offsets) if cursor.step != 0 => Lengths::Narrow(&offsets[first..=first + run.len()]),
            Extent::Offsets64(offsets) if cursor.step != 0 => Lengths::Wide(&offsets[first..=first + run.len()]),
            _ => Lengths::Same(extent.row(first).len()),
        }
    }

    #[inline]
    pub fn get(self, row: usize) -> usize {
        self.sum(row..row + 1)
    }

    #[inline]
    pub fn sum(self, rows: Range<usize>) -> usize {
        match self {
            Lengths::Same(length) => length.saturating_mul(rows.len()),
            Lengths::Narrow(offsets) => (offsets[rows.end] - offsets[rows.start]) as usize,
            Lengths::Wide(offsets) => (offsets[rows.end] - offsets[rows.start]) as usize,
        }
    }

    /// The first of `count` rows whose lengths differ.
    pub fn first_difference(self, other: Lengths, count: usize) -> Option<usize> {
        let same = match (self, other) {
            (Lengths::Same(a), Lengths::Same(b)) => a == b,
            (Lengths::Narrow(a), Lengths::Narrow(b)) => are_shifted(a, b),
            (Lengths::Wide(a), Lengths::Wide(b)) => are_shifted(a, b),
            _ => false,
        };
        if same { None } else { (0..count).find(|&row| self.get(row) != other.get(row)) }
    }
}

/// It never stops early, so that it vectorises.
fn are_shifted<T: Copy + Eq + core::ops::Sub<Output = T>>(a: &[T], b: &[T]) -> bool {
    let shift = a[0] - b[0];
    core::ptr::eq(a, b) || a.iter().zip(b).fold(true, |same, (&a, &b)| same & (a - b == shift))
}
