//! Values whose type depends on the path that was taken, as `best` has after `best = -1` and a loop over bytes.
//!
//! An operation on one is checked for each of its types, and a flag says which of those runs. Most operations come out
//! the same for all of them, so the builder merges the copies and the flags die.

use kernelrt::DType;
use kernelrt::spec::FaultKind;

use super::form::{self, Form};
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Term, Wrap};
use super::tree::{self, Expr, Stmt, StmtKind};
use super::{Checked, Checker};
use crate::ir::{Op, Unary};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Mixed {
    /// Floats share one, with the Python integers that it holds exactly. So do integers, where a dtype holds them all.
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

    /// An item of a list, which is Python's integer or bool, or of a dtype.
    pub fn unflagged(value: Operand, dtype: DType) -> Term {
        let case = |number: Number| {
            let range = value.range.within(Range::of(number.dtype));
            Case { form: Form { number, rank: 0, range, bits: None, extreme: None, list: None }, slot: 0, holds: None }
        };
        let cases = vec![case(if dtype == DType::Bool { Number::BOOL } else { Number::INT }), case(dtype.into())];
        Term::Mixed(Box::new(Mixed {
            slots: vec![Operand { number: value.number.dtype.into(), ..value }.into()],
            cases,
        }))
    }

    /// Whether converting the shared slot is right for every case. Python's numbers are checked where NumPy's wrap.
    pub fn converts_by_value(&self, to: Number) -> bool {
        self.shared().is_some_and(|slot| match (slot.number.category(), to.category()) {
            (Category::Complex, to) => to == Category::Complex,
            (Category::Float, Category::Integer) => {
                self.cases.iter().all(|case| !case.form.number.python || case.form.range.fits(to.dtype))
            }
            (_, Category::Integer) => slot.range.fits(to.dtype),
            _ => true,
        })
    }

    pub fn has_arrays(&self) -> bool {
        self.cases.iter().any(|case| case.form.rank > 0)
    }
}

impl Term {
    /// The slot that all its cases share, or else itself.
    pub(super) fn by_value(&self) -> Term {
        self.mixed().and_then(Mixed::shared).map_or(self.clone(), |slot| slot.clone().into())
    }
}

/// The form of one case's `own` result, which a block computes, if the result on the shared float has its value.
fn stands_for(once: &Operand, own: &Term, block: &[Stmt]) -> Option<Form> {
    let [form] = own.forms()[..] else { return None };
    let has = |test: fn(&StmtKind) -> bool| tree::contains(block, &|stmt| test(&stmt.kind));
    let can_fail = has(|kind| matches!(kind, StmtKind::Assert { .. }));
    // Functions have other domains on complex numbers.
    let is_arithmetic = !has(|kind| {
        matches!(kind, StmtKind::Call { .. } | StmtKind::Let(_, Expr::Primitive(Op::Unary(Unary::Sqrt), _)))
    });
    let is_same = match form.number.category() == once.number.category() {
        true => !form.number.is_inexact() || form.is_held_by(once.number),
        false => once.number.is_inexact() && form.is_held_by(once.number) && is_arithmetic,
    };
    // A float32 is not widened for the sake of a case that Python's number would widen.
    let dtype = if form.number.category() == Category::Float { once.number.part().dtype } else { once.number.dtype };
    let number = if form.number.weak { form.number } else { form.number.with(dtype) };
    (is_same && !can_fail).then_some(Form { number, ..form })
}

/// The one dtype among the results for Python's item and for NumPy's, if it has the value that Python's gives.
fn agreeing_dtype(own: &Term, other: &Term) -> Option<DType> {
    let forms = [own.forms(), other.forms()].concat();
    let dtype = forms.iter().find(|form| !form.number.python)?.number.dtype;
    let is_known = |form: &Form| match form.number {
        Number::INT | Number::BOOL => true,
        number => !number.python && number.dtype == dtype,
    };
    let has_value = dtype == DType::Int64 || (dtype.casts_safely_to(DType::Int64) && own.range().fits(dtype));
    (has_value && forms.iter().all(|form| form.rank == 0 && is_known(form))).then_some(dtype)
}

pub(super) type Operation<'o, 'a> = &'o mut dyn FnMut(&mut Checker<'a>, &[Term]) -> Checked<Term>;

impl<'a> Checker<'a> {
    /// Applies an operation to terms of which none is mixed, for each way that the given ones can be.
    pub(super) fn each_case(&mut self, terms: &[Term], operation: Operation<'_, 'a>) -> Checked<Term> {
        let mut mixed = terms.iter().enumerate().filter_map(|(n, term)| Some((n, term.mixed()?)));
        let Some((position, mixed)) = mixed.next() else { return operation(self, terms) };
        self.among(mixed, &mixed.cases, &mut |this, case| {
            let mut terms = terms.to_vec();
            terms[position] = this.open(mixed, case)?;
            this.each_case(&terms, operation)
        })
    }

