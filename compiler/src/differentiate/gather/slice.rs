//! What a site needs of the nest around it, and whether to compute each part again or to keep it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::array::nest::Step;
use crate::differentiate::graph::{address, written};
use crate::differentiate::layout::{Layout, Position, as_for, has_long_loop, is_long};
use crate::ir::*;

/// A store that adds to an element, with the way to it from a loop.
#[derive(Clone)]
pub(super) struct Site<'a> {
    pub value: Value,
    pub at: &'a Access,
    pub top: &'a Stmt,
    /// The first is in that loop's body, and the last is the store.
    pub steps: Vec<Step<'a>>,
}

/// Some of a site's loops, by their numbers from the outermost.
pub(super) type Loops = u64;

impl<'a> Site<'a> {
    pub fn stmt(&self) -> &'a Stmt {
        self.steps[self.steps.len() - 1].stmt()
    }

    /// The statements around the region of a step.
    pub fn around(&self, step: usize) -> impl Iterator<Item = &'a Stmt> {
        [self.top].into_iter().chain(self.steps[..step].iter().map(|step| step.stmt()))
    }

    pub fn loops_around(&self, step: usize) -> Vec<&'a For> {
        self.around(step).filter_map(as_for).collect()
    }

    pub fn loops(&self) -> Vec<&'a For> {
        self.loops_around(self.steps.len() - 1)
    }

    /// The condition that a step tests, if it is a branch, and its value on the way to the store.
    pub fn condition(&self, step: usize) -> Option<(Value, bool)> {
        let Stmt::If(it) = self.steps[step].stmt() else { return None };
        Some((it.condition, std::ptr::eq(self.steps[step + 1].region, &it.then)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Computed,
    /// Its results are stored for each iteration.
    Staged,
    /// It loads from this local array, which then has a copy for each iteration of so many loops.
    Expanded(Value, usize),
}

pub(super) struct Slice<'a> {
    /// For each step, the statements before it that are needed.
    pub parts: Vec<Vec<(&'a Stmt, Source)>>,
    /// The loops that each value changes with.
    loops: FxHashMap<Value, Loops>,
}

/// What is known of the loop that sites move out of.
pub(super) struct Slicer<'a, 's> {
    function: &'a Function,
    layout: &'a Layout,
    unaddressed: &'s FxHashSet<Value>,
    last_writes: FxHashMap<Value, Position>,
}

impl<'a, 's> Slicer<'a, 's> {
    pub fn new(function: &'a Function, layout: &'a Layout, unaddressed: &'s FxHashSet<Value>, top: &Stmt) -> Self {
        let mut last_writes = FxHashMap::default();
        top.walk(&mut |stmt| {
            last_writes.extend(written(stmt).map(|it| (address(function, it), layout.position(stmt))))
        });
        Slicer { function, layout, unaddressed, last_writes }
    }

    /// `shared` values are staged, since several sites would compute them for different elements.
    pub fn slice(&self, site: &Site<'a>, shared: &FxHashSet<Value>) -> Slice<'a> {
        let function = self.function;
        let mut needed = FxHashSet::from_iter([site.value, site.at.offset]);
        let mut parts = vec![Vec::new(); site.steps.len()];
        for (n, step) in site.steps.iter().enumerate().rev() {
            needed.extend(site.condition(n).map(|(condition, _)| condition));
            let is_repeated = site.steps[n..].iter().filter_map(|it| it.as_loop()).any(|it| is_long(function, it));
            for stmt in step.before().iter().rev() {
                if !stmt.results().iter().any(|result| needed.contains(result)) {
                    continue;
                }
                let source = match *stmt {
                    Stmt::Let(value) if shared.contains(&value) => Source::Staged,
                    Stmt::Let(value) if is_repeated && function.ty(value).scalar.is_float() => Source::Staged,
                    Stmt::Load(_, ref at) if let Some(loops) = self.expansion(site, stmt, at) => {
                        Source::Expanded(at.base, loops)
                    }
                    _ if self.can_repeat(site, stmt) => Source::Computed,
                    _ => Source::Staged,
                };
                match (source, stmt) {
                    (Source::Staged, _) => {}
                    (Source::Expanded(..), Stmt::Load(_, at)) => _ = needed.insert(at.offset),
                    _ => needed.extend(function.inputs(stmt)),
                }
                parts[n].insert(0, (stmt, source));
            }
        }
        let mut slice =
            Slice { parts, loops: site.loops().iter().zip(0..).map(|(it, n)| (it.index(), 1 << n)).collect() };
        for n in 0..site.steps.len() {
            for (stmt, source) in slice.parts[n].clone() {
                let own = match source {
                    Source::Computed => 0,
                    Source::Staged => (1 << site.loops_around(n).len()) - 1,
                    Source::Expanded(_, loops) => (1 << loops) - 1,
                };
                let loops = function.inputs(stmt).iter().fold(own, |loops, &input| loops | slice.loops_of(input));
                slice.loops.extend(stmt.results().iter().map(|&result| (result, loops)));
            }
        }
        slice
    }

    /// Whether a statement gives the same after the loop, at little cost.
    fn can_repeat(&self, site: &Site<'a>, stmt: &Stmt) -> bool {
        let changes = |stmt: &Stmt| match stmt {
            Stmt::Load(_, at) => {
                let array = address(self.function, at.base);
                !self.layout.precedes(array, site.top) || self.last_writes.contains_key(&array)
            }
            _ => stmt.writes() || matches!(stmt, Stmt::Local(_)),
        };
        !stmt.contains(&changes) && !has_long_loop(self.function, stmt)
    }

    /// How many loops lie around the local array of a load, if that has its last values by then.
    fn expansion(&self, site: &Site<'a>, load: &Stmt, at: &Access) -> Option<usize> {
        let makes = |stmt: &Stmt| matches!(stmt, Stmt::Local(array) if *array == at.base);
        let step = site.steps.iter().position(|step| step.before().iter().any(makes))?;
        let around = site.steps[step..].iter().map(|step| step.stmt());
        let first_read = around.map(|stmt| self.layout.position(stmt)).chain([self.layout.position(load)]).min()?;
        let is_complete = self.last_writes.get(&at.base).is_some_and(|&last| last < first_read);
        let has_shape = self.layout.can_foresee(self.function.shape(at.base), site.top);
        (is_complete && has_shape && self.unaddressed.contains(&at.base)).then(|| site.loops_around(step).len())
    }
}

impl Slice<'_> {
    pub fn loops_of(&self, value: Value) -> Loops {
        self.loops.get(&value).copied().unwrap_or(0)
    }

    pub fn results(&self, wanted: Source) -> impl Iterator<Item = Value> {
        self.parts.iter().flatten().filter(move |part| part.1 == wanted).flat_map(|part| part.0.results()).copied()
    }
}
