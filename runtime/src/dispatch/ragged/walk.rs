//! Steps all operands down through the outer dimensions together, a run of items at a time.

use alloc::vec::Vec;
use core::ops::Range;

use crate::dispatch::{Call, PerArgument, UNKNOWN, fixed_size};
use crate::memory::collect;
use crate::{Bitmap, Extent, Result};

/// Where an operand is for each item of a run. A dense operand counts bytes. One with axes counts its own items, and
/// has the step 0 or 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub origin: isize,
    pub step: isize,
}

impl Cursor {
    #[inline(always)]
    pub fn at(self, item: usize) -> isize {
        self.origin.wrapping_add(self.step.wrapping_mul(item as isize))
    }
}

/// How one operand follows one outer dimension.
#[derive(Clone, Copy)]
pub(super) struct Link<'a> {
    pub descent: Descent<'a>,
    pub validity: Option<Bitmap<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Descent<'a> {
    /// By 0 where the operand is broadcast.
    Strided(isize),
    Nested(Extent<'a>),
}

impl<'a> Link<'a> {
    pub fn ragged_extent(&self) -> Option<Extent<'a>> {
        match self.descent {
            Descent::Nested(extent @ (Extent::Offsets32(_) | Extent::Offsets64(_))) => Some(extent),
            _ => None,
        }
    }
}

pub(super) struct Walk<'a> {
    /// For each outer dimension, one for each operand.
    links: Vec<Link<'a>>,
    operands: usize,
    /// The length that each dimension's rows have, or `UNKNOWN`.
    pub shape: &'a [isize],
}

impl<'a> Walk<'a> {
    /// Operands in `absent` stand still.
    pub fn new<'c: 'a>(call: &Call<'_, 'c>, shape: &'a [isize], absent: u32) -> Result<Walk<'a>> {
        let link = |depth: usize, index: usize| {
            let operand = &call.operands[index];
            let rank = if absent >> index & 1 == 1 { 0 } else { call.outer_rank_of(index) };
            let Some(own) = (depth + rank).checked_sub(shape.len()) else {
                return Link { descent: Descent::Strided(0), validity: None };
            };
            let descent = match operand.axes.get(own) {
                _ if fixed_size(operand, own) == Some(1) && shape[depth] != 1 => Descent::Strided(0),
                Some(axis) => Descent::Nested(axis.extent),
                None => Descent::Strided(operand.stride(own)),
            };
            Link { descent, validity: operand.axes.get(own).and_then(|axis| axis.validity) }
        };
        let operands = call.operands.len();
        let links = collect((0..shape.len() * operands).map(|at| link(at / operands, at % operands)))?;
        Ok(Walk { links, operands, shape })
    }

    #[inline]
    pub fn links(&self, depth: usize) -> &[Link<'a>] {
        &self.links[depth * self.operands..][..self.operands]
    }

    /// Visits the rows of dimension `depth` under the items `run`, with the cursors for their items: all the rows at
    /// once if every operand steps evenly from one into the next, and otherwise one by one.
    #[inline]
    pub fn for_each_span(
        &self,
        depth: usize,
        cursors: &[Cursor],
        run: Range<usize>,
        mut visit: impl FnMut(Range<usize>, &[Cursor]) -> Result<()>,
    ) -> Result<()> {
        let (links, length) = (self.links(depth), self.shape[depth]);
        let steps_evenly = |(link, cursor): (&Link, &Cursor)| match link.descent {
            Descent::Strided(stride) if length == UNKNOWN => stride == 0 && cursor.step == 0,
            Descent::Strided(stride) => stride.checked_mul(length) == Some(cursor.step),
            Descent::Nested(_) => cursor.step == 1,
        };
        let span = if links.iter().zip(cursors).all(steps_evenly) { run.len() } else { 1 };
        let mut children = PerArgument::new();
        let children = children.fill(self.operands, |_| Cursor::default())?;
        let mut row = run.start;
        while row < run.end {
            for ((child, link), cursor) in children.iter_mut().zip(links).zip(cursors) {
                *child = match link.descent {
                    Descent::Strided(step) => Cursor { origin: cursor.at(row), step },
                    Descent::Nested(extent) => {
                        Cursor { origin: extent.start(cursor.at(row) as usize) as isize, step: 1 }
                    }
                };
            }
            visit(row..row + span, children)?;
            row += span;
        }
        Ok(())
    }
}
