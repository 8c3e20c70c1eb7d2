//! Messages to and from the editor. `lsp-server`'s own connection ends at the first that it cannot parse, and its reader
//! takes as much memory as a header claims, so only its types and its writer are used.

use std::fmt::Display;
use std::io::{self, BufRead, ErrorKind, Read, Write};

use crossbeam_channel::Receiver;
use lsp_server::{ErrorCode, Message, RequestId, Response, ResponseError};
use lsp_types::notification::{LogMessage, Notification, ShowMessage};
use lsp_types::request::Request;
use lsp_types::{LogMessageParams, MessageType, ShowMessageParams};
use serde_json::{Value, json};

/// Reads on a thread of its own. A message that is malformed gives `InvalidData`, and any other error is the last.
pub(crate) fn listen(mut input: impl BufRead + Send + 'static) -> io::Result<Receiver<io::Result<Message>>> {
    let (sender, messages) = crossbeam_channel::unbounded();
    crate::spawn("field-lsp input", move || {
        while let Some(read) = read_message(&mut input).transpose() {
            let is_last = read.as_ref().is_err_and(|error| error.kind() != ErrorKind::InvalidData);
            if sender.send(read).is_err() || is_last {
                return;
            }
        }
    })?;
    Ok(messages)
}

/// `None` at the end of the input.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let malformed = |why: String| io::Error::new(ErrorKind::InvalidData, why);
    let mut length = None;
    loop {
        let Some(line) = input.lines().next().transpose()? else { return Ok(None) };
        match line.split_once(": ") {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.parse().ok(),
            Some(_) => {}
            None if line.is_empty() => break,
            None => return Err(malformed(format!("{line:?} is not a header"))),
        }
    }
    let length = length.ok_or_else(|| malformed("no `Content-Length` gives a number of bytes".into()))?;
    let mut body = Vec::new();
    if input.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(io::Error::new(
            ErrorKind::UnexpectedEof,
            format!("the input ended within a message of {length} bytes"),
        ));
    }
    serde_json::from_slice(&body).map(Some).map_err(|why| malformed(format!("it is not a message: {why}")))
}

pub(crate) fn refusal(code: ErrorCode, why: impl Display) -> ResponseError {
    ResponseError { code: code as i32, message: why.to_string(), data: None }
}

/// The editor, as something to write to.
pub(crate) struct Client<'a> {
    output: &'a mut dyn Write,
    requests: i32,
    /// The first write that failed.
    outcome: io::Result<()>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(output: &'a mut dyn Write) -> Self {
        Self { output, requests: 0, outcome: Ok(()) }
    }

    /// Fails if a write has failed.
    pub(crate) fn check(&mut self) -> io::Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }

    pub(crate) fn reply(&mut self, id: RequestId, response_result: Result<Value, ResponseError>) {
        self.send(Response { id, response_result }.into());
    }

    /// Its reply has a null id, which a `Response` cannot hold.
    pub(crate) fn refuse_unreadable(&mut self, why: &io::Error) {
        let body =
            json!({ "jsonrpc": "2.0", "id": null, "error": refusal(ErrorCode::ParseError, why) }).to_string();
        self.write(|output| {
            write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and(output.flush())
        });
    }

    pub(crate) fn notify<N: Notification>(&mut self, params: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.into(), params).into());
    }

    /// The answer is of no interest.
    pub(crate) fn ask<R: Request>(&mut self, params: R::Params) {
        self.requests = self.requests.wrapping_add(1);
        self.send(lsp_server::Request::new(self.requests.into(), R::METHOD.into(), params).into());
    }

    pub(crate) fn show(&mut self, typ: MessageType, message: impl Display) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message: message.to_string() });
    }

    pub(crate) fn log(&mut self, typ: MessageType, message: impl Display) {
        self.notify::<LogMessage>(LogMessageParams { typ, message: message.to_string() });
    }

    fn send(&mut self, message: Message) {
        self.write(|mut output| message.write(&mut output));
    }

    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if self.outcome.is_ok() {
            self.outcome = write(self.output);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_takes_no_memory_for_bytes_that_never_come() {
        let read =
            |text: &str| read_message(&mut text.as_bytes()).map(|it| it.is_some()).map_err(|it| it.kind());
        assert_eq!(read("Content-Length: 99999999999999\r\n\r\n{}"), Err(ErrorKind::UnexpectedEof));
        assert_eq!(read("content-length: 17\r\nContent-Type: any\r\n\r\n{\"method\":\"exit\"}"), Ok(true));
        for malformed in ["Content-Length: -1\r\n\r\n", "hello\r\n", "Content-Length: 4\r\n\r\nnull"] {
            assert_eq!(read(malformed), Err(ErrorKind::InvalidData), "{malformed}");
        }
        assert_eq!(read(""), Ok(false));
    }
}
