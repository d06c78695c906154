//! A call with ragged or missing data. A first pass checks the operands against each other and lays out the results.
//! A second, which threads share, invokes the loop on runs of present positions.

mod bits;
mod build;
mod cores;
mod execute;
mod lengths;
mod pieces;
mod plan;
mod walk;

use alloc::vec::Vec;

use super::Call;
use crate::axis::OwnedAxis;
use crate::memory::{Room, collect, push, try_collect};
use crate::view::element_count;
use crate::{Array, Extent, Result, ResultShape};
use plan::Plan;

#[inline(never)]
pub(super) fn run(call: &mut Call) -> Result<Vec<Array>> {
    let (mut plan, mut scalars) = (Plan::new(call)?, Room::new());
    let engine = call.engine()?;
    let (rank, last) = (plan.outer.len(), super::bits(call.allocated).last());
    let results = call.allocate_results(|call, index| {
        if let Some(shape) = dense_shape(&plan, index)? {
            return Array::allocate(call.dtypes[index], shape.into_iter(), false);
        }
        let has_gaps = plan.outer.iter().any(|axis| axis.validity.is_some());
        let mut axes = if Some(index) == last { core::mem::take(&mut plan.outer) } else { copy(&plan.outer)? };
        core::mem::take(&mut plan.cores[index]).into_iter().try_for_each(|axis| push(&mut axes, axis))?;
        let values = core::iter::once(build::item_count(&axes)?);
        Array::allocate(call.dtypes[index], values, has_gaps)?.with_owned_axes(axes)
    })?;
    call.prepare_inputs(&mut scalars)?;
    let outer = match results.last() {
        Some(last) if plan.outer.len() < rank => collect(last.axes()[..rank].iter().copied())?,
        _ => collect(plan.outer.iter().map(OwnedAxis::borrow))?,
    };
    execute::execute(call, engine, &plan, &outer)?;
    Ok(results)
}

pub(super) fn result_shapes(call: &Call) -> Result<Vec<ResultShape>> {
    let (plan, mut results) = (Plan::new(call)?, Vec::new());
    for index in call.kernel.parameters()..call.operands.len() {
        let Some(shape) = dense_shape(&plan, index)? else {
            bail!(Shape, "{} is ragged or has missing items, so it has no shape", call.kernel.label(index));
        };
        element_count(call.dtypes[index], &shape)?;
        push(&mut results, ResultShape { dtype: call.dtypes[index], shape })?;
    }
    Ok(results)
}

/// The shape of a result that turns out to need no axes.
fn dense_shape(plan: &Plan, index: usize) -> Result<Option<Vec<usize>>> {
    let mut shape = Vec::new();
    for axis in plan.outer.iter().chain(&plan.cores[index]).map(OwnedAxis::borrow) {
        let (Extent::Fixed(size), None) = (axis.extent, axis.validity) else { return Ok(None) };
        push(&mut shape, size)?;
    }
    Ok(Some(shape))
}

fn copy(axes: &[OwnedAxis]) -> Result<Vec<OwnedAxis>> {
    try_collect(axes.iter().map(|axis| OwnedAxis::copy_of(&axis.borrow())))
}
