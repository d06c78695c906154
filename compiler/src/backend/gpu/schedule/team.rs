//! Code that all the invocations of a team run together. They share the free loops, leave whatever else writes memory
//! to one of them, and agree on every value in between.

use kernelrt::spec::{FaultKind, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Place, Product, Scheduler, Team, divide, size};
use crate::array::nest::touches;
use crate::ir::*;

/// A row of at least this many elements for each invocation gets a workgroup to itself.
const LONG_ROW: u32 = 2;
/// So does such a column, if there are only so many for each workgroup of a grid. Most lanes would otherwise be idle.
const FEW_ITEMS: u32 = 8;
/// So does an item that was split into so many parts.
const MANY_PARTS: u32 = 128;

/// One loop of a nest whose iterations are counted through as one.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// The old one.
    pub index: Value,
    pub start: Value,
    /// A `U32`, which is at least 1.
    pub length: Value,
}

pub(super) fn can_fail(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Check(_) | Stmt::Scratch { .. })
}

/// Whether it would be wrong or wasteful for every invocation to run a statement.
fn is_for_one(stmt: &Stmt) -> bool {
    stmt.contains(&|stmt| {
        stmt.is_loop() || matches!(stmt, Stmt::Store(..) | Stmt::Load(_, Access { frozen: false, .. }))
    })
}

impl<'a> Scheduler<'a, '_, '_> {
    pub(super) fn together(&mut self, mut stmts: &'a [Stmt]) {
        while let Some(stmt) = stmts.first() {
            let mut length = 1;
            match stmt {
                Stmt::For(it) if self.pinned.contains_key(&it.index()) => self.stmt(stmt),
                Stmt::For(it) if let Some(split) = self.split.take_if(|split| split.index == it.index()) => {
                    self.combine_parts(it, split, |this| this.shared_loop(stmt, it));
                    self.split = Some(split);
                }
                Stmt::For(it) if self.survey.is_shared(stmt) => {
                    let totals = self.shared_loop(stmt, it);
                    self.r.set_all(&it.results, &totals);
                }
                _ if self.team == Team::Grid && stmt.is_loop() && self.is_for_team(stmt) => self.repeat(stmt),
                _ if self.is_for_team(stmt) || !is_for_one(stmt) => {
                    self.passes.has_late_check |= can_fail(stmt) || !self.is_for_team(stmt) && stmt.contains(&can_fail);
                    self.stmt(stmt);
                }
                _ => {
                    let between = stmts.iter().take_while(|stmt| !self.is_for_team(stmt));
                    length += between.enumerate().filter(|(_, stmt)| is_for_one(stmt)).last().map_or(0, |at| at.0);
                    self.alone(&stmts[..length]);
                }
            }
            stmts = &stmts[length..];
        }
    }

    /// Whether a statement has a loop that this team can share. A grid repeats one only if the host can count the turns.
    fn is_for_team(&self, stmt: &Stmt) -> bool {
        let has_any = || stmt.regions().flat_map(|inner| &inner.stmts).any(|stmt| self.is_for_team(stmt));
        match stmt {
            _ if self.team == Team::Workgroup => self.survey.has_shared(stmt),
            _ if self.survey.is_shared(stmt) => true,
            Stmt::For(it) if it.kind.is_sum() => false,
            _ => has_any() && (!stmt.is_loop() || self.survey.bounds.turns(stmt).is_some_and(|turns| !turns.is_loose)),
        }
    }

