//! Keeps a short row in registers while several loops go through it, as those of softmax do.
//!
//! Each loop becomes straight code for the same few elements of a lane. The builder then shares their loads, and
//! whatever two loops compute alike.

use super::team::can_fail;
use super::{Place, Scheduler, Survey, size};
use crate::ir::*;

pub(in super::super) const OWN_ELEMENTS: u32 = 4;
/// The most slots of all the loops' bodies, each of which has a copy for each element.
const COPIED_SLOTS: u32 = 400;

impl<'a> Survey<'a> {
    /// The first loop of a position, if it has several, and all go through one core dimension and only read inputs.
    pub fn row(&self) -> Option<&'a For> {
        let mut loops = Vec::new();
        self.outer?.body.walk(&mut |stmt| loops.extend(stmt.is_loop().then_some(stmt)));
        let [Stmt::For(first), _, ..] = loops[..] else { return None };
        let is_obstacle = |stmt: &Stmt| {
            stmt.is_loop() || can_fail(stmt) || matches!(stmt, Stmt::Load(_, Access { frozen: false, .. }))
        };
        let slots = |&stmt: &&Stmt| {
            let Stmt::For(it) = stmt else { return None };
            let suits = self.is_shared(stmt)
                && it.kind.is_free()
                && (self.function.bits(it.start), it.end) == (Some(0), first.end)
                && !it.body.contains(&is_obstacle)
                && self.run_length(it) == 1;
            suits.then(|| self.function.static_cost(&it.body))
        };
        let is_dimension = matches!(self.function.def(first.end).0, Op::Dimension(_) | Op::Const(_));
        let is_light = loops.iter().map(slots).sum::<Option<u32>>()? <= COPIED_SLOTS;
        (is_dimension && is_light && self.scratch_is_unused() && !first.inits.is_empty()).then_some(first)
    }

    /// Whether a value is the guard of those loops, which would hide from each what the others have loaded.
    pub(super) fn says_row_has_elements(&self, test: Value) -> bool {
        let (Op::Compare(Compare::Lt), &[zero, length]) = self.function.def(test) else { return false };
        self.function.bits(zero) == Some(0) && self.row().is_some_and(|row| row.end == length)
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// The totals of one such loop. Past the end of the row, a lane reads its last element and drops what comes of it.
    pub(super) fn in_registers(&mut self, it: &'a For) -> Values {
        let (Place { lane, lanes, .. }, end, mut totals) = (self.place, self.r.get(it.end), self.r.get_all(&it.inits));
        let count = self.r.b.convert(end, Scalar::U32);
        let last = self.r.b.with_constant(Binary::Sub, count, 1);
        self.apart(&it.body.stmts, |this| {
            for nth in 0..OWN_ELEMENTS {
                let b = &mut this.r.b;
                let skipped = b.with_constant(Binary::Mul, lanes, nth);
                let item = b.add(lane, skipped);
                let (exists, nearest) = (b.compare(Compare::Lt, item, count), b.min(item, last));
                let index = size(b, nearest);
                this.name(index, "index");
                let known = (!it.body.contains(&Stmt::writes)).then(|| this.iteration(it, index, &totals));
                totals = this
                    .when(exists, &totals, |this| known.clone().unwrap_or_else(|| this.iteration(it, index, &totals)));
            }
            this.contribute(&totals);
        });
        self.reduce(it.kind.combine(), &self.scalars(&totals))
    }
}
