//! The grammar of helpers and lambdas, and of named tuples, whose constructors are helpers.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded, terminated};
use rustc_hash::FxHashSet;

use super::ast::{BinaryOp, Constant, Expr, ExprKind, Helper, HelperParameter, Name, Passing, Stmt, StmtKind};
use super::expression::{expression, operand};
use super::literal::clean_docstring;
use super::parser::{Parsed, Tokens, each_line, expect, kind, list_until, miss, name, require, skip_block, word};
use super::statement::{line_end, lone_string, suite};
use super::token::Kind;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// helper = ["@" "vectorize" NEWLINE] "def" NAME "(" [entry ("," entry)* [","]] ")" ["->" hint] body
pub fn helper(input: Tokens) -> Parsed<Helper> {
    let (input, decorator) = opt((word("@"), word("vectorize"), line_end)).parse(input)?;
    let (input, _) = if decorator.is_some() { expect("def").parse(input) } else { word("def").parse(input) }?;
    let (input, name) = require("the helper's name", name).parse(input)?;
    if input.peek().is("[") {
        return input.refuse(typed_helper(input.peek().span));
    }
    let entries = preceded(expect("("), list_until(")", "a parameter", |input| entry(input, true)));
    let (input, entries) = terminated(entries, opt(preceded(word("->"), hint))).parse(input)?;
    let parameters = parameters(input, entries);
    let (input, (_, body)) = body(input)?;
    Ok((input, Helper { name, is_vectorised: decorator.is_some(), parameters, body }))
}

/// lambda = "lambda" [entry ("," entry)* [","]] ":" expression
pub fn lambda(start: Tokens) -> Parsed<Expr> {
    let entries = list_until(":", "a parameter", |input| entry(input, false));
    let (input, (span, entries, value)) = (word("lambda"), entries, operand(expression)).parse(start)?;
    let name = Name { text: "lambda".into(), span };
    let helper = Helper { name, is_vectorised: false, parameters: parameters(input, entries), body: returning(value) };
    Ok((input, Expr { kind: ExprKind::Function(Box::new(helper)), span: input.since(start) }))
}

fn returning(value: Expr) -> Vec<Stmt> {
    vec![Stmt { span: value.span, kind: StmtKind::Return(Some(value)) }]
}

enum Entry {
    Parameter(HelperParameter),
    Slash,
    Star(Span, Option<Name>),
}

/// entry = "/" | "*" [NAME [annotation]] | NAME [annotation] ["=" expression]
fn entry(input: Tokens, may_annotate: bool) -> Parsed<Entry> {
    let named = || terminated(name, opt(move |input| if may_annotate { annotation(input) } else { miss() }));
    let parameter = |(name, default)| Entry::Parameter(HelperParameter { name, passing: Passing::Either, default });
    alt((
        word("/").map(|_| Entry::Slash),
        (word("*"), opt(named())).map(|(star, name)| Entry::Star(star, name)),
        (named(), opt(preceded(word("="), operand(expression)))).map(parameter),
    ))
    .parse(input)
}

/// Says how each parameter is passed, and reports what Python would.
fn parameters(input: Tokens, entries: Vec<Entry>) -> Vec<HelperParameter> {
    let (mut all, mut passing) = (Vec::<HelperParameter>::new(), Passing::Either);
    for entry in entries {
        match entry {
            Entry::Slash => {
                all.iter_mut().filter(|it| it.passing == Passing::Either).for_each(|it| it.passing = Passing::Position);
            }
            Entry::Star(star, _) if passing == Passing::Keyword => {
                input.report(Diagnostic::error(star, "parameters can have only one `*`"));
            }
            Entry::Star(_, rest) => {
                all.extend(rest.map(|name| HelperParameter { name, passing: Passing::Rest, default: None }));
                passing = Passing::Keyword;
            }
            Entry::Parameter(parameter) => {
                let follows_default = all.last().is_some_and(|last| last.default.is_some());
                if follows_default && parameter.default.is_none() && passing == Passing::Either {
                    let message = "a parameter without a default follows one that has one";
                    input.report(Diagnostic::error(parameter.name.span, message));
                }
                all.push(HelperParameter { passing, ..parameter });
            }
        }
    }
    report_repeats(input, all.iter().map(|parameter| &parameter.name));
    all
}

