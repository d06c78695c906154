//! The C API. `include/kernelrt_gpu.h` documents it, and what each function asks of its caller.

use std::ffi::{CString, c_char};
use std::ptr;

use kernelrt::Result;
use kernelrt::capi::{CArray, COptions, call_through, export_all, status};
use kernelrt_io::Location;
use kernelrt_io::capi::{datashape, give, require, text};

use crate::host::dense_strides;
use crate::{Array, Device};

/// `kernelrt_gpu`
struct Gpu {
    device: Device,
    name: CString,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_open(choice: *const c_char, gpu: *mut *mut Gpu) -> i32 {
    // SAFETY: the header asks the same of the caller, here and in every function below.
    status(|| unsafe {
        require(!gpu.is_null(), "the place for the GPU is null")?;
        gpu.write(ptr::null_mut());
        let device = if choice.is_null() { Device::open() } else { Device::open_named(text(choice)?) }?;
        let name = CString::new(&*device.description().name).unwrap_or_default();
        gpu.write(Box::into_raw(Box::new(Gpu { device, name })));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn kernelrt_gpu_close(gpu: Option<Box<Gpu>>) {
    drop(gpu);
}

#[unsafe(no_mangle)]
extern "C" fn kernelrt_gpu_name(gpu: Option<&Gpu>) -> *const c_char {
    gpu.map_or(ptr::null(), |gpu| gpu.name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn kernelrt_gpu_wait(gpu: Option<&Gpu>) -> i32 {
    status(|| device(gpu)?.wait())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_zeros(
    gpu: Option<&Gpu>,
    dtype: u32,
    rank: usize,
    shape: *const usize,
    array: *mut CArray,
) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe {
        give(array, || {
            let (dtype, shape) = datashape(dtype, rank, shape)?;
            export(device(gpu)?.zeros(dtype, shape)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_upload(gpu: Option<&Gpu>, host: CArray, array: *mut CArray) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe { give(array, || export(device(gpu)?.upload(host.view(&mut Vec::new())?)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_load(gpu: Option<&Gpu>, location: *const c_char, array: *mut CArray) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe { give(array, || export(device(gpu)?.share(&Location::parse(text(location)?).load()?)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_view(
    array: CArray,
    start: isize,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
    view: *mut CArray,
) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe {
        give(view, || {
            let array = resident(&array)?;
            let (dtype, shape) = datashape(array.dtype() as u32, rank, shape)?;
            let given = (!strides.is_null()).then(|| std::slice::from_raw_parts(strides, rank).to_vec());
            export(array.strided_in_bytes(start, shape, given.unwrap_or_else(|| dense_strides(dtype, shape)))?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_download(array: CArray, host: *mut CArray) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe { give(host, || CArray::owning(resident(&array)?.download()?)) }
}

/// # Safety
/// The array has not been freed.
unsafe fn resident(array: &CArray) -> Result<&Array> {
    let handle = array.handle().ok_or_else(|| error!(Argument, "the array is not on a GPU"))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { Array::from_handle(handle) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_call(
    gpu: Option<&Gpu>,
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe {
        call_through(table, kernel, args, count, options, &|kernel, args, options| {
            export_all(device(gpu)?.call(kernel, args, options)?.into_iter().map(CArray::owning))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_gpu_launch(
    gpu: Option<&Gpu>,
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    // SAFETY: as in `kernelrt_gpu_open`.
    unsafe {
        call_through(table, kernel, args, count, options, &|kernel, args, options| {
            export_all(device(gpu)?.launch(kernel, args, options)?.into_iter().map(export))
        })
    }
}

fn device(gpu: Option<&Gpu>) -> Result<&Device> {
    gpu.map(|gpu| &gpu.device).ok_or_else(|| error!(Argument, "the GPU is null"))
}

fn export(array: Array) -> Result<CArray> {
    let array = std::sync::Arc::new(array);
    CArray::on_gpu(&array.arg(true), array.clone())
}
