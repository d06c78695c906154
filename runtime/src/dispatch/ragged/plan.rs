//! The first pass: checks that the operands' rows agree, and lays out the results.

use alloc::vec::Vec;
use core::ops::Range;

use super::bits::{self, Bits, WORD};
use super::build::{AxisBuilder, item_count, push_missing};
use super::lengths::Lengths;
use super::pieces::Pieces;
use super::walk::{Cursor, Link, Walk};
use crate::axis::OwnedAxis;
use crate::dispatch::{Call, PerArgument, UNKNOWN, fixed_size};
use crate::memory::{collect, try_collect};
use crate::spec::Role;
use crate::{Error, Extent, Result};

pub(super) struct Plan {
    /// The outer shape, with `UNKNOWN` where rows may have any length.
    pub shape: Vec<isize>,
    /// The core sizes, with `UNKNOWN` for those that change from one position to the next.
    pub sizes: Vec<isize>,
    /// The axes that all results begin with. The last one's items are the call's positions.
    pub outer: Vec<OwnedAxis>,
    /// For each argument that is a result, the rest of its axes.
    pub cores: Vec<Vec<OwnedAxis>>,
    pub positions: usize,
    pub pieces: Pieces,
}

impl Plan {
    pub fn new(call: &Call) -> Result<Plan> {
        let mut shape = collect(core::iter::repeat_n(1, call.outer_rank()?))?;
        call.broadcast(&mut shape)?;
        let mut sizes = collect(call.kernel.dimensions().iter().map(|_| UNKNOWN))?;
        let size_of = |index: usize, axis: usize| fixed_size(&call.operands[index], call.outer_rank_of(index) + axis);
        call.solve_cores(&mut sizes, None, size_of)?;

        let walk = Walk::new(call, &shape, call.allocated)?;
        let mut planner = Planner::new(call, &walk, &sizes)?;
        planner.rows(0, &collect(call.operands.iter().map(|_| Cursor::default()))?, 0..1)?;

        let finish = |axes: Vec<AxisBuilder>| collect(axes.into_iter().map(AxisBuilder::finish));
        let (outer, pieces) = (finish(planner.outer)?, planner.pieces);
        let cores = try_collect(planner.cores.into_iter().map(finish))?;
        Ok(Plan { positions: item_count(&outer)?, shape, sizes, outer, cores, pieces })
    }
}

struct Planner<'p, 'a> {
    call: &'p Call<'p, 'a>,
    walk: &'p Walk<'p>,
    sizes: &'p [isize],
    outer: Vec<AxisBuilder>,
    cores: Vec<Vec<AxisBuilder>>,
    /// From this depth on, nothing is ragged or missing. The cores are one deeper than the last outer dimension.
    plain_from: usize,
    /// The operands' ragged core axes, as `Call::ragged_cores` gives them.
    ragged_cores: Vec<(usize, usize, Extent<'a>)>,
    /// Whether a run's core sizes can be read from offsets, or computed from those, with no solving.
    sizes_are_lengths: bool,
    position_sizes: Vec<isize>,
    /// The positions so far, if cores are visited.
    position: usize,
    pieces: Pieces,
}

impl<'p, 'a> Planner<'p, 'a> {
    fn new(call: &'p Call<'p, 'a>, walk: &'p Walk<'p>, sizes: &'p [isize]) -> Result<Self> {
        let is_wide = |extent: Extent| matches!(extent, Extent::Offsets64(_));
        let outer = try_collect((0..walk.shape.len()).map(|depth| {
            let mut ragged = walk.links(depth).iter().filter_map(Link::ragged_extent).peekable();
            let mut axis = match ragged.peek() {
                Some(_) => AxisBuilder::ragged(ragged.any(is_wide))?,
                None => AxisBuilder::fixed(walk.shape[depth] as usize),
            };
            axis.validity = walk.links(depth).iter().any(|link| link.validity.is_some()).then(Bits::default);
            Ok(axis)
        }))?;

        let ragged_cores = collect(call.ragged_cores())?;
        let is_computed = |dimension: usize| call.kernel.dimensions()[dimension].size.len > 0;
        let core_axis = |&dimension: &u32| {
            let is_bound = ragged_cores.iter().any(|&(index, axis, _)| call.kernel.core(index)[axis] == dimension);
            match sizes[dimension as usize] {
                size if size != UNKNOWN && (!is_bound || is_computed(dimension as usize)) => {
                    Ok(AxisBuilder::fixed(size as usize))
                }
                _ => AxisBuilder::ragged(ragged_cores.iter().any(|&(.., extent)| is_wide(extent))),
            }
        };
        let cores = try_collect((0..call.operands.len()).map(|index| {
            let core = if index < call.kernel.parameters() { &[] } else { call.kernel.core(index) };
            try_collect(core.iter().map(core_axis))
        }))?;

        let has_core_validity = |index| call.core_axes(index).iter().any(|axis| axis.validity.is_some());
        let cores_vary = !ragged_cores.is_empty() || call.has_ragged_results();
        let plain_from = if cores_vary || (0..call.operands.len()).any(has_core_validity) {
            outer.len() + 1
        } else {
            outer.iter().rposition(|axis| axis.fixed_size().is_none() || axis.validity.is_some()).map_or(0, |at| at + 1)
        };
        let sizes_are_lengths = !call.has_ragged_results()
            && ragged_cores.iter().all(|&(_, axis, _)| axis == 0)
            && cores.iter().all(|axes| axes.iter().skip(1).all(|axis| axis.fixed_size().is_some()))
            && (0..sizes.len())
                .all(|dimension| !call.is_computed_per_row(dimension, sizes) || call.uses(dimension).next().is_none());
        let (position_sizes, pieces) = (collect(sizes.iter().copied())?, Pieces::default());
        Ok(Planner {
            call,
            walk,
            sizes,
            outer,
            cores,
            plain_from,
            ragged_cores,
            sizes_are_lengths,
            position_sizes,
            position: 0,
            pieces,
        })
    }

