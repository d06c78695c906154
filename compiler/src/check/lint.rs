//! Warnings about NumPy's quiet traps.

use kernelrt::{DType, Kind};

use super::Checker;
use super::flow::Binding;
use super::form::Form;
use super::number::{Floats, Number};
use super::range::Range;
use super::scan;
use super::term::{Operand, Term, Wrap};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

impl<'a> Checker<'a> {
    pub(super) fn warn(&mut self, warning: Diagnostic) {
        if !self.in_prelude() && self.floats == Floats::Double {
            self.body.diagnostics.push(warning);
        }
    }

    /// Warns where narrower operands make a float64, in a kernel that does not otherwise deal in them.
    pub(super) fn warn_of_float64(&mut self, operands: &[Term], result: Number) {
        let is_double = |number: Number| !number.weak && number.part().dtype == DType::Float64;
        let numbers: Vec<Number> = operands.iter().filter_map(Term::number).collect();
        if self.allows_float64 || !is_double(result) || numbers.iter().copied().any(is_double) {
            return;
        }
        let from = numbers.iter().map(Number::to_string).collect::<Vec<_>>().join(" and ");
        let warning = Diagnostic::warning(self.span, format!("this is computed in {result}, from {from}"))
            .note("float64 halves the speed of vector code, and no parameter or result has it")
            .help("cast an operand to `float32`, or to `float64` if that is what you want");
        self.warn(warning);
    }

    pub(super) fn warn_of_default_dtype(&mut self, function: &str) {
        if !self.allows_float64 {
            let warning = Diagnostic::warning(
                self.span,
                format!("`{function}` gives float64 by default, which the signature does not ask for"),
            );
            self.warn(warning.help(format!("name the dtype, as in `{function}(n, float32)`")));
        }
    }

    /// Notes whether an operator's result may have wrapped, and warns if it divides one that may have. `range` is that
    /// of the result on unlimited integers.
    pub(super) fn track_wrap(&mut self, op: BinaryOp, operands: &[Term], result: Term, range: Range) -> Term {
        use BinaryOp::*;
        let Term::Value(result) = result else { return result };
        match op {
            ShiftRight => self.warn_of_wrap(&operands[0], "it is shifted right"),
            Divide | FloorDivide => self.warn_of_wrap(&operands[0], "it is divided"),
            _ => {}
        }
        let dtype = result.number.dtype;
        let chose_width = |term: &Term| term.wrap().is_chosen() && term.number() == Some(result.number);
        let is_variable =
            |term: &Term| term.range().only().is_none() && term.number().is_some_and(Number::is_python_integer);
        let wrap = match op {
            _ if !dtype.is_integer() || self.in_prelude() => Wrap::No,
            _ if operands.iter().any(chose_width) => Wrap::Chosen,
            Subtract if dtype.kind() == Kind::Unsigned && !range.is_natural() && is_variable(&operands[0]) => {
                let warning =
                    Diagnostic::warning(self.span, format!("this is computed in {dtype}, so it wraps below zero"));
                self.warn(warning.help(format!(
                    "subtract `int(...)` of the {dtype}, or cast the other to `{dtype}` to let it wrap"
                )));
                Wrap::No
            }
            Add | Subtract | Multiply | Power | ShiftLeft if dtype.size() <= 2 && !range.fits(dtype) => {
                Wrap::Possible(self.span)
            }
            _ => Wrap::No,
        };
        Operand { wrap, ..result }.into()
    }

    pub(super) fn warn_of_wrap(&mut self, term: &Term, then: &str) {
        if let (Wrap::Possible(span), Some(Form { number, .. })) =
            (term.wrap(), term.forms().iter().find(|it| !it.number.weak))
        {
            let wider = if number.dtype.size() < 4 { "int32" } else { "int64" };
            let help =
                format!("widen an operand first, as in `{wider}(a) + b`; or cast this to `{number}` to let it wrap");
            self.warn(Diagnostic::warning(span, format!("this {number} arithmetic may wrap before {then}")).help(help));
        }
    }

    /// Warns of a test for what a wrapped integer never is, like `a + b > 255` on bytes.
    pub(super) fn warn_of_comparison(&mut self, a: &Term, b: &Term) {
        for (value, bound) in [(a, b), (b, a)] {
            if let (Some(number), Term::Const(bound)) = (value.number(), bound)
                && bound.range().least >= Range::of(number.dtype).greatest
            {
                self.warn_of_wrap(value, "it is compared");
            }
        }
    }

    /// Notes that a total which started as Python's integer has taken the narrow dtype of its terms.
    pub(super) fn note_narrow_total(&self, total: &Term, span: Span) -> Term {
        let is_narrow = |form: &Form| form.rank == 0 && form.number.dtype.is_integer() && form.number.dtype.size() < 8;
        if total.mixed().is_none() || !total.forms().iter().any(is_narrow) || total.wrap() != Wrap::No {
            return total.clone();
        }
        total.map(&mut |it| Operand {
            wrap: if it.number.dtype.is_integer() { Wrap::Possible(span) } else { it.wrap },
            ..it.clone()
        })
    }

    /// Warns of each float32 that a loop only adds to, and notes each narrow integer.
    pub(super) fn warn_of_running_sums(&mut self, body: &'a [Stmt], condition: Option<&'a Expr>) {
        let (mut sums, mut mentions) = (Vec::new(), Vec::from_iter(condition.into_iter().flat_map(scan::mentions)));
        scan::statements(body, &mut |stmt| match added_to(stmt) {
            Some((name, term)) => {
                sums.push((name, stmt.span));
                mentions.extend(scan::mentions(term));
            }
            None => mentions.extend(scan::expressions(stmt).into_iter().flat_map(scan::mentions)),
        });
        for (name, span) in sums.into_iter().filter(|(name, _)| !mentions.contains(name)) {
            let Some(Binding::Bound { term, stale }) = self.body.names.get(name).cloned() else { continue };
            self.body.names.insert(name, Binding::Bound { term: self.note_narrow_total(&term, span), stale });
            if !self.reassociates
                && term.forms().iter().any(|form| form.rank == 0 && form.number == DType::Float32.into())
            {
                let warning = Diagnostic::warning(span, format!("`{name}` adds up float32 values one by one"))
                    .note("its error grows with the length, and the additions cannot share a vector")
                    .help(format!("use `sum(... for ...)`, or start from `{name} = float64(0)`"));
                self.warn(warning);
            }
        }
    }
}

/// The name and the term of `s += term` or `s = s + term`.
fn added_to(stmt: &Stmt) -> Option<(&str, &Expr)> {
    fn name(expr: &Expr) -> Option<&str> {
        if let ExprKind::Name(name) = &expr.kind { Some(name) } else { None }
    }
    match &stmt.kind {
        StmtKind::Augment { target, op: BinaryOp::Add | BinaryOp::Subtract, value } => Some((name(target)?, value)),
        StmtKind::Assign { targets, value: Expr { kind: ExprKind::Binary(BinaryOp::Add, a, b), .. } } => {
            let total = name(&targets[0])?;
            [(a, b), (b, a)].into_iter().find(|(old, _)| name(old) == Some(total)).map(|(_, term)| (total, &**term))
        }
        _ => None,
    }
}
