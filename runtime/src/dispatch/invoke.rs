//! Invokes a loop, directly or through buffers that hold cast inputs.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::{Call, PerArgument, bits};
use crate::abi::LoopFn;
use crate::cast::Cast;
use crate::context::Host;
use crate::memory::Room;
use crate::pool::{self, Chunks};
use crate::{Interpreter, Result};

/// Room for a loop's `dimensions` or `steps`.
pub(super) type Numbers = Room<isize, 48>;

/// One thread's arguments for the loop. Its user sets them, but for the outer count.
pub(super) struct Invoker<'i, 'a> {
    pub call: &'i Call<'i, 'a>,
    pub pointers: &'i mut [*mut u8],
    pub dimensions: &'i mut [isize],
    pub steps: &'i mut [isize],
    pub host: Host<'a>,
    code: Code<'a>,
    /// A bit for each input that is not of the loop's dtype.
    casts: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Code<'a> {
    Native(LoopFn),
    Interpreted(Interpreter<'a>),
}

impl Code<'_> {
    /// # Safety
    /// The arguments are as the loop ABI requires of the call's loop.
    #[inline(always)]
    unsafe fn run(
        self,
        call: &Call,
        host: &mut Host,
        args: &[*mut u8],
        sizes: &[isize],
        steps: &[isize],
    ) -> Result<()> {
        let Call { kernel, loop_index, .. } = *call;
        match self {
            // SAFETY: the caller's promise.
            Code::Native(code) => unsafe { kernel.run_loop(loop_index, code, host, args, sizes, steps) },
            Code::Interpreted(interpreter) => {
                let status = interpreter(loop_index, args.as_ptr(), sizes.as_ptr(), steps.as_ptr(), host.as_context());
                kernel.outcome(loop_index, status, host)
            }
        }
    }
}

impl<'a> Call<'_, 'a> {
    /// The code to run and the limit on threads.
    #[inline]
    pub(super) fn engine(&self) -> Result<(Code<'a>, usize)> {
        let code = match self.options.interpreter {
            Some(interpreter) => Code::Interpreted(interpreter),
            None => Code::Native(self.kernel.code(self.loop_index, self.options.resolved_backend()?)?),
        };
        let threads = self.options.resolved_threads()?;
        Ok((code, if self.kernel.loops()[self.loop_index].cost == 0 { 1 } else { threads }))
    }

    /// The length of a loop's `steps`.
    #[inline]
    pub(super) fn step_count(&self) -> usize {
        self.operands.len() + self.kernel.record.core_steps as usize
    }
}

impl<'i, 'a> Invoker<'i, 'a> {
    #[inline]
    pub fn new(
        call: &'i Call<'i, 'a>,
        (code, threads): (Code<'a>, usize),
        pointers: &'i mut PerArgument<*mut u8>,
        dimensions: &'i mut [isize],
        steps: &'i mut [isize],
    ) -> Result<Self> {
        let mut casts = 0;
        let pointers = pointers.fill(call.operands.len(), |index| {
            casts |= u32::from(call.operands[index].dtype != call.dtypes[index]) << index;
            call.operands[index].data
        })?;
        Ok(Invoker { call, pointers, dimensions, steps, host: Host::new(threads, call.options), code, casts })
    }

    /// Has threads, each with a copy of this invoker, `run` the chunks.
    pub fn share(&self, chunks: Chunks, run: &(dyn Fn(&mut Invoker, Range<usize>) -> Result<()> + Sync)) -> Result<()> {
        let (call, code, dimensions, steps) = (self.call, self.code, &*self.dimensions, &*self.steps);
        pool::share(chunks, call.options.interrupt, |chunks| {
            let (mut pointers, mut own_dimensions, mut own_steps) = (Room::new(), Numbers::new(), Numbers::new());
            let dimensions = own_dimensions.fill(dimensions.len(), |index| dimensions[index])?;
            let steps = own_steps.fill(steps.len(), |index| steps[index])?;
            let mut invoker = Invoker::new(call, (code, 1), &mut pointers, dimensions, steps)?;
            core::iter::from_fn(|| chunks.take()).try_for_each(|items| run(&mut invoker, items))
        })
    }

    /// Runs the loop on `count` positions.
    ///
    /// # Safety
    /// The pointers, dimensions and steps describe elements of the call's operands, and no other thread is at these
    /// positions.
    #[inline(always)]
    pub unsafe fn invoke(&mut self, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.casts != 0 {
                return self.invoke_buffered(count);
            }
            self.dimensions[0] = count as isize;
            self.code.run(self.call, &mut self.host, self.pointers, self.dimensions, self.steps)
        }
    }

