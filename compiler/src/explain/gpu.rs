//! Which shaders a loop has, and what in it a GPU cannot share out.

use kernelrt::spec::{Launch, Shader};

use crate::backend::gpu::touches_array;
use crate::driver::Omission;
use crate::ir::{Function, Region, Stmt};
use crate::source::Span;

/// A sentence for those that it has, and one for each that it lacks.
pub(super) fn shaders<'a>(shaders: &[Shader], omissions: impl Iterator<Item = &'a Omission>) -> Vec<String> {
    let team = |launch: &Launch| match (launch.workgroups, launch.positions) {
        (1, 1) => "a workgroup",
        (_, 1) => "many workgroups",
        _ => "an invocation",
    };
    let made = shaders.first().map(|first| {
        let languages = Vec::from_iter(shaders.iter().map(|shader| shader.language.name()));
        let mut teams = Vec::from_iter(first.launches.iter().rev().map(team));
        teams.dedup();
        format!("{}: {} for each outer position", languages.join(", "), teams.join(" or "))
    });
    made.into_iter().chain(omissions.map(Omission::to_string)).collect()
}

/// In the order of the source.
pub(super) fn serial_loops(function: &Function, shaders: &[Shader]) -> Vec<Span> {
    let mut spans = if shaders.is_empty() { Vec::new() } else { ordered_loops(function, &function.body) };
    spans.sort();
    spans.dedup();
    spans
}

/// The loops through arrays that keep their order, and have none around or inside them that a GPU might share out.
fn ordered_loops(function: &Function, region: &Region) -> Vec<Span> {
    let ordered = |stmt: &Stmt| match stmt {
        Stmt::For(it) if !it.kind.is_free() => Some(it.kind.span),
        Stmt::While(it) => Some(it.kind.span),
        _ => None,
    };
    let may_be_shared = |stmt: &Stmt| matches!(stmt, Stmt::For(it) if !it.kind.is_outer) && ordered(stmt).is_none();
    let mut found = Vec::new();
    for stmt in region.stmts.iter().filter(|stmt| !may_be_shared(stmt)) {
        let has = |test: &dyn Fn(&Stmt) -> bool| stmt.regions().any(|inner| inner.contains(&test));
        match ordered(stmt) {
            Some(span) if !has(&may_be_shared) && has(&|stmt| touches_array(function, stmt)) => found.push(span),
            _ => found.extend(stmt.regions().flat_map(|inner| ordered_loops(function, inner))),
        }
    }
    found
}
