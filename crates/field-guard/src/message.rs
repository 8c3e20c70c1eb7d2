//! A fault in words.

use std::fmt;

use field_diagnostic::{Diagnostic, Span};

use crate::fault::Cause;
use crate::{Fault, FaultKind, Origin, SourceLine};

pub(crate) fn invocation_text(invocation: u32, is_pixel: bool) -> String {
    if is_pixel {
        format!("pixel ({}, {})", invocation & 0xffff, invocation >> 16)
    } else {
        format!("invocation {invocation}")
    }
}

impl Fault {
    /// It as a warning, with its line of source. That is also how it is displayed.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let (step, who) = (self.step, invocation_text(self.invocation, self.is_pixel));
        let body = self.place.map_or(String::new(), |place| format!(", the body in place {place}"));
        let warning = Diagnostic::warning(format_args!("{}, at step {step}, {who}{body}", self.what()));
        let warning = match (warning.in_file(&self.at.file), self.at.line, &self.at.text) {
            (warning, Some(line), Some(text)) => {
                warning.at(text, Span::new(0..text.len(), line as usize, None))
            }
            (warning, Some(line), None) => warning.on_line(line as usize),
            (warning, None, _) => warning,
        };
        self.note().into_iter().fold(warning, Diagnostic::with_note)
    }

    fn what(&self) -> String {
        let name = self.buffer.as_ref().map(|name| format!("`{name}`"));
        let array = name.as_deref().unwrap_or("an array");
        match (self.kind, self.cause) {
            (kind @ (FaultKind::Read | FaultKind::Write), cause) => {
                let through = name.as_deref().unwrap_or("an address");
                match (cause, self.index.zip(self.length)) {
                    (Cause::NoBuffer, _) => format!("a {kind} through {through}, which leads into no buffer"),
                    (Cause::Misaligned, _) => format!("a {kind} through {through}, which is not aligned"),
                    (Cause::InnerIndex, Some((index, length))) => {
                        format!(
                            "a {kind} outside a part of an element of {array}: index {index}, length {length}"
                        )
                    }
                    (Cause::MipLevel, Some((index, length))) => {
                        format!("a {kind} outside {array}: mip level {index} of {length}")
                    }
                    (Cause::AlongX, Some((index, length))) => {
                        format!("a {kind} outside {array}: x {index}, width {length}")
                    }
                    (Cause::AlongY, Some((index, length))) => {
                        format!("a {kind} outside {array}: y {index}, height {length}")
                    }
                    (Cause::AlongZ, Some((index, length))) => {
                        format!("a {kind} outside {array}: z {index}, depth {length}")
                    }
                    (_, Some((index, length))) => {
                        format!("a {kind} outside {array}: index {index}, length {length}")
                    }
                    (_, None) => format!("a {kind} past the end of {array}"),
                }
            }
            (FaultKind::NonFinite, Cause::Inf) => format!("an Inf is stored to {array}"),
            (FaultKind::NonFinite, _) => format!("a NaN is stored to {array}"),
            (FaultKind::Assert, _) => "an assertion fails".into(),
            (FaultKind::Race, _) => {
                let index = self.index.map_or(String::new(), |index| format!(" at index {index}"));
                format!("a write to {array}{index} is in a race")
            }
            (FaultKind::Loop, _) => "the driver cuts a loop short".into(),
        }
    }

    fn note(&self) -> Option<String> {
        match self.kind {
            FaultKind::Read => Some("the read gives zero".into()),
            FaultKind::Write => Some("the write is dropped".into()),
            FaultKind::NonFinite => self.origin.as_ref().map(birth),
            FaultKind::Assert => None,
            FaultKind::Race => self.other.as_ref().map(|other| {
                let verb = match (other.writes, self.cause) {
                    (true, Cause::Atomic) => "changes it with an atomic",
                    (true, _) => "writes it too",
                    (false, _) => "reads it",
                };
                format!("invocation {} {verb}, with nothing to order the two, at {}", other.invocation, quoted(&other.at))
            }),
            FaultKind::Loop => Some(
                "lavapipe has a limit of 65,535 iterations for all the loops of one invocation, so the results are wrong; \
                 spread the work over more invocations or steps, or use a GPU"
                    .into(),
            ),
        }
    }
}

fn birth(Origin { at, operation, operands }: &Origin) -> String {
    match (&**operation, &operands[..]) {
        ("load", _) => format!("it was already in memory, and is loaded at {}", quoted(at)),
        (name, _) if name.starts_with("subgroup") => {
            format!("it arrives through `{operation}`, at {}", quoted(at))
        }
        (_, []) => format!("it is born in `{operation}`, at {}", quoted(at)),
        _ => format!("it is born in `{operation}` of {}, at {}", operands.join(" and "), quoted(at)),
    }
}

fn quoted(at: &SourceLine) -> String {
    const LONGEST: usize = 128;
    let Some(text) = &at.text else { return at.to_string() };
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    format!("{at}\n{kept}{}", if kept.len() < text.len() { "…" } else { "" })
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_diagnostic().fmt(f)
    }
}
