//! The runtime, driven through its public API with hand-written loops.

#[cfg(all(unix, not(miri)))]
mod c_api;
mod direct;
mod kernels;
mod overlap;
mod ragged;
mod select;
mod shapes;
mod strides;
mod support;
mod table;
mod threads;

use kernelrt::{ErrorKind, Result};

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, message: &str) {
    let error = outcome.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
}

#[macro_export]
macro_rules! args {
    ($($arg:expr),*) => { &[$(kernelrt::Arg::from($arg)),*] };
}
