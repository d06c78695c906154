//! The requests that are answered at once.

use std::path::Path;

use gen_lsp_types::{self as lsp, Location, Range, TextDocumentPositionParams, TextEdit};
use kernelc::Sources;
use kernelc::editor::{Analysis, Completion, Hover, Role, Uses};
use lsp_server::{ErrorCode, Request};

use super::lines::Lines;
use super::workspace::{self, Workspace};
use super::{Answer, Refusal, typed};

pub fn answer(workspace: &Workspace, request: &Request) -> Answer {
    use lsp::LspRequestMethod::*;
    let at = |place| Cursor::new(workspace, place);
    match request.method.as_str().into() {
        TextDocumentHover => {
            typed::<lsp::HoverRequest>(request, |it| Ok(at(it.text_document_position_params)?.hover()))
        }
        TextDocumentCompletion => typed::<lsp::CompletionRequest>(request, |it| {
            Ok(Some(at(it.text_document_position_params)?.complete().into()))
        }),
        TextDocumentDefinition => typed::<lsp::DefinitionRequest>(request, |it| {
            Ok(Some(lsp::Definition::from(at(it.text_document_position_params)?.definitions()).into()))
        }),
        TextDocumentReferences => typed::<lsp::ReferencesRequest>(request, |it| {
            Ok(Some(at(it.text_document_position_params)?.references(it.context.include_declaration)))
        }),
        TextDocumentDocumentHighlight => typed::<lsp::DocumentHighlightRequest>(request, |it| {
            Ok(Some(at(it.text_document_position_params)?.highlights()))
        }),
        TextDocumentPrepareRename => typed::<lsp::PrepareRenameRequest>(request, |it| {
            let cursor = at(it.text_document_position_params)?;
            Ok(Some(cursor.lines().range(cursor.analysis.renameable(cursor.offset)?).into()))
        }),
        TextDocumentRename => typed::<lsp::RenameRequest>(request, |it| {
            at(it.text_document_position_params)?.rename(&it.new_name).map(Some)
        }),
        TextDocumentDocumentSymbol => typed::<lsp::DocumentSymbolRequest>(request, |it| {
            Ok(Some(symbols(workspace, &workspace.analyse(&workspace::path(&it.text_document.uri))?).into()))
        }),
        WorkspaceSymbol => {
            typed::<lsp::WorkspaceSymbolRequest>(request, |it| Ok(Some(search(workspace, &it.query).into())))
        }
        TextDocumentFormatting => typed::<lsp::DocumentFormattingRequest>(request, |it| {
            Ok(format(workspace, &workspace::path(&it.text_document.uri)))
        }),
        _ => Err(Refusal(ErrorCode::MethodNotFound, format!("kernelc does not answer `{}`", request.method))),
    }
}

/// A place in a file.
struct Cursor<'w> {
    workspace: &'w Workspace,
    analysis: Analysis,
    offset: u32,
}

impl<'w> Cursor<'w> {
    fn new(workspace: &'w Workspace, place: TextDocumentPositionParams) -> Answer<Self> {
        let analysis = workspace.analyse(&workspace::path(&place.text_document.uri))?;
        let offset = workspace.lines(&analysis).offset(place.position);
        Ok(Cursor { workspace, analysis, offset })
    }

