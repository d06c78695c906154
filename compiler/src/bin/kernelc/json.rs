//! Messages as JSON, one on a line, for editors. `docs/cli.md` lists the keys.

use kernelc::{Diagnostic, Severity, Sources, Span};
use serde_json::{Value, json};

pub fn diagnostic(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, message, span, labels, notes, help, .. } = diagnostic;
    let label = |(span, text): &(Span, String)| json!({"message": text, "span": place(sources, *span)});
    let line = json!({
        "level": if *severity == Severity::Error { "error" } else { "warning" },
        "message": message,
        "span": place(sources, *span),
        "labels": Vec::from_iter(labels.iter().map(label)),
        "notes": notes,
        "help": help,
        "rendered": diagnostic.render(sources, false),
    });
    line.to_string()
}

/// A message that is about no place in the source.
pub fn plain(level: &str, message: &str, rendered: &str) -> String {
    let line = json!({
        "level": level, "message": message, "span": null, "labels": [], "notes": [], "help": null, "rendered": rendered,
    });
    line.to_string()
}

/// Null for a file as a whole, which has no text if it could not be read.
pub fn place(sources: &Sources, span: Span) -> Value {
    let span = sources.original(span);
    if sources.file(span.file).text.is_empty() {
        return Value::Null;
    }
    let ((line, column), end) = (sources.position(span), sources.position(Span { start: span.end, ..span }));
    let file = &sources.file(span.file).name;
    json!({"file": file, "line": line, "column": column, "end_line": end.0, "end_column": end.1})
}
