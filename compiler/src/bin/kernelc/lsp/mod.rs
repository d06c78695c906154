//! `kernelc lsp`
//!
//! Questions that need at most a few loops checked are answered in turn. Whatever compiles a whole file runs in the
//! background, so that it never holds those up.

mod answer;
mod background;
mod lines;
mod workspace;

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::Value;

use self::background::Background;
use self::workspace::Workspace;
use crate::console::{self, Result};

/// Serve an editor over stdin and stdout, by the Language Server Protocol.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kernelc lsp")]
pub struct Lsp {
    /// Some editors pass this to every server.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Result<()> {
        let (connection, io) = Connection::stdio();
        let (id, params) = connection.initialize_start()?;
        let server_info = lsp::ServerInfo { name: "kernelc".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        let result = lsp::InitializeResult { capabilities: capabilities(), server_info: Some(server_info) };
        connection.initialize_finish(id, serde_json::to_value(result)?)?;
        let is_shut_down = thread::scope(|scope| serve(scope, &connection, Workspace::new(&params)))?;
        drop(connection);
        io.join()?;
        if is_shut_down { Ok(()) } else { Err(console::error("the editor left without asking for a shutdown")) }
    }
}

fn capabilities() -> lsp::ServerCapabilities {
    let (change, save) = (Some(lsp::TextDocumentSyncKind::Incremental), Some(true.into()));
    let sync = lsp::TextDocumentSyncOptions { open_close: Some(true), change, save, ..Default::default() };
    let completion = lsp::CompletionOptions { trigger_characters: Some(vec![".".into()]), ..Default::default() };
    lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        inlay_hint_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        document_highlight_provider: Some(true.into()),
        document_symbol_provider: Some(true.into()),
        workspace_symbol_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        rename_provider: Some(lsp::RenameOptions { prepare_provider: Some(true), ..Default::default() }.into()),
        ..Default::default()
    }
}

/// It gives whether the editor asked for a shutdown before it left.
fn serve<'s>(scope: &'s thread::Scope<'s, '_>, connection: &'s Connection, mut workspace: Workspace) -> Result<bool> {
    // Hints take the whole optimiser, which diagnostics must not wait for.
    let (diagnostics, hints) = (Background::start(scope, connection)?, Background::start(scope, connection)?);
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(true),
            Message::Request(request) => match request.method.as_str().into() {
                lsp::LspRequestMethod::TextDocumentCodeAction => diagnostics.answer(&workspace, request),
                lsp::LspRequestMethod::TextDocumentInlayHint => hints.answer(&workspace, request),
                _ => respond(connection, &request, || answer::answer(&workspace, &request)),
            },
            Message::Notification(notification) => match follow(&mut workspace, notification) {
                Ok(true) => diagnostics.publish(&workspace),
                Ok(false) => {}
                Err(cause) => console::note(&format!("a notification is malformed: {cause}")),
            },
            Message::Response(_) => {}
        }
    }
    Ok(false)
}

/// It gives whether some file may have changed.
fn follow(workspace: &mut Workspace, Notification { method, params }: Notification) -> serde_json::Result<bool> {
    use lsp::LspNotificationMethod::*;
    match method.as_str().into() {
        TextDocumentDidOpen => workspace.open(serde_json::from_value(params)?),
        TextDocumentDidChange => workspace.change(serde_json::from_value(params)?),
        TextDocumentDidClose => workspace.close(serde_json::from_value(params)?),
        TextDocumentDidSave | WorkspaceDidChangeWatchedFiles => {}
        _ => return Ok(false),
    }
    Ok(true)
}

/// Why a request has no answer.
struct Refusal(ErrorCode, String);

type Answer<T = Value> = std::result::Result<T, Refusal>;

impl From<String> for Refusal {
    fn from(reason: String) -> Refusal {
        Refusal(ErrorCode::RequestFailed, reason)
    }
}

/// Runs a handler with the types that the protocol gives to its request.
fn typed<R: lsp::Request>(request: &Request, handle: impl FnOnce(R::Params) -> Answer<R::Result>) -> Answer {
    let params = serde_json::from_value(request.params.clone());
    let result = handle(params.map_err(|cause| Refusal(ErrorCode::InvalidParams, cause.to_string()))?)?;
    Ok(serde_json::to_value(result).expect("the protocol's types are JSON"))
}

fn respond(connection: &Connection, request: &Request, answer: impl FnOnce() -> Answer) {
    let response = match guarded(answer) {
        Ok(result) => Response::new_ok(request.id.clone(), result),
        Err(Refusal(code, reason)) => Response::new_err(request.id.clone(), code as i32, reason),
    };
    send(connection, response);
}

/// A bug that one state of a file brings out must not end the session.
fn guarded<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    let bug = |_| Refusal(ErrorCode::InternalError, "kernelc has a bug, which the server's log describes".into());
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(bug)?
}

/// If the editor has gone, the end of its messages ends the server.
fn send(connection: &Connection, message: impl Into<Message>) {
    let _ = connection.sender.send(message.into());
}
