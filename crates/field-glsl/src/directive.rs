//! Recognises preprocessor lines and the two kinds of tag.

use std::ops::Range;

use crate::clean::CleanLine;
use crate::line::{is_identifier, is_word_char};

/// The name of a directive, and what follows it.
pub(crate) fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix('#')?.trim_start();
    let (name, argument) = rest.split_at(rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()));
    Some((name, argument.trim()))
}

/// The name in `"name"` or `<name>`, and whether to look beside the including file.
pub(crate) fn include_name(argument: &str) -> Option<(&str, bool)> {
    let between = |open, close| argument.strip_prefix(open)?.strip_suffix(close);
    let found = between('"', '"').map(|name| (name, true)).or(between('<', '>').map(|name| (name, false)));
    found.filter(|(name, _)| !name.is_empty())
}

/// The macro of an `#ifndef X`, `#define X` … `#endif` that wraps the whole file.
pub(crate) fn include_guard(lines: &[CleanLine]) -> Option<&str> {
    let [first, second, .., _] = lines else { return None };
    let (("ifndef", guard), ("define", defined)) = (directive(&first.text)?, directive(&second.text)?) else {
        return None;
    };
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate() {
        match directive(&line.text) {
            Some(("if" | "ifdef" | "ifndef", _)) => depth += 1,
            Some(("else" | "elif", _)) if depth == 1 => return None,
            Some(("undef", name)) if name == guard => return None,
            Some(("endif", _)) => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return (index + 1 == lines.len() && defined.split(' ').next() == Some(guard)).then_some(guard);
        }
    }
    None
}

pub(crate) enum Tag<'a> {
    Property(&'a str),
    Slot(&'a str),
    Malformed(String),
}

/// The first tag in a line of code. Other double braces are GLSL initialisers.
pub(crate) fn find_tag(line: &str) -> Option<(Range<usize>, Tag<'_>)> {
    let mut quoted = false;
    for (start, c) in line.char_indices() {
        quoted ^= c == '"';
        if quoted || c != '{' {
            continue;
        }
        let rest = &line[start..];
        let (close, parse): (_, fn(&str) -> Tag<'_>) = if rest.starts_with("{%") {
            ("%}", property)
        } else if rest.strip_prefix("{{").is_some_and(|inner| inner.trim_start().starts_with("stack.auto")) {
            ("}}", slot)
        } else {
            continue;
        };
        return Some(match rest[2..].find(close) {
            Some(length) => (start..start + length + 4, parse(rest[2..2 + length].trim())),
            None => {
                (start..line.len(), Tag::Malformed(format!("`{}` has no `{close}` on its line", &rest[..2])))
            }
        });
    }
    None
}

fn property(inner: &str) -> Tag<'_> {
    let name =
        inner.strip_prefix("property").and_then(|rest| rest.trim().strip_prefix('"')?.strip_suffix('"'));
    name.map_or_else(|| Tag::Malformed("expected `{% property \"NAME\" %}`".into()), Tag::Property)
}

fn slot(inner: &str) -> Tag<'_> {
    match inner.strip_prefix("stack.auto.") {
        Some(name) if is_identifier(name) && name.len() <= 200 => Tag::Slot(name),
        _ => Tag::Malformed("expected `{{ stack.auto.NAME }}`, where NAME can name a GLSL function".into()),
    }
}
