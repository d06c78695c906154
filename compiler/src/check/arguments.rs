//! Matches the arguments of a call to the parameters of a built-in.

use std::ops::RangeInclusive;

use super::functions::{Builtin, Kind, Parameter};
use super::helper::arguments;
use super::term::Term;
use super::{Checked, Checker, Failure};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Expr, ExprKind, Name};

#[derive(Clone)]
pub(super) enum Argument<'a> {
    Written(&'a Expr),
    /// The owner of a method, or a default.
    Value(Term),
    Several(Vec<Argument<'a>>),
}

impl Argument<'_> {
    /// Where it is written, if it is.
    fn start(&self) -> Option<u32> {
        match self {
            Argument::Written(expr) => Some(expr.span.start),
            Argument::Value(_) => None,
            Argument::Several(items) => items.iter().find_map(Argument::start),
        }
    }
}

/// An argument for each parameter.
pub(super) struct Call<'a> {
    pub builtin: &'static Builtin,
    pub arguments: Vec<(Parameter, Argument<'a>)>,
}

impl<'a> Checker<'a> {
    pub(super) fn match_arguments(
        &self,
        builtin: &'static Builtin,
        positional: Vec<Argument<'a>>,
        keywords: &[&'a (Name, Expr)],
    ) -> Checked<Call<'a>> {
        let (name, parameters, count) = (builtin.title(), builtin.parameters(), positional.len());
        let least = parameters.iter().filter(|it| it.is_positional && it.default().is_none()).count();
        let has_rest = parameters.iter().any(|it| it.kind == Kind::Rest);
        let most = if has_rest { usize::MAX } else { parameters.iter().filter(|it| it.is_positional).count() };
        if count > most || keywords.is_empty() {
            self.require_arguments(name, count, least..=most).map_err(|failure| usage(failure, builtin))?;
        }
        let mut positional = positional.into_iter();
        let mut given = Vec::from_iter(parameters.iter().map(|parameter| match parameter.kind {
            Kind::Rest => Some(Argument::Several(positional.by_ref().collect())),
            _ => positional.next(),
        }));
        for (keyword, value) in keywords {
            let message = match parameters.iter().position(|it| it.name == keyword.text && it.kind != Kind::Rest) {
                Some(n) if given[n].replace(Argument::Written(value)).is_none() => continue,
                Some(_) => format!("`{}` is given twice", keyword.text),
                None => format!("`{name}` takes no keyword `{}` here", keyword.text),
            };
            let error = Diagnostic::error(keyword.span, message).help(format!("it is `{}`", builtin.signature()));
            let others = parameters.iter().map(|it| it.name).filter(|&name| name != keyword.text);
            return Err(error.suggest(&keyword.text, others).into());
        }
        let fill = |(parameter, given): (Parameter, Option<Argument<'a>>)| {
            let missing = || usage(self.error(format!("`{name}` is given no `{}`", parameter.name)).into(), builtin);
            Ok((parameter, given.or_else(|| parameter.default().map(Argument::Value)).ok_or_else(missing)?))
        };
        Ok(Call { builtin, arguments: parameters.into_iter().zip(given).map(fill).collect::<Checked<_>>()? })
    }

    pub(super) fn require_arguments(&self, name: &str, given: usize, allowed: RangeInclusive<usize>) -> Checked<()> {
        let wanted = match (*allowed.start(), *allowed.end()) {
            _ if allowed.contains(&given) => return Ok(()),
            (least, usize::MAX) => format!("at least {}", arguments(least)),
            (least, most) if least == most => arguments(most),
            (least, most) => format!("{least} to {}", arguments(most)),
        };
        Err(self.error(format!("`{name}` takes {wanted}, but is given {given}")).into())
    }

    /// One with a `*` gives its items.
    pub(super) fn spread(&mut self, exprs: &'a [Expr]) -> Checked<Vec<Argument<'a>>> {
        let mut arguments = Vec::new();
        for expr in exprs {
            match expr.kind {
                ExprKind::Starred(_) => arguments.extend(self.objects([expr])?.into_iter().map(Argument::Value)),
                _ => arguments.push(Argument::Written(expr)),
            }
        }
        Ok(arguments)
    }

    /// Checks all of them, so that each reports its own errors. Keywords run in the order that they are written.
    pub(super) fn argument_values(&mut self, arguments: &[(Parameter, Argument<'a>)]) -> Checked<Vec<Term>> {
        let mut order = Vec::from_iter(0..arguments.len());
        order.sort_by_key(|&n| arguments[n].1.start());
        let mut terms = vec![None; arguments.len()];
        for n in order {
            let (parameter, argument) = &arguments[n];
            let term = self.argument_value(argument, parameter.kind == Kind::Tuple).and_then(|term| {
                let Some(choices) = parameter.choices_without(&term) else { return Ok(term) };
                Err(self.error(format!("`{}` must be a constant, and one of {choices}", parameter.name)).into())
            });
            terms[n] = self.recover(term);
        }
        terms.into_iter().collect::<Option<_>>().ok_or(Failure::Reported)
    }

    /// The same where a named tuple stays one.
    pub(super) fn argument_object(&mut self, argument: &Argument<'a>) -> Checked<Term> {
        match argument {
            Argument::Value(term) => self.all_present(term.clone()),
            Argument::Several(items) => {
                items.iter().map(|item| self.argument_object(item)).collect::<Checked<_>>().map(Term::Tuple)
            }
            Argument::Written(expr) => self.object(expr).and_then(|term| self.all_present(term)),
        }
    }

    pub(super) fn argument_value(&mut self, argument: &Argument<'a>, wants_tuple: bool) -> Checked<Term> {
        match *argument {
            Argument::Value(ref term) => self.as_value(term.clone()),
            Argument::Several(ref items) => {
                items.iter().map(|item| self.argument_value(item, wants_tuple)).collect::<Checked<_>>().map(Term::Tuple)
            }
            // The items of an array have one shape and are no constants, so a list is taken apart before it is one.
            Argument::Written(Expr { kind: ExprKind::List(items) | ExprKind::Tuple(items), span })
                if wants_tuple && self.program.supplied_table(*span).is_none() =>
            {
                let items = self.spread(items)?;
                self.argument_value(&Argument::Several(items), true)
            }
            Argument::Written(expr) => self.value(expr),
        }
    }
}

fn usage(failure: Failure, builtin: &Builtin) -> Failure {
    match failure {
        Failure::New(error) => error.help(format!("it is `{}`", builtin.signature())).into(),
        Failure::Reported => Failure::Reported,
    }
}
