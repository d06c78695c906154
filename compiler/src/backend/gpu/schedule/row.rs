//! Keeps a short row in registers while several loops go through it, as those of softmax do.
//!
//! Each loop becomes straight code for the same few elements of a lane. The builder then shares their loads, and
//! whatever two loops compute alike.

use kernelrt::spec::Formula;

use super::batch::Member;
use super::{Place, Product, Scheduler, Survey, size};
use crate::ir::*;

pub(in super::super) const OWN_ELEMENTS: u32 = 8;
/// The most slots of all the loops' bodies, each of which has a copy for each element.
const COPIED_SLOTS: u32 = 400;

/// Maps that are all that a position does, around loops along which memory is adjacent. A workgroup can take each
/// iteration as it would a position.
pub(in super::super) struct Rows<'a> {
    pub nest: Vec<&'a For>,
    /// Of one position.
    pub count: Formula,
    pub length: Formula,
}

impl<'a> Rows<'a> {
    pub fn body(&self) -> &'a Region {
        &self.nest[self.nest.len() - 1].body
    }
}

impl<'a> Survey<'a> {
    pub fn rows(&self) -> Option<Rows<'a>> {
        let nest = self.nest(self.outer?).split_off(1);
        (!nest.is_empty() && self.scratch_is_unused() && Product::of(self, &nest, false).is_none()).then_some(())?;
        let length = self.bounds.exact(self.inner_row(&nest).filter(|row| row.is_adjacent)?.end)?;
        let count = self.lengths(&nest)?.into_iter().reduce(|all, length| all * length)?;
        Some(Rows { nest, count, length })
    }

    /// The first loop of a region, if it has several, and all go through one core dimension and only read inputs.
    pub fn row(&self, region: &'a Region) -> Option<&'a For> {
        let mut loops = Vec::new();
        region.walk(&mut |stmt| loops.extend(stmt.is_loop().then_some(stmt)));
        let [Stmt::For(first), _, ..] = loops[..] else { return None };
        let slots = |&stmt: &&Stmt| {
            let Stmt::For(it) = stmt else { return None };
            let suits = self.is_shared(stmt)
                && it.kind.is_free()
                && (self.function.bits(it.start), it.end) == (Some(0), first.end)
                && self.is_straight(it)
                && !it.body.contains(&|stmt| matches!(stmt, Stmt::Load(_, Access { frozen: false, .. })))
                && self.run_length(it) == 1;
            suits.then(|| self.function.static_cost(&it.body))
        };
        let is_dimension = matches!(self.function.def(first.end).0, Op::Dimension(_) | Op::Const(_));
        let is_light = loops.iter().map(slots).sum::<Option<u32>>()? <= COPIED_SLOTS;
        (is_dimension && is_light && self.scratch_is_unused() && !first.inits.is_empty()).then_some(first)
    }

    /// Whether a value is the guard of such loops, which would hide from each what the others have loaded.
    pub(super) fn is_guard_of(&self, row: &For, test: Value) -> bool {
        self.function.def(test) == (&Op::Compare(Compare::Lt), &[row.start, row.end][..])
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// The totals of one such loop.
    pub(super) fn in_registers(&mut self, it: &'a For) -> Values {
        let (Place { lane, lanes, .. }, end, identities) = (self.place, self.r.get(it.end), self.r.get_all(&it.inits));
        let count = self.r.b.convert(end, Scalar::U32);
        let last = self.r.b.with_constant(Binary::Sub, count, 1);
        let members = Vec::from_iter((0..OWN_ELEMENTS).map(|nth| {
            let b = &mut self.r.b;
            let skipped = b.with_constant(Binary::Mul, lanes, nth);
            let item = b.add(lane, skipped);
            let (exists, nearest) = (b.compare(Compare::Lt, item, count), b.min(item, last));
            let index = size(b, nearest);
            self.name(index, "index");
            Member { exists, place: [index][..].into() }
        }));
        self.apart(&it.body.stmts, |this| {
            let totals =
                this.visit_all(it, &members, &identities, |this, at, totals| this.iteration(it, at[0], totals));
            this.contribute(&totals);
        });
        self.reduce(it.kind.combine(), &self.scalars(&identities))
    }
}
