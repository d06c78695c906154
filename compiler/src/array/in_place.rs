//! Has a loop update an array in place, where it would carry a new one into each iteration, as with `x = x + dt * v`.
//!
//! Such an array takes turns between two locals, so no pass knows which memory it is in. With one, its maps can join
//! others, and the stages around it can be inlined.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Touch, touches};
use super::unroll::with_whole_locals;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

pub(super) fn update(function: &Function) -> Option<Function> {
    let (mut loops, mut homes) = (Vec::new(), FxHashMap::default());
    function.body.walk(&mut |stmt| {
        for region in stmt.regions() {
            loops.extend(region.stmts.iter().enumerate().filter_map(|(n, stmt)| Carrier::of(region, n, stmt)));
        }
    });
    loops.retain(|carrier| carrier.it.inits.iter().any(|&init| function.local(init).is_some()));
    let uses = (!loops.is_empty()).then(|| function.use_counts())?;
    for carrier @ Carrier { it, .. } in &loops {
        for n in
            (0..it.inits.len()).filter(|&n| carrier.owns(function, n, &uses) && is_elementwise(function, it, n, &uses))
        {
            homes.extend([it.carried()[n], it.body.yields[n], it.results[n]].map(|address| (address, it.inits[n])));
        }
    }
    (!homes.is_empty() && Chooser::of(function).wants(Optimisation::InPlace, true))
        .then(|| Updater { r: Rewriter::new(function), homes }.run())
}

/// A loop, with its guard if it has one, and what comes before those.
struct Carrier<'a> {
    it: &'a For,
    guard: Option<&'a If>,
    before: &'a [Stmt],
}

impl<'a> Carrier<'a> {
    fn of(region: &'a Region, n: usize, stmt: &'a Stmt) -> Option<Carrier<'a>> {
        let guard = if let Stmt::If(guard) = stmt { Some(guard) } else { None };
        let Stmt::For(it) = guard.map_or(Some(stmt), |guard| guard.then.stmts.last())? else { return None };
        Some(Carrier { it, guard, before: &region.stmts[..n] })
    }

    /// Whether a carried value starts as a local array that was made for it, and that nothing else refers to.
    fn owns(&self, function: &Function, n: usize, uses: &[u32]) -> bool {
        let (array, result) = (self.it.inits[n], self.it.results[n]);
        let if_skipped = self.guard.iter().flat_map(|guard| guard.then.yields.iter().zip(&guard.otherwise.yields));
        let known = 1 + if_skipped.filter(|&pair| pair == (&result, &array)).count();
        let accesses = touches(self.before).iter().filter(|touch| touch.at.base == array).count();
        function.local(array).is_some()
            && self.before.iter().any(|stmt| matches!(stmt, &Stmt::Local(it) if it == array))
            && uses[array.index()] as usize == known + accesses
    }
}

/// Whether one nest of maps makes the next array, each element from the same one of the last, which is then dead.
fn is_elementwise(function: &Function, it: &For, n: usize, uses: &[u32]) -> bool {
    let (last, next, home) = (it.carried()[n], it.body.yields[n], it.inits[n]);
    let (mut layouts, mut seen) = (FxHashSet::default(), 1);
    it.body.walk(&mut |stmt| {
        let &Stmt::Let(value) = stmt else { return };
        match function.def(value) {
            (Op::View, [array, layout @ ..]) if [last, next].contains(array) => {
                layouts.insert(layout);
                seen += 1;
            }
            (Op::Compare(Compare::Eq), both) if both.contains(&last) => seen += 1,
            _ => {}
        }
    });
    let is_of = |touch: &Touch<'_>, array| function.as_view(touch.at.base).is_some_and(|view| view.address == array);
    let has = |stmts: &[Stmt], array| touches(stmts).iter().any(|touch| is_of(touch, array));
    let stmts = &it.body.stmts;
    let Some(first) = (0..stmts.len()).find(|&at| has(&stmts[at..=at], next)) else { return false };
    let mut own = touches(&stmts[first..=first]);
    own.retain(|touch| is_of(touch, last) || is_of(touch, next));
    let Some((store, loads)) = own.split_last() else { return false };
    let mut maps = Vec::new();
    stmts[first].walk(&mut |stmt| match stmt {
        Stmt::For(inner)
            if inner.body.contains(&|it| matches!(it, Stmt::Store(_, at) if std::ptr::eq(at, store.at))) =>
        {
            maps.push(inner.kind.is_map().then(|| inner.index()))
        }
        _ => {}
    });
    let indices = function.indices(store.at);
    layouts.len() == 1
        && uses[last.index()] + uses[next.index()] == seen
        && is_new_like(function, &it.body, next, home)
        && !stmts[first].contains(&|stmt| matches!(stmt, Stmt::While(_)))
        && store.is_store
        && maps.into_iter().eq(indices.iter().map(|&index| Some(index)))
        && loads.iter().all(|load| !load.is_store && is_of(load, last) && function.indices(load.at) == indices)
        && !has(&stmts[first + 1..], last)
}

/// Whether an address is one of some local arrays that a region makes, all with the shape of another.
fn is_new_like(function: &Function, region: &Region, address: Value, like: Value) -> bool {
    let is_alike = |array| {
        function.shape(array) == function.shape(like) && function.local_element(array) == function.local_element(like)
    };
    let is_made = |array| region.stmts.iter().any(|stmt| matches!(stmt, &Stmt::Local(it) if it == array));
    region.stmts.iter().any(|stmt| match stmt {
        &Stmt::Local(array) => array == address && is_alike(array),
        Stmt::If(choice) => {
            choice.results[..] == [address]
                && !stmt.contains(&|stmt| matches!(stmt, Stmt::Load(..) | Stmt::Store(..)))
                && is_made(choice.otherwise.yields[0])
                && is_alike(choice.otherwise.yields[0])
                && is_new_like(function, &choice.then, choice.then.yields[0], like)
        }
        _ => false,
    })
}

struct Updater<'a> {
    r: Rewriter<'a>,
    /// The old local array that each of these old addresses now is.
    homes: FxHashMap<Value, Value>,
}

builds!(Updater<'_>);

impl<'a> Rewrite<'a> for Updater<'a> {
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        self.r.set_all(&region.params, params);
        self.send_home(&region.params);
        self.statements(&region.stmts);
        self.r.get_all(&region.yields)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if let Stmt::For(it) = stmt
            && it.results.iter().any(|result| self.homes.contains_key(result))
        {
            self.r.b.remark(it.kind.span, Decision::InPlace);
        }
        self.copy(stmt);
        self.send_home(stmt.results());
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        match op {
            Op::Compare(Compare::Eq) if args.iter().all(|&it| Function::local(b, it).is_some()) => {
                b.bool(args[0] == args[1])
            }
            _ => with_whole_locals(b, ty, op, args),
        }
    }
}

impl Updater<'_> {
    fn send_home(&mut self, old: &[Value]) {
        for (&address, &home) in old.iter().filter_map(|value| self.homes.get_key_value(value)) {
            let home = self.r.get(home);
            self.r.set(address, home);
        }
    }
}
