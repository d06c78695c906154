//! The files that the editor has open, over those on the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use gen_lsp_types::{self as lsp, Location, TextDocumentContentChangeEvent as Change, Uri};
use kernelc::editor::Analysis;
use kernelc::{Sources, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::lines::Lines;
use crate::source::read_bounded;

/// A copy is cheap, and later changes leave it as it is.
#[derive(Clone)]
pub struct Workspace {
    pub documents: BTreeMap<PathBuf, Arc<Document>>,
    roots: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

impl Workspace {
    /// From the parameters of `initialize`.
    pub fn new(params: &Value) -> Workspace {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let roots = folders.chain([&params["rootUri"]]).filter_map(Value::as_str).map(|uri| path(&uri.into()));
        Workspace { documents: BTreeMap::new(), roots: roots.collect() }
    }

    pub fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let lsp::TextDocumentItem { uri, version, text, .. } = params.text_document;
        self.documents.insert(path(&uri), Arc::new(Document { uri, version, text }));
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let Some(document) = self.documents.get_mut(&path(&params.text_document.text_document_identifier.uri)) else {
            return;
        };
        let Document { version, text, .. } = Arc::make_mut(document);
        *version = params.text_document.version;
        for change in params.content_changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => *text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let [start, end] = [part.range.start, part.range.end].map(|it| Lines::new(text).byte(it));
                    text.replace_range(start.min(end)..end, &part.text);
                }
            }
        }
    }

    pub fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        self.documents.remove(&path(&params.text_document.uri));
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.documents.get(path).map_or_else(|| read_bounded(path), |document| Ok(document.text.clone().into()))
    }

    pub fn analyse(&self, path: &Path) -> Result<Analysis, String> {
        Analysis::new(path, &|path| self.read(path))
    }

    pub fn lines<'a>(&'a self, analysis: &'a Analysis) -> Lines<'a> {
        self.lines_of(analysis.path(), analysis.text())
    }

    /// As the editor has them, if it has the file open.
    fn lines_of<'a>(&'a self, path: &Path, text: &'a str) -> Lines<'a> {
        Lines::new(self.documents.get(path).map_or(text, |document| &document.text))
    }

    pub fn uri(&self, path: &Path) -> Uri {
        self.documents.get(path).map_or_else(|| uri(path), |document| document.uri.clone())
    }

    /// None in the prelude, which is no file that an editor could open.
    pub fn location(&self, sources: &Sources, span: Span) -> Option<Location> {
        let file = sources.file(span.file);
        let path = sources.find(&file.name).map(|_| Path::new(&file.name))?;
        Some(Location::new(self.uri(path), self.lines_of(path, &file.text).range(span)))
    }

    /// The `.k` files that are open, beside one that is, or below a root. Hidden folders and build output are left out.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.documents.keys().cloned());
        let beside = self.documents.keys().filter_map(|path| path.parent()).map(|folder| (folder.to_owned(), false));
        let mut folders = Vec::from_iter(beside.chain(self.roots.iter().map(|root| (root.clone(), true))));
        folders.sort();
        folders.dedup();
        while let Some((folder, descends)) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let is_left_out = name.as_encoded_bytes().starts_with(b".")
                        || name == "node_modules"
                        || path.join("CACHEDIR.TAG").exists();
                    folders.extend((descends && !is_left_out).then_some((path, true)));
                } else if path.extension().is_some_and(|extension| extension == "k") && path.is_file() {
                    files.push(path);
                }
            }
        }
        files.sort();
        files.dedup();
        files
    }
}

/// A document that is no file, like `untitled:1`, has its URI for a path.
pub fn path(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.0.strip_prefix("file://") else { return uri.0.as_str().into() };
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    match rest.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => rest.as_ref().into(),
        None => format!("//{rest}").into(),
    }
}

fn uri(path: &Path) -> Uri {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let start = if path.starts_with("//") {
        ""
    } else if path.starts_with('/') {
        "//"
    } else {
        "///"
    };
    format!("file:{start}{}", utf8_percent_encode(&path, RESERVED)).into()
}
