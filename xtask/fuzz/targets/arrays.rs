//! Any `.npy` or PNG file gives as many numbers as its header promises, or an error that is safe to print.
#![no_main]

use std::fs;

use field_checkpoint::{Error, Field, ItemType, NpyFile, Scalar};
use field_scene::Scene;
use fieldstate_fuzz::{assert_printable, folder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"\x89PNG") {
        fs::write(folder().join("in.png"), bytes).unwrap();
        for format in ["r8ui", "rgba16f"] {
            start_from(&format!("images.it = {{ init = 'in.png', size = [3, 2], format = '{format}' }}"));
        }
        return;
    }
    let file = match NpyFile::from_bytes("in.npy", bytes.to_vec()) {
        Ok(file) => file,
        Err(error) => return assert_printable(error),
    };
    read_numbers(&file);
    read_records(&file);
    fs::write(folder().join("in.npy"), bytes).unwrap();
    start_from("buffers.it = { init = 'in.npy', type = 'vec2' }");
    start_from("images.it = { init = 'in.npy', format = 'rg8_snorm' }");
});

fn items(file: &NpyFile) -> usize {
    file.shape().iter().fold(1, |items: usize, &axis| items.saturating_mul(axis as usize))
}

fn read_numbers(file: &NpyFile) {
    for scalar in [Scalar::U8, Scalar::I32, Scalar::U64, Scalar::F16, Scalar::F32, Scalar::F64] {
        match file.read(scalar) {
            Ok(array) => assert_eq!(array.bytes().len(), items(file) * scalar.size()),
            Err(error) => assert_printable(error),
        }
    }
}

fn read_records(file: &NpyFile) {
    let field = |name: &str, ty, shape: &[u64]| Field { name: name.into(), ty, shape: shape.into() };
    let link = ItemType::Record(vec![field("to", ItemType::Number(Scalar::U32), &[])]);
    let wanted = [field("at", ItemType::Number(Scalar::F32), &[3]), field("links", link, &[2])];
    let mut length = 0;
    let read = file.read_records(&wanted, |piece| {
        length += piece.len();
        Ok::<(), Error>(())
    });
    match read {
        Ok(_) => assert_eq!(length, items(file) * ItemType::Record(wanted.into()).size()),
        Err(error) => assert_printable(error),
    }
}

fn start_from(scene: &str) {
    fs::write(folder().join("scene.toml"), scene).unwrap();
    if let Err(error) = Scene::load(folder()).and_then(|mut scene| scene.check_init_files()) {
        assert_printable(error.to_diagnostics());
    }
}
