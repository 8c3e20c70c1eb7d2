use egui::text::CharIndex;
use egui::{Context, Galley, RawInput, TextBuffer};
use field_diagnostic::Diagnostic;
use field_inspect::Selection;
use field_slot::Language;

use super::indenting::Indenting;
use super::layout::{CodeLayout, ROW, Room};
use super::notes::{Findings, Mark, Notes};
use super::status::{Circumstances, describe};
use super::*;
use crate::inspecting::tests::{Rig, SHADER};

fn lay_out(context: &Context, layout: &mut CodeLayout, text: &str, rooms: &[Room]) -> Arc<Galley> {
    let mut galley = None;
    let mut output = context.run_ui(RawInput::default(), |ui| {
        galley = Some(layout.galley(ui, (text, Language::Glsl), 200.0, rooms));
    });
    output.textures_delta.clear();
    galley.unwrap()
}

fn context() -> Context {
    let context = Context::default();
    theme::apply(&context);
    context
}

#[test]
fn a_line_is_as_high_as_its_wrapped_code_or_its_figures_and_every_letter_has_a_place() {
    let text = "a;\n\n/* é\n*/ float wrapped = 1.0 + 2.0 + 3.0 + 4.0;\n";
    let (mut layout, rooms) = (CodeLayout::default(), [Room { beside: 3, below: 1 }]);
    let galley = lay_out(&context(), &mut layout, text, &rooms);
    let spans = Vec::from_iter(layout.spans.iter().map(|span| [span.min / ROW, span.max / ROW]));
    assert_eq!(spans, [[0.0, 3.0], [4.0, 5.0], [5.0, 6.0], [6.0, 8.0], [8.0, 9.0]]);
    assert_eq!(galley.end().index, CharIndex(text.chars().count()));
    assert_eq!(galley.cursor_from_pos(egui::vec2(0.0, 5.5 * ROW)).index, CharIndex(4));
}

#[test]
fn a_keystroke_in_a_long_file_lays_out_one_line() {
    let text = String::from_iter((0..2000).map(|line| format!("x = {line};\n")));
    let (context, mut layout) = (context(), CodeLayout::default());
    let before = lay_out(&context, &mut layout, &text, &[]);
    assert!(Arc::ptr_eq(&before, &lay_out(&context, &mut layout, &text, &[])));
    let after = lay_out(&context, &mut layout, &text.replace("x = 1000;", "x = 1000.;"), &[]);
    let is_new = |row: &usize| !Arc::ptr_eq(&before.rows[*row].row, &after.rows[*row].row);
    assert_eq!(Vec::from_iter((0..2001).filter(is_new)), [1000]);
}

#[test]
fn figures_and_marks_follow_their_lines_and_an_edited_line_keeps_only_its_room() {
    let inspection = Some(Rig::new(SHADER, Selection::nothing()).step());
    let mark = Mark::of_diagnostic(&Diagnostic::error("no").on_line(5), Some(SHADER.into())).unwrap();
    let (findings, mut notes) =
        (Findings { file: "a.comp".into(), inspection, marks: vec![mark] }, Notes::default());
    notes.update(&findings, &format!("// new\n{}", SHADER.replace("uint i =", "uint i  =")));
    assert!(notes.figures(4).is_none() && notes.rooms[4].beside == 1);
    assert_eq!((notes.figures(5).unwrap().1.values[0].nan_count, notes.marks(5).count()), (3, 1));
    assert_eq!((notes.figures(7).unwrap().1.runs, notes.index_of(7)), (0, 7));
}

#[test]
fn the_status_names_the_step_or_says_how_to_get_figures() {
    let mut rig = Rig::new(SHADER, Selection::nothing());
    let paused = Circumstances { is_paused: true, ..Circumstances::default() };
    assert!(describe(&rig.inspecting, None, Some(SHADER), paused).1.contains("Press Step"));
    let inspection = [(); 3].map(|()| rig.step())[2].clone();
    let said = |figures, compiled, now| describe(&rig.inspecting, figures, Some(compiled), now).1;
    assert_eq!(said(inspection.file("a.comp"), SHADER, paused), "Figures of step 2");
    assert_eq!(
        said(inspection.file("a.comp"), "edited", paused),
        "Figures of step 2. Press Step for new ones"
    );
    assert!(said(None, SHADER, Circumstances::default()).contains("Reset runs a setup pass"));
}

#[test]
fn a_new_line_keeps_the_indent_and_a_read_only_text_stays() {
    let mut text = "é\n  \tx;".to_owned();
    assert_eq!(Indenting { text: &mut text, is_editable: true }.insert_text("\n", CharIndex(7)), 4);
    Indenting { text: &mut text, is_editable: false }.replace_with("gone");
    assert_eq!(text, "é\n  \tx;\n  \t");
}
