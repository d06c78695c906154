//! Does without a local row whose only use is one map at the end, as that of `cumsum(x) / 2` is. Each store to the row
//! becomes that map's iteration for its element.

use rustc_hash::FxHashMap;

use crate::array::nest::{Touch, is_guard, touches};
use crate::ir::*;

/// Each gets a copy of the map's body.
const MOST_STORES: usize = 2;
/// How many operations deep a value is followed, to see that it can be computed earlier.
const DEPTH: u32 = 6;

pub(super) fn fuse_into_stores(function: &Function) -> Option<Function> {
    let outer = function.body.for_loops().into_iter().rfind(|it| it.kind.is_outer)?;
    let (locals, all) = (function.unaddressed_locals(), touches(&function.body.stmts));
    let consumer = |(n, stmt)| {
        let consumer = Consumer::of(function, stmt, outer, &all).filter(|it| locals.contains(&it.row))?;
        let is_final = touches(&outer.body.stmts[n + 1..]).iter().all(|touch| touch.at.base != consumer.row);
        is_final.then_some((consumer.row, consumer))
    };
    let consumers = FxHashMap::from_iter(outer.body.stmts.iter().enumerate().filter_map(consumer));
    (!consumers.is_empty()).then(|| Fuser { r: Rewriter::new(function), consumers: &consumers }.run())
}

/// A map over all of a local row, which computes from each element one of an argument that nothing else touches.
struct Consumer<'a> {
    stmt: &'a Stmt,
    it: &'a For,
    row: Value,
    /// The load of the row.
    element: Value,
}

impl<'a> Consumer<'a> {
    fn of(function: &Function, stmt: &'a Stmt, outer: &For, all: &[Touch<'_>]) -> Option<Consumer<'a>> {
        let effects = |region: &'a Region| Vec::from_iter(region.stmts.iter().filter(|it| !matches!(it, Stmt::Let(_))));
        let guard = if let Stmt::If(guard) = stmt { Some(guard) } else { None };
        let [Stmt::For(it)] = guard.map_or(vec![stmt], |guard| effects(&guard.then))[..] else { return None };
        let only_skips_nothing = |guard: &If| {
            let is_its_own = function.def(guard.condition) == (&Op::Compare(Compare::Lt), &[it.start, it.end][..]);
            is_its_own && is_guard(guard) && guard.results.is_empty()
        };
        let [&Stmt::Load(element, from), Stmt::Store(_, to)] = effects(&it.body)[..] else { return None };
        let (row, result) = (from.base, function.owner(to.base)?);
        let (stores, loads): (Vec<&Touch<'_>>, Vec<_>) =
            all.iter().filter(|it| it.at.base == row).partition(|it| it.is_store);
        let may_be_result = |touch: &&Touch<'_>| function.owner(touch.at.base).is_none_or(|owner| owner == result);
        let suits = guard.is_none_or(only_skips_nothing)
            && it.kind.is_map()
            && function.bits(it.start) == Some(0)
            && function.local(row)?.1 == [it.end]
            && [&from, to].iter().all(|at| function.indices(at) == [it.index()])
            && matches!(function.def(result).0, Op::Argument(_))
            && all.iter().filter(may_be_result).count() == 1
            && loads.len() == 1
            && stores.len() <= MOST_STORES
            && stores.iter().all(|store| store.at.accumulates.is_none())
            && function.captures(&it.body).iter().all(|&it| it == row || is_given(function, it, outer, DEPTH));
        suits.then_some(Consumer { stmt, it, row, element })
    }
}

/// Whether a value follows from the call and the position alone.
fn is_given(function: &Function, value: Value, outer: &For, depth: u32) -> bool {
    match function.def(value) {
        (Op::Opaque | Op::Local(_), _) => value == outer.index(),
        (_, args) => args.iter().all(|&arg| depth > 0 && is_given(function, arg, outer, depth - 1)),
    }
}

struct Fuser<'a> {
    r: Rewriter<'a>,
    /// By their row.
    consumers: &'a FxHashMap<Value, Consumer<'a>>,
}

builds!(Fuser<'_>);

impl<'a> Rewrite<'a> for Fuser<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Local(row) if self.consumers.contains_key(row) => {}
            Stmt::Store(value, at) if let Some(&Consumer { it, element, .. }) = self.consumers.get(&at.base) => {
                let Some(&Stmt::Store(stored, to)) = it.body.stmts.iter().find(|stmt| stmt.writes()) else { return };
                let own = [(it.index(), self.r.old.indices(at)[0]), (element, *value)];
                let mut known = FxHashMap::from_iter(own.map(|(theirs, own)| (theirs, self.r.get(own))));
                let [stored, base, offset] = [stored, to.base, to.offset].map(|old| self.compute(old, &mut known));
                self.r.b.store(stored, Access { base, offset, ..to });
            }
            _ if self.consumers.values().any(|consumer| std::ptr::eq(consumer.stmt, stmt)) => {}
            _ => self.copy(stmt),
        }
    }
}

impl Fuser<'_> {
    /// Computes here a value of the map's.
    fn compute(&mut self, old: Value, known: &mut FxHashMap<Value, Value>) -> Value {
        let (op, args) = self.r.old.def(old);
        let new = match known.get(&old) {
            Some(&new) => new,
            None if *op == Op::Opaque => self.r.get(old),
            None => {
                let args: Values = args.iter().map(|&arg| crate::stack::deeper(|| self.compute(arg, known))).collect();
                self.r.b.op(self.r.old.ty(old), op.clone(), &args)
            }
        };
        *known.entry(old).or_insert(new)
    }
}
