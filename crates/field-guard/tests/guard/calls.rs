use field_glsl::{Compiler, Source, Stage};
use field_spirv::Module;
use field_testkit::{optimise, validate};

use crate::rig::{Rig, modes};

#[test]
fn functions_with_one_call_keep_their_meaning() {
    let glsl = "layout(push_constant) uniform P { Floats from; Floats to; } pc;
        const float STEPS[4] = float[](1.0, 2.0, 4.0, 8.0);
        float stepOf(uint n) { return STEPS[n]; }
        void twice(inout float x) { x *= 2.0; }
        void add(inout float sum, Floats from, uint n) { sum += from.a[I] * stepOf(n); twice(sum); }
        float unsetUnless(bool isSet) { float x; if (isSet) x = 100.0; return x; }
        bool goesOn(uint n) { bool more = false; if (n < 4u) more = true; return more; }
        uint next(uint n) { return (n > 9u) ? 0u : n + 1u; }
        float bounded(float x) { if (x > 1000.0) return 1000.0; return x; }
        void unused() { pc.to.a[I] = -1.0; }
        void main() {
            float sum = 0.0;
            for (uint n = 0u; goesOn(n); n = next(n)) { add(sum, pc.from, n); sum += unsetUnless(n == 1u); }
            twice(sum);
            pc.to.a[I] = bounded(sum);
        }";
    let from = Vec::from_iter((0..64_u8).map(f32::from));
    let step = |x: f32, sum: f32, n: u8| 2.0 * (sum + x * f32::from(1_u8 << n)) + f32::from(n == 1) * 100.0;
    let wanted = from.iter().map(|&x| (2.0 * (0..4).fold(0.0, |sum, n| step(x, sum, n))).min(1000.0));
    for mode in modes() {
        let mut rig = Rig::with(mode);
        let (from, to) = (rig.buffer("from", &from), rig.buffer("to", &[0.0_f32; 64]));
        assert_eq!(rig.run(glsl, &[("from", &from), ("to", &to)], 64), []);
        assert_eq!(rig.read(&to), Vec::from_iter(wanted.clone()));
    }
}

#[test]
fn a_check_or_a_call_may_come_between_a_sampler_and_its_use() {
    let text = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) readonly buffer Places { vec2 places[]; };
        layout(binding = 1) uniform texture2D pictures[4];
        layout(binding = 2) uniform sampler smoothly;
        layout(location = 0) flat in int index;
        layout(location = 0) out vec4 colour;
        vec2 folded(vec2 p) { if (p.x > 0.5) p = 1.0 - p; return p; }
        vec4 corner(texture2D picture) { return textureGather(sampler2D(picture, smoothly), places[1]); }
        void dropIf(bool isFaint) { if (isFaint) discard; }
        void main() {
            colour = texture(nonuniformEXT(sampler2D(pictures[index], smoothly)), places[index]);
            colour += textureLod(sampler2D(pictures[0], smoothly), folded(colour.xy), 0.0);
            for (int n = 0; n < index; dropIf(colour.a < 0.1), n++) colour += corner(pictures[1]);
        }";
    let plain = Compiler::new().compile(&Source::text("a.frag", text), Stage::Fragment).unwrap();
    let plain = plain.module().words();
    for words in [optimise(&plain, &["--ssa-rewrite", "--merge-blocks"]), plain] {
        for mode in modes() {
            let guarded = mode.preview(&[&Module::new(&words).unwrap()], &[]).unwrap().remove(0);
            assert!(guarded.len() > words.len());
            validate("guarded", &guarded);
        }
    }
}
