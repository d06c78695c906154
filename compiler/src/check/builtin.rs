//! Calls, and what each kind of row in the [table of built-ins](super::functions) does with its arguments.

use kernelrt::DType;

use super::arguments::{Argument, Call};
use super::constant::Const;
use super::functions::{Builtin, How, Kind, Member};
use super::term::Term;
use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::program::Item;
use crate::syntax::ast::{Expr, ExprKind, Name};

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    let functions = Builtin::all().flat_map(Builtin::names).filter(|name| !name.contains('.'));
    functions.chain(DType::ALL.map(DType::name)).map(|name| -> &'a str { name })
}

pub(super) fn lookup(name: &str, in_prelude: bool) -> Option<Term> {
    let Some(builtin) = Builtin::visible(name, in_prelude) else { return DType::from_name(name).map(Term::DType) };
    Some(match builtin.how {
        How::Constant(value) => Const::from(value).into(),
        How::DType(dtype) => Term::DType(dtype),
        How::Nothing => Term::None,
        _ => Term::Builtin(builtin.name()),
    })
}

/// What to write instead of a name from Python or NumPy that the language lacks.
pub(super) fn hint(name: &str) -> Option<&'static str> {
    Some(match name {
        "true" | "false" => "write `True` or `False`",
        "array" | "asarray" | "list" => {
            "a list is an array already; cast it to choose its dtype, as in `float32([1, 2])`"
        }
        "astype" => "call the dtype, as in `float32(x)`",
        "zeros_like" | "ones_like" | "empty_like" | "full_like" => "write `zeros(x.shape, x.dtype)` or the like",
        "append" => "an array has a fixed size; write a comprehension, or fill `empty(n, dtype)`",
        "flip" => "write `x[::-1]`",
        "prange" => "write `range`: a loop whose iterations are independent gets threads by itself",
        "linspace" => "write `start + arange(n) * step`",
        "outer" => "write `a[:, None] * b`",
        "eye" | "identity" => "write `[[float(i == j) for j in range(n)] for i in range(n)]`",
        "roll" => "write `[x[(i - shift) % len(x)] for i in range(len(x))]`",
        "concatenate" | "stack" | "pad" | "tile" | "repeat" => {
            "write a comprehension, or assign to slices of `zeros(n, dtype)`"
        }
        "argsort" => "sort indices in a loop of your own; `sort`, `argmin` and `argmax` are built in",
        "logaddexp" => "write `max(a, b) + log1p(exp(-abs(a - b)))`",
        "gcd" | "lcm" => "write Euclid's loop in a helper: `while b: a, b = b, a % b`",
        "isclose" => "write `abs(a - b) <= tolerance * max(abs(a), abs(b))`",
        "frexp" => "take a float apart with `bitcast`",
        "ldexp" => "write `x * exp2(n)`",
        "modf" => "write `x - trunc(x), trunc(x)`",
        "sinc" => "write `sin(pi * x) / (pi * x) if x != 0 else 1`",
        "radians" | "deg2rad" => "write `x * (pi / 180)`",
        "degrees" | "rad2deg" => "write `x * (180 / pi)`",
        "sorted" => "write `sort(x)`",
        "median" => "write `s = sort(x)`, then `(s[(len(s) - 1) // 2] + s[len(s) // 2]) / 2`",
        "partition" | "percentile" | "quantile" => "index or slice `sort(x)`",
        "searchsorted" => "write `sum(x < value)`, or bisect with `while`",
        "unique" => "a result's size cannot depend on the data; compare neighbours in `sort(x)`",
        "convolve" | "correlate" => {
            "write `[sum(x[i : i + K] * w) for i in range(N - K + 1)]`, with `w[::-1]` to convolve"
        }
        "cross" => "write `[a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]`",
        "divmod" => "write `a // b, a % b`",
        "square" => "write `x ** 2`",
        "transpose" => "write `x.T`",
        "var" | "std" => "the variance is `mean((x - mean(x)) ** 2)`",
        "norm" | "linalg" => "a norm is `sqrt(sum(x ** 2))`; write other linear algebra with `@` and loops",
        "diff" => "write `x[1:] - x[:-1]`",
        "reshape" | "ravel" | "flatten" => "write a comprehension that indexes the array",
        "map" | "filter" => "write a comprehension",
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, args: &'a [Expr], keywords: &'a [(Name, Expr)]) -> Checked<Term> {
        if let ExprKind::Attribute(owner, name) = &callee.kind
            && let Some(method) = Builtin::member_of_kind(&name.text, Member::Method)
            && self.is_value(owner)
        {
            let owner = self.value(owner).and_then(|owner| self.without_numbers(owner))?;
            if owner.forms().is_empty() || owner.is_list() {
                let kind = if owner.is_list() { "a list".into() } else { owner.to_string() };
                return Err(self.error(format!("{kind} has no method `{}`", name.text)).into());
            }
            return self.call_builtin(method, Some(owner), args, keywords);
        }
        match self.value(callee)? {
            function @ (Term::Function(..) | Term::Kernel(..)) => self.call_function(&function, args, keywords),
            Term::DType(dtype) => {
                keyword_arguments(dtype.name(), keywords, &[])?;
                self.require_arguments(dtype.name(), args.len(), 1..=1)?;
                let value = self.value(&args[0])?;
                self.cast(&value, dtype.into())
            }
            Term::Python(name) => self.python_call(name, args, keywords),
            Term::Builtin(name) => self.call_builtin(Builtin::named(name), None, args, keywords),
            other => Err(Diagnostic::error(callee.span, format!("this is {other}, which cannot be called")).into()),
        }
    }

    /// Whether what stands before a dot is something that the program computes, and no module.
    fn is_value(&self, owner: &Expr) -> bool {
        match &owner.kind {
            ExprKind::Name(name) => {
                self.body.names.contains_key(name.as_str())
                    || matches!(self.program.lookup(self.span.file, name), Some(Item::Constant(_)))
            }
            ExprKind::Attribute(inner, _) => self.is_value(inner),
            _ => true,
        }
    }

    fn call_builtin(
        &mut self,
        builtin: &'static Builtin,
        owner: Option<Term>,
        args: &'a [Expr],
        keywords: &'a [(Name, Expr)],
    ) -> Checked<Term> {
        let mut positional = Vec::from_iter(owner.map(Argument::Value));
        for arg in args {
            match arg.kind {
                ExprKind::Starred(_) => positional.extend(self.values([arg])?.into_iter().map(Argument::Value)),
                _ => positional.push(Argument::Written(arg)),
            }
        }
        let call = self.match_arguments(builtin, positional, &Vec::from_iter(keywords))?;
        self.apply_builtin(&call)
    }

    /// Calls the built-in of this name.
    pub(super) fn builtin(&mut self, name: &str, args: &[Term]) -> Checked<Term> {
        let call =
            self.match_arguments(Builtin::named(name), args.iter().cloned().map(Argument::Value).collect(), &[])?;
        self.apply_builtin(&call)
    }

    fn apply_builtin(&mut self, call: &Call<'a>) -> Checked<Term> {
        let builtin = call.builtin;
        match (&builtin.how, &call.arguments[..]) {
            (How::Reduction(reduction), _) => return self.reduction(*reduction, call),
            (How::Syntax(check), [(_, Argument::Written(argument))]) => return check(self, argument),
            (How::Sequence, _) => {
                return self.refuse(
                    format!("`{}` can only follow `for ... in`", builtin.name()),
                    "use `arange` or a comprehension for an array",
                );
            }
            _ => {}
        }
        let mut args = self.argument_values(&call.arguments)?;
        for (arg, (parameter, _)) in args.iter_mut().zip(&call.arguments) {
            if parameter.kind == Kind::Array {
                *arg = self.without_numbers(arg.clone())?;
            }
        }
        match builtin.how {
            How::Operator(operator) => self.operator_function(operator, &args),
            How::Maths(maths) => self.maths(builtin.name(), maths, &args),
            How::Checker(check) => check(self, &args),
            How::Elementwise => self.ufunc(&args, |this, args| {
                let compute = |this: &mut Self| this.call_library(&builtin.helper(), args);
                this.constant(args, compute).map_or_else(|| compute(this), Ok)
            }),
            How::Library => self.library_function(call, &args),
            _ => unreachable!("it is no function, or has been applied"),
        }
    }

    /// `x.name`, if arrays have such an attribute.
    pub(super) fn array_attribute(&mut self, x: &Term, name: &str) -> Option<Checked<Term>> {
        let builtin = Builtin::find_member(name).filter(|_| x.number().is_some())?;
        Some(match Builtin::member_of_kind(name, Member::Attribute) {
            Some(_) => self.builtin(builtin.name(), std::slice::from_ref(x)),
            None => self.refuse(format!("`{name}` is a method"), format!("call it: `x.{name}()`")),
        })
    }
}

/// The value given for each of the `allowed` keywords.
pub(super) fn keyword_arguments<'a>(
    function: &str,
    keywords: &'a [(Name, Expr)],
    allowed: &[&str],
) -> Checked<Vec<Option<&'a Expr>>> {
    let mut values = vec![None; allowed.len()];
    for (keyword, value) in keywords {
        let Some(n) = allowed.iter().position(|&name| name == keyword.text) else {
            let error =
                Diagnostic::error(keyword.span, format!("`{function}` takes no keyword `{}` here", keyword.text));
            return Err(error.suggest(&keyword.text, allowed.iter().copied()).into());
        };
        values[n] = Some(value);
    }
    Ok(values)
}
