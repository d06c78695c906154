//! Expressions: names, literals and attributes. Operators, logic, calls and subscripts have files of their own.

use kernelrt::DType;

use super::constant::Const;
use super::flow::Binding;
use super::number::{Category, Number};
use super::term::Term;
use super::{Builtin, Checked, Checker, Failure, builtin, form, functions, python};
use crate::ir::Scalar;
use crate::limits::OPERATIONS;
use crate::syntax::ast::{Expr, ExprKind, Name, UnaryOp};

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Checked<Term> {
        let term = self.object(expr)?;
        self.at(expr.span, |this| this.as_value(term))
    }

    pub(super) fn as_value(&mut self, object: Term) -> Checked<Term> {
        self.all_present(object).map(Term::without_fields)
    }

    /// [`Checker::value`], where a named tuple stays one, and what may be `None` stays so.
    pub(super) fn object(&mut self, expr: &'a Expr) -> Checked<Term> {
        if self.locals.len() > OPERATIONS {
            return Err(self.error(format!("this kernel is past the limit of {OPERATIONS} operations")).into());
        }
        let waiting = self.body.waiting;
        let outside = std::mem::replace(&mut self.body.waiting_outside, waiting);
        let term = self.at(expr.span, |this| this.expression(expr)).inspect(|term| self.observe(expr.span, term));
        let waits = term.iter().flat_map(Term::operands).any(|operand| self.is_computed(operand));
        (self.body.waiting, self.body.waiting_outside) = (waiting + usize::from(waits), outside);
        term
    }

    pub(super) fn values(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Checked<Vec<Term>> {
        self.objects(exprs)?.into_iter().map(|term| self.as_value(term)).collect()
    }

    /// Checks all of them, so that each reports its own errors. One with a `*` gives its items.
    pub(super) fn objects(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Checked<Vec<Term>> {
        let mut terms = Some(Vec::new());
        for expr in exprs {
            let result = match &expr.kind {
                ExprKind::Starred(items) => self.known_items(items),
                _ => self.object(expr).map(|term| vec![term]),
            };
            terms = terms.zip(self.recover(result)).map(|(mut terms, more)| {
                terms.extend(more);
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
            ExprKind::String(text) => Ok(Term::Text(text.as_str().into())),
            ExprKind::None => Ok(Term::None),
            ExprKind::Ellipsis | ExprKind::Slice { .. } => {
                self.refuse("this has a meaning only in a subscript", "for a block that does nothing, write `pass`")
            }
            ExprKind::Unary(op, operand) => {
                let operand = if *op == UnaryOp::Not { self.test(operand)? } else { self.value(operand)? };
                let symbol = match op {
                    UnaryOp::Minus => "-",
                    UnaryOp::Invert => "~",
                    _ => "+",
                };
                self.refuse_list_operator(symbol, std::slice::from_ref(&operand))?;
                self.unary(*op, &operand)
            }
            ExprKind::Binary(op, left, right) => {
                let terms = self.values([&**left, right])?;
                self.operate(*op, &terms[0], &terms[1])
            }
            ExprKind::Logical(op, left, right) => {
                let left = self.object(left)?;
                self.short_circuit(*op, &left, |this| this.object(right))
            }
            ExprKind::Compare(first, rest) => {
                let first = self.object(first)?;
                self.comparisons(&first, rest)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.test(condition)?;
                self.choose(&condition, |this, taken| this.object(if taken { then } else { otherwise }))
            }
            ExprKind::Call { callee, arguments, keywords } => {
                let own = if keywords.is_empty() { self.object_call(callee, arguments) } else { None };
                own.unwrap_or_else(|| self.call(callee, arguments, keywords))
            }
            ExprKind::Attribute(value, attribute) => self.attribute(value, attribute),
            ExprKind::Subscript(array, indices) => self.subscript(array, indices),
            ExprKind::Tuple(items) => self.objects(items).and_then(|items| self.tuple(items)),
            ExprKind::Record(fields) => self.record(fields),
            ExprKind::Function(helper) => self.closure(helper),
            ExprKind::Starred(_) => self.refuse("unpacking has no meaning here", "write out each value"),
            ExprKind::List(items) if items.iter().any(|item| matches!(item.kind, ExprKind::Starred(_))) => {
                self.values(items).and_then(|items| self.list(&items))
            }
            ExprKind::List(_) => self.list_literal(expr),
            ExprKind::Comprehension(item, clauses) => self.comprehension(item, clauses),
            ExprKind::Generator(..) => {
                self.refuse("a generator can only be the argument of a reduction", "write `[...]` for an array")
            }
        }
    }

    pub(super) fn name(&mut self, name: &'a str) -> Checked<Term> {
        match self.body.names.get(name).cloned() {
            Some(Binding::Bound { mut term, stale: None }) => {
                if self.body.read_early.contains(name) {
                    term = self.required(term, &format!("`{name}` has not been assigned"))?;
                }
                let term = self.items_of(term);
                Ok(self.as_blended(name, term))
            }
            Some(Binding::Bound { term, stale: Some(change) }) if term.function_inside().is_some() => Err(self
                .error(format!("`{name}` is used after a variable that it reads has changed"))
                .label(change, "changed here")
                .help("pass the variable as an argument")
                .into()),
            Some(Binding::Bound { stale: Some(store), .. }) => Err(self
                .error(format!("`{name}` is used after its array was written through another name"))
                .label(store, "written here")
                .note("a name sees such a write only if both are indices, slices or `.T` of one array on every path")
                .help("write through one name, or take a `copy`")
                .into()),
            Some(Binding::Cell(cell)) => {
                let first = self.operand(&Term::int(0))?;
                Ok(self.element(&cell, &[first]).into())
            }
            Some(Binding::Unassigned) => {
                self.body.read_early.extend(self.program.is_python.then_some(name));
                self.refuse(format!("`{name}` is not assigned on every path to here"), "give it a value first")
            }
            Some(Binding::Conflict(reason)) => self.refuse(
                format!("`{name}` is {reason}"),
                "give it the same dimensions on every path, and a dtype that holds every value",
            ),
            Some(Binding::Failed) => Err(Failure::Reported),
            None => match self.program.lookup(self.span.file, name) {
                Some(item) => self.item_term(item),
                // A built-in comes first, so that `kernel abs` can call it.
                None => (builtin::lookup(name, self.in_prelude()).or_else(|| self.kernel_term(self.span.file, name)))
                    .ok_or_else(|| self.unknown(name)),
            },
        }
    }

    fn unknown(&self, name: &str) -> Failure {
        let error = self.error(format!("there is nothing named `{name}`"));
        match name {
            "np" => return error.help("write `import numpy as np`, or leave the prefix out").into(),
            "numpy" | "math" => return error.help(format!("write `import {name}`, or leave the prefix out")).into(),
            _ => {}
        }
        if functions::is_numpys(name) {
            let error = self.error(format!("kernels do not have NumPy's `{name}`"));
            return error.help(builtin::hint(name).unwrap_or("write it as a helper")).into();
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
        let term = match self.object(value).and_then(|term| self.present(term))? {
            Term::Module(module) => return self.python_item(&format!("{module}.{name}")),
            Term::File(file) => return self.file_item(file, name),
            Term::Record(fields, items) => return self.field(&fields, &items, name),
            term => self.without_numbers(term)?,
        };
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
            Term::DType(_) if name == "type" => Ok(term),
            _ if term.is_list() && ["append", "pop"].contains(&name) => self.refuse(
                format!("`{name}` changes the list, so it must be called on a name, in a statement of its own"),
                "write `items.append(x)`, `x = items.pop()` or `x = items.pop(0)`, in the function that made the list",
            ),
            _ => {
                let error = self.error(format!("{term} has no attribute `{name}`"));
                Err(match (builtin::lookup(name, false), builtin::hint(name)) {
                    _ if term.is_list() => error
                        .help("a list has `append` and `pop`, and a list of numbers also `copy`, `reverse` and `sort`"),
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
