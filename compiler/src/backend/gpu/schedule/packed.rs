//! Stores of elements that are smaller than a word, whose other bytes another invocation may be writing.
//!
//! Such a store is atomic. To need few of them, an invocation takes a word's worth of adjacent iterations, and holds
//! back what it stores to an array that nothing reads until it moves on to another word.

use super::super::memory::{Memory, to_words};
use super::Scheduler;
use super::access::Element;
use super::atomic::atomic;
use crate::ir::*;

/// The variables in which an invocation holds back a word.
#[derive(Clone, Copy)]
enum Held {
    Index,
    Bits,
    /// The bits that were stored to, which are none at first.
    Mask,
}

impl Held {
    fn of(self, b: &mut Builder, argument: usize) -> Access {
        let index = b.constant(Scalar::U32, (3 * argument + self as usize) as u64);
        Memory::Private.at(b, index)
    }

    fn get(self, b: &mut Builder, argument: usize) -> Value {
        let at = self.of(b, argument);
        b.load(Scalar::U32, at)
    }

    fn set(self, b: &mut Builder, argument: usize, value: Value) {
        let at = self.of(b, argument);
        b.store(value, at);
    }
}

impl Scheduler<'_, '_, '_> {
    pub(super) fn store_packed(&mut self, Element { memory, index, .. }: Element, shift: Value, value: Value) {
        let b = &mut self.r.b;
        let (bits, ones) = (to_words(b, value)[0], b.constant(Scalar::U32, b.ty(value).scalar.ones()));
        let [bits, mask] = [bits, ones].map(|field| b.binary(Binary::Shl, field, shift));
        let argument = match memory {
            Memory::Argument(n) if !self.survey.is_read(n) => n,
            _ => return store_field(b, memory, index, bits, mask),
        };
        let held = Held::Index.get(b, argument);
        let moves_on = b.compare(Compare::Ne, held, index);
        b.rarely(moves_on, |b| {
            flush(b, argument);
            Held::Index.set(b, argument, index);
        });
        let (old_bits, old_mask, others) = (Held::Bits.get(b, argument), Held::Mask.get(b, argument), b.not(mask));
        let kept = b.and(old_bits, others);
        for (variable, old, new) in [(Held::Bits, kept, bits), (Held::Mask, old_mask, mask)] {
            let both = b.or(old, new);
            variable.set(b, argument, both);
        }
    }

    /// Stores whatever some statements held back.
    pub(super) fn flush(&mut self, stmts: &[Stmt]) {
        self.survey.packed_outputs(stmts).into_iter().for_each(|(argument, _)| flush(&mut self.r.b, argument));
    }
}

fn flush(b: &mut Builder, argument: usize) {
    let [index, bits, mask] = [Held::Index, Held::Bits, Held::Mask].map(|variable| variable.get(b, argument));
    let (is_whole, is_any) = (b.compare_to(Compare::Eq, mask, u32::MAX), b.compare_to(Compare::Ne, mask, 0));
    b.either(is_whole, false, |b, is_whole| {
        if is_whole {
            let at = Memory::Argument(argument).at(b, index);
            b.store(bits, at);
        } else {
            b.rarely(is_any, |b| store_field(b, Memory::Argument(argument), index, bits, mask));
        }
        Values::new()
    });
    let none = b.integer_like(mask, 0);
    Held::Mask.set(b, argument, none);
}

/// Flips the bits that differ, since no one else changes those.
fn store_field(b: &mut Builder, memory: Memory, index: Value, bits: Value, mask: Value) {
    let at = memory.at(b, index);
    let old = b.load(Scalar::U32, at);
    let changed = b.binary(Binary::Xor, old, bits);
    let changed = b.and(changed, mask);
    atomic(b, Binary::Xor, at, changed);
}
