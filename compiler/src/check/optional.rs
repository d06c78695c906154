//! Values that are `None` on some paths, as `best` is after `best = None` and a loop that may set it.
//!
//! One passes as it is through names, tuples and helpers, and can be tested. Whatever else uses it needs the value, and
//! ends the call where there is none. Under `@kernel`, a name that some path leaves unassigned is held in the same way.

use kernelrt::spec::FaultKind;

use super::constant::Const;
use super::join::{Joining, Rename};
use super::number::Number;
use super::term::Term;
use super::tree::Local;
use super::{Checked, Checker};
use crate::syntax::ast::{CompareOp, Relation};

impl Term {
    /// Whether it has a value, and that value.
    pub(super) fn optional(&self) -> Option<(&Term, &Term)> {
        if let Term::Optional(parts) = self { Some((&parts[0], &parts[1])) } else { None }
    }

    /// What it is where it is not `None`.
    pub(super) fn if_present(&self) -> Option<&Term> {
        Some(self.optional().map_or(self, |(_, value)| value)).filter(|value| **value != Term::None)
    }

    /// Whether it is made of numbers and arrays. Strings, dtypes and functions must be known at compile time.
    pub(super) fn is_data(&self) -> bool {
        match self {
            Term::Tuple(items) | Term::Record(_, items) | Term::Optional(items) => items.iter().all(Term::is_data),
            _ => !self.forms().is_empty(),
        }
    }
}

impl<'a> Checker<'a> {
    /// [`Checker::join`], if some of the terms may be `None` and the others are data.
    pub(super) fn join_optional(
        &mut self,
        name: &str,
        terms: &[&Term],
        joining: Joining,
        rename: Rename<'_, 'a>,
    ) -> Option<Result<Term, String>> {
        terms.iter().find(|term| matches!(term, Term::None | Term::Optional(_)))?;
        let present = terms.iter().enumerate().filter_map(|(path, term)| Some((path, term.if_present()?)));
        let (paths, values): (Vec<usize>, Vec<&Term>) = present.unzip();
        (!values.is_empty() && values.iter().all(|value| value.is_data())).then(|| {
            let value = self.join(name, &values, joining, &mut |this, n, origin| rename(this, paths[n], origin))?;
            Ok(Term::Optional(vec![self.fresh(Number::BOOL, 0).into(), value]))
        })
    }

    /// [`Checker::pair`] for the parts of such a join.
    pub(super) fn pair_optional(
        &mut self,
        (has_value, value): (&Term, &Term),
        source: &Term,
        moves: &mut Vec<(Local, Local)>,
    ) -> Checked<()> {
        let known = Const::Bool(*source != Term::None).into();
        self.pair(has_value, source.optional().map_or(&known, |(flag, _)| flag), moves)?;
        source.if_present().map_or(Ok(()), |source| self.pair(value, source, moves))
    }

    /// The value of a term, without which the call fails with this message.
    pub(super) fn required(&mut self, term: Term, message: &str) -> Checked<Term> {
        let Some((has_value, value)) = term.optional() else { return Ok(term) };
        self.require(has_value, FaultKind::Value, message, &[]).map(|()| value.clone())
    }

    pub(super) fn present(&mut self, term: Term) -> Checked<Term> {
        self.required(term, "this needs a value, but has `None`")
    }

    /// The same for all that it holds in tuples.
    pub(super) fn all_present(&mut self, term: Term) -> Checked<Term> {
        let each = |this: &mut Self, items: Vec<Term>| -> Checked<Vec<Term>> {
            items.into_iter().map(|item| crate::stack::deeper(|| this.all_present(item))).collect()
        };
        Ok(match self.present(term)? {
            Term::Tuple(items) => Term::Tuple(each(self, items)?),
            Term::Record(fields, items) => Term::Record(fields, each(self, items)?),
            other => other,
        })
    }

    /// What `result` gives for the value or for `None`, whichever the term has.
    pub(super) fn either_way(
        &mut self,
        (has_value, value): (&Term, &Term),
        mut result: impl FnMut(&mut Self, &Term) -> Checked<Term>,
    ) -> Checked<Term> {
        self.choose(has_value, |this, has_value| result(this, if has_value { value } else { &Term::None }))
    }

    /// [`Checker::relate`] for terms that may be `None`.
    pub(super) fn relate_objects(&mut self, relation: Relation, a: &Term, b: &Term) -> Checked<Term> {
        let takes_none =
            matches!(relation, Relation::Is { .. } | Relation::Compare(CompareOp::Equal | CompareOp::NotEqual));
        match (a.optional(), b.optional()) {
            (Some(a), _) if takes_none => self.either_way(a, |this, a| this.relate_objects(relation, a, b)),
            (_, Some(b)) if takes_none => self.either_way(b, |this, b| this.relate_objects(relation, a, b)),
            _ => {
                let (a, b) = (self.as_value(a.clone())?, self.as_value(b.clone())?);
                self.relate(relation, &a, &b)
            }
        }
    }
}
