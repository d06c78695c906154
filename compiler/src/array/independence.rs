//! Finds the sequential loops whose order makes no difference, which are maps and exact reductions after all.
//!
//! No iteration of such a loop touches an element that another writes, and its carried values only gather terms.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Touch, touches};
use crate::ir::*;

/// How many operations deep an index is followed, to see that it does not change.
const DEPTH: u32 = 4;

pub(super) fn free_loops(function: &Function) -> Option<Function> {
    let (uses, mut constructs) = (function.use_counts(), FxHashMap::default());
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if it.kind.construct == Construct::Sequential => {
            constructs.extend(classify(function, it, &uses).map(|construct| (it.index(), construct)));
        }
        _ => {}
    });
    (!constructs.is_empty()).then(|| Freer { r: Rewriter::new(function), constructs }.run())
}

fn classify(function: &Function, it: &For, uses: &[u32]) -> Option<Construct> {
    let updates =
        it.carried().iter().zip(&it.body.yields).map(|(&total, &next)| Update::of(function, total, next, uses));
    let updates: Vec<Update> = updates.collect::<Option<_>>()?;
    if !keeps_apart(function, it) {
        None
    } else if updates.is_empty() {
        Some(Construct::Map { guard: None })
    } else if updates.iter().all(|update| update.is_exact && update.is_alone) {
        Some(Construct::Reduce { combine: updates.iter().map(|update| update.op).collect(), order: Order::Any })
    } else {
        updates.iter().any(|update| !update.is_alone).then_some(Construct::Scan)
    }
}

/// How a carried value gathers a term, perhaps under a condition.
struct Update {
    op: Binary,
    is_exact: bool,
    /// Nothing else in the loop looks at the total.
    is_alone: bool,
}

impl Update {
    fn of(function: &Function, total: Value, next: Value, uses: &[u32]) -> Option<Update> {
        let (update, own_uses) = match function.def(next) {
            (Op::Select, &[_, update, kept]) | (Op::Select, &[_, kept, update]) if kept == total => (update, 2),
            _ => (next, 1),
        };
        let (&Op::Binary(op), args) = function.def(update) else { return None };
        let is_alone = [total, update, next].map(|value| uses[value.index()]) == [own_uses, 1, 1];
        let is_exact = op.is_exact_on(function.ty(total).scalar);
        // If the total itself has another use, a term may depend on it.
        (op.is_exact_on(Scalar::I64) && args.contains(&total) && uses[total.index()] == own_uses).then_some(Update {
            op,
            is_exact,
            is_alone,
        })
    }
}

fn keeps_apart(function: &Function, it: &For) -> bool {
    let own = it.body.definitions();
    // An array that the body makes is each iteration's own, and what is frozen is complete before anything reads it.
    let is_shared = |touch: &Touch<'_>| {
        !touch.at.frozen
            && !function.owner(touch.at.base).is_some_and(|it| function.local(it).is_some() && own.contains(&it))
    };
    let shared = Vec::from_iter(touches(&it.body.stmts).into_iter().filter(is_shared));
    let written = FxHashSet::from_iter(shared.iter().filter(|touch| touch.is_store).map(|touch| touch.at.base));
    let loops = Owner { function, index: it.index(), own: &own };
    let has_own_part = |&array: &Value| {
        let may_overlap = |touch: &&Touch<'_>| {
            let owners = function.owner(touch.at.base).zip(function.owner(array));
            owners.is_none_or(|(a, b)| a == b)
        };
        let places = Vec::from_iter(shared.iter().filter(may_overlap).map(|touch| touch.at));
        loops.is_invariant(array, DEPTH)
            && places.iter().all(|at| at.base == array)
            && (0..function.indices(places[0]).len()).any(|axis| loops.has_own_window(&places, axis))
    };
    !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. })) && written.iter().all(has_own_part)
}

/// Asks whether each iteration has a part of an array to itself.
struct Owner<'a> {
    function: &'a Function,
    index: Value,
    own: &'a FxHashSet<Value>,
}

impl Owner<'_> {
    fn is_invariant(&self, value: Value, depth: u32) -> bool {
        let (op, args) = self.function.def(value);
        !self.own.contains(&value)
            || depth > 0 && *op != Op::Opaque && args.iter().all(|&arg| self.is_invariant(arg, depth - 1))
    }

    /// Whether every index into an axis is within a fixed window that moves on by at least its width.
    fn has_own_window(&self, places: &[&Access], axis: usize) -> bool {
        let forms =
            Vec::from_iter(places.iter().map(|at| Linear::wrapping(self.function, self.function.indices(at)[axis])));
        let (first, start) = (&forms[0], forms.iter().map(|form| form.constant).min().unwrap_or(0));
        let slope = first.coefficient(self.index).abs();
        first.terms.iter().all(|&(atom, _)| atom == self.index || self.is_invariant(atom, DEPTH))
            && forms.iter().all(|form| form.terms == first.terms && form.constant - start < slope)
    }
}

struct Freer<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    constructs: FxHashMap<Value, Construct>,
}

builds!(Freer<'_>);

impl<'a> Rewrite<'a> for Freer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some(construct) = self.constructs.get(&it.index()).cloned() else { return self.copy(stmt) };
        let (r, kind) = (&mut self.r, LoopKind { construct, ..it.kind.clone() });
        let (range, inits) = ((r.get(it.start), r.get(it.end), it.step), r.get_all(&it.inits));
        let (combine, mut starts) = (kind.combine().to_vec(), inits.clone());
        for (start, op) in starts.iter_mut().zip(&combine) {
            *start = r.b.constant(r.b.ty(*start), op.identity(r.b.ty(*start).scalar));
        }
        let mut results =
            self.for_nonempty(range, kind, &starts, |this, index, carried| this.iteration(it, index, carried));
        for (n, op) in combine.into_iter().enumerate() {
            results[n] = self.r.b.binary(op, inits[n], results[n]);
        }
        self.r.set_all(&it.results, &results);
    }
}
