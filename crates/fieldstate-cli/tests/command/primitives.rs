//! Sorts, scans and reductions as passes of a scene.

use crate::sandbox::{Sandbox, shader};

const BUFFERS: &str = r#"
    buffers.keys = { type = "float", init = [3, -1, 2, -1, 0] }
    buffers.ids = { type = "uint", init = [0, 1, 2, 3, 4] }
    buffers.cells = { type = "float", count = 5 }
    buffers.three = { type = "uint", init = [3] }
"#;

fn with_passes(passes: &str, shader: &str) -> Sandbox {
    Sandbox::with(&format!("{BUFFERS}\n{passes}"), shader)
}

fn saved(sandbox: &Sandbox, options: &str, name: &str) -> Vec<f64> {
    sandbox.run(&format!("{options} --save {name}=saved.npy"));
    sandbox.array("saved.npy").1
}

#[test]
fn each_works_on_all_its_elements_or_on_a_count() {
    for (pass, name, wanted) in [
        ("sort = 'keys', values = 'ids'", "ids", [1.0, 3.0, 4.0, 2.0, 0.0]),
        ("sort = 'keys', count = 'three'", "keys", [-1.0, 2.0, 3.0, -1.0, 0.0]),
        ("scan = 'keys', into = 'cells'", "cells", [0.0, 3.0, 2.0, 4.0, 3.0]),
        ("scan = 'ids', count = '2 * 2'", "ids", [0.0, 0.0, 1.0, 3.0, 4.0]),
        ("reduce = 'keys', op = 'min', into = 'cells'", "cells", [-1.0, 0.0, 0.0, 0.0, 0.0]),
        ("reduce = 'keys', op = 'sum', into = 'cells', count = 'three'", "cells", [4.0, 0.0, 0.0, 0.0, 0.0]),
    ] {
        assert_eq!(
            saved(&with_passes(&format!("passes = [{{ {pass} }}]"), ""), "--steps 1", name),
            wanted,
            "{pass}"
        );
    }
    let vectors = "buffers.at = { type = 'ivec3', init = [[1, -5, 2], [0, -7, 9]] }\nbuffers.top = { type = 'ivec3', count = 1 }
        passes = [{ reduce = 'at', op = 'max', into = 'top' }]";
    assert_eq!(saved(&with_passes(vectors, ""), "--steps 1", "top"), [1.0, -5.0, 9.0]);
}

#[test]
fn a_reduction_serves_the_next_pass_of_the_same_iteration() {
    let passes = r#"
        buffers.top = { type = "float", count = 1 }
        probes.seen = {}
        [[passes]]
        repeat = 3
        passes = [
            { reduce = "keys", op = "max", into = "top" },
            { shader = "sim.comp", threads = 5, bind = { keys = "keys", top = "top" } },
        ]
    "#;
    let declarations = "layout(push_constant) uniform P { Floats keys, top; } pc;\n{% property \"seen\" %}";
    let sandbox =
        with_passes(passes, &shader(declarations, "if (i < 5u) seen(pc.keys.a[i] += pc.top.a[0]);"));
    let json = sandbox.run("--steps 2 --races --save keys=keys.npy");
    // The greatest doubles six times, and the others keep their distance from it.
    assert_eq!(sandbox.array("keys.npy").1, [192.0, 188.0, 191.0, 188.0, 189.0]);
    assert!(
        json["steps"] == 2
            && json["probes"]["seen"]["finite_count"] == 15
            && json["faults"] == serde_json::json!([])
    );
}

#[test]
fn ping_pongs_keep_their_meaning() {
    let state = "buffers.state = { type = 'uint', init = [2, 1, 1, 1], ping-pong = true }";
    for (passes, wanted) in [
        // The setup's result is in both halves, and a pass in place makes no next state.
        ("{ sort = 'state', once = true }, { scan = 'state' }", [0.0, 0.0, 1.0, 3.0]),
        (
            "{ sort = 'state', once = true }, { scan = 'state.previous', into = 'state' }",
            [0.0, 0.0, 1.0, 3.0],
        ),
        ("{ scan = 'state.previous', into = 'state', every = 2 }", [0.0, 2.0, 3.0, 4.0]),
    ] {
        let sandbox = with_passes(&format!("{state}\npasses = [{passes}]"), "");
        assert_eq!(sandbox.line("check .").succeeded().stderr, "", "{passes}");
        assert_eq!(saved(&sandbox, "--steps 2", "state"), wanted, "{passes}");
    }
}

