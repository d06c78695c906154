//! Computes the terms of a sequential loop ahead of it, a window at a time, where they can have lanes or threads.
//!
//! `total += exp(x[i])` then has a vector `exp`, and still adds in the order that it was written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::obstacle;
use crate::ir::*;
use crate::optimise::Divergence;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::stack::deeper;

/// The slots of a term from which lanes save more than its store and its load cost, with the start of their loops.
pub(super) const WORTHWHILE: u32 = 12;
/// The store and the load of a value that is kept.
const KEEPING: u32 = 2;
/// A multiple of any number of lanes, and small enough for the stack.
const WINDOW: i64 = 128;

/// The statements of a loop that do not depend on earlier iterations.
pub(super) struct Terms<'a> {
    it: &'a For,
    ahead: Vec<&'a Stmt>,
    /// What is left, with whatever is cheaper to compute again than to keep.
    behind: Vec<&'a Stmt>,
    kept: Values,
}

enum Role {
    /// It depends on earlier iterations.
    Bound,
    Repeated,
    Kept,
}

/// Where each kept value is, and the index that comes first there.
pub(super) struct Window {
    pub buffers: Values,
    pub first: Value,
}

impl<'a> Terms<'a> {
    pub fn of(function: &Function, it: &'a For) -> Terms<'a> {
        let mut bound: FxHashSet<Value> = it.carried().iter().copied().collect();
        // The slots behind each value that comes from a load or takes work. The rest follow from the index.
        let (mut costs, mut is_guarded) = (FxHashMap::<Value, u32>::default(), false);
        let (mut ahead, mut roles) = (Vec::new(), Vec::new());
        for stmt in &it.body.stmts {
            let is_ordered = |stmt: &Stmt| match stmt {
                Stmt::Load(_, at) => !at.frozen || is_guarded,
                Stmt::While(it) => it.kind.turns != Turns::Few,
                _ => stmt.writes() || matches!(stmt, Stmt::For(_) | Stmt::Scratch { .. } | Stmt::Prefetch(_)),
            };
            let inputs = function.inputs(stmt);
            // The terms of a reduction cannot affect each other at all.
            if inputs.iter().any(|input| bound.contains(input)) || !it.kind.is_free() && stmt.contains(&is_ordered) {
                // A later load may be safe only because of this check.
                is_guarded |= matches!(stmt, Stmt::Check(_));
                bound.extend(stmt.results());
                roles.push((stmt, inputs, Role::Bound));
                continue;
            }
            let before = inputs.iter().filter_map(|input| costs.get(input)).copied().reduce(u32::saturating_add);
            let is_own = |address: Value| costs.contains_key(&address);
            let cost = match stmt {
                Stmt::Let(value) if function.ty(*value).scalar == Scalar::I64 && before.is_none() => None,
                Stmt::Let(_) => Some(before.unwrap_or(0).saturating_add(function.cost(stmt))),
                Stmt::Load(_, at) if at.frozen && !is_own(at.base) => Some(before.unwrap_or(0).saturating_add(1)),
                _ => Some(u32::MAX),
            };
            // A reduction has lanes itself, so it keeps only what comes from its loops.
            let is_repeated = match stmt {
                Stmt::Let(_) if it.kind.is_free() => true,
                Stmt::Load(_, at) if it.kind.is_free() => at.frozen && !is_own(at.base),
                _ => cost.is_none_or(|cost| cost <= KEEPING),
            };
            costs.extend(stmt.results().iter().filter_map(|&result| Some((result, cost?))));
            ahead.push(stmt);
            roles.push((stmt, inputs, if is_repeated { Role::Repeated } else { Role::Kept }));
        }
        let (mut needed, mut behind, mut kept) =
            (FxHashSet::from_iter(it.body.yields.iter().copied()), Vec::new(), Values::new());
        for (stmt, inputs, role) in roles.into_iter().rev() {
            let mut used = stmt.results().iter().copied().filter(|result| needed.contains(result));
            match role {
                Role::Kept => kept.extend(used),
                Role::Repeated if used.next().is_none() => {}
                _ => {
                    needed.extend(inputs);
                    behind.push(stmt);
                }
            }
        }
        behind.reverse();
        Terms { it, ahead, behind, kept }
    }

    pub fn allocate(&self, r: &mut Rewriter<'_>, length: Value) -> Values {
        let buffer = |&value: &Value| {
            let (bytes, fault) = (r.b.with_constant(Binary::Mul, length, r.old.ty(value).size()), r.b.working_memory());
            r.b.scratch(bytes, fault)
        };
        self.kept.iter().map(buffer).collect()
    }

    /// Computes the terms from the window's first up to `end`.
    pub fn fill(&self, pass: &mut impl Rewrite<'a>, window: &Window, end: Value, plan: Plan) {
        pass.each((window.first, end), LoopKind::map(self.it.kind.span).with_plan(plan), |pass, index| {
            pass.rewriter().set(self.it.index(), index);
            self.ahead.iter().for_each(|stmt| pass.statements(std::slice::from_ref(stmt)));
            let r = pass.rewriter();
            for (&old, &buffer) in self.kept.iter().zip(&window.buffers) {
                let (value, scalar) = (r.get(old), r.old.ty(old).scalar.stored());
                let (value, at) = (r.b.convert(value, scalar), window.place(&mut r.b, buffer, index, scalar));
                r.b.store(value, at);
            }
        });
    }

    /// One iteration, whose terms are in the window.
    pub fn iteration(&self, pass: &mut impl Rewrite<'a>, window: &Window, index: Value, carried: &[Value]) -> Values {
        let r = pass.rewriter();
        r.set_all(&self.it.body.params, &[&[index], carried].concat());
        for (&old, &buffer) in self.kept.iter().zip(&window.buffers) {
            let scalar = r.old.ty(old).scalar;
            let at = window.place(&mut r.b, buffer, index, scalar);
            let loaded = r.b.load(scalar.stored(), at);
            let value = r.b.convert(loaded, scalar);
            r.set(old, value);
        }
        self.behind.iter().for_each(|stmt| pass.statements(std::slice::from_ref(stmt)));
        pass.rewriter().get_all(&self.it.body.yields)
    }
}

impl Window {
    fn place(&self, b: &mut Builder, buffer: Value, index: Value, scalar: Scalar) -> Access {
        let position = b.sub(index, self.first);
        Access::new(buffer, b.with_constant(Binary::Mul, position, scalar.size()))
    }
}

pub(super) fn compute_ahead(function: &Function) -> Option<Function> {
    let (mut found, chooser) = (FxHashMap::default(), Chooser::of(function));
    find(function, &function.body, &chooser, &mut found);
    (!found.is_empty())
        .then(|| Splitter { r: Rewriter::new(function), window: chooser.amount(WINDOW, &[5, 16]), found: &found }.run())
}

fn find<'a>(function: &Function, region: &'a Region, chooser: &Chooser, found: &mut FxHashMap<Value, Terms<'a>>) {
    for stmt in &region.stmts {
        match stmt {
            Stmt::For(it) if matches!(it.kind.plan.lanes, Some(Lanes::Fitting { when: None } | Lanes::Whole(_))) => {}
            Stmt::For(it)
                if !it.kind.is_free()
                    && it.step == 1
                    && !it.body.contains(&|stmt| matches!(stmt, Stmt::For(_) | Stmt::Call { .. })) =>
            {
                let terms = Terms::of(function, it);
                let ahead = Region { stmts: terms.ahead.iter().copied().cloned().collect(), ..Region::default() };
                let is_data = |stmt: &Stmt| matches!(stmt, Stmt::Let(it) if function.ty(*it).scalar != Scalar::I64);
                let work = function.work(&ahead, &|stmt| function.cost(stmt) * u32::from(is_data(stmt)), &|_| 1.0);
                let is_legal =
                    !terms.kept.is_empty() && obstacle(function, &ahead, &Divergence::of(function, it)).is_none();
                if is_legal
                    && chooser.wants(Optimisation::Lanes, true)
                    && chooser.wants(Optimisation::Ahead, work >= f64::from(WORTHWHILE) * terms.kept.len() as f64)
                {
                    found.insert(it.index(), terms);
                }
            }
            _ => stmt.regions().for_each(|inner| deeper(|| find(function, inner, chooser, found))),
        }
    }
}

struct Splitter<'a> {
    r: Rewriter<'a>,
    window: i64,
    /// By the loop's index.
    found: &'a FxHashMap<Value, Terms<'a>>,
}

builds!(Splitter<'_>);

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some(terms) = self.found.get(&it.index()) else { return self.copy(stmt) };
        self.r.b.remark(it.kind.span, Decision::Ahead);
        let (start, end, inits, size) =
            (self.r.get(it.start), self.r.get(it.end), self.r.get_all(&it.inits), self.r.b.int(self.window));
        let buffers = terms.allocate(&mut self.r, size);
        let results = self.for_nonempty(
            (start, end, self.window),
            LoopKind::pieces(it.kind.span),
            &inits,
            |this, first, carried| {
                let ((_, end), window) = (this.r.b.piece(first, size, end), Window { buffers, first });
                terms.fill(this, &window, end, Plan { lanes: Some(Lanes::Fitting { when: None }), ..Plan::default() });
                this.for_nonempty((first, end, 1), it.kind.clone(), carried, |this, index, carried| {
                    terms.iteration(this, &window, index, carried)
                })
            },
        );
        self.r.set_all(&it.results, &results);
    }
}
