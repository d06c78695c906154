//! Calls of the functions that the prelude writes, which must look as if the checker did.

use super::arguments::Call;
use super::flow::Binding;
use super::functions::Kind;
use super::term::{Operand, Origin, Term};
use super::{Checked, Checker, Failure};
use crate::diagnostic::{Diagnostic, Severity};

impl<'a> Checker<'a> {
    pub(super) fn library_function(&mut self, call: &Call<'a>, args: &[Term]) -> Checked<Term> {
        if args.iter().any(|arg| arg.mixed().is_some_and(|mixed| mixed.has_arrays())) {
            return self.each_case(args, &mut |this, args| this.library_function(call, args));
        }
        let (name, mut arrays) = (call.builtin.title(), Vec::new());
        for (arg, (parameter, _)) in args.iter().zip(&call.arguments) {
            let arg = match arg {
                Term::Tuple(items) if matches!(parameter.kind, Kind::Any | Kind::Array) => self.list(items)?,
                _ => arg.clone(),
            };
            if parameter.kind == Kind::Array && !(self.in_prelude() && arg.number().is_some()) {
                self.array(name, &arg)?;
            }
            arrays.push(self.without_lists(&arg)?);
        }
        let result = self.call_library(&call.builtin.helper(), &arrays)?;
        if result.operands().iter().any(|it| it.rank > 0) {
            for number in arrays.iter().flat_map(Term::operands).filter(|it| !it.number.python) {
                self.refuse_number_for_array(&format!("`{name}`"), &number.clone().into())?;
            }
        }
        Ok(result.map(&mut |operand| self.sole_view(operand)))
    }

    fn without_lists(&mut self, term: &Term) -> Checked<Term> {
        match term {
            Term::Tuple(items) => {
                items.iter().map(|it| self.without_lists(it)).collect::<Checked<_>>().map(Term::Tuple)
            }
            _ => self.as_element(term).and_then(|term| self.as_array(&term)),
        }
    }

    /// Nothing can tell a view from a copy if no name reaches what it views, as in `arange(6).reshape(2, 3)`.
    fn sole_view(&self, array: &Operand) -> Operand {
        let mut own = array.clone();
        let is_view = own.origins.remove(&Origin::Part);
        let is_named = || self.body.names.values().filter_map(Binding::term).any(|term| term.views(&own.origins));
        if is_view && own.origins.iter().all(|origin| origin.is_made()) && !is_named() { own } else { array.clone() }
    }

    /// Calls a helper of the prelude. Its first error is the call's, since users do not read the prelude.
    pub(super) fn call_library(&mut self, helper: &str, args: &[Term]) -> Checked<Term> {
        let earlier = std::mem::take(&mut self.body.diagnostics);
        let result = self.call_prelude(helper, args);
        let (inner, own): (Vec<_>, Vec<_>) = std::mem::replace(&mut self.body.diagnostics, earlier)
            .into_iter()
            .partition(|it| it.span.file.is_prelude());
        self.body.diagnostics.extend(own);
        match (result, inner.into_iter().find(|it| it.severity == Severity::Error)) {
            (Err(Failure::Reported), Some(error)) => {
                Err(Diagnostic { span: self.span, labels: vec![], ..error }.into())
            }
            (result, _) => result,
        }
    }
}
