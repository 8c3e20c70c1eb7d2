//! Hashes of GLSL in which comments and spacing do not count. Files store them, so they must never change.

/// Longest first.
const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=", "##",
];

/// Tells apart any two sets of files that the compiler would read differently.
pub(crate) fn of_tokens(files: &[&str]) -> u64 {
    let mut all = String::new();
    for file in files {
        logical_lines(file).iter().for_each(|line| push_tokens(line.trim(), &mut all));
        all.push('\0');
    }
    fnv1a(all.as_bytes())
}

/// The lines without comments, and with their continuations joined on.
fn logical_lines(source: &str) -> Vec<String> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let source = source.replace(['\u{feff}', '\u{200b}'], "").replace('\u{2212}', "-");
    let (mut lines, mut line, mut rest) = (Vec::new(), String::new(), &*source);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if rest.starts_with("//") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            length = comment.find("*/").map_or(rest.len(), |end| end + "/**/".len());
            line.push(' ');
        } else if first == '\n' {
            lines.push(std::mem::take(&mut line));
        } else {
            length = quoted_length(rest).unwrap_or(length);
            line += &rest[..length];
        }
        rest = &rest[length..];
    }
    lines.push(line);
    lines
}

/// Of the string that `text` starts with, if it starts with one.
fn quoted_length(text: &str) -> Option<usize> {
    let mut characters = text.strip_prefix('"')?.char_indices();
    while let Some((at, c)) = characters.next() {
        match c {
            '"' => return Some(at + 2),
            '\n' => return Some(at + 1),
            '\\' => _ = characters.next(),
            _ => {}
        }
    }
    Some(text.len())
}

fn push_tokens(line: &str, all: &mut String) {
    let (mut tokens, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let length = if is_word(first) {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len())
        } else {
            let operator =
                || OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map(|it| it.len());
            quoted_length(rest).or_else(operator).unwrap_or(first.len_utf8())
        };
        let (token, after) = rest.split_at(length);
        let names_a_macro = tokens == ["#", "define"];
        tokens.push(token);
        // `F(x)` takes a parameter, and `F (x)` does not.
        if names_a_macro && after.starts_with('(') {
            tokens.push("\t");
        }
        rest = after.trim_start();
    }
    // Only a directive ends with its line.
    if line.starts_with('#') {
        tokens.push("\n");
    }
    all.extend(tokens.into_iter().flat_map(|token| [token, " "]));
}

/// Of the source without comments, and with a space only where two words would otherwise join. It takes `- -x` for
/// `--x`, but every checkpoint has it, and some have no other.
pub(crate) fn of_characters(source: &str) -> u64 {
    let mut kept = String::new();
    let mut rest = source;
    let mut after_gap = false;
    while let Some(c) = rest.chars().next() {
        let gap = if rest.starts_with("//") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if c.is_whitespace() || c == '\u{feff}' {
            c.len_utf8()
        } else {
            if after_gap && is_word(c) && kept.ends_with(is_word) {
                kept.push(' ');
            }
            kept.push(c);
            0
        };
        after_gap = gap > 0;
        rest = &rest[gap.max(c.len_utf8())..];
    }
    fnv1a(kept.as_bytes())
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The standard library's hasher may change between versions.
pub(crate) fn fnv1a(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
