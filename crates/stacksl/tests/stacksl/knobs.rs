use stacksl::Glsl;

use crate::{VFIELD, compile};

fn lower(text: &str, capacity: usize) -> Glsl {
    compile(text).to_glsl_with_knobs("force", capacity, |i| format!("table[{i}]")).unwrap()
}

#[test]
fn editing_any_knob_changes_its_lane_and_nothing_else() {
    let before = lower(VFIELD, 64);
    assert_eq!(before.knobs().len(), 14);
    for knob in before.knobs() {
        assert_eq!(VFIELD[knob.span().range()].parse(), Ok(knob.value()));
        for value in [0.0, 1.0, 7.0, -123.456e7] {
            let mut text = VFIELD.to_owned();
            text.replace_range(knob.span().range(), &format!("{value:?}"));
            let after = lower(&text, 64);
            let mut table = before.knob_table().to_vec();
            table[knob.index()][knob.lane()] = value;
            assert_eq!((after.text(), after.knob_table()), (before.text(), &table[..]));
        }
    }
}

#[test]
fn equal_numbers_stay_apart() {
    assert_eq!(lower("input 2 * input 2 * +", 64).text(), lower("input 2 * input 3 * +", 64).text());
}

#[test]
fn comments_spacing_and_names_do_not_reach_the_text() {
    assert_eq!(lower(": f >m <m 2 * ; f", 64).text(), lower("# twice\n k\n: k >v\t<v 3 * ;", 64).text());
}

#[test]
fn scalars_share_a_vec4_and_a_vector_is_one_load() {
    let glsl = lower("1 + [8,9] * 2 + 3 + [4] + 5 +", 64);
    assert_eq!(glsl.knob_table(), [[1.0, 2.0, 3.0, 4.0], [8.0, 9.0, 0.0, 1.0], [5.0, 0.0, 0.0, 0.0]]);
    assert_eq!(glsl.text().matches("table[").count(), 3);
}

#[test]
fn a_number_in_a_definition_is_one_knob_however_often_it_is_called() {
    let glsl = lower("3 + half half : half 0.5 * ; 9 drop", 64);
    assert_eq!(glsl.knobs().iter().map(|knob| knob.value()).collect::<Vec<_>>(), [3.0, 0.5]);
}

#[test]
fn an_octave_count_shapes_the_code_and_is_no_knob() {
    let glsl = lower("3 =n 2.1 0.45 fbm4.4 <n *", 64);
    assert_eq!(glsl.knobs().iter().map(|knob| knob.value()).collect::<Vec<_>>(), [2.1, 0.45]);
    assert_eq!(glsl.text(), lower("3 =n 2.5 0.7 fbm4.4 <n *", 64).text());
    assert_ne!(glsl.text(), lower("4 =n 2.1 0.45 fbm4.4 <n *", 64).text());
}

#[test]
fn numbers_that_do_not_fit_are_written_into_the_code() {
    let glsl = lower("1 + [8,9] * 2 + 3 + 4 + 5.5 +", 1);
    assert_eq!(glsl.knob_table(), [[1.0, 2.0, 3.0, 4.0]]);
    assert!(glsl.text().contains("vec4(8.0, 9.0, 0.0, 1.0)") && glsl.text().contains("vec4(5.5)"));
}
