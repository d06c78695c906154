//! Where paths meet: locals that can hold what each path brings, and the moves into them.

use kernelrt::DType;

use super::alias::Storage;
use super::constant::Const;
use super::flow::RESULT;
use super::form::{self, Form};
use super::integer::Big;
use super::mixed::{Case, Mixed};
use super::number::Number;
use super::term::{Operand, Origin, Term, Wrap};
use super::tree::Local;
use super::{Checked, Checker};
use crate::ir::{Binary, Op};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joining {
    /// A constant that every path has stays one.
    Values,
    /// Everything gets a local.
    Always,
    /// The head of a loop, whose first path brings what the head had so far.
    Head,
}

/// Gives the origin that an array has after the meeting, from the path that it came by and the origin that it had there.
pub(super) type Rename<'r, 'a> = &'r mut dyn FnMut(&mut Checker<'a>, usize, Origin) -> Origin;

impl<'a> Checker<'a> {
    /// New locals that can hold any of the terms, or why there are none.
    pub(super) fn join(
        &mut self,
        name: &str,
        terms: &[&Term],
        joining: Joining,
        rename: Rename<'_, 'a>,
    ) -> Result<Term, String> {
        if let Some(joined) = self.join_optional(name, terms, joining, rename) {
            return joined;
        }
        let first = terms[0];
        let conflict = |a: &Term, b: &Term| match (a, b) {
            (Term::Function(..), Term::Function(..)) => Err("one function on one path and a second on another".into()),
            _ => Err(format!("{a} on one path and {b} on another")),
        };
        let is_alike = |other: &Term| match (first.parts(), other.parts()) {
            (Some(a), Some(b)) => a.len() == b.len() && first.with_parts(vec![]) == other.with_parts(vec![]),
            _ => first == other || !(first.forms().is_empty() || other.forms().is_empty()),
        };
        if let Some(other) = terms.iter().find(|term| !is_alike(term)) {
            return conflict(first, other);
        }
        if let Some(items) = first.parts() {
            let item = |n: usize| terms.iter().filter_map(move |term| term.parts()?.get(n));
            let items = (0..items.len()).map(|n| self.join(name, &item(n).collect::<Vec<_>>(), joining, rename));
            return items.collect::<Result<_, _>>().map(|items| first.with_parts(items));
        }
        let is_one_constant = matches!(first, Term::Const(_)) && terms.iter().all(|term| *term == first);
        if first.forms().is_empty() || (is_one_constant && joining == Joining::Values) {
            return Ok(first.clone());
        }
        let rank = |term: &Term| term.forms().iter().map(|form| form.rank).max().unwrap_or(0);
        let mut arrays = terms.iter().filter(|term| rank(term) > 0);
        if let Some(array) = arrays.next()
            && let Some(other) = arrays.find(|other| rank(other) != rank(array))
        {
            return conflict(array, other);
        }
        let earlier = (joining == Joining::Head).then(|| first.forms());
        let forms = form::merge(terms.iter().flat_map(|term| term.forms()), earlier.as_deref());
        let unflagged = terms.iter().find(|term| term.mixed().is_some_and(|mixed| mixed.cases[0].holds.is_none()));
        let mut joined = self.layout(&forms, unflagged.is_none());
        if let (Some(item), Some(mixed)) = (unflagged, joined.mixed())
            && (mixed.shared().is_none() || mixed.cases.len() > 2)
        {
            return Err(format!("{item} on one path, as an item of a list, and of a third type on another"));
        }
        joined = joined.map(&mut |operand| {
            self.locals[operand.local.0 as usize].name = (name != RESULT).then(|| name.to_string());
            let typed = terms.iter().flat_map(|term| term.operands()).filter(|from| !from.number.weak);
            let wraps = typed.map(|from| from.wrap);
            let mut operand = operand.clone();
            if operand.number.dtype.is_integer() {
                operand.wrap = Wrap::of_any(wraps);
            }
            for (path, term) in terms.iter().enumerate().filter(|_| operand.rank > 0) {
                let origins = Vec::from_iter(term.operands().into_iter().flat_map(|from| self.kept_origins(from)));
                operand.origins.extend(origins.into_iter().map(|origin| rename(self, path, origin)));
                self.storage.insert(operand.local, Storage::Given);
            }
            operand
        });
        Ok(joined)
    }

