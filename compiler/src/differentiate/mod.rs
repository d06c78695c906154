//! Derivatives, on the array stage. The checker leaves [marks](Mark) where a body asks for one, and here each level of
//! them is replaced by code, the innermost first.
//!
//! Both directions take their slopes from `rules.rs`. The maths functions have theirs in `prelude/slopes.k`, which the
//! checker has already spelled out in plain operations.

mod activity;
mod batch;
mod finish;
mod forward;
mod fresh;
mod gather;
mod graph;
mod layout;
mod linearity;
mod reverse;
mod rules;
mod unread;

use self::activity::{Activity, Direction};
pub(crate) use self::batch::batch;
use crate::array::{attempt, fuse, pass};
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::optimise::{Tests, remove_dead_code, simplify, use_ranges};

pub(crate) fn differentiate(mut function: Function) -> Result<Function, Vec<Diagnostic>> {
    let Some(innermost) = marks(&function).into_iter().filter_map(level_of).max() else { return Ok(function) };
    for level in (0..=innermost).rev() {
        // What is not stored needs no second array for its derivative.
        function = tidy(&function);
        attempt("fuse", &mut function, fuse);
        if marks(&function).contains(&Mark::TangentOf(level)) {
            let activity = Activity::checked(&function, level, Direction::Forward)?;
            function = pass("forward", forward::forward(&function, level, &activity));
        }
        if marks(&function).contains(&Mark::Region(level)) {
            Activity::checked(&function, level, Direction::Reverse)?;
            function = pass("reverse", reverse::reverse(function, level));
        }
        function = unread::remove(Unmarker { r: Rewriter::new(&function), level }.run());
    }
    function = tidy(&function);
    attempt("fresh", &mut function, fresh::skip_fills);
    attempt("gather", &mut function, gather::gather);
    function = tidy(&function);
    attempt("fresh", &mut function, fresh::skip_fills);
    Ok(unread::remove(pass("finish", finish::finish(&function))))
}

/// Makes sizes and indices as plain as they can be.
fn tidy(function: &Function) -> Function {
    pass("ranges", use_ranges(&remove_dead_code(simplify(function)), Tests::Keep))
}

pub(crate) fn has_marks(function: &Function) -> bool {
    !marks(function).is_empty()
}

fn marks(function: &Function) -> Vec<Mark> {
    let mut marks = Vec::new();
    function.body.walk(&mut |stmt| match stmt {
        Stmt::Let(value) if let Op::Mark(mark) = function.def(*value).0 => marks.push(*mark),
        _ => {}
    });
    marks
}

/// The innermost level that a mark is about.
fn level_of(mark: Mark) -> Option<Level> {
    use Mark::*;
    match mark {
        Dual(level) | TangentOf(level) | Tracked(level) | Region(level) | Objective(level) => Some(level),
        Perturbation(level) | Ruled(level) => Some(level),
        Stop(levels) | Follows(levels) => levels.checked_ilog2().map(|level| level as Level),
        Product => None,
    }
}

/// Builds an operation as it is where nothing has a derivative at this level.
fn unmarked(b: &mut Builder, level: Level, ty: Type, op: &Op, args: &[Value]) -> Value {
    let (&Op::Mark(mark), others) = (op, !(1 << level)) else { return b.op(ty, op.clone(), args) };
    match mark {
        _ if level_of(mark) != Some(level) => b.op(ty, op.clone(), args),
        Mark::Region(_) | Mark::Objective(_) => b.bool(true),
        Mark::TangentOf(_) | Mark::Perturbation(_) => b.constant(ty, 0),
        Mark::Stop(levels) if levels & others != 0 => b.op(ty, Op::Mark(Mark::Stop(levels & others)), args),
        Mark::Follows(levels) if levels & others != 0 => b.op(ty, Op::Mark(Mark::Follows(levels & others)), args),
        _ => args[0],
    }
}

struct Unmarker<'a> {
    r: Rewriter<'a>,
    level: Level,
}

builds!(Unmarker<'_>);

impl<'a> Rewrite<'a> for Unmarker<'a> {
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        unmarked(&mut self.r.b, self.level, ty, op, args)
    }
}
