//! The host's end of `print`, for the kernels that run in this process.

use std::cell::RefCell;
use std::sync::OnceLock;

use kernelrt::printing::{Item, Pending};

static PRINTER: OnceLock<fn(Vec<Item>) -> bool> = OnceLock::new();

/// Names the function that shows each `print`, and says whether it could. Until there is one, printing fails.
pub fn set_printer(printer: fn(Vec<Item>) -> bool) {
    PRINTER.get_or_init(|| printer);
}

/// [`kernelrt::printing::SYMBOL`]
///
/// # Safety
/// `text` is the address of `length` bytes of UTF-8.
pub(crate) unsafe extern "C" fn print(text: *const u8, length: usize, first: u64, second: u64) -> u64 {
    thread_local!(static PENDING: RefCell<Pending> = const { RefCell::new(Pending::new()) });
    // SAFETY: the caller's promise.
    let text = unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(text, length)) };
    let items = PENDING.with_borrow_mut(|pending| pending.take(text, [first, second]));
    items.is_some_and(|items| items.is_empty() || PRINTER.get().is_some_and(|printer| printer(items))).into()
}
