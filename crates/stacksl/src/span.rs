use std::{fmt, ops::Range};

/// A stretch of a program's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Span {
    pub(crate) const START: Self = Self { start: 0, end: 0, line: 1, column: 1 };

    /// Its bytes in the text as it was given. Both ends are on character boundaries.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The line that it starts on, from 1.
    pub fn line(self) -> usize {
        self.line
    }

    /// The column that it starts at, in characters from 1.
    pub fn column(self) -> usize {
        self.column
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}
