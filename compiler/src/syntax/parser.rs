//! What the grammar is built from: tokens as nom's input, errors, limits and recovery.
//!
//! A rule that does not start at the next token gives [`Stop::Miss`], so that another can be tried. Once it has taken
//! a token it never goes back: whatever must follow is wrapped in [`require`], and parsing takes linear time.

use std::cell::RefCell;
use std::iter::Enumerate;
use std::slice::Iter;

use nom::combinator::opt;
use nom::error::{ErrorKind, ParseError};
use nom::multi::many1;
use nom::{IResult, Input, Needed, Parser};
use unicode_normalization::UnicodeNormalization;

use super::ast::Name;
use super::token::{Kind, Token};
use super::{foreign, literal};
use crate::diagnostic::{Diagnostic, MOST_ERRORS};
use crate::limits::{NESTING, TERMS};
use crate::source::Span;

pub type Parsed<'a, T> = IResult<Tokens<'a>, T, Stop<'a>>;

/// A parser of tokens that gives a `T`.
pub trait Rule<'a, T>: Parser<Tokens<'a>, Output = T, Error = Stop<'a>> {}
impl<'a, T, P: Parser<Tokens<'a>, Output = T, Error = Stop<'a>>> Rule<'a, T> for P {}

pub enum Stop<'a> {
    Miss,
    /// An error has been reported, and recovery starts here.
    Reported(Tokens<'a>),
}

/// The parsing of one file.
pub struct Session<'a> {
    tokens: &'a [Token<'a>],
    errors: RefCell<Vec<Diagnostic>>,
}

/// A position in the tokens.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    session: &'a Session<'a>,
    rest: &'a [Token<'a>],
    nesting: usize,
    terms: usize,
}

impl<'a> Session<'a> {
    pub fn new(tokens: &'a [Token<'a>], errors: Vec<Diagnostic>) -> Self {
        Session { tokens, errors: RefCell::new(errors) }
    }

    pub fn start(&'a self) -> Tokens<'a> {
        Tokens { session: self, rest: self.tokens, nesting: 0, terms: 0 }
    }

    pub fn take_errors(&self) -> Vec<Diagnostic> {
        self.errors.take()
    }
}

impl<'a> Tokens<'a> {
    /// The tokens that remain. There is always one, since no rule takes `End`.
    pub fn rest(self) -> &'a [Token<'a>] {
        self.rest
    }

    pub fn peek(self) -> &'a Token<'a> {
        &self.rest[0]
    }

    pub fn second(self) -> &'a Token<'a> {
        self.rest.get(1).unwrap_or(self.peek())
    }

    /// The tokens already taken.
    pub fn taken(self) -> &'a [Token<'a>] {
        &self.session.tokens[..self.session.tokens.len() - self.rest.len()]
    }

    pub fn advance(self) -> Self {
        self.take_from(1)
    }

    /// The span of what was taken since `start`.
    pub fn since(self, start: Tokens) -> Span {
        start.peek().span.to(self.taken().last().expect("a token was taken").span)
    }

    /// Records an error that leaves the parser in step with the text.
    pub fn report(self, error: Diagnostic) {
        let mut errors = self.session.errors.borrow_mut();
        if errors.len() < MOST_ERRORS {
            errors.push(error);
        }
    }

    /// Records an error and gives up on the line.
    pub fn refuse<T>(self, error: Diagnostic) -> Parsed<'a, T> {
        self.report(error);
        Err(nom::Err::Failure(Stop::Reported(self)))
    }

    /// Refuses the next token, where `wanted` should have stood.
    pub fn unexpected<T>(self, wanted: &str) -> Parsed<'a, T> {
        let found = self.peek();
        if found.kind == Kind::Invalid {
            return Err(nom::Err::Failure(Stop::Reported(self)));
        }
        let mut plain = Diagnostic::error(found.span, format!("expected {wanted}, found {}", found.describe()));
        if let ("`:`", Kind::Newline, Some(last)) = (wanted, found.kind, self.taken().last()) {
            plain = plain.fix_at(Span { start: last.span.end, ..last.span }, ":");
        }
        self.refuse(foreign::explain(self).unwrap_or(plain))
    }

    /// Starts counting the terms of a new expression.
    pub fn without_terms(self) -> Self {
        Tokens { terms: 0, ..self }
    }

    /// Counts the token just taken as a term.
    pub fn count_term(self) -> Parsed<'a, ()> {
        if self.terms == TERMS {
            let span = self.taken().last().expect("a token was taken").span;
            let error = Diagnostic::error(span, format!("this expression is past the limit of {TERMS} terms"));
            return self.refuse(error.help("split it over several statements"));
        }
        Ok((Tokens { terms: self.terms + 1, ..self }, ()))
    }
}

