//! A call whose operands are all rectangular.

use alloc::vec::Vec;

use super::Call;
use super::invoke::{Invoker, Numbers};
use super::nest::{Nest, outer_stride};
use crate::memory::{Room, collect, push};
use crate::pool::{self, Chunks, WORK_PER_THREAD};
use crate::view::element_count;
use crate::{Array, Result, ResultShape};

#[inline(always)]
pub(super) fn run(call: &mut Call) -> Result<Vec<Array>> {
    let (mut shape, mut dimensions, mut scalars) = (Numbers::new(), Numbers::new(), Room::new());
    let (shape, dimensions) = solve(call, &mut shape, &mut dimensions)?;
    let engine = call.engine()?;
    let results = call.allocate_results(|call, index| {
        Array::allocate(call.dtypes[index], result_shape(call.kernel.core(index), shape, dimensions), false)
    })?;
    call.prepare_inputs(&mut scalars)?;

    let call = &*call;
    if shape.contains(&0) {
        return Ok(results);
    }
    let positions = positions(shape.iter().copied())?;
    let work = call.work(call.kernel.largest_core(&dimensions[1..]));
    let threads = pool::threads_for(work.saturating_mul(positions as usize), engine.1);
    let (mut pointers, mut steps) = (Room::new(), Numbers::new());
    let steps = steps_along(call, shape.len().checked_sub(1), shape.len(), &mut steps)?;
    let mut invoker = Invoker::new(call, engine, &mut pointers, dimensions, steps)?;
    if shape.len() <= 1 && threads == 1 && invoker.steps.iter().all(|&step| step >= 0) {
        // SAFETY: the steps are those of the only outer dimension.
        unsafe { invoker.invoke(positions as usize)? };
    } else {
        run_nest(&mut invoker, shape, threads, work)?;
    }
    Ok(results)
}

pub(super) fn result_shapes(call: &Call) -> Result<Vec<ResultShape>> {
    let (mut shape, mut dimensions, mut results) = (Numbers::new(), Numbers::new(), Vec::new());
    let (shape, dimensions) = solve(call, &mut shape, &mut dimensions)?;
    for index in call.kernel.parameters()..call.operands.len() {
        let shape = match call.kernel.has_sums() {
            true => collect(call.parameter_of(index).shape().iter().copied())?,
            false => collect(result_shape(call.kernel.core(index), shape, dimensions))?,
        };
        let dtype = call.dtypes[index];
        element_count(dtype, &shape)?;
        push(&mut results, ResultShape { dtype, shape })?;
    }
    Ok(results)
}

/// The outer shape, and the loop's `dimensions`.
#[inline(always)]
pub(super) fn solve<'a>(
    call: &Call,
    shape: &'a mut Numbers,
    dimensions: &'a mut Numbers,
) -> Result<(&'a [isize], &'a mut [isize])> {
    let shape = shape.fill(call.outer_rank()?, |_| 1)?;
    call.broadcast(shape)?;
    let dimensions = dimensions.fill(1 + call.kernel.dimensions().len(), |_| 0)?;
    let size_of = |index: usize, axis: usize| Some(call.operands[index].shape()[call.outer_rank_of(index) + axis]);
    call.solve_cores(&mut dimensions[1..], Some(0), size_of)?;
    Ok((shape, dimensions))
}

#[inline(always)]
pub(super) fn positions(mut shape: impl Iterator<Item = isize>) -> Result<isize> {
    shape.try_fold(1, isize::checked_mul).ok_or_else(|| error!(Overflow, "the inputs broadcast to too many positions"))
}

fn result_shape<'a>(core: &[u32], shape: &'a [isize], dimensions: &'a [isize]) -> impl Iterator<Item = usize> {
    let core = core.iter().map(|&dimension| &dimensions[1 + dimension as usize]);
    shape.iter().chain(core).map(|&size| size as usize)
}

/// The loop's `steps` for walking one of the outer dimensions, if there are any.
#[inline(always)]
pub(super) fn steps_along<'a>(
    call: &Call,
    along: Option<usize>,
    rank: usize,
    steps: &'a mut Numbers,
) -> Result<&'a mut [isize]> {
    let (mut index, mut axis) = (0, 0);
    steps.fill(call.step_count(), |step| {
        if step < call.operands.len() {
            return along.map_or(0, |dimension| outer_stride(call, step, dimension, rank));
        }
        while axis == call.kernel.core(index).len() {
            (index, axis) = (index + 1, 0);
        }
        axis += 1;
        call.operands[index].stride(call.outer_rank_of(index) + axis - 1)
    })
}

/// `work` is that of one position.
#[inline(never)]
fn run_nest(invoker: &mut Invoker, shape: &[isize], threads: usize, work: usize) -> Result<()> {
    let (mut axes, mut origins) = (Room::new(), Room::new());
    let nest = Nest::new(invoker.call, shape, &mut axes, &mut origins)?;
    let mut positions = 0..nest.positions();
    // SAFETY: the invoker and its copies are for the nest's call, and the ranges below are disjoint.
    let run = |invoker: &mut Invoker, positions| unsafe { nest.run(invoker, positions) };

    // A few large cores that do not divide evenly among the threads are better split from inside, if the loop can.
    let few = positions.end < 4 * threads && !positions.end.is_multiple_of(threads);
    if threads > 1 && few && work >= 2 * WORK_PER_THREAD {
        run(invoker, 0..1)?;
        positions.start = 1;
    }
    if threads > 1 && positions.len() > 1 && !invoker.host.shared_a_core {
        invoker.share(Chunks::of_positions(positions, threads, work), &run)
    } else if positions.is_empty() {
        Ok(())
    } else {
        run(invoker, positions)
    }
}
