//! The grammar of expressions, from the loosest binding to the tightest.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::{many0, many1, separated_list1};
use nom::sequence::{preceded, terminated};

use super::ast::{BinaryOp, Clause, CompareOp, Expr, ExprKind, LogicalOp, Name, Relation, UnaryOp};
use super::parser::{
    Parsed, Rule, Tokens, beside, comma_before, expect, list_until, miss, name, nested, require, strings, token, word,
};
use super::token::Kind;
use super::{function, literal};
use crate::diagnostic::Diagnostic;

/// expressions = starred ("," starred)* [","]
pub fn expressions(start: Tokens) -> Parsed<Expr> {
    let (input, first) = starred(start)?;
    if !input.peek().is(",") {
        return Ok((input, first));
    }
    let (input, others) = terminated(many0(preceded(word(","), starred)), opt(word(","))).parse(input)?;
    node(start, input, ExprKind::Tuple([first].into_iter().chain(others).collect()))
}

/// starred = "*" bit_or | expression
fn starred(start: Tokens) -> Parsed<Expr> {
    if !start.peek().is("*") {
        return expression(start);
    }
    let (input, items) = operand(bit_or).parse(start.advance())?;
    node(start, input, ExprKind::Starred(Box::new(items)))
}

/// expression = lambda | (disjunction "if" disjunction "else")* disjunction
pub fn expression(mut start: Tokens) -> Parsed<Expr> {
    if start.peek().is("lambda") {
        return nested(function::lambda).parse(start);
    }
    let mut branches = vec![];
    let (mut input, mut value) = disjunction(start)?;
    while input.peek().is("if") {
        let (rest, condition) = terminated(operand(disjunction), expect("else")).parse(input.advance())?;
        branches.push((start, Box::new(condition), Box::new(value)));
        start = rest;
        (input, value) = operand(disjunction).parse(rest)?;
    }
    for (start, condition, then) in branches.into_iter().rev() {
        (_, value) = node(start, input, ExprKind::Conditional { condition, then, otherwise: Box::new(value) })?;
    }
    Ok((input, value))
}

/// disjunction = conjunction ("or" conjunction)*
fn disjunction(input: Tokens) -> Parsed<Expr> {
    chain(input, conjunction, |text| (text == "or").then_some(LogicalOp::Or), ExprKind::Logical)
}

/// conjunction = negation ("and" negation)*
fn conjunction(input: Tokens) -> Parsed<Expr> {
    chain(input, negation, |text| (text == "and").then_some(LogicalOp::And), ExprKind::Logical)
}

/// negation = "not" negation | comparison
fn negation(start: Tokens) -> Parsed<Expr> {
    if !start.peek().is("not") {
        return comparison(start);
    }
    let (input, value) = nested(operand(negation)).parse(start.advance())?;
    node(start, input, ExprKind::Unary(UnaryOp::Not, Box::new(value)))
}

/// relation = "<" | "<=" | "==" | "!=" | ">" | ">=" | "is" ["not"] | ["not"] "in"
fn relation(input: Tokens) -> Parsed<Relation> {
    use CompareOp::*;
    let all = [Less, LessEqual, Equal, NotEqual, Greater, GreaterEqual];
    alt((
        token(|token| all.into_iter().find(|op| token.is(op.symbol()))).map(Relation::Compare),
        preceded(word("is"), opt(word("not"))).map(|not| Relation::Is { negated: not.is_some() }),
        terminated(opt(word("not")), word("in")).map(|not| Relation::In { negated: not.is_some() }),
    ))
    .parse(input)
}

/// comparison = bit_or (relation bit_or)*
fn comparison(start: Tokens) -> Parsed<Expr> {
    let (input, first) = bit_or(start)?;
    let (input, links) = many0((relation, operand(bit_or))).parse(input)?;
    if links.is_empty() { Ok((input, first)) } else { node(start, input, ExprKind::Compare(Box::new(first), links)) }
}

/// bit_or = bit_xor ("|" bit_xor)*
fn bit_or(input: Tokens) -> Parsed<Expr> {
    binary(input, bit_xor, &[BinaryOp::Or])
}

