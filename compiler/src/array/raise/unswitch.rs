//! Moves the guards of inner loops out of a nest, which leaves each loop directly inside the one before.

use super::{Rebuilder, rebuild};
use crate::array::nest::{inside, sole_nested};
use crate::ir::*;

/// Each guard leaves a copy of the loops around it, so no more are moved than a nest is likely to have.
const MOST_GUARDS: usize = 8;

pub(super) fn unswitch(function: &Function) -> Option<Function> {
    rebuild(function, guards, |this, it, guards| {
        let guards = Vec::from_iter(guards.iter().copied().filter(|guard| !this.assumed.contains_key(guard)));
        let results = switch(this, it, &guards);
        this.r.set_all(&it.results, &results);
    })
}

/// The same for the one branch of a recurrence that is left, if it stores and does not change, as `if i > 0` in a row.
pub(super) fn unswitch_stores(function: &Function) -> Option<Function> {
    let find = |it: &For| match &it.body.stmts[sole_nested(&it.body)?] {
        stmt @ Stmt::If(branch)
            if !it.kind.is_free() && stmt.contains(&Stmt::writes) && !stmt.contains(&Stmt::is_loop) =>
        {
            (!it.body.definitions().contains(&branch.condition)).then(|| vec![branch.condition])
        }
        _ => None,
    };
    rebuild(function, find, |this, it, guards| {
        let results = switch(this, it, guards);
        this.r.set_all(&it.results, &results);
    })
}

/// The conditions that do not change in a nest, if it has a sequential loop that stores.
fn guards(it: &For) -> Option<Vec<Value>> {
    let is_by_hand = |it: &For| it.kind.construct == Construct::Sequential && it.body.contains(&Stmt::writes);
    let (mut region, mut conditions, mut is_wanted) = (&it.body, Vec::new(), is_by_hand(it));
    while let Some(stmt) = sole_nested(region).map(|n| &region.stmts[n]).filter(|_| conditions.len() < MOST_GUARDS) {
        let Some(inner) = inside(stmt) else { break };
        match stmt {
            Stmt::If(_) if !inner.contains(&Stmt::is_loop) => break,
            Stmt::If(guard) => conditions.push(guard.condition),
            _ => is_wanted |= matches!(stmt, Stmt::For(inner) if is_by_hand(inner)),
        }
        region = inner;
    }
    if !is_wanted || conditions.is_empty() {
        return None;
    }
    let own = it.body.definitions();
    let mut seen = rustc_hash::FxHashSet::default();
    conditions.retain(|&condition| !own.contains(&condition) && seen.insert(condition));
    Some(conditions).filter(|conditions| !conditions.is_empty())
}

/// Where a guard fails, the nest is left with nothing inside that guard, and mostly with nothing to do.
fn switch<'a>(this: &mut Rebuilder<'a, Vec<Value>>, it: &'a For, guards: &[Value]) -> Values {
    let Some((&guard, rest)) = guards.split_first() else {
        this.copy_for(it, |_, _| {});
        return this.r.get_all(&it.results);
    };
    let condition = this.r.get(guard);
    let results = this.either(condition, false, |this, holds| {
        this.assumed.insert(guard, holds);
        switch(this, it, if holds { rest } else { &[] })
    });
    this.assumed.remove(&guard);
    results
}
