//! The grammar of a file's top level.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::separated_list1;
use nom::sequence::{preceded, terminated};
use rustc_hash::FxHashSet;

use super::ast::{Constant, Helper, Import, Kernel, Module, Name, Parameter, Stmt, TypeVariable};
use super::datashape::{datashape, results};
use super::expression::{expressions, operand};
use super::literal::clean_docstring;
use super::parser::{Parsed, Tokens, each_line, expect, kind, list_until, miss, name, require, word};
use super::statement::{check_block, line_end, lone_string, refuse_annotation, suite};
use super::token::Kind;
use crate::diagnostic::Diagnostic;

/// module = item* END
pub fn module(input: Tokens) -> Module {
    let mut module = Module::default();
    for item in each_line(input, "`kernel`, `def`, `from` or a constant", item, check_block).1 {
        match item {
            Item::Import(import) => module.imports.push(import),
            Item::Constant(constant) => module.constants.push(constant),
            Item::Helper(helper) => module.helpers.push(helper),
            Item::Kernel(kernel) => module.kernels.push(kernel),
            Item::Docstring => {}
        }
    }
    module
}

enum Item {
    Import(Import),
    Constant(Constant),
    Helper(Helper),
    Kernel(Kernel),
    Docstring,
}

/// item = import | helper | kernel | constant | lone_string line_end
fn item(input: Tokens) -> Parsed<Item> {
    alt((
        import.map(Item::Import),
        helper.map(Item::Helper),
        kernel.map(Item::Kernel),
        constant.map(Item::Constant),
        (lone_string, line_end).map(|_| Item::Docstring),
    ))
    .parse(input)
}

/// import = "from" NAME "import" (names | "(" names [","] ")") line_end
fn import(start: Tokens) -> Parsed<Import> {
    const EXAMPLE: &str = "write `from common import f, G` for helpers and constants of `common.k` beside this file";
    let (first, second) = (start.peek(), start.second());
    if !first.is("from") && !first.is("import") {
        return miss();
    }
    if ["numpy", "math", "cmath", "scipy", "numba"].contains(&second.text) {
        let error = Diagnostic::error(first.span.to(second.span), "Python's modules cannot be imported");
        return start
            .refuse(error.help("remove this line: `exp`, `sum`, `pi` and the rest are built in, with no prefix"));
    }
    if first.is("import") {
        return start.refuse(Diagnostic::error(first.span, "a whole file cannot be imported").help(EXAMPLE));
    }
    let (input, module) = opt(name).parse(start.advance())?;
    let Some(module) = module.filter(|_| !input.peek().is(".")) else {
        return input.refuse(Diagnostic::error(input.peek().span, "expected the bare name of a file").help(EXAMPLE));
    };
    let (input, _) = expect("import").parse(input)?;
    if input.peek().is("*") || input.peek().is("(") && input.second().is(")") {
        return input.refuse(Diagnostic::error(input.peek().span, "an import lists each name").help(EXAMPLE));
    }
    let bracketed = preceded(word("("), list_until(")", "a name", name));
    let names = alt((bracketed, separated_list1(word(","), require("a name", name))));
    let (input, names) = terminated(names, line_end).parse(input)?;
    Ok((input, Import { module, names }))
}

/// constant = NAME "=" expressions line_end
fn constant(start: Tokens) -> Parsed<Constant> {
    let (input, name) = name(start)?;
    refuse_annotation(input)?;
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

/// helper = "def" NAME "(" [NAME ("," NAME)* [","]] ")" body
fn helper(input: Tokens) -> Parsed<Helper> {
    let (input, name) = preceded(word("def"), require("the helper's name", name)).parse(input)?;
    refuse_helper_types(input, "[")?;
    let (input, parameters) = preceded(expect("("), list_until(")", "a parameter", helper_parameter)).parse(input)?;
    refuse_helper_types(input, "->")?;
    report_repeats(input, &parameters);
    let (input, (_, body)) = body(input)?;
    Ok((input, Helper { name, parameters, body }))
}

fn helper_parameter(input: Tokens) -> Parsed<Name> {
    terminated(name, (|input| refuse_helper_types(input, ":"), refuse_default)).parse(input)
}

fn refuse_helper_types<'a>(input: Tokens<'a>, mark: &str) -> Parsed<'a, ()> {
    if input.peek().is(mark) {
        let error = Diagnostic::error(input.peek().span, "a helper has no types: it is checked at each call");
        return input.refuse(error.help("remove them, or write `kernel` instead of `def` to export this function"));
    }
    Ok((input, ()))
}

fn refuse_default(input: Tokens) -> Parsed<()> {
    if input.peek().is("=") {
        let error = Diagnostic::error(input.peek().span, "parameters have no default values");
        return input.refuse(error.help("pass the value in each call, or make it a constant"));
    }
    Ok((input, ()))
}

fn report_repeats<'n>(input: Tokens, parameters: impl IntoIterator<Item = &'n Name>) {
    let mut seen = FxHashSet::default();
    for name in parameters.into_iter().filter(|name| !seen.insert(&name.text)) {
        input.report(Diagnostic::error(name.span, format!("two parameters are named `{}`", name.text)));
    }
}

/// kernel = [decorator] "kernel" NAME [type_variables] "(" [parameter ("," parameter)* [","]] ")" ["->" results] body
fn kernel(start: Tokens) -> Parsed<Kernel> {
    let (input, decorator) = opt(decorator).parse(start)?;
    let contract = decorator.is_some();
    if !input.peek().is("kernel") || input.second().is("=") {
        let Some(decorator) = decorator else { return miss() };
        let error = Diagnostic::error(decorator.span, "`@contract` must stand above a kernel");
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
    Ok((input, Kernel { name, contract, variables, parameters, results, doc, body }))
}

/// decorator = "@" "contract" NEWLINE
fn decorator(input: Tokens) -> Parsed<Name> {
    let (input, name) = preceded(word("@"), require("a decorator's name", name)).parse(input)?;
    if name.text != "contract" {
        let error = Diagnostic::error(name.span, format!("unknown decorator `@{}`", name.text));
        let help = "the only decorator is `@contract`; every `kernel` is compiled and vectorised without one";
        return input.refuse(error.help(help).suggest(&name.text, ["contract"]));
    }
    Ok((require("the end of the line", kind(Kind::Newline)).parse(input)?.0, name))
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

/// parameter = NAME ":" ["inout"] datashape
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
    let (input, (inout, shape)) = terminated((opt(word("inout")), datashape), refuse_default).parse(input.advance())?;
    Ok((input, Parameter { name, inout: inout.is_some(), shape }))
}

/// body = suite, whose first statement may be a docstring
fn body(start: Tokens) -> Parsed<(String, Vec<Stmt>)> {
    let (input, mut statements) = suite(start)?;
    let (first, _) = (word(":"), opt((kind(Kind::Newline), kind(Kind::Indent)))).parse(start)?;
    if first.peek().kind != Kind::String || statements.first().is_none_or(|s| s.span.start != first.peek().span.start) {
        return Ok((input, (String::new(), statements)));
    }
    statements.remove(0);
    Ok((input, (clean_docstring(&lone_string(first)?.1), statements)))
}
