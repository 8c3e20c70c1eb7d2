//! The left panel: the knobs, and an editor for each slot.

use egui::{Id, RichText, Ui};
use field_slot::Editor;

use super::slot::SlotView;
use super::{numbers, theme};
use crate::Knob;

/// More would cover the picture, and the first errors are the ones that matter.
const MOST_RELOAD_LINES: usize = 8;

pub(super) struct Programs {
    knobs: Vec<Knob>,
    editors: Vec<(Editor, Vec<SlotView>)>,
}

impl Programs {
    pub(super) fn new(knobs: Vec<Knob>, editors: Vec<Editor>) -> Self {
        Self { knobs, editors: editors.into_iter().map(|editor| (editor, Vec::new())).collect() }
    }

    /// Follows reloads, which can add and remove slots.
    pub(super) fn refresh(&mut self) {
        for (index, (editor, views)) in self.editors.iter_mut().enumerate() {
            let mut old = std::mem::take(views);
            for slot in editor.slots() {
                views.push(match old.iter().position(|view| view.name() == slot.name()) {
                    Some(place) => old.swap_remove(place),
                    None => SlotView::new(Id::unique(("slot", index, slot.name())), slot),
                });
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.knobs.is_empty() && self.editors.iter().all(|(_, views)| views.is_empty())
    }

    pub(super) fn focus_next(&mut self, ui: &Ui) {
        let mut views: Vec<_> = self.editors.iter_mut().flat_map(|(_, views)| views).collect();
        let next =
            views.iter().position(|view| view.has_focus(ui)).map_or(0, |focused| (focused + 1) % views.len());
        if let Some(view) = views.get_mut(next) {
            view.focus(ui);
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        if !self.knobs.is_empty() {
            theme::boxed(ui, theme::LINE, |ui| {
                theme::heading(ui, "Knobs", |_| {});
                for knob in &self.knobs {
                    let label = RichText::new(knob.name()).monospace();
                    if let (Some(value), _) = numbers::slider(ui, label.into(), knob.get(), knob.range()) {
                        knob.set(value);
                    }
                }
            });
        }
        self.editors.iter_mut().flat_map(|(_, views)| views).for_each(|view| view.show(ui));
    }

    pub(super) fn show_failed_reloads(&self, ui: &mut Ui) {
        for report in
            self.editors.iter().map(|(editor, _)| editor.report()).filter(|report| report.has_errors())
        {
            theme::boxed(ui, theme::ALARM, |ui| {
                theme::heading(ui, "The saved shader was refused; the last good one is running", |_| {});
                for line in report.to_string().lines().take(MOST_RELOAD_LINES) {
                    ui.label(RichText::new(line).monospace().color(theme::PINK));
                }
            });
        }
    }
}