    #[inline(never)]
    unsafe fn invoke_buffered(&mut self, count: usize) -> Result<()> {
        /// Stays in the first-level cache beside the other operands.
        #[repr(align(64))]
        struct StackBuffer(MaybeUninit<[u8; STACK_BYTES]>);
        const STACK_BYTES: usize = 8 << 10;
        const PADDING: usize = 64;

        let core_bytes = |index: usize| {
            let sizes = self.call.kernel.core(index).iter().map(|&dimension| self.dimensions[1 + dimension as usize]);
            sizes.fold(self.call.dtypes[index].size(), |bytes, size| bytes.saturating_mul(size as usize))
        };
        let position_bytes = bits(self.casts).map(core_bytes).fold(0, usize::saturating_add);
        let padding = PADDING * self.casts.count_ones() as usize;
        let batch = match (STACK_BYTES - padding) / position_bytes.max(1) {
            // Whole vectors leave the loop no tail.
            fit @ 64.. => fit / 64 * 64,
            fit => fit.max(1),
        };
        let bytes = (batch * position_bytes).saturating_add(padding);
        let mut stack = StackBuffer(MaybeUninit::uninit());
        let heap = (bytes > STACK_BYTES).then(|| self.host.allocate(bytes));
        if heap.is_some_and(|heap| heap.is_null()) {
            bail!(Memory, "cannot allocate {bytes} bytes to cast the inputs");
        }
        // SAFETY: the caller's promise, and the buffer holds a batch of each cast input with its padding.
        unsafe {
            let outcome = self.invoke_in_batches(count, batch, heap.unwrap_or(stack.0.as_mut_ptr().cast()));
            heap.inspect(|&heap| self.host.release(heap));
            outcome
        }
    }

    unsafe fn invoke_in_batches(&mut self, count: usize, batch: usize, mut buffer: *mut u8) -> Result<()> {
        let (call, operands) = (self.call, self.pointers.len());
        let (mut pointers, mut steps, mut axes) = (PerArgument::new(), Numbers::new(), Room::<_, 48>::new());
        let pointers = pointers.fill(operands, |index| self.pointers[index])?;
        let steps = steps.fill(self.steps.len(), |index| self.steps[index])?;
        // For each operand, its outer axis and then its core's, as `Cast::pack` takes them.
        let axes = axes.fill(steps.len(), |_| (0, 0))?;
        let axes_of = |index: usize| {
            let start = (0..index).map(|earlier| 1 + call.kernel.core(earlier).len()).sum::<usize>();
            start..start + 1 + call.kernel.core(index).len()
        };
        for index in bits(self.casts) {
            let (first_axis, mut bytes) = (axes_of(index).start, call.dtypes[index].size());
            for (axis, &dimension) in call.kernel.core(index).iter().enumerate().rev() {
                let (size, step) =
                    (self.dimensions[1 + dimension as usize] as usize, operands + first_axis - index + axis);
                axes[first_axis + 1 + axis] = (size, self.steps[step]);
                steps[step] = bytes as isize;
                bytes = bytes.wrapping_mul(size);
            }
            steps[index] = if self.steps[index] == 0 { 0 } else { bytes as isize };
            pointers[index] = buffer;
            buffer = buffer.wrapping_add((batch * bytes).next_multiple_of(64));
        }
        for done in (0..count).step_by(batch) {
            let batch = batch.min(count - done);
            for (index, pointer) in pointers.iter_mut().enumerate() {
                let step = self.steps[index];
                let source = self.pointers[index].wrapping_offset(step.wrapping_mul(done as isize));
                if self.casts >> index & 1 == 0 {
                    *pointer = source;
                } else if step != 0 || done == 0 {
                    let axes = &mut axes[axes_of(index)];
                    axes[0] = (if step == 0 { 1 } else { batch }, step);
                    // SAFETY: as for `invoke_buffered`.
                    unsafe { Cast::new(call.operands[index].dtype, call.dtypes[index]).pack(source, axes, *pointer) };
                }
            }
            self.dimensions[0] = batch as isize;
            // SAFETY: as for `invoke`, with the buffers in place of the cast inputs.
            unsafe { self.code.run(call, &mut self.host, pointers, self.dimensions, steps)? };
        }
        Ok(())
    }
}
