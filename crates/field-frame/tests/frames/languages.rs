//! Dialects of GLSL, WGSL and SPIR-V files, with their constants and entry points.

use std::fs;

use field_core::{Format, Result};
use field_frame::{Compute, Groups, Kernel, ProgramBuilder};
use field_glsl::{Compiler, Source, Stage};
use field_testkit::{TestGpu, kernel, optimise};

/// Runs one workgroup over `cells`, which start as 1, 2, 3 and 4.
fn cells_after(gpu: &mut TestGpu, kernel: &mut Kernel) -> Result<Vec<f32>> {
    let cells = gpu.buffer("cells").hosted(&[1_f32, 2.0, 3.0, 4.0])?;
    // SAFETY: no shader here goes past the fourth cell.
    unsafe { gpu.run(kernel.bind("cells", &cells)?, Groups(1), 1) }?;
    cells.read(gpu, ..)
}

fn cells_of(gpu: &mut TestGpu, builder: ProgramBuilder<Compute>) -> Result<Vec<f32>> {
    let mut kernel = builder.build(gpu)?;
    cells_after(gpu, &mut kernel)
}

#[test]
fn each_dialect_of_glsl_runs_with_one_binding_number_for_everything() -> Result<()> {
    let mut gpu = TestGpu::new();
    let body = "layout(local_size_x = 4) in;
        layout(std430, binding = 0) buffer Cells { float cells[]; };
        layout(r32f, binding = 0) readonly uniform highp image2D added;
        layout(binding = 0) uniform highp sampler2D times;
        layout(std140, binding = 0) uniform Less { float less; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            cells[i] = (cells[i] + imageLoad(added, ivec2(0)).r) * texelFetch(times, ivec2(0), 0).r - less;
        }";
    let [added, times] =
        [10_f32, 2.0].map(|value| gpu.image("one", [1, 1], Format::R32f).filled(&[value]).unwrap());
    for (name, head) in [
        ("a.cs", "#version 430 core"),
        ("b.cs", "#version 430 compatibility"),
        ("a.comp", "// A comment first.\n#version 310 es\nprecision highp float;"),
        ("a.glsl", "#[compute]\n\n#version 450\n\n#VERSION_DEFINES"),
        ("a.compute", "#version 460\n#extension GL_ARB_compute_shader : enable"),
    ] {
        let mut kernel = Kernel::source(Source::text(name, format!("{head}\n{body}"))).build(&gpu)?;
        kernel.bind("added", &added)?.bind("times", &times)?.bind("less", 1_f32)?;
        assert_eq!(cells_after(&mut gpu, &mut kernel)?, [21.0, 23.0, 25.0, 27.0], "{name}");
    }
    let free_name = format!("#version 430\n{}", body.replace("times", "sampler"));
    let mut kernel = Kernel::source(Source::text("a.cs", free_name)).build(&gpu)?;
    kernel.bind("added", &added)?.bind("sampler", &times)?.bind("less", 2_f32)?;
    assert_eq!(cells_after(&mut gpu, &mut kernel)?, [20.0, 22.0, 24.0, 26.0]);

    let broken =
        Source::text("b.glsl", "#[compute]\n#version 450\nuniform float a =\n1.0;\nvoid main() { oops; }");
    assert!(Kernel::source(broken).build(&gpu).unwrap_err().to_string().contains("b.glsl:5"));
    Ok(())
}

const CONSTANTS: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int ROUNDS = 1;
    layout(constant_id = 2) const bool IS_NEGATED = false;
    layout(constant_id = 3) const double FINE = 1.0;
    layout(constant_id = 4) const uint64_t WIDE = 0ul;
    layout(constant_id = 5) const float16_t SMALL = 0.0hf;
    layout(binding = 0) buffer Cells { float cells[]; };
    shared float steps[2 * ROUNDS];
    void main() {
        float sum = float((FINE - 1.0lf) * 1099511627776.0lf) + float(WIDE >> 40) + float(SMALL) + float(steps.length());
        cells[gl_LocalInvocationIndex] = IS_NEGATED ? -sum : sum;
    }
    void other() { cells[3] = SCALE * float(gl_WorkGroupSize.x); }";

