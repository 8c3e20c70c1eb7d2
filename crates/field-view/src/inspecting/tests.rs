use field_frame::{Kernel, Threads};
use field_guard::Guard;
use field_inspect::{CapturePicture, Number, Spot};
use field_slot::{Compiler, Source, Unsaved};
use field_testkit::{TestGpu, wait_until};

use super::*;

pub(crate) const SHADER: &str = "#version 450
layout(local_size_x = 64) in;
void main() {
    uint i = gl_GlobalInvocationID.x;
    float root = sqrt(float(i) - 3.0);
    if (i > 1000u) {
        root = 0.0;
    }
}
";

/// One kernel in the file `a.comp`, inspected as a window does it.
pub(crate) struct Rig {
    pub(crate) inspecting: Inspecting,
    inspector: Inspector,
    texts: Unsaved,
    kernel: Kernel,
    gpu: TestGpu,
}

impl Rig {
    pub(crate) fn new(shader: &str, own: Selection) -> Self {
        let (gpu, texts, mut inspecting) = (TestGpu::new(), Unsaved::default(), Inspecting::default());
        let (inspector, guard) = (Inspector::of(&*gpu, own), Guard::new(&*gpu));
        let kernel = Kernel::glsl(Source::text("a.comp", shader)).compiler(Compiler::new().unsaved(&texts));
        let kernel = kernel.inspect(&inspector).guard(&guard).build(&gpu).unwrap();
        inspecting.renew(Some(inspector.clone()));
        inspecting.looked_at = Some("a.comp".into());
        Self { inspecting, inspector, texts, kernel, gpu }
    }

    fn select(&mut self) -> bool {
        self.inspecting.select(&[self.kernel.editor().unwrap().clone()])
    }

    /// Runs a step, and waits for its figures.
    pub(crate) fn step(&mut self) -> Arc<Inspection> {
        self.select();
        self.kernel.follow_selection();
        self.kernel.editor().unwrap().wait().unwrap();
        let (step, mut frame) = (self.gpu.steps(), self.gpu.frame().unwrap());
        frame.dispatch_guarded(&mut self.kernel, Threads(64)).unwrap();
        frame.end_step().unwrap();
        self.inspecting.ask(frame.recorder(), true).unwrap();
        frame.submit().unwrap();
        self.gpu.wait().unwrap();
        wait_until("its figures come", || {
            self.inspecting.update(false);
            let moment = self.inspecting.inspection().and_then(|it| it.file("a.comp")?.moment);
            moment.is_some_and(|moment| moment.step() == step)
        });
        self.inspecting.inspection().unwrap().clone()
    }

    fn edit(&mut self, text: &str) {
        self.texts.set("a.comp", text);
        self.kernel.editor().unwrap().reload();
    }

    fn pick(&mut self, line: u32) -> Picked {
        let inspection = self.step();
        Picked::new(&inspection.files[0], inspection.line("a.comp", line).unwrap(), 0)
    }
}

#[test]
fn only_what_is_looked_at_or_pinned_joins_the_programs_own_lines() {
    let own = Selection::nothing().line(Spot::new("a.comp", 4));
    let mut rig = Rig::new(SHADER, own.clone());
    let root = rig.pick(5);
    rig.inspecting.toggle_pin(root);
    assert!(!rig.select(), "a pin in the file on show needs no new pipeline");

    rig.inspecting.looked_at = None;
    assert_eq!(Vec::from_iter(rig.step().files[0].lines.iter().map(|it| it.line)), [4, 5]);
    assert_eq!(rig.inspecting.pins[0].history.newest().unwrap().step(), 1);
    rig.inspecting.is_on = false;
    assert!(rig.select() && rig.inspector.selection() == own);
    rig.inspecting.is_on = true;
    assert!(rig.select() && rig.inspector.selection() != own);
    rig.inspecting.renew(None);
    assert_eq!(rig.inspector.selection(), own);
}

#[test]
fn a_file_that_the_program_inspects_needs_no_new_pipeline() {
    for own in [Selection::everything(), Selection::nothing().file("a.comp").following(true)] {
        assert!(!Rig::new(SHADER, own).select());
    }
}

