//! A shortcut for small calls where no rule has anything to decide: arrays in C order, of one outer shape and the
//! loop's own dtypes, apart in memory, with every result passed. It declines all else, errors included.

use core::mem::MaybeUninit;

use crate::context::Host;
use crate::number::Number;
use crate::spec::Role;
use crate::table::layout::{LoopRecord, SizeRecord};
use crate::{DType, DefaultFloatMode, Kernel, Options, Result, pool};

/// The most arguments, and the most core steps.
const LIMIT: usize = 8;

/// An array in C order, or a number.
#[derive(Clone, Copy)]
pub(crate) struct Plain<'a> {
    data: *mut u8,
    shape: &'a [usize],
    dtype: DType,
    writable: bool,
    is_number: bool,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub fn array(data: *mut u8, dtype: DType, shape: &'a [usize], writable: bool) -> Plain<'a> {
        Plain { data, shape, dtype, writable, is_number: false }
    }

    /// None unless the strides, in bytes, are those that it would have anyway.
    #[inline(always)]
    pub fn with_strides(self, stride: impl Fn(usize) -> isize) -> Option<Plain<'a>> {
        let mut dimensions = self.shape.iter().enumerate().rev();
        let packed = dimensions.try_fold(self.dtype.size() as isize, |packed, (dimension, &size)| {
            (size == 1 || stride(dimension) == packed).then(|| packed.wrapping_mul(size as isize))
        });
        packed.map(|_| self)
    }

    #[inline(always)]
    pub fn number(dtype: DType, bits: &'a [u64; 2]) -> Plain<'a> {
        Plain { data: bits.as_ptr().cast_mut().cast(), shape: &[], dtype, writable: false, is_number: true }
    }
}

/// Makes the call, or gives None having done nothing.
#[inline(always)]
pub(crate) fn try_direct<'a>(
    kernel: Kernel,
    count: usize,
    plain: impl Fn(usize) -> Option<Plain<'a>>,
    options: &Options,
) -> Option<Result<()>> {
    let is_small = count <= LIMIT && kernel.record.core_steps as usize <= LIMIT && kernel.dimensions().len() <= LIMIT;
    if count != kernel.arguments().len() || !is_small || options.interpreter.is_some() || !options.sizes.is_empty() {
        return None;
    }
    if kernel.has_sums() {
        return None;
    }
    let mut args = [MaybeUninit::uninit(); LIMIT];
    for (index, arg) in args[..count].iter_mut().enumerate() {
        arg.write(plain(index)?);
    }
    // SAFETY: they were just written.
    run(kernel, unsafe { args[..count].assume_init_ref() }, options)
}

