//! The grammar of a file's top level.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};

use super::ast::{Constant, Decorator, Helper, Import, Kernel, Module, Name, Parameter, TypeVariable};
use super::datashape::{datashape, results};
use super::expression::{expression, expressions, operand};
use super::function::{annotation, body, class, helper, named_tuple, report_repeats};
use super::import::import;
use super::parser::{Parsed, Tokens, each_line, expect, kind, list_until, miss, name, require, word};
use super::statement::{check_block, line_end, lone_string};
use super::token::Kind;
use crate::diagnostic::Diagnostic;

/// module = item* END
pub fn module(input: Tokens) -> Module {
    let mut module = Module::default();
    for item in each_line(input, "`kernel`, `def`, `from` or a constant", item, check_block).1 {
        match item {
            Item::Import(imports) => module.imports.extend(imports),
            Item::Constant(constant) => match named_tuple(input, &constant) {
                Some(constructor) => module.helpers.push(constructor),
                None => module.constants.push(constant),
            },
            Item::Helper(helper) => module.helpers.push(helper),
            Item::Kernel(kernel) => module.kernels.push(kernel),
            Item::Docstring => {}
        }
    }
    module
}

enum Item {
    Import(Vec<Import>),
    Constant(Constant),
    Helper(Helper),
    Kernel(Kernel),
    Docstring,
}

/// item = import | helper | class | kernel | constant | lone_string line_end
fn item(input: Tokens) -> Parsed<Item> {
    alt((
        import.map(Item::Import),
        alt((helper, class)).map(Item::Helper),
        kernel.map(Item::Kernel),
        constant.map(Item::Constant),
        (lone_string, line_end).map(|_| Item::Docstring),
    ))
    .parse(input)
}

/// constant = NAME [annotation] "=" expressions line_end
fn constant(start: Tokens) -> Parsed<Constant> {
    let (input, name) = terminated(name, opt(annotation)).parse(start)?;
    if !input.peek().is("=") {
        let error = Diagnostic::error(name.span, "expected `kernel`, `def`, `from` or a constant");
        return input.refuse(match input.peek().kind {
            Kind::Name => error.help("a function starts with `kernel` or `def`").suggest(&name.text, ["kernel", "def"]),
            _ => error.help("a constant is written `NAME = value`, one to a line; other statements go in a function"),
        });
    }
    let (input, value) = terminated(operand(expressions), line_end).parse(input.advance())?;
    Ok((input, Constant { name, value }))
}

/// kernel = decorator* "kernel" NAME [type_variables] "(" [parameter ("," parameter)* [","]] ")" ["->" results] body
fn kernel(start: Tokens) -> Parsed<Kernel> {
    let (input, decorators) = many0(decorator).parse(start)?;
    if !input.peek().is("kernel") || input.second().is("=") {
        let Some((_, name, _)) = decorators.first() else { return miss() };
        let error = Diagnostic::error(name.span, format!("`@{}` must stand above a kernel", name.text));
        return start.refuse(error.help("it covers the helpers that the kernel calls"));
    }
    let (input, (name, variables, parameters, results)) = (
        require("the kernel's name", name),
        opt(type_variables).map(Option::unwrap_or_default),
        preceded(expect("("), list_until(")", "a parameter", parameter)),
        opt(preceded(word("->"), results)).map(Option::unwrap_or_default),
    )
        .parse(input.advance())?;
    report_repeats(input, parameters.iter().map(|parameter| &parameter.name));
    let (input, (doc, body)) = body(input)?;
    let varying = decorators.iter().flat_map(|(.., names)| names.clone()).collect();
    let decorators = decorators.into_iter().map(|(decorator, ..)| decorator).collect();
    Ok((input, Kernel { name, decorators, varying, variables, parameters, results, doc, body }))
}

/// decorator = "@" (NAME | "differentiable" "(" [NAME ("," NAME)* [","]] ")") NEWLINE
fn decorator(input: Tokens) -> Parsed<(Decorator, Name, Vec<Name>)> {
    let mut names = opt(preceded(word("("), list_until(")", "a parameter's name", name)));
    let (input, name) = preceded(word("@"), require("a decorator's name", name)).parse(input)?;
    let Some(decorator) = Decorator::ALL.into_iter().find(|it| it.name() == name.text) else {
        let error = Diagnostic::error(name.span, format!("unknown decorator `@{}`", name.text));
        let names = Decorator::ALL.map(Decorator::name);
        let help = format!(
            "there are `@{}` and, for a helper, `@vectorize`; every `kernel` is compiled and vectorised without one",
            names.join("`, `@")
        );
        return input.refuse(error.help(help).suggest(&name.text, names.into_iter().chain(["vectorize"])));
    };
    let (input, names) = if decorator == Decorator::Differentiable { names.parse(input)? } else { (input, None) };
    Ok((
        require("the end of the line", kind(Kind::Newline)).parse(input)?.0,
        (decorator, name, names.unwrap_or_default()),
    ))
}

/// type_variables = "[" type_variable ("," type_variable)* [","] "]"
fn type_variables(input: Tokens) -> Parsed<Vec<TypeVariable>> {
    preceded(word("["), list_until("]", "a type variable", type_variable)).parse(input)
}

/// type_variable = NAME ":" NAME ("|" NAME)*
fn type_variable(input: Tokens) -> Parsed<TypeVariable> {
    let (input, variable) = name(input)?;
    if !input.peek().is(":") || input.second().is("(") {
        let error = Diagnostic::error(variable.span, "a type variable lists the dtypes that it stands for");
        return input.refuse(error.help(format!("write `{0}: float` or `{0}: int32 | int64`", variable.text)));
    }
    let (input, choices) =
        separated_list1(word("|"), require("a dtype or a set of them", name)).parse(input.advance())?;
    Ok((input, TypeVariable { name: variable, choices }))
}

/// parameter = NAME ":" ["inout"] datashape ["=" expression]
fn parameter(input: Tokens) -> Parsed<Parameter> {
    let (input, name) = name(input)?;
    if name.text == "inout" && input.peek().kind == Kind::Name {
        let error = Diagnostic::error(name.span, "`inout` goes before the type");
        return input.refuse(error.help(format!("write `{}: inout ... * float32`", input.peek().text)));
    }
    if !input.peek().is(":") {
        let error = Diagnostic::error(name.span, "a kernel's parameter needs a type");
        return input.refuse(error.help(format!("write `{}: ... * float32`, for example", name.text)));
    }
    let default = opt(preceded(word("="), operand(expression)));
    let (input, (inout, shape, default)) = (opt(word("inout")), datashape, default).parse(input.advance())?;
    if let Some(value) =
        default.as_ref().filter(|it| it.literal().is_none() || inout.is_some() || !shape.core.is_empty())
    {
        let error =
            Diagnostic::error(value.span, "a kernel's default is a literal, for an input with no core dimensions");
        return input
            .refuse(error.help("write a finite real number, `True` or `False`, or pass the value in each call"));
    }
    Ok((input, Parameter { name, inout: inout.is_some(), shape, default }))
}
