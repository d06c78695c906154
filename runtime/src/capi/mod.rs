//! The C API. `include/kernelrt.h` documents it, and what each function asks of its caller.
#![allow(clippy::missing_safety_doc)]

mod array;
mod dlpack;
mod status;

use std::ffi::{CStr, c_char};
use std::ptr;

pub use array::{CArray, CAxis};
pub use status::status;

use crate::arg::Source;
use crate::dispatch::in_kernel;
use crate::memory::{Room, push};
use crate::{Arg, Backend, DType, Error, Kernel, Library, Options, Result};

/// `kernelrt_options`
#[repr(C)]
pub struct COptions {
    size: usize,
    backend: u32,
    threads: u32,
    size_names: *const *const c_char,
    size_values: *const usize,
    size_count: usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_call(
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    let call = |kernel: Kernel, args: &[Arg], options: &Options| {
        let results = kernel.call_with(args, options)?;
        if results.is_empty() { Ok(Vec::new()) } else { array::export_all(results.into_iter().map(CArray::owning)) }
    };
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe { with_call(table, kernel, args, count, options, call) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_result_shapes(
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    let plan = |kernel: Kernel, args: &[Arg], options: &Options| {
        let results = kernel.result_shapes(args, options)?.into_iter().zip(&args[kernel.parameters()..]);
        let new = results.filter(|(_, arg)| matches!(arg.0, Source::Allocate));
        array::export_all(new.map(|(result, _)| CArray::describing(result)))
    };
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe { with_call(table, kernel, args, count, options, plan) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_kernel_name(table: *const u8, index: usize) -> *const c_char {
    table_text(|| {
        // SAFETY: the caller passes a table.
        let library = unsafe { Library::linked(table)? };
        let kernel = library.kernels().nth(index);
        kernel.map(|kernel| kernel.name()).ok_or_else(|| error!(NotFound, "`{}` has no kernel {index}", library.name()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_signature(table: *const u8, kernel: *const c_char, index: usize) -> *const c_char {
    table_text(|| {
        // SAFETY: the caller passes a table and a string.
        let kernel = unsafe { find(table, kernel)? };
        kernel.signatures().nth(index).ok_or_else(|| error!(NotFound, "`{}` has no loop {index}", kernel.name()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn kernelrt_dtype_size(dtype: u32) -> usize {
    DType::ALL.get(dtype as usize).map_or(0, |dtype| dtype.size())
}

/// Text in a table is followed by a NUL.
fn table_text<'a>(find: impl FnOnce() -> Result<&'a str>) -> *const c_char {
    let mut text = ptr::null();
    status(|| find().map(|found| text = found.as_ptr().cast()));
    text
}

#[inline]
unsafe fn find<'a>(table: *const u8, name: *const c_char) -> Result<Kernel<'a>> {
    if name.is_null() {
        bail!(Argument, "the kernel's name is null");
    }
    // SAFETY: the caller passes a table and a string.
    let (library, name) = unsafe { (Library::linked(table)?, CStr::from_ptr(name)) };
    library.find(name.to_bytes()).ok_or_else(|| library.not_found(name.to_str().unwrap_or("(not UTF-8)")))
}

/// Translates the arguments for `call`, and stores the arrays that it gives in the `kernelrt_new` results.
#[inline(always)]
unsafe fn with_call(
    table: *const u8,
    name: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
    call: impl FnOnce(Kernel, &[Arg], &Options) -> Result<Vec<CArray>>,
) -> Result<()> {
    // SAFETY: every pointer is null or as the header describes it.
    unsafe {
        let kernel = find(table, name)?;
        if count != kernel.arguments().len() {
            return Err(in_kernel(kernel, crate::dispatch::wrong_count(kernel, count)));
        }
        let args = sized_list(args, count, "kernelrt_array")?;
        let (mut sources, mut axes, mut sizes) = (Room::<_, 12>::new(), Vec::new(), Vec::new());
        let sources = sources.try_fill(count, |index| {
            args(index).source(&mut axes).map_err(|error| in_argument(kernel, index, error))
        })?;
        let options = options.as_ref().map_or(Ok(Options::new()), |options| options.translate(&mut sizes))?;
        let results = call(kernel, Arg::from_sources(sources), &options)?;
        for (result, receiver) in results.into_iter().zip((0..count).filter_map(|index| args(index).receiver())) {
            result.store(receiver);
        }
    }
    Ok(())
}

#[cold]
fn in_argument(kernel: Kernel, index: usize, error: Error) -> Error {
    in_kernel(kernel, Error::new(error.kind(), format_args!("{}: {error}", kernel.label(index))))
}

/// Indexes a C array of structs that begin with their size, which a newer header may have made larger.
#[inline]
unsafe fn sized_list<'a, T: 'a>(
    first: *const T,
    count: usize,
    name: &str,
) -> Result<impl Fn(usize) -> &'a T + use<'a, T>> {
    if count > 0 && first.is_null() {
        bail!(Argument, "a list of {name} is null");
    }
    // SAFETY: the caller passes `count` structs.
    let stride = if count == 0 { 0 } else { unsafe { checked_size(first, name)? } };
    // SAFETY: as above, and its users keep to indices below `count`.
    Ok(move |index: usize| unsafe { &*first.byte_add(index * stride) })
}

/// The size that a struct begins with.
#[inline]
unsafe fn checked_size<T>(item: *const T, name: &str) -> Result<usize> {
    // SAFETY: the caller passes a struct.
    let size = unsafe { item.cast::<usize>().read() };
    if !(size_of::<T>()..=4096).contains(&size) || !size.is_multiple_of(align_of::<T>()) {
        bail!(Argument, "a {name} begins with the size {size}: make it with the functions of kernelrt.h");
    }
    Ok(size)
}

impl COptions {
    unsafe fn translate<'a>(&self, sizes: &'a mut Vec<(&'a str, usize)>) -> Result<Options<'a>> {
        // SAFETY: the fields are as the header describes them.
        unsafe {
            checked_size(self, "kernelrt_options")?;
            for index in 0..self.size_count {
                if self.size_names.is_null() || self.size_values.is_null() || (*self.size_names.add(index)).is_null() {
                    bail!(Argument, "the options have a null in their sizes");
                }
                let Ok(name) = CStr::from_ptr(*self.size_names.add(index)).to_str() else {
                    bail!(Argument, "the name of size {index} in the options is not UTF-8");
                };
                push(sizes, (name, *self.size_values.add(index)))?;
            }
        }
        let options = Options::new().threads(self.threads as usize).sizes(sizes);
        match (self.backend as usize).checked_sub(1).map(|index| Backend::ALL.get(index)) {
            None => Ok(options),
            Some(Some(&backend)) => Ok(options.backend(backend)),
            Some(None) => Err(error!(Backend, "{} is not a kernelrt_backend", self.backend)),
        }
    }
}
