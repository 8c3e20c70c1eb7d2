//! Buffers of structs, of narrow and wide numbers, and of references.

use crate::sandbox::{Sandbox, shader};

const BODIES: &str = "struct Spring { uint other; vec2 rest; };
    struct Body { vec3 position; Spring springs[2]; double mass; };
    layout(LAYOUT) buffer Bodies { HEAD Body bodies[]; };";
const SCENE: &str = r#"
    buffers.bodies = { type = "Body", init = "in.npy" }
    passes = [{ shader = "sim.comp", threads = 3, bind.bodies = "bodies" }]"#;

/// A file of three records, as NumPy lays it out.
fn records(descr: &str, record: impl Fn(u32) -> Vec<u8>) -> Vec<u8> {
    let header =
        format!("{:181}\n", format!("{{'descr': {descr}, 'fortran_order': False, 'shape': (3,), }}"));
    [&b"\x93NUMPY\x01\x00\xb6\x00"[..], header.as_bytes(), &(0..3).flat_map(record).collect::<Vec<_>>()]
        .concat()
}

fn bytes<T: bytemuck::Pod>(numbers: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(numbers).to_vec()
}

fn bodies(layout: &str, head: &str) -> Sandbox {
    let body = "if (i >= bodies.length()) return;
        bodies[i].position.z += bodies[bodies[i].springs[1].other].springs[0].rest.y;
        bodies[i].mass *= 2.0;";
    let sandbox =
        Sandbox::with(SCENE, &shader(&BODIES.replace("LAYOUT", layout).replace("HEAD", head), body));
    let descr = "[('mass', '<f4'), ('springs', [('rest', '<f8', (2,)), ('other', '<i8')], (2,)), ('position', '<i2', (3,))]";
    let record = |i: u32| {
        let spring = |other: u32| [bytes(&[0.5, f64::from(10 * i)]), bytes(&[i64::from(other)])].concat();
        [bytes(&[i as f32]), spring(0), spring((i + 1) % 3), bytes(&[-1_i16, 2, 3])].concat()
    };
    sandbox.write("in.npy", records(descr, record));
    sandbox
}

#[test]
fn records_go_in_and_out_by_name_in_every_layout_and_through_a_checkpoint() {
    let descr = "[('position', '<f4', (3,)), ('springs', [('other', '<u4'), ('rest', '<f4', (2,))], (2,)), ('mass', '<f8')]";
    let after_three_steps = records(descr, |i| {
        let spring = |other: u32| [bytes(&[other]), bytes(&[0.5, (10 * i) as f32])].concat();
        let position = [-1.0, 2.0, (3 + 30 * ((i + 1) % 3)) as f32];
        [bytes(&position), spring(0), spring((i + 1) % 3), bytes(&[f64::from(8 * i)])].concat()
    });
    for (layout, head) in [("std430", ""), ("std140", ""), ("scalar", ""), ("std430", "uint count;")] {
        let sandbox = bodies(layout, head);
        sandbox.edit("scene.toml", "bind.bodies", "bind.Bodies");
        assert_eq!(sandbox.run("--steps 1 --checkpoint run.npz")["faults"], serde_json::json!([]));
        sandbox.run("--steps 2 --resume run.npz --save bodies=out.npy");
        assert_eq!(sandbox.read("out.npy"), after_three_steps, "{layout} {head}");
    }
}

#[test]
fn a_missing_field_and_an_unknown_type_are_named() {
    let sandbox = bodies("std430", "");
    sandbox.edit("sim.comp", "vec2 rest;", "vec2 rest; float stiffness;");
    sandbox.line("check scene.toml").failed_with(&[
        "scene.toml:2",
        "in.npy",
        "no field `springs[0].stiffness`",
    ]);
    sandbox.write_doubles("in.npy", &[3, 4], &[0.0; 12]);
    sandbox.line("check scene.toml").failed_with(&["record array", "`position`"]);
    sandbox.edit("scene.toml", "\"Body\"", "\"Bdoy\"");
    sandbox.line("check scene.toml").failed_with(&["unknown type `Bdoy`", "`Body`"]);
}

#[test]
fn narrow_and_wide_numbers_keep_every_bit() {
    let scene = r#"
        buffers.halves = { type = "half", init = [0.5, 1.5, -2] }
        buffers.doubles = { type = "dvec3", init = [[0, 0, 1], [0, 0, 1e-300]] }
        buffers.longs = { type = "int64", init = [-9007199254740993] }
        buffers.cells = { type = "uint64", count = 1 }
        passes = [{ shader = "sim.comp", threads = 1, bind = { H = "halves", D = "doubles", L = "longs", C = "cells" } }]"#;
    let declarations = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        buffer H { float16_t halves[]; }; buffer D { dvec3 doubles[]; }; buffer L { int64_t longs[]; }; buffer C { uint64_t cell; };";
    let body = "if (i > 0u) return; halves[2] *= halves[1]; doubles[1].z *= 0.5; cell = uint64_t(-longs[0]) % 1000ul;";
    let sandbox = Sandbox::with(scene, &shader(declarations, body));
    assert_eq!(sandbox.cells("--steps 1 --save halves=h.npy --save doubles=d.npy"), [993.0]);
    assert_eq!(sandbox.array("h.npy"), (vec![3], vec![0.5, 1.5, -3.0]));
    assert_eq!(sandbox.array("d.npy"), (vec![2, 3], vec![0.0, 0.0, 1.0, 0.0, 0.0, 5e-301]));
}

#[test]
fn a_type_that_refers_to_itself_can_name_the_block_or_its_references() {
    let scene = r#"
        buffers.cells = { type = "float", count = 1 }
        buffers.first = { type = "Node", init = [{ value = 1, next = "second" }] }
        buffers.second = { type = "Node", init = [{ value = 20, next = "first" }] }
        buffers.heads = { type = "Node", init = ["second"] }
        buffers.root = { init = ["heads"] }
        passes = [{ shader = "sim.comp", threads = 1, bind = { Root = "root", cells = "cells" } }]"#;
    let glsl = "#version 450
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { float value; Node next; };
        layout(buffer_reference) buffer Heads { Node at[]; };
        buffer Root { Heads heads; };
        buffer Cells { float cells[]; };
        void main() { cells[0] = heads.at[0].value - heads.at[0].next.value; }";
    assert_eq!(Sandbox::with(scene, glsl).cells("--steps 1"), [19.0]);
}

#[test]
fn a_list_of_buffers_becomes_references_that_survive_a_resume() {
    let scene = r#"
        buffers.other = { type = "float", init = [3] }
        buffers.cells = { type = "float", init = [1] }
        buffers.table = { init = ["cells", "other"] }
        passes = [{ shader = "sim.comp", threads = 1, bind.table = "table" }]"#;
    let body = "if (i == 0u) table[0].a[0] += table[1].a[0];";
    let sandbox = Sandbox::with(scene, &shader("buffer Table { Floats table[]; };", body));
    assert_eq!(sandbox.cells("--steps 2 --checkpoint run.npz"), [7.0]);
    // The two change places in memory.
    let (other, cells) = scene.trim().lines().zip(scene.trim().lines().skip(1)).next().unwrap();
    sandbox.edit("scene.toml", &format!("{other}\n{cells}"), &format!("{cells}\n{other}"));
    assert_eq!(sandbox.cells("--steps 3 --resume run.npz"), [16.0]);
    sandbox.edit("scene.toml", "\"other\"]", "\"othre\"]");
    sandbox.line("check scene.toml").failed_with(&["no buffer `othre`", "`other`"]);
}
