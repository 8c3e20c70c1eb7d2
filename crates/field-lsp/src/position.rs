//! Between the bytes of a text and the protocol's positions, whose columns count UTF-16 units.

use std::ops::Range;

use lsp_types::Position;

/// A text with its lines, which end in LF, CRLF or CR.
pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// The bytes of a line, counted from 0, without its ending. One past the last is empty.
    pub(crate) fn line(&self, line: u32) -> Range<usize> {
        let start = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        start..self.text[start..].find(['\n', '\r']).map_or(self.text.len(), |length| start + length)
    }

    /// The same without the spaces around it.
    pub(crate) fn trimmed_line(&self, line: u32) -> Range<usize> {
        let whole = self.line(line);
        let text = self.text[whole.clone()].trim_end();
        whole.start + text.len() - text.trim_start().len()..whole.start + text.len()
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
    }

    pub(crate) fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// A column past the end of its line is that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let (line, mut units) = (self.line(position.line), 0);
        let found = self.text[line.clone()].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > position.character as usize
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }
}

/// The run of such characters that touches this byte.
pub(crate) fn word_around(text: &str, offset: usize, is_in_word: impl Fn(char) -> bool) -> Range<usize> {
    text[..offset].trim_end_matches(&is_in_word).len()
        ..text.len() - text[offset..].trim_start_matches(&is_in_word).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_under_every_line_ending() {
        let text = "é🌀a\r\nb\rc\n";
        let lines = Lines::new(text);
        for (c, position) in [('🌀', (0, 1)), ('a', (0, 3)), ('b', (1, 0)), ('c', (2, 0))] {
            let (offset, position) = (text.find(c).unwrap(), Position::new(position.0, position.1));
            assert_eq!((lines.position(offset), lines.offset(position)), (position, offset));
        }
    }

    #[test]
    fn a_place_outside_the_text_or_inside_a_character_moves_to_a_boundary() {
        let lines = Lines::new("🌀\r\nb");
        assert_eq!([(0, 1), (0, 99), (99, 0)].map(|(y, x)| lines.offset(Position::new(y, x))), [0, 4, 7]);
        assert_eq!([2, 99].map(|offset| lines.position(offset)), [Position::new(0, 0), Position::new(1, 1)]);
    }
}
