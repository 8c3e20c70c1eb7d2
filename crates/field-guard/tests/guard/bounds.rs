use field_frame::Threads;
use field_guard::FaultKind::{Read, Write};

use crate::rig::{Rig, brief, kernel, modes};

const TWO_REFERENCES: &str = "layout(push_constant) uniform P { Floats from; Floats to; } pc;";

fn ramp(len: u32) -> Vec<f32> {
    (1..=len).map(|n| n as f32).collect()
}

#[test]
fn a_pass_that_is_too_long_reads_zeros_and_writes_nothing() {
    let ways = [
        (TWO_REFERENCES, "pc.to.a[I] = pc.from.a[I] + 0.5;"),
        (
            "layout(binding = 0) buffer A { float a[]; } from; layout(binding = 1) buffer B { float a[]; } to;",
            "to.a[I] = from.a[I] + 0.5;",
        ),
    ];
    for mode in modes() {
        let mut rig = Rig::with(mode);
        for (declarations, line) in ways {
            let (from, to) = (rig.buffer("short", &ramp(70)), rig.buffer("long", &[0.0; 100]));
            let glsl = format!("{declarations}\nvoid main() {{\n{line}\n}}");
            let faults = rig.run(&glsl, &[("from", &from), ("to", &to)], 1000);
            assert_eq!(
                Vec::from_iter(faults.iter().map(brief)),
                [
                    (line, Read, 70, "short", Some(70), Some(70)),
                    (line, Write, 100, "long", Some(100), Some(100))
                ]
            );
            let expected: Vec<_> = ramp(70).into_iter().chain([0.0; 30]).map(|it| it + 0.5).collect();
            assert_eq!(rig.read(&to), expected);
            assert_eq!(rig.run(&glsl, &[("from", &from), ("to", &to)], 64), []);
        }
    }
}

#[test]
fn every_kind_of_bad_access_is_blocked_and_placed() {
    // Each is run by invocation 3 alone. A read goes to `to.a[0]`, which must become zero.
    let cases = [
        ("", "pc.to.a[int(I) - 4] = 9.0;", Write, "to", -1, 8),
        ("", "pc.to.a[0x3ffffffdu + I] = 9.0;", Write, "to", 1 << 30, 8),
        ("", "pc.to.a[0] = pc.from.a[0x3ffffffdu + I];", Read, "from", 1 << 30, 4),
        ("", "pc.to.a[0] = float(atomicAdd(Uints(pc.from).a[I + 1u], 1u));", Write, "from", 4, 4),
        ("shared float tile[3];", "pc.to.a[0] = tile[I];", Read, "tile", 3, 3),
        ("shared float tile[3];", "tile[I] = 9.0;", Write, "tile", 3, 3),
        ("shared uint tile[2][3];", "atomicMax(tile[I - 2u][I], 9u);", Write, "tile", 3, 3),
        ("", "float own[3] = float[](1, 2, 3); pc.to.a[0] = own[I];", Read, "own", 3, 3),
        ("", "float own[2]; own[I] = 9.0;", Write, "own", 3, 2),
        ("const float TABLE[2] = float[](1, 2);", "pc.to.a[0] = TABLE[I];", Read, "", 3, 2),
        ("", "vec3 v = vec3(pc.from.a[1]); pc.to.a[0] = v[I];", Read, "v", 3, 3),
        ("", "pc.to.a[0] = (vec3(pc.from.a[1]) + 1.0)[I];", Read, "", 3, 3),
        ("", "mat2 m = mat2(pc.from.a[1]); pc.to.a[0] = m[I].x;", Read, "m", 3, 2),
        (
            "float at(Floats f, uint n) { return f.a[n]; }",
            "pc.to.a[0] = at(pc.from, I + 1u);",
            Read,
            "from",
            4,
            4,
        ),
        ("", "(I == 3u ? pc.from : pc.to).a[I + 2u] = 9.0;", Write, "from", 5, 4),
        ("", "Floats f = pc.from; if (I == 3u) f = pc.to; f.a[I + 5u] = 9.0;", Write, "to", 8, 8),
        ("", "Floats(uvec2(pc.from) + uvec2(8u, 0u)).a[I - 1u] = 9.0;", Write, "from", 2, 2),
        (
            "struct S { float b[2]; }; layout(std430, buffer_reference) buffer Ss { S s[]; };",
            "Ss(pc.to).s[0].b[I] = 9.0;",
            Write,
            "to",
            3,
            2,
        ),
    ];
    let mut rig = Rig::new();
    for (declarations, line, kind, buffer, index, length) in cases {
        let (from, to) = (rig.buffer("from", &ramp(4)), rig.buffer("to", &ramp(8)));
        let glsl = format!("{TWO_REFERENCES} {declarations} void main() {{ if (I == 3u) {{ {line} }} }}");
        let faults = rig.run(&glsl, &[("from", &from), ("to", &to)], 64);
        assert_eq!(
            Vec::from_iter(faults.iter().map(brief)),
            [(&*glsl, kind, 3, buffer, Some(index), Some(length))]
        );
        let mut expected = ramp(8);
        expected[0] = if line.contains("pc.to.a[0] =") { 0.0 } else { 1.0 };
        assert_eq!((rig.read(&from), rig.read(&to)), (ramp(4), expected), "{line}");
    }
}

