//! A call, from arguments to loop invocations: select a loop, work out the shapes, allocate results, make inputs safe
//! to read while outputs are written, and run.

mod dense;
mod direct;
mod external;
mod found;
mod invoke;
mod mismatch;
mod nest;
pub mod offload;
mod overlap;
mod pieces;
mod ragged;
mod select;
mod sizes;
mod sums;

use alloc::vec::Vec;
use core::ptr;

pub(crate) use direct::{Plain, try_direct};

use crate::error::{counted, joined};
use crate::memory::{Room, push};
use crate::number::Number;
use crate::spec::Role;
use crate::view::check_rank;
use crate::{Arg, Array, DType, DefaultFloatMode, Error, Extent, Kernel, Options, Result, ResultShape, View};

#[inline(never)]
pub(crate) fn call(kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
    let _mode = DefaultFloatMode::enter();
    let run = || {
        let mut room = Room::new();
        let mut call = Call::bind(kernel, args, options, &mut room)?;
        call.refuse_residents()?;
        if kernel.has_sums() {
            return sums::run(&mut call);
        }
        call.find_sizes(args)?;
        call.run()
    };
    run().map_err(|error| in_kernel(kernel, error))
}

pub(crate) fn result_shapes(kernel: Kernel, args: &[Arg], options: &Options) -> Result<Vec<ResultShape>> {
    let _mode = DefaultFloatMode::enter();
    let plan = || {
        let mut room = Room::new();
        let mut call = Call::bind(kernel, args, options, &mut room)?;
        call.refuse_residents()?;
        if kernel.has_sums() {
            call.check_gradients()?;
        }
        call.find_sizes(args)?;
        if call.is_ragged() { ragged::result_shapes(&call) } else { dense::result_shapes(&call) }
    };
    plan().map_err(|error| in_kernel(kernel, error))
}

/// Room for a list with an item for each argument.
type PerArgument<T> = Room<T, 12>;

/// A size that is not known, or not the same everywhere.
const UNKNOWN: isize = -1;

/// The size of a dimension, unless it is ragged.
#[inline]
fn fixed_size(operand: &View, dimension: usize) -> Option<usize> {
    match operand.axes.get(dimension) {
        None => Some(operand.shape()[dimension]),
        Some(axis) => match axis.extent {
            Extent::Fixed(size) => Some(size),
            _ => None,
        },
    }
}

/// A call whose loop is chosen.
struct Call<'c, 'a> {
    kernel: Kernel<'a>,
    options: &'a Options<'a>,
    loop_index: usize,
    /// The loop's.
    dtypes: &'a [DType],
    /// One for each argument.
    operands: &'c mut [View<'a>],
    /// A bit for each result that the call allocates. Until it does, that operand is a placeholder.
    allocated: u32,
    /// What operands that were replaced by copies point into.
    copies: Vec<Array>,
    found: Vec<found::Found>,
}

// SAFETY: threads that share a call only read it, and write to outputs at different positions.
unsafe impl Sync for Call<'_, '_> {}

