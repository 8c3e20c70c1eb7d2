//! Names, types, flaws, branches and loops, each in a shader that is short enough to work out by hand.

use field_frame::{Kernel, Threads};
use field_glsl::Source;
use field_inspect::{Branch, Inspector, Loop, Method, Number, Selection, Spot};

use crate::rig::{FILE, METHODS, Rig, brief, kernel, line, names, reals, value};

#[test]
fn values_have_their_source_names_and_composites_show_their_parts() {
    let found = Rig::new().run(
        "struct Body { vec3 velocity; float mass; mat2 spin; };
        shared Body bodies[130];
        float twice(float x, out float rest) {
            rest = x + 1.0;
            return 2.0 * x;
        }
        void main() {
            uint i = I;
            Body p = Body(vec3(i, 1, 2), 3.0, mat2(4.0));
            p.velocity.x += 0.5;
            p.velocity.zy = vec2(7, 8);
            bodies[2u * i + 1u].mass = p.mass;
            float pair[2] = float[](1.0, i);
            float rest, doubled = twice(p.mass, rest);
            float far = rest +
                sin(0.0 * rest) +
                doubled;
        }",
        Threads(64),
    );
    assert_eq!(names(line(&found, "Body p")), ["p.velocity", "p.mass", "p.spin[0]", "p.spin[1]"]);
    assert_eq!(brief(value(&found, "p.spin[1]")), (64, vec![0.0, 4.0], vec![0.0, 4.0]));
    assert_eq!(brief(value(&found, "p.velocity.x")), (64, vec![0.5], vec![63.5]));
    assert_eq!(brief(value(&found, "p.velocity.zy")), (64, vec![7.0, 8.0], vec![7.0, 8.0]));
    assert_eq!(names(line(&found, "= p.mass")), ["bodies[2 * i + 1].mass"]);
    assert_eq!(names(line(&found, "pair")), ["pair[0]", "pair[1]"]);
    assert_eq!(names(line(&found, "doubled =")), ["rest", "doubled"]);
    assert_eq!(brief(value(&found, "return")), (64, vec![6.0], vec![6.0]));
    assert_eq!(brief(&line(&found, "float far").values[0]), (64, vec![10.0], vec![10.0]));
}

#[test]
fn flaws_are_counted_and_kept_out_of_the_extremes() {
    for method in METHODS {
        let found = Rig::with(method).run(
            "float odd(uint k) { uint bits[5] = uint[](0x7fc00000u, 0xff800000u, 1u, 0x7f7fffffu, 0x80000002u); return uintBitsToFloat(bits[k % 5u]); }
            void main() {
                vec2 once = vec2(odd(I), I == 6u ? uintBitsToFloat(0xffc00000u) : float(I));
                for (uint k = 0u; k < 5u; k++) { float often = odd(k); }
                float never = uintBitsToFloat(0x7fc00000u | I);
            }",
            Threads(640),
        );
        let (tiny, huge) = (f64::from(f32::from_bits(1)), f64::from(f32::MAX));
        let [once, often, never] = ["once", "often", "never"].map(|name| value(&found, name));
        assert_eq!((once.nan_count, once.inf_count, once.samples().len()), (129, 127, 384), "{method:?}");
        assert_eq!(brief(once), (640, vec![-2.0 * tiny, 2.0], vec![huge, 639.0]), "{method:?}");
        assert_eq!((often.nan_count, often.inf_count), (640, 640), "{method:?}");
        assert_eq!(brief(often), (3200, vec![-2.0 * tiny], vec![huge]), "{method:?}");
        assert_eq!((never.nan_count, never.min().len(), never.samples().len()), (640, 0, 0), "{method:?}");
        assert_eq!(never.summary(), "never 640 NaN");
    }
}

