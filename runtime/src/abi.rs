//! What compiled loops and the runtime agree on.

use core::ffi::c_void;

/// A loop, with the strided ABI of NumPy and gumath. It returns 0, one more than an index into its faults, or
/// [`INTERRUPTED`].
pub type LoopFn = unsafe extern "C" fn(
    args: *const *mut u8,
    dimensions: *const isize,
    steps: *const isize,
    data: *mut Context,
) -> i32;

/// Items `begin..end` of one large core. It returns what a loop does.
pub type TaskFn = unsafe extern "C" fn(closure: *const c_void, begin: isize, end: isize, context: *mut Context) -> i32;

/// A function that changes no register but the flags, so that a loop keeps its values in place across the call.
#[cfg(all(target_arch = "x86_64", not(miri)))]
pub type PollFn = unsafe extern "sysv64" fn(context: *mut Context);
#[cfg(not(all(target_arch = "x86_64", not(miri))))]
pub type PollFn = unsafe extern "C" fn(context: *mut Context);

/// The status of a loop that was refused more fuel.
pub const INTERRUPTED: i32 = -1;

/// A loop's `data`, when that is not null. Each thread has its own. Fields are only ever added at the end.
#[repr(C)]
pub struct Context {
    /// Bytes in this struct.
    pub size: usize,
    /// The numbers that a failing loop's message quotes.
    pub details: [i64; 2],
    /// Gives scratch memory, or null. A loop releases all that it took before it returns.
    pub allocate: unsafe extern "C" fn(context: *mut Context, bytes: usize) -> *mut u8,
    pub release: unsafe extern "C" fn(context: *mut Context, block: *mut u8),
    /// Runs `task` over ranges that are not empty and together cover `0..count`, on any threads. One item takes about
    /// `cost` operations. Returns 0, or a failed task's status with its `details` copied here.
    pub parallel: unsafe extern "C" fn(
        context: *mut Context,
        task: TaskFn,
        closure: *const c_void,
        count: isize,
        cost: isize,
    ) -> i32,
    /// Roughly the operations that a loop or a task may run before it calls `poll`, and then before each later call.
    /// If `poll` makes it negative, the loop ends. A loop over outer positions with no `for` inside is not counted.
    pub fuel: i64,
    /// It may be missing if the fuel is `i64::MAX`.
    pub poll: Option<PollFn>,
}

/// One compilation of a loop. A later variant is faster, and needs more of the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Variant {
    /// Cranelift's code for the architecture's oldest CPU.
    Baseline,
    /// Cranelift's 128-bit code for x86-64 with AVX, FMA, SSE4.2 and POPCNT.
    AvxFma,
    /// 256-bit code for x86-64 that also has AVX2, F16C, BMI1 and BMI2.
    Avx2,
    /// 512-bit code for x86-64 that also has AVX-512 F, DQ, BW and VL: Skylake servers, Zen 4 and later.
    Avx512,
}
