use field_checkpoint::{Error, Field, ItemType, NpyFile, Scalar};

use crate::npy::npy;

fn field(name: &str, ty: ItemType, shape: &[u64]) -> Field {
    Field { name: name.into(), ty, shape: shape.into() }
}

/// `at`, of two floats, and two `links` of one `id` each.
fn wanted() -> Vec<Field> {
    let link = ItemType::Record(vec![field("id", ItemType::Number(Scalar::U32), &[])]);
    vec![field("at", ItemType::Number(Scalar::F32), &[2]), field("links", link, &[2])]
}

fn read(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let (file, mut records) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
    std::fs::write(file.path(), bytes).unwrap();
    let take = |piece: &[u8]| {
        records.extend_from_slice(piece);
        Ok::<_, Error>(())
    };
    NpyFile::open(file.path())
        .and_then(|file| file.read_records(&wanted(), take))
        .map_err(|error| error.to_string())?;
    Ok(bytemuck::pod_collect_to_vec(&records))
}

#[test]
fn fields_are_found_by_name_whatever_their_order_type_and_padding() {
    let descr =
        "[('links', [('id', '>i2')], (2,)), ('', '|V3'), ('label', '<U1'), (('title', 'at'), '<f8', (2,))]";
    let record =
        |i: u8| [&[0, i, 1, i][..], &[9; 7], &f64::from(i).to_le_bytes(), &0.5_f64.to_le_bytes()].concat();
    let expected = (0..200_u32).flat_map(|i| [(i as f32).to_bits(), 0.5_f32.to_bits(), i, 256 + i]);
    // They span several of the pieces in which a file is read.
    let data = Vec::from_iter((0..200).flat_map(record)).repeat(2_000);
    assert!(read(&npy(descr, false, "(400000,)", &data)).unwrap() == Vec::from_iter(expected).repeat(2_000));
}

#[test]
fn records_are_written_with_the_header_that_numpy_gives_them() {
    let mut header = Vec::new();
    ItemType::Record(wanted()).write_npy_header(&mut header, &[1]).unwrap();
    let descr = "[('at', '<f4', (2,)), ('links', [('id', '<u4')], (2,))]";
    assert_eq!(header, npy(descr, false, "(1,)", &[]));
}

#[test]
fn a_field_that_is_missing_or_does_not_fit_is_named() {
    for (descr, size, cause) in [
        ("'<f4'", 4, "`at`, `links`"),
        ("[('at', '<f4', (2,))]", 8, "no field `links`"),
        (
            "[('at', '<f4', (2,)), ('links', [('ID', '<u4')], (2,))]",
            16,
            "no field `links[0].id`; it has `ID`",
        ),
        ("[('at', '<f4', (3,))]", 12, "[3] in its field `at`"),
        ("[('at', '<c8', (2,))]", 16, "`at`"),
        ("[('at', '<f4', (2,)), ('links', '<u4', (2,))]", 16, "`links`"),
        ("[('at', '<f4', (2,)), ('links', [('id', '<i4')], (2,))]", 16, "`links[0].id`"),
        ("[('at', '|O')]", 8, "object"),
    ] {
        let refusal = read(&npy(descr, false, "(1,)", &vec![0xff; size])).unwrap_err();
        assert!(refusal.contains(cause), "no {cause} in: {refusal}");
    }
}
