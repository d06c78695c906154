//! Spells out the order of each sum as plain loops, and cuts a reduction that has the threads into pieces for them.
//! `docs/language.md` defines the order, which no plan affects.

use super::ahead::{Terms, Window};
use crate::ir::*;
use crate::optimise::{is_large, iteration_work};
use crate::policy::Chooser;

/// An exact reduction is cut into at most this many pieces.
const CHUNKS: i64 = 64;

type Range = (Value, Value);

pub(super) fn spell_out(function: &Function) -> Option<Function> {
    let has_work = function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if needs_spelling(it)));
    has_work.then(|| Speller { r: Rewriter::new(function), chooser: Chooser::of(function) }.run())
}

fn needs_spelling(it: &For) -> bool {
    it.kind.is_sum() || it.kind.order().is_some() && it.kind.plan.threads.is_some()
}

struct Speller<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
}

/// A reduction, and where its terms are if they have been computed already.
#[derive(Clone, Copy)]
struct Reduction<'a, 'w> {
    it: &'a For,
    order: Order,
    identities: &'w [Value],
    window: Option<(&'w Terms<'a>, &'w Window)>,
}

builds!(Speller<'_>);

impl<'a> Rewrite<'a> for Speller<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it @ For { kind: LoopKind { construct: Construct::Reduce { order, .. }, .. }, .. }) = stmt else {
            return self.copy(stmt);
        };
        if !needs_spelling(it) {
            return self.copy(stmt);
        }
        let (range, identities) = ((self.r.get(it.start), self.r.get(it.end)), &self.r.get_all(&it.inits));
        let sum = Reduction { it, order: *order, identities, window: None };
        let results = match order {
            Order::Any => self.chunks(sum, range),
            _ if self.r.old.trips(it).is_some_and(|terms| order.is_plain_for(terms)) => {
                self.in_order(sum, range, identities)
            }
            // A line has three loops, and each would need a copy of the loops inside.
            Order::Line if it.body.contains(&|stmt| matches!(stmt, Stmt::For(_)) || stmt.writes()) => {
                self.line_in_windows(sum, range)
            }
            Order::Line => self.line(sum, range),
            _ => self.runs(sum, range),
        };
        self.r.set_all(&it.results, &results);
    }
}

impl<'a> Speller<'a> {
    fn scalar(&self, sum: Reduction<'a, '_>) -> Scalar {
        self.r.b.ty(sum.identities[0]).scalar
    }

    fn terms(&mut self, sum: Reduction<'a, '_>, (start, end): Range, kind: LoopKind, inits: &[Value]) -> Values {
        let longest = (sum.order != Order::Any).then(|| match kind.version {
            Version::Main => sum.order.run(self.scalar(sum)),
            _ if kind.is_sum() => LONG_ROUNDS * self.scalar(sum).stripes()[0],
            _ => SHORT_LINE,
        });
        self.for_nonempty((start, end, 1), LoopKind { longest, ..kind }, inits, |this, index, totals| {
            match sum.window {
                Some((terms, window)) => terms.iteration(this, window, index, totals),
                None => this.iteration(sum.it, index, totals),
            }
        })
    }

    fn in_order(&mut self, sum: Reduction<'a, '_>, range: Range, inits: &[Value]) -> Values {
        self.terms(sum, range, sum.it.kind.copy(Version::Main), inits)
    }

    /// Some terms, in this order and on any lanes that the plan gives.
    fn part(&mut self, sum: Reduction<'a, '_>, range: Range, order: Order, version: Version) -> Values {
        let own = self.r.kind(&sum.it.kind);
        let lanes = if sum.window.is_some() { Some(Lanes::Fitting { when: None }) } else { own.plan.lanes };
        let construct = Construct::Reduce { combine: own.combine().to_vec(), order };
        self.terms(
            sum,
            range,
            LoopKind { construct, plan: Plan { lanes, ..Plan::default() }, version, ..own },
            sum.identities,
        )
    }

