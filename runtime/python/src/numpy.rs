//! NumPy 2's C API: its tables of functions, and arrays in and out. The headers in `numpy.get_include()` define both.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use kernelrt::{Array, DType, Kind, View, ViewMut};
use pyo3_ffi::{PyObject, PyTypeObject};
use smallvec::SmallVec;

use crate::python::{self, Capsuled, Object, Outcome, raise};

pub struct Table(AtomicPtr<*mut c_void>);

pub static ARRAY_API: Table = Table(AtomicPtr::new(ptr::null_mut()));
pub static UFUNC_API: Table = Table(AtomicPtr::new(ptr::null_mut()));

impl Table {
    /// # Safety
    /// The table's entry at this index is a `T`.
    pub unsafe fn get<T>(&self, index: usize) -> T {
        // SAFETY: the caller's promise, and `import` ran when the module was created.
        unsafe { self.0.load(Relaxed).add(index).cast::<T>().read() }
    }
}

pub fn import() -> Outcome<()> {
    const ABI: u32 = 0x0200_0000;
    let module = Object::import(c"numpy._core._multiarray_umath")?;
    for (table, name) in [(&ARRAY_API, c"_ARRAY_API"), (&UFUNC_API, c"_UFUNC_API")] {
        table.0.store(module.attribute(name)?.pointer(None)?.as_ptr().cast(), Relaxed);
    }
    // SAFETY: every version has this function first.
    match unsafe { ARRAY_API.get::<extern "C" fn() -> u32>(0) }() {
        ABI => Ok(()),
        other => Err(raise(c"ImportError", format!("kernelc needs NumPy 2's ABI, and this NumPy has {other:#x}"))),
    }
}

/// The start of `PyArrayObject`.
#[repr(C)]
struct NdArray {
    head: PyObject,
    data: *mut u8,
    rank: c_int,
    shape: *const usize,
    strides: *const isize,
    base: *mut PyObject,
    descriptor: *mut PyObject,
    flags: c_int,
}

/// The start of `PyArray_Descr`.
#[repr(C)]
struct Descriptor {
    head: PyObject,
    scalar_type: *mut PyObject,
    kind: c_char,
    letter: c_char,
    byte_order: c_char,
    unused: c_char,
    number: c_int,
    flags: u64,
    size: usize,
}

const WRITEABLE: c_int = 0x400;
const FIRST_USER_TYPE: c_int = 256;

fn array_type() -> *mut PyTypeObject {
    // SAFETY: this is `PyArray_Type`.
    unsafe { ARRAY_API.get(2) }
}

/// Whether it is a scalar, or an array of no subclass.
pub fn is_its_own(object: &Object) -> bool {
    // SAFETY: the object is live.
    unsafe { pyo3_ffi::Py_TYPE(object.as_ptr()) == array_type() || is_scalar(object) }
}

pub fn is_scalar(object: &Object) -> bool {
    // SAFETY: this is `PyGenericArrType_Type`.
    object.is_instance(unsafe { ARRAY_API.get(10) })
}

/// An array with no dimensions for one of NumPy's scalars. Any other object stays as it is.
pub fn from_scalar(object: &Object) -> Outcome<Object> {
    type FromScalar = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    if !is_scalar(object) {
        return Ok(object.clone());
    }
    // SAFETY: this is `PyArray_FromScalar`, which gives a new reference. No write to the copy may be taken for real.
    unsafe {
        let array = Object::own(ARRAY_API.get::<FromScalar>(61)(object.as_ptr(), ptr::null_mut()))?;
        (*array.as_ptr().cast::<NdArray>()).flags &= !WRITEABLE;
        Ok(array)
    }
}

/// The scalar of a result with no dimensions.
pub fn scalar(descriptor: &Object, result: &Array) -> Outcome<Object> {
    type Scalar = unsafe extern "C" fn(*const u8, *mut PyObject, *mut PyObject) -> *mut PyObject;
    let data = result.as_bytes().as_ptr();
    // SAFETY: this is `PyArray_Scalar`, which copies one element and gives a new reference.
    unsafe { Object::own(ARRAY_API.get::<Scalar>(60)(data, descriptor.as_ptr(), ptr::null_mut())) }
}

/// The dtype and the shape of an array of no subclass, if the dtype is one of NumPy's that a kernel can take.
pub fn plain_array(object: &Object) -> Option<(DType, &[usize])> {
    // SAFETY: the object is live, and an array has a descriptor and a size for each dimension.
    unsafe {
        let array =
            (pyo3_ffi::Py_TYPE(object.as_ptr()) == array_type()).then(|| &*object.as_ptr().cast::<NdArray>())?;
        let shape = if array.rank == 0 { &[] } else { std::slice::from_raw_parts(array.shape, array.rank as usize) };
        Some((built_in(&*array.descriptor.cast())?, shape))
    }
}

/// Whether it is a large array whose first axis has the shortest steps, as in Fortran order and in a transpose.
pub fn is_by_columns(object: &Object) -> bool {
    /// A smaller one stays in the cache, where the order matters less than a call through Python does.
    const LARGE: usize = 1 << 14;
    let Some((_, shape @ [_, _, ..])) = plain_array(object) else { return false };
    // SAFETY: it is an array, which has a stride for each dimension.
    let strides = unsafe { std::slice::from_raw_parts((*object.as_ptr().cast::<NdArray>()).strides, shape.len()) };
    strides.is_sorted_by(|a, b| 0 < *a && a < b) && !shape.contains(&1) && shape.iter().product::<usize>() >= LARGE
}

