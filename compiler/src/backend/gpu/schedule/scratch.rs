//! Divides the work buffer among the teams, and lets as many work at once as there is room for.

use kernelrt::spec::{FaultKind, Role, Shader};

use super::super::memory::{Interface, Memory};
use super::{Scheduler, Team};
use crate::ir::*;
use crate::source::Span;

/// Arrays whose sizes depend on the data get equal shares of what is left, so few teams may work at once.
const SHARES: u32 = 256;

/// One team's memory for one scratch statement.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub origin: Value,
    /// From one word to the next. Invocations that work alone interleave theirs, so that neighbours stay adjacent.
    pub pitch: Value,
    /// Unless its size follows from the dimensions.
    share: Option<Share>,
}

#[derive(Clone, Copy)]
struct Share {
    words: Value,
    /// The work buffer needs `fixed + each * n` words for a share to be `n`.
    fixed: Value,
    each: Value,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Lays out the scratch memory of `worker`, and gives the number of workers that have room.
    pub(super) fn reserve_scratch(&mut self, worker: Value, workers: Value, positions: Value, span: Span) -> Value {
        let (survey, is_grid) = (self.survey, self.team == Team::Grid);
        if survey.scratch.is_empty() && !is_grid {
            return workers;
        }
        let sizes = Vec::from_iter(survey.scratch.iter().map(|block| {
            let bytes = survey.is_size(block.bytes).then(|| self.recompute(block.bytes, &mut Default::default()))?;
            Some(words(&mut self.r.b, bytes, block.unit))
        }));
        if self.locals == Memory::Locals {
            let (mut origin, pitch) = (self.word(0), self.word(1));
            for (block, size) in survey.scratch.iter().zip(sizes.into_iter().flatten()) {
                self.blocks.insert(block.base, Block { origin, pitch, share: None });
                let size = self.r.b.convert(size, Scalar::U32);
                origin = self.r.b.add(origin, size);
            }
            return workers;
        }
        let partials = if is_grid { self.open_grid(worker, positions) } else { self.word(0) };
        let b = &mut self.r.b;
        let [worker, workers, positions, partials, bytes] =
            [worker, workers, positions, partials, self.parameters[Interface::WORK_BYTES]]
                .map(|word| b.convert(word, Scalar::I64));
        let header = b.with_constant(Binary::Add, partials, Shader::STATUS_BYTES / 4);
        let whole = b.with_constant(Binary::Shr, bytes, 2);
        let room = b.sub(whole, header);

        let (fewest, mut needs) = (if is_grid { positions } else { b.int(1) }, Vec::new());
        let mut total = b.int(0);
        if is_grid {
            needs.push((total, b.add_fault(FaultKind::Memory, span, "a few partial results found no memory")));
        }
        for (block, size) in survey.scratch.iter().zip(&sizes) {
            total = size.map_or(total, |size| b.add(total, size));
            needs.extend(size.map(|_| (total, block.fault)));
        }
        let all = b.mul(total, fewest);
        let wanted = wanted_bytes(b, header, all);
        for (need, fault) in needs {
            let need = b.mul(need, fewest);
            let ok = b.compare(Compare::Le, need, room);
            b.check(ok, fault, &[wanted]);
        }

        let [room, total] = [room, total].map(|count| narrowed(b, count));
        let shares = sizes.iter().filter(|size| size.is_none()).count() as u32;
        let mut workers = b.binary(Binary::Min, workers, positions);
        if shares > 0 {
            workers = b.with_constant(Binary::Min, workers, SHARES);
        }
        let ideal = workers;
        let one_each = b.with_constant(Binary::Max, total, 1);
        let fitting = b.binary(Binary::Div, room, one_each);
        workers = if is_grid { positions } else { b.binary(Binary::Min, workers, fitting) };
        let (own, count) = (b.binary(Binary::Div, room, workers), b.int(shares.into()));
        let spare = b.sub(own, total);
        let fixed = b.mul(total, ideal);
        let share = Share {
            words: b.binary(Binary::Div, spare, count),
            fixed: b.add(header, fixed),
            each: b.mul(ideal, count),
        };

        let (pitch, skipped) = match self.team {
            Team::Invocation => (workers, worker),
            _ => (b.int(1), b.mul(worker, if shares > 0 { own } else { total })),
        };
        let mut origin = b.add(partials, skipped);
        for (value, name) in [(room, "room"), (wanted, "wanted_bytes"), (origin, "scratch_origin")] {
            self.names.give(b, value, name);
        }
        for (block, size) in survey.scratch.iter().zip(sizes) {
            let [start, step] = [origin, pitch].map(|value| b.convert(value, Scalar::U32));
            self.blocks
                .insert(block.base, Block { origin: start, pitch: step, share: size.is_none().then_some(share) });
            let length = b.mul(size.unwrap_or(share.words), pitch);
            origin = b.add(origin, length);
        }
        b.convert(workers, Scalar::U32)
    }

    /// Checks that an array whose size depends on the data fits its share.
    pub(super) fn claim(&mut self, base: Value, bytes: Value, fault: FaultId) {
        let Some(share) = self.blocks[&base].share else { return };
        let unit = self.survey.scratch.iter().find(|block| block.base == base).map_or(4, |block| block.unit);
        let (bytes, b) = (self.r.get(bytes), &mut self.r.b);
        let need = words(b, bytes, unit);
        let (ok, all) = (b.compare(Compare::Le, need, share.words), b.mul(need, share.each));
        // Other positions may need more yet, and doubling keeps the repeats few.
        let generous = b.add(all, all);
        let can_repeat = self.interface.signature.arguments.iter().all(|argument| argument.role != Role::InOut);
        let wanted = if can_repeat { wanted_bytes(b, share.fixed, generous) } else { b.int(0) };
        b.check(ok, fault, &[wanted]);
    }

    /// Computes here a value that follows from the dimensions.
    fn recompute(&mut self, value: Value, known: &mut rustc_hash::FxHashMap<Value, Value>) -> Value {
        if let Some(&new) = known.get(&value) {
            return new;
        }
        let (op, args) = self.r.old.def(value);
        let args: Values = args.iter().map(|&arg| self.recompute(arg, known)).collect();
        let new = self.operation(self.r.old.ty(value), op, &args);
        known.insert(value, new);
        new
    }
}

/// The words that an array takes, or more than any buffer has. An array that is never made may have any size.
fn words(b: &mut Builder, bytes: Value, unit: u32) -> Value {
    let words = b.with_constant(Binary::Shr, bytes, unit.ilog2());
    let natural = b.with_constant(Binary::Max, words, 0);
    b.with_constant(Binary::Min, natural, Shader::SIZE_LIMIT)
}

/// A count that is known to fit a buffer, in a form that range analysis knows that of.
fn narrowed(b: &mut Builder, count: Value) -> Value {
    b.with_constant(Binary::And, count, Shader::SIZE_LIMIT - 1)
}

fn wanted_bytes(b: &mut Builder, header: Value, words: Value) -> Value {
    let words = b.add(header, words);
    let bytes = b.with_constant(Binary::Mul, words, 4);
    b.with_constant(Binary::Min, bytes, u32::MAX - 3)
}
