//! `field-spirv` on our shaders, on other tools' output, and on damaged words.

use field_glsl::{Compiler, Source, Stage};
use field_guard::Guard;
use field_inspect::Method;
use field_program::passes::Unfold;
use field_program::{Purpose, Recipe};
use field_slot::{Shader, SlotSource};
use field_spirv::{Helpers, Module, Op, Rewrite, SourceMap};
use field_testkit::{optimise, validate};
use naga::back::spv;

use crate::inventory::{all_programs, guarded_programs, inspected_programs, with_default_instruments};

const WGSL: &str = "
@group(0) @binding(0) var<storage, read_write> cells: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    cells[id.x] = 7u;
}";

fn from_naga(language: spv::SourceLanguage) -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(WGSL).unwrap();
    let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
    let debug_info = spv::DebugInfo { source_code: WGSL, file_name: "fill.wgsl", language };
    let options =
        spv::Options { flags: spv::WriterFlags::DEBUG, debug_info: Some(debug_info), ..Default::default() };
    spv::write_vec(&module, &info, &options, None).unwrap()
}

/// The file and the line of each instruction that does this, without repeats.
fn places(module: &Module, op: Op) -> Vec<String> {
    let map = SourceMap::new(module);
    let indices = (0..module.instructions.len()).filter(|&index| module.instructions[index].is(op));
    let mut places: Vec<_> =
        indices.filter_map(|index| map.place(index)).map(|it| format!("{}:{}", it.file, it.line)).collect();
    places.sort();
    places.dedup();
    places
}

#[test]
fn every_shader_is_valid_and_round_trips_plain_and_optimised() {
    for program in all_programs() {
        for words in program.stages {
            validate(&program.name, &words);
            // Inlining the larger ones takes spirv-opt many seconds.
            let passes: &[&str] =
                if words.len() < 5000 { &["-O"] } else { &["--ssa-rewrite", "--compact-ids"] };
            let optimised = optimise(&words, &[passes, &["--scalar-block-layout"]].concat());
            for words in [words, optimised] {
                assert!(Module::new(&words).unwrap().words() == words, "{}", program.name);
            }
        }
    }
}

#[test]
fn every_shader_is_valid_when_guarded() {
    for program in guarded_programs() {
        program.stages.iter().for_each(|words| validate(&program.name, words));
    }
    let words = from_naga(spv::SourceLanguage::Unknown);
    let guard = Guard::builder().origins(true).races(true);
    let guarded = guard.preview(&[&Module::new(&words).unwrap()], &[]).unwrap().remove(0);
    assert!(guarded.len() > words.len());
    validate("guarded WGSL", &guarded);
}

#[test]
fn every_shader_is_valid_when_inspected() {
    for program in [Method::Pages, Method::Mixed, Method::Table].into_iter().flat_map(inspected_programs) {
        program.stages.iter().for_each(|words| validate(&program.name, words));
    }
}

#[test]
fn nagas_output_round_trips_has_lines_and_takes_helpers() {
    let words = from_naga(spv::SourceLanguage::WGSL);
    assert!(Module::new(&words).unwrap().words() == words);
    // Debian's spirv-val is older than WGSL's number.
    let mut module = Module::new(&from_naga(spv::SourceLanguage::Unknown)).unwrap();
    assert_eq!(places(&module, Op::Store), ["fill.wgsl:4"]);
    Unfold.rewrite(&mut module, &mut Vec::new()).unwrap();
    validate("unfolded WGSL", &module.words());
    assert_eq!(places(&module, Op::Store), ["fill.wgsl:4"]);
    assert!(module.functions().iter().any(|function| function.name() == "fieldUnfoldedWorkGroupID"));
}

