//! A fault in `--json`. It has only the keys that apply to it.

use field_guard::{Fault, FaultKind};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct FaultJson<'a> {
    kind: FaultKind,
    file: &'a str,
    line: Option<u32>,
    step: u64,
    invocation: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<i128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<OriginJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<OtherJson<'a>>,
}

#[derive(Serialize)]
struct OriginJson<'a> {
    file: &'a str,
    line: Option<u32>,
    operation: &'a str,
}

#[derive(Serialize)]
struct OtherJson<'a> {
    file: &'a str,
    line: Option<u32>,
    invocation: u32,
}

impl<'a> FaultJson<'a> {
    pub(super) fn new(fault: &'a Fault) -> Self {
        let &Fault { kind, step, invocation, index, length, place, ref at, ref origin, ref other, .. } =
            fault;
        Self {
            kind,
            file: &at.file,
            line: at.line,
            step,
            invocation,
            buffer: fault.buffer.as_deref(),
            index,
            length,
            place,
            origin: origin.as_ref().map(|it| OriginJson {
                file: &it.at.file,
                line: it.at.line,
                operation: &it.operation,
            }),
            other: other.as_ref().map(|it| OtherJson {
                file: &it.at.file,
                line: it.at.line,
                invocation: it.invocation,
            }),
        }
    }
}
