//! The items of `hosted.rs`, from Linux's C library alone.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::convert::Infallible;
use core::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use core::ops::{Deref, DerefMut};
use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use super::{MESSAGE_BYTES, WORKER_STACK_BYTES, cgroup};
use crate::memory::{boxed, collect};

/// Room for a pthread mutex, condition variable or attribute set. Zeros initialise the first two, in glibc and musl.
#[derive(Default)]
#[repr(C, align(8))]
struct Opaque(UnsafeCell<[u64; 16]>);

// SAFETY: only the C library touches it.
unsafe impl Sync for Opaque {}

type Start = extern "C" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut u8;
    safe fn calloc(count: usize, size: usize) -> *mut u8;
    fn realloc(memory: *mut u8, size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    safe fn abort() -> !;
    fn write(file: c_int, bytes: *const u8, len: usize) -> isize;
    fn getenv(name: *const c_char) -> *const c_char;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn fgetc(file: *mut c_void) -> c_int;
    fn fclose(file: *mut c_void) -> c_int;
    fn sched_getaffinity(process: c_int, bytes: usize, mask: *mut u64) -> c_int;
    fn pthread_mutex_lock(mutex: &Opaque) -> c_int;
    fn pthread_mutex_unlock(mutex: &Opaque) -> c_int;
    fn pthread_cond_wait(condition: &Opaque, mutex: &Opaque) -> c_int;
    fn pthread_cond_timedwait(condition: &Opaque, mutex: &Opaque, deadline: &[c_long; 2]) -> c_int;
    fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
    fn pthread_cond_signal(condition: &Opaque) -> c_int;
    fn pthread_cond_broadcast(condition: &Opaque) -> c_int;
    fn pthread_attr_init(attributes: &Opaque) -> c_int;
    fn pthread_attr_setstacksize(attributes: &Opaque, bytes: usize) -> c_int;
    fn pthread_attr_destroy(attributes: &Opaque) -> c_int;
    fn pthread_create(thread: &mut c_ulong, attributes: &Opaque, start: Start, argument: *mut c_void) -> c_int;
    fn pthread_join(thread: c_ulong, result: *mut *mut c_void) -> c_int;
    fn pthread_once(once: &AtomicU32, run: extern "C" fn()) -> c_int;
    fn pthread_key_create(key: &mut c_uint, destructor: unsafe extern "C" fn(*mut u8)) -> c_int;
    fn pthread_getspecific(key: c_uint) -> *mut u8;
    fn pthread_setspecific(key: c_uint, value: *mut u8) -> c_int;
}

#[derive(Default)]
pub(crate) struct Mutex<T> {
    raw: Opaque,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through a guard.
unsafe impl<T: Send> Sync for Mutex<T> {}

pub(crate) struct Guard<'a, T>(&'a Mutex<T>);

impl<T> Mutex<T> {
    pub fn lock(&self) -> Guard<'_, T> {
        // SAFETY: it is initialised, and cannot move while the guard borrows it.
        unsafe { pthread_mutex_lock(&self.raw) };
        Guard(self)
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the guard holds the lock.
        unsafe { pthread_mutex_unlock(&self.0.raw) };
    }
}

#[derive(Default)]
pub(crate) struct Condvar(Opaque);

impl Condvar {
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>) -> Guard<'a, T> {
        // SAFETY: the guard holds the lock, and the pool waits with only one mutex.
        unsafe { pthread_cond_wait(&self.0, &guard.0.raw) };
        guard
    }

    pub fn wait_at_most<'a, T>(&self, guard: Guard<'a, T>, time: Duration) -> Guard<'a, T> {
        const CLOCK_REALTIME: c_int = 0;
        let mut now = [0; 2];
        // SAFETY: as in `wait`, and a `timespec` is seconds and nanoseconds.
        unsafe {
            clock_gettime(CLOCK_REALTIME, &mut now);
            let end = Duration::new(now[0] as u64, now[1] as u32).saturating_add(time);
            pthread_cond_timedwait(&self.0, &guard.0.raw, &[end.as_secs() as c_long, end.subsec_nanos() as c_long]);
        }
        guard
    }

    pub fn notify_one(&self) {
        // SAFETY: it is initialised.
        unsafe { pthread_cond_signal(&self.0) };
    }

    pub fn notify_all(&self) {
        // SAFETY: it is initialised.
        unsafe { pthread_cond_broadcast(&self.0) };
    }
}

