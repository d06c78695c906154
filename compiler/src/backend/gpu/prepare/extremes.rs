//! Finds the least or greatest of some float32 among integers that are in the same order, with NaN at the end that wins.
//! A GPU's own extremes of floats drop NaN, and spelling one out takes three times the operations.

use rustc_hash::FxHashMap;

use super::rank::{of_rank, rank};
use crate::ir::*;

pub(super) fn by_ranks(function: &Function) -> Option<Function> {
    let mut found = FxHashMap::default();
    for it in function.body.for_loops() {
        let terms = Vec::from_iter((0..it.kind.combine().len()).map(|n| term_of(function, it, n)));
        found.extend(terms.iter().any(Option::is_some).then(|| (it.index(), terms)));
    }
    (!found.is_empty()).then(|| Ranker { r: Rewriter::new(function), found: &found }.run())
}

/// What an iteration gives to a total that is such an extreme.
fn term_of(function: &Function, it: &For, n: usize) -> Option<Value> {
    let (total, own) = (it.carried()[n], it.kind.combine()[n]);
    let (&Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) = function.def(it.body.yields[n]) else { return None };
    let term = if a == total { b } else { a };
    (op == own && function.ty(total) == Scalar::F32.into() && (a == total) != (b == total)).then_some(term)
}

struct Ranker<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: &'a FxHashMap<Value, Vec<Option<Value>>>,
}

builds!(Ranker<'_>);

impl<'a> Rewrite<'a> for Ranker<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let (Some(terms), Some(order)) = (self.found.get(&it.index()), it.kind.order()) else { return self.copy(stmt) };
        let (ops, to_float) = (it.kind.combine(), |b: &mut Builder, op, rank| of_rank(b, op, rank, Scalar::F32));
        let each = |b: &mut Builder, totals: &[Value], change: fn(&mut Builder, Binary, Value) -> Value| {
            let one = |(n, &total): (usize, &Value)| terms[n].map_or(total, |_| change(b, ops[n], total));
            Values::from_iter(totals.iter().enumerate().map(one))
        };
        let combine = ops.iter().zip(terms).map(|(&op, term)| term.map_or(op, |_| Binary::Max)).collect();
        let kind = LoopKind { construct: Construct::Reduce { combine, order }, ..it.kind.clone() };
        let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), it.step), self.r.get_all(&it.inits));
        let inits = each(&mut self.r.b, &inits, rank);
        let results = self.for_nonempty(range, kind, &inits, |this, index, totals| {
            let floats = each(&mut this.r.b, totals, to_float);
            let mut next = this.iteration(it, index, &floats);
            for (n, term) in terms.iter().enumerate().filter_map(|(n, term)| Some((n, (*term)?))) {
                let term = this.r.get(term);
                let term = rank(&mut this.r.b, ops[n], term);
                next[n] = this.r.b.binary(Binary::Max, totals[n], term);
            }
            next
        });
        let results = each(&mut self.r.b, &results, to_float);
        self.r.set_all(&it.results, &results);
    }
}
