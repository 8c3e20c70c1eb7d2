//! Checkpoints that NumPy has saved again.

use std::io::Cursor;

use field_checkpoint::{CheckpointFile, Result, Scalar};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::npy::npy;

/// The stored sample, compressed, with these entries put in. An empty one is left out.
fn edited(entries: &[(&str, Vec<u8>)]) -> Result<CheckpointFile> {
    let mut from = ZipArchive::new(Cursor::new(include_bytes!("format-1.npz"))).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut to = ZipWriter::new(file.as_file());
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for index in 0..from.len() {
        let mut member = from.by_index(index).unwrap();
        let name = member.name().unwrap().into_owned();
        if !entries.iter().any(|(key, _)| name == format!("{key}.npy")) {
            to.start_file(name, options).unwrap();
            std::io::copy(&mut member, &mut to).unwrap();
        }
    }
    for (key, bytes) in entries.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        to.start_file(format!("{key}.npy"), options).unwrap();
        std::io::copy(&mut &bytes[..], &mut to).unwrap();
    }
    to.finish().unwrap();
    CheckpointFile::open(file.path())
}

#[test]
fn any_type_and_order_gives_the_numbers_that_numpy_shows() {
    let columns = [1.0, 3.0, 2.0, 4.0].map(f64::to_be_bytes).concat();
    let mut file = edited(&[
        ("checkpoint/step", npy("'<f8'", false, "()", &4_f64.to_le_bytes())),
        ("state", npy("'>f8'", true, "(2, 2)", &columns)),
        ("slots/force", npy("'<U3'", false, "()", b"a\0\0\0\0\0\0\0\0\0\0\0")),
        ("slots/blank", npy("'|S2'", false, "(1,)", b"hi")),
        ("added", npy("'<i2'", false, "(1,)", &(-2_i16).to_le_bytes())),
        ("notes", npy("'|O'", false, "()", b"a pickle")),
    ])
    .unwrap();
    assert_eq!((file.step(), file.number("added").unwrap()), (4, -2.0));
    assert_eq!(file.array("state", Scalar::U8).unwrap().bytes(), [1, 2, 3, 4]);
    assert_eq!([file.text("slots/force").unwrap(), file.text("slots/blank").unwrap()], ["a", "hi"]);
    assert!(!file.contains("notes"));
}

#[test]
fn an_edit_that_makes_no_sense_is_named() {
    for (key, bytes, expected) in [
        ("checkpoint/step", npy("'<f8'", false, "()", &4.5_f64.to_le_bytes()), "has 4.5"),
        ("checkpoint/step", npy("'<i8'", false, "()", &(-1_i64).to_le_bytes()), "has -1"),
        ("checkpoint/step", npy("'|u1'", false, "(2,)", &[1, 2]), "must be one number"),
        ("state", npy("'<c8'", false, "()", &[0; 8]), "complex"),
        ("state", Vec::new(), "is missing"),
    ] {
        let error = edited(&[(key, bytes)]).unwrap_err().to_string();
        assert!(error.contains(key) && error.contains(expected), "{error}");
    }
}
