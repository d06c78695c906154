//! Real ufuncs. Each starts with no loops and a promoter, which asks Python for one whenever NumPy meets new dtypes.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use kernelrt::spec::{Role, Size};
use pyo3_ffi::{self as ffi, PyObject};

use crate::gil;
use crate::image::Image;
use crate::method::{self, Loop};
use crate::numpy::{self, UFUNC_API};
use crate::python::{Capsuled, Object, Outcome, as_status, guard, raise, status};

/// `PyUFuncObject`
#[repr(C)]
pub struct UFunc {
    head: PyObject,
    pub inputs: c_int,
    pub outputs: c_int,
    arguments: c_int,
    pub identity: c_int,
    legacy_loops: [*mut c_void; 2],
    pub type_count: c_int,
    reserved: c_int,
    pub name: *const c_char,
    types: *const u8,
    doc_and_memory: [*mut c_void; 2],
    /// The capsule of our [`State`], which NumPy releases with the ufunc.
    object: *mut PyObject,
    user_loops: *mut PyObject,
    pub has_cores: c_int,
    pub core_dimensions: c_int,
    cores: [*mut c_void; 4],
    type_resolver: *mut c_void,
    dict: *mut PyObject,
    vectorcall: VectorCall,
    reserved_pointer: *mut c_void,
    operand_flags: *mut u32,
    iterator_flags: u32,
    sizes_and_dispatch: [*mut c_void; 5],
    process_core_dims: Option<unsafe extern "C" fn(*mut PyObject, *mut isize) -> c_int>,
}

pub type VectorCall =
    unsafe extern "C-unwind" fn(*mut PyObject, *const *mut PyObject, usize, *mut PyObject) -> *mut PyObject;

/// NumPy's `PyUFunc_None` and `PyUFunc_ReorderableNone`.
const NO_IDENTITY: c_int = -1;
pub const REORDERABLE: c_int = -2;

pub type List = *mut *mut PyObject;

pub struct State {
    name: CString,
    types: Vec<u8>,
    /// The `Dispatcher` of `kernelc/_dispatch.py`.
    dispatcher: Object,
    numpy_call: Cell<Option<VectorCall>>,
    /// NumPy keeps their addresses during a call.
    #[expect(clippy::vec_box)]
    pub loops: RefCell<Vec<Box<Loop>>>,
}

impl Capsuled for State {
    const NAME: &'static CStr = c"kernelc.UFunc";
}

pub fn fits([image, kernel]: &[Object; 2]) -> Outcome<Object> {
    fn reads_a_value(size: &Size) -> bool {
        match size {
            Size::Binary(_, left, right) => reads_a_value(left) || reads_a_value(right),
            other => matches!(other, Size::Parameter(_)),
        }
    }
    let kernel = image.held::<Image>()?.kernel(kernel)?;
    let signature = kernel.to_spec().signature;
    let has = |role| signature.arguments.iter().any(|argument| argument.role == role);
    let has_value_sizes = signature.dimensions.iter().flat_map(|dimension| &dimension.size).any(reads_a_value)
        || kernel.sizer().is_some();
    Object::bool(
        has(Role::Input)
            && !has(Role::InOut)
            && !has_value_sizes
            && signature.ellipsis_name.is_none()
            && !signature.has_sums(),
    )
}

pub fn new([name, signature, inputs, outputs, types, reorders, dispatcher]: &[Object; 7]) -> Outcome<Object> {
    type Pointer = *const c_void;
    type Text = *const c_char;
    type Create = unsafe extern "C" fn(
        Pointer,
        Pointer,
        Text,
        c_int,
        c_int,
        c_int,
        c_int,
        Text,
        Text,
        c_int,
        Text,
    ) -> *mut PyObject;
    type AddPromoter = unsafe extern "C" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> c_int;
    /// An output's usual flags, less the one that says that it may overlap an input element for element.
    const SEPARATE_OUTPUT: u32 = 0x0b94_0000;

    let c_string = |text: &Object| CString::new(text.as_str()?).map_err(|cause| raise(c"ValueError", cause));
    let (name, signature, types) = (c_string(name)?, c_string(signature)?, types.as_bytes()?.to_vec());
    let (inputs, outputs) = (inputs.to_usize()? as c_int, outputs.to_usize()? as c_int);
    let identity = if reorders.is_true()? { REORDERABLE } else { NO_IDENTITY };
    let capsule = Object::capsule(State {
        name,
        types,
        dispatcher: dispatcher.clone(),
        numpy_call: Cell::new(None),
        loops: RefCell::default(),
    })?;
    let state = capsule.held::<State>()?;
    // SAFETY: these are NumPy's functions and its struct. The ufunc keeps the state, which has its name and types.
    unsafe {
        let (create, name) = (UFUNC_API.get::<Create>(31), state.name.as_ptr());
        let created = create(null(), null(), null(), 0, inputs, outputs, identity, name, null(), 0, signature.as_ptr());
        let object = Object::own(created)?;
        let ufunc = &mut *created.cast::<UFunc>();
        // Set only now, they are there for people to read, and NumPy makes no loops of them.
        (ufunc.types, ufunc.type_count) = (state.types.as_ptr(), state.types.len() as c_int / ufunc.arguments);
        ufunc.object = capsule.clone().into_ptr();
        state.numpy_call.set(Some(std::mem::replace(&mut ufunc.vectorcall, call)));
        if ufunc.has_cores != 0 {
            ufunc.process_core_dims = Some(method::complete_sizes);
            (inputs..ufunc.arguments).for_each(|index| *ufunc.operand_flags.add(index as usize) = SEPARATE_OUTPUT);
        }
        let any_dtypes = Object::tuple((0..ufunc.arguments).map(|_| Ok(Object::none())))?;
        let promoter = Object::own(ffi::PyCapsule_New(promoter as _, c"numpy._ufunc_promoter".as_ptr(), None))?;
        status(UFUNC_API.get::<AddPromoter>(44)(created, any_dtypes.as_ptr(), promoter.as_ptr()))?;
        Ok(object)
    }
}

