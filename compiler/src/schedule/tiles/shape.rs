//! The sizes of tiles and blocks, from the registers and the caches.

use super::{Nest, Tiler};
use crate::array::contraction::{Contraction, Side};
use crate::ir::*;
use crate::policy::Chooser;
use crate::target::{FAR_CACHE, OWN_CACHE, PAGE, Target};

/// A block has this many rows, if their totals fit. Packing an operand then costs about 1% of using it.
const BLOCK_ROWS: i64 = 512;
/// Fewer terms than this in all take less time than setting up the packing does.
const LEAST_TERMS: i64 = 1 << 13;
/// No product of two sizes up to this overflows.
const CEILING: i64 = 1 << 28;

/// The totals that are in registers at once.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub rows: u16,
    pub columns: u16,
    /// The terms that it takes at a time, unless their order needs all at once.
    pub depth: Option<i64>,
}

impl Tile {
    /// The tile with the fewest loads for each term, of those that fit the registers.
    pub fn of(function: &Function, it: &Contraction<'_>, target: Target, chooser: &Chooser) -> Option<Tile> {
        let (depth, deepest) = (it.route.depth, it.sites.iter().max_by_key(|site| site.loops.len())?);
        let operands = || it.sites.iter().flat_map(|site| &site.operands).map(|operand| operand.0);
        let widest = it.core.iter().copied().chain(operands()).map(|value| function.ty(value).size()).max()?;
        let totals = deepest.loops.last()?.inits.len() as u32;
        let [by_row, by_column] = [Side::Row, Side::Column]
            .map(|side| (deepest.operands.iter().filter(|operand| operand.1 == side).count() as u32).clamp(1, totals));
        // A multiply-add needs no register for its product.
        let is_direct = |&value: &Value| match function.def(value).0 {
            Op::MulAdd => target.has_fma(),
            op => matches!(op, Op::Opaque | Op::Fma),
        };
        let spare = u32::from(!it.core.iter().all(is_direct));
        let rows = |vectors: u32| {
            target.registers().saturating_sub(by_row + (by_column + spare) * vectors) / (totals * vectors)
        };
        let loads =
            |vectors: u32| f64::from(by_row) / f64::from(vectors) + f64::from(by_column) / f64::from(rows(vectors));
        let vectors =
            [1, 2, 4].into_iter().filter(|&it| rows(it) > 0).min_by(|&a, &b| loads(a).total_cmp(&loads(b)))?;
        let columns = chooser.amount(vectors, &[1, 2]) * target.register_bytes() / widest;
        let run = Order::Product.run(Scalar::F32);
        let depth = match depth.kind.order() {
            Some(Order::Product) => Some(run),
            Some(Order::Any) | None => Some(chooser.amount(run, &[1, 3, 8])),
            Some(_) => None,
        };
        Some(Tile { rows: chooser.amount(rows(vectors), &[1, 2, 3]) as u16, columns: columns.min(64) as u16, depth })
    }
}

impl<'a> Tiler<'a> {
    /// The bytes that one column's operands take when they are packed.
    fn column_bytes(&mut self, it: &Contraction<'a>, tile: Tile) -> Value {
        let (terms, mut total) = (self.length(it.route.depth), self.r.b.int(1));
        let terms = self.r.b.with_constant(Binary::Min, terms, tile.depth.unwrap_or(CEILING));
        for site in &it.sites[1..] {
            let sizes = site
                .operands
                .iter()
                .filter(|operand| operand.1 == Side::Column)
                .map(|operand| self.r.old.ty(operand.0).size());
            let mut bytes = self.r.b.with_constant(Binary::Mul, terms, sizes.sum::<u32>());
            for inner in &site.loops[1..] {
                let (turns, b) = (self.length(inner), &mut self.r.b);
                let [bytes_so_far, turns] = [bytes, turns].map(|size| bounded(b, size, 0, CEILING));
                bytes = b.mul(bytes_so_far, turns);
            }
            total = self.r.b.add(total, bytes);
        }
        total
    }

    /// Whether tiles would be mostly full, with work enough, and one panel would stay in some cache.
    pub(super) fn is_large(&mut self, rows: &For, it: &Contraction<'a>, tile: Tile) -> Value {
        let (rows, columns, terms) = (self.length(rows), self.length(it.columns), self.length(it.route.depth));
        let (bytes, b) = (self.column_bytes(it, tile), &mut self.r.b);
        let deep = b.with_constant(Binary::Shr, bytes, 2);
        let terms = b.binary(Binary::Max, terms, deep);
        let work = [columns, terms].into_iter().fold(rows, |work, size| {
            let [work, size] = [work, size].map(|size| b.with_constant(Binary::Min, size, CEILING));
            b.mul(work, size)
        });
        let conditions = [
            b.at_least(rows, tile.rows.div_ceil(2).max(2)),
            b.at_least(columns, tile.columns / 2),
            b.at_least(work, LEAST_TERMS),
            b.compare_to(Compare::Le, bytes, FAR_CACHE / u32::from(tile.columns)),
        ];
        b.all_of(conditions)
    }

    /// The columns that are packed at once: whole panels, which fill half of the core's own cache. With few rows, reading
    /// the operand takes most of the time, and that is quickest by whole pages.
    pub(super) fn packed_columns(&mut self, rows: &For, it: &Contraction<'a>, tile: Tile) -> Value {
        let (bytes, rows, b) = (self.column_bytes(it, tile), self.length(rows), &mut self.r.b);
        let by_pages = if it.is_adjacent[Side::Column as usize] {
            PAGE * Order::Product.run(Scalar::F32) as u32
        } else {
            OWN_CACHE / 2
        };
        let [near, far] = [OWN_CACHE / 2, by_pages].map(|room| b.int((room / u32::from(tile.columns)).into()));
        let has_many = b.at_least(rows, 4 * tile.rows);
        let (room, bytes) = (b.select(has_many, near, far), b.with_constant(Binary::Sub, bytes, 1));
        let panels = b.binary(Binary::Div, room, bytes);
        let panels = self.chooser.amount(b.with_constant(Binary::Max, panels, 1), &[b.int(1), b.int(2)]);
        b.with_constant(Binary::Mul, panels, tile.columns)
    }

    /// The rows of a block: whole strips, the same number in each block, with totals that the caches hold.
    pub(super) fn block_rows(&mut self, rows: &For, nest: &Nest<'a>, widths: Option<&[Value]>, width: Value) -> Value {
        let (length, function, b) = (self.length(rows), self.r.old, &mut self.r.b);
        let mut row_bytes = b.int(0);
        for (n, (_, it)) in nest.iter().enumerate() {
            let size: u32 = it.route.depth.results.iter().map(|&total| function.ty(total).size()).sum();
            let bytes = b.with_constant(Binary::Mul, widths.map_or(width, |widths| widths[n]), size);
            row_bytes = b.add(row_bytes, bytes);
        }
        let (room, strip) = (b.int((FAR_CACHE / 4).into()), b.int(nest[0].0.rows.into()));
        let fitting = b.binary(Binary::Div, room, row_bytes);
        let most = self.chooser.amount(bounded(b, fitting, nest[0].0.rows.into(), BLOCK_ROWS), &[b.int(4), b.int(9)]);
        let blocks = b.pieces(length, most);
        let height = b.pieces(length, blocks);
        let strips = b.pieces(height, strip);
        b.mul(strips, strip)
    }
}

fn bounded(b: &mut Builder, value: Value, least: i64, most: i64) -> Value {
    let value = b.with_constant(Binary::Min, value, most);
    b.with_constant(Binary::Max, value, least)
}
