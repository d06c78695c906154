//! The types of the expressions at one place, for an editor. The checker reports each as it goes.

use std::rc::Rc;

use kernelrt::spec::{Signature, Size};

use super::form::Form;
use super::number::Floats;
use super::sizes::{Atom, Formula, Frame, Known, Sizes};
use super::term::{Operand, Term};
use super::tree::Lambda;
use super::{Checker, Evaluate, kernel};
use crate::program::Program;
use crate::signature::Instance;
use crate::source::Span;
use crate::syntax::ast::Constant;

/// An expression and its type, like `(N - 1) * float32`. Where it is in a helper, it may have several.
pub(crate) type Sighting = (Span, String);

/// What one loop of a kernel makes of the expressions around a place. Errors leave out only what depends on them.
pub(crate) fn observe_kernel(
    program: &Program,
    signature: &Signature,
    instance: &Instance<'_>,
    evaluate: Evaluate,
    place: Span,
) -> Vec<Sighting> {
    let mut checker = Checker {
        watch: Some(Watch { place, seen: vec![] }),
        ..Checker::new(program, evaluate, instance.kernel.name.span)
    };
    let (params, lambda) = kernel::check_with(&mut checker, signature, instance, Floats::Double);
    checker.sightings(lambda.as_ref(), checker.declared(signature, &params))
}

/// The same for a constant.
pub(crate) fn observe_constant(
    program: &Program,
    constant: &Constant,
    evaluate: Evaluate,
    place: Span,
) -> Vec<Sighting> {
    let mut checker =
        Checker { watch: Some(Watch { place, seen: vec![] }), ..Checker::new(program, evaluate, constant.name.span) };
    if let Ok(term) = checker.object(&constant.value) {
        checker.observe(constant.name.span, &term);
    }
    checker.sightings(None, Frame::default())
}

pub(super) struct Watch {
    place: Span,
    seen: Vec<Seen>,
}

struct Seen {
    span: Span,
    /// The helper that it is in, with the types of its arguments.
    helper: Option<super::helper::Key>,
    term: Term,
}

impl Checker<'_> {
    pub(super) fn observe(&mut self, span: Span, term: &Term) {
        if let Some(watch) = self.watch.as_mut().filter(|watch| span.contains(watch.place)) {
            // A loop is checked until its types settle, so the last look counts.
            let helper = self.calls.last().cloned();
            watch.seen.retain(|seen| seen.span != span || seen.helper != helper);
            watch.seen.push(Seen { span, helper, term: term.clone() });
        }
    }

    /// A kernel takes each dimension, and then its parameters.
    fn declared(&self, signature: &Signature, params: &[Operand]) -> Frame {
        let (dimensions, arguments) = params.split_at(signature.dimensions.len());
        let size = |n: usize| match (&signature.dimensions[n].size, dimensions[n].local.0 as usize) {
            (&Some(Size::Constant(size)), _) => Some(Formula::from(size)),
            (_, local) => self.locals[local].name.as_ref().map(|_| Atom::Dimension(local).into()),
        };
        let sizes =
            dimensions.iter().enumerate().map(|(n, it)| (it.local, Known { value: size(n), ..Known::default() }));
        let arrays = arguments.iter().zip(&signature.arguments).filter(|(_, argument)| !argument.core.is_empty());
        let shape = |core: &[usize]| Known { shape: core.iter().copied().map(size).collect(), ..Known::default() };
        sizes.chain(arrays.map(|(param, argument)| (param.local, shape(&argument.core)))).collect()
    }

    fn sightings(&self, body: Option<&Lambda>, mut frame: Frame) -> Vec<Sighting> {
        let seen = self.watch.as_ref().map_or(&[][..], |watch| &watch.seen);
        let lambda = |seen: &Seen| Some(Rc::as_ptr(&self.instances.get(seen.helper.as_ref()?)?.checked.as_ref()?.0));
        let lambdas = Vec::from_iter(seen.iter().map(lambda));
        let name = |atom: &Atom| match *atom {
            Atom::Dimension(local) | Atom::Parameter(local) => self.locals[local].name.clone().unwrap_or_default(),
            _ => unreachable!("only these have names"),
        };
        let sighting = |seen: &Seen, frame: &Frame| {
            let size =
                |array: &Operand, axis: usize| Some(frame.get(&array.local)?.shape.get(axis)?.as_ref()?.spelled(&name));
            Some((seen.span, describe(&seen.term, &size)?))
        };
        let mut found = Vec::new();
        let mut reader = |callee: &Lambda, frame: &Frame| {
            let own = seen.iter().zip(&lambdas).filter(|(_, lambda)| **lambda == Some(callee));
            found.extend(own.filter_map(|(seen, _)| sighting(seen, frame)));
        };
        Sizes::for_reader(&self.locals, &mut reader).block(body.map_or(&self.body.block, |it| &it.body), &mut frame);
        // A helper that no call reaches was checked for types that a loop outgrew, or for a call with an error.
        let rest = seen.iter().filter(|seen| seen.helper.is_none() || found.iter().all(|(span, _)| *span != seen.span));
        let rest = Vec::from_iter(rest.filter_map(|seen| sighting(seen, &frame)));
        [found, rest].concat()
    }
}

/// A value's type, as a signature would have it. Functions and modules have none.
fn describe(term: &Term, sizes: &dyn Fn(&Operand, usize) -> Option<String>) -> Option<String> {
    let datashape = |form: &Form, array: Option<&Operand>| {
        let dimensions = (0..form.rank).map(|axis| array.and_then(|it| sizes(it, axis)).unwrap_or("_".into()));
        dimensions.map(|dimension| dimension + " * ").collect::<String>() + &form.number.to_string()
    };
    let item = |term: &Term| describe(term, sizes).unwrap_or_else(|| term.to_string());
    Some(match term {
        Term::Const(constant) => format!("{} = {constant}", constant.number()),
        Term::Value(_) | Term::Big(_) => datashape(&term.forms()[0], term.array()),
        Term::Mixed(mixed) => {
            let cases = mixed.cases.iter().map(|case| datashape(&case.form, mixed.slots[case.slot].array()));
            Vec::from_iter(cases).join(" | ")
        }
        Term::Tuple(items) if items.len() == 1 => format!("({},)", item(&items[0])),
        Term::Tuple(items) => format!("({})", Vec::from_iter(items.iter().map(item)).join(", ")),
        Term::Record(fields, items) => {
            let fields = fields.iter().zip(items).map(|(field, term)| format!("{field}: {}", item(term)));
            format!("({})", Vec::from_iter(fields).join(", "))
        }
        Term::DType(dtype) => format!("dtype = {dtype}"),
        Term::None => "None".into(),
        Term::Text(_) => "str".into(),
        _ => return None,
    })
}
