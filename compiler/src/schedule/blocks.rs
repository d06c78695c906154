//! A nest that goes along the rows of one array and down the columns of another goes by square blocks, so that each
//! cache line is used up while it is near. If it goes only down columns, its two loops change places.

use rustc_hash::FxHashMap;

use super::prefetch::prefetch;
use super::versions;
use crate::array::nest::{Step, Touch, innermost_map, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::{CACHE_LINE, NEAR_CACHE, Target};

type Range = (Value, Value);

pub(super) fn block(function: &Function, target: Target) -> Option<Function> {
    let (mut nests, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(rows) = stmt else { return };
        let nest = Nest::of(function, rows).filter(|_| chooser.wants(Optimisation::Blocks, true));
        nests.extend(nest.map(|nest| (rows.index(), Nest { side: chooser.amount(nest.side, &[2, 9]), ..nest })));
    });
    (!nests.is_empty())
        .then(|| Blocker { r: Rewriter::new(function), target, chooser, nests: &nests, columns: None }.run())
}

struct Nest<'a> {
    rows: &'a For,
    path: Vec<Step<'a>>,
    columns: &'a For,
    /// The elements in a cache line, and in the side of a block.
    line: i64,
    side: i64,
    /// Whether the loops may change places, and every array is then gone through along its rows.
    turns: bool,
}

impl<'a> Nest<'a> {
    fn of(function: &Function, rows: &'a For) -> Option<Nest<'a>> {
        let is_long = |it: &For| function.trips(it).is_none() && !it.kind.is_outer && it.kind.version == Version::Main;
        let (path, columns) = innermost_map(rows).filter(|(_, columns)| is_long(rows) && is_long(columns))?;
        let touch = touches(&columns.body.stmts).into_iter().find(|touch| goes(function, touch.at, columns, rows))?;
        let (own, size) = (rows.body.definitions(), function.ty(touch.value).size());
        // Two blocks fill the nearest cache.
        let (line, side) = ((CACHE_LINE / size).into(), 1 << ((NEAR_CACHE / 2 / size).ilog2() / 2));
        let is_straight = |touch: &Touch<'_>| goes(function, touch.at, rows, columns);
        // With no columns, nothing of a row would run.
        let can_wait = |step: &Step<'_>| {
            !step
                .region
                .stmts
                .iter()
                .any(|stmt| matches!(stmt, Stmt::Check(_)) && std::ptr::eq(step.region, &rows.body))
                && step.stmt().controls(function).iter().all(|control| !own.contains(control))
                && step.after().is_empty()
        };
        let turns = !touches(&columns.body.stmts).iter().any(is_straight) && path.iter().all(can_wait);
        let nest = Nest { rows, path, columns, line, side, turns };
        (!own.contains(&columns.start) && !own.contains(&columns.end)).then_some(nest)
    }
}

/// Whether an access goes `down` its array with one loop, and `along` the rows with another.
fn goes(function: &Function, at: &Access, down: &For, along: &For) -> bool {
    let follows = |index: Value, it: &For| Linear::wrapping(function, index).coefficient(it.index()) != 0;
    let Some((&last, before)) = function.indices(at).split_last() else { return false };
    follows(last, along) && !follows(last, down) && before.iter().any(|&index| follows(index, down))
}

struct Blocker<'a> {
    r: Rewriter<'a>,
    target: Target,
    chooser: Chooser,
    /// By the index of their rows.
    nests: &'a FxHashMap<Value, Nest<'a>>,
    /// The nest whose columns are cut, and their current range.
    columns: Option<(&'a Nest<'a>, Range)>,
}

