//! A file's text with its figures beside it, for a terminal.

use std::fmt;

use field_core::card::{Colour, Ink, count_text};
use field_diagnostic::{printable_line, printable_path};

use crate::kind::LANES;
use crate::{FileFigures, Inspection, Inspector, LineFigures, Trail, ValueFigures};

/// Code that is longer has its figures on the rows below it.
const WIDEST_CODE: usize = 64;
const WIDEST_NAME: usize = 24;
const BINS: usize = 12;
const TAB: &str = "    ";

impl FileFigures {
    /// Each line to show, with its number, its code and its figures. Of a whole file, these are all its lines.
    #[doc(hidden)]
    pub fn rows(&self) -> Vec<(u32, String, Option<&LineFigures>)> {
        let code = Vec::from_iter(field_diagnostic::lines(self.text.as_deref().unwrap_or_default()));
        let row = |line: u32| {
            let code = code.get((line as usize).wrapping_sub(1)).copied().unwrap_or_default();
            (line, printable_line(code.trim_end().replace('\t', TAB).as_str()), self.line(line))
        };
        match self.is_whole && !code.is_empty() {
            true => (1..=code.len() as u32).map(row).collect(),
            false => self.lines.iter().map(|figures| row(figures.line)).collect(),
        }
    }

    /// Such as `step 17`.
    #[doc(hidden)]
    pub fn moment_text(&self) -> String {
        self.moment.map_or("has not run".to_owned(), |moment| moment.to_string())
    }

    /// The annotated listing, with no newline after the last line.
    pub fn to_text(&self, colour: Colour) -> String {
        let rows = self.rows();
        let annotated =
            rows.iter().filter(|(.., figures)| figures.is_some()).map(|(_, code, _)| code.chars().count());
        let width = annotated.max().unwrap_or(0).min(WIDEST_CODE);
        let digits = rows.last().map_or(1, |(line, ..)| line.to_string().len());
        let names =
            self.lines.iter().flat_map(|line| &line.values).map(|value| value.lane_name(0).chars().count());
        let name_width = names.max().unwrap_or(0).min(WIDEST_NAME);

        let title = colour.paint(Ink::Bold, &printable_path(&self.name));
        let mut text = vec![format!("{title} {} {}", colour.paint(Ink::Dim, "──"), self.moment_text())];
        for (line, code, figures) in rows {
            let mut notes = figures.map_or(Vec::new(), |it| notes(it, name_width, colour)).into_iter();
            let (room, never_ran) =
                (width.checked_sub(code.chars().count()), figures.is_some_and(|it| it.runs == 0));
            let code = if never_ran { colour.paint(Ink::Dim, &code) } else { code };
            let bar = colour.paint(Ink::Dim, "│");
            let beside = room.and_then(|room| Some(format!("{:room$} {bar} {}", "", notes.next()?)));
            let number = colour.paint(Ink::Dim, &format!("{line:>digits$}"));
            text.push(format!("{number}  {code}{}", beside.unwrap_or_default()).trim_end().to_owned());
            text.extend(
                notes.map(|note| format!("{:indent$} {bar} {note}", "", indent = digits + 2 + width)),
            );
        }
        text.join("\n")
    }
}

impl ValueFigures {
    /// The name of one component's row. Only the first has the value's own.
    #[doc(hidden)]
    pub fn lane_name(&self, lane: usize) -> String {
        match self.distinct_lanes() {
            1 => self.name.clone(),
            _ => format!("{} {}", if lane == 0 { &self.name } else { "" }, LANES[lane]),
        }
    }
}

fn notes(line: &LineFigures, name_width: usize, colour: Colour) -> Vec<String> {
    let ink = if line.runs == 0 { Ink::Dim } else { Ink::Cool };
    let mut notes = Vec::from_iter(line.flow_summaries().iter().map(|summary| colour.paint(ink, summary)));
    for value in line.values.iter().filter(|_| line.runs > 0) {
        for lane in 0..value.distinct_lanes() {
            let bars = colour.paint(Ink::Bars, &format!("{:BINS$}", value.sparkline(lane, BINS)));
            let range = value
                .range_text(lane)
                .unwrap_or_else(|| if value.count == 0 { "never ran" } else { "" }.into());
            let runs = (lane == 0 && value.count > 0)
                .then(|| colour.paint(Ink::Dim, &format!("  {}×", count_text(value.count))));
            let alert = value
                .alert()
                .filter(|_| lane == 0)
                .map(|it| format!("  {}", colour.paint(Ink::Alarm, &format!("!! {it}"))));
            let (name, runs, alert) =
                (value.lane_name(lane), runs.unwrap_or_default(), alert.unwrap_or_default());
            notes.push(format!("{name:>name_width$} {bars} {range}{runs}{alert}"));
        }
    }
    notes
}

impl Trail {
    /// One row for each value, with no newline after the last.
    pub fn to_text(&self, colour: Colour) -> String {
        let title = colour.paint(Ink::Bold, &format!("invocation {}", self.invocation));
        let mut text = vec![format!("{title} {} {}", colour.paint(Ink::Dim, "──"), self.moment)];
        let places =
            Vec::from_iter(self.values.iter().map(|it| format!("{}:{}", printable_path(&it.file), it.line)));
        let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        for (place, followed) in places.iter().zip(&self.values) {
            let place = colour.paint(Ink::Dim, &format!("{place:width$}"));
            text.push(format!("{place}  {} = {}", followed.name, followed.value_text()));
        }
        text.extend(self.note());
        text.join("\n")
    }

    /// Why its values are missing, or some of them.
    pub fn note(&self) -> Option<String> {
        let most = count_text(Inspector::MAX_FOLLOWED as u64);
        let cut =
            self.is_cut.then(|| format!("It did more: only a shader's first {most} values are listed."));
        cut.or(self
            .values
            .is_empty()
            .then(|| "There is no such invocation, or it ran none of the inspected lines.".into()))
    }
}

impl Inspection {
    /// Each file's annotated listing, and then what the followed invocation did.
    pub fn to_texts(&self, colour: Colour) -> Vec<String> {
        let listings = self.files.iter().map(|file| file.to_text(colour));
        listings.chain(self.trail.iter().map(|trail| trail.to_text(colour))).collect()
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.to_texts(Colour::Plain);
        parts.extend(self.remarks.iter().map(ToString::to_string));
        f.write_str(&parts.join("\n\n"))
    }
}
