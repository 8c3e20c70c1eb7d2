//! The rows beside one line: its branches and loops, and for each value a name, a small histogram, a range and its flaws.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, CursorIcon, Id, Mesh, Painter, Rect, RichText, Sense, Ui, pos2, vec2};
use field_core::card::count_text;
use field_inspect::{FileFigures, Followed, LineFigures, Trail, ValueFigures};

use super::digits::{brief, range_within};
use super::layout::ROW;
use super::notes::has_flow;
use crate::inspecting::{Inspecting, Picked};
use crate::ui::{LANE_NAMES, theme};

const NAME_SHARE: f32 = 0.26;
const CHART_WIDTH: f32 = 66.0;
const BAR_WIDTH: f32 = 3.0;
/// Of the small code font, rounded up.
const LETTER_WIDTH: f32 = 6.7;
const GAP: f32 = 8.0;
const LANE_COLOURS: [Color32; 4] = [theme::BLUE, theme::GREEN, theme::VIOLET, theme::FAINT];

/// Where the parts of a row go.
struct Columns {
    whole: Rect,
    name: Rect,
    chart: Rect,
    rest: Rect,
}

impl Columns {
    fn new(area: Rect, row: usize) -> Self {
        let whole = Rect::from_min_size(area.min + vec2(0.0, row as f32 * ROW), vec2(area.width(), ROW));
        let left = (whole.left() + NAME_SHARE * whole.width()).round() + GAP;
        Self {
            whole,
            name: whole.with_min_x(whole.left() + GAP).with_max_x(left - GAP),
            chart: whole.with_min_x(left).with_max_x(left + CHART_WIDTH).shrink2(vec2(0.0, 2.0)),
            rest: whole.with_min_x(left + CHART_WIDTH + GAP).with_max_x(whole.right() - GAP),
        }
    }
}

pub(super) fn show(
    ui: &Ui,
    area: Rect,
    (file, line): (&FileFigures, &LineFigures),
    trail: Option<&Trail>,
    inspecting: &mut Inspecting,
) {
    let (painter, first) = (ui.painter(), Columns::new(area, 0));
    if line.runs == 0 || (line.values.is_empty() && !has_flow(line)) {
        let place = first.rest.with_min_x(first.chart.left());
        put(painter, place, Align2::LEFT_CENTER, &line.flow_summaries().join(" · "), theme::DIM);
        return;
    }
    if has_flow(line) {
        show_flow(ui, &first, line);
    }
    for (index, value) in line.values.iter().enumerate() {
        let columns = Columns::new(area, index + usize::from(has_flow(line)));
        if !ui.is_rect_visible(columns.whole) {
            continue;
        }
        let picked = Picked::new(file, line, index);
        let is_it = |it: &&Followed| {
            (it.line, it.column, &it.name, &it.file) == (line.line, value.column, &value.name, &file.name)
        };
        let followed = Vec::from_iter(trail.iter().flat_map(|trail| &trail.values).filter(is_it));
        let response = ui.interact(columns.whole, Id::unique(("value", line.line, index)), Sense::CLICK);
        let is_pictured = inspecting.pictured.as_ref().is_some_and(|it| it.value.is_same(&picked));
        let is_picked = is_pictured || inspecting.is_pinned(&picked);
        if response.hovered() || is_picked {
            let fill = theme::DEEP_BLUE.gamma_multiply(if response.hovered() { 0.45 } else { 0.3 });
            painter.rect_filled(columns.whole.shrink2(vec2(3.0, 0.0)), 3, fill);
        }
        show_value(painter, &columns, value, &followed, is_picked);
        let response =
            response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui(|ui| show_details(ui, value));
        if response.secondary_clicked() {
            inspecting.show_as_picture(picked);
        } else if response.clicked() {
            inspecting.toggle_pin(picked);
        }
    }
}

fn show_flow(ui: &Ui, columns: &Columns, line: &LineFigures) {
    let (painter, summary) = (ui.painter(), line.flow_summaries().join(" · "));
    let word = if line.loops.is_empty() { "branch" } else { "loop" };
    put(painter, columns.name, Align2::RIGHT_CENTER, word, theme::VIOLET);
    let mut place = columns.rest.with_min_x(columns.chart.left());
    if let ([branch, ..], []) = (&line.branches[..], &line.loops[..]) {
        let (rail, share) =
            (columns.chart.shrink2(vec2(0.0, 4.0)), branch.taken as f32 / branch.reached.max(1) as f32);
        painter.rect_filled(rail, 2, theme::LINE);
        if branch.taken > 0 {
            painter.rect_filled(
                rail.with_max_x(rail.left() + (share * rail.width()).max(2.0)),
                2,
                theme::VIOLET,
            );
        }
        place = columns.rest;
    }
    put(painter, place, Align2::LEFT_CENTER, &summary, theme::FAINT);
    ui.interact(columns.whole, Id::unique(("flow", line.line)), Sense::hover()).on_hover_text(summary);
}

