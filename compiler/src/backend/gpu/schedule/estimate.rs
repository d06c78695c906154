//! How much work some statements are at one position, as formulas of the call's sizes. The unit is the slot of
//! `ir/cost.rs`.

use std::collections::BTreeMap;

use kernelrt::spec::Formula;

use super::bounds::Bound;
use super::{LANES, Survey};
use crate::ir::*;

/// The slots that an invocation loses at a barrier.
const BARRIER: i64 = 32;
/// With few positions, a shared loop whose length depends on the data is taken to be this long.
const LONG_LOOP: i64 = 1 << 14;

/// A polynomial in lengths, so that many loops over the same dimensions make a short formula.
#[derive(Clone, Default)]
pub(in super::super) struct Count(BTreeMap<Vec<Formula>, i64>);

impl Count {
    pub fn of(length: impl Into<Formula>) -> Count {
        let length = length.into();
        Count([length.constant().map_or((vec![length], 1), |constant| (vec![], constant))].into())
    }

    pub fn plus(self, other: Count) -> Count {
        self.merged(other, i64::saturating_add)
    }

    /// At least the greater of two.
    pub fn or(self, other: Count) -> Count {
        self.merged(other, i64::max)
    }

    pub fn times(&self, other: &Count) -> Count {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        pairs.fold(Count::default(), |sum, (a, b)| {
            let mut lengths = [&a.0[..], b.0].concat();
            lengths.sort();
            sum.plus(Count([(lengths, a.1.saturating_mul(*b.1))].into()))
        })
    }

    pub fn formula(&self) -> Formula {
        let term = |(lengths, &scale): (&Vec<Formula>, &i64)| {
            lengths.iter().fold(Formula::from(scale.min(1 << 53)), |product, length| product * length.clone())
        };
        self.0.iter().map(term).fold(0.into(), |sum, term| sum + term)
    }

    fn merged(mut self, other: Count, merge: fn(i64, i64) -> i64) -> Count {
        for (lengths, scale) in other.0 {
            let own = self.0.entry(lengths).or_default();
            *own = merge(*own, scale);
        }
        self
    }
}

/// What a loop counts as if the data decides its length.
#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// One turn, so that no call is refused on a guess.
    Least,
    /// For a loop that no other is around.
    Outermost,
    Inner,
}

impl Survey<'_> {
    /// The slots of all invocations together.
    pub fn work(&self, stmts: &[Stmt]) -> Count {
        self.slots(stmts, Guess::Outermost)
    }

    /// The slots that the statements are sure to take one invocation.
    pub fn steps_alone(&self, stmts: &[Stmt]) -> Count {
        self.slots(stmts, Guess::Least)
    }

    /// The slots that they are sure to take the busiest invocation of a workgroup.
    pub fn steps_together(&self, stmts: &[Stmt]) -> Count {
        self.span(stmts).plus(Count::of(self.steps_alone(stmts).formula() / i64::from(LANES)))
    }

    /// The same for a team of any size.
    pub fn span(&self, stmts: &[Stmt]) -> Count {
        let of = |stmt: &Stmt| match stmt {
            Stmt::For(it) if self.is_shared(stmt) => {
                let nest = self.nest(it);
                let item = &nest[nest.len() - 1].body.stmts;
                let item =
                    if self.inner_row(&nest).is_some() { self.steps_together(item) } else { self.steps_alone(item) };
                item.plus(Count::of(BARRIER))
            }
            _ if self.has_shared(stmt) => self.of_regions(stmt, Guess::Least, |inner| self.span(inner)),
            _ => self.steps_alone(std::slice::from_ref(stmt)),
        };
        stmts.iter().map(of).fold(Count::default(), Count::plus)
    }

    /// How many invocations the widest shared loop has work for.
    pub fn width(&self, stmts: &[Stmt]) -> Count {
        let of = |stmt: &Stmt| match stmt {
            Stmt::For(it) if self.is_shared(stmt) => {
                let nest = self.nest(it);
                let items = self.items(stmt, &nest, Guess::Outermost);
                let row =
                    self.inner_row(&nest).filter(|row| row.is_adjacent).and_then(|row| self.bounds.exact(row.end));
                row.map_or(items.clone(), |row| items.times(&Count::of(row)))
            }
            _ => stmt.regions().map(|inner| self.width(&inner.stmts)).fold(Count::default(), Count::or),
        };
        stmts.iter().map(of).fold(Count::default(), Count::or)
    }

    fn items(&self, outermost: &Stmt, nest: &[&For], guess: Guess) -> Count {
        let mut items = Count::of(1);
        outermost.walk(&mut |stmt| match stmt {
            Stmt::For(it) if nest.iter().any(|own| std::ptr::eq(*own, it)) => {
                items = items.times(&self.turns(stmt, if std::ptr::eq(stmt, outermost) { guess } else { Guess::Inner }))
            }
            _ => {}
        });
        items
    }

    fn slots(&self, stmts: &[Stmt], guess: Guess) -> Count {
        let (mut own, mut total) = (0, Count::default());
        for stmt in stmts.iter().filter(|stmt| !stmt.is_slow_path()) {
            own += i64::from(self.function.cost(stmt));
            let within = if stmt.is_loop() && guess == Guess::Outermost { Guess::Inner } else { guess };
            if stmt.regions().next().is_some() {
                total = total.plus(self.of_regions(stmt, guess, |inner| self.slots(inner, within)));
            }
        }
        total.plus(Count::of(own))
    }

    fn of_regions(&self, stmt: &Stmt, guess: Guess, count: impl Fn(&[Stmt]) -> Count) -> Count {
        let counts = stmt.regions().map(|inner| count(&inner.stmts));
        match stmt.is_loop() {
            true => counts.fold(Count::default(), Count::plus).times(&self.turns(stmt, guess)),
            false => counts.fold(Count::default(), Count::or),
        }
    }

    fn turns(&self, stmt: &Stmt, guess: Guess) -> Count {
        Count::of(match (self.bounds.turns(stmt), guess) {
            (Some(Bound { most, is_loose: false }), _) => most,
            (_, Guess::Least) => 1.into(),
            // Each position may have its own part of a long array.
            (Some(Bound { most, .. }), Guess::Outermost) => most / Formula::positions(),
            (None, Guess::Outermost) if self.is_shared(stmt) => {
                Formula::from(LONG_LOOP) / Formula::positions() / Formula::positions()
            }
            _ => i64::from(TYPICAL_LENGTH / 2).into(),
        })
    }
}
