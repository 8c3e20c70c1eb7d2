//! Text, marks and definitions.

use stacksl::Severity;

use crate::{INPUT, assert_error, eval, messages, report};

#[test]
fn numbers_take_every_usual_form() {
    for (text, value) in
        [("2", 2.0), ("-0.5", -0.5), (".5", 0.5), ("-.5", -0.5), ("1e-3", 1e-3), ("+2.E2", 200.0)]
    {
        assert_eq!(eval(text), [value; 4], "{text}");
    }
    assert_error("1e39", "1e39", "too large");
    for text in ["inf", "nan", "1.2.3", "0x10", "1e", "1,5"] {
        assert_error(text, text, "unknown word");
    }
}

#[test]
fn one_rule_widens_vectors_and_swizzles() {
    for (texts, value) in [
        (["[2]", "y", ".g"], [2.0; 4]),
        (["[4,3]", "wz", ".AB"], [4.0, 3.0, 0.0, 1.0]),
        (["[ 3 , 3,\n2 ]", "zzy", ".bzg"], [3.0, 3.0, 2.0, 1.0]),
        (["[4 3 2 ( x ) 1]", "wzyx", ".abgr"], [4.0, 3.0, 2.0, 1.0]),
    ] {
        for text in texts {
            assert_eq!(eval(text), value, "{text}");
        }
    }
    assert_error("xyzwx", "xyzwx", "unknown word");
}

#[test]
fn a_bad_vector_is_one_error() {
    assert_error("[1,2,3,4,5] *", "[1,2,3,4,5]", "one to four parts, not 5");
    assert_error("[] *", "]", "missing");
    assert_error("[1,,2] *", ",", "missing");
    assert_error("[1,pi] *", "pi", "not a number");
    assert_error("[1,2 * sin", "[", "no closing `]`");
}

#[test]
fn comments_are_skipped() {
    assert_eq!(eval("1 # 2 ( \n 3 // 4 \r 5 ( 6 f(7) \n # é ) 8(9)vec4#"), [1.0, 3.0, 5.0, 8.0]);
    assert_error("1 ( 2 +", "(", "no closing `)`");
    assert_error("1 )", ")", "no comment is open");
}

#[test]
fn a_blank_program_gives_zero() {
    for text in ["", " \r\n\t", "\u{feff}", "# 2 *\n( off )"] {
        assert_eq!(eval(text), [0.0; 4]);
        assert!(report(text).is_clean());
    }
    assert_eq!(eval("noop"), INPUT);
}

#[test]
fn a_pasted_program_means_the_same_as_the_plain_one() {
    let plain = eval("input [-1,2e-1,3] * -0.5 - 1- rand-dir");
    for pasted in [
        "input\u{a0}[\u{2212}1,\u{202f}2e\u{2212}1,3]\u{a0}* \u{2212}0.5 \u{2212} 1\u{2212} rand\u{2011}dir",
        "\u{feff}in\u{200b}put\t[\u{2013}1,2e-1,3] \u{d7}\r\n-0.5 \u{2013} 1- rand-\u{ad}dir\u{200b}",
    ] {
        assert_eq!(eval(pasted), plain);
        assert!(report(pasted).is_clean());
    }
}

#[test]
fn names_ignore_letter_case() {
    assert_eq!(eval(": Größe >V <v 2 * ; INPUT Größe gRÖße 1 >W 3 Pow.Safe.2"), [64.0, 512.0, 1728.0, 1.0]);
}

#[test]
fn marks_move_copy_and_push() {
    assert_eq!(eval("5 6 >m <m m vec3"), [5.0, 6.0, 6.0, 1.0]);
    assert_eq!(eval("5 6 =m <m vec3"), [5.0, 6.0, 6.0, 1.0]);
    assert_eq!(eval("5 >m <m 6 >m <m vec2"), [5.0, 6.0, 0.0, 1.0]);
    assert_error("<m 1 >m", "<m", "mark `m` is not set");
    assert_error("1 >x <x", "<x", "sets a lane");
}

