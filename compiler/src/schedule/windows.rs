//! An exact reduction of a small window goes down its columns, so that lanes are folded once, and not for each row.

use rustc_hash::FxHashMap;

use crate::array::nest::{Step, sole_nested};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// The longest side of a window. A longer row pays for its folding, and more rows may be worth threads.
const LONGEST: i128 = 64;

pub(super) fn turn(function: &Function) -> Option<Function> {
    let (mut windows, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(rows) = stmt else { return };
        let row = row_of(function, rows).filter(|_| chooser.wants(Optimisation::Blocks, true));
        windows.extend(row.map(|row| (rows.index(), row)));
    });
    (!windows.is_empty()).then(|| Turner { r: Rewriter::new(function), windows }.run())
}

/// The loop along a row, and the statements before it.
fn row_of<'a>(function: &Function, rows: &'a For) -> Option<(&'a [Stmt], &'a For)> {
    let is_side = |it: &For| {
        it.kind.order() == Some(Order::Any) && it.inits.len() == 1 && function.trips(it).is_some_and(|n| n <= LONGEST)
    };
    let step = Step { region: &rows.body, position: sole_nested(&rows.body).filter(|_| is_side(rows))? };
    let row = step.as_loop().filter(|row| is_side(row) && row.kind.combine() == rows.kind.combine())?;
    let ([Stmt::Let(next)], total) = (step.after(), rows.carried()[0]) else { return None };
    let (op, args) = function.def(*next);
    let gathers = *op == Op::Binary(rows.kind.combine()[0]) && args.contains(&total) && args.contains(&row.results[0]);
    let is_pure = !rows.body.contains(&|stmt| stmt.writes() || matches!(stmt, Stmt::Local(_)));
    (gathers && rows.body.yields[0] == *next && is_pure && !row.body.contains(&Stmt::is_loop))
        .then_some((step.before(), row))
}

struct Turner<'a> {
    r: Rewriter<'a>,
    /// By the index of their rows.
    windows: FxHashMap<Value, (&'a [Stmt], &'a For)>,
}

builds!(Turner<'_>);

impl<'a> Rewrite<'a> for Turner<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(rows) = stmt else { return self.copy(stmt) };
        let Some(&(before, row)) = self.windows.get(&rows.index()) else { return self.copy(stmt) };
        self.r.b.remark(rows.kind.span, Decision::Turned);
        let [down, along] = [rows, row].map(|it| (self.r.get(it.start), self.r.get(it.end), 1));
        let identity = self.r.get_all(&rows.inits);
        let results = self.for_nonempty(along, row.kind.clone(), &identity, |this, column, totals| {
            let part = this.for_nonempty(down, rows.kind.clone(), &identity, |this, index, parts| {
                this.r.set_all(&rows.body.params, &[index, parts[0]]);
                this.statements(before);
                this.iteration(row, column, parts)
            });
            [this.r.b.binary(rows.kind.combine()[0], totals[0], part[0])][..].into()
        });
        self.r.set_all(&rows.results, &results);
    }
}
