//! Marks the sequential loops that a team can share after all: scans, and those that only accumulate.
//!
//! Afterwards a loop is a scan only if a team can share it, and a store accumulates only if it must be atomic.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::running::Running;
use crate::array::keeps_apart;
use crate::array::nest::{Written, touches};
use crate::ir::*;
use crate::optimise::intervals;

pub(super) fn relax(function: &Function) -> Option<Function> {
    let (uses, mut found, mut is_needed) = (function.use_counts(), FxHashMap::default(), false);
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if !it.kind.is_free() => {
            found.extend(relaxed(function, it, &uses).map(|relaxed| (it.index(), relaxed)));
            is_needed |= it.kind.construct == Construct::Scan;
        }
        Stmt::Store(_, at) => is_needed |= at.accumulates.is_some(),
        _ => {}
    });
    (is_needed || !found.is_empty())
        .then(|| Relaxer { r: Rewriter::new(function), found: &found, is_atomic: false }.run())
}

enum Relaxed<'a> {
    Accumulates,
    /// With the stores that a later iteration may overwrite, and which of the totals each is indexed by.
    Scan(Vec<(&'a Stmt, usize)>),
}

fn relaxed<'a>(function: &Function, it: &'a For, uses: &[u32]) -> Option<Relaxed<'a>> {
    if it.inits.is_empty() {
        return only_accumulates(function, it).then_some(Relaxed::Accumulates);
    }
    let running = Running::of(function, it, uses)?;
    // A float total that only the end of the loop sees is a sum by hand, which keeps its order.
    let is_seen = |stmt: &Stmt| {
        matches!(stmt, Stmt::Store(..)) && stmt.operands(function).iter().any(|it| running.dependent.contains(it))
    };
    match it.body.contains(&is_seen) {
        true if keeps_apart(function, it) && !reads_what_it_writes(function, it) => Some(Relaxed::Scan(Vec::new())),
        true => appends(function, it).map(Relaxed::Scan),
        false => None,
    }
}

pub(super) fn reads_what_it_writes(function: &Function, it: &For) -> bool {
    let written = Written::by(function, &it.body.stmts);
    touches(&it.body.stmts).iter().any(|touch| !touch.is_store && written.reaches(function, touch.at))
}

pub(super) fn has_atomic(op: Binary, scalar: Scalar) -> bool {
    match op {
        Binary::Add | Binary::And | Binary::Or | Binary::Xor => scalar.is_integer() && scalar.size() >= 4,
        _ => scalar == Scalar::U32 && matches!(op, Binary::Min | Binary::Max),
    }
}

/// Whether all that a loop does to memory is to update each of some arrays by one operation that a GPU has an atomic for.
fn only_accumulates(function: &Function, it: &For) -> bool {
    let mut updates = FxHashMap::default();
    let is_atomic = touches(&it.body.stmts).iter().filter(|touch| touch.is_store).all(|store| {
        let (Some(op), Some(owner)) = (store.at.accumulates, function.owner(store.at.base)) else { return false };
        has_atomic(op, function.ty(store.value).scalar) && *updates.entry(owner).or_insert(op) == op
    });
    is_atomic
        && !updates.is_empty()
        && !reads_what_it_writes(function, it)
        && !it.body.contains(&|stmt| matches!(stmt, Stmt::Local(_) | Stmt::Sort(..) | Stmt::Call { .. }))
}

