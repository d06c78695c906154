//! Finds contractions: a map over rows around a loop over columns around a loop that gathers terms, where each term is
//! made of operands that depend on the row alone or on the column alone.
//!
//! A matrix product is one, however it is written. So are a convolution and a table of distances. Whatever computes an
//! operand, and whatever uses a total, is part of the nest and stays fused with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Step, Written, is_guard, loops_under_guards, touches};
use crate::ir::*;
use crate::optimise::Divergence;

/// Each is packed by loops of its own, so more would be too much code.
const MOST_OPERANDS: usize = 64;

/// The way from the body of a map to a loop inside that can run ahead of the rest, for many iterations at once.
pub(crate) struct Route<'a> {
    pub steps: Vec<Step<'a>>,
    /// The loop at its end, which carries values and has no effects but checks.
    pub depth: &'a For,
    /// The statements before each step that the loop may need, and that can run again.
    repeated: Vec<Vec<&'a Stmt>>,
}

impl<'a> Route<'a> {
    /// `own` is what the map's body defines.
    pub fn new(function: &Function, steps: Vec<Step<'a>>, own: &FxHashSet<Value>) -> Option<Route<'a>> {
        let (last, outside) = (steps.last()?, |value: &Value| !own.contains(value));
        let depth = last.as_loop().filter(|depth| !depth.inits.is_empty())?;
        let (mut lost, mut earlier, mut repeated) = (FxHashSet::<Value>::default(), Vec::new(), Vec::new());
        let is_lost = |stmt: &Stmt, lost: &FxHashSet<Value>, earlier: &[Written]| {
            let is_stale = |at: &Access| earlier.iter().any(|written| written.reaches(function, at));
            stmt.contains(&|stmt| stmt.writes() || matches!(stmt, Stmt::Local(_) | Stmt::While(_)))
                || function.inputs(stmt).iter().any(|input| lost.contains(input))
                || touches(std::slice::from_ref(stmt)).iter().any(|touch| is_stale(touch.at))
        };
        for step in &steps {
            earlier.push(Written::by(function, step.before()));
            let mut kept = Vec::new();
            for stmt in step.before() {
                match stmt {
                    _ if !is_lost(stmt, &lost, &earlier) => kept.push(stmt),
                    // A later load may be safe only because of it.
                    Stmt::Check(_) => return None,
                    _ => lost.extend(stmt.results()),
                }
            }
            repeated.push(kept);
            step.stmt().controls(function).iter().all(outside).then_some(())?;
            if let Some(it) = step.as_loop().filter(|it| !it.kind.is_map() && !std::ptr::eq(*it, depth)) {
                lost.extend(it.carried());
                earlier.push(Written::by(function, &it.body.stmts));
            }
        }
        (!is_lost(last.stmt(), &lost, &earlier)).then_some(Route { steps, depth, repeated })
    }

    /// The conditions on the way, none of which changes in the map.
    pub fn guards(&self) -> impl Iterator<Item = Value> {
        self.steps.iter().filter_map(|step| if let Stmt::If(it) = step.stmt() { Some(it.condition) } else { None })
    }

    pub fn leading(&self) -> impl Iterator<Item = &'a Stmt> {
        self.repeated.iter().flatten().copied()
    }

    /// Copies what leads to the loop, checks included. The guards must hold, and the indices on the way must be set.
    pub fn replay(&self, pass: &mut impl Rewrite<'a>) {
        self.leading().for_each(|stmt| pass.statements(std::slice::from_ref(stmt)));
    }
}

pub(crate) struct Contraction<'a> {
    pub columns: &'a For,
    pub route: Route<'a>,
    /// What is computed for each pair of a row and a column.
    pub core: FxHashSet<Value>,
    /// The first is outside the depth loop, and the second is its body.
    pub sites: Vec<Site<'a>>,
    /// For rows and for columns, whether neighbours have their operands next to each other in memory.
    pub is_adjacent: [bool; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Row,
    Column,
}

/// A region of the depth loop, whose loops and guards are the same for every row and column.
#[derive(Clone, Default)]
pub(crate) struct Site<'a> {
    pub loops: Vec<&'a For>,
    pub guards: Vec<Value>,
    /// What runs for one turn of those loops, outside the core.
    pub stmts: Vec<&'a Stmt>,
    pub operands: Vec<(Value, Side)>,
}

