//! A thread for what compiles whole files. It skips the states of a file that it has fallen behind.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{io, thread};

use gen_lsp_types::{self as lsp, Notification as _, PublishDiagnosticsParams, TextEdit};
use kernelc::editor::{Analysis, Hint, Reviewer};
use kernelc::{Diagnostic, Severity};
use lsp_server::{Connection, ErrorCode, Notification, Request};

use super::lines::Lines;
use super::workspace::{self, Workspace};
use super::{Answer, Refusal, guarded, respond, send, typed};

pub struct Background(mpsc::Sender<Job>);

/// A request, or else a change, with the files as they were then.
type Job = (Workspace, Option<Request>);

impl Background {
    pub fn start<'s>(scope: &'s thread::Scope<'s, '_>, connection: &'s Connection) -> io::Result<Background> {
        let (sender, jobs) = mpsc::channel();
        let work = move || {
            let mut worker = Worker { connection, reviewers: BTreeMap::new(), published: BTreeMap::new() };
            jobs.iter().for_each(|first| worker.work([first].into_iter().chain(jobs.try_iter()).collect()));
        };
        thread::Builder::new().stack_size(kernelc::STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(Background(sender))
    }

    /// Brings the diagnostics of every open file up to date.
    pub fn publish(&self, workspace: &Workspace) {
        self.0.send((workspace.clone(), None)).expect("the thread outlives its sender");
    }

    pub fn answer(&self, workspace: &Workspace, request: Request) {
        self.0.send((workspace.clone(), Some(request))).expect("the thread outlives its sender");
    }
}

struct Worker<'c> {
    connection: &'c Connection,
    reviewers: BTreeMap<PathBuf, Reviewer>,
    published: BTreeMap<PathBuf, PublishDiagnosticsParams>,
}

