//! Spells out the order of a reduction, so that every back end and every number of threads gives the same bits.
//! `docs/language.md` describes the order.

use kernelrt::spec::FaultKind;

use super::plan::Planner;
use crate::ir::*;

/// The partial sums of a loop with lanes take this many bytes: four registers of AVX2.
const STRIPE_BYTES: u32 = 128;
/// How many terms one partial sum takes before it is added to the total with compensation.
const RUN: i64 = 64;
/// A reduction of at least this many terms is cut into chunks, which threads can share.
const CHUNKED_TERMS: i64 = 1 << 16;
const CHUNKS: i64 = 64;

type Range = (Value, Value);

/// A reduction and how it is to run.
#[derive(Clone, Copy)]
struct Reduction<'a, 'k> {
    it: &'a For,
    kind: &'k LoopKind,
    identities: &'k [Value],
    is_sum: bool,
    stripes: i64,
}

impl<'a> Planner<'a, '_> {
    /// A free loop that carries values. If it `is_sum`, they are floats that it adds.
    pub(super) fn reduction(
        &mut self,
        it: &'a For,
        (start, end): Range,
        kind: LoopKind,
        is_sum: bool,
        threads: bool,
    ) -> Values {
        let identities = self.r.get_all(&it.inits);
        let has_lanes = kind.free.as_ref().is_some_and(|free| free.lanes);
        let stripes = if is_sum && has_lanes { (STRIPE_BYTES / self.r.b.ty(identities[0]).size()).into() } else { 1 };
        let reduction = Reduction { it, kind: &kind, identities: &identities, is_sum, stripes };
        if stripes == 1 {
            return self.bulk(reduction, (start, end), threads);
        }
        // Whole rounds of stripes, then the rest on a quarter as many.
        let length = self.r.b.sub(end, start);
        let covered = self.r.b.with_constant(Binary::And, length, -stripes);
        let middle = self.r.b.add(start, covered);
        let (has_rounds, has_rest) =
            (self.r.b.compare(Compare::Lt, start, middle), self.r.b.compare(Compare::Lt, middle, end));
        let totals = self.when(has_rounds, &identities, |this| this.bulk(reduction, (start, middle), threads));
        self.when(has_rest, &totals, |this| {
            let free = kind.free.clone().map(|free| Free { stripes: stripes as u16 / 4, is_uneven: true, ..free });
            let rest = this.stretch_of(it, (middle, end), LoopKind { free, ..kind }, &identities);
            totals.iter().zip(rest).map(|(&total, rest)| this.r.b.add(total, rest)).collect()
        })
    }

    fn bulk(&mut self, reduction: Reduction<'a, '_>, range: Range, threads: bool) -> Values {
        let length = self.r.b.sub(range.1, range.0);
        if threads && reduction.it.body.contains(&|stmt| matches!(stmt, Stmt::For(inner) if inner.kind.free.is_some()))
        {
            return self.chunks(reduction, range, reduction.stripes);
        }
        let is_short =
            if threads { self.r.b.compare_to(Compare::Lt, length, CHUNKED_TERMS) } else { self.r.b.bool(true) };
        self.either(is_short, false, |this, is_short| match is_short {
            true => this.blocks(reduction, range),
            false => this.chunks(reduction, range, RUN * reduction.stripes),
        })
    }

    /// At most [`CHUNKS`] equal chunks, each a multiple of `unit` terms, reduced on any threads and combined in order.
    fn chunks(&mut self, reduction: Reduction<'a, '_>, (start, end): Range, unit: i64) -> Values {
        let b = &mut self.r.b;
        let ceiling = |b: &mut Builder, length: Value, size: Value| {
            let last = b.with_constant(Binary::Sub, length, 1);
            let before = b.binary(Binary::Div, last, size);
            b.with_constant(Binary::Add, before, 1)
        };
        let (zero, length, round) = (b.int(0), b.sub(end, start), b.int(unit * CHUNKS));
        let units = ceiling(b, length, round);
        let size = b.with_constant(Binary::Mul, units, unit);
        let count = ceiling(b, length, size);
        let width = 8 * reduction.identities.len() as i64;
        let (bytes, fault) = (
            b.int(CHUNKS * width),
            b.add_fault(FaultKind::Memory, reduction.kind.span, "a few partial results found no memory"),
        );
        let partials = b.scratch(bytes, fault);
        let place = |b: &mut Builder, chunk: Value, n: usize| {
            let offset = b.with_constant(Binary::Mul, chunk, width);
            Access { displacement: 8 * n as i32, ..Access::new(partials, offset) }
        };
        let stored = |ty: Type| if ty.scalar == Scalar::Bool { Scalar::U8 } else { ty.scalar };
        let threaded = LoopKind::free(Origin::Derived, reduction.kind.span, Free { threads: true, ..Free::default() });
        self.for_nonempty((zero, count, 1), threaded, &[], |this, chunk, _| {
            let skipped = this.r.b.mul(chunk, size);
            let first = this.r.b.add(start, skipped);
            let range = this.part(first, size, end);
            for (n, total) in this.blocks(reduction, range).into_iter().enumerate() {
                let b = &mut this.r.b;
                let (total, at) = (b.convert(total, stored(b.ty(total))), place(b, chunk, n));
                b.store(total, at);
            }
            Values::new()
        });
        self.gather(reduction, (zero, count, 1), |this, chunk| {
            let b = &mut this.r.b;
            let load = |(n, &like): (usize, &Value)| {
                let (ty, at) = (b.ty(like), place(b, chunk, n));
                let partial = b.load(stored(ty), at);
                b.convert(partial, ty.scalar)
            };
            reduction.identities.iter().enumerate().map(load).collect()
        })
    }

    /// `size` iterations from `first`, or as many as there are before `end`.
    fn part(&mut self, first: Value, size: Value, end: Value) -> Range {
        let left = self.r.b.sub(end, first);
        let taken = self.r.b.binary(Binary::Min, left, size);
        (first, self.r.b.add(first, taken))
    }

    /// A sum in blocks that are short enough to add up plainly.
    fn blocks(&mut self, reduction: Reduction<'a, '_>, (start, end): Range) -> Values {
        let size = RUN * reduction.stripes;
        let length = self.r.b.sub(end, start);
        // One block gives the same sum either way, but without lanes the compensation would cost as much as the terms.
        let is_one_block = match self.r.b.bits(length) {
            _ if !reduction.is_sum => self.r.b.bool(true),
            None if reduction.stripes > 1 || reduction.it.body.contains(&Stmt::is_loop) => self.r.b.bool(false),
            _ => self.r.b.compare_to(Compare::Le, length, size),
        };
        self.either(is_one_block, false, |this, is_one_block| match is_one_block {
            true => this.block(reduction, (start, end)),
            false => this.gather(reduction, (start, end, size), |this, first| {
                let size = this.r.b.int(size);
                let range = this.part(first, size, end);
                this.block(reduction, range)
            }),
        })
    }

    fn block(&mut self, reduction: Reduction<'a, '_>, range: Range) -> Values {
        let free = reduction.kind.free.clone().filter(|_| reduction.stripes > 1 || !reduction.is_sum);
        let kind =
            LoopKind { free: free.map(|free| Free { stripes: reduction.stripes as u16, ..free }), ..*reduction.kind };
        self.stretch_of(reduction.it, range, kind, reduction.identities)
    }

    /// Combines partial results in order. A sum also adds up its rounding errors.
    fn gather(
        &mut self,
        reduction: Reduction<'a, '_>,
        range: (Value, Value, i64),
        partials: impl FnOnce(&mut Self, Value) -> Values,
    ) -> Values {
        let count = reduction.identities.len();
        let inits = reduction.identities.repeat(if reduction.is_sum { 2 } else { 1 });
        let combine = reduction.kind.free.as_ref().map_or(&[][..], |free| &free.combine);
        let mut results = self.for_nonempty(range, reduction.derived(), &inits, |this, index, carried| {
            let (partials, b) = (partials(this, index), &mut this.r.b);
            let mut next: Values = (0..count).map(|n| b.binary(combine[n], carried[n], partials[n])).collect();
            for (n, &error) in carried[count..].iter().enumerate() {
                next.push(compensate(b, [carried[n], partials[n]], next[n], error));
            }
            next
        });
        let b = &mut self.r.b;
        for (n, error) in results.drain(count..).collect::<Values>().into_iter().enumerate() {
            results[n] = corrected(b, results[n], error);
        }
        results
    }
}

/// Adds to `error` what rounding took from the `sum` of two terms, which Knuth's two-sum finds exactly.
pub(crate) fn compensate(b: &mut Builder, [first, second]: [Value; 2], sum: Value, error: Value) -> Value {
    let taken = b.sub(sum, first);
    let kept = b.sub(sum, taken);
    let lost = [b.sub(first, kept), b.sub(second, taken)];
    let lost = b.add(lost[0], lost[1]);
    b.add(error, lost)
}

/// A total with its rounding errors added, unless they are NaN, as they are beside an infinity.
pub(crate) fn corrected(b: &mut Builder, total: Value, error: Value) -> Value {
    let (is_number, sum) = (b.compare(Compare::Eq, error, error), b.add(total, error));
    b.select(is_number, sum, total)
}

impl Reduction<'_, '_> {
    fn derived(&self) -> LoopKind {
        LoopKind::sequential(Origin::Derived, self.kind.span)
    }
}
