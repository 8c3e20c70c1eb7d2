use super::{Card, Figure, Histogram, Trend, histogram::MAX_BINS, number};
use std::{ffi::OsStr, fmt, io::IsTerminal};

/// One column a bin.
const WIDTH: usize = MAX_BINS;
const COLUMN_GAP: usize = 2;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// What a piece of a terminal's text stands for.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub enum Ink {
    Bold,
    Dim,
    Alarm,
    Warm,
    Cool,
    Bars,
}

/// Whether a card's text may hold ANSI colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colour {
    /// No escape codes at all.
    Plain,
    /// The 16 standard colours.
    Ansi,
}

impl Colour {
    /// `Ansi` if `stream` is a terminal, unless `NO_COLOR` is set and not empty, or `TERM` is `dumb`.
    pub fn for_stream(stream: &impl IsTerminal) -> Self {
        let (no_color, term) = (std::env::var_os("NO_COLOR"), std::env::var_os("TERM"));
        Self::choose(stream.is_terminal(), no_color.as_deref(), term.as_deref())
    }

    pub(super) fn choose(is_terminal: bool, no_color: Option<&OsStr>, term: Option<&OsStr>) -> Self {
        let wanted = no_color.is_none_or(OsStr::is_empty) && term.is_none_or(|term| term != "dumb");
        if is_terminal && wanted { Self::Ansi } else { Self::Plain }
    }

    #[doc(hidden)]
    pub fn paint(self, ink: Ink, text: &str) -> String {
        let style = match ink {
            Ink::Bold => "1",
            Ink::Dim => "2",
            Ink::Alarm => "1;97;41",
            Ink::Warm => "33",
            Ink::Cool => "36",
            Ink::Bars => "94",
        };
        match self {
            Self::Ansi if !text.is_empty() => format!("\x1b[{style}m{text}\x1b[0m"),
            _ => text.to_owned(),
        }
    }
}

impl Card {
    /// The card as lines of about 64 columns, with no newline after the last.
    pub fn to_text(&self, colour: Colour) -> String {
        let step = format!("step {}", number::count(self.step));
        let rule = "─".repeat(WIDTH.saturating_sub(columns(&self.title) + columns(&step) + 2).max(1));
        let mut lines = vec![format!(
            "{} {} {step}",
            colour.paint(Ink::Bold, &self.title),
            colour.paint(Ink::Dim, &rule)
        )];
        for alert in &self.alerts {
            lines.push(colour.paint(Ink::Alarm, &format!("{:!<WIDTH$}", format!("!!! {alert} !!!"))));
        }

        let grid = FigureTable::fitting(self.sections.iter().flat_map(|section| &section.figures));
        let chart_rows = if self.has_several_histograms() { 3 } else { 6 };
        for section in &self.sections {
            if !section.label.is_empty() {
                lines.extend([String::new(), colour.paint(Ink::Bold, &section.label)]);
            }
            lines.extend(section.figures.chunks(grid.figures_a_line).map(|row| grid.line(row, colour)));
            if let Some(histogram) = &section.histogram {
                lines.extend(chart(histogram, chart_rows, colour));
            }
        }
        lines.join("\n")
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(Colour::Plain))
    }
}

/// Equal cells of a label, a right-aligned value and room for an arrow.
struct FigureTable {
    figures_a_line: usize,
    label_and_value: usize,
}

impl FigureTable {
    fn fitting<'a>(figures: impl Iterator<Item = &'a Figure>) -> Self {
        const ARROW: usize = 2;
        let widest = figures.map(|f| columns(f.label()) + 1 + columns(&f.text())).max().unwrap_or(0);
        // At most three, so that the usual changes of width do not rearrange a live card.
        let figures_a_line = ((WIDTH + COLUMN_GAP) / (widest + ARROW + COLUMN_GAP)).clamp(1, 3);
        Self { figures_a_line, label_and_value: (WIDTH + COLUMN_GAP) / figures_a_line - COLUMN_GAP - ARROW }
    }

    fn line(&self, figures: &[Figure], colour: Colour) -> String {
        let cell = |figure: &Figure| {
            let (label, value) = (figure.label(), figure.text());
            let gap = gap(self.label_and_value, label, &value);
            let value = match figure.trend() {
                Some(trend) => {
                    let style = if trend == Trend::Rose { Ink::Warm } else { Ink::Cool };
                    colour.paint(style, &format!("{value} {}", trend.arrow()))
                }
                None => value + "  ",
            };
            format!("{}{gap}{value}", colour.paint(Ink::Dim, label))
        };
        figures.iter().map(cell).collect::<Vec<_>>().join(&" ".repeat(COLUMN_GAP)).trim_end().to_owned()
    }
}

fn chart(histogram: &Histogram, rows: usize, colour: Colour) -> Vec<String> {
    let Some((low, high)) = histogram.range_text() else { return vec![colour.paint(Ink::Dim, "no values")] };
    let heights = histogram.heights(rows * 8);
    let bar_width = (WIDTH / heights.len()).min(8);
    let filled = if bar_width > 2 { bar_width - 1 } else { bar_width };
    let width = (heights.len() - 1) * bar_width + filled;

    let mut lines = Vec::new();
    for row in (0..rows).rev() {
        let bar = |height: &usize| {
            let block = EIGHTHS[height.saturating_sub(row * 8).min(8)];
            format!("{:bar_width$}", block.to_string().repeat(filled))
        };
        lines.push(colour.paint(Ink::Bars, heights.iter().map(bar).collect::<String>().trim_end()));
    }
    lines.push(if heights.len() == 1 { low } else { format!("{low}{}{high}", gap(width, &low, &high)) });
    let (below, above) = histogram.outlier_notes();
    if !(below.is_empty() && above.is_empty()) {
        lines.push(
            colour.paint(Ink::Warm, format!("{below}{}{above}", gap(width, &below, &above)).trim_end()),
        );
    }
    lines
}

/// The spaces that push `left` and `right` to the ends of `width` columns.
fn gap(width: usize, left: &str, right: &str) -> String {
    " ".repeat(width.saturating_sub(columns(left) + columns(right)).max(1))
}

fn columns(text: &str) -> usize {
    text.chars().count()
}
