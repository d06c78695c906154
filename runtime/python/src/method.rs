//! A kernel's loop as one of a ufunc's ArrayMethods. NumPy's `dtype_api.h` describes the callbacks.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use pyo3_ffi::{self as ffi, PyObject};

use crate::gil;
use crate::image::Image;
use crate::numpy::{self, UFUNC_API};
use crate::python::{Object, Outcome, Raised, as_status, guard, raise, status};
use crate::strided::Strided;
use crate::ufunc::{List, REORDERABLE, UFunc, state};

/// It starts as an `NpyAuxData` does, and NumPy hands it to [`run_loop`].
#[repr(C)]
pub struct Loop {
    free: extern "C" fn(*const Loop),
    clone: extern "C" fn(*const Loop) -> *const Loop,
    reserved: [usize; 2],
    descriptors: Vec<*mut PyObject>,
    /// It borrows from `image`.
    strided: Strided<'static>,
    image: Object,
}

/// The addresses of each DType class that a loop has, and of its one descriptor. Neither is ever freed.
static DESCRIPTORS: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

const NO_FLOATING_POINT_ERRORS: c_int = 2;
const IS_REORDERABLE: c_int = 8;
const NO_CASTING: c_int = 0;

pub fn add_loop([ufunc, classes, descriptors, image, kernel, index]: &[Object; 6]) -> Outcome<Object> {
    extern "C" fn free(_: *const Loop) {}
    extern "C" fn clone(this: *const Loop) -> *const Loop {
        this
    }
    let (classes, descriptors) = (classes.items()?, descriptors.items()?);
    // SAFETY: the package passes descriptors.
    let dtypes = descriptors.iter().map(|descriptor| unsafe { numpy::dtype(descriptor) });
    let dtypes = dtypes.collect::<Outcome<Vec<_>>>()?;
    let strided = Strided::new(image.held::<Image>()?.kernel(kernel)?, index.to_usize()?);
    let strided = strided.filter(|strided| strided.dtypes() == dtypes);
    let strided = strided.ok_or_else(|| raise(c"ValueError", "the kernel has no such loop"))?;
    // SAFETY: the loop keeps the image that it borrows from.
    let strided = unsafe { std::mem::transmute::<Strided, Strided<'static>>(strided) };
    let descriptors = Vec::from_iter(classes.iter().zip(&descriptors).map(one_descriptor));

    // SAFETY: the package passes one of its ufuncs.
    let loops = &unsafe { state(ufunc.as_ptr()) }?.loops;
    if loops.borrow().iter().all(|old| old.descriptors != descriptors) {
        let added = Loop { free, clone, reserved: [0; 2], descriptors, strided, image: image.clone() };
        loops.borrow_mut().push(Box::new(added));
        // SAFETY: as above, and it passes a DType class for each argument.
        unsafe { add_method(ufunc, &classes) }?;
    }
    Ok(Object::none())
}

/// The descriptor that the class first came with.
fn one_descriptor((class, descriptor): (&Object, &Object)) -> *mut PyObject {
    let mut known = DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, first)) = known.iter().find(|pair| pair.0 == class.as_ptr().addr()) {
        return first as _;
    }
    known.push((class.clone().into_ptr().addr(), descriptor.clone().into_ptr() as usize));
    descriptor.as_ptr()
}

/// # Safety
/// The ufunc is ours, and has a loop for these DType classes.
unsafe fn add_method(ufunc: &Object, classes: &[Object]) -> Outcome<()> {
    /// `PyArrayMethod_Spec`
    #[repr(C)]
    struct Spec(*const c_char, [c_int; 2], c_int, c_int, *const Object, *const ffi::PyType_Slot);
    type AddLoopFromSpec = unsafe extern "C" fn(*mut PyObject, &Spec) -> c_int;

    let slots = [(2, RESOLVERS[classes.len() - 1] as *mut c_void), (3, get_loop as *mut c_void), (0, null_mut())];
    let slots = slots.map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    // SAFETY: the caller's promise, and NumPy copies what it keeps of the spec.
    unsafe {
        let UFunc { inputs, outputs, name, identity, .. } = *ufunc.as_ptr().cast();
        let flags = NO_FLOATING_POINT_ERRORS | if identity == REORDERABLE { IS_REORDERABLE } else { 0 };
        let spec = Spec(name, [inputs, outputs], NO_CASTING, flags, classes.as_ptr(), slots.as_ptr());
        status(UFUNC_API.get::<AddLoopFromSpec>(43)(ufunc.as_ptr(), &spec))
    }
}

