//! `kernelrt_array`, to and from views and arrays.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_void;
use core::{ptr, slice};

use super::axis::{self, CAxis};
use super::checked_size;
use crate::arg::Source;
use crate::dispatch::Plain;
use crate::memory::{boxed, collect, reserve};
use crate::spec::MAX_RANK;
use crate::{Arg, Array, Axis, DType, Result, ResultShape, View};

pub(super) const READ_ONLY: u32 = 1;
const LITERAL: u32 = 2;
const NUMBER: u32 = 4;
const NEW: u32 = 8;
const ON_GPU: u32 = 16;

/// `kernelrt_array`
#[repr(C)]
pub struct CArray {
    size: usize,
    data: *mut c_void,
    dtype: u32,
    pub(super) flags: u32,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
    length: usize,
    axes: *const CAxis,
    axis_count: usize,
    owner: *mut Owner,
    number: [u64; 2],
}

/// The start of an allocation that knows how to free itself, so that any copy of the runtime can free it.
#[repr(C)]
struct Owner {
    free: unsafe extern "C" fn(*mut Owner),
}

#[repr(C)]
struct Owning<T> {
    owner: Owner,
    value: T,
    shape: Vec<usize>,
    strides: Vec<isize>,
    axes: Vec<CAxis>,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kernelrt_free(array: *mut CArray) {
    // SAFETY: the caller passes null or an array, whose owner came from `keeping`.
    unsafe {
        if let Some(array) = array.as_mut().filter(|array| array.is_owner()) {
            ((*array.owner).free)(array.owner);
            CArray::empty().store(array);
        }
    }
}

impl CArray {
    pub fn empty() -> CArray {
        CArray {
            size: size_of::<CArray>(),
            data: ptr::null_mut(),
            dtype: 0,
            flags: 0,
            rank: 1,
            shape: ptr::null(),
            strides: ptr::null(),
            length: 0,
            axes: ptr::null(),
            axis_count: 0,
            owner: ptr::null_mut(),
            number: [0; 2],
        }
    }

    pub fn owning(array: Array) -> Result<CArray> {
        // SAFETY: the result keeps the array.
        CArray::keeping(&unsafe { array.detached_view() }, array)
    }

    /// Describes `view`, and keeps `value`, which its elements and the buffers of its axes live as long as.
    pub fn keeping<T>(view: &View, value: T) -> Result<CArray> {
        unsafe extern "C" fn free<T>(owner: *mut Owner) {
            // SAFETY: the owner is the first field of the box below.
            drop(unsafe { Box::from_raw(owner.cast::<Owning<T>>()) });
        }
        let rank = view.shape().len();
        let strides = collect((0..rank).map(|dimension| view.stride(dimension)))?;
        let (shape, axes) = (collect(view.shape().iter().copied())?, collect(view.axes.iter().map(CAxis::of))?);
        let described = CArray {
            data: view.data.cast(),
            dtype: view.dtype as u32,
            flags: if view.writable { 0 } else { READ_ONLY },
            rank,
            shape: shape.as_ptr(),
            strides: if view.has_no_strides() { ptr::null() } else { strides.as_ptr() },
            length: view.len,
            axes: if axes.is_empty() { ptr::null() } else { axes.as_ptr() },
            axis_count: axes.len(),
            ..CArray::empty()
        };
        let owning = boxed(Owning { owner: Owner { free: free::<T> }, value, shape, strides, axes })?;
        Ok(CArray { owner: Box::into_raw(owning).cast(), ..described })
    }

    /// Describes an argument that is on a GPU, and keeps `value`, which its handle lives as long as.
    pub fn on_gpu<T>(arg: &Arg, value: T) -> Result<CArray> {
        let view = arg.view().filter(|view| view.resident).expect("the argument is on a GPU");
        CArray::keeping(&view, value).map(|array| CArray { flags: array.flags | ON_GPU, ..array })
    }

    /// The handle of an array that is on a GPU.
    pub fn handle(&self) -> Option<*const ()> {
        (self.flags & ON_GPU != 0 && self.is_owner()).then_some(self.data.cast())
    }

    pub(super) fn describing(result: ResultShape) -> Result<CArray> {
        let mut view = View::checked(ptr::null_mut(), result.dtype, &result.shape, None, 1)?;
        view.writable = true;
        CArray::keeping(&view, ())
    }

    pub(super) fn is_owner(&self) -> bool {
        !self.owner.is_null()
    }

    /// Copies this over an array that C made, which keeps its size.
    pub(super) unsafe fn store(self, receiver: *mut CArray) {
        // SAFETY: the caller passes an array of at least our size.
        unsafe { receiver.write(CArray { size: (*receiver).size, ..self }) }
    }

