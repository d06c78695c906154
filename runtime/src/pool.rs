//! The thread pool. It starts with the first large call, serves one call at a time, starts afresh after `fork`, and
//! stops when the program exits or the library that holds it is unloaded.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use core::time::Duration;
use core::{hint, ptr};

use crate::memory::{boxed, reserve};
use crate::sys::{self, Condvar, Mutex, Panic, Thread};
use crate::{DefaultFloatMode, Interrupt};

/// The operations that repay waking a thread: some tens of microseconds of vector code.
pub(crate) const WORK_PER_THREAD: usize = 1 << 18;
const MAX_THREADS: usize = 1024;
/// How long a thread polls before it sleeps, which is about what sleeping and waking would cost.
const SPINS: usize = 1000;
/// How long a caller that can be interrupted sleeps at a time.
const NAP: Duration = Duration::from_millis(50);

/// How many threads `work` operations are worth, given a limit that is 0 for one on each CPU.
#[inline]
pub(crate) fn threads_for(work: usize, limit: usize) -> usize {
    match work / WORK_PER_THREAD {
        0 | 1 => 1,
        worth => worth.min(if limit == 0 { cpus() } else { limit }).min(MAX_THREADS),
    }
}

/// Runs `work` once on each of up to `threads` threads, this one among them, and each takes chunks until none is left.
/// If the pool is busy, this thread takes them all. The first error stops the rest.
pub(crate) fn share<E: Send>(
    chunks: Chunks,
    interrupt: Option<Interrupt>,
    work: impl Fn(&Chunks) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let failure = Mutex::<Option<E>>::default();
    let job = || {
        if let Err(error) = work(&chunks) {
            chunks.next.store(chunks.items.end, Relaxed);
            failure.lock().get_or_insert(error);
        }
    };
    match Pool::acquire() {
        Some(pool) => pool.run(chunks.threads - 1, &job, interrupt),
        None => job(),
    }
    failure.lock().take().map_or(Ok(()), Err)
}

/// Hands out a range in chunks. They are small because items differ in cost, and shrink so that threads end together.
pub(crate) struct Chunks {
    items: Range<usize>,
    next: AtomicUsize,
    threads: usize,
    /// Chunks are multiples of `grain`, and no larger than `largest` rounded up to it.
    grain: usize,
    largest: usize,
}

impl Chunks {
    /// For items that each take `work` operations.
    pub fn new(items: Range<usize>, threads: usize, work: usize) -> Chunks {
        let threads = threads.clamp(1, items.len().max(1));
        let grain = (WORK_PER_THREAD / 16).div_ceil(work).next_power_of_two().min(items.len().div_ceil(threads));
        Chunks { next: AtomicUsize::new(items.start), largest: items.len() / (16 * threads), items, threads, grain }
    }

    /// For outer positions, of which a loop needs several at a time to run its lanes across them.
    pub fn of_positions(positions: Range<usize>, threads: usize, work: usize) -> Chunks {
        let chunks = Chunks::new(positions, threads, work);
        let lanes = match chunks.items.len().div_ceil(chunks.threads) {
            each @ ..32 => each,
            ..512 => 8,
            _ => 32,
        };
        Chunks { grain: chunks.grain.max(lanes), ..chunks }
    }

    /// For items that are each worth a chunk.
    pub fn singly(items: Range<usize>, threads: usize) -> Chunks {
        Chunks { largest: 1, ..Chunks::new(items, threads, WORK_PER_THREAD) }
    }

    pub fn take(&self) -> Option<Range<usize>> {
        let end_from = |start: usize| {
            let left = self.items.end - start;
            let size = self.largest.min(left / (4 * self.threads));
            start + size.max(1).next_multiple_of(self.grain).min(left)
        };
        let start = self.next.fetch_update(Relaxed, Relaxed, |start| (start < self.items.end).then(|| end_from(start)));
        start.ok().map(|start| start..end_from(start))
    }
}

static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

#[derive(Default)]
struct Pool {
    busy: AtomicBool,
    state: Mutex<State>,
    /// Counts the jobs, for workers that are polling.
    posted: AtomicUsize,
    /// Workers that are inside the job.
    active: AtomicUsize,
    job_posted: Condvar,
    job_done: Condvar,
}

#[derive(Default)]
struct State {
    job: Option<&'static (dyn Fn() + Sync)>,
    /// How many more workers may join the job.
    seats: usize,
    workers: Vec<Thread>,
    asleep: usize,
    caller_asleep: bool,
    panic: Option<Panic>,
    stopped: bool,
}

