//! How a CPU runs a function of the array stage. No choice here changes a bit of any result.
//!
//! Each pass has three parts: a survey of what is legal, a choice that is plain data ([`tiles::Tile`], [`rings::Ring`],
//! a loop's [`crate::ir::Plan`]), and the code that carries it out. Where the best choice depends on sizes, it builds
//! both versions, and the call picks one.

mod ahead;
mod bins;
mod blocks;
mod flatten;
mod interior;
mod model;
mod narrow;
mod order;
mod paired;
mod plan;
mod prefetch;
mod rings;
mod sweep;
mod tabulate;
mod tiles;
mod windows;

use crate::array::{attempt, unroll_channels};
use crate::ir::{Build, Function, LoopKind, Plan, Stmt, Threads, Value, Values};
use crate::lower::{Stages, lower};
use crate::optimise::{self, pass};
use crate::source::Span;
use crate::target::Target;

pub(crate) fn schedule(function: &Function, target: Target) -> Function {
    let mut function = function.clone();
    let widths = |function: &mut Function| _ = attempt("widths", function, |it| Some(optimise::narrow(it, 4)));
    let narrow = |function: &mut Function, in_pieces| {
        if attempt("narrow", function, |function| narrow::narrow(function, in_pieces)) {
            widths(function);
        }
    };
    attempt("windows", &mut function, windows::turn);
    if function.body.contains(&|stmt| matches!(stmt, Stmt::Load(value, _) if function.ty(*value).size() < 4)) {
        widths(&mut function);
    }
    narrow(&mut function, false);
    attempt("paired", &mut function, |function| paired::pair_terms(function, target));
    attempt("tiles", &mut function, |function| tiles::tile(function, target));
    attempt("sweep", &mut function, sweep::sweep);
    attempt("rings", &mut function, rings::fold);
    attempt("blocks", &mut function, |function| blocks::block(function, target));
    attempt("tabulate", &mut function, tabulate::tabulate);
    attempt("bins", &mut function, bins::spread);
    attempt("interior", &mut function, interior::split);
    attempt("flatten", &mut function, flatten::flatten);
    attempt("unroll", &mut function, unroll_channels);
    narrow(&mut function, true);
    let function = pass("plan", plan::plan(&lower(&function, Stages::Frozen), target));
    let function = order::spell_out(&function).map_or(function, |function| pass("order", function));
    ahead::compute_ahead(&function).map_or(function, |function| pass("ahead", function))
}

/// Builds a loop twice. The plain version comes first, so that it does not pay for the arithmetic of the other.
fn versions<B: Build>(pass: &mut B, pays: Value, mut plain: impl FnMut(&mut B), mut scheduled: impl FnMut(&mut B)) {
    let is_plain = pass.b().not(pays);
    pass.either(is_plain, false, |pass, is_plain| {
        if is_plain {
            plain(pass)
        } else {
            scheduled(pass)
        }
        Values::new()
    });
}

/// A map over blocks of a nest, each of which is enough work to be a task.
fn tasks(span: Span) -> LoopKind {
    LoopKind { is_of_pieces: true, ..LoopKind::map(span) }
        .with_plan(Plan { threads: Some(Threads::Always), ..Plan::default() })
}
