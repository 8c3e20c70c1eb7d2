//! A stretch of a text.

use std::ops::Range;

/// A stretch of a text, with the place where it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: usize,
    end: usize,
    line: usize,
    column: usize,
}

impl Span {
    /// These bytes of a text. The line and the column count from 1.
    pub const fn new(range: Range<usize>, line: usize, column: Option<usize>) -> Self {
        let column = if let Some(column) = column { column } else { 0 };
        Self { start: range.start, end: range.end, line, column }
    }

    /// A line of `text` without the spaces around it, whichever line ending the text has. A line past the end is an empty
    /// stretch there.
    pub fn of_line(text: &str, line: usize) -> Self {
        let breaks = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let mut starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1));
        let start = starts.nth(line.saturating_sub(1)).unwrap_or(text.len());
        let whole = text[start..].split(['\n', '\r']).next().unwrap_or_default().trim_end();
        Self::new(start + whole.len() - whole.trim_start().len()..start + whole.len(), line, None)
    }

    /// Other bytes that start on the same line and column.
    #[must_use]
    pub const fn with_range(self, range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end, ..self }
    }

    /// Its bytes in the text as it was given. Both ends are on character boundaries.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The line that it starts on, from 1, or 0 if that is not known.
    pub fn line(self) -> usize {
        self.line
    }

    /// The column that it starts at, in characters from 1, or 0 if that is not known.
    pub fn column(self) -> usize {
        self.column
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}", self.line)?;
        if self.column > 0 { write!(f, ", column {}", self.column) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_found_under_every_line_ending() {
        let text = "one\r\n  two \rthree\n\nfive";
        let lines = [1, 2, 3, 4, 5, 6].map(|line| &text[Span::of_line(text, line).range()]);
        assert_eq!(lines, ["one", "two", "three", "", "five", ""]);
    }
}
