//! Takes the operands of a tile through the workgroup's memory. An invocation stores whole vectors, since in WGSL a store
//! to part of one may write all of it.

use super::super::{LANES, Scheduler, size};
use super::product::{Panel, Part, Stage};
use super::{ACROSS, Cell, Tile};
use crate::backend::gpu::memory::{Memory, QUAD, from_words, to_words, word_count};
use crate::ir::*;

/// One of the vectors that an invocation makes, for each word of a panel. Both are `U32`.
#[derive(Clone, Copy)]
struct Share {
    turn: Value,
    /// Among the vectors of that turn.
    place: Value,
    exists: Value,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Computes this invocation's operands for the turns from `first`. Beyond the last turn, row or column, it repeats that.
    pub(super) fn operands(
        &mut self,
        tile: Tile<'a, '_>,
        part: &Part<'a>,
        stage: &Stage<'a>,
        (first, end): (Value, Value),
    ) -> Values {
        let (last, mut all) = (self.r.b.with_constant(Binary::Sub, end, 1), Values::new());
        for (side, panel) in stage.panels.iter().enumerate().filter(|(_, panel)| !panel.operands.is_empty()) {
            for Share { turn, place, exists } in self.shares(stage, panel) {
                let turn = size(&mut self.r.b, turn);
                let wanted = self.r.b.add(first, turn);
                let index = self.r.b.min(wanted, last);
                let of_cell = |this: &mut Self, nth: Value| {
                    let (b, mut at) = (&mut this.r.b, tile.first);
                    let skipped = b.with_constant(Binary::Mul, nth, panel.width);
                    let within = b.add(place, skipped);
                    let within = size(b, within);
                    let wanted = b.add(at[side], within);
                    at[side] = b.min(wanted, tile.last[side]);
                    this.enter(tile, at);
                    part.it.route.replay(this);
                    this.r.set(stage.it.index(), index);
                    stage.stmts.iter().for_each(|stmt| this.stmt(stmt));
                    let operands = this.r.get_all(&panel.operands);
                    Values::from_iter(operands.into_iter().flat_map(|operand| to_words(&mut this.r.b, operand)))
                };
                let unset = vec![self.word(0); self.words_of(panel) * usize::from(QUAD)];
                all.extend(self.when(exists, &unset, |this| this.of_quad(stage, &unset, of_cell)));
            }
        }
        all
    }

    /// The words of each cell of a vector, one cell after another.
    fn of_quad(&mut self, stage: &Stage<'a>, unset: &[Value], of_cell: impl Fn(&mut Self, Value) -> Values) -> Values {
        if stage.is_brief {
            return Values::from_iter((0..QUAD).flat_map(|nth| {
                let nth = self.word(nth.into());
                of_cell(self, nth)
            }));
        }
        // Each turn moves the words up by a cell, so that there is one copy of what computes them.
        let range = (self.r.b.int(0), self.r.b.int(QUAD.into()), 1);
        self.for_nonempty(range, LoopKind::sequential(stage.it.kind.span), unset, |this, nth, earlier| {
            let nth = this.r.b.convert(nth, Scalar::U32);
            let new = of_cell(this, nth);
            earlier[new.len()..].iter().copied().chain(new).collect()
        })
    }

    /// Puts those operands where the other invocations find them.
    pub(super) fn stage(&mut self, stage: &Stage<'a>, mut operands: &[Value]) {
        for panel in stage.panels.iter().filter(|panel| !panel.operands.is_empty()) {
            self.interface.panel_quads = self.interface.panel_quads.max(panel.quads[1]);
            for Share { turn, place, exists } in self.shares(stage, panel) {
                let (own, words);
                words = self.words_of(panel);
                (own, operands) = operands.split_at(words * usize::from(QUAD));
                self.r.b.only_if(exists, |b| {
                    for word in 0..words {
                        let of_cells = Vec::from_iter(own[word..].iter().step_by(words).copied());
                        let (quad, at) = (b.build(&of_cells), at(b, stage, panel, word as u32, [turn, place]));
                        b.store(quad, at);
                    }
                });
            }
        }
    }

    fn shares(&mut self, stage: &Stage<'a>, panel: &Panel) -> Vec<Share> {
        let (lane, b, all) = (self.place.lane, &mut self.r.b, stage.turns * panel.width);
        let minor = if panel.is_along_depth { stage.turns } else { panel.width };
        let share = |skipped: u32| {
            let major = b.with_constant(Binary::Shr, lane, minor.ilog2());
            let split =
                [b.with_constant(Binary::Add, major, skipped / minor), b.with_constant(Binary::And, lane, minor - 1)];
            let [turn, place] = if panel.is_along_depth { [split[1], split[0]] } else { split };
            Share { turn, place, exists: if all < LANES { b.compare_to(Compare::Lt, lane, all) } else { b.bool(true) } }
        };
        (0..all).step_by(LANES as usize).map(share).collect()
    }

    fn words_of(&self, panel: &Panel) -> usize {
        panel.operands.iter().map(|&operand| word_count(self.r.old.ty(operand).scalar) as usize).sum()
    }

    /// Gives each cell its operands for a turn.
    pub(super) fn fetch(&mut self, tile: Tile<'a, '_>, stage: &Stage<'a>, turn: Value, cells: &mut [Cell]) {
        let (function, across, b) = (self.r.old, tile.product.cells[1], &mut self.r.b);
        let turn = b.convert(turn, Scalar::U32);
        for (side, panel) in stage.panels.iter().enumerate() {
            let (mut words, vectors) = (0.., panel.width / ACROSS);
            for &operand in &panel.operands {
                let scalar = function.ty(operand).scalar;
                let words = Vec::from_iter(words.by_ref().take(word_count(scalar) as usize));
                let quads = Vec::from_iter((0..vectors).map(|nth| {
                    let place = b.with_constant(Binary::Add, tile.own[side], nth * ACROSS);
                    Values::from_iter(words.iter().map(|&word| {
                        let at = at(b, stage, panel, word, [turn, place]);
                        b.load(Scalar::U32.by(QUAD), at)
                    }))
                }));
                for (cell, n) in cells.iter_mut().zip(0..) {
                    let nth = [n / across, n % across][side];
                    let own =
                        quads[(nth % vectors) as usize].iter().map(|&quad| b.extract(quad, (nth / vectors) as u16));
                    let own = Values::from_iter(own);
                    cell.insert(operand, from_words(b, &own, scalar));
                }
            }
        }
    }
}

/// Where one word of the operands is, for the cells that share a vector.
fn at(b: &mut Builder, stage: &Stage<'_>, panel: &Panel, word: u32, [turn, place]: [Value; 2]) -> Access {
    let line = b.with_constant(Binary::Mul, turn, panel.width + 1);
    let within = b.with_constant(Binary::Add, place, panel.quads[0] + word * stage.turns * (panel.width + 1));
    let index = b.add(line, within);
    Access { lanes: QUAD, ..Memory::Panels.at(b, index) }
}
