//! The little of Python's C API that the module needs. Everything here needs the GIL.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};

use pyo3_ffi as ffi;

use crate::gil;

// These run Python's code, so they may wait for the GIL.
unsafe extern "C-unwind" {
    fn PyObject_GetAttrString(object: *mut ffi::PyObject, name: *const c_char) -> *mut ffi::PyObject;
    fn PyObject_GetAttr(object: *mut ffi::PyObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject;
    fn PyObject_CallObject(function: *mut ffi::PyObject, args: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

/// An exception is set.
pub struct Raised;

pub type Outcome<T> = Result<T, Raised>;

/// A reference that is counted.
#[repr(transparent)]
pub struct Object(NonNull<ffi::PyObject>);

/// A value that Python can hold in a capsule of this name.
pub trait Capsuled: 'static {
    const NAME: &'static CStr;
}

impl Object {
    /// # Safety
    /// `pointer` is a new reference, or null with an exception set.
    pub unsafe fn own(pointer: *mut ffi::PyObject) -> Outcome<Object> {
        NonNull::new(pointer).map(Object).ok_or(Raised)
    }

    /// # Safety
    /// `pointer` is a live object.
    pub unsafe fn borrow(pointer: *mut ffi::PyObject) -> Object {
        // SAFETY: the caller's promise.
        unsafe { Object(NonNull::new_unchecked(ffi::Py_NewRef(pointer))) }
    }

    /// # Safety
    /// `pointer` is a live object, or null.
    pub unsafe fn or_none(pointer: *mut ffi::PyObject) -> Object {
        // SAFETY: the caller's promise.
        if pointer.is_null() { Object::none() } else { unsafe { Object::borrow(pointer) } }
    }

    /// # Safety
    /// `list` has `count` objects, which live for `'a`.
    pub unsafe fn borrow_all<'a>(list: *const *mut ffi::PyObject, count: usize) -> &'a [Object] {
        // SAFETY: the caller's promise, and `Object` is transparent.
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(list.cast(), count) } }
    }

    /// The positional arguments, whose count is all but the top bit of `flags`, and then a value for each keyword.
    ///
    /// # Safety
    /// These are the arguments of a vectorcall, which lasts for `'a`.
    pub unsafe fn vectorcall_values<'a>(
        args: *const *mut ffi::PyObject,
        flags: usize,
        keywords: *mut ffi::PyObject,
    ) -> &'a [Object] {
        // SAFETY: the caller's promise.
        unsafe {
            let named = if keywords.is_null() { 0 } else { ffi::PyTuple_Size(keywords) };
            Object::borrow_all(args, ((flags as isize & isize::MAX) + named) as usize)
        }
    }

    pub fn as_ptr(&self) -> *mut ffi::PyObject {
        self.0.as_ptr()
    }

    pub fn into_ptr(self) -> *mut ffi::PyObject {
        std::mem::ManuallyDrop::new(self).as_ptr()
    }

    pub fn none() -> Object {
        // SAFETY: None is always live.
        unsafe { Object::borrow(ffi::Py_None()) }
    }

    pub fn is_none(&self) -> bool {
        // SAFETY: it only gives an address.
        self.as_ptr() == unsafe { ffi::Py_None() }
    }

    pub fn import(module: &CStr) -> Outcome<Object> {
        // SAFETY: it gives a new reference.
        unsafe { Object::own(ffi::PyImport_ImportModule(module.as_ptr())) }
    }

    pub fn int(value: usize) -> Outcome<Object> {
        // SAFETY: it gives a new reference.
        unsafe { Object::own(ffi::PyLong_FromSize_t(value)) }
    }

    pub fn bool(value: bool) -> Outcome<Object> {
        // SAFETY: it gives a new reference.
        unsafe { Object::own(ffi::PyBool_FromLong(value.into())) }
    }

    pub fn text(text: &str) -> Outcome<Object> {
        // SAFETY: it copies the text and gives a new reference.
        unsafe { Object::own(ffi::PyUnicode_FromStringAndSize(text.as_ptr().cast(), text.len() as isize)) }
    }

    pub fn tuple(items: impl IntoIterator<Item = Outcome<Object>>) -> Outcome<Object> {
        let items = items.into_iter().collect::<Outcome<Vec<_>>>()?;
        // SAFETY: the tuple is new, and takes over each of its items.
        unsafe {
            let tuple = Object::own(ffi::PyTuple_New(items.len() as isize))?;
            for (index, item) in (0..).zip(items) {
                ffi::PyTuple_SetItem(tuple.as_ptr(), index, item.into_ptr());
            }
            Ok(tuple)
        }
    }

    pub fn capsule<T: Capsuled>(value: T) -> Outcome<Object> {
        unsafe extern "C" fn destroy<T: Capsuled>(capsule: *mut ffi::PyObject) {
            // SAFETY: the capsule has the box that was made below.
            drop(unsafe { Box::from_raw(ffi::PyCapsule_GetPointer(capsule, T::NAME.as_ptr()).cast::<T>()) });
        }
        let value = Box::into_raw(Box::new(value));
        // SAFETY: the capsule takes over the box, and its name is static.
        unsafe { Object::own(ffi::PyCapsule_New(value.cast(), T::NAME.as_ptr(), Some(destroy::<T>))) }
    }

    /// The address in a capsule of this name.
    pub fn pointer(&self, name: Option<&CStr>) -> Outcome<NonNull<c_void>> {
        // SAFETY: it checks the object's type.
        NonNull::new(unsafe { ffi::PyCapsule_GetPointer(self.as_ptr(), name.map_or(ptr::null(), CStr::as_ptr)) })
            .ok_or(Raised)
    }

    pub fn held<T: Capsuled>(&self) -> Outcome<&T> {
        // SAFETY: a capsule of this name has a `T`, for as long as it lives.
        Ok(unsafe { self.pointer(Some(T::NAME))?.cast().as_ref() })
    }

    pub fn is_instance(&self, class: *mut ffi::PyTypeObject) -> bool {
        // SAFETY: the object is live, and it compares types by their addresses.
        unsafe { ffi::PyObject_TypeCheck(self.as_ptr(), class) != 0 }
    }

    pub fn is_true(&self) -> Outcome<bool> {
        // SAFETY: the object is live.
        checked(unsafe { ffi::PyObject_IsTrue(self.as_ptr()) }, -1).map(|truth| truth == 1)
    }

    pub fn to_usize(&self) -> Outcome<usize> {
        // SAFETY: it checks the object's type.
        checked(unsafe { ffi::PyLong_AsSize_t(self.as_ptr()) }, usize::MAX)
    }

    pub fn as_str(&self) -> Outcome<&str> {
        let mut length = 0;
        // SAFETY: it checks the object's type, and a string keeps its UTF-8 for as long as it lives.
        unsafe {
            let start = checked(ffi::PyUnicode_AsUTF8AndSize(self.as_ptr(), &mut length), ptr::null())?;
            Ok(str::from_utf8_unchecked(std::slice::from_raw_parts(start.cast(), length as usize)))
        }
    }

    pub fn as_bytes(&self) -> Outcome<&[u8]> {
        let (mut start, mut length) = (ptr::null_mut(), 0);
        // SAFETY: it checks the object's type, and bytes never change.
        unsafe {
            status(ffi::PyBytes_AsStringAndSize(self.as_ptr(), &mut start, &mut length))?;
            Ok(std::slice::from_raw_parts(start.cast(), length as usize))
        }
    }

    /// The items of a tuple.
    pub fn items(&self) -> Outcome<Vec<Object>> {
        // SAFETY: the first call checks the object's type, and every index is in range.
        unsafe {
            let count = checked(ffi::PyTuple_Size(self.as_ptr()), -1)?;
            Ok((0..count).map(|index| Object::borrow(ffi::PyTuple_GetItem(self.as_ptr(), index))).collect())
        }
    }

    pub fn attribute(&self, name: &CStr) -> Outcome<Object> {
        // SAFETY: it gives a new reference.
        unsafe { Object::own(gil::waiting(|| PyObject_GetAttrString(self.as_ptr(), name.as_ptr()))) }
    }

    /// The same, but quick for a name that is interned.
    pub fn attribute_named(&self, name: &Object) -> Outcome<Object> {
        // SAFETY: it checks the name's type, and gives a new reference.
        unsafe { Object::own(gil::waiting(|| PyObject_GetAttr(self.as_ptr(), name.as_ptr()))) }
    }

    pub fn call(&self, args: impl IntoIterator<Item = Object>) -> Outcome<Object> {
        let args = Object::tuple(args.into_iter().map(Ok))?;
        // SAFETY: it gives a new reference.
        unsafe { Object::own(gil::waiting(|| PyObject_CallObject(self.as_ptr(), args.as_ptr()))) }
    }

    /// Raises this exception.
    pub fn raise(&self) -> Raised {
        // SAFETY: both are live, and Python checks that they are an exception and its class.
        unsafe { ffi::PyErr_SetObject(ffi::Py_TYPE(self.as_ptr()).cast(), self.as_ptr()) };
        Raised
    }
}

