//! A call whose results are gradients. Each has the shape of a parameter, so it is a sum over the outer positions along
//! which that is broadcast or shared.
//!
//! They start as zeros, and the loop adds to them. It is invoked in an order that follows from the outer shape alone,
//! and shares its own work among threads.

use alloc::vec::Vec;

use super::invoke::{Invoker, Numbers};
use super::nest::outer_stride;
use super::{Call, dense};
use crate::memory::Room;
use crate::{Array, Result, View};

/// The loop goes along the last outer dimension if that is this long, and otherwise along the last of the longest.
const LONG: isize = 64;

pub(super) fn run(call: &mut Call) -> Result<Vec<Array>> {
    let (mut shape, mut dimensions, mut scalars) = (Numbers::new(), Numbers::new(), Room::new());
    call.check_gradients()?;
    let (shape, dimensions) = dense::solve(call, &mut shape, &mut dimensions)?;
    let engine = call.engine()?;
    let results = call.allocate_results(|call, index| {
        Array::allocate(call.dtypes[index], call.parameter_of(index).shape().iter().copied(), true)
    })?;
    call.prepare_inputs(&mut scalars)?;

    let call = &*call;
    for (_, gradient) in call.passed().filter(|&(index, _)| call.is_output(index)) {
        // SAFETY: it is writable, and nothing that the call reads overlaps it.
        unsafe { clear(gradient, 0, gradient.data) };
    }
    if shape.contains(&0) {
        return Ok(results);
    }
    let positions = dense::positions(shape.iter().copied())?;
    let along = match shape.last() {
        Some(&last) if last < LONG => (0..shape.len()).max_by_key(|&axis| shape[axis]),
        _ => shape.len().checked_sub(1),
    };
    let (mut pointers, mut steps) = (Room::new(), Numbers::new());
    let steps = dense::steps_along(call, along, shape.len(), &mut steps)?;
    let mut invoker = Invoker::new(call, engine, &mut pointers, dimensions, steps)?;
    let count = along.map_or(1, |axis| shape[axis]);
    for row in 0..positions / count {
        for (index, pointer) in invoker.pointers.iter_mut().enumerate() {
            let (mut rest, mut offset) = (row, 0);
            for axis in (0..shape.len()).rev().filter(|&axis| Some(axis) != along) {
                offset += rest % shape[axis] * outer_stride(call, index, axis, shape.len());
                rest /= shape[axis];
            }
            *pointer = call.operands[index].data.wrapping_offset(offset);
        }
        // SAFETY: the pointers are at the start of a row of positions, and the steps go along it.
        unsafe { invoker.invoke(count as usize)? };
    }
    Ok(results)
}

impl<'a> Call<'_, 'a> {
    /// The parameter that a result is the gradient by.
    pub(super) fn parameter_of(&self, result: usize) -> &View<'a> {
        &self.operands[self.kernel.parameter_named_as(result).unwrap_or(result)]
    }

    pub(super) fn check_gradients(&self) -> Result<()> {
        if self.is_ragged() {
            bail!(Argument, "a gradient that is summed over outer positions takes no ragged or missing data");
        }
        for (index, gradient) in self.passed().filter(|&(index, _)| self.is_output(index)) {
            let (label, own, wanted) = (self.kernel.label(index), gradient.shape(), self.parameter_of(index).shape());
            if own != wanted {
                bail!(Shape, "{label} has the shape {own:?}, but a gradient has its parameter's, which is {wanted:?}");
            }
        }
        Ok(())
    }
}

/// # Safety
/// `at` is an element of a view that may be written, with an index of 0 along this axis and the later ones.
unsafe fn clear(view: &View, axis: usize, at: *mut u8) {
    // SAFETY: the caller's promise, which each step along the axis keeps.
    unsafe {
        match view.shape().get(axis) {
            None => at.write_bytes(0, view.dtype.size()),
            Some(&size) if axis + 1 == view.rank() && view.stride(axis) == view.dtype.size() as isize && size > 0 => {
                at.write_bytes(0, size * view.dtype.size())
            }
            Some(&size) => {
                (0..size as isize).for_each(|n| clear(view, axis + 1, at.wrapping_offset(n * view.stride(axis))))
            }
        }
    }
}
