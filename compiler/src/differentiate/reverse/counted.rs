//! Makes a `for` of each `while` that is gone through backwards or has tapes, by counting its turns beforehand.

use super::rehearse::{self, Measures};
use super::{Survey, as_region};
use crate::ir::*;

pub(super) fn count(survey: &Survey<'_>) -> Option<Function> {
    let r = Rewriter::new(survey.function);
    (!survey.tapes.uncounted.is_empty()).then(|| Counter { r, survey, measures: Measures::default() }.run())
}

struct Counter<'a> {
    r: Rewriter<'a>,
    survey: &'a Survey<'a>,
    measures: Measures,
}

builds!(Counter<'_>);

impl<'a> Rewrite<'a> for Counter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Survey { function, level, ref tapes, .. } = *self.survey;
        let is_uncounted = |stmt: &Stmt| tapes.uncounted.contains(&std::ptr::from_ref(stmt));
        if let Some(region) = as_region(function, level, stmt) {
            // One that writes cannot simply be run twice where it stands.
            let is_wanted = |stmt: &Stmt| is_uncounted(stmt) && stmt.contains(&Stmt::writes);
            self.measures = rehearse::measure(&mut self.r, level, region, is_wanted);
        }
        let it = match stmt {
            Stmt::While(it) if is_uncounted(stmt) => it,
            _ => return self.copy(stmt),
        };
        let most = self.measures.get(&std::ptr::from_ref(stmt)).copied();
        let tests = most.unwrap_or_else(|| rehearse::count_tests(&mut self.r, level, stmt));
        let (range, mut inits) = ((self.r.b.int(0), tests, 1), self.r.get_all(&it.inits));
        inits.push(self.r.b.bool(true));
        let mut results = self.for_each(range, LoopKind::sequential(it.kind.span), &inits, |this, _, state| {
            let (&goes_on, carried) = state.split_last().expect("the flag is last");
            let goes_on = if most.is_some() { goes_on } else { this.r.b.bool(true) };
            this.when(goes_on, state, |this| {
                let condition = this.region(&it.test, carried)[0];
                let mut next = this.when(condition, carried, |this| this.region(&it.body, &[]));
                next.push(condition);
                next
            })
        });
        if let (Some(goes_on), Some(_)) = (results.pop(), most) {
            let has_ended = self.r.b.not(goes_on);
            rehearse::require_as_measured(&mut self.r.b, has_ended);
        }
        self.r.set_all(&it.results, &results);
    }
}
