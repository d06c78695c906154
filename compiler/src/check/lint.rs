//! Warnings about NumPy's quiet traps.

use kernelrt::DType;

use super::Checker;
use super::flow::Binding;
use super::number::Number;
use super::scan;
use super::term::{Operand, Term, Wrap};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

impl Checker<'_> {
    fn warn(&mut self, warning: Diagnostic) {
        if !self.in_prelude() {
            self.body.diagnostics.push(warning);
        }
    }

    /// Warns where narrower operands make a float64, in a kernel that does not otherwise deal in them.
    pub(super) fn warn_of_float64(&mut self, operands: &[Term], result: Number) {
        let is_double = |number: Number| !number.weak && number.part().dtype == DType::Float64;
        let numbers: Vec<Number> = operands.iter().filter_map(Term::number).collect();
        if self.signature_has_float64 || !is_double(result) || numbers.iter().copied().any(is_double) {
            return;
        }
        let from = numbers.iter().map(Number::to_string).collect::<Vec<_>>().join(" and ");
        let warning = Diagnostic::warning(self.span, format!("this is computed in {result}, from {from}"))
            .note("float64 halves the speed of vector code, and the signature does not ask for it")
            .help("cast an operand to `float32`, or to `float64` if that is what you want");
        self.warn(warning);
    }

    /// Warns of a number that `and` or `or` turns into a bool, where Python would pass it on.
    pub(super) fn warn_of_lost_value(&mut self, operand: &Term) {
        if operand.rank() == 0 && operand.number().is_some_and(|number| number.dtype != DType::Bool) {
            let warning = Diagnostic::warning(self.span, format!("`and` and `or` give a bool, not this {operand}"));
            self.warn(warning.help("write `a if a else b` to choose a number, or `bool(a)` to test it"));
        }
    }

    pub(super) fn warn_of_default_dtype(&mut self, function: &str) {
        if !self.signature_has_float64 {
            let warning = Diagnostic::warning(
                self.span,
                format!("`{function}` gives float64 by default, which the signature does not ask for"),
            );
            self.warn(warning.help(format!("name the dtype, as in `{function}(n, float32)`")));
        }
    }

    /// Notes whether an operator's result may have wrapped, and warns if it divides one that may have.
    pub(super) fn track_wrap(&mut self, op: BinaryOp, operands: &[Term], result: Term) -> Term {
        use BinaryOp::*;
        let Term::Value(result) = result else { return result };
        match op {
            ShiftRight => self.warn_of_wrap(&operands[0], "it is shifted right"),
            Divide | FloorDivide => self.warn_of_wrap(&operands[0], "it is divided"),
            _ => {}
        }
        let dtype = result.number.dtype;
        let chose_width = |term: &Term| term.wrap() == Wrap::Chosen && term.number() == Some(result.number);
        let wrap = match op {
            _ if !dtype.is_integer() || dtype.size() > 2 || self.in_prelude() => Wrap::No,
            _ if operands.iter().any(chose_width) => Wrap::Chosen,
            Add | Subtract | Multiply | Power | ShiftLeft => Wrap::Possible(self.span),
            _ => Wrap::No,
        };
        Operand { wrap, ..result }.into()
    }

    pub(super) fn warn_of_wrap(&mut self, term: &Term, then: &str) {
        if let (Wrap::Possible(span), Some(number)) = (term.wrap(), term.number()) {
            let help =
                format!("widen an operand first, as in `int32(a) + b`; or cast this to `{number}` to let it wrap");
            self.warn(Diagnostic::warning(span, format!("this {number} arithmetic may wrap before {then}")).help(help));
        }
    }

    /// Warns of each float32 that a loop only adds to.
    pub(super) fn warn_of_running_sums(&mut self, body: &[Stmt]) {
        let (mut sums, mut mentions) = (Vec::new(), Vec::new());
        scan::statements(body, &mut |stmt| match added_to(stmt) {
            Some((name, term)) => {
                sums.push((name, stmt.span));
                mentions.extend(scan::mentions(term));
            }
            None => mentions.extend(scan::expressions(stmt).into_iter().flat_map(scan::mentions)),
        });
        for (name, span) in sums {
            let term = self.body.names.get(name).and_then(Binding::term);
            let is_single = term.is_some_and(|term| term.rank() == 0 && term.number() == Some(DType::Float32.into()));
            if is_single && !mentions.contains(&name) {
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
