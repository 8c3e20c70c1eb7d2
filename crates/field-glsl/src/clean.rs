//! Turns text as people save it into logical lines without comments.

/// A line with its continuations joined on.
pub(crate) struct CleanLine {
    /// Where it starts, from 1.
    pub(crate) number: u32,
    pub(crate) text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Code,
    Quoted,
    LineComment { is_utf8: bool },
    BlockComment { opened: u32 },
}

/// In Shift JIS, GBK and Big5, the second byte of a character can be that of a backslash.
const SWALLOWS_CODE: &str = "this comment is not UTF-8 and ends in the byte of a backslash, which would make the next \
                             line part of it; save the file as UTF-8 text";

/// The lines that are not blank, or a line's number and what is wrong there.
pub(crate) fn clean(text: &str) -> Result<Vec<CleanLine>, (u32, &'static str)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut chars = text.chars().peekable();
    let mut lines = Vec::new();
    let mut line = CleanLine { number: 1, text: String::new() };
    let mut number = 1;
    let mut state = Context::Code;
    while let Some(c) = chars.next() {
        let in_block = matches!(state, Context::BlockComment { .. });
        if c == '\\' && !in_block && chars.next_if_eq(&'\n').is_some() {
            if state == (Context::LineComment { is_utf8: false }) && starts_with_code(chars.clone()) {
                return Err((number, SWALLOWS_CODE));
            }
            number += 1;
            continue;
        }
        if c == '\n' {
            number += 1;
            // A directive goes on after a comment that spans lines.
            if !(in_block && line.text.starts_with('#')) {
                let done = std::mem::replace(&mut line, CleanLine { number, text: String::new() });
                lines.extend((!done.text.is_empty()).then_some(done));
            }
            state = if in_block { state } else { Context::Code };
            continue;
        }
        match state {
            Context::Code if c == '/' && chars.next_if_eq(&'/').is_some() => {
                state = Context::LineComment { is_utf8: true };
            }
            Context::Code if c == '/' && chars.next_if_eq(&'*').is_some() => {
                state = Context::BlockComment { opened: number };
                push_plain(&mut line.text, ' ');
            }
            Context::Code => {
                state = if c == '"' { Context::Quoted } else { Context::Code };
                push_plain(&mut line.text, c);
            }
            Context::Quoted => {
                line.text.push(c);
                if c == '"' {
                    state = Context::Code;
                } else if c == '\\' {
                    line.text.extend(chars.next_if(|&next| next == '"' || next == '\\'));
                }
            }
            Context::BlockComment { .. } if c == '*' && chars.next_if_eq(&'/').is_some() => {
                state = Context::Code
            }
            Context::LineComment { .. } if c == char::REPLACEMENT_CHARACTER => {
                state = Context::LineComment { is_utf8: false };
            }
            Context::BlockComment { .. } | Context::LineComment { .. } => {}
        }
    }
    if let Context::BlockComment { opened } = state {
        return Err((opened, "this `/*` is never closed"));
    }
    lines.extend((!line.text.is_empty()).then_some(line));
    Ok(lines)
}

fn starts_with_code(rest: impl Iterator<Item = char>) -> bool {
    let line: String = rest.take_while(|&c| c != '\n').collect();
    let line = line.trim();
    let is_one_comment = line
        .strip_prefix("/*")
        .and_then(|rest| rest.split_once("*/"))
        .is_some_and(|(_, after)| after.is_empty());
    !line.is_empty() && !line.starts_with("//") && !is_one_comment
}

/// Drops indentation, and undoes what web pages and word processors do to code.
fn push_plain(text: &mut String, c: char) {
    match c {
        '\u{feff}' | '\u{200b}' => {}
        '\u{2212}' => text.push('-'),
        _ if c.is_whitespace() => text.extend((!text.is_empty()).then_some(' ')),
        _ => text.push(c),
    }
}

/// Undoes the same in WGSL, which is otherwise given to its compiler as it is.
pub(crate) fn plain_wgsl(text: &str) -> std::sync::Arc<str> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\u{200b}'], "");
    text.replace('\u{2212}', "-").replace('\u{a0}', " ").into()
}

/// The line in printable ASCII, which is all that glslang is given, or what stands in the way.
pub(crate) fn ascii(text: &str, is_prose: bool) -> Result<String, String> {
    let mut plain = String::with_capacity(text.len());
    let (mut quoted, prints) = (false, text.contains("debugPrintfEXT"));
    for c in text.chars() {
        quoted ^= c == '"';
        match c {
            ' '..='~' => plain.push(c),
            '\0' => return Err("there is a NUL byte here; save the file as UTF-8 text".into()),
            _ if quoted && prints => c.to_string().bytes().for_each(|byte| plain += &format!("\\{byte:03o}")),
            _ if quoted || is_prose => plain.push('?'),
            '\u{fffd}' => return Err("this line is not valid UTF-8; save the file as UTF-8 text".into()),
            _ => return Err(format!("{c:?} (U+{:04X}) is allowed only in a comment", u32::from(c))),
        }
    }
    // Continuations are joined by now, and glslang would take this for another.
    if plain.ends_with('\\') {
        plain.push(' ');
    }
    Ok(plain)
}
