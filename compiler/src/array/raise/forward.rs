//! Shortens the chain from one iteration of a recurrence to the next, which is all the time that such a loop takes.

use rustc_hash::FxHashSet;

use super::rebuild;
use crate::array::nest::{may_overlap, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// Each store is compared with the whole body, so only the first few are tried.
const MOST_STORES: usize = 8;

/// A load of what the iteration before stored.
struct Forwarded<'a> {
    loaded: Value,
    stored: Value,
    /// The statements up to the load.
    opening: &'a [Stmt],
}

/// Has a loop carry what it stores, if the next iteration loads that: `y[i] = y[i - 1] + ...` then waits for no memory.
pub(super) fn forward(function: &Function) -> Option<Function> {
    let chooser = Chooser::of(function);
    let find = |it| forwarded(function, it).filter(|_| chooser.wants(Optimisation::Forwarded, true));
    rebuild(function, find, |this, it, &Forwarded { loaded, stored, opening }| {
        this.r.b.remark(it.kind.span, Decision::Forwarded);
        let (range, mut inits) = ((this.r.get(it.start), this.r.get(it.end), 1), this.r.get_all(&it.inits));
        this.r.set_all(&it.body.params, &[&[range.0], &inits[..]].concat());
        opening.split(Stmt::writes).for_each(|stmts| this.statements(stmts));
        inits.push(this.r.get(loaded));
        let results = this.for_nonempty(range, it.kind.copy(it.kind.version), &inits, |this, index, carried| {
            this.r.set_all(&it.body.params, &[&[index], carried].concat());
            this.statements(&opening[..opening.len() - 1]);
            this.r.set(loaded, carried[it.inits.len()]);
            this.statements(&it.body.stmts[opening.len()..]);
            this.r.get_all(&[&it.body.yields[..], &[stored]].concat())
        });
        this.r.set_all(&it.results, &results);
    })
}

fn forwarded<'a>(function: &Function, it: &'a For) -> Option<Forwarded<'a>> {
    (!it.kind.is_free() && !it.body.contains(&Stmt::is_loop)).then_some(())?;
    let stores = it
        .body
        .stmts
        .iter()
        .filter_map(|stmt| if let Stmt::Store(value, at) = stmt { Some((*value, at)) } else { None });
    stores.take(MOST_STORES).find_map(|(stored, store)| load_after(function, it, stored, store))
}

fn load_after<'a>(function: &Function, it: &'a For, stored: Value, store: &Access) -> Option<Forwarded<'a>> {
    function.owner(store.base)?;
    let own = it.body.definitions();
    let stores = touches(&it.body.stmts).into_iter().filter(|touch| touch.is_store);
    let is_alone = stores.filter(|other| may_overlap(function, other.at.base, store.base)).count() == 1;
    let comes_next = |at: &Access| {
        let is_behind = |(&loaded, &stored): (&Value, &Value)| {
            let [loaded, stored] = [loaded, stored].map(|index| Linear::wrapping(function, index));
            stored.terms.iter().all(|term| term.0 == it.index() || !own.contains(&term.0))
                && stored.clone().minus(&loaded).as_constant() == Some(stored.coefficient(it.index()))
        };
        at.base == store.base
            && at.offset != store.offset
            && function.indices(at).iter().zip(function.indices(store)).all(is_behind)
    };
    // What leads to the load runs once more before the loop, without its stores.
    let mut written = Vec::new();
    let plain = it.body.stmts.iter().take_while(|stmt| match stmt {
        Stmt::Store(_, at) => {
            written.push(at.base);
            true
        }
        Stmt::Load(_, at) => !written.iter().any(|&array| may_overlap(function, array, at.base)),
        _ => matches!(stmt, Stmt::Let(_) | Stmt::Check(_)),
    });
    let (position, loaded) = plain.enumerate().find_map(|(n, stmt)| match stmt {
        Stmt::Load(value, at) if comes_next(at) => Some((n, *value)),
        _ => None,
    })?;
    (is_alone && !own.contains(&store.base)).then(|| Forwarded { loaded, stored, opening: &it.body.stmts[..=position] })
}

/// Regroups an exact operation so that what a loop carries comes last: `min(min(a, carried), b)` waits for one `min`.
pub(super) fn regroup(function: &Function) -> Option<Function> {
    let uses = function.use_counts();
    let find = |it: &For| {
        let (mut late, mut regrouped) = (FxHashSet::from_iter(it.carried().iter().copied()), Vec::new());
        for stmt in it.body.stmts.iter().filter(|_| !it.kind.is_free()) {
            if !stmt.operands(function).iter().any(|operand| late.contains(operand)) {
                continue;
            }
            let split = |value: Value| match function.def(value) {
                (&Op::Binary(op), &[a, b])
                    if op.is_exact_on(function.ty(value).scalar) && late.contains(&a) != late.contains(&b) =>
                {
                    Some(if late.contains(&a) { (op, a, b) } else { (op, b, a) })
                }
                _ => None,
            };
            if let &Stmt::Let(value) = stmt
                && let Some((op, inner, outer_term)) = split(value).filter(|it| uses[it.1.index()] == 1)
                && let Some((_, last, inner_term)) = split(inner).filter(|it| it.0 == op)
            {
                regrouped.push((value, op, [inner_term, outer_term, last]));
            }
            late.extend(stmt.results());
        }
        Some(regrouped).filter(|regrouped| !regrouped.is_empty())
    };
    rebuild(function, find, |this, it, regrouped| {
        let (range, inits) = ((this.r.get(it.start), this.r.get(it.end), 1), this.r.get_all(&it.inits));
        let results = this.for_nonempty(range, it.kind.clone(), &inits, |this, index, carried| {
            this.r.set_all(&it.body.params, &[&[index], carried].concat());
            for stmt in &it.body.stmts {
                this.statements(std::slice::from_ref(stmt));
                if let Some(&(value, op, operands)) = regrouped.iter().find(|it| stmt.results() == [it.0]) {
                    let [a, b, last] = operands.map(|operand| this.r.get(operand));
                    let early = this.r.b.binary(op, a, b);
                    let whole = this.r.b.binary(op, early, last);
                    this.r.set(value, whole);
                }
            }
            this.r.get_all(&it.body.yields)
        });
        this.r.set_all(&it.results, &results);
    })
}
