#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use field_checkpoint::Checkpoint;

use crate::sandbox::{Outcome, Sandbox, shader};

/// A run with no end, whose messages can be awaited.
struct Running {
    child: Child,
    lines: Receiver<String>,
    heard: String,
}

impl Running {
    fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, heard: String::new() }
    }

    fn wait_for(&mut self, phrase: &str) {
        // Progress is logged every few seconds, so this bounds the wait.
        for _ in 0..500 {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(120)) else { break };
            self.heard += &format!("{line}\n");
            if line.contains(phrase) {
                return;
            }
        }
        panic!("no {phrase:?} in: {}", self.heard);
    }

    fn interrupt(&mut self) -> Outcome {
        // SAFETY: the process is our child, and has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, libc::SIGINT) }, 0);
        let status = self.child.wait().unwrap().code();
        Outcome::new(
            status,
            String::new(),
            self.heard.clone() + &self.lines.iter().collect::<Vec<_>>().join("\n"),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn saved_files_reload_and_ctrl_c_writes_what_was_asked_for() {
    let scene = r#"
        buffers.cells = { type = "float", count = 2 }
        passes = [{ shader = "sim.comp", threads = 1, bind.cells = "cells", slots.force = "force.stack" }]
    "#;
    let declarations = "layout(push_constant) uniform P { Floats cells; } pc;\n{{ stack.auto.force }}";
    let body = "if (i > 0u) return;\npc.cells.a[0] += 1.0;\npc.cells.a[1] = force(vec4(10)).x;";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    sandbox.write("force.stack", "input");

    let mut running =
        Running::start(&sandbox, "run scene.toml --headless --save cells=out.npy --checkpoint run.npz");
    running.wait_for("Running");
    sandbox.write("force.stack", "input\nnosie3");
    running.wait_for("force.stack:2");
    sandbox.write("force.stack", "input dup *");
    running.wait_for("Reloaded the slot `force`");
    sandbox.edit("sim.comp", "vec4(10)", "vec4(20)");
    running.wait_for("Reloaded the shader");
    // Steps have run with the new shader by the time that a later save has been noticed.
    sandbox.write("force.stack", "nosie3");
    running.wait_for("force.stack:1");
    let good = sandbox.text("sim.comp");
    sandbox.edit("sim.comp", "vec4(20)", "vec4(twenty)");
    running.wait_for("Could not reload the shader");
    running.interrupt().succeeded();

    // The checkpoint is of the shader that was running: neither the first nor the broken one.
    sandbox.write("force.stack", "input");
    sandbox.edit("sim.comp", "vec4(twenty)", "vec4(10)");
    sandbox
        .line("run scene.toml --headless --steps 1 --resume run.npz")
        .failed_with(&["the shader of pass 1"]);
    sandbox.write("sim.comp", good);
    let steps = Checkpoint::load(sandbox.path("run.npz")).unwrap().step();
    assert_eq!(sandbox.array("out.npy").1, [steps as f64, 400.0]);
    sandbox.run("--resume run.npz --steps 3 --save cells=out.npy");
    assert_eq!(sandbox.array("out.npy").1, [steps as f64 + 3.0, 400.0]);
}

#[test]
fn a_shader_that_crashes_a_cpu_driver_is_named_as_the_likely_cause() {
    let scene = r#"passes = [{ shader = "sim.comp", threads = 1 }]"#;
    let sandbox = Sandbox::with(
        scene,
        &shader(
            "#extension GL_EXT_buffer_reference_uvec2 : require",
            "Floats nowhere = Floats(uvec2(64, 0)); nowhere.a[i] = 1.0;",
        ),
    );
    let has_lavapipe = sandbox.line("devices").stdout.contains("llvmpipe");
    let outcome = sandbox.line("run scene.toml --headless --steps 1 --device llvmpipe");
    outcome.failed_with(&[if has_lavapipe { "a shader went outside a buffer" } else { "llvmpipe" }]);
}
