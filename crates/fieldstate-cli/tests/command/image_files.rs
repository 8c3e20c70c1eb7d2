//! Images from and to PNG and `.npy` files.

use field_checkpoint::{Array, Scalar};
use png::{BitDepth, ColorType};

use crate::sandbox::Sandbox;

/// One row. A palette is red and then blue, and `clear` is the chunk of transparency.
fn png(width: u32, colours: ColorType, depth: BitDepth, clear: &[u8], row: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, 1);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if colours == ColorType::Indexed {
        encoder.set_palette(&[255, 0, 0, 0, 0, 255][..]);
    }
    if !clear.is_empty() {
        encoder.set_trns(clear);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    bytes
}

fn starting_from(file: &str, format: &str) -> Sandbox {
    Sandbox::with(&format!("images.it = {{ format = \"{format}\", init = \"{file}\" }}"), "")
}

#[test]
fn every_kind_of_png_loads_as_a_viewer_shows_it() {
    use {BitDepth::*, ColorType::*};
    let (sandbox, fine) = (starting_from("in.png", "rgba32f"), 258.0 / 65535.0);
    for (colours, depth, clear, row, expected) in [
        (Grayscale, One, &[][..], &[0x80][..], [[1.0; 4], [0.0, 0.0, 0.0, 1.0]]),
        (Grayscale, Four, &[], &[0x3f], [[0.2, 0.2, 0.2, 1.0], [1.0; 4]]),
        (Grayscale, Eight, &[0, 51], &[51, 255], [[0.2, 0.2, 0.2, 0.0], [1.0; 4]]),
        (Grayscale, Sixteen, &[], &[1, 2, 255, 255], [[fine, fine, fine, 1.0], [1.0; 4]]),
        (GrayscaleAlpha, Eight, &[], &[255, 51, 0, 255], [[1.0, 1.0, 1.0, 0.2], [0.0, 0.0, 0.0, 1.0]]),
        (Indexed, Two, &[51], &[0x40], [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 0.2]]),
        (Rgb, Eight, &[], &[255, 51, 0, 0, 0, 102], [[1.0, 0.2, 0.0, 1.0], [0.0, 0.0, 0.4, 1.0]]),
        (Rgba, Sixteen, &[], &[&[1, 2][..], &[0; 6], &[255; 8]].concat(), [[fine, 0.0, 0.0, 0.0], [1.0; 4]]),
    ] {
        sandbox.write("in.png", png(2, colours, depth, clear, row));
        sandbox.run("--steps 0 --save it=out.npy");
        let expected = expected.as_flattened().iter().map(|&value: &f64| f64::from(value as f32));
        assert_eq!(sandbox.array("out.npy"), (vec![1, 2, 4], expected.collect()), "{colours:?} {depth:?}");
    }
}

#[test]
fn what_is_saved_loads_again_unchanged() {
    let grey = png(3, ColorType::Grayscale, BitDepth::Eight, &[], &[0, 51, 255]);
    for (format, lanes, expected) in [
        ("r8", 1, [0.0, 51.0, 255.0]),
        ("r16ui", 1, [0.0, 51.0, 255.0]),
        ("rg16", 2, [0.0, 13107.0, 65535.0]),
    ] {
        let sandbox = starting_from("in.png", format);
        sandbox.write("in.png", &grey);
        sandbox.run("--steps 0 --save it=first.npy --save it=first.png");
        assert_eq!(Vec::from_iter(sandbox.array("first.npy").1.into_iter().step_by(lanes)), expected);
        for [from, to] in [["in.png", "first.png"], ["first.png", "first.npy"]] {
            sandbox.edit("scene.toml", from, to);
            sandbox.run("--steps 0 --save it=second.npy");
            assert_eq!(sandbox.read("second.npy"), sandbox.read("first.npy"), "{format} from {to}");
        }
    }
}

#[test]
fn a_png_says_how_many_texels_it_could_not_hold() {
    for (format, values, said) in [
        ("r32ui", [0.0, 65_535.0, 70_000.0, 1.0], "1 texel of `it` clamped"),
        ("r8i", [-1.0, 127.0, -128.0, 0.0], "2 texels of `it` clamped"),
        ("r32f", [-5.0, 5.0, f64::NAN, 1.0], "3 texels of `it` clamped"),
    ] {
        let sandbox = starting_from("in.npy", format);
        sandbox.write_doubles("in.npy", &[1, 4], &values);
        for name in ["out.png", "{step}.png"] {
            sandbox.line(&format!("run . --headless --steps 2 --save it={name}")).said_once(said);
        }
        sandbox.write_doubles("in.npy", &[1, 4], &[0.0, 1.0, 1.0, 0.0]);
        assert!(
            !sandbox
                .line("run . --headless --steps 0 --save it=out.png")
                .succeeded()
                .stderr
                .contains("clamped")
        );
    }
}

#[test]
fn floats_for_a_normalised_format_are_what_the_shader_is_to_see() {
    let sandbox = starting_from("in.npy", "r8");
    sandbox.write_doubles("in.npy", &[1, 3], &[0.0, 0.2, 1.0]);
    sandbox.run("--steps 0 --save it=out.npy");
    assert_eq!(sandbox.array("out.npy").1, [0.0, 51.0, 255.0]);
    Array::new(Scalar::I32, &[1, 1], 200_i32.to_le_bytes().into())
        .unwrap()
        .save(sandbox.path("in.npy"))
        .unwrap();
    sandbox.line("check scene.toml").failed_with(&["in.npy has 200", "0 to 1"]);
}

#[test]
fn a_png_that_is_too_large_cut_short_or_too_colourful_is_refused() {
    let sandbox = starting_from("in.png", "r8");
    // Only its header is there, so decoding it would fail in another way.
    let mut huge = Vec::new();
    drop(png::Encoder::new(&mut huge, 100_000, 100_000).write_header().unwrap());
    let grey = png(200, ColorType::Grayscale, BitDepth::Eight, &[], &Vec::from_iter(0..200));
    for (bytes, cause) in [
        (&huge[..], "100000 × 100000"),
        (&grey[..grey.len() - 30], "cannot be read as a PNG"),
        (b"\xff\xd8\xff\xe0 a JPEG by another name", "cannot be read as a PNG"),
        (
            &png(2, ColorType::Rgb, BitDepth::Eight, &[], &[9, 9, 9, 1, 2, 3]),
            "1 channel, cannot hold at (1, 0)",
        ),
    ] {
        sandbox.write("in.png", bytes);
        sandbox.line("check scene.toml").failed_with(&["`it`", "in.png", cause]);
    }
}
