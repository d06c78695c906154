//! Recursion as deep as a program nests, without reserving the stack for the deepest program.

/// The stack that a thread needs to compile or interpret any program within the limits.
pub const STACK_BYTES: usize = 128 << 20;

/// Runs one level of a recursion whose frames are large, on a new piece of stack if this one is running out. What is
/// kept in reserve serves the plain walks that start from there.
pub(crate) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 4, STACK_BYTES, level)
}