/// # Safety
/// [`new`] made the ufunc, which lives for `'a`.
pub unsafe fn state<'a>(ufunc: *mut PyObject) -> Outcome<&'a State> {
    // SAFETY: the caller's promise.
    unsafe { Object::borrow_all(&raw const (*ufunc.cast::<UFunc>()).object, 1)[0].held() }
}

/// NumPy's `PyArrayMethod_PromoterFunction`.
unsafe extern "C" fn promoter(ufunc: *mut PyObject, given: List, fixed: List, chosen: List) -> c_int {
    // SAFETY: each list has a DType class, or null, for each argument.
    as_status(guard(|| unsafe {
        let arguments = 0..(*ufunc.cast::<UFunc>()).arguments as usize;
        let tuple = |list: List| Object::tuple(arguments.clone().map(|index| Ok(Object::or_none(*list.add(index)))));
        let promote = state(ufunc)?.dispatcher.attribute(c"promote")?;
        let classes = promote.call([Object::borrow(ufunc), tuple(given)?, tuple(fixed)?])?;
        for (index, class) in arguments.clone().zip(classes.items()?) {
            *chosen.add(index) = if class.is_none() { null_mut() } else { class.into_ptr() };
        }
        Ok(())
    }))
}

/// NumPy's own call, but for two things that it cannot do: share a strided, broadcast or cast call among threads, and
/// fit a list or a lone number to a loop.
unsafe extern "C-unwind" fn call(
    ufunc: *mut PyObject,
    args: *const *mut PyObject,
    flags: usize,
    keywords: *mut PyObject,
) -> *mut PyObject {
    /// Below this many elements, deciding in Python would cost more than threads gain.
    const LARGE: usize = 1 << 18;
    // NumPy's casts are part of the call.
    let _mode = kernelrt::DefaultFloatMode::enter();
    // SAFETY: Python passes the positional arguments, whose count is all but the top bit of `flags`, and then a value
    // for each keyword.
    let outcome = guard(|| unsafe {
        let (state, fields, positional) = (state(ufunc)?, &*ufunc.cast::<UFunc>(), flags as isize & isize::MAX);
        let inputs = Object::borrow_all(args, positional.min(fields.inputs as isize) as usize);
        let ask = |method: &CStr| {
            let values = Object::tuple(Object::vectorcall_values(args, flags, keywords).iter().cloned().map(Ok))?;
            state.dispatcher.attribute(method)?.call([Object::borrow(ufunc), values, Object::or_none(keywords)])
        };
        if numpy::broadcast_size(inputs) >= LARGE {
            let results = ask(c"call_large")?;
            if !results.is_none() {
                return Ok(results);
            }
        }
        let numpy_call = state.numpy_call.get().expect("it was set with this function");
        let results = gil::waiting(|| numpy_call(ufunc, args, flags, keywords));
        let was_refused = results.is_null() && ffi::PyErr_ExceptionMatches(ffi::PyExc_TypeError) != 0;
        if was_refused && inputs.len() == fields.inputs as usize && has_literal(inputs) {
            ffi::PyErr_Clear();
            return ask(c"call_with_literals");
        }
        Object::own(results)
    });
    outcome.map_or(null_mut(), Object::into_ptr)
}

/// Whether there is a list, or a lone number. NumPy gives those its default dtypes.
pub fn has_literal(inputs: &[Object]) -> bool {
    let is_any = |input: &Object, checks: &[unsafe fn(*mut PyObject) -> c_int]| {
        // SAFETY: the object is live.
        checks.iter().any(|check| unsafe { check(input.as_ptr()) } != 0)
    };
    let is_number =
        |input| is_any(input, &[ffi::PyLong_CheckExact, ffi::PyFloat_CheckExact, ffi::PyComplex_CheckExact]);
    inputs.iter().any(|input| is_any(input, &[ffi::PyList_Check, ffi::PyTuple_Check]))
        || matches!(inputs, [only] if is_number(only))
}
