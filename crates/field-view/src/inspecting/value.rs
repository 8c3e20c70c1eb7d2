//! A value that the user has picked, which follows its line through edits.

use std::collections::BTreeSet;
use std::sync::Arc;

use field_diagnostic::MovedLines;
use field_inspect::{FileFigures, Inspection, LineFigures, Spot, ValueFigures};

use crate::history::History;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Picked {
    pub(crate) file: Arc<str>,
    pub(crate) name: String,
    /// How many values before it on its line have its name, as words of StackSL can.
    twins_before: usize,
    /// The name that picks it alone.
    exact_name: String,
    /// The line, and the text in which it has that number. They stay, since another spot would cost a new pipeline.
    origin: (u32, Option<Arc<str>>),
    /// Its line in the newest figures, unless an edit has removed that.
    pub(crate) line: Option<u32>,
}

/// A value whose card stays among the others.
pub(crate) struct Pin {
    pub(crate) value: Picked,
    pub(crate) history: History,
    /// Whether the newest figures of its file lack it.
    pub(crate) is_gone: bool,
}

impl Picked {
    pub(crate) fn new(file: &FileFigures, line: &LineFigures, index: usize) -> Self {
        let ValueFigures { name, column, .. } = &line.values[index];
        let columns =
            BTreeSet::from_iter(line.values.iter().filter(|it| it.name == *name).map(|it| it.column));
        let nth = columns.range(..=column).count();
        Self {
            file: file.name.clone(),
            twins_before: line.values[..index].iter().filter(|value| value.name == *name).count(),
            exact_name: if columns.len() > 1 { format!("{name}#{nth}") } else { name.clone() },
            name: name.clone(),
            origin: (line.line, file.text.clone()),
            line: Some(line.line),
        }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        (&self.file, self.line, &self.name, self.twins_before)
            == (&other.file, other.line, &other.name, other.twins_before)
    }

    pub(super) fn line_spot(&self) -> Spot {
        let (line, text) = self.origin.clone();
        text.into_iter().fold(Spot::new(self.file.clone(), line), Spot::as_of)
    }

    pub(super) fn spot(&self) -> Spot {
        self.line_spot().named(&self.exact_name)
    }

    /// Moves to its line in these figures, and returns its own.
    pub(super) fn follow<'a>(&mut self, file: &'a FileFigures) -> Option<&'a ValueFigures> {
        self.line = match (&self.origin, &file.text) {
            ((line, Some(old)), Some(new)) if old != new => {
                MovedLines::between(old, new).perhaps_edited(*line)
            }
            ((line, _), _) => Some(*line),
        };
        file.line(self.line?)?.values.iter().filter(|value| value.name == self.name).nth(self.twins_before)
    }
}

impl Pin {
    pub(super) fn new(value: Picked) -> Self {
        Self { value, history: History::default(), is_gone: false }
    }

    pub(super) fn update(&mut self, inspection: &Inspection) {
        let Some(file) = inspection.file(&self.value.file) else { return };
        let Some(moment) = file.moment else { return };
        let figures = self.value.follow(file);
        self.is_gone = figures.is_none();
        if let Some(figures) = figures {
            self.history.push(figures.card(&self.value.name, moment.step()));
        }
    }
}
