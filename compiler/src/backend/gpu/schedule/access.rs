//! Loads and stores of elements at byte offsets, as loads and stores of words.

use super::super::memory::{Memory, from_words, to_words, word_count};
use super::Scheduler;
use crate::ir::*;

/// How far an offset is searched for the factor that it is divided by.
const FACTOR_DEPTH: u32 = 8;

/// Where an element is.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub memory: Memory,
    /// Of its first word.
    pub index: Value,
    /// From one of its words to the next.
    pub pitch: Value,
    /// Its lowest bit, if it shares a word.
    pub shift: Option<Value>,
}

/// A value on its way to an element of an old array.
#[derive(Clone, Copy)]
pub(super) struct Store {
    value: Value,
    element: Element,
    array: Value,
    accumulates: Option<Binary>,
}

impl<'a> Scheduler<'a, '_, '_> {
    /// What stands for an array's address. Names that may be several arrays hold one of these.
    pub(super) fn tag(&mut self, array: Value) -> Value {
        self.r.b.int(array.index() as i64 + 1)
    }

    pub(super) fn load(&mut self, value: Value, at: &Access) {
        let scalar = self.r.old.ty(value).scalar;
        let loaded = self.in_any(self.survey.arrays(at.base), at, scalar, &|this, element| {
            let (word, b) = (this.interface.word(element.memory), &mut this.r.b);
            let load = |n| {
                let place = element.word(b, n);
                let loaded = b.load(word, Access { frozen: at.frozen, ..place });
                let bits = b.bitcast(loaded, Scalar::U32);
                element.shift.map_or(bits, |shift| b.binary(Binary::Shr, bits, shift))
            };
            let words: Values = (0..word_count(scalar)).map(load).collect();
            [from_words(b, &words, scalar)][..].into()
        });
        // Only a path that never runs reads from a name that stands for no array yet.
        let loaded = loaded.first().copied().unwrap_or_else(|| self.r.b.constant(scalar, 0));
        self.r.set(value, loaded);
    }

    pub(super) fn store(&mut self, value: Value, at: &Access) {
        let (scalar, value) = (self.r.old.ty(value).scalar, self.r.get(value));
        let mut arrays = self.survey.arrays(at.base).to_vec();
        arrays.retain(|&array| match *self.r.old.def(array).0 {
            Op::Argument(n) => self.interface.is_written(n.into()),
            Op::Table(_) => false,
            _ => true,
        });
        self.in_any(&arrays, at, scalar, &|this, element| {
            this.put(Store { value, element, array: at.base, accumulates: at.accumulates });
            Values::new()
        });
    }

    pub(super) fn put(&mut self, store @ Store { value, element, array, accumulates }: Store) {
        match (&mut self.postponed, accumulates, element.shift) {
            (Some(postponed), ..) => postponed.push(store),
            (_, Some(op), _) => self.accumulate(op, array, element, value),
            (_, _, Some(shift)) => self.store_packed(element, shift, value),
            _ => {
                let (word, b) = (self.interface.word(element.memory), &mut self.r.b);
                for (bits, n) in to_words(b, value).into_iter().zip(0..) {
                    let (stored, place) = (b.bitcast(bits, word), element.word(b, n));
                    b.store(stored, place);
                }
            }
        }
    }

    /// Visits an element of whichever of some arrays an access stands for.
    fn in_any(
        &mut self,
        arrays: &[Value],
        at: &Access,
        scalar: Scalar,
        visit: &dyn Fn(&mut Self, Element) -> Values,
    ) -> Values {
        let Some((&array, others)) = arrays.split_first() else { return Values::new() };
        let (base, tag) = (self.r.get(at.base), self.tag(array));
        let is_this = if others.is_empty() { self.r.b.bool(true) } else { self.r.b.compare(Compare::Eq, base, tag) };
        self.either(is_this, false, |this, is_this| match is_this {
            true => {
                if let &Op::Argument(n) = this.r.old.def(array).0 {
                    this.note_access(n.into(), at);
                }
                let offset = this.r.get(at.offset);
                let offset = this.r.b.with_constant(Binary::Add, offset, at.displacement);
                let element = this.element(array, offset, scalar);
                visit(this, element)
            }
            false => this.in_any(others, at, scalar, visit),
        })
    }

    /// The element of an old array at an offset in bytes.
    pub(super) fn element(&mut self, array: Value, offset: Value, scalar: Scalar) -> Element {
        let (unit, one) = (scalar.size().min(4), self.word(1));
        let b = &mut self.r.b;
        let units = match divide_exactly(b, offset, unit.into(), FACTOR_DEPTH) {
            Some(units) => b.convert(units, Scalar::U32),
            None => {
                let bytes = b.convert(offset, Scalar::I32);
                let units = b.with_constant(Binary::Shr, bytes, unit.ilog2());
                b.convert(units, Scalar::U32)
            }
        };
        let (memory, units) = match self.r.old.def(array).0 {
            &Op::Argument(n) => {
                let n = usize::from(n);
                let origin =
                    b.with_constant(Binary::Mul, self.origins[n], self.interface.dtypes[n].size() as u32 / unit);
                (Memory::Argument(n), b.add(origin, units))
            }
            Op::Table(bytes) => {
                (Memory::Constants, b.with_constant(Binary::Add, units, self.interface.table(bytes) as u32 / unit))
            }
            _ => {
                let block = self.blocks[&array];
                let distance = b.mul(units, block.pitch);
                let index = b.add(block.origin, distance);
                return Element { memory: self.locals, index, pitch: block.pitch, shift: None };
            }
        };
        let shift = (unit < 4).then(|| {
            let within = b.with_constant(Binary::And, units, 4 / unit - 1);
            b.with_constant(Binary::Mul, within, 8 * unit)
        });
        Element { memory, index: b.with_constant(Binary::Shr, units, (4 / unit).ilog2()), pitch: one, shift }
    }
}

impl Element {
    pub fn word(&self, b: &mut Builder, n: u32) -> Access {
        let distance = b.with_constant(Binary::Mul, self.pitch, n);
        let index = b.add(self.index, distance);
        self.memory.at(b, index)
    }
}

/// An offset divided by a power of two, if that is plainly a factor of it.
fn divide_exactly(b: &mut Builder, value: Value, divisor: i128, depth: u32) -> Option<Value> {
    if let Some(constant) = b.integer(value) {
        return (constant % divisor == 0).then(|| b.integer_like(value, constant / divisor));
    }
    let part = |b: &mut Builder, value| divide_exactly(b, value, divisor, depth.checked_sub(1)?);
    match b.def(value) {
        _ if divisor == 1 => Some(value),
        (&Op::Binary(op @ (Binary::Add | Binary::Sub)), &[x, y]) => {
            let (x, y) = (part(b, x)?, part(b, y)?);
            Some(b.binary(op, x, y))
        }
        (Op::Binary(Binary::Mul), &[x, y]) => {
            let (x, y) = part(b, y).map(|y| (x, y)).or_else(|| Some((part(b, x)?, y)))?;
            Some(b.mul(x, y))
        }
        _ => None,
    }
}
