//! The static library of the C API, for the tests and the release archive. `cargo rustc -p kernelrt-gpu` would compile
//! wgpu a second time, with other features than the workspace's.

extern crate kernelrt_gpu;
