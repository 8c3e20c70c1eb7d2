use field_checkpoint::Identity;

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
