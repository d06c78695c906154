//! Unrolls a brief `while` that counts to a constant, as a search for the highest bit does. Every turn is then computed
//! with its count as a constant, and selects pick the one that the loop would end at. So lanes need no masks.

use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// The most slots of all the turns, which a loop that ends early then runs in vain.
const MOST_SLOTS: u32 = 200;

pub(super) fn unroll(function: &Function) -> Option<Function> {
    let has_any = function.body.contains(&|stmt| matches!(stmt, Stmt::While(it) if most_turns(function, it).is_some()));
    (has_any && Chooser::of(function).wants(Optimisation::Unrolled, true))
        .then(|| Unroller { r: Rewriter::new(function) }.run())
}

/// For a loop of pure operations.
fn most_turns(function: &Function, it: &While) -> Option<u32> {
    [&it.test, &it.body].iter().flat_map(|it| &it.stmts).all(|stmt| matches!(stmt, Stmt::Let(_))).then_some(())?;
    let most = MOST_SLOTS / (function.static_cost(&it.test) + function.static_cost(&it.body)).max(1);
    let at_turn = |value: Value, turn: u32| {
        let Some(n) = it.test.params.iter().position(|&param| param == value) else { return function.integer(value) };
        let step = Linear::wrapping(function, it.body.yields[n]).minus(&Linear::atom(value)).as_constant()?;
        let (count, (least, greatest)) =
            (function.integer(it.inits[n])? + step * i128::from(turn), function.ty(value).scalar.range());
        (least..=greatest).contains(&count).then_some(count)
    };
    let mut conditions = vec![it.test.yields[0]];
    while let Some(condition) = conditions.pop() {
        match function.def(condition) {
            (Op::Binary(Binary::And), both) => conditions.extend(both),
            (&Op::Compare(op @ (Compare::Lt | Compare::Le | Compare::Ne)), &[a, b]) => {
                let ends = |&turn: &u32| match (op, at_turn(a, turn).zip(at_turn(b, turn))) {
                    (_, None) => false,
                    (Compare::Lt, Some((a, b))) => a >= b,
                    (Compare::Le, Some((a, b))) => a > b,
                    (_, Some((a, b))) => a == b,
                };
                if let Some(turns) = (0..=most).find(ends) {
                    return Some(turns);
                }
            }
            _ => {}
        }
    }
    None
}

struct Unroller<'a> {
    r: Rewriter<'a>,
}

builds!(Unroller<'_>);

impl<'a> Rewrite<'a> for Unroller<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::While(it) = stmt else { return self.copy(stmt) };
        let Some(turns) = most_turns(self.r.old, it) else { return self.copy(stmt) };
        self.r.b.remark(it.kind.span, Decision::Unrolled);
        let (mut state, mut exits) = (self.r.get_all(&it.inits), Vec::new());
        for _ in 0..turns {
            let goes_on = self.region(&it.test, &state)[0];
            exits.push((goes_on, std::mem::replace(&mut state, self.region(&it.body, &[]))));
        }
        for (goes_on, earlier) in exits.into_iter().rev() {
            state =
                state.iter().zip(earlier).map(|(&later, earlier)| self.r.b.select(goes_on, later, earlier)).collect();
        }
        self.r.set_all(&it.results, &state);
    }
}
