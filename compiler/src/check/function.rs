//! Functions as values, and how a call's arguments meet a helper's parameters.

use super::helper::{Callee, arguments};
use super::term::Term;
use super::{Checked, Checker, infer, scan};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Expr, Helper, Name, Passing};

/// What a [`Term::Function`] stands for.
#[derive(Clone)]
pub(super) struct Definition<'a> {
    pub helper: &'a Helper,
    /// The variables of the body around it that it reads. The term has their values, and then its defaults.
    pub captures: Vec<&'a str>,
}

impl<'a> Checker<'a> {
    /// A helper of a file's top level.
    pub(super) fn helper_term(&mut self, helper: &'a Helper) -> Term {
        self.functions.entry(helper.name.span).or_insert(Definition { helper, captures: vec![] });
        Term::Function(helper.name.span, vec![])
    }

    /// A lambda or an inner `def`, with the values that its variables and its defaults have now.
    pub(super) fn closure(&mut self, helper: &'a Helper) -> Checked<Term> {
        let captures = Vec::from_iter(scan::free(helper).into_iter().filter(|it| self.body.names.contains_key(it)));
        let mut values = captures.iter().map(|name| self.name(name)).collect::<Checked<Vec<_>>>()?;
        for default in helper.parameters.iter().flat_map(|parameter| &parameter.default) {
            values.push(self.object(default).map(|value| self.keep(&value, None))?);
        }
        self.body.captured.extend(&captures);
        self.functions.insert(helper.name.span, Definition { helper, captures });
        Ok(Term::Function(helper.name.span, values))
    }

    /// In Python a function would see the new value of a variable, so those that hold the old one can no longer be used.
    pub(super) fn outdate_closures(&mut self, rebound: &str) {
        if self.body.captured.contains(rebound) {
            let holders = self.body.names.iter().filter(|(_, it)| it.term().is_some_and(|it| self.reads(it, rebound)));
            Vec::from_iter(holders.map(|(name, _)| *name)).into_iter().for_each(|name| self.outdate(name));
        }
    }

    /// Whether a term holds a function that reads a variable.
    pub(super) fn reads(&self, term: &Term, name: &str) -> bool {
        matches!(term, Term::Function(place, _) if self.functions[place].captures.contains(&name))
            || term.parts().is_some_and(|parts| parts.iter().any(|part| self.reads(part, name)))
    }

    /// Calls a [`Term::Function`] or a [`Term::Kernel`].
    pub(super) fn call_function(
        &mut self,
        function: &Term,
        args: &'a [Expr],
        keywords: &'a [(Name, Expr)],
    ) -> Checked<Term> {
        let mut args = self.objects(args.iter().chain(keywords.iter().map(|(_, value)| value)))?;
        let named = args.split_off(args.len() - keywords.len());
        let keywords = Vec::from_iter(keywords.iter().map(|(name, _)| name).zip(named));
        match function {
            // The prelude has made it, as it does `grad(f)`.
            Term::Function(place, _) if place.file.is_prelude() && !self.in_prelude() => {
                self.as_library(|this| this.call_with(function, &args, &keywords))
            }
            _ => self.call_with(function, &args, &keywords),
        }
    }

    /// The same with arguments that are checked already.
    pub(super) fn call_with(&mut self, function: &Term, args: &[Term], keywords: &[(&Name, Term)]) -> Checked<Term> {
        let (place, captured) = match function {
            Term::Function(place, captured) => (place, captured),
            Term::Kernel(place, name) => return self.call_kernel(place.file, name, args, keywords),
            other => return Err(self.error(format!("this is {other}, which cannot be called")).into()),
        };
        let Definition { helper, captures } = self.functions[place].clone();
        if let Some(result) = self.by_prelude_rule(function, helper, args) {
            return result;
        }
        let parameters =
            Vec::from_iter(helper.parameters.iter().map(|it| (&it.name, it.passing, it.default.is_some())));
        let given = self.assign_arguments(&helper.name, &parameters, args, keywords)?;
        let (captured, defaults) = captured.split_at(captures.len());
        let (mut terms, mut defaults) = (Vec::new(), defaults.iter());
        for (parameter, given) in helper.parameters.iter().zip(given) {
            // Python makes a default once for all calls, so it must not be written.
            terms.push(match (given, parameter.default.as_ref().and_then(|_| defaults.next())) {
                (Some(term), _) => term,
                (None, Some(default)) => default.read_only(),
                (None, None) => self.at_top_level(parameter.default.as_ref().expect("none is missing"))?.read_only(),
            });
        }
        terms.extend(captured.iter().cloned());
        if helper.is_vectorised && terms.iter().any(|term| term.rank() > 0) {
            return self.vectorised(Callee::Helper(helper), terms);
        }
        self.inline(Callee::Helper(helper), terms)
    }

