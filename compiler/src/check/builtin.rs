//! Calls, and the names that need no import.

use std::ops::RangeInclusive;

use kernelrt::DType;

use super::constant::Const;
use super::helper::arguments;
use super::number::{Category, Number};
use super::term::Term;
use super::{Checked, Checker, maths, reduce};
use crate::diagnostic::Diagnostic;
use crate::program::Item;
use crate::syntax::ast::{Expr, ExprKind, Name};

/// The functions that are neither maths nor reductions, with how many arguments they take.
const FUNCTIONS: &[(&str, RangeInclusive<usize>)] = &[
    ("bool", 1..=1),
    ("int", 1..=1),
    ("float", 1..=1),
    ("complex", 1..=2),
    ("bitcast", 2..=2),
    ("finfo", 1..=1),
    ("iinfo", 1..=1),
    ("len", 1..=1),
    ("zeros", 1..=2),
    ("ones", 1..=2),
    ("empty", 1..=2),
    ("full", 2..=3),
    ("arange", 1..=3),
    ("copy", 1..=1),
    ("sort", 1..=1),
    ("cumsum", 1..=1),
    ("dot", 2..=2),
    ("range", 1..=3),
    ("enumerate", 1..=2),
    ("zip", 1..=usize::MAX),
];

const CONSTANTS: [(&str, f64); 3] = [("pi", std::f64::consts::PI), ("inf", f64::INFINITY), ("nan", f64::NAN)];

fn functions(in_prelude: bool) -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|(name, _)| *name).chain(reduce::NAMES).chain(maths::names(in_prelude))
}

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    functions(false)
        .chain(CONSTANTS.map(|(name, _)| name))
        .chain(DType::ALL.map(DType::name))
        .map(|name| -> &'a str { name })
}

pub(super) fn lookup(name: &str, in_prelude: bool) -> Option<Term> {
    let constant = CONSTANTS.iter().find(|constant| constant.0 == name).map(|&(_, value)| Const::from(value).into());
    let function = || functions(in_prelude).find(|&function| function == name).map(Term::Builtin);
    // NumPy's name for the dtype sets it apart from Python's `bool`.
    let dtype = || DType::from_name(if name == "bool_" { "bool" } else { name }).map(Term::DType);
    constant.or_else(function).or_else(dtype)
}

/// What to write instead of a name from Python or NumPy that the language lacks.
pub(super) fn hint(name: &str) -> Option<&'static str> {
    Some(match name {
        "print" => "a kernel cannot print; return the value, or use `assert`",
        "true" | "false" => "write `True` or `False`",
        "e" => "write `exp(1)`",
        "array" | "asarray" | "list" => {
            "a list is an array already; cast it to choose its dtype, as in `float32([1, 2])`"
        }
        "astype" => "call the dtype, as in `float32(x)`",
        "zeros_like" | "ones_like" | "empty_like" | "full_like" => "write `zeros(x.shape, x.dtype)` or the like",
        "append" => "an array has a fixed size; write a comprehension, or fill `empty(n, dtype)`",
        "reversed" | "flip" => "write `x[::-1]`, or `range(n - 1, -1, -1)` to count down",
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
        "size" | "ndim" => "use `len(x)` or `x.shape`",
        "newaxis" => "write `None`",
        "var" | "std" => "the variance is `mean((x - mean(x)) ** 2)`",
        "norm" | "linalg" => "a norm is `sqrt(sum(x ** 2))`; write other linear algebra with `@` and loops",
        "diff" => "write `x[1:] - x[:-1]`",
        "real" | "imag" => "write `z.real` or `z.imag`",
        "reshape" | "ravel" | "flatten" => "write a comprehension that indexes the array",
        "map" | "filter" => "write a comprehension",
        _ => return None,
    })
}