pub(crate) struct Thread(c_ulong);

impl Thread {
    pub fn join(self) {
        // SAFETY: `spawn` started it, and this takes its only handle.
        unsafe { pthread_join(self.0, ptr::null_mut()) };
    }
}

pub(crate) fn spawn<T: Sync>(shared: &'static T, run: fn(&'static T)) -> Option<Thread> {
    extern "C" fn start<T: 'static>(task: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` leaves its box to this thread.
        let (shared, run) = *unsafe { Box::from_raw(task.cast::<(&'static T, fn(&'static T))>()) };
        run(shared);
        ptr::null_mut()
    }
    let task = Box::into_raw(boxed((shared, run)).ok()?);
    let (mut thread, attributes) = (0, Opaque::default());
    // SAFETY: the attributes are initialised before they are used, and the task is freed by just one of the threads.
    unsafe {
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
        let started = pthread_create(&mut thread, &attributes, start::<T>, task.cast()) == 0;
        pthread_attr_destroy(&attributes);
        if !started {
            drop(Box::from_raw(task));
        }
        started.then_some(Thread(thread))
    }
}

/// The CPUs that this process may run on, within its quota.
pub(crate) fn cpus() -> Option<usize> {
    let mut mask = [0u64; 128];
    // SAFETY: the mask has that many bytes. A failure leaves it empty.
    unsafe { sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr()) };
    let allowed = mask.iter().map(|word| word.count_ones() as usize).sum::<usize>();
    Some(allowed.min(cgroup::cpu_quota(&read).unwrap_or(allowed)).max(1))
}

fn read(path: &[u8]) -> Option<Vec<u8>> {
    let path = collect(path.iter().copied().chain([0])).ok()?;
    // SAFETY: the path ends with a NUL, and the file is used only while it is open.
    unsafe {
        let file = ptr::NonNull::new(fopen(path.as_ptr().cast(), c"re".as_ptr()))?.as_ptr();
        let text = collect(core::iter::from_fn(|| u8::try_from(fgetc(file)).ok()));
        fclose(file);
        text.ok()
    }
}

pub(crate) fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: `getenv` gives null or a string.
    read(unsafe { getenv(name.as_ptr()).as_ref().map_or(c"", |text| CStr::from_ptr(text)) }.to_bytes())
}

pub(crate) fn message_buffer() -> *mut [u8; MESSAGE_BYTES] {
    const NO_KEY: u32 = u32::MAX;
    static ONCE: AtomicU32 = AtomicU32::new(0);
    static KEY: AtomicU32 = AtomicU32::new(NO_KEY);
    extern "C" fn create_key() {
        let mut key = 0;
        // SAFETY: the key's values come from `calloc`.
        if unsafe { pthread_key_create(&mut key, free) } == 0 {
            KEY.store(key, Relaxed);
        }
    }
    // SAFETY: 0 initialises a `pthread_once_t`, and the key is used only if it was created.
    unsafe {
        pthread_once(&ONCE, create_key);
        let key = KEY.load(Relaxed);
        if key == NO_KEY {
            return ptr::null_mut();
        }
        if pthread_getspecific(key).is_null() {
            let buffer = calloc(1, MESSAGE_BYTES);
            if pthread_setspecific(key, buffer) != 0 {
                free(buffer);
            }
        }
        pthread_getspecific(key).cast()
    }
}

pub(crate) type Panic = Infallible;

#[inline(always)]
pub(crate) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, Panic> {
    Ok(run())
}

pub(crate) fn resume_panic(panic: Panic) -> ! {
    match panic {}
}

/// No input leads here, only a bug in the runtime or memory that something else has overwritten.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let error = error!(Table, "kernelrt {info}\n");
    // SAFETY: the text has that many bytes.
    unsafe { write(2, error.text().as_ptr(), error.text().len()) };
    abort()
}

/// The compiler's built-in functions name it, though nothing unwinds through them.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    abort()
}

struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

// SAFETY: `malloc` aligns to 16 bytes on 64-bit Linux and to 8 elsewhere, and more than that is refused.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= 2 * size_of::<usize>() { malloc(layout.size()) } else { ptr::null_mut() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= 2 * size_of::<usize>() { calloc(1, layout.size()) } else { ptr::null_mut() }
    }

    unsafe fn realloc(&self, memory: *mut u8, _: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { realloc(memory, size) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the caller's promise.
        unsafe { free(memory) }
    }
}
