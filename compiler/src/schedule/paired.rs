//! A contraction of small integers takes two terms at a time, where one instruction multiplies and adds both.
//!
//! The factors of neighbouring terms become the halves of one word. That depends on the row or on the column alone, so
//! tiles do it as they pack.

use rustc_hash::FxHashMap;

use super::versions;
use crate::array::contraction::contractions;
use crate::ir::*;
use crate::optimise::intervals;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::{ROWS_IN_STEP, Target, USUAL_LANES};

pub(super) fn pair_terms(function: &Function, target: Target) -> Option<Function> {
    let has_sum = function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if factors(function, it).is_some()));
    (has_sum && target.multiplies_pairs()).then_some(())?;
    let (mut nests, interval, chooser) = (FxHashMap::default(), intervals(function), Chooser::of(function));
    let is_small = |&factor: &Value| interval(factor).0 >= i16::MIN.into() && interval(factor).1 <= i16::MAX.into();
    function.body.walk(&mut |stmt| {
        let Stmt::For(rows) = stmt else { return };
        let nest = contractions(function, rows).into_iter().find_map(|it| {
            let factors = factors(function, it.route.depth)?;
            let are_operands = factors.iter().all(|factor| !it.core.contains(factor) && is_small(factor));
            are_operands.then_some(Nest { columns: it.columns, depth: it.route.depth, factors })
        });
        nests.extend(nest.filter(|_| chooser.wants(Optimisation::Paired, true)).map(|nest| (rows.index(), nest)));
    });
    (!nests.is_empty()).then(|| Pairer { r: Rewriter::new(function), chooser, nests: &nests, current: None }.run())
}

/// Of an exact sum of products in 32 bits.
fn factors(function: &Function, it: &For) -> Option<[Value; 2]> {
    let (&[total], [Binary::Add]) = (it.carried(), it.kind.combine()) else { return None };
    let (Op::Binary(Binary::Add), &[a, b]) = function.def(it.body.yields[0]) else { return None };
    let (Op::Binary(Binary::Mul), &[x, y]) = function.def(if a == total { b } else { a }) else { return None };
    let is_word = matches!(function.ty(total).scalar, Scalar::I32 | Scalar::U32);
    (is_word && [a, b].contains(&total) && !it.body.contains(&Stmt::is_loop)).then_some([x, y])
}

struct Nest<'a> {
    columns: &'a For,
    depth: &'a For,
    factors: [Value; 2],
}

struct Pairer<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
    /// By the index of their rows.
    nests: &'a FxHashMap<Value, Nest<'a>>,
    current: Option<&'a Nest<'a>>,
}

builds!(Pairer<'_>);

impl<'a> Rewrite<'a> for Pairer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match (stmt, self.current) {
            (Stmt::For(it), Some(nest)) if std::ptr::eq(it, nest.depth) => self.in_pairs(nest),
            (Stmt::For(rows), None) if let Some(nest) = self.nests.get(&rows.index()) => {
                // A thin product has no tiles, and its terms share vectors as they lie.
                let is_wide = [(rows, u32::from(ROWS_IN_STEP)), (nest.columns, USUAL_LANES)].map(|(it, least)| {
                    let (start, end) = (self.r.get(it.start), self.r.get(it.end));
                    let length = self.r.b.sub(end, start);
                    self.r.b.at_least(length, least)
                });
                let is_wide = self.r.b.all_of(is_wide);
                let pays = self.chooser.at_the_call(&mut self.r.b, is_wide);
                let thin = |this: &mut Self| {
                    let (range, version) = ((this.r.get(rows.start), this.r.get(rows.end)), Version::Leftover);
                    this.each(range, LoopKind { version, ..rows.kind.clone() }, |this, row| {
                        drop(this.iteration(rows, row, &[]))
                    })
                };
                versions(self, pays, thin, |this| {
                    this.current = Some(nest);
                    this.copy(stmt);
                    this.current = None;
                });
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Pairer<'a> {
    /// An odd last term is paired with itself, and one of its factors there is 0.
    fn in_pairs(&mut self, &Nest { depth, factors, .. }: &Nest<'a>) {
        let (start, end, zeros) = (self.r.get(depth.start), self.r.get(depth.end), self.r.get_all(&depth.inits));
        let b = &mut self.r.b;
        b.remark(depth.kind.span, Decision::Paired);
        let (length, two, last) = (b.sub(end, start), b.int(2), b.with_constant(Binary::Sub, end, 1));
        let pairs = (b.int(0), b.pieces(length, two), 1);
        let results = self.for_nonempty(pairs, depth.kind.clone(), &zeros, |this, pair, totals| {
            let b = &mut this.r.b;
            let first = b.offset(start, &[pair], &[two]);
            let (second, has_second) = (b.with_constant(Binary::Add, first, 1), b.compare(Compare::Lt, first, last));
            let [low, mut high] = [first, b.min(second, last)].map(|term| {
                this.iteration(depth, term, &zeros);
                factors.map(|factor| this.r.get(factor))
            });
            let b = &mut this.r.b;
            high[0] = b.select(has_second, high[0], zeros[0]);
            let words = [0, 1].map(|n| {
                let halves = [b.with_constant(Binary::And, low[n], 0xFFFF), b.with_constant(Binary::Shl, high[n], 16)];
                b.or(halves[0], halves[1])
            });
            let terms = b.op(b.ty(totals[0]), Op::DotHalves, &words);
            [b.add(totals[0], terms)][..].into()
        });
        self.r.set_all(&depth.results, &results);
    }
}
