//! Keeps a small local array in registers, if all its indices are constants: each element becomes a value, which
//! branches yield and loops carry.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::touches;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Storage;

/// Twice the registers of the best CPUs. What does not fit is spilled, which is no worse than memory.
const MOST_ELEMENTS: i128 = 64;

pub(super) fn is_small(function: &Function, array: Value) -> bool {
    function.element_count(array).is_some_and(|count| count <= MOST_ELEMENTS)
}

pub(crate) fn promote(function: &Function) -> Option<Function> {
    let mut arrays = function.unaddressed_locals();
    arrays.retain(|&array| is_small(function, array));
    for touch in touches(&function.body.stmts) {
        if function.indices(touch.at).iter().any(|&index| function.bits(index).is_none()) {
            arrays.remove(&touch.at.base);
        }
    }
    // A loop gives the values from before its last test, so what a test stores must stay in memory.
    function.body.walk(&mut |stmt| {
        let Stmt::While(it) = stmt else { return };
        let own = it.test.definitions();
        for store in touches(&it.test.stmts).iter().filter(|touch| touch.is_store && !own.contains(&touch.at.base)) {
            arrays.remove(&store.at.base);
        }
    });
    (!arrays.is_empty() && Chooser::of(function).wants(Optimisation::Registers, true)).then(|| {
        Promoter { r: Rewriter::new(function), arrays, made: FxHashSet::default(), elements: FxHashMap::default() }
            .run()
    })
}

/// An old array, and the bits of its indices.
type Element = (Value, Vec<u64>);

struct Promoter<'a> {
    r: Rewriter<'a>,
    arrays: FxHashSet<Value>,
    /// Those that have been made so far.
    made: FxHashSet<Value>,
    elements: FxHashMap<Element, Value>,
}

builds!(Promoter<'_>);

impl<'a> Rewrite<'a> for Promoter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let changed = if stmt.regions().next().is_some() { self.changed_by(stmt) } else { Vec::new() };
        let before = self.state(&changed);
        let results = match stmt {
            Stmt::Local(array) if self.arrays.contains(array) => {
                self.made.insert(*array);
                return self.r.remark_on(*array, Storage::Registers);
            }
            Stmt::Load(value, at) if self.arrays.contains(&at.base) => {
                let element = self.state(&[self.element(at)])[0];
                return self.r.set(*value, element);
            }
            Stmt::Store(value, at) if self.arrays.contains(&at.base) => {
                self.elements.insert(self.element(at), self.r.get(*value));
                return;
            }
            _ if changed.is_empty() => return self.copy(stmt),
            Stmt::If(it) => {
                let condition = self.r.get(it.condition);
                self.either(condition, it.cold, |this, taken| {
                    this.through(if taken { &it.then } else { &it.otherwise }, &[], &changed, &before)
                })
            }
            Stmt::For(it) => {
                let (range, inits) = ((self.r.get(it.start), self.r.get(it.end), it.step), self.r.get_all(&it.inits));
                let kind = it.kind.copy(it.kind.version);
                self.for_nonempty(range, kind, &[&inits[..], &before].concat(), |this, index, carried| {
                    let (own, state) = carried.split_at(inits.len());
                    this.through(&it.body, &[&[index], own].concat(), &changed, state)
                })
            }
            Stmt::While(it) => self.repeat(it, &changed, &before),
            _ => unreachable!("only these have regions in the array stage"),
        };
        let (own, after) = results.split_at(stmt.results().len());
        self.r.set_all(stmt.results(), own);
        self.elements.extend(changed.into_iter().zip(after.iter().copied()));
    }
}

impl<'a> Promoter<'a> {
    fn element(&self, at: &Access) -> Element {
        (at.base, self.r.old.indices(at).iter().filter_map(|&index| self.r.old.bits(index)).collect())
    }

    /// The elements of earlier arrays that a statement stores.
    fn changed_by(&self, stmt: &Stmt) -> Vec<Element> {
        let stores =
            touches(std::slice::from_ref(stmt)).into_iter().filter(|it| it.is_store && self.made.contains(&it.at.base));
        Vec::from_iter(BTreeSet::from_iter(stores.map(|store| self.element(store.at))))
    }

    /// An element that has no value yet is never used, so any will do.
    fn state(&mut self, elements: &[Element]) -> Values {
        let value = |element: &Element| {
            self.elements
                .get(element)
                .copied()
                .unwrap_or_else(|| self.r.b.constant(self.r.old.local_element(element.0), 0))
        };
        elements.iter().map(value).collect()
    }

    /// What a region yields, and then what some elements are after it.
    fn through(&mut self, region: &'a Region, params: &[Value], changed: &[Element], before: &[Value]) -> Values {
        self.elements.extend(changed.iter().cloned().zip(before.iter().copied()));
        let mut yields = self.region(region, params);
        yields.extend(self.state(changed));
        yields
    }

    fn repeat(&mut self, it: &'a While, changed: &[Element], before: &[Value]) -> Values {
        let inits = [&self.r.get_all(&it.inits)[..], before].concat();
        let test = |this: &mut Self, carried: &[Value]| {
            let (own, state) = carried.split_at(it.inits.len());
            this.through(&it.test, own, changed, state)[0]
        };
        self.while_loop(it.kind, &inits, test, |this, carried| {
            this.through(&it.body, &[], changed, &carried[it.inits.len()..])
        })
    }
}
