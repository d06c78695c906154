//! Finds the sequential loops whose order makes no difference, which are maps and exact reductions after all.
//!
//! No iteration of such a loop touches an element that another writes, and its carried values only gather terms.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gathering::Gathering;
use super::nest::{Touch, may_overlap, touches};
use crate::ir::*;

/// How many operations deep an index is followed, to see that it does not change.
const DEPTH: u32 = 4;
/// Each load is compared with each store, up to so many.
const MOST_STORES: usize = 16;

/// If it `reassociates`, a sum of floats may take the order of `sum` too.
pub(super) fn free_loops(function: &Function, reassociates: bool) -> Option<Function> {
    let (uses, mut found, mut maps) = (function.use_counts(), FxHashMap::default(), FxHashSet::default());
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if it.kind.is_map() => _ = maps.insert(it.index()),
        Stmt::For(it) if matches!(it.kind.construct, Construct::Sequential | Construct::Scan) => {
            let reassociates = reassociates && !goes_down_columns(function, it, &maps);
            found.extend(classify(function, it, &uses, reassociates).map(|freed| (it.index(), freed)));
        }
        _ => {}
    });
    (!found.is_empty()).then(|| Freer { r: Rewriter::new(function), found: &found }.run())
}

enum Freed {
    As(Construct),
    /// A reduction for each set of totals that has an order of its own. Each total has its position among the carried.
    Reductions(Vec<(Order, Vec<(usize, Gathering)>)>),
}

fn classify(function: &Function, it: &For, uses: &[u32], reassociates: bool) -> Option<Freed> {
    let totals = (0..it.inits.len()).map(|n| Some((n, Gathering::of(function, it, n, uses)?)));
    let totals: Vec<_> = totals.collect::<Option<_>>().filter(|_| keeps_apart(function, it))?;
    if totals.is_empty() {
        return Some(Freed::As(Construct::Map { guard: None }));
    }
    if totals.iter().any(|(_, total)| !total.is_alone) {
        return (it.kind.construct != Construct::Scan).then_some(Freed::As(Construct::Scan));
    }
    let mut sets: Vec<(Option<Scalar>, Vec<_>)> = Vec::new();
    for (n, total) in totals {
        let scalar = function.ty(it.inits[n]).scalar;
        let rounded = (!total.op.is_exact_on(scalar)).then_some(scalar);
        (rounded.is_none() || reassociates && total.op == Binary::Add && it.step == 1).then_some(())?;
        match sets.iter_mut().find(|set| set.0 == rounded) {
            Some(set) => set.1.push((n, total)),
            None => sets.push((rounded, vec![(n, total)])),
        }
    }
    let can_repeat = sets.len() == 1 || !it.body.contains(&Stmt::writes);
    let ordered = |(rounded, totals): (Option<Scalar>, _)| (rounded.map_or(Order::Any, |_| Order::Line), totals);
    can_repeat.then(|| Freed::Reductions(sets.into_iter().map(ordered).collect()))
}

/// Whether it goes down the columns that a map goes along. Those can have the lanes, and then index order is quickest.
fn goes_down_columns(function: &Function, it: &For, maps: &FxHashSet<Value>) -> bool {
    let terms = |index: &Value| Linear::wrapping(function, *index).terms.into_iter().map(|term| term.0);
    touches(&it.body.stmts).iter().filter_map(|touch| function.indices(touch.at).split_last()).any(|(last, before)| {
        terms(last).any(|atom| maps.contains(&atom)) && before.iter().flat_map(terms).any(|atom| atom == it.index())
    })
}

/// Whether no iteration touches an element that another writes.
pub(crate) fn keeps_apart(function: &Function, it: &For) -> bool {
    let own = it.body.definitions();
    // An array that the body makes is each iteration's own, and what is frozen is complete before anything reads it.
    let is_shared = |touch: &Touch<'_>| {
        !touch.at.frozen
            && !function.owner(touch.at.base).is_some_and(|it| function.local(it).is_some() && own.contains(&it))
    };
    let shared = Vec::from_iter(touches(&it.body.stmts).into_iter().filter(is_shared));
    let written = FxHashSet::from_iter(shared.iter().filter(|touch| touch.is_store).map(|touch| touch.at.base));
    let loops = Owner { function, it, own: &own };
    let has_own_part = |&array: &Value| {
        let near = || shared.iter().filter(|touch| may_overlap(function, touch.at.base, array));
        let stores = Vec::from_iter(near().filter(|touch| touch.is_store).take(MOST_STORES + 1));
        let are_own = |places: &[&Access]| {
            places.iter().all(|at| at.base == array)
                && (0..function.indices(places[0]).len()).any(|axis| loops.has_own_window(places, axis))
        };
        let are_apart = |touch: &Touch<'_>| {
            stores.iter().all(|store| loops.never_meet(touch.at, store.at) || are_own(&[store.at, touch.at]))
        };
        loops.is_invariant(array, DEPTH)
            && match stores.len() > MOST_STORES {
                true => are_own(&Vec::from_iter(near().map(|touch| touch.at))),
                false => near().all(are_apart),
            }
    };
    !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. })) && written.iter().all(has_own_part)
}

