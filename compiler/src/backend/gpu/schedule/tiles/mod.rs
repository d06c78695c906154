//! Runs contractions in tiles, with whatever feeds and follows them fused in.
//!
//! ```text
//! for each tile of 64 rows by 64 columns          on any workgroup
//!   for each 16 turns of the depth
//!     stage the operands of both sides            in the workgroup's memory, each loaded or computed once
//!     each invocation adds to its 4 by 4 cells    in registers
//!   for each cell: the rest of the nest
//! ```
//!
//! An invocation's cells are 16 apart, so neighbours read adjacent operands and write adjacent results. The operands of
//! its four rows are staged as one vector, as are those of its columns, so two loads feed 16 multiply-adds.

mod panels;
mod product;
mod terms;

use std::ops::Mul;

use kernelrt::spec::Formula;
use rustc_hash::FxHashMap;

pub(in super::super) use self::product::Product;
use super::team::Axis;
use super::{LANES, Scheduler, Survey, Team, divide, size};
use crate::ir::*;

/// The invocations along each side of a tile.
const ACROSS: u32 = LANES.isqrt();
/// With fewer rows or columns than this, most cells would be idle.
pub(in super::super) const FEWEST: u32 = 16;
/// A tile does the work of about this many workgroups that have none.
const GAIN: u32 = 16;
const ENOUGH_TILES: u32 = 8;

/// Each pair is for the rows and the columns.
#[derive(Clone, Copy)]
struct Tile<'a, 'p> {
    product: &'p Product<'a>,
    /// `I64`s: the indices of its corner, and the last ones of the loops.
    first: [Value; 2],
    last: [Value; 2],
    /// `U32`s: where this invocation's first cell is within it.
    own: [Value; 2],
}

/// The old values that differ between the cells, for one of them.
type Cell = FxHashMap<Value, Value>;

impl<'a> Survey<'a> {
    /// How a nest is tiled in a grid, if it is a product whose sizes a host knows.
    pub fn tiling(&self, nest: &[&'a For]) -> Option<Tiling> {
        let ([height, width], lengths) = (Product::of(self, nest, true)?.sides(), self.lengths(nest)?);
        let (outer, [rows, columns]) = lengths.split_last_chunk()?;
        let own = rows.clone().pieces(height) * columns.clone().pieces(width);
        let (count, shortest) = (outer.iter().cloned().fold(own, Formula::mul), rows.clone().at_most(columns.clone()));
        let lack = (Formula::from(i64::from(ENOUGH_TILES)) - count.clone())
            .at_least(Formula::from(i64::from(FEWEST)) - shortest);
        Some(Tiling { count, is_in_doubt: lack.at_least(0).at_most(1) })
    }
}

pub(in super::super) struct Tiling {
    pub count: Formula,
    /// 0 if it is sure to have [use for tiles](Scheduler::has_use_for_tiles), and else 1.
    pub is_in_doubt: Formula,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Whether tiles suit the sizes of a nest, and are enough to keep `ranks` workgroups busy.
    pub(super) fn has_use_for_tiles(&mut self, product: &Product<'_>, axes: &[Axis], ranks: Value) -> Value {
        let (count, _) = self.tile_count(product, axes);
        let b = &mut self.r.b;
        let few = b.with_constant(Binary::Min, count, ENOUGH_TILES);
        let worth = b.with_constant(Binary::Mul, few, GAIN);
        let wanted = b.with_constant(Binary::Min, ranks, ENOUGH_TILES * GAIN);
        let mut conditions =
            vec![b.compare(Compare::Le, wanted, worth), b.compare_to(Compare::Eq, self.place.lanes, LANES)];
        conditions.extend(axes[axes.len() - 2..].iter().map(|axis| b.at_least(axis.length, FEWEST)));
        b.all_of(conditions)
    }

    /// The tiles of all of a nest, and those along its rows and its columns.
    fn tile_count(&mut self, product: &Product<'_>, axes: &[Axis]) -> (Value, [Value; 2]) {
        let ((outer, own), b) = (axes.split_last_chunk::<2>().expect("a product has two loops"), &mut self.r.b);
        let [down, across] = [0, 1].map(|n| {
            let side = b.constant(Scalar::U32, product.sides()[n].into());
            b.pieces(own[n].length, side)
        });
        (outer.iter().fold(b.mul(down, across), |all, axis| b.mul(all, axis.length)), [down, across])
    }

