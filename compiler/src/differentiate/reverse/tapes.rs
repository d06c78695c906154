//! Finds the values that running a region again would not give, or would give only at the cost of a long loop.
//!
//! A tape is an array with an axis for each loop between its *home*, the statement that fills it, and the value.
//! A *depth* counts the regions around a statement, inside the one that is differentiated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::regions;
use crate::differentiate::activity::Activity;
use crate::differentiate::graph::{address, written};
use crate::differentiate::layout::{Layout, Position, as_for, has_long_loop};
use crate::ir::*;
use crate::stack::deeper;

pub(super) struct Tape<'a> {
    pub home: &'a Stmt,
    pub depth: usize,
    pub loops: Vec<&'a Stmt>,
    /// The arrays whose overwritten elements it stands in for.
    pub sources: Values,
}

#[derive(Default)]
pub(super) struct Tapes<'a> {
    pub of_value: FxHashMap<Value, Tape<'a>>,
    /// The values whose tapes each statement fills.
    pub by_home: FxHashMap<*const Stmt, Values>,
    /// The statements that are not run again, because their results are taped, with the depth of those tapes.
    pub replaced: FxHashMap<*const Stmt, usize>,
    /// Costly values that a stage holds anyway.
    pub staged: FxHashMap<Value, &'a Access>,
    /// The depth of each local array.
    pub depths: FxHashMap<Value, usize>,
    /// The stores that overwrite nothing, and those that only add to their element. Neither clears its adjoint.
    pub uncleared: FxHashSet<*const Stmt>,
    /// What is loaded only for such an addition.
    pub updated: FxHashSet<Value>,
    /// The `while` loops that must first become `for` loops.
    pub uncounted: FxHashSet<*const Stmt>,
}

impl<'a> Tapes<'a> {
    pub fn of(function: &'a Function, level: Level, layout: &Layout, activity: &Activity<'_>) -> Tapes<'a> {
        let (tapes, path, last_writes, mutable, touched) = Default::default();
        let uses = function.use_counts();
        let mut search = Search { function, level, layout, activity, uses, tapes, path, last_writes, mutable, touched };
        for region in regions(function, level) {
            region.walk(&mut |stmt| {
                search.last_writes.extend(written(stmt).map(|it| (address(function, it), layout.position(stmt))));
                match stmt {
                    Stmt::Load(_, at) if !at.frozen => _ = search.mutable.insert(address(function, at.base)),
                    _ => {}
                }
            });
            search.region(region, 0, 0);
        }
        search.tapes
    }
}

struct Search<'a, 's> {
    function: &'a Function,
    level: Level,
    layout: &'s Layout,
    activity: &'s Activity<'s>,
    uses: Vec<u32>,
    tapes: Tapes<'a>,
    /// The statements around here.
    path: Vec<&'a Stmt>,
    last_writes: FxHashMap<Value, Position>,
    /// The arrays that are no stages.
    mutable: FxHashSet<Value>,
    /// Those that have been read or written so far.
    touched: FxHashSet<Value>,
}

