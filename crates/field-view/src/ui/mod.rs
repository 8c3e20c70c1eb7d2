//! The interface: controls above, editors to the left, the picture, and cards to the right.

mod banner;
mod card;
mod charts;
mod highlight;
pub(crate) mod keys;
mod numbers;
mod programs;
mod slot;
pub(crate) mod theme;
mod timings;
mod toolbar;

use egui::emath::GuiRounding;
use egui::{
    CentralPanel, Color32, Frame, Key, Modifiers, Panel, Rect, ScrollArea, Ui, UiBuilder, pos2, vec2,
};
use field_core::card::Card;
use field_frame::Gpu;

use crate::Window;
use crate::instruments::Feeds;
use crate::playback::Playback;
use crate::screen::PICTURE;
use card::CardView;
use programs::Programs;
use timings::Timings;

const PROGRAMS_WIDTH: f32 = 430.0;
const CARDS_WIDTH: f32 = 350.0;

pub(crate) struct Panels {
    pub(crate) title: String,
    pub(crate) timings: Timings,
    pub(crate) wants_close: bool,
    device: String,
    pub(crate) programs: Programs,
    cards: Vec<CardView>,
    shows_panels: bool,
}

impl Panels {
    pub(crate) fn new(settings: Window, gpu: &Gpu) -> Self {
        Self {
            title: settings.title,
            timings: Timings::new(),
            wants_close: false,
            device: gpu.device().properties().name.clone(),
            programs: Programs::new(settings.knobs, settings.editors),
            cards: Vec::new(),
            shows_panels: true,
        }
    }

    /// Returns the size of the picture area in pixels.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        playback: &mut Playback,
        instruments: &mut Feeds,
        steps: u64,
    ) -> [u32; 2] {
        self.programs.refresh();
        self.take_keys(ui, playback);
        let panel = Frame::new().fill(theme::PANEL);
        Panel::top("toolbar")
            .frame(panel.inner_margin(vec2(14.0, 9.0)))
            .show(ui, |ui| toolbar::show(ui, self, playback, steps));
        if self.shows_panels {
            let (widest, panel) = (0.38 * ui.available_width(), panel.inner_margin(10));
            let side = |side: Panel, width: f32| {
                side.frame(panel).default_size(width).size_range(widest.min(280.0)..=widest)
            };
            // A panel remembers having been squeezed, so a window that grows again gets new ones.
            let room = (widest.min(PROGRAMS_WIDTH) / 20.0) as u32;
            if !self.programs.is_empty() {
                side(Panel::left(("programs", room)), PROGRAMS_WIDTH)
                    .show(ui, |ui| scrolled(ui, |ui| self.programs.show(ui)));
            }
            side(Panel::right(("cards", room)), CARDS_WIDTH)
                .show(ui, |ui| scrolled(ui, |ui| self.show_cards(ui, instruments)));
        }
        // After the editors, so that what was typed in this frame is saved too.
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S)) {
            self.programs.save(ui);
        }
        let centre = CentralPanel::no_frame().show(ui, |ui| {
            // On whole pixels, so that the picture is copied and never blurred.
            let area = ui.max_rect().round_to_pixels(ui.pixels_per_point());
            ui.painter().image(
                PICTURE,
                area,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
            if area.width().min(area.height()) > 80.0 {
                let inside = UiBuilder::new().max_rect(area.shrink(12.0));
                ui.scope_builder(inside, |ui| {
                    banner::show(ui, instruments);
                    self.programs.show_failed_reloads(ui);
                });
            }
            area.size() * ui.pixels_per_point()
        });
        [centre.inner.x, centre.inner.y].map(|side| (side.round() as u32).max(1))
    }

    fn take_keys(&mut self, ui: &Ui, playback: &mut Playback) {
        let presses = |modifiers, key| ui.input_mut(|input| input.count_and_consume_key(modifiers, key));
        self.wants_close |= presses(Modifiers::COMMAND, Key::Q) > 0;
        if presses(Modifiers::COMMAND, Key::E) > 0 {
            self.shows_panels = true;
            self.programs.focus_next(ui);
        }
        if !ui.egui_wants_keyboard_input() {
            playback.is_paused ^= presses(Modifiers::NONE, Key::Space) % 2 == 1;
            (0..presses(Modifiers::NONE, Key::Period)).for_each(|_| playback.single_step());
            playback.wants_reset |= presses(Modifiers::COMMAND, Key::R) > 0;
            self.shows_panels ^= presses(Modifiers::NONE, Key::F) % 2 == 1;
        }
    }

    fn show_cards(&mut self, ui: &mut Ui, instruments: &Feeds) {
        self.cards.resize_with(instruments.feeds.len(), CardView::default);
        let has_chart = |card: &&Card| card.sections().iter().any(|section| section.histogram().is_some());
        let charted =
            instruments.feeds.iter().filter_map(|feed| feed.history.newest()).filter(has_chart).count();
        for (index, (view, feed)) in self.cards.iter_mut().zip(&instruments.feeds).enumerate() {
            ui.push_id(index, |ui| view.show(ui, feed, charted == 1));
        }
        self.timings.show(ui);
    }
}

fn scrolled(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    // Narrower than this nothing can be read, and egui refuses negative sizes.
    if ui.available_width() > 90.0 {
        ScrollArea::vertical().auto_shrink(false).show(ui, contents);
    }
}