/// bit_xor = bit_and ("^" bit_and)*
fn bit_xor(input: Tokens) -> Parsed<Expr> {
    binary(input, bit_and, &[BinaryOp::Xor])
}

/// bit_and = shift ("&" shift)*
fn bit_and(input: Tokens) -> Parsed<Expr> {
    binary(input, shift, &[BinaryOp::And])
}

/// shift = sum (("<<" | ">>") sum)*
fn shift(input: Tokens) -> Parsed<Expr> {
    binary(input, sum, &[BinaryOp::ShiftLeft, BinaryOp::ShiftRight])
}

/// sum = product (("+" | "-") product)*
fn sum(input: Tokens) -> Parsed<Expr> {
    binary(input, product, &[BinaryOp::Add, BinaryOp::Subtract])
}

/// product = factor (("*" | "/" | "//" | "%" | "@") factor)*
fn product(input: Tokens) -> Parsed<Expr> {
    use BinaryOp::*;
    binary(input, factor, &[Multiply, Divide, FloorDivide, Modulo, MatMul])
}

/// factor = ("+" | "-" | "~") factor | power
fn factor(start: Tokens) -> Parsed<Expr> {
    let op = match start.peek().text {
        "+" => UnaryOp::Plus,
        "-" => UnaryOp::Minus,
        "~" => UnaryOp::Invert,
        _ => return power(start),
    };
    let (input, value) = nested(operand(factor)).parse(start.advance())?;
    node(start, input, ExprKind::Unary(op, Box::new(value)))
}

/// power = primary ["**" factor]
fn power(start: Tokens) -> Parsed<Expr> {
    let (input, base) = primary(start)?;
    if !input.peek().is("**") {
        return Ok((input, base));
    }
    let (input, exponent) = nested(operand(factor)).parse(input.advance())?;
    node(start, input, ExprKind::Binary(BinaryOp::Power, Box::new(base), Box::new(exponent)))
}

/// primary = atom ("(" arguments | "[" indices | "." NAME)*
pub fn primary(start: Tokens) -> Parsed<Expr> {
    let (mut input, mut value) = atom(start)?;
    loop {
        let (rest, kind) = match input.peek().text {
            "(" => {
                let (rest, (arguments, keywords)) = nested(arguments).parse(input.advance())?;
                (rest, ExprKind::Call { callee: Box::new(value), arguments, keywords })
            }
            "[" => {
                let (rest, indices) = nested(indices).parse(input.advance())?;
                (rest, ExprKind::Subscript(Box::new(value), indices))
            }
            "." => {
                let (rest, name) = terminated(require("a name", name), Tokens::count_term).parse(input.advance())?;
                (rest, ExprKind::Attribute(Box::new(value), name))
            }
            _ => return Ok((input, value)),
        };
        (input, value) = node(start, rest, kind)?;
    }
}

type Keywords = Vec<(Name, Expr)>;

/// arguments = [argument ("," argument)* [","]] ")"
fn arguments(input: Tokens) -> Parsed<(Vec<Expr>, Keywords)> {
    let (input, all) = list_until(")", "an argument", argument).parse(input)?;
    // An empty call is a term, so that `f()()()` is bounded like any other chain.
    let (input, ()) = if all.is_empty() { input.count_term()? } else { (input, ()) };
    let (mut positional, mut keywords) = (vec![], Keywords::new());
    for (keyword, value) in all {
        match keyword {
            Some(name) if keywords.iter().any(|(other, _)| other.text == name.text) => {
                return input.refuse(Diagnostic::error(name.span, format!("`{}` is given twice", name.text)));
            }
            Some(name) => keywords.push((name, value)),
            None if keywords.is_empty() => positional.push(value),
            None => return input.refuse(Diagnostic::error(value.span, "a positional argument follows a keyword")),
        }
    }
    Ok((input, (positional, keywords)))
}

