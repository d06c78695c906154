//! Marks what a body differentiates. `prelude/derivatives.k` makes `grad` and its like of the intrinsics here.
//!
//! A function is checked once for each [`Nesting`] that it is called in. Where a derivative would go through a function
//! with a rule, the call is of the rule instead, and that level is left out of the nesting inside. So rules that name each
//! other, as those of `sin` and `cos` do, go only as deep as the derivatives nest.

use kernelrt::DType;

use super::constant::Const;
use super::number::Number;
use super::term::{Operand, Origin, Term};
use super::tree::{Expr, Nesting, RULE, StmtKind};
use super::{Checked, Checker};
use crate::ir::{Level, Mark};
use crate::limits::DERIVATIVES;
use crate::prelude;
use crate::program::Item;
use crate::syntax::ast::Helper;

/// The prelude's functions that only round, by working on bits.
const ROUNDINGS: [&str; 3] = ["bfloat16_encode", "bfloat16_decode", "round_to_odd"];

impl<'a> Checker<'a> {
    fn within<T>(&mut self, nesting: Nesting, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.nesting, nesting);
        let result = check(self);
        self.nesting = outer;
        result
    }

    pub(super) fn undifferentiated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Nesting { levels: 0, ..self.nesting }, check)
    }

    /// `differentiated(region, fun, primals, others)` calls the region at a new level.
    pub(super) fn differentiated(&mut self, args: &[Term]) -> Checked<Term> {
        let Nesting { levels, depth } = self.nesting;
        if depth == DERIVATIVES {
            return Err(self.error(format!("derivatives nest past the limit of {DERIVATIVES}")).into());
        }
        let nesting = Nesting { levels: levels | 1 << depth, depth: depth + 1 };
        let kept = self.keep(&Term::Tuple(args[1..].to_vec()), None);
        self.within(nesting, |this| this.call_with(&args[0], kept.parts().unwrap_or_default(), &[]))
    }

    /// The level of the region that is being checked.
    fn level(&self) -> Level {
        self.nesting.depth - 1
    }

    /// Applies something to the numbers and arrays of some terms, which are tuples of the same form.
    fn each_leaf(
        &mut self,
        terms: &[&Term],
        leaf: &mut dyn FnMut(&mut Self, &[&Term]) -> Checked<Term>,
    ) -> Checked<Term> {
        let (Term::Tuple(items) | Term::Record(_, items)) = terms[0] else {
            return if terms[0].forms().is_empty() { Ok(terms[0].clone()) } else { leaf(self, terms) };
        };
        if let Some(other) = terms.iter().find(|it| it.parts().is_none_or(|parts| parts.len() != items.len())) {
            return Err(self
                .error(format!("a tangent has the form of its value, but {other} is given for {}", terms[0]))
                .into());
        }
        let item = |n: usize| Vec::from_iter(terms.iter().filter_map(|term| term.parts()?.get(n)));
        Ok(terms[0].with_parts((0..items.len()).map(|n| self.each_leaf(&item(n), leaf)).collect::<Checked<_>>()?))
    }

    /// `each_number(f, first, *others)`
    pub(super) fn each_number(&mut self, args: &[Term]) -> Checked<Term> {
        let terms = Vec::from_iter(args[1].parts().unwrap_or_default());
        self.each_leaf(&terms, &mut |this, leaves| {
            let leaves = leaves.iter().map(|leaf| this.as_leaf(leaf)).collect::<Checked<Vec<_>>>()?;
            match args[0] {
                Term::Builtin(name) => this.builtin(name, &leaves),
                _ => this.call_with(&args[0], &leaves, &[]),
            }
        })
    }

    /// With one type, and as no list.
    fn as_leaf(&mut self, term: &Term) -> Checked<Term> {
        self.as_one_array(term).and_then(|it| self.as_element(&it)).and_then(|it| self.as_array(&it))
    }

    /// A float or a complex number, or an array of those, in a type that can have a derivative. A half has none.
    fn inexact(&mut self, term: &Term) -> Checked<Option<Operand>> {
        let term = self.as_leaf(term)?;
        term.number().filter(|it| it.is_inexact()).map(|number| self.convert(&term, number.loaded())).transpose()
    }

    fn mark(&mut self, mark: Mark, operands: &[&Operand]) -> Operand {
        self.emit(
            operands[0].number,
            operands[0].rank,
            Expr::Marked(mark, operands.iter().map(|it| it.local).collect()),
        )
    }

    /// Marks a term if it is of floats, together with what `other` gives for that.
    fn marked(
        &mut self,
        mark: Mark,
        term: &Term,
        other: impl FnOnce(&mut Self, &Operand) -> Checked<Option<Operand>>,
    ) -> Checked<Term> {
        let Some(value) = self.inexact(term)? else { return Ok(term.clone()) };
        let other = other(self, &value)?;
        let marked = self.mark(mark, &Vec::from_iter([&value].into_iter().chain(&other)));
        match term.number().filter(|number| number.is_half()) {
            Some(half) => Ok(self.convert(&marked.into(), half)?.into()),
            None => Ok(marked.into()),
        }
    }

    /// Marks each number in a term, but for constants.
    fn mark_each(&mut self, mark: Mark, term: &Term) -> Checked<Term> {
        self.each_leaf(&[term], &mut |this, leaf| match leaf[0] {
            Term::Const(_) => Ok(leaf[0].clone()),
            _ => this.marked(mark, leaf[0], |_, _| Ok(None)),
        })
    }

    fn tangent_for(&mut self, value: &Operand, tangent: &Term) -> Checked<Option<Operand>> {
        let tangent = self.as_leaf(tangent)?;
        if tangent.rank() != value.rank {
            let value = Term::from(value.clone());
            return Err(self
                .error(format!("a tangent has the shape of its value, but {tangent} is given for {value}"))
                .into());
        }
        let tangent = self.convert_to_store(&tangent, value.number, "the value that it is a tangent of is")?;
        for (own, other) in self.shape(value).into_iter().zip(self.shape(&tangent)) {
            self.push(StmtKind::SameSize(own.local, other.local));
        }
        Ok(Some(tangent))
    }

    pub(super) fn with_tangent(&mut self, x: &Term, tangent: &Term) -> Checked<Term> {
        self.marked(Mark::Dual(self.level()), x, |this, x| this.tangent_for(x, tangent))
    }

    /// The gradient of a number is the one element of its `total`.
    pub(super) fn with_gradient(&mut self, x: &Term, total: &Term) -> Checked<Term> {
        let total = self.operand(total)?;
        self.marked(Mark::Tracked(self.level()), x, |this, x| {
            let first = this.bits(DType::Int64, 0);
            Ok(Some(if x.rank == 0 { this.element(&total, &[first]) } else { total }))
        })
    }

    /// An array of zeros, in memory of its own, for reverse mode to add to.
    pub(super) fn in_memory(&mut self, array: &Term) -> Checked<Term> {
        let kept = self.keep(array, None);
        kept.locals().into_iter().for_each(|local| self.mark_written(local));
        Ok(kept)
    }

    /// The result of a region as its values, and as their tangents.
    pub(super) fn split_tangents(&mut self, result: &Term) -> Checked<Term> {
        self.refuse_outer_writes()?;
        let (level, result) = (self.level(), self.keep(result, None));
        let tangents = self.each_leaf(&[&result], &mut |this, leaf| match this.inexact(leaf[0])? {
            Some(_) => this.marked(Mark::TangentOf(level), leaf[0], |_, _| Ok(None)),
            None => this.builtin("zeros_like", &[leaf[0].clone()]).or_else(|_| Ok(Term::int(0))),
        })?;
        if let Some(function) = result.function_inside() {
            return Err(self.error(format!("a function that is differentiated cannot return {function}")).into());
        }
        Ok(Term::Tuple(vec![self.mark_each(Mark::Stop(1 << level), &result)?, tangents]))
    }

    pub(super) fn as_objective(&mut self, result: &Term) -> Checked<Term> {
        self.refuse_outer_writes()?;
        match self.inexact(result)?.filter(|it| it.rank == 0 && it.number == it.number.part()) {
            Some(objective) => Ok(objective.into()),
            None => self.refuse(
                format!("a gradient is of one real float, but the function returns {result}"),
                "reduce the result to one, as `sum` and `abs` do, or use `vjp`",
            ),
        }
    }

    /// Reverse mode runs a function more than once, and nothing outside has a place for derivatives.
    fn refuse_outer_writes(&self) -> Checked<()> {
        if self.body.written.iter().flatten().any(|origin| matches!(origin, Origin::Parameter(_))) {
            let message = "a function that is differentiated writes to an array from outside it";
            return self.refuse(message, "have it write to a `copy`, or return the new values");
        }
        Ok(())
    }

    pub(super) fn stop_gradient(&mut self, x: &Term) -> Checked<Term> {
        let x = self.unshared(x)?;
        if self.nesting.levels == 0 { Ok(x) } else { self.mark_each(Mark::Stop(self.nesting.levels), &x) }
    }

    /// With a copy of each array, so that no later write shows.
    pub(super) fn unshared(&mut self, term: &Term) -> Checked<Term> {
        match term.parts() {
            Some(parts) => Ok(term.with_parts(parts.iter().map(|part| self.unshared(part)).collect::<Checked<_>>()?)),
            None if term.forms().iter().any(|form| form.rank > 0) => self.copy_of(term),
            None => Ok(term.clone()),
        }
    }

    /// `by_rule(fun, rule, args)`, where the rule is a user's.
    pub(super) fn by_own_rule(&mut self, args: &[Term]) -> Checked<Term> {
        if self.nesting.levels == 0 {
            return self.call_prelude("called", &[args[0].clone(), args[2].clone()]);
        }
        self.by_rule(&args[2], |this, primals, tangents| match this.call_with(&args[1], &[primals, tangents], &[])? {
            Term::Tuple(both) if both.len() == 2 => Ok([both[0].clone(), both[1].clone()]),
            other => this.refuse(format!("this rule returns {other}"), "return the function's result and its tangent"),
        })
    }

    /// The result of a helper of the prelude, if a derivative goes through it and cannot go through its code.
    pub(super) fn by_prelude_rule(&mut self, function: &Term, helper: &Helper, args: &[Term]) -> Option<Checked<Term>> {
        let name = Some(helper.name.text.as_str())
            .filter(|_| self.nesting.levels != 0 && helper.name.span.file.is_prelude())?;
        if ROUNDINGS.contains(&name) {
            return Some(self.undifferentiated(|this| this.call_with(function, args, &[])).and_then(|rounded| {
                let [rounded, exact] = [&rounded, &args[0]].map(|it| self.operand(it));
                Ok(self.mark(Mark::Follows(self.nesting.levels), &[&rounded?, &exact?]).into())
            }));
        }
        let stem = name.trim_start_matches("np_").trim_end_matches("_float").trim_end_matches("_complex");
        let rule = prelude::item(&format!("{RULE}{stem}")).filter(|it| matches!(it, Item::Helper(_)))?;
        Some(self.by_rule(&Term::Tuple(args.to_vec()), |this, primals, tangents| {
            let [primals, tangents] = [&primals, &tangents].map(|it| it.parts().unwrap_or_default());
            let result = this.call_with(function, primals, &[])?;
            let result = this.keep(&result, None);
            let tangent = this.call_item(rule, &[std::slice::from_ref(&result), primals, tangents].concat())?;
            Ok([result, tangent])
        }))
    }

    /// `rule` takes some arguments and their tangents, and gives a result and its tangent.
    fn by_rule(
        &mut self,
        args: &Term,
        rule: impl FnOnce(&mut Self, Term, Term) -> Checked<[Term; 2]>,
    ) -> Checked<Term> {
        let level = self.nesting.levels.ilog2() as Level;
        let outside = Nesting { levels: self.nesting.levels ^ 1 << level, ..self.nesting };
        let args = self.keep(args, None);
        let primals = self.mark_each(Mark::Stop(1 << level), &args)?;
        let tangents = self.each_leaf(&[&args], &mut |this, leaf| match this.inexact(leaf[0])? {
            Some(x) => Ok(this.mark(Mark::Perturbation(level), &[&x]).into()),
            None if leaf[0].rank() > 0 => this.builtin("zeros_like", &[leaf[0].clone(), Term::DType(DType::Float32)]),
            None => Ok(Const::from(0.0).into()),
        })?;
        let [result, tangent] = self.within(outside, |this| rule(this, primals, tangents))?;
        if tangent == Term::None {
            return Ok(result);
        }
        self.each_leaf(&[&result, &tangent], &mut |this, leaf| match leaf[1] {
            Term::None => Ok(leaf[0].clone()),
            tangent => this.marked(Mark::Ruled(level), leaf[0], |this, value| this.tangent_for(value, tangent)),
        })
    }

    /// The least or the greatest of some items, with a derivative that those equal to it share.
    pub(super) fn shared_by_ties(&mut self, items: &Term, extreme: &Term) -> Checked<Term> {
        let mean = self.call_prelude("mean_of_ties", &[items.clone(), extreme.clone()])?;
        let extreme = self.operand(extreme)?;
        let mean = self.convert(&mean, Number::from(extreme.number.dtype))?;
        Ok(self.mark(Mark::Follows(self.nesting.levels), &[&extreme, &mean]).into())
    }
}