pub fn miss<'a, T>() -> Parsed<'a, T> {
    Err(nom::Err::Error(Stop::Miss))
}

/// A token for which `read` gives a value.
pub fn token<'a, T>(read: impl Fn(&'a Token<'a>) -> Option<T>) -> impl Rule<'a, T> {
    move |input: Tokens<'a>| read(input.peek()).map_or_else(miss, |value| Ok((input.advance(), value)))
}

/// The given symbol or word.
pub fn word<'a>(text: &'static str) -> impl Rule<'a, Span> {
    token(move |token| token.is(text).then_some(token.span))
}

pub fn kind<'a>(kind: Kind) -> impl Rule<'a, &'a Token<'a>> {
    token(move |token| (token.kind == kind).then_some(token))
}

/// Names are compared in this form, as Python's are.
pub fn normalised(name: &str) -> String {
    if name.is_ascii() { name.to_string() } else { name.nfkc().collect() }
}

pub fn name(input: Tokens) -> Parsed<Name> {
    kind(Kind::Name).map(|token| Name { text: normalised(token.text), span: token.span }).parse(input)
}

/// strings = STRING+
pub fn strings(input: Tokens) -> Parsed<String> {
    let (input, pieces) = many1(kind(Kind::String)).parse(input)?;
    match pieces.into_iter().map(literal::string).collect() {
        Ok(text) => Ok((input, text)),
        Err(error) => input.refuse(*error),
    }
}

/// Makes a miss an error that says what was `wanted`.
pub fn require<'a, T>(wanted: &'static str, mut rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    move |input: Tokens<'a>| match rule.parse(input) {
        Err(nom::Err::Error(_)) => input.unexpected(wanted),
        parsed => parsed,
    }
}

/// The given symbol or word, which must be there.
pub fn expect<'a>(text: &'static str) -> impl Rule<'a, Span> {
    move |input: Tokens<'a>| word(text).parse(input).or_else(|_| input.unexpected(&format!("`{text}`")))
}

/// `[rule ("," rule)* [","]] closer`
pub fn list_until<'a, T>(closer: &'static str, wanted: &'static str, rule: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    let mut rule = require(wanted, rule);
    move |mut input: Tokens<'a>| {
        let mut items = vec![];
        while !input.peek().is(closer) {
            let (rest, item) = rule.parse(input)?;
            items.push(item);
            (input, _) = if rest.peek().is(closer) { (rest, None) } else { comma_before(closer, rest)? };
        }
        Ok((input.advance(), items))
    }
}

/// The comma that must follow an item of a list, unless `closer` does.
pub fn comma_before<'a>(closer: &'static str, input: Tokens<'a>) -> Parsed<'a, Option<Span>> {
    match opt(word(",")).parse(input)? {
        (_, None) if !input.peek().is(closer) => input.unexpected(&format!("`,` or `{closer}`")),
        parsed => Ok(parsed),
    }
}

/// Counts the terms of `rule` from `start`, and not on from those of the items before it.
pub fn beside<'a, T>(start: Tokens<'a>, mut rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    move |input: Tokens<'a>| {
        let (rest, value) = rule.parse(Tokens { terms: start.terms, ..input })?;
        Ok((Tokens { terms: rest.terms.max(input.terms), ..rest }, value))
    }
}