    fn run(&mut self, sum: Reduction<'a, '_>, range: Range) -> Values {
        match sum.order {
            Order::Any => self.part(sum, range, Order::Any, Version::Main),
            Order::Line => self.part(sum, range, Order::Stripes(self.scalar(sum).stripes()[0] as u16), Version::Main),
            _ => self.in_order(sum, range, sum.identities),
        }
    }

    /// Where the whole rounds of a long line end. A shorter line has none.
    fn end_of_rounds(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Value {
        let (many, b) = (self.scalar(sum).stripes()[0], &mut self.r.b);
        let length = b.sub(end, start);
        let (is_long, rounds) = (b.at_least(length, LONG_ROUNDS * many), b.with_constant(Binary::And, length, -many));
        let covered = b.add(start, rounds);
        b.select(is_long, covered, start)
    }

    fn line(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Values {
        let middle = self.end_of_rounds(sum, (start, end));
        let is_long = self.r.b.compare(Compare::Lt, start, middle);
        let totals = self.when(is_long, sum.identities, |this| this.runs(sum, (start, middle)));
        self.rest_of_line(sum, start, (middle, end), &totals)
    }

    /// The terms of each run are computed first, on any lanes and threads. The rest of the line lies in the last run.
    fn line_in_windows(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Values {
        let (terms, plan, run) =
            (Terms::of(self.r.old, sum.it), self.r.kind(&sum.it.kind).plan, sum.order.run(self.scalar(sum)));
        let (middle, b) = (self.end_of_rounds(sum, (start, end)), &mut self.r.b);
        let (length, size, before) = (b.sub(end, start), b.int(run), sum.order.before_runs(b, sum.identities));
        let longest = b.min(length, size);
        let buffers = terms.allocate(&mut self.r, longest);
        let state =
            self.for_nonempty((start, end, run), LoopKind::pieces(sum.it.kind.span), &before, |this, first, state| {
                let ((_, last), window) =
                    (this.r.b.piece(first, size, end), Window { buffers: buffers.clone(), first });
                terms.fill(this, &window, last, plan);
                let last = this.r.b.min(last, middle);
                let has_rounds = this.r.b.compare(Compare::Lt, first, last);
                this.when(has_rounds, state, |this| {
                    let run = this.run(Reduction { window: Some((&terms, &window)), ..sum }, (first, last));
                    sum.order.add_run(&mut this.r.b, state, &run)
                })
            });
        let b = &mut self.r.b;
        let (is_long, last) = (b.compare(Compare::Lt, start, middle), b.with_constant(Binary::Sub, length, 1));
        let skipped = b.with_constant(Binary::And, last, -run);
        let window = Window { buffers, first: b.add(start, skipped) };
        let totals = b.when(is_long, sum.identities, |b| sum.order.after_runs(b, &state));
        self.rest_of_line(Reduction { window: Some((&terms, &window)), ..sum }, start, (middle, end), &totals)
    }

    /// Whole rounds of fewer stripes unless the line from `first` on is short, and then the last terms one by one.
    fn rest_of_line(&mut self, sum: Reduction<'a, '_>, first: Value, (start, end): Range, totals: &[Value]) -> Values {
        let (few, b) = (self.scalar(sum).stripes()[1], &mut self.r.b);
        let (all, length) = (b.sub(end, first), b.sub(end, start));
        let conditions = [b.at_least(all, SHORT_LINE + 1), b.at_least(length, few)];
        let (has_rounds, rounds) = (b.all_of(conditions), b.with_constant(Binary::And, length, -few));
        let covered = b.add(start, rounds);
        let middle = b.select(has_rounds, covered, start);
        let totals = self.when(has_rounds, totals, |this| {
            let part = this.part(sum, (start, middle), Order::Stripes(few as u16), Version::Leftover);
            totals.iter().zip(part).map(|(&total, part)| this.r.b.add(total, part)).collect()
        });
        let has_more = self.r.b.compare(Compare::Lt, middle, end);
        self.when(has_more, &totals, |this| {
            this.terms(sum, (middle, end), sum.it.kind.copy(Version::Leftover), &totals)
        })
    }

    fn runs(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Values {
        let (run, kind) = (sum.order.run(self.scalar(sum)), LoopKind::pieces(sum.it.kind.span));
        let (size, before) = (self.r.b.int(run), sum.order.before_runs(&mut self.r.b, sum.identities));
        let is_small = self.is_small(sum, (start, end));
        // Most lines are one run, which has no rounding error to find.
        let length = self.r.b.sub(end, start);
        let is_several =
            if sum.order == Order::Line { self.r.b.compare(Compare::Lt, size, length) } else { self.r.b.bool(true) };
        let state = self.either(is_small, false, |this, is_small| match is_small {
            true => this.for_nonempty((start, end, run), kind.clone(), &before, |this, first, state| {
                let range = this.r.b.piece(first, size, end);
                let run = this.run(sum, range);
                this.r.b.either(is_several, true, |b, is_several| match is_several {
                    true => sum.order.add_run(b, state, &run),
                    false => run.iter().chain(&state[run.len()..]).copied().collect(),
                })
            }),
            false => {
                this.on_threads(sum, (start, end), size, &before, |b, state, run| sum.order.add_run(b, state, run))
            }
        });
        self.r.b.either(is_several, true, |b, is_several| match is_several {
            true => sum.order.after_runs(b, &state),
            false => state[..sum.identities.len()].into(),
        })
    }

    fn chunks(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Values {
        let is_small = self.is_small(sum, (start, end));
        self.either(is_small, false, |this, is_small| {
            if is_small {
                return this.run(sum, (start, end));
            }
            let b = &mut this.r.b;
            let (length, most) = (b.sub(end, start), b.int(CHUNKS));
            let size = b.pieces(length, most);
            this.on_threads(sum, (start, end), size, sum.identities, |b, totals, part| {
                sum.it.kind.combine().iter().enumerate().map(|(n, &op)| b.binary(op, totals[n], part[n])).collect()
            })
        })
    }

    fn is_small(&mut self, sum: Reduction<'a, '_>, (start, end): Range) -> Value {
        if sum.it.kind.plan.threads.is_none() {
            return self.r.b.bool(true);
        }
        let (work, b) = (iteration_work(&mut self.r, sum.it), &mut self.r.b);
        let length = b.sub(end, start);
        let is_large = is_large(b, length, work);
        let is_large = self.chooser.at_the_call(b, is_large);
        b.not(is_large)
    }

    /// Reduces pieces of some size on any threads, and then gathers their results in order.
    fn on_threads(
        &mut self,
        sum: Reduction<'a, '_>,
        range: Range,
        size: Value,
        before: &[Value],
        gather: impl FnOnce(&mut Builder, &[Value], &[Value]) -> Values,
    ) -> Values {
        let (b, width) = (&mut self.r.b, 8 * sum.identities.len() as i64);
        let length = b.sub(range.1, range.0);
        let (zero, count, fault) = (b.int(0), b.pieces(length, size), b.working_memory());
        let bytes = b.with_constant(Binary::Mul, count, width);
        let results = b.scratch(bytes, fault);
        let place = |b: &mut Builder, piece: Value, n: usize| Access {
            displacement: 8 * n as i32,
            ..Access::new(results, b.with_constant(Binary::Mul, piece, width))
        };
        let threaded =
            LoopKind::map(sum.it.kind.span).with_plan(Plan { threads: Some(Threads::Always), ..Plan::default() });
        self.each((zero, count), threaded, |this, piece| {
            let range = this.r.b.nth_piece(range, size, piece);
            for (n, total) in this.run(sum, range).into_iter().enumerate() {
                let b = &mut this.r.b;
                let (total, at) = (b.convert(total, b.ty(total).scalar.stored()), place(b, piece, n));
                b.store(total, at);
            }
        });
        self.r.b.for_nonempty((zero, count, 1), sum.it.kind.copy(Version::Leftover), before, |b, piece, state| {
            let load = |(n, &like): (usize, &Value)| {
                let (scalar, at) = (b.ty(like).scalar, place(b, piece, n));
                let part = b.load(scalar.stored(), at);
                b.convert(part, scalar)
            };
            let part: Values = sum.identities.iter().enumerate().map(load).collect();
            gather(b, state, &part)
        })
    }
}
