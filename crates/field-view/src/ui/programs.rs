//! The left panel: the knobs, and an editor for each slot.

use std::collections::HashSet;

use egui::{Id, RichText, Ui};
use field_slot::{Editor, Severity};

use super::slot::SlotView;
use super::{knobs, theme};
use crate::Knob;
use crate::typed::Drafts;

/// More would cover the picture, and the first errors are the ones that matter.
const MOST_RELOAD_LINES: usize = 8;

pub(crate) struct Programs {
    pub(crate) drafts: Drafts,
    /// One for each of the drafts.
    views: Vec<SlotView>,
    knobs: Vec<Knob>,
    pub(crate) has_unsaved_knobs: bool,
    pub(super) wants_knobs_saved: bool,
}

impl Programs {
    pub(super) fn new(knobs: Vec<Knob>, editors: Vec<Editor>) -> Self {
        Self {
            drafts: Drafts::new(editors),
            views: Vec::new(),
            knobs,
            has_unsaved_knobs: false,
            wants_knobs_saved: false,
        }
    }

    pub(super) fn renew(&mut self, knobs: Vec<Knob>, editors: Vec<Editor>) {
        self.knobs = knobs;
        self.drafts.renew(editors);
    }

    pub(super) fn refresh(&mut self) {
        self.drafts.refresh();
        let new = self.views.len()..self.drafts.all.len();
        self.views.extend(new.map(|index| SlotView::new(Id::unique(("slot", index)))));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.knobs.is_empty() && self.drafts.present.is_empty()
    }

    pub(super) fn focus_next(&mut self, ui: &Ui) {
        let (present, focused) = (&self.drafts.present, self.focused(ui));
        let after = present.iter().skip_while(|&&index| Some(index) != focused).nth(1);
        if let Some(&index) = after.or(present.first()) {
            self.views[index].focus(ui, &self.drafts.all[index]);
        }
    }

    /// `shown` is the slot that the source view has.
    pub(super) fn save(&mut self, ui: &Ui, shown: Option<usize>) {
        self.drafts.save_all(shown.or(self.focused(ui)));
    }

    pub(super) fn show_knobs(&mut self, ui: &mut Ui) {
        if !self.knobs.is_empty() {
            self.wants_knobs_saved |= knobs::show(ui, &self.knobs, self.has_unsaved_knobs);
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        self.show_knobs(ui);
        for &index in &self.drafts.present {
            self.views[index].show(ui, &mut self.drafts.all[index]);
        }
    }

    /// The errors of the file that is `shown` in the source view are at their lines already.
    pub(super) fn show_failed_reloads(&self, ui: &mut Ui, shown: Option<&str>) {
        for errors in failed_reloads(self.drafts.editors(), shown) {
            show_refused_save(ui, "The shader was refused; the last good one is running", &errors);
        }
    }

    fn focused(&self, ui: &Ui) -> Option<usize> {
        self.drafts
            .present
            .iter()
            .copied()
            .find(|&index| self.views[index].has_focus(ui, &self.drafts.all[index]))
    }
}

pub(super) fn show_refused_save(ui: &mut Ui, heading: &str, errors: &str) {
    theme::boxed(ui, theme::ALARM, |ui| {
        theme::heading(ui, heading, |_| {});
        for line in errors.lines().take(MOST_RELOAD_LINES) {
            ui.label(RichText::new(line).monospace().color(theme::PINK));
        }
    });
}

/// What each refused shader has to say, without what one that shares a file with it has said already.
fn failed_reloads(editors: &[Editor], shown: Option<&str>) -> Vec<String> {
    let reports: Vec<_> = editors.iter().map(Editor::report).filter(|report| report.has_errors()).collect();
    let (mut said, mut messages) = (HashSet::new(), Vec::new());
    for report in &reports {
        let new = (report.diagnostics().iter()).filter(|found| {
            Some(found.file()) != shown && said.insert((found.file(), found.line(), found.message()))
        });
        let new: Vec<_> = new.collect();
        if new.iter().any(|found| found.severity() == Severity::Error) {
            messages.push(new.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        }
    }
    messages
}

#[cfg(test)]
mod tests {
    use field_frame::Draw;
    use field_testkit::TestGpu;

    use super::*;

    #[test]
    fn an_error_in_a_shared_fragment_shader_is_shown_once_and_names_only_that_file() {
        let (gpu, folder) = (TestGpu::new(), tempfile::tempdir().unwrap());
        let write = |name: &str, body: &str| {
            let path = folder.path().join(name);
            std::fs::write(&path, format!("#version 450\nvoid main() {{ {body} }}")).unwrap();
            path
        };
        let draws = ["a.vert", "b.vert"].map(|name| {
            Draw::glsl_files(write(name, "gl_Position = vec4(0);"), write("c.frag", "")).build(&gpu).unwrap()
        });
        write("c.frag", "oops;");
        let editors = draws.each_ref().map(|draw| draw.editor().unwrap().clone());
        for editor in &editors {
            editor.reload();
            editor.wait().unwrap_err();
        }
        let [message] = &failed_reloads(&editors, None)[..] else { panic!("not one message") };
        assert!(message.contains("c.frag:2") && !message.contains(".vert"), "{message}");
    }
}
