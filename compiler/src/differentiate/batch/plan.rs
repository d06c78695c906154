//! Chooses where a loop over the positions of a block is cut, and how large a slice each of its local arrays gets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::array::nest::{is_guard, touches};
use crate::differentiate::layout::{Layout, as_for};
use crate::ir::*;
use crate::stack::deeper;

pub(super) struct Plan<'a> {
    pub top: &'a Stmt,
    pub it: &'a For,
    pub parts: Vec<Part<'a>>,
    /// The statement behind each value of the loop's body, and of the guards that move out of it.
    pub homes: FxHashMap<Value, &'a Stmt>,
}

pub(super) enum Part<'a> {
    /// Statements that get a loop over the positions to themselves, and the local arrays that they make.
    Run(Vec<&'a Stmt>, Vec<Slice<'a>>),
    /// A guard that is the same for all positions.
    Guard(Value, Vec<Part<'a>>),
}

/// A local array, as a part of one that outlives the loop.
pub(super) struct Slice<'a> {
    pub array: Value,
    /// The maps and reductions around it, inside the loop.
    pub loops: Vec<&'a For>,
    /// For each of those and each of its own axes, a size that one position does not exceed.
    pub ceilings: Values,
}

struct Planner<'a, 'p> {
    function: &'a Function,
    layout: &'p Layout,
    top: &'a Stmt,
    homes: FxHashMap<Value, &'a Stmt>,
}

impl<'a> Plan<'a> {
    /// None if the loop is best as it is, or if some address would have to pass through memory.
    pub fn of(function: &'a Function, layout: &Layout, top: &'a Stmt, it: &'a For) -> Option<Plan<'a>> {
        let has_local = it.body.contains(&|stmt| matches!(stmt, Stmt::Local(_)));
        let is_nest = |stmt: &&Stmt| stmt.regions().any(|inner| inner.contains(&Stmt::is_loop));
        let has_several = it.body.stmts.iter().filter(is_nest).count() > 1;
        let is_plain = touches(&it.body.stmts).iter().all(|touch| function.owner(touch.at.base).is_some())
            && !it.body.contains(&|stmt| matches!(stmt, Stmt::Sort(..)));
        let mut planner = Planner { function, layout, top, homes: FxHashMap::default() };
        let parts = ((has_local || has_several) && is_plain).then(|| planner.parts(&it.body))??;
        Some(Plan { top, it, parts, homes: planner.homes })
    }
}

/// Whether a statement is computed again wherever its value is used.
pub(super) fn is_repeated(function: &Function, stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Load(_, at) => at.frozen && function.owner(at.base).is_some_and(|it| function.local(it).is_none()),
        _ => matches!(stmt, Stmt::Let(_) | Stmt::Local(_)),
    }
}

impl<'a> Planner<'a, '_> {
    fn parts(&mut self, region: &'a Region) -> Option<Vec<Part<'a>>> {
        let (mut parts, mut is_open) = (Vec::new(), false);
        for stmt in &region.stmts {
            self.homes.extend(stmt.results().iter().map(|&result| (result, stmt)));
            let is_apart = self.leads_to_map(stmt);
            if let (Stmt::If(guard), true) = (stmt, is_apart) {
                parts.push(Part::Guard(guard.condition, deeper(|| self.parts(&guard.then))?));
                is_open = false;
                continue;
            }
            let mut own = Vec::new();
            self.find_slices(stmt, stmt, &mut Vec::new(), &mut own)?;
            // A size that differs among the positions is measured between two loops.
            let is_measured = own.iter().any(|slice| !self.layout.can_foresee(&slice.ceilings, self.top));
            if !is_open || is_apart || is_measured {
                parts.push(Part::Run(Vec::new(), Vec::new()));
            }
            if let Some(Part::Run(stmts, slices)) = parts.last_mut() {
                stmts.extend((!is_repeated(self.function, stmt)).then_some(stmt));
                slices.append(&mut own);
            }
            is_open = !is_apart;
        }
        Some(parts)
    }

    /// Whether it is a map or guards one, in the same way for all positions.
    fn leads_to_map(&self, stmt: &Stmt) -> bool {
        self.layout.can_foresee(&stmt.controls(self.function), self.top)
            && match stmt {
                Stmt::For(it) => it.kind.is_map(),
                Stmt::If(it) if is_guard(it) && it.results.is_empty() => {
                    it.then.stmts.iter().any(|inner| deeper(|| self.leads_to_map(inner)))
                }
                _ => false,
            }
    }

    /// Those of the local arrays in `stmt`, which is in `part`.
    fn find_slices(
        &self,
        part: &Stmt,
        stmt: &'a Stmt,
        loops: &mut Vec<&'a For>,
        all: &mut Vec<Slice<'a>>,
    ) -> Option<()> {
        if let Stmt::Local(array) = *stmt {
            let ends = loops.iter().map(|it| (self.function.bits(it.start) == Some(0)).then_some(it.end));
            let sizes = ends.chain(self.function.shape(array).iter().copied().map(Some));
            let ceilings =
                sizes.map(|size| self.ceiling(size?, part, &mut FxHashSet::default())).collect::<Option<_>>()?;
            all.push(Slice { array, loops: loops.clone(), ceilings });
        }
        let own = as_for(stmt).filter(|it| it.kind.construct != Construct::Sequential);
        loops.extend(own);
        for inner in stmt.regions().flat_map(|region| &region.stmts) {
            deeper(|| self.find_slices(part, inner, loops, all))?;
        }
        loops.pop_if(|_| own.is_some());
        Some(())
    }

    /// What a size exceeds only if it is 0, and can be computed before a statement.
    fn ceiling(&self, size: Value, before: &Stmt, seen: &mut FxHashSet<Value>) -> Option<Value> {
        match self.function.def(size) {
            _ if self.layout.can_foresee(&[size], before) => Some(size),
            _ if !seen.insert(size) => None,
            (Op::Binary(Binary::Max), &[own, least]) if self.function.bits(least) == Some(0) => {
                self.ceiling(own, before, seen)
            }
            (Op::Binary(Binary::Min), both) => both.iter().find_map(|&either| self.ceiling(either, before, seen)),
            _ => None,
        }
    }
}