impl Term {
    /// The dtype that it names, where `int` and `float` name NumPy's defaults.
    pub(super) fn as_dtype(&self) -> Option<DType> {
        match self {
            Term::DType(dtype) => Some(*dtype),
            Term::Builtin("bool") => Some(DType::Bool),
            Term::Builtin("int") => Some(DType::Int64),
            Term::Builtin("float") => Some(DType::Float64),
            Term::Builtin("complex") => Some(DType::Complex128),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, args: &'a [Expr], keywords: &'a [(Name, Expr)]) -> Checked<Term> {
        if let ExprKind::Name(name) = &callee.kind
            && !self.body.names.contains_key(name.as_str())
            && let Some(item @ Item::Helper(helper)) = self.program.lookup(self.span.file, name)
        {
            let later = helper.parameters.iter().skip(args.len()).map(|parameter| parameter.text.as_str());
            let named = keyword_arguments(name, keywords, &later.collect::<Vec<_>>())?;
            let args = self.values(args.iter().chain(named.into_iter().flatten()))?;
            return self.call_item(item, &args);
        }
        match self.value(callee)? {
            Term::DType(dtype) => {
                keyword_arguments(dtype.name(), keywords, &[])?;
                self.require_arguments(dtype.name(), args.len(), 1..=1)?;
                let value = self.value(&args[0])?;
                self.cast(&value, dtype.into())
            }
            Term::Python(name) => self.python_call(name, args, keywords),
            Term::Builtin(name) if reduce::NAMES.contains(&name) => {
                self.reduction(name, args, keyword_arguments(name, keywords, &["axis"])?[0])
            }
            Term::Builtin(name) => {
                let takes_dtype = ["zeros", "ones", "empty", "full", "arange"].contains(&name);
                let named = keyword_arguments(name, keywords, if takes_dtype { &["dtype"] } else { &[] })?;
                let args = self.values(args.iter().chain(named.into_iter().flatten()))?;
                self.builtin(name, &args)
            }
            other => Err(Diagnostic::error(callee.span, format!("this is {other}, which cannot be called")).into()),
        }
    }

    pub(super) fn require_arguments(&self, name: &str, given: usize, allowed: RangeInclusive<usize>) -> Checked<()> {
        let wanted = match (*allowed.start(), *allowed.end()) {
            _ if allowed.contains(&given) => return Ok(()),
            (least, usize::MAX) => format!("at least {}", arguments(least)),
            (least, most) if least == most => arguments(most),
            (least, most) => format!("{least} to {}", arguments(most)),
        };
        Err(self.error(format!("`{name}` takes {wanted}, but is given {given}")).into())
    }

    /// Checks the number of arguments of a function in the table, and says whether it is in there.
    pub(super) fn require_listed_arguments(&self, name: &str, given: usize) -> Checked<bool> {
        let listed = FUNCTIONS.iter().find(|function| function.0 == name);
        listed.map_or(Ok(false), |(_, allowed)| self.require_arguments(name, given, allowed.clone()).map(|()| true))
    }

    pub(super) fn dtype(&self, term: &Term) -> Checked<DType> {
        let error = || {
            self.error(format!("expected a dtype, but this is {term}"))
                .help("write one like `float32` or `x.dtype`; a shape is a tuple, like `(M, N)`")
        };
        Ok(term.as_dtype().ok_or_else(error)?)
    }

    pub(super) fn builtin(&mut self, name: &'static str, args: &[Term]) -> Checked<Term> {
        if let ("arange", [range @ .., last]) = (name, args)
            && let Some(dtype) = last.as_dtype()
        {
            let values = self.builtin(name, range)?;
            return self.cast(&values, dtype.into());
        }
        if name == "arange"
            && args.iter().any(|arg| arg.number().is_some_and(|number| number.category() == Category::Float))
        {
            return self.refuse("`arange` takes integers", "write `start + arange(n) * step`");
        }
        if !self.require_listed_arguments(name, args.len())? {
            return self.maths(name, args);
        }
        if args.iter().any(|arg| arg.mixed().is_some()) && !["bool", "int", "float", "arange"].contains(&name) {
            // A size or a value that is mixed gives one array, not one for each of its types.
            let settle = |arg: &Term| match name {
                "len" | "sort" | "cumsum" => self.without_numbers(arg.clone()),
                "zeros" | "ones" | "empty" | "full" => self.as_element(arg),
                _ => Ok(arg.clone()),
            };
            let args = args.iter().map(settle).collect::<Checked<Vec<_>>>()?;
            return self.each_case(&args, &mut |this, args| this.builtin(name, args));
        }
        match (name, args) {
            ("bool", [x]) => self.cast(x, Number::BOOL),
            ("int", [x]) => self.cast(x, Number::INT),
            ("float", [x]) => self.cast(x, Number::FLOAT),
            ("complex", [z]) if self.number(z)?.category() == Category::Complex => Ok(z.clone()),
            ("complex", [re]) => self.builtin(name, &[re.clone(), Term::int(0)]),
            ("complex", _) => self.elementwise(args, |this, parts| this.complex(&parts[0], &parts[1])),
            ("bitcast", [_, to]) => {
                let to = self.dtype(to)?;
                self.elementwise(&args[..1], |this, x| this.bitcast(&x[0], to))
            }
            ("finfo" | "iinfo", [of]) => {
                let dtype = of.number().map_or_else(|| self.dtype(of), |number| Ok(number.dtype))?;
                match (name, Number::from(dtype).category()) {
                    ("iinfo", Category::Integer) | ("finfo", Category::Float | Category::Complex) => {
                        Ok(Term::Limits(dtype))
                    }
                    _ => self
                        .refuse(format!("{dtype} has no `{name}`"), "`iinfo` is for integers and `finfo` for floats"),
                }
            }
            ("len", [Term::Tuple(items)]) => Ok(Term::int(items.len() as i64)),
            ("len", [x]) => {
                let array = self.array(name, x)?;
                Ok(self.size(&array, 0).into())
            }
            ("dot", [a, b]) => self.dot(a, b),
            ("range" | "enumerate" | "zip", _) => self.refuse(
                format!("`{name}` can only follow `for ... in`"),
                "use `arange` or a comprehension for an array",
            ),
            _ => self.array_function(name, args),
        }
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
        let message = match allowed.iter().position(|&name| name == keyword.text) {
            Some(n) if values[n].replace(value).is_none() => continue,
            Some(_) => format!("`{}` is given twice", keyword.text),
            None => format!("`{function}` takes no keyword `{}` here", keyword.text),
        };
        let error = Diagnostic::error(keyword.span, message);
        return Err(match keyword.text.as_str() {
            "axis" if function == "cumsum" => {
                error.help("write `[cumsum(row) for row in x]`, on `x.T` for columns").into()
            }
            "axis" if function == "sort" => {
                error.help("it sorts along the last axis; `sort(x.T).T` sorts along the first").into()
            }
            "reverse" | "descending" if function == "sort" => error.help("write `sort(x)[::-1]`").into(),
            "keepdims" => error.help("add the axis back with `None`, as in `s[:, None]`").into(),
            name if allowed.contains(&name) => error.into(),
            name => error.suggest(name, allowed.iter().copied()).into(),
        });
    }
    Ok(values)
}
