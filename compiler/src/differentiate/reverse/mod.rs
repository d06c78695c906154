//! Reverse mode, after Futhark: a region is run, and then gone through backwards, and each region inside it is run
//! again when its turn comes. What running again cannot give is kept on [tapes](tapes), so going backwards writes
//! nothing but derivatives, and no overwrite has to be undone.
//!
//! Three passes first bring a region to what that needs: arrays at fixed addresses, loops with a count, and no loop
//! whose tapes would grow with its length.

mod checkpoints;
mod counted;
mod pools;
mod rehearse;
mod sweep;
mod tapes;

use rustc_hash::FxHashSet;

use self::tapes::Tapes;
use super::activity::{Activity, Direction};
use super::layout::Layout;
use crate::array::{attempt, pass};
use crate::ir::*;

pub(super) fn reverse(mut function: Function, level: Level) -> Function {
    attempt("pools", &mut function, |function| pools::pool(function, level));
    while attempt("counted", &mut function, |function| counted::count(&Survey::of(function, level))) {}
    let survey = Survey::of(&function, level);
    let used = sweep::used_tapes(&survey);
    let Some(shorter) = checkpoints::cut(&survey, &used) else { return sweep::sweep(&survey, &used) };
    let shorter = pass("checkpoints", shorter);
    let survey = Survey::of(&shorter, level);
    sweep::sweep(&survey, &sweep::used_tapes(&survey))
}

/// The old values whose tapes are read in the end.
type Used = FxHashSet<Value>;

struct Survey<'a> {
    function: &'a Function,
    level: Level,
    layout: Layout,
    activity: Activity<'a>,
    tapes: Tapes<'a>,
}

impl<'a> Survey<'a> {
    fn of(function: &'a Function, level: Level) -> Survey<'a> {
        let (layout, activity) = (Layout::of(function), Activity::of(function, level, Direction::Reverse));
        let tapes = Tapes::of(function, level, &layout, &activity);
        Survey { function, level, layout, activity, tapes }
    }
}

/// The region that a statement differentiates at this level, if it does.
fn as_region<'a>(function: &Function, level: Level, stmt: &'a Stmt) -> Option<&'a Region> {
    match stmt {
        Stmt::If(it) if *function.def(it.condition).0 == Op::Mark(Mark::Region(level)) => Some(&it.then),
        _ => None,
    }
}

fn regions(function: &Function, level: Level) -> Vec<&Region> {
    let mut regions = Vec::new();
    function.body.walk(&mut |stmt| regions.extend(as_region(function, level, stmt)));
    regions
}
