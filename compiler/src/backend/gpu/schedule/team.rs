//! Code that all the invocations of a team run together. They share the free loops, leave whatever else writes memory
//! to one of them, and agree on every value in between.

use kernelrt::spec::{FaultKind, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Place, Scheduler, Team, divide, size};
use crate::ir::*;

/// A row of at least this many elements for each invocation gets a workgroup to itself.
const LONG_ROW: u32 = 2;

impl<'a> Scheduler<'a, '_, '_> {
    pub(super) fn together(&mut self, mut stmts: &'a [Stmt]) {
        while let Some(stmt) = stmts.first() {
            let between = stmts.iter().take_while(|stmt| !self.is_for_team(stmt));
            let mut length = 1;
            match stmt {
                Stmt::For(it) if self.survey.is_shared(stmt) => self.shared_loop(it),
                _ if self.is_for_team(stmt) || !self.is_for_one(stmt) => {
                    self.passes.has_late_check |= matches!(stmt, Stmt::Check(_) | Stmt::Scratch { .. });
                    self.stmt(stmt);
                }
                _ => {
                    length += between.enumerate().filter(|(_, stmt)| self.is_for_one(stmt)).last().map_or(0, |at| at.0);
                    self.alone(&stmts[..length]);
                }
            }
            stmts = &stmts[length..];
        }
    }

    /// Whether a statement has a loop that this team can share. A grid cannot repeat one.
    fn is_for_team(&self, stmt: &Stmt) -> bool {
        match stmt {
            _ if self.team == Team::Workgroup => self.survey.has_shared(stmt),
            Stmt::If(_) => stmt.regions().flat_map(|side| &side.stmts).any(|stmt| self.is_for_team(stmt)),
            _ => self.survey.is_shared(stmt),
        }
    }

