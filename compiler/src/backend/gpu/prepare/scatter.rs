//! Shares out a loop that stores where the data says, as `a[indices] = values` does.
//!
//! The last store to an element is the one that stays. So a first loop finds each element's last iteration with an
//! atomic maximum, and in a second only those iterations store.

use rustc_hash::FxHashMap;

use super::order::reads_what_it_writes;
use crate::array::nest::touches;
use crate::ir::*;
use crate::optimise::Divergence;

pub(super) fn elect(function: &Function) -> Option<Function> {
    let loops = function.body.for_loops().into_iter();
    let found = FxHashMap::from_iter(loops.filter_map(|it| Some((it.index(), target(function, it)?))));
    (!found.is_empty()).then(|| Elector { r: Rewriter::new(function), found, round: None }.run())
}

/// The array, if a loop has one store, and how many of its indices depend on the data. Those must be the first.
fn target(function: &Function, it: &For) -> Option<(Value, usize)> {
    let is_plain = |stmt: &Stmt| match stmt {
        Stmt::For(inner) => inner.kind.is_map(),
        _ => !matches!(stmt, Stmt::While(_) | Stmt::Local(_) | Stmt::Sort(..) | Stmt::Call { .. }),
    };
    let is_long = function.bits(it.start) == Some(0) && matches!(function.def(it.end).0, Op::Dimension(_));
    (it.kind.construct == Construct::Sequential && it.inits.is_empty() && is_long).then_some(())?;
    let touches = touches(&it.body.stmts);
    let [store] = Vec::from_iter(touches.iter().filter(|touch| touch.is_store))[..] else { return None };
    let (divergence, indices) = (Divergence::of(function, it), function.indices(store.at));
    let (chosen, rest) = indices.split_at(indices.iter().take_while(|&&index| divergence.is_irregular(index)).count());
    // An iteration then writes all or none of what another with those indices does.
    let is_unconditional = |stmt: &Stmt| match stmt {
        Stmt::For(inner) => [inner.start, inner.end].iter().all(|&bound| !divergence.varies(bound)),
        Stmt::If(side) => rest.is_empty() || !divergence.varies(side.condition) || !stmt.contains(&Stmt::writes),
        _ => true,
    };
    let suits = store.at.accumulates.is_none()
        && !chosen.is_empty()
        && rest.iter().all(|&index| !divergence.varies(index))
        && it.body.for_loops().iter().all(|inner| inner.body.definitions().iter().all(|own| !chosen.contains(own)))
        && !it.body.definitions().contains(&store.at.base)
        && !it.body.contains(&|stmt| !is_plain(stmt) || !is_unconditional(stmt))
        && !reads_what_it_writes(function, it);
    suits.then_some((store.at.base, chosen.len()))
}

struct Elector<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: FxHashMap<Value, (Value, usize)>,
    round: Option<Round>,
}

#[derive(Clone, Copy)]
struct Round {
    /// For each item of the array, its last iteration.
    winners: Value,
    rank: usize,
    iteration: Value,
    is_election: bool,
}

builds!(Elector<'_>);

impl<'a> Rewrite<'a> for Elector<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match (stmt, self.round) {
            (Stmt::Store(_, at), Some(Round { winners, rank, iteration, is_election })) => {
                let (item, b) = (self.r.get_all(&self.r.old.indices(at)[..rank]), &mut self.r.b);
                let winner = b.element(winners, &item);
                if is_election {
                    return b.store(iteration, Access { accumulates: Some(Binary::Max), ..winner });
                }
                let winner = b.load(Scalar::U32, winner);
                let has_won = b.compare(Compare::Eq, winner, iteration);
                self.only_if(has_won, |this| this.copy(stmt));
            }
            (Stmt::For(it), None) if let Some(&(array, rank)) = self.found.get(&it.index()) => {
                let (items, end) = (self.r.get_all(&self.r.old.shape(array)[..rank]), self.r.get(it.end));
                let b = &mut self.r.b;
                let (winners, zero) = (b.working_array(Scalar::U32, &items), b.int(0));
                b.each_element(&items, &[], &|b, at| {
                    let first = b.constant(Scalar::U32, 0);
                    b.write(first, winners, at)
                });
                for (is_election, kind) in [(true, it.kind.clone()), (false, LoopKind::map(it.kind.span))] {
                    self.each((zero, end), kind, |this, index| {
                        let iteration = this.r.b.convert(index, Scalar::U32);
                        this.round = Some(Round { winners, rank, iteration, is_election });
                        this.iteration(it, index, &[]);
                    });
                }
                self.round = None;
            }
            _ => self.copy(stmt),
        }
    }
}
