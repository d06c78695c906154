//! What the passes decided, for `explain`, editors and the tests of plans. A pass makes a remark where it does the thing.

use std::fmt;

use crate::source::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub span: Span,
    pub decision: Decision,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// So many iterations of a loop share vectors. If it `depends`, the call's sizes or strides may give the lanes to
    /// the loops inside.
    Lanes {
        lanes: u16,
        is_outer: bool,
        depends: bool,
    },
    /// No vector runs a loop, or any around or inside it.
    Scalar(Obstacle),
    Threads,
    /// So many iterations of a loop go through the loops inside together, and share their loads.
    InStep(u16),
    /// A recurrence with a row in each lane loads short vectors along the rows, and transposes them.
    Transposes,
    /// A short table is read from registers.
    Lookup,
    /// A large output bypasses the cache.
    Streams,
    /// A contraction packs its operands, and keeps a tile of totals in registers.
    Tiles {
        rows: u16,
        columns: u16,
    },
    /// Totals for many columns take a few rows at a time, so that memory is read along the rows.
    Sweep,
    /// A scatter adds into several copies of its array, which are merged afterwards.
    Bins,
    /// The terms of a recurrence are computed ahead of it, on lanes.
    Ahead,
    /// What each run of an inner loop would compute again is computed once, before its nest.
    Tabulated,
    /// A local array becomes one for each index of a short axis.
    Planes,
    /// A reduction shares the loop of an earlier one.
    Merged,
    /// A map shares the loop of an earlier one, whose elements it uses.
    Joined,
    /// The iterations that no border affects have a loop of their own.
    Interior,
    /// A loop and the short one inside it run as one, if the elements are adjacent.
    Flat,
    /// A nest that transposes goes by square blocks.
    Blocks,
    /// Two loops change places.
    Turned,
    /// An integer sum has partial totals in fewer bits.
    Narrow,
    /// A contraction of small integers multiplies and adds two terms at once.
    Paired,
    /// A loop carries what it stored to the next iteration, which would load it.
    Forwarded,
    InPlace,
    Unrolled,
    /// A map takes so many iterations at a time, which is the period of its indices.
    Phases(u16),
    /// Where an array is kept. Its label is like `` `e` (N * float32) ``.
    Stored {
        label: String,
        storage: Storage,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// Each element is computed where it is used.
    Inlined,
    Registers,
    /// It is computed at compile time.
    Table,
    /// Only its latest rows are kept.
    Ring {
        rows: u32,
    },
    Whole,
}

/// Why a loop has no lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Recurrence,
    SharedElement,
    TooLarge,
    UnevenLocal,
    UnevenSum,
    SeveralArrays,
    Scatter,
    NoOuterDimensions,
    Print,
    /// It is a loop over tiles or blocks, whose insides have their plan already.
    Scheduled,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Decision::Lanes { lanes, is_outer, depends } => {
                let what = if *is_outer { "outer positions" } else { "iterations" };
                write!(f, "lanes: {lanes} {what} at a time{}", if *depends { ", if the call suits" } else { "" })
            }
            Decision::Scalar(obstacle) => write!(f, "not vectorised, because {obstacle}"),
            Decision::Threads => f.write_str("threads, when large"),
            Decision::InStep(count) => write!(f, "in step: {count} iterations share their loads"),
            Decision::Transposes => f.write_str("transposes pieces of its rows"),
            Decision::Lookup => f.write_str("looks up its table in registers"),
            Decision::Tabulated => f.write_str("tabulates what does not change with the loops around it"),
            Decision::Planes => f.write_str("planes, each an array of its own"),
            Decision::Streams => f.write_str("streams past the cache, when large"),
            Decision::Tiles { rows, columns } => write!(f, "tiles of {rows} by {columns}, from packed operands"),
            Decision::Sweep => f.write_str("sweeps along the rows"),
            Decision::Bins => f.write_str("bins of its own for neighbours and threads"),
            Decision::Ahead => f.write_str("terms ahead of the recurrence, on lanes"),
            Decision::Merged => f.write_str("merged with the reduction before"),
            Decision::Joined => f.write_str("joined to the loop before"),
            Decision::Paired => f.write_str("paired terms, in one multiply-add"),
            Decision::Interior => f.write_str("an interior, with no clamps or tests for borders"),
            Decision::Flat => f.write_str("flat, together with its last axis"),
            Decision::Blocks => f.write_str("blocks for the cache, since it transposes"),
            Decision::Turned => f.write_str("turned inside out, so that lanes go along the rows"),
            Decision::Narrow => f.write_str("narrow partial totals"),
            Decision::InPlace => f.write_str("updates in place the array that it carries"),
            Decision::Forwarded => f.write_str("carries its last store to the next iteration"),
            Decision::Unrolled => f.write_str("unrolled"),
            Decision::Phases(period) => write!(f, "phases: {period} iterations at a time, the period of its indices"),
            Decision::Stored { label, storage } => write!(f, "{label} {storage}"),
        }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Storage::Inlined => f.write_str("is inlined"),
            Storage::Registers => f.write_str("is in registers"),
            Storage::Table => f.write_str("is a table"),
            Storage::Ring { rows } => write!(f, "is a ring of {rows} row{}", if *rows == 1 { "" } else { "s" }),
            Storage::Whole => f.write_str("is stored whole"),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Recurrence => "each iteration depends on the one before",
            Obstacle::SharedElement => "two iterations may use the same element of an array that it writes",
            Obstacle::TooLarge => "its body is too large, or nests too deeply",
            Obstacle::UnevenLocal => "a local array's size differs between iterations",
            Obstacle::UnevenSum => "a sum's length differs between iterations",
            Obstacle::SeveralArrays => "a name stands for different arrays on different paths",
            Obstacle::Scatter => "it stores at positions that depend on the data",
            Obstacle::NoOuterDimensions => "the kernel has no outer dimensions",
            Obstacle::Scheduled => "it goes through blocks",
            Obstacle::Print => "it prints",
        })
    }
}
