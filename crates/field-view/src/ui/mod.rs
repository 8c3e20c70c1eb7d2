//! The interface: controls above, and around the picture the editors or the source view, and the cards.

mod banner;
mod card;
mod charts;
mod highlight;
pub(crate) mod keys;
mod knobs;
mod numbers;
mod panels;
mod programs;
mod slot;
mod source;
pub(crate) mod theme;
mod timings;
mod toolbar;

use std::time::{Duration, Instant};

use egui::emath::GuiRounding;
use egui::{CentralPanel, Color32, Frame, Key, Modifiers, Panel, Rect, Ui, UiBuilder, Vec2, pos2, vec2};
use field_frame::Gpu;

use crate::Window;
use crate::instruments::Feeds;
use crate::playback::Playback;
use crate::pointer::PointerTracker;
use crate::screen::PICTURE;
use crate::sources::Holder;
use card::CardView;
pub(crate) use knobs::LANE_NAMES;
use programs::Programs;
use source::SourceView;
use timings::Timings;

const REMARK_STAYS: Duration = Duration::from_secs(4);

pub(crate) struct Panels {
    pub(crate) title: String,
    pub(crate) timings: Timings,
    pub(crate) wants_close: bool,
    pub(crate) wants_save: bool,
    pub(crate) wants_screenshot: bool,
    pub(crate) pointer: PointerTracker,
    /// The simulation's own error.
    pub(crate) trouble: Option<String>,
    /// What came of a save or a screenshot, and when.
    remark: Option<(String, Instant)>,
    /// The step to run to, as it is being typed.
    goal: String,
    wants_goal: bool,
    shape: Option<[u32; 2]>,
    device: String,
    pub(crate) programs: Programs,
    pub(crate) source: SourceView,
    cards: Vec<CardView>,
    shows_panels: bool,
}

impl Panels {
    pub(crate) fn new(settings: Window, gpu: &Gpu) -> Self {
        Self {
            source: SourceView::new(&settings),
            title: settings.title,
            timings: Timings::new(),
            wants_close: false,
            wants_save: false,
            wants_screenshot: false,
            pointer: PointerTracker::default(),
            trouble: None,
            remark: None,
            goal: String::new(),
            wants_goal: false,
            shape: settings.shape,
            device: gpu.device().properties().name.clone(),
            programs: Programs::new(settings.knobs, settings.editors),
            cards: Vec::new(),
            shows_panels: true,
        }
    }

    pub(crate) fn renew(&mut self, settings: Window) {
        (self.shape, self.cards) = (settings.shape, Vec::new());
        self.source.renew(&settings);
        self.programs.renew(settings.knobs, settings.editors);
    }

    /// Follows what has been compiled or saved, also while the window is hidden.
    pub(crate) fn refresh(&mut self) {
        self.programs.refresh();
        self.source.refresh(&self.programs.drafts);
    }

    pub(crate) fn say(&mut self, remark: String) {
        self.remark = Some((remark, Instant::now()));
    }