/// Counts a level of nesting around `rule`. Every cycle in the grammar of expressions passes through here.
pub fn nested<'a, T>(mut rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    move |input: Tokens<'a>| {
        if input.nesting == NESTING {
            let message = format!("this expression is nested past the limit of {NESTING}");
            return input.refuse(Diagnostic::error(input.peek().span, message).help("give parts of it names"));
        }
        let (rest, value) = rule.parse(Tokens { nesting: input.nesting + 1, ..input })?;
        Ok((Tokens { nesting: input.nesting, ..rest }, value))
    }
}

/// Runs `rule` on each line of a block or a file. After an error, `check_block` is given the lines indented below.
pub fn each_line<'a, T>(
    mut input: Tokens<'a>,
    wanted: &'static str,
    rule: impl Rule<'a, T>,
    check_block: fn(Tokens<'a>) -> Tokens<'a>,
) -> (Tokens<'a>, Vec<T>) {
    let mut rule = require(wanted, rule);
    let mut parsed = vec![];
    while !matches!(input.peek().kind, Kind::Dedent | Kind::End) {
        let start = input.without_terms();
        input = match rule.parse(start) {
            Ok((rest, value)) => {
                parsed.push(value);
                rest
            }
            Err(nom::Err::Failure(Stop::Reported(at))) => {
                // What is inside these would only repeat the error.
                let opaque = start.peek().is("class") || start.peek().is("match");
                recover(Tokens { nesting: 0, ..at }, if opaque { skip_block } else { check_block })
            }
            Err(_) => unreachable!("a required rule reports its errors"),
        };
    }
    (input, parsed)
}

/// Skips the rest of a statement: its line, its block, and the clauses that continue it.
fn recover<'a>(mut input: Tokens<'a>, block: fn(Tokens<'a>) -> Tokens<'a>) -> Tokens<'a> {
    loop {
        if input.peek().kind != Kind::Indent {
            input = input.take_from(input.position(|token| token.kind == Kind::Newline).expect("lines end") + 1);
        }
        if input.peek().kind == Kind::Indent {
            input = block(input);
        }
        if !["elif", "else", "except", "finally"].contains(&input.peek().text) {
            return input;
        }
    }
}

/// Skips from an `Indent` past its `Dedent`.
pub fn skip_block(input: Tokens) -> Tokens {
    let mut depth = 0;
    let last = input.rest.iter().position(|token| {
        depth += i32::from(token.kind == Kind::Indent) - i32::from(token.kind == Kind::Dedent);
        depth == 0
    });
    input.take_from(last.expect("blocks end") + 1)
}

impl<'a> ParseError<Tokens<'a>> for Stop<'a> {
    fn from_error_kind(_: Tokens<'a>, _: ErrorKind) -> Self {
        Stop::Miss
    }

    fn append(_: Tokens<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> Input for Tokens<'a> {
    type Item = &'a Token<'a>;
    type Iter = Iter<'a, Token<'a>>;
    type IterIndices = Enumerate<Self::Iter>;

    fn input_len(&self) -> usize {
        self.rest.len()
    }

    fn take(&self, index: usize) -> Self {
        Tokens { rest: &self.rest[..index], ..*self }
    }

    fn take_from(&self, index: usize) -> Self {
        Tokens { rest: &self.rest[index..], ..*self }
    }

    fn take_split(&self, index: usize) -> (Self, Self) {
        (self.take_from(index), self.take(index))
    }

    fn position<P: Fn(Self::Item) -> bool>(&self, predicate: P) -> Option<usize> {
        self.rest.iter().position(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.rest.iter()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.rest.iter().enumerate()
    }

    fn slice_index(&self, count: usize) -> Result<usize, Needed> {
        if count <= self.rest.len() { Ok(count) } else { Err(Needed::new(count - self.rest.len())) }
    }
}