/// argument = NAME "=" expression | starred clause*
fn argument(start: Tokens) -> Parsed<(Option<Name>, Expr)> {
    if start.peek().kind == Kind::Name && start.second().is("=") {
        return (terminated(name, word("=")).map(Some), operand(expression)).parse(start);
    }
    let (input, value) = starred(start)?;
    let (input, Some(clauses)) = opt(many1(clause)).parse(input)? else { return Ok((input, (None, value))) };
    let (input, generator) = node(start, input, ExprKind::Generator(Box::new(value), clauses))?;
    if !(input.peek().is(")") && start.taken().last().is_some_and(|token| token.is("("))) {
        let error = Diagnostic::error(generator.span, "a generator that is not the only argument needs parentheses");
        return if input.peek().is(")") || input.peek().is(",") {
            input.refuse(error)
        } else {
            input.unexpected("`)`")
        };
    }
    Ok((input, (None, generator)))
}

/// indices = index ("," index)* [","] "]"
fn indices(start: Tokens) -> Parsed<Vec<Expr>> {
    let (input, mut indices) = list_until("]", "an index", index).parse(start)?;
    // As in Python, `x[(i, j)]` is `x[i, j]`.
    if let [Expr { kind: ExprKind::Tuple(items), .. }] = &mut indices[..] {
        indices = std::mem::take(items);
    }
    if indices.is_empty() {
        let error = Diagnostic::error(input.since(start), "expected an index");
        return input.refuse(error.help("for the whole array, write `[...]`"));
    }
    Ok((input, indices))
}

/// index = expression | [expression] ":" [expression] [":" [expression]]
fn index(from: Tokens) -> Parsed<Expr> {
    let bound = || opt(expression.map(Box::new));
    let (input, start) = bound().parse(from)?;
    if !input.peek().is(":") {
        return start.map_or_else(miss, |index| Ok((input, *index)));
    }
    let (input, (stop, step)) = (bound(), opt(preceded(word(":"), bound()))).parse(input.advance())?;
    let (input, ()) = if start.is_none() && stop.is_none() { input.count_term()? } else { (input, ()) };
    node(from, input, ExprKind::Slice { start, stop, step: step.flatten() })
}

/// atom = NAME | NUMBER | strings | "True" | "False" | "None" | "..." | "(" group | "[" list
fn atom(start: Tokens) -> Parsed<Expr> {
    let token = start.peek();
    let kind = match (token.kind, token.text) {
        (Kind::Name, _) => ExprKind::Name(name(start)?.1.text),
        (Kind::Number, _) => match literal::number(token) {
            Ok(number) => number,
            Err(error) => return start.refuse(*error),
        },
        (Kind::String, _) => {
            let (input, text) = terminated(strings, Tokens::count_term).parse(start)?;
            return node(start, input, ExprKind::String(text));
        }
        (_, "True") => ExprKind::Bool(true),
        (_, "False") => ExprKind::Bool(false),
        (_, "None") => ExprKind::None,
        (_, "...") => ExprKind::Ellipsis,
        (_, "(") => return group(start),
        (_, "[") => return list(start),
        _ => return miss(),
    };
    node(start, start.advance().count_term()?.0, kind)
}

/// group = "(" contents ")"
fn group(start: Tokens) -> Parsed<Expr> {
    let (input, contents) = nested(|input| contents(input, ")")).parse(start.advance())?;
    match contents {
        Contents::One(inner) => Ok((input, inner)),
        Contents::Several(items) => node(start, input, ExprKind::Tuple(items)),
        Contents::Clauses(item, clauses) => node(start, input, ExprKind::Generator(Box::new(item), clauses)),
    }
}

/// list = "[" contents "]"
fn list(start: Tokens) -> Parsed<Expr> {
    let (input, contents) = nested(|input| contents(input, "]")).parse(start.advance())?;
    let kind = match contents {
        Contents::One(item) => ExprKind::List(vec![item]),
        Contents::Several(items) => ExprKind::List(items),
        Contents::Clauses(item, clauses) => ExprKind::Comprehension(Box::new(item), clauses),
    };
    node(start, input, kind)
}

enum Contents {
    One(Expr),
    Several(Vec<Expr>),
    Clauses(Expr, Vec<Clause>),
}

