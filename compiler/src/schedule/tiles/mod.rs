//! Runs contractions as the best matrix libraries do, with whatever feeds and follows them fused in.
//!
//! ```text
//! for each block of rows and columns            on any thread
//!   for each piece of the depth
//!     pack the columns' operands into panels    these stay in the core's own cache
//!     for each strip of a few rows
//!       pack the rows' operands                 these stay in the nearest cache
//!       for each panel: one tile of totals      in registers
//!       after the last piece: the rest of the nest, for these rows
//! ```
//!
//! Packing absorbs strides, transposes and casts. Lanes and threads divide only rows and columns, and a total that is
//! stored between pieces is loaded again exactly, so each takes its terms in the order that the language defines.

mod kernel;
mod pack;
mod shape;

use rustc_hash::FxHashMap;

pub(super) use self::shape::Tile;
use super::{tasks, versions};
use crate::array::contraction::{Contraction, contractions};
use crate::array::nest::Step;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::Target;

type Range = (Value, Value);

pub(super) fn tile(function: &Function, target: Target) -> Option<Function> {
    let (mut nests, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(rows @ For { kind: LoopKind { version: Version::Main, .. }, .. }) = stmt else { return };
        let tiles = contractions(function, rows)
            .into_iter()
            .filter_map(|it| Some((Tile::of(function, &it, target, &chooser)?, it)));
        let tiles = Vec::from_iter(tiles);
        nests.extend((!tiles.is_empty() && chooser.wants(Optimisation::Tiles, true)).then(|| (rows.index(), tiles)));
    });
    let (r, totals, columns) = (Rewriter::new(function), FxHashMap::default(), FxHashMap::default());
    (!nests.is_empty()).then(|| Tiler { r, target, chooser, nests: &nests, totals, columns }.run())
}

type Nest<'a> = [(Tile, Contraction<'a>)];

struct Tiler<'a> {
    r: Rewriter<'a>,
    target: Target,
    chooser: Chooser,
    /// By the index of their rows.
    nests: &'a FxHashMap<Value, Vec<(Tile, Contraction<'a>)>>,
    /// The depth loops that have been run already, by their index.
    totals: FxHashMap<Value, Totals>,
    /// The loops over columns that are cut into blocks, with the current one.
    columns: FxHashMap<Value, Range>,
}

/// An array for each carried value of a depth loop.
#[derive(Clone)]
struct Totals {
    arrays: Values,
    /// For rows and for columns, the old index and its value at the arrays' first element.
    origins: [(Value, Value); 2],
}

/// One contraction within one block.
#[derive(Clone, Copy)]
struct Block<'a> {
    rows: &'a For,
    it: &'a Contraction<'a>,
    tile: Tile,
    row_range: Range,
    column_range: Range,
}

builds!(Tiler<'_>);

impl<'a> Rewrite<'a> for Tiler<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        if let Some(Totals { arrays, origins }) = self.totals.get(&it.index()).cloned() {
            let at = origins.map(|(index, origin)| {
                let index = self.r.get(index);
                self.r.b.sub(index, origin)
            });
            for (&result, array) in it.results.iter().zip(arrays) {
                let total = self.r.b.read(self.r.old.ty(result).scalar, array, &at);
                self.r.set(result, total);
            }
        } else if let Some(&range) = self.columns.get(&it.index()) {
            self.each(range, it.kind.clone(), |this, column| drop(this.iteration(it, column, &[])));
        } else if let Some(nest) = self.nests.get(&it.index()) {
            let pays = self.pays(it, nest);
            versions(self, pays, |this| this.copy(stmt), |this| this.blocks(it, nest));
        } else {
            self.copy(stmt);
        }
    }
}

impl<'a> Tiler<'a> {
    fn range(&mut self, it: &For) -> Range {
        (self.r.get(it.start), self.r.get(it.end))
    }

    fn length(&mut self, it: &For) -> Value {
        let (start, end) = self.range(it);
        self.r.b.sub(end, start)
    }

    fn pays(&mut self, rows: &'a For, nest: &'a Nest<'a>) -> Value {
        let guards = Values::from_iter(nest.iter().flat_map(|(_, it)| it.route.guards()));
        let mut conditions = self.r.get_all(&guards);
        // A shared parameter is the same for every outer position only if the caller has not broadcast it.
        for step in self.r.old.captures(&rows.body).into_iter().filter(|_| rows.kind.is_outer) {
            if let Op::Step { dense: Some(0), .. } = self.r.old.def(step).0 {
                let step = self.r.get(step);
                conditions.push(self.r.b.compare_to(Compare::Eq, step, 0));
            }
        }
        for (tile, it) in nest {
            let is_large = self.is_large(rows, it, *tile);
            conditions.push(self.chooser.at_the_call(&mut self.r.b, is_large));
        }
        self.r.b.all_of(conditions)
    }

