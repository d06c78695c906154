//! Text to syntax trees.
//!
//! The lexer turns indentation into tokens, and nom parses the tokens. Each parser is named for its grammar rule,
//! which stands above it.

pub mod ast;
mod datashape;
mod dump;
mod expression;
mod foreign;
mod item;
mod lexer;
mod literal;
mod parser;
mod statement;
#[cfg(test)]
mod tests;
mod token;

pub use dump::dump;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources};

/// Parses one file, or gives its errors in source order.
pub fn parse(sources: &Sources, file: FileId) -> Result<ast::Module, Vec<Diagnostic>> {
    let (tokens, errors) = lexer::lex(file, &sources.file(file).text);
    let session = parser::Session::new(&tokens, errors);
    let module = item::module(session.start());
    let mut errors = session.take_errors();
    errors.sort_by_key(|error| error.span);
    if errors.is_empty() { Ok(module) } else { Err(errors) }
}
