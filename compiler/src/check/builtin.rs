//! Calls, and what each kind of row in the [table of built-ins](super::functions) does with its arguments.

use kernelrt::DType;

use super::arguments::{Argument, Call};
use super::constant::Const;
pub(super) use super::functions::hint;
use super::functions::{Builtin, How, Kind, Member};
use super::list::MAKE_ARRAY;
use super::term::Term;
use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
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
        How::Module => Term::Module(format!("numpy.{name}").into()),
        _ => Term::Builtin(builtin.name()),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, args: &'a [Expr], keywords: &'a [(Name, Expr)]) -> Checked<Term> {
        if let ExprKind::Attribute(owner, name) = &callee.kind
            && ["reverse", "sort"].contains(&&*name.text)
            && self.quietly(|this| this.value(owner)).is_some_and(|it| it.is_list() && it.rank() == 1)
        {
            return self.reorder_list(owner, &name.text, args, keywords);
        }
        if let ExprKind::Attribute(owner, name) = &callee.kind
            && let Some(method) = Builtin::member_of_kind(&name.text, Member::Method)
            && self.is_value(owner)
        {
            let owner = self.value(owner).and_then(|owner| self.without_numbers(owner))?;
            let missing = format!("{owner} has no method `{}`", name.text);
            return match name.text.as_str() {
                _ if owner.forms().is_empty() => Err(self.error(missing).into()),
                _ if !owner.is_list() => self.call_builtin(method, Some(owner), args, keywords),
                "copy" if owner.rank() == 1 && args.is_empty() && keywords.is_empty() => self.copy_of(&owner),
                "copy" | "sort" => self.refuse(missing, MAKE_ARRAY),
                _ => self.refuse_as_python(missing, MAKE_ARRAY),
            };
        }
        if let ExprKind::Attribute(owner, name) = &callee.kind
            && let Some(method) = Builtin::ufunc_method(&name.text)
            && let Some(ufunc @ Term::Builtin(name)) = self.quietly(|this| this.value(owner))
            && Builtin::named(name).is_ufunc()
        {
            return self.call_builtin(method, Some(ufunc), args, keywords);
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
            Term::Builtin(name) if Builtin::named(name).is_function() => {
                self.call_builtin(Builtin::named(name), None, args, keywords)
            }
            other => Err(Diagnostic::error(callee.span, format!("this is {other}, which cannot be called")).into()),
        }
    }

    /// `items.reverse()` and `items.sort()`. Rows cannot move, since a name for one stands for its place.
    fn reorder_list(
        &mut self,
        items: &'a Expr,
        method: &str,
        args: &[Expr],
        keywords: &'a [(Name, Expr)],
    ) -> Checked<Term> {
        self.require_arguments(method, args.len(), 0..=0)?;
        let options = keyword_arguments(method, keywords, if method == "sort" { &["reverse"] } else { &[] })?;
        let mut terms = vec![self.value(items)?];
        for option in options {
            terms.push(option.map_or(Ok(Const::Bool(false).into()), |option| self.value(option))?);
        }
        self.call_library(&format!("{method}_list"), &terms)
    }

    /// Whether what stands before a dot is something that the program computes, and no module.
    fn is_value(&mut self, owner: &'a Expr) -> bool {
        let mut first = owner;
        while let ExprKind::Attribute(inner, _) = &first.kind {
            first = inner;
        }
        !matches!(first.kind, ExprKind::Name(_))
            || self.quietly(|this| this.value(owner)).is_some_and(|term| !term.forms().is_empty())
    }

    fn call_builtin(
        &mut self,
        builtin: &'static Builtin,
        owner: Option<Term>,
        args: &'a [Expr],
        keywords: &'a [(Name, Expr)],
    ) -> Checked<Term> {
        let mut positional = Vec::from_iter(owner.map(Argument::Value));
        positional.extend(self.spread(args)?);
        // Any function takes an output. A ufunc takes it after its inputs too, with a mask and a dtype to compute in.
        let (mut keywords, inputs) = (Vec::from_iter(keywords), builtin.parameters().len());
        let mut take = |name| keywords.extract_if(.., |it| it.0.text == name).next().map(|it| Argument::Written(&it.1));
        let dtype = builtin.is_ufunc().then(|| take("dtype")).flatten();
        let mask = builtin.is_ufunc().then(|| take("where")).flatten();
        let has_one_more = builtin.is_ufunc() && positional.len() == inputs + 1;
        let out = take("out").or_else(|| positional.pop_if(|_| has_one_more));
        let mut call = self.match_arguments(builtin, positional, &keywords)?;
        if let Some(dtype) = self.optional_argument(dtype).and_then(|dtype| self.optional_dtype(&dtype))? {
            for (_, input) in call.arguments.iter_mut().filter(|(parameter, _)| parameter.default().is_none()) {
                let term = self.argument_value(input, false)?;
                *input = Argument::Value(self.convert_to_store(&term, dtype.into(), "`dtype` is")?.into());
            }
        }
        let result = self.apply_builtin(&call)?;
        match (self.optional_argument(out)?, self.optional_argument(mask)?) {
            (Term::None, Term::None) => Ok(result),
            (Term::None, _) => self.refuse(
                "without `out=`, the elements that `where=` leaves out are undefined",
                "pass `out=`, or call `where(condition, result, other)`",
            ),
            (out, mask) => {
                self.array("out=", &out)?;
                self.call_library("stored_in", &[out, result, mask])
            }
        }
    }

    fn optional_argument(&mut self, argument: Option<Argument<'a>>) -> Checked<Term> {
        argument.map_or(Ok(Term::None), |argument| self.argument_value(&argument, false))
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
        let mut args = match builtin.keeps_fields() {
            true => {
                call.arguments.iter().map(|(_, argument)| self.argument_object(argument)).collect::<Checked<_>>()?
            }
            false => self.argument_values(&call.arguments)?,
        };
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
            How::Transform => self.call_library(&builtin.helper(), &args),
            _ => Err(self.error(format!("`{}` takes its argument written out in the call", builtin.name())).into()),
        }
    }

    pub(super) fn name_of(&self, function: &Term) -> Checked<Term> {
        let Term::Builtin(name) = function else { return Err(self.error(format!("{function} is no ufunc")).into()) };
        Ok(Term::Text((*name).into()))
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
