//! The call of a kernel. A `__call__` in Python would double the cost of a small one.

use std::ffi::{CString, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use pyo3_ffi::{self as ffi, PyObject, PyTypeObject};

use crate::python::{Object, Outcome, guard, status};
use crate::ufunc::{UFunc, VectorCall, has_literal};
use crate::{gil, numpy, small};

// The limited API has these from Python 3.12 on, and 3.11 exports the same.
const HAVE_VECTORCALL: u32 = 1 << 11;
unsafe extern "C-unwind" {
    fn PyObject_Vectorcall(
        callee: *mut PyObject,
        args: *const *mut PyObject,
        flags: usize,
        keywords: *mut PyObject,
    ) -> *mut PyObject;
    fn PyVectorcall_Call(callee: *mut PyObject, args: *mut PyObject, keywords: *mut PyObject) -> *mut PyObject;
}

/// The interned name `_direct`, which is never freed.
static DIRECT: AtomicPtr<PyObject> = AtomicPtr::new(null_mut());
/// Where an instance has the address of [`call`]: after all that its base has.
static OFFSET: AtomicUsize = AtomicUsize::new(0);

/// The native class is the subclass, because in Python 3.11 a class written in Python inherits no vectorcall.
pub fn subclass([base]: &[Object; 1]) -> Outcome<Object> {
    let offset = base.attribute(c"__basicsize__")?.to_usize()?;
    assert!([0, offset].contains(&OFFSET.swap(offset, Relaxed)), "the bases have one layout");
    let name = CString::new(format!("kernelc.{}", base.attribute(c"__name__")?.as_str()?)).expect("it is a name");
    let member = ffi::PyMemberDef {
        name: c"__vectorcalloffset__".as_ptr(),
        type_code: ffi::Py_T_PYSSIZET,
        offset: offset as isize,
        flags: ffi::Py_READONLY,
        doc: std::ptr::null(),
    };
    let mut members = [member, ffi::PyMemberDef::default()];
    let slots: [(c_int, *mut c_void); 4] = [
        (ffi::Py_tp_new, new as _),
        (ffi::Py_tp_call, PyVectorcall_Call as _),
        (ffi::Py_tp_members, members.as_mut_ptr().cast()),
        (0, null_mut()),
    ];
    let mut slots = slots.map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut spec = ffi::PyType_Spec {
        name: name.into_raw(),
        basicsize: (offset + size_of::<VectorCall>()) as c_int,
        itemsize: 0,
        flags: HAVE_VECTORCALL,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: both give a new reference, and of the spec Python keeps only the names, which are never freed.
    unsafe {
        DIRECT.store(Object::own(ffi::PyUnicode_InternFromString(c"_direct".as_ptr()))?.into_ptr(), Relaxed);
        let class = Object::own(ffi::PyType_FromSpecWithBases(&mut spec, base.as_ptr()))?;
        status(ffi::PyObject_SetAttrString(class.as_ptr(), c"__doc__".as_ptr(), base.attribute(c"__doc__")?.as_ptr()))?;
        Ok(class)
    }
}

unsafe extern "C" fn new(class: *mut PyTypeObject, args: *mut PyObject, keywords: *mut PyObject) -> *mut PyObject {
    // SAFETY: the class is the one above, which has room at the offset.
    unsafe {
        let instance = ffi::PyType_GenericNew(class, args, keywords);
        if !instance.is_null() {
            instance.byte_add(OFFSET.load(Relaxed)).cast::<VectorCall>().write(call);
        }
        instance
    }
}

unsafe extern "C-unwind" fn call(
    this: *mut PyObject,
    args: *const *mut PyObject,
    flags: usize,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python passes a live instance and the arguments of a vectorcall, and `subclass` made the name.
    // `_direct` is a tuple of shortcuts or one of our ufuncs.
    let outcome = guard(|| unsafe {
        let this = Object::borrow(this);
        let (direct, values) = (
            this.attribute_named(&Object::borrow(DIRECT.load(Relaxed)))?,
            Object::vectorcall_values(args, flags, keywords),
        );
        let positional = &values[..flags & isize::MAX as usize];
        let has_ufunc = ffi::PyTuple_CheckExact(direct.as_ptr()) == 0;
        if !has_ufunc
            && keywords.is_null()
            && let Some(result) = small::try_call(&direct, values)?
        {
            return Ok(result);
        }
        // Python sees to defaults, to parameters by name, to options, and to the axes of core dimensions.
        let is_direct = has_ufunc && values.iter().all(is_plain) && {
            let UFunc { inputs, has_cores, type_count, .. } = *direct.as_ptr().cast();
            // NumPy would make arrays of these, and a kernel that lists no types takes them as Python's.
            let has_pythons = |inputs: &[Object]| {
                type_count == 0 && (has_literal(inputs) || inputs.iter().any(|it| ffi::PyBool_Check(it.as_ptr()) != 0))
            };
            (keywords.is_null() || has_cores == 0)
                && positional.get(..inputs as usize).is_some_and(|it| !it.iter().any(is_option) && !has_pythons(it))
        };
        let callee = if is_direct { direct } else { this.attribute(c"_call")? };
        Object::own(gil::waiting(|| PyObject_Vectorcall(callee.as_ptr(), args, flags, keywords)))
    });
    outcome.map_or(null_mut(), Object::into_ptr)
}

pub fn are_plain([values]: &[Object; 1]) -> Outcome<Object> {
    Object::bool(values.items()?.iter().all(is_plain))
}

/// NumPy would drop the masks of arrays in a list, so lists and tuples are as plain as what they hold.
fn is_plain(value: &Object) -> bool {
    fn within(depth: usize, value: &Object) -> bool {
        let all = |count, item: unsafe extern "C" fn(*mut PyObject, isize) -> *mut PyObject| {
            // SAFETY: the function suits the object, which has that many items, as no Python code runs meanwhile.
            depth > 0 && (0..count).all(|at| within(depth - 1, &unsafe { Object::borrow(item(value.as_ptr(), at)) }))
        };
        let object = value.as_ptr();
        // SAFETY: the object is live.
        unsafe {
            is_plain_item(value)
                || ffi::PyList_CheckExact(object) != 0 && all(ffi::PyList_Size(object), ffi::PyList_GetItem)
                || ffi::PyTuple_CheckExact(object) != 0 && all(ffi::PyTuple_Size(object), ffi::PyTuple_GetItem)
        }
    }
    // NumPy's limit on dimensions. A list may hold itself.
    within(64, value)
}

fn is_plain_item(value: &Object) -> bool {
    let checks = [ffi::PyFloat_CheckExact, ffi::PyLong_CheckExact, ffi::PyBool_Check, ffi::PyComplex_CheckExact];
    // SAFETY: the object is live.
    checks.iter().any(|check| unsafe { check(value.as_ptr()) } != 0) || numpy::is_its_own(value) || is_option(value)
}

/// None, a string, a class or a dtype.
fn is_option(value: &Object) -> bool {
    let checks = [ffi::PyUnicode_CheckExact, ffi::PyType_CheckExact];
    // SAFETY: the object is live.
    checks.iter().any(|check| unsafe { check(value.as_ptr()) } != 0) || value.is_none() || numpy::is_dtype(value)
}
