//! Arrow's PyCapsule interface.

use std::ffi::CStr;

use kernelrt_io::{Array, ArrowArray, ArrowSchema};

use crate::python::{Capsuled, Object, Outcome, raise};

impl Capsuled for ArrowSchema {
    const NAME: &'static CStr = c"arrow_schema";
}

impl Capsuled for ArrowArray {
    const NAME: &'static CStr = c"arrow_array";
}

impl Capsuled for Array {
    const NAME: &'static CStr = c"kernelc.Column";
}

pub fn import([schema, array]: &[Object; 2]) -> Outcome<Object> {
    // SAFETY: the interface has a consumer move the array out of its capsule, and the producer vouches for both.
    let column = unsafe {
        let array = std::mem::take(array.pointer(Some(ArrowArray::NAME))?.cast::<ArrowArray>().as_mut());
        Array::from_arrow(schema.held()?, array)
    };
    Object::capsule(column.map_err(|cause| raise(c"TypeError", cause))?)
}

pub fn dtype([column]: &[Object; 1]) -> Outcome<Object> {
    if let Some(array) = crate::gpu::array_in(column) {
        return Object::text(array.dtype().name());
    }
    Object::text(column.held::<Array>()?.view().dtype().name())
}

/// The capsules of a result's schema and array.
pub fn export(result: kernelrt::Array) -> Outcome<Object> {
    let (schema, array) = Array::from(result).to_arrow().map_err(|cause| raise(c"TypeError", cause))?;
    Object::tuple([Object::capsule(schema), Object::capsule(array)])
}
