use std::fs;
use std::io::Write;

use field_checkpoint::{Array, Checkpoint, Identity, Scalar, write_atomically};

const FORMAT_1: &[u8] = include_bytes!("format-1.npz");

fn sample() -> Checkpoint {
    let identity = Identity::new().with("buffer state", "2 × vec2").with_glsl("shader", "void main() {}");
    let mut checkpoint = Checkpoint::new(identity, (1 << 40) + 5);
    let bits: [u32; 4] = [0x3f80_0000, 0x8000_0000, 0xffc0_0001, 0x7f80_0000];
    checkpoint
        .set_array("state", Array::new(Scalar::F32, &[2, 2], bytemuck::cast_slice(&bits).to_vec()).unwrap());
    checkpoint.set_text("slots/force", "input 0.9 * # größer 🌀\r\n");
    checkpoint.set_text("slots/blank", "");
    checkpoint.set_bytes("stats", vec![0, 255, 7]);
    checkpoint
}

fn load(bytes: &[u8]) -> Result<Checkpoint, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    Checkpoint::load(file.path()).map_err(|error| error.to_string())
}

#[test]
fn everything_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("no extension");
    sample().save(&path).unwrap();
    assert_eq!(Checkpoint::load(&path).unwrap(), sample());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn format_1_stays_readable() {
    assert_eq!(load(FORMAT_1), Ok(sample()));
}

#[test]
fn every_truncation_is_refused() {
    for length in 0..FORMAT_1.len() {
        let error = load(&FORMAT_1[..length]).unwrap_err();
        assert!(error.contains("truncated"), "{length}: {error}");
    }
}

#[test]
fn no_changed_byte_changes_what_is_loaded() {
    let mut checksum_failures = 0;
    for position in 0..FORMAT_1.len() {
        let mut bytes = FORMAT_1.to_vec();
        bytes[position] ^= 1 << (position % 8);
        match load(&bytes) {
            Ok(loaded) => assert_eq!(loaded, sample(), "byte {position}"),
            Err(error) => checksum_failures += usize::from(error.contains("checksum")),
        }
    }
    assert!(checksum_failures > 100, "{checksum_failures}");
}

#[test]
fn other_files_and_later_formats_are_named_as_such() {
    let zip_of = |name: &str| {
        let folder = tempfile::tempdir().unwrap();
        let array = folder.path().join("two.npy");
        Array::new(Scalar::U64, &[], 2_u64.to_le_bytes().into()).unwrap().save(&array).unwrap();
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&fs::read(array).unwrap()).unwrap();
        zip.finish().unwrap().into_inner()
    };
    assert!(load(b"dt = 1").unwrap_err().ends_with("is not a checkpoint"));
    assert!(load(&zip_of("arr_0.npy")).unwrap_err().contains("is not a checkpoint"));
    assert!(load(&zip_of("checkpoint/format.npy")).unwrap_err().contains("is in checkpoint format 2"));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.npz");
    fs::write(&path, "old").unwrap();
    let failure = write_atomically(&path, |file| {
        file.write_all(&[1; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert!(failure.unwrap_err().to_string().contains("run.npz"));

    let mut reserved = sample();
    reserved.set_text("checkpoint/step", "");
    assert!(reserved.save(&path).is_err());

    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
#[ignore = "needs 5 GB of memory and of disk"]
fn an_array_over_4_gib_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.npz");
    let length = (1 << 32) + 1000;
    let mut bytes = vec![0; length];
    bytes[length - 1] = 9;
    let mut checkpoint = sample();
    checkpoint.set_bytes("large", bytes);
    checkpoint.save(&path).unwrap();
    drop(checkpoint);

    let loaded = Checkpoint::load(&path).unwrap();
    let bytes = loaded.bytes("large").unwrap();
    assert_eq!((bytes.len(), bytes[length - 1]), (length, 9));
    assert_eq!(loaded.bytes("stats").unwrap(), [0, 255, 7]);
}
