//! Answers the editor's requests.

use lsp_server::{ErrorCode, ResponseError};
use lsp_types::request::{
    CodeActionRequest, Completion, ExecuteCommand, HoverRequest, Initialize, InlayHintRequest, Request,
    Shutdown,
};
use lsp_types::{
    CodeActionProviderCapability, CompletionItem, CompletionOptions, CompletionParams, ExecuteCommandOptions,
    Hover, HoverContents, HoverParams, HoverProviderCapability, InitializeResult, OneOf, ServerCapabilities,
    ServerInfo, TextDocumentPositionParams, TextDocumentSyncKind, TextDocumentSyncOptions,
    TextDocumentSyncSaveOptions,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::running::{RUN, STOP};
use super::{Phase, Server};
use crate::documents::{Document, FileId};
use crate::position::Lines;
use crate::transport::refusal;
use crate::{help, markdown};

type Reply = Result<Value, ResponseError>;

pub(super) fn parsed<P: DeserializeOwned>(params: Value) -> Result<P, ResponseError> {
    serde_json::from_value(params).map_err(|why| refusal(ErrorCode::InvalidParams, why))
}

fn reply(result: impl Serialize) -> Reply {
    serde_json::to_value(result).map_err(|why| refusal(ErrorCode::InternalError, why))
}

impl Server<'_> {
    pub(super) fn answer(&mut self, lsp_server::Request { id, method, params }: lsp_server::Request) {
        let reply = self.reply_to(&method, params).map_err(|refusal| ResponseError {
            message: format!("{method}: {}", refusal.message),
            ..refusal
        });
        self.client.reply(id, reply);
    }

    fn reply_to(&mut self, method: &str, params: Value) -> Reply {
        match (self.phase, method) {
            (Phase::Uninitialized, Initialize::METHOD) => reply(self.initialize(&params)),
            (Phase::Uninitialized, _) => {
                Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` comes first"))
            }
            (Phase::ShutDown, _) => Err(refusal(ErrorCode::InvalidRequest, "the server has been shut down")),
            (_, Initialize::METHOD) => {
                Err(refusal(ErrorCode::InvalidRequest, "it has been answered already"))
            }
            (_, Shutdown::METHOD) => {
                (self.phase, self.run) = (Phase::ShutDown, None);
                Ok(Value::Null)
            }
            (_, HoverRequest::METHOD) => reply(self.hover(&parsed(params)?)),
            (_, Completion::METHOD) => reply(self.complete(&parsed(params)?)),
            (_, InlayHintRequest::METHOD) => reply(self.inlay_hints(&parsed(params)?)),
            (_, CodeActionRequest::METHOD) => reply(self.code_actions(&parsed(params)?)),
            (_, ExecuteCommand::METHOD) => reply(self.execute(parsed(params)?)?),
            _ => Err(refusal(ErrorCode::MethodNotFound, "the server has no such method")),
        }
    }

    fn initialize(&mut self, params: &Value) -> InitializeResult {
        self.phase = Phase::Serving;
        self.refreshes_hints = params["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        };
        let capabilities = ServerCapabilities {
            text_document_sync: Some(sync.into()),
            hover_provider: Some(HoverProviderCapability::Simple(true)),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(vec!["\"".into()]),
                ..Default::default()
            }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(CodeActionProviderCapability::Simple(true)),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: vec![RUN.into(), STOP.into()],
                ..Default::default()
            }),
            ..Default::default()
        };
        let server_info =
            ServerInfo { name: "fieldstate".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        InitializeResult { capabilities, server_info: Some(server_info) }
    }

    /// The document, and the byte in it.
    fn locate(&self, place: &TextDocumentPositionParams) -> Option<(&FileId, &Document, usize)> {
        let (id, document) = self.documents.find(&place.text_document.uri)?;
        Some((id, document, Lines::new(&document.text).offset(place.position)))
    }

    fn hover(&self, params: &HoverParams) -> Option<Hover> {
        let (id, document, offset) = self.locate(&params.text_document_position_params)?;
        let (help, bytes) = help::explain(document, offset, &self.loader).unzip();
        let cards = self.run.as_ref().and_then(|run| run.cards(id, &document.text, offset));
        let text = help.into_iter().chain(cards).reduce(|help, cards| format!("{help}\n\n{cards}"))?;
        let range = bytes.map(|bytes| Lines::new(&document.text).range(bytes));
        Some(Hover { contents: HoverContents::Markup(markdown::content(text)), range })
    }

    fn complete(&self, params: &CompletionParams) -> Vec<CompletionItem> {
        let place = self.locate(&params.text_document_position);
        place.map_or(Vec::new(), |(_, document, offset)| help::complete(document, offset, &self.loader))
    }
}
