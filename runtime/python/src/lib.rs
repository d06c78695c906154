//! `kernelc._native`: loads compiled kernels, and calls them for NumPy's ufuncs or through the runtime.
//! `kernelc/_native.pyi` documents each function.

#![cfg(unix)]

mod arrow;
mod call;
mod gil;
mod gpu;
mod gumath;
mod image;
mod interrupt;
mod link;
mod method;
mod numpy;
mod printer;
mod python;
mod shortcut;
mod small;
mod strided;
mod ufunc;

use pyo3_ffi as ffi;

use python::{Object, Outcome};

macro_rules! functions {
    ($($name:literal => $function:path),* $(,)?) => {
        [$({
            unsafe extern "C" fn entry(
                _: *mut ffi::PyObject,
                args: *mut *mut ffi::PyObject,
                count: ffi::Py_ssize_t,
            ) -> *mut ffi::PyObject {
                // SAFETY: Python holds the GIL and passes this many live objects.
                let args = unsafe { Object::borrow_all(args, count as usize) };
                let outcome = python::guard(|| $function(python::exactly(args)?));
                outcome.map_or(std::ptr::null_mut(), Object::into_ptr)
            }
            ffi::PyMethodDef {
                ml_name: $name.as_ptr(),
                ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: entry },
                ml_flags: ffi::METH_FASTCALL,
                ml_doc: std::ptr::null(),
            }
        },)* ffi::PyMethodDef::zeroed()]
    };
}

static mut FUNCTIONS: [ffi::PyMethodDef; 23] = functions![
    c"load" => image::load,
    c"gumath_loop" => gumath::new_loop,
    c"signatures" => image::signatures,
    c"variant" => image::variant,
    c"result_shapes" => call::result_shapes,
    c"fits_ufunc" => ufunc::fits,
    c"select" => call::select,
    c"call" => call::call,
    c"to_gpu" => gpu::upload,
    c"from_gpu" => gpu::download,
    c"gpu_wait" => gpu::wait,
    c"gpu_layout" => gpu::layout,
    c"gpu_view" => gpu::view,
    c"from_arrow" => arrow::import,
    c"column_dtype" => arrow::dtype,
    c"new_ufunc" => ufunc::new,
    c"add_loop" => method::add_loop,
    c"with_shortcut" => shortcut::subclass,
    c"are_plain" => shortcut::are_plain,
    c"have_shortcuts" => small::have_shortcuts,
    c"is_by_columns" => small::is_by_columns,
    c"shortcut" => small::new,
];

static mut MODULE: ffi::PyModuleDef = ffi::PyModuleDef {
    m_base: ffi::PyModuleDef_HEAD_INIT,
    m_name: c"kernelc._native".as_ptr(),
    m_doc: std::ptr::null(),
    m_size: -1,
    m_methods: (&raw mut FUNCTIONS).cast(),
    m_slots: std::ptr::null_mut(),
    m_traverse: None,
    m_clear: None,
    m_free: None,
};

#[unsafe(no_mangle)]
extern "C" fn PyInit__native() -> *mut ffi::PyObject {
    let create = || -> Outcome<Object> {
        interrupt::find_main_thread()?;
        numpy::import()?;
        // SAFETY: the definition is static, and from here on only Python uses it.
        unsafe { Object::own(ffi::PyModule_Create(&raw mut MODULE)) }
    };
    python::guard(create).map_or(std::ptr::null_mut(), Object::into_ptr)
}