    /// Applies a helper to each element of its arrays, unless it uses them as arrays.
    fn vectorised(&mut self, callee: Callee<'_, 'a>, args: Vec<Term>) -> Checked<Term> {
        let (was_bare, reported) = (std::mem::replace(&mut self.is_bare, true), self.body.diagnostics.len());
        let one = self.probe(|this| {
            let element = |arg: &Term| arg.array().map_or(arg.clone(), |it| this.fresh(it.number.of_numpy(), 0).into());
            let elements = args.iter().map(element).collect();
            this.inline(callee, elements)
        });
        self.is_bare = was_bare;
        let is_for_arrays = infer::is_for_arrays(&self.body.diagnostics.split_off(reported));
        let mut result = |n: Option<usize>| {
            self.ufunc(&args, |this, elements| {
                let all = this.inline(callee, elements.to_vec())?;
                this.as_element(n.zip(all.parts()).map_or(&all, |(n, parts)| &parts[n]))
            })
        };
        match one {
            _ if is_for_arrays || one.as_ref().is_ok_and(|one| !one.is_elements()) => self.inline(callee, args),
            Ok(Term::Tuple(items)) => {
                (0..items.len()).map(|n| result(Some(n))).collect::<Checked<_>>().map(Term::Tuple)
            }
            _ => result(None),
        }
    }

    /// The value of an expression that sees none of this body's names.
    fn at_top_level(&mut self, value: &'a Expr) -> Checked<Term> {
        let callers = std::mem::take(&mut self.body.names);
        let term = self.object(value);
        self.body.names = callers;
        term
    }

    /// The argument for each parameter, as Python matches them. A parameter is its name, how it is passed, and whether
    /// it may be left out.
    pub(super) fn assign_arguments(
        &self,
        function: &Name,
        parameters: &[(&Name, Passing, bool)],
        args: &[Term],
        keywords: &[(&Name, Term)],
    ) -> Checked<Vec<Option<Term>>> {
        let (name, mut rest) = (&function.text, args.iter().cloned());
        let fail = |error: Diagnostic| match function.span.file.is_prelude() {
            true => Err(error.into()),
            false => Err(error.label(function.span, "defined here").into()),
        };
        let mut given = Vec::from_iter(parameters.iter().map(|(_, passing, _)| match passing {
            Passing::Position | Passing::Either => rest.next(),
            Passing::Rest => Some(Term::Tuple(rest.by_ref().collect())),
            Passing::Keyword => None,
        }));
        if rest.len() > 0 {
            let most = if parameters.iter().any(|&(.., is_optional)| is_optional) { "at most " } else { "" };
            let wanted = arguments(args.len() - rest.len());
            return fail(self.error(format!("`{name}` takes {most}{wanted}, but is given {}", args.len())));
        }
        let has_keyword =
            |(_, passing, _): &(&Name, Passing, bool)| matches!(passing, Passing::Either | Passing::Keyword);
        for (Name { text, span }, term) in keywords {
            let Some(n) = parameters.iter().position(|it| has_keyword(it) && it.0.text == *text) else {
                let known = parameters.iter().filter(|it| has_keyword(it)).map(|it| it.0.text.as_str());
                return fail(
                    Diagnostic::error(*span, format!("`{name}` takes no keyword `{text}`")).suggest(text, known),
                );
            };
            if given[n].replace(term.clone()).is_some() {
                return fail(Diagnostic::error(*span, format!("`{text}` is given twice")));
            }
        }
        match parameters.iter().zip(&given).find(|((.., is_optional), term)| term.is_none() && !is_optional) {
            Some(((missing, ..), _)) => {
                fail(self.error(format!("`{name}` is given no argument for `{}`", missing.text)))
            }
            None => Ok(given),
        }
    }
}