#[test]
fn a_reference_from_memory_reaches_only_a_buffer_that_is_alive() {
    let mut rig = Rig::new();
    let (target, to) = (rig.buffer("target", &ramp(4)), rig.buffer("to", &[5.0_f32; 2]));
    let (links, dropped) =
        (rig.buffer("links", &[0_u64]), rig.gpu.buffer("dropped").hosted(&[1.0_f32; 1 << 16]).unwrap());
    let mut follow = rig.build(kernel(
        "layout(std430, buffer_reference) buffer Links { Floats link[]; };
        layout(push_constant) uniform P { Links links; Floats to; uint index; } pc;
        void main() { if (I == 0u) pc.to.a[0] = pc.links.link[0].a[pc.index]; }",
    ));
    follow.bind("links", &links).unwrap().bind("to", &to).unwrap();
    let mut outcome = |address: u64, index: u32| {
        links.write(0, &[address]).unwrap();
        rig.guard.reset();
        rig.steps(follow.bind("index", index).unwrap(), Threads(1), 1);
        let messages: Vec<_> =
            rig.faults().iter().map(|it| it.to_diagnostic().message().to_owned()).collect();
        (rig.read(&to)[0], messages.concat().replace(", at step", "|").split('|').next().unwrap().to_owned())
    };
    let nowhere = (0.0, "a read through an address, which leads into no buffer".to_owned());
    assert_eq!(outcome(target.address(), 3), (4.0, String::new()));
    assert_eq!(outcome(target.address() + 8, 1), (4.0, String::new()));
    assert_eq!(outcome(target.address() + 8, 2), (0.0, "a read outside `target`: index 2, length 2".into()));
    assert_eq!(
        outcome(target.address() + 2, 0),
        (0.0, "a read through an address, which is not aligned".into())
    );
    assert_eq!(outcome(0, 0), nowhere);
    assert_eq!(outcome(u64::MAX - 3, 0), nowhere);
    // Far enough in that no small buffer takes its place.
    let inside = dropped.address() + dropped.bytes() - 4;
    assert_eq!(outcome(inside, 0), (1.0, String::new()));
    drop(dropped);
    assert_eq!(outcome(inside, 0), nowhere);
}

