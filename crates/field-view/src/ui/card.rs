//! A card: alerts, then for each section its figures, its histogram and its history.

use egui::{Align2, Color32, CursorIcon, Rect, RichText, Sense, Ui, vec2};
use field_core::card::{Section, Trend, Value};

use super::{charts, theme};
use crate::history::History;

const FIGURE_HEIGHT: f32 = 34.0;

#[derive(Default)]
pub(super) struct CardView {
    /// The section and label of the figure whose history was asked for.
    plotted: Option<(usize, String)>,
}

impl CardView {
    /// `controls` go below the heading.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        (name, history): (&str, &History),
        is_alone: bool,
        controls: impl FnOnce(&mut Ui),
    ) {
        let Some(card) = history.newest() else {
            return theme::boxed(ui, theme::LINE, |ui| {
                theme::heading(ui, name, |ui| _ = ui.label(theme::note("no snapshot yet")));
                controls(ui);
            });
        };
        theme::boxed(ui, if card.alerts().is_empty() { theme::LINE } else { theme::ALARM }, |ui| {
            theme::heading(ui, card.title(), |ui| {
                _ = ui.label(theme::note(format!("step {}", Value::from(card.step()))))
            });
            controls(ui);
            for alert in card.alerts() {
                theme::alarm(ui, |ui| _ = ui.label(RichText::new(alert).monospace()));
            }
            let histograms = card.sections().iter().filter_map(Section::histogram).count();
            let chart_height = (if is_alone { 170.0 } else { 80.0 } / histograms.max(1) as f32).max(44.0);
            for (index, section) in card.sections().iter().enumerate() {
                if !section.label().is_empty() {
                    ui.label(RichText::new(section.label()).monospace().color(theme::BLUE));
                }
                self.show_figures(ui, index, section);
                if let Some(histogram) = section.histogram() {
                    charts::histogram(ui, histogram, chart_height);
                }
                self.show_history(ui, history, index, section, chart_height);
            }
        });
    }

    fn show_figures(&mut self, ui: &mut Ui, index: usize, section: &Section) {
        let (figures, width) = (section.figures(), ui.available_width());
        let texts: Vec<_> = figures.iter().map(|figure| figure.text()).collect();
        // With room for the arrow, and for a few more digits, so that the columns seldom jump.
        let letters = texts.iter().map(|text| text.chars().count() + 2).max().unwrap_or(0).max(12);
        let letter = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::CODE, '0'));
        let mut columns = ((width / (letters as f32 * letter)) as usize).clamp(1, 4);
        let fits = |text: &String| (text.len() + 2) as f32 * letter < width / figures.len() as f32;
        if (3..=4).contains(&figures.len()) && texts.iter().all(fits) {
            columns = figures.len();
        }
        let cell = vec2(width / columns as f32, FIGURE_HEIGHT);
        let (_, area) = ui.allocate_space(vec2(width, figures.len().div_ceil(columns) as f32 * cell.y));
        if !ui.is_rect_visible(area) {
            return;
        }
        for (place, (figure, text)) in figures.iter().zip(texts).enumerate() {
            let corner = area.min + vec2((place % columns) as f32, (place / columns) as f32) * cell;
            let id = ui.make_persistent_id((index, place));
            let response = ui.interact(Rect::from_min_size(corner, cell), id, Sense::CLICK);
            let key = Some((index, figure.label().to_owned()));
            let is_plotted = self.plotted == key;
            if response
                .on_hover_cursor(CursorIcon::PointingHand)
                .on_hover_text("Click for its history")
                .clicked()
            {
                self.plotted = key.filter(|_| !is_plotted);
            }
            let (arrow, colour) = match figure.trend() {
                Some(Trend::Rose) => ("▲", theme::GREEN),
                Some(Trend::Fell) => ("▼", theme::PINK),
                None => ("", Color32::WHITE),
            };
            let (painter, label_colour) =
                (ui.painter(), if is_plotted { theme::ORANGE } else { theme::FAINT });
            painter.text(corner, Align2::LEFT_TOP, figure.label(), theme::SMALL, label_colour);
            let value = painter.text(corner + vec2(0.0, 15.0), Align2::LEFT_TOP, text, theme::CODE, colour);
            painter.text(
                value.right_center() + vec2(3.0, 0.0),
                Align2::LEFT_CENTER,
                arrow,
                theme::SMALL_CODE,
                colour,
            );
        }
    }

    fn show_history(&self, ui: &mut Ui, history: &History, index: usize, section: &Section, height: f32) {
        match &self.plotted {
            Some((plotted, label)) if *plotted == index => {
                charts::figure_history(ui, history, index, label, height)
            }
            _ if section.histogram().is_some() => charts::distribution_history(ui, history, index, height),
            _ => {}
        }
    }
}
