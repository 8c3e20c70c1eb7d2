use field_guard::{Fault, FaultKind};

use crate::rig::{Rig, modes};

const HEAD: &str = "layout(push_constant) uniform P { Floats from; Floats to; } pc;";
const QUADS: &str = "layout(std430, buffer_reference) buffer Quads { vec4 a[]; };";
const BODIES: &str = "struct Body { vec2 position; vec2 velocity; };
    layout(std430, buffer_reference) buffer Bodies { Body a[]; };
    float speed(Body body) { return length(body.velocity); }";

fn racing() -> Rig {
    Rig::with(modes()[2])
}

/// Both lines and both invocations.
fn pair(fault: &Fault) -> ([&str; 2], [u32; 2]) {
    let other = fault.other.as_ref().unwrap();
    assert_eq!(fault.kind, FaultKind::Race);
    ([&fault.at, &other.at].map(|at| at.text.as_deref().unwrap()), [fault.invocation, other.invocation])
}

fn run(rig: &mut Rig, declarations: &str, body: &str, threads: u32) -> Vec<Fault> {
    let (from, to) = (rig.buffer("from", &[1.0; 1024]), rig.buffer("to", &[1.0; 1024]));
    rig.run(
        &format!("{HEAD}\n{declarations}\nvoid main() {{\n{body}\n}}"),
        &[("from", &from), ("to", &to)],
        threads,
    )
}

#[test]
fn one_buffer_bound_twice_races_although_its_numbers_come_out_right() {
    let (read, write) = ("float left = pc.from.a[(I + 255u) % 256u];", "pc.to.a[I] = left;");
    let glsl = format!("{HEAD} void main() {{\n{read}\n{write}\n}}");
    let mut rig = racing();
    let (ring, other) = (rig.buffer("ring", &[1.0; 256]), rig.buffer("other", &[1.0; 256]));
    assert_eq!(rig.run(&glsl, &[("from", &other), ("to", &ring)], 256), []);

    let [fault] = &rig.run(&glsl, &[("from", &ring), ("to", &ring)], 256)[..] else { panic!() };
    let (lines, [writer, reader]) = pair(fault);
    assert_eq!((lines, (writer + 1) % 256), ([write, read], reader));
    assert_eq!((fault.buffer.as_deref(), fault.index), (Some("ring"), Some(writer.into())));
    assert_eq!(rig.read(&ring), [1.0; 256]);
}

#[test]
fn two_invocations_that_add_to_one_cell_race_in_any_two_workgroups() {
    let mut rig = racing();
    for rival in [6, 63, 64, 1000] {
        let line = format!("if (I == 5u || I == {rival}u) pc.to.a[9] += 1.0;");
        let [fault] = &run(&mut rig, "", &line, 1024)[..] else { panic!("{rival}") };
        let (lines, mut invocations) = pair(fault);
        invocations.sort_unstable();
        assert_eq!((lines, invocations, fault.index), ([&*line; 2], [5, rival], Some(9)));
    }
}

#[test]
fn a_sum_in_shared_memory_needs_each_of_its_barriers() {
    let sum = |first: &str, each: &str| {
        format!(
            "uint n = gl_LocalInvocationIndex;
            tile[n] = pc.from.a[I];
            {first}
            for (uint half_ = 32u; half_ > 0u; half_ /= 2u) {{
                if (n < half_) tile[n] += tile[n + half_];
                {each}
            }}
            if (n == 0u) pc.to.a[gl_WorkGroupID.x] = tile[0];"
        )
    };
    let mut rig = racing();
    let mut run = |first, each| run(&mut rig, "shared float tile[64];", &sum(first, each), 256);
    assert_eq!(run("barrier();", "barrier();"), []);
    let adding = "if (n < half_) tile[n] += tile[n + half_];";
    // What it reads too early may also be a NaN.
    let mut races = run("", "barrier();").into_iter().filter(|it| it.kind != FaultKind::NonFinite);
    assert!(races.any(|it| pair(&it).0 == ["tile[n] = pc.from.a[I];", adding]));
    let [fault] = &run("barrier();", "")[..] else { panic!() };
    assert_eq!((pair(fault).0, fault.buffer.as_deref()), ([adding; 2], Some("tile")));
}

