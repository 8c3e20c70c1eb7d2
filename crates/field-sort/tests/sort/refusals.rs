use field_core::Result;
use field_sort::{Elements, Reduce, Reduction, Scan, Sort};
use field_testkit::TestGpu;

use crate::run;

#[track_caller]
fn assert_refused<T>(result: Result<T>, wanted: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(wanted), "{message}");
}

#[test]
fn what_could_lead_outside_a_buffer_is_refused_and_changes_nothing() -> Result<()> {
    let (mut gpu, other) = (TestGpu::new(), TestGpu::new());
    let (mut sort, scan, reduce) = (Sort::new(&gpu)?, Scan::new(&gpu)?, Reduce::new(&gpu)?);
    let (keys, short) =
        (gpu.buffer("keys").hosted(&[3_u32, 2, 1])?, gpu.buffer("short").hosted(&[2_u32, 2])?);
    let (empty, foreign) =
        (gpu.buffer("empty").zero_init::<u32>(0)?, other.buffer("foreign").hosted(&[1_u32; 3])?);
    run(&mut gpu, |recorder| {
        let all = Elements::from(&keys);
        assert_refused(all.take(4), "\"keys\" has 3 elements, but 4 are needed");
        assert_refused(all.counted_by(&short, 2), "\"short\" has 2 elements, but 3 are needed");
        assert_refused(sort.pairs(recorder, &keys, &short), "\"short\" has 2 elements, but 3 are needed");
        assert_refused(scan.record(recorder, &keys, &short), "\"short\" has 2 elements, but 3 are needed");
        assert_refused(reduce.record(recorder, Reduction::Sum, &keys, &empty), "\"empty\" has 0 elements");
        assert_refused(sort.pairs(recorder, &keys, &keys), "overlap their values");

        let own_count = "the count lies among the elements of";
        assert_refused(sort.keys(recorder, all.counted_by(&keys, 2)?), own_count);
        assert_refused(sort.pairs(recorder, all.take(2)?.counted_by(&short, 1)?, &short), own_count);
        assert_refused(scan.record(recorder, all.take(2)?.counted_by(&short, 0)?, &short), own_count);

        assert_refused(sort.keys(recorder, &foreign), "foreign");
        assert_refused(sort.pairs(recorder, &keys, &foreign), "foreign");
        assert_refused(scan.record(recorder, &keys, &foreign), "foreign");
        assert_refused(sort.keys(recorder, all.counted_by(&foreign, 0)?), "device");

        // SAFETY: they are refused for their lengths before anything is recorded.
        let endless = |len| unsafe { Elements::<u32>::from_raw("endless", keys.address(), len) };
        assert_refused(sort.keys(recorder, endless(Sort::MAX_LEN + 1)), "a sort takes at most 318762240");
        assert_refused(sort.reserve(Sort::MAX_LEN + 1, false), "a sort takes at most 318762240");
        assert_refused(
            reduce.record(recorder, Reduction::Max, endless(Reduce::MAX_LEN + 1), &short),
            "at most 1073741824",
        );
        Ok(())
    })?;
    assert_eq!((keys.read(&mut gpu, ..)?, short.read(&mut gpu, ..)?), (vec![3, 2, 1], vec![2, 2]));
    Ok(())
}
