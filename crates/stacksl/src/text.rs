//! Kinds of character, and putting a user's text into a message.

use std::cmp::Reverse;

/// Takes no room on a page, so a pasted program is read as if it were not there.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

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

/// The character itself, unless it could steer a terminal or reorder the line.
pub(crate) fn printable(c: char) -> char {
    match c {
        _ if c.is_whitespace() => ' ',
        '\u{61c}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() || is_invisible(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// Safe to print, and short.
pub(crate) fn shortened(text: &str) -> String {
    let mut chars = text.chars().map(printable);
    let mut shown: String = chars.by_ref().take(48).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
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

/// "; did you mean `x`?" for the nearest candidate, or nothing if none is near.
pub(crate) fn did_you_mean<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> String {
    // Both bounds keep a hostile program from making the search slow.
    const LONGEST: usize = 48;
    const MOST_CANDIDATES: usize = 600;
    if typed.len() > LONGEST {
        return String::new();
    }
    let typed = typed.to_lowercase();
    let shared_start = |name: &str| name.chars().zip(typed.chars()).take_while(|(a, b)| a == b).count();
    candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter_map(|name| Some((edits_if_alike(&typed, name.as_ref())?, name)))
        .min_by_key(|(edits, name)| (*edits, Reverse(shared_start(name.as_ref()))))
        .map_or_else(String::new, |(_, name)| format!("; did you mean {}?", quoted(name.as_ref())))
}

/// How many slips of the hand turn `name` into `typed`, if that is few enough for the two to look alike: one in
/// three letters where they start alike, and otherwise one in five.
fn edits_if_alike(typed: &str, name: &str) -> Option<usize> {
    const MOST_EDITS: usize = 3;
    if name.len().abs_diff(typed.len()) > MOST_EDITS {
        return None;
    }
    let name = name.to_lowercase();
    // All the members of a block start with its name, which makes none of them more alike.
    let (mut typed, mut name) = (typed, name.as_str());
    while let (Some((ours, typed_rest)), Some((theirs, name_rest))) =
        (typed.split_once('.'), name.split_once('.'))
        && ours == theirs
    {
        (typed, name) = (typed_rest, name_rest);
    }
    let letters = typed.chars().count().max(name.chars().count());
    let letters_an_edit = if typed.chars().next() == name.chars().next() { 3 } else { 5 };
    Some(strsim::osa_distance(typed, name))
        .filter(|&edits| edits <= (letters / letters_an_edit).min(MOST_EDITS))
}