#[test]
fn more_races_are_found() {
    let mut rig = racing();
    for (declarations, body) in [
        ("", "pc.to.a[0] = 1.0;"),
        ("", "atomicAdd(Uints(pc.to).a[0], 1u); if (I == 70u) Uints(pc.to).a[0] = 0u;"),
        ("", "pc.to.a[I] = 2.0; barrier(); pc.from.a[I] = pc.to.a[(I + 64u) % 256u];"),
        ("shared uint bins[64];", "atomicAdd(bins[(7u * I) % 64u], 1u); Uints(pc.to).a[I] = bins[I % 64u];"),
        ("shared uint most;", "atomicMax(most, I); Uints(pc.to).a[I] = most;"),
        (QUADS, "vec4 next = Quads(pc.to).a[I ^ 1u]; Quads(pc.to).a[I].w = length(next.xw);"),
        (BODIES, "Body next = Bodies(pc.to).a[I ^ 1u]; Bodies(pc.to).a[I].velocity.y = speed(next);"),
        ("", "float all = pc.to.a[7]; if (I == 255u) pc.to.a[7] = all;"),
        ("void put(Floats f, uint n) { f.a[n] = 1.0; }", "put(I < 128u ? pc.to : pc.from, I / 2u);"),
        (QUADS, "Quads(pc.to).a[I] = vec4(pc.to.a[(4u * I + 7u) % 1024u]);"),
    ] {
        let faults = run(&mut rig, declarations, body, 256);
        assert!(
            !faults.is_empty() && faults.iter().map(pair).all(|(_, [one, other])| one != other),
            "{body}"
        );
    }
}

#[test]
fn sound_sharing_is_no_race() {
    let mut rig = racing();
    for (declarations, body) in [
        ("", "atomicAdd(Uints(pc.to).a[0], 1u);"),
        ("", "if (I > Uints(pc.to).a[0] % 256u) atomicMax(Uints(pc.to).a[0], I);"),
        (QUADS, "Quads(pc.to).a[I].w = length(Quads(pc.to).a[I ^ 1u].xyz);"),
        (QUADS, "vec4 next = Quads(pc.to).a[I ^ 1u]; Quads(pc.to).a[I].yz = next.wx;"),
        (BODIES, "Body next = Bodies(pc.to).a[I ^ 1u]; Bodies(pc.to).a[I].velocity = next.position;"),
        (BODIES, "Bodies(pc.to).a[I].position.x = speed(Bodies(pc.to).a[I ^ 1u]);"),
        ("", "pc.to.a[I + 1u] = pc.to.a[0];"),
        ("", "pc.to.a[2u * I + 1u] = pc.to.a[2u * I] + pc.to.a[2u * I + 2u];"),
        ("", "pc.to.a[I] = 2.0; pc.to.a[I] += pc.to.a[I];"),
        ("", "pc.to.a[I] = 2.0; memoryBarrierBuffer(); barrier(); pc.from.a[I] = pc.to.a[I ^ 1u];"),
        (
            "struct S { float x; float y; }; layout(std430, buffer_reference) buffer Ss { S s[]; };",
            "Ss(pc.to).s[I].x = 1.0; Ss(pc.to).s[(I + 1u) % 256u].y = 2.0;",
        ),
        (QUADS, "Quads(pc.to).a[I / 4u][I % 4u] = 1.0;"),
        (
            "shared uint total;",
            "if (I % 64u == 0u) total = 0u; barrier(); atomicAdd(total, 1u); barrier(); pc.to.a[I] = float(total);",
        ),
        (
            "shared float tile[64];",
            "for (int n = 0; n < 40; n++) { tile[I % 64u] = 1.0; barrier(); pc.to.a[I] += tile[n]; barrier(); }",
        ),
    ] {
        assert_eq!(run(&mut rig, declarations, body, 256), [], "{body}");
    }
}

#[test]
fn passes_do_not_race_with_each_other_and_shadows_are_no_larger_than_their_data() {
    let mut rig = racing();
    let cells = rig.gpu.buffer("cells").zero_init::<f32>(1 << 20).unwrap();
    let mut kernel = rig.build(crate::rig::kernel(
        "layout(push_constant) uniform P { Floats to; uint step; } pc; void main() { pc.to.a[I + pc.step] += 1.0; }",
    ));
    kernel.bind("to", &cells).unwrap().bind_with("step", |step| step as u32).unwrap();
    let before = rig.gpu.memory().usage().bytes;
    rig.steps(&mut kernel, field_frame::Threads(256), 5);
    assert_eq!(rig.faults(), []);
    assert!(rig.gpu.memory().usage().bytes - before <= cells.bytes() + (1 << 16));
}
