//! Finds what a team needs to know to share a scan: how each running total gathers its terms.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// How many operations lie at most between a total and its next value.
const DEPTH: u32 = 8;

/// A loop in which each carried value only gathers terms that depend on none of them. So any range of it can be run
/// from the identities, and its totals be combined with those of the ranges before.
pub(super) struct Running {
    pub combine: Vec<Binary>,
    /// The totals that the first iteration replaces by its term.
    pub restarts: Vec<bool>,
    /// Whatever is computed from a total.
    pub dependent: FxHashSet<Value>,
}

impl Running {
    pub fn of(function: &Function, it: &For, uses: &[u32]) -> Option<Running> {
        let (mut dependent, mut branches) = (FxHashSet::from_iter(it.carried().iter().copied()), FxHashMap::default());
        let mut is_plain = it.step == 1 && !it.inits.is_empty();
        it.body.walk(&mut |stmt| {
            if function.inputs(stmt).iter().any(|input| dependent.contains(input)) {
                dependent.extend(stmt.results());
                stmt.regions().for_each(|region| dependent.extend(&region.params));
            }
            is_plain &= !matches!(stmt, Stmt::Local(_) | Stmt::Scratch { .. } | Stmt::Call { .. });
            if let Stmt::If(branch) = stmt {
                branches.extend(branch.results.iter().enumerate().map(|(n, &result)| (result, (branch, n))));
            }
        });
        let (mut combine, mut restarts) = (Vec::new(), Vec::new());
        for (&total, &next) in it.carried().iter().zip(&it.body.yields) {
            let mut chain = Chain { function, total, dependent: &dependent, branches: &branches, op: None };
            let later = match function.def(next) {
                (Op::Select, &[test, later, first]) if !dependent.contains(&first) && uses[total.index()] == 1 => {
                    (function.def(test) == (&Op::Compare(Compare::Lt), &[it.start, it.index()][..])).then_some(later)
                }
                _ => None,
            };
            let op = chain.gathers(later.unwrap_or(next), DEPTH).then_some(chain.op)??;
            is_plain &= op == Binary::Add || op.is_exact_on(function.ty(total).scalar);
            combine.push(op);
            restarts.push(later.is_some());
        }
        is_plain.then_some(Running { combine, restarts, dependent })
    }
}

struct Chain<'a> {
    function: &'a Function,
    total: Value,
    dependent: &'a FxHashSet<Value>,
    /// The branch that gives each value, and which of its results that is.
    branches: &'a FxHashMap<Value, (&'a If, usize)>,
    op: Option<Binary>,
}

impl Chain<'_> {
    /// Whether a value is the total with some terms.
    fn gathers(&mut self, value: Value, depth: u32) -> bool {
        let (Some(depth), dependent) = (depth.checked_sub(1), self.dependent) else { return false };
        let either = |this: &mut Self, test, sides: [Value; 2]| {
            !dependent.contains(&test) && sides.into_iter().all(|side| this.gathers(side, depth))
        };
        match self.function.def(value) {
            _ if value == self.total => true,
            (Op::Select, &[test, then, otherwise]) => either(self, test, [then, otherwise]),
            (&Op::Binary(op), &[a, b]) => {
                let (rest, op) = match [a, b].map(|operand| dependent.contains(&operand)) {
                    [true, false] => (a, if op == Binary::Sub { Binary::Add } else { op }),
                    [false, true] => (b, op),
                    _ => return false,
                };
                *self.op.get_or_insert(op) == op && self.gathers(rest, depth)
            }
            _ if let Some(&(it, n)) = self.branches.get(&value) => {
                either(self, it.condition, [it.then.yields[n], it.otherwise.yields[n]])
            }
            _ => false,
        }
    }
}
