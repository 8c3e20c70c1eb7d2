use field_core::Format;
use field_frame::{Draw, Kernel, Target, Threads, Vertices};
use field_glsl::Source;
use field_guard::{Fault, FaultKind};
use field_memory::Image;

use crate::rig::{Rig, brief, kernel, modes};

fn ones(rig: &Rig, size: &[u32]) -> Image {
    rig.gpu.image("heat", size, Format::R32f).mips().cleared([1.0; 4]).unwrap()
}

/// Runs 64 invocations, with the image as `it`.
fn run(rig: &mut Rig, declarations: &str, body: &str, image: &Image) -> Vec<Fault> {
    let mut kernel = rig.build(kernel(&format!("{declarations}\nvoid main() {{\n{body}\n}}")));
    rig.guard.reset();
    rig.steps(kernel.bind("it", image).unwrap(), Threads(64), 1);
    rig.faults()
}

fn texels(rig: &mut Rig, image: &Image) -> Vec<f32> {
    image.read(&mut rig.gpu, ..).unwrap()
}

#[test]
fn a_store_outside_an_image_is_dropped_and_names_its_axis() {
    for mode in modes() {
        let mut rig = Rig::with(mode);
        for (texel, invocation, index, length, words, written) in [
            ("I, 0, 0", 5, 5, 5, "x 5, width 5", 5),
            ("0, int(I) - 1, 0", 0, -1, 4, "y -1, height 4", 4),
            ("4, 3, I", 3, 3, 3, "z 3, depth 3", 3),
        ] {
            let (image, line) = (ones(&rig, &[5, 4, 3]), format!("imageStore(it, ivec3({texel}), vec4(2));"));
            let [fault] = &run(&mut rig, "layout(r32f) uniform image3D it;", &line, &image)[..] else {
                panic!("{texel}")
            };
            assert_eq!(
                brief(fault),
                (&*line, FaultKind::Write, invocation, "heat", Some(index), Some(length))
            );
            assert!(fault.to_string().contains(words), "{fault}");
            assert_eq!(texels(&mut rig, &image).iter().sum::<f32>(), 60.0 + written as f32);
        }
    }
}

#[test]
fn a_load_or_a_fetch_outside_an_image_gives_zero() {
    let mut rig = Rig::new();
    let (image, seen) = (ones(&rig, &[8, 2]), rig.buffer("seen", &[7_f32; 64]));
    let through = "float at(sampler2D from, uint x) { return texelFetch(from, ivec2(x, 0), 0).r; }";
    for (declaration, read, good) in [
        ("layout(r32f) uniform image2D it;", "imageLoad(it, ivec2(I, 1)).r", 8),
        ("uniform sampler2D it;", "texelFetch(it, ivec2(I, 0), 1).r", 4),
        ("uniform sampler2D it;", "texelFetch(it, ivec2(0), int(I)).r", 4),
        ("uniform sampler2D it;", "texelFetchOffset(it, ivec2(I, 0), 0, ivec2(2, 1)).r", 6),
        (&format!("uniform sampler2D it; {through}"), "at(it, I)", 8),
        ("uniform sampler2D it;", "textureLod(it, vec2(I), 0.0).r", 64),
    ] {
        let mut kernel = rig.build(kernel(&format!(
            "{declaration} buffer Seen {{ float seen[]; }}; void main() {{ seen[I] = {read}; }}"
        )));
        rig.guard.reset();
        rig.steps(kernel.bind("it", &image).unwrap().bind("seen", &seen).unwrap(), Threads(64), 1);
        let found = Vec::from_iter(
            rig.faults().into_iter().map(|fault| (fault.kind, fault.invocation, fault.buffer)),
        );
        assert_eq!(
            found,
            Vec::from_iter((good < 64).then(|| (FaultKind::Read, good, Some("heat".into())))),
            "{read}"
        );
        assert_eq!(rig.read(&seen), Vec::from_iter((0..64).map(|i| f32::from(i < good))), "{read}");
    }
}

#[test]
fn atomics_are_bounded_and_do_not_race() {
    let mut rig = Rig::with(modes()[2]);
    let (image, line) = (
        rig.gpu.image("counts", [3, 1], Format::R32ui).zeroed().unwrap(),
        "imageAtomicAdd(it, ivec2(I / 16u, 0), 1u);",
    );
    let [fault] = &run(&mut rig, "layout(r32ui) uniform uimage2D it;", line, &image)[..] else { panic!() };
    assert_eq!(brief(fault), (line, FaultKind::Write, 48, "counts", Some(3), Some(3)));
    assert_eq!(image.read::<u32>(&mut rig.gpu, ..).unwrap(), [16; 3]);
}