#[test]
fn constants_of_any_type_macros_and_entry_points_choose_the_program() -> Result<()> {
    let mut gpu = TestGpu::new();
    let plain = || kernel(CONSTANTS).define("SCALE", 2.5);
    assert_eq!(cells_of(&mut gpu, plain())?, [2.0, 2.0, 3.0, 4.0]);
    let set = plain()
        .specialize(0, 3)
        .specialize("ROUNDS", 50)
        .specialize(2, true)
        .specialize("FINE", 1.0 + 0.5_f64.powi(40));
    let set = set.specialize("WIDE", 20_u64 << 40).specialize("SMALL", 0.5);
    assert_eq!(cells_of(&mut gpu, set)?, [-121.5, -121.5, -121.5, 4.0]);
    assert_eq!(cells_of(&mut gpu, plain().entry("other").specialize(0, 2))?, [1.0, 2.0, 3.0, 5.0]);

    for (builder, cause) in [
        (plain().specialize("ROUND", 1), "`ROUNDS`"),
        (plain().specialize("ROUNDS", 0.5), "0.5"),
        (plain().specialize("ROUNDS", 1_u64 << 31), "2147483648"),
        (plain().specialize("SMALL", 1e6), "SMALL"),
        (plain().specialize(0, 0), "workgroup size"),
        (plain().specialize("ROUNDS", 0), "an expression of constants sizes an array"),
        (plain().specialize("ROUNDS", 1 << 20), "maxComputeSharedMemorySize"),
        (plain().entry("othre"), "`other`"),
    ] {
        let refusal = builder.build(&gpu).unwrap_err().to_string();
        assert!(refusal.contains(cause), "no {cause} in: {refusal}");
    }
    Ok(())
}

/// Just above the middle of 1 and the next half, and exactly on it once it is an `f32`.
const ABOVE_A_TIE: f64 = 1.0 + 1.0 / 2048.0 + 1e-12;
const HALF_AFTER_ONE: f32 = 1.0 + 1.0 / 1024.0;

#[test]
fn a_float_constant_is_rounded_once() -> Result<()> {
    let mut gpu = TestGpu::new();
    let rounded = kernel(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 1) in;
        layout(constant_id = 0) const float16_t HALF = 0.0hf;
        layout(constant_id = 1) const float SINGLE = 0.0;
        layout(binding = 0) buffer Cells { float cells[]; };
        void main() { cells[0] = float(HALF); cells[1] = SINGLE; }",
    );
    // The second is above a tie of two `f32`s in the same way.
    let rounded = rounded.specialize("HALF", ABOVE_A_TIE).specialize("SINGLE", (1_u64 << 60) + (1 << 36) + 1);
    assert_eq!(cells_of(&mut gpu, rounded)?[..2], [HALF_AFTER_ONE, ((1_u64 << 60) + (1 << 37)) as f32]);
    Ok(())
}

#[test]
fn a_spirv_file_runs_only_once_it_is_valid() -> Result<()> {
    let (mut gpu, folder) = (TestGpu::new(), tempfile::tempdir().unwrap());
    let glsl = "#version 450
        layout(local_size_x = 4) in;
        layout(constant_id = 1) const float GAIN = 1.0;
        layout(binding = 0) buffer Cells { float cells[]; };
        void main() { cells[gl_LocalInvocationIndex] *= GAIN; }";
    let words =
        Compiler::default().compile(&Source::text("a", glsl), Stage::Compute).unwrap().words().to_vec();
    let file = |bytes: Vec<u8>| {
        fs::write(folder.path().join("a.spv"), bytes).unwrap();
        Kernel::file(folder.path().join("a.spv")).specialize(1, 3)
    };
    let bytes = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let swapped = Vec::from_iter(words.iter().map(|word| word.swap_bytes()));
    for words in [&words, &swapped, &optimise(&words, &["-O"])] {
        assert_eq!(cells_of(&mut gpu, file(bytes(words)))?, [3.0, 6.0, 9.0, 12.0]);
    }

    // A product of floats becomes one of integers, which parses but is not valid.
    let (float_product, integer_product) = (5 << 16 | 133, 5 << 16 | 132);
    let mistyped =
        Vec::from_iter(words.iter().map(|&word| if word == float_product { integer_product } else { word }));
    for (bad, cause) in [
        (bytes(&mistyped), "IMul"),
        (bytes(&words)[..101].to_vec(), "101 bytes"),
        (glsl.as_bytes()[..40].into(), "SPIR-V"),
    ] {
        let refusal = file(bad).build(&gpu).unwrap_err().to_string();
        assert!(refusal.contains("a.spv") && refusal.contains(cause), "{refusal}");
    }
    Ok(())
}

#[cfg(feature = "wgsl")]
mod wgsl {
    use field_frame::{Draw, Target, Vertices};

    use super::*;

    const SHADER: &str = "struct Settings { gain: f32, shift: vec2f }
        @group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @group(1) @binding(0) var<uniform> settings: Settings;
        @group(1) @binding(1) var<uniform> last: u32;
        @group(1) @binding(2) var ramp: texture_2d<f32>;
        @group(1) @binding(3) var how: sampler;
        @group(1) @binding(4) var copy: texture_storage_2d<r32float, write>;
        @group(1) @binding(4) var<storage> of_another_entry_point: array<u32>;
        override width: u32 = 1;
        @id(7) override power: f32;
        @compute @workgroup_size(width) fn scale(@builtin(local_invocation_index) i: u32) {
            cells[i] = cells[i] * settings.gain * power + settings.shift.y;
        }
        @compute @workgroup_size(1) fn sample() {
            cells[last] = textureSampleLevel(ramp, how, vec2(0.5), 0.0).r;
            textureStore(copy, vec2(0), vec4(cells[0]));
        }";

