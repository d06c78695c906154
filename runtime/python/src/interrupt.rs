//! Lets Python handle signals during a call, so that Ctrl-C stops it.
//!
//! No signal is caught here. A long call pauses now and then to run the handlers that are due, as the interpreter does
//! between instructions, and ends if one of them raises.

use std::cell::{Cell, OnceCell};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use kernelrt::{Error, Options, Result, Workspace};
use pyo3_ffi as ffi;

use crate::gil::{self, Detached};
use crate::python::{Outcome, raise};

/// A pause may wait 5 ms for the GIL, so it should be rare.
const MILLISECONDS_BETWEEN_PAUSES: u64 = 200;

/// The only thread on which Python runs handlers.
static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Python runs a pending call on its main thread, and the thread that forks becomes the child's.
pub fn find_main_thread() -> Outcome<()> {
    extern "C" fn note() {
        MAIN_THREAD.store(this_thread(), Relaxed);
    }
    extern "C" fn pending(_: *mut c_void) -> c_int {
        note();
        0
    }
    // SAFETY: the functions only store a number, and Python never unloads a module.
    match unsafe {
        (ffi::Py_AddPendingCall(Some(pending), std::ptr::null_mut()), libc::pthread_atfork(None, None, Some(note)))
    } {
        (0, 0) => Ok(()),
        _ => Err(raise(c"ImportError", "kernelc found no room to register its callbacks")),
    }
}

/// The scratch memory that a thread keeps between calls. Fresh pages would each cost a fault.
const KEPT_BYTES: usize = 64 << 20;

/// Makes a call that uses no object, with or without the GIL. Unless it `is_large`, it keeps the GIL until it pauses.
/// An error of the kind `Interrupted` leaves the handler's exception set.
pub fn interruptibly<T>(is_large: bool, options: Options, call: impl FnOnce(&Options) -> Result<T>) -> Result<T> {
    let watch = Watch { caller: this_thread(), raised: AtomicBool::new(false), detached: OnceCell::new() };
    if is_large {
        watch.detached.get_or_init(Detached::new);
    }
    thread_local!(static WORKSPACE: Workspace = Workspace::of_at_most(KEPT_BYTES));
    let outcome = WORKSPACE.with(|workspace| call(&options.workspace(workspace).interrupt(&|| watch.should_stop())));
    if watch.raised.load(Relaxed) { Err(Error::interrupted()) } else { outcome }
}

struct Watch {
    caller: usize,
    raised: AtomicBool,
    detached: OnceCell<Detached>,
}

// SAFETY: only the caller's thread touches `detached`.
unsafe impl Sync for Watch {}

impl Watch {
    fn should_stop(&self) -> bool {
        thread_local!(static NEXT_PAUSE: Cell<u64> = const { Cell::new(0) });
        if this_thread() == self.caller && !self.raised.load(Relaxed) && milliseconds() >= NEXT_PAUSE.get() {
            self.pause();
            NEXT_PAUSE.set(milliseconds() + MILLISECONDS_BETWEEN_PAUSES);
        }
        self.raised.load(Relaxed)
    }

    #[cold]
    fn pause(&self) {
        // SAFETY: it only reads a flag. A daemon thread's call may outlast the interpreter.
        if unsafe { ffi::Py_IsInitialized() } == 0 {
            return;
        }
        // SAFETY: this thread has the GIL.
        if self.caller == MAIN_THREAD.load(Relaxed) && gil::attached(|| unsafe { ffi::PyErr_CheckSignals() }) != 0 {
            self.raised.store(true, Relaxed);
        }
        // If this is another thread, the main one needs the GIL to hear of a signal.
        self.detached.get_or_init(Detached::new);
    }
}

fn this_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// From the coarse clock, which takes a fifth of the time of `Instant::now`.
fn milliseconds() -> u64 {
    #[cfg(not(target_vendor = "apple"))]
    use libc::CLOCK_MONOTONIC_COARSE as CLOCK;
    #[cfg(target_vendor = "apple")]
    use libc::CLOCK_MONOTONIC_RAW_APPROX as CLOCK;
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes the time there.
    unsafe { libc::clock_gettime(CLOCK, &mut now) };
    now.tv_sec as u64 * 1000 + now.tv_nsec as u64 / 1_000_000
}
