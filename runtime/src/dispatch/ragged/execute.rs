//! The second pass: invokes the loop on runs of present positions.

use alloc::vec::Vec;
use core::ops::Range;

use super::bits;
use super::lengths::Lengths;
use super::plan::Plan;
use super::walk::{Cursor, Walk};
use crate::dispatch::invoke::{Code, Invoker, Numbers};
use crate::dispatch::{Call, PerArgument};
use crate::memory::{Room, collect};
use crate::pool::{self, Chunks};
use crate::{Axis, Extent, Result};

/// `outer` are the plan's outer axes, wherever they now live.
pub(super) fn execute<'a>(call: &Call<'_, 'a>, engine: (Code<'a>, usize), plan: &Plan, outer: &[Axis]) -> Result<()> {
    if plan.positions == 0 {
        return Ok(());
    }
    let (mut pointers, mut dimensions, mut steps) = (Room::new(), Numbers::new(), Numbers::new());
    let dimensions = dimensions.fill(1 + plan.sizes.len(), |at| if at == 0 { 0 } else { plan.sizes[at - 1] })?;
    let steps = steps.fill(call.step_count(), |_| 0)?;
    call.set_core_steps(&plan.sizes, steps);
    let mut invoker = Invoker::new(call, engine, &mut pointers, dimensions, steps)?;
    let executor = Executor::new(call, plan, outer)?;

    let (work, cuts) = (call.work(call.kernel.largest_core(&plan.sizes)), &plan.pieces.cuts);
    let by_length = plan.pieces.work > 0;
    let threads =
        pool::threads_for(if by_length { plan.pieces.work } else { work.saturating_mul(plan.positions) }, engine.1);
    if by_length && threads > 1 && cuts.first().is_some_and(|&cut| cut < plan.positions) {
        let start = |piece: usize| if piece == 0 { 0 } else { *cuts.get(piece - 1).unwrap_or(&plan.positions) };
        let chunks = Chunks::singly(0..cuts.len() + 1, threads);
        invoker.share(chunks, &|invoker, pieces| executor.run(invoker, start(pieces.start)..start(pieces.end)))
    } else if !by_length && threads > 1 && plan.positions > 1 {
        let chunks = Chunks::of_positions(0..plan.positions, threads, work);
        invoker.share(chunks, &|invoker, positions| executor.run(invoker, positions))
    } else {
        executor.run(&mut invoker, 0..plan.positions)
    }
}

struct Executor<'e> {
    walk: Walk<'e>,
    outer: &'e [Axis<'e>],
    operands: Vec<Operand<'e>>,
    cores: Cores,
}

/// How to get from a cursor to an address.
struct Operand<'e> {
    data: *mut u8,
    /// Bytes for each unit of its cursor, or with `rows`, for each item of a row.
    unit: isize,
    /// Its core's first axis if that is ragged, and the index of that size in the loop's `dimensions`.
    rows: Option<(Extent<'e>, usize)>,
}

// SAFETY: as for `Call`.
unsafe impl Sync for Operand<'_> {}

#[derive(Clone, Copy)]
enum Cores {
    Fixed,
    /// Only their first axes are ragged.
    Rows,
    Nested,
}

impl<'e> Executor<'e> {
    fn new<'a: 'e>(call: &Call<'_, 'a>, plan: &'e Plan, outer: &'e [Axis<'e>]) -> Result<Executor<'e>> {
        let operands = collect(call.operands.iter().enumerate().map(|(index, operand)| {
            let mut unit = if operand.axes.is_empty() { 1 } else { operand.dtype.size() as isize };
            let mut rows = None;
            for axis in call.core_axes(index) {
                match axis.extent {
                    Extent::Fixed(size) => unit = unit.wrapping_mul(size as isize),
                    extent => rows = Some((extent, 1 + call.kernel.core(index)[0] as usize)),
                }
            }
            Operand { data: operand.data, unit, rows }
        }))?;
        let cores = match call.ragged_cores().map(|(_, axis, _)| axis).max() {
            None => Cores::Fixed,
            Some(0) => Cores::Rows,
            Some(_) => Cores::Nested,
        };
        Ok(Executor { walk: Walk::new(call, &plan.shape, 0)?, outer, operands, cores })
    }

    /// No other thread may run these positions.
    fn run(&self, invoker: &mut Invoker, mut positions: Range<usize>) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        }
        // For each outer dimension, the items that hold these positions.
        let (mut windows, mut cursors) = (Room::<_, 8>::new(), PerArgument::new());
        let windows = windows.fill(self.outer.len(), |_| (0, 0))?;
        for (window, axis) in windows.iter_mut().zip(self.outer).rev() {
            *window = (positions.start, positions.end);
            positions = row_of(axis.extent, positions.start)..row_of(axis.extent, positions.end - 1) + 1;
        }
        self.descend(invoker, windows, cursors.fill(self.operands.len(), |_| Cursor::default())?, 0..1, 0)
    }

