//! Arrays in files and shared memory.
