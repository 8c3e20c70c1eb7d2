//! What an inspector has seen, as plain data. `summary` and `listing` put it into words.

mod listing;
mod summary;

use std::fmt;
use std::sync::Arc;

use field_diagnostic::{Diagnostic, MovedLines};

use crate::{Capture, Kind, Number};

/// The figures of all inspected lines. `Display` gives each file's annotated listing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// By name.
    pub files: Vec<FileFigures>,
    /// What the followed invocation did, if there is one.
    pub trail: Option<Trail>,
    /// One for each captured spot whose program has run.
    pub captures: Vec<Capture>,
    /// Why some figures are missing, if any are.
    pub remarks: Vec<Diagnostic>,
}

/// A step, or the setup before one. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    step: u64,
    is_step: bool,
}

/// The lines of one shader, include or slot, summed over the programs that ran it at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileFigures {
    /// What messages call it.
    pub name: Arc<str>,
    /// As it was compiled, if that is known.
    pub text: Option<Arc<str>>,
    /// When it last ran and was recorded. Until it has been, all its counts are zero.
    pub moment: Option<Moment>,
    /// Whether all its lines are selected.
    pub is_whole: bool,
    /// The selected lines that have code, in order.
    pub lines: Vec<LineFigures>,
}

/// What one line did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineFigures {
    /// Its number, from 1.
    pub line: u32,
    /// How often it was begun. It is 0 for a line that never ran.
    pub runs: u64,
    /// What it assigned, stored or returned. Assignments to one name are taken together.
    pub values: Vec<ValueFigures>,
    /// Its `if`s and the tests of its loops, and then the `?:` that the compiler has made branches of.
    pub branches: Vec<Branch>,
    /// The loops that begin on it.
    pub loops: Vec<Loop>,
}

/// How a condition came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// How often it was tested.
    pub reached: u64,
    /// How often it was true.
    pub taken: u64,
}

/// How long a loop ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// How often it was begun.
    pub entered: u64,
    /// How often its body was begun, in all.
    pub trips: u64,
}

/// One number or vector over all the runs of its line. Counts and extremes are exact.
#[derive(Clone, Debug)]
pub struct ValueFigures {
    /// As the source has it, such as `p.velocity.x`. It is `return` for a returned value, and the word itself in StackSL.
    pub name: String,
    /// In StackSL, where the word starts on its line, in characters from 1.
    pub column: Option<u32>,
    /// The type of its components.
    pub kind: Kind,
    /// How many components it has.
    pub lanes: usize,
    /// How often it was assigned.
    pub count: u64,
    /// How often a component was a NaN.
    pub nan_count: u64,
    /// How often a component was infinite, and none was a NaN.
    pub inf_count: u64,
    /// The bits of the lowest and of the highest components.
    pub(crate) extremes: [[u64; 4]; 2],
    pub(crate) sample: Arc<[[u64; 4]]>,
}

/// The values of one invocation, in the order in which it gave them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trail {
    /// Its number.
    pub invocation: u32,
    /// When it ran.
    pub moment: Moment,
    /// They are empty if there was no such invocation, or it ran no selected line.
    pub values: Vec<Followed>,
    /// Whether a shader gave more than [`Inspector::MAX_FOLLOWED`](crate::Inspector::MAX_FOLLOWED), so that its last are missing.
    pub is_cut: bool,
}

/// One value of a [`Trail`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Followed {
    /// The shader, include or slot.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// As [`ValueFigures::name`].
    pub name: String,
    /// As [`ValueFigures::column`].
    pub column: Option<u32>,
    /// The type of its components.
    pub kind: Kind,
    /// Its components, which may be NaNs.
    pub value: Vec<Number>,
}

impl Inspection {
    /// The file of this name.
    pub fn file(&self, name: &str) -> Option<&FileFigures> {
        self.files.iter().find(|file| *file.name == *name)
    }

    /// The line with this number, if it is selected and has code.
    pub fn line(&self, file: &str, line: u32) -> Option<&LineFigures> {
        self.file(file)?.line(line)
    }

