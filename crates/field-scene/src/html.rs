//! The annotated listing as HTML, for a report or a notebook.

use field_core::card::{count_text, escaped};
use field_inspect::{FileFigures, Inspection, LineFigures, Trail, ValueFigures};

use crate::Fault;

const STYLE: &str = include_str!("listing.css");
const BINS: usize = 24;
const BAR_HEIGHT: f32 = 14.0;

/// Each inspected file with its figures and faults, and what the followed invocation did. It brings its own style, which
/// touches nothing else on the page, and has no script or outside resource.
pub fn listing(inspection: &Inspection, faults: &[Fault]) -> String {
    let files = inspection.files.iter().map(|figures| file(figures, faults));
    let panels: String = files.chain(inspection.trail.iter().map(trail)).collect();
    if panels.is_empty() { panels } else { format!("<style>\n{STYLE}</style>\n{panels}") }
}

fn panel(title: &str, note: &str, rows: &str) -> String {
    let (title, note) = (escaped(title), escaped(note));
    format!(
        "<div class=\"fieldstate-listing\"><header>{title} <small>{note}</small></header><table>\n{rows}</table></div>\n"
    )
}

fn file(figures: &FileFigures, faults: &[Fault]) -> String {
    let row = |(number, code, line): (u32, String, Option<&LineFigures>)| {
        let own =
            faults.iter().filter(|fault| *fault.at.file == *figures.name && fault.at.line == Some(number));
        let own: String = own.map(|fault| format!("<div><b>fault: {}</b></div>", fault.kind)).collect();
        let class = match line {
            _ if !own.is_empty() || line.is_some_and(LineFigures::has_flaws) => " class=\"flawed\"",
            Some(line) if line.runs == 0 => " class=\"never\"",
            _ => "",
        };
        let (code, notes) = (escaped(&code), line.map(notes).unwrap_or_default());
        format!("<tr{class}><th>{number}</th><td><pre>{code}</pre></td><td>{own}{notes}</td></tr>\n")
    };
    panel(&figures.name, &figures.moment_text(), &figures.rows().into_iter().map(row).collect::<String>())
}

fn notes(line: &LineFigures) -> String {
    let flow = line.flow_summaries().into_iter().map(|summary| format!("<div><i>{summary}</i></div>"));
    let values = line.values.iter().filter(|_| line.runs > 0);
    flow.chain(values.flat_map(|value| (0..value.distinct_lanes()).map(move |lane| component(value, lane))))
        .collect()
}

fn component(value: &ValueFigures, lane: usize) -> String {
    let heights = value.bars(lane, BINS);
    let bar = |(bin, height): (usize, &f32)| {
        let height = (height * BAR_HEIGHT).ceil();
        format!("M{bin} {BAR_HEIGHT}v-{height}h.9v{height}z")
    };
    let (bins, bars) = (heights.len().max(1), heights.iter().enumerate().map(bar).collect::<String>());
    let (name, range) = (escaped(&value.lane_name(lane)), value.range_text(lane).unwrap_or_default());
    let runs =
        if lane == 0 { format!(" <small>{}×</small>", count_text(value.count)) } else { String::new() };
    let alert = value.alert().filter(|_| lane == 0).map_or(String::new(), |alert| format!(" <b>{alert}</b>"));
    format!(
        "<div><span>{name}</span><svg viewBox=\"0 0 {bins} {BAR_HEIGHT}\" preserveAspectRatio=\"none\">\
         <path d=\"{bars}\"/></svg>{range}{runs}{alert}</div>"
    )
}

fn trail(trail: &Trail) -> String {
    let values = trail.values.iter().map(|it| {
        let (file, text) = (escaped(&it.file), escaped(&format!("{} = {}", it.name, it.value_text())));
        format!("<tr><th>{file}:{}</th><td><pre>{text}</pre></td></tr>\n", it.line)
    });
    let note = trail.note().map(|note| format!("<tr><td colspan=\"2\">{note}</td></tr>\n"));
    panel(
        &format!("invocation {}", trail.invocation),
        &trail.moment.to_string(),
        &values.chain(note).collect::<String>(),
    )
}