#[test]
fn a_bare_name_is_a_mark_only_where_it_is_no_other_word() {
    assert_eq!(eval("9 >a a"), [4.0; 4]);
    assert_eq!(eval("9 >a <a"), [9.0; 4]);
    assert_eq!(
        messages("9 >t t <t +", Severity::Warning),
        ["`t` is a built-in word; write `<t` to push the mark"]
    );
}

#[test]
fn marks_are_local_to_a_call() {
    assert_eq!(eval(": inner >m <m <m * ; 2 >m 3 inner <m vec2"), [9.0, 2.0, 0.0, 1.0]);
    assert_error(": inner <m + ; 2 =m inner", "<m", "local to a call");
    assert_error(": inner =m ; inner <m", "<m", "local to a call");
}

#[test]
fn a_definition_may_follow_its_use() {
    assert_eq!(eval("3 quad : quad twice twice ; : twice 2 * ;"), [12.0; 4]);
}

#[test]
fn input_in_a_body_is_the_top_at_the_call() {
    assert_eq!(eval(": f 1 + input * ; 5 f input +"), [31.0, 32.0, 33.0, 34.0]);
    assert_eq!(eval(": f drop time ; [5,6,7,8] f"), [8.0; 4]);
    assert_eq!(eval(": seven 7 ; drop seven"), [7.0; 4]);
    assert_error(": f input ; drop f", "input", "stack was empty");
}

#[test]
fn taking_from_an_empty_stack_is_an_error() {
    assert_error("+", "+", "`+` takes 2 values, but the stack holds only 1");
    assert_error("drop >m", ">m", "the stack is empty");
    assert_error("drop", "drop", "no result");
    assert_error(": add + ;\n: f add ;\n  f", "+", "in the call of `f` at line 3, column 3");
}

#[test]
fn bad_definitions_are_errors() {
    assert_error(": SIN 1 + ;", "SIN", "Definition 'SIN' shadows a built-in StackSL word");
    assert_error(": bar 1 + ;", "bar", "Definition 'bar' shadows a built-in StackSL word");
    assert_error(": f 1 + ; : F 2 + ;", "F", "duplicate definition `F`: the first is at line 1, column 3");
    assert_error(": 2x 2 * ;", "2x", "a name starts with");
    assert_error(": 2 ;", "2", "a name starts with");
    assert_error(": f f ;", "f", "recursive (f -> f)");
    assert_error(": f k ; : k f ; f", "f", "recursive (f -> k -> f)");
    assert_error("1 ;", ";", "stray `;`");
    assert_error(": f 1 +", ":", "definition `f` is missing its `;`");
    assert_error(": f 1 + : k 2 + ; k", ":", "definition `f` is missing its `;`");
    assert_error("1 :", ":", "name");
    assert_error(": unused nonsense ; 1", "nonsense", "unknown word");
}

#[test]
fn a_count_gives_a_word_its_optional_operands() {
    let bare = eval("input fbm3");
    for text in ["fbm3.1", "5 fbm3.2", "5 2 fbm3.3", "5 2 0.5 fbm3.4", "5.9 2 -0.5 fbm3.4", "2 3 + fbm3.2"] {
        assert_eq!(eval(text), bare, "{text}");
    }
    for text in ["4 fbm3.2", "5 2.1 fbm3.3", "5 2 0.45 fbm3.4"] {
        assert_ne!(eval(text), bare, "{text}");
    }
    for (bare, counted) in [
        ("fbm4", "5 2 0.5 fbm4.4"),
        ("fbmd3", "0.02 5 fbmd3.3"),
        ("warp3", "0.6 5 warp3.3"),
        ("curl3", "0.05 3 curl3.3"),
    ] {
        assert_eq!(eval(bare), eval(counted), "{bare}");
    }
    assert_error("fbm3.5", "fbm3.5", "`fbm3` takes 1 to 4 operands");
    assert_error("fbm3.0", "fbm3.0", "`fbm3` takes 1 to 4 operands");
    assert_error("1 2 max.3", "max.3", "`max` takes 2 operands");
    assert_error("sin.99999999999999999999999", "sin.99999999999999999999999", "takes 1 operand,");
}