pub fn report_repeats<'n>(input: Tokens, parameters: impl IntoIterator<Item = &'n Name>) {
    let mut seen = FxHashSet::default();
    for name in parameters.into_iter().filter(|name| !seen.insert(&name.text)) {
        input.report(Diagnostic::error(name.span, format!("two parameters are named `{}`", name.text)));
    }
}

/// annotation = ":" hint
pub fn annotation(input: Tokens) -> Parsed<()> {
    if input.second().kind == Kind::Newline { miss() } else { preceded(word(":"), hint).parse(input) }
}

/// hint = expression
///
/// Python ignores it. A datashape is refused, since whoever writes one expects it to hold.
fn hint(start: Tokens) -> Parsed<()> {
    let (input, hint) = require("a type", expression).parse(start)?;
    if matches!(hint.kind, ExprKind::Binary(BinaryOp::Multiply, ..)) || start.peek().is("inout") {
        return input.refuse(typed_helper(hint.span));
    }
    Ok((input, ()))
}

fn typed_helper(span: Span) -> Diagnostic {
    Diagnostic::error(span, "only a kernel's header has types: a helper is checked at each call")
        .help("remove this, or write `kernel` instead of `def` to export a function")
}

/// body = suite, whose first statement may be a docstring
pub fn body(start: Tokens) -> Parsed<(String, Vec<Stmt>)> {
    let (input, mut statements) = suite(start)?;
    let (first, _) = (word(":"), opt((kind(Kind::Newline), kind(Kind::Indent)))).parse(start)?;
    let is_first = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Pass) && stmt.span.start == first.peek().span.start;
    if first.peek().kind != Kind::String || !statements.first().is_some_and(is_first) {
        return Ok((input, (String::new(), statements)));
    }
    statements.remove(0);
    Ok((input, (clean_docstring(&lone_string(first)?.1), statements)))
}

/// class = "class" NAME "(" ["typing" "."] "NamedTuple" ")" ":" NEWLINE INDENT (field | lone_string line_end)+ DEDENT
///
/// field = NAME annotation ["=" expression] line_end
pub fn class(start: Tokens) -> Parsed<Helper> {
    let base = delimited(word("("), (opt((word("typing"), word("."))), word("NamedTuple")), word(")"));
    let (input, class) = delimited(word("class"), name, base).parse(start)?;
    let indented = require("an indented block", (kind(Kind::Newline), kind(Kind::Indent)));
    let (input, _) = (expect(":"), indented).parse(input)?;
    let field = |input| if Tokens::second(input).is(":") { entry(input, true) } else { miss() };
    let line = terminated(alt((field.map(Some), lone_string.map(|_| None))), line_end);
    let (input, lines) = each_line(input, "a field, like `x: float`", line, skip_block);
    Ok((input.advance(), constructor(class, parameters(input, lines.into_iter().flatten().collect()))))
}

/// The constructor that `NAME = namedtuple("Name", "x y")` defines. The fields may be a list of strings too.
pub fn named_tuple(input: Tokens, Constant { name, value }: &Constant) -> Option<Helper> {
    let ExprKind::Call { callee, arguments, keywords } = &value.kind else { return None };
    let (ExprKind::Name(text) | ExprKind::Attribute(_, Name { text, .. })) = &callee.kind else { return None };
    let ("namedtuple", [_, fields], []) = (text.as_str(), &arguments[..], &keywords[..]) else { return None };
    let strings = match &fields.kind {
        ExprKind::List(items) | ExprKind::Tuple(items) => &items[..],
        _ => std::slice::from_ref(fields),
    };
    let mut entries = Vec::new();
    for string in strings {
        let ExprKind::String(text) = &string.kind else { return None };
        entries.extend(text.split([' ', ',']).filter(|field| !field.is_empty()).map(|field| {
            let name = Name { text: field.into(), span: string.span };
            Entry::Parameter(HelperParameter { name, passing: Passing::Either, default: None })
        }));
    }
    Some(constructor(name.clone(), parameters(input, entries)))
}

fn constructor(name: Name, parameters: Vec<HelperParameter>) -> Helper {
    let fields = parameters.iter().map(|field| field.name.clone()).collect();
    Helper {
        body: returning(Expr { kind: ExprKind::Record(fields), span: name.span }),
        name,
        is_vectorised: false,
        parameters,
    }
}
