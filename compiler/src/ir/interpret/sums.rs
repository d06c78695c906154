//! Sums in the order that the language defines, written down directly. `schedule/order.rs` must give the same bits.

use std::ops::Range;

use super::{Failure, Machine};
use crate::ir::*;

/// The bits of each total of a loop.
type Totals = Result<Vec<u64>, Failure>;

impl Machine<'_> {
    pub(super) fn sum(&mut self, it: &For, order: Order, terms: Range<i64>) -> Totals {
        let (scalar, zeros) = (self.function.ty(it.inits[0]).scalar, self.gather(&it.inits));
        match order {
            Order::Stripes(stripes) => self.striped(it, terms, stripes.into()),
            Order::Line => {
                let ([many, few], mut totals, mut next) = (scalar.stripes(), zeros, terms.start);
                if terms.end - next >= LONG_ROUNDS * many {
                    let end = terms.end - (terms.end - next) % many;
                    totals = self.in_runs(it, order, next..end, |this, run| this.striped(it, run, many))?;
                    next = end;
                }
                if terms.end - terms.start > SHORT_LINE && terms.end - next >= few {
                    let end = terms.end - (terms.end - next) % few;
                    let part = self.striped(it, next..end, few)?;
                    (totals, next) = (self.each_pair(it, Binary::Add, &totals, &part), end);
                }
                self.iterate(it, totals, next..terms.end)
            }
            _ => self.in_runs(it, order, terms, |this, run| this.iterate(it, zeros.clone(), run)),
        }
    }

    fn each_pair(&self, it: &For, op: Binary, a: &[u64], b: &[u64]) -> Vec<u64> {
        a.iter().zip(b).map(|(&a, &b)| self.combine(op, it.inits[0], a, b)).collect()
    }

    fn striped(&mut self, it: &For, terms: Range<i64>, stripes: i64) -> Totals {
        let stripe = |first| self.iterate(it, self.gather(&it.inits), (first..terms.end).step_by(stripes as usize));
        let mut partials = (terms.start..terms.start + stripes).map(stripe).collect::<Result<Vec<_>, _>>()?;
        while partials.len() > 1 {
            let upper = partials.split_off(partials.len() / 2);
            partials =
                partials.iter().zip(&upper).map(|(low, high)| self.each_pair(it, Binary::Add, low, high)).collect();
        }
        Ok(partials.remove(0))
    }

    fn in_runs(
        &mut self,
        it: &For,
        order: Order,
        terms: Range<i64>,
        run: impl Fn(&mut Self, Range<i64>) -> Totals,
    ) -> Totals {
        let scalar = self.function.ty(it.inits[0]).scalar;
        let mut runs = terms
            .clone()
            .step_by(order.run(scalar) as usize)
            .map(|first| first..terms.end.min(first + order.run(scalar)));
        let (mut totals, mut errors) = (run(self, runs.next().expect("there is a term"))?, self.gather(&it.inits));
        for terms in runs {
            let part = run(self, terms)?;
            let [add, subtract] = [Binary::Add, Binary::Sub].map(|op| {
                let this = &*self;
                move |a: &[u64], b: &[u64]| this.each_pair(it, op, a, b)
            });
            let sums = add(&totals, &part);
            let taken = subtract(&sums, &totals);
            let lost = add(&subtract(&totals, &subtract(&sums, &taken)), &subtract(&part, &taken));
            (totals, errors) = (sums, add(&errors, &lost));
        }
        let matters = |error: u64| order != Order::Product && scalar.float(error).abs() > 0.0;
        let corrected =
            |(total, error)| if matters(error) { self.combine(Binary::Add, it.inits[0], total, error) } else { total };
        Ok(totals.into_iter().zip(errors).map(corrected).collect())
    }
}
