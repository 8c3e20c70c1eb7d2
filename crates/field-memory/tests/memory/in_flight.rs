//! With frames in flight.

use field_core::Result;
use field_testkit::TestGpu;

use crate::POLICIES;

#[test]
fn each_frame_sees_its_own_write_and_each_read_has_its_step() -> Result<()> {
    let mut gpu = TestGpu::new();
    for policy in POLICIES {
        gpu.set_steps(0);
        let buffer = gpu.buffer("stream").zeroed::<u64>(policy, 10_000)?;
        let mut reads = Vec::new();
        for step in 0..12 {
            buffer.write(0, &vec![step; 10_000])?;
            let mut frame = gpu.frame()?;
            frame.end_step()?;
            let read = buffer.read_async(frame.recorder(), 9_000..)?;
            assert_eq!(read.poll()?, None);
            buffer.write(9_999, &[u64::MAX])?;
            frame.submit()?;
            reads.push(read);
        }
        for (step, read) in (0..).zip(reads) {
            assert_eq!(read.step(), step);
            assert_eq!(read.wait(&mut gpu)?, [step; 1000], "{policy:?}");
        }
    }
    Ok(())
}

#[test]
fn streaming_writes_never_allocate() -> Result<()> {
    let mut gpu = TestGpu::new();
    let buffer = gpu.buffer("stream").stream_writes(&[0_u32; 1000])?;
    let made = gpu.memory().usage().allocations_made;
    for value in 0..50 {
        buffer.write(0, &[value; 1000])?;
        gpu.frame()?.submit()?;
    }
    assert_eq!(gpu.memory().usage().allocations_made, made);
    assert_eq!(buffer.read(&mut gpu, 999..)?, [49]);
    Ok(())
}

#[test]
fn writes_without_frames_do_not_pile_up() -> Result<()> {
    let mut gpu = TestGpu::new();
    let buffer = gpu.buffer("b").write_once(&[0_u32; 1000])?;
    (0..100).try_for_each(|value| buffer.write(0, &[value; 1000]))?;
    assert_eq!(gpu.memory().usage().allocations, 3, "the buffer and two staging blocks");
    assert_eq!(buffer.read(&mut gpu, ..1)?, [99]);
    Ok(())
}
