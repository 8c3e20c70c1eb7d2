//! A histogram, and the two kinds of history. In both the newest card is at the right.

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Sense, Stroke, Ui, pos2, vec2};
use field_core::card::{Card, Figure, Histogram, Value};

use super::theme;
use crate::history::{self, CARDS, History, ROWS};

const CAPTION_HEIGHT: f32 = 15.0;

pub(super) fn histogram(ui: &mut Ui, histogram: &Histogram, height: f32) {
    let Some((painter, area)) = chart(ui, height) else { return };
    let Some((low, high)) = histogram.range_text() else {
        painter.text(area.center(), Align2::CENTER_CENTER, "no finite values", theme::SMALL, theme::FAINT);
        return;
    };
    let (bins, mut bars) = (histogram.bins(), Mesh::default());
    let (tallest, width) = (bins.iter().copied().max().unwrap_or(0), area.width() / bins.len() as f32);
    for (bin, &count) in bins.iter().enumerate().filter(|&(_, &count)| count > 0) {
        let share = count as f32 / tallest as f32;
        let [left, right] = [bin, bin + 1].map(|edge| (area.left() + edge as f32 * width).round());
        // A bin that holds anything can be seen.
        let top = area.bottom() - (share * (area.height() - 6.0)).max(1.5);
        let bar = Rect::from_min_max(pos2(left, top), pos2((right - 1.0).max(left + 1.0), area.bottom()));
        bars.add_colored_rect(bar, theme::DEEP_BLUE.lerp_to_gamma(theme::BLUE, 0.35 + 0.65 * share));
    }
    painter.add(bars);
    caption(&painter, area, &low, &high);
    for (count, corner, word) in
        [(histogram.below(), Align2::LEFT_TOP, "below"), (histogram.above(), Align2::RIGHT_TOP, "above")]
    {
        if count > 0 {
            tag(&painter, area, corner, format!("{} {word}", Value::from(count)), theme::ORANGE);
        }
    }
}

/// Each histogram as a column of colour, all on one scale: a histogram's own axis follows its values, which hides
/// how they move.
pub(super) fn distribution_history(ui: &mut Ui, history: &History, section: usize, height: f32) {
    let Some((painter, area)) = chart(ui, height) else { return };
    let histograms: Vec<_> =
        history.cards().iter().map(|card| card.sections().get(section)?.histogram()).collect();
    let ranged = || histograms.iter().flatten().filter_map(|histogram| Some((histogram.range()?, histogram)));
    let lowest = ranged().min_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let Some((((low, _), lowest), ((_, high), highest))) =
        lowest.zip(ranged().max_by(|a, b| a.0.1.total_cmp(&b.0.1)))
    else {
        return;
    };
    let mut mesh = Mesh::default();
    for (column, histogram) in histograms.iter().enumerate() {
        let rows = histogram.map_or([0.0; ROWS], |histogram| history::rows(histogram, (low, high)));
        let x = column_x(area, column, histograms.len());
        for (row, level) in rows.into_iter().enumerate() {
            let corner = mesh.vertices.len() as u32;
            mesh.colored_vertex(
                pos2(x, area.bottom() - area.height() * row as f32 / (ROWS - 1) as f32),
                heat(level),
            );
            if column > 0 && row > 0 {
                let beside = corner - ROWS as u32;
                mesh.indices.extend_from_slice(&[corner, corner - 1, beside, beside, corner - 1, beside - 1]);
            }
        }
    }
    painter.add(mesh);
    if let Some(((low, _), (_, high))) = lowest.range_text().zip(highest.range_text()) {
        tag(&painter, area, Align2::LEFT_TOP, high, theme::TEXT);
        tag(&painter, area, Align2::LEFT_BOTTOM, low, theme::TEXT);
    }
    history_caption(&painter, area, history, "distribution");
}

