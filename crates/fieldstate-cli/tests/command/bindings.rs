use crate::sandbox::{Sandbox, shader};

#[test]
fn every_kind_of_value_reaches_the_shader_in_both_layouts() {
    let scene = r#"
        dt = 0.25
        knobs.gain = 3
        buffers.time = { type = "float", count = 16 }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        [passes.bind]
        echo = "time"
        step = "step"
        flag = true
        v = ["time", "dt", "step"]
        m = [[1, 2, 3], [4, 5, 6], [7, 8, 9.0]]
        list = [-1, "gain"]
        well = { depth = "gain", at = [0.5, 2] }
    "#;
    for layout in ["std430", "scalar", "row_major"] {
        let declarations = format!(
            "struct Well {{ vec2 at; float depth; }};
             layout(push_constant, {layout}) uniform P {{
                 Floats echo; uint step; bool flag; vec3 v; mat3 m; int list[2]; Well well; }} pc;"
        );
        let body = "vec3 p = pc.m * vec3(0, 1, 1);
            float all[13] = float[](pc.step, float(pc.flag), pc.v.x, pc.v.y, pc.v.z, p.x, p.y, p.z,
                pc.list[0], pc.list[1], pc.well.at.x, pc.well.at.y, pc.well.depth);
            if (i < 13u) pc.echo.a[i] = all[i];";
        let sandbox = Sandbox::with(scene, &shader(&declarations, body));
        sandbox.run("--steps 7 --knob gain=4.25 --save time=out.npy");
        let expected = [6.0, 1.0, 1.5, 0.25, 6.0, 11.0, 13.0, 15.0, -1.0, 4.0, 0.5, 2.0, 4.25];
        assert_eq!(sandbox.array("out.npy").1[..13], expected, "{layout}");
    }
}

#[test]
fn passes_run_in_order_with_storage_blocks_slots_and_no_push_block() {
    let scene = r#"
        buffers.cells = { type = "int", init = [1, -2], count = 128, policy = "stream-reads" }
        [[passes]]
        shader = "sim.comp"
        groups = 2
        bind.cells = "cells"
        slots.change = { stack = "input 1 +" }
        [[passes]]
        shader = "sim.comp"
        threads = [128, 1]
        bind.cells = "cells"
        slots.change = "slots/double it.glsl"
        [[passes]]
        shader = "sim.comp"
        threads = 0
        bind.cells = "cells"
    "#;
    let declarations = "layout(binding = 3) buffer Cells { int a[]; } cells;\n{{ stack.auto.change }}";
    let sandbox =
        Sandbox::with(scene, &shader(declarations, "cells.a[i] = int(change(vec4(cells.a[i])).x);"));
    sandbox.write("slots/double it.glsl", "return 2.0 * change_in;");
    assert_eq!(sandbox.run("--steps 2 --save cells=out.npy")["steps"], 2);
    let (shape, cells) = sandbox.array("out.npy");
    assert_eq!((shape, &cells[..3], cells[127]), (vec![128], &[10.0, -2.0, 6.0][..], 6.0));
}

#[test]
fn a_folded_pass_reaches_past_the_limit_on_one_axis() {
    let scene = r#"
        buffers.cells = { type = "float", count = 4_194_241, policy = "zero-init" }
        passes = [{ shader = "sim.comp", threads = 4_194_241, fold = true, bind.cells = "cells" }]
    "#;
    let declarations = "layout(push_constant) uniform P { Floats cells; } pc;\n{% property \"fieldIndex\" %}";
    let sandbox = Sandbox::with(
        scene,
        &shader(declarations, "if (fieldIndex() < 4194241u) pc.cells.a[fieldIndex()] += 1.0;"),
    );
    sandbox.run("--steps 1 --save cells=out.npy");
    let file = sandbox.read("out.npy");
    assert!(file[128..] == 1.0_f32.to_le_bytes().repeat(4_194_241));
}

#[test]
fn a_knob_must_fit_the_integer_that_it_goes_to() {
    let scene = r#"
        knobs.seed = 0
        buffers.echo = { type = "uint", count = 1 }
        passes = [{ shader = "sim.comp", threads = 1, bind = { echo = "echo", seed = "seed" } }]
    "#;
    let declarations = "layout(push_constant) uniform P { uint seed; } pc; layout(binding = 0) buffer E { uint seed; } echo;";
    let sandbox = Sandbox::with(scene, &shader(declarations, "if (i == 0u) echo.seed = pc.seed;"));
    sandbox.run("--steps 1 --knob seed=4294967295 --save echo=out.npy");
    assert_eq!(sandbox.array("out.npy").1, [4_294_967_295.0]);
    for value in ["-5", "1766678400123"] {
        let outcome = sandbox.line(&format!("run scene.toml --headless --steps 1 --knob seed={value}"));
        outcome.failed_with(&["`seed`", "from 0 to 4294967295", value]);
    }
    sandbox.edit("scene.toml", "seed = 0", "seed = -1");
    sandbox.line("check scene.toml").failed_with(&["scene.toml:4:", "-1 is out of its range"]);
}
