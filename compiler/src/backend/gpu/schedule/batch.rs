//! Has an invocation take several items at once. It makes all their loads before any of their stores, so it waits for
//! memory once, and a GPU has enough loads under way to use its bandwidth.

use super::access::Store;
use super::loops::Items;
use super::team::can_fail;
use super::{Scheduler, Survey};
use crate::array::nest::is_guard;
use crate::ir::*;

const MEMBERS: u32 = 4;
/// The most slots of a body, which has a copy for each member. A longer one hides its own wait.
const COPIED_SLOTS: u32 = 100;

/// One of the items that go together. If there is none for it, it repeats one that exists, and drops what comes of that.
pub(super) struct Member {
    pub exists: Value,
    /// What tells a visit where it is.
    pub place: Values,
}

impl Survey<'_> {
    /// Whether the iterations of a loop are straight code that cannot fail, and whose stores can wait until its end.
    pub(super) fn is_straight(&self, it: &For) -> bool {
        let is_changing = |stmt: &Stmt| matches!(stmt, Stmt::Load(_, Access { frozen: false, .. }));
        let can_wait = |stmt: &Stmt| match stmt {
            Stmt::Store(_, at) => self.arrays(at.base).len() == 1,
            _ => !stmt.contains(&|stmt| stmt.writes() || is_changing(stmt)),
        };
        !it.body.contains(&|stmt| stmt.is_loop() || can_fail(stmt))
            && it.body.stmts.iter().skip_while(|stmt| !stmt.contains(&Stmt::writes)).all(can_wait)
    }

    /// The conditions of the guards between the loops of a nest, if they are the same for all its items.
    pub(super) fn guards(&self, nest: &[&For]) -> Option<Vec<Value>> {
        let (is_invariant, mut guards) = (self.invariants(nest[0]), Vec::new());
        let is_innermost = |stmt: &Stmt| matches!(stmt, Stmt::For(it) if std::ptr::eq(it, nest[nest.len() - 1]));
        nest[0].body.walk(&mut |stmt| match stmt {
            Stmt::If(it) if is_guard(it) && stmt.contains(&is_innermost) => guards.push(it.condition),
            _ => {}
        });
        guards.iter().all(|&guard| is_invariant(guard)).then_some(guards)
    }

    /// How many runs of a nest's items an invocation takes at once.
    pub(super) fn runs_in_batch(&self, nest: &[&For]) -> u32 {
        let it = nest[nest.len() - 1];
        let suits = self.is_straight(it)
            && self.function.static_cost(&it.body) <= COPIED_SLOTS
            && !nest[0].body.contains(&can_fail)
            && self.guards(nest).is_some();
        if suits { (MEMBERS / self.run_length(nest[0])).max(2) } else { 1 }
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Runs one invocation's items of a nest, and gives their part of its totals. It takes them in runs that fill a word of
    /// each output, and `first` and `stride` count those. Whatever branches to find an item belongs in `locate`.
    pub(super) fn deal_alone(
        &mut self,
        nest: &[&'a For],
        (first, end, stride): Items,
        mut locate: impl FnMut(&mut Self, Value) -> Values,
        mut visit: impl FnMut(&mut Self, &[Value], &[Value]) -> Values,
    ) -> Values {
        let (it, runs) = (nest[0], self.survey.runs_in_batch(nest));
        let length = self.survey.run_length(it);
        let [first, stride] = [first, stride].map(|runs| self.r.b.with_constant(Binary::Mul, runs, length));
        if runs == 1 {
            return self.deal_runs(it, (first, end, stride), length, |this, item, totals| {
                let place = locate(this, item);
                visit(this, &place, totals)
            });
        }
        let (guards, identities) = (self.survey.guards(nest).unwrap_or_default(), self.r.get_all(&it.inits));
        let whole = self.r.b.with_constant(Binary::Mul, stride, runs);
        self.assuming(&guards, &identities, |this| {
            this.deal(it, (first, end, whole), |this, first, totals| {
                let member = |n: u32| {
                    let b = &mut this.r.b;
                    let skipped = b.with_constant(Binary::Mul, stride, n / length);
                    let run = b.add(first, skipped);
                    let item = b.with_constant(Binary::Add, run, n % length);
                    let exists = if n == 0 { b.bool(true) } else { b.compare(Compare::Lt, item, end) };
                    let item = b.select(exists, item, first);
                    Member { exists, place: locate(this, item) }
                };
                let members = Vec::from_iter((0..runs * length).map(member));
                // A sum takes a batch as one term, so that its runs are no less accurate for being longer.
                if !it.kind.is_sum() {
                    return this.visit_all(it, &members, totals, &mut visit);
                }
                let parts = this.visit_all(it, &members, &identities, &mut visit);
                this.combined(it.kind.combine(), totals, &parts)
            })
        })
    }

    /// Visits the members of a [straight](Survey::is_straight) loop, and then makes their stores.
    pub(super) fn visit_all(
        &mut self,
        it: &For,
        members: &[Member],
        totals: &[Value],
        mut visit: impl FnMut(&mut Self, &[Value], &[Value]) -> Values,
    ) -> Values {
        let (mut totals, mut stores) = (Values::from(totals), Vec::<Vec<Store>>::new());
        for Member { exists, place } in members {
            self.postponed = Some(Vec::new());
            let next = visit(self, place, &totals);
            totals = next.iter().zip(&totals).map(|(&next, &total)| self.r.b.select(*exists, next, total)).collect();
            stores.extend(self.postponed.take());
        }
        for (member, stores) in members.iter().zip(stores) {
            self.only_if(member.exists, |this| stores.iter().for_each(|&store| this.put(store)));
        }
        self.flush(&it.body.stmts);
        totals
    }

    /// What `build` gives if some old conditions hold, which it then takes for granted. A guard around each item would
    /// keep their loads apart.
    pub(super) fn assuming(
        &mut self,
        guards: &[Value],
        defaults: &[Value],
        build: impl FnMut(&mut Self) -> Values,
    ) -> Values {
        let (conditions, yes) = (self.r.get_all(guards), self.r.b.bool(true));
        let holds = self.r.b.all_of(conditions.iter().copied());
        guards.iter().for_each(|&guard| self.r.set(guard, yes));
        let results = self.when(holds, defaults, build);
        self.r.set_all(guards, &conditions);
        results
    }
}
