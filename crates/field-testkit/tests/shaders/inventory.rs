//! Finds every shader of ours, and compiles those that ship as GLSL.

use std::fs;
use std::path::{Path, PathBuf};

use field_guard::Guard;
use field_inspect::{Method, Overview, Selection, Sources};
use field_neighbours::Neighbours;
use field_pool::Pool;
use field_probe::Probe;
use field_scene::Scene;
use field_slot::{Compiler, Modules, Shader, Source};
use field_stats::Stats;

/// The macros with which the benchmarks choose other code than the default.
const BENCH_VARIANTS: [(&str, &[&str]); 6] = [
    ("many_calls.comp", &["PROBE"]),
    ("summarise.comp", &["PROBE"]),
    ("spring.comp", &["PROBE"]),
    ("spring.comp", &["CHANNELS"]),
    ("spring.comp", &["CHANNELS", "HARD"]),
    ("spring.comp", &["CHANNELS", "SCATTERED"]),
];
/// What the examples draw with when their vertex shader has no fragment shader of the same name.
const EXAMPLES_FRAGMENT: &str = "shaders/scenes/orbits/streaks.frag";
const SLOT_CONSTANT_ID: u32 = 900;

/// The SPIR-V of one pipeline: a compute stage, or a vertex and a fragment stage.
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) stages: Vec<Vec<u32>>,
    /// It has none if it ships as SPIR-V, and so is never guarded.
    modules: Option<Modules>,
}

/// Those that a user runs, under the default guard and under one with every check.
pub(crate) fn guarded_programs() -> Vec<Program> {
    let instruments: Vec<u32> =
        field_core::instrument_constant_ids().take(8).chain([SLOT_CONSTANT_ID]).collect();
    let mut guarded = Vec::new();
    for (name, modules) in all_programs().into_iter().filter_map(|it| Some((it.name, it.modules?))) {
        let stages: Vec<_> = modules.prepared().stages().iter().map(|stage| stage.module()).collect();
        for guard in [Guard::builder(), Guard::builder().origins(true).races(true)] {
            let name = format!("{name} under {guard:?}");
            let stages =
                guard.preview(&stages, &instruments).unwrap_or_else(|error| panic!("{name}: {error}"));
            guarded.push(Program { name, stages, modules: None });
        }
    }
    guarded
}

/// The same with every line inspected, and an invocation followed.
pub(crate) fn inspected_programs(method: Method) -> Vec<Program> {
    let inspect = |(name, modules): (String, Modules)| {
        let name = format!("{name} inspected in {method:?}");
        let sources = Sources { texts: modules.texts(), words: modules.words_of_slots() };
        let stages = Overview::new(modules.prepared().stages().iter().map(|stage| stage.module()), &sources)
            .and_then(|overview| overview.preview(&Selection::everything().following(true), method))
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        Program { name, stages, modules: None }
    };
    all_programs().into_iter().filter_map(|it| Some((it.name, it.modules?))).map(inspect).collect()
}

pub(crate) fn all_programs() -> Vec<Program> {
    let scenes = entries(&root().join("shaders/scenes")).into_iter().flat_map(|folder| scene(&folder));
    let groups = [precompiled(), scenes.collect(), examples_and_benches(), instruments(), stacksl_library()];
    assert!(groups.iter().all(|group| !group.is_empty()), "some shaders have moved");
    groups.into_iter().flatten().collect()
}

fn precompiled() -> Vec<Program> {
    let words = |path: &Path| ash::util::read_spv(&mut fs::File::open(path).unwrap()).unwrap();
    let folders = entries(&root().join("crates")).into_iter().map(|folder| folder.join("generated"));
    let files = folders.filter(|folder| folder.is_dir()).flat_map(|folder| entries(&folder));
    let program = |path: PathBuf| {
        let stages = match path.to_str()?.strip_suffix(".spv")?.rsplit_once('.')? {
            (stem, "vert") => vec![words(&path), words(format!("{stem}.frag.spv").as_ref())],
            (stem, "frag") => {
                assert!(Path::new(&format!("{stem}.vert.spv")).exists(), "{stem} has no vertex shader");
                return None;
            }
            _ => vec![words(&path)],
        };
        Some(Program { name: shown(&path), stages, modules: None })
    };
    files.filter_map(program).collect()
}

fn scene(folder: &Path) -> Vec<Program> {
    let scene = Scene::load(folder).unwrap();
    let program = |(name, modules): (&str, &Modules)| {
        program_of(name.replace(&format!("{}/", root().display()), ""), modules.clone())
    };
    scene.outline().modules().map(program).collect()
}

