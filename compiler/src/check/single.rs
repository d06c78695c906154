//! Python's floats in float32, for GPUs without float64. Each place where that would show is reported as a warning.

use std::collections::BTreeMap;

use kernelrt::DType;

use super::Checker;
use super::flow::Names;
use super::form::fits_single;
use super::number::{Floats, Number};
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{self, Expr, Local, Loop, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, Op};

impl Checker<'_> {
    fn is_single(&self, number: Number) -> bool {
        self.floats == Floats::Single && number.weak && number.is_inexact() && !self.in_prelude()
    }

    fn doubt(&mut self, reason: String) {
        self.body.diagnostics.push(Diagnostic::warning(self.span, reason));
    }

    pub(super) fn doubt_constant(&mut self, value: f64, held_as: Number) {
        if self.is_single(held_as) && !fits_single(value) {
            self.doubt(format!("the constant {value:e} does not fit float32"));
        }
    }

    pub(super) fn doubt_truncation(&mut self, float: &Operand, to: DType) {
        if self.is_single(float.number) && !float.range.within(Range::of(to)).is_exact_in(DType::Float32) {
            self.doubt("a Python float is truncated to an integer that float32 may not hold".into());
        }
    }

    /// Looks at what a loop carries, and at the lists that it may write.
    pub(super) fn doubt_sums(&mut self, it: &Loop, head: &Names<'_>) {
        let named = head
            .values()
            .take_while(|_| self.floats == Floats::Single)
            .filter_map(|binding| binding.term())
            .flat_map(Term::operands);
        let floats = named.filter(|it| self.is_single(it.number));
        let mut totals = floats.filter(|float| float.rank > 0 || it.carried.contains(&float.local));
        if totals.any(|total| Trace::of(total.local).finds_a_sum(&it.body)) {
            self.doubt("a Python float is summed round a loop".into());
        }
    }
}

/// Follows one total through the body of a loop.
struct Trace {
    total: Local,
    /// The locals that have its value, and whether something has been added to it.
    values: BTreeMap<Local, bool>,
    is_summed: bool,
}

impl Trace {
    fn of(total: Local) -> Trace {
        Trace { total, values: [(total, false)].into(), is_summed: false }
    }

    fn finds_a_sum(mut self, body: &[Stmt]) -> bool {
        self.follow(body);
        self.is_summed
    }

    fn follow(&mut self, block: &[Stmt]) {
        tree::walk(block, &mut |stmt| match &stmt.kind {
            StmtKind::Let(local, Expr::Primitive(Op::Binary(Binary::Add | Binary::Sub), terms)) => {
                terms.iter().for_each(|&term| self.pass(*local, term, true))
            }
            StmtKind::Let(local, Expr::Primitive(Op::Fma, terms)) => self.pass(*local, terms[2], true),
            StmtKind::Let(local, Expr::Primitive(Op::Select | Op::Binary(Binary::Min | Binary::Max), sources))
            | StmtKind::Let(local, Expr::List(sources)) => sources.iter().for_each(|&it| self.pass(*local, it, false)),
            StmtKind::Let(local, Expr::Subscript(source, _) | Expr::Keep(source) | Expr::Real(source))
            | StmtKind::Let(local, Expr::Imaginary(source))
            | StmtKind::Store { array: local, value: source, .. } => self.pass(*local, *source, false),
            StmtKind::Let(local, Expr::Complex(re, im)) => {
                [re, im].iter().for_each(|it| self.pass(*local, **it, false))
            }
            StmtKind::Let(local, Expr::Generate { item, .. }) => {
                self.follow(&item.body);
                self.pass(*local, item.results[0], false);
            }
            StmtKind::Broadcast { operands, results } => self.pass_all(results, operands),
            StmtKind::Move(moves) => moves.iter().for_each(|&(target, source)| self.pass(target, source, false)),
            StmtKind::Call { callee, args, results } if args.iter().any(|arg| self.values.contains_key(arg)) => {
                let outer = self.values.clone();
                self.pass_all(&callee.params, args);
                self.follow(&callee.body);
                let inner = std::mem::replace(&mut self.values, outer);
                let returned = results.iter().zip(&callee.results);
                self.values.extend(returned.filter_map(|(&result, own)| Some((result, *inner.get(own)?))));
            }
            _ => {}
        });
    }

    fn pass_all(&mut self, targets: &[Local], sources: &[Local]) {
        targets.iter().zip(sources).for_each(|(&target, &source)| self.pass(target, source, false));
    }

    fn pass(&mut self, target: Local, source: Local, adds: bool) {
        match self.values.get(&source).map(|&has_added| has_added || adds) {
            Some(has_added) if target == self.total => self.is_summed |= has_added,
            Some(has_added) => *self.values.entry(target).or_default() |= has_added,
            None => {}
        }
    }
}
