//! Runs a loop's machine code. An elementwise loop does not poll, so a call that can be interrupted runs it in pieces.

use super::PerArgument;
use super::invoke::Numbers;
use crate::abi::{INTERRUPTED, LoopFn};
use crate::context::{Host, UNWATCHED_WORK};
use crate::{Error, Kernel, Result};

/// Enough positions for the widest vectors, many times over.
const LEAST_PIECE: usize = 1024;

impl Kernel<'_> {
    /// # Safety
    /// `code` is that loop's, and the arguments are as the loop ABI requires.
    #[inline(always)]
    pub(super) unsafe fn run_loop(
        &self,
        loop_index: usize,
        code: LoopFn,
        host: &mut Host,
        args: &[*mut u8],
        sizes: &[isize],
        steps: &[isize],
    ) -> Result<()> {
        let work = if host.can_be_interrupted() { self.work(loop_index, sizes[0] as usize) } else { 0 };
        // SAFETY: the caller's promise.
        unsafe {
            // A loop with sums polls, and the order of those would change.
            if work > UNWATCHED_WORK && !self.has_sums() {
                return self.run_in_pieces(loop_index, code, host, args, sizes, steps);
            }
            let status = code(args.as_ptr(), sizes.as_ptr(), steps.as_ptr(), host.as_context());
            self.outcome(loop_index, host.after(status, work), host)
        }
    }

    #[inline(never)]
    unsafe fn run_in_pieces(
        &self,
        loop_index: usize,
        code: LoopFn,
        host: &mut Host,
        args: &[*mut u8],
        sizes: &[isize],
        steps: &[isize],
    ) -> Result<()> {
        let (mut pointers, mut own_sizes) = (PerArgument::new(), Numbers::new());
        let own_sizes = own_sizes.fill(sizes.len(), |index| sizes[index])?;
        let piece = (UNWATCHED_WORK / self.work(loop_index, LEAST_PIECE)).max(1) * LEAST_PIECE;
        for done in (0..sizes[0]).step_by(piece) {
            let args =
                pointers.fill(args.len(), |index| args[index].wrapping_offset(steps[index].wrapping_mul(done)))?;
            own_sizes[0] = (sizes[0] - done).min(piece as isize);
            // SAFETY: as for `run_loop`, on some of its positions.
            let status = unsafe { code(args.as_ptr(), own_sizes.as_ptr(), steps.as_ptr(), host.as_context()) };
            self.outcome(loop_index, host.after(status, UNWATCHED_WORK), host)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn outcome(&self, loop_index: usize, status: i32, host: &Host) -> Result<()> {
        match status {
            0 => Ok(()),
            INTERRUPTED if host.can_be_interrupted() => Err(Error::interrupted()),
            _ => Err(self.fault(loop_index, status, host.context.details)),
        }
    }
}