    /// Runs this workgroup's tiles of a nest, if it is `rank` of `ranks`.
    pub(super) fn tiles(
        &mut self,
        nest: &[&'a For],
        product: &Product<'a>,
        axes: &[Axis],
        (rank, ranks): (Value, Value),
    ) {
        let ((count, [down, across]), (outer, own)) = (self.tile_count(product, axes), axes.split_at(axes.len() - 2));
        self.name(count, "tiles");
        let (lane, b) = (self.place.lane, &mut self.r.b);
        let cell = [b.with_constant(Binary::Shr, lane, ACROSS.ilog2()), b.with_constant(Binary::And, lane, ACROSS - 1)];
        let last = [0, 1].map(|n| {
            let last = b.with_constant(Binary::Sub, own[n].length, 1);
            let last = size(b, last);
            b.add(own[n].start, last)
        });
        self.deal(nest[0], (rank, count, ranks), |this, item, _| {
            let b = &mut this.r.b;
            let (item, column) = divide(b, item, across);
            let (item, row) = if outer.is_empty() { (item, item) } else { divide(b, item, down) };
            let first = [(0, row), (1, column)].map(|(n, nth)| {
                let skipped = b.with_constant(Binary::Mul, nth, product.sides()[n]);
                let skipped = size(b, skipped);
                b.add(own[n].start, skipped)
            });
            this.name(first[0], "first_row");
            this.name(first[1], "first_column");
            this.pin(outer, item);
            this.descend(nest[0], Tile { product, first, last, own: cell });
            this.unpin(axes);
            Values::new()
        });
    }

    /// Goes through the loops and the guards of a nest down to its rows.
    fn descend(&mut self, it: &'a For, tile: Tile<'a, '_>) {
        if std::ptr::eq(it, tile.product.rows) {
            return self.with_team(Team::Invocation, |this| this.tile(tile));
        }
        self.r.set(it.index(), self.pinned[&it.index()]);
        self.descend_through(&it.body, tile);
    }

    fn descend_through(&mut self, region: &'a Region, tile: Tile<'a, '_>) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::For(it) => self.descend(it, tile),
                Stmt::If(it) => {
                    let condition = self.r.get(it.condition);
                    self.only_if(condition, |this| this.descend_through(&it.then, tile));
                }
                _ => self.stmt(stmt),
            }
        }
    }

    fn tile(&mut self, tile: Tile<'a, '_>) {
        let &Product { rows, columns, ref parts, cells: [down, across], .. } = tile.product;
        let totals = Vec::from_iter(parts.iter().map(|part| self.contract(tile, part)));
        let of_cell = |n: usize| {
            let own = parts.iter().map(|part| part.it.route.depth.inits.len()).zip(&totals);
            own.flat_map(move |(count, totals)| &totals[n * count..][..count]).copied()
        };
        let totals = Values::from_iter((0..(down * across) as usize).flat_map(of_cell));
        self.apart(&rows.body.stmts, |this| {
            this.in_turn(columns, down, &totals, |this, row, totals| {
                this.in_turn(columns, across, totals, |this, column, totals| {
                    let (at, is_inside) = this.cell_at(tile, [row, column]);
                    this.only_if(is_inside, |this| {
                        let mut own = totals.iter().copied();
                        for depth in parts.iter().map(|part| part.it.route.depth) {
                            this.contracted.insert(depth.index(), own.by_ref().take(depth.inits.len()).collect());
                        }
                        this.enter(tile, at);
                        this.pinned.insert(columns.index(), at[1]);
                        this.statements(&rows.body.stmts);
                        this.contracted.clear();
                    });
                })
            });
            this.flush(&rows.body.stmts);
        });
    }

    /// Visits each of so many equal pieces of some values. They move up in each turn, so there is one copy of the visit.
    fn in_turn(&mut self, it: &For, count: u32, values: &[Value], visit: impl FnOnce(&mut Self, Value, &[Value])) {
        let range = (self.r.b.int(0), self.r.b.int(count.into()), 1);
        self.for_nonempty(range, LoopKind::sequential(it.kind.span), values, |this, nth, values| {
            let ((own, rest), nth) =
                (values.split_at(values.len() / count as usize), this.r.b.convert(nth, Scalar::U32));
            visit(this, nth, own);
            rest.iter().chain(own).copied().collect()
        });
    }

    /// The row and the column of one of this invocation's cells, and whether the loops reach it.
    fn cell_at(&mut self, tile: Tile<'a, '_>, nth: [Value; 2]) -> ([Value; 2], Value) {
        let b = &mut self.r.b;
        let at = [0, 1].map(|side| {
            let skipped = b.with_constant(Binary::Mul, nth[side], ACROSS);
            let within = b.add(tile.own[side], skipped);
            let within = size(b, within);
            b.add(tile.first[side], within)
        });
        let are_inside = [0, 1].map(|side| b.compare(Compare::Le, at[side], tile.last[side]));
        (at, b.all_of(are_inside))
    }

    /// Makes a row and a column the current ones. The rows may be the outer positions.
    fn enter(&mut self, tile: Tile<'a, '_>, [mut row, column]: [Value; 2]) {
        if tile.product.rows.kind.is_outer {
            let position = self.r.b.convert(row, Scalar::U32);
            self.go_to(position);
            row = self.r.b.int(0);
        }
        self.r.set_all(&[tile.product.rows.index(), tile.product.columns.index()], &[row, column]);
    }
}
