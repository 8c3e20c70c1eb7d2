//! Any scene file loads, or gives an error that is safe to print. Form feeds part the input into the scene, a value for
//! `--set N=`, and a place for `--inspect`.
#![no_main]

use std::fs;

use field_scene::{Loader, Result};
use fieldstate_fuzz::{assert_printable, child_compiler, folder, may_leave_its_folder, parts};
use libfuzzer_sys::Corpus;

const FILES: [(&str, &str); 2] =
    [("sim.comp", include_str!("scene/sim.comp")), ("show.frag", include_str!("scene/show.frag"))];

fn write_files() {
    fieldstate_fuzz::serve_if_child();
    FILES.iter().for_each(|(name, text)| fs::write(folder().join(name), text).unwrap());
}

libfuzzer_sys::fuzz_target!(init: write_files(), |bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    if may_leave_its_folder(&text) {
        return Corpus::Reject;
    }
    if let Err(error) = load(parts(&text)) {
        assert_printable(error.to_diagnostics());
    }
    Corpus::Keep
});

fn load([scene, setting, place]: [&str; 3]) -> Result<()> {
    fs::write(folder().join("scene.toml"), scene).unwrap();
    let mut loader = Loader::new().compile_in(child_compiler());
    if !setting.is_empty() {
        loader = loader.set("N", setting);
    }
    if !place.is_empty() {
        loader = loader.inspect(place).capture(place);
    }
    let scene = loader.load(folder())?;
    scene.outline().checkpoint_bytes();
    Ok(())
}