impl<'a> Search<'a, '_> {
    /// `rerun` is the depth of the innermost region around here that is run again. `nest` is that of the innermost one
    /// that is more than a level of a nest of maps and reductions.
    fn region(&mut self, region: &'a Region, rerun: usize, nest: usize) {
        let (function, depth) = (self.function, self.path.len());
        let nest = if region.stmts.iter().any(|stmt| matches!(stmt, Stmt::Local(_))) { depth } else { nest };
        let mut recalled = FxHashMap::default();
        for stmt in &region.stmts {
            match *stmt {
                Stmt::Let(value) => self.combine(stmt, value, &mut recalled),
                Stmt::Local(array) => _ = self.tapes.depths.insert(array, depth),
                Stmt::Store(value, ref at) => self.store(region, stmt, value, at),
                _ => {}
            }
            let is_active = rerun == depth && self.activity.passes(stmt);
            let is_pure = !stmt.contains(&|stmt| stmt.writes() || matches!(stmt, Stmt::Local(_)));
            if matches!(stmt, Stmt::Load(..)) || is_pure && !is_active {
                let (mut sources, mut home) = (Values::new(), rerun);
                stmt.walk(&mut |inner| {
                    let Stmt::Load(_, at) = inner else { return };
                    self.touched.insert(address(function, at.base));
                    if let Some(own) = self.overwritten(stmt, at).filter(|&own| own < rerun) {
                        sources.push(address(function, at.base));
                        home = home.min(own);
                    }
                });
                if home < rerun {
                    recalled.extend(stmt.results().iter().map(|&result| (result, (home, sources.clone()))));
                    self.replace(stmt, home, sources);
                    continue;
                }
            }
            let is_in_order = stmt.is_loop() && as_for(stmt).is_none_or(|it| !it.kind.is_free());
            let is_total = is_pure && !is_in_order && has_long_loop(function, stmt);
            if is_total && rerun == depth && nest < depth && self.is_rectangular(nest) {
                self.replace(stmt, nest, Values::new());
            }
            self.path.push(stmt);
            match stmt {
                Stmt::For(it) if is_active && is_in_order => self.add(it.carried(), depth, &Values::new()),
                Stmt::While(_) if is_active => _ = self.tapes.uncounted.insert(stmt),
                _ => {}
            }
            let (rerun, nest) = (if is_active { depth + 1 } else { rerun }, if is_in_order { depth + 1 } else { nest });
            stmt.regions().for_each(|inner| deeper(|| self.region(inner, rerun, nest)));
            self.path.pop();
        }
    }

    /// Gives a sum of taped values a tape too. Its slopes need none of them, so that one mostly takes the place of theirs.
    /// `recalled` has the depth and the sources of each value that is made of tapes alone.
    fn combine(&mut self, stmt: &'a Stmt, value: Value, recalled: &mut FxHashMap<Value, (usize, Values)>) {
        let (op, args) = self.function.def(value);
        let parts: Option<Vec<_>> = args
            .iter()
            .filter(|&&arg| self.function.bits(arg).is_none())
            .map(|arg| recalled.get(arg).cloned())
            .collect();
        match (op, parts.as_deref()) {
            (Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Unary(Unary::Neg), Some([only])) => {
                recalled.insert(value, only.clone());
            }
            (Op::Binary(Binary::Add | Binary::Sub), Some([first, second])) if first == second => {
                self.replace(stmt, first.0, first.1.clone());
                recalled.insert(value, first.clone());
            }
            _ => {}
        }
    }

    /// The depth of an array, if it may be written after a statement here has read it.
    fn overwritten(&self, reader: &Stmt, at: &Access) -> Option<usize> {
        let array = address(self.function, at.base);
        let depth = *self.tapes.depths.get(&array).filter(|_| !at.frozen)?;
        let repeated = self.path[depth..].iter().copied().find(|stmt| stmt.is_loop());
        (*self.last_writes.get(&array)? > self.layout.position(repeated.unwrap_or(reader))).then_some(depth)
    }

    fn store(&mut self, region: &'a Region, stmt: &'a Stmt, mut value: Value, at: &'a Access) {
        let (function, array) = (self.function, address(self.function, at.base));
        let (is_first, is_stage) = (self.touched.insert(array), !self.mutable.contains(&array));
        let Some(&depth) = self.tapes.depths.get(&array) else { return };
        let is_once = |stmt: &&Stmt| !stmt.is_loop() || as_for(stmt).is_some_and(|it| it.kind.is_map());
        if is_stage || is_first && self.path[depth..].iter().all(is_once) {
            self.tapes.uncleared.insert(stmt);
        } else if let Some(before) = self.updated(region, stmt, value, at) {
            self.tapes.uncleared.insert(stmt);
            self.tapes.updated.insert(before);
        }
        // A value that is read back has the derivatives of other levels, which what their rules are given must not have.
        while let (&Op::Mark(Mark::Ruled(level)), &[inner, _]) = function.def(value)
            && level == self.level
        {
            value = inner;
        }
        if let (Op::Apply(_), true) = (function.def(value).0, is_stage && at.base == array && at.accumulates.is_none())
            && let Some(computed) = region.stmts.iter().find(|stmt| stmt.results() == [value])
            && self.layout.precedes(array, computed)
            && self.layout.can_foresee(&[at.offset], computed)
        {
            self.tapes.staged.insert(value, at);
        }
    }

    /// The old element, if a store is that of `a[i] += x` or `a[i] -= x`.
    fn updated(&self, region: &Region, store: &Stmt, value: Value, at: &Access) -> Option<Value> {
        let added = match self.function.def(value) {
            (Op::Binary(Binary::Add), args) => args,
            (Op::Binary(Binary::Sub), args) => &args[..1],
            (Op::MulAdd, args) => &args[2..],
            _ => return None,
        };
        let is_private = |value: Value| self.uses[value.index()] == 1 && at.accumulates.is_none();
        let earlier = region.stmts.iter().rev().skip_while(|stmt| !std::ptr::eq(*stmt, store)).skip(1);
        earlier.take_while(|stmt| !stmt.contains(&Stmt::writes)).find_map(|stmt| match *stmt {
            Stmt::Load(old, from) if added.contains(&old) && (from.base, from.offset) == (at.base, at.offset) => {
                (is_private(old) && is_private(value)).then_some(old)
            }
            _ => None,
        })
    }

    /// Whether the loops from a depth to here have lengths that are known before them all.
    fn is_rectangular(&self, depth: usize) -> bool {
        let mut loops = self.path[depth..].iter().filter_map(|stmt| as_for(stmt));
        loops.all(|it| self.layout.can_foresee(&[it.start, it.end], self.path[depth]))
    }

    fn replace(&mut self, stmt: &'a Stmt, depth: usize, sources: Values) {
        self.tapes.replaced.insert(stmt, depth);
        self.add(stmt.results(), depth, &sources);
    }

    fn add(&mut self, values: &[Value], depth: usize, sources: &Values) {
        let (home, loops) =
            (self.path[depth], Vec::from_iter(self.path[depth..].iter().copied().filter(|it| it.is_loop())));
        self.tapes.uncounted.extend(loops.iter().filter(|it| as_for(it).is_none()).map(|&it| std::ptr::from_ref(it)));
        self.tapes.by_home.entry(home).or_default().extend_from_slice(values);
        let tape = || Tape { home, depth, loops: loops.clone(), sources: sources.clone() };
        self.tapes.of_value.extend(values.iter().map(|&value| (value, tape())));
    }
}
