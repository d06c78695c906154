//! Lets a host bind the arguments in parts along one core dimension, so that a core may exceed a binding.
//!
//! Each pass is then dispatched once for each part. A loop over that dimension runs only the part's *window* of it, and
//! any other runs with the first part. A dimension can be cut if every access along it is at the index of such a loop.

use super::super::memory::Dispatch;
use super::{Scheduler, size};
use crate::ir::*;

#[derive(Default)]
pub(super) struct Cuts {
    /// The loops of this pass that have a window: the index of each, and its dimension.
    windows: Vec<(Value, usize)>,
    /// The dimensions that some pass goes along, and those that something reaches in another way.
    followed: Vec<usize>,
    crossed: Vec<usize>,
}

impl Cuts {
    pub fn possible(mut self) -> Vec<usize> {
        self.followed.retain(|dimension| !self.crossed.contains(dimension));
        self.followed.sort();
        self.followed.dedup();
        self.followed
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// What `build` gives for this part of a nest, or `defaults` if another part does all of it.
    pub(super) fn in_window(
        &mut self,
        it: &'a For,
        defaults: &[Value],
        build: impl FnMut(&mut Self) -> Values,
    ) -> Values {
        let (function, part) = (self.r.old, self.dispatch(Dispatch::Part));
        let mut runs = self.r.b.compare_to(Compare::Eq, part, 0);
        for inner in self.survey.nest(it).into_iter().filter(|inner| function.bits(inner.start) == Some(0)) {
            let &Op::Dimension(slot @ 1..) = function.def(inner.end).0 else { continue };
            let dimension = usize::from(slot) - 1;
            if self.cuts.windows.iter().all(|window| window.1 != dimension) {
                self.cuts.windows.push((inner.index(), dimension));
                self.cuts.followed.push(dimension);
                let is_cut = self.is_cut(dimension);
                runs = self.r.b.or(runs, is_cut);
            }
        }
        let results = self.when(runs, defaults, build);
        self.cuts.windows.clear();
        results
    }

    /// The iterations of a loop that this dispatch runs.
    pub(super) fn range(&mut self, it: &For) -> [Value; 2] {
        let whole = [it.start, it.end].map(|bound| self.r.get(bound));
        let Some(&(_, dimension)) = self.cuts.windows.iter().find(|window| window.0 == it.index()) else {
            return whole;
        };
        let is_cut = self.is_cut(dimension);
        [(Dispatch::Start, whole[0]), (Dispatch::End, whole[1])].map(|(word, whole)| {
            let (word, b) = (self.dispatch(word), &mut self.r.b);
            let own = size(b, word);
            b.select(is_cut, own, whole)
        })
    }

    /// Whether the arguments are bound in one part.
    pub(super) fn is_whole(&mut self) -> Value {
        let cut = self.dispatch(Dispatch::Cut);
        self.r.b.compare_to(Compare::Eq, cut, 0)
    }

    /// Code that only runs if they are, and so keeps no dimension from being cut.
    pub(super) fn only_whole<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let crossed = self.cuts.crossed.len();
        let result = build(self);
        self.cuts.crossed.truncate(crossed);
        result
    }

    fn is_cut(&mut self, dimension: usize) -> Value {
        let cut = self.dispatch(Dispatch::Cut);
        self.r.b.compare_to(Compare::Eq, cut, dimension as i64 + 1)
    }

    /// Notes which dimensions of an argument an access keeps from being cut.
    pub(super) fn note_access(&mut self, argument: usize, at: &Access) {
        let (function, arguments) = (self.r.old, &self.interface.signature.arguments);
        let step_of = |value: Value| if let &Op::Step { slot, .. } = function.def(value).0 { Some(slot) } else { None };
        // Each term is a step, perhaps times an index.
        let term = |(atom, scale): (Value, i128)| match function.def(atom) {
            (Op::Binary(Binary::Mul), &[a, b]) => {
                let (slot, index) = step_of(a).map(|slot| (slot, b)).or_else(|| Some((step_of(b)?, a)))?;
                Some((usize::from(slot), Some(index).filter(|_| scale == 1)))
            }
            _ => Some((step_of(atom)?.into(), None)),
        };
        let terms: Option<Vec<_>> = Linear::wrapping(function, at.offset).terms.into_iter().map(term).collect();
        let first = arguments.len() + arguments[..argument].iter().map(|earlier| earlier.core.len()).sum::<usize>();
        for (slot, &dimension) in (first..).zip(&arguments[argument].core) {
            let along = Vec::from_iter(terms.iter().flatten().filter(|term| term.0 == slot));
            if !matches!(along[..], [&(_, Some(index))] if self.cuts.windows.contains(&(index, dimension))) {
                self.cuts.crossed.push(dimension);
            }
        }
    }
}
