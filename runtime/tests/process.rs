//! Behaviour that belongs to the whole process: allocation, the pool, `fork` and the environment.

#[allow(dead_code)]
#[path = "suite/kernels.rs"]
mod kernels;
#[allow(dead_code)]
#[path = "suite/support.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::c_void;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::Duration;

use kernelrt::DType::Int64;
use kernelrt::abi::Context;
use kernelrt::{Arg, Axis, Bitmap, ErrorKind, Extent, Options, View, ViewMut, Workspace};
use support::{Frame, costing};

thread_local! {
    /// How many more of this thread's allocations succeed.
    static ALLOWANCE: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: it is the system's allocator, but for refusing some requests.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match ALLOWANCE.replace(ALLOWANCE.get().saturating_sub(1)) {
            0 => std::ptr::null_mut(),
            // SAFETY: the caller's promise.
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn with_allowance<T>(allowance: usize, run: impl FnOnce() -> T) -> T {
    ALLOWANCE.set(allowance);
    let outcome = run();
    ALLOWANCE.set(usize::MAX);
    outcome
}

/// Keeps other tests from making the pool busy, and reads the environment, which allocates once.
fn exclusive() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    kernels::pair().call(&[1.into(), 2.into()]).unwrap();
    turn
}

/// Holds each thread that arrives until there are enough. The timeout only ends a test that has failed.
#[derive(Default)]
struct Meeting {
    threads: Mutex<HashSet<ThreadId>>,
    arrived: Condvar,
}

impl Meeting {
    fn attend(&self, expected: usize) -> i32 {
        let mut threads = self.threads.lock().unwrap();
        threads.insert(thread::current().id());
        self.arrived.notify_all();
        let waited =
            self.arrived.wait_timeout_while(threads, Duration::from_secs(60), |threads| threads.len() < expected);
        i32::from(waited.unwrap().1.timed_out())
    }

    fn size(&self) -> usize {
        self.threads.lock().unwrap().len()
    }
}

/// How many threads take part in a large call, which waits for `expected` of them.
fn threads_used(options: Options, x: Arg, expected: usize) -> usize {
    let meeting = Meeting::default();
    let attend = |_, _, _, _, _| meeting.attend(expected);
    kernels::reverse().call_with(&[x], &options.interpreter(&attend)).unwrap();
    meeting.size()
}

fn many_rows() -> Arg<'static> {
    View::new(&[0i64; 4096], &[4096, 1]).unwrap().into()
}

#[test]
fn a_small_call_allocates_nothing() {
    let _turn = exclusive();
    let code = each!(|f, i| f.set(2, i, &[], f.get::<i64>(0, i, &[]) + f.get::<i64>(1, i, &[])));
    let (add, mut out) = (costing(4, "a: ..., b: ... -> ...", &[(&[Int64; 3], code)]), [0i64; 6]);
    let transposed = View::strided(&[1i16, 2, 3, 4, 5, 6], 0, &[2, 3], &[1, 2]).unwrap();
    let args = [transposed.into(), 10u8.into(), ViewMut::new(&mut out, &[2, 3]).unwrap().into()];
    with_allowance(0, || add.call(&args)).unwrap();
    assert_eq!(out, [11, 13, 15, 12, 14, 16]);
}

#[test]
fn a_workspace_keeps_scratch_memory_for_later_calls() {
    let _turn = exclusive();
    let code = whole_loop!(|f| {
        // SAFETY: each block is used within its size, and released.
        unsafe {
            let Context { allocate, release, .. } = *f.context;
            let blocks = [5000, 100, 70_000].map(|bytes| (allocate(f.context, bytes), bytes));
            f.set(0, 0, &[], blocks.iter().filter(|(block, _)| !block.is_null()).count() as i64);
            for (block, bytes) in blocks.into_iter().filter(|(block, _)| !block.is_null()) {
                block.write_bytes(1, bytes);
                release(f.context, block);
            }
        }
        0
    });
    let (f, workspace) = (costing(4, "count: inout", &[(&[Int64], code)]), Workspace::new());
    let blocks = |allowance, options: Options| {
        let mut count = 0i64;
        with_allowance(allowance, || f.call_with(&[ViewMut::scalar(&mut count).into()], &options)).unwrap();
        count
    };
    let keeping = Options::new().workspace(&workspace);
    assert_eq!(
        [blocks(3, Options::new()), blocks(0, Options::new()), blocks(3, keeping), blocks(0, keeping)],
        [3, 0, 3, 3]
    );
    let small = Workspace::of_at_most(10_000);
    assert_eq!([3, 0].map(|allowance| blocks(allowance, Options::new().workspace(&small))), [3, 2]);
}

