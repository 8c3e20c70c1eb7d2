//! One file in the source view: a line about its state, and its text.

use std::sync::Arc;

use egui::{Id, Label, RichText, Sides, Ui};
use field_diagnostic::Diagnostic;
use field_guard::Fault;
use field_slot::{Editor, Language, Report};

use super::SourceView;
use super::code::{Code, Sought};
use super::notes::{Findings, Mark};
use super::status::{self, Circumstances};
use crate::sources::{Holder, SourceFile};
use crate::typed::{Drafts, ShaderDraft, name_of};
use crate::ui::{slot, theme};

/// Of the messages that have no line in the file.
const MOST_REMARKS: usize = 3;

/// One for each of a slot's tabs, or undoing would bring back the other language's text.
pub(super) fn text_id(holder: Holder, drafts: &Drafts) -> Id {
    let tab = if let Holder::Slot(index) = holder { name_of(drafts.all[index].shown) } else { "" };
    Id::unique(("source", holder, tab))
}

impl SourceView {
    pub(super) fn show_page(
        &mut self,
        ui: &mut Ui,
        file: &SourceFile,
        drafts: &mut Drafts,
        faults: &[Fault],
        is_paused: bool,
    ) {
        let (reports, is_in_use) = match file.holder {
            Holder::Shader(index) => {
                self.sources.shaders[index].follow_now_and_then();
                (self.sources.shaders[index].users.iter().map(|(_, editor)| editor.report()).collect(), true)
            }
            Holder::Slot(index) if drafts.all[index].text_in_use().is_some() => {
                (vec![drafts.all[index].slot().report()], true)
            }
            Holder::Slot(_) => (Vec::new(), false),
            Holder::Nobody => {
                ui.label(theme::note("This is SPIR-V, which has no text to show or edit."));
                return;
            }
        };
        let mut findings = Findings { file: file.name.clone(), ..Findings::default() };
        let mut remarks = Vec::new();
        if is_in_use {
            findings.inspection = self.inspecting.inspection().cloned();
            (findings.marks, remarks) = marks_and_remarks(file, &reports, faults);
            let own =
                findings.inspection.iter().flat_map(|it| &it.remarks).filter(|it| *it.file() == *file.name);
            remarks.extend(own.cloned());
        }
        let now = Circumstances {
            is_paused,
            is_compiling: drafts.editors().iter().any(Editor::is_pending),
            is_refused: reports.iter().any(Report::has_errors),
        };
        let (dot, status) = if is_in_use {
            status::describe(&self.inspecting, findings.figures(), file.compiled.as_deref(), now)
        } else {
            (theme::DIM, "Not in use until you type here or press Use".into())
        };
        let show_status = |ui: &mut Ui| {
            ui.label(RichText::new("●").font(theme::SMALL_CODE).color(dot));
            ui.add(Label::new(theme::note(status).color(theme::TEXT)).truncate());
        };
        let show_buttons = |ui: &mut Ui| {
            if self.inspecting.has_inspector() {
                ui.checkbox(&mut self.inspecting.is_on, "Inspect")
                    .on_hover_text("Figures beside the lines: I");
            }
            match file.holder {
                Holder::Slot(index) => slot::show_buttons(ui, &mut drafts.all[index]),
                Holder::Shader(index) => show_shader_buttons(ui, &mut self.sources.shaders[index]),
                Holder::Nobody => {}
            }
            if !findings.marks.is_empty() && theme::small_button(ui, "First problem").clicked() {
                self.code.sought = Some(Sought::FirstMark);
            }
        };
        Sides::new().height(20.0).shrink_left().truncate().show(ui, show_status, show_buttons);

        let id = text_id(file.holder, drafts);
        match file.holder {
            Holder::Slot(index) => {
                let draft = &mut drafts.all[index];
                show_remarks(ui, &remarks, draft.save_failure.as_deref());
                let code = Code { id, language: draft.shown, text: draft.text_mut(), is_editable: true };
                if self.code.show(ui, code, &findings, &mut self.inspecting) {
                    draft.use_shown();
                }
            }
            Holder::Shader(index) => {
                let draft = &mut self.sources.shaders[index];
                show_remarks(ui, &remarks, draft.save_failure.as_deref());
                let code = Code {
                    id,
                    language: Language::Glsl,
                    is_editable: draft.is_editable(),
                    text: &mut draft.text,
                };
                if self.code.show(ui, code, &findings, &mut self.inspecting) {
                    draft.bind();
                }
            }
            Holder::Nobody => {}
        }
    }
}

/// What has a line in this file, and what has none. A shader's errors in other files are shown over the picture.
fn marks_and_remarks(
    file: &SourceFile,
    reports: &[Report],
    faults: &[Fault],
) -> (Vec<Mark>, Vec<Diagnostic>) {
    let (mut marks, mut remarks, is_slot) = (Vec::new(), Vec::new(), matches!(file.holder, Holder::Slot(_)));
    for report in reports {
        let text = is_slot.then(|| Arc::from(report.text()));
        for found in report.diagnostics() {
            let is_here = *found.file() == *file.name;
            match Mark::of_diagnostic(found, text.clone()).filter(|_| is_here) {
                Some(mark) if !marks.contains(&mark) => marks.push(mark),
                None if (is_here || is_slot) && !remarks.contains(found) => remarks.push(found.clone()),
                _ => {}
            }
        }
    }
    marks.extend(faults.iter().flat_map(|fault| Mark::of_fault(fault, file)));
    (marks, remarks)
}

fn show_shader_buttons(ui: &mut Ui, draft: &mut ShaderDraft) {
    match draft.path() {
        _ if !draft.is_editable() => _ = ui.label(theme::note("read-only")),
        None => {
            _ = ui
                .label(theme::note("built in"))
                .on_hover_text("It has no file, so edits are printed at the end")
        }
        Some(path) if draft.is_edited() => {
            if theme::small_button(ui, "Save")
                .on_hover_text(format!("To {}: Ctrl+S", path.display()))
                .clicked()
            {
                draft.save();
            }
        }
        Some(_) => {}
    }
    let hint = "A save from outside replaced what you had typed";
    if draft.has_replaced_text() && theme::small_button(ui, "Restore my text").on_hover_text(hint).clicked() {
        draft.restore();
    }
}

fn show_remarks(ui: &mut Ui, remarks: &[Diagnostic], save_failure: Option<&str>) {
    let remarks = remarks.iter().take(MOST_REMARKS).map(|it| (it.to_string(), slot::colour(it.severity())));
    for (text, colour) in remarks.chain(save_failure.map(|why| (format!("not saved: {why}"), theme::PINK))) {
        ui.label(RichText::new(text).font(theme::SMALL_CODE).color(colour));
    }
}
