//! Saving other values for the knobs of any scene file changes those values and nothing else. The input is the file.
#![no_main]

use std::fs;

use field_scene::read_text;
use fieldstate_fuzz::{assert_printable, folder};
use knob::{KnobKind, KnobSpec, lane_text, with_knobs};
use params::Params;
use place::KeyPlace;
use tree::{Fields, TomlNode, TomlValue, parse as parse_toml};

// Only a running scene saves its knobs, so the files that do it are compiled in here.
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/error.rs"]
mod error;
#[path = "../../../crates/field-scene/src/file/formula.rs"]
mod formula;
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/file/knob.rs"]
mod knob;
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/number.rs"]
mod number;
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/file/params.rs"]
mod params;
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/file/place.rs"]
mod place;
#[expect(dead_code)]
#[path = "../../../crates/field-scene/src/file/tree.rs"]
mod tree;

use error::{Error, Result};

const LIVE_VALUES: [&str; 1] = ["step"];
const FILE: &str = "scene.toml";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = folder().join(FILE);
    fs::write(&path, bytes).unwrap();
    let old = read_text(&path).unwrap();
    let knobs = match knobs_of(&old) {
        Ok(knobs) => knobs,
        Err(error) => return assert_printable(error.to_diagnostics()),
    };
    let wanted = Vec::from_iter(knobs.iter().map(turned));
    let texts = knobs.iter().zip(&wanted).map(|(knob, lanes)| {
        (&*knob.name, lanes.iter().map(|&lane| Some(lane_text(knob.kind, lane))).collect())
    });
    let new = with_knobs(FILE, &old, &Vec::from_iter(texts)).unwrap();
    field_checkpoint::rewrite_text(&path, &new).unwrap();

    assert_eq!(read_text(&path).unwrap(), new);
    assert_eq!(Vec::from_iter(knobs_of(&new).unwrap().into_iter().map(|knob| knob.lanes)), wanted);
    if knobs.is_empty() && !may_be_tidied(bytes) {
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
});

fn knobs_of(text: &str) -> Result<Vec<KnobSpec>> {
    let root = parse_toml(FILE, text)?;
    root.child("knobs").map_or(Ok(&[][..]), TomlNode::entries)?.iter().map(KnobSpec::parse).collect()
}

fn turned(knob: &KnobSpec) -> Vec<f64> {
    let turn = |lane: &f64| match knob.kind {
        KnobKind::Boolean | KnobKind::Integer => 1.0 - lane,
        KnobKind::Real => lane / -3.0,
    };
    knob.lanes.iter().map(turn).collect()
}

/// Mixed line endings are made alike, and broken UTF-16 is mended.
fn may_be_tidied(bytes: &[u8]) -> bool {
    (bytes.contains(&b'\r') && bytes.contains(&b'\n')) || matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}
