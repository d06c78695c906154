//! Puts loops that were written by hand in the forms that array expressions have, so that they get the same schedules.
//! Each element still takes its terms in the order that the source gives.

mod accumulate;
mod carry;
mod distribute;
mod forward;
mod interchange;
mod peel;
mod unswitch;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{attempt, independence, pass, stores};
use crate::ir::*;
use crate::optimise::{Tests, simplify, use_ranges};

/// A round moves a loop past one other, so this is the depth of the nests that are raised whole.
const ROUNDS: usize = 8;

pub(super) fn raise(mut function: Function) -> Function {
    let is_by_hand = |stmt: &Stmt| matches!(stmt, Stmt::For(it) if it.kind.construct == Construct::Sequential);
    if !function.body.contains(&is_by_hand) {
        return function;
    }
    attempt("unswitch", &mut function, unswitch::unswitch);
    if attempt("peel", &mut function, peel::peel) {
        function = pass("ranges", simplify(&use_ranges(&function, Tests::Keep)));
        attempt("unswitch", &mut function, unswitch::unswitch_stores);
        attempt("stores", &mut function, stores::shortcut);
    }
    for _ in 0..ROUNDS {
        let changes = [
            attempt("independence", &mut function, |function| independence::free_loops(function, false)),
            attempt("interchange", &mut function, interchange::interchange),
            attempt("carry", &mut function, carry::carry),
            attempt("forward", &mut function, forward::forward),
            attempt("regroup", &mut function, forward::regroup),
            attempt("distribute", &mut function, distribute::distribute),
        ];
        if !changes.contains(&true) {
            break;
        }
    }
    // It comes last, so that a product by hand keeps the order that suits its tiles.
    let reassociate = |function: &Function| independence::free_loops(function, true);
    while function.reassociates && attempt("reassociate", &mut function, reassociate) {}
    attempt("accumulate", &mut function, accumulate::accumulate);
    function
}

/// A pass that rebuilds the loops in which `find` sees something, unless there are none.
fn rebuild<'a, T>(
    function: &'a Function,
    find: impl Fn(&'a For) -> Option<T>,
    build: impl Fn(&mut Rebuilder<'a, T>, &'a For, &T) + 'a,
) -> Option<Function> {
    let mut found = FxHashMap::default();
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if !it.kind.is_outer => found.extend(find(it).map(|found| (it.index(), Rc::new(found)))),
        _ => {}
    });
    let (r, build, assumed) = (Rewriter::new(function), Rc::new(build), Default::default());
    (!found.is_empty()).then(|| Rebuilder { r, found, build, assumed }.run())
}

type Rebuild<'a, T> = dyn Fn(&mut Rebuilder<'a, T>, &'a For, &T) + 'a;

struct Rebuilder<'a, T> {
    r: Rewriter<'a>,
    /// By the loop's index.
    found: FxHashMap<Value, Rc<T>>,
    build: Rc<Rebuild<'a, T>>,
    /// The old conditions whose value is known here.
    assumed: FxHashMap<Value, bool>,
}

impl<T> Build for Rebuilder<'_, T> {
    fn b(&mut self) -> &mut Builder {
        &mut self.r.b
    }
}

impl<'a, T> Pass<'a> for Rebuilder<'a, T> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }
}

impl<'a, T> Rewrite<'a> for Rebuilder<'a, T> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::For(it) if let Some(found) = self.found.get(&it.index()).cloned() => {
                self.build.clone()(self, it, &found)
            }
            Stmt::If(it) if let Some(&taken) = self.assumed.get(&it.condition) => {
                let results = self.region(if taken { &it.then } else { &it.otherwise }, &[]);
                self.r.set_all(&it.results, &results);
            }
            _ => self.copy(stmt),
        }
    }
}
