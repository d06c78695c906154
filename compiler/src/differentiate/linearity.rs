//! Refuses a rule whose tangent is not linear in those that it takes, since only its slope at zero would count.
//!
//! Tangents are not followed through memory, where a linear function like `solve` keeps them beside other numbers.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::Span;

pub(super) fn error(place: Span) -> Diagnostic {
    Diagnostic::error(place, "a rule's tangent must be linear in the tangents that it takes")
}

pub(super) fn errors(function: &Function, level: Level) -> Vec<Diagnostic> {
    // What is linear in the tangents, and for what is not, the place where that began.
    let (mut linear, mut bent, mut errors) = (FxHashSet::default(), FxHashMap::<Value, Span>::default(), Vec::new());
    function.body.walk(&mut |stmt| {
        let Stmt::Let(value) = *stmt else { return };
        let (op, args) = function.def(value);
        let is_linear = Vec::from_iter(args.iter().map(|arg| linear.contains(arg)));
        let bend = args.iter().find_map(|arg| bent.get(arg).copied());
        match *op {
            Op::Mark(Mark::Perturbation(own)) if own == level => _ = linear.insert(value),
            Op::Mark(Mark::Ruled(own)) if own == level => errors.extend(bend.map(error)),
            // Complex division is linear in what it divides, although it scales that by its size.
            Op::Compare(_) if bend.is_some() => {}
            _ if let Some(place) = bend => _ = bent.insert(value, place),
            _ if !is_linear.contains(&true) => {}
            _ if keeps_linear(op, &is_linear) => _ = linear.insert(value),
            _ => _ = bent.insert(value, function.place(stmt)),
        }
    });
    errors
}

fn keeps_linear(op: &Op, is_linear: &[bool]) -> bool {
    match op {
        Op::Binary(Binary::Mul) | Op::Mark(Mark::Product) | Op::Fma | Op::MulAdd => !(is_linear[0] && is_linear[1]),
        Op::Binary(Binary::Div) => !is_linear[1],
        Op::Binary(Binary::Add | Binary::Sub) | Op::Unary(Unary::Neg | Unary::FromHalf | Unary::ToHalf) => true,
        Op::Select | Op::Convert | Op::Mark(_) => true,
        _ => false,
    }
}
