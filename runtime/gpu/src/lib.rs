//! Runs the shaders that `kernelc` compiles, through Metal on Apple's systems and Vulkan elsewhere.
//!
//! A [`Device`] calls a [`kernelrt::Kernel`] by the CPU's rules, on arguments that are on the host or in an [`Array`].
//!
//! ```
//! use kernelrt::{Kernel, Options, Result};
//! use kernelrt_gpu::Device;
//!
//! fn scale(axpy: Kernel, x: &[f32], y: &mut [f32]) -> Result<()> {
//!     let args = [2.5.into(), x.into(), 1.into(), y.into()];
//!     Device::open()?.call(axpy, &args, &Options::new())?;
//!     Ok(())
//! }
//! ```

macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        kernelrt::Error::new(kernelrt::ErrorKind::$kind, format_args!($($message)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

mod adapter;
mod array;
mod call;
mod capi;
mod device;
mod host;
mod job;
mod launch;
mod ledger;
mod pool;
mod program;
mod ragged;
mod receipts;
mod share;
mod sums;
mod transfer;
mod turns;
mod view;

pub use adapter::Description;
pub use array::Array;
pub use device::Device;
#[doc(hidden)]
pub use device::Restrictions;
pub use wgpu;

/// A panic under a lock does not stop other threads from using the device.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/gpu.md")]
struct Manual;