    /// Whether it would be wrong or wasteful for every invocation to run a statement.
    fn is_for_one(&self, stmt: &Stmt) -> bool {
        let test = |stmt: &Stmt| {
            stmt.is_loop() || matches!(stmt, Stmt::Store(..) | Stmt::Load(_, Access { frozen: false, .. }))
        };
        test(stmt) || stmt.regions().any(|region| region.contains(&test))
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
        for stmt in &rest {
            count(stmt);
            stmt.regions().for_each(|region| region.walk(&mut count));
        }
        let is_needed = |value: &Value| self.survey.uses[value.index()] > uses.get(value).copied().unwrap_or(0);
        let needed: Values = rest.iter().flat_map(|stmt| stmt.results()).copied().filter(is_needed).collect();
        let scalars = Vec::from_iter(needed.iter().map(|&value| function.ty(value).scalar));
        let results = if self.team == Team::Grid {
            let is_first = self.r.b.compare_to(Compare::Eq, self.place.rank, 0);
            let slot = self.pass(is_first, &scalars, |this| {
                this.with_team(Team::Workgroup, |this| this.together(stmts));
                this.r.get_all(&needed)
            });
            self.first_lane(|this| {
                let first = this.word(0);
                let values = this.partials(slot, first, &scalars);
                this.announce(&values);
            });
            self.broadcast(&scalars)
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

    fn shared_loop(&mut self, it: &'a For) {
        let (zero, one) = (self.word(0), self.word(1));
        let totals = if self.team == Team::Workgroup {
            self.share(it, zero, one)
        } else {
            let (Place { lane, rank, ranks, .. }, always) = (self.place, self.r.b.bool(true));
            let identities = self.r.get_all(&it.inits);
            let scalars = Vec::from_iter(identities.iter().map(|&value| self.r.b.ty(value).scalar));
            let slot = self.pass(always, &scalars, |this| this.share(it, rank, ranks));
            self.passes.shares_a_loop = true;
            let has_part = self.r.b.compare(Compare::Lt, lane, ranks);
            let parts = self.when(has_part, &identities, |this| this.partials(slot, lane, &scalars));
            self.contribute(&parts);
            self.reduce(it, &scalars)
        };
        self.name_all(&totals, "total");
        self.r.set_all(&it.results, &totals);
    }

    /// Runs this workgroup's part of a nest of loops, if it is `rank` of `ranks`, and gives its part of the totals.
    fn share(&mut self, it: &'a For, rank: Value, ranks: Value) -> Values {
        let (nest, Place { lane, lanes, .. }) = (self.survey.nest(it), self.place);
        let (mut count, mut axes) = (self.r.b.int(1), Vec::new());
        for inner in &nest {
            let (start, end, b) = (self.r.get(inner.start), self.r.get(inner.end), &mut self.r.b);
            // An inner loop may be empty. Its guard then skips the one item that it is given.
            let length = b.sub(end, start);
            let length = b.with_constant(Binary::Max, length, 1);
            let bounded = b.with_constant(Binary::Min, length, Shader::SIZE_LIMIT);
            let all = b.mul(count, bounded);
            count = b.with_constant(Binary::Min, all, Shader::SIZE_LIMIT);
            axes.push((inner.index(), start, b.convert(length, Scalar::U32)));
        }
        let ok = self.r.b.compare_to(Compare::Lt, count, Shader::SIZE_LIMIT);
        self.require(ok, FaultKind::Overflow, it.kind.span, "on a GPU this loop must have fewer than 2**30 iterations");
        let count = self.r.b.convert(count, Scalar::U32);
        self.name(count, "items");
        let visit = |this: &mut Self, mut item: Value, totals: &[Value]| {
            for (n, &(index, start, length)) in axes.iter().enumerate().rev() {
                let mut offset = item;
                if n > 0 {
                    (item, offset) = divide(&mut this.r.b, item, length);
                }
                let offset = size(&mut this.r.b, offset);
                let pinned = this.r.b.add(start, offset);
                this.name(pinned, "index");
                this.pinned.insert(index, pinned);
            }
            let totals = this.iteration(it, this.pinned[&it.index()], totals);
            axes.iter().for_each(|axis| _ = this.pinned.remove(&axis.0));
            totals
        };
        let has_long_rows = match self.survey.row_length(&nest) {
            None => self.r.b.bool(false),
            Some(length) => {
                let (length, b) = (self.r.get(length), &mut self.r.b);
                let long = b.with_constant(Binary::Mul, lanes, LONG_ROW);
                let long = size(b, long);
                b.compare(Compare::Le, long, length)
            }
        };
        self.either(has_long_rows, false, |this, has_long_rows| {
            if has_long_rows {
                return this.with_team(Team::Workgroup, |this| this.deal(it, (rank, count, ranks), visit));
            }
            let (skipped, stride) = (this.r.b.mul(rank, lanes), this.r.b.mul(ranks, lanes));
            let first = this.r.b.add(skipped, lane);
            this.apart(&it.body.stmts, |this| {
                let parts = this.deal_runs(it, (first, count, stride), this.survey.run_length(it), visit);
                this.contribute(&parts);
            });
            let scalars = Vec::from_iter(it.inits.iter().map(|&init| this.r.old.ty(init).scalar));
            this.reduce(it, &scalars)
        })
    }

    /// Lets each invocation go its own way through some statements. Then all see what any wrote, and stop if any failed.
    fn apart(&mut self, stmts: &[Stmt], build: impl FnOnce(&mut Self)) {
        let has = |test: fn(&Stmt) -> bool| {
            stmts.iter().any(|stmt| test(stmt) || stmt.regions().any(|region| region.contains(&test)))
        };
        let can_fail = has(|stmt| matches!(stmt, Stmt::Check(_) | Stmt::Scratch { .. }));
        self.with_team(Team::Invocation, |this| match can_fail {
            true => {
                let one = this.r.b.int(1);
                this.parallel(one, one, |this, _, _| build(this));
            }
            false => build(this),
        });
        if can_fail || has(|stmt| matches!(stmt, Stmt::Store(..) | Stmt::Load(_, Access { frozen: false, .. }))) {
            self.wait(Intrinsic::StorageBarrier);
        }
        if can_fail {
            self.stop_if_failed();
        }
    }
}
