//! Calls of the functions that the prelude writes.

use super::arguments::Call;
use super::functions::{Builtin, Kind};
use super::term::Term;
use super::{Checked, Checker, Failure};
use crate::diagnostic::{Diagnostic, Severity};
use crate::syntax::ast::{Expr, ExprKind};

impl<'a> Checker<'a> {
    pub(super) fn library_function(&mut self, call: &Call<'a>, args: &[Term]) -> Checked<Term> {
        if args.iter().any(|arg| arg.mixed().is_some_and(|mixed| mixed.has_arrays())) {
            return self.each_case(args, &mut |this, args| this.library_function(call, args));
        }
        let mut arrays = Vec::new();
        for (arg, (parameter, _)) in args.iter().zip(&call.arguments) {
            let arg =
                if matches!(parameter.kind, Kind::Any | Kind::Array) { self.as_listed(arg)? } else { arg.clone() };
            // The prelude works for any rank, and so for none.
            if parameter.kind == Kind::Array && !(self.in_prelude() && arg.number().is_some()) {
                self.array(call.builtin.title(), &arg)?;
            }
            arrays.push(arg);
        }
        self.call_helper_of(call.builtin, &arrays)
    }

    /// `mgrid[...]` and its like.
    pub(super) fn library_subscript(&mut self, builtin: &Builtin, subscript: &'a [Expr]) -> Checked<Term> {
        let mut items = Vec::new();
        for item in subscript {
            items.push(match &item.kind {
                ExprKind::Slice { start, stop, step } => {
                    let part = |part| Ok(self.slice_part(part)?.map_or(Term::None, |(_, term)| term));
                    Term::Tuple([start, stop, step].into_iter().map(part).collect::<Checked<_>>()?)
                }
                _ => self.value(item).and_then(|item| self.as_listed(&item))?,
            });
        }
        self.call_helper_of(builtin, &[Term::Tuple(items)])
    }

    fn call_helper_of(&mut self, builtin: &Builtin, args: &[Term]) -> Checked<Term> {
        let args = args.iter().map(|arg| self.without_lists(arg)).collect::<Checked<Vec<_>>>()?;
        for number in args.iter().flat_map(Term::operands).filter(|it| !it.number.python && !builtin.is_pointwise) {
            self.refuse_number_for_array(&format!("`{}`", builtin.title()), &number.clone().into())?;
        }
        self.call_library(&builtin.helper(), &args)
    }

    /// With a tuple as a list.
    pub(super) fn as_listed(&mut self, term: &Term) -> Checked<Term> {
        if let Term::Tuple(items) = term { self.list(items) } else { Ok(term.clone()) }
    }

    fn without_lists(&mut self, term: &Term) -> Checked<Term> {
        match term {
            Term::Tuple(items) => {
                items.iter().map(|it| self.without_lists(it)).collect::<Checked<_>>().map(Term::Tuple)
            }
            _ => self.as_element(term).and_then(|term| self.as_array(&term)),
        }
    }

    /// Calls a helper of the prelude. Its first error is the call's, since users do not read the prelude.
    pub(super) fn call_library(&mut self, helper: &str, args: &[Term]) -> Checked<Term> {
        self.as_library(|this| this.call_prelude(helper, args))
    }

    pub(super) fn as_library(&mut self, call: impl FnOnce(&mut Self) -> Checked<Term>) -> Checked<Term> {
        let earlier = std::mem::take(&mut self.body.diagnostics);
        let result = call(self);
        let all = std::mem::replace(&mut self.body.diagnostics, earlier);
        let (inner, own): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.span.file.is_prelude());
        self.body.diagnostics.extend(own);
        match (result, inner.into_iter().find(|it| it.severity == Severity::Error)) {
            (Err(Failure::Reported), Some(first)) => {
                Err(Diagnostic { span: self.span, labels: vec![], ..first }.into())
            }
            (result, _) => result,
        }
    }
}
