//! Statuses, and each thread's latest message.

use std::cell::UnsafeCell;
use std::ffi::c_char;
use std::panic::{self, AssertUnwindSafe};

use crate::{Error, Result};

const CAPACITY: usize = 2048;

thread_local! {
    /// A plain array needs neither an allocation nor a destructor.
    static MESSAGE: UnsafeCell<[u8; CAPACITY]> = const { UnsafeCell::new([0; CAPACITY]) };
}

/// Runs the body of a C function, and gives its `kernelrt_status`.
#[inline(always)]
pub fn status(body: impl FnOnce() -> Result<()>) -> i32 {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => record(error),
        Err(_) => record(error!(Table, "kernelrt failed inside, from a bug of its own or from damaged memory")),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn kernelrt_error() -> *const c_char {
    MESSAGE.with(|message| message.get().cast_const().cast())
}

#[cold]
fn record(error: Error) -> i32 {
    let text = error.text();
    let kept = &text[..text.floor_char_boundary(CAPACITY - 4)];
    let end = if kept.len() < text.len() { "...\0" } else { "\0" };
    MESSAGE.with(|message| {
        // SAFETY: only this thread reaches its buffer, and C holds on to it only until the next failure.
        let message = unsafe { &mut *message.get() };
        let bytes = kept.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain(end.bytes());
        message.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    });
    error.kind() as i32
}