/// contents = [expressions] | expression clause+
fn contents<'a>(start: Tokens<'a>, closer: &'static str) -> Parsed<'a, Contents> {
    if start.peek().is(closer) {
        return Ok((start.advance().count_term()?.0, Contents::Several(vec![])));
    }
    let (input, first) = operand(starred).parse(start)?;
    if input.peek().is("for") {
        let (input, clauses) = terminated(many1(clause), expect(closer)).parse(input)?;
        return Ok((input, Contents::Clauses(first, clauses)));
    }
    let (input, Some(_)) = comma_before(closer, input)? else { return Ok((input.advance(), Contents::One(first))) };
    // A list may be a table of any length.
    let item = |input| if closer == "]" { beside(start, starred).parse(input) } else { starred(input) };
    let (input, others) = list_until(closer, "an expression", item).parse(input)?;
    Ok((input, Contents::Several([first].into_iter().chain(others).collect())))
}

/// clause = loop_target disjunction ("if" disjunction)*
fn clause(input: Tokens) -> Parsed<Clause> {
    let conditions = many0(preceded(word("if"), operand(disjunction)));
    let (input, (target, iterable, conditions)) = (loop_target, operand(disjunction), conditions).parse(input)?;
    Ok((input, Clause { target, iterable, conditions }))
}

/// loop_target = "for" bit_or ("," bit_or)* [","] "in"
pub fn loop_target(input: Tokens) -> Parsed<Expr> {
    let (start, _) = word("for").parse(input)?;
    let (input, (mut items, comma)) =
        (require("a name", separated_list1(word(","), bit_or)), opt(word(","))).parse(start)?;
    let is_one = items.len() == 1 && comma.is_none();
    let value = if is_one { items.remove(0) } else { node(start, input, ExprKind::Tuple(items))?.1 };
    target(expect("in").parse(input)?.0, value)
}

/// Checks that `value` can be assigned to, and spells a list of targets as a tuple.
pub fn target(input: Tokens, value: Expr) -> Parsed<Expr> {
    let error = |message| Diagnostic::error(value.span, message);
    match value.kind {
        ExprKind::Name(_) | ExprKind::Subscript(..) => Ok((input, value)),
        ExprKind::Tuple(items) | ExprKind::List(items) if !items.is_empty() => {
            let is_rest =
                |item: &Expr| matches!(&item.kind, ExprKind::Starred(it) if matches!(it.kind, ExprKind::Name(_)));
            let rest = items.iter().position(is_rest);
            let checked = |(n, item)| if Some(n) == rest { Ok(item) } else { Ok(target(input, item)?.1) };
            let items = items.into_iter().enumerate().map(checked).collect::<Result<_, _>>()?;
            Ok((input, Expr { kind: ExprKind::Tuple(items), span: value.span }))
        }
        ExprKind::Starred(_) => {
            input.refuse(error("only one name among several can have a `*`").help("name each item, or take a slice"))
        }
        ExprKind::Attribute(..) => input.refuse(
            error("an attribute cannot be assigned to").help("make a new value, such as `complex(re, z.imag)`"),
        ),
        _ => input.refuse(error("this cannot be assigned to").help("assign to a name, an element or a slice")),
    }
}

/// An expression that must be there.
pub fn operand<'a>(rule: impl Rule<'a, Expr>) -> impl Rule<'a, Expr> {
    require("an expression", rule)
}

fn binary<'a>(input: Tokens<'a>, tighter: fn(Tokens) -> Parsed<Expr>, operators: &[BinaryOp]) -> Parsed<'a, Expr> {
    chain(input, tighter, |text| operators.iter().copied().find(|op| op.symbol() == text), ExprKind::Binary)
}

/// `tighter (operator tighter)*`, grouped from the left.
fn chain<Op>(
    start: Tokens,
    tighter: fn(Tokens) -> Parsed<Expr>,
    operator: impl Fn(&str) -> Option<Op>,
    join: fn(Op, Box<Expr>, Box<Expr>) -> ExprKind,
) -> Parsed<Expr> {
    let (mut input, mut left) = tighter(start)?;
    while let Some(op) = operator(input.peek().text) {
        let (rest, right) = operand(tighter).parse(input.advance())?;
        (input, left) = node(start, rest, join(op, Box::new(left), Box::new(right)))?;
    }
    Ok((input, left))
}

/// The expression that reaches from `start` to `input`.
fn node<'a>(start: Tokens<'a>, input: Tokens<'a>, kind: ExprKind) -> Parsed<'a, Expr> {
    Ok((input, Expr { kind, span: input.since(start) }))
}
