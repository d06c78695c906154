//! Shares out a loop that updates elements where the data says, by an operation that a GPU has no atomic for: a histogram
//! with weights, or `maximum.at`.
//!
//! The loop runs once or twice, to gather each element's terms in *tallies* of integers, and a map then applies those.
//! Atomics on integers give the same in any order, so the result is the same on every run.

mod integers;

use rustc_hash::FxHashMap;

use self::integers::{Tallies, Target};
use super::order::{has_atomic, reads_what_it_writes};
use crate::array::nest::{Touch, loops_under_guards, touches};
use crate::ir::*;
use crate::optimise::Divergence;

pub(super) fn tally(function: &Function) -> Option<Function> {
    let outer = function.body.for_loops().into_iter().filter(|it| it.kind.is_outer);
    let loops = outer.flat_map(|it| loops_under_guards(&it.body)).filter_map(|path| path.last()?.as_loop());
    let found = FxHashMap::from_iter(loops.filter_map(|it| Some((it.index(), Target::of(function, it)?))));
    (!found.is_empty()).then(|| Tallier { r: Rewriter::new(function), found, round: None }.run())
}

impl Target {
    /// Those that lack an atomic.
    fn of(function: &Function, it: &For) -> Option<Vec<Target>> {
        let is_opaque = |stmt: &Stmt| matches!(stmt, Stmt::Local(_) | Stmt::Sort(..) | Stmt::Call { .. });
        (!it.kind.is_free() && it.inits.is_empty() && !it.body.contains(&is_opaque)).then_some(())?;
        let (stores, own) =
            (Vec::from_iter(touches(&it.body.stmts).into_iter().filter(|it| it.is_store)), it.body.definitions());
        let loops = [vec![it], it.body.for_loops()].concat();
        let is_scattered = |store: &Touch<'_>| {
            let by = |it: &&For| {
                let divergence = Divergence::of(function, it);
                function.indices(store.at).iter().any(|&index| divergence.is_irregular(index))
            };
            loops.iter().any(by)
        };
        stores.iter().any(is_scattered).then_some(())?;
        let mut targets = FxHashMap::default();
        for Touch { at, value, .. } in stores {
            let target = Target { array: at.base, op: at.accumulates?, scalar: function.ty(value).scalar };
            let is_alone = *targets.entry(function.owner(at.base)?).or_insert(target) == target;
            let is_known = target.is_extreme() || target.is_sum() || target.scalar.is_integer();
            (is_alone && is_known && target.op != Binary::Mul && !own.contains(&at.base)).then_some(())?;
        }
        let mut lacking = Vec::from_iter(targets.into_values().filter(|it| !has_atomic(it.op, it.scalar)));
        lacking.sort_by_key(|target| target.array.index());
        (!lacking.is_empty() && !reads_what_it_writes(function, it)).then_some(lacking)
    }
}

struct Tallier<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: FxHashMap<Value, Vec<Target>>,
    /// And whether it is the first.
    round: Option<(Vec<Tallies>, bool)>,
}

builds!(Tallier<'_>);

impl<'a> Rewrite<'a> for Tallier<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match (stmt, &self.round) {
            (Stmt::Store(term, at), &Some((ref all, is_first))) => {
                match all.iter().find(|it| it.target.array == at.base) {
                    Some(&tallies) => self.count(tallies, *term, at, is_first),
                    None if is_first => self.copy(stmt),
                    None => {}
                }
            }
            (Stmt::For(it), None) if let Some(targets) = self.found.remove(&it.index()) => {
                let all = Vec::from_iter(targets.into_iter().map(|target| self.cleared(target)));
                for is_first in [true, false].into_iter().filter(|&it| it || all.iter().any(|it| it.details.is_some()))
                {
                    self.round = Some((all.clone(), is_first));
                    self.copy(stmt);
                }
                self.round = None;
                all.into_iter().for_each(|tallies| self.apply(tallies));
            }
            _ => self.copy(stmt),
        }
    }
}

impl Tallier<'_> {
    fn cleared(&mut self, target: Target) -> Tallies {
        let (shape, b) = (self.r.get_all(self.r.old.shape(target.array)), &mut self.r.b);
        let array_of = |b: &mut Builder, shape: &[Value], scalar: Scalar, bits: u64| {
            let array = b.working_array(scalar, shape);
            b.each_element(shape, &[], &|b, at| {
                let identity = b.constant(scalar, bits);
                b.write(identity, array, at)
            });
            array
        };
        let heads = array_of(b, &shape, Scalar::U32, if target.op == Binary::And { u32::MAX.into() } else { 0 });
        let details = target.details().map(|(scalar, count)| {
            let shape = [&shape[..], &[b.int(count.into())]].concat();
            array_of(b, &shape, scalar, 0)
        });
        Tallies { target, heads, details }
    }

    fn count(&mut self, tallies: Tallies, term: Value, at: &Access, is_first: bool) {
        let (term, at, b) = (self.r.get(term), self.r.get_all(self.r.old.indices(at)), &mut self.r.b);
        let head = b.element(tallies.heads, &at);
        if is_first {
            let (own, op) = tallies.head(b, term);
            b.store(own, Access { accumulates: Some(op), ..head });
        } else if let Some(array) = tallies.details {
            let head = b.load(Scalar::U32, head);
            let (details, op) = tallies.details(b, term, head);
            for (detail, n) in details.into_iter().zip(0..) {
                let at = [&at[..], &[b.int(n)]].concat();
                let element = b.element(array, &at);
                b.store(detail, Access { accumulates: Some(op), ..element });
            }
        }
    }

    fn apply(&mut self, tallies: Tallies) {
        let Tallies { target, heads, details } = tallies;
        let (array, shape) = (self.r.get(target.array), self.r.get_all(self.r.old.shape(target.array)));
        self.r.b.each_element(&shape, &[], &|b, at| {
            let (before, head) = (b.read(target.scalar, array, at), b.read(Scalar::U32, heads, at));
            let mut own = Values::new();
            for (details, (scalar, count)) in details.into_iter().zip(target.details()) {
                own.extend((0..count).map(|n| {
                    let at = [at, &[b.int(n.into())]].concat();
                    b.read(scalar, details, &at)
                }));
            }
            let after = tallies.applied(b, before, head, &own);
            b.write(after, array, at)
        });
    }
}
