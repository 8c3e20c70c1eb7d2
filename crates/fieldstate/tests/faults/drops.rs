//! Every kind of object, dropped in seeded random orders while frames are in flight or being recorded.

use std::any::Any;

use field_testkit::{Card, Interposer};
use fieldstate::glam::Vec4;
use fieldstate::*;

use crate::world::{self, CELLS};

type Thing = Box<dyn Any + Send>;

/// Leaves two frames in flight, and returns all that they use, with a read of cells that hold 9.
fn launch(gpu: &mut Gpu, with_stats: bool) -> Result<(Vec<Thing>, Readback<u32>)> {
    let state = PingPong::try_from_fn(|| gpu.buffer("state").write_once(&[7_u32; CELLS]))?;
    let (probe, pool) = (Probe::builder().samples(8).build(gpu)?, Pool::builder(CELLS as u32).build(gpu)?);
    let stats = Stats::builder().sketch_size(16).build(gpu)?;
    probe.on_snapshot(|_| {})?;
    let properties = r#"{% property "fieldProbe" %} {% property "fieldPool" %} {% property "fieldStats" %}"#;
    let calls = if with_stats { "fieldProbe(sum); fieldStatsRecord(0, sum);" } else { "fieldProbe(sum);" };
    let mut add = world::adder(properties, calls).with(&probe).with(&pool).with(&stats).build(gpu)?;
    add.bind_with("next", state.current())?.bind_with("previous", state.previous())?;
    let colour = gpu.buffer("colour").stream_writes(&[Vec4::ONE])?;
    let (mut cover, mut target) = (world::cover(gpu, &colour)?, Target::new(gpu, [2, 2])?);
    let ids = pool.spawn(Births::new(3))?;

    let (mut reads, mut counters) = (Vec::new(), Vec::new());
    for step in 0..2 {
        let mut frame = gpu.frame()?;
        // SAFETY: three bodies make one workgroup, which has a cell for each thread, and the draw reads one colour.
        unsafe {
            frame.dispatch(&mut add, Living(&pool))?;
            frame.draw(&mut cover, &mut target, Vertices(3))?;
        }
        reads.push(state.written_at(step).read_async(frame.recorder(), ..)?);
        counters.push(pool.read_async(frame.recorder())?);
        frame.submit()?;
    }
    // Work that waits on the host: a compile, a staged write and births.
    let gain = add.slot("gain")?;
    gain.set("input x 2 +");
    colour.write(0, &[Vec4::X])?;
    let unborn = pool.spawn(Births::new(1).with(state.read_at(0), &[1])?)?;

    let (read, editor) = (reads.pop().unwrap(), add.editor().cloned());
    let (memory, device) = (gpu.memory().clone(), gpu.device().clone());
    macro_rules! boxed {
        ($($thing:ident)*) => { vec![$(Box::new($thing)),*] };
    }
    Ok((
        boxed![state probe pool stats add colour cover target ids unborn reads counters gain editor memory device],
        read,
    ))
}

#[test]
fn any_order_frees_everything_and_nothing_early() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut gpu = interposer.open()?;
        let (mut things, read) = launch(&mut gpu, seed % 8 == 1)?;
        random.shuffle(&mut things);
        things.truncate(random.usize(4..=things.len()));
        if random.bool() {
            let frame = gpu.frame()?;
            things.truncate(random.usize(..=things.len()));
            drop(frame);
        }
        let elsewhere = things.split_off(random.usize(..=things.len()));
        things.insert(random.usize(..=things.len()), Box::new(gpu));
        std::thread::scope(|scope| {
            scope.spawn(|| drop(elsewhere));
            drop(things);
        });
        assert_eq!(read.poll()?, Some(vec![9; CELLS]), "seed {seed}");
        drop(read);
        interposer.assert_clean();
    }
    Ok(())
}

#[test]
fn what_a_frame_uses_is_freed_when_it_has_finished() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    let mut gpu = interposer.open()?;
    let (things, read) = launch(&mut gpu, false)?;
    drop(things);
    assert_eq!(read.poll()?, None);
    assert!(interposer.live()["Pipeline"] >= 2 && interposer.live()["Image"] == 1);
    gpu.wait()?;
    let live = interposer.live();
    assert!(!live.contains_key("Pipeline") && !live.contains_key("Image"), "{live:?}");
    drop((read, gpu));
    interposer.assert_clean();
    Ok(())
}
