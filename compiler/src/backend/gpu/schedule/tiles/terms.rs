//! The depth loops of a tile, which all the cells of an invocation go through in step.
//!
//! A list of values for the cells has those of the first cell, then those of the next.

use super::super::Scheduler;
use super::product::Part;
use super::{Cell, Tile};
use crate::array::nest::is_guard;
use crate::ir::*;

/// One contraction of a tile.
#[derive(Clone, Copy)]
struct Terms<'a, 'p> {
    tile: Tile<'a, 'p>,
    part: &'p Part<'a>,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// The totals of each cell. They are 0 where a guard skips the loop.
    pub(super) fn contract<'p>(&mut self, tile: Tile<'a, 'p>, part: &'p Part<'a>) -> Values {
        let (route, function, [down, across]) = (&part.it.route, self.r.old, tile.product.cells);
        let zeros =
            |b: &mut Builder, like: &[Value]| Values::from_iter(like.iter().map(|&it| b.constant(function.ty(it), 0)));
        let guards = self.r.get_all(&Vec::from_iter(route.guards()));
        let (runs, unused) =
            (self.r.b.all_of(guards), zeros(&mut self.r.b, &route.depth.inits).repeat((down * across) as usize));
        self.when(runs, &unused, |this| {
            let cell = |n: u32| {
                if part.given.is_empty() {
                    return Cell::default();
                }
                // A cell past the end repeats the last. With a branch for each, SwiftShader compiles for minutes.
                let nth = [n / across, n % across].map(|nth| this.word(nth));
                let (at, _) = this.cell_at(tile, nth);
                let at = [0, 1].map(|side| this.r.b.min(at[side], tile.last[side]));
                this.enter(tile, at);
                route.replay(this);
                let given = this.r.get_all(&part.given);
                part.given.iter().copied().zip(given).collect()
            };
            let cells = Vec::from_iter((0..down * across).map(cell));
            this.in_step(Terms { tile, part }, route.depth, &cells)
        })
    }

    /// The results of a loop. A sum goes in runs, as it does on a CPU.
    fn in_step(&mut self, terms: Terms<'a, '_>, it: &'a For, cells: &[Cell]) -> Values {
        let (inits, (start, end)) = (self.of_cells(cells, &it.inits), (self.r.get(it.start), self.r.get(it.end)));
        let order = if it.kind.order() == Some(Order::Product) { Order::Product } else { Order::Axis };
        if !it.kind.is_sum() || self.r.old.trips(it).is_some_and(|trips| order.is_plain_for(trips)) {
            return self.staged_turns(terms, it, cells, (start, end), &inits);
        }
        let (run, before) = (order.run(Scalar::F32), order.before_runs(&mut self.r.b, &inits));
        let state =
            self.for_nonempty((start, end, run), LoopKind::sequential(it.kind.span), &before, |this, first, state| {
                let run = this.r.b.int(run);
                let range = this.r.b.piece(first, run, end);
                let run = this.staged_turns(terms, it, cells, range, &inits);
                this.name_all(state, "total");
                order.add_run(&mut this.r.b, state, &run)
            });
        order.after_runs(&mut self.r.b, &state)
    }

    /// Some turns of a loop, a few at a time if it has operands.
    fn staged_turns(
        &mut self,
        terms: Terms<'a, '_>,
        it: &'a For,
        cells: &[Cell],
        (start, end): (Value, Value),
        inits: &[Value],
    ) -> Values {
        let stage = terms.part.stages.iter().find(|stage| std::ptr::eq(stage.it, it));
        let turns = |this: &mut Self, first: Value, count: Value, carried: &[Value]| {
            let zero = this.r.b.int(0);
            this.for_nonempty((zero, count, 1), LoopKind::sequential(it.kind.span), carried, |this, turn, carried| {
                let (mut cells, index) = (cells.to_vec(), this.r.b.add(first, turn));
                this.name_all(carried, "subtotal");
                this.r.set(it.index(), index);
                assign(&mut cells, it.carried(), carried);
                stage.inspect(|stage| this.fetch(terms.tile, stage, turn, &mut cells));
                this.core(terms, &it.body, it.kind.is_sum(), cells)
            })
        };
        let Some(stage) = stage else {
            let count = self.r.b.sub(end, start);
            return turns(self, start, count, inits);
        };
        let (range, full) = ((start, end, stage.turns.into()), self.r.b.int(stage.turns.into()));
        let operands = |this: &mut Self, first| this.operands(terms.tile, terms.part, stage, (first, end));
        // Loading the next operands before these terms hides the wait for memory.
        let looks_ahead = stage.is_brief && !terms.part.can_fail && !it.body.contains(&Stmt::is_loop);
        let early = if looks_ahead { operands(self, start) } else { Values::new() };
        let state = [inits, &early].concat();
        let state = self.for_nonempty(range, LoopKind::sequential(it.kind.span), &state, |this, first, state| {
            let ((carried, early), b) = (state.split_at(inits.len()), &mut this.r.b);
            let (left, following) = (b.sub(end, first), b.add(first, full));
            // It is positive, which range analysis needs to be told.
            let left = b.with_constant(Binary::Max, left, 1);
            let (count, is_full) = (b.min(left, full), b.compare(Compare::Le, full, left));
            let has_more = if looks_ahead { b.compare(Compare::Lt, full, left) } else { b.bool(false) };
            this.shielded(terms.part.can_fail, |this| {
                let own = if looks_ahead { early.into() } else { operands(this, first) };
                this.stage(stage, &own);
            });
            this.wait(Intrinsic::Barrier);
            let early = this.when(has_more, early, |this| operands(this, following));
            // A driver unrolls the loop of constant length.
            let mut next = match it.body.contains(&Stmt::is_loop) {
                true => turns(this, first, count, carried),
                false => this.either(is_full, false, |this, is_full| {
                    turns(this, first, if is_full { full } else { count }, carried)
                }),
            };
            this.wait(Intrinsic::Barrier);
            next.extend(early);
            next
        });
        state[..inits.len()].into()
    }

    /// What a region yields, from those of its statements that each cell has a copy of.
    fn core(&mut self, terms: Terms<'a, '_>, region: &'a Region, is_sum: bool, mut cells: Vec<Cell>) -> Values {
        let is_core = |stmt: &&Stmt| stmt.results().iter().any(|result| terms.part.it.core.contains(result));
        for stmt in region.stmts.iter().filter(is_core) {
            let results = match stmt {
                Stmt::For(it) => self.in_step(terms, it, &cells),
                Stmt::If(it) if is_guard(it) && !terms.tile.product.own.contains(&it.condition) => {
                    let (condition, skipped) = (self.r.get(it.condition), self.of_cells(&cells, &it.otherwise.yields));
                    self.when(condition, &skipped, |this| this.core(terms, &it.then, is_sum, cells.clone()))
                }
                _ => {
                    let (inputs, mut results) = (self.r.old.inputs(stmt), Values::new());
                    self.is_in_tiled_sum = is_sum;
                    for cell in &cells {
                        inputs
                            .iter()
                            .filter_map(|old| cell.get_key_value(old))
                            .for_each(|(&old, &new)| self.r.set(old, new));
                        self.stmt(stmt);
                        results.extend(self.r.get_all(stmt.results()));
                    }
                    self.is_in_tiled_sum = false;
                    results
                }
            };
            assign(&mut cells, stmt.results(), &results);
        }
        self.of_cells(&cells, &region.yields)
    }

    fn of_cells(&mut self, cells: &[Cell], old: &[Value]) -> Values {
        let pairs = cells.iter().flat_map(|cell| old.iter().map(move |old| (cell.get(old), *old)));
        pairs.map(|(own, old)| own.copied().unwrap_or_else(|| self.r.get(old))).collect()
    }
}

fn assign(cells: &mut [Cell], old: &[Value], new: &[Value]) {
    for (cell, own) in cells.iter_mut().zip(new.chunks(old.len().max(1))) {
        cell.extend(old.iter().copied().zip(own.iter().copied()));
    }
}