#[test]
fn a_nan_counts_only_in_a_channel_that_the_image_has() {
    let mut rig = Rig::with(modes()[1]);
    let (image, declaration) = (ones(&rig, &[64, 1]), "layout(r32f) uniform image2D it;");
    let born = "float root = sqrt(8.5 - float(I));";
    assert_eq!(
        run(
            &mut rig,
            declaration,
            &format!("{born}\nimageStore(it, ivec2(I, 0), vec4(1, root, 0, 0));"),
            &image
        ),
        []
    );

    let line = "imageStore(it, ivec2(I, 0), vec4(root, 0, 0, 0));";
    let [fault] = &run(&mut rig, declaration, &format!("{born}\n{line}"), &image)[..] else { panic!() };
    let origin = fault.origin.as_ref().unwrap();
    assert_eq!(brief(fault), (line, FaultKind::NonFinite, 9, "heat", None, None));
    assert_eq!((origin.at.text.as_deref(), &*origin.operation), (Some(born), "sqrt"));
}

#[test]
fn a_blur_in_place_races_and_one_into_another_image_does_not() {
    let mut rig = Rig::with(modes()[2]);
    let (read, write) = (
        "vec4 left = imageLoad(from, ivec2((I + 1u) % 8u, I / 8u));",
        "imageStore(to, ivec2(I % 8u, I / 8u), left);",
    );
    let mut kernel = rig.build(kernel(&format!(
        "layout(r32f) uniform image2D from, to; void main() {{\n{read}\n{write}\n}}"
    )));
    let (one, other) = (ones(&rig, &[8, 8]), ones(&rig, &[8, 8]));
    rig.steps(kernel.bind("from", &one).unwrap().bind("to", &other).unwrap(), Threads(64), 2);
    assert_eq!(rig.faults(), []);

    rig.steps(kernel.bind("to", &one).unwrap(), Threads(64), 1);
    let [fault] = &rig.faults()[..] else { panic!() };
    let rival = fault.other.as_ref().unwrap();
    assert_eq!(
        (fault.kind, fault.at.text.as_deref(), rival.at.text.as_deref()),
        (FaultKind::Race, Some(write), Some(read))
    );
    assert_eq!(fault.invocation, rival.invocation / 8 * 8 + (rival.invocation + 1) % 8);
}

#[test]
fn a_nan_that_is_drawn_into_an_image_is_found() {
    let mut rig = Rig::new();
    let line = "colour = vec4(sqrt(2.0 - gl_FragCoord.x));";
    let fragment = Source::text(
        "f",
        format!("#version 450\nlayout(location = 0) out vec4 colour; void main() {{\n{line}\n}}"),
    );
    let mut draw =
        Draw::covering(fragment).into_images(Format::R32f).guard(&rig.guard).build(&rig.gpu).unwrap();
    let mut target = Target::of(&ones(&rig, &[4, 1])).unwrap();
    let mut frame = rig.gpu.frame().unwrap();
    frame.draw_guarded(&mut draw, &mut target, Vertices(3)).unwrap();
    frame.submit().unwrap();
    assert_eq!(
        Vec::from_iter(rig.faults().iter().map(brief)),
        [(line, FaultKind::NonFinite, 2, "heat", None, None)]
    );
}

#[test]
fn an_index_into_a_uniform_array_is_bounded() {
    let mut rig = Rig::new();
    let line = "seen[I] = weights[I];";
    let glsl = format!(
        "uniform float weights[3] = float[](4, 5, 6); buffer Seen {{ float seen[]; }}; void main() {{\n{line}\n}}"
    );
    let seen = rig.buffer("seen", &[7.0; 64]);
    let [fault] = &rig.run(&glsl, &[("seen", &seen)], 64)[..] else { panic!() };
    assert_eq!(brief(fault), (line, FaultKind::Read, 3, "weights", Some(3), Some(3)));
    assert_eq!(rig.read(&seen)[..5], [4.0, 5.0, 6.0, 0.0, 0.0]);
}

#[test]
fn faults_in_wgsl_have_their_lines() {
    let lines = ["cells[i] = 2.0;", "textureStore(it, vec2(i, 0), vec4(3.0));", "cells[0] = sqrt(-f32(i));"];
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @group(0) @binding(1) var it: texture_storage_2d<r32float, write>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{\n{}\n}}",
        lines.join("\n")
    );
    let mut rig = Rig::new();
    let (cells, image) = (rig.buffer("cells", &[0_f32; 10]), ones(&rig, &[20, 1]));
    let mut kernel = rig.build(Kernel::source(Source::text("a.wgsl", wgsl)));
    rig.steps(kernel.bind("cells", &cells).unwrap().bind("it", &image).unwrap(), Threads(64), 1);
    let expected = [
        (lines[2], FaultKind::NonFinite, 1, "cells", None, None),
        (lines[0], FaultKind::Write, 10, "cells", Some(10), Some(10)),
        (lines[1], FaultKind::Write, 20, "heat", Some(20), Some(20)),
    ];
    assert_eq!(Vec::from_iter(rig.faults().iter().map(brief)), expected);
}