fn run(kernel: Kernel, args: &[Plain], options: &Options) -> Option<Result<()>> {
    let _mode = DefaultFloatMode::enter();
    let (loop_index, record) = only_loop(kernel, args)?;
    let (mut pointers, mut numbers) = ([MaybeUninit::uninit(); LIMIT], [MaybeUninit::<[u64; 2]>::uninit(); LIMIT]);
    let (mut dimensions, mut steps, mut ends) = ([-1; 1 + LIMIT], [MaybeUninit::uninit(); 2 * LIMIT], [0; LIMIT]);
    let (mut shape, mut positions, mut largest_core, mut next_step): (&[usize], _, _, _) = (&[], 1isize, 1, args.len());
    let (arguments, dtypes) = (&kernel.arguments()[..args.len()], &kernel.table.list(record.dtypes)[..args.len()]);
    let mut may_stretch = true;
    for (index, arg) in args.iter().enumerate() {
        let (argument, dtype) = (&arguments[index], dtypes[index]);
        let core = kernel.table.list(argument.core);
        let (outer, inner) = arg.shape.split_at_checked(arg.shape.len().checked_sub(core.len())?)?;
        let mut elements = 1isize;
        for (axis, (&dimension, &size)) in core.iter().zip(inner).enumerate().rev() {
            let (known, size) = (&mut dimensions[1 + dimension as usize], isize::try_from(size).ok()?);
            if *known != -1 && *known != size || size == 0 {
                return None;
            }
            *known = size;
            steps[next_step + axis].write(elements.wrapping_mul(dtype.size() as isize));
            elements = elements.checked_mul(size)?;
        }
        (next_step, largest_core) = (next_step + core.len(), largest_core.max(elements));
        let mut bytes = elements.checked_mul(dtype.size() as isize)?;
        steps[index].write(if outer.is_empty() { 0 } else { bytes });
        if outer.is_empty() {
            may_stretch &= argument.outer == 0 || argument.role == Role::Input && kernel.ellipsis_name().is_none();
        } else {
            if shape.is_empty() {
                positions = outer.iter().try_fold(1isize, |count, &size| count.checked_mul(size.try_into().ok()?))?;
                shape = outer;
            }
            if argument.outer == 0 || outer.len() != shape.len() || outer.iter().zip(shape).any(|(a, b)| a != b) {
                return None;
            }
            bytes = bytes.checked_mul(positions)?;
        }
        ends[index] = arg.data.addr().wrapping_add(bytes as usize);
        let pointer = pointers[index].write(arg.data);
        if arg.dtype != dtype {
            *pointer = numbers[index].as_mut_ptr().cast();
            // SAFETY: only a number's dtype can differ from the loop's, and there is room for one.
            unsafe { convert(arg, dtype, *pointer)? };
        }
    }
    if positions == 0 || !(may_stretch || shape.is_empty()) || !has_constant_sizes(kernel, &dimensions[1..]) {
        return None;
    }
    for (index, output) in args.iter().enumerate().filter(|&(index, _)| arguments[index].role != Role::Input) {
        let collides = |(other, arg): (usize, &Plain)| {
            let in_place = || {
                (arguments[index].role, arguments[other].role) == (Role::Result, Role::Input)
                    && (arg.data, ends[other]) == (output.data, ends[index])
                    && arg.dtype.size() == output.dtype.size()
                    && kernel.dimensions().is_empty()
            };
            arg.data.addr() < ends[index] && output.data.addr() < ends[other] && other != index && !in_place()
        };
        if !output.writable || args.iter().enumerate().any(collides) {
            return None;
        }
    }
    let threads = options.resolved_threads().ok()?;
    let work = (positions as usize).checked_mul(largest_core as usize)?.checked_mul(record.cost.max(1) as usize)?;
    if pool::threads_for(work, threads) > 1 {
        return None;
    }
    let code = kernel.code(loop_index, options.resolved_backend().ok()?).ok()?;
    let mut host = Host::new(threads, options);
    dimensions[0] = positions;
    // SAFETY: every pointer and step was written above, and they describe the arguments.
    let status =
        unsafe { code(pointers.as_ptr().cast(), dimensions.as_ptr(), steps.as_ptr().cast(), host.as_context()) };
    Some(kernel.outcome(loop_index, status, &host).map_err(|error| super::in_kernel(kernel, error)))
}

/// The first loop with exactly the arguments' dtypes, or else the only one with the arrays'.
#[inline(always)]
fn only_loop<'a>(kernel: Kernel<'a>, args: &[Plain]) -> Option<(usize, &'a LoopRecord)> {
    let (mut found, mut rivals) = (None, 0);
    'loops: for (index, record) in kernel.loops().iter().enumerate() {
        let mut exact = true;
        for (arg, &dtype) in args.iter().zip(kernel.table.list(record.dtypes)) {
            if arg.dtype != dtype && !arg.is_number {
                continue 'loops;
            }
            exact &= arg.dtype == dtype;
        }
        if exact {
            return Some((index, record));
        }
        (found, rivals) = (Some((index, record)), rivals + 1);
    }
    found.filter(|_| rivals == 1)
}

/// Whether every size that is not a name is a constant, and was found as that.
#[inline(always)]
fn has_constant_sizes(kernel: Kernel, sizes: &[isize]) -> bool {
    kernel.dimensions().iter().zip(sizes).all(|(record, &size)| match *kernel.table.list(record.size) {
        [] => size != -1,
        [SizeRecord::Constant { low, high: 0 }] => size == low as isize,
        _ => false,
    })
}

/// None if `dtype` does not hold the number.
#[inline(never)]
unsafe fn convert(number: &Plain, dtype: DType, to: *mut u8) -> Option<()> {
    // SAFETY: the caller passes a number, and room for an element.
    unsafe {
        let number = Number::read(number.dtype, number.data);
        number.fits(dtype).then(|| number.write(dtype, to))
    }
}