    fn lines(&self) -> Lines<'_> {
        self.workspace.lines(&self.analysis)
    }

    fn hover(&self) -> Option<lsp::Hover> {
        let stem = self.analysis.path().file_stem().unwrap_or_default().to_string_lossy();
        let may_import = |path: &_| {
            self.workspace.read(path).is_ok_and(|it| {
                String::from_utf8_lossy(&it).lines().any(|line| line.contains("import") && line.contains(&*stem))
            })
        };
        let files = std::iter::once_with(|| self.workspace.files()).flatten();
        let importers = files.filter(|path| may_import(path)).filter_map(|path| self.workspace.analyse(&path).ok());
        let Hover { span, code, doc, docstring } = self.analysis.hover(self.offset, importers)?;
        let parts = [
            fenced("kernelc", &code.join("\n")),
            doc,
            if docstring.is_empty() { docstring } else { fenced("text", &docstring) },
        ];
        let value = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n");
        Some(lsp::Hover { contents: markdown(value).into(), range: Some(self.lines().range(span)) })
    }

    fn complete(&self) -> Vec<lsp::CompletionItem> {
        use lsp::CompletionItemKind as Kind;
        let item = |(n, Completion { name, role, builtin })| lsp::CompletionItem {
            label: name,
            kind: Some(match role {
                Role::Kernel | Role::Helper => Kind::Function,
                Role::Constant | Role::Dimension => Kind::Constant,
                Role::Parameter | Role::Variable | Role::Field => Kind::Variable,
                Role::DType => Kind::Class,
                Role::Module => Kind::Module,
                Role::Keyword => Kind::Keyword,
            }),
            detail: builtin.map(|builtin| builtin.signature()),
            documentation: builtin.map(|builtin| markdown(builtin.doc().into()).into()),
            sort_text: Some(format!("{n:06}")),
            ..Default::default()
        };
        self.analysis
            .completions(self.offset, &|path| self.workspace.read(path))
            .into_iter()
            .enumerate()
            .map(item)
            .collect()
    }

    fn definitions(&self) -> Vec<Location> {
        let spans = self.analysis.definitions(self.offset).into_iter();
        spans.filter_map(|span| self.workspace.location(&self.analysis.sources, span)).collect()
    }

    fn references(&self, with_definitions: bool) -> Vec<Location> {
        let left_out = if with_definitions { vec![] } else { self.definitions() };
        let all = self.analysis.references(self.offset, || self.workspace.files(), &|path| self.workspace.read(path));
        let all = all.iter().map(|uses| self.places(uses));
        let locations =
            all.flat_map(|(uri, ranges)| ranges.into_iter().map(move |range| Location::new(uri.clone(), range)));
        locations.filter(|location| !left_out.contains(location)).collect()
    }

    fn highlights(&self) -> Vec<lsp::DocumentHighlight> {
        let (lines, spans) = (self.lines(), self.analysis.highlights(self.offset));
        spans.into_iter().map(|span| lsp::DocumentHighlight { range: lines.range(span), kind: None }).collect()
    }

    fn rename(&self, name: &str) -> Answer<lsp::WorkspaceEdit> {
        let all =
            self.analysis.rename(self.offset, name, || self.workspace.files(), &|path| self.workspace.read(path))?;
        let edits = |(uri, ranges): (_, Vec<Range>)| {
            (uri, ranges.into_iter().map(|range| TextEdit::new(range, name.into())).collect())
        };
        Ok(lsp::WorkspaceEdit {
            changes: Some(all.iter().map(|uses| edits(self.places(uses))).collect()),
            ..Default::default()
        })
    }

    fn places(&self, Uses { analysis, spans }: &Uses) -> (lsp::Uri, Vec<Range>) {
        let lines = self.workspace.lines(analysis);
        (self.workspace.uri(analysis.path()), spans.iter().map(|&span| lines.range(span)).collect())
    }
}

fn symbols(workspace: &Workspace, analysis: &Analysis) -> Vec<lsp::SymbolInformation> {
    let (uri, lines) = (workspace.uri(analysis.path()), workspace.lines(analysis));
    let named = analysis.items.iter().filter_map(|item| Some((item.span, item.name?)));
    let symbol = |(span, (name, role))| {
        let kind = if role == Role::Constant { lsp::SymbolKind::Constant } else { lsp::SymbolKind::Function };
        let name = analysis.sources.text(name).into();
        lsp::SymbolInformation::new(
            None,
            Location::new(uri.clone(), lines.range(span)),
            lsp::BaseSymbolInformation::new(name, kind, None, None),
        )
    };
    named.map(symbol).collect()
}

/// The symbols of every file whose names have the query's letters in order.
fn search(workspace: &Workspace, query: &str) -> Vec<lsp::SymbolInformation> {
    let matches = |name: &str| {
        let mut letters = name.chars();
        query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
    };
    let analyses = workspace.files().into_iter().filter_map(|path| workspace.analyse(&path).ok());
    analyses.flat_map(|it| symbols(workspace, &it)).filter(|it| matches(&it.base_symbol_information.name)).collect()
}

/// None for a file with a syntax error, which its diagnostics show already.
fn format(workspace: &Workspace, path: &Path) -> Option<Vec<TextEdit>> {
    let old = &workspace.documents.get(path)?.text;
    let new = kernelc::format(&mut Sources::default(), path, workspace.read(path)).ok()?;
    let all = Range::new(lsp::Position::new(0, 0), Lines::new(old).position(old.len()));
    Some(Vec::from_iter((new != *old).then(|| TextEdit::new(all, new))))
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

/// Its fence is longer than any run of backticks in it, so the user's text stays text.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}
