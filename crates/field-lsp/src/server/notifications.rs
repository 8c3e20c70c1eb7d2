//! Follows the editor's documents.

use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Notification,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, MessageType, TextDocumentItem,
};
use serde_json::from_value;

use super::{Phase, Server};
use crate::checker::Job;
use crate::documents::{Document, FileId, path_of};

impl Server<'_> {
    pub(super) fn hear(&mut self, lsp_server::Notification { method, params }: lsp_server::Notification) {
        let heard = match &*method {
            _ if self.phase != Phase::Serving => Ok(()),
            DidOpenTextDocument::METHOD => from_value(params).map(|params| self.open(params)),
            DidChangeTextDocument::METHOD => from_value(params).map(|params| self.change(params)),
            DidCloseTextDocument::METHOD => from_value(params).map(|params| self.close(&params)),
            DidSaveTextDocument::METHOD => {
                from_value(params).map(|_: DidSaveTextDocumentParams| self.check(None))
            }
            _ => Ok(()),
        };
        if let Err(why) = heard {
            self.client.log(MessageType::ERROR, format_args!("cannot read a `{method}`: {why}"));
        }
    }

    fn open(&mut self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        let Some(path) = path_of(&uri) else { return };
        self.keep(Document { uri, path, text: text.into(), version });
        self.check(None);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some((id, document)) = self.documents.find(&params.text_document.uri) else { return };
        let (id, mut document) = (id.clone(), document.clone());
        params.content_changes.into_iter().for_each(|change| document.apply(change));
        self.keep(Document { version: params.text_document.version, ..document });
        self.check(Some(id));
    }

    fn close(&mut self, params: &DidCloseTextDocumentParams) {
        let Some(document) = self.documents.remove(&params.text_document.uri) else { return };
        self.unsaved.remove(document.path);
        self.check(None);
    }

    fn keep(&mut self, document: Document) {
        self.unsaved.set(&document.path, document.text.clone());
        self.documents.insert(document);
    }

    fn check(&self, edited: Option<FileId>) {
        // If the checker has ended, the loop hears of it.
        let _ = self.checks.send(Job { documents: self.documents.clone(), edited });
    }
}