type Resolver = unsafe extern "C" fn(*mut PyObject, List, List, List, *mut isize) -> c_int;

macro_rules! resolvers {
    ($($count:literal)*) => { [$(resolve_descriptors::<$count>),*] };
}

/// One for each number of arguments, which NumPy does not tell a resolver.
const RESOLVERS: [Resolver; kernelrt::spec::MAX_ARGUMENTS] =
    resolvers![1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32];

unsafe extern "C" fn resolve_descriptors<const COUNT: usize>(
    _method: *mut PyObject,
    classes: List,
    _given: List,
    resolved: List,
    _view_offset: *mut isize,
) -> c_int {
    let known = DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner);
    for index in 0..COUNT {
        // SAFETY: the lists have an item for each argument, and `add_loop` noted a descriptor for each class.
        unsafe {
            let pair = known.iter().find(|pair| pair.0 == (*classes.add(index)).addr()).unwrap_unchecked();
            *resolved.add(index) = ffi::Py_NewRef(pair.1 as _);
        }
    }
    NO_CASTING
}

/// The start of `PyArrayMethod_Context`.
#[repr(C)]
struct Context {
    ufunc: *mut PyObject,
    method: *mut PyObject,
    descriptors: List,
}

type RunLoop = unsafe extern "C" fn(&Context, *const *mut u8, *const isize, *const isize, &Loop) -> c_int;

/// The method is opaque, so the loop is found by the identity of its descriptors.
unsafe extern "C" fn get_loop(
    context: &Context,
    _aligned: c_int,
    _move_references: c_int,
    _steps: *const isize,
    function: *mut RunLoop,
    data: *mut *const Loop,
    flags: *mut c_int,
) -> c_int {
    // SAFETY: only our ufuncs have these methods, and the context has a descriptor for each argument.
    as_status(guard(|| unsafe {
        let loops = state(context.ufunc)?.loops.borrow();
        let descriptors = std::slice::from_raw_parts(context.descriptors, loops[0].descriptors.len());
        let found = loops.iter().find(|found| found.descriptors == descriptors);
        let found = found.ok_or_else(|| raise(c"SystemError", "NumPy changed the descriptors of a kernel's loop"))?;
        (*function, *data, *flags) = (run_loop, &**found, NO_FLOATING_POINT_ERRORS);
        Ok(())
    }))
}

/// It may run without the GIL.
unsafe extern "C" fn run_loop(
    _: &Context,
    args: *const *mut u8,
    dimensions: *const isize,
    steps: *const isize,
    this: &Loop,
) -> c_int {
    // SAFETY: NumPy's arguments are those of the loop ABI.
    match unsafe { this.strided.run(args, dimensions, steps) } {
        Ok(()) => 0,
        Err(error) => gil::attached(|| as_status(Err(this.raise(&error)))),
    }
}

/// NumPy's `process_core_dims_func`, which it calls once it has a loop.
pub unsafe extern "C" fn complete_sizes(ufunc: *mut PyObject, sizes: *mut isize) -> c_int {
    // SAFETY: it is our ufunc, and there is a size for each of its core dimensions.
    as_status(guard(|| unsafe {
        let sizes = std::slice::from_raw_parts_mut(sizes, (*ufunc.cast::<UFunc>()).core_dimensions as usize);
        let any: *const Loop = &*state(ufunc)?.loops.borrow()[0];
        (*any).strided.complete(sizes).map_err(|error| (*any).raise(&error))
    }))
}

impl Loop {
    fn raise(&self, error: &kernelrt::Error) -> Raised {
        self.image.held::<Image>().map_or(Raised, |image| image.raise(error))
    }
}