impl Pool {
    fn acquire() -> Option<&'static Pool> {
        if POOL.load(Acquire).is_null() && follow_the_process() {
            let new = Box::into_raw(boxed(Pool::default()).ok()?);
            if POOL.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(new) });
            }
        }
        Pool::acquire_existing()
    }

    fn acquire_existing() -> Option<&'static Pool> {
        // SAFETY: a published pool is never freed.
        unsafe { POOL.load(Acquire).as_ref() }.filter(|pool| !pool.busy.swap(true, Acquire))
    }

    /// Runs `job` here and on any workers that arrive before it ends here, then gives the pool back.
    fn run(&'static self, helpers: usize, job: &(dyn Fn() + Sync), interrupt: Option<Interrupt>) {
        let mut state = self.state.lock();
        // A thread that cannot be had only makes the call slower.
        while state.workers.len() < helpers
            && reserve(&mut state.workers, 1).is_ok()
            && let Some(worker) = sys::spawn(self, Pool::serve)
        {
            state.workers.push(worker);
        }
        // SAFETY: below, the job is withdrawn and every worker leaves it before this function ends.
        state.job = Some(unsafe { core::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job) });
        state.seats = helpers;
        let (asleep, awake) = (state.asleep, state.workers.len() - state.asleep);
        self.posted.fetch_add(1, Relaxed);
        drop(state);
        (0..helpers.saturating_sub(awake).min(asleep)).for_each(|_| self.job_posted.notify_one());

        let mut outcome = sys::catch_panic(job);

        self.state.lock().job = None;
        spin_until(|| self.active.load(Acquire) == 0);
        let mut state = self.state.lock();
        while self.active.load(Acquire) != 0 {
            state.caller_asleep = true;
            state = match interrupt {
                None => self.job_done.wait(state),
                Some(interrupt) => {
                    drop(self.job_done.wait_at_most(state, NAP));
                    // The workers get the same answer. A panic must wait for them, as they borrow the job.
                    outcome = outcome.and(sys::catch_panic(|| _ = interrupt()));
                    self.state.lock()
                }
            };
        }
        state.caller_asleep = false;
        let panic = outcome.err().or(state.panic.take());
        drop(state);
        self.busy.store(false, Release);
        if let Some(panic) = panic {
            sys::resume_panic(panic);
        }
    }

    /// Ends the workers. The pool is never given back, so later calls run alone.
    #[cfg_attr(not(all(unix, not(miri))), allow(dead_code))]
    fn stop(&self) {
        let mut state = self.state.lock();
        state.stopped = true;
        self.posted.fetch_add(1, Relaxed);
        let workers = core::mem::take(&mut state.workers);
        drop(state);
        self.job_posted.notify_all();
        workers.into_iter().for_each(Thread::join);
    }

    fn serve(&self) {
        // A thread starts in the mode of the one that made it.
        let _mode = DefaultFloatMode::enter();
        let mut seen = 0;
        loop {
            spin_until(|| self.posted.load(Relaxed) != seen);
            let mut state = self.state.lock();
            while self.posted.load(Relaxed) == seen {
                state.asleep += 1;
                state = self.job_posted.wait(state);
                state.asleep -= 1;
            }
            if state.stopped {
                return;
            }
            seen = self.posted.load(Relaxed);
            let Some(job) = state.job.filter(|_| state.seats > 0) else { continue };
            state.seats -= 1;
            self.active.fetch_add(1, Relaxed);
            drop(state);

            let outcome = sys::catch_panic(job);

            let mut state = self.state.lock();
            if let Err(panic) = outcome {
                state.panic = Some(panic);
            }
            if self.active.fetch_sub(1, Release) == 1 && state.caller_asleep {
                self.job_done.notify_one();
            }
        }
    }
}

fn spin_until(done: impl Fn() -> bool) {
    (0..SPINS).take_while(|_| !done()).for_each(|_| hint::spin_loop());
}

fn cpus() -> usize {
    static CPUS: AtomicUsize = AtomicUsize::new(0);
    if CPUS.load(Relaxed) == 0 {
        CPUS.store(sys::cpus().unwrap_or(0), Relaxed);
    }
    CPUS.load(Relaxed).max(1)
}

/// Asks to hear of `fork`, `exit` and `dlclose`, and says whether it will.
#[cfg(all(unix, not(miri)))]
fn follow_the_process() -> bool {
    type Handler = Option<extern "C" fn()>;
    unsafe extern "C" {
        safe fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> i32;
        /// In a shared library, the handler also runs when that is unloaded.
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    /// A child has none of the workers, and may have a lock that one of them held. It leaks that pool.
    extern "C" fn forget() {
        POOL.store(ptr::null_mut(), Relaxed);
    }
    /// A worker would crash once its code is unmapped. The pool is busy only if another thread's call outlasts `exit`.
    extern "C" fn stop() {
        if let Some(pool) = Pool::acquire_existing() {
            pool.stop();
        }
    }
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.load(Acquire) && pthread_atfork(None, None, Some(forget)) == 0 && atexit(stop) == 0 {
        REGISTERED.store(true, Release);
    }
    REGISTERED.load(Acquire)
}

#[cfg(not(all(unix, not(miri))))]
fn follow_the_process() -> bool {
    true
}
