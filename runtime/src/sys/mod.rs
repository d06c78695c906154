//! Threads, locks and the environment. The rest of the crate needs only `core` and `alloc`.
//!
//! Rust's standard library would add 350 KiB to a C program, so on Linux the static library does without it. Build that
//! with `--cfg kernelrt_standalone -C panic=abort -C lto`.

#[cfg(any(test, all(kernelrt_standalone, target_os = "linux")))]
mod cgroup;
#[cfg_attr(all(kernelrt_standalone, target_os = "linux"), path = "standalone.rs")]
#[cfg_attr(not(all(kernelrt_standalone, target_os = "linux")), path = "hosted.rs")]
mod system;

pub(crate) use system::*;

pub(crate) const MESSAGE_BYTES: usize = 2048;
/// As much as a main thread usually has, so that a loop which runs there runs on a worker too.
const WORKER_STACK_BYTES: usize = 8 << 20;