fn show_value(
    painter: &Painter,
    columns: &Columns,
    value: &ValueFigures,
    followed: &[&Followed],
    is_picked: bool,
) {
    let name_colour = if is_picked { Color32::WHITE } else { theme::FAINT };
    put(painter, columns.name, Align2::RIGHT_CENTER, &value.name, name_colour);
    show_histograms(painter, columns.chart, value, followed.last().copied());
    let mut rest = columns.rest;
    if let Some(alert) = value.alert() {
        let text = painter.layout_no_wrap(alert, theme::SMALL_CODE, Color32::WHITE);
        let badge = Align2::RIGHT_CENTER.align_size_within_rect(vec2(text.size().x + 8.0, ROW - 2.0), rest);
        painter.rect_filled(badge, 3, theme::ALARM);
        painter.galley(badge.center() - text.size() / 2.0, text, Color32::WHITE);
        rest.max.x = badge.left() - 4.0;
    }
    let (text, colour) = match followed {
        [] if value.count == 0 => ("never ran".to_owned(), theme::DIM),
        [] => (range_within(value, (rest.width() / LETTER_WIDTH) as usize).unwrap_or_default(), theme::TEXT),
        [only] => (format!("= {}", brief(only)), theme::ORANGE),
        [.., last] => (format!("= {}, last of {}", brief(last), followed.len()), theme::ORANGE),
    };
    put(painter, rest, Align2::LEFT_CENTER, &text, colour);
}

/// One for each component, side by side, with a tick at the followed invocation's value.
fn show_histograms(painter: &Painter, area: Rect, value: &ValueFigures, followed: Option<&Followed>) {
    let (lanes, mut mesh) = (value.distinct_lanes(), Mesh::default());
    let pitch = ((area.width() + BAR_WIDTH) / lanes as f32).floor();
    for (lane, (low, high)) in value.min().into_iter().zip(value.max()).enumerate().take(lanes) {
        let (left, width, colour) =
            (area.left() + lane as f32 * pitch, pitch - BAR_WIDTH, LANE_COLOURS[lane]);
        let mut bar = |from: f32, to: f32, height: f32, colour| {
            let corner = pos2((left + from).round(), area.bottom() - height);
            mesh.add_colored_rect(
                Rect::from_min_max(corner, pos2((left + to).round(), area.bottom())),
                colour,
            );
        };
        bar(0.0, width, 1.0, colour.gamma_multiply(0.3));
        let heights = value.bars(lane, (width / if lanes == 1 { BAR_WIDTH } else { 2.0 }) as usize);
        let each = width / heights.len().max(1) as f32;
        for (bin, &height) in heights.iter().enumerate().filter(|(_, height)| **height > 0.0) {
            let shade = colour.gamma_multiply(0.6 + 0.4 * height);
            bar(bin as f32 * each, (bin + 1) as f32 * each, (height * area.height()).max(2.0), shade);
        }
        let own =
            followed.and_then(|it| it.value.get(lane)).map(|it| it.to_f64()).filter(|it| it.is_finite());
        if let Some(own) = own {
            let at = crate::history::share(own, (low.to_f64(), high.to_f64())).clamp(0.0, 1.0) as f32 * width;
            bar(at - 1.0, at + 1.0, area.height(), theme::ORANGE);
        }
    }
    painter.add(mesh);
}

fn show_details(ui: &mut Ui, value: &ValueFigures) {
    let code = |text: String, colour| RichText::new(text).monospace().color(colour);
    ui.label(code(format!("{}, {}×", value.name, count_text(value.count)), Color32::WHITE));
    let lanes = value.distinct_lanes();
    for (lane, range) in (0..lanes).filter_map(|lane| Some((lane, value.range_text(lane)?))) {
        let letter = if lanes == 1 { String::new() } else { format!("{}  ", LANE_NAMES[lane]) };
        ui.label(code(letter + &range, LANE_COLOURS[lane]));
    }
    value.alert().into_iter().for_each(|alert| _ = ui.label(code(alert, theme::PINK)));
    ui.label(theme::note("Click to pin its card. Right-click for its picture."));
}

/// Small text on one row, cut short to fit.
pub(super) fn put(painter: &Painter, place: Rect, corner: Align2, text: &str, colour: Color32) {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), theme::SMALL_CODE, colour);
    job.wrap = TextWrapping::truncate_at_width(place.width().max(0.0));
    let text = painter.layout_job(job);
    painter.galley(corner.align_size_within_rect(text.size(), place).min, text, colour);
}
