//! What the runtime offers a loop: scratch memory, threads for one large core, and word of an interrupt.

mod poll;
mod workspace;

use core::ffi::c_void;
use core::ptr;

use self::workspace::Blocks;
pub use self::workspace::Workspace;
use crate::abi::{Context, INTERRUPTED, TaskFn};
use crate::pool::{self, Chunks};
use crate::{Interrupt, Options};

/// The operations between a loop's polls: about a millisecond's worth, and far below a second if all miss the cache.
const FUEL: i64 = 1 << 23;
/// The most operations, of those that no loop counts, between two questions to an interrupt.
pub(crate) const UNWATCHED_WORK: usize = 1 << 27;

/// One thread's [`Context`] for one call.
#[repr(C)]
pub(crate) struct Host<'a> {
    /// First, so that the pointer which a loop is given leads back here.
    pub context: Context,
    /// The most threads that `parallel` may use, or 0 for one on each CPU.
    threads: usize,
    /// Whether a loop has had enough work to share.
    pub shared_a_core: bool,
    /// Released blocks, kept for the next invocation.
    spare: Blocks,
    workspace: Option<&'a Workspace>,
    interrupt: Option<Interrupt<'a>>,
    /// The most operations that may have run since the interrupt was asked.
    unwatched: usize,
}

impl<'a> Host<'a> {
    #[inline]
    pub fn new(threads: usize, &Options { interrupt, workspace, .. }: &Options<'a>) -> Host<'a> {
        let (fuel, poll) = interrupt.map_or((i64::MAX, None), |_| (FUEL, Some(poll::for_this_cpu())));
        let context = Context { size: size_of::<Context>(), details: [0; 2], allocate, release, parallel, fuel, poll };
        Host { context, threads, shared_a_core: false, spare: Blocks::default(), workspace, interrupt, unwatched: 0 }
    }

    #[inline]
    pub fn can_be_interrupted(&self) -> bool {
        self.interrupt.is_some()
    }

    /// The status of a loop or a task that has returned, unless the call should now stop. It ran `work` operations
    /// that it did not count, and perhaps all of its fuel.
    #[inline]
    pub fn after(&mut self, status: i32, work: usize) -> i32 {
        let (0, Some(interrupt)) = (status, self.interrupt) else { return status };
        self.unwatched = self.unwatched.saturating_add(work).saturating_add(FUEL as usize);
        if self.unwatched < UNWATCHED_WORK / 2 {
            return 0;
        }
        self.unwatched = 0;
        if interrupt() { INTERRUPTED } else { 0 }
    }

    #[inline]
    pub fn as_context(&mut self) -> *mut Context {
        ptr::from_mut(self).cast()
    }

    /// Gives null if there is no memory.
    pub fn allocate(&mut self, bytes: usize) -> *mut u8 {
        match self.workspace {
            Some(workspace) => workspace.lend(&mut self.spare, bytes),
            None => self.spare.take(bytes).unwrap_or_else(|| self.spare.replace(bytes)),
        }
    }

    /// # Safety
    /// `memory` is null, or came from `allocate` and is no longer used.
    pub unsafe fn release(&mut self, memory: *mut u8) {
        if !memory.is_null() {
            // SAFETY: the caller's promise.
            unsafe { self.spare.put(memory) }
        }
    }
}

impl Drop for Host<'_> {
    #[inline]
    fn drop(&mut self) {
        self.workspace.inspect(|workspace| workspace.keep(&mut self.spare));
    }
}

unsafe extern "C" fn allocate(context: *mut Context, bytes: usize) -> *mut u8 {
    // SAFETY: a loop passes the context that it was given, which is a host's.
    unsafe { (*context.cast::<Host>()).allocate(bytes) }
}

unsafe extern "C" fn release(context: *mut Context, block: *mut u8) {
    // SAFETY: as in `allocate`, and a loop releases only what it took.
    unsafe { (*context.cast::<Host>()).release(block) }
}

unsafe extern "C" fn ask(context: *mut Context) {
    // SAFETY: as in `allocate`.
    let host = unsafe { &mut *context.cast::<Host>() };
    if host.interrupt.is_some_and(|interrupt| interrupt()) {
        host.context.fuel = -1;
    }
}

unsafe extern "C" fn parallel(
    context: *mut Context,
    task: TaskFn,
    closure: *const c_void,
    count: isize,
    cost: isize,
) -> i32 {
    if count <= 0 {
        return 0;
    }
    let (host, cost) = (context.cast::<Host>(), cost.max(1) as usize);
    // SAFETY: as in `allocate`. The loop vouches for its task over any part of `0..count`, on any thread.
    unsafe {
        let threads = pool::threads_for((count as usize).saturating_mul(cost), (*host).threads);
        if threads == 1 || count == 1 {
            let status = task(closure, 0, count, context);
            return (*host).after(status, 0);
        }
        (*host).shared_a_core = true;
        let (closure, interrupt) = (closure.expose_provenance(), (*host).interrupt);
        let mut options = Options::new();
        (options.interrupt, options.workspace) = (interrupt, (*host).workspace);
        let outcome = pool::share(Chunks::new(0..count as usize, threads, cost), interrupt, |chunks| {
            let (mut host, closure) = (Host::new(1, &options), ptr::with_exposed_provenance(closure));
            while let Some(items) = chunks.take() {
                let status = task(closure, items.start as isize, items.end as isize, host.as_context());
                match host.after(status, 0) {
                    0 => {}
                    status => return Err((status, host.context.details)),
                }
            }
            Ok(())
        });
        let Err((status, details)) = outcome else { return (*host).after(0, UNWATCHED_WORK) };
        (*context).details = details;
        status
    }
}
