//! The static library of the C API, for the tests and the release archive. It has the workspace's features, so that no
//! crate is compiled twice.

extern crate kernelrt_io;
