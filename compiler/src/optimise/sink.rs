//! Moves arithmetic that only a loop's general version needs into that version.
//!
//! The builder puts every operation outside the loops that it does not depend on. A call on one short, dense row would
//! then pay for the multiples of strides and the sizes of chunks that it never uses.

use std::collections::BTreeMap;

use crate::ir::{Function, Region, Scalar, Stmt, Value};

/// It comes last, since any copy through the builder would undo it.
pub(crate) fn sink(mut function: Function) -> Function {
    let (uses, mut body) = (function.use_counts(), std::mem::take(&mut function.body));
    Sinker { function: &function, uses, depths: vec![0; function.value_count()] }.region(&mut body, 0);
    function.body = body;
    function
}

struct Sinker<'a> {
    function: &'a Function,
    uses: Vec<u32>,
    /// How many regions enclose the place that a value was moved to.
    depths: Vec<u32>,
}

impl Sinker<'_> {
    fn region(&mut self, region: &mut Region, depth: u32) {
        let is_long = |stmt: &Stmt| stmt.is_loop() || matches!(stmt, Stmt::Call { .. });
        for stmt in &mut region.stmts {
            // Of two versions, the plan and the vectoriser put the common one first.
            if let Stmt::If(it) = stmt
                && it.then.contains(&is_long)
                && it.otherwise.contains(&is_long)
            {
                self.pull_into(&mut it.otherwise, depth + 1);
            }
            stmt.regions_mut().for_each(|inner| self.region(inner, depth + 1));
        }
        region.stmts.retain(|stmt| !matches!(stmt, Stmt::Let(value) if self.depths[value.index()] > depth));
    }

    fn pull_into(&mut self, side: &mut Region, depth: u32) {
        let inside = self.function.use_counts_in(side);
        let captures = self.function.captures(side).into_iter();
        let mut wanted: BTreeMap<Value, u32> = captures.map(|value| (value, inside[value.index()])).collect();
        let mut pulled = Vec::new();
        // A value is made after its operands, so all of its users have been seen by its turn.
        while let Some((value, uses)) = wanted.pop_last() {
            let (ty, (op, args)) = (self.function.ty(value), self.function.def(value));
            let is_bookkeeping = !ty.is_vector() && matches!(ty.scalar, Scalar::I64 | Scalar::U64 | Scalar::Bool);
            if uses == self.uses[value.index()] && is_bookkeeping && op.is_lanewise() {
                pulled.push(Stmt::Let(value));
                self.depths[value.index()] = depth;
                args.iter().for_each(|&arg| *wanted.entry(arg).or_default() += 1);
            }
        }
        side.stmts.splice(..0, pulled.into_iter().rev());
    }
}
