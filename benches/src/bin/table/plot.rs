//! The spring step as bars, in a panel for each size.

use fieldstate_benches::report::{Figure, Line};
use fieldstate_benches::sections::SPRING_TABLE;
use fieldstate_benches::spring::Variant;

use crate::markdown::{device, distinct, figures, grouped, rounded};
use crate::peers;

const LABELS: usize = 250;
const PANEL: usize = 230;
const BAR: f64 = 160.0;
const ROW: usize = 24;
const TOP: usize = 70;
const SHOWN: [(Variant, &str); 3] =
    [(Variant::Bare, "step"), (Variant::Probe, "probe"), (Variant::Stats(1), "moments and quantiles")];

pub(crate) fn render(lines: &[Line]) -> String {
    let bars: Vec<_> = figures(lines).filter_map(|figure| Some((label(figure)?, figure))).collect();
    let labels = distinct(bars.iter().map(|(label, _)| label));
    let sizes = distinct(bars.iter().filter_map(|(_, figure)| figure.size));
    let (width, height) = (LABELS + PANEL * sizes.len().max(2), TOP + ROW * labels.len() + 10);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' \
         font-family='sans-serif' font-size='13' fill='#222'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    let title = format!("Spring step on {}: µs a step, shorter is better", device(lines));
    svg += &text(12, 24, "font-size='15' font-weight='bold'", &title);
    for (row, label) in labels.iter().enumerate() {
        svg += &text(LABELS - 10, TOP + ROW * row + 13, "text-anchor='end'", label);
    }
    for (panel, &size) in sizes.iter().enumerate() {
        let left = LABELS + PANEL * panel;
        svg += &text(left, TOP - 12, "font-weight='bold'", &format!("{} particles", grouped(size)));
        let in_panel = bars.iter().filter(|(_, figure)| figure.size == Some(size));
        let longest = in_panel.clone().map(|(_, figure)| figure.value).fold(f64::MIN_POSITIVE, f64::max);
        for (label, figure) in in_panel {
            let top = TOP + ROW * labels.iter().position(|other| *other == label).unwrap_or_default();
            let colour = if figure.table == SPRING_TABLE { "#1f6fd6" } else { "#9aa3ad" };
            let length = (BAR * figure.value / longest).max(1.0);
            svg += &format!("<rect x='{left}' y='{top}' width='{length:.1}' height='17' fill='{colour}'/>\n");
            svg += &text(left + length as usize + 6, top + 13, "", &rounded(figure.value));
        }
    }
    svg + "</svg>\n"
}

fn label(figure: &Figure) -> Option<String> {
    if figure.table == SPRING_TABLE {
        let (_, work) = SHOWN.iter().find(|(variant, _)| variant.to_string() == figure.row)?;
        return Some(format!("{}: {work}", peers::OURS));
    }
    (figure.table == peers::TABLE && !figure.row.starts_with(peers::OURS)).then(|| figure.row.clone())
}

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x}' y='{y}' {attributes}>{content}</text>\n")
}
