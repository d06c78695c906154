//! `@` and `dot`, as sums of products.

use super::reduce::{Reduction, Terms};
use super::term::{Operand, Term};
use super::tree::{Index, StmtKind};
use super::{Checked, Checker};
use crate::syntax::ast::BinaryOp;

impl Checker<'_> {
    pub(super) fn dot(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        let both = [self.as_listed(a)?, self.as_listed(b)?];
        self.each_case(&both, &mut |this, both| {
            both.iter().try_for_each(|term| this.refuse_number_for_array("`dot`", term))?;
            match (both[0].rank(), both[1].rank()) {
                (0, _) | (_, 0) => {
                    let [a, b] = [0, 1].map(|n| this.builtin("asarray", &both[n..=n]));
                    this.builtin("multiply", &[a?, b?])
                }
                (_, 3..) => {
                    let axes = Term::Tuple(vec![Term::int(-1), Term::int(-2)]);
                    this.builtin("tensordot", &[both[0].clone(), both[1].clone(), axes])
                }
                _ => this.matrix_product(&both[0], &both[1]),
            }
        })
    }

    pub(super) fn matrix_product(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        let (a, b) = (self.as_array(a)?, self.as_array(b)?);
        let (mut a, mut b) = (self.array("@", &a)?, self.array("@", &b)?);
        let inner = [self.size(&a, a.rank - 1), self.size(&b, b.rank.saturating_sub(2))];
        self.push(StmtKind::SameSize(inner[0].local, inner[1].local));
        let with_new_axis = |this: &mut Self, array: &Operand, position: usize| {
            let mut indices = vec![Index::ALL; array.rank];
            indices.insert(position, Index::NewAxis);
            this.view(array, indices)
        };
        // The products are laid out as `..., row, inner, column`, without the axis that a vector lacks.
        let has_columns = b.rank > 1;
        if has_columns && a.rank > 1 {
            b = with_new_axis(self, &b, b.rank - 2);
        }
        if has_columns {
            a = with_new_axis(self, &a, a.rank);
        }
        let products = self.binary(BinaryOp::Multiply, &a.into(), &b.into())?;
        let products = self.operand(&products)?;
        let axes = [products.rank - 1 - usize::from(has_columns)];
        let order = Reduction::Products.order(&axes, products.rank);
        self.along(&products, &axes, |this, line| {
            this.reduce_as_they_are(Reduction::Products, Terms::Array(line), order, true)
        })
    }
}
