//! The signature of a function of whole arrays, from the dtypes and ranks of its arguments.

use serde_json::{Value, json};

use super::{Trial, results};
use crate::check::Evaluate;
use crate::check::number::Number;
use crate::check::sizes::{Atom, Formula, Frame, Known, Sizes};
use crate::check::term::{Origin, Term};
use crate::check::tree::Local;
use crate::diagnostic::Diagnostic;
use crate::program::Program;
use crate::syntax::ast::{Expr, ExprKind, Kernel};

/// Describes a kernel that declares no results, and has a name of its own for each axis that is not 1.
///
/// `parameters` has the `shape` of each, with one name for axes that must be equal, and whether it is `written`.
/// `returned` is null, a tuple with `items` and `fields`, or a result with a `dtype` and a `shape`, in which a size that
/// has no formula is null. A result that is an `argument` has its position.
pub(crate) fn infer_signature(
    program: &Program,
    evaluate: Evaluate,
    kernel: &Kernel,
) -> Result<Value, Vec<Diagnostic>> {
    let (trial, numbers) = results(program, evaluate, kernel, false)?;
    let axes = kernel.parameters.iter().flat_map(|parameter| &parameter.shape.core);
    let names =
        Vec::from_iter(axes.filter_map(|axis| if let ExprKind::Name(name) = &axis.kind { Some(name) } else { None }));

    let mut classes = Vec::from_iter(0..names.len());
    for [a, b] in run(&trial, kernel, &classes).1 {
        let (kept, merged) = (classes[a].min(classes[b]), classes[a].max(classes[b]));
        if kept != merged {
            let renumber = |class: usize| if class == merged { kept } else { class - usize::from(class > merged) };
            classes = classes.into_iter().map(renumber).collect();
        }
    }
    let (frame, _) = run(&trial, kernel, &classes);

    let name = |atom: &Atom| match *atom {
        Atom::Dimension(class) => names[class].clone(),
        Atom::Parameter(n) => kernel.parameters[n].name.text.clone(),
        _ => unreachable!("only these have names"),
    };
    let shape = |known: &Known| Vec::from_iter(known.shape.iter().map(|size| Some(size.as_ref()?.spelled(&name))));
    let parameters = trial.lambda.params.iter().enumerate().map(|(n, param)| {
        json!({"shape": shape(&frame[param]), "written": trial.written.iter().any(|it| it.contains(&Origin::InOut(n)))})
    });
    let mut numbers = numbers.into_iter();
    let mut result = |term: &Term| {
        let Number { dtype, .. } = numbers.next().expect("each result has a dtype");
        let rank = term.forms().iter().map(|form| form.rank).max().unwrap_or(0);
        let known = term.array().and_then(|array| frame.get(&array.local)).cloned();
        let known = known.unwrap_or(Known { shape: vec![None; rank], ..Known::default() });
        json!({"dtype": dtype.name(), "shape": shape(&known), "argument": known.argument})
    };
    Ok(json!({"parameters": Vec::from_iter(parameters), "returned": structure(&trial.returned, &mut result)}))
}

/// What is known at the end of the body if each named axis is the dimension of this number, and which must be equal.
fn run(trial: &Trial, kernel: &Kernel, dimensions: &[usize]) -> (Frame, Vec<[usize; 2]>) {
    let mut dimensions = dimensions.iter().map(|&n| Formula::from(Atom::Dimension(n)));
    let known = |(n, &param): (usize, &Local)| {
        let size = |axis: &Expr| match axis.kind {
            ExprKind::Name(_) => dimensions.next(),
            _ => Some(1.into()),
        };
        let (shape, dtype) =
            (Vec::from_iter(kernel.parameters[n].shape.core.iter().map(size)), trial.locals[param.0 as usize].dtype);
        let value = (shape.is_empty() && dtype.is_integer()).then(|| Atom::Parameter(n).into());
        (param, Known { value, shape, argument: Some(n) })
    };
    let (mut frame, mut sizes) =
        (trial.lambda.params.iter().enumerate().map(known).collect(), Sizes::new(&trial.locals));
    sizes.run(&trial.lambda, &mut frame);
    (frame, sizes.equal)
}

fn structure(term: &Term, result: &mut dyn FnMut(&Term) -> Value) -> Value {
    let mut each = |items: &[Term]| Vec::from_iter(items.iter().map(|item| structure(item, result)));
    match term {
        Term::None => Value::Null,
        Term::Tuple(items) => json!({"items": each(items), "fields": null}),
        Term::Record(fields, items) => json!({"items": each(items), "fields": fields[..]}),
        _ => result(term),
    }
}