pub(super) fn figure_history(ui: &mut Ui, history: &History, section: usize, label: &str, height: f32) {
    let Some((painter, area)) = chart(ui, height) else { return };
    let values: Vec<_> = history.cards().iter().map(|card| finite_figure(card, section, label)).collect();
    let by_value = |a: &&(f64, &Figure), b: &&(f64, &Figure)| a.0.total_cmp(&b.0);
    if let Some((low, high)) =
        values.iter().flatten().min_by(by_value).zip(values.iter().flatten().max_by(by_value))
    {
        let inside = area.shrink(4.0);
        let point = |(column, value): (usize, &Option<(f64, &Figure)>)| {
            let share = history::share(value.as_ref()?.0, (low.0, high.0)) as f32;
            Some(pos2(column_x(inside, column, values.len()), inside.bottom() - share * inside.height()))
        };
        let points: Vec<Option<Pos2>> = values.iter().enumerate().map(point).collect();
        // A figure that did not exist leaves a gap.
        for run in points.split(Option::is_none) {
            painter.line(run.iter().flatten().copied().collect(), Stroke::new(1.5, theme::ORANGE));
        }
        if let Some(&Some(newest)) = points.last() {
            painter.circle_filled(newest, 2.5, theme::ORANGE);
        }
        tag(&painter, area, Align2::LEFT_TOP, high.1.text(), theme::TEXT);
        tag(&painter, area, Align2::LEFT_BOTTOM, low.1.text(), theme::TEXT);
    }
    history_caption(&painter, area, history, label);
}

fn finite_figure<'a>(card: &'a Card, section: usize, label: &str) -> Option<(f64, &'a Figure)> {
    let figure = card.sections().get(section)?.figures().iter().find(|figure| figure.label() == label)?;
    match figure.value() {
        Value::Count(count) => Some((count as f64, figure)),
        Value::Number(number) if number.is_finite() => Some((number, figure)),
        _ => None,
    }
}

/// Makes room for a chart and its caption, and returns the chart's area if it can be seen.
fn chart(ui: &mut Ui, height: f32) -> Option<(Painter, Rect)> {
    let (whole, _) =
        ui.allocate_exact_size(vec2(ui.available_width(), height + CAPTION_HEIGHT), Sense::hover());
    ui.is_rect_visible(whole).then(|| {
        let (painter, area) = (ui.painter_at(whole), whole.with_max_y(whole.top() + height));
        painter.rect_filled(area, 0, theme::WELL);
        (painter, area)
    })
}

fn column_x(area: Rect, column: usize, columns: usize) -> f32 {
    area.right() - area.width() * (columns - 1 - column) as f32 / (CARDS - 1) as f32
}

fn heat(level: f32) -> Color32 {
    const STOPS: [Color32; 4] =
        [theme::WELL, theme::DEEP_BLUE, theme::BLUE, Color32::from_rgb(0xff, 0xe2, 0xb8)];
    let place = level.clamp(0.0, 1.0) * 3.0;
    let stop = (place as usize).min(2);
    STOPS[stop].lerp_to_gamma(STOPS[stop + 1], place - stop as f32)
}

fn caption(painter: &Painter, area: Rect, left: &str, right: &str) {
    let below = area.translate(vec2(0.0, 2.0));
    painter.text(below.left_bottom(), Align2::LEFT_TOP, left, theme::SMALL_CODE, theme::FAINT);
    painter.text(below.right_bottom(), Align2::RIGHT_TOP, right, theme::SMALL_CODE, theme::FAINT);
}

fn history_caption(painter: &Painter, area: Rect, history: &History, subject: &str) {
    let oldest = history.cards().front().map_or(0, Card::step);
    caption(painter, area, &format!("{subject} since step {}", Value::from(oldest)), "now");
}

/// Text in a corner, which can be read over whatever is there.
fn tag(painter: &Painter, area: Rect, corner: Align2, text: String, colour: Color32) {
    let text = painter.layout_no_wrap(text, theme::SMALL_CODE, colour);
    let place = corner.align_size_within_rect(text.size() + vec2(8.0, 2.0), area);
    painter.rect_filled(place, 0, theme::WELL.gamma_multiply(0.75));
    painter.galley(place.min + vec2(4.0, 1.0), text, colour);
}