/// The contractions that have a map as their rows.
pub(crate) fn contractions<'a>(function: &'a Function, rows: &'a For) -> Vec<Contraction<'a>> {
    let to_columns =
        if rows.kind.construct == (Construct::Map { guard: None }) { loops_under_guards(&rows.body) } else { vec![] };
    let with_depths = |path: Vec<Step<'a>>| {
        let columns = path.last().and_then(|step| step.as_loop()).expect("a path ends at a loop");
        let carries =
            |rest: &Vec<Step<'_>>| rest.last().and_then(|step| step.as_loop()).is_some_and(|it| !it.inits.is_empty());
        loops_under_guards(&columns.body)
            .into_iter()
            .filter(carries)
            .map(move |rest| (columns, [&path[..], &rest].concat()))
    };
    let candidates = Vec::from_iter(to_columns.into_iter().flat_map(with_depths));
    if candidates.is_empty() {
        return Vec::new();
    }
    let (own, by_row) = (rows.body.definitions(), Divergence::of(function, rows));
    let examine = |(columns, steps)| {
        let (route, by_column) = (Route::new(function, steps, &own)?, Divergence::of(function, columns));
        let (core, homes, counters) = Default::default();
        let sides = Sides {
            function,
            own: &own,
            varies: [&by_row, &by_column],
            core,
            sites: vec![Site::default()],
            homes,
            counters,
        };
        sides.into_contraction(columns, route)
    };
    candidates.into_iter().filter_map(examine).collect()
}

/// Sorts the statements of a depth loop into its core and the two sides.
struct Sides<'a, 's> {
    function: &'a Function,
    own: &'s FxHashSet<Value>,
    varies: [&'s Divergence<'a>; 2],
    core: FxHashSet<Value>,
    sites: Vec<Site<'a>>,
    /// The site that defines each value outside the core.
    homes: FxHashMap<Value, usize>,
    /// The indices of the sites' loops, which the core has too.
    counters: Vec<Value>,
}

impl<'a> Sides<'a, '_> {
    fn into_contraction(mut self, columns: &'a For, route: Route<'a>) -> Option<Contraction<'a>> {
        self.enter(0, &route.depth.body, Some(route.depth), None)?;
        let deep = || self.sites[1..].iter().flat_map(|site| &site.operands);
        let has_both = [Side::Row, Side::Column]
            .map(|side| deep().any(|&(it, own)| own == side && self.varies[side as usize].varies(it)));
        let loads = touches(&route.depth.body.stmts);
        let last_indices = || {
            loads
                .iter()
                .filter_map(|load| self.function.indices(load.at).iter().rfind(|&&it| self.function.bits(it).is_none()))
        };
        let is_adjacent = self.varies.map(|side| last_indices().any(|&index| side.varies(index)));
        (has_both == [true; 2] && deep().count() <= MOST_OPERANDS).then_some(Contraction {
            columns,
            route,
            core: self.core,
            sites: self.sites,
            is_adjacent,
        })
    }

    fn enter(&mut self, outer: usize, region: &'a Region, it: Option<&'a For>, guard: Option<Value>) -> Option<()> {
        let (function, here) = (self.function, self.sites.len());
        let mut site = Site { operands: Vec::new(), ..self.sites[outer].clone() };
        site.loops.extend(it);
        site.guards.extend(guard);
        self.sites.push(site);
        self.core.extend(it.iter().flat_map(|it| it.carried()));
        self.counters.extend(it.map(For::index));
        for stmt in &region.stmts {
            let inputs = function.inputs(stmt);
            let is_varying = |side: &Divergence<'_>| inputs.iter().any(|&input| side.varies(input));
            if !inputs.iter().any(|input| self.core.contains(input)) && !self.varies.into_iter().all(is_varying) {
                self.sites[here].stmts.push(stmt);
                self.homes.extend(stmt.results().iter().map(|&result| (result, here)));
                continue;
            }
            let is_alike = stmt.controls(function).iter().all(|control| !self.own.contains(control));
            match stmt {
                Stmt::For(it) if is_alike => {
                    self.use_all(&it.inits)?;
                    self.enter(here, &it.body, Some(it), None)?
                }
                Stmt::If(it) if is_alike && is_guard(it) => {
                    self.use_all(&it.otherwise.yields)?;
                    self.enter(here, &it.then, None, Some(it.condition))?
                }
                _ if stmt.contains(&|stmt| !matches!(stmt, Stmt::Let(_) | Stmt::If(_))) => return None,
                _ => self.use_all(&inputs)?,
            }
            self.core.extend(stmt.results());
        }
        self.use_all(&region.yields)
    }

    /// Notes that the core uses some values.
    fn use_all(&mut self, values: &[Value]) -> Option<()> {
        let is_operand =
            |value: &&Value| self.own.contains(value) && !self.core.contains(value) && !self.counters.contains(value);
        for &value in values.iter().filter(is_operand) {
            let side = match self.varies.map(|side| side.varies(value)) {
                [true, true] => return None,
                [_, true] => Side::Column,
                _ => Side::Row,
            };
            let operands = &mut self.sites[self.homes.get(&value).copied().unwrap_or(0)].operands;
            if !operands.contains(&(value, side)) {
                operands.push((value, side));
            }
        }
        Some(())
    }
}
