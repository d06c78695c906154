//! The process's GPU, and the arrays that stay on it.

use std::ffi::CStr;
use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use kernelrt::{Error, ErrorKind, Options, Result};
use kernelrt_gpu::{Array, Device};
use pyo3_ffi as ffi;

use crate::image::exception;
use crate::interrupt::interruptibly;
use crate::numpy::{self, Strided};
use crate::python::{Capsuled, Object, Outcome, checked, raise};

impl Capsuled for Array {
    const NAME: &'static CStr = c"kernelc.GpuArray";
}

/// It keeps the pipelines that it has made.
pub fn device() -> Result<&'static Device> {
    static OPENER: AtomicU32 = AtomicU32::new(0);
    static OPENED: OnceLock<Result<Device>> = OnceLock::new();
    match OPENER.compare_exchange(0, process::id(), Relaxed, Relaxed) {
        // The driver's threads are gone, and so is one that was still opening it, so a call would hang.
        Err(opener) if opener != process::id() => {
            Err(Error::new(ErrorKind::Backend, format_args!("the GPU was opened before a fork; use `spawn`")))
        }
        _ => OPENED.get_or_init(Device::open).as_ref().map_err(Error::clone),
    }
}

/// None for any other object.
pub fn array_in(object: &Object) -> Option<&Array> {
    // SAFETY: the object is live, and this checks its type.
    let is_one = unsafe { ffi::PyCapsule_IsValid(object.as_ptr(), Array::NAME.as_ptr()) } != 0;
    is_one.then(|| object.held().ok())?
}

/// Without the GIL.
fn on_device<T>(work: impl FnOnce(&Device) -> Result<T>) -> Outcome<T> {
    interruptibly(true, Options::new(), |_| work(device()?)).map_err(|error| raise(exception(error.kind()), error))
}

pub fn upload([array]: &[Object; 1]) -> Outcome<Object> {
    let array = Strided::of(array)?.ok_or_else(|| raise(c"TypeError", "expected an array"))?;
    Object::capsule(on_device(|device| device.upload(array.view()?))?)
}

pub fn download([array, descriptor_of]: &[Object; 2]) -> Outcome<Object> {
    let array = array.held::<Array>()?;
    numpy::export(descriptor_of.call([Object::text(array.dtype().name())?])?, on_device(|_| array.download())?)
}

pub fn wait([]: &[Object; 0]) -> Outcome<Object> {
    on_device(Device::wait).map(|()| Object::none())
}

pub fn layout([array]: &[Object; 1]) -> Outcome<Object> {
    let array = array.held::<Array>()?;
    Object::tuple([
        Object::text(array.dtype().name()),
        Object::tuple(array.shape().iter().map(|&size| Object::int(size))),
    ])
}

pub fn view([array, start, shape, strides]: &[Object; 4]) -> Outcome<Object> {
    // SAFETY: it checks the object's type.
    let signed = |object: &Object| checked(unsafe { ffi::PyLong_AsSsize_t(object.as_ptr()) }, -1);
    let shape = shape.items()?.iter().map(Object::to_usize).collect::<Outcome<Vec<_>>>()?;
    let strides = strides.items()?.iter().map(signed).collect::<Outcome<Vec<_>>>()?;
    let view = array.held::<Array>()?.strided(signed(start)?, &shape, &strides);
    Object::capsule(view.map_err(|error| raise(exception(error.kind()), error))?)
}