    /// Gives each file another name.
    #[doc(hidden)]
    pub fn rename(&mut self, new_name: impl Fn(&str) -> Arc<str>) {
        let followed = self.trail.iter_mut().flat_map(|trail| &mut trail.values).map(|value| &mut value.file);
        self.files
            .iter_mut()
            .map(|file| &mut file.name)
            .chain(followed)
            .for_each(|name| *name = new_name(name));
    }
}

impl Moment {
    /// A step, or the setup before it.
    pub fn new(step: u64, is_setup: bool) -> Self {
        Self { step, is_step: !is_setup }
    }

    /// The step.
    pub fn step(self) -> u64 {
        self.step
    }

    /// Whether it is the setup before that step.
    pub fn is_setup(self) -> bool {
        !self.is_step
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_step {
            write!(f, "step {}", field_core::card::count_text(self.step))
        } else {
            f.write_str("setup")
        }
    }
}

impl FileFigures {
    /// The line with this number, if it is selected and has code.
    pub fn line(&self, line: u32) -> Option<&LineFigures> {
        self.lines.binary_search_by_key(&line, |it| it.line).ok().map(|index| &self.lines[index])
    }

    /// The same figures beside an edited text. Each follows its line, and those of a changed line are left out.
    #[must_use]
    #[doc(hidden)]
    pub fn moved_to(&self, text: &str) -> Self {
        let Some(old) = self.text.as_deref().filter(|&old| old != text) else { return self.clone() };
        let moved = MovedLines::between(old, text);
        let [old_indents, new_indents] = [old, text].map(|text| {
            Vec::from_iter(
                field_diagnostic::lines(text)
                    .map(|line| line.chars().take_while(|c| c.is_whitespace()).count() as u32),
            )
        });
        let follow = |figures: &LineFigures| {
            let mut new = LineFigures { line: moved.unchanged(figures.line)?, ..figures.clone() };
            for column in new.values.iter_mut().filter_map(|value| value.column.as_mut()) {
                *column = (*column + new_indents[new.line as usize - 1])
                    .saturating_sub(old_indents[figures.line as usize - 1]);
            }
            Some(new)
        };
        let mut lines = Vec::from_iter(self.lines.iter().filter_map(follow));
        lines.sort_by_key(|figures| figures.line);
        Self {
            name: self.name.clone(),
            text: Some(text.into()),
            moment: self.moment,
            is_whole: self.is_whole,
            lines,
        }
    }
}

impl LineFigures {
    /// Whether it has a value, a branch or a loop, and so more to tell than how often it ran.
    #[doc(hidden)]
    pub fn has_figures(&self) -> bool {
        !(self.values.is_empty() && self.branches.is_empty() && self.loops.is_empty())
    }

    /// The first value of this name.
    pub fn value(&self, name: &str) -> Option<&ValueFigures> {
        self.values.iter().find(|value| value.name == name)
    }
}

impl ValueFigures {
    /// How often all its components were finite.
    pub fn finite_count(&self) -> u64 {
        self.count.saturating_sub(self.nan_count + self.inf_count)
    }

    /// Each component's minimum over the finite values. It is empty if there were none.
    pub fn min(&self) -> Vec<Number> {
        if self.finite_count() > 0 { self.numbers(&self.extremes[0]) } else { Vec::new() }
    }

    /// Each component's maximum over the finite values. It is empty if there were none.
    pub fn max(&self) -> Vec<Number> {
        if self.finite_count() > 0 { self.numbers(&self.extremes[1]) } else { Vec::new() }
    }

    /// Up to 1,024 of the finite values, in which every run is as likely as any other. An invocation offers one of its runs, so
    /// there are no more of them than invocations, and one that ran the line far more often than the others can fill several places.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = Vec<Number>> {
        self.sample.iter().map(|bits| self.numbers(bits))
    }

    fn numbers(&self, bits: &[u64; 4]) -> Vec<Number> {
        bits.iter().take(self.lanes).map(|&bits| self.kind.number(bits)).collect()
    }
}
