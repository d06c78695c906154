//! `x[m] = f(x[m], y[m])` as `x[...] = where(m, f(x, y), x)`, which needs neither a copy nor an order. The two mean the
//! same if `f` works on each element by itself, and fails for none.

use super::functions::{Builtin, How};
use super::number::Category;
use super::term::{Operand, Term};
use super::{Checked, Checker};
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Relation, UnaryOp};

impl<'a> Checker<'a> {
    /// The value for every element of the target's array, if a store through a mask can do with that. `op` is that of
    /// an augmented assignment.
    pub(super) fn unmasked_value(
        &mut self,
        target: &'a Expr,
        op: Option<BinaryOp>,
        value: &'a Expr,
    ) -> Option<Checked<Term>> {
        let ExprKind::Subscript(array, subscript) = &target.kind else { return None };
        let [mask @ Expr { kind, .. }] = &subscript[..] else { return None };
        if matches!(kind, ExprKind::Slice { .. } | ExprKind::Ellipsis) || op.is_some_and(|op| !is_total(op, value)) {
            return None;
        }
        let rank = self.plain_array(mask).filter(|mask| mask.number.category() == Category::Bool)?.rank;
        let mut picks = Vec::new();
        (self.plain_array(array)?.rank == rank && self.is_pointwise(value, mask, rank, &mut picks)).then(|| {
            self.body.unmasked = picks;
            let value = self.value(value);
            self.body.unmasked.clear();
            value
        })
    }

    /// What stands for `array[mask]` in such a value.
    pub(super) fn unmasked(&mut self, array: &'a Expr, mask: &'a Expr) -> Checked<Term> {
        let terms = self.values([array, mask])?;
        self.require_mask(&terms[0], &terms[1])?;
        self.copy_of(&terms[0])
    }

    /// The new contents of an array. `value` has the array's dtype.
    pub(super) fn merged_by_mask(&mut self, array: Term, mask: Term, value: Term) -> Checked<Term> {
        self.require_mask(&array, &mask)?;
        self.builtin("where", &[mask, value, array])
    }

    fn require_mask(&mut self, array: &Term, mask: &Term) -> Checked<()> {
        let shapes = [self.shape_of(array)?, self.shape_of(mask)?];
        self.call_library("require_mask", &shapes).map(drop)
    }

    fn plain_array(&mut self, expr: &'a Expr) -> Option<Operand> {
        self.quietly(|this| this.value(expr))?.array().filter(|array| array.list.is_none()).cloned()
    }

    /// Whether an expression is made of numbers and of arrays under this mask. It adds those to `picks`.
    fn is_pointwise(&mut self, expr: &'a Expr, mask: &Expr, rank: usize, picks: &mut Vec<Span>) -> bool {
        let operands = match &expr.kind {
            ExprKind::Subscript(array, subscript) if matches!(&subscript[..], [own] if are_alike(own, mask)) => {
                picks.push(expr.span);
                return self.plain_array(array).is_some_and(|array| array.rank == rank);
            }
            ExprKind::Unary(op, operand) if *op != UnaryOp::Not => vec![&**operand],
            ExprKind::Binary(op, left, right) if is_total(*op, right) => vec![&**left, right],
            ExprKind::Compare(left, rest) if matches!(&rest[..], [(Relation::Compare(_), _)]) => {
                vec![&**left, &rest[0].1]
            }
            ExprKind::Call { callee, arguments, keywords }
                if keywords.is_empty() && self.is_total_function(callee, arguments.len()) =>
            {
                Vec::from_iter(arguments)
            }
            _ => {
                let forms = self.quietly(|this| this.value(expr)).map(|term| term.forms()).unwrap_or_default();
                return !forms.is_empty() && forms.iter().all(|form| form.rank == 0);
            }
        };
        operands.into_iter().all(|operand| self.is_pointwise(operand, mask, rank, picks))
    }

    fn is_total_function(&mut self, callee: &'a Expr, count: usize) -> bool {
        match self.quietly(|this| this.value(callee)) {
            Some(Term::DType(_)) => true,
            Some(Term::Builtin("where" | "clip")) => count == 3,
            Some(Term::Builtin(name)) => {
                let builtin = Builtin::named(name);
                // One more argument would be an output.
                matches!(builtin.how, How::Maths(_) | How::Elementwise) && count <= builtin.parameters().len()
            }
            _ => false,
        }
    }
}

/// An integer to a negative power fails.
fn is_total(op: BinaryOp, right: &Expr) -> bool {
    op != BinaryOp::MatMul && (op != BinaryOp::Power || matches!(right.kind, ExprKind::Int(_) | ExprKind::Float(_)))
}

/// Whether two expressions are written alike, with nothing but names, numbers and operators.
fn are_alike(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    match (&a.kind, &b.kind) {
        (Name(a), Name(b)) => a == b,
        (Int(a), Int(b)) => a == b,
        (Float(a), Float(b)) => a == b,
        (Unary(op, a), Unary(other, b)) => op == other && are_alike(a, b),
        (Binary(op, a, c), Binary(other, b, d)) => op == other && are_alike(a, b) && are_alike(c, d),
        (Compare(a, c), Compare(b, d)) => {
            are_alike(a, b) && c.len() == d.len() && c.iter().zip(d).all(|(c, d)| c.0 == d.0 && are_alike(&c.1, &d.1))
        }
        _ => false,
    }
}
