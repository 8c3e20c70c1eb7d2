//! Kinds of character, and putting a user's text into a message.

use field_diagnostic::{Span, is_invisible, printable_line};

/// Where a fault of the whole program is reported.
pub(crate) const START: Span = Span::new(0..0, 1, Some(1));

pub(crate) fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

/// The ASCII character that a typesetter replaced.
pub(crate) fn plain(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe63}' | '\u{ff0d}' => '-',
        '\u{d7}' | '\u{2217}' => '*',
        _ => c,
    }
}

/// Safe to print, and short. What would be invisible is shown, since it may be the fault.
pub(crate) fn shortened(text: &str) -> String {
    let mut chars = text.chars().map(|c| if is_invisible(c) { char::REPLACEMENT_CHARACTER } else { c });
    let mut shown: String = chars.by_ref().take(48).collect();
    shown.extend(chars.next().map(|_| '…'));
    printable_line(&shown)
}

pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text))
}

/// "1 value", "2 values".
pub(crate) fn values(count: i64) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_identifier_char)
}

pub(crate) fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
