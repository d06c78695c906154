//! Shares rows among threads by their lengths.

use alloc::vec::Vec;
use core::ops::Range;

use crate::Result;
use crate::memory::push;
use crate::pool::WORK_PER_THREAD;

/// Divides positions whose cores are ragged into pieces of about equal work.
#[derive(Default)]
pub(super) struct Pieces {
    /// Where each piece but the first starts.
    pub cuts: Vec<usize>,
    pub work: usize,
    since_cut: usize,
}

impl Pieces {
    const WORK: usize = WORK_PER_THREAD / 2;
    /// What an invocation of the loop costs, however short the row.
    const ROW_WORK: usize = 100;

    /// Adds `count` positions from `first` on. `work` is that of some of them, counted from 0.
    pub fn add(&mut self, first: usize, count: usize, work: impl Fn(Range<usize>) -> usize) -> Result<()> {
        let work = |rows: Range<usize>| work(rows.clone()).saturating_add(rows.len().saturating_mul(Pieces::ROW_WORK));
        self.work = self.work.saturating_add(work(0..count));
        let mut start = 0;
        while work(start..count) >= Pieces::WORK - self.since_cut {
            let (mut short, mut enough) = (start, count.min(start + Pieces::WORK / Pieces::ROW_WORK + 1));
            while enough - short > 1 {
                let middle = short.midpoint(enough);
                *if work(start..middle) >= Pieces::WORK - self.since_cut { &mut enough } else { &mut short } = middle;
            }
            push(&mut self.cuts, first + enough)?;
            (start, self.since_cut) = (enough, 0);
        }
        self.since_cut += work(start..count);
        Ok(())
    }
}