    /// New locals for a value of any of these forms.
    fn layout(&mut self, forms: &[Form], has_flags: bool) -> Term {
        if let [only] = forms {
            return self.slot(only);
        }
        let mut mixed = Mixed { slots: vec![], cases: vec![] };
        let mut homes = vec![None; forms.len()];
        let mut share =
            |this: &mut Self, carrier: &dyn Fn(&[Form]) -> Option<Number>, joins: &dyn Fn(&Form) -> bool| {
                let members = Vec::from_iter((0..forms.len()).filter(|&n| homes[n].is_none() && joins(&forms[n])));
                let shared = Vec::from_iter(members.iter().map(|&n| forms[n]));
                if let Some(number) = carrier(&shared).filter(|_| shared.len() > 1) {
                    let range = shared.iter().fold(shared[0].range, |range, form| range.union(form.range));
                    members.into_iter().for_each(|n| homes[n] = Some(mixed.slots.len()));
                    mixed.slots.push(Operand { range, ..this.fresh(Number { python: false, ..number }, 0) }.into());
                }
            };
        if let Some(float) = form::float_carrier(forms) {
            share(self, &|_| Some(float), &|form| form.is_held_by(float));
        }
        share(self, &|forms| form::carrier(forms).map(Number::from), &|form| {
            form.rank == 0 && !form.number.is_inexact()
        });
        for (form, home) in forms.iter().zip(homes) {
            let slot = home.unwrap_or_else(|| {
                mixed.slots.push(self.slot(form));
                mixed.slots.len() - 1
            });
            let form = Form { number: self.floats.hold(form.number), ..*form };
            mixed.cases.push(Case { form, slot, holds: has_flags.then(|| self.fresh(DType::Bool, 0)) });
        }
        Term::Mixed(Box::new(mixed))
    }

    fn slot(&mut self, form: &Form) -> Term {
        if let Some(bits) = form.extreme {
            return Const::Float { bits, python: form.number.python }.into();
        }
        let low = Operand { range: form.range, list: form.list, ..self.fresh(form.number, form.rank) };
        match form.bits {
            Some(bits) => Term::Big(Box::new(Big { low, is_whole: self.fresh(DType::Bool, 0).into(), bits })),
            None => low.into(),
        }
    }

    /// Adds the moves that take `source` to locals that were joined from it.
    pub(super) fn pair(&mut self, target: &Term, source: &Term, moves: &mut Vec<(Local, Local)>) -> Checked<()> {
        match (target, source) {
            _ if let Some(parts) = target.optional() => self.pair_optional(parts, source, moves),
            _ if let (Some(targets), Some(sources)) = (target.parts(), source.parts()) => {
                targets.iter().zip(sources).try_for_each(|(target, source)| self.pair(target, source, moves))
            }
            (Term::Mixed(target), Term::Mixed(source)) => self.pair_mixed(target, source, moves),
            (Term::Mixed(target), _) => {
                let forms: Vec<Form> = target.cases.iter().map(|case| case.form).collect();
                let home = form::home(&forms, &source.forms()[0]);
                for (n, case) in target.cases.iter().enumerate() {
                    self.pair_flag(case, &Const::Bool(n == home).into(), moves)?;
                }
                self.pair(&target.slots[target.cases[home].slot], &unwarned(source), moves)
            }
            (Term::Big(target), Term::Mixed(source)) => {
                let any = self.among(source, &source.cases, &mut |this, case| {
                    let term = this.open(source, case)?;
                    Ok(Term::Big(Box::new(this.big(&term, target.low.number)?)))
                })?;
                self.pair(&Term::Big(target.clone()), &any, moves)
            }
            (Term::Big(target), _) => {
                let source = self.big(source, target.low.number)?;
                moves.push((target.low.local, source.low.local));
                self.pair(&target.is_whole, &source.is_whole, moves)
            }
            (Term::Value(target), _) => {
                moves.push((target.local, self.convert(source, target.number)?.local));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn pair_mixed(&mut self, target: &Mixed, source: &Mixed, moves: &mut Vec<(Local, Local)>) -> Checked<()> {
        let forms: Vec<Form> = target.cases.iter().map(|case| case.form).collect();
        let arrivals = |goes_there: &dyn Fn(usize) -> bool| {
            Vec::from_iter(source.cases.iter().filter(|case| goes_there(form::home(&forms, &case.form))).cloned())
        };
        for (n, case) in target.cases.iter().enumerate() {
            let mut flags = arrivals(&|home| home == n).into_iter().filter_map(|case| case.holds.map(Term::from));
            let either = |all, flag| self.apply(Number::BOOL, Op::Binary(Binary::Or), &[all, flag]);
            let holds = flags.try_fold(Const::Bool(false).into(), either)?;
            self.pair_flag(case, &holds, moves)?;
        }
        let is_float = |slot: &Term| slot.rank() == 0 && slot.number().is_some_and(Number::is_inexact);
        for (n, slot) in target.slots.iter().enumerate() {
            let value = match &arrivals(&|home| target.cases[home].slot == n)[..] {
                [] => continue,
                [only] if !(is_float(slot) && is_float(&source.slots[only.slot])) => self.open(source, only)?,
                cases if cases.iter().all(|case| case.slot == cases[0].slot) => source.slots[cases[0].slot].clone(),
                cases => Term::Mixed(Box::new(Mixed { slots: source.slots.clone(), cases: cases.to_vec() })),
            };
            self.pair(slot, &unwarned(&value), moves)?;
        }
        Ok(())
    }

    fn pair_flag(&mut self, case: &Case, holds: &Term, moves: &mut Vec<(Local, Local)>) -> Checked<()> {
        case.holds.as_ref().map_or(Ok(()), |flag| self.pair(&flag.clone().into(), holds, moves))
    }
}

/// A wider slot only holds a number. That is not the widening that is warned of.
fn unwarned(term: &Term) -> Term {
    term.map(&mut |operand| Operand { wrap: Wrap::No, ..operand.clone() })
}
