//! Conditions, `and`, `or` and chains of comparisons, which compute only what they need.

use super::constant::Const;
use super::number::Category;
use super::term::Term;
use super::{Checked, Checker};
use crate::syntax::ast::{Expr, ExprKind, LogicalOp, Relation};

impl<'a> Checker<'a> {
    /// A condition as a scalar bool.
    pub(super) fn test(&mut self, condition: &'a Expr) -> Checked<Term> {
        self.at(condition.span, |this| match &condition.kind {
            ExprKind::Logical(op, left, right) => {
                let left = this.test(left)?;
                this.short_circuit(*op, &left, |this| this.test(right))
            }
            _ => this.object(condition).and_then(|term| this.condition(&term)),
        })
    }

    /// `left` if that decides, and otherwise `right`.
    pub(super) fn short_circuit(
        &mut self,
        op: LogicalOp,
        left: &Term,
        mut right: impl FnMut(&mut Self) -> Checked<Term>,
    ) -> Checked<Term> {
        let decides = op == LogicalOp::Or;
        self.choose(left, |this, is_true| match left {
            _ if is_true != decides => right(this),
            // Its value is known here, which makes the choice one logical operation.
            Term::Value(it) if it.number.category() == Category::Bool => {
                Ok(this.convert(&Const::Bool(decides).into(), it.number)?.into())
            }
            _ if is_true => this.present(left.clone()),
            _ => Ok(left.clone()),
        })
    }

    pub(super) fn comparisons(&mut self, left: &Term, chain: &'a [(Relation, Expr)]) -> Checked<Term> {
        let ((op, right), rest) = (&chain[0], &chain[1..]);
        let right = match (op, &right.kind) {
            // Its items need have no common dtype.
            (Relation::In { .. }, ExprKind::List(items)) if items.len() <= 16 => Term::Tuple(self.values(items)?),
            _ => self.object(right)?,
        };
        let holds = self.relate_objects(*op, left, &right)?;
        if rest.is_empty() {
            return Ok(holds);
        }
        if holds.rank() > 0 {
            return self.refuse("comparisons of arrays cannot be chained", "write `(a < x) & (x < b)`");
        }
        self.short_circuit(LogicalOp::And, &holds, |this| {
            let holds = this.comparisons(&right, rest)?;
            this.probe(|this| this.condition(&holds))?;
            Ok(holds)
        })
    }
}
