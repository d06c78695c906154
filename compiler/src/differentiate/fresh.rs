//! Spares an adjoint its zeros, where the first nest that adds to it comes to every element once. That nest then stores,
//! and if nothing else writes to the array, it is a stage that can be inlined.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{address, written};
use super::layout::Layout;
use crate::array::nest::{inside, touches};
use crate::ir::*;

pub(super) fn skip_fills(function: &Function) -> Option<Function> {
    let (layout, unaddressed) = (Layout::of(function), function.unaddressed_locals());
    let (r, firsts, dropped, stores, stages) =
        (Rewriter::new(function), Default::default(), Default::default(), Default::default(), Default::default());
    let mut pass = Skipper { r, layout: &layout, firsts, dropped, stores, stages };
    pass.survey(&function.body.stmts, &unaddressed);
    function.body.walk(&mut |stmt| stmt.regions().for_each(|region| pass.survey(&region.stmts, &unaddressed)));
    (!pass.stores.is_empty()).then(|| pass.run())
}

/// A store that a nest of maps makes once to each element of an array.
struct Cover<'a> {
    store: &'a Stmt,
    array: Value,
    /// The conditions on the way, but for those that fail only if there are no elements.
    guards: Values,
}

impl<'a> Cover<'a> {
    fn of(function: &Function, nest: &'a Stmt, array: Value) -> Option<Cover<'a>> {
        let touches = |stmt: &Stmt| stmt.contains(&|stmt| reaches(function, stmt, array));
        let (mut stmt, mut loops, mut guards) = (nest, Vec::new(), Values::new());
        let at = loop {
            match stmt {
                Stmt::Store(_, at) if at.base == array => break at,
                Stmt::If(it) => guards.push(it.condition),
                Stmt::For(it) if it.kind.is_free() && function.bits(it.start) == Some(0) => loops.push(it),
                _ => return None,
            }
            let mut inner = inside(stmt)?.stmts.iter().filter(|stmt| touches(stmt));
            stmt = inner.next()?;
            if !inner.all(|other| matches!((stmt, other), (Stmt::Store(_, a), Stmt::Store(_, b)) if (a.base, a.offset) == (b.base, b.offset))) {
                return None;
            }
        };
        for (&index, &size) in function.indices(at).iter().zip(function.shape(array)) {
            match loops.iter().position(|it| it.index() == index && it.end == size) {
                Some(n) => _ = loops.remove(n),
                None if (function.bits(index), function.bits(size)) == (Some(0), Some(1)) => {}
                None => return None,
            }
            guards.retain(|guard| {
                !matches!(function.def(*guard), (Op::Compare(Compare::Lt), &[least, own]) if own == size && function.bits(least) == Some(0))
            });
        }
        loops.is_empty().then_some(Cover { store: stmt, array, guards })
    }
}

fn reaches(function: &Function, stmt: &Stmt, array: Value) -> bool {
    let other = if let Stmt::Load(_, at) = stmt { Some(at.base) } else { written(stmt) };
    let is_same = |other| address(function, other) == address(function, array);
    other.is_some_and(|other| is_same(other) || function.owner(other).is_none())
}

struct Skipper<'a> {
    r: Rewriter<'a>,
    layout: &'a Layout,
    /// What comes right before some nests: local arrays, and fills that are needed unless all of some guards hold.
    firsts: FxHashMap<*const Stmt, Vec<(&'a Stmt, Values)>>,
    dropped: FxHashSet<*const Stmt>,
    /// The additions that become stores.
    stores: FxHashSet<*const Stmt>,
    stages: FxHashSet<Value>,
}

builds!(Skipper<'_>);

impl<'a> Skipper<'a> {
    fn survey(&mut self, stmts: &'a [Stmt], unaddressed: &FxHashSet<Value>) {
        let function = self.r.old;
        for (n, fill) in stmts.iter().enumerate().filter(|(_, stmt)| stmt.results().is_empty()) {
            let Some((array, first, next)) = self.after_fill(fill, &stmts[n + 1..]) else { continue };
            let is_alone = || {
                let mut writes = 0;
                function.body.walk(&mut |stmt| writes += usize::from(written(stmt) == Some(array)));
                // A nest that is inlined takes its checks along, and later code may rely on them.
                writes == 2 && !first.contains(&|stmt| matches!(stmt, Stmt::Check(_)))
            };
            let local = stmts[..n].iter().find(|stmt| matches!(stmt, Stmt::Local(own) if *own == array));
            if let Some(local) = local.filter(|_| next.guards.is_empty() && unaddressed.contains(&array) && is_alone())
            {
                self.stages.insert(array);
                self.dropped.insert(local);
                self.firsts.entry(first).or_default().push((local, Values::new()));
            }
            self.stores.insert(next.store);
            self.dropped.insert(fill);
            self.firsts.entry(first).or_default().push((fill, next.guards));
        }
    }

    /// If a statement only fills an array with zeros, the array, and the next statement that touches it if that adds
    /// to every element.
    fn after_fill(&self, fill: &'a Stmt, rest: &'a [Stmt]) -> Option<(Value, &'a Stmt, Cover<'a>)> {
        let function = self.r.old;
        let [only] = touches(std::slice::from_ref(fill))[..] else { return None };
        let is_plain = !fill.contains(&|stmt| stmt.has_effect() && !matches!(stmt, Stmt::Store(..)));
        let is_zero = only.is_store && only.at.accumulates.is_none() && function.bits(only.value) == Some(0);
        let is_known = function.owner(only.at.base).is_some() && self.layout.precedes(only.at.base, fill);
        let zeros = (is_plain && is_zero && is_known).then(|| Cover::of(function, fill, only.at.base))??;
        let first = rest.iter().find(|stmt| stmt.contains(&|stmt| reaches(function, stmt, zeros.array)))?;
        let next = Cover::of(function, first, zeros.array)?;
        let adds = matches!(next.store, Stmt::Store(_, at) if at.accumulates.is_some());
        let is_ready = zeros.guards.is_empty() && self.layout.can_foresee(&next.guards, first);
        (adds && is_ready).then_some((zeros.array, first, next))
    }
}

impl<'a> Rewrite<'a> for Skipper<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let key = std::ptr::from_ref(stmt);
        for (first, guards) in self.firsts.get(&key).cloned().into_iter().flatten() {
            let guards = Values::from_iter(guards.iter().map(|&guard| self.layout.foresee(&mut self.r, guard, stmt)));
            let is_covered = self.r.b.all_of(guards);
            let is_needed = self.r.b.not(is_covered);
            if let Stmt::Local(_) = first { self.copy(first) } else { self.only_if(is_needed, |this| this.copy(first)) }
        }
        match *stmt {
            _ if self.dropped.contains(&key) => {}
            Stmt::Store(value, ref at) if self.stores.contains(&key) => {
                let (value, at) = (self.r.get(value), self.r.access(at));
                self.r.b.store(value, Access { accumulates: None, ..at });
            }
            Stmt::Load(value, ref at) if self.stages.contains(&at.base) => {
                let at = self.r.access(at);
                let loaded = self.r.b.load(self.r.old.ty(value), Access { frozen: true, ..at });
                self.r.set(value, loaded);
            }
            _ => self.copy(stmt),
        }
    }
}
