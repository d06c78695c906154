//! Statuses, and each thread's latest message.

use core::ffi::c_char;

use crate::sys::{self, MESSAGE_BYTES};
use crate::{Error, Result};

/// Runs the body of a C function, and gives its `kernelrt_status`.
#[inline(always)]
pub fn status(body: impl FnOnce() -> Result<()>) -> i32 {
    match sys::catch_panic(body) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => record(error),
        Err(_) => record(error!(Table, "kernelrt failed inside, from a bug of its own or from damaged memory")),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn kernelrt_error() -> *const c_char {
    let message = sys::message_buffer();
    if message.is_null() { c"out of memory".as_ptr() } else { message.cast_const().cast() }
}

#[cold]
fn record(error: Error) -> i32 {
    let text = error.text();
    let kept = &text[..text.floor_char_boundary(MESSAGE_BYTES - 4)];
    let end = if kept.len() < text.len() { "...\0" } else { "\0" };
    // SAFETY: only this thread reaches its buffer, and C holds on to it only until the next failure.
    if let Some(message) = unsafe { sys::message_buffer().as_mut() } {
        let bytes = kept.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain(end.bytes());
        message.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    }
    error.kind() as i32
}
