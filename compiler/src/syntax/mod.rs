//! Text to syntax trees.
//!
//! The lexer turns indentation into tokens, and nom parses the tokens. Each parser is named for its grammar rule,
//! which stands above it.

pub mod ast;
mod datashape;
mod dump;
mod expression;
mod foreign;
mod function;
mod import;
mod item;
mod lexer;
mod literal;
mod parser;
mod statement;
#[cfg(test)]
mod tests;
mod token;

pub use dump::dump;
pub use parser::normalised;
pub use token::{Kind, Token};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources};

/// The tokens of a text, with those of the lines that have errors. Comments lie in the gaps between them.
pub fn tokens(file: FileId, text: &str) -> Vec<Token<'_>> {
    lexer::lex(file, text).0.into_iter().filter(|token| token.kind != Kind::Invalid).collect()
}

/// What a token says as a docstring, if it is a string.
pub fn documentation(token: &Token) -> Option<String> {
    let text = (token.kind == Kind::String).then(|| literal::string(token))?.ok()?;
    Some(literal::clean_docstring(&text))
}

/// Parses one file, or gives its errors in source order.
pub fn parse(sources: &Sources, file: FileId) -> Result<ast::Module, Vec<Diagnostic>> {
    let (module, errors) = parse_partly(sources, file);
    if errors.is_empty() { Ok(module) } else { Err(errors) }
}

/// The tree of all that has no error, and the errors of the rest. A header's error takes its block with it.
pub fn parse_partly(sources: &Sources, file: FileId) -> (ast::Module, Vec<Diagnostic>) {
    let (tokens, errors) = lexer::lex(file, &sources.file(file).text);
    let tokens = lexer::without_invalid_lines(tokens);
    let session = parser::Session::new(&tokens, errors);
    let module = item::module(session.start());
    let mut errors = session.take_errors();
    errors.sort_by_key(|error| error.span);
    (module, errors)
}
