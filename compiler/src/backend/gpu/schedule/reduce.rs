//! Combines the totals of a workgroup's lanes: within each subgroup where there are those, and then through memory.

use super::super::memory::{Invocation, Memory};
use super::exchange::Column;
use super::loops::Items;
use super::{LANES, Place, Scheduler};
use crate::ir::*;

/// Without subgroups, so many lanes each combine some of the totals, and the first then combines theirs.
const GATHERERS: u32 = 16;
/// A subgroup adds 64-bit integers in pieces of so many bits, whose sums fit a word.
const LIMB_BITS: u32 = 22;

impl Scheduler<'_, '_, '_> {
    /// Gives this lane's part of the totals to [`Self::reduce`], from code that a failed check may leave early.
    pub(super) fn contribute(&mut self, parts: &[Value]) {
        self.contribution().store(&mut self.r.b, parts);
    }

    fn contribution(&mut self) -> Column {
        let first = self.word(self.interface.passes_variable() as u32 + 1);
        Column { memory: Memory::Private, first, pitch: self.word(1) }
    }

    /// Combines what the lanes contributed to a loop's totals.
    pub(super) fn reduce(&mut self, combine: &[Binary], scalars: &[Scalar]) -> Values {
        if scalars.is_empty() {
            return Values::new();
        }
        let (own, b) = (self.contribution().load(&mut self.r.b, scalars), &mut self.r.b);
        let has_subgroups = match combine.iter().zip(scalars).all(|(&op, &scalar)| suits_subgroups(op, scalar)) {
            true => b.call(Scalar::Bool, Callee::Shader(Intrinsic::HasSubgroups), &[]),
            false => b.bool(false),
        };
        let count = self.either(has_subgroups, false, |this, has_subgroups| {
            [if has_subgroups { this.by_subgroups(combine, &own) } else { this.by_gatherers(combine, &own) }][..].into()
        });
        self.wait(Intrinsic::Barrier);
        self.first_lane(|this| {
            let items = (this.word(0), count[0], this.word(1));
            let totals = this.fold_published(items, combine, scalars);
            this.announce(&totals);
        });
        self.broadcast(scalars)
    }

    /// Publishes a few totals, and gives their number.
    fn by_gatherers(&mut self, combine: &[Binary], own: &[Value]) -> Value {
        let (Place { lane, lanes, .. }, gatherers) = (self.place, self.word(GATHERERS));
        self.publish(own, lane, LANES);
        self.wait(Intrinsic::Barrier);
        let gathers = self.r.b.compare(Compare::Lt, lane, gatherers);
        self.only_if(gathers, |this| {
            let totals = this.fold_published((lane, lanes, gatherers), combine, &this.scalars(own));
            this.publish(&totals, lane, LANES);
        });
        gatherers
    }

    /// The same, assuming nothing of which lanes a subgroup has, or how many.
    fn by_subgroups(&mut self, combine: &[Binary], own: &[Value]) -> Value {
        // This brings together the lanes that left a loop at different times.
        self.wait(Intrinsic::Barrier);
        let b = &mut self.r.b;
        let totals = Values::from_iter(combine.iter().zip(own).map(|(&op, &part)| across_subgroup(b, op, part)));
        let [lane, subgroup, subgroups] = [Invocation::SubgroupLane, Invocation::Subgroup, Invocation::Subgroups]
            .map(|word| Memory::Invocation.load(b, word as usize));
        let leads = b.compare_to(Compare::Eq, lane, 0);
        self.only_if(leads, |this| this.publish(&totals, subgroup, LANES));
        subgroups
    }

    /// There is at least one item.
    fn fold_published(&mut self, (first, end, stride): Items, combine: &[Binary], scalars: &[Scalar]) -> Values {
        let (totals, second) = (self.shared(first, LANES).load(&mut self.r.b, scalars), self.r.b.add(first, stride));
        self.fold((second, end, stride), combine, &totals, |this, item| this.shared(item, LANES))
    }
}

fn suits_subgroups(op: Binary, scalar: Scalar) -> bool {
    if op == Binary::Add { scalar != Scalar::F64 } else { scalar.size() <= 4 && !scalar.is_float() }
}

fn across_subgroup(b: &mut Builder, op: Binary, part: Value) -> Value {
    let scalar = b.ty(part).scalar;
    let of_words = |b: &mut Builder, own: Value| {
        let (scalar, word) = (b.ty(own).scalar, b.bitcast(own, Scalar::U32));
        let word = b.convert(word, Scalar::I64);
        let total = b.call(Scalar::U32, Callee::Shader(Intrinsic::Subgroup(op, scalar)), &[word]);
        b.bitcast(total, scalar)
    };
    match scalar {
        Scalar::F32 => of_words(b, part),
        _ if scalar.size() == 8 => (0..64).step_by(LIMB_BITS as usize).fold(b.constant(scalar, 0), |total, shift| {
            let limb = b.with_constant(Binary::Shr, part, shift);
            let limb = b.with_constant(Binary::And, limb, (1 << LIMB_BITS) - 1);
            let limb = b.convert(limb, Scalar::U32);
            let sum = of_words(b, limb);
            let sum = b.convert(sum, scalar);
            let sum = b.with_constant(Binary::Shl, sum, shift);
            b.add(total, sum)
        }),
        _ => {
            let word = b.convert(part, Scalar::of_size(4, scalar.is_signed()));
            let total = of_words(b, word);
            b.convert(total, scalar)
        }
    }
}
