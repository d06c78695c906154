//! Computes the operands of one side, in the order that tiles read them.
//!
//! Each operand comes from a real iteration of the nest, with the other side at its first row or column. So every load
//! still follows the checks that make it safe.

use rustc_hash::FxHashMap;

use super::kernel::Strip;
use super::{Block, Range, Tiler};
use crate::array::contraction::{Side, Site};
use crate::ir::*;
use crate::optimise::Divergence;
use crate::schedule::prefetch::prefetch;
use crate::target::{CACHE_LINE, CACHE_WAYS};

/// For each operand, its array and its site. That of a row has the row's axis, then one for each loop of the site. That
/// of a column has the panel's axis, then those, then the column's.
pub(super) type Packed<'a> = FxHashMap<Value, (Value, Side, &'a Site<'a>)>;

type Body<'b, 'a> = &'b mut dyn FnMut(&mut Tiler<'a>);

impl<'a> Tiler<'a> {
    pub(super) fn pack_columns(&mut self, block: &Block<'a>, columns: Range, terms: Range) -> Packed<'a> {
        let (b, span) = (&mut self.r.b, block.it.route.depth.kind.span);
        let (zero, width, count) = (b.int(0), b.int(block.tile.columns.into()), b.sub(columns.1, columns.0));
        let (panels, mut packed) = (b.pieces(count, width), Packed::default());
        for site in &block.it.sites {
            let shape = [&[panels], &self.site_shape(site, terms)[..], &[width]].concat();
            let arrays = self.allocate(site, Side::Column, &shape, &mut packed);
            self.clear_last_panel(&arrays, &shape, count);
            let one = |this: &mut Self, panel: Value, first: Value, lane: Value| {
                let column = this.r.b.add(first, lane);
                let at = [&[panel], &this.site_indices(site, terms)[..], &[lane]].concat();
                this.compute(block, site, [block.row_range.0, column], &arrays, &at);
            };
            // Memory is read along its rows, whichever way those lie. Columns that lie apart are transposed.
            let (in_order, lanes) = (LoopKind::sequential(span), LoopKind::map(span));
            if block.it.is_adjacent[Side::Column as usize] || site.loops.is_empty() {
                // A full panel is one vector, unless something in it needs a plan of its own.
                let is_plain =
                    site.stmts.iter().copied().chain(block.it.route.leading()).all(|it| it.regions().count() == 0);
                let whole = LoopKind::map(span)
                    .with_plan(Plan { lanes: Some(Lanes::Whole(block.tile.columns)), ..Plan::default() });
                let full = if is_plain { self.r.b.binary(Binary::Div, count, width) } else { zero };
                self.each_turn(site, terms, &in_order, &mut |this| {
                    for (from, to, kind) in [(zero, full, &whole), (full, panels, &lanes)] {
                        this.for_each((from, to, 1), in_order.clone(), &[], |this, panel, _| {
                            let (first, end) = this.r.b.nth_piece(columns, width, panel);
                            let count = if kind.plan.lanes.is_some() { width } else { this.r.b.sub(end, first) };
                            this.prefetch_below(block, site, first);
                            this.each((zero, count), kind.clone(), |this, lane| one(this, panel, first, lane));
                            Values::new()
                        });
                    }
                });
            } else {
                self.each((zero, panels), in_order.clone(), |this, panel| {
                    let (first, end) = this.r.b.nth_piece(columns, width, panel);
                    let range = (zero, this.r.b.sub(end, first));
                    this.each_line(site, terms, |this, line| {
                        this.prefetch_next_panel(block, site, first, line.0);
                        this.each(range, lanes.clone(), |this, lane| {
                            this.each_turn(site, line, &in_order, &mut |this| one(this, panel, first, lane))
                        })
                    })
                });
            }
        }
        packed
    }

    /// A strip that is short repeats its last row.
    pub(super) fn pack_rows(&mut self, block: &Block<'a>, rows: Range, column: Value, terms: Range) -> Packed<'a> {
        let (b, span, mut packed) = (&mut self.r.b, block.it.route.depth.kind.span, Packed::default());
        let (zero, height, last) = (b.int(0), b.int(block.tile.rows.into()), b.with_constant(Binary::Sub, rows.1, 1));
        for site in &block.it.sites {
            let mut shape = [&[height], &self.site_shape(site, terms)[..]].concat();
            // Rows that lie a constant apart need no register each.
            if let (Some(piece), [_, depth]) = (block.tile.depth, &mut shape[..]) {
                *depth = self.r.b.int(piece);
            }
            let arrays = self.allocate(site, Side::Row, &shape, &mut packed);
            let one = |this: &mut Self, position: Value| {
                let row = this.r.b.add(rows.0, position);
                let (row, at) = (this.r.b.min(row, last), [&[position], &this.site_indices(site, terms)[..]].concat());
                this.compute(block, site, [row, column], &arrays, &at);
            };
            if block.it.is_adjacent[Side::Row as usize] {
                self.each_turn(site, terms, &LoopKind::sequential(span), &mut |this| {
                    for position in 0..block.tile.rows {
                        let position = this.r.b.int(position.into());
                        one(this, position);
                    }
                });
            } else {
                self.each((zero, height), LoopKind::sequential(span), |this, position| {
                    this.each_turn(site, terms, &LoopKind::map(span), &mut |this| one(this, position))
                });
            }
        }
        packed
    }

    /// The terms that one cache line holds of a site's widest load, if it is worth a prefetch.
    fn terms_in_a_line(&self, site: &Site<'a>) -> Option<i64> {
        let size =
            |stmt: &&Stmt| if let Stmt::Load(value, _) = stmt { Some(self.r.old.ty(*value).size()) } else { None };
        let widest = site.stmts.iter().filter_map(size).max()?;
        (site.loops.len() == 1 && self.target.controls_the_cache()).then_some((CACHE_LINE / widest).into())
    }

    fn each_line(&mut self, site: &Site<'a>, terms: Range, body: impl FnOnce(&mut Self, Range)) {
        let Some(length) = self.terms_in_a_line(site) else { return body(self, terms) };
        self.for_nonempty((terms.0, terms.1, length), LoopKind::pieces(self.r.b.place), &[], |this, first, _| {
            let size = this.r.b.int(length);
            let line = this.r.b.piece(first, size, terms.1);
            body(this, line);
            Values::new()
        });
    }

    /// Asks for the same columns, a few terms later.
    fn prefetch_below(&mut self, block: &Block<'a>, site: &Site<'a>, column: Value) {
        let Some(depth) = self.terms_in_a_line(site).map(|_| site.loops[0].index()) else { return };
        let term = self.r.get(depth);
        let later = self.r.b.with_constant(Binary::Add, term, CACHE_WAYS / 2);
        self.prefetch(block, site, [block.row_range.0, column, later], Side::Column);
        self.r.set(depth, term);
    }

    /// Asks for the same terms of each column in the next panel.
    fn prefetch_next_panel(&mut self, block: &Block<'a>, site: &Site<'a>, first: Value, term: Value) {
        if self.terms_in_a_line(site).is_some() {
            let [start, end] = [1, 2].map(|n| self.r.b.with_constant(Binary::Add, first, n * block.tile.columns));
            self.each((start, end), LoopKind::pieces(self.r.b.place), |this, column| {
                this.prefetch(block, site, [block.row_range.0, column, term], Side::Column)
            });
        }
    }

    /// While one of a strip's panels is worked, asks for that share of the next strip's operands.
    pub(super) fn prefetch_rows(&mut self, block: &Block<'a>, strip: &Strip<'a, '_>, panel: Value, panels: Value) {
        let site = &block.it.sites[1];
        let Some(line) = self.terms_in_a_line(site) else { return };
        let (b, is_adjacent) = (&mut self.r.b, block.it.is_adjacent[Side::Row as usize]);
        // One line holds a term of all the rows, or many terms of one.
        let (step, rows) =
            if is_adjacent { (1, block.tile.rows - 1..block.tile.rows) } else { (line, 0..block.tile.rows) };
        let (length, line) = (b.sub(strip.terms.1, strip.terms.0), b.int(step));
        let lines = b.pieces(length, line);
        let share = b.pieces(lines, panels);
        let share = b.mul(share, line);
        let (start, end) = b.nth_piece(strip.terms, share, panel);
        self.for_each((start, end, step), LoopKind::pieces(self.r.b.place), &[], |this, term, _| {
            for row in rows.clone() {
                let row = this.r.b.with_constant(Binary::Add, strip.rows.1, row);
                this.prefetch(block, site, [row, strip.columns.0, term], Side::Row);
            }
            Values::new()
        });
    }

    fn prefetch(&mut self, block: &Block<'a>, site: &Site<'a>, [row, column, term]: [Value; 3], side: Side) {
        let (function, depth) = (self.r.old, block.it.route.depth);
        let along = Divergence::of(function, if side == Side::Row { block.rows } else { block.it.columns });
        let (by_term, indices) =
            (Divergence::of(function, depth), [(block.rows, row), (block.it.columns, column), (depth, term)]);
        let wanted = |at: &Access| by_term.varies(at.offset) && (along.varies(at.base) || along.varies(at.offset));
        prefetch(&mut self.r, block.it.route.leading().chain(site.stmts.iter().copied()), &indices, wanted);
    }

    /// The range of each loop of a site. The outermost takes only the current `terms`.
    fn site_ranges(&mut self, site: &Site<'a>, terms: Range) -> Vec<Range> {
        site.loops.iter().enumerate().map(|(n, it)| if n == 0 { terms } else { self.range(it) }).collect()
    }

    fn site_shape(&mut self, site: &Site<'a>, terms: Range) -> Values {
        let size = |(start, end), b: &mut Builder| {
            let length = b.sub(end, start);
            b.with_constant(Binary::Max, length, 0)
        };
        self.site_ranges(site, terms).into_iter().map(|range| size(range, &mut self.r.b)).collect()
    }

    /// How far each loop of a site has come.
    pub(super) fn site_indices(&mut self, site: &Site<'a>, terms: Range) -> Values {
        let ranges = self.site_ranges(site, terms);
        let position = |(it, (start, _)): (&&For, Range)| {
            let index = self.r.get(it.index());
            self.r.b.sub(index, start)
        };
        site.loops.iter().zip(ranges).map(position).collect()
    }

    fn allocate(
        &mut self,
        site: &'a Site<'a>,
        side: Side,
        shape: &[Value],
        packed: &mut Packed<'a>,
    ) -> Vec<(Value, Value)> {
        let operands = site.operands.iter().filter(|operand| operand.1 == side);
        let arrays =
            Vec::from_iter(operands.map(|&(it, _)| (it, self.r.b.working_array(self.r.old.ty(it).scalar, shape))));
        packed.extend(arrays.iter().map(|&(operand, array)| (operand, (array, side, site))));
        arrays
    }

    /// Lanes that have no column compute with zeros, since leftover bits could be slow denormals.
    fn clear_last_panel(&mut self, arrays: &[(Value, Value)], shape: &[Value], columns: Value) {
        let b = &mut self.r.b;
        let (last, all) = (b.with_constant(Binary::Sub, shape[0], 1), b.mul(shape[0], shape[shape.len() - 1]));
        let is_short = b.compare(Compare::Lt, columns, all);
        b.only_if(is_short, |b| {
            for &(_, array) in arrays {
                let zero = b.constant(b.local_element(array), 0);
                b.each_element(&shape[1..], &[last], &|b, at| b.write(zero, array, at));
            }
        });
    }

    /// Goes through the loops of a site, of which the innermost has this `kind`.
    fn each_turn(&mut self, site: &Site<'a>, terms: Range, kind: &LoopKind, body: Body<'_, 'a>) {
        fn nest<'a>(this: &mut Tiler<'a>, loops: &[(&&For, Range)], kind: &LoopKind, body: Body<'_, 'a>) {
            let Some((&(it, range), inner)) = loops.split_first() else { return body(this) };
            this.each(
                range,
                if inner.is_empty() { kind.clone() } else { LoopKind::sequential(kind.span) },
                |this, index| {
                    this.r.set(it.index(), index);
                    nest(this, inner, kind, body);
                },
            );
        }
        let (loops, guards) =
            (Vec::from_iter(site.loops.iter().zip(self.site_ranges(site, terms))), self.r.get_all(&site.guards));
        let is_reached = self.r.b.all_of(guards);
        self.only_if(is_reached, |this| nest(this, &loops, kind, body));
    }

    fn compute(
        &mut self,
        block: &Block<'a>,
        site: &Site<'a>,
        pair: [Value; 2],
        arrays: &[(Value, Value)],
        at: &[Value],
    ) {
        self.r.set_all(&[block.rows.index(), block.it.columns.index()], &pair);
        block.it.route.replay(self);
        site.stmts.iter().for_each(|stmt| self.statements(std::slice::from_ref(stmt)));
        for &(operand, array) in arrays {
            let value = self.r.get(operand);
            self.r.b.write(value, array, at);
        }
    }
}