#[test]
fn every_type_of_number_is_exact() {
    let mut rig = Rig::new();
    let found = rig.run(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        void main() {
            ivec2 signed_ = ivec2(int(I) - 70, I == 0u ? -2147483647 - 1 : 2147483647);
            uint whole = ~I;
            bvec2 flags = bvec2(I > 3u, false);
            dvec3 exact = dvec3(1.0lf + double(I) * 1e-15lf, -1e300lf * double(I), I == 5u ? packDouble2x32(uvec2(1u, 0x7ff00000u)) : 0.0lf);
            int64_t wide = (int64_t(I) - 9l) * 0x100000001l * 0x400001l;
            int16_t short_ = int16_t(-int(I));
            float16_t half_ = float16_t(I) * 0.25hf;
        }",
        Threads(128),
    );
    let extremes = |name| (value(&found, name).min(), value(&found, name).max());
    assert_eq!(
        brief(value(&found, "signed_")),
        (128, vec![-70.0, i32::MIN.into()], vec![57.0, i32::MAX.into()])
    );
    assert_eq!(extremes("whole"), (vec![Number::Whole(0xffff_ff80)], vec![Number::Whole(0xffff_ffff)]));
    assert_eq!(value(&found, "flags").summary(), "flags (false … true, false)");
    assert_eq!(
        brief(value(&found, "exact")),
        (128, vec![1.0, -1e300 * 127.0, 0.0], vec![1.0 + 127e-15, 0.0, 0.0])
    );
    assert_eq!((value(&found, "exact").nan_count, value(&found, "exact").samples().len()), (1, 127));
    let unit = 0x1_0000_0001 * 0x40_0001;
    assert_eq!(extremes("wide"), (vec![Number::Whole(-9 * unit)], vec![Number::Whole(118 * unit)]));
    assert!(
        value(&found, "wide").samples().all(|it| matches!(it[..], [Number::Whole(it)] if it % unit == 0))
    );
    assert_eq!(brief(value(&found, "short_")), (128, vec![-127.0], vec![0.0]));
    assert_eq!(brief(value(&found, "half_")), (128, vec![0.0], vec![31.75]));
}

#[test]
fn branches_loops_and_lines_that_never_ran_are_counted() {
    for method in [Method::Pages, Method::Mixed] {
        let found = Rig::with(method).run(
            "void main() {
                if (I >= 100u) return;
                uint n = I % 4u;
                if (n == 1u && sin(float(I)) > 2.0)
                    n = 77u;
                while (n > 0u) n--;
                do { n++; }
                while (n < I % 3u);
                for (;;) {
                    if (++n > 3u)
                        break;
                }
                switch (I % 10u) {
                    case 0u: n = 10u;
                    case 1u: n = 11u; break;
                }
            }",
            Threads(100),
        );
        assert_eq!(line(&found, "return").branches, [Branch { reached: 128, taken: 28 }]);
        assert_eq!(line(&found, "&&").branches, [Branch { reached: 100, taken: 0 }]);
        assert_eq!(
            (line(&found, "77u").summary(), line(&found, "77u").values[0].count),
            ("never ran".into(), 0)
        );
        assert_eq!(line(&found, "n--").loops, [Loop { entered: 100, trips: 150 }]);
        assert_eq!(line(&found, "n--").branches, [Branch { reached: 250, taken: 150 }]);
        assert_eq!(line(&found, "n < I").loops, [Loop { entered: 100, trips: 133 }]);
        assert_eq!(line(&found, "n < I").branches, [Branch { reached: 133, taken: 33 }]);
        assert_eq!(line(&found, "(;;)").loops, [Loop { entered: 100, trips: 267 }]);
        assert_eq!(["break", "case 0u", "case 1u"].map(|text| line(&found, text).runs), [100, 10, 20]);
    }
}

#[test]
fn wgsl_shows_its_lets_constants_and_returns() {
    let text = "struct Pair { a: f32, b: vec2<i32> }
        fn same(x: f32) -> f32 {
            return x;
        }
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            let i = id.x;
            if i >= 100u {
                return;
            }
            let gain = 2.0;
            var total = 0.5;
            var pair = Pair(1.0, vec2(2, 3));
            for (var k = 0u; k < i % 4u; k++) {
                let part = same(f32(k)) * gain;
                total += part;
            }
            if i == 7u { var unused = 1.0; }
            pair.b.y = i32(total);
        }";
    let mut rig = Rig::new();
    let mut kernel = rig.build(Kernel::source(Source::text("test.wgsl", text)));
    let found = rig.steps(&mut kernel, Threads(100), 1);
    assert_eq!(brief(value(&found, "i")), (128, vec![0.0], vec![127.0]));
    assert_eq!((line(&found, "if i >=").branches[0].taken, line(&found, "return;").runs), (28, 28));
    assert_eq!(brief(value(&found, "gain")), (100, vec![2.0], vec![2.0]));
    assert_eq!(brief(&line(&found, "var total").values[0]), (100, vec![0.5], vec![0.5]));
    assert_eq!(names(line(&found, "var pair")), ["pair.a", "pair.b"]);
    assert_eq!(line(&found, "for (").loops, [Loop { entered: 100, trips: 150 }]);
    assert_eq!(brief(value(&found, "k")), (250, vec![0.0], vec![3.0]));
    assert_eq!(brief(&line(&found, "return x").values[0]), (150, vec![0.0], vec![2.0]));
    assert_eq!(brief(value(&found, "part")), (150, vec![0.0], vec![4.0]));
    assert_eq!(brief(value(&found, "pair.b.y")), (100, vec![0.0], vec![6.0]));
    assert!(line(&found, "unused").values.iter().all(|value| value.count == 1));
}

