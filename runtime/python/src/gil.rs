//! Letting go of the GIL and taking it. NumPy calls a loop with it or without, and does not say which.

use std::ffi::c_int;

use pyo3_ffi as ffi;

/// Runs code that uses no object without the GIL, whether or not this thread has it.
pub fn detached<T>(run: impl FnOnce() -> T) -> T {
    // Every CPython exports it, although the limited API leaves it out.
    unsafe extern "C" {
        safe fn PyGILState_Check() -> c_int;
    }
    struct Saved(*mut ffi::PyThreadState);
    impl Drop for Saved {
        fn drop(&mut self) {
            // SAFETY: this thread saved the state.
            unsafe { ffi::PyEval_RestoreThread(self.0) }
        }
    }
    // Only a no can be trusted: once the process has made a subinterpreter, the answer is always yes.
    if PyGILState_Check() == 0 {
        return run();
    }
    attached(|| {
        // SAFETY: this thread has the GIL.
        let _saved = Saved(unsafe { ffi::PyEval_SaveThread() });
        run()
    })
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
