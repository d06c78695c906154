//! The top level of a file, by its tokens, so that it has also what does not parse.

use super::Role;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::{self, Kind, Token};

pub struct Item {
    /// From its first token to its last.
    pub span: Span,
    /// What it defines, unless it is an import or no item at all.
    pub name: Option<(Span, Role)>,
    /// Its first logical line, without a decorator or a last colon.
    pub(super) header: Span,
    pub(super) doc: String,
    /// Whether it has an error of syntax or of an import.
    pub(super) is_broken: bool,
}

pub fn items(tokens: &[Token], errors: &[Diagnostic]) -> Vec<Item> {
    let (mut items, mut rest) = (Vec::new(), tokens);
    while rest[0].kind != Kind::End {
        let mut decorators = 0;
        while rest[decorators].is("@") {
            decorators += line(&rest[decorators..]).len();
        }
        let (all, after) = rest.split_at(decorators + statement(&rest[decorators..]).len());
        let reach = Span { end: after[0].span.start + u32::from(after[0].kind == Kind::End), ..all[0].span };
        let is_broken = errors.iter().any(|error| reach.contains(Span { end: error.span.start + 1, ..error.span }));
        let own = &all[decorators..];
        items.extend(extent(all).map(|span| {
            let header = line(own);
            let doc = own.get(header.len() + 1).and_then(syntax::documentation).unwrap_or_default();
            let header = if let [header @ .., colon, _] = header
                && colon.is(":")
            {
                header
            } else {
                header
            };
            Item { span, name: name(own), header: extent(header).unwrap_or(span), doc, is_broken }
        }));
        rest = after;
    }
    items
}

/// The rest of the logical line and its block, and then any space up to the next statement.
pub fn reach(tokens: &[Token], from: Span) -> Span {
    let rest = &tokens[tokens.partition_point(|token| token.span.start < from.start)..];
    let rest = &rest[rest.iter().take_while(|token| matches!(token.kind, Kind::Indent | Kind::Dedent)).count()..];
    Span { end: statement(rest).last().map_or(from.end, |last| last.span.end), ..from }
}

fn line<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[..tokens.iter().position(|token| token.kind == Kind::Newline).map_or(0, |end| end + 1)]
}

/// The first line, and the block below it.
fn statement<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let last = tokens.windows(2).position(|pair| {
        depth += i32::from(pair[0].kind == Kind::Indent) - i32::from(pair[0].kind == Kind::Dedent);
        depth == 0 && matches!(pair[0].kind, Kind::Newline | Kind::Dedent) && pair[1].kind != Kind::Indent
    });
    &tokens[..last.map_or(0, |last| last + 1)]
}

fn extent(tokens: &[Token]) -> Option<Span> {
    let mut written = tokens.iter().filter(|token| !token.text.is_empty()).map(|token| token.span);
    written.next().map(|first| first.to(written.next_back().unwrap_or(first)))
}

fn name(tokens: &[Token]) -> Option<(Span, Role)> {
    let [first, second, ..] = tokens else { return None };
    match (first.text, second.kind) {
        ("kernel", Kind::Name) => Some((second.span, Role::Kernel)),
        ("def" | "class", Kind::Name) => Some((second.span, Role::Helper)),
        _ => (first.kind == Kind::Name && (second.is("=") || second.is(":"))).then_some((first.span, Role::Constant)),
    }
}