#[test]
fn a_slot_shows_the_top_of_the_stack_after_each_word() {
    let mut rig = Rig::new();
    let glsl = "{{ stack.auto.law }}\nvoid main() { vec4 y = law(vec4(I)); }";
    let mut kernel = rig.build(kernel(glsl).slot("law", ": sq dup * ;\ninput 2 + sq\n1 swap - sq"));
    let words = |found: &field_inspect::Inspection| {
        let lines = found.file("slot \"law\"").unwrap().lines.iter();
        let words = lines.flat_map(|line| line.values.iter().map(|it| (line.line, it)));
        Vec::from_iter(
            words.map(|(line, it)| format!("{line}:{} {} {}", it.column.unwrap(), it.count, it.summary())),
        )
    };
    let expected = [
        "1:6 128 dup -4,224 … 65",
        "1:10 128 * 4 … 17,842,176",
        "2:1 64 input 0 … 63",
        "2:7 64 2",
        "2:9 64 + 2 … 65",
        "2:11 64 sq 4 … 4,225",
        "3:1 64 1",
        "3:3 64 swap 4 … 4,225",
        "3:8 64 - -4,224 … -3",
        "3:10 64 sq 9 … 17,842,176",
    ];
    assert_eq!(words(&rig.steps(&mut kernel, Threads(64), 1)), expected);

    // New numbers need no new pipeline, and their words move all the same.
    kernel.slot("law").unwrap().set(": sq dup * ;\n\ninput 10 + sq\n1 swap - sq");
    let found = rig.steps(&mut kernel, Threads(64), 1);
    assert_eq!(
        (kernel.pipelines_replaced(), &words(&found)[3..5]),
        (0, &["3:7 64 10".into(), "3:10 64 + 10 … 73".into()][..])
    );
}

#[test]
fn only_the_selected_lines_are_recorded_and_a_long_shader_is_told_to_name_some() {
    let mut rig = Rig::of(Selection::nothing().line(Spot::new(FILE, 7)));
    let found = rig.run("void main() {\nuint a = I;\nuint b = a + 1u;\n}", Threads(64));
    assert_eq!(Vec::from_iter(found.files[0].lines.iter().map(names)), [["b"]]);
    assert_eq!(reals(value(&found, "b").max()), [64.0]);

    let lines = |count| format!("void main() {{ mat4 m;\n{}}}", "m = mat4(float(I));\n".repeat(count));
    let (inspector, at_limit) = (Inspector::new(&rig.gpu), Inspector::MAX_NUMBERS / 16);
    let error = kernel(&lines(at_limit + 1)).inspect(&inspector).build(&rig.gpu).unwrap_err().to_string();
    assert!(error.contains("10016 numbers, and the limit is 10000; name the lines"), "{error}");
    let prepared = kernel(&lines(at_limit)).prepare().unwrap().prepared();
    let sources = field_inspect::Sources::default();
    let overview = field_inspect::Overview::new([prepared.stages()[0].module()], &sources).unwrap();
    assert!(overview.check(&Selection::everything()).is_ok());

    // SAFETY: the words come from the compiler.
    let stripped = unsafe { Kernel::spirv("bare.spv", prepared.stages()[0].words()) };
    let error = stripped.inspect(&inspector).build(&rig.gpu).unwrap_err().to_string();
    assert!(error.contains("bare.spv: error: it is SPIR-V with no lines"), "{error}");
}

#[test]
fn every_line_of_a_long_shader_has_its_figures() {
    // On a GPU these lengths get code of their own, several loops, and one loop that all share.
    for length in [20, 300, 1200] {
        let lines: String = (0..length).map(|line| format!("uint v{line} = I + {line}u;\n")).collect();
        let found = Rig::new().run(&format!("void main() {{\n{lines}}}"), Threads(128));
        let all = Vec::from_iter(found.files[0].lines.iter().map(|line| brief(&line.values[0])));
        assert_eq!(
            all,
            Vec::from_iter((0..length).map(|line| (128, vec![line.into()], vec![(line + 127).into()])))
        );
    }
}

#[test]
fn figures_that_the_driver_has_cut_short_are_not_shown() {
    let mut rig = Rig::new();
    let found = rig.run(
        "void main() { uint n = 1u; for (uint k = 0u; k < 70000u + I; k++) n = n * n + k; }",
        Threads(64),
    );
    match &found.remarks[..] {
        [] => assert_eq!(line(&found, "for (").loops[0].trips, 64 * 70_000 + 2016),
        remarks => assert!(
            found.files.is_empty() && remarks[0].to_string().contains("cut this shader's loops short")
        ),
    }
}
