//! The text itself: numbers to its left, figures to its right, and errors and faults below their lines.

use egui::{
    Align, Align2, Color32, Frame, Id, Margin, Rect, ScrollArea, Sense, Shape, Stroke, TextBuffer, TextEdit,
    Ui,
};
use egui::{pos2, vec2};
use field_slot::Language;

use super::figures;
use super::indenting::Indenting;
use super::layout::{CodeLayout, ROW};
use super::notes::{Findings, Notes};
use crate::inspecting::Inspecting;
use crate::ui::{keys, theme};

const MARGIN: Margin = Margin { left: 46, right: 0, top: 6, bottom: 6 };
const FIGURES_SHARE: f32 = 0.4;
const WIDEST_FIGURES: f32 = 460.0;

#[derive(Default)]
pub(super) struct CodeView {
    layout: CodeLayout,
    notes: Notes,
    pub(super) sought: Option<Sought>,
}

/// What to scroll to.
pub(super) enum Sought {
    /// By its number in the figures.
    Line(u32),
    FirstMark,
}

/// A text, and how it may be treated.
pub(super) struct Code<'a> {
    pub(super) id: Id,
    pub(super) text: &'a mut String,
    pub(super) language: Language,
    pub(super) is_editable: bool,
}

impl CodeView {
    /// Says whether the text was edited.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        code: Code<'_>,
        findings: &Findings,
        inspecting: &mut Inspecting,
    ) -> bool {
        let area = ui.available_rect_before_wrap();
        let beside = if inspecting.is_on { (FIGURES_SHARE * area.width()).min(WIDEST_FIGURES) } else { 0.0 };
        let divide = (area.right() - beside).round();
        ui.painter().rect_filled(area, 0, theme::WELL);
        ui.painter().rect_filled(area.with_min_x(divide), 0, theme::WELL.lerp_to_gamma(theme::BOX, 0.55));
        let scrolled = ScrollArea::vertical().id_salt(code.id).auto_shrink(false).animated(false);
        scrolled.show(ui, |ui| self.show_lines(ui, code, findings, inspecting, (area, divide))).inner
    }

    fn show_lines(
        &mut self,
        ui: &mut Ui,
        Code { id, text, language, is_editable }: Code<'_>,
        findings: &Findings,
        inspecting: &mut Inspecting,
        (area, divide): (Rect, f32),
    ) -> bool {
        let width = divide - area.left();
        // In whole steps, so that dragging the panel's edge seldom lays everything out again.
        let wrap_at = (((width - MARGIN.sum().x - 6.0) / 8.0).floor() * 8.0).max(24.0);
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _| {
            self.notes.update(findings, text.as_str());
            self.layout.galley(ui, (text.as_str(), language), wrap_at, &self.notes.rooms)
        };
        let (behind, mut buffer) = (ui.painter().add(Shape::Noop), Indenting { text, is_editable });
        let editor =
            TextEdit::multiline(&mut buffer).id(id).code_editor().frame(Frame::new().inner_margin(MARGIN));
        let editor = editor.cursor_at_end(false).desired_width(width).min_size(vec2(width, area.height()));
        let output = editor.layouter(&mut layouter).show(ui);
        keys::hold_focus(ui, id);

        let (spans, top) = (&self.layout.spans, output.galley_pos.y);
        let rect_of = |index: usize| {
            Rect::from_x_y_ranges(area.x_range(), top + spans[index].min..=top + spans[index].max)
        };
        let sought = self.sought.take().and_then(|sought| match sought {
            Sought::Line(line) => Some(self.notes.index_of(line)),
            Sought::FirstMark => self.notes.rooms.iter().position(|room| room.below > 0),
        });
        if let Some(index) = sought {
            ui.scroll_to_rect(rect_of(index.min(spans.len() - 1)), Some(Align::Center));
        }
        let first = spans.partition_point(|span| top + span.min <= area.top()).saturating_sub(1);
        let (mut tints, painter) = (Vec::new(), ui.painter().clone());
        for index in (first..spans.len()).take_while(|&index| rect_of(index).top() < area.bottom()) {
            let (rect, figures) = (rect_of(index), self.notes.figures(index));
            let is_flawed = figures.is_some_and(|(_, line)| line.has_flaws());
            let colour = self.notes.marks(index).map(|mark| mark.colour).next();
            let colour = colour.or(is_flawed.then_some(theme::PINK));
            if let Some(colour) = colour {
                tints.push(Shape::rect_filled(rect, 0, tint(colour, 0.13)));
                tints.push(Shape::rect_filled(rect.with_max_x(rect.left() + 3.0), 0, colour));
            } else if ui.rect_contains_pointer(rect) {
                tints.push(Shape::rect_filled(rect, 0, theme::BLUE.gamma_multiply(0.07)));
            }
            // Without a rule, it is hard to see which line a long run of figures belongs to.
            if self.notes.rooms.get(index).is_some_and(|room| room.beside > 1) {
                let rule = Stroke::new(1.0, theme::BOX.lerp_to_gamma(theme::LINE, 0.5));
                tints.extend([rect.top(), rect.bottom()].map(|y| Shape::hline(rect.x_range(), y, rule)));
            }
            let number = pos2(output.galley_pos.x - 10.0, rect.top() + 1.5);
            painter.text(
                number,
                Align2::RIGHT_TOP,
                index + 1,
                theme::SMALL_CODE,
                colour.unwrap_or(theme::DIM),
            );
            if let Some((file, line)) = figures {
                if line.runs == 0 {
                    painter.rect_filled(
                        rect.with_max_x(divide).with_min_x(number.x + 4.0),
                        0,
                        theme::WELL.gamma_multiply(0.66),
                    );
                }
                let trail = findings.inspection.as_ref().and_then(|it| it.trail.as_ref());
                let trail = trail.filter(|trail| Some(trail.invocation) == inspecting.followed());
                figures::show(ui, rect.with_min_x(divide), (file, line), trail, inspecting);
            }
            for (row, mark) in self.notes.marks(index).enumerate() {
                let band = Rect::from_min_size(
                    rect.left_bottom() + vec2(0.0, row as f32 * ROW),
                    vec2(rect.width(), ROW),
                );
                painter.rect_filled(band, 0, tint(mark.colour, 0.42));
                painter.rect_filled(band.with_max_x(band.left() + 3.0), 0, mark.colour);
                let inside = band.with_min_x(output.galley_pos.x).shrink2(vec2(2.0, 0.0));
                figures::put(
                    &painter,
                    inside,
                    Align2::LEFT_CENTER,
                    &format!("▲ {}", mark.message),
                    Color32::WHITE,
                );
                ui.interact(band, id.with((index, row)), Sense::hover()).on_hover_text(&mark.message);
            }
        }
        painter.set(behind, tints);
        output.response.changed()
    }
}

/// Pink is for text, and turns grey as a background.
fn tint(colour: Color32, strength: f32) -> Color32 {
    if colour == theme::PINK {
        theme::ALARM.gamma_multiply(1.5 * strength)
    } else {
        colour.gamma_multiply(0.6 * strength)
    }
}
