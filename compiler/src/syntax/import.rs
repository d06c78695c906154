//! The grammar of imports.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};

use super::ast::{Import, Imported, Name};
use super::parser::{Parsed, Tokens, expect, list_until, name, require, token, word};
use super::statement::line_end;
use crate::diagnostic::Diagnostic;

/// import = ("import" whole ("," whole)* | "from" parts) line_end
pub fn import(input: Tokens) -> Parsed<Vec<Import>> {
    let wholes = preceded(word("import"), separated_list1(word(","), whole));
    terminated(alt((wholes, preceded(word("from"), parts).map(|one| vec![one]))), line_end).parse(input)
}

/// whole = module [alias]
fn whole(input: Tokens) -> Parsed<Import> {
    let (input, (mut module, alias)) = (module, opt(alias)).parse(input)?;
    if alias.is_none() {
        // As in Python, `import scipy.special` names `scipy`.
        module.text.truncate(module.text.find('.').unwrap_or(module.text.len()));
    }
    if module.text.is_empty() {
        return input.refuse(Diagnostic::error(module.span, "this import has no name").help("give it one with `as`"));
    }
    let names = vec![Imported { name: None, alias: alias.unwrap_or(module.clone()) }];
    Ok((input, Import { module, names }))
}

/// parts = module "import" (part ("," part)* | "(" part ("," part)* [","] ")")
fn parts(input: Tokens) -> Parsed<Import> {
    let (input, module) = terminated(module, expect("import")).parse(input)?;
    if input.peek().is("*") || input.peek().is("(") && input.second().is(")") {
        let help = "write `from common import f, G`, or `import common` and then `common.f`";
        return input.refuse(Diagnostic::error(input.peek().span, "an import lists each name").help(help));
    }
    let bracketed = preceded(word("("), list_until(")", "a name", part));
    let (input, names) = alt((bracketed, separated_list1(word(","), require("a name", part)))).parse(input)?;
    Ok((input, Import { module, names }))
}

/// part = NAME [alias]
fn part(input: Tokens) -> Parsed<Imported> {
    let (input, (name, alias)) = (name, opt(alias)).parse(input)?;
    Ok((input, Imported { alias: alias.unwrap_or(name.clone()), name: Some(name) }))
}

/// alias = "as" NAME
fn alias(input: Tokens) -> Parsed<Name> {
    preceded(word("as"), require("a name", name)).parse(input)
}

/// module = ("." | "...")* NAME ("." NAME)*
fn module(start: Tokens) -> Parsed<Name> {
    let dots = many0(token(|token| (token.is(".") || token.is("...")).then_some(token.text)));
    let (input, (dots, names)) =
        (dots, separated_list1(word("."), require("the name of a file", name))).parse(start)?;
    let text = dots.concat() + &Vec::from_iter(names.into_iter().map(|name| name.text)).join(".");
    Ok((input, Name { text, span: input.since(start) }))
}
