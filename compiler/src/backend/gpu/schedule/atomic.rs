//! Stores that accumulate, as those of a histogram do. They are exact, so their order makes no difference.
//!
//! A workgroup gathers its updates of an array's first words in *bins* of its own, and passes each bin on once.

use super::super::memory::{BIN_WORDS, Memory, to_words, word_count};
use super::access::Element;
use super::{Place, Scheduler, Survey};
use crate::array::nest::{Touch, touches};
use crate::ir::*;

#[derive(Clone, Copy)]
pub(super) struct Bins {
    /// The old array, and the index of its first word.
    array: Value,
    first: Value,
}

impl Survey<'_> {
    /// The first update of an array that a loop touches in no other way. Any other access would miss what the bins hold.
    fn binned<'f>(&self, it: &'f For) -> Option<(Touch<'f>, Binary)> {
        let all = touches(&it.body.stmts);
        let is_alone = |&(update, op): &(Touch<'_>, Binary)| {
            let mut same = all.iter().filter(|other| self.arrays(other.at.base).contains(&update.at.base));
            same.all(|other| other.at.accumulates == Some(op))
        };
        all.iter().filter_map(|&touch| Some((touch, touch.at.accumulates?))).find(is_alone)
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Gives bins to one of the arrays that a loop accumulates into.
    pub(super) fn with_bins(&mut self, it: &'a For, build: impl FnOnce(&mut Self)) {
        let Some((touch, op)) = self.survey.binned(it) else { return build(self) };
        let (array, scalar, zero) = (touch.at.base, self.r.old.ty(touch.value).scalar, self.r.b.int(0));
        let origin = self.element(array, zero, scalar);
        if origin.memory == Memory::Locals {
            return build(self);
        }
        self.interface.has_bins = true;
        let identity = self.r.b.constant(scalar, op.identity(scalar));
        let identity = to_words(&mut self.r.b, identity);
        self.each_bin(it, &origin, scalar, |this, bin, _| {
            for (&word, n) in identity.iter().zip(0..) {
                let at = bin.word(&mut this.r.b, n);
                this.r.b.store(word, at);
            }
        });
        self.wait(Intrinsic::Barrier);
        self.bins = Some(Bins { array, first: origin.index });
        build(self);
        self.bins = None;
        self.wait(Intrinsic::Barrier);
        self.each_bin(it, &origin, scalar, |this, bin, element| {
            let (b, mut words) = (&mut this.r.b, Values::new());
            let mut is_used = b.bool(false);
            for (&unused, n) in identity.iter().zip(0..) {
                let at = bin.word(b, n);
                words.push(b.load(Scalar::U32, at));
                let differs = b.compare(Compare::Ne, words[n as usize], unused);
                is_used = b.or(is_used, differs);
            }
            b.only_if(is_used, |b| update(b, op, &element, &words));
        });
        self.wait(Intrinsic::StorageBarrier);
    }

    /// Shares out the bins, each with the element that it stands for.
    fn each_bin(
        &mut self,
        it: &For,
        origin: &Element,
        scalar: Scalar,
        visit: impl FnOnce(&mut Self, Element, Element),
    ) {
        let (Place { lane, lanes, .. }, b) = (self.place, &mut self.r.b);
        let [first, stride] = [lane, lanes].map(|count| b.with_constant(Binary::Mul, count, word_count(scalar)));
        let test = |this: &mut Self, bin: &[Value]| this.r.b.compare_to(Compare::Lt, bin[0], BIN_WORDS);
        self.while_loop(it.kind.span, &[first], test, |this, bin| {
            let element = Element { index: this.r.b.add(origin.index, bin[0]), ..*origin };
            visit(this, Element { memory: Memory::Bins, index: bin[0], ..*origin }, element);
            [this.r.b.add(bin[0], stride)][..].into()
        });
    }

    pub(super) fn accumulate(&mut self, op: Binary, array: Value, element: Element, term: Value) {
        let (bins, b) = (self.bins.filter(|bins| bins.array == array), &mut self.r.b);
        let words = to_words(b, term);
        let Some(Bins { first, .. }) = bins else { return update(b, op, &element, &words) };
        let bin = Element { memory: Memory::Bins, index: b.sub(element.index, first), ..element };
        let has_bin = b.compare_to(Compare::Lt, bin.index, BIN_WORDS);
        b.either(has_bin, false, |b, has_bin| {
            update(b, op, if has_bin { &bin } else { &element }, &words);
            Values::new()
        });
    }
}

/// The words of a long integer are updated one by one. Whoever makes the low word wrap adds the carry.
fn update(b: &mut Builder, op: Binary, element: &Element, words: &[Value]) {
    let (low, high) = (element.word(b, 0), element.word(b, 1));
    let old = atomic(b, op, low, words[0]);
    let Some(&term) = words.get(1) else { return };
    if op != Binary::Add {
        atomic(b, op, high, term);
        return;
    }
    let sum = b.add(old, words[0]);
    let wrapped = b.compare(Compare::Lt, sum, old);
    let carry = b.convert(wrapped, Scalar::U32);
    let term = b.add(term, carry);
    let matters = b.compare_to(Compare::Ne, term, 0);
    b.rarely(matters, |b| _ = atomic(b, op, high, term));
}

/// Gives the word that was there.
pub(super) fn atomic(b: &mut Builder, op: Binary, at: Access, word: Value) -> Value {
    let word = b.convert(word, Scalar::I64);
    b.call(Scalar::U32, Callee::Shader(Intrinsic::Atomic(op)), &[at.base, at.offset, word])
}
