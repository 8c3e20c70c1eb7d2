//! The values of the followed invocation, in the order in which it gave them.

use std::sync::Arc;

use egui::{Align2, CursorIcon, ScrollArea, Sense, Ui, vec2};
use field_core::card::count_text;

use super::digits::brief;
use super::figures::put;
use super::layout::ROW;
use crate::inspecting::Inspecting;
use crate::sources::Sources;
use crate::ui::theme;

const MOST_ROWS: f32 = 12.0;
const LINE_WIDTH: f32 = 30.0;

/// Returns the file and the line of a value that was clicked.
pub(super) fn show(
    ui: &mut Ui,
    inspecting: &mut Inspecting,
    sources: &Sources,
    is_paused: bool,
) -> Option<(Arc<str>, u32)> {
    let (invocation, inspection) = (inspecting.followed()?, inspecting.inspection().cloned());
    let trail = inspection.as_ref().and_then(|it| it.trail.as_ref()).filter(|it| it.invocation == invocation);
    let mut clicked = None;
    theme::boxed(ui, theme::ORANGE.gamma_multiply(0.6), |ui| {
        theme::heading(ui, &format!("invocation {}", count_text(invocation.into())), |ui| {
            if inspecting.can_follow() && theme::small_button(ui, "Stop").clicked() {
                inspecting.follow(None);
            }
        });
        let Some(trail) = trail else {
            ui.label(theme::note(if is_paused {
                "Press Step for its values."
            } else {
                "Its values come with the next step."
            }));
            return;
        };
        ui.label(theme::note(format!("in order, at {}", trail.moment)));
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical().id_salt("trail").max_height(MOST_ROWS * ROW);
        let height = ROW * MOST_ROWS.min(trail.values.len() as f32);
        list.min_scrolled_height(height).show_rows(ui, ROW, trail.values.len(), |ui, rows| {
            for value in &trail.values[rows] {
                let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
                if response.hovered() {
                    ui.painter().rect_filled(row, 3, theme::LINE);
                }
                let is_finite = value.value.iter().all(|number| number.to_f64().is_finite());
                let digits =
                    if value.value.len() == 1 { value.value_text() } else { format!("({})", brief(value)) };
                let (text, number) =
                    (format!("{} = {digits}", value.name), row.with_max_x(row.left() + LINE_WIDTH));
                put(ui.painter(), number, Align2::RIGHT_CENTER, &value.line.to_string(), theme::DIM);
                let colour = if is_finite { theme::TEXT } else { theme::PINK };
                put(ui.painter(), row.with_min_x(number.right() + 8.0), Align2::LEFT_CENTER, &text, colour);
                let hint =
                    format!("{}:{}\n{}", sources.title_of(&value.file), value.line, value.value_text());
                if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(hint).clicked() {
                    clicked = Some((value.file.clone(), value.line));
                }
            }
        });
        trail.note().into_iter().for_each(|note| _ = ui.label(theme::note(note)));
    });
    clicked
}
