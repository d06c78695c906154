//! The tiles of one strip: a few rows in step, by one vector of columns.

use super::pack::Packed;
use super::{Block, Range, Tiler, Totals};
use crate::array::contraction::Side;
use crate::ir::*;

pub(super) struct Strip<'a, 's> {
    pub rows: Range,
    pub columns: Range,
    pub terms: Range,
    /// These are the first terms.
    pub is_first: Value,
    pub packed: Packed<'a>,
    pub totals: &'s Totals,
}

/// One total of a tile.
struct Cell<'a, 's> {
    block: &'s Block<'a>,
    strip: &'s Strip<'a, 's>,
    row: Value,
    panel: Value,
    lane: Value,
}

impl<'a> Tiler<'a> {
    pub(super) fn strip(&mut self, block: &Block<'a>, strip: &Strip<'a, '_>) {
        let (depth, tile, b) = (block.it.route.depth, block.tile, &mut self.r.b);
        let [zero, height, width] = [0, tile.rows, tile.columns].map(|n| b.int(n.into()));
        let [(_, first_row), (_, first_column)] = strip.totals.origins;
        let (corner, count) = (
            [b.sub(strip.rows.0, first_row), b.sub(strip.columns.0, first_column)],
            b.sub(strip.columns.1, strip.columns.0),
        );
        let (panels, span) = (b.pieces(count, width), depth.kind.span);
        let has_constant_start = depth.inits.iter().all(|&init| self.r.old.bits(init).is_some());
        if !has_constant_start {
            let shape = [height, b.mul(panels, width)];
            self.only_if(strip.is_first, |this| this.start_totals(block, strip, corner, shape));
        }
        let in_step = LoopKind::map(span).with_plan(Plan { in_step: Some(tile.rows), ..Plan::default() });
        let lanes = LoopKind::map(span).with_plan(Plan { lanes: Some(Lanes::Whole(tile.columns)), ..Plan::default() });
        self.each((zero, panels), LoopKind::sequential(span), |this, panel| {
            this.prefetch_rows(block, strip, panel, panels);
            this.each((zero, height), in_step, |this, row| {
                this.each((zero, width), lanes, |this, lane| {
                    let b = &mut this.r.b;
                    let column = b.offset(corner[1], &[panel], &[width]);
                    let at = [b.add(corner[0], row), b.add(column, lane)];
                    let is_fresh = if has_constant_start { strip.is_first } else { b.bool(false) };
                    this.total(&Cell { block, strip, row, panel, lane }, &at, is_fresh);
                })
            })
        });
    }

    /// Stores what the totals of a strip start from, as `c[i, j]` in `c[i, j] += ...`.
    fn start_totals(&mut self, block: &Block<'a>, strip: &Strip<'a, '_>, corner: [Value; 2], shape: [Value; 2]) {
        let (depth, arrays) = (block.it.route.depth, &strip.totals.arrays);
        self.r.b.each_element(&shape, &[], &|b, at| {
            for &array in arrays {
                let (zero, at) = (b.constant(b.local_element(array), 0), [0, 1].map(|n| b.add(corner[n], at[n])));
                b.write(zero, array, &at);
            }
        });
        self.each(strip.rows, LoopKind::sequential(depth.kind.span), |this, row| {
            this.each(strip.columns, LoopKind::map(depth.kind.span), |this, column| {
                this.r.set_all(&strip.totals.origins.map(|origin| origin.0), &[row, column]);
                block.it.route.replay(this);
                let at = [(row, 0), (column, 1)].map(|(index, n)| this.r.b.sub(index, strip.totals.origins[n].1));
                for (init, &array) in this.r.get_all(&depth.inits).into_iter().zip(arrays) {
                    this.r.b.write(init, array, &at);
                }
            })
        });
    }

    /// Adds the current terms to one total. If it `is_fresh`, nothing has been stored there yet.
    fn total(&mut self, cell: &Cell<'a, '_>, at: &[Value], is_fresh: Value) {
        let (depth, Strip { terms, totals, .. }, function) = (cell.block.it.route.depth, cell.strip, self.r.old);
        let stored = |this: &mut Self| -> Values {
            depth
                .results
                .iter()
                .zip(&totals.arrays)
                .map(|(&it, &array)| this.r.b.read(function.ty(it).scalar, array, at))
                .collect()
        };
        let starts_anew = depth.kind.is_sum();
        let is_anew = if starts_anew { self.r.b.bool(true) } else { is_fresh };
        let inits = self.either(
            is_anew,
            false,
            |this, is_anew| if is_anew { this.r.get_all(&depth.inits) } else { stored(this) },
        );
        let kind = if cell.block.tile.depth.is_some() { depth.kind.copy(Version::Main) } else { depth.kind.clone() };
        let mut results = self.for_nonempty((terms.0, terms.1, 1), kind, &inits, |this, index, carried| {
            this.core(cell, &depth.body, &[&[index], carried].concat())
        });
        if depth.kind.order() == Some(Order::Product) {
            let is_later = self.r.b.not(is_fresh);
            results = self.when(is_later, &results, |this| {
                let state = stored(this);
                Order::Product.add_run(&mut this.r.b, &state, &results)
            });
        }
        results.into_iter().zip(&totals.arrays).for_each(|(total, &array)| self.r.b.write(total, array, at));
    }

    /// Copies the core of a region, which reads its operands from where they were packed.
    fn core(&mut self, cell: &Cell<'a, '_>, region: &'a Region, params: &[Value]) -> Values {
        let (function, core) = (self.r.old, &cell.block.it.core);
        self.r.set_all(&region.params, params);
        for stmt in region.stmts.iter().filter(|stmt| stmt.results().iter().any(|result| core.contains(result))) {
            self.r.b.place = function.place(stmt);
            let is_site = |guard: &If| cell.block.it.sites.iter().any(|site| site.guards.contains(&guard.condition));
            let results = match stmt {
                Stmt::For(it) => {
                    let (inits, (start, end)) = (self.operands(cell, &it.inits), self.range(it));
                    self.for_nonempty((start, end, 1), it.kind.clone(), &inits, |this, index, carried| {
                        this.core(cell, &it.body, &[&[index], carried].concat())
                    })
                }
                Stmt::If(it) if is_site(it) && it.otherwise.stmts.is_empty() => {
                    let (condition, skipped) = (self.r.get(it.condition), self.operands(cell, &it.otherwise.yields));
                    self.when(condition, &skipped, |this| this.core(cell, &it.then, &[]))
                }
                _ => {
                    let inputs = function.inputs(stmt);
                    let operands = self.operands(cell, &inputs);
                    self.r.set_all(&inputs, &operands);
                    self.copy(stmt);
                    continue;
                }
            };
            self.r.set_all(stmt.results(), &results);
        }
        self.operands(cell, &region.yields)
    }

    fn operands(&mut self, cell: &Cell<'a, '_>, values: &[Value]) -> Values {
        let read = |&value: &Value| {
            let Some(&(array, side, site)) = cell.strip.packed.get(&value) else { return self.r.get(value) };
            let turns = self.site_indices(site, cell.strip.terms);
            let at = match side {
                Side::Row => [&[cell.row], &turns[..]].concat(),
                Side::Column => [&[cell.panel], &turns[..], &[cell.lane]].concat(),
            };
            self.r.b.read_frozen(self.r.old.ty(value).scalar, array, &at)
        };
        values.iter().map(read).collect()
    }
}