#[test]
fn a_pin_and_the_picture_follow_their_line_through_edits() {
    let mut rig = Rig::new(SHADER, Selection::nothing());
    let root = rig.pick(5);
    rig.inspecting.toggle_pin(root.clone());
    rig.inspecting.show_as_picture(root);
    rig.edit(&SHADER.replace("void main", "\n\nvoid main").replace("3.0", "7.0"));
    rig.step();
    let pin = &rig.inspecting.pins[0];
    assert_eq!(
        (pin.value.line, pin.history.newest().unwrap().alerts()),
        (Some(7), &["7 NaN".to_owned()][..])
    );
    assert_eq!(rig.inspecting.picture().unwrap().capture().unwrap().value(11), Some(vec![2.0]));

    rig.edit(&SHADER.replace("root", "other"));
    rig.step();
    assert!(rig.inspecting.pins[0].is_gone && rig.inspecting.picture().unwrap().capture().is_none());
}

#[test]
fn a_click_in_the_picture_follows_its_invocation_with_no_new_pipeline() {
    let mut rig = Rig::new(SHADER, Selection::nothing());
    let root = rig.pick(5);
    rig.inspecting.show_as_picture(root);
    rig.step();
    let arrival = rig.inspecting.picture().unwrap().clone();
    let thumbnail = arrival.thumbnail.as_ref().unwrap();
    assert_eq!(thumbnail.pixels[0], CapturePicture::NAN);
    // The 64 values are 8 by 8.
    let element = thumbnail.element_at([3.5 / 8.0, 2.5 / 8.0]);
    rig.inspecting.follow(arrival.capture().unwrap().invocation(element));
    assert!(!rig.select());
    let values = Vec::from_iter(rig.step().trail.as_ref().unwrap().values.iter().map(|it| it.value[0]));
    assert_eq!(values, [Number::Whole(19), Number::Real(4.0)]);
}

#[test]
fn the_programs_own_invocation_stays_followed() {
    let mut rig = Rig::new(SHADER, Selection::everything().following(true));
    rig.inspecting.renew(None);
    rig.inspector.follow(Some(5));
    rig.inspecting.renew(Some(rig.inspector.clone()));
    rig.inspecting.follow(Some(6));
    assert_eq!(rig.inspector.followed(), Some(5));
}

#[test]
fn one_nan_is_seen_and_can_be_clicked_in_a_picture_that_is_scaled_down() {
    let mut rig = Rig::new(SHADER, Selection::nothing());
    let root = rig.pick(5);
    rig.inspecting.show_as_picture(root);
    let mut picture = rig.step().captures[0].picture(None);
    (picture.size, picture.pixels) = ([3000, 700], vec![[1; 4]; 3000 * 700]);
    let element = 3000 * 333 + 1777;
    picture.pixels[element] = CapturePicture::NAN;
    let thumbnail = Thumbnail::new(&picture);
    assert_eq!(thumbnail.pixels.iter().filter(|&&it| it == CapturePicture::NAN).count(), 1);
    assert_eq!(thumbnail.element_at(thumbnail.place_of(element)), element);
}

#[test]
fn a_file_past_the_limit_is_refused_with_the_reason_until_an_edit_shortens_it() {
    let lines = "    v = v.yzwx;\n".repeat(Inspector::MAX_NUMBERS / 4 + 1);
    let shader = SHADER.replace("    if (", &format!("    vec4 v = vec4(i);\n{lines}    if ("));
    let mut rig = Rig::new(&shader, Selection::nothing());
    assert!(!rig.select() && rig.inspector.selection().is_empty());
    assert!(rig.inspecting.refusal.as_ref().unwrap().contains("the limit is"));
    rig.edit(SHADER);
    rig.inspecting.update(true);
    rig.kernel.editor().unwrap().wait().unwrap();
    assert!(rig.step().files[0].is_whole);
    assert_eq!(rig.inspecting.refusal, None);
}
