//! Takes the first iteration out of a recurrence that treats it apart, as with `if j > 0`. What is left is straight code,
//! which can carry what it stores.

use super::rebuild;
use crate::ir::*;

/// The most slots of a body, which this doubles.
const LARGEST: u32 = 150;

pub(super) fn peel(function: &Function) -> Option<Function> {
    let find = |it| has_own_start(function, it).then_some(());
    rebuild(function, find, |this, it, ()| {
        let (start, end, inits) = (this.r.get(it.start), this.r.get(it.end), this.r.get_all(&it.inits));
        let (carried, second) = (this.iteration(it, start, &inits), this.r.b.with_constant(Binary::Add, start, 1));

        let results = this.for_each((second, end, 1), it.kind.clone(), &carried, |this, index, carried| {
            this.iteration(it, index, carried)
        });
        this.r.set_all(&it.results, &results);
    })
}

/// Whether an innermost loop that stores has a branch which goes one way at its start, and the other way after.
fn has_own_start(function: &Function, it: &For) -> bool {
    let form = |value| Linear::wrapping(function, value);
    let is_of_start = |stmt: &Stmt| {
        let Stmt::If(branch) = stmt else { return false };
        let (&Op::Compare(op), &[a, b]) = function.def(branch.condition) else { return false };
        let gap = form(b).minus(&form(a));
        let (rises, at_start) =
            (gap.coefficient(it.index()), gap.substitute(it.index(), &form(it.start)).as_constant());
        let edge = match (op, rises) {
            (Compare::Eq | Compare::Ne, 1 | -1) | (Compare::Lt, 1) | (Compare::Le, -1) => 0,
            (Compare::Lt, -1) | (Compare::Le, 1) => -rises,
            _ => return false,
        };
        function.ty(a).scalar == Scalar::I64 && at_start == Some(edge)
    };
    it.kind.construct == Construct::Sequential
        && !it.body.contains(&Stmt::is_loop)
        && it.body.contains(&Stmt::writes)
        && function.static_cost(&it.body) <= LARGEST
        && it.body.contains(&is_of_start)
}
