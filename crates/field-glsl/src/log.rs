//! Carries glslang's messages back to the user's lines. Its log is text, which is taken apart here and nowhere else.

use field_diagnostic::{Severity, Span};

use crate::error::about_file;
use crate::line::{Line, LineKind, Origin, is_word_char};
use crate::{Compiler, Diagnostic};

/// Properties whose functions a shader may call though the compiler has not been told of them.
const DEFAULT_INSTRUMENTS: [&str; 2] = ["fieldProbe", "fieldStats"];
const UNKNOWN_VERSION: &str = "GLSL has no such version; use `#version 450` or `460`";
/// Later messages mostly follow from the earlier ones.
const MOST_ENTRIES: usize = 100;

/// One entry, such as `ERROR: 0:12: 'x' : undeclared identifier`.
struct LogEntry<'a> {
    severity: Severity,
    /// Of the text that glslang was given, from 1.
    line: Option<usize>,
    /// What it quotes.
    token: &'a str,
    message: &'a str,
    cause: Cause,
}

#[derive(PartialEq)]
enum Cause {
    Syntax,
    UnknownFunction,
    Other,
}

impl<'a> LogEntry<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (severity, rest) = match text.split_once(": ")? {
            ("WARNING", rest) => (Severity::Warning, rest),
            ("ERROR" | "INTERNAL ERROR" | "UNIMPLEMENTED", rest) => (Severity::Error, rest),
            _ => return None,
        };
        let follow_ups = ["compilation terminated", "compilation errors.", "'' : missing #endif"];
        // A loose uniform is bound by name, so its location does not matter.
        let is_about_location =
            severity == Severity::Warning && rest.contains("ignoring layout qualifier for uniform");
        if is_about_location || follow_ups.iter().any(|text| rest.contains(text)) {
            return None;
        }
        let placed = match rest.split_once(": ") {
            Some(("#version", _)) => Some((1, rest)),
            Some((place, message)) => {
                place.split_once(':').and_then(|(_, line)| line.parse().ok()).zip(Some(message))
            }
            None if rest.trim() == "version not supported" => Some((1, UNKNOWN_VERSION)),
            None => None,
        };
        let message = placed.map_or(rest, |(_, message)| message).trim_start_matches("'' :").trim();
        let (token, said) =
            message.strip_prefix('\'').and_then(|it| it.split_once("' : ")).unwrap_or(("", message));
        let cause = match said.trim() {
            "no matching overloaded function found" => Cause::UnknownFunction,
            said if said.starts_with("syntax error") => Cause::Syntax,
            _ => Cause::Other,
        };
        Some(Self { severity, line: placed.map(|(line, _)| line), token, message, cause })
    }
}

pub(crate) fn has_syntax_error(log: &str) -> bool {
    log.lines().filter_map(LogEntry::parse).any(|entry| entry.cause == Cause::Syntax)
}

impl Compiler {
    /// `lines` are those that glslang was given, of the shader `name` with the properties that it has `included`.
    pub(crate) fn read_log(
        &self,
        name: &str,
        included: &[String],
        log: &str,
        lines: &[Line],
    ) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for entry in log.lines().filter_map(LogEntry::parse).take(MOST_ENTRIES) {
            // The end of the text is reported one line past it, or as line 0.
            let mut found =
                match entry.line.and_then(|number| lines.get(number.wrapping_sub(1)).or(lines.last())) {
                    Some(Line { kind: LineKind::Fault(fault), .. }) => fault.clone(),
                    // The user cannot act on a remark about what we wrote.
                    Some(Line { kind: LineKind::Stub(_) | LineKind::Blank(_), .. })
                        if entry.severity == Severity::Warning =>
                    {
                        continue;
                    }
                    Some(line) => underlined(&line.origin, &entry),
                    None => about_file(name, entry.message),
                };
            let owner = self.property_of(entry.token).filter(|_| entry.cause == Cause::UnknownFunction);
            if let Some(missing) = owner.filter(|owner| included.iter().all(|name| name != owner)) {
                found = found.with_note(format_args!("is {{% property \"{missing}\" %}} missing above?"));
            }
            diagnostics.push(found.with_severity(entry.severity));
        }
        diagnostics.dedup();
        diagnostics
    }

    /// The property that would define a function of this name.
    fn property_of(&self, function: &str) -> Option<&str> {
        let known = self.properties.keys().map(String::as_str).chain(DEFAULT_INSTRUMENTS);
        known.filter(|name| function.starts_with(name)).max_by_key(|name| name.len())
    }
}

/// Points at the word that the entry quotes if the line has it just once, and otherwise at the whole line.
fn underlined(origin: &Origin, entry: &LogEntry<'_>) -> Diagnostic {
    let whole = Span::of_line(&origin.text, origin.line as usize);
    let line = &origin.text[whole.range()];
    let is_whole_word = |&(at, token): &(usize, &str)| {
        !line[..at].ends_with(is_word_char) && !line[at + token.len()..].starts_with(is_word_char)
    };
    let words: Vec<_> = line.match_indices(entry.token).filter(is_whole_word).take(2).collect();
    let span = match words[..] {
        [(at, token)] if token.starts_with(is_word_char) => {
            whole.with_range(whole.range().start + at..whole.range().start + at + token.len())
        }
        _ => whole,
    };
    Diagnostic::error(entry.message).in_file(&*origin.file).at(&origin.text, span)
}