    pub(super) fn with_team<T>(&mut self, team: Team, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.team, team);
        let result = build(self);
        self.team = outer;
        result
    }

    /// Has the first member of the team run some statements, and tells the others what came of them.
    fn alone(&mut self, stmts: &'a [Stmt]) {
        let (function, mut made, mut rest) = (self.r.old, FxHashSet::<Value>::default(), Vec::new());
        for stmt in stmts {
            match stmt {
                Stmt::Let(value) if !function.def(*value).1.iter().any(|arg| made.contains(arg)) => self.stmt(stmt),
                _ => {
                    made.extend(stmt.results());
                    rest.push(stmt);
                }
            }
        }
        let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
        let mut count = |stmt: &Stmt| {
            let yields = stmt.regions().flat_map(|region| region.yields.iter().copied());
            stmt.operands(function).into_iter().chain(yields).for_each(|value| *uses.entry(value).or_default() += 1);
        };
        rest.iter().for_each(|stmt| stmt.walk(&mut count));
        let is_needed = |value: &Value| self.survey.uses[value.index()] > uses.get(value).copied().unwrap_or(0);
        let needed: Values = rest.iter().flat_map(|stmt| stmt.results()).copied().filter(is_needed).collect();
        let scalars = Vec::from_iter(needed.iter().map(|&value| function.ty(value).scalar));
        let results = if self.team == Team::Grid {
            self.in_one_workgroup(stmts, &needed)
        } else {
            self.apart(stmts, |this| {
                this.first_lane(|this| {
                    rest.iter().for_each(|stmt| this.stmt(stmt));
                    this.flush(stmts);
                    let values = this.r.get_all(&needed);
                    this.announce(&values);
                });
            });
            self.broadcast(&scalars)
        };
        self.r.set_all(&needed, &results);
    }

    fn shared_loop(&mut self, stmt: &'a Stmt, it: &'a For) -> Values {
        let (zero, one) = (self.word(0), self.word(1));
        let totals = match self.survey.scans.get(&it.index()) {
            Some(running) => self.scan(stmt, it, running),
            None if self.row.is_some() => self.in_registers(it),
            None if self.team == Team::Grid => self.spread(stmt, it),
            None => self.share(it, zero, one),
        };
        self.name_all(&totals, "total");
        totals
    }

    /// The loops of a nest, and a `U32` of all their iterations.
    pub(super) fn axes(&mut self, nest: &[&For]) -> (Vec<Axis>, Value) {
        let (axes, count) = self.axes_up_to_limit(nest);
        let (ok, span) = (self.r.b.compare_to(Compare::Lt, count, Shader::SIZE_LIMIT), nest[0].kind.span);
        self.require(ok, FaultKind::Overflow, span, "on a GPU this loop must have fewer than 2**30 iterations");
        (axes, count)
    }

    pub(super) fn axes_up_to_limit(&mut self, nest: &[&For]) -> (Vec<Axis>, Value) {
        let (mut count, mut axes) = (self.r.b.int(1), Vec::new());
        for inner in nest {
            let ([start, end], b) = (self.range(inner), &mut self.r.b);
            // An inner loop may be empty. Its guard then skips the one item that it is given.
            let length = b.sub(end, start);
            let length = b.with_constant(Binary::Max, length, 1);
            let bounded = b.with_constant(Binary::Min, length, Shader::SIZE_LIMIT);
            let all = b.mul(count, bounded);
            count = b.with_constant(Binary::Min, all, Shader::SIZE_LIMIT);
            axes.push(Axis { index: inner.index(), start, length: b.convert(length, Scalar::U32) });
        }
        let count = self.r.b.convert(count, Scalar::U32);
        self.name(count, "items");
        (axes, count)
    }

    /// Has each of some loops run only the iteration that an item stands for.
    pub(super) fn pin(&mut self, axes: &[Axis], mut item: Value) {
        for (n, &Axis { index, start, length }) in axes.iter().enumerate().rev() {
            let mut offset = item;
            if n > 0 {
                (item, offset) = divide(&mut self.r.b, item, length);
            }
            let offset = size(&mut self.r.b, offset);
            let pinned = self.r.b.add(start, offset);
            self.name(pinned, "index");
            self.pinned.insert(index, pinned);
        }
    }

    pub(super) fn unpin(&mut self, axes: &[Axis]) {
        axes.iter().for_each(|axis| _ = self.pinned.remove(&axis.index));
    }

    /// Runs this workgroup's part of a nest of loops, if it is `rank` of `ranks`, and gives its part of the totals.
    pub(super) fn share(&mut self, it: &'a For, rank: Value, ranks: Value) -> Values {
        let nest = self.survey.nest(it);
        let (axes, count) = self.axes(&nest);
        if let Some(guards) = self.grid.and_then(|_| self.survey.stencil(&nest)) {
            self.strips(it, &axes, &guards, (rank, ranks));
            return Values::new();
        }
        let Some(product) = Product::of(self.survey, &nest, self.grid.is_some()) else {
            return self.items(&nest, &axes, (rank, count, ranks));
        };
        let is_tiled = self.has_use_for_tiles(&product, &axes, ranks);
        self.name(is_tiled, "is_tiled");
        self.either(is_tiled, false, |this, is_tiled| match is_tiled {
            true => {
                this.tiles(&nest, &product, &axes, (rank, ranks));
                Values::new()
            }
            false => this.items(&nest, &axes, (rank, count, ranks)),
        })
    }

    /// Gives each item of a nest to an invocation, or to a workgroup if it is a long row.
    fn items(&mut self, nest: &[&'a For], axes: &[Axis], (rank, count, ranks): (Value, Value, Value)) -> Values {
        let (it, Place { lane, lanes, .. }) = (nest[0], self.place);
        let visit = |this: &mut Self, item: Value, totals: &[Value]| {
            this.pin(axes, item);
            this.go_to_parts(item);
            let totals = this.iteration(it, this.pinned[&it.index()], totals);
            this.unpin(axes);
            totals
        };
        let has_long_rows = match self.survey.inner_row(nest).filter(|row| row.is_adjacent || self.grid.is_some()) {
            None => self.r.b.bool(false),
            Some(row) => {
                let (length, b) = (self.r.get(row.end), &mut self.r.b);
                let long = b.with_constant(Binary::Mul, lanes, LONG_ROW);
                let long = size(b, long);
                let most = b.with_constant(Binary::Mul, ranks, FEW_ITEMS);
                let suits = if row.is_adjacent { b.bool(true) } else { b.compare(Compare::Le, count, most) };
                let is_long = b.compare(Compare::Le, long, length);
                let is_long = b.and(is_long, suits);
                self.split.map_or(is_long, |split| {
                    let has_many = b.at_least(split.parts, MANY_PARTS);
                    b.select(split.is_made, has_many, is_long)
                })
            }
        };
        self.either(has_long_rows, false, |this, has_long_rows| {
            if has_long_rows {
                return this.deal(it, (rank, count, ranks), visit);
            }
            let (skipped, stride) = (this.r.b.mul(rank, lanes), this.r.b.mul(ranks, lanes));
            let first = this.r.b.add(skipped, lane);
            this.with_bins(it, |this| {
                this.apart(&it.body.stmts, |this| {
                    let (itself, items) = (|_: &mut Self, item| [item][..].into(), (first, count, stride));
                    let parts = this.deal_alone(nest, items, itself, |this, at, totals| visit(this, at[0], totals));
                    this.contribute(&parts);
                })
            });
            let scalars = Vec::from_iter(it.inits.iter().map(|&init| this.r.old.ty(init).scalar));
            this.reduce(it.kind.combine(), &scalars)
        })
    }

    /// Lets each invocation go its own way through some statements. Then all see what any wrote, and stop if any failed.
    pub(super) fn apart(&mut self, stmts: &[Stmt], build: impl FnOnce(&mut Self)) {
        let has = |test: fn(&Stmt) -> bool| stmts.iter().any(|stmt| stmt.contains(&test));
        self.shielded(has(can_fail), build);
        if has(can_fail) || touches(stmts).iter().any(|touch| self.survey.is_revisited(touch.at)) {
            self.wait(Intrinsic::StorageBarrier);
        }
        if has(can_fail) {
            self.stop_if_failed();
        }
    }

    /// Code for each invocation by itself. One that fails a check there goes on after it, since the others wait for it.
    pub(super) fn shielded(&mut self, can_fail: bool, build: impl FnOnce(&mut Self)) {
        self.with_team(Team::Invocation, |this| match can_fail {
            true => {
                let one = this.r.b.int(1);
                this.parallel(one, one, |this, _, _| build(this));
            }
            false => build(this),
        });
    }
}
