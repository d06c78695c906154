//! Shares a scan. A workgroup goes through its range in blocks: each invocation totals a few adjacent terms, the
//! workgroup scans those totals, and each invocation runs its iterations from there. A grid first takes a pass to total
//! the range of each workgroup, so that none waits for another.
//!
//! A float total is `before the workgroup + (before the block + (before the band + (before the lane + own terms)))`, and
//! each of those is the one before it plus exactly the last sum within. So it never falls if no term is negative.

use super::super::running::Running;
use super::team::can_fail;
use super::{LANES, Place, Scheduler, Team, size};
use crate::ir::*;

/// The adjacent iterations that one invocation takes.
const RUN: u32 = 8;
/// The invocations whose totals are added one after another.
const BAND: u32 = 16;
/// The workgroup's memory has a total for each lane, and then one for each band.
pub(super) const PLACES: u32 = LANES + LANES / BAND;

#[derive(Clone, Copy)]
struct Scan<'a> {
    it: &'a For,
    running: &'a Running,
}

impl<'a> Scheduler<'a, '_, '_> {
    pub(super) fn scan(&mut self, stmt: &'a Stmt, it: &'a For, running: &'a Running) -> Values {
        let (scan, identities) = (Scan { it, running }, self.identities(it, running));
        let mut inits = self.r.get_all(&it.inits);
        (0..inits.len()).filter(|&n| running.restarts[n]).for_each(|n| inits[n] = identities[n]);
        if self.team == Team::Workgroup {
            let (zero, one) = (self.word(0), self.word(1));
            let totals = self.blocks_of(scan, (zero, one), Some(&inits));
            return self.combined(&running.combine, &inits, &totals);
        }
        let (Place { rank, ranks, .. }, grid) = (self.place, self.grid());
        self.pass_of_parts(stmt, &identities, |this| this.blocks_of(scan, (rank, ranks), None));
        let (slot, stmts) = (self.slot(&inits), std::slice::from_ref(stmt));
        self.pass(stmts, self.survey.span(stmts), |this| {
            let before = this.before_member(scan, &inits, grid.member);
            let totals = this.in_window(it, &identities, |this| this.blocks_of(scan, (rank, ranks), Some(&before)));
            let (totals, b) = (this.combined(&running.combine, &before, &totals), &mut this.r.b);
            let following = b.with_constant(Binary::Add, grid.member, 1);
            let is_last = b.compare(Compare::Eq, following, grid.members);
            this.only_if(is_last, |this| this.leave(&slot, &totals));
        });
        let totals = self.recall(&slot);
        self.keep(&slot, &totals);
        totals
    }

    fn identities(&mut self, it: &For, running: &Running) -> Values {
        let scalars = it.inits.iter().map(|&init| self.r.old.ty(init).scalar);
        scalars.zip(&running.combine).map(|(scalar, op)| self.r.b.constant(scalar, op.identity(scalar))).collect()
    }

    fn is_exact(&self, Scan { it, running }: Scan<'_>) -> bool {
        it.inits.iter().zip(&running.combine).all(|(&init, op)| op.is_exact_on(self.r.old.ty(init).scalar))
    }

    /// The totals at the start of a workgroup's range.
    fn before_member(&mut self, scan: Scan<'a>, inits: &[Value], member: Value) -> Values {
        let (combine, identities) = (&scan.running.combine, self.identities(scan.it, scan.running));
        if self.is_exact(scan) {
            let earlier = self.gather(combine, &identities, member, Self::left_by);
            return self.combined(combine, inits, &earlier);
        }
        self.first_lane(|this| {
            let (zero, one) = (this.word(0), this.word(1));
            let before = this.fold((zero, member, one), combine, inits, Self::left_by);
            this.announce(&before);
        });
        self.broadcast(&self.scalars(inits))
    }

    /// The totals of this workgroup's range, if it is `rank` of `ranks`. Given those before it, it also runs the range.
    fn blocks_of(&mut self, scan: Scan<'a>, (rank, ranks): (Value, Value), before: Option<&[Value]>) -> Values {
        let (Scan { it, running }, Place { lane, lanes, .. }) = (scan, self.place);
        let (identities, (axes, count)) = (self.identities(it, running), self.axes(&[it]));
        let (start, b) = (axes[0].start, &mut self.r.b);
        let block = b.with_constant(Binary::Mul, lanes, RUN);
        let [all, rounded_up] = [b.mul(block, ranks), b.with_constant(Binary::Sub, count, 1)];
        let blocks = b.binary(Binary::Quotient, rounded_up, all);
        let blocks = b.with_constant(Binary::Add, blocks, 1);
        let length = b.mul(blocks, block);
        let first = b.mul(rank, length);
        let end = b.add(first, length);
        let end = b.min(end, count);

        let test = |this: &mut Self, carried: &[Value]| this.r.b.compare(Compare::Lt, carried[0], end);
        let results = self.while_loop(it.kind.span, &[&[first], &identities[..]].concat(), test, |this, carried| {
            let (b, earlier) = (&mut this.r.b, &carried[1..]);
            let skipped = b.with_constant(Binary::Mul, lane, RUN);
            let own = b.add(carried[0], skipped);
            let stop = b.with_constant(Binary::Add, own, RUN);
            let run = (own, b.min(stop, end));
            this.shielded(it.body.contains(&can_fail), |this| {
                let totals = this.run_of(scan, start, run, None);
                this.publish(&totals, lane, PLACES);
            });
            let [in_band, in_block, totals] = this.scan_lanes(scan, &identities);
            if let Some(before) = before {
                let offsets = [&in_band[..], &in_block, earlier, before];
                this.apart(&it.body.stmts, |this| {
                    this.run_of(scan, start, run, Some(&offsets));
                    this.flush(&it.body.stmts);
                });
            }
            let mut next = this.combined(&running.combine, earlier, &totals);
            next.insert(0, this.r.b.add(carried[0], block));
            next
        });
        self.first_lane(|this| this.announce(&results[1..]));
        self.broadcast(&self.scalars(&identities))
    }

