//! Bad messages, and the server's end.

use serde_json::{Value, json};

use crate::client::Client;
use crate::folder::{SCENE, shader};

#[test]
fn a_bad_request_gets_an_error_and_the_server_lives_on() {
    let mut client = Client::uninitialized(&[("a.stack", "sin")], &[]);
    assert_eq!(client.request("shutdown", Value::Null)["error"]["code"], -32002);
    let mut client = client.initialized(json!({}));
    for (method, params, code) in [
        ("initialize", json!({}), -32600),
        ("no/such", json!({}), -32601),
        ("textDocument/hover", json!({ "position": "here" }), -32602),
        ("workspace/executeCommand", json!({ "command": "fieldstate.fly" }), -32602),
        ("workspace/executeCommand", json!({ "command": "fieldstate.run" }), -32602),
        (
            "workspace/executeCommand",
            json!({ "command": "fieldstate.run", "arguments": ["untitled:/a"] }),
            -32602,
        ),
    ] {
        assert_eq!(client.request(method, params)["error"]["code"], code, "{method}");
    }
    client.send("{ not JSON");
    assert_eq!(client.next(|message| message["id"].is_null())["error"]["code"], -32700);
    client.notify("textDocument/didOpen", json!(7));
    client.change("unopened.comp", json!({ "text": "" }));
    assert_eq!(client.hover("unopened.comp", [0, 0]), "");

    client.open("a.stack");
    assert_eq!(client.hover("a.stack", [0, u32::MAX.into()]), client.hover("a.stack", [0, 1]));
    assert!(client.hover("a.stack", [0, 1]).contains("sin"));
}

#[test]
fn exit_ends_it_with_0_only_after_shutdown() {
    let mut client = Client::new(&[]);
    client.result("shutdown", Value::Null);
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32600);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), Some(0));

    let mut client = Client::new(&[]);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), Some(1));
}

#[test]
fn closed_input_ends_it_during_a_run_and_a_compile() {
    let mut client =
        Client::new(&[("scene.toml", SCENE), ("sim.comp", &shader("", "pc.cells.a[i] += 1.0;"))]);
    client.open("sim.comp");
    client.run("sim.comp");
    let long = shader("", &"pc.cells.a[i] += sin(pc.cells.a[i]);\n".repeat(20_000));
    client.change("sim.comp", json!({ "text": long }));
    client.close_input();
    assert_eq!(client.status(), Some(0));
}

#[cfg(unix)]
#[test]
fn what_a_vulkan_layer_prints_stays_out_of_the_protocol() {
    let files = [("scene.toml", SCENE), ("sim.comp", &shader("", ""))];
    let mut client = Client::uninitialized(&files, &[("VK_LAYER_SETTINGS_PATH", "layer.txt")]);
    let settings = "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
        khronos_validation.log_filename = stdout\nkhronos_validation.report_flags = info\n";
    client.folder.write("layer.txt", settings);
    client = client.initialized(json!({}));
    client.run("sim.comp");
    client.close_input();
    assert_eq!(client.status(), Some(0));
    assert!(client.folder.read(crate::client::STANDARD_ERROR).contains("Validation Layer Active"));
}
