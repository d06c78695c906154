//! A kernel's parameters and results.

use kernelrt::DType;
use kernelrt::spec::{Role, Signature, Size};

use super::alias::Storage;
use super::array::as_bits;
use super::flow::Binding;
use super::number::{Floats, Number};
use super::term::{Operand, Origin, Term};
use super::tree::{self, Index, StmtKind};
use super::{Checked, Checker, Evaluate, scan};
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::{Item, Program};
use crate::signature::{Instance, Measure};
use crate::source::Span;
use crate::syntax::ast::{Decorator, Expr, ExprKind, Stmt};

/// Checks one loop of a kernel. It gives None if it added an error.
pub(crate) fn check(
    program: &Program,
    signature: &Signature,
    instance: &Instance<'_>,
    floats: Floats,
    in_shader: bool,
    evaluate: Evaluate,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<tree::Kernel> {
    let mut checker = Checker::new(program, evaluate, instance.kernel.name.span);
    checker.in_shader = in_shader;
    let (_, lambda) = check_with(&mut checker, signature, instance, floats);
    let failed = checker.body.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    diagnostics.append(&mut checker.body.diagnostics);
    lambda.filter(|_| !failed).map(|lambda| tree::Kernel { locals: checker.locals, lambda })
}

/// It gives the kernel's parameters, and its body unless that cannot return.
pub(super) fn check_with<'a>(
    checker: &mut Checker<'a>,
    signature: &Signature,
    instance: &'a Instance<'a>,
    floats: Floats,
) -> (Vec<Operand>, Option<tree::Lambda>) {
    let kernel = instance.kernel;
    checker.floats = floats;
    checker.allows_float64 = instance.dtypes.iter().any(|&dtype| Number::from(dtype).part().dtype == DType::Float64);
    if let Some(derived) = &instance.derived {
        let lambda = checker.derived_kernel(signature, instance, derived);
        return (Vec::new(), checker.recover(lambda));
    }
    let mut params: Vec<Operand> = signature.dimensions.iter().map(|_| checker.index()).collect();
    for (name, dimension) in &instance.dimensions {
        checker.declare(name, Binding::new(params[*dimension].clone()));
        checker.refuse_hidden(name, &kernel.body);
    }
    for (name, dtype) in &instance.variables {
        checker.declare(name, Binding::new(Term::DType(*dtype)));
    }
    checker.is_sizer = !instance.measures.is_empty();
    let mut outputs = Outputs { measures: instance.measures.clone(), ..Outputs::default() };
    for (n, (argument, &dtype)) in signature.arguments.iter().zip(&instance.dtypes).enumerate() {
        let is_cell = argument.role == Role::InOut && argument.core.is_empty();
        let mut operand = checker.fresh(dtype, argument.core.len() + usize::from(is_cell));
        operand.ones =
            as_bits(argument.core.iter().map(|&it| signature.dimensions[it].size == Some(Size::Constant(1))));
        if argument.role == Role::Result {
            params.extend((operand.rank > 0).then(|| operand.clone()));
            outputs.results.push(operand);
            continue;
        }
        let name = &kernel.parameters[n].name.text;
        if argument.role == Role::InOut {
            operand.origins = [Origin::InOut(n)].into();
            outputs.inouts.push(name.clone());
        } else if operand.rank > 0 {
            operand.origins = [Origin::Input(n)].into();
        }
        if let Some(default) = &kernel.parameters[n].default {
            let fits = checker.at(default.span, |this| {
                this.probe(|this| {
                    this.value(default).and_then(|it| this.convert_to_store(&it, dtype.into(), "the parameter is"))
                })
            });
            checker.recover(fits);
        }
        params.push(operand.clone());
        checker.declare(name, if is_cell { Binding::Cell(operand) } else { Binding::new(operand) });
    }
    checker.body.kernel = Some(outputs);
    checker.reassociates = kernel.has(Decorator::Reassociate);
    checker.wraps_around = kernel.has(Decorator::Wraparound);
    let lambda = checker.function(&kernel.name, params.iter().map(|param| param.local).collect(), &kernel.body);
    (params, lambda.map(|(lambda, _)| lambda))
}

/// Checks the constants of the root file, whether or not a kernel uses them.
pub(crate) fn check_constants(program: &Program, evaluate: Evaluate, diagnostics: &mut Vec<Diagnostic>) {
    let mut checker = Checker::new(program, evaluate, Span::default());
    let mut names: Vec<&str> = program.names(program.root()).collect();
    names.sort_unstable();
    for name in names {
        if let Some(item @ Item::Constant(constant)) = program.lookup(program.root(), name) {
            let result = checker.at(constant.name.span, |this| this.item_term(item));
            checker.recover(result);
        }
    }
    diagnostics.append(&mut checker.body.diagnostics);
}

