//! Pause, step, reset and the rates.

use egui::{Align, Button, Color32, DragValue, Id, Key, Layout, RichText, TextEdit, Ui, vec2};
use field_core::card::Value;

use super::{Panels, theme};
use crate::playback::{MOST_STEPS_PER_FRAME, Playback};

/// Of the box that takes the step to run to.
pub(super) fn goal_id() -> Id {
    Id::unique("step to run to")
}

pub(super) fn show(ui: &mut Ui, interface: &mut Panels, playback: &mut Playback, steps: u64) {
    ui.horizontal(|ui| {
        ui.set_min_height(26.0);
        let button = |text| Button::new(text).min_size(vec2(76.0, 26.0));
        let pause = button(if playback.is_paused { "Resume" } else { "Pause" }).selected(playback.is_paused);
        playback.is_paused ^= ui.add(pause).on_hover_text("Space").clicked();
        if ui.add(button("Step")).on_hover_text("Run one step: full stop (.)").clicked() {
            playback.single_step();
        }
        playback.wants_reset |= ui.add(button("Reset")).on_hover_text("Back to step 0: Ctrl+R").clicked();
        ui.add_space(8.0);
        let speed = DragValue::new(&mut playback.steps_per_frame).range(1..=MOST_STEPS_PER_FRAME).speed(0.1);
        ui.add(speed.clamp_existing_to_range(false));
        ui.label(if playback.steps_per_frame == 1 { "step a frame" } else { "steps a frame" });
        ui.add_space(8.0);
        ui.checkbox(&mut playback.pauses_on_fault, "Pause on fault");
        ui.add_space(8.0);
        show_goal(ui, &mut interface.goal, playback, steps);
        ui.add_space(8.0);
        if !interface.source.sources.files.is_empty() {
            let source = button("Source").selected(interface.source.is_open);
            interface.source.is_open ^=
                ui.add(source).on_hover_text("The shaders, with their figures: S").clicked();
            ui.add_space(8.0);
        }
        ui.separator();
        ui.add_space(8.0);
        ui.label(RichText::new(&interface.title).size(15.5).color(Color32::WHITE));
        let colour = if playback.is_paused { theme::ORANGE } else { theme::FAINT };
        let goal = playback.goal.map_or(String::new(), |goal| format!(" of {}", Value::from(goal)));
        ui.label(RichText::new(format!("step {}{goal}", Value::from(steps))).monospace().color(colour));
        if ui.available_width() > 40.0 {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let rate = interface.timings.steps_a_second().filter(|_| !playback.is_paused);
                let rate = rate.map_or(String::new(), |rate| {
                    format!("{rate:.*} steps a second on ", usize::from(rate < 10.0))
                });
                ui.add(egui::Label::new(theme::note(rate + &interface.device)).truncate());
            });
        }
    });
}

fn show_goal(ui: &mut Ui, text: &mut String, playback: &mut Playback, steps: u64) {
    let goal = |text: &str| text.replace([' ', ',', '_'], "").parse::<u64>().ok();
    let colour = if goal(text).is_some() { theme::TEXT } else { theme::PINK };
    let field = TextEdit::singleline(text)
        .id(goal_id())
        .hint_text("Run to step")
        .text_color(colour)
        .desired_width(84.0);
    let is_entered = ui.add(field).on_hover_text("G, the step, and Enter").lost_focus()
        && ui.input(|input| input.key_pressed(Key::Enter));
    if let Some(goal) = goal(text).filter(|_| is_entered) {
        playback.run_to(goal, steps);
        text.clear();
    }
}