    fn blocks(&mut self, rows: &'a For, nest: &'a Nest<'a>) {
        let (row_range, (tile, first)) = (self.range(rows), &nest[0]);
        // Unless the loop over columns is all that a row does, the row needs every column at once.
        let is_alone = |step: &Step<'_>| {
            !step.before().iter().chain(step.after()).any(|stmt| stmt.contains(&|stmt| stmt.writes() || stmt.is_loop()))
        };
        let mut outside =
            first.route.steps.iter().filter(|step| !first.columns.body.contains(&|it| std::ptr::eq(it, step.stmt())));
        let cuts_columns = first.columns.kind.is_map() && outside.all(is_alone);
        let (all_columns, widths) =
            (self.range(first.columns), Values::from_iter(nest.iter().map(|(_, it)| self.length(it.columns))));
        let width = if cuts_columns { self.packed_columns(rows, first, *tile) } else { widths[0] };
        let height = self.block_rows(rows, nest, if cuts_columns { None } else { Some(&widths) }, width);
        let (length, b) = (self.length(rows), &mut self.r.b);
        let (zero, across, down) = (b.int(0), b.pieces(widths[0], width), b.pieces(length, height));
        let count = b.mul(across, down);
        self.each((zero, count), tasks(rows.kind.span), |this, block| {
            let b = &mut this.r.b;
            let [row_block, column_block] = [Binary::Div, Binary::Mod].map(|op| b.binary(op, block, across));
            let (row_range, columns) =
                (b.nth_piece(row_range, height, row_block), b.nth_piece(all_columns, width, column_block));
            this.columns.extend(cuts_columns.then_some((first.columns.index(), columns)));
            for (n, (tile, it)) in nest.iter().enumerate() {
                let column_range = if cuts_columns { columns } else { this.range(it.columns) };
                this.contract(&Block { rows, it, tile: *tile, row_range, column_range }, n + 1 == nest.len());
            }
        });
        self.columns.remove(&first.columns.index());
        nest.iter().for_each(|(_, it)| _ = self.totals.remove(&it.route.depth.index()));
    }

    /// Fills the totals of one contraction. The rest of the nest follows the `last` one, strip by strip.
    fn contract(&mut self, block: &Block<'a>, is_last: bool) {
        let (Block { rows, it, tile, row_range, column_range }, depth) = (*block, block.it.route.depth);
        let span = depth.kind.span;
        self.r.b.place = span;
        self.r.b.remark(span, Decision::Tiles { rows: tile.rows, columns: tile.columns });
        let (depth_range, width, b) = (self.range(depth), self.packed_columns(rows, it, tile), &mut self.r.b);
        let [zero, strip_rows, panel_columns] = [0, tile.rows, tile.columns].map(|n| b.int(n.into()));
        let [row_count, column_count, terms] =
            [row_range, column_range, depth_range].map(|(start, end)| b.sub(end, start));
        let piece = tile.depth.map_or(terms, |piece| b.int(piece));
        let (strips, panels) = (b.pieces(row_count, strip_rows), b.pieces(column_count, panel_columns));
        let (across, down) =
            (b.pieces(column_count, width), if tile.depth.is_some() { b.pieces(terms, piece) } else { b.int(1) });
        let passes = b.mul(across, down);
        // With one pass, a strip's totals are used at once, so all strips share their memory.
        let is_brief = if is_last { b.compare_to(Compare::Eq, passes, 1) } else { b.bool(false) };
        let (all_rows, all_columns) = (b.mul(strips, strip_rows), b.mul(panels, panel_columns));
        let shape = [b.select(is_brief, strip_rows, all_rows), all_columns];
        let scalars = depth.results.iter().map(|&result| self.r.old.ty(result).scalar);
        let arrays: Values = scalars.map(|scalar| b.working_array(scalar, &shape)).collect();
        let totals = |first_row| Totals {
            arrays: arrays.clone(),
            origins: [(rows.index(), first_row), (it.columns.index(), column_range.0)],
        };
        self.each((zero, passes), LoopKind::sequential(span), |this, pass| {
            let b = &mut this.r.b;
            let [nth_columns, nth_terms] = [Binary::Div, Binary::Mod].map(|op| b.binary(op, pass, down));
            let (columns, terms) =
                (b.nth_piece(column_range, width, nth_columns), b.nth_piece(depth_range, piece, nth_terms));
            let (is_first, later) = (b.compare_to(Compare::Eq, nth_terms, 0), b.with_constant(Binary::Add, pass, 1));
            let is_done = if is_last { b.compare(Compare::Eq, later, passes) } else { b.bool(false) };
            let packed_columns = this.pack_columns(block, columns, terms);
            this.each((zero, strips), LoopKind::sequential(span), |this, strip| {
                let strip = this.r.b.nth_piece(row_range, strip_rows, strip);
                let totals = totals(this.r.b.select(is_brief, strip.0, row_range.0));
                let mut packed = this.pack_rows(block, strip, columns.0, terms);
                packed.extend(&packed_columns);
                this.strip(block, &kernel::Strip { rows: strip, columns, terms, is_first, packed, totals: &totals });
                this.only_if(is_done, |this| {
                    this.totals.insert(depth.index(), totals.clone());
                    this.each(strip, LoopKind::sequential(rows.kind.span), |this, row| {
                        drop(this.iteration(rows, row, &[]))
                    });
                });
            });
        });
        self.totals.insert(depth.index(), totals(row_range.0));
    }
}
