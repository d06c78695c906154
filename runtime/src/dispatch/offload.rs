//! A call that is matched, broadcast and checked here, and run elsewhere: by `kernelrt-gpu`.

use alloc::vec::Vec;
use core::{fmt, ptr};

use super::invoke::Numbers;
use super::nest::outer_stride;
use super::{Call, dense, overlap};
use crate::arg::Source;
use crate::memory::{Room, collect};
use crate::table::layout::SizeRecord;
use crate::{Arg, Array, DType, DefaultFloatMode, Error, Kernel, Location, Options, Result, View, spec};

pub use super::in_kernel;

/// A dense call that has passed every check.
pub struct Plan<'p> {
    pub loop_index: usize,
    /// The loop's.
    pub dtypes: &'p [DType],
    /// The outer shape.
    pub shape: Vec<usize>,
    /// The size of each core dimension.
    pub sizes: Vec<usize>,
    call: &'p Call<'p, 'p>,
}

/// An argument of a plan.
pub enum Operand<'p> {
    /// An input may still need a cast. Writing an output at some positions changes no input at the others.
    Host(&'p View<'p>),
    /// It has the loop's dtype, and its address is its handle. If it is an input, it may also be a result.
    Resident(&'p View<'p>),
    Allocate,
}

/// Gives `run` the plan of a call. A call with ragged or missing data has none.
pub fn plan<T>(
    kernel: Kernel,
    args: &[Arg],
    options: &Options,
    run: impl FnOnce(&Plan) -> Result<T>,
) -> Result<Option<T>> {
    let _mode = DefaultFloatMode::enter();
    let attempt = || {
        let (mut room, mut shape, mut dimensions) = (Room::new(), Numbers::new(), Numbers::new());
        let (mut call, mut scalars) = (Call::bind(kernel, args, options, &mut room)?, Room::new());
        if kernel.has_sums() {
            call.check_gradients()?;
        }
        if call.is_ragged() {
            return Ok(None);
        }
        call.check_residents()?;
        let (shape, dimensions) = dense::solve(&call, &mut shape, &mut dimensions)?;
        call.prepare_inputs(&mut scalars)?;
        let unsigned = |sizes: &[isize]| collect(sizes.iter().map(|&size| size as usize));
        let (shape, sizes) = (unsigned(shape)?, unsigned(&dimensions[1..])?);
        if !shape.contains(&0) {
            dense::positions(shape.iter().map(|&size| size as isize))?;
        }
        run(&Plan { loop_index: call.loop_index, dtypes: call.dtypes, shape, sizes, call: &call }).map(Some)
    };
    attempt().map_err(|error| in_kernel(kernel, error))
}

impl Plan<'_> {
    pub fn operand(&self, index: usize) -> Operand<'_> {
        match &self.call.operands[index] {
            _ if self.call.allocates(index) => Operand::Allocate,
            view if view.resident => Operand::Resident(view),
            view => Operand::Host(view),
        }
    }

    /// As [`spec::Signature::has_sums`].
    pub fn has_sums(&self) -> bool {
        self.call.kernel.has_sums()
    }

    /// The shape of a result.
    pub fn result_shape(&self, index: usize) -> impl Iterator<Item = usize> {
        let core = self.call.kernel.core(index);
        let outer = match self.has_sums().then(|| self.call.parameter_of(index).shape()) {
            Some(whole) => &whole[..whole.len() - core.len()],
            None => &self.shape,
        };
        outer.iter().copied().chain(core.iter().map(|&dimension| self.sizes[dimension as usize]))
    }

    /// The stride in bytes of an operand that was passed: along each outer dimension, which is 0 where it is
    /// broadcast, and then along its core.
    pub fn strides(&self, index: usize) -> impl Iterator<Item = isize> {
        let (call, operand, rank) = (self.call, &self.call.operands[index], self.shape.len());
        let core = (call.outer_rank_of(index)..operand.rank()).map(|dimension| operand.stride(dimension));
        (0..rank).map(move |dimension| outer_stride(call, index, dimension, rank)).chain(core)
    }
}

/// Equal for kernels that have the same shaders, wherever their tables lie, and only for those.
pub fn identity(kernel: Kernel) -> (u64, usize) {
    let header = kernel.table.header();
    (header.checksum, ptr::from_ref(kernel.record).addr() - ptr::from_ref(header).addr())
}

/// How messages name an argument.
pub fn label(kernel: Kernel, argument: usize) -> impl fmt::Display {
    kernel.label(argument)
}

/// The error for a fault, with the numbers that its message quotes.
pub fn fault(spec::Fault { kind, message, file, line, column }: &spec::Fault, details: [i64; 2]) -> Error {
    crate::library::fault_error(*kind, message, Location { file, line: *line, column: *column }, details)
}

/// Some elements of a buffer. The offset of the first and the strides count bytes.
pub struct Layout<'a> {
    pub offset: u64,
    pub dtype: DType,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

/// Refuses an output and another argument in one buffer, each with its index, if they overlap where a CPU would refuse.
pub fn check_apart(kernel: Kernel, output: (usize, Layout), other: (usize, Layout)) -> Result<()> {
    let [a, b] = [&output.1, &other.1].map(|it| {
        View::checked(ptr::without_provenance_mut(it.offset as usize), it.dtype, it.shape, Some(it.strides), 1)
    });
    overlap::check_pair(kernel, (output.0, &a?), (other.0, &b?)).map(drop)
}

/// A copy in C order, cast safely to `dtype`.
pub fn converted(view: &View, dtype: DType) -> Result<Array> {
    let _mode = DefaultFloatMode::enter();
    view.converted(dtype)
}

/// An array in a GPU's memory. Two of them overlap if they have one handle.
///
/// # Safety
/// `handle` is the address of a `kernelrt_gpu::Array` with this layout, which lives for `'a`.
pub unsafe fn resident<'a>(
    handle: *const (),
    dtype: DType,
    shape: &'a [usize],
    strides: &'a [isize],
    writable: bool,
) -> Result<Arg<'a>> {
    let mut view = View::checked(handle.cast_mut().cast(), dtype, shape, Some(strides), 1)?;
    (view.resident, view.writable) = (true, writable);
    Ok(Arg(Source::View(view)))
}

impl Call<'_, '_> {
    #[inline]
    pub(super) fn refuse_residents(&self) -> Result<()> {
        match self.operands.iter().position(|operand| operand.resident) {
            Some(index) => {
                bail!(Argument, "{} is on a GPU, and this call needs it on the host", self.kernel.label(index))
            }
            None => Ok(()),
        }
    }

    fn check_residents(&self) -> Result<()> {
        let terms = self.kernel.dimensions().iter().flat_map(|dimension| self.kernel.table.list(dimension.size));
        for (at, operand) in self.passed().filter(|(_, operand)| operand.resident) {
            let (label, own, wanted) = (self.kernel.label(at), operand.dtype, self.dtypes[at]);
            if own != wanted {
                bail!(Type, "{label} is {own} and the loop takes {wanted}, but an array on a GPU is never cast");
            }
            if terms.clone().any(|term| matches!(*term, SizeRecord::Parameter { index, .. } if index as usize == at)) {
                bail!(Argument, "{label} is on a GPU, but a size is computed from it on the host");
            }
        }
        Ok(())
    }
}
