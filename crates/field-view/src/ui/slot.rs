//! One slot: its text, bound at every keystroke, with the report and the sliders below.

use std::path::Path;

use egui::text_edit::TextEditOutput;
use egui::{Align2, Color32, Id, Key, Margin, RichText, TextBuffer, TextEdit, Ui, vec2};
use field_slot::{Language, Report, Severity, Slot, SlotSource};

use super::highlight::{self, Mark};
use super::numbers::Numbers;
use super::{keys, theme, timings};

const MOST_DIAGNOSTICS: usize = 6;
/// With room for line numbers.
const MARGIN: Margin = Margin { left: 30, right: 8, top: 8, bottom: 8 };

pub(super) struct SlotView {
    id: Id,
    slot: Slot,
    /// As this view last saw or set it.
    text: String,
    /// What was typed in the language that is not on show.
    other_text: Option<(Language, String)>,
    is_edited: bool,
    save_failure: Option<String>,
    wants_scroll: bool,
    numbers: Numbers,
}

impl SlotView {
    pub(super) fn new(id: Id, slot: Slot) -> Self {
        let (text, numbers) = (slot.text(), Numbers::default());
        Self {
            id,
            slot,
            text,
            other_text: None,
            is_edited: false,
            save_failure: None,
            wants_scroll: false,
            numbers,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.slot.name()
    }

    pub(super) fn has_focus(&self, ui: &Ui) -> bool {
        ui.memory(|memory| memory.has_focus(self.id))
    }

    pub(super) fn focus(&mut self, ui: &Ui) {
        ui.memory_mut(|memory| memory.request_focus(self.id));
        self.wants_scroll = true;
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        let (text, report) = (self.slot.text(), self.slot.report());
        if text != self.text {
            // Its file was saved, or the program set it.
            (self.text, self.is_edited) = (text, false);
            self.numbers.forget_ranges();
        }
        let outline = if report.has_errors() { theme::ALARM } else { theme::LINE };
        ui.push_id(self.id, |ui| {
            theme::boxed(ui, outline, |ui| {
                let name = self.name().to_owned();
                theme::heading(ui, &name, |ui| self.show_buttons(ui));
                self.show_text(ui, &report);
                self.show_report(ui, &report);
                if ui.push_id("numbers", |ui| self.numbers.show(ui, &self.slot, &self.text)).inner {
                    (self.text, self.is_edited) = (self.slot.text(), true);
                }
            });
        });
    }

    fn show_buttons(&mut self, ui: &mut Ui) {
        let language = self.slot.language();
        ui.spacing_mut().item_spacing.x = 4.0;
        for (offered, name) in [(Language::Glsl, "GLSL"), (Language::StackSl, "StackSL")] {
            if ui.selectable_label(offered == language, RichText::new(name).small()).clicked()
                && offered != language
            {
                let kept = self.other_text.replace((language, std::mem::take(&mut self.text)));
                self.text = match kept {
                    Some((kept_language, text)) if kept_language == offered => text,
                    _ if offered == Language::Glsl => format!("return {}_in;", self.name()),
                    _ => "input".into(),
                };
                self.bind(offered);
            }
        }
        if let Some(path) = self.slot.path().filter(|path| self.is_edited && language_of(path) == language) {
            let button = ui
                .button(RichText::new("Save").small())
                .on_hover_text(format!("To {}: Ctrl+S", path.display()));
            if button.clicked() || keys::is_commanded(ui, Key::S) {
                self.save_failure =
                    save(&path, &self.text).err().map(|error| format!("{}: {error}", path.display()));
                self.is_edited = self.save_failure.is_some();
            }
        }
    }

    fn show_text(&mut self, ui: &mut Ui, report: &Report) {
        let (language, shown) = (self.slot.language(), self.text.clone());
        let diagnostics = report.diagnostics().iter().filter(|_| report.text() == shown);
        let marks: Vec<_> = diagnostics
            .filter_map(|found| Some(Mark { bytes: found.range()?, colour: colour(found.severity()) }))
            .chain(self.numbers.pointed_at.clone().map(|bytes| Mark { bytes, colour: theme::ORANGE }))
            .collect();
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            let marks = if text.as_str() == shown { &marks[..] } else { &[] };
            let mut job = highlight::layout(text.as_str(), language, marks);
            job.wrap.max_width = width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        let editor =
            TextEdit::multiline(&mut self.text).id(self.id).code_editor().margin(MARGIN).desired_rows(4);
        let TextEditOutput { response, galley, galley_pos, .. } =
            editor.desired_width(f32::INFINITY).layouter(&mut layouter).show(ui);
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
            self.bind(language);
        }
    }

    fn bind(&mut self, language: Language) {
        self.slot.set(SlotSource::text(language, &self.text));
        self.numbers.forget_ranges();
        self.is_edited = true;
    }

    fn show_report(&self, ui: &mut Ui, report: &Report) {
        let timing = report.timing();
        let (dot, status) = if self.slot.is_pending() {
            (theme::ORANGE, "compiling".to_owned())
        } else if report.has_errors() {
            (theme::PINK, "refused; the last good program is running".to_owned())
        } else if timing.total.is_zero() {
            (theme::GREEN, "live".to_owned())
        } else {
            let how = if timing.compiling.is_zero() { ", with no compile" } else { "" };
            (theme::GREEN, format!("live after {}{how}", timings::time(timing.total.as_secs_f64())))
        };
        // Always the same number of widgets, or the sliders below would get new ids during a drag.
        ui.vertical(|ui| {
            ui.horizontal(|ui| {
                ui.label(RichText::new("●").font(theme::SMALL_CODE).color(dot));
                ui.add(egui::Label::new(theme::note(status)).truncate());
            });
            let line = |text: String, colour| RichText::new(text).font(theme::SMALL_CODE).color(colour);
            for found in report.diagnostics().iter().take(MOST_DIAGNOSTICS) {
                let place = found.range().and(found.line()).map(|line| format!("line {line}: "));
                let text = place.map_or(found.to_string(), |place| {
                    format!("{place}{}: {}", found.severity(), found.message())
                });
                ui.label(line(text, colour(found.severity())));
            }
            if report.diagnostics().len() > MOST_DIAGNOSTICS {
                ui.label(theme::note(format!("and {} more", report.diagnostics().len() - MOST_DIAGNOSTICS)));
            }
            if let Some(failure) = &self.save_failure {
                ui.label(line(format!("not saved: {failure}"), theme::PINK));
            }
        });
    }
}

fn colour(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => theme::PINK,
        Severity::Problem | Severity::Warning => theme::ORANGE,
        _ => theme::FAINT,
    }
}

fn language_of(path: &Path) -> Language {
    if path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("glsl")) {
        Language::Glsl
    } else {
        Language::StackSl
    }
}

/// Replaces the file in one move, so that a full disk loses nothing. A link is followed, and permissions are kept.
fn save(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    let mut name = path.clone().into_os_string();
    name.push(format!(".{}.tmp", std::process::id()));
    let saved = std::fs::write(&name, text).and_then(|()| {
        if let Ok(old) = path.metadata() {
            std::fs::set_permissions(&name, old.permissions())?;
        }
        std::fs::rename(&name, &path)
    });
    saved.inspect_err(|_| _ = std::fs::remove_file(&name))
}
