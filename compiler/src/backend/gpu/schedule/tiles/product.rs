//! Which nests run in tiles, and how those use the workgroup's memory.

use rustc_hash::FxHashSet;

use super::super::Survey;
use super::super::exchange::FIRST_VALUE;
use super::super::scan::PLACES;
use super::ACROSS;
use crate::array::contraction::{Contraction, Side, Site, contractions};
use crate::backend::gpu::memory::{BIN_WORDS, QUAD, WORKGROUP_WORDS, word_count};
use crate::ir::*;
use crate::optimise::{Divergence, Pattern};

/// The most of the workgroup's memory for the operands of one contraction.
const STAGED_WORDS: u32 = 3200;
/// The most turns whose operands are staged at once.
const DEPTH: u32 = 16;
/// Every cell has these in registers, and a copy of this many operations.
const TOTAL_WORDS: u32 = 4;
const CORE_VALUES: usize = 48;
/// With one word of totals and no more than this many operations, there is room for more cells.
const BRIEF_CORE: usize = 6;
const MORE_CELLS: [u32; 2] = [8, 4];
/// The most slots of operands that have a copy for each cell, and are loaded a stage ahead.
const BRIEF_OPERANDS: u32 = 16;

/// A map over rows around one over columns, and the contractions of that pair.
pub(in super::super::super) struct Product<'a> {
    pub rows: &'a For,
    pub columns: &'a For,
    pub(super) parts: Vec<Part<'a>>,
    /// The rows and the columns that each invocation has. Both are whole vectors.
    pub(super) cells: [u32; 2],
    /// What the rows' body defines.
    pub(super) own: FxHashSet<Value>,
}

pub(super) struct Part<'a> {
    pub it: Contraction<'a>,
    pub stages: Vec<Stage<'a>>,
    /// What each cell needs to have before the first term.
    pub given: Vec<Value>,
    /// Something on the way to an operand is checked.
    pub can_fail: bool,
}

/// The operands of one loop, for a few of its turns.
pub(super) struct Stage<'a> {
    pub it: &'a For,
    pub stmts: Vec<&'a Stmt>,
    pub turns: u32,
    pub panels: [Panel; 2],
    pub is_brief: bool,
}

/// The operands of the rows, or of the columns.
pub(super) struct Panel {
    pub operands: Vec<Value>,
    /// Its first vector in the workgroup's memory, and the one after its last.
    pub quads: [u32; 2],
    /// The vectors of one word of one turn. One more lies between turns, so stores along the depth meet different banks.
    pub width: u32,
    /// Neighbours should load along the loop, since memory is adjacent that way.
    pub is_along_depth: bool,
}

impl<'a> Product<'a> {
    /// Of the two innermost loops of a nest. Its tiles may be large if several workgroups share them.
    pub fn of(survey: &Survey<'a>, nest: &[&'a For], is_spread: bool) -> Option<Product<'a>> {
        let (function, &[.., rows, columns]) = (survey.function, nest) else { return None };
        let found =
            Vec::from_iter(contractions(function, rows).into_iter().filter(|it| std::ptr::eq(it.columns, columns)));
        let own = if found.is_empty() { return None } else { rows.body.definitions() };
        let bins = if survey.accumulated().is_empty() { 0 } else { BIN_WORDS };
        let room = STAGED_WORDS.min(WORKGROUP_WORDS - bins - FIRST_VALUE - PLACES * survey.total_words.max(1));
        let is_brief =
            matches!(&found[..], [it] if words(function, &it.route.depth.inits) == 1 && it.core.len() <= BRIEF_CORE);
        let cells = if is_spread && is_brief { MORE_CELLS } else { [QUAD.into(); 2] };
        let part = |it| Part::of(function, it, rows, &own, Room { quads: room / u32::from(QUAD), cells });
        let parts = Vec::from_iter(found.into_iter().filter_map(part));
        let totals = parts.iter().flat_map(|part| &part.it.route.depth.inits);
        (1..=TOTAL_WORDS).contains(&words(function, totals)).then_some(Product { rows, columns, parts, cells, own })
    }

    /// The rows and the columns of a tile.
    pub fn sides(&self) -> [u32; 2] {
        self.cells.map(|cells| cells * ACROSS)
    }
}

/// The vectors that some operands may take, and the cells that they are for.
#[derive(Clone, Copy)]
struct Room {
    quads: u32,
    cells: [u32; 2],
}