    /// Returns the size of the picture area in pixels.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        playback: &mut Playback,
        instruments: &mut Feeds,
        steps: u64,
    ) -> [u32; 2] {
        self.refresh();
        self.take_keys(ui, playback);
        let panel = Frame::new().fill(theme::PANEL);
        if self.shows_panels {
            Panel::top("toolbar")
                .frame(panel.inner_margin(vec2(14.0, 9.0)))
                .show(ui, |ui| toolbar::show(ui, self, playback, steps));
            if self.source.is_open {
                self.show_source_panels(ui, instruments, playback.is_paused);
            } else {
                self.show_side_panels(ui, instruments);
            }
        }
        self.wants_save |= std::mem::take(&mut self.programs.wants_knobs_saved);
        // After the editors, so that what was typed in this frame is saved too.
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S)) {
            let shown = self.source.shown_file().map(|file| file.holder);
            self.programs.save(ui, if let Some(Holder::Slot(index)) = shown { Some(index) } else { None });
            self.source.sources.save_all();
            self.wants_save = true;
        }
        if std::mem::take(&mut self.wants_goal) {
            ui.memory_mut(|memory| memory.request_focus(toolbar::goal_id()));
        }
        let size = CentralPanel::no_frame().show(ui, |ui| self.show_picture(ui, instruments)).inner;
        [size.x, size.y].map(|side| (side.round() as u32).max(1))
    }

    /// Returns its size in pixels.
    fn show_picture(&mut self, ui: &mut Ui, instruments: &mut Feeds) -> Vec2 {
        let room = ui.max_rect();
        let shape = self.shape.map(|[width, height]| vec2(width as f32, height as f32));
        let size = shape.map_or(room.size(), |shape| shape * (room.size() / shape).min_elem());
        // On whole pixels, so that the picture is copied and never blurred.
        let area = Rect::from_center_size(room.center(), size).round_to_pixels(ui.pixels_per_point());
        ui.painter().rect_filled(room, 0.0, if self.shows_panels { theme::WELL } else { Color32::BLACK });
        ui.painter().image(PICTURE, area, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        self.pointer.follow(ui, area);
        if self.shows_panels && room.width().min(room.height()) > 80.0 {
            ui.scope_builder(UiBuilder::new().max_rect(room.shrink(12.0)), |ui| {
                let shown = self.source.shown_file().map(|file| &*file.name);
                banner::show(ui, instruments, shown);
                if let Some(trouble) = &self.trouble {
                    let (heading, errors) = trouble.split_once('\n').unwrap_or((trouble, ""));
                    programs::show_refused_save(ui, heading, errors);
                }
                self.programs.show_failed_reloads(ui, shown);
                if let Some((remark, _)) = self.remark.as_ref().filter(|(_, at)| at.elapsed() < REMARK_STAYS)
                {
                    theme::boxed(ui, theme::LINE, |ui| _ = ui.label(remark));
                }
            });
        }
        area.size() * ui.pixels_per_point()
    }

    fn take_keys(&mut self, ui: &Ui, playback: &mut Playback) {
        let presses = |modifiers, key| ui.input_mut(|input| input.count_and_consume_key(modifiers, key));
        self.wants_close |= presses(Modifiers::COMMAND, Key::Q) > 0;
        if presses(Modifiers::COMMAND, Key::E) > 0 {
            self.shows_panels = true;
            if self.source.is_open {
                self.source.focus(ui, &self.programs.drafts);
            } else {
                self.programs.focus_next(ui);
            }
        }
        let [back, on] = [Key::PageUp, Key::PageDown].map(|key| presses(Modifiers::COMMAND, key) as isize);
        self.source.turn(ui, &self.programs.drafts, on - back);
        if !ui.egui_wants_keyboard_input() {
            playback.is_paused ^= presses(Modifiers::NONE, Key::Space) % 2 == 1;
            (0..presses(Modifiers::NONE, Key::Period)).for_each(|_| playback.single_step());
            playback.wants_reset |= presses(Modifiers::COMMAND, Key::R) > 0;
            self.shows_panels ^= presses(Modifiers::NONE, Key::F) % 2 == 1;
            if presses(Modifiers::NONE, Key::S) % 2 == 1 {
                (self.source.is_open, self.shows_panels) =
                    (!(self.source.is_open && self.shows_panels), true);
            }
            let inspecting = &mut self.source.inspecting;
            inspecting.is_on ^= presses(Modifiers::NONE, Key::I) % 2 == 1 && inspecting.has_inspector();
            self.wants_screenshot |= presses(Modifiers::NONE, Key::P) > 0;
            // The box gets the keyboard only after this frame's text, which has the G in it.
            self.wants_goal = presses(Modifiers::NONE, Key::G) > 0;
            self.shows_panels |= self.wants_goal;
            if presses(Modifiers::NONE, Key::Home) > 0 {
                self.pointer.go_home();
            }
        }
    }
}
