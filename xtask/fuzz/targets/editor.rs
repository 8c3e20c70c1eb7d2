//! The language server answers about any place in any text, and survives any bytes on its input. Form feeds part the input
//! into a file's ending, its text, the text of an edit, four bytes of lines and columns, and bytes that are sent as they are.
#![no_main]

use std::io::Cursor;

use field_scene::{ChildCompiler, Loader};
use fieldstate_fuzz::{folder, may_leave_its_folder, parts};
use libfuzzer_sys::Corpus;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let input = String::from_utf8_lossy(bytes);
    let [ending, text, edit, places, raw] = parts(&input);
    // An edit could put together what neither text has, so it brings no quotes and slashes, and none are there to move.
    let is_unsafe_edit = !edit.is_empty() && [text, edit].concat().contains(['/', '.']);
    if may_leave_its_folder(&input) || is_unsafe_edit || raw.contains("executeCommand") || raw.contains("uri")
    {
        return Corpus::Reject;
    }
    let name = ["scene.toml", "force.stack", "main.wgsl"].into_iter().find(|name| name.ends_with(ending));
    let document = json!({ "uri": format!("file://{}/{}", folder().display(), name.unwrap_or("main.comp")), "version": 1 });
    let mut numbers = places.bytes().map(|byte| byte % 32);
    let [start, end] = [(); 2].map(
        |()| json!({ "line": numbers.next().unwrap_or(0) / 4, "character": numbers.next().unwrap_or(0) }),
    );
    let range = json!({ "start": start, "end": end });

    let opened = json!({ "uri": document["uri"], "version": 0, "languageId": "", "text": text });
    let mut messages = vec![
        json!({ "id": 0, "method": "initialize", "params": { "capabilities": {} } }),
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": opened } }),
    ];
    if !edit.is_empty() {
        let params =
            json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": edit }] });
        messages.push(json!({ "method": "textDocument/didChange", "params": params }));
    }
    let questions = ["hover", "completion", "inlayHint"];
    let params = json!({ "textDocument": document, "position": start, "range": range });
    messages.extend(
        questions.map(|it| json!({ "id": it, "method": format!("textDocument/{it}"), "params": params })),
    );

    let answers = serve(messages.iter().map(framed).collect::<String>() + raw);
    assert!(questions.iter().all(|it| answers.contains(&format!("\"id\":\"{it}\",\"result\""))), "{answers}");
    Corpus::Keep
});

fn framed(message: &Value) -> String {
    let mut message = message.clone();
    message["jsonrpc"] = "2.0".into();
    format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
}

fn serve(input: String) -> String {
    // The server does not wait for its checks, so compiles would pile up. The target `shader` has those.
    let loader = Loader::new().compile_in(ChildCompiler::new(folder().join("no compiler"), [""; 0]));
    let mut output = Vec::new();
    // SAFETY: no message asks it to run a scene.
    let _ = unsafe { field_lsp::serve(Cursor::new(input), &mut output, loader) };
    String::from_utf8(output).unwrap()
}
