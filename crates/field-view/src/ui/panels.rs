//! The two ways in which the room around the picture is divided.

use egui::{Frame, Panel, ScrollArea, Ui};
use field_core::card::Card;

use super::card::CardView;
use super::{Panels, theme};
use crate::instruments::Feeds;

const PROGRAMS_WIDTH: f32 = 430.0;
const CARDS_WIDTH: f32 = 350.0;
/// The source view's share of the window's width, and the cards' share of the height beside it.
const SOURCE_SHARE: f32 = 0.62;
const CARDS_SHARE: f32 = 0.54;
const TWO_COLUMNS_FROM: f32 = 380.0;
/// Narrower than this nothing can be read, and egui refuses negative sizes.
const NARROWEST: f32 = 90.0;

impl Panels {
    /// Knobs and slots to the left, and cards to the right.
    pub(super) fn show_side_panels(&mut self, ui: &mut Ui, instruments: &Feeds) {
        let widest = 0.38 * ui.available_width();
        let side = |side: Panel, width: f32| {
            side.frame(frame()).default_size(width).size_range(widest.min(280.0)..=widest)
        };
        // A panel remembers having been squeezed, so a window that grows again gets new ones.
        let room = (widest.min(PROGRAMS_WIDTH) / 20.0) as u32;
        if !self.programs.is_empty() {
            side(Panel::left(("programs", room)), PROGRAMS_WIDTH)
                .show(ui, |ui| scrolled(ui, "programs", |ui| self.programs.show(ui)));
        }
        side(Panel::right(("cards", room)), CARDS_WIDTH).show(ui, |ui| {
            scrolled(ui, "cards", |ui| {
                self.source.show_pins(ui);
                self.show_cards(ui, instruments);
            });
        });
    }

    /// The source view to the left, and two columns of cards below the picture.
    pub(super) fn show_source_panels(&mut self, ui: &mut Ui, instruments: &Feeds, is_paused: bool) {
        let size = ui.available_size();
        let room = [size.x, size.y].map(|side| (side / 40.0) as u32);
        let left = Panel::left(("source", room)).frame(frame());
        left.default_size(SOURCE_SHARE * size.x).size_range(0.3 * size.x..=0.85 * size.x).show(ui, |ui| {
            if ui.available_size().min_elem() > NARROWEST {
                self.source.show(ui, &mut self.programs.drafts, &instruments.faults, is_paused);
            }
            ui.take_available_space();
        });
        let below = Panel::bottom(("picked", room)).frame(frame()).resizable(true);
        below.default_size(CARDS_SHARE * size.y).size_range(0.1 * size.y..=0.85 * size.y).show(ui, |ui| {
            if ui.available_width() > TWO_COLUMNS_FROM {
                ui.columns_const(|[left, right]| {
                    scrolled(left, "picked", |ui| self.show_first_column(ui, is_paused));
                    scrolled(right, "cards", |ui| self.show_second_column(ui, instruments, is_paused));
                });
            } else {
                scrolled(ui, "both", |ui| {
                    self.show_first_column(ui, is_paused);
                    self.show_second_column(ui, instruments, is_paused);
                });
            }
            ui.take_available_space();
        });
    }

    /// Pins go where they are seen at once, which is the second column while a picture fills the first.
    fn show_first_column(&mut self, ui: &mut Ui, is_paused: bool) {
        self.source.show_picture(ui, is_paused);
        if !self.source.has_details() {
            self.source.show_pins(ui);
        }
        self.programs.show_knobs(ui);
    }

    fn show_second_column(&mut self, ui: &mut Ui, instruments: &Feeds, is_paused: bool) {
        self.source.show_trail(ui, is_paused);
        if self.source.has_details() {
            self.source.show_pins(ui);
        }
        self.show_cards(ui, instruments);
    }

    fn show_cards(&mut self, ui: &mut Ui, instruments: &Feeds) {
        self.cards.resize_with(instruments.feeds.len(), CardView::default);
        let has_chart = |card: &&Card| card.sections().iter().any(|section| section.histogram().is_some());
        let charted =
            instruments.feeds.iter().filter_map(|feed| feed.history.newest()).filter(has_chart).count();
        let is_alone = charted == 1 && !self.source.is_open;
        for (index, (view, feed)) in self.cards.iter_mut().zip(&instruments.feeds).enumerate() {
            ui.push_id(index, |ui| view.show(ui, (&feed.name, &feed.history), is_alone, |_| {}));
        }
        self.timings.show(ui);
    }
}

fn frame() -> Frame {
    Frame::new().fill(theme::PANEL).inner_margin(10)
}

fn scrolled(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    if ui.available_width() > NARROWEST {
        let upright = egui::Layout::top_down(egui::Align::Min);
        ScrollArea::vertical()
            .id_salt(name)
            .auto_shrink(false)
            .show(ui, |ui| ui.with_layout(upright, contents));
    }
}
