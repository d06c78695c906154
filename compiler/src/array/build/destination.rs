//! Spares a new array a copy, by building it in the kernel's result, and a fill, if all of it is about to be written.

use rustc_hash::FxHashMap;

use super::{Lowerer, Val};
use crate::check::tree::{self, Expr, Header, Index, Lambda, Local, Stmt, StmtKind};
use crate::ir::Value;

impl<'a> Lowerer<'a> {
    /// Finds the arrays that a lambda can build in a result of the kernel: those that every path from them returns.
    pub(super) fn find_destinations(&mut self, lambda: &'a Lambda) {
        let is_kernel = std::ptr::eq(lambda, &self.kernel.lambda);
        if !is_kernel && self.frame.destinations.is_empty() {
            return;
        }
        let mut returned: FxHashMap<Local, Vec<Local>> = FxHashMap::default();
        for stmt in lambda.body.iter().rev() {
            let defined = match &stmt.kind {
                StmtKind::Let(local, _) => std::slice::from_ref(local),
                StmtKind::Call { results, .. } => results,
                _ => &[],
            };
            for &local in defined {
                let output = returned
                    .iter()
                    .filter(|(_, values)| values.iter().all(|&value| value == local))
                    .map(|(&o, _)| o)
                    .min();
                if let Some(output) = output {
                    self.frame.destinations.insert(local, self.array(output));
                }
            }
            if let StmtKind::Let(local, Expr::Keep(source)) = stmt.kind
                && let Some(output) = self.frame.destinations.get(&local).filter(|_| !self.usage.is_reused(source))
                && lambda.body.iter().any(|s| matches!(&s.kind, StmtKind::Call { results, .. } if results == &[source]))
            {
                self.frame.destinations.insert(source, output.clone());
            }
            tree::walk(std::slice::from_ref(stmt), &mut |stmt| match stmt.kind {
                StmtKind::Store { array, value, .. } if self.results.contains(&array) => {
                    returned.entry(array).or_default().push(value)
                }
                _ => {}
            });
        }
    }

    /// Whether `rest` writes every element of an array before it reads any.
    pub(super) fn is_overwritten(&self, array: Local, shape: &[Value], rest: &'a [Stmt]) -> bool {
        let is_store =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store { array: a, value, .. } if a == array && value != array);
        let Some(first) =
            rest.iter().position(|stmt| tree::contains(std::slice::from_ref(stmt), &|stmt| touches(stmt, array)))
        else {
            return false;
        };
        // A later local may have a value in the frame too, but from an earlier run of the same statements.
        let earlier = |local: Local| self.frame.locals.get(&local).filter(|_| local < array);
        let (mut sizes, mut shapes) = (FxHashMap::default(), FxHashMap::from_iter([(array, shape)]));
        tree::walk(&rest[..=first], &mut |stmt| {
            let StmtKind::Let(local, expr) = &stmt.kind else { return };
            let shape_of = |of: &Local| shapes.get(of).copied().or_else(|| Some(&earlier(*of)?.array()?.shape[..]));
            match expr {
                Expr::Keep(of) => shapes.extend(shape_of(of).map(|shape| (*local, shape))),
                Expr::Size(of, axis) => sizes.extend(shape_of(of).map(|shape| (*local, Size::Value(shape[*axis])))),
                Expr::Constant(bits) => sizes.extend([(*local, Size::Constant(*bits))]),
                _ => {}
            }
        });
        let spans = |length: Local, axis: usize| match (sizes.get(&length), earlier(length)) {
            (Some(Size::Constant(bits)), _) => self.b.bits(shape[axis]) == Some(*bits),
            (Some(Size::Value(value)), _) => *value == shape[axis],
            (None, Some(Val::Number(value))) => value[0] == shape[axis],
            _ => false,
        };
        let writer = &rest[first..=first];
        let is_plain = !tree::contains(writer, &|stmt| {
            matches!(stmt.kind, StmtKind::Leave(..)) || (touches(stmt, array) && !is_store(stmt))
        });
        is_plain && covers(writer, array, &[], &spans)
    }
}

enum Size {
    Constant(u64),
    Value(Value),
}

/// Whether a block always stores to every element. `loops` are the index and length of each loop around it.
fn covers(block: &[Stmt], array: Local, loops: &[(Local, Local)], spans: &impl Fn(Local, usize) -> bool) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Loop(it) if let Header::Count { index, length } = it.header => {
            covers(&it.body, array, &[loops, &[(index, length)]].concat(), spans)
        }
        StmtKind::Store { array: target, indices, .. } if *target == array => {
            let mut unused = loops.to_vec();
            let is_covered = |(axis, index): (usize, &Index)| {
                let is_whole = matches!(index, Index::Slice { start: None, stop: None, step: None });
                let runs_along = |&(counter, length): &_| index.position() == Some(counter) && spans(length, axis);
                unused.iter().position(runs_along).map(|n| unused.remove(n)).is_some() || is_whole
            };
            indices.iter().filter(|index| !matches!(index, Index::NewAxis)).enumerate().all(is_covered)
                && unused.is_empty()
        }
        _ => false,
    })
}

/// Whether a statement reads or writes an array's elements, apart from what its blocks do.
fn touches(stmt: &Stmt, array: Local) -> bool {
    !matches!(stmt.kind, StmtKind::Let(_, Expr::Size(..))) && stmt.operands().contains(&array)
}
