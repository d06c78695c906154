//! Sums small integers in 16 or 32 bits, for as many terms as cannot overflow those. NumPy's sums are int64, which would
//! fill far fewer lanes.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::optimise::intervals;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// With fewer terms in a piece, folding its lanes would show.
const LEAST_PIECE: i128 = 1024;

/// Unless it may go `in_pieces`, it takes only sums that are short enough, and leaves each a single loop.
pub(super) fn narrow(function: &Function, in_pieces: bool) -> Option<Function> {
    let is_wide_sum = |it: &For| {
        let is_wide = |&total: &Value| matches!(function.ty(total).scalar, Scalar::I64 | Scalar::U64);
        !it.inits.is_empty() && it.kind.combine() == vec![Binary::Add; it.inits.len()] && it.inits.iter().all(is_wide)
    };
    function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if is_wide_sum(it))).then_some(())?;
    let (mut sums, chooser, interval) = (FxHashMap::default(), Chooser::of(function), intervals(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(it) = stmt else { return };
        let term = |(&total, &next): (&Value, &Value)| match function.def(next) {
            (Op::Binary(Binary::Add), &[a, b]) if a == total || b == total => Some(if a == total { b } else { a }),
            _ => None,
        };
        let terms: Option<Values> = it.carried().iter().zip(&it.body.yields).map(term).collect();
        let Some(terms) = terms.filter(|_| is_wide_sum(it)) else { return };
        let largest =
            terms.iter().map(|&term| interval(term)).map(|(least, greatest)| greatest.max(-least)).fold(1, i128::max);
        let fitting = |scalar: Scalar| scalar.range().1 / largest;
        let whole = [Scalar::I16, Scalar::I32]
            .into_iter()
            .find(|&scalar| function.trips(it).is_some_and(|trips| trips <= fitting(scalar)));
        let (scalar, piece) = match whole {
            Some(scalar) => (scalar, i64::MAX / 2),
            None if in_pieces && !it.body.contains(&Stmt::is_loop) && fitting(Scalar::I32) >= LEAST_PIECE => {
                (Scalar::I32, chooser.amount(1 << fitting(Scalar::I32).ilog2().min(16), &[5]))
            }
            None => return,
        };
        if chooser.wants(Optimisation::Narrow, true) {
            sums.insert(it.index(), (terms, scalar, piece));
        }
    });
    (!sums.is_empty()).then(|| Narrower { r: Rewriter::new(function), sums }.run())
}

struct Narrower<'a> {
    r: Rewriter<'a>,
    /// By the loop's index: its terms, the type of its partial totals, and how many terms a piece takes.
    sums: FxHashMap<Value, (Values, Scalar, i64)>,
}

builds!(Narrower<'_>);

impl<'a> Rewrite<'a> for Narrower<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some((terms, scalar, piece)) = self.sums.get(&it.index()).cloned() else { return self.copy(stmt) };
        let (all, zeros, b) = ((self.r.get(it.start), self.r.get(it.end)), self.r.get_all(&it.inits), &mut self.r.b);
        b.remark(it.kind.span, Decision::Narrow);
        let (first, size, length, narrow_zeros) =
            (b.int(0), b.int(piece), b.sub(all.1, all.0), vec![b.constant(scalar, 0); zeros.len()]);
        let add_piece = |this: &mut Self, n: Value, totals: &[Value]| {
            let (start, end) = this.r.b.nth_piece(all, size, n);
            let parts = this.for_nonempty((start, end, 1), it.kind.clone(), &narrow_zeros, |this, index, parts| {
                this.iteration(it, index, &zeros);
                let add = |(term, &part), b: &mut Builder| {
                    let term = b.convert(term, scalar);
                    b.add(part, term)
                };
                this.r.get_all(&terms).into_iter().zip(parts).map(|pair| add(pair, &mut this.r.b)).collect()
            });
            let add = |(part, &total), b: &mut Builder| {
                let part = b.convert(part, b.ty(total).scalar);
                b.add(total, part)
            };
            parts.into_iter().zip(totals).map(|pair| add(pair, &mut this.r.b)).collect()
        };
        let count = b.pieces(length, size);
        let results = match b.bits(count) {
            Some(1) => add_piece(self, first, &zeros),
            _ => self.for_nonempty(
                (first, count, 1),
                LoopKind { is_of_pieces: true, ..it.kind.clone() },
                &zeros,
                add_piece,
            ),
        };
        self.r.set_all(&it.results, &results);
    }
}