    /// Where a `kernelrt_new` result goes.
    #[inline]
    pub(super) fn receiver(&self) -> Option<*mut CArray> {
        (self.flags & NEW != 0).then_some(self.data.cast())
    }

    #[inline(always)]
    pub(super) unsafe fn plain(&self) -> Option<Plain<'_>> {
        let dtype = *DType::ALL.get(self.dtype as usize)?;
        if self.flags == NUMBER {
            return Some(Plain::number(dtype, &self.number));
        }
        if self.flags & !READ_ONLY != 0 || self.data.is_null() || self.axis_count != 0 {
            return None;
        }
        // SAFETY: the caller passes an array as the header describes it.
        unsafe {
            let plain = Plain::array(self.data.cast(), dtype, self.shape()?, self.flags == 0);
            if self.strides.is_null() {
                Some(plain)
            } else {
                plain.with_strides(|dimension| *self.strides.add(dimension))
            }
        }
    }

    pub(super) unsafe fn source<'a>(&'a self, axes: &mut Vec<Vec<Axis<'a>>>) -> Result<Source<'a>> {
        // SAFETY: the fields are as the header describes them.
        unsafe {
            if self.handle().is_some() {
                let view = self.view_with(self.flags & READ_ONLY, axes);
                return view.map(|mut view| {
                    view.resident = true;
                    Source::View(view)
                });
            }
            if self.flags & (NEW | NUMBER) == 0 {
                return self.view(axes).map(Source::View);
            }
            match self.receiver() {
                None => Ok(Source::Number(self.checked_dtype()?, self.number)),
                Some(receiver) if receiver.is_null() => Err(error!(Argument, "kernelrt_new was given null")),
                Some(receiver) => checked_size(receiver, "kernelrt_array").map(|_| Source::Allocate),
            }
        }
    }

    /// The view borrows its axes from a list that is added to `axes`, which must outlive it.
    pub unsafe fn view<'a>(&'a self, axes: &mut Vec<Vec<Axis<'a>>>) -> Result<View<'a>> {
        if self.handle().is_some() {
            bail!(Argument, "it is on a GPU, and this function needs it on the host");
        }
        // SAFETY: the caller's promise.
        unsafe { self.view_with(self.flags, axes) }
    }

    unsafe fn view_with<'a>(&'a self, flags: u32, axes: &mut Vec<Vec<Axis<'a>>>) -> Result<View<'a>> {
        let dtype = self.checked_dtype()?;
        if flags & !(READ_ONLY | LITERAL) != 0 {
            bail!(Argument, "the flags {flags:#x} are not those of an array");
        }
        // SAFETY: the fields are as the header describes them.
        let Some(shape) = (unsafe { self.shape() }) else {
            bail!(Argument, "its shape is null, or its rank {} is past the limit of {MAX_RANK}", self.rank);
        };
        // SAFETY: as above.
        let strides = (!self.strides.is_null()).then(|| unsafe { slice::from_raw_parts(self.strides, self.rank) });
        let mut view = View::checked(self.data.cast(), dtype, shape, strides, 1)?;
        if self.data.is_null() && view.len > 0 {
            bail!(Argument, "its data is null");
        }
        (view.writable, view.weak) = (flags == 0, flags & LITERAL != 0);
        if self.axis_count == 0 {
            return Ok(view);
        }
        // SAFETY: as above.
        view.with_axes(unsafe { axis::translate_all(self.axes, self.axis_count, axes)? })
    }

    #[inline]
    fn checked_dtype(&self) -> Result<DType> {
        let dtype = DType::ALL.get(self.dtype as usize).copied();
        dtype.ok_or_else(|| error!(Argument, "{} is not a kernelrt_dtype", self.dtype))
    }

    #[inline(always)]
    unsafe fn shape(&self) -> Option<&[usize]> {
        match (self.rank, self.shape.is_null()) {
            (0, _) => Some(&[]),
            (1, true) => Some(slice::from_ref(&self.length)),
            // SAFETY: a shape has `rank` items.
            (rank @ ..=MAX_RANK, false) => Some(unsafe { slice::from_raw_parts(self.shape, rank) }),
            _ => None,
        }
    }
}

/// Collects arrays for C, or frees them all if one of them fails.
pub fn export_all(arrays: impl Iterator<Item = Result<CArray>>) -> Result<Vec<CArray>> {
    let mut exported = Vec::new();
    let outcome = reserve(&mut exported, arrays.size_hint().1.unwrap_or(0))
        .and_then(|()| arrays.into_iter().try_for_each(|array| array.map(|array| exported.push(array))));
    if outcome.is_err() {
        // SAFETY: they were just made, and nothing else has them.
        exported.iter_mut().for_each(|array| unsafe { kernelrt_free(array) });
    }
    outcome.map(|()| exported)
}
