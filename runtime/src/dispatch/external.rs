//! For a caller that broadcasts and casts by itself, as NumPy does, and needs only one loop at a time.

use super::{Call, in_kernel};
use crate::context::Host;
use crate::memory::Room;
use crate::{Arg, DefaultFloatMode, Error, Kernel, Options, Result, pool};

impl Kernel<'_> {
    /// The loop that a call would take. The arguments' shapes do not matter.
    #[doc(hidden)]
    pub fn select(&self, args: &[Arg]) -> Result<usize> {
        let _mode = DefaultFloatMode::enter();
        let (options, mut room) = (Options::new(), Room::new());
        let call = Call::bind(*self, args, &options, &mut room);
        call.map(|call| call.loop_index).map_err(|error| in_kernel(*self, error))
    }

    /// Whether a loop's `dimensions` make enough work for more than one thread.
    #[doc(hidden)]
    #[inline]
    pub fn is_large(&self, loop_index: usize, dimensions: &[isize]) -> bool {
        let work = self.work(loop_index, self.largest_core(&dimensions[1..]));
        pool::threads_for(work.saturating_mul(dimensions[0] as usize), 2) > 1
    }

    /// Runs a loop's positions in order. Only a large core is shared among threads.
    ///
    /// # Safety
    /// The arguments are as the loop ABI requires.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn invoke(
        &self,
        loop_index: usize,
        args: &[*mut u8],
        sizes: &[isize],
        steps: &[isize],
        options: &Options,
    ) -> Result<()> {
        let _mode = DefaultFloatMode::enter();
        // The caller may make a long call of many short ones.
        if options.interrupt.is_some_and(|interrupt| interrupt()) {
            return Err(Error::interrupted());
        }
        let code = self.code(loop_index, options.resolved_backend()?)?;
        let mut host = Host::new(options.resolved_threads()?, options);
        // SAFETY: the caller's promise.
        unsafe { self.run_loop(loop_index, code, &mut host, args, sizes, steps) }
            .map_err(|error| in_kernel(*self, error))
    }
}
