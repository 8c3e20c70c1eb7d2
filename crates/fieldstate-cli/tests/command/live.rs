#![cfg(unix)]

use field_checkpoint::Checkpoint;

use crate::running::Running;
use crate::sandbox::{Sandbox, shader};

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
    let outcome = sandbox.line("run scene.toml --headless --steps 1 --device llvmpipe --no-guard");
    outcome.failed_with(&[if has_lavapipe {
        "a shader without the guard went outside a buffer"
    } else {
        "llvmpipe"
    }]);
}

#[test]
fn an_edit_that_crashes_glslang_is_reported_once_and_the_run_goes_on() {
    let pass = r#"{ shader = "sim.comp", threads = 1, bind.cells = "cells" }"#;
    let scene =
        format!("buffers.cells = {{ type = \"float\", count = 1 }}\npasses = [{pass}, {pass}, {pass}]");
    let declarations = "#extension GL_EXT_buffer_reference_uvec2 : require
        layout(push_constant) uniform P { Floats cells; } pc;";
    let sandbox = Sandbox::with(&scene, &shader(declarations, "if (i == 0u) pc.cells.a[0] = 1.0;"));
    let mut running = Running::start(&sandbox, "run scene.toml --headless --save cells=out.npy");
    running.wait_for("Running");
    let crash = "3.0; const Floats known = Floats(uvec2(64, 0)); known.a[0] = 3.0";
    sandbox.edit("sim.comp", "1.0", crash);
    running.wait_for("glslang crashed");
    sandbox.line("check scene.toml").failed_with(&["sim.comp", "glslang crashed"]);
    sandbox.edit("sim.comp", crash, "2.0");
    (0..3).for_each(|_| running.wait_for("Reloaded the shader"));
    let outcome = running.interrupt().succeeded();
    assert_eq!(outcome.stderr.matches("glslang crashed").count(), 1, "{}", outcome.stderr);
    assert!(sandbox.path("out.npy").exists());
}

#[test]
fn a_checkpoint_names_the_setup_that_ran_and_not_one_saved_later() {
    let sandbox = Sandbox::counter("");
    sandbox.write("setup.comp", sandbox.text("sim.comp") + "{{ stack.auto.f }}");
    sandbox.write("f.glsl", "#include \"body.glsl\"");
    sandbox.write("body.glsl", "return vec4(1);");
    let setup =
        r#"{ shader = "setup.comp", threads = 1, once = true, bind.cells = "cells", slots.f = "f.glsl" }, "#;
    sandbox.edit("scene.toml", "passes = [", &format!("passes = [{setup}"));
    let mut running = Running::start(&sandbox, "run scene.toml --headless --checkpoint run.npz");
    running.wait_for("Running");
    sandbox.write("body.glsl", "return vec4(2);");
    running.wait_for("Reloaded the slot `f` of pass1");
    sandbox.edit("setup.comp", "1.0", "2.0");
    running.wait_for("Reloaded the shader of pass1");
    running.interrupt().succeeded().said_once("Reloaded the slot");
    let resume = "run scene.toml --headless --steps 0 --resume run.npz";
    sandbox.line(resume).failed_with(&["the shader of pass 1"]);
    sandbox.edit("setup.comp", "2.0", "1.0");
    sandbox.line(resume).failed_with(&["what the slot `f` of pass1 includes"]);
    sandbox.write("body.glsl", "return vec4(1);");
    sandbox.line(resume).succeeded();
}

#[test]
fn every_signal_that_asks_for_an_end_gets_an_answer_and_a_checkpoint() {
    let sandbox = Sandbox::counter("");
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGXCPU, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM] {
        let line = format!("run scene.toml --headless --checkpoint {signal}.npz --save cells=out.npy");
        let mut running = Running::start(&sandbox, &line);
        running.wait_for("Running");
        running.signal(signal);
        assert_eq!(running.outcome().succeeded().stderr.matches("Interrupted").count(), 1);
        let steps = Checkpoint::load(sandbox.path(&format!("{signal}.npz"))).unwrap().step();
        assert_eq!(sandbox.array("out.npy").1, [steps as f64]);
    }
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let sandbox = Sandbox::counter("");
    let mut running = Running::with_hang_up(&sandbox, "run scene.toml --headless", libc::SIG_IGN);
    running.wait_for("Running");
    running.signal(libc::SIGHUP);
    sandbox.edit("sim.comp", "1.0", "2.0");
    running.wait_for("Reloaded the shader");
    running.interrupt().succeeded();
}