impl<'c, 'a> Call<'c, 'a> {
    fn bind(
        kernel: Kernel<'a>,
        args: &'a [Arg<'a>],
        options: &'a Options<'a>,
        room: &'c mut PerArgument<View<'a>>,
    ) -> Result<Self> {
        let arguments = kernel.arguments();
        if !(kernel.parameters()..=arguments.len()).contains(&args.len()) {
            return Err(wrong_count(kernel, args.len()));
        }
        let mut allocated = 0;
        let operands = room.try_fill(arguments.len(), |index| {
            match (args.get(index).and_then(Arg::view), arguments[index].role) {
                (Some(view), role) if role == Role::Input || view.writable => check_rank(view.rank()).map(|()| view),
                (Some(_), _) => Err(error!(Argument, "{} is written to, but is read-only", kernel.label(index))),
                (None, Role::Result) => {
                    allocated |= 1 << index;
                    Ok(View::vector(ptr::null_mut(), DType::Bool, 0))
                }
                (None, _) => Err(error!(Argument, "{} is a parameter, and cannot be allocated", kernel.label(index))),
            }
        })?;
        let loop_index = select::select(kernel, operands, allocated)?;
        let dtypes = kernel.table.list(kernel.loops()[loop_index].dtypes);
        Ok(Call { kernel, options, loop_index, dtypes, operands, allocated, copies: Vec::new(), found: Vec::new() })
    }

    #[inline]
    fn run(&mut self) -> Result<Vec<Array>> {
        if self.is_ragged() { ragged::run(self) } else { dense::run(self) }
    }

    /// The operands that the caller passed.
    #[inline]
    fn passed(&self) -> impl Iterator<Item = (usize, &View<'a>)> + Clone {
        self.operands.iter().enumerate().filter(|&(index, _)| !self.allocates(index))
    }

    #[inline]
    fn allocates(&self, index: usize) -> bool {
        self.allocated >> index & 1 == 1
    }

    #[inline]
    fn is_output(&self, index: usize) -> bool {
        self.kernel.arguments()[index].role != Role::Input
    }

    #[inline]
    fn has_ellipsis(&self, index: usize) -> bool {
        self.kernel.arguments()[index].outer != 0
    }

    #[inline]
    fn is_ragged(&self) -> bool {
        self.operands.iter().any(|operand| !operand.axes.is_empty()) || self.has_ragged_results()
    }

    /// Roughly the operations for one outer position, whose largest core has this many elements.
    #[inline]
    fn work(&self, elements: usize) -> usize {
        self.kernel.work(self.loop_index, elements)
    }

    /// Gives each result that the call allocates its array.
    #[inline]
    fn allocate_results(&mut self, mut allocate: impl FnMut(&Self, usize) -> Result<Array>) -> Result<Vec<Array>> {
        let mut results = Vec::new();
        for index in bits(self.allocated) {
            let array = allocate(self, index)?;
            // SAFETY: the caller keeps the results until the loops have run.
            self.operands[index] = unsafe { array.detached_view() };
            push(&mut results, array)?;
        }
        Ok(results)
    }

    /// Converts literals and scalars ahead of time, and copies the inputs that writing an output could change. The
    /// other casts go through buffers as the loop runs. `scalars` must outlive that.
    fn prepare_inputs(&mut self, scalars: &mut PerArgument<[u64; 2]>) -> Result<()> {
        let stale = overlap::inputs_to_copy(self)?;
        let differs = |index: usize| self.operands[index].dtype != self.dtypes[index];
        let pending = (0..self.kernel.parameters()).fold(stale, |set, index| set | u32::from(differs(index)) << index);
        if pending == 0 {
            return Ok(());
        }
        let scalars = scalars.fill(self.kernel.parameters(), |_| [0; 2])?.as_mut_ptr();
        for index in bits(pending) {
            let (operand, dtype) = (&mut self.operands[index], self.dtypes[index]);
            if operand.resident {
                continue;
            } else if operand.rank() == 0 {
                // SAFETY: the operand has one element, and there is a scalar of room for each parameter.
                unsafe {
                    let scalar = scalars.add(index).cast();
                    Number::read(operand.dtype, operand.data).write(dtype, scalar);
                    *operand = View::dense(scalar, dtype, &[], 1);
                }
            } else if operand.weak || stale >> index & 1 == 1 {
                self.replace_by_copy(index)?;
            }
        }
        Ok(())
    }

    /// The copy has the loop's dtype.
    fn replace_by_copy(&mut self, index: usize) -> Result<()> {
        let operand = &mut self.operands[index];
        let (copy, axes) = (operand.converted(self.dtypes[index])?, operand.axes);
        // SAFETY: the call keeps its copies.
        *operand = unsafe { copy.detached_view() };
        operand.axes = axes;
        push(&mut self.copies, copy)
    }
}

/// The indices of the bits that are set.
#[inline]
fn bits(mut set: u32) -> impl Iterator<Item = usize> + Clone {
    core::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
}

#[cold]
pub(crate) fn wrong_count(kernel: Kernel, count: usize) -> Error {
    let names = joined((0..kernel.parameters()).map(|index| kernel.label(index)), ", ");
    let parameters = counted(kernel.parameters(), "parameter");
    let results = counted(kernel.arguments().len() - kernel.parameters(), "result");
    error!(Argument, "it has {parameters} ({names}) and {results}, but got {}", counted(count, "argument"))
}

/// Says whose call failed, unless the error has a place in the source.
#[cold]
pub fn in_kernel(kernel: Kernel, error: Error) -> Error {
    if error.location().is_some() {
        error
    } else {
        Error::new(error.kind(), format_args!("{}: {error}", kernel.name()))
    }
}
