//! Shows where in its source a kernel failed.

use std::path::Path;
use std::time::SystemTime;

use kernelc::{Diagnostic, Sources, Span};

use super::progress;
use crate::console::{self, Failure};
use crate::source;

/// Reports a fault with its line, if the source is at hand and no newer than what was compiled.
pub fn underline(error: &kernelrt::Error, compiled_at: SystemTime) -> Option<Failure> {
    let kernelrt::Location { file, line, column } = error.location()?;
    let path = Path::new(file);
    path.metadata().ok().filter(|about| about.is_file() && about.modified().is_ok_and(|at| at <= compiled_at))?;
    let text = String::from_utf8(source::read_bounded(path).ok()?).ok()?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);

    let mut lines = text.split_inclusive('\n');
    let line_start: usize = lines.by_ref().take((line as usize).checked_sub(1)?).map(str::len).sum();
    let line = lines.next()?;
    let (at, _) = line.char_indices().nth((column as usize).checked_sub(1)?)?;
    let (start, length) = ((line_start + at) as u32, operand_length(&line[at..]) as u32);

    let mut sources = Sources::default();
    let span = Span { file: sources.add(file.into(), text.into()), start, end: start + length };
    progress::erase();
    Some(console::refuse(&sources, &[Diagnostic::error(span, error.message())]))
}

/// A table knows only where a fault starts. This takes the name there and any brackets after it, or one character.
fn operand_length(rest: &str) -> usize {
    let mut depth = 0usize;
    let end = rest.find(|c: char| {
        let inside = depth > 0 || matches!(c, '(' | '[' | '.') || unicode_ident::is_xid_continue(c);
        depth = (depth + usize::from(matches!(c, '(' | '['))).saturating_sub(usize::from(matches!(c, ')' | ']')));
        !inside || matches!(c, '\r' | '\n')
    });
    end.unwrap_or(rest.len()).max(rest.chars().next().map_or(0, char::len_utf8))
}