    /// Runs what is inside a run of present items. The cursors' origin is the results' item `origin`, and `windows` has
    /// one for each dimension that is left.
    #[inline(always)]
    fn descend(
        &self,
        invoker: &mut Invoker,
        windows: &[(usize, usize)],
        cursors: &[Cursor],
        run: Range<usize>,
        origin: usize,
    ) -> Result<()> {
        if !windows.is_empty() {
            return self.rows(invoker, windows, cursors, run, origin);
        }
        // SAFETY: the first pass checked every row against the others, so each operand has these positions.
        unsafe {
            match self.cores {
                Cores::Fixed => self.fixed_cores(invoker, cursors, run),
                Cores::Rows => self.ragged_cores(invoker, cursors, run),
                Cores::Nested => self.nested_cores(invoker, cursors, run),
            }
        }
    }

    fn rows(
        &self,
        invoker: &mut Invoker,
        windows: &[(usize, usize)],
        cursors: &[Cursor],
        run: Range<usize>,
        origin: usize,
    ) -> Result<()> {
        let depth = self.outer.len() - windows.len();
        let (axis, (start, end)) = (self.outer[depth], windows[0]);
        self.walk.for_each_span(depth, cursors, run, |rows, children| {
            let first = axis.extent.start(origin + rows.start);
            let mut items = first.max(start)..axis.extent.start(origin + rows.end).min(end);
            loop {
                let present = bits::first_run(axis.validity, items.clone());
                if present.is_empty() {
                    return Ok(());
                }
                self.descend(invoker, &windows[1..], children, present.start - first..present.end - first, first)?;
                items.start = present.end;
            }
        })
    }

    #[inline(always)]
    unsafe fn fixed_cores(&self, invoker: &mut Invoker, cursors: &[Cursor], run: Range<usize>) -> Result<()> {
        let places = invoker.pointers.iter_mut().zip(&mut *invoker.steps);
        for ((pointer, step), (operand, cursor)) in places.zip(self.operands.iter().zip(cursors)) {
            *pointer = operand.data.wrapping_offset(cursor.at(run.start).wrapping_mul(operand.unit));
            *step = cursor.step.wrapping_mul(operand.unit);
        }
        // SAFETY: the caller's promise.
        unsafe { invoker.invoke(run.len()) }
    }

    /// Rows that happen to have one length take one invocation, as dense ones do. Others take one each.
    unsafe fn ragged_cores(&self, invoker: &mut Invoker, cursors: &[Cursor], mut run: Range<usize>) -> Result<()> {
        let mut count = 1;
        if run.len() > 1 && self.set_even_steps(invoker.steps, cursors, &run) {
            (count, run.end) = (run.len(), run.start + 1);
        }
        for item in run {
            for (pointer, (operand, cursor)) in invoker.pointers.iter_mut().zip(self.operands.iter().zip(cursors)) {
                let mut at = cursor.at(item);
                if let Some((extent, dimension)) = operand.rows {
                    let row = extent.row(at as usize);
                    (at, invoker.dimensions[dimension]) = (row.start as isize, (row.end - row.start) as isize);
                }
                *pointer = operand.data.wrapping_offset(at.wrapping_mul(operand.unit));
            }
            // SAFETY: the caller's promise.
            unsafe { invoker.invoke(count)? };
        }
        Ok(())
    }

    /// Sets the outer steps, and says whether they hold for the whole run. One position alone makes no use of them.
    fn set_even_steps(&self, steps: &mut [isize], cursors: &[Cursor], run: &Range<usize>) -> bool {
        for (step, (operand, &cursor)) in steps.iter_mut().zip(self.operands.iter().zip(cursors)) {
            let lengths = operand.rows.map_or(Lengths::Same(1), |(extent, _)| Lengths::of(extent, cursor, run));
            if lengths.first_difference(Lengths::Same(lengths.get(0)), run.len()).is_some() {
                return false;
            }
            *step = cursor.step.wrapping_mul(operand.unit).wrapping_mul(lengths.get(0) as isize);
        }
        true
    }

    unsafe fn nested_cores(&self, invoker: &mut Invoker, cursors: &[Cursor], run: Range<usize>) -> Result<()> {
        let (call, result) = (invoker.call, invoker.call.ragged_result());
        for item in run {
            let position = result.map_or(0, |result| cursors[result].at(item) as usize);
            call.solve_position(cursors, item, position, &mut invoker.dimensions[1..])?;
            call.set_core_steps(&invoker.dimensions[1..], invoker.steps);
            for (index, operand) in call.operands.iter().enumerate() {
                let mut offset = cursors[index].at(item);
                if !operand.axes.is_empty() {
                    let rows = offset as usize..offset as usize + 1;
                    let values = call.core_axes(index).iter().fold(rows, |rows, axis| axis.extent.rows(rows));
                    offset = (values.start * operand.dtype.size()) as isize;
                }
                invoker.pointers[index] = operand.data.wrapping_offset(offset);
            }
            // SAFETY: the caller's promise.
            unsafe { invoker.invoke(1)? };
        }
        Ok(())
    }
}

/// The row that holds an item.
fn row_of(extent: Extent, item: usize) -> usize {
    match extent {
        Extent::Fixed(size) => item / size,
        Extent::Offsets32(offsets) => offsets.partition_point(|&offset| offset as usize <= item) - 1,
        Extent::Offsets64(offsets) => offsets.partition_point(|&offset| offset as usize <= item) - 1,
    }
}