#[derive(Default)]
pub(super) struct Outputs {
    pub results: Vec<Operand>,
    pub inouts: Vec<String>,
    /// Another kernel calls it, so it returns its arrays. The `results` then only have their shapes.
    pub is_inlined: bool,
    pub measures: Vec<Measure>,
}

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self, name: &'a str, binding: Binding) {
        if let Binding::Cell(operand) | Binding::Bound { term: Term::Value(operand), .. } = &binding {
            self.locals[operand.local.0 as usize].name = Some(name.to_string());
            self.storage.insert(operand.local, Storage::Given);
        }
        self.body.names.insert(name, binding);
    }

    /// A body that names both a dimension and a constant may have meant either.
    fn refuse_hidden(&mut self, dimension: &str, body: &[Stmt]) {
        let Some(Item::Constant(constant)) = self.program.lookup(self.span.file, dimension) else { return };
        let mut uses = Vec::new();
        scan::statements(body, &mut |stmt| {
            uses.extend(scan::expressions(stmt).into_iter().filter(|expr| scan::mentions(expr).contains(&dimension)));
        });
        if let Some(first) = uses.first() {
            let error = Diagnostic::error(first.span, format!("`{dimension}` is both a dimension and a constant"));
            self.body.diagnostics.push(error.label(constant.name.span, "the constant").help("rename one of them"));
        }
    }

    /// Stores the arrays that a kernel returns, and gives the scalars.
    pub(super) fn kernel_results(&mut self, value: Option<&'a Expr>) -> Checked<Term> {
        let results = self.body.kernel.as_ref().map(|kernel| kernel.results.clone()).unwrap_or_default();
        let returned = value.map_or(Ok(Term::None), |value| self.returned_value(value))?;
        let terms = Vec::from_iter(returned.leaves().into_iter().cloned());
        let terms = if self.is_sizer { self.measured(terms)? } else { terms };
        if terms.len() != results.len() {
            let count = |n: usize| format!("{n} result{}", if n == 1 { "" } else { "s" });
            let message =
                format!("this returns {}, but the signature has {}", count(terms.len()), count(results.len()));
            let is_one_array = matches!(&results[..], [only] if only.rank > 0) && terms.len() > 1;
            return if is_one_array {
                self.refuse(message, "an array is written `[a, b]`")
            } else {
                Err(self.error(message).into())
            };
        }
        let mut scalars = Vec::new();
        for (n, (term, result)) in terms.iter().zip(&results).enumerate() {
            let span = match value {
                Some(Expr { kind: ExprKind::Tuple(items), .. }) if items.len() == terms.len() => items[n].span,
                _ => value.map_or(self.span, |value| value.span),
            };
            let is_own = terms.len() == 1 || value.is_some_and(|all| all.span != span);
            let store = |this: &mut Self| {
                this.at(span, |this| {
                    this.refuse_stretching(term, result).and_then(|()| this.kernel_result(term, result))
                })
            };
            scalars.extend(if is_own { self.of_value(span, store) } else { store(self) }?);
        }
        Ok(match scalars.len() {
            0 => Term::None,
            1 => scalars.remove(0),
            _ => Term::Tuple(scalars),
        })
    }

    fn returned_value(&mut self, value: &'a Expr) -> Checked<Term> {
        let object = self.object(value)?;
        self.at(value.span, |this| {
            let message = "a kernel cannot return `None`; return a number that marks it, like `nan` or -1";
            this.required(object, message).and_then(|object| this.as_value(object))
        })
    }

    /// Python would return the smaller array, so the signature is likely wrong. A constant is meant to fill the result.
    fn refuse_stretching(&self, term: &Term, result: &Operand) -> Checked<()> {
        let is_smaller = term.forms().iter().map(|form| form.rank).max().is_some_and(|rank| rank < result.rank);
        if !self.program.is_python || !is_smaller || matches!(term, Term::Const(_)) {
            return Ok(());
        }
        let message = format!("this is {term}, but the result is {}", Term::from(result.clone()));
        self.refuse(message, "give the result fewer core dimensions, or stretch the value with `broadcast_to`")
    }

    /// What a sizer returns for these results. A kernel that it calls returns them as they are.
    fn measured(&mut self, results: Vec<Term>) -> Checked<Vec<Term>> {
        let measures = self.body.kernel.as_ref().map(|kernel| kernel.measures.clone()).unwrap_or_default();
        let size = |&Measure { result, from_end }: &Measure| {
            let array = self.as_one_array(&results[result]).and_then(|array| self.operand(&array))?;
            let axis = array.rank.checked_sub(1 + from_end).ok_or_else(|| self.error("this takes any size"))?;
            Ok(self.size(&array, axis).into())
        };
        if measures.is_empty() { Ok(results.clone()) } else { measures.iter().map(size).collect() }
    }

    pub(super) fn kernel_result(&mut self, term: &Term, result: &Operand) -> Checked<Option<Term>> {
        let is_inlined = self.body.kernel.as_ref().is_some_and(|kernel| kernel.is_inlined);
        if result.rank > 0 && term.mixed().is_some_and(|mixed| mixed.has_arrays()) {
            let mut store = |this: &mut Self, case: &[Term]| {
                this.kernel_result(&case[0], result).map(|it| it.unwrap_or(Term::None))
            };
            return self.each_case(std::slice::from_ref(term), &mut store).map(|it| is_inlined.then_some(it));
        }
        if term.forms().iter().any(|form| form.rank > result.rank) {
            let message = format!("this is {term}, but the result is {}", Term::from(result.clone()));
            return self.refuse(message, "index or reduce the array, or give the result more core dimensions");
        }
        let value = self.convert_to_store(term, result.number, "the result is")?;
        if result.rank == 0 {
            return Ok(Some(value.into()));
        }
        if is_inlined {
            return self.inlined_result(value, result).map(Some);
        }
        let indices = vec![Index::ALL; result.rank];
        self.push(StmtKind::Store { array: result.local, indices, value: value.local, may_overlap: false });
        Ok(None)
    }
}
