//! Which figures, errors and faults belong to each line of the text on show, which may have been edited since they arose.

use std::sync::Arc;

use egui::Color32;
use field_diagnostic::{Diagnostic, MovedLines};
use field_guard::{Fault, Origin};
use field_inspect::{FileFigures, Inspection, LineFigures};

use super::layout::Room;
use crate::sources::SourceFile;
use crate::ui::{slot, theme};

/// More on one line would hide the code.
const MOST_MARKS_OF_A_LINE: usize = 3;

/// An error, a warning or a fault.
#[derive(Clone, PartialEq)]
pub(super) struct Mark {
    line: u32,
    /// The text in which the line has that number, if it is not the one on show.
    text: Option<Arc<str>>,
    pub(super) colour: Color32,
    pub(super) message: String,
}

/// All that there is to say about one file.
#[derive(Clone, Default)]
pub(super) struct Findings {
    pub(super) file: Arc<str>,
    pub(super) inspection: Option<Arc<Inspection>>,
    pub(super) marks: Vec<Mark>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub(super) findings: Findings,
    /// For each line of the text.
    pub(super) rooms: Vec<Room>,
    lines: Vec<LineNotes>,
    text: String,
}

/// Indices into the file's figures, and into its marks.
#[derive(Clone, Default)]
struct LineNotes {
    figures: Option<usize>,
    marks: Vec<usize>,
}

impl Mark {
    pub(super) fn of_diagnostic(found: &Diagnostic, text: Option<Arc<str>>) -> Option<Self> {
        let notes: String = found.notes().iter().flat_map(|note| ["; ", note]).collect();
        let message = format!("{}: {}{notes}", found.severity(), found.message());
        Some(Self { line: found.line()? as u32, text, colour: slot::colour(found.severity()), message })
    }

    /// Those in this file: where it happened, and where its NaN or Inf was born.
    pub(super) fn of_fault(fault: &Fault, file: &SourceFile) -> impl Iterator<Item = Self> {
        let origin = fault.origin.as_ref().map(|Origin { at, operation, operands, .. }| {
            let of =
                if operands.is_empty() { String::new() } else { format!(" of {}", operands.join(" and ")) };
            (at, format!("origin of the fault: it is born here, in `{operation}`{of}"))
        });
        let places =
            [(&fault.at, format!("fault: {}", fault.to_diagnostic().message()))].into_iter().chain(origin);
        places.filter(|(at, _)| *at.file == *file.name).filter_map(|(at, message)| {
            Some(Self { line: at.line?, text: file.compiled.clone(), colour: theme::PINK, message })
        })
    }
}

impl Findings {
    /// Only those of a pass that has run, since all counts are zero before that.
    pub(super) fn figures(&self) -> Option<&FileFigures> {
        self.inspection.as_ref()?.file(&self.file).filter(|file| file.moment.is_some())
    }

    fn is_same(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.inspection.as_ref().map(Arc::as_ptr));
        ours == theirs && self.file == other.file && self.marks == other.marks
    }
}

impl Notes {
    pub(super) fn update(&mut self, findings: &Findings, text: &str) {
        if self.text == text && self.findings.is_same(findings) && !self.lines.is_empty() {
            return;
        }
        let count = text.split('\n').count();
        let (mut rooms, mut lines) = (vec![Room::default(); count], vec![LineNotes::default(); count]);
        let index = |line: u32| (line as usize).checked_sub(1).filter(|&index| index < count);
        if let Some(file) = findings.figures() {
            let moved = MovedLines::between(file.text.as_deref().unwrap_or(text), text);
            // Of a file that was not recorded whole, a count of zero may only mean that the line was left out.
            for (place, figures) in
                file.lines.iter().enumerate().filter(|(_, it)| file.is_whole || it.runs > 0)
            {
                if let Some(index) = moved.unchanged(figures.line).and_then(index) {
                    lines[index].figures = Some(place);
                }
                // An edited line keeps its height, so that those below it do not jump at each keystroke.
                if let Some(index) = moved.perhaps_edited(figures.line).and_then(index) {
                    rooms[index].beside = figures.values.len() + usize::from(has_flow(figures));
                }
            }
        }
        for (place, mark) in findings.marks.iter().enumerate() {
            let line = match mark.text.as_deref().filter(|&old| old != text) {
                Some(old) => MovedLines::between(old, text).perhaps_edited(mark.line),
                None => Some(mark.line.min(count as u32)),
            };
            if let Some(index) = line.and_then(index).filter(|&it| rooms[it].below < MOST_MARKS_OF_A_LINE) {
                lines[index].marks.push(place);
                rooms[index].below += 1;
            }
        }
        *self = Self { findings: findings.clone(), rooms, lines, text: text.to_owned() };
    }

    pub(super) fn figures(&self, index: usize) -> Option<(&FileFigures, &LineFigures)> {
        let file = self.findings.figures()?;
        Some((file, &file.lines[self.lines.get(index)?.figures?]))
    }

    pub(super) fn marks(&self, index: usize) -> impl Iterator<Item = &Mark> {
        self.lines.get(index).into_iter().flat_map(|line| &line.marks).map(|&it| &self.findings.marks[it])
    }

    /// The index of the line that has this number in the figures.
    pub(super) fn index_of(&self, line: u32) -> usize {
        let has_it = |index: &usize| self.figures(*index).is_some_and(|(_, figures)| figures.line == line);
        (0..self.lines.len()).find(has_it).unwrap_or((line as usize).saturating_sub(1))
    }
}

pub(super) fn has_flow(line: &LineFigures) -> bool {
    !line.branches.is_empty() || !line.loops.is_empty()
}