impl Clone for Object {
    fn clone(&self) -> Object {
        // SAFETY: the object is live.
        unsafe { Object::borrow(self.as_ptr()) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this reference was counted.
        unsafe { ffi::Py_DecRef(self.as_ptr()) }
    }
}

/// Raises the built-in exception of this name.
pub fn raise(class: &CStr, message: impl Display) -> Raised {
    let exception = || Object::import(c"builtins")?.attribute(class)?.call([Object::text(&message.to_string())?]);
    exception().map_or(Raised, |exception| exception.raise())
}

/// For a function that returns `failure` with an exception, but may also return it without one.
pub fn checked<T: PartialEq>(value: T, failure: T) -> Outcome<T> {
    // SAFETY: it only reads this thread's state.
    if value == failure && unsafe { !ffi::PyErr_Occurred().is_null() } { Err(Raised) } else { Ok(value) }
}

pub fn status(status: c_int) -> Outcome<()> {
    if status < 0 { Err(Raised) } else { Ok(()) }
}

pub fn as_status(outcome: Outcome<()>) -> c_int {
    outcome.map_or(-1, |()| 0)
}

pub fn exactly<const N: usize>(items: &[Object]) -> Outcome<&[Object; N]> {
    items.try_into().map_err(|_| raise(c"TypeError", format!("expected {N} values, got {}", items.len())))
}

/// Keeps a panic from ending the interpreter.
pub fn guard<T>(run: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(raise(c"SystemError", "kernelc has a bug")))
}
