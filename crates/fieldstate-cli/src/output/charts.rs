//! A card's history as inline SVG: how its histogram moved, and a line for each figure.

use field_core::card::escaped;
use field_core::card::{Card, Figure, Histogram, Section, Value};

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 100.0;
/// From the emptiest bin to the fullest.
const SHADES: [&str; 8] =
    ["#1b2547", "#213571", "#294a9e", "#3866cc", "#5c8ff0", "#92b8ff", "#e8cfa0", "#fdb022"];

/// One section of one card, and how far along the run it is, from 0 to 1.
struct Moment<'a> {
    along: f64,
    section: &'a Section,
}

/// Empty unless there are two cards to compare.
pub(super) fn history(cards: &[Card]) -> String {
    let [first, .., last] = cards else { return String::new() };
    let span = (last.step() - first.step()) as f64;
    let mut html = String::new();
    for (index, newest) in last.sections().iter().enumerate() {
        let moments = cards.iter().filter_map(|card| {
            let section = card.sections().get(index).filter(|section| section.label() == newest.label())?;
            Some(Moment { along: (card.step() - first.step()) as f64 / span, section })
        });
        let moments: Vec<_> = moments.collect();
        let lines: String =
            newest.figures().iter().filter_map(|figure| line(figure.label(), &moments)).collect();
        let map = distribution(&moments).unwrap_or_default();
        if lines.is_empty() && map.is_empty() {
            continue;
        } else if !newest.label().is_empty() {
            html += &format!("<h3>{}</h3>\n", escaped(newest.label()));
        }
        html += &format!("{map}<div class=\"lines\">{lines}</div>\n");
    }
    let (first, last) = (first.step(), last.step());
    format!("<div class=\"panel\"><h2>History <small>steps {first} to {last}</small></h2>\n{html}</div>\n")
}

fn svg(class: &str, body: &str) -> String {
    format!(
        "<svg class=\"{class}\" viewBox=\"0 0 {WIDTH} {HEIGHT}\" preserveAspectRatio=\"none\">{body}</svg>"
    )
}

/// Where `value` goes between the chart's foot and its top.
fn height_of(value: f64, low: f64, high: f64) -> f64 {
    if high > low { HEIGHT * (1.0 - (value - low) / (high - low)) } else { HEIGHT / 2.0 }
}

/// Each histogram as a column of shades, with the steps running to the right.
fn distribution(moments: &[Moment<'_>]) -> Option<String> {
    let columns: Vec<(f64, &Histogram, (f64, f64))> = moments
        .iter()
        .filter_map(|moment| {
            let histogram = moment.section.histogram()?;
            Some((moment.along, histogram, histogram.range()?))
        })
        .collect();
    let lowest = columns.iter().min_by(|a, b| a.2.0.total_cmp(&b.2.0))?;
    let highest = columns.iter().max_by(|a, b| a.2.1.total_cmp(&b.2.1))?;
    let (low, high) = (lowest.2.0, highest.2.1);
    let mut paths = [const { String::new() }; SHADES.len()];
    for (index, &(along, histogram, (from, to))) in columns.iter().enumerate() {
        let before = index.checked_sub(1).map_or(along, |index| columns[index].0);
        let after = columns.get(index + 1).map_or(along, |column| column.0);
        let (left, right) = (WIDTH * (before + along) / 2.0, WIDTH * (along + after) / 2.0);
        let bins = histogram.bins();
        let fullest = bins.iter().copied().max().unwrap_or(1) as f64;
        let edge = |bin: usize| height_of(from + (to - from) * bin as f64 / bins.len() as f64, low, high);
        for (bin, &count) in bins.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let shade = (count as f64 / fullest * (SHADES.len() - 1) as f64).round() as usize;
            let top = edge(bin + 1).min(HEIGHT - 1.0);
            let bottom = edge(bin).max(top + 1.0);
            paths[shade] += &format!("M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}");
        }
    }
    let body: String =
        SHADES.iter().zip(paths).map(|(fill, d)| format!("<path fill=\"{fill}\" d=\"{d}\"/>")).collect();
    let (low, high) = (lowest.1.range_text()?.0, highest.1.range_text()?.1);
    Some(format!(
        "<div class=\"map\">{}<div class=\"axis\"><span>{high}</span><span>{low}</span></div></div>\n",
        svg("", &body)
    ))
}

/// `None` for a figure that never changed.
fn line(label: &str, moments: &[Moment<'_>]) -> Option<String> {
    let points: Vec<(f64, f64, &Figure)> = moments
        .iter()
        .filter_map(|moment| {
            let figure = moment.section.figures().iter().find(|figure| figure.label() == label)?;
            match figure.value() {
                Value::Count(count) => Some((moment.along, count as f64, figure)),
                Value::Number(number) if number.is_finite() => Some((moment.along, number, figure)),
                _ => None,
            }
        })
        .collect();
    let corners: Vec<_> = points.iter().map(|&(along, value, _)| (along, value)).collect();
    line_chart(label, &corners, |index| points[index].2.text().to_string())
}

/// A line through points that lie from 0 to 1 along the run, with the texts of the lowest and the highest. It is `None`
/// if they are level.
pub(super) fn line_chart(
    label: &str,
    points: &[(f64, f64)],
    text_of: impl Fn(usize) -> String,
) -> Option<String> {
    let order = |&a: &usize, &b: &usize| points[a].1.total_cmp(&points[b].1);
    let (lowest, highest) = ((0..points.len()).min_by(order)?, (0..points.len()).max_by(order)?);
    let (low, high) = (points[lowest].1, points[highest].1);
    (high > low).then(|| {
        let corners: String = points
            .iter()
            .map(|&(along, value)| format!("{:.1},{:.1} ", along * WIDTH, height_of(value, low, high)))
            .collect();
        let chart = svg("line", &format!("<polyline points=\"{corners}\"/>"));
        format!(
            "<div><b>{}</b> <small>{} to {}</small>{chart}</div>\n",
            escaped(label),
            text_of(lowest),
            text_of(highest)
        )
    })
}
