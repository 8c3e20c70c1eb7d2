//! On a device made with plain ash.

use ash::vk::MemoryPropertyFlags as Flags;
use field_core::{Error, Recorder, Result, Submit};
use field_memory::{Memory, Policy};
use field_testkit::PlainAsh;

use crate::POLICIES;

#[test]
fn random_writes_and_reads_match_a_vec_under_every_policy() -> Result<()> {
    let mut ash = PlainAsh::new();
    let memory = Memory::new(ash.device())?;
    let mut random = fastrand::Rng::with_seed(1);
    for policy in POLICIES {
        // Three-byte elements put most ranges off word boundaries.
        let buffer = memory.buffer("bytes").zeroed::<[u8; 3]>(policy, 1001)?;
        let mut model = vec![[0; 3]; 1001];
        for _ in 0..100 {
            let start = random.usize(..=1001);
            let range = start..random.usize(start..=1001);
            if random.u8(..4) == 0 {
                assert_eq!(buffer.read(&mut ash, range.clone())?, model[range], "{policy:?}");
            } else {
                model[range.clone()].fill_with(|| [random.u8(..); 3]);
                buffer.write(start, &model[range])?;
            }
        }
        assert_eq!(buffer.read(&mut ash, ..)?, model, "{policy:?}");
    }
    Ok(())
}

#[test]
fn each_policy_gets_the_memory_that_it_promises() -> Result<()> {
    let ash = PlainAsh::new();
    let memory = Memory::new(ash.device())?;
    for policy in POLICIES {
        let placement = memory.buffer("b").zeroed::<u32>(policy, 64)?.placement();
        let promised = if policy == Policy::StreamReads { Flags::HOST_CACHED } else { Flags::DEVICE_LOCAL };
        assert!(placement.flags.contains(promised), "{policy:?}: {placement}");
    }
    assert_eq!(memory.usage().bytes_written, 0, "zeros are never uploaded");
    Ok(())
}

#[test]
fn zero_init_clears_memory_that_was_used_before() -> Result<()> {
    let mut ash = PlainAsh::new();
    let memory = Memory::new(ash.device())?;
    assert_eq!(memory.buffer("old").write_once(&[7_u32; 4096])?.read(&mut ash, 4095..)?, [7]);
    assert_eq!(memory.buffer("new").zero_init::<u32>(4096)?.read(&mut ash, ..)?, [0; 4096]);
    Ok(())
}

#[test]
fn a_transfer_longer_than_one_staging_block_arrives_whole() -> Result<()> {
    let mut ash = PlainAsh::new();
    let data: Vec<u64> = (0..(8 << 20) + 5).collect();
    let buffer = Memory::new(ash.device())?.buffer("long").write_once(&data)?;
    assert!(buffer.read(&mut ash, 1..)? == data[1..]);
    Ok(())
}

#[test]
fn bad_ranges_and_sizes_are_named() -> Result<()> {
    let mut ash = PlainAsh::new();
    let memory = Memory::new(ash.device())?;
    let heat = memory.buffer("heat").hosted(&[1.0_f32; 4])?;
    let message = heat.write(3, &[0.0; 2]).unwrap_err().to_string();
    assert_eq!(message, "elements 3..5 are not within the 4 of buffer \"heat\"");
    assert!(heat.read(&mut ash, ..=usize::MAX).is_err());
    assert_eq!(heat.read(&mut ash, ..)?, [1.0; 4]);
    assert_eq!(memory.buffer("empty").write_once::<u32>(&[])?.read(&mut ash, ..)?, []);
    let error = memory.buffer("vast").zero_init::<u64>(usize::MAX).unwrap_err();
    assert!(
        matches!(&error, Error::Unsupported(text) if text.contains("maxMemoryAllocationSize")),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_queue_that_does_not_wait_gives_an_error_and_no_data() -> Result<()> {
    struct Idle;
    impl Submit for Idle {
        fn submit_and_wait(&mut self, _: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()> {
            Ok(())
        }
    }
    let (ash, mut other) = (PlainAsh::new(), PlainAsh::new());
    let memory = Memory::new(ash.device())?;
    for policy in POLICIES {
        let buffer = memory.buffer("b").zeroed::<u32>(policy, 4)?;
        assert!(buffer.read(&mut Idle, ..).is_err());
        assert!(buffer.read(&mut other, ..).unwrap_err().to_string().contains("another device"));
    }
    Ok(())
}