#[test]
fn instructions_lead_to_the_users_lines_through_includes_and_slots() {
    let shader = "#version 450
        {% property \"fieldProbe\" %}
        layout(binding = 0) buffer Cells { vec4 cells[]; };
        #include \"half.glsl\"
        {{ stack.auto.stacked }}
        {{ stack.auto.typed }}
        /* two
           lines */
        void main() {
            cells[0] = halve(stacked(cells[1])) / typed(cells[2]);
            fieldProbe(cells[0]);
        }";
    let compiler = with_default_instruments()
        .include("half.glsl", "// halves\r\nvec4 halve(vec4 v) {\r\n return v / cells[3]; }");
    let shader = Shader::compute(Source::text("sim.comp", shader)).compiler(compiler);
    let shader = shader
        .slot("stacked", "input\n\ninput +")
        .slot("typed", SlotSource::glsl("\nreturn cells[4] / typed_in;"));
    let modules = shader.check().unwrap();
    let stage = &modules.prepared().stages()[0];
    validate("with lines", &stage.module().words());
    assert!(Module::new(&stage.module().words()).unwrap() == *stage.module());
    assert_eq!(places(stage.module(), Op::FDiv), ["half.glsl:3", "sim.comp:10", "slot \"typed\":2"]);
    assert_eq!(places(stage.module(), Op::FAdd), ["slot \"stacked\":3"]);
    assert_eq!(places(stage.module(), Op::AtomicIAdd), [""; 0], "the probe's own code is nobody's line");
    assert_eq!(places(&Module::new(stage.words()).unwrap(), Op::FDiv), [""; 0], "the driver gets no lines");
}

fn compile(declarations: &str) -> Module {
    let text = format!("#version 450\n{declarations}");
    Compiler::new().compile(&Source::text("case.comp", text), Stage::Compute).unwrap().module().clone()
}

#[test]
fn helpers_that_cannot_work_in_another_shader_are_refused() {
    let refusal = |helpers: &str, name| {
        let helpers = Helpers::new(compile(&format!("{helpers}\nvoid main() {{ helper(); }}"))).unwrap();
        let mut host = compile("layout(constant_id = 7) const uint mine = 1u; void main() {}");
        host.splice(&helpers, &[name]).unwrap_err().to_string()
    };
    for (helpers, name, why) in [
        ("void helper() {}", "hepler", "there is no helper `hepler`"),
        ("layout(binding = 0) buffer B { uint n; }; void helper() { n++; }", "helper", "class StorageBuffer"),
        ("uint n = gl_LocalInvocationIndex; void helper() { n++; }", "helper", "must start from a constant"),
        ("layout(constant_id = 7) const uint n = 1u; uint helper() { return n; }", "helper", "constant_id 7"),
    ] {
        assert!(refusal(helpers, name).contains(why), "{}", refusal(helpers, name));
    }
}

#[test]
fn damaged_words_give_a_program_or_an_error() {
    let kernel = compile(
        "layout(local_size_x = 8) in; layout(binding = 0) buffer B { float a[]; };
        layout(push_constant) uniform P { float gains[4]; } pc; uint n = 1u;
        float gain(uint i) { for (; n < i; n++) if (n == 3u) break; return pc.gains[n]; }
        void main() { a[gl_GlobalInvocationID.x] *= gain(gl_WorkGroupID.y + gl_LocalInvocationIndex); }",
    );
    let (mut random, recipe) =
        (fastrand::Rng::with_seed(15), Recipe::new("damaged", Purpose::Own).pass(Unfold));
    let (helpers, mut prepared) = (Helpers::new(kernel.clone()).unwrap(), 0);
    for round in 0..1500 {
        let mut words = if round % 3 == 0 { from_naga(spv::SourceLanguage::WGSL) } else { kernel.words() };
        for _ in 0..random.u32(1..4) {
            let at = random.usize(..words.len());
            words[at] =
                [random.u32(..100), words[at] ^ (1 << random.u32(..32)), words[random.usize(..words.len())]]
                    [round % 3];
        }
        let Ok(mut module) = Module::new(&words) else { continue };
        assert!(module.words() == words);
        prepared += usize::from(recipe.prepare(vec![module.clone()]).is_ok());
        let _ = Helpers::new(module.clone())
            .and_then(|damaged| kernel.clone().splice(&damaged, &["gain", "main"]));
        let _ = Guard::builder().origins(true).races(true).preview(&[&module], &[]);
        let _ = module.link(&helpers, &module.functions());
    }
    assert!(prepared > 100, "only {prepared} got as far as the passes");
}