builds!(Blocker<'_>);

impl<'a> Rewrite<'a> for Blocker<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        match (self.columns, self.nests.get(&it.index())) {
            (Some((nest, range)), _) if std::ptr::eq(it, nest.columns) => {
                let kind = LoopKind { longest: Some(nest.side), ..it.kind.clone() };
                self.each(range, kind, |this, column| drop(this.iteration(it, column, &[])));
            }
            (_, Some(nest)) if nest.turns => self.turn(nest),
            (_, Some(nest)) => {
                let is_long = [nest.rows, nest.columns].map(|it| {
                    let (start, end) = (self.r.get(it.start), self.r.get(it.end));
                    let length = self.r.b.sub(end, start);
                    self.r.b.at_least(length, nest.line)
                });
                let is_large = self.r.b.all_of(is_long);
                let pays = self.chooser.at_the_call(&mut self.r.b, is_large);
                versions(self, pays, |this| this.copy(stmt), |this| this.bands(nest));
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Blocker<'a> {
    fn turn(&mut self, &Nest { rows, columns, ref path, .. }: &'a Nest<'a>) {
        let guards =
            path.iter().filter_map(|step| if let Stmt::If(it) = step.stmt() { Some(it.condition) } else { None });
        let guards = self.r.get_all(&Values::from_iter(guards));
        let [inner, outer] = [rows, columns].map(|it| (self.r.get(it.start), self.r.get(it.end)));
        self.r.b.remark(rows.kind.span, Decision::Turned);
        let is_reached = self.r.b.all_of(guards);
        self.only_if(is_reached, |this| {
            this.each(outer, columns.kind.clone(), |this, column| {
                this.each(inner, rows.kind.clone(), |this, row| {
                    this.r.set(rows.index(), row);
                    path.iter().for_each(|step| this.statements(step.before()));
                    this.iteration(columns, column, &[]);
                })
            })
        });
    }

    fn bands(&mut self, nest: &'a Nest<'a>) {
        let (&Nest { rows, columns, side, .. }, span) = (nest, nest.rows.kind.span);
        let [top, bottom, start, end] =
            [rows.start, rows.end, columns.start, columns.end].map(|bound| self.r.get(bound));
        let b = &mut self.r.b;
        b.remark(span, Decision::Blocks);
        let (size, length, past_first) = (b.int(side), b.sub(bottom, top), b.with_constant(Binary::Add, start, 1));
        // Rows have their checks even with no columns.
        let (bands, last) = ((b.int(0), b.pieces(length, size)), b.binary(Binary::Max, end, past_first));
        self.each(bands, LoopKind { is_of_pieces: true, ..rows.kind.clone() }, |this, band| {
            let band = this.r.b.nth_piece((top, bottom), size, band);
            this.for_nonempty((start, last, side), LoopKind::pieces(span), &[], |this, first, _| {
                this.columns = Some((nest, this.r.b.piece(first, size, end)));
                this.each(band, LoopKind { longest: Some(side), ..rows.kind.clone() }, |this, row| {
                    this.prefetch_next_block(nest, band.0, row, first);
                    this.iteration(rows, row, &[]);
                });
                Values::new()
            });
        });
        self.columns = None;
    }

    /// With each row of a block, asks for one row of each array's next block.
    fn prefetch_next_block(&mut self, nest: &Nest<'a>, top: Value, row: Value, left: Value) {
        let (function, &Nest { rows, columns, .. }) = (self.r.old, nest);
        let stmts = || nest.path.iter().flat_map(|step| step.before()).chain(&columns.body.stmts);
        for along in (0..nest.side).step_by(nest.line as usize).filter(|_| self.target.controls_the_cache()) {
            let b = &mut self.r.b;
            let (next, done) = (b.with_constant(Binary::Add, left, nest.side), b.sub(row, top));
            let straight = [(rows, row), (columns, b.with_constant(Binary::Add, next, along))];
            let turned = [(rows, b.with_constant(Binary::Add, top, along)), (columns, b.add(next, done))];
            prefetch(&mut self.r, stmts(), &straight, |at| goes(function, at, rows, columns));
            prefetch(&mut self.r, stmts(), &turned, |at| goes(function, at, columns, rows));
        }
    }
}
