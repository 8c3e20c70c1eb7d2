use field_checkpoint::{Checkpoint, Identity};

fn shader(source: &str) -> Identity {
    Identity::new().with_glsl("shader", source)
}

#[test]
fn comments_and_spacing_do_not_count_but_code_does() {
    let plain = shader("#version 450\nvoid main() { int a = 1; }\n");
    let dressed =
        "\u{feff}#version 450 // größe\r\n/* a\r\n * b */void\tmain()\r\n{\r\n  int/**/a=1;\r\n} // end";
    plain.check(&shader(dressed)).unwrap();
    for other in ["#version 450\nvoid main() { int a = 2; }", "#version 450\nvoid main() { inta = 1; }"] {
        assert!(plain.check(&shader(other)).is_err(), "{other}");
    }
}

#[test]
fn a_refusal_names_each_difference() {
    let then = Identity::new().with("dt", 0.5).with("heat", "8 floats").with("state", 1);
    let now = Identity::new().with("dt", 0.25).with("mass", "8 floats").with("state", 1);
    assert_eq!(
        then.check(&now).unwrap_err().to_string(),
        "the checkpoint is from a different scene: dt was 0.5 and is now 0.25; heat is only in the checkpoint; \
         mass is not in the checkpoint"
    );
}

#[test]
fn spacing_counts_wherever_it_changes_the_code() {
    for (one, other) in [
        ("a = - -x;", "a = --x;"),
        ("a = x + ++y;", "a = x++ + y;"),
        ("a += 1; // scale\na *= 2;", "a += 1; // scale \\\na *= 2;"),
        ("#define F (x)\n", "#define F(x)\n"),
        ("#define A 1\n-2", "#define A 1 -2"),
        ("#include \"a//b\"", "#include \"a//c\""),
    ] {
        assert!(shader(one).check(&shader(other)).is_err(), "{other}");
    }
    for (one, other) in [
        ("// a \\\r\nb\nc;", "// a \\\nd\nc;"),
        ("#define A 1 + \\\n 2\nx;", "# define A 1+2 /* a\nb */\n\nx;"),
        ("a = b - c;", "a = b \u{2212} c;"),
    ] {
        shader(one).check(&shader(other)).unwrap();
    }
    let files = |texts: &[&str]| Identity::new().with_glsl_files("shader", texts);
    assert!(files(&["a; b;", "c;"]).check(&files(&["a;", "b; c;"])).is_err());
}

#[test]
fn the_finer_comparison_survives_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    Checkpoint::new(shader("a = - -x;"), 0).save(file.path()).unwrap();
    let stored = Checkpoint::load(file.path()).unwrap();
    stored.identity().check(&shader("a = -  -x;")).unwrap();
    assert!(stored.identity().check(&shader("a = --x;")).is_err());
}