/// Asks whether each iteration has a part of an array to itself.
struct Owner<'a> {
    function: &'a Function,
    it: &'a For,
    own: &'a FxHashSet<Value>,
}

impl Owner<'_> {
    fn is_invariant(&self, value: Value, depth: u32) -> bool {
        let (op, args) = self.function.def(value);
        !self.own.contains(&value)
            || depth > 0 && *op != Op::Opaque && args.iter().all(|&arg| self.is_invariant(arg, depth - 1))
    }

    /// Whether two accesses are on different sides of an axis throughout the loop, like two rows of a table.
    fn never_meet(&self, a: &Access, b: &Access) -> bool {
        let is_before = |a: &[Linear; 2], b: &[Linear; 2]| {
            b[0].clone().minus(&a[1]).as_constant().is_some_and(|gap| (1..1 << 32).contains(&gap))
        };
        let are_apart = |(&a, &b): (&Value, &Value)| {
            self.extent(a).zip(self.extent(b)).is_some_and(|(a, b)| is_before(&a, &b) || is_before(&b, &a))
        };
        a.base == b.base && self.function.indices(a).iter().zip(self.function.indices(b)).any(are_apart)
    }

    /// The least and the greatest that an index is in the loop, if it moves by at most 1.
    fn extent(&self, index: Value) -> Option<[Linear; 2]> {
        let (form, own) = (Linear::wrapping(self.function, index), self.it.index());
        let is_plain = |&(atom, slope): &(Value, i128)| {
            if atom == own { slope.abs() == 1 } else { self.is_invariant(atom, DEPTH) }
        };
        let mut ends = [(self.it.start, 0), (self.it.end, -1)]
            .map(|(bound, shift)| form.substitute(own, &Linear::wrapping(self.function, bound).offset(shift)));
        if form.coefficient(own) < 0 {
            ends.reverse();
        }
        form.terms.iter().all(is_plain).then_some(ends)
    }

    /// Whether every index into an axis is within a fixed window that moves on by at least its width.
    fn has_own_window(&self, places: &[&Access], axis: usize) -> bool {
        let forms =
            Vec::from_iter(places.iter().map(|at| Linear::wrapping(self.function, self.function.indices(at)[axis])));
        let (first, start) = (&forms[0], forms.iter().map(|form| form.constant).min().unwrap_or(0));
        let slope = first.coefficient(self.it.index()).abs();
        first.terms.iter().all(|&(atom, _)| atom == self.it.index() || self.is_invariant(atom, DEPTH))
            && forms.iter().all(|form| form.terms == first.terms && form.constant - start < slope)
    }
}

struct Freer<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: &'a FxHashMap<Value, Freed>,
}

builds!(Freer<'_>);

impl<'a> Rewrite<'a> for Freer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        match self.found.get(&it.index()) {
            Some(Freed::As(construct)) => {
                let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), it.step), self.r.get_all(&it.inits));
                let kind = LoopKind { construct: construct.clone(), ..it.kind.clone() };
                let results =
                    self.for_nonempty(range, kind, &inits, |this, index, carried| this.iteration(it, index, carried));
                self.r.set_all(&it.results, &results);
            }
            Some(Freed::Reductions(sets)) => sets.iter().for_each(|(order, totals)| self.reduce(it, *order, totals)),
            None => self.copy(stmt),
        }
    }
}

impl<'a> Freer<'a> {
    /// The other totals of the loop are dead in this copy.
    fn reduce(&mut self, it: &'a For, order: Order, totals: &[(usize, Gathering)]) {
        let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), it.step), self.r.get_all(&it.inits));
        let (b, combine) = (&mut self.r.b, totals.iter().map(|(_, total)| total.op).collect());
        let identity =
            |(n, total): &(usize, Gathering)| b.constant(b.ty(inits[*n]), total.op.identity(b.ty(inits[*n]).scalar));
        let identities: Values = totals.iter().map(identity).collect();
        let kind = LoopKind { construct: Construct::Reduce { combine, order }, ..it.kind.clone() };
        let results = self.for_nonempty(range, kind, &identities, |this, index, carried| {
            // Several terms are first combined with each other, which keeps them off the recurrence.
            let mut starts = inits.clone();
            for (k, (n, total)) in totals.iter().enumerate() {
                starts[*n] = if total.is_direct { carried[k] } else { identities[k] };
            }
            let next = this.iteration(it, index, &starts);
            let gathered = |((n, total), &before): (&(usize, Gathering), &Value)| {
                if total.is_direct { next[*n] } else { this.r.b.binary(total.op, before, next[*n]) }
            };
            totals.iter().zip(carried).map(gathered).collect()
        });
        for ((n, total), result) in totals.iter().zip(results) {
            let result = self.r.b.binary(total.op, inits[*n], result);
            self.r.set(it.results[*n], result);
        }
    }
}
