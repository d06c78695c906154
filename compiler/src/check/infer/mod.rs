//! The results of kernels that declare none, as Python's `@kernel` writes them.

mod whole;

use std::collections::BTreeSet;

use kernelrt::DType;

pub(crate) use self::whole::infer_signature;
use super::array::as_bits;
use super::flow::Binding;
use super::number::Number;
use super::term::{Origin, Term};
use super::tree::{Lambda, LocalInfo};
use super::{Checked, Checker, Evaluate, form};
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::Program;
use crate::syntax::ast::{Datashape, Ellipsis, ExprKind, Kernel, Name};

/// The note of each error which shows that a body is not for one element at a time.
const FOR_ARRAYS: &str = "the function takes whole arrays";

/// Gives each elementwise kernel the results that its body returns. It gives false if one takes whole arrays instead.
pub(crate) fn infer_results(program: &mut Program, evaluate: Evaluate) -> Result<bool, Vec<Diagnostic>> {
    for index in 0..program.kernels().len() {
        let numbers = match results(program, evaluate, &program.kernels()[index], true) {
            Ok((trial, numbers)) if trial.returned.is_elements() => numbers,
            Err(errors) if !is_for_arrays(&errors) => return Err(errors),
            _ => return Ok(false),
        };
        let kernel = &mut program.kernels_mut()[index];
        let span = kernel.name.span;
        let shape = |number: Number| {
            let dtype = Name { text: number.dtype.name().into(), span };
            Datashape { ellipsis: Some(Ellipsis::Broadcast), core: vec![], dtype, span }
        };
        kernel.results = numbers.into_iter().map(shape).collect();
    }
    Ok(true)
}

pub(super) fn is_for_arrays(errors: &[Diagnostic]) -> bool {
    errors.iter().any(|error| error.notes.iter().any(|note| note == FOR_ARRAYS))
}

impl Term {
    /// Whether it is a number, or a tuple of some.
    pub(super) fn is_elements(&self) -> bool {
        let is_number = |term: &Term| term.forms().iter().map(|form| form.rank).max() == Some(0);
        match self {
            Term::Tuple(items) => !items.is_empty() && items.iter().all(is_number),
            _ => is_number(self),
        }
    }
}

/// A kernel's body, checked as a helper's would be.
struct Trial {
    pub locals: Vec<LocalInfo>,
    pub lambda: Lambda,
    pub returned: Term,
    pub written: Vec<BTreeSet<Origin>>,
}

/// With the type of each number or array that it returns.
fn results(
    program: &Program,
    evaluate: Evaluate,
    kernel: &Kernel,
    is_elementwise: bool,
) -> Result<(Trial, Vec<Number>), Vec<Diagnostic>> {
    let dtype = |name: &Name| {
        let unknown = || vec![Diagnostic::error(name.span, format!("unknown dtype `{}`", name.text))];
        DType::from_name(&name.text).map(Number::from).ok_or_else(unknown)
    };
    let parameters: Vec<Number> =
        kernel.parameters.iter().map(|it| dtype(&it.shape.dtype)).collect::<Result<_, _>>()?;
    let check = |parameters: &[Number]| {
        let mut checker = Checker::new(program, evaluate, kernel.name.span);
        checker.is_bare = is_elementwise;
        let trial = checker.try_kernel(kernel, parameters)?;
        let numbers = trial.returned.leaves().into_iter().map(|term| stored_as(term, &kernel.name));
        numbers.collect::<Result<Vec<_>, _>>().map(|numbers| (trial, numbers))
    };
    let (trial, mut numbers) = check(&parameters)?;

    // A half is computed in float32. It is stored as a half again unless something else asked for float32, which shows
    // when the halves are taken for Python floats. So does a 16-bit integer, which no half can hold.
    let has_short = parameters.iter().any(|number| matches!(number.dtype, DType::Int16 | DType::UInt16));
    let mut halves = parameters.iter().filter(|number| number.is_half());
    if let Some(&half) = halves.next().filter(|first| !has_short && halves.all(|other| other == *first)) {
        let floats =
            Vec::from_iter(parameters.iter().map(|&number| if number == half { Number::FLOAT } else { number }));
        for (number, unasked) in numbers.iter_mut().zip(check(&floats).map_or(vec![], |(_, numbers)| numbers)) {
            if number.dtype == DType::Float32 && unasked.dtype == DType::Float64 {
                *number = half;
            }
        }
    }
    Ok((trial, numbers))
}

fn stored_as(result: &Term, kernel: &Name) -> Result<Number, Vec<Diagnostic>> {
    let forms = result.forms();
    let (problem, help) = match form::holder(&forms) {
        // A Python integer that may be too large for either is checked against the usual one.
        Some(Number::NATURAL) if !result.range().fits(DType::UInt64) => return Ok(Number::INT),
        Some(number) if !number.is_inexact() || forms.iter().any(|form| form.number.is_inexact()) => return Ok(number),
        Some(_) => ("no dtype holds them all", "cast them to one, like `int64(x)`"),
        None => ("that is no number or array", "return numbers, arrays, or tuples of those"),
    };
    Err(vec![Diagnostic::error(kernel.span, format!("`{}` returns {result}, and {problem}", kernel.text)).help(help)])
}

impl<'a> Checker<'a> {
    fn try_kernel(mut self, kernel: &'a Kernel, parameters: &[Number]) -> Result<Trial, Vec<Diagnostic>> {
        let mut locals = Vec::new();
        for (n, (parameter, &number)) in kernel.parameters.iter().zip(parameters).enumerate() {
            let mut operand = self.fresh(number, parameter.shape.core.len());
            operand.origins = operand.origins.iter().map(|_| Origin::InOut(n)).collect();
            operand.ones = as_bits(parameter.shape.core.iter().map(|axis| !matches!(axis.kind, ExprKind::Name(_))));
            locals.push(operand.local);
            self.declare(&parameter.name.text, Binding::new(operand));
        }
        let returned = self.function(&kernel.name, locals, &kernel.body);
        let mut errors = self.body.diagnostics;
        errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
        if !self.is_bare {
            // The kernel is then only a call that the user never wrote.
            errors
                .iter_mut()
                .for_each(|error| error.labels.retain(|(span, _)| span.file.is_prelude() || *span < kernel.name.span));
        }
        let (lambda, returned) = returned.filter(|_| errors.is_empty()).ok_or(errors)?;
        Ok(Trial { locals: self.locals, lambda, returned, written: self.body.written })
    }

    /// Where each parameter is one element, what means more on a whole array would quietly differ.
    pub(super) fn refuse_number_for_array(&self, what: &str, term: &Term) -> Checked<()> {
        if self.is_bare && !self.in_prelude() && term.forms().iter().map(|form| form.rank).max() == Some(0) {
            return Err(self.error(format!("{what} is for arrays, and this is one element")).note(FOR_ARRAYS).into());
        }
        Ok(())
    }
}
