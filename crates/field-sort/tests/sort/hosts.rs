//! On plain ash, and within the steps of a frame.

use field_core::{Result, Submit};
use field_memory::Memory;
use field_sort::{Elements, Reduce, Reduction, Scan, Sort};
use field_testkit::{PlainAsh, TestGpu};

#[test]
fn all_three_work_on_a_device_made_with_plain_ash() -> Result<()> {
    let mut ash = PlainAsh::new();
    let memory = Memory::new(ash.device())?;
    let (mut sort, scan, reduce) = (Sort::new(&memory)?, Scan::new(&memory)?, Reduce::new(&memory)?);
    let (numbers, total) =
        (memory.buffer("numbers").hosted(&[5_u32, 1, 3])?, memory.buffer("total").zero_init(1)?);
    // SAFETY: the buffer is aligned, has three elements, and outlasts the submission.
    let raw = unsafe { Elements::<u32>::from_raw("numbers", numbers.address(), 3) };
    ash.submit_and_wait(&mut |recorder| {
        sort.keys(recorder, raw)?;
        scan.record(recorder, raw, raw)?;
        reduce.record(recorder, Reduction::Sum, raw, &total)
    })?;
    assert_eq!((numbers.read(&mut ash, ..)?, total.read(&mut ash, ..)?), (vec![0, 1, 4], vec![5]));
    Ok(())
}

#[test]
fn passes_share_a_step_are_timed_and_take_no_new_memory() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (mut sort, scan) = (Sort::new(&gpu)?, Scan::new(&gpu)?);
    let (keys, values) =
        (gpu.buffer("keys").hosted(&[2_u32, 1, 1])?, gpu.buffer("values").hosted(&[0.5_f32, 1.5, 2.5])?);
    sort.reserve(5000, true)?;
    gpu.set_pass_timing(true);
    let made = gpu.memory().usage().allocations_made;

    let mut frame = gpu.frame()?;
    frame.setup_pass("sort", |recorder| sort.pairs(recorder, &keys, &values))?;
    assert!(frame.pass("sort", |recorder| sort.pairs(recorder, &keys, &keys)).is_err());
    for step in 0..2 {
        frame.repeat(3, |frame| frame.pass("sort", |recorder| sort.pairs(recorder, &keys, &values)))?;
        frame.pass("scan", |recorder| scan.record(recorder, &keys, &keys))?;
        assert_eq!(frame.step(), step);
        frame.end_step()?;
    }
    frame.submit()?;
    gpu.wait()?;

    assert_eq!((gpu.steps(), gpu.memory().usage().allocations_made), (2, made));
    let timing = gpu.take_timing()?;
    assert_eq!(
        Vec::from_iter(timing.passes.iter().map(|pass| (&*pass.name, pass.runs))),
        [("sort", 7), ("scan", 2)]
    );
    assert_eq!((keys.read(&mut gpu, ..)?, values.read(&mut gpu, ..)?), (vec![0, 0, 1], vec![1.5, 2.5, 0.5]));
    Ok(())
}
