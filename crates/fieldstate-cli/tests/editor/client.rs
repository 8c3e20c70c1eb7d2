use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::folder::{Folder, binary};

/// Only so that a test that would hang fails.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const STANDARD_ERROR: &str = "stderr.txt";

/// An editor, with a server of its own.
pub(crate) struct Client {
    server: Child,
    input: Option<ChildStdin>,
    /// An error is output that is not the protocol.
    output: Receiver<Result<Value, String>>,
    pub(crate) folder: Folder,
    /// All that the server has sent.
    pub(crate) heard: Vec<Value>,
    versions: HashMap<String, u64>,
    requests: u64,
    deadline: Instant,
}

fn read_message(from: &mut impl BufRead) -> Option<Result<Value, String>> {
    let mut header = String::new();
    (0..2).for_each(|_| _ = from.read_line(&mut header).unwrap());
    let length = header.strip_prefix("Content-Length: ").and_then(|rest| rest.trim().parse().ok());
    let Some(length) = length else { return (!header.is_empty()).then_some(Err(header)) };
    Some(serde_json::from_reader(from.take(length)).map_err(|error| error.to_string()))
}

impl Client {
    pub(crate) fn uninitialized(files: &[(&str, &str)], environment: &[(&str, &str)]) -> Self {
        let (mut command, folder) = (Command::new(binary()), Folder::with(files));
        command.current_dir(folder.path("")).stderr(File::create(folder.path(STANDARD_ERROR)).unwrap());
        command.arg("lsp").env("FIELDSTATE_VALIDATION", "1").envs(environment.iter().copied());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, output), mut from) = (mpsc::channel(), BufReader::new(server.stdout.take().unwrap()));
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut from)).try_for_each(|it| sender.send(it))
        });
        let (input, deadline) = (server.stdin.take(), Instant::now() + PATIENCE);
        Self {
            server,
            input,
            output,
            folder,
            heard: Vec::new(),
            versions: HashMap::new(),
            requests: 0,
            deadline,
        }
    }

    /// One that refreshes its inlay hints.
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        Self::uninitialized(files, &[])
            .initialized(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }))
    }

    pub(crate) fn initialized(mut self, capabilities: Value) -> Self {
        self.result("initialize", json!({ "capabilities": capabilities }));
        self.notify("initialized", json!({}));
        self
    }

    pub(crate) fn send(&mut self, body: &str) {
        write!(self.input.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Gives the whole reply.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
        self.next(|message| message["id"] == id && message["method"].is_null())
    }

    pub(crate) fn result(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// The next message of which this holds.
    #[track_caller]
    pub(crate) fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let left = self.deadline.checked_duration_since(Instant::now());
            let message = left.and_then(|left| self.output.recv_timeout(left).ok());
            let Some(message) = message else {
                panic!(
                    "nothing more came after {:#}",
                    json!(self.heard[self.heard.len().saturating_sub(5)..])
                )
            };
            let message = message.unwrap();
            if message["method"].is_string() && !message["id"].is_null() {
                self.send(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": null }).to_string());
            }
            self.heard.push(message.clone());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    pub(crate) fn document(&self, name: &str) -> Value {
        json!({ "uri": self.folder.uri(name) })
    }

    /// Opens a file, and waits for its check.
    pub(crate) fn open(&mut self, name: &str) -> Vec<Value> {
        let (uri, text) = (self.folder.uri(name), self.folder.read(name));
        self.versions.insert(name.into(), 1);
        let document = json!({ "uri": uri, "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(name, |_| true)
    }

    pub(crate) fn change(&mut self, name: &str, change: Value) {
        let version = *self.versions.entry(name.into()).and_modify(|version| *version += 1).or_default();
        let document = json!({ "uri": self.folder.uri(name), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// Replaces an open file's text without saving it, and waits for its check.
    pub(crate) fn retype(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.change(name, json!({ "text": text }));
        self.diagnostics(name, |_| true)
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.versions.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": self.document(name) }));
    }

    /// Waits until this holds of what is shown for the file's newest text.
    #[track_caller]
    pub(crate) fn diagnostics(&mut self, name: &str, is_wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let is_about = |message: &Value| {
            message["params"]["uri"].as_str().is_some_and(|uri| uri.ends_with(&format!("/{name}")))
        };
        loop {
            let newest =
                self.heard.iter().rfind(|message| is_about(message)).map(|message| &message["params"]);
            let current =
                newest.filter(|params| params["version"].as_u64() == self.versions.get(name).copied());
            match current.map(|params| params["diagnostics"].as_array().unwrap()) {
                Some(diagnostics) if is_wanted(diagnostics) => return diagnostics.clone(),
                _ => self.next(is_about),
            };
        }
    }

    pub(crate) fn ask_at(&mut self, method: &str, name: &str, [line, character]: [u64; 2]) -> Value {
        let position = json!({ "line": line, "character": character });
        self.result(method, json!({ "textDocument": self.document(name), "position": position }))
    }

    pub(crate) fn hover(&mut self, name: &str, position: [u64; 2]) -> String {
        self.ask_at("textDocument/hover", name, position)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// Gives a command for a file, and waits for the message that comes of it.
    pub(crate) fn command(&mut self, command: &str, name: &str) -> String {
        let (is_message, before) = (|it: &Value| it["method"] == "window/showMessage", self.heard.len());
        self.result(
            "workspace/executeCommand",
            json!({ "command": command, "arguments": [self.folder.uri(name)] }),
        );
        let message = self.heard[before..].iter().find(|it| is_message(it)).cloned();
        message.unwrap_or_else(|| self.next(is_message))["params"]["message"].as_str().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn run(&mut self, name: &str) {
        let message = self.command("fieldstate.run", name);
        assert!(message.starts_with("Running"), "{message}");
    }

    pub(crate) fn count(&self, method: &str) -> usize {
        self.heard.iter().filter(|message| message["method"] == method).count()
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits for the server to end by itself.
    pub(crate) fn status(&mut self) -> Option<i32> {
        loop {
            match self.output.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
                Ok(message) => self.heard.push(message.unwrap()),
                Err(RecvTimeoutError::Disconnected) => return self.server.wait().unwrap().code(),
                Err(RecvTimeoutError::Timeout) => panic!("the server did not end"),
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
        let said = self.folder.read(STANDARD_ERROR);
        eprint!("{said}");
        let is_sound = ["panicked", "VUID-", "SYNC-"].iter().all(|sign| !said.contains(sign));
        assert!(is_sound || std::thread::panicking(), "the server panicked or misused Vulkan");
    }
}

/// The line and the column of a range's start, and the column of its end.
pub(crate) fn place(of: &Value) -> [u64; 3] {
    let (start, end) = (&of["range"]["start"], &of["range"]["end"]);
    [&start["line"], &start["character"], &end["character"]].map(|number| number.as_u64().unwrap())
}

pub(crate) fn says(diagnostic: &Value, phrase: &str) -> bool {
    diagnostic["message"].as_str().unwrap().contains(phrase)
}

#[track_caller]
pub(crate) fn assert_clean(diagnostics: Vec<Value>) {
    assert!(diagnostics.is_empty(), "{:#}", json!(diagnostics));
}
