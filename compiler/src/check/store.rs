//! What a value becomes when it is stored in an array of another dtype, or returned as one.

use kernelrt::{DType, Kind};

use super::form::Form;
use super::list::{Items, List};
use super::number::{Category, Number};
use super::term::{Operand, Term, Wrap};
use super::{Checked, Checker, Failure};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// How a value comes to be stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writing {
    /// `y[i] = v`, and `y[i] += v` of one element, which cast whatever they are given.
    Assigned,
    /// `y += v`, which casts only within a kind.
    InPlace,
}

/// One of a value's types that `to` may not hold.
fn misfit(term: &Term, to: Number) -> Option<Number> {
    let is_provable =
        to.category() == Category::Integer && !matches!(term, Term::Value(Operand { wrap: Wrap::Cast, .. }));
    let fits = |form: &Form| is_provable && !form.number.is_inexact() && form.range.fits(to.dtype);
    term.forms().iter().find(|it| !it.number.converts_to(to.dtype) && !fits(it)).map(|it| it.number)
}

impl Checker<'_> {
    /// Says which expression gave the value that `store` converts, in case an error or a warning offers a cast.
    pub(super) fn of_value<T>(&mut self, value: Span, store: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let (earlier, statement) = (self.body.diagnostics.len(), self.span);
        let mut stored = store(self);
        let own = self.body.diagnostics[earlier..].iter_mut().filter(|it| statement.contains(it.span));
        own.for_each(|warning| warning.place_cast(value));
        if let Err(Failure::New(error)) = &mut stored {
            error.place_cast(value);
        }
        stored
    }

    /// Makes the cast that NumPy makes of what is written to an array, if there is one. A list has no dtype to cast to.
    pub(super) fn cast_for(&mut self, array: &Operand, term: &Term, writing: Writing) -> Checked<Term> {
        let to = array.number;
        if array.list.is_some() || term.is_list() || self.in_prelude() || misfit(term, to).is_none() {
            return Ok(term.clone());
        }
        self.each_case(std::slice::from_ref(term), &mut |this, case| {
            let term = &case[0];
            let Some(from) = misfit(term, to) else { return Ok(this.convert(term, to)?.into()) };
            let are_integers = [from, to].iter().all(|it| it.category() == Category::Integer);
            let is_signed = to.dtype.kind() == Kind::Signed;
            let is_same_kind = are_integers && (is_signed || from.dtype.kind() == Kind::Unsigned);
            if from.category() == Category::Complex || writing == Writing::InPlace && !is_same_kind {
                return Ok(term.clone());
            }
            // NumPy takes one number for a signed array as Python's `int` of it, which must fit.
            let must_fit = term.rank() == 0 && is_signed;
            if must_fit && are_integers {
                return this.cast(term, Number::INT).and_then(|whole| this.cast(&whole, to));
            } else if must_fit && !from.python {
                this.operand(term).and_then(|float| this.require_truncation(&float, to))?;
            }
            if to.category() == Category::Integer {
                let loss = if are_integers { "may wrap" } else { "loses its fraction" };
                let warning = Diagnostic::warning(this.span, format!("this {from} {loss} as it is stored as {to}"));
                this.warn(
                    warning.help(format!("cast it with `{to}(...)` if that is meant")).fix_by_cast(to.dtype.name()),
                );
            }
            this.cast(term, to)
        })
    }

    /// Converts a result or a stored element, where that needs no cast. `place` is followed by the dtype in the error.
    pub(super) fn convert_to_store(&mut self, term: &Term, to: Number, place: &str) -> Checked<Operand> {
        // A list of Python's integers and one dtype is stored item by item.
        if let Some(list) = term.array()
            && let Some(List { items: Items::PythonOr(dtype), .. }) = list.list
            && list.number.dtype == DType::Int64
            && dtype.casts_safely_to(to.dtype)
        {
            return self.convert(&Operand { number: Number::INT, ..list.clone() }.into(), to);
        }
        if let Some(from) = misfit(term, to) {
            let help = match from.category() {
                Category::Complex => "take its `.real` part or its `abs`".into(),
                Category::Float => format!("cast it with `{}(...)`, which truncates and saturates", to.dtype),
                _ => format!("cast it with `{}(...)`", to.dtype),
            };
            let error = self.error(format!("this is {from}, but {place} {}", to.dtype)).help(help);
            return Err(
                if from.category() == Category::Complex { error } else { error.fix_by_cast(to.dtype.name()) }.into()
            );
        }
        // What NumPy made of Python's integers is checked as they are, where a cast would wrap it.
        let as_python = |it: &Operand| match it.number == Number::INT.of_numpy() {
            true => Operand { number: Number::INT, ..it.clone() },
            false => it.clone(),
        };
        match term {
            Term::Mixed(mixed) if !mixed.converts_by_value(to) => {
                let mut store = |this: &mut Self, case: &[Term]| Ok(this.convert_to_store(&case[0], to, place)?.into());
                self.each_case(std::slice::from_ref(term), &mut store).and_then(|stored| self.convert(&stored, to))
            }
            _ => self.convert(&term.map(&mut { as_python }), to),
        }
    }
}
