//! The commands that run and stop a scene, and the showing of what it finds.

use std::path::Path;
use std::time::Instant;

use lsp_server::{ErrorCode, ResponseError};
use lsp_types::request::InlayHintRefreshRequest;
use lsp_types::{
    CodeActionParams, Command, DiagnosticSeverity, ExecuteCommandParams, InlayHint, InlayHintParams,
    MessageType, Range, Url,
};

use super::requests::parsed;
use super::{Phase, Server};
use crate::diagnostics::{self, ByFile};
use crate::documents::path_of;
use crate::run::{News, Run};
use crate::transport::refusal;

pub(super) const RUN: &str = "fieldstate.run";
pub(super) const STOP: &str = "fieldstate.stop";

impl Server<'_> {
    pub(super) fn code_actions(&self, params: &CodeActionParams) -> Vec<Command> {
        // An editor that asks for one kind, such as fixes on saving, applies what it gets unasked.
        if params.context.only.as_ref().is_some_and(|kinds| !kinds.is_empty()) {
            return Vec::new();
        }
        let uri = &params.text_document.uri;
        let run = path_of(uri).and_then(|file| self.loader.nearest_scene(&file)).map(|scene| {
            let is_running = self.run.as_ref().is_some_and(|run| run.scene() == scene);
            (if is_running { "Run the scene again from step 0" } else { "Run the scene" }, RUN)
        });
        let stop = self.run.as_ref().map(|_| ("Stop the scene", STOP));
        let command = |(title, name): (&str, &str)| {
            Command::new(title.into(), name.into(), Some(vec![uri.as_str().into()]))
        };
        stop.into_iter().chain(run).map(command).collect()
    }

    /// What comes of it is shown as a message, since a start can take longer than an editor waits for a reply.
    pub(super) fn execute(&mut self, params: ExecuteCommandParams) -> Result<(), ResponseError> {
        let ExecuteCommandParams { command, arguments, .. } = params;
        let wrong = |why: &str| refusal(ErrorCode::InvalidParams, format_args!("`{command}` {why}"));
        match &*command {
            RUN => {
                let uri = arguments.into_iter().next().and_then(|first| parsed::<Url>(first).ok());
                self.start(&uri.as_ref().and_then(path_of).ok_or_else(|| wrong("takes a file's URI"))?);
            }
            STOP => {
                let outcome = self.run.as_ref().map(|run| format!("Stopped {}", run.scene().display()));
                self.stop();
                self.client.show(MessageType::INFO, outcome.as_deref().unwrap_or("No scene is running"));
            }
            _ => return Err(wrong(&format!("is no command; there are `{RUN}` and `{STOP}`"))),
        }
        Ok(())
    }

    fn start(&mut self, file: &Path) {
        let Some(scene) = self.loader.nearest_scene(file) else {
            let remedy = "`fieldstate new DIR --for SHADER` writes one";
            let why = format_args!(
                "There is no scene.toml in the folder of {} or above it; {remedy}",
                file.display()
            );
            return self.client.show(MessageType::ERROR, why);
        };
        self.stop();
        match Run::start(scene, self.loader.clone(), self.unsaved.clone(), self.stopped.take()) {
            Ok(run) => self.run = Some(run),
            Err(why) => self.client.show(MessageType::ERROR, format_args!("Cannot start a thread: {why}")),
        }
    }

    fn stop(&mut self) {
        if let Some(run) = self.run.take() {
            self.stopped = Some(run.stop());
            self.refresh.want();
        }
    }

    /// With `None`, its thread has ended without a word.
    pub(super) fn hear_of_run(&mut self, news: Option<News>) {
        match news.unwrap_or_else(|| News::Failed("A fault in Fieldstate itself ended the run".into())) {
            News::Message(kind, text) => self.client.show(kind, text),
            News::Log(text) => self.client.log(MessageType::INFO, text),
            News::State(state) => {
                if let Some(run) = &mut self.run {
                    run.state = state;
                }
                self.refresh.want();
            }
            News::Failed(why) => {
                self.stop();
                self.client.show(MessageType::ERROR, why);
            }
        }
    }

    pub(super) fn show_run(&mut self) {
        self.publish();
        if self.refreshes_hints && self.phase == Phase::Serving {
            self.client.ask::<InlayHintRefreshRequest>(());
        }
        self.refresh.done(Instant::now());
    }

    pub(super) fn inlay_hints(&self, params: &InlayHintParams) -> Vec<InlayHint> {
        let Some((run, (id, document))) =
            self.run.as_ref().zip(self.documents.find(&params.text_document.uri))
        else {
            return Vec::new();
        };
        let hint = |(position, text): (_, String)| InlayHint {
            position,
            label: text.into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        };
        let wanted = params.range.start..=params.range.end;
        run.hints(id, &document.text).into_iter().filter(|(at, _)| wanted.contains(at)).map(hint).collect()
    }

    /// Its faults, and for an editor that would not refresh them as inlay hints, its values too.
    pub(super) fn add_diagnostics_of_run(&self, all: &mut ByFile) {
        let Some(run) = &self.run else { return };
        for (file, found) in run.diagnostics(&self.loader) {
            all.entry(file).or_default().push(found);
        }
        for (id, document) in self.documents.iter().filter(|_| !self.refreshes_hints) {
            let hint = |(at, text)| diagnostics::new(Range::new(at, at), DiagnosticSeverity::HINT, text);
            all.entry(id.clone()).or_default().extend(run.hints(id, &document.text).into_iter().map(hint));
        }
    }
}
