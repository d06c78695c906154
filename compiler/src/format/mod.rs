//! Source text in its one style, which is close to Black's.
//!
//! It works on tokens, comments and brackets, so most new syntax needs nothing here. The parser has the first and the
//! last word: a file must parse, and so must the result, to the same tree.

mod leaf;
mod literal;
mod parentheses;
mod split;
mod statement;

use std::io;
use std::path::Path;

use self::statement::{Content, Line};
use crate::diagnostic::Diagnostic;
use crate::source::{BYTE_ORDER_MARK, Sources, Span};
use crate::syntax;

/// The characters that a line's code may take. Its comment does not count.
const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// Formats what was read from `path`. The result keeps a byte order mark, and ends its lines as the first line ends.
pub fn format(sources: &mut Sources, path: &Path, bytes: io::Result<Vec<u8>>) -> Result<String, Vec<Diagnostic>> {
    let has_mark = bytes.as_ref().is_ok_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
    let file = sources.decode(path, bytes).map_err(|error| vec![*error])?;
    let tree = syntax::dump(&syntax::parse(sources, file)?);
    let text = &sources.file(file).text;
    let line_end = if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" };
    let text = text.replace("\r\n", "\n");
    let formatted = write(statement::lines(&text, &syntax::tokens(file, &text))).replace('\n', line_end);

    let mut apart = Sources::default();
    let copy = apart.add(String::new(), formatted.clone());
    let problem = match syntax::parse(&apart, copy) {
        Ok(module) if syntax::dump(&module) == tree => {
            return Ok(if has_mark { BYTE_ORDER_MARK } else { "" }.to_owned() + &formatted);
        }
        Ok(_) => "its meaning would change, which is a bug in kernelc".into(),
        Err(errors) => format!("the result would have an error: {}", errors[0].message),
    };
    Err(vec![Diagnostic::error(Span { file, start: 0, end: 0 }, "this file cannot be formatted").note(problem)])
}

fn write(mut lines: Vec<Line>) -> String {
    let written = Vec::from_iter(lines.iter().map(|line| line.blanks));
    settle_blank_lines(&mut lines);
    let mut text = String::new();
    for (line, blanks) in lines.into_iter().zip(written) {
        text += &"\n".repeat(if line.is_off { blanks } else { line.blanks });
        match (line.verbatim, line.content) {
            (Some(own), _) | (None, Content::Comment(own)) => text += &format!("{}{own}\n", INDENT.repeat(line.depth)),
            (None, Content::Code(leaves)) => split::write(&mut text, leaves, line.depth),
        }
    }
    text
}

/// Functions stand apart from the rest by two blank lines, or by one in a block. Elsewhere the author's stay, up to as many.
fn settle_blank_lines(lines: &mut [Line]) {
    // The depth of each function around here.
    let mut functions = Vec::new();
    for at in 0..lines.len() {
        let (line, previous) = (&lines[at], lines[..at].last());
        let most = if line.depth == 0 { 2 } else { 1 };
        let around = functions.len();
        functions.retain(|&depth| depth < line.depth);
        let follows_function = functions.len() < around;
        functions.extend(line.is_definition().then_some(line.depth));
        lines[at].blanks = match previous {
            None => 0,
            Some(previous) if previous.starts_with("@") || previous.depth < line.depth => 0,
            Some(_) if follows_function => most,
            Some(previous) if previous.is_import() && !line.is_import() => line.blanks.clamp(1, most),
            Some(_) => line.blanks.min(most),
        };
        let line = &lines[at];
        if line.is_definition() || line.starts_with("@") {
            // The comments right above a function belong to it.
            let is_attached = |above: usize| {
                lines[above + 1].blanks == 0 && lines[above].depth == line.depth && lines[above].leaves().is_empty()
            };
            let first = (0..at).rev().take_while(|&above| is_attached(above)).last().unwrap_or(at);
            let is_decorated =
                lines[..first].iter().rfind(|it| !it.leaves().is_empty()).is_some_and(|it| it.starts_with("@"));
            if first > 0 && lines[first - 1].depth >= line.depth && !is_decorated {
                lines[first].blanks = most;
            }
        }
    }
}
