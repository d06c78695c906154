//! The host's end of a kernel's `print`. `kernelc/_printing.py` shows it.

use std::cell::RefCell;

use kernelrt::printing::{Item, Pending};
use pyo3_ffi as ffi;

use crate::gil;
use crate::python::{self, Object, Outcome};

/// [`kernelrt::printing::SYMBOL`]. If Python raises, the exception stays set, and the kernel fails.
///
/// # Safety
/// `text` is the address of `length` bytes of UTF-8.
pub unsafe extern "C" fn print(text: *const u8, length: usize, first: u64, second: u64) -> u64 {
    thread_local!(static PENDING: RefCell<Pending> = const { RefCell::new(Pending::new()) });
    // SAFETY: the caller's promise.
    let text = unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(text, length)) };
    let items = PENDING.with_borrow_mut(|pending| pending.take(text, [first, second]));
    items.is_some_and(|items| items.is_empty() || gil::attached(|| python::guard(|| show(&items)).is_ok())).into()
}

/// Whether a `print` has left an exception, given the GIL.
pub fn has_raised() -> bool {
    // SAFETY: it only reads this thread's state.
    unsafe { !ffi::PyErr_Occurred().is_null() }
}

fn show(items: &[Item]) -> Outcome<()> {
    let object = |item: &Item| match item {
        Item::Text(text) => Object::text(text),
        Item::Value { form, shape, bytes } => Object::tuple([
            // SAFETY: it copies the bytes and gives a new reference.
            unsafe { Object::own(ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize)) },
            Object::text(form.dtype.name()),
            Object::tuple(shape.iter().map(|&size| Object::int(size))),
            Object::int(form.lists),
            Object::bool(form.is_python),
            Object::bool(form.is_inner),
        ]),
    };
    let items = items.iter().map(object).collect::<Outcome<Vec<_>>>()?;
    Object::import(c"kernelc._printing")?.attribute(c"show")?.call(items).map(drop)
}