    /// Lays out dimension `depth` and all inside it, under a run of present items.
    fn rows(&mut self, depth: usize, cursors: &[Cursor], run: Range<usize>) -> Result<()> {
        if depth >= self.plain_from || run.is_empty() {
            return Ok(());
        }
        if depth == self.outer.len() {
            return self.positions(cursors, run);
        }
        let lengths = self.agreed_lengths(depth, cursors, &run)?;
        self.outer[depth].push_rows(lengths, run.len())?;
        if depth + 1 == self.plain_from && self.outer[depth].validity.is_none() {
            return Ok(());
        }
        self.walk.for_each_span(depth, cursors, run.clone(), |rows, children| {
            self.items(depth, children, lengths.sum(rows.start - run.start..rows.end - run.start))
        })
    }

    /// Lays out `count` items of dimension `depth`, and what is inside them.
    fn items(&mut self, depth: usize, cursors: &[Cursor], count: usize) -> Result<()> {
        let Some(first) = self.push_presence(depth, cursors, count)? else {
            return self.rows(depth + 1, cursors, 0..count);
        };
        let mut done = 0;
        while done < count && depth + 1 < self.plain_from {
            let present =
                bits::first_run(self.outer[depth].validity.as_ref().map(Bits::as_bitmap), first + done..first + count);
            let present = present.start - first..present.end - first;
            let missing = push_missing(&mut self.outer[depth + 1..], present.start - done)?;
            self.position += missing;
            self.cores.iter_mut().try_for_each(|axes| push_missing(axes, missing).map(drop))?;
            done = present.end;
            self.rows(depth + 1, cursors, present)?;
        }
        Ok(())
    }

    fn agreed_lengths(&self, depth: usize, cursors: &[Cursor], run: &Range<usize>) -> Result<Lengths<'p>> {
        let mut agreed = usize::try_from(self.walk.shape[depth]).ok().map(|size| (None, Lengths::Same(size)));
        for (index, link) in self.walk.links(depth).iter().enumerate() {
            let Some(own) = link.ragged_extent().map(|extent| Lengths::of(extent, cursors[index], run)) else {
                continue;
            };
            let Some((source, lengths)) = agreed else {
                agreed = Some((Some(index), own));
                continue;
            };
            if let Some(row) = lengths.first_difference(own, run.len()) {
                let (kernel, expected, found) = (self.call.kernel, lengths.get(row), own.get(row));
                let (label, row) = (kernel.label(index), self.outer[depth].rows() + row);
                let mismatch = format_args!("row {row} of dimension {depth} has the length {found} in {label}");
                return Err(match source {
                    Some(other) => error!(Shape, "{mismatch}, but {expected} in {}", kernel.label(other)),
                    None => error!(Shape, "{mismatch}, but another argument has the size {expected} there"),
                });
            }
        }
        Ok(agreed.map_or(Lengths::Same(0), |(_, lengths)| lengths))
    }

