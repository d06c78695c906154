//! Lists that are made by going through something: comprehensions, and `list(...)`.

use kernelrt::DType;

use super::constant::Const;
use super::fold::Iterable;
use super::iterate::Sequence;
use super::list::List;
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Term};
use super::tree::{Expr as Typed, Index, StmtKind};
use super::{Checked, Checker};
use crate::syntax::ast::{BinaryOp, Clause, Expr, ExprKind, LogicalOp};

impl<'a> Checker<'a> {
    pub(super) fn comprehension(&mut self, item: &'a Expr, clauses: &'a [Clause]) -> Checked<Term> {
        let [clause] = clauses else { return self.flattened(&Iterable::Generator(item, clauses)) };
        let sequence = self.sequence(&clause.iterable)?;
        let mut length = self.as_size(&sequence.length)?;
        let kept =
            (!clause.conditions.is_empty()).then(|| self.kept_positions(clause, &sequence, &length)).transpose()?;
        kept.iter().for_each(|kept| length = self.size(kept, 0));
        self.listed(length, |this, at| {
            let position = kept.as_ref().map_or(at.clone(), |kept| this.element(kept, std::slice::from_ref(at)));
            this.enter_clause(clause, &sequence, &Operand { local: position.local, ..at.clone() })?;
            this.value(item)
        })
    }

    /// `list(iterable)`
    pub(super) fn list_of(&mut self, iterable: &'a Expr) -> Checked<Term> {
        if let ExprKind::Generator(item, clauses) = &iterable.kind {
            return self.comprehension(item, clauses);
        }
        let sequence = self.sequence(iterable)?;
        let length = self.as_size(&sequence.length)?;
        self.listed(length, |this, at| this.item(&sequence, at))
    }

    fn listed(&mut self, length: Operand, item: impl Fn(&mut Self, &Operand) -> Checked<Term>) -> Checked<Term> {
        let mut found = None;
        let array = self.generate(&[length], false, |this, at| {
            let (item, has_tuples) = match item(this, &at[0])? {
                Term::Tuple(row) => (this.list(&row)?, true),
                item => (this.without_numbers(item)?, false),
            };
            let (number, _, list) = this.list_type(std::slice::from_ref(&item))?;
            found = Some((List { has_tuples: list.has_tuples || has_tuples, ..list }, item.origins()));
            Ok(this.convert(&item, number)?.into())
        })?;
        let ((items, row), mut list) = (found.expect("the item was checked"), self.operand(&array)?);
        self.hold_row(&mut list.origins, row);
        Ok(Operand { list: Some(items), ..list }.into())
    }

    /// The positions of the items that pass a clause's conditions.
    fn kept_positions(&mut self, clause: &'a Clause, sequence: &Sequence, length: &Operand) -> Checked<Operand> {
        let mask = self.generate(std::slice::from_ref(length), false, |this, at| {
            this.enter_clause(clause, sequence, &at[0])?;
            let passes = clause.conditions.iter().try_fold(Const::Bool(true).into(), |so_far, condition| {
                this.short_circuit(LogicalOp::And, &so_far, |this| this.test(condition))
            })?;
            Ok(this.convert(&passes, DType::Bool.into())?.into())
        })?;
        let positions = self.call_library("np_flatnonzero", &[mask]).map(|positions| self.keep(&positions, None))?;
        self.operand(&positions)
    }

    /// A list with several `for`s. Their loops run twice: to count the items, and to store them.
    fn flattened(&mut self, items: &Iterable<'a>) -> Checked<Term> {
        let (sample, like) = self.probe(|this| {
            let sample = this.some_item(items)?;
            this.list(std::slice::from_ref(&sample)).and_then(|one| Ok((sample, this.operand(&one)?)))
        })?;
        let row = match &sample {
            Term::Tuple(row) if like.rank == 2 => Some(self.operand(&Term::int(row.len() as i64))?.local),
            _ if like.rank == 1 => None,
            _ => {
                let message = "a list with several `for`s holds numbers, or tuples of them";
                return self.refuse(message, "call `.append(row)` in a loop");
            }
        };
        let next = |this: &mut Self, count: &Term, _: &Term| this.binary(BinaryOp::Add, count, &Term::int(1));
        let count = self.fold_in_order(items, Term::int(0), &next)?;
        let shape = [self.as_size(&count)?.local].into_iter().chain(row).collect();
        let value = self.convert(&Term::int(0), like.number)?.local;
        let room = self.emit(like.number, like.rank, Typed::Fill { shape, value, is_unread: false });
        let room = self.keep(&room.into(), None);
        let room = self.operand(&room)?;
        self.mark_written(room.local);
        self.fold_in_order(items, Term::int(0), &|this, count, item| {
            let item = if let Term::Tuple(row) = item { this.list(row)? } else { item.clone() };
            let mut indices = vec![Index::Trusted(this.convert(count, Number::INT)?.local)];
            indices.resize(room.rank, Index::ALL);
            let value = this.convert(&item, room.number)?.local;
            this.push(StmtKind::Store { array: room.local, indices, value, may_overlap: false });
            next(this, count, &item)
        })?;
        Ok(Operand { list: like.list, range: Range::of(room.number.dtype), ..room }.into())
    }
}
