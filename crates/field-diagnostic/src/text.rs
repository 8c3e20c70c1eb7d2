//! Keeps a user's text from steering a terminal, or from reordering what follows it.

/// The text with each control character but line feeds and tabs replaced by U+FFFD.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if matches!(c, '\n' | '\t') { c } else { harmless(c) }).collect()
}

/// As [`printable`], for text that must stay on one line: every kind of white space becomes a plain space.
pub fn printable_line(text: &str) -> String {
    text.chars().map(|c| if c.is_whitespace() { ' ' } else { harmless(c) }).collect()
}

/// Whether a character takes no room on a page, as a soft hyphen or a zero-width space does.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn harmless(c: char) -> char {
    let reorders = matches!(c, '\u{61c}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if c.is_control() || reorders { char::REPLACEMENT_CHARACTER } else { c }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_that_moves_the_cursor_or_reorders() {
        let hostile = "a\u{1b}[2J\u{202e}b\r\n\tc";
        assert_eq!(printable(hostile), "a\u{fffd}[2J\u{fffd}b\u{fffd}\n\tc");
        assert_eq!(printable_line(hostile), "a\u{fffd}[2J\u{fffd}b   c");
    }
}
