//! Letting go of the GIL and taking it. NumPy calls a loop with it or without, and does not say which.

use std::ffi::c_int;

use pyo3_ffi as ffi;

/// Until it is dropped this thread does not have the GIL, whether or not it had it.
pub struct Detached(Option<(ffi::PyGILState_STATE, *mut ffi::PyThreadState)>);

impl Detached {
    pub fn new() -> Detached {
        // Every CPython exports it, although the limited API leaves it out.
        unsafe extern "C" {
            safe fn PyGILState_Check() -> c_int;
        }
        // Only a no can be trusted: once the process has made a subinterpreter, the answer is always yes.
        // SAFETY: Python called this thread, so it has a state, and it takes the GIL before it lets go.
        Detached((PyGILState_Check() != 0).then(|| unsafe { (ffi::PyGILState_Ensure(), ffi::PyEval_SaveThread()) }))
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        if let Some((state, thread)) = self.0.take() {
            // SAFETY: each call pairs with one that this thread made in `new`.
            unsafe {
                ffi::PyEval_RestoreThread(thread);
                ffi::PyGILState_Release(state);
            }
        }
    }
}

/// Runs code with the GIL, whether or not this thread has it.
pub fn attached<T>(run: impl FnOnce() -> T) -> T {
    // SAFETY: Python called this thread, so it has a state.
    let state = unsafe { ffi::PyGILState_Ensure() };
    let value = run();
    // SAFETY: the calls pair up.
    unsafe { ffi::PyGILState_Release(state) };
    value
}

/// Makes a call, declared as `extern "C-unwind"`, that may wait for the GIL.
///
/// While Python exits, versions before 3.14 unwind a daemon thread that waits. That would drop our objects without the
/// GIL and then abort the process, so the thread sleeps here instead, as it does in later versions.
pub fn waiting<T>(call: impl FnOnce() -> T) -> T {
    struct Sleep;
    impl Drop for Sleep {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }
    let if_unwound = Sleep;
    let value = call();
    std::mem::forget(if_unwound);
    value
}