fn examples_and_benches() -> Vec<Program> {
    let mut programs = Vec::new();
    for path in
        ["examples", "benches"].iter().flat_map(|folder| entries(&root().join("shaders").join(folder)))
    {
        let shader = match path.extension().and_then(|extension| extension.to_str()) {
            Some("comp") => Shader::compute(Source::file(&path)),
            Some("vert") => {
                let own = Some(path.with_extension("frag")).filter(|own| own.exists());
                Shader::graphics(
                    Source::file(&path),
                    Source::file(own.unwrap_or(root().join(EXAMPLES_FRAGMENT))),
                )
            }
            _ => continue,
        };
        programs.push(compile(shown(&path), shader.compiler(with_default_instruments())));
    }
    for (file, macros) in BENCH_VARIANTS {
        let path = root().join("shaders/benches").join(file);
        let compiler =
            macros.iter().fold(with_default_instruments(), |compiler, &name| compiler.define(name, 4));
        let name = format!("{} with {}", shown(&path), macros.join(" and "));
        programs.push(compile(name, Shader::compute(Source::file(&path)).compiler(compiler)));
    }
    programs
}

/// The instruments' GLSL differs by stage, so it is compiled in each.
fn instruments() -> Vec<Program> {
    let source = |declarations: &str, body: &str| {
        let calls = include_str!("instruments.glsl");
        Source::text("user", format!("#version 450\n{declarations}\n{calls}\nvoid main() {{ {body} }}"))
    };
    let compute = source(
        "layout(local_size_x = 64) in; layout(binding = 0) buffer Results { vec4 results[]; };",
        "results[fieldIndex()] = useInstruments(fieldIndex());",
    );
    let vertex = source("", "gl_Position = useInstruments(gl_VertexIndex);");
    let fragment =
        source("layout(location = 0) out vec4 colour;", "colour = useInstruments(uint(gl_FragCoord.x));");
    [("a pass", Shader::compute(compute)), ("a draw", Shader::graphics(vertex, fragment))]
        .map(|(user, shader)| {
            compile(format!("the instruments in {user}"), shader.compiler(with_default_instruments()))
        })
        .into()
}

/// A shader that calls each function that StackSL's words are made of.
fn stacksl_library() -> Vec<Program> {
    let read =
        |name| fs::read_to_string(root().join(format!("crates/stacksl/generated/{name}.glsl"))).unwrap();
    let library = ["math", "random", "noise"].map(read).concat();
    let call = |line: &str| {
        let (result, rest) = line.split_once(" stacksl_").filter(|(result, _)| !result.contains(' '))?;
        let (name, rest) = rest.split_once('(')?;
        let parameters = rest.split_once(')')?.0.split(", ").enumerate();
        let arguments: Vec<_> = parameters
            .map(|(n, parameter)| format!("{}(values[i + {n}u])", parameter.split(' ').next().unwrap()))
            .collect();
        let widening = if result.contains("vec") { ".xyxy" } else { "" };
        Some(format!("values[i++] = vec4(stacksl_{name}({}){widening});\n", arguments.join(", ")))
    };
    let calls: String = library.lines().filter_map(call).collect();
    assert!(calls.contains("stacksl_noise3("), "the library's functions were not recognised");
    let text = format!(
        "#version 450\n#extension GL_EXT_control_flow_attributes : enable\nlayout(local_size_x = 64) in;\n\
         layout(binding = 0) buffer Values {{ vec4 values[]; }};\n\
         {library}\nvoid main() {{ uint i = gl_GlobalInvocationID.x;\n{calls}}}"
    );
    vec![compile("StackSL's library".into(), Shader::compute(Source::text("library.comp", text)))]
}

pub(crate) fn with_default_instruments() -> Compiler {
    let id = |instrument| field_core::instrument_constant_ids().nth(instrument).unwrap();
    Compiler::new()
        .property("fieldStats", Stats::glsl_for("fieldStats", id(0)).unwrap())
        .property("fieldProbe", Probe::glsl_for("fieldProbe", id(1)).unwrap())
        .property("fieldPool", Pool::glsl_for("fieldPool", id(2)).unwrap())
        .property("near", Neighbours::glsl_for("near", id(3)).unwrap())
}

fn compile(name: String, shader: Shader) -> Program {
    let modules = shader.check().unwrap_or_else(|error| panic!("{name}: {error}"));
    program_of(name, modules)
}

fn program_of(name: String, modules: Modules) -> Program {
    Program {
        name,
        stages: modules.stages().map(|(_, words)| words.to_vec()).collect(),
        modules: Some(modules),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn shown(path: &Path) -> String {
    path.strip_prefix(root()).unwrap().display().to_string()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
