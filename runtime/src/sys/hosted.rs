//! What the runtime needs of the system, from Rust's standard library.

extern crate std;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::panic::AssertUnwindSafe;
use core::time::Duration;
use std::sync::{self, PoisonError};
use std::{env, panic, thread};

use super::{MESSAGE_BYTES, WORKER_STACK_BYTES};

pub(crate) type Guard<'a, T> = sync::MutexGuard<'a, T>;
pub(crate) type Panic = Box<dyn Any + Send>;

#[derive(Default)]
pub(crate) struct Mutex<T>(sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn lock(&self) -> Guard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Condvar(sync::Condvar);

impl Condvar {
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>) -> Guard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_at_most<'a, T>(&self, guard: Guard<'a, T>, time: Duration) -> Guard<'a, T> {
        self.0.wait_timeout(guard, time).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

pub(crate) struct Thread(thread::JoinHandle<()>);

impl Thread {
    pub fn join(self) {
        // A worker catches its jobs' panics, so it has nothing to report.
        let _ = self.0.join();
    }
}

/// None if no thread can be had.
pub(crate) fn spawn<T: Sync>(shared: &'static T, run: fn(&'static T)) -> Option<Thread> {
    let builder = can_allocate().then(|| thread::Builder::new().name("kernelrt".into()))?;
    builder.stack_size(WORKER_STACK_BYTES).spawn(move || run(shared)).ok().map(Thread)
}

pub(crate) fn cpus() -> Option<usize> {
    can_allocate().then(|| thread::available_parallelism().map_or(1, usize::from))
}

/// `read` is given an environment variable, which is empty if it is not set.
pub(crate) fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    read(name.to_str().ok().and_then(env::var_os).unwrap_or_default().as_encoded_bytes())
}

/// This thread's buffer for the C API's message, which starts as zeros. Null if there is no memory for one.
pub(crate) fn message_buffer() -> *mut [u8; MESSAGE_BYTES] {
    std::thread_local! {
        static MESSAGE: UnsafeCell<[u8; MESSAGE_BYTES]> = const { UnsafeCell::new([0; MESSAGE_BYTES]) };
    }
    MESSAGE.with(UnsafeCell::get)
}

#[inline(always)]
pub(crate) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, Panic> {
    panic::catch_unwind(AssertUnwindSafe(run))
}

pub(crate) fn resume_panic(panic: Panic) -> ! {
    panic::resume_unwind(panic)
}

/// The standard library aborts if its small allocations for threads fail, so ask for more than those first.
fn can_allocate() -> bool {
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve(64 << 10).is_ok();
    core::hint::black_box(probe);
    reserved
}
