//! The static library for the tests of the C API. `cargo rustc -p kernelrt-gpu` would compile wgpu a second time, with
//! other features than the workspace's.

extern crate kernelrt_gpu;
