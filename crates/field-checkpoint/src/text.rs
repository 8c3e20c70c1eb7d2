//! Replaces a text file of the user's, and keeps to the way that it was written.

use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Output, Result};

/// Writes text with line feeds atomically, in the encoding and with the line endings of the file that is there.
pub fn rewrite_text(path: &Path, text: &str) -> Result<()> {
    let output = Output::new(path)?;
    if output.file().is_none() {
        return Err(Error::io(path, io::Error::other("it is not a file")));
    }
    let old = std::fs::read(path).unwrap_or_default();
    let bytes = encode_like(&old, &text.replace('\n', line_ending(&old)));
    output.write(|out| out.write_all(&bytes))
}

fn line_ending(old: &[u8]) -> &'static str {
    let has = |end: &[u8]| old.windows(end.len()).any(|bytes| bytes == end);
    // The second is how UTF-16 has them, in either order.
    if has(b"\r\n") || has(b"\r\0\n") {
        "\r\n"
    } else if has(b"\r") && !has(b"\n") {
        "\r"
    } else {
        "\n"
    }
}

fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let marked = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match old {
        [0xff, 0xfe, ..] => marked().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, rest @ ..] => [&old[..3], &restore_comments(rest, text)].concat(),
        _ => restore_comments(old, text),
    }
}

/// A comment in another encoding than UTF-8 is shown with U+FFFD. Where a line still ends as one of the file's did,
/// from the first such character on, it gets the file's bytes back.
fn restore_comments(old: &[u8], text: &str) -> Vec<u8> {
    let mut tails: Vec<&[u8]> = (old.split(|byte| b"\r\n".contains(byte)))
        .filter_map(|line| Some(line[String::from_utf8_lossy(line).find('\u{fffd}')?..].trim_ascii_end()))
        .collect();
    let mut bytes = Vec::new();
    for line in text.split_inclusive(['\r', '\n']) {
        let shown = line.trim_ascii_end();
        let (code, tail) = shown.split_at(shown.find('\u{fffd}').unwrap_or(shown.len()));
        match tails.iter().position(|old| String::from_utf8_lossy(old) == tail) {
            Some(place) => {
                bytes
                    .extend([code.as_bytes(), tails.remove(place), &line.as_bytes()[shown.len()..]].concat());
            }
            None => bytes.extend(line.as_bytes()),
        }
    }
    bytes
}
