//! What the typed program does later with a value, which decides how to keep it now.

use rustc_hash::FxHashMap;

use super::{Lowerer, Val};
use crate::check::tree::{self, Exit, Expr, Header, Index, Lambda, Local, Stmt, StmtKind};
use crate::ir::Value;

#[derive(Default)]
pub(super) struct Usage {
    /// How often each local's elements are read. A read in a loop or a comprehension counts twice.
    reads: FxHashMap<Local, u32>,
    /// The lambdas that are counted in `reads`.
    seen: rustc_hash::FxHashSet<*const Lambda>,
    always_leaves: FxHashMap<*const Stmt, bool>,
}

impl Usage {
    pub fn of(kernel: &tree::Kernel) -> Usage {
        let mut usage = Usage::default();
        usage.count_lambda(&kernel.lambda);
        usage
    }

    pub fn is_reused(&self, local: Local) -> bool {
        self.reads.get(&local).is_some_and(|&reads| reads > 1)
    }

    fn count_lambda(&mut self, lambda: &Lambda) {
        if self.seen.insert(lambda) {
            self.count(&lambda.body, Local(0));
            lambda.results.iter().for_each(|&result| *self.reads.entry(result).or_default() += 1);
        }
    }

    /// Counts the reads in a block. Locals before `loop_start` come from outside the loop that it is in.
    fn count(&mut self, block: &[Stmt], loop_start: Local) {
        for stmt in block {
            let mut operands = stmt.operands();
            match &stmt.kind {
                StmtKind::Let(_, Expr::Size(..)) => operands.clear(),
                StmtKind::Let(_, Expr::Generate { item: lambda, .. } | Expr::Reduce { term: lambda, .. }) => {
                    // An array that is only read at the lambda's own indices has each element read once.
                    operands.retain(|local| !lambda.captures.contains(local));
                    self.count_captures(lambda, loop_start);
                }
                StmtKind::Call { callee, .. } => self.count_lambda(callee),
                _ => {}
            }
            for local in operands {
                *self.reads.entry(local).or_default() += if local < loop_start { 2 } else { 1 };
            }
            let inner_start = match &stmt.kind {
                StmtKind::Loop(it) => first_local(&it.body).unwrap_or(loop_start),
                _ => loop_start,
            };
            stmt.blocks().into_iter().for_each(|inner| self.count(inner, inner_start));
        }
    }

    fn count_captures(&mut self, lambda: &Lambda, loop_start: Local) {
        let (own, rest): (Vec<&Stmt>, Vec<&Stmt>) = lambda.body.iter().partition(|stmt| match &stmt.kind {
            StmtKind::Let(_, Expr::Subscript(_, indices)) => {
                lambda.params.iter().all(|param| indices.iter().any(|index| position(index) == Some(*param)))
            }
            _ => false,
        });
        own.into_iter().for_each(|stmt| self.count(std::slice::from_ref(stmt), loop_start));
        rest.into_iter().for_each(|stmt| self.count(std::slice::from_ref(stmt), lambda.params[0]));
        lambda
            .results
            .iter()
            .for_each(|&result| *self.reads.entry(result).or_default() += 1 + u32::from(result < lambda.params[0]));
    }

    pub fn always_leaves(&mut self, block: &[Stmt]) -> bool {
        let Some(last) = block.last() else { return false };
        if let Some(&known) = self.always_leaves.get(&(last as *const Stmt)) {
            return known;
        }
        let leaves = match &last.kind {
            StmtKind::If { then, otherwise, .. } => self.always_leaves(then) && self.always_leaves(otherwise),
            kind => matches!(kind, StmtKind::Leave(..)),
        };
        self.always_leaves.insert(last, leaves);
        leaves
    }

    /// Whether a loop with this body can end early.
    pub fn may_stop(&self, body: &[Stmt]) -> bool {
        self.may_return(body) || may_break(body)
    }

    pub fn may_return(&self, body: &[Stmt]) -> bool {
        any(body, &|stmt| matches!(stmt.kind, StmtKind::Leave(Exit::Return, _)))
    }
}

fn any(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.blocks().into_iter().any(|inner| any(inner, test)))
}

fn may_break(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Leave(exit, _) => *exit == Exit::Break,
        StmtKind::If { then, otherwise, .. } => may_break(then) || may_break(otherwise),
        _ => false,
    })
}

/// The first local that a block defines.
fn first_local(block: &[Stmt]) -> Option<Local> {
    block.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Let(local, _) => Some(*local),
        _ => stmt.blocks().into_iter().find_map(|inner| first_local(inner)),
    })
}

fn position(index: &Index) -> Option<Local> {
    match *index {
        Index::Checked(tree::Bound { value, .. }) | Index::Trusted(value) => Some(value),
        _ => None,
    }
}

/// Whether a statement reads or writes an array's elements, apart from what its blocks do.
fn touches(stmt: &Stmt, array: Local) -> bool {
    !matches!(stmt.kind, StmtKind::Let(_, Expr::Size(..))) && stmt.operands().contains(&array)
}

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
        let Some(first) = rest.iter().position(|stmt| any(std::slice::from_ref(stmt), &|stmt| touches(stmt, array)))
        else {
            return false;
        };
        // A later local may have a value in the frame too, but from an earlier copy of an unrolled loop.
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
        let is_plain =
            !any(writer, &|stmt| matches!(stmt.kind, StmtKind::Leave(..)) || (touches(stmt, array) && !is_store(stmt)));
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
        StmtKind::Loop(it) => {
            matches!(it.header, Header::Count { index, length } if covers(&it.body, array, &[loops, &[(index, length)]].concat(), spans))
        }
        StmtKind::Store { array: target, indices, .. } if *target == array => {
            let mut unused = loops.to_vec();
            let mut is_covered = |(axis, index): (usize, &Index)| {
                let counter = unused.iter().position(|&(counter, length)| position(index) == Some(counter) && spans(length, axis));
                counter.map(|n| unused.remove(n)).is_some() || matches!(index, Index::Slice { start: None, stop: None, step: None })
            };
            indices.iter().filter(|index| !matches!(index, Index::NewAxis)).enumerate().all(&mut is_covered) && unused.is_empty()
        }
        _ => false,
    })
}
