//! Errors and warnings about a program.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use unicode_ident::is_xid_continue;

use crate::source::{FileId, Sources, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Other places that explain it.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// What to write instead.
    pub help: Option<String>,
    /// An edit that does what the help says.
    pub(crate) fix: Option<Box<Fix>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fix {
    span: Span,
    change: Change,
}

#[derive(Clone, Debug, PartialEq)]
enum Change {
    Replace(String),
    /// The first takes the place of the last word like the second that the line has up to the span's end.
    Respell(String, String),
    Cast(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// A stage stops after this many errors: the file is probably not a program at all.
pub(crate) const MOST_ERRORS: usize = 50;

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Diagnostic { severity: Severity::Error, message, span, labels: vec![], notes: vec![], help: None, fix: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        (self.help, self.fix) = (Some(text.into()), None);
        self
    }

    /// Offers this text in the place of what is marked. Like the other fixes, it comes after the help.
    pub(crate) fn fix(self, text: &str) -> Self {
        let span = self.span;
        self.fix_at(span, text)
    }

    pub(crate) fn fix_at(self, span: Span, text: &str) -> Self {
        Diagnostic { fix: Some(Box::new(Fix { span, change: Change::Replace(text.into()) })), ..self }
    }

    /// Offers a cast, once [`Diagnostic::place_cast`] has said of what.
    pub(crate) fn fix_by_cast(self, dtype: &str) -> Self {
        Diagnostic { fix: Some(Box::new(Fix { span: Span::default(), change: Change::Cast(dtype.into()) })), ..self }
    }

    pub(crate) fn place_cast(&mut self, value: Span) {
        if let Some(Fix { span, change: Change::Cast(_) }) = self.fix.as_deref_mut() {
            *span = value;
        }
    }

    /// The place that its fix replaces, and the new text.
    pub fn edit(&self, sources: &Sources) -> Option<(Span, String)> {
        let Fix { span, change } = self.fix.as_deref().filter(|fix| fix.span.file == self.span.file)?;
        match change {
            Change::Replace(text) => Some((*span, text.clone())),
            Change::Cast(dtype) => {
                (span.start < span.end).then(|| (*span, format!("{dtype}({})", sources.text(*span))))
            }
            Change::Respell(new, old) => {
                let text = &sources.file(span.file).text;
                let is_word = |&at: &usize| {
                    !text[..at].ends_with(is_xid_continue) && !text[at + old.len()..].starts_with(is_xid_continue)
                };
                let line = text[..span.start as usize].rfind('\n').unwrap_or(0);
                let start = text[line..span.end as usize].rmatch_indices(old).map(|(at, _)| line + at).find(is_word)?;
                Some((Span { start: start as u32, end: (start + old.len()) as u32, ..*span }, new.clone()))
            }
        }
    }

    pub(crate) fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let labels = self.labels.iter_mut().map(|(span, _)| span);
        labels.chain(self.fix.iter_mut().map(|fix| &mut fix.span)).chain([&mut self.span])
    }

    /// Suggests the candidate that `name` is most likely a misspelling of, if any is close.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let distance = |candidate: &str| strsim::osa_distance(&name.to_lowercase(), &candidate.to_lowercase());
        let allowed = (name.chars().count() + 1) / 3;
        let nearest = candidates.into_iter().map(|candidate| (distance(candidate), candidate)).min();
        match nearest {
            Some((distance, candidate)) if distance <= allowed => {
                let fix = Fix { span: self.span, change: Change::Respell(candidate.into(), name.into()) };
                Diagnostic { fix: Some(Box::new(fix)), ..self.help(format!("did you mean `{candidate}`?")) }
            }
            _ => self,
        }
    }

    /// The message, then `FILE:LINE:COLUMN` and the source line underlined, as rustc prints them. It ends with a newline.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let labels = self.labels.iter().map(|(span, text)| (sources.original(*span), text.clone())).collect();
        Diagnostic { span: sources.original(self.span), labels, ..self.clone() }.render_in_place(sources, colour)
    }

    fn render_in_place(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut report = Group::with_title(level.primary_title(printable(&self.message)));
        let mut files = vec![self.span.file];
        for (span, _) in &self.labels {
            if !files.contains(&span.file) {
                files.push(span.file);
            }
        }
        for id in files {
            let file = sources.file(id);
            report = match file.text.is_empty() {
                true => report.element(Origin::path(printable(&file.name))),
                false => report.element(self.snippet(sources, id)),
            };
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(printable(note)));
        let help = self.help.iter().map(|help| Level::HELP.message(printable(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[report.elements(notes.chain(help))]) + "\n"
    }

    /// The lines of one file that this diagnostic marks. A span of several lines is marked on its first.
    fn snippet(&self, sources: &Sources, id: FileId) -> Snippet<'static, Annotation<'static>> {
        let file = sources.file(id);
        let labels = self.labels.iter().map(|(span, text)| (*span, Some(printable(text))));
        let marks: Vec<_> = [(self.span, None)].into_iter().chain(labels).filter(|(span, _)| span.file == id).collect();
        let line_end = |at: usize| file.text[at..].find('\n').map_or(file.text.len(), |length| at + length);
        let spans = || marks.iter().map(|(span, _)| *span);
        let (first, last) = spans().min().zip(spans().max()).expect("the file has a mark");
        let start = file.text[..first.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
        // The renderer makes ASCII's controls visible. These others get a stand-in of the same length in bytes.
        let text =
            file.text[start..line_end(last.start as usize)].replace(|c| ('\u{80}'..'\u{a0}').contains(&c), "¿") + "\n";
        let annotations = marks.iter().map(|(span, label)| {
            let kind = if label.is_none() { AnnotationKind::Primary } else { AnnotationKind::Context };
            let end = line_end(span.start as usize).min(span.end as usize).max(span.start as usize);
            kind.span(span.start as usize - start..end - start).label(label.clone())
        });
        let line = sources.position(first).0 as usize;
        Snippet::source(text).path(printable(&file.name)).line_start(line).annotations(annotations)
    }
}

/// Text that is safe for a terminal and of a readable length, although it may quote the program.
fn printable(text: &str) -> String {
    const LONGEST: usize = 1000;
    let visible = |c: char| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c };
    let shown: String = text.chars().take(LONGEST).map(visible).collect();
    if text.chars().nth(LONGEST).is_some() { shown + "..." } else { shown }
}
