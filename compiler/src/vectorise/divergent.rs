//! Branches and loops on which lanes disagree. Each side, or each iteration, runs under a mask.

use super::widen::{Form, Widener};
use crate::ir::*;

/// A side of a branch that costs no more than this runs without asking whether any lane needs it.
const UNGUARDED_COST: u32 = 12;

impl<'a> Widener<'_, 'a> {
    pub(super) fn divergent_if(&mut self, it: &'a If) -> Values {
        let function = self.r.old;
        let condition = self.vector(it.condition);
        let is_small = |region: &Region| {
            region.stmts.iter().all(|stmt| matches!(stmt, Stmt::Let(_)))
                && function.static_cost(region) <= UNGUARDED_COST
        };
        // A small side goes first, so that the blend is part of what is skipped.
        let mut sides = [(true, &it.then), (false, &it.otherwise)];
        sides.sort_by_key(|(_, region)| !is_small(region));
        let mut results: Option<Values> = None;
        for (taken, region) in sides {
            let chosen = if taken { condition } else { self.r.b.not(condition) };
            let mask = self.within(chosen);
            let is_needed = if is_small(region) { self.r.b.bool(true) } else { self.r.b.any(mask) };
            let blank = |&result: &Value| self.r.b.constant(function.ty(result).scalar.by(self.lanes), 0);
            let before = results.clone().unwrap_or_else(|| it.results.iter().map(blank).collect());
            let is_rare = sides[0].1.stmts.is_empty() && !region.contains(&Stmt::has_effect);
            results = Some(self.either(is_needed, is_rare, |this, runs| {
                if !runs {
                    return before.clone();
                }
                let values = this.under(mask, |this| this.side(it, taken));
                let blend = |(new, &old)| if results.is_some() { this.r.b.select(chosen, new, old) } else { new };
                values.into_iter().zip(&before).map(blend).collect()
            }));
        }
        results.unwrap_or_default()
    }

    pub(super) fn divergent_for(&mut self, it: &'a For) -> Values {
        let inits = [&[it.start], &it.inits[..]].concat();
        let parts =
            Divergent { kind: it.kind.span.into(), inits: &inits, params: &it.body.params, results: &it.results };
        let test = |this: &mut Self| {
            let (index, end) = (this.vector(it.index()), this.vector(it.end));
            (this.r.b.bool(true), this.r.b.compare(Compare::Lt, index, end))
        };
        self.divergent_loop(parts, test, |this| {
            this.statements(&it.body);
            let index = this.merged(&[it.index()], &[it.index()])[0];
            [&[this.r.b.with_constant(Binary::Add, index, it.step)], &this.merged(&it.body.yields, it.carried())[..]]
                .concat()
                .into()
        })
    }

    pub(super) fn divergent_while(&mut self, it: &'a While) -> Values {
        let function = self.r.old;
        let parts = Divergent { kind: it.kind, inits: &it.inits, params: &it.test.params, results: &it.results };
        let test = |this: &mut Self| {
            this.statements(&it.test);
            let (mut uniform, mut varying) = (this.r.b.bool(true), this.r.b.constant(Scalar::Bool.by(this.lanes), 1));
            let (mut pending, mut budget) = (vec![it.test.yields[0]], 8);
            while let Some(condition) = pending.pop() {
                match (this.form(condition), function.def(condition)) {
                    (Form::Uniform(condition), _) => uniform = this.r.b.and(uniform, condition),
                    (_, (Op::Binary(Binary::And), both)) if budget > 0 => pending.extend(both),
                    _ => {
                        let condition = this.vector(condition);
                        varying = this.r.b.and(varying, condition);
                    }
                }
                budget -= 1;
            }
            (uniform, varying)
        };
        self.divergent_loop(parts, test, |this| {
            this.statements(&it.body);
            this.merged(&it.body.yields, &it.test.params)
        })
    }

    /// Loops while any lane goes on. `test` gives a uniform and a varying condition, which must both hold. A lane that
    /// has left goes on computing, to no effect; only the values that are wanted afterwards are held still.
    fn divergent_loop(
        &mut self,
        parts: Divergent<'_>,
        test: impl FnOnce(&mut Self) -> (Value, Value),
        body: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let count = parts.params.len();
        let first_result = count - parts.results.len();
        let wanted: Vec<usize> =
            (first_result..count).filter(|&n| self.uses[parts.results[n - first_result].index()] > 0).collect();
        // A wanted value that is uniform in the loop stays so, and has a varying copy beside it.
        let copied: Vec<usize> =
            wanted.iter().copied().filter(|&n| !self.widened.divergence.varies(parts.params[n])).collect();
        let mut inits = self.merged(parts.inits, parts.params);
        inits.extend(copied.iter().map(|&n| self.vector(parts.inits[n])).collect::<Values>());
        inits.push(self.mask.unwrap_or_else(|| self.r.b.constant(Scalar::Bool.by(self.lanes), 1)));
        let active = std::cell::Cell::new(None);
        let test = |this: &mut Self, state: &[Value]| {
            this.bind(parts.params, state);
            let (uniform, varying) = this.under(state[state.len() - 1], test);
            let going_on = this.r.b.and(state[state.len() - 1], varying);
            active.set(Some(going_on));
            let any = this.r.b.any(going_on);
            this.r.b.and(uniform, any)
        };
        let mut results = self.while_loop(parts.kind, &inits, test, |this, state| {
            let active = active.get().expect("the test comes first");
            let mut next = this.under(active, body);
            for &n in &wanted {
                match copied.iter().position(|&copy| copy == n) {
                    None => next[n] = this.r.b.select(active, next[n], state[n]),
                    Some(copy) => {
                        let (b, kept) = (&mut this.r.b, state[count + copy]);
                        // An active lane's copy equals the value, so a counter needs no broadcast.
                        let value = match b.def(next[n]) {
                            (Op::Binary(Binary::Add), &[old, step]) if old == state[n] && b.bits(step).is_some() => {
                                let step = b.splat(step, this.lanes);
                                b.add(kept, step)
                            }
                            _ => b.splat(next[n], this.lanes),
                        };
                        next.push(b.select(active, value, kept));
                    }
                }
            }
            next.push(active);
            next
        });
        for (copy, &n) in copied.iter().enumerate() {
            results[n] = results[count + copy];
        }
        results[first_result..count].into()
    }
}

/// What `for` and `while` loops have in common. The results are those of the last parameters.
struct Divergent<'p> {
    kind: WhileKind,
    inits: &'p [Value],
    params: &'p [Value],
    results: &'p [Value],
}
