//! One slot: its text, bound at every keystroke, with the report and the sliders below.

use std::ops::Range;

use egui::text_edit::TextEditOutput;
use egui::{Align2, Color32, Id, Margin, RichText, TextBuffer, TextEdit, Ui, vec2};
use field_slot::{Language, Report, Severity};

use super::highlight::{self, Highlight};
use super::numbers::NumberSliders;
use super::{keys, theme, timings};
use crate::typed::{Draft, language_of, name_of};

const MOST_DIAGNOSTICS: usize = 6;
/// With room for line numbers.
const MARGIN: Margin = Margin { left: 30, right: 8, top: 8, bottom: 8 };

pub(super) struct SlotView {
    id: Id,
    wants_scroll: bool,
    numbers: NumberSliders,
}

impl SlotView {
    pub(super) fn new(id: Id) -> Self {
        Self { id, wants_scroll: false, numbers: NumberSliders::default() }
    }

    pub(super) fn has_focus(&self, ui: &Ui, draft: &Draft) -> bool {
        ui.memory(|memory| memory.has_focus(self.text_id(draft)))
    }

    pub(super) fn focus(&mut self, ui: &Ui, draft: &Draft) {
        ui.memory_mut(|memory| memory.request_focus(self.text_id(draft)));
        self.wants_scroll = true;
    }

    pub(super) fn show(&mut self, ui: &mut Ui, draft: &mut Draft) {
        let report = draft.slot().report();
        let outline = if report.has_errors() { theme::ALARM } else { theme::LINE };
        ui.push_id(self.id, |ui| {
            theme::boxed(ui, outline, |ui| {
                let name = draft.slot().name().to_owned();
                theme::heading(ui, &name, |ui| show_buttons(ui, draft));
                self.show_text(ui, draft, &report);
                show_report(ui, draft, &report);
                ui.push_id("numbers", |ui| self.numbers.show(ui, draft));
            });
        });
    }

    /// One for each tab, or undoing would bring back the other language's text.
    fn text_id(&self, draft: &Draft) -> Id {
        self.id.with(name_of(draft.shown))
    }

    fn show_text(&mut self, ui: &mut Ui, draft: &mut Draft, report: &Report) {
        let (id, language, shown) = (self.text_id(draft), draft.shown, draft.text_mut().clone());
        let marks: Vec<_> = draft.text_in_use().map_or(Vec::new(), |in_use| {
            (report
                .diagnostics()
                .iter()
                .filter(|found| report.text() == in_use && found.file() == report.file()))
            .filter_map(|found| Some((found.range()?, colour(found.severity()))))
            .chain(self.numbers.pointed_at.clone().map(|bytes| (bytes, theme::ORANGE)))
            .map(|(bytes, colour)| Highlight { bytes: as_shown(in_use, bytes), colour })
            .collect()
        });
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            let marks = if text.as_str() == shown { &marks[..] } else { &[] };
            let mut job = highlight::layout(text.as_str(), language, marks);
            job.wrap.max_width = width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        let editor =
            TextEdit::multiline(draft.text_mut()).id(id).code_editor().margin(MARGIN).desired_rows(4);
        let TextEditOutput { response, galley, galley_pos, .. } =
            editor.desired_width(f32::INFINITY).layouter(&mut layouter).show(ui);
        keys::hold_focus(ui, id);
        for (number, line) in (1..).zip(galley.rows.split_inclusive(|row| row.ends_with_newline)) {
            let place = line[0].rect().translate(galley_pos.to_vec2());
            if ui.is_rect_visible(place.expand(1.0)) {
                ui.painter().text(
                    place.left_top() + vec2(-9.0, 1.5),
                    Align2::RIGHT_TOP,
                    number,
                    theme::SMALL_CODE,
                    theme::DIM,
                );
            }
        }
        if std::mem::take(&mut self.wants_scroll) {
            response.scroll_to_me(None);
        }
        if response.changed() {
            draft.use_shown();
        }
    }
}

pub(super) fn show_buttons(ui: &mut Ui, draft: &mut Draft) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let small = |text| RichText::new(text).small();
    for language in [Language::Glsl, Language::StackSl] {
        if ui.selectable_label(language == draft.shown, small(name_of(language))).clicked() {
            draft.shown = language;
        }
    }
    if let Some(path) = draft.file_to_save() {
        let language = name_of(language_of(&path));
        let hint = format!("The {language} text to {}: Ctrl+S", path.display());
        if ui.button(small("Save")).on_hover_text(hint).clicked() {
            draft.save();
        }
    }
    if draft.text_in_use().is_none() && ui.button(small("Use")).on_hover_text("Run this text").clicked() {
        draft.use_shown();
    }
}

fn show_report(ui: &mut Ui, draft: &Draft, report: &Report) {
    let (timing, is_in_use) = (report.timing(), draft.text_in_use().is_some());
    let (dot, status) = if !is_in_use {
        (theme::DIM, "not in use until you type here or press Use".to_owned())
    } else if draft.slot().is_pending() {
        (theme::ORANGE, "compiling".to_owned())
    } else if report.has_errors() {
        (theme::PINK, "refused; the last good program is running".to_owned())
    } else if timing.total.is_zero() {
        (theme::GREEN, "live".to_owned())
    } else {
        let how = if timing.compiling.is_zero() { ", with no compile" } else { "" };
        (theme::GREEN, format!("live after {}{how}", timings::time(timing.total.as_secs_f64())))
    };
    let diagnostics = if is_in_use { report.diagnostics() } else { &[] };
    // Always the same number of widgets, or the sliders below would get new ids during a drag.
    ui.vertical(|ui| {
        ui.horizontal(|ui| {
            ui.label(RichText::new("●").font(theme::SMALL_CODE).color(dot));
            ui.add(egui::Label::new(theme::note(status)).truncate());
        });
        let line = |text: String, colour| RichText::new(text).font(theme::SMALL_CODE).color(colour);
        for found in diagnostics.iter().take(MOST_DIAGNOSTICS) {
            let place =
                found.line().filter(|_| found.file() == report.file()).map(|line| format!("line {line}: "));
            let notes: String = found.notes().iter().flat_map(|note| ["\n", note]).collect();
            let text = place.map_or(found.to_string(), |place| {
                format!("{place}{}: {}{notes}", found.severity(), found.message())
            });
            ui.label(line(text, colour(found.severity())));
        }
        if diagnostics.len() > MOST_DIAGNOSTICS {
            ui.label(theme::note(format!("and {} more", diagnostics.len() - MOST_DIAGNOSTICS)));
        }
        if let Some(failure) = &draft.save_failure {
            ui.label(line(format!("not saved: {failure}"), theme::PINK));
        }
    });
}

/// Where some bytes of the slot's text are in the editor, whose lines end in one byte.
fn as_shown(text: &str, bytes: Range<usize>) -> Range<usize> {
    let place = |at: usize| at - text.match_indices("\r\n").take_while(|&(found, _)| found < at).count();
    place(bytes.start)..place(bytes.end)
}

pub(super) fn colour(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => theme::PINK,
        Severity::Problem | Severity::Warning => theme::ORANGE,
        _ => theme::FAINT,
    }
}
