//! Values whose type depends on the path that was taken, as `best` has after `best = -1` and a loop over bytes.
//!
//! An operation on one is checked for each of its types, and a flag says which of those runs. Most operations come out
//! the same for all of them, so the builder merges the copies and the flags die.

use kernelrt::spec::FaultKind;

use super::form::{self, Form};
use super::number::{Category, Number};
use super::term::{Operand, Term, Wrap};
use super::{Checked, Checker};
use crate::ir::{Op, Unary};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Mixed {
    /// Integers share one where a dtype holds them all.
    pub slots: Vec<Term>,
    /// Python's come first, and arrays last.
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Case {
    pub form: Form,
    pub slot: usize,
    /// Whether the value is of this form. A list does not remember that of its items.
    pub holds: Option<Operand>,
}

impl Mixed {
    /// The operand that has the value in every case, if there is one.
    pub fn shared(&self) -> Option<&Operand> {
        if let [Term::Value(slot)] = &self.slots[..] { Some(slot) } else { None }
    }

    pub fn has_arrays(&self) -> bool {
        self.cases.iter().any(|case| case.form.rank > 0)
    }
}

pub(super) type Operation<'o, 'a> = &'o mut dyn FnMut(&mut Checker<'a>, &[Term]) -> Checked<Term>;

impl<'a> Checker<'a> {
    /// Applies an operation to terms of which none is mixed, for each way that the given ones can be.
    pub(super) fn each_case(&mut self, terms: &[Term], operation: Operation<'_, 'a>) -> Checked<Term> {
        let mut mixed = terms.iter().enumerate().filter_map(|(n, term)| Some((n, term.mixed()?)));
        let Some((position, mixed)) = mixed.next() else { return operation(self, terms) };
        self.among(mixed, &mixed.cases, &mut |this, case| {
            let mut terms = terms.to_vec();
            terms[position] = this.open(mixed, case);
            this.each_case(&terms, operation)
        })
    }

    /// What `result` gives for whichever of some cases holds.
    pub(super) fn among(
        &mut self,
        mixed: &Mixed,
        cases: &[Case],
        result: &mut dyn FnMut(&mut Self, &Case) -> Checked<Term>,
    ) -> Checked<Term> {
        match cases {
            [only] => result(self, only),
            [first @ Case { holds: Some(holds), .. }, rest @ ..] => {
                self.choose(&holds.clone().into(), |this, holds| {
                    if holds { result(this, first) } else { this.among(mixed, rest, result) }
                })
            }
            _ => {
                // The first case is Python's, which holds any value of the other. One type then means one answer.
                let (other, own) = (self.probe(|this| result(this, &cases[1]))?, result(self, &cases[0])?);
                let kind = |term: &Term| {
                    term.number().map(|number| (number.category(), number.dtype.is_integer().then_some(number)))
                };
                if kind(&own).is_some() && kind(&own) == kind(&other) {
                    return Ok(own);
                }
                let (item, dtype) = (Term::Mixed(Box::new(mixed.clone())), cases[1].form.number.dtype);
                self.refuse(
                    format!("an item of a list may be {item} here, and the result depends on which"),
                    format!("cast the item with `int(...)` or `{dtype}(...)`, or make the list an array with `{dtype}([...])`"),
                )
            }
        }
    }

    /// The value as it is in one case.
    pub(super) fn open(&mut self, mixed: &Mixed, case: &Case) -> Term {
        let (Term::Value(slot), Form { number, range, rank: 0, .. }) = (&mixed.slots[case.slot], case.form) else {
            return mixed.slots[case.slot].clone();
        };
        let is_held_as_is = slot.number.dtype == number.dtype;
        let value = if is_held_as_is { slot.clone() } else { self.primitive(number, Op::Convert, &[slot]) };
        Operand { number, range, wrap: if number.weak { Wrap::No } else { slot.wrap }, ..value }.into()
    }

    pub(super) fn convert_mixed(&mut self, mixed: &Mixed, to: Number) -> Checked<Operand> {
        match mixed.shared() {
            Some(slot) if to.category() != Category::Integer || slot.range.fits(to.dtype) => {
                if mixed
                    .cases
                    .iter()
                    .any(|case| !case.form.number.weak && case.form.number.dtype.size() < to.dtype.size())
                {
                    self.warn_of_wrap(&Term::Mixed(Box::new(mixed.clone())), "it is widened");
                }
                self.convert(&Operand { wrap: Wrap::No, ..slot.clone() }.into(), to)
            }
            _ => {
                let converted = self.among(mixed, &mixed.cases, &mut |this, case| {
                    let term = this.open(mixed, case);
                    Ok(this.convert(&term, to)?.into())
                })?;
                self.convert(&converted, to)
            }
        }
    }

    /// For what takes an array or stretches a number, which a value that may be either cannot be left to.
    pub(super) fn as_one_array(&mut self, term: &Term) -> Checked<Term> {
        let term = self.without_numbers(term.clone())?;
        match form::common(&term.forms()).filter(|_| term.mixed().is_some_and(Mixed::has_arrays)) {
            Some(number) => Ok(self.convert(&term, number)?.into()),
            None => Ok(term),
        }
    }

    /// For what only an array can do. Where the value is still a number, as `total = 0` left it, the call fails.
    pub(super) fn without_numbers(&mut self, term: Term) -> Checked<Term> {
        let Term::Mixed(mut mixed) = term else { return Ok(term) };
        if mixed.has_arrays() {
            for number in mixed.cases.extract_if(.., |case| case.form.rank == 0).collect::<Vec<_>>() {
                let holds = number.holds.expect("a list's item is never mixed with an array");
                let ok = self.primitive(Number::BOOL, Op::Unary(Unary::Not), &[&holds]);
                self.require(&ok.into(), FaultKind::Value, "this needs an array, but no array has been assigned", &[])?;
            }
        }
        Ok(if let [only] = &mixed.cases[..] { self.open(&mixed, only) } else { Term::Mixed(mixed) })
    }
}
