//! Our diagnostics in the protocol's form, and what the editor has been told of each file.

use std::collections::BTreeMap;
use std::ops::Range;

use field_diagnostic::Severity;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams, Url};

use crate::documents::{Documents, FileId};
use crate::position::Lines;
use crate::transport::Client;

pub(crate) type ByFile = BTreeMap<FileId, Vec<Diagnostic>>;

pub(crate) fn new(range: lsp_types::Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        source: Some("fieldstate".into()),
        message,
        ..Diagnostic::default()
    }
}

/// `text` is the one that its range is in. A fault of a whole file goes on the first line.
pub(crate) fn convert(found: &field_diagnostic::Diagnostic, text: &str) -> Diagnostic {
    let lines = Lines::new(text);
    convert_at(found, &lines, found.range().unwrap_or_else(|| line_of(found, &lines)))
}

pub(crate) fn line_of(found: &field_diagnostic::Diagnostic, lines: &Lines<'_>) -> Range<usize> {
    lines.trimmed_line(found.line().map_or(0, |line| line as u32 - 1))
}

pub(crate) fn convert_at(
    found: &field_diagnostic::Diagnostic,
    lines: &Lines<'_>,
    bytes: Range<usize>,
) -> Diagnostic {
    let severity = match found.severity() {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Note => DiagnosticSeverity::INFORMATION,
        _ => DiagnosticSeverity::WARNING,
    };
    let message =
        found.notes().iter().fold(found.message().to_owned(), |all, note| format!("{all}\nnote: {note}"));
    new(lines.range(bytes), severity, message)
}

#[derive(Default)]
pub(crate) struct Published(BTreeMap<FileId, PublishDiagnosticsParams>);

impl Published {
    /// Tells the editor what has changed. `checked` are the documents that `wanted` is about: one that has been edited
    /// since waits for its next check, as these places would be wrong in it.
    pub(crate) fn update(
        &mut self,
        mut wanted: ByFile,
        checked: &Documents,
        open: &Documents,
        client: &mut Client<'_>,
    ) {
        for id in self.0.keys().chain(open.iter().map(|(id, _)| id)) {
            wanted.entry(id.clone()).or_default();
        }
        for (id, diagnostics) in wanted {
            let (document, told) = (open.get(&id), self.0.get(&id));
            if document.map(|it| (it.version, &it.text)) != checked.get(&id).map(|it| (it.version, &it.text))
            {
                continue;
            }
            let uri = document.map(|it| &it.uri).or(told.map(|it| &it.uri)).cloned();
            let Some(uri) = uri.or_else(|| Url::from_file_path(id.path()).ok()) else { continue };
            let params =
                PublishDiagnosticsParams { uri, diagnostics, version: document.map(|it| it.version) };
            if told != Some(&params) {
                client.notify::<PublishDiagnostics>(params.clone());
            }
            if document.is_some() || !params.diagnostics.is_empty() {
                self.0.insert(id, params);
            } else {
                self.0.remove(&id);
            }
        }
    }
}