#[test]
fn an_address_that_is_bound_as_a_number_is_checked_too() {
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0.0_f32; 4]);
    let mut kernel = rig.build(kernel(
        "layout(push_constant) uniform P { Floats to; } pc; void main() { if (I < 3u) pc.to.a[I] = 1.0; }",
    ));
    for (address, message) in [
        (0, "a write through `to`, which leads into no buffer"),
        (cells.address() + 1, "a write through `to`, which is not aligned"),
        (cells.address() + 8, "a write outside `cells`: index 2, length 2"),
    ] {
        rig.guard.reset();
        let made_up = field_push::BufferRef::new("made up", Default::default(), address, 1 << 20);
        rig.steps(kernel.bind("to", made_up).unwrap(), Threads(1), 1);
        let faults = rig.faults();
        assert!(faults[0].to_string().contains(message), "{faults:?}");
    }
    assert_eq!(rig.read(&cells), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn large_elements_and_members_without_an_index_are_checked() {
    let mut rig = Rig::new();
    for floats in [16, 257] {
        let (from, to) = (rig.buffer("from", &ramp(floats + 10)), rig.buffer("to", &[5.0; 2]));
        let glsl = format!(
            "struct Big {{ float b[{floats}]; }}; layout(std430, buffer_reference) buffer Bigs {{ Big big[]; }};
            layout(std430, buffer_reference) buffer Far {{ layout(offset = 4096) float far; }}; {TWO_REFERENCES}
            void main() {{ if (I > 1u) return;
                pc.to.a[I] = Bigs(pc.from).big[I].b[{floats} - 1];
                Far(pc.from).far = 1.0;
            }}"
        );
        let faults = rig.run(&glsl, &[("from", &from), ("to", &to)], 2);
        let found: Vec<_> = faults.iter().map(|it| (it.kind, it.invocation, it.index, it.length)).collect();
        assert_eq!(found, [(Write, 0, None, None), (Read, 1, Some(1), Some(1))]);
        assert_eq!(rig.read(&to), [floats as f32, 0.0]);
    }
}

#[test]
fn a_push_block_that_leaves_no_room_is_guarded_all_the_same() {
    let mut rig = Rig::with(modes()[2]);
    let limit = rig.gpu.device().properties().limits.max_push_constants_size;
    let (short, long) = (rig.buffer("short", &[0.0_f32; 2]), rig.buffer("long", &[0.0_f32; 64]));
    let mut kernel = rig.build(kernel(&format!(
        "layout(push_constant) uniform P {{ Floats to; layout(offset = {limit} - 4) float last; }} pc;
        void main() {{ pc.to.a[I] = pc.last; }}"
    )));
    let halves = [long.clone(), short.clone()];
    kernel
        .bind("last", 3.0_f32)
        .unwrap()
        .bind_with("to", move |step| halves[step as usize % 2].clone())
        .unwrap();
    rig.steps(&mut kernel, Threads(64), 4);
    let [fault] = &rig.faults()[..] else { panic!() };
    assert_eq!((fault.step, fault.invocation, fault.buffer.as_deref()), (1, 2, Some("short")));
    assert_eq!((rig.read(&short), rig.read(&long)), (vec![3.0; 2], vec![3.0; 64]));
}

#[test]
fn narrow_and_wide_numbers_are_guarded() {
    for mode in modes() {
        let mut rig = Rig::with(mode);
        let (from, to) = (rig.buffer("from", &[0.0_f32; 2]), rig.buffer("to", &[5.0_f32; 64]));
        let glsl = format!(
            "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
            #extension GL_EXT_shader_16bit_storage : require
            layout(std430, buffer_reference) buffer Shorts {{ uint16_t a[]; }};
            layout(binding = 0) buffer Halves {{ f16vec2 a[]; }} halves;
            layout(std430, buffer_reference) buffer Doubles {{ double a[]; }}; {TWO_REFERENCES}
            void main() {{
                float sum = float(uint(Shorts(pc.from).a[I]));
                sum += vec2(halves.a[I]).y;
                if (I == 0u) halves.a[0] = f16vec2(vec2(sum));
                sum += float(Doubles(pc.from).a[I]);
                pc.to.a[I] = sum + Floats(uint64_t(pc.from) + 4u * I).a[0];
            }}"
        );
        let halves = rig.buffer("halves", &[[0_u16; 2]; 3]);
        let mut kernel = rig.build(kernel(&glsl));
        kernel.bind("from", &from).unwrap().bind("to", &to).unwrap().bind("halves", &halves).unwrap();
        rig.steps(&mut kernel, Threads(64), 1);
        let found: Vec<_> = rig.faults().into_iter().map(|it| (it.invocation, it.buffer.unwrap())).collect();
        assert_eq!(
            found,
            [(1, "from"), (2, "from"), (3, "halves"), (4, "from")].map(|(n, it)| (n, it.to_owned()))
        );
        assert_eq!(rig.read(&to), [0.0; 64]);
    }
}

#[test]
fn a_buffer_of_the_users_own_is_open_from_its_adding_until_its_removal() {
    const PUSHED: &str =
        "layout(push_constant) uniform P { Floats to; } pc; void main() { pc.to.a[I] = 1.0; }";
    const STORED: &str = "layout(std430, buffer_reference) buffer Link { Floats to; };
        layout(push_constant) uniform P { Link link; } pc; void main() { pc.link.to.a[I] = 1.0; }";
    for glsl in [PUSHED, STORED] {
        let mut rig = Rig::new();
        // A guard does not list a private buffer, just as it does not list one from another allocator.
        let own = rig.gpu.buffer("unlisted").private().hosted(&[0.0_f32; 8]).unwrap();
        let link = rig.buffer("link", &[own.address()]);
        let mut kernel = rig.build(kernel(glsl));
        if glsl == PUSHED { kernel.bind("to", &own) } else { kernel.bind("link", &link) }.unwrap();
        let mut step = |rig: &mut Rig| {
            own.write(0, &[0.0; 8]).unwrap();
            rig.guard.reset();
            rig.steps(&mut kernel, Threads(64), 1);
            let [fault] = &rig.faults()[..] else { panic!("{glsl}") };
            (fault.invocation, fault.buffer.as_deref() == Some("mine"), rig.read(&own))
        };

        assert_eq!(step(&mut rig), (0, false, vec![0.0; 8]));
        // SAFETY: these bytes are half of a buffer that outlives every pass.
        unsafe { rig.guard.add_buffer("mine", own.address(), 16) };
        assert_eq!(step(&mut rig), (4, true, [[1.0; 4], [0.0; 4]].concat()));
        rig.guard.remove_buffer(own.address());
        assert_eq!(step(&mut rig), (0, false, vec![0.0; 8]));
    }
}

#[test]
fn a_far_index_that_all_invocations_share_touches_no_memory() {
    let head = "#extension GL_KHR_memory_scope_semantics : require
        layout(std430, buffer_reference) buffer Far { float before[1 << 26]; float last; };
        layout(push_constant) uniform P { Floats to; uint far; float few[2]; } pc;
        layout(binding = 0) buffer Block { float a[]; } block;
        shared float tile[4];
        #define NULL uvec2(pc.far >> 31)";
    let mut rig = Rig::new();
    for statement in [
        "x = pc.to.a[pc.far];",
        "x = block.a[pc.far];",
        "x = tile[pc.far];",
        "x = pc.few[pc.far];",
        "x = Floats(NULL).a[0];",
        "x = Far(uvec2(pc.to)).last;",
        "x = float(atomicLoad(Uints(NULL).a[pc.far], gl_ScopeWorkgroup, 0, 0));",
        "x = float(atomicAdd(Uints(NULL).a[pc.far], 1u));",
        "pc.to.a[pc.far] = 1.0;",
        "block.a[pc.far] = 1.0;",
        "tile[pc.far] = 1.0; barrier(); if (pc.far == 0u) x = tile[0];",
    ] {
        let (to, block) = (rig.buffer("to", &ramp(64)), rig.buffer("block", &ramp(64)));
        let main = format!("void main() {{ float x = 0.0; {statement} pc.to.a[I] = x; block.a[I] = x; }}");
        let mut kernel = rig.build(kernel(&format!("{head}\n{main}")));
        kernel.bind("to", &to).unwrap().bind("block", &block).unwrap();
        kernel.bind("far", 0x1fff_ffff_u32).unwrap().bind("few", [1.0_f32; 2]).unwrap();
        rig.guard.reset();
        rig.steps(&mut kernel, Threads(64), 1);
        assert_eq!((rig.faults().len(), rig.read(&to)), (1, vec![0.0; 64]), "{statement}");
    }
}
