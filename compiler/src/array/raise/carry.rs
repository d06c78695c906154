//! Has a loop carry the elements that it keeps updating, as `c[i, j]` in a loop over `k`, and store them once at its end.

use super::rebuild;
use crate::array::nest::{is_same, may_meet, may_overlap, touches};
use crate::ir::*;

/// Elements are compared in pairs, and no more would fit in registers.
const MOST_ACCESSES: usize = 32;

struct Updated<'a> {
    /// The first load of each element.
    loads: Vec<(Value, &'a Access)>,
    /// The statements up to the last of those.
    opening: &'a [Stmt],
}

pub(super) fn carry(function: &Function) -> Option<Function> {
    rebuild(
        function,
        |it| updated(function, it),
        |this, it, Updated { loads, opening }| {
            let element = |at: &Access| loads.iter().position(|load| is_same(load.1, at));
            // The loop's own checks come before these loads too.
            let (range, mut inits) = ((this.r.get(it.start), this.r.get(it.end), it.step), this.r.get_all(&it.inits));
            this.r.set_all(&it.body.params, &[&[range.0], &inits[..]].concat());
            this.statements(opening);
            inits.extend(loads.iter().map(|load| this.r.get(load.0)));
            let results = this.for_nonempty(range, it.kind.clone(), &inits, |this, index, carried| {
                let (own, elements) = carried.split_at(it.inits.len());
                let mut elements = Values::from(elements);
                this.r.set_all(&it.body.params, &[&[index], own].concat());
                for stmt in &it.body.stmts {
                    match stmt {
                        Stmt::Load(value, at) if let Some(n) = element(at) => this.r.set(*value, elements[n]),
                        Stmt::Store(value, at) if let Some(n) = element(at) => elements[n] = this.r.get(*value),
                        _ => this.statements(std::slice::from_ref(stmt)),
                    }
                }
                this.r.get_all(&it.body.yields).into_iter().chain(elements).collect()
            });
            let (own, elements) = results.split_at(it.inits.len());
            this.r.set_all(&it.results, own);
            for (&(_, at), &value) in loads.iter().zip(elements) {
                let at = this.r.access(at);
                this.r.b.store(value, at);
            }
        },
    )
}

fn updated<'a>(function: &Function, it: &'a For) -> Option<Updated<'a>> {
    let store = it.body.stmts.iter().find_map(|stmt| if let Stmt::Store(_, at) = stmt { Some(at) } else { None })?;
    function.owner(store.base).filter(|_| it.kind.construct == Construct::Sequential)?;
    let is_near = |at: &Access| !at.frozen && may_overlap(function, at.base, store.base);
    let (mut direct, own) = (Vec::new(), it.body.definitions());
    for (position, stmt) in it.body.stmts.iter().enumerate() {
        match stmt {
            Stmt::Load(_, at) | Stmt::Store(_, at) if is_near(at) => direct.push((position, at)),
            _ if touches(std::slice::from_ref(stmt)).iter().any(|touch| is_near(touch.at)) => return None,
            _ => {}
        }
    }
    let is_plain = |&(_, at): &(usize, &Access)| {
        at.base == store.base
            && !own.contains(&at.base)
            && !own.contains(&at.offset)
            && direct.iter().all(|&(_, other)| is_same(at, other) || !may_meet(function, at, other))
    };
    if direct.len() > MOST_ACCESSES || !direct.iter().all(is_plain) {
        return None;
    }
    let (mut loads, mut opening) = (Vec::<(Value, &Access)>::new(), &it.body.stmts[..0]);
    for &(position, at) in &direct {
        if !loads.iter().any(|load| is_same(load.1, at)) {
            let Stmt::Load(value, _) = it.body.stmts[position] else { return None };
            loads.push((value, at));
            opening = &it.body.stmts[..=position];
        }
    }
    let is_stored = |load: &(Value, &Access)| {
        it.body.stmts.iter().any(|it| matches!(it, Stmt::Store(_, at) if is_same(at, load.1)))
    };
    let can_repeat = opening.iter().all(|stmt| matches!(stmt, Stmt::Let(_) | Stmt::Load(..) | Stmt::Check(_)));
    (can_repeat && loads.iter().all(is_stored) && !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. })))
        .then_some(Updated { loads, opening })
}