#[test]
fn any_allocation_may_fail() {
    let _turn = exclusive();
    let rows = Axis { extent: Extent::Fixed(3), validity: Some(Bitmap { bytes: &[0b101], offset: 0 }) };
    let (axes, x) = ([rows, Extent::Offsets32(&[0, 2, 2, 3000]).into()], [1i32; 3000]);
    let (ragged, dense) = (View::from(&x).with_axes(&axes).unwrap(), View::new(&x, &[2, 1500]).unwrap());
    let (differences, options) = (kernels::differences(), Options::new().threads(2));
    for (x, k, outcome) in
        [(ragged, &[1, 2, 3][..], None), (dense, &[1, 2], None), (dense, &[], Some(ErrorKind::Shape))]
    {
        let call = || differences.call_with(&[x.into(), Arg::literal(k)], &options).err().map(|error| error.kind());
        let mut outcomes = (0..).map(|allowance| with_allowance(allowance, call));
        assert_eq!(outcomes.next(), Some(Some(ErrorKind::Memory)));
        assert_eq!(outcomes.find(|&kind| kind != Some(ErrorKind::Memory)), Some(outcome));
    }
}

#[test]
fn a_large_call_uses_the_threads_that_it_is_allowed() {
    let _turn = exclusive();
    for threads in [3, 1, 2] {
        assert_eq!(threads_used(Options::new().threads(threads), many_rows(), threads), threads);
    }
}

#[test]
fn threads_share_rows_by_their_lengths() {
    let _turn = exclusive();
    let offsets = Vec::from_iter([0, 500_000].into_iter().chain([1_000_000; 999]));
    let (axes, x) = ([Extent::Fixed(1000).into(), Extent::Offsets32(&offsets).into()], vec![0i64; 1_000_000]);
    let meeting = Meeting::default();
    let long_rows_meet =
        |_, args, dimensions, steps, context| match (Frame { args, dimensions, steps, context }).dimension(1) {
            0 => 0,
            _ => meeting.attend(2),
        };
    let f = costing(1, "x: ... N", &[(&[Int64], whole_loop!(|_f| 0))]);
    let options = Options::new().threads(2).interpreter(&long_rows_meet);
    f.call_with(&[View::from(&x).with_axes(&axes).unwrap().into()], &options).unwrap();
    assert_eq!(meeting.size(), 2);
}

#[test]
fn a_few_large_cores_each_get_the_pool() {
    extern "C" fn task(meeting: *const c_void, _: isize, _: isize, _: *mut Context) -> i32 {
        // SAFETY: the loop passes a meeting.
        unsafe { &*meeting.cast::<Meeting>() }.attend(2)
    }
    let _turn = exclusive();
    let code = each!(|f, i| {
        let meeting = Meeting::default();
        // SAFETY: the task takes any range.
        unsafe { ((*f.context).parallel)(f.context, task, (&raw const meeting).cast(), f.dimension(1), 1 << 16) };
        f.set(1, i, &[], meeting.size() as i64)
    });
    let (f, x) =
        (costing(1 << 16, "x: ... N -> ...", &[(&[Int64; 2], code)]), View::new(&[0i64; 300], &[3, 100]).unwrap());
    assert_eq!(f.call_with(&[x.into()], &Options::new().threads(2)).unwrap()[0].as_slice(), Ok(&[2i64; 3][..]));
}

