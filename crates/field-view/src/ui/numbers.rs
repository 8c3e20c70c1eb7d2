//! Sliders, for knobs and for the numbers in a program.

use std::ops::{Range, RangeInclusive};

use egui::text::LayoutJob;
use egui::{
    Align, DragValue, Label, Layout, RichText, Slider, SliderClamping, TextFormat, Ui, WidgetText, vec2,
};

use super::theme;
use crate::typed::Draft;

const VALUE_WIDTH: f32 = 64.0;

#[derive(Default)]
pub(super) struct NumberSliders {
    /// They hold still during a drag, or the slider would run away from the pointer.
    ranges: Vec<RangeInclusive<f64>>,
    /// The slot's text as the sliders left it. Any other needs new ranges.
    text: String,
    /// The bytes of the number under the pointer.
    pub(super) pointed_at: Option<Range<usize>>,
    refusal: Option<String>,
}

impl NumberSliders {
    pub(super) fn show(&mut self, ui: &mut Ui, draft: &mut Draft) {
        self.pointed_at = None;
        let Some(text) = draft.text_in_use() else { return };
        if text != self.text {
            *self = Self { text: text.to_owned(), ..Self::default() };
        }
        let knobs = draft.slot().knobs();
        if self.ranges.len() != knobs.len() {
            self.ranges = knobs.iter().map(|knob| range_around(knob.value().into())).collect();
        }
        ui.spacing_mut().item_spacing.y = 3.0;
        for (index, (knob, range)) in knobs.iter().zip(&mut self.ranges).enumerate() {
            // By way of its digits, so that 0.1 is not 0.10000000149.
            let value = knob.value().to_string().parse().unwrap_or_default();
            if !range.contains(&value) && !ui.input(|input| input.pointer.any_down()) {
                *range = range_around(value);
            }
            let (moved, is_pointed_at) =
                slider(ui, label(&self.text, knob.span().range()).into(), value, range.clone(), false);
            if let Some(value) = moved {
                self.refusal = draft.set_number(index, value).err();
            }
            if is_pointed_at {
                self.pointed_at = Some(knob.span().range());
            }
        }
        draft.text_in_use().unwrap_or_default().clone_into(&mut self.text);
        self.refusal.iter().for_each(|why| show_refusal(ui, why));
    }
}

/// Says why a slider sprang back.
pub(super) fn show_refusal(ui: &mut Ui, why: &str) {
    ui.label(RichText::new(format!("refused: {why}")).font(theme::SMALL_CODE).color(theme::PINK));
}

/// A row of label, slider and number. Returns the new value, which need not be finite, and whether the pointer is on the row.
pub(super) fn slider(
    ui: &mut Ui,
    label: WidgetText,
    value: f64,
    range: RangeInclusive<f64>,
    is_whole: bool,
) -> (Option<f64>, bool) {
    let (width, height, mut moved) = (ui.available_width(), ui.spacing().interact_size.y, value);
    if !ui.is_rect_visible(egui::Rect::from_min_size(ui.cursor().min, vec2(width, height))) {
        ui.allocate_space(vec2(width, height));
        return (None, false);
    }
    let row = ui.horizontal(|ui| {
        row_label(ui, label);
        ui.spacing_mut().slider_width =
            (ui.available_width() - VALUE_WIDTH - ui.spacing().item_spacing.x).max(8.0);
        let speed = (range.end() - range.start()).abs() / 500.0;
        // Thinner, so that a column of handles does not touch.
        ui.spacing_mut().interact_size.y = 14.0;
        let slider = Slider::new(&mut moved, range).clamping(SliderClamping::Never).show_value(false);
        let slid = ui.add(if is_whole { slider.max_decimals(0) } else { slider });
        let short =
            |value| if is_whole { short(value).trim_end_matches(".0").to_owned() } else { short(value) };
        let number = DragValue::new(&mut moved)
            .speed(if is_whole { speed.max(1.0) } else { speed })
            .custom_formatter(|value, _| short(value));
        // The digits on show may be fewer than the value's, so a click that types nothing must not set them.
        let number = number.custom_parser(|text| parse(text).filter(|_| text != short(value)));
        let typed = ui.add_sized([VALUE_WIDTH, height], number.update_while_editing(false));
        (slid.changed() || typed.changed(), slid.dragged() || typed.dragged())
    });
    let (changed, is_dragged) = row.inner;
    (changed.then_some(moved), is_dragged || ui.rect_contains_pointer(row.response.rect))
}