pub fn is_dtype(object: &Object) -> bool {
    // SAFETY: the object is live, and this is `PyArrayDescr_Type`.
    unsafe { pyo3_ffi::Py_TYPE(object.as_ptr()) != array_type() && object.is_instance(ARRAY_API.get(3)) }
}

/// The elements that the arrays among these broadcast to, if they do.
pub fn broadcast_size(objects: &[Object]) -> usize {
    let size_from_end = |object: &Object, back: usize| {
        // SAFETY: an array has a size for each dimension.
        object.is_instance(array_type()).then(|| unsafe {
            let array = &*object.as_ptr().cast::<NdArray>();
            (array.rank as usize).checked_sub(back).map(|dimension| *array.shape.add(dimension))
        })?
    };
    let sizes = (1..).map_while(|back| objects.iter().filter_map(|object| size_from_end(object, back)).max());
    sizes.fold(1, usize::saturating_mul)
}

/// An array's layout when a call began. Another thread may reshape the array once the GIL is released.
pub struct Strided {
    data: *mut u8,
    dtype: DType,
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
    writable: bool,
    _owner: Object,
}

impl Strided {
    /// None for an object that is no array.
    pub fn of(object: &Object) -> Outcome<Option<Strided>> {
        if !object.is_instance(array_type()) {
            return Ok(None);
        }
        // SAFETY: it is an array, with a size and a stride for each dimension.
        unsafe {
            let array = &*object.as_ptr().cast::<NdArray>();
            let dimensions = 0..array.rank as usize;
            Ok(Some(Strided {
                data: array.data,
                dtype: dtype(&Object::borrow(array.descriptor))?,
                shape: dimensions.clone().map(|dimension| *array.shape.add(dimension)).collect(),
                strides: dimensions.map(|dimension| *array.strides.add(dimension)).collect(),
                writable: array.flags & WRITEABLE != 0,
                _owner: object.clone(),
            }))
        }
    }

    pub fn view(&self) -> kernelrt::Result<View<'_>> {
        // SAFETY: the owner keeps the elements. As with NumPy's own functions, races on them are the caller's.
        unsafe { View::from_raw_parts(self.data, self.dtype, &self.shape, Some(&self.strides)) }
    }

    /// None if it is read-only.
    pub fn view_mut(&self) -> Option<kernelrt::Result<ViewMut<'_>>> {
        // SAFETY: as in `view`.
        self.writable
            .then(|| unsafe { ViewMut::from_raw_parts(self.data, self.dtype, &self.shape, Some(&self.strides)) })
    }
}

fn built_in(descriptor: &Descriptor) -> Option<DType> {
    let letter = |dtype: DType| match dtype.kind() {
        Kind::Bool => b'b',
        Kind::Signed => b'i',
        Kind::Unsigned => b'u',
        Kind::Float => b'f',
        Kind::Complex => b'c',
    };
    let is_it = |&dtype: &DType| (letter(dtype), dtype.size()) == (descriptor.kind as u8, descriptor.size);
    let is_native = descriptor.byte_order as u8 != b'>' && (0..FIRST_USER_TYPE).contains(&descriptor.number);
    DType::ALL.into_iter().find(is_it).filter(|_| is_native)
}

/// The dtype of a `numpy.dtype`.
///
/// # Safety
/// `descriptor` is one.
pub unsafe fn dtype(descriptor: &Object) -> Outcome<DType> {
    // SAFETY: the caller's promise.
    let fields = unsafe { &*descriptor.as_ptr().cast::<Descriptor>() };
    let found = match fields.number {
        FIRST_USER_TYPE.. if fields.byte_order as u8 != b'>' => {
            DType::from_name(descriptor.attribute(c"name")?.as_str()?)
        }
        _ => built_in(fields),
    };
    match found {
        Some(dtype) => Ok(dtype),
        None => {
            let text = descriptor.attribute(c"__str__")?.call([])?;
            Err(raise(c"TypeError", format!("kernels cannot take the dtype {}", text.as_str()?)))
        }
    }
}

impl Capsuled for Array {
    const NAME: &'static CStr = c"kernelc.Array";
}

/// A dense result as an array that takes over its memory.
pub fn export(descriptor: Object, mut result: Array) -> Outcome<Object> {
    type NewFromDescr = unsafe extern "C" fn(
        *mut PyTypeObject,
        *mut PyObject,
        c_int,
        *const usize,
        *const isize,
        *mut u8,
        c_int,
        *mut PyObject,
    ) -> *mut PyObject;
    type SetBaseObject = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> c_int;
    let descriptor = descriptor.into_ptr();
    let (data, shape) = (result.as_mut_bytes().as_mut_ptr(), result.shape());
    // SAFETY: the array describes the result, whose elements do not move with it, and its base keeps those.
    unsafe {
        let (new, set_base) = (ARRAY_API.get::<NewFromDescr>(94), ARRAY_API.get::<SetBaseObject>(282));
        let (rank, no_object) = (shape.len() as c_int, ptr::null_mut());
        let array = new(array_type(), descriptor, rank, shape.as_ptr(), ptr::null(), data, WRITEABLE, no_object);
        let array = Object::own(array)?;
        python::status(set_base(array.as_ptr(), Object::capsule(result)?.into_ptr()))?;
        Ok(array)
    }
}
