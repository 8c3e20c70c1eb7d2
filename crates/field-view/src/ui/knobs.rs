//! The box of knobs.

use egui::{RichText, Ui};

use super::{numbers, theme};
use crate::Knob;
use crate::knob::Control;

pub(crate) const LANE_NAMES: [&str; 4] = ["x", "y", "z", "w"];
const COLOUR_LANE_NAMES: [&str; 4] = ["red", "green", "blue", "alpha"];
/// Three decimals tell apart the 256 levels of a picked colour.
const COLOUR_STEPS: f64 = 1000.0;

/// Returns whether the user asked to save them.
pub(super) fn show(ui: &mut Ui, knobs: &[Knob], are_unsaved: bool) -> bool {
    let mut wants_save = false;
    theme::boxed(ui, theme::LINE, |ui| {
        theme::heading(ui, "Knobs", |ui| {
            if are_unsaved {
                wants_save = theme::small_button(ui, "Save").on_hover_text("Keep these values").clicked();
                ui.label(theme::note("Ctrl+S"));
            }
        });
        knobs.iter().for_each(|knob| show_knob(ui, knob));
        // Below all the sliders, which would get new ids if a line came or went above them.
        knobs.iter().filter_map(Knob::refusal).for_each(|why| numbers::show_refusal(ui, &why));
    });
    wants_save
}

fn show_knob(ui: &mut Ui, knob: &Knob) {
    let (name, lanes) = (RichText::new(knob.name()).monospace(), knob.lanes());
    let slider = |ui: &mut Ui, label: RichText, lane: usize| {
        let is_whole = knob.control == Control::WholeSliders;
        if let (Some(value), _) = numbers::slider(ui, label.into(), lanes[lane], knob.range(), is_whole) {
            knob.enter(lane, value);
        }
    };
    if knob.control == Control::Switch {
        let mut is_on = lanes[0] != 0.0;
        if ui.checkbox(&mut is_on, name).changed() {
            knob.enter(0, is_on.into());
        }
    } else if lanes.len() == 1 {
        slider(ui, name, 0);
    } else {
        let is_colour = lanes.len() >= 3 && knob.range() == (0.0..=1.0) && knob.control == Control::Sliders;
        ui.horizontal(|ui| {
            numbers::row_label(ui, name.into());
            if is_colour {
                pick_colour(ui, knob, &lanes);
            }
        });
        for (lane, name) in
            if is_colour { COLOUR_LANE_NAMES } else { LANE_NAMES }.iter().enumerate().take(lanes.len())
        {
            slider(ui, RichText::new(format!("  {name}")).monospace().color(theme::FAINT), lane);
        }
    }
}

/// A picture stores colours as its shaders write them, so the numbers are the screen's own.
fn pick_colour(ui: &mut Ui, knob: &Knob, lanes: &[f64]) {
    let mut levels = [0, 1, 2].map(|lane| (lanes[lane] * f64::from(u8::MAX)).round() as u8);
    if ui.color_edit_button_srgb(&mut levels).changed() {
        for (lane, level) in levels.into_iter().enumerate() {
            knob.enter(lane, (f64::from(level) / f64::from(u8::MAX) * COLOUR_STEPS).round() / COLOUR_STEPS);
        }
    }
}