/// The start of a row, as wide in each.
pub(super) fn row_label(ui: &mut Ui, label: WidgetText) {
    let size = vec2((0.32 * ui.available_width()).min(118.0), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(size.x);
        ui.add(Label::new(label).truncate());
    });
}

/// Every digit of a number as long as a 32-bit integer, and seven of a longer one.
fn short(value: f64) -> String {
    let exact = format!("{value:?}");
    let rounded = || format!("{:?}", format!("{value:.6e}").parse().unwrap_or(value));
    if exact.len() <= "-2147483648.0".len() { exact } else { rounded() }
}

fn parse(text: &str) -> Option<f64> {
    text.replace(char::is_whitespace, "").replace('\u{2212}', "-").parse().ok()
}

/// From zero to a round number of at least twice the size.
fn range_around(value: f64) -> RangeInclusive<f64> {
    if value == 0.0 {
        return -1.0..=1.0;
    }
    let least = 2.0 * value.abs();
    let unit = 10_f64.powf(least.log10().floor());
    let end = [1.0, 2.0, 5.0]
        .map(|round| round * unit)
        .into_iter()
        .find(|&end| end >= least)
        .unwrap_or(10.0 * unit);
    if value > 0.0 { 0.0..=end } else { -end..=0.0 }
}

/// The number's line, a dot for the number, and the word that takes it.
fn label(text: &str, number: Range<usize>) -> LayoutJob {
    let (line, before, after) = surroundings(text, number);
    let mut job = LayoutJob::default();
    let line = format!("{line:>2} ");
    for (part, colour) in
        [(&*line, theme::DIM), (&*before, theme::FAINT), ("●", theme::ORANGE), (&*after, theme::FAINT)]
    {
        job.append(part, 0.0, TextFormat::simple(theme::SMALL_CODE, colour));
    }
    job
}

/// Of a vector, the other lanes are small dots.
fn surroundings(text: &str, number: Range<usize>) -> (usize, String, String) {
    let (before, after) =
        (text.get(..number.start).unwrap_or_default(), text.get(number.end..).unwrap_or_default());
    let line = before.matches('\n').count() + 1;
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    let next_word = |rest: &str| {
        rest.split_whitespace()
            .next()
            .filter(|word| !word.starts_with(['#', '(']))
            .map_or(String::new(), |word| format!(" {word}"))
    };
    let lanes = |part: &str| part.split([',', ' ', '\t']).filter(|lane| !lane.is_empty()).count();
    match before.rsplit_once('[').filter(|(_, lanes)| !lanes.contains(']')).zip(after.split_once(']')) {
        Some(((_, earlier), (later, rest))) => (
            line,
            format!("[{}", "· ".repeat(lanes(earlier))),
            format!("{}]{}", " ·".repeat(lanes(later)), next_word(rest)),
        ),
        None => (line, String::new(), next_word(after)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_has_room_on_both_sides_of_its_number() {
        assert_eq!(range_around(6.0), 0.0..=20.0);
        assert_eq!(range_around(-0.048), -0.1..=0.0);
        assert_eq!(range_around(0.0), -1.0..=1.0);
        for value in [f32::MAX, f32::MIN_POSITIVE, 1.0, 999.0].map(f64::from) {
            let share = value / range_around(value).end();
            assert!((0.19..=0.5).contains(&share), "{value} is at {share}");
        }
    }

    #[test]
    fn a_number_is_shown_as_itself_even_if_no_float_holds_it() {
        let shown = [0.1, 0.1 + 0.2, f64::from(0.1_f32), 16_777_217.0, 1e39].map(short);
        assert_eq!(shown, ["0.1", "0.3", "0.1", "16777217.0", "1e39"]);
    }

    #[test]
    fn a_label_keeps_to_its_line_and_survives_a_stale_span() {
        let text = "# é\r\n[1, 2,3] 0.5 *\r\n7";
        assert_eq!(surroundings(text, 10..11), (2, "[· ".into(), " ·] 0.5".into()));
        assert_eq!(surroundings(text, 15..18), (2, String::new(), " *".into()));
        assert_eq!(surroundings(text, 3..99), (1, String::new(), String::new()));
    }
}
