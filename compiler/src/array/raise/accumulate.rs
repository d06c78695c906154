//! Marks the stores that only add to an element which the data chooses, as `counts[v] += 1` does.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::optimise::Divergence;

pub(super) fn accumulate(function: &Function) -> Option<Function> {
    let (uses, mut updates) = (function.use_counts(), FxHashMap::default());
    function.body.walk(&mut |stmt| {
        let Stmt::For(it @ For { kind: LoopKind { construct: Construct::Sequential, .. }, .. }) = stmt else { return };
        if !it.body.contains(&Stmt::is_loop) {
            let divergence = Divergence::of(function, it);
            let is_scattered = |at: &Access| function.indices(at).iter().any(|&index| divergence.is_irregular(index));
            let mut search = |region: &Region| updates.extend(updates_in(function, region, &uses, &is_scattered));
            search(&it.body);
            it.body.walk(&mut |stmt| stmt.regions().for_each(&mut search));
        }
    });
    (!updates.is_empty()).then(|| Marker { r: Rewriter::new(function), updates }.run())
}

/// For each stored value that is the element's old value with a term, the operation and the term.
fn updates_in(
    function: &Function,
    region: &Region,
    uses: &[u32],
    wanted: &impl Fn(&Access) -> bool,
) -> Vec<(Value, (Binary, Value))> {
    let (mut loads, mut updates) = (FxHashMap::default(), Vec::new());
    for stmt in &region.stmts {
        match stmt {
            Stmt::Load(value, at) if uses[value.index()] == 1 => _ = loads.insert(*value, (at.base, at.offset)),
            &Stmt::Store(value, at) if let (&Op::Binary(op), &[a, b]) = function.def(value) => {
                let is_old = |pair: &(Value, Value)| loads.get(&pair.0) == Some(&(at.base, at.offset));
                let update = [(a, b), (b, a)].into_iter().find(is_old).map(|(_, term)| (value, (op, term)));
                updates
                    .extend(update.filter(|_| op.is_exact_on(Scalar::I64) && uses[value.index()] == 1 && wanted(&at)));
            }
            _ => {}
        }
        if stmt.contains(&Stmt::writes) {
            loads.clear();
        }
    }
    updates
}

struct Marker<'a> {
    r: Rewriter<'a>,
    updates: FxHashMap<Value, (Binary, Value)>,
}

builds!(Marker<'_>);

impl<'a> Rewrite<'a> for Marker<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Store(value, at) if let Some(&(op, term)) = self.updates.get(value) => {
                let (term, at) = (self.r.get(term), self.r.access(at));
                self.r.b.store(term, Access { accumulates: Some(op), ..at });
            }
            _ => self.copy(stmt),
        }
    }
}
