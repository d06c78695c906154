//! The C API. `include/kernelrt.h` documents it, and what each function asks of its caller.
#![allow(clippy::missing_safety_doc)]

mod array;
mod axis;
mod dlpack;
mod status;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::marker::PhantomData;
use core::ptr;

pub use array::{CArray, export_all, kernelrt_free};
pub use status::status;

use crate::arg::Source;
use crate::dispatch::{self, in_kernel, try_direct};
use crate::memory::{Room, boxed, push};
use crate::{Arg, Backend, DType, Error, Kernel, Library, Options, Result, Workspace};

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

/// What `kernelrt_options` has had at its end since the first release.
#[repr(C)]
struct GrownOptions {
    first: COptions,
    workspace: *const Workspace,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_workspace_new(workspace: *mut *mut Workspace) -> i32 {
    status(|| {
        // SAFETY: the caller passes null, or room for a pointer.
        let Some(place) = (unsafe { workspace.as_mut() }) else { bail!(Argument, "the place for a workspace is null") };
        *place = ptr::null_mut();
        *place = Box::into_raw(boxed(Workspace::new())?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_workspace_free(workspace: *mut Workspace) {
    if !workspace.is_null() {
        // SAFETY: the caller passes what `kernelrt_workspace_new` gave, once no call uses it.
        drop(unsafe { Box::from_raw(workspace) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_call(
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe {
        let (kernel, mut sizes) = (find(table, kernel)?, Vec::new());
        let (args, options) = (SizedList::new(args, count, "kernelrt_array")?, translate(options, &mut sizes)?);
        try_direct(kernel, count, |index| args.get(index).plain(), &options).unwrap_or_else(|| {
            with_args(kernel, args, &|args| {
                array::export_all(dispatch::call(kernel, args, &options)?.into_iter().map(CArray::owning))
            })
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_result_shapes(
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
) -> i32 {
    // SAFETY: the header asks the same of the caller.
    unsafe {
        call_through(table, kernel, args, count, options, &|kernel, args, options| {
            let results = kernel.result_shapes(args, options)?.into_iter().zip(&args[kernel.parameters()..]);
            let new = results.filter(|(_, arg)| matches!(arg.0, Source::Allocate));
            array::export_all(new.map(|(result, _)| CArray::describing(result)))
        })
    }
}

/// Gives the arrays for a call's `kernelrt_new` results.
pub type Caller<'a> = &'a dyn Fn(Kernel, &[Arg], &Options) -> Result<Vec<CArray>>;

/// The body of a C function with the parameters of `kernelrt_call`.
pub unsafe fn call_through(
    table: *const u8,
    kernel: *const c_char,
    args: *const CArray,
    count: usize,
    options: *const COptions,
    call: Caller,
) -> i32 {
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe {
        let (kernel, mut sizes) = (find(table, kernel)?, Vec::new());
        let (args, options) = (SizedList::new(args, count, "kernelrt_array")?, translate(options, &mut sizes)?);
        with_args(kernel, args, &|args| call(kernel, args, &options))
    })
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
#[inline(never)]
unsafe fn with_args(
    kernel: Kernel,
    args: SizedList<CArray>,
    call: &dyn Fn(&[Arg]) -> Result<Vec<CArray>>,
) -> Result<()> {
    if args.len != kernel.arguments().len() {
        return Err(in_kernel(kernel, dispatch::wrong_count(kernel, args.len)));
    }
    let (mut sources, mut axes) = (Room::<_, 12>::new(), Vec::new());
    // SAFETY: every array is as the header describes it.
    unsafe {
        let source = |index| args.get(index).source(&mut axes).map_err(|error| in_argument(kernel, index, error));
        let results = call(Arg::from_sources(sources.try_fill(args.len, source)?))?;
        let receivers = (0..args.len).filter_map(|index| args.get(index).receiver());
        results.into_iter().zip(receivers).for_each(|(result, receiver)| result.store(receiver));
    }
    Ok(())
}

#[cold]
fn in_argument(kernel: Kernel, index: usize, error: Error) -> Error {
    in_kernel(kernel, Error::new(error.kind(), format_args!("{}: {error}", kernel.label(index))))
}

/// A C array of structs that begin with their size, which a newer header may have made larger.
struct SizedList<'a, T> {
    first: *const T,
    stride: usize,
    len: usize,
    lifetime: PhantomData<&'a T>,
}

impl<'a, T> SizedList<'a, T> {
    #[inline]
    unsafe fn new(first: *const T, len: usize, name: &str) -> Result<Self> {
        if len > 0 && first.is_null() {
            bail!(Argument, "a list of {name} is null");
        }
        // SAFETY: the caller passes `len` structs.
        let stride = if len == 0 { 0 } else { unsafe { checked_size(first, name)? } };
        Ok(SizedList { first, stride, len, lifetime: PhantomData })
    }

    #[inline]
    fn get(&self, index: usize) -> &'a T {
        assert!(index < self.len);
        // SAFETY: `new` has its caller's word for the list.
        unsafe { &*self.first.byte_add(index * self.stride) }
    }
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

#[inline]
unsafe fn translate<'a>(options: *const COptions, sizes: &'a mut Vec<(&'a str, usize)>) -> Result<Options<'a>> {
    // SAFETY: the caller passes null or options.
    unsafe {
        let Some(first) = options.as_ref() else { return Ok(Options::new()) };
        let mut translated = first.translate(sizes)?;
        if first.size >= size_of::<GrownOptions>() {
            translated.workspace = (*options.cast::<GrownOptions>()).workspace.as_ref();
        }
        Ok(translated)
    }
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
