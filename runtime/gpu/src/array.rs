//! Arrays that stay on a GPU.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use kernelrt::{Arg, DType, Result, View, offload};

use crate::Device;
use crate::host::{Strided, check_layout, dense_strides};
use crate::ledger::Health;
use crate::pool::Loan;
use crate::transfer::{Placed, dense_bytes};

/// A strided array in a GPU's memory. `&array` is an input of a call on its device, and `&mut array` is a result or an
/// `inout`.
pub struct Array {
    pub(crate) device: Device,
    pub(crate) placed: Placed,
    /// The bytes of the buffer that it and its views may reach.
    pub(crate) memory: Range<u64>,
    pub(crate) health: Health,
    /// If its buffer is the pool's.
    pub(crate) loan: Option<Arc<Loan>>,
    dtype: DType,
    shape: Vec<usize>,
    access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Writable,
    ReadOnly,
    /// Read-only, in the host's memory.
    Shared,
}

impl Device {
    pub fn zeros(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        check_layout(dtype, shape, None)?;
        Ok(self.array(self.place_zeros(dtype, shape)?, dtype, shape, Access::Writable))
    }

    /// An array for a result, all of which the kernel writes.
    pub(crate) fn empty(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        check_layout(dtype, shape, None)?;
        let loan = self.borrow(dense_bytes(dtype, shape))?;
        let placed = Placed { buffer: loan.buffer.clone(), offset: 0, strides: dense_strides(dtype, shape) };
        Ok(Array { loan: Some(loan.into()), ..self.array(placed, dtype, shape, Access::Writable) })
    }

    /// A copy in C order.
    pub fn upload<'a>(&self, array: impl Into<View<'a>>) -> Result<Array> {
        let from = dense(&array.into())?;
        // SAFETY: a view is readable.
        let placed = unsafe { self.place_copy(&from, from.dtype) }?;
        // wgpu holds a second copy of the bytes until something is submitted, which may be many uploads later.
        self.submit("upload an array", |_| {})?;
        Ok(self.array(placed, from.dtype, &from.shape, Access::Writable))
    }

    /// The array where it lies, such as in a mapped file, which it keeps alive. It is [uploaded](Device::upload) if
    /// the GPU cannot read it there, and is read-only either way.
    pub fn share(&self, array: &kernelrt_io::Array) -> Result<Array> {
        let from = dense(&array.view())?;
        let in_place = from.in_any_order().filter(|bytes| bytes.addr().is_multiple_of(from.dtype.size()));
        // SAFETY: a clone of the array keeps the same bytes alive.
        let imported = in_place.and_then(|bytes| unsafe { self.import(bytes, Box::new(array.clone())) });
        let Some((buffer, offset)) = imported else {
            return Ok(Array { access: Access::ReadOnly, ..self.upload(array.view())? });
        };
        Ok(self.array(Placed { buffer, offset, strides: from.strides }, from.dtype, &from.shape, Access::Shared))
    }

    pub(crate) fn array(&self, placed: Placed, dtype: DType, shape: &[usize], access: Access) -> Array {
        let (memory, health) = (placed.bytes(dtype, shape), Health::default());
        Array { device: self.clone(), placed, memory, health, loan: None, dtype, shape: shape.into(), access }
    }
}

impl Array {
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether the GPU reads it in the host's memory, without a copy.
    pub fn is_shared(&self) -> bool {
        self.access == Access::Shared
    }

    /// A copy on the host in C order, once the calls before it are done. It gives the failure of a call that the array
    /// came of, or else of any earlier call of this thread's, unless that has been reported.
    pub fn download(&self) -> Result<kernelrt::Array> {
        self.device.report(std::slice::from_ref(&self.health), false)?;
        let (Placed { buffer, offset, strides }, bytes) = (&self.placed, self.placed.bytes(self.dtype, &self.shape));
        let is_dense = *strides == dense_strides(self.dtype, &self.shape);
        let elements = [(bytes.end - bytes.start) as usize / self.dtype.size()];
        let mut array = kernelrt::Array::zeros(self.dtype, if is_dense { &self.shape } else { &elements })?;
        self.device.read(buffer, bytes.start, array.as_mut_bytes())?;
        if is_dense {
            return Ok(array);
        }
        let data = array.as_mut_bytes().as_mut_ptr().wrapping_add((offset - bytes.start) as usize);
        // SAFETY: the elements lie in those bytes.
        unsafe {
            Strided { data, dtype: self.dtype, shape: self.shape.clone(), strides: strides.clone() }.gather(self.dtype)
        }
    }

    /// A view of its memory.
    pub(crate) fn with_layout(&self, placed: Placed, shape: &[usize]) -> Array {
        let (device, memory, health) = (self.device.clone(), self.memory.clone(), self.health.clone());
        Array { device, placed, memory, health, loan: self.loan.clone(), shape: shape.into(), ..*self }
    }

    /// For benchmarks: starts a plain copy of an array of the same size.
    #[doc(hidden)]
    pub fn copy_from(&mut self, from: &Array) -> Result<()> {
        self.device.copy(&from.placed.buffer, 0..from.placed.buffer.size(), &self.placed.buffer)
    }

    /// For bindings, whose arrays are shared: an argument that a call may write, unless the array is read-only.
    #[doc(hidden)]
    pub fn arg(&self, writable: bool) -> Arg<'_> {
        let (handle, writable) = (std::ptr::from_ref(self).cast(), writable && self.access == Access::Writable);
        // SAFETY: the argument borrows this array.
        unsafe { offload::resident(handle, self.dtype, &self.shape, &self.placed.strides, writable) }
            .expect("the layout was checked when the array was made")
    }

    /// C can change the description that it was given.
    pub(crate) fn is_described_by(&self, view: &View) -> bool {
        let Strided { dtype, shape, strides, .. } = Strided::of(view);
        (dtype, &shape, &strides) == (self.dtype, &self.shape, &self.placed.strides)
    }

    /// The array behind an argument.
    ///
    /// # Safety
    /// The handle is that of an argument which lives for `'a`.
    pub(crate) unsafe fn from_handle<'a>(handle: *const ()) -> &'a Array {
        // SAFETY: only `arg` makes handles.
        unsafe { &*handle.cast() }
    }
}

fn dense(view: &View) -> Result<Strided> {
    if !view.axes().is_empty() {
        bail!(Argument, "an array that is ragged or has missing items cannot stay on a GPU; pass it to the call");
    }
    Ok(Strided::of(view))
}

impl<'a> From<&'a Array> for Arg<'a> {
    fn from(array: &'a Array) -> Arg<'a> {
        array.arg(false)
    }
}

impl<'a> From<&'a mut Array> for Arg<'a> {
    fn from(array: &'a mut Array) -> Arg<'a> {
        array.arg(true)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("dtype", &self.dtype).field("shape", &self.shape).finish_non_exhaustive()
    }
}