    fn wgsl(text: &str) -> ProgramBuilder<Compute> {
        Kernel::source(Source::text("a.wgsl", text))
    }

    #[test]
    fn overrides_uniforms_and_textures_are_bound_by_name() -> Result<()> {
        let mut gpu = TestGpu::new();
        let mut scale = wgsl(SHADER).entry("scale").specialize("width", 3).specialize(7, 2).build(&gpu)?;
        scale.bind("gain", 5_f32)?.bind("settings.shift", [0_f32, 0.5])?;
        assert_eq!(cells_after(&mut gpu, &mut scale)?, [10.5, 20.5, 30.5, 4.0]);

        let ramp = gpu.image("ramp", [2, 1], Format::R32f).filled(&[10_f32, 20.0])?;
        let copy = gpu.image("copy", [1, 1], Format::R32f).zeroed()?;
        let mut sample = Kernel::source(Source::text("a.wesl", SHADER)).entry("sample").build(&gpu)?;
        sample.bind("ramp", &ramp)?.bind("how", ramp.sampler())?.bind("copy", &copy)?;
        assert_eq!(cells_after(&mut gpu, sample.bind("last", 2_u32)?)?, [1.0, 2.0, 15.0, 4.0]);
        assert_eq!(copy.read::<f32>(&mut gpu, ..)?, [1.0]);
        // WGSL itself drops a write past the end.
        assert_eq!(cells_after(&mut gpu, sample.bind("last", 4_u32)?)?, [1.0, 2.0, 3.0, 4.0]);
        Ok(())
    }

    #[test]
    fn an_override_is_rounded_once() -> Result<()> {
        let rounded = wgsl(
            "enable f16;
            override small: f16;
            @group(0) @binding(0) var<storage, read_write> cells: array<f32>;
            @compute @workgroup_size(1) fn main() { cells[0] = f32(small); }",
        );
        assert_eq!(
            cells_of(&mut TestGpu::new(), rounded.specialize("small", ABOVE_A_TIE))?[0],
            HALF_AFTER_ONE
        );
        Ok(())
    }

    #[test]
    fn one_file_holds_both_stages_of_a_draw_with_y_up() -> Result<()> {
        let mut gpu = TestGpu::new();
        let source = Source::text(
            "a.wgsl",
            "@group(0) @binding(0) var<uniform> tint: vec4f;
            @vertex fn top(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return vec4(array(vec2(-9.0, 0.0), vec2(9.0, 0.0), vec2(0.0, 9.0))[i], 0.0, 1.0);
            }
            @fragment fn paint() -> @location(0) vec4f { return tint; }",
        );
        let (mut draw, mut target) =
            (Draw::sources(source.clone(), source).build(&gpu)?, Target::new(&gpu, [1, 2])?);
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch no buffer.
        unsafe { frame.draw(draw.bind("tint", [1_f32, 0.0, 0.0, 1.0])?, &mut target, Vertices(3)) }?;
        frame.submit()?;
        assert_eq!(target.read(&mut gpu)?.pixels(), [[255, 0, 0, 255], [0, 0, 0, 255]]);
        Ok(())
    }

    #[test]
    fn errors_have_their_line_and_no_expression_exhausts_the_stack() {
        let main = |body: &str| {
            wgsl(&format!("var<private> x: f32;\n@compute @workgroup_size(1) fn main() {{\n{body}\n}}"))
        };
        let sum = |terms| format!("x = x{};", " + x".repeat(terms));
        assert_eq!(main(&sum(3_900)).prepare().err().map(|error| error.to_string()), None);
        for (builder, phrases) in [
            (main("x = y;"), ["a.wgsl:3", "`y`"]),
            (main("x = 1u;"), ["a.wgsl:3", "u32"]),
            (main("return 1;"), ["a.wgsl:3", "return"]),
            (main(&sum(4_100)), ["a.wgsl:3", "operators"]),
            (main(&format!("x = {}x{};", "(".repeat(3_000), ")".repeat(3_000))), ["a.wgsl", "error"]),
            (wgsl("\nimport shared::noise;"), ["a.wgsl:2", "plain WGSL"]),
            (wgsl(SHADER), ["scale", "sample"]),
            (wgsl(SHADER).entry("scale"), ["a.wgsl", "no default"]),
            (wgsl(SHADER).entry("sample").define("FAST", 1), ["FAST", "no macros"]),
        ] {
            let refusal = builder.prepare().err().unwrap().to_string();
            assert!(phrases.iter().all(|phrase| refusal.contains(phrase)), "no {phrases:?} in: {refusal}");
        }
    }
}