    /// From each lane's published totals: those before it in its band, those before its band, and those of all.
    fn scan_lanes(&mut self, scan: Scan<'a>, identities: &[Value]) -> [Values; 3] {
        let (Place { lane, lanes, .. }, combine) = (self.place, &scan.running.combine);
        let published = |this: &mut Self, place| this.shared(place, PLACES);
        let (one, first_band, b) = (self.word(1), self.word(LANES), &mut self.r.b);
        let [own_band, last_band] = [lane, lanes].map(|lane| {
            let band = b.with_constant(Binary::Shr, lane, BAND.ilog2());
            b.add(first_band, band)
        });
        let (leader, within) =
            (b.with_constant(Binary::And, lane, !(BAND - 1)), b.with_constant(Binary::And, lane, BAND - 1));
        let ends_band = b.compare_to(Compare::Eq, within, BAND - 1);
        self.wait(Intrinsic::Barrier);
        let in_band = self.fold((leader, lane, one), combine, identities, published);
        self.only_if(ends_band, |this| {
            let scalars = this.scalars(identities);
            let own = published(this, lane).load(&mut this.r.b, &scalars);
            let totals = this.combined(combine, &in_band, &own);
            this.publish(&totals, own_band, PLACES);
        });
        self.wait(Intrinsic::Barrier);
        let in_block = self.fold((first_band, own_band, one), combine, identities, published);
        let totals = self.fold((own_band, last_band, one), combine, &in_block, published);
        self.wait(Intrinsic::Barrier);
        [in_band, in_block, totals]
    }

    /// The totals of some items by themselves. Given what comes before them, from the inside out, it also runs them.
    fn run_of(
        &mut self,
        scan: Scan<'a>,
        start: Value,
        (first, end): (Value, Value),
        before: Option<&[&[Value]]>,
    ) -> Values {
        let (Scan { it, running }, combine) = (scan, &scan.running.combine);
        let mut offsets = Vec::from_iter(before.into_iter().flatten().map(|&offset| Values::from(offset)));
        while offsets.len() > 1 && self.is_exact(scan) {
            let last = offsets.pop().expect("there are several");
            offsets[0] = self.combined(combine, &offsets[0], &last);
        }
        let whole = |this: &mut Self, own: &[Value]| {
            offsets.iter().fold(Values::from(own), |inner, outer| this.combined(combine, outer, &inner))
        };
        let inits = [&[first], &self.identities(it, running)[..]].concat();
        let test = |this: &mut Self, carried: &[Value]| this.r.b.compare(Compare::Lt, carried[0], end);
        let results = self.while_loop(it.kind.span, &inits, test, |this, carried| {
            let item = size(&mut this.r.b, carried[0]);
            let index = this.r.b.add(start, item);
            this.gathering = Some(running);
            let mut next = this.iteration(it, index, &carried[1..]);
            this.gathering = None;
            if before.is_some() {
                let (totals, after) = (whole(this, &carried[1..]), whole(this, &next));
                this.r.set_all(&it.body.params, &[&[index], &totals[..]].concat());
                for stmt in &it.body.stmts {
                    match it.body.yields.iter().position(|next| matches!(stmt, Stmt::Let(value) if value == next)) {
                        Some(n) => this.r.set(it.body.yields[n], after[n]),
                        None => this.stmt(stmt),
                    }
                }
            }
            next.insert(0, this.r.b.with_constant(Binary::Add, carried[0], 1));
            next
        });
        results[1..].into()
    }

    /// Leaves out a statement that has no part in a term, while only the terms are wanted.
    pub(super) fn is_no_term(&mut self, stmt: &Stmt, running: &Running) -> bool {
        let is_dependent = |values: &[Value]| values.iter().any(|value| running.dependent.contains(value));
        let is_left_out = match stmt {
            Stmt::Let(_) => false,
            Stmt::Store(..) => true,
            Stmt::If(it) => is_dependent(&[it.condition]),
            _ => is_dependent(&self.r.old.inputs(stmt)),
        };
        for &result in stmt.results().iter().filter(|_| is_left_out) {
            let unused = self.r.b.constant(self.r.old.ty(result), 0);
            self.r.set(result, unused);
        }
        is_left_out
    }
}
