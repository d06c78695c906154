//! What the typed program does later with a value, which decides how to keep it now.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::tree::{self, Exit, Expr, Lambda, Local, Stmt, StmtKind};

#[derive(Default)]
pub(super) struct Usage {
    /// How often each local's elements are read. A read in a loop or a comprehension counts twice.
    reads: FxHashMap<Local, u32>,
    /// The lambdas that are counted in `reads`.
    seen: FxHashSet<*const Lambda>,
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
                lambda.params.iter().all(|param| indices.iter().any(|index| index.position() == Some(*param)))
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
}

/// Whether a loop with this body can end early.
pub(super) fn may_stop(body: &[Stmt]) -> bool {
    may_return(body) || may_break(body)
}

pub(super) fn may_return(body: &[Stmt]) -> bool {
    tree::contains(body, &|stmt| matches!(stmt.kind, StmtKind::Leave(Exit::Return, _)))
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
