//! Faults and alarms. They stand over the picture, because a card or an editor may be scrolled out of sight.

use egui::{Label, RichText, Ui};
use field_guard::Fault;

use super::theme;
use crate::instruments::Feeds;

/// More would cover the picture.
const MOST_FAULTS: usize = 2;
const MOST_LINES: usize = 4;

/// The faults of the file that is `shown` in the source view are marked there, and take one line here.
pub(super) fn show(ui: &mut Ui, instruments: &mut Feeds, shown: Option<&str>) {
    let mut lines: Vec<String> = instruments.alarms().map(str::to_owned).collect();
    let can_clear = !lines.is_empty() || !instruments.faults.is_empty();
    if !can_clear {
        for card in instruments.feeds.iter().filter_map(|feed| feed.history.newest()) {
            lines.extend(card.alerts().iter().map(|alert| format!("{}: {alert}", card.title())));
        }
    }
    let (faults, unshown) = instruments.faults.split_at(instruments.faults.len().min(MOST_FAULTS));
    if lines.len() > MOST_LINES || !unshown.is_empty() {
        let more = unshown.len() + lines.drain(lines.len().min(MOST_LINES - 1)..).count();
        lines.push(format!("and {more} more"));
    }
    if lines.is_empty() && faults.is_empty() {
        return;
    }
    let mut is_cleared = false;
    theme::alarm(ui, |ui| {
        let list = |ui: &mut Ui| {
            ui.vertical(|ui| {
                faults.iter().for_each(|fault| show_fault(ui, fault, shown));
                lines.iter().for_each(|line| _ = ui.label(RichText::new(line).monospace()));
            });
        };
        let clear = |ui: &mut Ui| {
            can_clear && ui.button("Clear").on_hover_text("Forget it, and watch for the next").clicked()
        };
        is_cleared = egui::Sides::new().shrink_left().wrap().show(ui, list, clear).1;
    });
    if is_cleared {
        instruments.clear_alarms();
    }
}

fn show_fault(ui: &mut Ui, fault: &Fault, shown: Option<&str>) {
    if shown == Some(&fault.at.file) {
        ui.label(RichText::new(format!("{} fault at {}", fault.kind, fault.at)).monospace());
        return;
    }
    let diagnostic = fault.to_diagnostic();
    ui.label(RichText::new(format!("{}: {}", fault.at, diagnostic.message())).monospace());
    if let Some(text) = &fault.at.text {
        let line = RichText::new(format!(" {text} ")).monospace().background_color(theme::PANEL);
        ui.add(Label::new(line).truncate());
    }
    diagnostic.notes().iter().for_each(|note| _ = ui.label(RichText::new(note).monospace()));
    ui.add_space(4.0);
}
