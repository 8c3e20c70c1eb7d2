//! The source view: a tab for each shader, include and slot, with the figures of its lines beside them.

mod code;
mod digits;
mod figures;
mod indenting;
mod layout;
mod notes;
mod page;
mod picture;
mod pins;
mod status;
#[cfg(test)]
mod tests;
mod trail;

use std::sync::Arc;

use egui::{Button, RichText, Ui};
use field_guard::Fault;

use super::theme;
use crate::Window;
use crate::inspecting::{Inspecting, Picked};
use crate::sources::{Holder, SourceFile, Sources};
use crate::typed::Drafts;

#[derive(Default)]
pub(crate) struct SourceView {
    pub(crate) sources: Sources,
    pub(crate) inspecting: Inspecting,
    pub(super) is_open: bool,
    /// The name of the file on show. Slots of two shaders can share one, and the holder tells them apart.
    shown: (Arc<str>, Option<Holder>),
    code: code::CodeView,
    picture: picture::PictureView,
    pins: pins::PinViews,
}

impl SourceView {
    pub(super) fn new(settings: &Window) -> Self {
        let shown = (settings.source.as_deref().unwrap_or_default().into(), None);
        let mut view = Self { is_open: settings.shows_source, shown, ..Self::default() };
        view.renew(settings);
        view
    }

    pub(super) fn renew(&mut self, settings: &Window) {
        self.sources.renew(settings.unsaved.clone());
        self.inspecting.renew(settings.inspector.clone());
    }

    /// Follows the files, and notes which of them is looked at.
    pub(super) fn refresh(&mut self, drafts: &Drafts) {
        self.sources.refresh(drafts);
        self.is_open &= !self.sources.files.is_empty();
        self.inspecting.looked_at = self.shown_file().map(|file| file.name.clone());
    }

    /// There is none while the view is closed.
    pub(super) fn shown_file(&self) -> Option<&SourceFile> {
        self.sources.files.get(self.shown_index()).filter(|_| self.is_open)
    }

    fn shown_index(&self) -> usize {
        let (files, (name, holder)) = (&self.sources.files, &self.shown);
        let exact = files.iter().position(|file| file.name == *name && Some(file.holder) == *holder);
        exact.or_else(|| files.iter().position(|file| file.name == *name)).unwrap_or(0)
    }

    /// Goes this many tabs to the right, and round. If the text had the keyboard, the new one gets it.
    pub(super) fn turn(&mut self, ui: &Ui, drafts: &Drafts, tabs: isize) {
        let Some(old) = self.shown_file().filter(|_| tabs != 0).map(|file| file.holder) else { return };
        let files = &self.sources.files;
        let file = &files[(self.shown_index() as isize + tabs).rem_euclid(files.len() as isize) as usize];
        self.shown = (file.name.clone(), Some(file.holder));
        if ui.memory(|memory| memory.has_focus(page::text_id(old, drafts))) {
            self.focus(ui, drafts);
        }
    }

    pub(super) fn focus(&self, ui: &Ui, drafts: &Drafts) {
        if let Some(file) = self.shown_file().filter(|file| file.holder != Holder::Nobody) {
            ui.memory_mut(|memory| memory.request_focus(page::text_id(file.holder, drafts)));
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, drafts: &mut Drafts, faults: &[Fault], is_paused: bool) {
        self.show_tabs(ui, drafts, faults);
        if let Some(file) = self.shown_file().cloned() {
            self.show_page(ui, &file, drafts, faults, is_paused);
        }
    }

    fn show_tabs(&mut self, ui: &mut Ui, drafts: &Drafts, faults: &[Fault]) {
        let shown = self.shown_index();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (index, file) in self.sources.files.iter().enumerate() {
                let is_edited = match file.holder {
                    Holder::Shader(index) => self.sources.shaders[index].is_edited(),
                    Holder::Slot(index) => drafts.all[index].is_edited(),
                    Holder::Nobody => false,
                };
                let has_fault = faults.iter().any(|fault| *fault.at.file == *file.name);
                let title = RichText::new(format!("{}{}", file.title, if is_edited { " •" } else { "" }));
                let title = title.color(if has_fault && index != shown { theme::PINK } else { theme::TEXT });
                let tab = Button::selectable(index == shown, title).wrap_mode(egui::TextWrapMode::Extend);
                if ui.add(tab).on_hover_text(field_diagnostic::printable_path(&file.name)).clicked() {
                    self.shown = (file.name.clone(), Some(file.holder));
                }
            }
        });
    }

    pub(super) fn has_details(&self) -> bool {
        self.inspecting.is_on && (self.inspecting.pictured.is_some() || self.inspecting.followed().is_some())
    }

    pub(super) fn show_picture(&mut self, ui: &mut Ui, is_paused: bool) {
        if self.inspecting.is_on {
            self.picture.show(ui, &mut self.inspecting, &self.sources, is_paused);
        }
    }

    pub(super) fn show_trail(&mut self, ui: &mut Ui, is_paused: bool) {
        if self.inspecting.is_on
            && let Some((file, line)) = trail::show(ui, &mut self.inspecting, &self.sources, is_paused)
        {
            self.code.sought = Some(code::Sought::Line(line));
            if self.shown.0 != file {
                self.shown = (file, None);
            }
        }
    }

    pub(super) fn show_pins(&mut self, ui: &mut Ui) {
        self.is_open |= self.pins.show(ui, &mut self.inspecting, &self.sources);
    }
}

/// Such as `sim.comp:12`.
fn place_of(value: &Picked, sources: &Sources) -> String {
    let file = sources.title_of(&value.file);
    value.line.map_or(format!("{file}, on a line that is gone"), |line| format!("{file}:{line}"))
}
