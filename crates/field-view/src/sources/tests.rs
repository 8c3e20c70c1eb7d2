use std::fs;
use std::path::PathBuf;

use field_frame::Kernel;
use field_slot::{Compiler, Source};
use field_testkit::TestGpu;
use tempfile::TempDir;

use super::*;

const SHADER: &str = "#version 450\n#include \"gain.glsl\"\nlayout(local_size_x = 1) in;\n{{ stack.auto.f }}\n\
                      void main() { float x = GAIN * f(vec4(0)).x; }\n";
const GAIN: &str = "const float GAIN = 1.0;\n";
const TYPED: &str = "const float GAIN = 2.0;\n";
const SAVED: &str = "const float GAIN = 3.0;\n";

/// Two passes of one shader, with an include and a slot. Neither watches its files.
struct Passes {
    sources: Sources,
    drafts: Drafts,
    include: PathBuf,
    kernels: [Kernel; 2],
    _folder: TempDir,
    _gpu: TestGpu,
}

impl Passes {
    fn new(is_in_memory: bool) -> Self {
        let (gpu, folder, texts) =
            (TestGpu::new(), tempfile::tempdir().unwrap(), field_slot::Unsaved::default());
        let (shader, include) = (folder.path().join("sim.comp"), folder.path().join("gain.glsl"));
        fs::write(&shader, SHADER).unwrap();
        fs::write(&include, GAIN.replace('\n', "\r\n")).unwrap();
        let source = match is_in_memory {
            true => Source::text("sim.comp", SHADER.replace("#include \"gain.glsl\"\n", GAIN)),
            false => Source::file(&shader),
        };
        let builder = || Kernel::glsl(source.clone()).compiler(Compiler::new().unsaved(&texts));
        let kernels = [0, 1].map(|_| builder().build(&gpu).unwrap());
        let drafts = Drafts::new(kernels.iter().map(|each| each.editor().unwrap().clone()).collect());
        let mut passes =
            Self { sources: Sources::default(), drafts, include, kernels, _folder: folder, _gpu: gpu };
        passes.sources.renew(Some(texts));
        passes.settle();
        passes
    }

    fn settle(&mut self) {
        self.drafts.editors().iter().for_each(|editor| _ = editor.wait());
        self.drafts.refresh();
        self.sources.refresh(&self.drafts);
    }

    fn type_into(&mut self, shader: usize, text: &str) {
        self.sources.shaders[shader].text = text.into();
        self.sources.shaders[shader].bind();
        self.settle();
    }

    fn both_run(&self, part: &str) -> bool {
        let has_it =
            |kernel: &Kernel| kernel.editor().unwrap().modules().texts().values().any(|it| it.contains(part));
        self.kernels.iter().all(has_it)
    }

    fn unsaved(&self) -> Vec<(String, bool)> {
        self.sources.unsaved().map(|it| (it.text, it.was_replaced)).collect()
    }
}

#[test]
fn a_shared_file_is_listed_once_and_each_slot_on_its_own() {
    let passes = Passes::new(false);
    let titles = Vec::from_iter(passes.sources.files.iter().map(|file| &*file.title));
    assert_eq!(titles, ["sim.comp", "gain.glsl", "slot f", "slot f (2)"]);
}

#[test]
fn an_edit_runs_everywhere_and_reaches_the_file_only_when_saved() {
    let mut passes = Passes::new(false);
    passes.type_into(1, TYPED);
    assert!(passes.both_run("2.0") && fs::read_to_string(&passes.include).unwrap().contains("1.0"));
    passes.type_into(1, "oops");
    assert!(passes.both_run("2.0") && passes.drafts.editors()[1].report().has_errors());
    assert_eq!(passes.unsaved(), [("oops".into(), false)]);

    passes.type_into(1, TYPED);
    passes.sources.save_all();
    assert_eq!(fs::read_to_string(&passes.include).unwrap(), TYPED.replace('\n', "\r\n"));
    assert_eq!(passes.unsaved(), []);
}

#[test]
fn a_save_from_outside_wins_and_what_was_typed_is_kept() {
    let mut passes = Passes::new(false);
    passes.type_into(1, TYPED);
    fs::write(&passes.include, SAVED).unwrap();
    passes.sources.save_all();
    passes.settle();
    assert_eq!(fs::read_to_string(&passes.include).unwrap(), SAVED);
    assert!(passes.both_run("3.0"));
    assert_eq!(passes.unsaved(), [(TYPED.into(), true)]);

    passes.sources.shaders[1].restore();
    passes.settle();
    assert!(passes.both_run("2.0"));
    assert_eq!(passes.unsaved(), [(TYPED.into(), false)]);
}

#[test]
fn the_text_of_an_include_outlasts_its_removal() {
    let mut passes = Passes::new(false);
    passes.type_into(1, TYPED);
    passes.type_into(0, &SHADER.replace("#include \"gain.glsl\"\n", SAVED));
    assert!(passes.sources.files.iter().all(|file| file.title != "gain.glsl"));
    assert!(passes.unsaved().contains(&(TYPED.into(), false)));
    passes.type_into(0, SHADER);
    assert!(passes.both_run("2.0"));
}

#[test]
fn a_shader_in_memory_is_edited_by_name_and_cannot_be_saved() {
    let mut passes = Passes::new(true);
    let text = passes.sources.shaders[0].text.replace("1.0", "2.0");
    passes.type_into(0, &text);
    passes.sources.save_all();
    assert!(passes.both_run("2.0"));
    assert!(passes.sources.shaders[0].save_failure.as_ref().unwrap().contains("no file"));
    let printed = passes.sources.unsaved().next().unwrap().to_string();
    assert!(printed.starts_with("sim.comp was edited and not saved") && printed.contains(&text), "{printed}");
}
