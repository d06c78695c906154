//! DLPack tensors in and out, without copying their elements.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_void;
use core::{ptr, slice};

use super::array::{CArray, READ_ONLY, kernelrt_free};
use super::{checked_size, status};
use crate::memory::{boxed, collect, try_collect};
use crate::spec::MAX_RANK;
use crate::{DType, Kind, Result, View};

/// The version of the tensors that are made here. Any with the same major version is taken.
const VERSION: [u32; 2] = [1, 0];
const FLAG_READ_ONLY: u64 = 1;
const CPU: i32 = 1;
/// The CPU, and memory that CUDA or ROCm pinned for it.
const HOST_DEVICES: [i32; 3] = [CPU, 3, 11];

/// `DLTensor`
#[repr(C)]
pub struct Tensor {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means C order before version 1.2.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`
#[repr(C)]
pub struct Managed {
    version: [u32; 2],
    manager_ctx: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
    flags: u64,
    tensor: Tensor,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_borrow_dlpack(tensor: *const Tensor, array: *mut CArray) -> i32 {
    // SAFETY: the caller passes a tensor and room for an array.
    status(|| unsafe {
        clear(array)?;
        let Some(tensor) = tensor.as_ref() else { bail!(Argument, "the tensor is null") };
        import(tensor, true, ()).map(|imported| array.write(imported))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_from_dlpack(tensor: *mut Managed, array: *mut CArray) -> i32 {
    // SAFETY: the caller passes a tensor and room for an array. Past the deleter, only version 1 is read.
    status(|| unsafe {
        let taken = (!tensor.is_null()).then(|| Taken(tensor));
        clear(array)?;
        let Some(taken) = taken else { bail!(Argument, "the tensor is null") };
        let [major, minor] = (*tensor).version;
        if major != VERSION[0] {
            bail!(Argument, "the tensor is of DLPack {major}.{minor}, and only {}.x is supported", VERSION[0]);
        }
        import(&(*tensor).tensor, (*tensor).flags & FLAG_READ_ONLY == 0, taken).map(|imported| array.write(imported))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_to_dlpack(array: *mut CArray, tensor: *mut *mut Managed) -> i32 {
    // SAFETY: the caller passes an array and room for a pointer.
    status(|| unsafe {
        if array.is_null() || tensor.is_null() {
            bail!(Argument, "the array or the place for its tensor is null");
        }
        tensor.write(ptr::null_mut());
        checked_size(array, "kernelrt_array")?;
        let mut exported = export(&*array)?;
        if (*array).is_owner() {
            exported.array = array.read();
            CArray::empty().store(array);
        }
        tensor.write(Box::into_raw(exported).cast());
        Ok(())
    })
}

unsafe fn clear(array: *mut CArray) -> Result<()> {
    if array.is_null() {
        bail!(Argument, "the place for the array is null");
    }
    // SAFETY: the caller passes room for an array.
    unsafe { array.write(CArray::empty()) };
    Ok(())
}

/// A tensor whose deleter is ours to call.
struct Taken(*mut Managed);

impl Drop for Taken {
    fn drop(&mut self) {
        // SAFETY: every version has its deleter in this place.
        unsafe { (*self.0).deleter.inspect(|deleter| deleter(self.0)) };
    }
}

fn type_code(dtype: DType) -> u8 {
    match dtype.kind() {
        Kind::Signed => 0,
        Kind::Unsigned => 1,
        Kind::Float if dtype == DType::BFloat16 => 4,
        Kind::Float => 2,
        Kind::Complex => 5,
        Kind::Bool => 6,
    }
}

unsafe fn import<T>(tensor: &Tensor, writable: bool, keep: T) -> Result<CArray> {
    let &Tensor { device_type, ndim, code, bits, lanes, .. } = tensor;
    if !HOST_DEVICES.contains(&device_type) {
        bail!(Argument, "the tensor is on a device of type {device_type}, not in host memory");
    }
    let is_it = |&dtype: &DType| (type_code(dtype), 8 * dtype.size(), 1) == (code, bits.into(), lanes);
    let Some(dtype) = DType::ALL.into_iter().find(is_it) else {
        bail!(Type, "no dtype matches the tensor's type code {code} with {bits} bits and {lanes} lanes");
    };
    if !(0..=MAX_RANK as i32).contains(&ndim) || (ndim > 0 && tensor.shape.is_null()) {
        bail!(Argument, "the tensor's shape is null or has {ndim} dimensions; the limit is {MAX_RANK}");
    }
    let list = |list: *const i64| match list.is_null() {
        true => &[],
        // SAFETY: the shape and the strides have `ndim` items.
        false => unsafe { slice::from_raw_parts(list, ndim as usize) },
    };
    let (shape, strides) = (converted(list(tensor.shape), "size")?, converted(list(tensor.strides), "stride")?);
    let data = tensor.data.wrapping_add(tensor.byte_offset as usize);
    let mut view = View::checked(data, dtype, &shape, (!strides.is_empty()).then_some(&strides), dtype.size())?;
    if tensor.data.is_null() && view.len > 0 {
        bail!(Argument, "the tensor's data is null");
    }
    view.writable = writable;
    CArray::keeping(&view, keep)
}

fn converted<T: TryFrom<i64>>(numbers: &[i64], what: &str) -> Result<Vec<T>> {
    let convert = |&number| T::try_from(number).map_err(|_| error!(Argument, "the tensor has the {what} {number}"));
    try_collect(numbers.iter().map(convert))
}

#[repr(C)]
struct Exported {
    managed: Managed,
    array: CArray,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

unsafe fn export(array: &CArray) -> Result<Box<Exported>> {
    unsafe extern "C" fn delete(managed: *mut Managed) {
        // SAFETY: the tensor is the first field of the box that `export` made.
        unsafe { kernelrt_free(&mut Box::from_raw(managed.cast::<Exported>()).array) };
    }
    let mut axes = Vec::new();
    // SAFETY: the caller passes an array.
    let view = unsafe { array.view(&mut axes)? };
    if !view.axes.is_empty() {
        bail!(Shape, "DLPack cannot describe ragged or missing data");
    }
    let (size, dimensions) = (view.dtype.size() as isize, 0..view.shape().len());
    if dimensions.clone().any(|dimension| view.shape()[dimension] > 1 && view.stride(dimension) % size != 0) {
        bail!(Argument, "DLPack cannot describe strides that are not whole elements");
    }
    let shape = collect(view.shape().iter().map(|&size| size as i64))?;
    let strides = collect(dimensions.map(|dimension| (view.stride(dimension) / size) as i64))?;
    let tensor = Tensor {
        data: if view.len == 0 { ptr::null_mut() } else { view.data },
        device_type: CPU,
        device_id: 0,
        ndim: shape.len() as i32,
        code: type_code(view.dtype),
        bits: 8 * size as u8,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let flags = if array.flags & READ_ONLY != 0 { FLAG_READ_ONLY } else { 0 };
    let managed = Managed { version: VERSION, manager_ctx: ptr::null_mut(), deleter: Some(delete), flags, tensor };
    boxed(Exported { managed, array: CArray::empty(), shape, strides })
}
