//! Splits a map that first sets some elements and then adds to them, as `c[i, j] = 0` does before a loop over `k`.
//! The second map is then a plain contraction, and has so much more to do that the extra pass does not show.

use rustc_hash::FxHashSet;

use super::rebuild;
use crate::array::nest::{Written, touches};
use crate::ir::*;

struct Split<'a> {
    first: &'a [Stmt],
    second: Vec<&'a Stmt>,
}

pub(super) fn distribute(function: &Function) -> Option<Function> {
    rebuild(
        function,
        |it| split(function, it),
        |this, it, Split { first, second }| {
            let range = (this.r.get(it.start), this.r.get(it.end));
            for stmts in [&Vec::from_iter(*first), second] {
                this.each(range, it.kind.clone(), |this, index| {
                    this.r.set(it.index(), index);
                    stmts.iter().for_each(|stmt| this.statements(std::slice::from_ref(stmt)));
                });
            }
        },
    )
}

fn split<'a>(function: &Function, it: &'a For) -> Option<Split<'a>> {
    let stmts = it.kind.is_map().then_some(&it.body.stmts)?;
    let mut inits = FxHashSet::<Value>::default();
    let last_loop = stmts.iter().rposition(|stmt| stmt.contains(&Stmt::is_loop))?;
    stmts[last_loop].walk(&mut |stmt| inits.extend(if let Stmt::For(inner) = stmt { &inner.inits[..] } else { &[] }));
    let (first, rest) = stmts.split_at(1 + stmts[..last_loop].iter().rposition(|stmt| stmt.contains(&Stmt::writes))?);
    let written = Written::by(function, first);
    touches(rest).iter().find(|touch| inits.contains(&touch.value) && written.reaches(function, touch.at))?;
    // The second map computes again what it needs of the first, which must not depend on memory that changes.
    let is_stateful =
        |stmt: &Stmt| stmt.writes() || matches!(stmt, Stmt::Local(_) | Stmt::Load(_, Access { frozen: false, .. }));
    let (mut lost, mut second) = (FxHashSet::<Value>::default(), Vec::new());
    let needs = |stmt: &Stmt, lost: &FxHashSet<Value>| function.inputs(stmt).iter().any(|input| lost.contains(input));
    for stmt in first {
        match stmt.contains(&is_stateful) || needs(stmt, &lost) {
            true => lost.extend(stmt.results()),
            false => second.push(stmt),
        }
    }
    second.extend(rest);
    (!rest.iter().any(|stmt| needs(stmt, &lost))).then_some(Split { first, second })
}
