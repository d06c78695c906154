//! The grammar of statements.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, peek};
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};

use super::ast::{BinaryOp, Expr, ExprKind, Name, Stmt, StmtKind};
use super::expression::{expression, expressions, loop_target, operand, target};
use super::parser::{Parsed, Tokens, each_line, expect, kind, require, strings, token, word};
use super::token::Kind;
use super::{foreign, function};
use crate::diagnostic::Diagnostic;
use crate::limits::BRANCHES;

/// suite = ":" (simple_line | NEWLINE block)
pub fn suite(input: Tokens) -> Parsed<Vec<Stmt>> {
    let (input, colon) = expect(":").parse(input)?;
    if input.peek().kind != Kind::Newline {
        return require("a statement", simple_line).parse(input);
    }
    let input = input.advance();
    if input.peek().kind == Kind::Indent {
        return Ok(block(input));
    }
    if input.peek().kind != Kind::Invalid {
        let error = Diagnostic::error(colon, "expected an indented block after this `:`");
        input.report(error.help("for a block that does nothing, write `pass`"));
    }
    Ok((input, vec![]))
}

/// block = INDENT statement+ DEDENT
fn block(input: Tokens) -> (Tokens, Vec<Stmt>) {
    let (input, lines) = each_line(input.advance(), "a statement", statement, check_block);
    (input.advance(), lines.into_iter().flatten().collect())
}

/// Reports the errors in a block whose header could not be parsed.
pub fn check_block(input: Tokens) -> Tokens {
    block(input).0
}

/// statement = if_statement | for_statement | while_statement | inner_helper | simple_line
fn statement(input: Tokens) -> Parsed<Vec<Stmt>> {
    let compound = alt((if_statement, for_statement, while_statement, inner_helper));
    alt((compound.map(|one| vec![one]), simple_line)).parse(input)
}

/// inner_helper = helper
fn inner_helper(input: Tokens) -> Parsed<Stmt> {
    let (input, helper) = function::helper(input)?;
    let Name { text, span } = helper.name.clone();
    let value = Expr { kind: ExprKind::Function(Box::new(helper)), span };
    Ok((
        input,
        Stmt { kind: StmtKind::Assign { targets: vec![Expr { kind: ExprKind::Name(text), span }], value }, span },
    ))
}

/// if_statement = "if" condition suite ("elif" condition suite)* ["else" suite]
fn if_statement(start: Tokens) -> Parsed<Stmt> {
    let branch = |keyword| {
        move |start| {
            let (input, condition) = preceded(word(keyword), condition).parse(start)?;
            let (rest, then) = suite(input)?;
            Ok((rest, (input.since(start), condition, then)))
        }
    };
    let (input, (first, mut others)) = (branch("if"), many0(branch("elif"))).parse(start)?;
    let (input, otherwise) = opt(preceded(word("else"), suite)).parse(input)?;
    if let Some((span, ..)) = others.get(BRANCHES - 1) {
        input.report(Diagnostic::error(*span, format!("this `if` is past the limit of {BRANCHES} branches")));
        others.clear();
    }
    let join = |otherwise, (span, condition, then)| Stmt { kind: StmtKind::If { condition, then, otherwise }, span };
    let otherwise = others.into_iter().rfold(otherwise.unwrap_or_default(), |rest, branch| vec![join(rest, branch)]);
    Ok((input, join(otherwise, first)))
}

/// for_statement = loop_target expressions loop_body
fn for_statement(start: Tokens) -> Parsed<Stmt> {
    let (input, (target, iterable)) = (loop_target, operand(expressions)).parse(start)?;
    let (rest, (body, otherwise)) = loop_body(input)?;
    Ok((rest, Stmt { kind: StmtKind::For { target, iterable, body, otherwise }, span: input.since(start) }))
}

/// while_statement = "while" condition loop_body
fn while_statement(start: Tokens) -> Parsed<Stmt> {
    let (input, condition) = preceded(word("while"), condition).parse(start)?;
    let (rest, (body, otherwise)) = loop_body(input)?;
    Ok((rest, Stmt { kind: StmtKind::While { condition, body, otherwise }, span: input.since(start) }))
}

/// loop_body = suite ["else" suite]
fn loop_body(input: Tokens) -> Parsed<(Vec<Stmt>, Vec<Stmt>)> {
    (suite, opt(preceded(word("else"), suite)).map(Option::unwrap_or_default)).parse(input)
}

/// condition = expression
fn condition(input: Tokens) -> Parsed<Expr> {
    let (input, condition) = require("a condition", expression).parse(input.without_terms())?;
    if input.peek().is("=") {
        return input.refuse(
            Diagnostic::error(input.peek().span, "a condition cannot assign").help("compare with `==`").fix("=="),
        );
    }
    Ok((input, condition))
}

/// simple_line = simple (";" simple)* [";"] NEWLINE
fn simple_line(input: Tokens) -> Parsed<Vec<Stmt>> {
    terminated(separated_list1(word(";"), simple), line_end).parse(input)
}

