//! The static library for the tests of the C API, built with the workspace's features so that no crate is compiled twice.

extern crate kernelrt_io;
