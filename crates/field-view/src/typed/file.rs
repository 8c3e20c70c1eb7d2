//! A slot's file. The editor works on Unicode with line feeds, and a save keeps to the way the file was written.

use std::io::Write;
use std::path::Path;

use field_slot::{Language, Source};

pub(crate) fn language_of(path: &Path) -> Language {
    if path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("glsl")) {
        Language::Glsl
    } else {
        Language::StackSl
    }
}

pub(super) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn read(path: &Path) -> Option<String> {
    decoded(path).map(|text| with_line_feeds(&text))
}

/// Replaces the file in one move, so that a full disk or a crash loses nothing.
pub(super) fn save(path: &Path, text: &str) -> Result<(), String> {
    if path.metadata().is_ok_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(format!("{} is read-only, or not a file", path.display()));
    }
    let bytes = match decoded(path) {
        Some(old) => {
            let text = if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() };
            encode_like(&std::fs::read(path).unwrap_or_default(), &text)
        }
        None => text.into(),
    };
    field_checkpoint::write_atomically(path, |out| out.write_all(&bytes)).map_err(|error| error.to_string())
}

/// As the slot reads it.
fn decoded(path: &Path) -> Option<std::sync::Arc<str>> {
    Source::file(path).read(&mut Vec::new()).ok()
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
    let mut tails: Vec<&[u8]> = (old.split(|&byte| byte == b'\n'))
        .filter_map(|line| Some(line[str::from_utf8(line).err()?.valid_up_to()..].trim_ascii_end()))
        .collect();
    let mut bytes = Vec::new();
    for line in text.split_inclusive('\n') {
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
