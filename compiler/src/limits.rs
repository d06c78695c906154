//! How large a program may be. These are promises: a later release may only raise them.
//!
//! The limits on arguments and rank, which the runtime shares, are in [`kernelrt::spec`].

/// Bytes in one source file.
pub const SOURCE_BYTES: usize = 4 << 20;
/// Blocks inside blocks, and brackets or prefix operators inside each other.
pub const NESTING: usize = 200;
/// Names and literals in one expression. Of the items of a list, only the longest counts.
pub const TERMS: usize = 10_000;
/// The `if` and `elif` branches of one statement.
pub const BRANCHES: usize = 10_000;
/// Bits in the magnitude of a constant integer.
pub const CONSTANT_BITS: u64 = 4096;
/// Bytes in one constant array.
pub const TABLE_BYTES: usize = 64 << 20;
/// Loops of one kernel, over all its overloads.
pub const LOOPS: usize = 1024;
/// Branches and loops inside each other after inlining. A chain of `elif`s or early exits counts as a few.
pub const INLINED_NESTING: usize = 20_000;
/// Calls of a helper inside itself, with different constants or types, in one loop.
pub const RECURSIONS: usize = 1000;
/// Operations in one loop after inlining.
pub const OPERATIONS: usize = 1_000_000;
/// No size is this large, so arithmetic on a few sizes cannot overflow.
pub(crate) const SIZE_LIMIT: i64 = 1 << 48;
/// A constant array of more elements, or constants that take more statements in all, are computed by each call.
pub(crate) const COMPUTED_ELEMENTS: i128 = 1 << 20;
pub(crate) const COMPUTED_STATEMENTS: u64 = 1 << 26;
/// Derivatives inside each other.
pub(crate) const DERIVATIVES: u8 = 8;
