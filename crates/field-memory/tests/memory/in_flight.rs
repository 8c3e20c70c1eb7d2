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
fn an_asynchronous_read_fills_a_slice_once_it_has_arrived() -> Result<()> {
    let mut gpu = TestGpu::new();
    // One word more than a staging block holds, and no period that divides the block.
    let data = &Vec::from_iter(1..=1021_u32).repeat(16_433)[..(16 << 20) + 2];
    let buffer = gpu.buffer("data").write_once(data)?;
    for range in [7..7, 5..1005, 1..data.len()] {
        let mut out = vec![0; range.len()];
        let frame = gpu.frame()?;
        let read = buffer.read_async(frame.recorder(), range.clone())?;
        assert!(!read.poll_into(&mut out)? && out == vec![0; read.len()]);
        frame.submit()?;
        read.wait_into(&mut gpu, &mut out)?;
        assert!(out == data[range.clone()], "{range:?}");

        let mut again = vec![0; range.len() + 1];
        let message = read.poll_into(&mut again).unwrap_err().to_string();
        assert!(message.contains(&format!("{} elements cannot fill a slice of {}", out.len(), again.len())));
        assert!(read.wait_into(&mut gpu, &mut again).is_err());
        assert!(read.poll_into(&mut again[1..])? && again[1..] == out);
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
