//! Any checkpoint is read, or gives an error that is safe to print.
//!
//! Few changes to a ZIP file get past its checksums. So an input that is not one is a list of entries, of which one is
//! made: each entry is [`ENTRY`], its name, a line feed and its `.npy` file.
#![no_main]

use std::fs;
use std::io::{Cursor, Write};

use field_checkpoint::{Checkpoint, CheckpointFile, Identity, Scalar};
use field_scene::{Files, Loader};
use fieldstate_fuzz::{assert_printable, folder};
use zip::write::{SimpleFileOptions, ZipWriter};

const ENTRY: &[u8] = b"\n== ";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = folder().join("run.npz");
    fs::write(&path, if bytes.starts_with(b"PK") { bytes.to_vec() } else { zipped(bytes) }).unwrap();
    let mut file = match CheckpointFile::open(&path) {
        Ok(file) => file,
        Err(error) => return assert_printable(error),
    };
    for name in Vec::from_iter(file.names().map(str::to_owned)) {
        let refusals =
            [file.text(&name).err(), file.number(&name).err(), file.array(&name, Scalar::F32).err()];
        refusals.into_iter().flatten().for_each(assert_printable);
    }
    let other = Identity::new().with("count", 2).with_glsl("shader", &String::from_utf8_lossy(bytes));
    file.identity().check(&other).err().into_iter().for_each(assert_printable);
    Checkpoint::load(&path).err().into_iter().for_each(assert_printable);

    let scene = "dt = 0.5\nparams.N = 2\nbuffers.cells = { type = 'float', count = 'N' }";
    let resumed = Loader::new().resume(&path).allow_changes(true).load_text(scene, Files::new());
    for error in [resumed.err(), field_scene::stats_in(&mut file).err()].into_iter().flatten() {
        assert_printable(error.to_diagnostics());
    }
});

fn zipped(mut bytes: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    while let Some(start) = bytes.windows(ENTRY.len()).rposition(|window| window == ENTRY) {
        let mut halves = bytes[start + ENTRY.len()..].splitn(2, |&byte| byte == b'\n');
        let [name, contents] = [(); 2].map(|()| halves.next().unwrap_or_default());
        // It refuses a name that is there already.
        if zip
            .start_file(format!("{}.npy", String::from_utf8_lossy(name)), SimpleFileOptions::default())
            .is_ok()
        {
            zip.write_all(contents).unwrap();
        }
        bytes = &bytes[..start];
    }
    zip.finish().unwrap().into_inner()
}
