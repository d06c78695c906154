//! The base class of `kernelc.UFunc`. A `__call__` in Python would add half to the cost of a small call.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use pyo3_ffi::{self as ffi, PyObject};

use crate::numpy;
use crate::python::{Object, Outcome, guard};

/// The interned name `ufunc`, which is never freed.
static UFUNC: AtomicPtr<PyObject> = AtomicPtr::new(null_mut());

pub fn class() -> Outcome<Object> {
    let mut slots =
        [(ffi::Py_tp_call, call as _), (0, null_mut())].map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut spec = ffi::PyType_Spec {
        name: c"kernelc._native.Shortcut".as_ptr(),
        basicsize: size_of::<PyObject>() as _,
        itemsize: 0,
        flags: ffi::Py_TPFLAGS_BASETYPE as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: both give a new reference, and of the spec Python keeps only the name, which is static.
    unsafe {
        UFUNC.store(Object::own(ffi::PyUnicode_InternFromString(c"ufunc".as_ptr()))?.into_ptr(), Relaxed);
        Object::own(ffi::PyType_FromSpec(&mut spec))
    }
}

unsafe extern "C" fn call(this: *mut PyObject, args: *mut PyObject, keywords: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python passes a live instance, a tuple, and a dictionary or null. `class` made the name.
    let outcome = guard(|| unsafe {
        let this = Object::borrow(this);
        let callee = match all_are_plain(args, keywords) {
            true => this.attribute_named(&Object::borrow(UFUNC.load(Relaxed)))?,
            false => this.attribute(c"_call_foreign")?,
        };
        callee.forward(args, keywords)
    });
    outcome.map_or(null_mut(), Object::into_ptr)
}

pub fn are_plain([args, keywords]: &[Object; 2]) -> Outcome<Object> {
    // SAFETY: the package passes a tuple and a dictionary.
    Object::bool(unsafe { all_are_plain(args.as_ptr(), keywords.as_ptr()) })
}

/// # Safety
/// `args` is a tuple, and `keywords` is a dictionary or null.
unsafe fn all_are_plain(args: *mut PyObject, keywords: *mut PyObject) -> bool {
    // SAFETY: the caller's promise. No Python code runs, so the containers keep their items.
    unsafe {
        let items = |tuple| (0..ffi::PyTuple_Size(tuple)).map(move |index| ffi::PyTuple_GetItem(tuple, index));
        // `out` may be a tuple of arrays.
        let holds_plain =
            |value| is_plain(value) || ffi::PyTuple_CheckExact(value) != 0 && items(value).all(|it| is_plain(it));
        let (mut position, mut value) = (0, null_mut());
        let next_keyword = || (ffi::PyDict_Next(keywords, &mut position, null_mut(), &mut value) != 0).then_some(value);
        items(args).all(holds_plain) && (keywords.is_null() || std::iter::from_fn(next_keyword).all(holds_plain))
    }
}

/// # Safety
/// The object is live.
unsafe fn is_plain(object: *mut PyObject) -> bool {
    let checks = [
        ffi::PyFloat_CheckExact,
        ffi::PyLong_CheckExact,
        ffi::PyBool_Check,
        ffi::PyComplex_CheckExact,
        ffi::PyList_CheckExact,
        ffi::PyUnicode_CheckExact,
        ffi::PyType_CheckExact,
    ];
    // SAFETY: the caller's promise.
    unsafe {
        numpy::is_its_own(&Object::borrow(object))
            || object == ffi::Py_None()
            || checks.iter().any(|check| check(object) != 0)
    }
}