#[test]
fn reading_a_half_that_the_step_has_yet_to_write_gets_a_warning() {
    let scene = "buffers.state = { type = 'float', count = 1, ping-pong = true }
        passes = [{ reduce = 'state', op = 'sum', into = 'cells' },
                  { shader = 'sim.comp', threads = 1, bind = { next = 'state', last = 'state.previous' } }]";
    let sim = shader(
        "layout(push_constant) uniform P { Floats next, last; } pc;",
        "if (i == 0u) pc.next.a[0] = pc.last.a[0];",
    );
    let sandbox = with_passes(scene, &sim);
    sandbox
        .line("check .")
        .succeeded()
        .said_once("`reduce state` reads `state` before this step has written it");
    sandbox.edit("scene.toml", "reduce = 'state'", "reduce = 'state.previous'");
    assert_eq!(sandbox.line("check .").succeeded().stderr, "");
}

#[test]
fn a_checkpoint_knows_what_they_do_and_where_they_stand() {
    let passes = "passes = [{ reduce = 'keys', op = 'min', into = 'cells' }, { sort = 'keys' }]";
    let sandbox = with_passes(passes, "");
    sandbox.run("--steps 1 --checkpoint run.npz");
    sandbox.run("--steps 1 --resume run.npz");
    for (from, to) in [
        ("'min'", "'max'"),
        ("sort = 'keys'", "sort = 'keys', every = 2"),
        ("sort = 'keys'", "sort = 'keys', count = 2"),
    ] {
        sandbox.edit("scene.toml", from, to);
        sandbox.line("run . --headless --steps 1 --resume run.npz").failed_with(&["without a shader"]);
        sandbox.edit("scene.toml", to, from);
    }
}

#[test]
fn what_cannot_work_is_refused_at_its_line() {
    let more = "buffers.wide = { type = 'vec4', count = 5 }\nbuffers.long = { type = 'double', count = 5 }
        buffers.huge = { type = 'uint', count = 4e8 }\nimages.flat = { size = [2, 2], format = 'r32f' }";
    for (pass, wanted) in [
        ("sort = 'key'", "there is no buffer `key`; did you mean `keys`?"),
        ("srot = 'keys'", "unknown key `srot`; did you mean `sort`?"),
        (
            "into = 'keys'",
            "a pass needs the key `shader`, or else one of `sort`, `scan`, `reduce`, `neighbours`",
        ),
        ("sort = 'keys', scan = 'ids'", "this has both `sort` and `scan`"),
        ("sort = 'keys', shader = 'sim.comp'", "this has both `sort` and `shader`"),
        ("sort = 'keys', threads = 5", "unknown key `threads`"),
        ("sort = 'flat'", "`sort` needs a buffer, and `flat` is an image"),
        ("sort = 'long'", "`sort long` needs uint, int or float, but `long` has 5 of double"),
        ("sort = 'huge'", "has 400000000 elements, and takes at most 318762240"),
        ("sort = 'keys', values = 'keys'", "the keys and the values must be two buffers"),
        ("sort = 'keys', values = 'wide'", "sort indices"),
        ("sort = 'keys', values = 'three'", "needs 5 values, but `three` has 1 of uint"),
        ("sort = 'keys', count = 6", "`count` needs a whole number from 0 to 5"),
        ("sort = 'keys', count = 'thre'", "there is no buffer or param `thre`; did you mean `three`?"),
        ("sort = 'keys', count = 'cells'", "needs a uint for its count"),
        ("sort = 'keys', values = 'ids', count = 'ids'", "rewrites `ids`, so its count must lie elsewhere"),
        ("scan = 'ids', into = 'cells'", "needs room for 5 of uint, but `cells` has 5 of float"),
        ("reduce = 'keys', into = 'cells'", "needs the key `op`"),
        ("reduce = 'keys', op = 'mean', into = 'cells'", "unknown op `mean`"),
        ("reduce = 'wide', op = 'sum', into = 'cells'", "needs room for 1 of vec4"),
    ] {
        let sandbox = with_passes(&format!("{more}\npasses = [{{ {pass} }}]"), "");
        sandbox.line("check .").failed_with(&["scene.toml:11", wanted]);
    }
    let spread =
        "passes = [{ sort = 'keys' }, { shader = 'sim.comp', threads = 1, bind = { keys = 'keys' } }]";
    let sim = shader("layout(std140, binding = 0) buffer Keys { float keys[]; };", "keys[0] = 0.0;");
    with_passes(spread, &sim)
        .line("check .")
        .failed_with(&["to be 4 bytes apart, but a shader's block puts them 16 apart"]);
    for keys in ["keys[]", "keys[4]"] {
        let list =
            shader(&format!("layout(binding = 0) buffer Keys {{ float used, {keys}; }};"), "keys[0] = used;");
        with_passes(&spread.replace("keys = 'keys'", "Keys = 'keys'"), &list)
            .line("check .")
            .failed_with(&["`sort keys` would take the 4 bytes before `keys`"]);
    }
    let swapped = "buffers.state = { type = 'uint', count = 1, ping-pong = true }\npasses = [{ sort = 'state', swap = 'state' }]";
    with_passes(swapped, "").line("check .").failed_with(&["`swap` needs a pass with a `shader`"]);
}