    /// Records which of `count` items every parameter has, and gives the index of the first if the axis has validity.
    fn push_presence(&mut self, depth: usize, cursors: &[Cursor], count: usize) -> Result<Option<usize>> {
        let Some(presence) = &mut self.outer[depth].validity else { return Ok(None) };
        let first = presence.len;
        for done in (0..count).step_by(WORD) {
            let all = bits::ones(WORD.min(count - done));
            let mut present = all;
            for (index, _) in self.call.passed() {
                let own = match (self.walk.links(depth)[index].validity, cursors[index]) {
                    (None, _) => all,
                    (Some(bitmap), Cursor { origin, step: 0 }) => all * (bits::word(bitmap, origin as usize) & 1),
                    (Some(bitmap), cursor) => all & bits::word(bitmap, cursor.at(done) as usize),
                };
                if self.call.kernel.arguments()[index].role != Role::Result {
                    present &= own;
                } else if own != present {
                    let (label, item) =
                        (self.call.kernel.label(index), first + done + (own ^ present).trailing_zeros() as usize);
                    bail!(
                        Value,
                        "{label} must be missing just where an input is, unlike item {item} of dimension {depth}"
                    );
                }
            }
            presence.push(present, all.count_ones() as usize)?;
        }
        Ok(Some(first))
    }

    /// Checks and lays out the cores at a run of present positions.
    fn positions(&mut self, cursors: &[Cursor], run: Range<usize>) -> Result<()> {
        self.call.refuse_missing(cursors, &run)?;
        let cores_are_fixed = self.ragged_cores.is_empty() && !self.call.has_ragged_results();
        if cores_are_fixed || (self.sizes_are_lengths && self.copy_lengths(cursors, &run)?) {
            self.position += run.len();
            return Ok(());
        }
        for item in run {
            let sizes = &mut self.position_sizes;
            self.call
                .solve_position(cursors, item, self.position, sizes)
                .map_err(|error| in_row(error, self.position))?;
            for (index, axes) in self.cores.iter_mut().enumerate() {
                let mut core = axes.iter_mut().zip(self.call.kernel.core(index));
                core.try_fold(1, |rows, (axis, &at)| axis.push_rows(Lengths::Same(sizes[at as usize] as usize), rows))?;
            }
            let work = self.call.work(self.call.kernel.largest_core(sizes));
            self.pieces.add(self.position, 1, |rows| rows.len() * work)?;
            self.position += 1;
        }
        Ok(())
    }

    /// Takes a whole run at once, unless lengths disagree, which is left for the solver to explain.
    fn copy_lengths(&mut self, cursors: &[Cursor], run: &Range<usize>) -> Result<bool> {
        let (call, ragged) = (self.call, &self.ragged_cores);
        let own = |&(index, _, extent): &(usize, usize, Extent<'a>)| Lengths::of(extent, cursors[index], run);
        let agreed = |dimension: u32| match ragged.iter().find(|core| call.kernel.core(core.0)[0] == dimension) {
            Some(core) if self.sizes[dimension as usize] == UNKNOWN => own(core),
            _ => Lengths::Same(self.sizes[dimension as usize] as usize),
        };
        if ragged
            .iter()
            .any(|core| agreed(call.kernel.core(core.0)[0]).first_difference(own(core), run.len()).is_some())
        {
            return Ok(false);
        }
        for (index, axes) in self.cores.iter_mut().enumerate().filter(|(_, axes)| !axes.is_empty()) {
            let dimension = call.kernel.core(index)[0];
            if !call.is_computed_per_row(dimension as usize, self.sizes) {
                axes[0].push_rows(agreed(dimension), run.len())?;
                continue;
            }
            let mut named = PerArgument::new();
            let named =
                named.fill(ragged.len(), |at| (call.kernel.core(ragged[at].0)[0] as usize, own(&ragged[at])))?;
            let sizes = &mut self.position_sizes;
            for row in 0..run.len() {
                named.iter().for_each(|&(dimension, lengths)| sizes[dimension] = lengths.get(row) as isize);
                let size =
                    call.compute(dimension as usize, sizes).map_err(|error| in_row(error, self.position + row))?;
                axes[0].push_rows(Lengths::Same(size.unwrap_or(0) as usize), 1)?;
            }
        }
        // An unknown size counts as 1 here, which leaves the work for each item of a row.
        let (lengths, work) = (own(&ragged[0]), call.work(call.kernel.largest_core(self.sizes)));
        self.pieces.add(self.position, run.len(), |rows| lengths.sum(rows).saturating_mul(work))?;
        Ok(true)
    }
}

#[cold]
fn in_row(error: Error, row: usize) -> Error {
    Error::new(error.kind(), format_args!("in row {row}, {error}"))
}