#[test]
fn a_call_that_finds_the_pool_busy_runs_alone() {
    let _turn = exclusive();
    let options = Options::new().threads(2);
    let nested = |_, _, _, _, _| i32::from(threads_used(options, many_rows(), 1) != 1);
    kernels::reverse().call_with(&[many_rows()], &options.interpreter(&nested)).unwrap();
}

#[test]
fn a_panic_on_a_worker_reaches_the_caller_and_spares_the_pool() {
    let _turn = exclusive();
    let (meeting, caller, options) = (Meeting::default(), thread::current().id(), Options::new().threads(2));
    let fail = |_, _, _, _, _| {
        meeting.attend(2);
        assert_eq!(thread::current().id(), caller);
        0
    };
    let call = || kernels::reverse().call_with(&[many_rows()], &options.interpreter(&fail));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).is_err());
    assert_eq!(threads_used(options, many_rows(), 2), 2);
}

#[test]
fn a_caller_that_waits_for_a_worker_still_asks_its_interrupt() {
    let _turn = exclusive();
    let (meeting, caller, stopped) = (Meeting::default(), thread::current().id(), AtomicBool::new(false));
    let interrupt = || {
        stopped.fetch_or(thread::current().id() == caller, Relaxed);
        stopped.load(Relaxed)
    };
    let worker_waits = |_, _, _, _, _| {
        meeting.attend(2);
        while thread::current().id() != caller && !stopped.load(Relaxed) {
            thread::yield_now();
        }
        if thread::current().id() == caller { 0 } else { kernelrt::abi::INTERRUPTED }
    };
    let options = Options::new().threads(2).interpreter(&worker_waits).interrupt(&interrupt);
    assert_eq!(kernels::reverse().call_with(&[many_rows()], &options).unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(threads_used(Options::new().threads(2), many_rows(), 2), 2);
}

/// Runs an ignored test in a process of its own, and gives what it prints.
fn alone(test: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env_remove("KERNELRT_BACKEND").env_remove("KERNELRT_THREADS").envs(variables.iter().copied());
    let output = command.args([test, "--exact", "--ignored", "--nocapture"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_environment_sets_the_defaults() {
    for (name, value, expected) in [
        ("KERNELRT_THREADS", "3", "used 3 threads"),
        ("KERNELRT_THREADS", "many", "f: KERNELRT_THREADS: `many` is not a number of threads"),
        ("KERNELRT_BACKEND", "avx2", "the back end avx2"),
        ("KERNELRT_BACKEND", "avx512", "the back end avx512"),
        (
            "KERNELRT_BACKEND",
            "fast",
            "f: KERNELRT_BACKEND: `fast` is not one of auto, cranelift, baseline, avx2, avx512",
        ),
    ] {
        let printed = alone("report_the_defaults", &[(name, value)]);
        assert!(printed.contains(expected), "{printed}");
    }
}

#[test]
#[ignore = "the_environment_sets_the_defaults runs it"]
fn report_the_defaults() {
    let explicit = Options::new().threads(1).backend(kernelrt::Backend::Baseline);
    assert!(kernels::reverse().call_with(&[many_rows()], &explicit).is_ok());
    match kernels::pair().call(&[1.into(), 2.into()]) {
        Ok(_) if std::env::var_os("KERNELRT_THREADS").is_none() => {}
        Ok(_) => println!("used {} threads", threads_used(Options::new(), many_rows(), 3)),
        Err(error) => println!("{error}"),
    }
}

#[test]
#[cfg(unix)]
fn the_pool_survives_fork() {
    assert!(alone("fork_after_a_threaded_call", &[]).contains("1 passed"));
}

#[test]
#[cfg(unix)]
#[ignore = "the_pool_survives_fork runs it"]
fn fork_after_a_threaded_call() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        safe fn _exit(status: i32) -> !;
    }
    let used = || threads_used(Options::new().threads(2), many_rows(), 2);
    assert_eq!(used(), 2);
    let mut status = -1;
    // SAFETY: the child only makes one call and exits.
    unsafe {
        match fork() {
            0 => _exit(i32::from(std::panic::catch_unwind(used).ok() != Some(2))),
            child => waitpid(child, &mut status, 0),
        };
    }
    assert_eq!((status, used()), (0, 2));
}