impl Worker<'_> {
    fn work(&mut self, jobs: Vec<Job>) {
        let (latest, _) = jobs.last().expect("a job has come");
        self.reviewers.retain(|path, _| latest.documents.contains_key(path));
        if jobs.iter().any(|(_, request)| request.is_none()) {
            self.publish(latest);
        }
        for (workspace, request) in jobs.iter().filter_map(|(workspace, request)| Some((workspace, request.as_ref()?)))
        {
            let path = workspace::path(&request.params["textDocument"]["uri"].as_str().unwrap_or_default().into());
            let [then, now] = [workspace, latest].map(|it| it.documents.get(&path).map(|document| document.version));
            respond(self.connection, request, || match request.method.as_str().into() {
                _ if then != now => Err(Refusal(ErrorCode::ContentModified, "the file has changed since".into())),
                lsp::LspRequestMethod::TextDocumentInlayHint => {
                    typed::<lsp::InlayHintRequest>(request, |it| self.hints(latest, &path, it.range).map(Some))
                }
                _ => typed::<lsp::CodeActionRequest>(request, |it| self.fixes(latest, &path, it).map(Some)),
            });
        }
    }

    fn publish(&mut self, workspace: &Workspace) {
        let connection = self.connection;
        let publish = |params: &PublishDiagnosticsParams| {
            send(connection, Notification::new(lsp::PublishDiagnosticsNotification::METHOD.into(), params));
        };
        for (_, closed) in self.published.extract_if(.., |path, _| !workspace.documents.contains_key(path)) {
            publish(&PublishDiagnosticsParams { uri: closed.uri, version: None, diagnostics: vec![] });
        }
        // The file that is being edited comes first.
        let mut documents = Vec::from_iter(&workspace.documents);
        documents
            .sort_by_key(|(path, it)| self.published.get(*path).is_some_and(|old| old.version == Some(it.version)));
        for (path, document) in documents {
            let diagnostics = match guarded(|| self.review(workspace, path)) {
                Ok(found) => found.into_iter().map(|(diagnostic, _)| diagnostic).collect(),
                Err(Refusal(_, reason)) => vec![lsp::Diagnostic { message: reason.into(), ..Default::default() }],
            };
            let params =
                PublishDiagnosticsParams { uri: document.uri.clone(), version: Some(document.version), diagnostics };
            if self.published.get(path) != Some(&params) {
                publish(&params);
                self.published.insert(path.clone(), params);
            }
        }
    }

    fn review(&mut self, workspace: &Workspace, path: &Path) -> Answer<Vec<(lsp::Diagnostic, Option<Fix>)>> {
        let analysis = workspace.analyse(path)?;
        let lines = workspace.lines(&analysis);
        let found = self.reviewers.entry(path.into()).or_default().diagnostics(&analysis);
        Ok(found.iter().map(|diagnostic| convert(workspace, &analysis, &lines, diagnostic)).collect())
    }

    /// One at the end of each line that has remarks.
    fn hints(&mut self, workspace: &Workspace, path: &Path, range: lsp::Range) -> Answer<Vec<lsp::InlayHint>> {
        let analysis = workspace.analyse(path)?;
        let lines = workspace.lines(&analysis);
        let span = analysis.span(lines.offset(range.start), lines.offset(range.end));
        let hints = self.reviewers.entry(path.into()).or_default().hints(&analysis, span);
        let line = |hint: &Hint| lines.range(hint.span).start.line;
        let of_line = |hints: &[Hint]| {
            let mut seen = BTreeSet::new();
            let texts = Vec::from_iter(hints.iter().map(|hint| &*hint.text).filter(|text| seen.insert(*text)));
            let details = Vec::from_iter(hints.iter().map(|hint| format!("{}, in {}", hint.text, hint.origin)));
            lsp::InlayHint {
                position: lines.position(lines.byte(lsp::Position::new(line(&hints[0]), u32::MAX))),
                label: texts.join("; ").replace('`', "").into(),
                tooltip: Some(details.join("\n").into()),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                data: None,
            }
        };
        let all = hints.chunk_by(|a, b| line(a) == line(b)).map(of_line);
        Ok(all.filter(|hint| (range.start.line..=range.end.line).contains(&hint.position.line)).collect())
    }

    /// Those of the diagnostics on some lines.
    fn fixes(
        &mut self,
        workspace: &Workspace,
        path: &Path,
        params: lsp::CodeActionParams,
    ) -> Answer<Vec<lsp::CodeActionResponse>> {
        let (range, kind) = (params.range, lsp::CodeActionKind::QuickFix);
        if params.context.only.is_some_and(|only| !only.contains(&kind)) {
            return Ok(vec![]);
        }
        let found = self.review(workspace, path)?.into_iter();
        let found =
            found.filter(|(it, _)| it.range.start.line <= range.end.line && range.start.line <= it.range.end.line);
        let action = |(diagnostic, fix): (_, Option<Fix>)| {
            let Fix { title, edit } = fix?;
            let changes = Some([(params.text_document.uri.clone(), vec![edit])].into());
            let edit = Some(lsp::WorkspaceEdit { changes, ..Default::default() });
            let (kind, diagnostics) = (Some(kind.clone()), Some(vec![diagnostic]));
            Some(
                lsp::CodeAction { title, kind, diagnostics, edit, is_preferred: Some(true), ..Default::default() }
                    .into(),
            )
        };
        Ok(found.filter_map(action).collect())
    }
}

struct Fix {
    title: String,
    edit: TextEdit,
}

fn convert(
    workspace: &Workspace,
    analysis: &Analysis,
    lines: &Lines,
    found: &Diagnostic,
) -> (lsp::Diagnostic, Option<Fix>) {
    let notes = found.notes.iter().map(|note| format!("\nnote: {note}"));
    let help = found.help.iter().map(|help| format!("\nhelp: {help}"));
    let related = found.labels.iter().filter_map(|(span, message)| {
        Some(lsp::DiagnosticRelatedInformation {
            location: workspace.location(&analysis.sources, *span)?,
            message: message.clone(),
        })
    });
    let is_error = found.severity == Severity::Error;
    let diagnostic = lsp::Diagnostic {
        range: lines.range(found.span),
        severity: Some(if is_error { lsp::DiagnosticSeverity::Error } else { lsp::DiagnosticSeverity::Warning }),
        source: Some("kernelc".into()),
        message: (found.message.clone() + &notes.chain(help).collect::<String>()).into(),
        related_information: Some(related.collect()),
        ..Default::default()
    };
    let fix = found.edit(&analysis.sources).map(|(span, text)| {
        let title = format!("{} `{text}`", if span.start == span.end { "Add" } else { "Write" });
        Fix { title, edit: TextEdit::new(lines.range(span), text) }
    });
    (diagnostic, fix)
}