/// line_end = [";"] NEWLINE
pub fn line_end(input: Tokens) -> Parsed<()> {
    (opt(word(";")), require("the end of the line", kind(Kind::Newline))).map(|_| ()).parse(input)
}

/// lone_string = strings &(";" | NEWLINE)
pub fn lone_string(start: Tokens) -> Parsed<String> {
    terminated(strings, peek(token(|token| (token.is(";") || token.kind == Kind::Newline).then_some(())))).parse(start)
}

/// simple = "return" [expressions] | "break" | "continue" | "pass" | lone_string | assertion | raise | assignment
fn simple(start: Tokens) -> Parsed<Stmt> {
    if let Some(error) = foreign::statement(start) {
        return start.refuse(error);
    }
    let (input, kind) = alt((
        preceded(word("return"), opt(expressions)).map(StmtKind::Return),
        word("break").map(|_| StmtKind::Break),
        word("continue").map(|_| StmtKind::Continue),
        word("pass").map(|_| StmtKind::Pass),
        lone_string.map(|_| StmtKind::Pass),
        assertion,
        raise,
        assignment,
    ))
    .parse(start.without_terms())?;
    Ok((input, Stmt { kind, span: input.since(start) }))
}

/// assertion = "assert" condition ["," strings]
fn assertion(start: Tokens) -> Parsed<StmtKind> {
    let (input, _) = word("assert").parse(start)?;
    if let Some(error) = bracketed_message(input) {
        return input.refuse(error);
    }
    let bracketed = preceded(word("("), terminated(strings, expect(")")));
    let message = opt(preceded(word(","), require("a message in quotes", alt((strings, bracketed)))));
    (condition, message).map(|(condition, message)| StmtKind::Assert { condition, message }).parse(input)
}

/// raise = "raise" NAME ("." NAME)* ["(" [expression] ")"]
fn raise(start: Tokens) -> Parsed<StmtKind> {
    let (input, raised) = preceded(word("raise"), require("an exception", expression)).parse(start)?;
    let (class, message) = match raised.kind {
        ExprKind::Call { callee, mut arguments, keywords } if arguments.len() <= 1 && keywords.is_empty() => {
            (*callee, arguments.pop())
        }
        _ => (raised, None),
    };
    match class.kind {
        ExprKind::Name(text) | ExprKind::Attribute(_, Name { text, .. }) => {
            Ok((input, StmtKind::Raise { exception: Name { text, span: class.span }, message }))
        }
        _ => input.refuse(
            Diagnostic::error(class.span, "this cannot be raised").help("write `raise ValueError(\"message\")`"),
        ),
    }
}

/// Recognises `assert (condition, "message")`, which in Python is a tuple and never fails.
fn bracketed_message(input: Tokens) -> Option<Diagnostic> {
    let mut line = input.rest().iter().take_while(|token| token.kind != Kind::Newline && !token.is(";"));
    let [comma, message, close] = [line.next()?, line.next()?, line.next()?];
    let [comma, message, close] = line.fold([comma, message, close], |[_, b, c], next| [b, c, next]);
    let error = || Diagnostic::error(input.peek().span.to(close.span), "`assert` takes no parentheses");
    (input.peek().is("(") && comma.is(",") && message.kind == Kind::String && close.is(")"))
        .then(|| error().help("write `assert condition, \"message\"`"))
}

/// assignment = expressions ([annotation] ("=" expressions)* | augmenting expressions)
fn assignment(input: Tokens) -> Parsed<StmtKind> {
    let (mut input, mut value) = expressions(input)?;
    if let (rest, Some(())) = opt(function::annotation).parse(input)? {
        (input, value) = target(rest, value)?;
        if !input.peek().is("=") {
            return Ok((input, StmtKind::Pass));
        }
    }
    if let (rest, Some(op)) = opt(augmenting).parse(input)? {
        let (_, target) = target(input, value)?;
        if let ExprKind::Tuple(_) = target.kind {
            return input.refuse(Diagnostic::error(target.span, "several targets cannot be updated at once"));
        }
        let (rest, value) = operand(expressions).parse(rest.without_terms())?;
        return Ok((rest, StmtKind::Augment { target, op, value }));
    }
    let mut targets = vec![];
    while input.peek().is("=") {
        targets.push(target(input, value)?.1);
        (input, value) = operand(expressions).parse(input.advance().without_terms())?;
    }
    Ok((input, if targets.is_empty() { StmtKind::Expr(value) } else { StmtKind::Assign { targets, value } }))
}

/// augmenting = "+=" | "-=" | "*=" | "/=" | "//=" | "%=" | "**=" | "@=" | "&=" | "|=" | "^=" | "<<=" | ">>="
fn augmenting(input: Tokens) -> Parsed<BinaryOp> {
    use BinaryOp::*;
    let all =
        [Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power, MatMul, And, Or, Xor, ShiftLeft, ShiftRight];
    token(|token| all.into_iter().find(|op| token.text.strip_suffix('=') == Some(op.symbol()))).parse(input)
}
