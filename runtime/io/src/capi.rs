//! The C API. `include/kernelrt_io.h` documents it, and what each function asks of its caller.
#![allow(clippy::missing_safety_doc)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::ptr::null_mut;
use std::sync::Arc;

use kernelrt::capi::{CArray, kernelrt_free, status};
use kernelrt::spec::MAX_RANK;
use kernelrt::{DType, Error, ErrorKind, Result, View};

use crate::bytes::Bytes;
use crate::{Array, ArrowArray, ArrowSchema, AtomicFile, Location, Segment, Source, Writer, arrow_c};

type Fetch = unsafe extern "C" fn(context: *mut c_void, offset: u64, buffer: *mut u8, length: usize) -> c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_load(location: *const c_char, array: *mut CArray) -> i32 {
    // SAFETY: the header asks the same of the caller, here and in every function below.
    unsafe { give(array, || read_only(Location::parse(text(location)?).load()?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_load_memory(
    bytes: *const u8,
    size: usize,
    name: *const c_char,
    array: *mut CArray,
) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    unsafe {
        give(array, || {
            require(size == 0 || !bytes.is_null(), "the bytes are null")?;
            load(Source::resident("the bytes".into(), Bytes::from_raw(bytes, size, Arc::new(()))), name)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_load_ranges(
    fetch: Option<Fetch>,
    context: *mut c_void,
    size: u64,
    name: *const c_char,
    array: *mut CArray,
) -> i32 {
    let context = context.expose_provenance();
    // SAFETY: as in `kernelrt_load`. The source is used only on this thread, and is gone when this returns.
    unsafe {
        give(array, || {
            let fetch = fetch.ok_or_else(|| wrong("the function is null"))?;
            let source = Source::ranges("the file", size, move |offset, buffer| {
                match fetch(std::ptr::with_exposed_provenance_mut(context), offset, buffer.as_mut_ptr(), buffer.len()) {
                    0 => Ok(()),
                    code => Err(io::Error::other(format!("the host's function returned {code}"))),
                }
            });
            load(source, name)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_save(location: *const c_char, array: CArray) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    status(|| unsafe { Ok(Location::parse(text(location)?).save(array.view(&mut Vec::new())?)?) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_output_create(
    location: *const c_char,
    dtype: u32,
    rank: usize,
    shape: *const usize,
    output: *mut *mut Writer,
    array: *mut CArray,
) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    unsafe {
        give(array, || {
            require(!output.is_null(), "the output is null")?;
            output.write(null_mut());
            let (dtype, shape) = datashape(dtype, rank, shape)?;
            let mut writer = Writer::create(&Location::parse(text(location)?), dtype, shape)?;
            let pages = CArray::keeping(&writer.view_mut(), ())?;
            output.write(Box::into_raw(Box::new(writer)));
            Ok(pages)
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn kernelrt_output_commit(output: Option<Box<Writer>>) -> i32 {
    status(|| Ok(AtomicFile::commit([output.ok_or_else(|| wrong("the output is null"))?.finish()])?))
}

#[unsafe(no_mangle)]
extern "C" fn kernelrt_output_discard(_: Option<Box<Writer>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_shm_create(
    name: *const c_char,
    dtype: u32,
    rank: usize,
    shape: *const usize,
    array: *mut CArray,
) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    unsafe {
        give(array, || {
            let (dtype, shape) = datashape(dtype, rank, shape)?;
            writable(Segment::create(text(name)?, dtype, shape)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_shm_attach(name: *const c_char, array: *mut CArray) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    unsafe { give(array, || writable(Segment::attach(text(name)?)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_shm_unlink(name: *const c_char) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    status(|| Ok(Segment::unlink(unsafe { text(name) }?)?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_from_arrow(
    schema: Option<&ArrowSchema>,
    source: Option<&mut ArrowArray>,
    array: *mut CArray,
) -> i32 {
    let source = source.map(std::mem::take);
    // SAFETY: as in `kernelrt_load`.
    unsafe {
        give(array, || {
            let (schema, source) = schema.zip(source).ok_or_else(|| wrong("the schema or the source is null"))?;
            read_only(Array::from_arrow(schema, source)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernelrt_to_arrow(array: *mut CArray, schema: *mut ArrowSchema, target: *mut ArrowArray) -> i32 {
    // SAFETY: as in `kernelrt_load`.
    status(|| unsafe {
        require(!array.is_null(), "the array is null")?;
        let taken = Arc::new(Taken(array.replace(CArray::empty())));
        require(!schema.is_null() && !target.is_null(), "the schema or the target is null")?;
        let exported = arrow_c::export(taken.0.view(&mut Vec::new())?, taken.clone())?;
        schema.write(exported.0);
        target.write(exported.1);
        Ok(())
    })
}

/// An array whose owner is now ours to free.
struct Taken(CArray);

// SAFETY: what an array owns may be freed on any thread.
unsafe impl Send for Taken {}
// SAFETY: nothing is changed through a shared reference.
unsafe impl Sync for Taken {}

impl Drop for Taken {
    fn drop(&mut self) {
        // SAFETY: it came from C as a valid array.
        unsafe { kernelrt_free(&mut self.0) }
    }
}

/// Stores the array that `make` gives, or an empty one.
pub unsafe fn give(receiver: *mut CArray, make: impl FnOnce() -> Result<CArray>) -> i32 {
    status(|| {
        require(!receiver.is_null(), "the array is null")?;
        // SAFETY: the caller passes room for an array.
        unsafe {
            receiver.write(CArray::empty());
            make().map(|array| receiver.write(array))
        }
    })
}

unsafe fn load(source: Source, name: *const c_char) -> Result<CArray> {
    // SAFETY: the caller passes null or a string.
    read_only(source.load((!name.is_null()).then(|| unsafe { text(name) }).transpose()?)?)
}

fn read_only(array: Array) -> Result<CArray> {
    CArray::keeping(&array.view(), array.clone())
}

fn writable(mut segment: Segment) -> Result<CArray> {
    // SAFETY: the view points into the segment's mapping and heap, which stay where they are when it moves.
    let view = unsafe { std::mem::transmute::<View, View<'static>>(*segment.view_mut()) };
    CArray::keeping(&view, segment)
}

pub unsafe fn datashape<'a>(dtype: u32, rank: usize, shape: *const usize) -> Result<(DType, &'a [usize])> {
    let dtype = *DType::ALL.get(dtype as usize).ok_or_else(|| wrong("the dtype is not a kernelrt_dtype"))?;
    require(rank <= MAX_RANK && (rank == 0 || !shape.is_null()), "the rank is too large, or the shape is null")?;
    // SAFETY: the caller passes `rank` sizes.
    Ok((dtype, if rank == 0 { &[] } else { unsafe { std::slice::from_raw_parts(shape, rank) } }))
}

pub unsafe fn text<'a>(string: *const c_char) -> Result<&'a str> {
    require(!string.is_null(), "a name is null")?;
    // SAFETY: the caller passes a string.
    unsafe { CStr::from_ptr(string) }.to_str().map_err(|_| wrong("a name is not UTF-8"))
}

pub fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(wrong(otherwise)) }
}

fn wrong(message: &str) -> Error {
    Error::new(ErrorKind::Argument, format_args!("{message}"))
}
