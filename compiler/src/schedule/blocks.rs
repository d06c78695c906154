//! A nest that goes along the rows of one array and down the columns of another goes by square blocks, so that each
//! cache line is used up while it is near.

use rustc_hash::FxHashMap;

use crate::array::nest::{innermost_map, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::NEAR_CACHE;

pub(super) fn block(function: &Function) -> Option<Function> {
    let (mut nests, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(rows) = stmt else { return };
        let Some((columns, size)) = transposed(function, rows).filter(|_| chooser.wants(Optimisation::Blocks, true))
        else {
            return;
        };
        // Two blocks fill the nearest cache.
        let side = 1 << ((NEAR_CACHE / 2 / size).ilog2() / 2);
        nests.insert(rows.index(), (columns, chooser.amount(side, &[2, 9])));
    });
    (!nests.is_empty()).then(|| Blocker { r: Rewriter::new(function), nests, columns: None }.run())
}

/// The loop over columns and the bytes of an element, if some access has the two indices the other way round.
fn transposed<'a>(function: &Function, rows: &'a For) -> Option<(&'a For, u32)> {
    let is_long = |it: &For| function.trips(it).is_none() && !it.kind.is_outer && it.kind.version == Version::Main;
    let (_, columns) = innermost_map(rows).filter(|(_, columns)| is_long(rows) && is_long(columns))?;
    let follows = |index: Value, it: &For| Linear::wrapping(function, index).coefficient(it.index()) != 0;
    let is_transposed = |at: &Access| match function.indices(at) {
        [before @ .., last] => {
            follows(*last, rows) && !follows(*last, columns) && before.iter().any(|&index| follows(index, columns))
        }
        [] => false,
    };
    let (touch, own) =
        (touches(&columns.body.stmts).into_iter().find(|touch| is_transposed(touch.at))?, rows.body.definitions());
    (!own.contains(&columns.start) && !own.contains(&columns.end)).then(|| (columns, function.ty(touch.value).size()))
}

struct Blocker<'a> {
    r: Rewriter<'a>,
    /// By the index of their rows: the columns, and the side of a block.
    nests: FxHashMap<Value, (&'a For, i64)>,
    /// The index of the loop over columns that is cut, its current range, and the side of that block.
    columns: Option<(Value, (Value, Value), i64)>,
}

builds!(Blocker<'_>);

impl<'a> Rewrite<'a> for Blocker<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let part = |this: &mut Self, range, longest| {
            this.each(range, LoopKind { longest, ..it.kind.clone() }, |this, index| {
                drop(this.iteration(it, index, &[]))
            })
        };
        match (self.columns, self.nests.get(&it.index()).copied()) {
            (Some((index, range, side)), _) if index == it.index() => part(self, range, Some(side)),
            (_, Some((columns, side))) => {
                let [top, bottom, start, end] =
                    [it.start, it.end, columns.start, columns.end].map(|bound| self.r.get(bound));
                let b = &mut self.r.b;
                b.remark(it.kind.span, Decision::Blocks);
                let (size, length, past_first) =
                    (b.int(side), b.sub(bottom, top), b.with_constant(Binary::Add, start, 1));
                // Rows have their checks even with no columns.
                let (bands, last) = ((b.int(0), b.pieces(length, size)), b.binary(Binary::Max, end, past_first));
                self.each(bands, LoopKind { is_of_pieces: true, ..it.kind.clone() }, |this, band| {
                    let rows = this.r.b.nth_piece((top, bottom), size, band);
                    this.for_nonempty((start, last, side), LoopKind::pieces(it.kind.span), &[], |this, first, _| {
                        this.columns = Some((columns.index(), this.r.b.piece(first, size, end), side));
                        part(this, rows, Some(side));
                        Values::new()
                    });
                });
                self.columns = None;
            }
            _ => self.copy(stmt),
        }
    }
}
