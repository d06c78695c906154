//! The results of elementwise kernels that declare none, as Python's `@kernel` writes them.

use kernelrt::DType;

use super::flow::Binding;
use super::number::Number;
use super::term::Term;
use super::{Checked, Checker, Evaluate, form};
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::Program;
use crate::syntax::ast::{Datashape, Ellipsis, Kernel, Name};

/// Gives each kernel the results that its body returns, checked as a helper's would be.
pub(crate) fn infer_results(program: &mut Program, evaluate: Evaluate) -> Result<(), Vec<Diagnostic>> {
    for index in 0..program.kernels().len() {
        let dtypes = results(program, evaluate, &program.kernels()[index])?;
        let kernel = &mut program.kernels_mut()[index];
        let span = kernel.name.span;
        let shape = |dtype: DType| {
            let dtype = Name { text: dtype.name().into(), span };
            Datashape { ellipsis: Some(Ellipsis::Broadcast), core: vec![], dtype, span }
        };
        kernel.results = dtypes.into_iter().map(shape).collect();
    }
    Ok(())
}

fn results(program: &Program, evaluate: Evaluate, kernel: &Kernel) -> Result<Vec<DType>, Vec<Diagnostic>> {
    let dtype = |name: &Name| {
        let unknown = || vec![Diagnostic::error(name.span, format!("unknown dtype `{}`", name.text))];
        DType::from_name(&name.text).map(Number::from).ok_or_else(unknown)
    };
    let parameters: Vec<Number> =
        kernel.parameters.iter().map(|it| dtype(&it.shape.dtype)).collect::<Result<_, _>>()?;
    let mut numbers = returned(program, evaluate, kernel, &parameters)?;

    // A half is computed in float32. It is stored as a half again unless something else asked for float32, which shows
    // when the halves are taken for Python floats. So does a 16-bit integer, which no half can hold.
    let has_short = parameters.iter().any(|number| matches!(number.dtype, DType::Int16 | DType::UInt16));
    let mut halves = parameters.iter().filter(|number| number.is_half());
    if let Some(&half) = halves.next().filter(|first| !has_short && halves.all(|other| other == *first)) {
        let floats =
            Vec::from_iter(parameters.iter().map(|&number| if number == half { Number::FLOAT } else { number }));
        for (number, unasked) in
            numbers.iter_mut().zip(returned(program, evaluate, kernel, &floats).unwrap_or_default())
        {
            if number.dtype == DType::Float32 && unasked.dtype == DType::Float64 {
                *number = half;
            }
        }
    }
    Ok(numbers.into_iter().map(|number| number.dtype).collect())
}

fn returned(
    program: &Program,
    evaluate: Evaluate,
    kernel: &Kernel,
    parameters: &[Number],
) -> Result<Vec<Number>, Vec<Diagnostic>> {
    let (mut checker, mut locals) = (Checker::new(program, evaluate, kernel.name.span), Vec::new());
    checker.is_bare = true;
    for (parameter, &number) in kernel.parameters.iter().zip(parameters) {
        let operand = checker.fresh(number, 0);
        locals.push(operand.local);
        checker.declare(&parameter.name.text, Binding::new(operand));
    }
    let returned = checker.function(&kernel.name, locals, &kernel.body);
    let mut errors = checker.body.diagnostics;
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    let terms = match returned.filter(|_| errors.is_empty()).ok_or(errors)?.1 {
        Term::Tuple(items) => items,
        only => vec![only],
    };
    let number = |term: &Term| {
        let (forms, name) = (term.forms(), &kernel.name.text);
        let (problem, help) = match form::holder(&forms).filter(|_| forms.iter().all(|form| form.rank == 0)) {
            // A Python integer that may be too large for either is checked against the usual one.
            Some(Number::NATURAL) if !term.range().fits(DType::UInt64) => return Ok(Number::INT),
            Some(number) if !number.is_inexact() || forms.iter().any(|form| form.number.is_inexact()) => {
                return Ok(number);
            }
            Some(_) => ("no dtype holds them all", "cast them to one, like `np.int64(x)`"),
            None => (
                "without a signature a kernel returns numbers",
                "give it one, like \"... * float32 -> ... * 3 * float32\"",
            ),
        };
        Err(vec![Diagnostic::error(kernel.name.span, format!("`{name}` returns {term}, and {problem}")).help(help)])
    };
    terms.iter().map(number).collect()
}

impl Checker<'_> {
    /// Without a signature every parameter is one element, so what means more on a whole array would quietly differ.
    pub(super) fn refuse_number_for_array(&self, what: &str, term: &Term) -> Checked<()> {
        if self.is_bare && term.rank() == 0 && term.number().is_some() {
            let help = "to take whole arrays, give it one, like \"M * N * float64 -> N * M * float64\"";
            return self.refuse(
                format!("{what} is for arrays, and a kernel without a signature takes one element at a time"),
                help,
            );
        }
        Ok(())
    }
}