    /// The same for an operation on numbers. Where floats share a slot it runs once, on that, and most cases only say
    /// whose result that is.
    pub(super) fn each_scalar_case(&mut self, terms: &[Term], operation: Operation<'_, 'a>) -> Checked<Term> {
        let mut others = terms.iter().enumerate().filter_map(|(n, term)| Some((n, term.mixed()?))).peekable();
        if others.peek().is_none() {
            return operation(self, terms);
        }
        if let Some((position, mixed)) =
            others.find(|(_, mixed)| mixed.shared().is_none_or(|it| !it.number.is_inexact()))
        {
            return self.among(mixed, &mixed.cases, &mut |this, case| {
                let mut terms = terms.to_vec();
                terms[position] = this.open(mixed, case)?;
                this.each_scalar_case(&terms, operation)
            });
        }
        let (block, once) = self.nested(|this| operation(this, &Vec::from_iter(terms.iter().map(Term::by_value))));
        let once = match once? {
            Term::Value(once) if once.rank == 0 && once.number.category() != Category::Integer => once,
            _ => return self.each_case(terms, operation),
        };
        self.body.block.extend(block);
        let mut is_enough = true;
        let (block, result) = self.nested(|this| {
            this.each_case(terms, &mut |this, terms| {
                let warnings = this.body.diagnostics.len();
                let (block, own) = this.nested(|this| operation(this, terms));
                let Some(form) = own.as_ref().ok().and_then(|own| stands_for(&once, own, &block)) else {
                    is_enough = false;
                    this.body.block.extend(block);
                    return own;
                };
                this.body.diagnostics.truncate(warnings);
                let cases = vec![Case { form, slot: 0, holds: Some(this.bits(DType::Bool, 1)) }];
                Ok(Term::Mixed(Box::new(Mixed { slots: vec![once.clone().into()], cases })))
            })
        });
        match result? {
            Term::Value(alike) if is_enough && alike.number.dtype == once.number.dtype => {
                Ok(Operand { number: alike.number, ..once }.into())
            }
            result => {
                self.body.block.extend(block);
                Ok(result)
            }
        }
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
                if let (Some(a), Some(b)) = (own.number(), other.number())
                    && (a == b || (a.category() == b.category() && a.is_inexact()))
                {
                    let either = |it: &Operand| Operand { number: it.number.of_either(), ..it.clone() };
                    return Ok(if a.python == b.python { own } else { own.map(&mut { either }) });
                }
                // So does arithmetic that does not wrap, but then the type is still open.
                if let Some(dtype) = agreeing_dtype(&own, &other) {
                    return self.operand(&own.by_value()).map(|own| Mixed::unflagged(own, dtype));
                }
                let dtype = cases[1].form.number.dtype;
                let item = match dtype {
                    DType::Bool => "Python's bool or NumPy's".into(),
                    _ => Term::Mixed(Box::new(mixed.clone())).to_string(),
                };
                self.refuse(
                    format!("an item of a list may be {item} here, and the result depends on which"),
                    format!("cast the item with `int(...)` or `{dtype}(...)`, or make the list an array with `{dtype}([...])`"),
                )
            }
        }
    }

    /// The value as it is in one case.
    pub(super) fn open(&mut self, mixed: &Mixed, case: &Case) -> Checked<Term> {
        let (slot @ Term::Value(held), Form { number, range, rank: 0, .. }) = (&mixed.slots[case.slot], case.form)
        else {
            return Ok(mixed.slots[case.slot].clone());
        };
        let value = if held.number.dtype == number.dtype || number.is_inexact() {
            self.convert(slot, number)?
        } else {
            let mut real = self.part(slot, false).and_then(|real| self.operand(&real))?;
            if real.number.is_inexact() && range.fits(DType::Int32) {
                // Vectors have this conversion, and lack the one to 64 bits.
                real = self.primitive(DType::Int32, Op::Convert, &[&real]);
            }
            self.primitive(number, Op::Convert, &[&real])
        };
        Ok(Operand { number, range, wrap: if number.weak { Wrap::No } else { held.wrap }, ..value }.into())
    }

    pub(super) fn convert_mixed(&mut self, mixed: &Mixed, to: Number) -> Checked<Operand> {
        match mixed.shared() {
            Some(slot) if mixed.converts_by_value(to) => {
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
                    let term = this.open(mixed, case)?;
                    Ok(this.convert(&term, to)?.into())
                })?;
                self.convert(&converted, to)
            }
        }
    }

    /// A number as an element of an array, which has one type.
    pub(super) fn as_element(&mut self, term: &Term) -> Checked<Term> {
        match term.mixed().filter(|mixed| !mixed.has_arrays()).and_then(|_| form::holder(&term.forms())) {
            Some(number) => Ok(self.convert(term, number)?.into()),
            None => Ok(term.clone()),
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
        if let [only] = &mixed.cases[..] { self.open(&mixed, only) } else { Ok(Term::Mixed(mixed)) }
    }
}
