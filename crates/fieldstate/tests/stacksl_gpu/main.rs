//! The GLSL that StackSL writes, run on a device and compared with StackSL's CPU evaluator.

mod magnitudes;
mod random_programs;
mod shaders;
mod words;

use field_frame::Threads;
use field_testkit::{TestGpu, kernel};
use stacksl::{Externals, Program};

type Vec4 = [f32; 4];

#[derive(Clone, Copy, Debug)]
enum Numbers {
    InCode,
    Knobs,
}

/// Macros and a variable with everyday names, which the generated code must not notice.
const USER_NAMES: &str = "
    #define a ?\n#define b ?\n#define c ?\n#define h ?\n#define i ?\n#define p ?\n#define t ?\n#define v ?
    #define cell ?\n#define gain ?\n#define key ?\n#define octaves ?\n#define sum ?\n#define noise ?
    uint step;
";

#[track_caller]
fn compile(text: &str) -> Program {
    Program::compile(text, &Externals::none()).unwrap_or_else(|report| panic!("{text}\n{report}"))
}

/// For each function that `glsl` defines under these names, its result for each input.
fn run_glsl(
    gpu: &mut TestGpu,
    glsl: &str,
    names: &[String],
    knobs: &[Vec4],
    inputs: &[Vec4],
) -> Vec<Vec<Vec4>> {
    let count = inputs.len();
    let store = |(n, name)| format!("results.at[{n} * {count} + id] = {name}(inputs.at[id]);\n");
    let stores: String = names.iter().enumerate().map(store).collect();
    let source = format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Inputs {{ vec4 at[]; }} inputs;
        layout(binding = 1) readonly buffer Knobs {{ vec4 at[]; }} knobs;
        layout(binding = 2) writeonly buffer Results {{ vec4 at[]; }} results;
        {glsl}
        void main() {{ uint id = gl_GlobalInvocationID.x; if (id >= {count}) return; {stores} }}"
    );
    let mut kernel = kernel(&source).build(gpu).unwrap_or_else(|error| panic!("{error}"));
    let inputs = gpu.buffer("inputs").hosted(inputs).unwrap();
    let knobs = gpu.buffer("knobs").hosted(&[knobs, &[[0.0; 4]]].concat()).unwrap();
    let results = gpu.buffer("results").zero_init::<Vec4>(names.len() * count).unwrap();
    kernel.bind("inputs", &inputs).unwrap().bind("knobs", &knobs).unwrap().bind("results", &results).unwrap();
    // SAFETY: the shader returns past `count`, and the buffers are sized by it and by the knob tables.
    unsafe { gpu.run(&mut kernel, Threads(count as u32), 1) }.unwrap();
    results.read(gpu, ..).unwrap().chunks(count).map(<[Vec4]>::to_vec).collect()
}

/// For each program, its result for each input. Many slots share each shader.
fn run(gpu: &mut TestGpu, texts: &[String], numbers: Numbers, inputs: &[Vec4]) -> Vec<Vec<Vec4>> {
    let mut results = Vec::new();
    for batch in texts.chunks(24) {
        let names: Vec<String> = (0..batch.len()).map(|n| format!("slot{n}")).collect();
        let (mut source, mut knobs) = (USER_NAMES.to_owned(), Vec::new());
        for (text, name) in batch.iter().zip(&names) {
            let read = |index| format!("knobs.at[{}]", knobs.len() + index);
            let glsl = match numbers {
                Numbers::InCode => compile(text).to_glsl(name).unwrap(),
                Numbers::Knobs => compile(text).to_glsl_with_knobs(name, 64, read).unwrap(),
            };
            source += glsl.text();
            knobs.extend(glsl.knob_table());
        }
        results.extend(run_glsl(gpu, &source, &names, &knobs, inputs));
    }
    results
}

/// Seeded points with each lane in ±3.
fn points(count: usize) -> Vec<Vec4> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..count).map(|_| [(); 4].map(|()| rng.f32() * 6.0 - 3.0)).collect()
}

/// Each word's name, and how many operands it takes when bare, from the reference.
fn vocabulary() -> Vec<(String, usize)> {
    let entry = |row: &str| {
        let mut cells = row.strip_prefix("| `")?.split(" | ");
        let name = cells.next()?.split('`').next()?;
        let operands = cells.next()?.split('`').nth(1).unwrap_or_default();
        Some((name.to_owned(), operands.split_whitespace().count()))
    };
    let words: Vec<_> = stacksl::word_reference().lines().filter_map(entry).collect();
    assert!(words.len() > 110);
    words
}

/// The error allowed in one word, as a share of 1 + |result|. Vulkan asks only 2^-11 of `sin` and `cos`, and
/// about as much of their inverses. The rest magnify the rounding of a coordinate, which depends on whether
/// the driver fuses multiplies with adds.
fn tolerance(word: &str) -> f32 {
    let coarse = "sin cos tan asin acos atan atan2 tanh polar cart rotate randn rand-dir \
        fbmd3 curl3 warp3 fbm3.4 fbm4.4";
    if coarse.split(' ').any(|name| word == name || word.split('.').next() == Some(name)) {
        1e-3
    } else {
        2e-5
    }
}
