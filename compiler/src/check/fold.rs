//! Goes through something in order with one running value, as a `for` statement would.

use super::flow::Binding;
use super::number::Number;
use super::term::{Operand, Term};
use super::tree::{Block, Header};
use super::{Checked, Checker};
use crate::syntax::ast::{Clause, Expr};

/// The name under which a fold's value goes round its loop. No program can spell it.
const SO_FAR: &str = "<so far>";

/// Gives a fold's next value from its last one and an item.
type Step<'s, 'a> = &'s dyn Fn(&mut Checker<'a>, &Term, &Term) -> Checked<Term>;

/// What a fold goes through.
pub(super) enum Iterable<'a> {
    Items(Vec<Term>),
    Array(Operand),
    Generator(&'a Expr, &'a [Clause]),
}

impl<'a> Checker<'a> {
    /// An item at no position in particular, which shows the type of all.
    pub(super) fn some_item(&mut self, iterable: &Iterable<'a>) -> Checked<Term> {
        match *iterable {
            Iterable::Items(ref items) => Ok(items[0].clone()),
            Iterable::Array(ref array) => {
                let (sequence, index) = (self.sequence_of(array.clone().into())?, self.index());
                self.item(&sequence, &index)
            }
            Iterable::Generator(item, clauses) => {
                for clause in clauses {
                    let (sequence, index) = (self.sequence(&clause.iterable)?, self.index());
                    self.enter_clause(clause, &sequence, &index)?;
                }
                self.value(item)
            }
        }
    }

    /// What a `for` statement would make of each item in turn.
    pub(super) fn fold_in_order(&mut self, iterable: &Iterable<'a>, start: Term, step: Step<'_, 'a>) -> Checked<Term> {
        let (sequence, clauses) = match *iterable {
            Iterable::Items(ref items) => return items.iter().try_fold(start, |all, item| step(self, &all, item)),
            Iterable::Generator(item, []) => return self.value(item).and_then(|item| step(self, &start, &item)),
            Iterable::Generator(item, [clause, inner @ ..]) => {
                (self.sequence(&clause.iterable)?, Some((clause, Iterable::Generator(item, inner))))
            }
            Iterable::Array(ref array) => (self.sequence_of(array.clone().into())?, None),
        };
        let (length, index) = (self.convert(&sequence.limit, Number::INT)?.local, self.index());
        let outer = self.body.names.clone();
        self.body.names.insert(SO_FAR, Binding::new(start));
        let header = |_: &mut Self| Ok((Header::Count { index: index.local, length }, Block::new(), true));
        let span = clauses.as_ref().map_or(self.span, |(clause, _)| clause.target.span);
        // Several folds may have one place, so none can start from what another carried.
        self.body.loop_heads.remove(&span);
        let looped = self.at(span, |this| {
            this.repeat(
                [SO_FAR].into(),
                sequence.is_short(),
                header,
                |this| {
                    let names = this.body.names.clone();
                    let next = this.name(SO_FAR).and_then(|so_far| match &clauses {
                        Some((clause, inner)) => {
                            this.enter_clause(clause, &sequence, &index)?;
                            this.fold_if(&clause.conditions, inner, &so_far, step)
                        }
                        None => this.item(&sequence, &index).and_then(|item| step(this, &so_far, &item)),
                    });
                    let next = this.recover(next).map_or(Binding::Failed, Binding::new);
                    this.body.names = names;
                    this.body.names.insert(SO_FAR, next);
                },
                &[],
            )
        });
        let last = looped.and_then(|()| self.name(SO_FAR));
        self.body.names = outer;
        last
    }

    fn fold_if(&mut self, tests: &'a [Expr], inner: &Iterable<'a>, so_far: &Term, step: Step<'_, 'a>) -> Checked<Term> {
        let [test, rest @ ..] = tests else { return self.fold_in_order(inner, so_far.clone(), step) };
        let holds = self.test(test)?;
        self.choose(
            &holds,
            |this, holds| if holds { this.fold_if(rest, inner, so_far, step) } else { Ok(so_far.clone()) },
        )
    }
}
