//! Reads a Python literal. `py_literal` gets only its texts and numbers, since its time doubles with each level of brackets.

use py_literal::Value;

/// Levels of brackets. A record within a record takes two.
const DEEPEST: u32 = 14;
/// The bytes of a text or a number, for which that time can grow with the square.
const LONGEST_WORD: usize = 4096;

pub(crate) fn dictionary(mut text: &str) -> Option<Vec<(Value, Value)>> {
    match value(&mut text, 0)? {
        Value::Dict(entries) if text.trim().is_empty() => Some(entries),
        _ => None,
    }
}

/// Takes one value from the start of `text`.
fn value(text: &mut &str, depth: u32) -> Option<Value> {
    let inner = |text: &mut &str| (depth < DEEPEST).then(|| value(text, depth + 1))?;
    if take(text, '(') {
        items(text, ')', inner).map(Value::Tuple)
    } else if take(text, '[') {
        items(text, ']', inner).map(Value::List)
    } else if take(text, '{') {
        let entry = |text: &mut &str| Some((inner(text).filter(|_| take(text, ':'))?, inner(text)?));
        items(text, '}', entry).map(Value::Dict)
    } else {
        let word;
        (word, *text) = text.split_at(word_length(text).filter(|&length| length <= LONGEST_WORD)?);
        // Python 2 wrote long integers as `3L`.
        word.trim_end().trim_end_matches('L').parse().ok()
    }
}

/// Takes any spaces, and then `mark` if it is there.
fn take(text: &mut &str, mark: char) -> bool {
    *text = text.trim_start();
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

fn items<T>(text: &mut &str, end: char, item: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !take(text, end) {
        items.push(item(text)?);
        if !take(text, ',') {
            return take(text, end).then_some(items);
        }
    }
    Some(items)
}

/// Up to the first bracket or separator that is not within quotes.
fn word_length(text: &str) -> Option<usize> {
    let (mut bytes, mut open_quote) = (text.bytes().enumerate(), None);
    loop {
        match (bytes.next()?, open_quote) {
            ((_, b'\\'), Some(_)) => _ = bytes.next(),
            ((_, byte), Some(quote)) if byte == quote => open_quote = None,
            ((_, quote @ (b'\'' | b'"')), None) => open_quote = Some(quote),
            ((length, byte), None) if b"()[]{},:".contains(&byte) => return Some(length),
            _ => {}
        }
    }
}