impl<'a> Part<'a> {
    fn of(
        function: &'a Function,
        it: Contraction<'a>,
        rows: &'a For,
        own: &FxHashSet<Value>,
        room: Room,
    ) -> Option<Part<'a>> {
        let (depth, is_check) = (it.route.depth, |stmt: &Stmt| matches!(stmt, Stmt::Check(_)));
        // What leads to the loop runs again for every operand, so it must be brief, or else unused.
        let (mut costly, mut has_check) = (FxHashSet::<Value>::default(), false);
        for stmt in it.route.steps.iter().flat_map(|step| step.before()) {
            if stmt.contains(&Stmt::is_loop) || function.inputs(stmt).iter().any(|input| costly.contains(input)) {
                (!stmt.contains(&is_check)).then_some(())?;
                costly.extend(stmt.results());
            }
            has_check |= stmt.contains(&is_check);
        }
        let inputs = function.inputs(it.route.steps.last()?.stmt());
        let given = it.sites[0].operands.iter().map(|operand| &operand.0).chain(&depth.inits);
        let given = Vec::from_iter(given.copied().filter(|value| own.contains(value)));

        let sites = Vec::from_iter((1..it.sites.len()).filter(|&n| !it.sites[n].operands.is_empty()));
        let mut used = 0;
        let stage = |&n: &usize| {
            // The first site inside a loop is its body, and the others are guards.
            let (site, room) = (&it.sites[n], Room { quads: room.quads / sites.len() as u32, ..room });
            let is_in_same_loop =
                |other: &Site<'_>| other.loops.last().map(|it| it.index()) == site.loops.last().map(|it| it.index());
            (!it.sites[..n].iter().any(is_in_same_loop)).then_some(())?;
            Stage::of(function, site, [rows, it.columns], room, &mut used)
        };
        let stages: Vec<Stage<'_>> = sites.iter().map(stage).collect::<Option<_>>()?;
        let is_staged = |stmt: &Stmt| {
            stages.iter().flat_map(|stage| &stage.stmts).any(|own| own.contains(&|inner| std::ptr::eq(inner, stmt)))
        };
        let suits = it.core.len() <= CORE_VALUES
            && !inputs.iter().any(|input| costly.contains(input))
            && (given.is_empty() || !has_check)
            && !depth.body.contains(&|stmt| match stmt {
                Stmt::For(inner) => inner.step != 1,
                _ => is_check(stmt) && !is_staged(stmt),
            });
        let can_fail = has_check || depth.body.contains(&is_check);
        (suits && depth.step == 1).then_some(Part { it, stages, given, can_fail })
    }
}

impl<'a> Stage<'a> {
    fn of(function: &Function, site: &Site<'a>, sides: [&For; 2], room: Room, used: &mut u32) -> Option<Stage<'a>> {
        let (it, widths) = (*site.loops.last()?, room.cells.map(|cells| cells / u32::from(QUAD) * ACROSS));
        let of_turn = |&(operand, side): &(Value, Side)| words(function, [&operand]) * (widths[side as usize] + 1);
        let turns = 1 << (room.quads / site.operands.iter().map(of_turn).sum::<u32>()).min(DEPTH).checked_ilog2()?;
        let along = Divergence::of(function, it);
        let panels = [Side::Row, Side::Column].map(|side| {
            let operands = Vec::from_iter(site.operands.iter().filter(|it| it.1 == side).map(|it| it.0));
            let (first, across, width) = (*used, Divergence::of(function, sides[side as usize]), widths[side as usize]);
            *used += words(function, &operands) * turns * (width + 1);
            let is_adjacent = |stmt: &Stmt| {
                matches!(stmt, Stmt::Load(value, at)
                    if across.varies(at.offset) && along.pattern(at, function.ty(*value)) == Pattern::Adjacent)
            };
            Panel {
                operands,
                quads: [first, *used],
                width,
                is_along_depth: site.stmts.iter().any(|it| it.contains(&is_adjacent)),
            }
        });
        let slots =
            |stmt: &&Stmt| if stmt.regions().next().is_some() { BRIEF_OPERANDS + 1 } else { function.cost(stmt) };
        let is_brief = site.stmts.iter().map(slots).sum::<u32>() <= BRIEF_OPERANDS;
        Some(Stage { it, stmts: site.stmts.clone(), turns, panels, is_brief })
    }
}

fn words<'v>(function: &Function, values: impl IntoIterator<Item = &'v Value>) -> u32 {
    values.into_iter().map(|&value| word_count(function.ty(value).scalar)).sum()
}
