//! The grammar of the types in a kernel's header.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};

use super::ast::{Datashape, Ellipsis, Expr, ExprKind};
use super::expression::primary;
use super::parser::{Parsed, Tokens, expect, list_until, miss, name, require, word};
use super::token::Kind;
use crate::diagnostic::Diagnostic;

/// results = datashape | "(" datashape ("," datashape)* [","] ")" | "None"
pub fn results(input: Tokens) -> Parsed<Vec<Datashape>> {
    if input.peek().is("None") {
        return Ok((input.advance(), vec![]));
    }
    if input.peek().is("(") && !starts_with_computed_size(input) {
        return list_until(")", "a type", datashape).parse(input.advance());
    }
    let (input, only) = datashape(input)?;
    if input.peek().is(",") {
        let error = Diagnostic::error(input.peek().span, "several results are written in parentheses");
        return input.refuse(error.help("write `-> (... * float32, ... * int64)`, for example"));
    }
    Ok((input, vec![only]))
}

/// Tells `(N - 1) * T` from `(A, B)` by what follows the closing parenthesis.
fn starts_with_computed_size(input: Tokens) -> bool {
    let mut depth = 0;
    let mut after = input.rest().iter().skip_while(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth > 0
    });
    after.nth(1).is_some_and(|token| token.is("*"))
}

/// datashape = [ellipsis "*"] (dimension "*")* ["?"] NAME
pub fn datashape(start: Tokens) -> Parsed<Datashape> {
    let (mut input, ellipsis) = opt(terminated(ellipsis, expect("*"))).parse(start.without_terms())?;
    let mut core = vec![];
    while let (rest, Some(size)) = opt(terminated(dimension, expect("*"))).parse(input)? {
        core.push(size);
        input = rest;
    }
    let (input, dtype) = preceded(opt(word("?")), require("a dimension or a dtype", name)).parse(input)?;
    let error = |message| Diagnostic::error(dtype.span.to(input.peek().span), message);
    match input.peek().text {
        "[" | "." => input.refuse(
            error("a type is its dimensions, then a bare dtype").help("write `... * float32` or `M * N * float32`"),
        ),
        "+" | "-" | "//" | "/" | "%" | "**" => {
            input.refuse(error("a computed size needs parentheses").help("write `(N - 1) * float32`, for example"))
        }
        "|" => input.refuse(
            error("a choice of dtypes needs a type variable").help("write `kernel f[T: float32 | int32](x: ... * T)`"),
        ),
        _ => Ok((input, Datashape { ellipsis, core, dtype, span: input.since(start) })),
    }
}

/// ellipsis = [NAME] "..."
fn ellipsis(input: Tokens) -> Parsed<Ellipsis> {
    let named = terminated(name, word("..."));
    let named = named.map(|name| if name.text == "var" { Ellipsis::Broadcast } else { Ellipsis::Named(name) });
    alt((word("...").map(|_| Ellipsis::Broadcast), named)).parse(input)
}

/// dimension = NAME &"*" | NUMBER | "(" expression ")" | NAME "(" arguments
fn dimension(input: Tokens) -> Parsed<Expr> {
    if let Ok((rest, _)) = ellipsis(input) {
        let error = Diagnostic::error(rest.since(input), "a type has one ellipsis, before its other dimensions");
        return input.refuse(error);
    }
    match (input.peek().kind, input.second().text) {
        (Kind::Name, "*") => name.map(|name| Expr { kind: ExprKind::Name(name.text), span: name.span }).parse(input),
        (Kind::Name, "(") | (Kind::Number, _) => primary(input),
        _ if input.peek().is("(") => primary(input),
        _ => miss(),
    }
}
