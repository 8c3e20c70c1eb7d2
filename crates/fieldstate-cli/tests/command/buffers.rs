use crate::sandbox::{Sandbox, shader};

const ADD_ONE: &str = r#"
[buffers.state]
type = "vec3"
ping-pong = true
count = 3
init = "start.npy"
[[passes]]
shader = "sim.comp"
threads = 3
bind = { next = "state", last = "state.previous" }
"#;

fn add_one(layout: &str) -> String {
    let declarations = format!(
        "layout({layout}, buffer_reference, buffer_reference_align = 4) buffer Points {{ vec3 a[]; }};
         layout(push_constant) uniform P {{ Points next; Points last; }} pc;"
    );
    shader(&declarations, "if (i < 3u) pc.next.a[i] = pc.last.a[i] + 1.0;")
}

#[test]
fn a_vec3_buffer_takes_the_stride_that_its_shader_uses() {
    for (layout, steps) in [("std430", 0), ("std430", 3), ("scalar", 4)] {
        let sandbox = Sandbox::with(ADD_ONE, &add_one(layout));
        sandbox.write_doubles("start.npy", &[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        sandbox.run(&format!("--steps {steps} --save state=out.npy"));
        let expected = [1, 2, 3, 4, 5, 6, 0, 0, 0].map(|start| f64::from(start + steps));
        assert_eq!(sandbox.array("out.npy"), (vec![3, 3], expected.to_vec()), "{layout}");
    }
}

#[test]
fn strides_that_disagree_are_an_error_that_gives_both() {
    let second =
        "[[passes]]\nshader = \"packed.comp\"\nthreads = 3\nbind = { next = \"state\", last = \"state\" }";
    let sandbox = Sandbox::with(&format!("{ADD_ONE}{second}"), &add_one("std430"));
    sandbox.write("packed.comp", add_one("scalar"));
    sandbox.edit("scene.toml", "init = \"start.npy\"", "");
    sandbox.line("check scene.toml").failed_with(&["scene.toml:14:", "scene.toml:10", "12", "16"]);
    sandbox.edit("scene.toml", "vec3", "vec2");
    sandbox.line("check scene.toml").failed_with(&["scene.toml:10:", "stride of 16", "stride of 8"]);
}

#[test]
fn structs_and_headers_are_stored_as_plain_elements() {
    let scene = r#"
        buffers.bodies = { type = "vec4", init = [[1, 2, 0, 0], [10, 20, 0, 0]], policy = "debug-reads" }
        buffers.list = { type = "uint", count = 4, policy = "stream-writes" }
        passes = [{ shader = "sim.comp", threads = 1, bind = { bodies = "bodies", list = "list" } }]
    "#;
    let declarations = "struct Body { vec4 position; vec4 velocity; };
        layout(binding = 0) buffer Bodies { Body a[]; } bodies;
        layout(binding = 1) buffer List { uint count; uint items[]; } list;";
    let body = "if (i > 0u) return;
        bodies.a[0].position += bodies.a[0].velocity;
        list.items[list.count++] = 4294967295u - uint(list.items.length());";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    sandbox.run("--steps 2 --save bodies=bodies.npy --save list=list.npy");
    assert_eq!(sandbox.array("bodies.npy").1[..4], [21.0, 42.0, 0.0, 0.0]);
    assert_eq!(sandbox.array("list.npy").1, [2.0, 4_294_967_292.0, 4_294_967_292.0, 0.0]);
}

#[test]
fn what_setup_writes_ends_up_in_both_halves() {
    let scene = r#"
        buffers.state = { type = "float", count = 2, ping-pong = true }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        bind = { next = "state", last = "state.previous", at = 0, add = 1 }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        once = true
        bind = { next = "state.previous", last = "state.previous", at = 0, add = 7 }
        [[passes]]
        shader = "sim.comp"
        threads = 1
        once = true
        bind = { next = "state", last = "state.previous", at = 1, add = 100 }
    "#;
    let declarations =
        "layout(push_constant) uniform P { Floats next; Floats last; uint at; float add; } pc;";
    let sandbox =
        Sandbox::with(scene, &shader(declarations, "if (i == 0u) pc.next.a[pc.at] = pc.last.a[0] + pc.add;"));
    for steps in [0, 1, 2] {
        sandbox.run(&format!("--steps {steps} --save state=out.npy"));
        assert_eq!(sandbox.array("out.npy").1, [f64::from(7 + steps), 107.0]);
    }
}

#[test]
fn a_vec3_buffer_takes_its_stride_from_a_block_with_a_header_too() {
    let scene = r#"
        buffers.points = { type = "vec3", init = [[1, 2, 3], [4, 5, 6]] }
        passes = [{ shader = "sim.comp", threads = 1, bind.points = "points" }]
    "#;
    for layout in ["std430", "scalar"] {
        for (rest, second) in [("a[]", "a[0]"), ("a[1]", "a[0]"), ("second", "second")] {
            let block =
                format!("layout({layout}, binding = 0) buffer B {{ vec3 first; vec3 {rest}; }} points;");
            let sandbox =
                Sandbox::with(scene, &shader(&block, &format!("if (i == 0u) points.{second} += 100.0;")));
            sandbox.run("--steps 1 --save points=out.npy");
            assert_eq!(sandbox.array("out.npy").1, [1.0, 2.0, 3.0, 104.0, 105.0, 106.0], "{block}");
        }
    }
}

#[test]
fn what_a_setup_pass_writes_to_either_half_ends_up_in_both() {
    let scene = r#"
        buffers.state = { type = "float", init = [1, 2, 3], ping-pong = true }
        passes = [{ shader = "sim.comp", threads = 1, once = true, bind = { next = "state", last = "state.previous" } }]
    "#;
    let declarations = "layout(push_constant) uniform P { Floats next; Floats last; } pc;";
    let sandbox =
        Sandbox::with(scene, &shader(declarations, "if (i == 0u) { pc.last.a[0] = 7; pc.next.a[1] = 8; }"));
    for steps in [0, 1] {
        sandbox.run(&format!("--steps {steps} --save state=out.npy"));
        assert_eq!(sandbox.array("out.npy").1, [7.0, 8.0, 3.0]);
    }
}

#[test]
fn setup_passes_that_bind_both_halves_see_each_other_and_are_counted_together() {
    let scene = r#"
        probes.fieldProbe = {}
        buffers.state = { type = "float", count = 300, init = [1, 2, 3], ping-pong = true }
        passes = [
            { shader = "sim.comp", threads = 64, once = true, bind = { from = "state.previous", to = "state", by = 10 } },
            { shader = "sim.comp", threads = 320, once = true, bind = { from = "state", to = "state", by = 5 } },
            { shader = "sim.comp", threads = 320, once = true, bind = { from = "state", to = "state.previous", by = -5 } },
        ]
    "#;
    let declarations = "layout(push_constant) uniform P { Floats from; Floats to; float by; } pc;\n\
                        {% property \"fieldProbe\" %}";
    let body = "if (i < 300u) { pc.to.a[i] = pc.from.a[i] + pc.by; fieldProbe(pc.by); }";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    let mut expected = [vec![10.0; 64], vec![0.0; 236]].concat();
    expected[..3].copy_from_slice(&[11.0, 12.0, 13.0]);
    for steps in [0, 1] {
        let json = sandbox.run(&format!("--steps {steps} --save state=out.npy"));
        assert_eq!(json["setup"]["probes"]["fieldProbe"]["invocation_count"], 664);
        assert_eq!(sandbox.array("out.npy").1, expected);
    }
}