/// Whether a scan only stores at a count that never falls, as a filter does. It then gives the stores that are also made
/// when the count stays.
fn appends<'a>(function: &Function, it: &'a For) -> Option<Vec<(&'a Stmt, usize)>> {
    let (interval, mut owners, mut overwritten) = (intervals(function), FxHashSet::default(), Vec::new());
    let adds = |value: Value, count: Value, least: i128| match function.def(value) {
        (Op::Binary(Binary::Add), &[a, term]) | (Op::Binary(Binary::Add), &[term, a]) if a == count => {
            least <= interval(term).0 && interval(term).1 <= u32::MAX.into()
        }
        _ => value == count && least == 0,
    };
    let defined = it.body.definitions();
    // Only then does the next store at the same count reach the same element.
    let stays_in_column = |at: &Access| function.indices(at)[1..].iter().all(|index| !defined.contains(index));
    let mut total_of = |stmt: &Stmt| {
        let stores = Vec::from_iter(touches(std::slice::from_ref(stmt)).into_iter().filter(|touch| touch.is_store));
        let first = |at: &Access| function.indices(at).first().copied();
        let n = it.carried().iter().position(|&count| stores.iter().all(|store| first(store.at) == Some(count)))?;
        let own = FxHashSet::from_iter(stores.iter().map(|store| (function.owner(store.at.base), store.at.base)));
        let is_alone = own.into_iter().all(|(owner, _)| owner.is_some() && owners.insert((owner, n)));
        (is_alone && stores.iter().all(|store| store.at.accumulates.is_none())).then_some(n)
    };
    for stmt in it.body.stmts.iter().filter(|stmt| stmt.contains(&Stmt::writes)) {
        let n = total_of(stmt)?;
        let (count, next) = (it.carried()[n], it.body.yields[n]);
        match stmt {
            Stmt::Store(_, at) if adds(next, count, 0) && stays_in_column(at) => overwritten.push((stmt, n)),
            Stmt::If(side) if !side.otherwise.contains(&Stmt::writes) => {
                let own = side.results.iter().position(|&result| result == next)?;
                (adds(side.then.yields[own], count, 1) && adds(side.otherwise.yields[own], count, 0)).then_some(())?
            }
            _ => return None,
        }
    }
    let arrays = FxHashSet::from_iter(owners.iter().map(|(owner, _)| owner));
    (arrays.len() == owners.len() && !reads_what_it_writes(function, it)).then_some(overwritten)
}

struct Relaxer<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: &'a FxHashMap<Value, Relaxed<'a>>,
    /// A loop around here only accumulates.
    is_atomic: bool,
}

builds!(Relaxer<'_>);

impl<'a> Rewrite<'a> for Relaxer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Store(term, at @ Access { accumulates: Some(op), .. }) if !self.is_atomic => {
                let (term, at, b) = (self.r.get(*term), self.r.access(at), &mut self.r.b);
                let at = Access { accumulates: None, ..at };
                let before = b.load(b.ty(term), at);
                let after = b.binary(*op, before, term);
                b.store(after, at);
            }
            Stmt::For(it) if self.found.contains_key(&it.index()) || it.kind.construct == Construct::Scan => {
                let (construct, overwritten) = match self.found.get(&it.index()) {
                    Some(Relaxed::Accumulates) => (Construct::Map { guard: None }, &[][..]),
                    Some(Relaxed::Scan(overwritten)) => (Construct::Scan, &overwritten[..]),
                    None => (Construct::Sequential, &[][..]),
                };
                let (kind, was_atomic) = (LoopKind { construct, ..it.kind.clone() }, self.is_atomic);
                self.is_atomic |= kind.is_map();
                let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), it.step), self.r.get_all(&it.inits));
                let results = self.for_nonempty(range, kind, &inits, |this, index, totals| {
                    this.r.set_all(&it.body.params, &[&[index], totals].concat());
                    this.with_last_stores(it, overwritten)
                });
                self.is_atomic = was_atomic;
                self.r.set_all(&it.results, &results);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Relaxer<'a> {
    /// The body of a loop, without those stores that the next iteration would overwrite.
    fn with_last_stores(&mut self, it: &'a For, overwritten: &[(&'a Stmt, usize)]) -> Values {
        for stmt in it.body.stmts.iter().filter(|stmt| !overwritten.iter().any(|own| std::ptr::eq(own.0, *stmt))) {
            self.statements(std::slice::from_ref(stmt));
        }
        for &(store, n) in overwritten {
            let [count, next, index, end] =
                [it.carried()[n], it.body.yields[n], it.index(), it.end].map(|old| self.r.get(old));
            let b = &mut self.r.b;
            let following = b.with_constant(Binary::Add, index, 1);
            let (moves_on, is_last) = (b.compare(Compare::Ne, next, count), b.compare(Compare::Eq, following, end));
            let stays = b.or(moves_on, is_last);
            self.only_if(stays, |this| this.statements(std::slice::from_ref(store)));
        }
        self.r.get_all(&it.body.yields)
    }
}
