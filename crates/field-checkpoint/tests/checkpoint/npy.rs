use field_checkpoint::{Array, NpyFile, Scalar};

/// A file as the format's specification lays it out.
pub(crate) fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    let header = format!("{header:117}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn read<T: bytemuck::Pod>(bytes: &[u8], scalar: Scalar) -> Result<Vec<T>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    let array = NpyFile::open(file.path()).and_then(|file| file.read(scalar));
    array.map(|array| bytemuck::pod_collect_to_vec(array.bytes())).map_err(|error| error.to_string())
}

#[test]
fn arrays_are_written_as_the_specification_says() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    for (shape, text) in [(&[2][..], "(2,)"), (&[1, 2], "(1, 2)")] {
        Array::new(Scalar::I32, shape, vec![7; 8]).unwrap().save(&path).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), npy("'<i4'", false, text, &[7; 8]));
    }
}

#[test]
fn big_endian_fortran_doubles_become_rows_of_floats() {
    let columns = [1.0, 4.0, 2.0, 5.0, 3.0, f64::INFINITY].map(f64::to_be_bytes).concat();
    let rows = read::<f32>(&npy("'>f8'", true, "(2, 3)", &columns), Scalar::F32);
    assert_eq!(rows.unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, f32::INFINITY]);
}

#[test]
fn every_kind_of_number_converts() {
    let two = |descr, data: &[u8]| npy(descr, false, "(2,)", data);
    assert_eq!(read(&two("'|b1'", &[1, 0]), Scalar::U32), Ok(vec![1_u32, 0]));
    assert_eq!(read(&two("'|i1'", &[0x80, 5]), Scalar::I32), Ok(vec![-128, 5]));
    assert_eq!(read(&two("'<f2'", &[0, 0x3c, 0, 0xc1]), Scalar::F32), Ok(vec![1.0_f32, -2.5]));
    assert_eq!(
        read(&two("'<i8'", bytemuck::bytes_of(&[0, 4_294_967_295_i64])), Scalar::U32),
        Ok(vec![0, u32::MAX])
    );
    assert_eq!(
        read(&two("'<f8'", bytemuck::bytes_of(&[-3.0, 1e9])), Scalar::I32),
        Ok(vec![-3, 1_000_000_000])
    );
}

#[test]
fn a_number_that_does_not_fit_is_named_with_its_index() {
    let cases = [
        (
            "'<i8'",
            (1_i64 << 31).to_le_bytes(),
            Scalar::I32,
            "2147483648 at index [1, 0], which does not fit int32",
        ),
        ("'<i8'", (-1_i64).to_le_bytes(), Scalar::U32, "-1 at index [1, 0], which does not fit uint32"),
        ("'<f8'", 1e300_f64.to_le_bytes(), Scalar::F32, "1e300 at index [1, 0], which does not fit float32"),
        ("'<f8'", 1.5_f64.to_le_bytes(), Scalar::I32, "1.5 at index [1, 0]"),
        ("'<f8'", f64::NAN.to_le_bytes(), Scalar::U32, "NaN at index [1, 0]"),
    ];
    for (descr, bad, scalar, expected) in cases {
        let file = npy(descr, false, "(2, 2)", &[[0; 8], [0; 8], bad, [0; 8]].concat());
        let error = read::<u32>(&file, scalar).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let cases = [
        (npy("'<f4'", false, "(3,)", &[0; 11]), "truncated"),
        (npy("'<f4'", false, "(4294967296, 4294967296)", &[]), "truncated"),
        (npy("'<f4'", false, "(-1,)", &[]), "damaged"),
        (npy("'<c8'", false, "(1,)", &[0; 8]), "complex"),
        (npy("'|O'", false, "(1,)", &[0; 8]), "Python objects"),
        (npy("[('x', '<f4')]", false, "(1,)", &[0; 4]), "structured"),
        (npy("'<f4'", false, "(3,)", &[0; 13]), "longer than its header says"),
        (npy("'<f4'", false, &format!("{}1{}", "(".repeat(9000), ",)".repeat(9000)), &[]), "damaged"),
        (b"1.0, 2.0, 3.0".into(), "not a .npy file"),
        (Vec::new(), "truncated"),
    ];
    for (file, expected) in cases {
        let error = read::<f32>(&file, Scalar::F32).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn headers_are_read_as_python_reads_them() {
    let one = 1_f32.to_le_bytes();
    for (descr, shape) in [("\"<f4\"", "( 1 , )"), ("'<f4'", "(1L,)"), ("'<f4'", "(1L, 1L)"), ("'=f4'", "()")]
    {
        assert_eq!(read(&npy(descr, false, shape, &one), Scalar::F32), Ok(vec![1_f32]), "{descr} {shape}");
    }
}

#[test]
fn a_file_is_opened_once_and_one_that_is_written_over_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    let doubles = Array::new(Scalar::F64, &[1], 2_f64.to_le_bytes().into()).unwrap();
    std::fs::write(&path, npy("'<f4'", false, "(1,)", &1_f32.to_le_bytes())).unwrap();
    let opened = NpyFile::open(&path).unwrap();
    doubles.save(&path).unwrap();
    assert_eq!(opened.read(Scalar::F32).unwrap().bytes(), 1_f32.to_le_bytes());

    let opened = NpyFile::open(&path).unwrap();
    std::fs::write(&path, npy("'<i4'", false, "(2,)", &[0; 8])).unwrap();
    assert!(opened.read(Scalar::F32).unwrap_err().to_string().contains("written again"));
}

#[test]
fn no_brackets_in_a_header_exhaust_the_time_or_the_stack() {
    let sets = format!("{}{}{}", "{".repeat(13), "1,".repeat(2000), "}".repeat(13));
    for descr in [sets, "[')',".repeat(12_000), format!("'{}'", "\\N{".repeat(20_000))] {
        let error = read::<u8>(&npy(&descr, false, "()", &[0]), Scalar::U8).unwrap_err();
        assert!(error.contains("its header does not give a type"), "{error}");
    }
}

#[test]
fn the_names_of_fields_can_hold_quotes_brackets_and_commas() {
    let descr = r#"[("it's", '|u1'), ('XL, \'(((((((((((((((\' \xe9', '|u1', (2L,))]"#;
    let file = NpyFile::from_bytes("a.npy", npy(descr, false, "(1L,)", &[0; 3])).unwrap();
    assert_eq!(file.unused_fields(&[]).unwrap(), ["it's", "XL, '(((((((((((((((' é"]);
}
