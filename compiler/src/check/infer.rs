//! The results of elementwise kernels that declare none, as Python's `@kernel` writes them.

use kernelrt::DType;

use super::Checker;
use super::flow::Binding;
use super::number::Number;
use super::term::Term;
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::Program;
use crate::syntax::ast::{Datashape, Ellipsis, Kernel, Name};

/// Gives each kernel the results that its body returns, checked as a helper's would be.
pub fn infer_results(program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    for index in 0..program.kernels().len() {
        let dtypes = results(program, &program.kernels()[index])?;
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

fn results(program: &Program, kernel: &Kernel) -> Result<Vec<DType>, Vec<Diagnostic>> {
    let dtype = |name: &Name| {
        let unknown = || vec![Diagnostic::error(name.span, format!("unknown dtype `{}`", name.text))];
        DType::from_name(&name.text).map(Number::from).ok_or_else(unknown)
    };
    let parameters: Vec<Number> =
        kernel.parameters.iter().map(|it| dtype(&it.shape.dtype)).collect::<Result<_, _>>()?;
    let mut numbers = returned(program, kernel, &parameters)?;

    // A half is computed in float32. It is stored as a half again unless something else asked for float32, which shows
    // when the halves are taken for Python floats. So does a 16-bit integer, which no half can hold.
    let has_short = parameters.iter().any(|number| matches!(number.dtype, DType::Int16 | DType::UInt16));
    let mut halves = parameters.iter().filter(|number| number.is_half());
    if let Some(&half) = halves.next().filter(|first| !has_short && halves.all(|other| other == *first)) {
        let floats =
            Vec::from_iter(parameters.iter().map(|&number| if number == half { Number::FLOAT } else { number }));
        for (number, unasked) in numbers.iter_mut().zip(returned(program, kernel, &floats).unwrap_or_default()) {
            if number.dtype == DType::Float32 && unasked.dtype == DType::Float64 {
                *number = half;
            }
        }
    }
    Ok(numbers.into_iter().map(|number| number.dtype).collect())
}

fn returned(program: &Program, kernel: &Kernel, parameters: &[Number]) -> Result<Vec<Number>, Vec<Diagnostic>> {
    let (mut checker, mut locals) = (Checker::new(program, kernel.name.span), Vec::new());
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
        term.number().filter(|_| term.rank() == 0).ok_or_else(|| {
            let message =
                format!("`{}` returns {term}, and without a signature a kernel returns numbers", kernel.name.text);
            vec![
                Diagnostic::error(kernel.name.span, message)
                    .help("give it one, like \"... * float32 -> ... * 3 * float32\""),
            ]
        })
    };
    terms.iter().map(number).collect()
}
