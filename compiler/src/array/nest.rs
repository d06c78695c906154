//! Questions about nests of loops.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::stack::deeper;

/// A load or a store.
#[derive(Clone, Copy)]
pub(crate) struct Touch<'a> {
    pub at: &'a Access,
    pub value: Value,
    pub is_store: bool,
}

pub(crate) fn touches(stmts: &[Stmt]) -> Vec<Touch<'_>> {
    let mut found = Vec::new();
    for stmt in stmts {
        stmt.walk(&mut |stmt| {
            let (Stmt::Load(value, at) | Stmt::Store(value, at)) = stmt else { return };
            found.push(Touch { at, value: *value, is_store: matches!(stmt, Stmt::Store(..)) });
        });
    }
    found
}

/// Whether two arrays may share memory.
pub(crate) fn may_overlap(function: &Function, a: Value, b: Value) -> bool {
    function.owner(a).zip(function.owner(b)).is_none_or(|(a, b)| a == b)
}

/// Whether two accesses are surely to one element.
pub(crate) fn is_same(a: &Access, b: &Access) -> bool {
    (a.base, a.offset) == (b.base, b.offset)
}

/// Whether they may be.
pub(crate) fn may_meet(function: &Function, a: &Access, b: &Access) -> bool {
    let differ = |(&a, &b): (&Value, &Value)| {
        let gap = Linear::wrapping(function, a).minus(&Linear::wrapping(function, b));
        gap.as_constant().is_some_and(|gap| gap as i64 != 0)
    };
    may_overlap(function, a.base, b.base)
        && !(a.base == b.base && function.indices(a).iter().zip(function.indices(b)).any(differ))
}

/// The memory that some statements may write.
#[derive(Default)]
pub(crate) struct Written {
    owners: FxHashSet<Value>,
    /// They write through a name that stands for different arrays on different paths.
    is_unknown: bool,
}

impl Written {
    pub fn by(function: &Function, stmts: &[Stmt]) -> Written {
        Written::besides(function, stmts, &FxHashSet::default())
    }

    /// The same, of the arrays that were there before them. A new one is never where an older one still is.
    pub fn of_older(function: &Function, stmts: &[Stmt]) -> Written {
        fn note(stmts: &[Stmt], new: &mut FxHashSet<Value>) {
            for stmt in stmts {
                stmt.regions().for_each(|inner| deeper(|| note(&inner.stmts, new)));
                match stmt {
                    Stmt::Local(array) => _ = new.insert(*array),
                    Stmt::If(it) => {
                        let is_new = |n: &usize| stmt.regions().all(|side| new.contains(&side.yields[*n]));
                        new.extend(Values::from_iter((0..it.results.len()).filter(is_new).map(|n| it.results[n])));
                    }
                    _ => {}
                }
            }
        }
        let mut new = FxHashSet::default();
        note(stmts, &mut new);
        Written::besides(function, stmts, &new)
    }

    fn besides(function: &Function, stmts: &[Stmt], ignored: &FxHashSet<Value>) -> Written {
        let mut written = Written::default();
        for stmt in stmts {
            stmt.walk(&mut |stmt| {
                let (Stmt::Store(_, Access { base: array, .. }) | Stmt::Sort(array, _)) = stmt else { return };
                if ignored.contains(&function.as_view(*array).map_or(*array, |view| view.address)) {
                    return;
                }
                let owner = function.owner(*array);
                written.is_unknown |= owner.is_none();
                written.owners.extend(owner);
            });
        }
        written
    }

    /// Whether a load may see any of those writes. What is frozen was complete before anything read it.
    pub fn reaches(&self, function: &Function, at: &Access) -> bool {
        !at.frozen
            && function.owner(at.base).map_or(!self.owners.is_empty(), |it| self.owners.contains(&it)) | self.is_unknown
    }
}

/// Whether a branch only skips something, as that around a loop does when there is nothing to go through.
pub(crate) fn is_guard(it: &If) -> bool {
    it.otherwise.stmts.is_empty() && !it.cold
}

/// The region that a guard or a loop runs.
pub(crate) fn inside(stmt: &Stmt) -> Option<&Region> {
    match stmt {
        Stmt::If(it) if is_guard(it) => Some(&it.then),
        Stmt::For(it) => Some(&it.body),
        _ => None,
    }
}

/// The one statement of a region that has regions, unless there are more.
pub(crate) fn sole_nested(region: &Region) -> Option<usize> {
    let mut nested = region.stmts.iter().enumerate().filter(|(_, stmt)| stmt.regions().next().is_some());
    nested.next().filter(|_| nested.next().is_none()).map(|(n, _)| n)
}

/// An index as a loop's index plus a constant, which this gives.
pub(crate) fn distance(function: &Function, index: Value, from: &For) -> Option<i128> {
    Linear::wrapping(function, index).minus(&Linear::atom(from.index())).as_constant()
}

/// The one loop inside a loop, under any guards, if it is a map that has no loops and does all that the nest does.
pub(crate) fn innermost_map(outer: &For) -> Option<(Vec<Step<'_>>, &For)> {
    let [path] = <[_; 1]>::try_from(loops_under_guards(&outer.body)).ok()?;
    let inner = path.last()?.as_loop().filter(|it| it.kind.is_map() && !it.body.contains(&Stmt::is_loop))?;
    let is_perfect = path.iter().all(|step| step.before().iter().chain(step.after()).all(Stmt::is_stateless));
    (is_perfect && outer.kind.is_map()).then_some((path, inner))
}

/// That map, if it goes through the whole last axis of arrays of several axes, and does nothing else with its index.
pub(crate) fn last_axis<'a>(function: &Function, outer: &'a For, uses: &[u32]) -> Option<&'a For> {
    let (_, inner) = innermost_map(outer).filter(|(_, inner)| function.bits(inner.start) == Some(0))?;
    let mut positions = FxHashSet::default();
    for touch in touches(&inner.body.stmts).iter().filter(|touch| function.indices(touch.at).contains(&inner.index())) {
        let (&last, before) = function.indices(touch.at).split_last()?;
        let is_whole = last == inner.index() && function.shape(touch.at.base).last() == Some(&inner.end);
        (is_whole && !before.is_empty() && !before.contains(&last)).then(|| positions.insert(touch.at.offset))?;
    }
    (!positions.is_empty() && positions.len() == uses[inner.index().index()] as usize).then_some(inner)
}

/// One statement of a region.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub region: &'a Region,
    pub position: usize,
}

impl<'a> Step<'a> {
    pub fn stmt(self) -> &'a Stmt {
        &self.region.stmts[self.position]
    }

    pub fn before(self) -> &'a [Stmt] {
        &self.region.stmts[..self.position]
    }

    pub fn after(self) -> &'a [Stmt] {
        &self.region.stmts[self.position + 1..]
    }

    pub fn as_loop(self) -> Option<&'a For> {
        if let Stmt::For(it) = self.stmt() { Some(it) } else { None }
    }
}

/// Every way from a region through guards to a loop.
pub(crate) fn loops_under_guards(region: &Region) -> Vec<Vec<Step<'_>>> {
    let mut paths = Vec::new();
    for (position, stmt) in region.stmts.iter().enumerate() {
        let step = Step { region, position };
        match stmt {
            Stmt::For(_) => paths.push(vec![step]),
            Stmt::If(it) if is_guard(it) => {
                paths.extend(loops_under_guards(&it.then).into_iter().map(|rest| [vec![step], rest].concat()))
            }
            _ => {}
        }
    }
    paths
}
