//! Takes the operands of a tile through the workgroup's memory. An invocation stores whole vectors, since in WGSL a store
//! to part of one may write all of it.

use super::super::super::memory::{Memory, QUAD, from_words, to_words, word_count};
use super::super::{Scheduler, size};
use super::product::{Panel, Part, Stage};
use super::{ACROSS, CELLS, Cell, PITCH, Tile};
use crate::ir::*;

impl<'a> Scheduler<'a, '_, '_> {
    /// Computes the operands of one side for `count` turns from `first`. Beyond the last row or column, it repeats that.
    pub(super) fn stage(
        &mut self,
        tile: Tile<'a, '_>,
        part: &Part<'a>,
        stage: &Stage<'a>,
        side: usize,
        (first, count): (Value, Value),
    ) {
        let (panel, lane, b) = (&stage.panels[side], self.place.lane, &mut self.r.b);
        if panel.operands.is_empty() {
            return;
        }
        self.interface.panel_quads = self.interface.panel_quads.max(panel.quads[1]);
        let minor = if panel.is_along_depth { stage.turns } else { ACROSS };
        let split = [b.with_constant(Binary::Shr, lane, minor.ilog2()), b.with_constant(Binary::And, lane, minor - 1)];
        let [turn, own] = if panel.is_along_depth { [split[1], split[0]] } else { split };
        let long_turn = size(b, turn);
        let exists = [b.compare(Compare::Lt, long_turn, count), b.compare_to(Compare::Lt, own, ACROSS)];
        let (exists, index) = (b.all_of(exists), b.add(first, long_turn));
        let words: u32 = panel.operands.iter().map(|&operand| word_count(self.r.old.ty(operand).scalar)).sum();
        let (range, unset) = ((b.int(0), b.int(CELLS.into()), 1), vec![self.word(0); (words * CELLS) as usize]);
        self.only_if(exists, |this| {
            // Each turn moves the words up by a cell, so that there is one copy of what computes them.
            let all =
                this.for_nonempty(range, LoopKind::sequential(stage.it.kind.span), &unset, |this, nth, earlier| {
                    let (b, mut at) = (&mut this.r.b, tile.first);
                    let nth = b.convert(nth, Scalar::U32);
                    let skipped = b.with_constant(Binary::Mul, nth, ACROSS);
                    let within = b.add(own, skipped);
                    let within = size(b, within);
                    let wanted = b.add(at[side], within);
                    at[side] = b.min(wanted, tile.last[side]);
                    this.enter(tile, at);
                    part.it.route.replay(this);
                    this.r.set(stage.it.index(), index);
                    stage.stmts.iter().for_each(|stmt| this.stmt(stmt));
                    let operands = this.r.get_all(&panel.operands);
                    let new = operands.into_iter().flat_map(|operand| to_words(&mut this.r.b, operand));
                    earlier[words as usize..].iter().copied().chain(new).collect()
                });
            for word in 0..words {
                let of_cells = Vec::from_iter(all[word as usize..].iter().step_by(words as usize).copied());
                let (quad, at) = (this.r.b.build(&of_cells), place(&mut this.r.b, stage, panel, word, [turn, own]));
                this.r.b.store(quad, at);
            }
        });
    }

    /// Gives each cell its operands for a turn.
    pub(super) fn fetch(&mut self, tile: Tile<'a, '_>, stage: &Stage<'a>, turn: Value, cells: &mut [Cell]) {
        let (function, b) = (self.r.old, &mut self.r.b);
        let turn = b.convert(turn, Scalar::U32);
        for (side, panel) in stage.panels.iter().enumerate() {
            let mut words = 0..;
            for &operand in &panel.operands {
                let scalar = function.ty(operand).scalar;
                let quads = Values::from_iter(words.by_ref().take(word_count(scalar) as usize).map(|word| {
                    let at = place(b, stage, panel, word, [turn, tile.own[side]]);
                    b.load(Scalar::U32.by(QUAD), at)
                }));
                for (cell, n) in cells.iter_mut().zip(0..) {
                    let own = Values::from_iter(quads.iter().map(|&quad| b.extract(quad, [n / QUAD, n % QUAD][side])));
                    cell.insert(operand, from_words(b, &own, scalar));
                }
            }
        }
    }
}

/// Where one word of the operands is, for the cells of the invocations that are `own` along a side.
fn place(b: &mut Builder, stage: &Stage<'_>, panel: &Panel, word: u32, [turn, own]: [Value; 2]) -> Access {
    let line = b.with_constant(Binary::Mul, turn, PITCH);
    let within = b.with_constant(Binary::Add, own, panel.quads[0] + word * stage.turns * PITCH);
    let index = b.add(line, within);
    Access { lanes: QUAD, ..Memory::Panels.at(b, index) }
}
