//! Expressions: names, literals and attributes. Operators, logic, calls and subscripts have files of their own.

use kernelrt::DType;

use super::constant::Const;
use super::flow::Binding;
use super::number::{Category, Number};
use super::term::Term;
use super::{Builtin, Checked, Checker, Failure, builtin, form, python};
use crate::ir::Scalar;
use crate::limits::{OPERATIONS, TERMS};
use crate::program::Item;
use crate::syntax::ast::{Expr, ExprKind, Name, UnaryOp};

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Checked<Term> {
        if self.locals.len() > OPERATIONS {
            return Err(self.error(format!("this kernel is past the limit of {OPERATIONS} operations")).into());
        }
        self.at(expr.span, |this| this.expression(expr))
    }

    /// Checks all of them, so that each reports its own errors.
    pub(super) fn values(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Checked<Vec<Term>> {
        let mut terms = Some(Vec::new());
        for expr in exprs {
            let result = self.value(expr);
            terms = terms.zip(self.recover(result)).map(|(mut terms, term)| {
                terms.push(term);
                terms
            });
        }
        terms.ok_or(Failure::Reported)
    }

    fn expression(&mut self, expr: &'a Expr) -> Checked<Term> {
        match &expr.kind {
            ExprKind::Name(name) => self.name(name),
            ExprKind::Bool(value) => Ok(Const::Bool(*value).into()),
            ExprKind::Int(value) => Ok(Const::Int(value.clone()).into()),
            ExprKind::Float(value) => Ok(Const::from(*value).into()),
            ExprKind::Imaginary(value) => self.complex(&Const::from(0.0).into(), &Const::from(*value).into()),
            ExprKind::None | ExprKind::Ellipsis | ExprKind::Slice { .. } => self.refuse(
                "this has a meaning only in a subscript",
                "use a number for no value, like `inf` for no upper bound",
            ),
            ExprKind::Unary(op, operand) => {
                let operand = if *op == UnaryOp::Not { self.test(operand)? } else { self.value(operand)? };
                self.unary(*op, &operand)
            }
            ExprKind::Binary(op, left, right) => {
                let terms = self.values([&**left, right])?;
                self.refuse_list_arithmetic(*op, &terms)?;
                self.binary(*op, &terms[0], &terms[1])
            }
            ExprKind::Logical(op, left, right) => {
                let left = self.value(left)?;
                self.short_circuit(*op, &left, |this| this.value(right))
            }
            ExprKind::Compare(first, rest) => {
                let first = self.value(first)?;
                self.comparisons(&first, rest)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.test(condition)?;
                self.choose(&condition, |this, taken| this.value(if taken { then } else { otherwise }))
            }
            ExprKind::Call { callee, arguments, keywords } => self.call(callee, arguments, keywords),
            ExprKind::Attribute(value, attribute) => self.attribute(value, attribute),
            ExprKind::Subscript(array, indices) => self.subscript(array, indices),
            ExprKind::Tuple(items) => match Term::Tuple(self.values(items)?) {
                tuple if tuple.size() > TERMS => {
                    Err(self.error(format!("this tuple is past the limit of {TERMS} items")).into())
                }
                tuple => Ok(tuple),
            },
            ExprKind::List(_) => self.list_literal(expr),
            ExprKind::Comprehension(item, clauses) => self.comprehension(item, clauses),
            ExprKind::Generator(..) => {
                self.refuse("a generator can only be the argument of a reduction", "write `[...]` for an array")
            }
        }
    }

    pub(super) fn name(&mut self, name: &'a str) -> Checked<Term> {
        match self.body.names.get(name).cloned() {
            Some(Binding::Bound { term, stale: None }) => Ok(term),
            Some(Binding::Bound { stale: Some(store), .. }) => Err(self
                .error(format!("`{name}` is used after its array was written through another name"))
                .label(store, "written here")
                .help("write through one name, as in `y[i] *= 2` instead of `row *= 2`; or take a `copy`")
                .into()),
            Some(Binding::Cell(cell)) => {
                let first = self.operand(&Term::int(0))?;
                Ok(self.element(&cell, &[first]).into())
            }
            Some(Binding::Unassigned) => {
                self.refuse(format!("`{name}` is not assigned on every path to here"), "give it a value first")
            }
            Some(Binding::Conflict(reason)) => self.refuse(
                format!("`{name}` is {reason}"),
                "give it the same dimensions on every path, and a dtype that holds every value",
            ),
            Some(Binding::Failed) => Err(Failure::Reported),
            None => match self.program.lookup(self.span.file, name) {
                Some(item @ Item::Constant(_)) => self.call_item(item, &[]),
                Some(Item::Helper(_)) => self.refuse(format!("the helper `{name}` is not a value"), "call it"),
                None => builtin::lookup(name, self.in_prelude()).ok_or_else(|| self.unknown(name)),
            },
        }
    }

    fn unknown(&self, name: &str) -> Failure {
        let error = self.error(format!("there is nothing named `{name}`"));
        if self.program.kernels().iter().any(|kernel| kernel.name.text == name) {
            let error = self.error(format!("the kernel `{name}` cannot be used in a body"));
            return error.help("move its body to a `def`, and call that from both kernels").into();
        }
        if let Some(hint) = builtin::hint(name) {
            return error.help(hint).into();
        }
        let visible = self.body.names.keys().copied().chain(self.program.names(self.span.file));
        error.suggest(name, visible.chain(builtin::names())).into()
    }

    fn attribute(&mut self, value: &'a Expr, attribute: &Name) -> Checked<Term> {
        let name = attribute.text.as_str();
        if let ExprKind::Name(module) = &value.kind
            && python::MODULES.contains(&module.as_str())
        {
            let error = self.error(format!("kernels do not have `math.{name}`"));
            return Ok(python::lookup(module, name)
                .ok_or_else(|| error.help(builtin::hint(name).unwrap_or("write it as a helper")))?);
        }
        if let ExprKind::Name(module) = &value.kind
            && ["np", "numpy", "math", "cmath"].contains(&module.as_str())
            && !self.body.names.contains_key(module.as_str())
        {
            let known = builtin::lookup(name, false).map(|_| format!("write `{name}` alone"));
            let error = self.error(format!("there is no module `{module}`: built-ins need no prefix"));
            return Err(match known.or(builtin::hint(name).map(str::to_string)) {
                Some(help) => error.help(help).into(),
                None => error.note(format!("`{name}` is not a built-in")).suggest(name, builtin::names()).into(),
            });
        }
        let term = self.value(value).and_then(|term| self.without_numbers(term))?;
        match (name, form::common(&term.forms())) {
            ("dtype", Some(number)) => Ok(Term::DType(number.dtype)),
            _ => self.each_case(&[term], &mut |this, term| this.attribute_of(term[0].clone(), name)),
        }
    }

    fn attribute_of(&mut self, term: Term, name: &str) -> Checked<Term> {
        if let Some(attribute) = self.array_attribute(&term, name) {
            return attribute;
        }
        match &term {
            Term::Limits(dtype) => self.limit(*dtype, name),
            _ => {
                let error = self.error(format!("{term} has no attribute `{name}`"));
                Err(match (builtin::lookup(name, false), builtin::hint(name)) {
                    (Some(Term::Builtin("sort")), _) => error.help("write `x[...] = sort(x)`"),
                    (Some(Term::Builtin(_)), _) => error.help(format!(
                        "call the function, with any `axis=`: `{name}(x)`, which in Python is `np.{name}(x)`"
                    )),
                    (_, Some(hint)) => error.help(hint),
                    _ => error.suggest(name, Builtin::all().filter_map(Builtin::member_name).chain(["dtype"])),
                }
                .into())
            }
        }
    }

    /// An attribute of `finfo(dtype)` or `iinfo(dtype)`.
    fn limit(&mut self, dtype: DType, name: &str) -> Checked<Term> {
        let number = Number::from(dtype).part();
        let (digits, exponent) = match number.dtype {
            DType::Float16 => (10, 15),
            DType::BFloat16 => (7, 127),
            DType::Float32 => (23, 127),
            _ => (52, 1023),
        };
        let two_to = |power: i64| f64::from_bits(((1023 + power) as u64) << 52);
        let greatest = (2.0 - two_to(-digits)) * two_to(exponent);
        let value = match (name, dtype.integer_range()) {
            ("bits", _) => return Ok(Term::int(8 * number.dtype.size() as i64)),
            ("min", Some((least, _))) => return Ok(Const::int(least).into()),
            ("max", Some((_, greatest))) => return Ok(Const::int(greatest).into()),
            ("nmant", None) => return Ok(Term::int(digits)),
            ("eps", None) => two_to(-digits),
            ("max", None) => greatest,
            ("min", None) => -greatest,
            ("tiny" | "smallest_normal", None) => two_to(1 - exponent),
            ("smallest_subnormal", None) => two_to(1 - exponent) * two_to(-digits),
            _ => {
                let floats = "`eps`, `max`, `min`, `tiny`, `smallest_normal`, `smallest_subnormal`, `nmant` and `bits`";
                let known = if number.category() == Category::Integer { "`min`, `max` and `bits`" } else { floats };
                return self.refuse(format!("the limits of {dtype} have no `{name}`"), format!("there are {known}"));
            }
        };
        let dtype = number.loaded().dtype;
        Ok(self.bits(dtype, Scalar::of(dtype).round(value)).into())
    }
}
