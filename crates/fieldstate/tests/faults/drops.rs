//! Every kind of object, dropped in seeded random orders while frames are in flight or being recorded.

use std::any::Any;

use field_testkit::{Card, Interposer};
use fieldstate::glam::Vec4;
use fieldstate::inspect::{Selection, Spot};
use fieldstate::*;

use crate::world::{self, CELLS};

pub(crate) type Thing = Box<dyn Any + Send>;

macro_rules! boxed {
    ($($thing:ident)*) => { Vec::<Thing>::from([$(Box::new($thing) as Thing),*]) };
}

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
    Ok((
        boxed![state probe pool stats add colour cover target ids unborn reads counters gain editor memory device],
        read,
    ))
}

/// The same for images, a guard, an inspector, a sort and a grid, with a read of the first crowd's counts, sorted.
fn launch_tools(gpu: &mut Gpu) -> Result<(Vec<Thing>, Readback<u32>)> {
    let guard = Guard::builder().origins(true).races(true).quiet().build(gpu);
    let inspector =
        Inspector::of(gpu, Selection::everything().capture(Spot::new(world::FILE, world::SUM_LINE)));
    let (mut sort, scan, reduce) = (Sort::new(gpu)?, Scan::new(gpu)?, Reduce::new(gpu)?);
    let (grid, points) = (world::grid(gpu)?, gpu.buffer("points").write_once(&world::Crowd::new(0).points)?);
    let (counts, sums) =
        (gpu.buffer("counts").zero_init::<u32>(CELLS)?, gpu.buffer("sums").zero_init::<u32>(CELLS)?);
    let heat = gpu.image("heat", [2, 2], Format::R32f).mips().filled(&[1.0_f32; 4])?;
    let total = gpu.image("total", [1; 3], Format::R32ui).zeroed()?;
    let (mut warm, mut target) = (world::warmer(gpu)?, Target::of(&heat)?);
    let mut add_mean = world::mean_adder().guard(&guard).build(gpu)?;
    let mut count = world::neighbour_counter().with(&grid).guard(&guard).build(gpu)?;
    let mut sum = world::summer().inspect(&inspector).guard(&guard).build(gpu)?;
    let mut faulty = world::faulty().guard(&guard).build(gpu)?;
    add_mean.bind("heat", &heat)?.bind("total", &total)?;
    count.bind("Counts", &counts)?;
    sum.bind("Sums", &sums)?;
    faulty.bind("Cells", &gpu.buffer("cells").zero_init::<f32>(1)?)?;
    faulty.bind("Spoilt", &gpu.buffer("spoilt").zero_init::<f32>(2)?)?;

    let mut frame = gpu.frame()?;
    frame.pass("grid", |recorder| grid.rebuild(recorder, &points))?;
    // SAFETY: the shaders touch only the target.
    unsafe { frame.draw(&mut warm, &mut target, Vertices(3)) }?;
    for kernel in [&mut add_mean, &mut count, &mut sum, &mut faulty] {
        frame.dispatch_guarded(kernel, Threads(CELLS))?;
    }
    frame.submit()?;
    let mut frame = gpu.frame()?;
    frame.pass("sort", |recorder| sort.pairs(recorder, &counts, &sums))?;
    frame.pass("scan", |recorder| scan.record(recorder, &sums, &sums))?;
    frame.pass("sum", |recorder| reduce.record(recorder, Reduction::Sum, &sums, &sums))?;
    frame.end_step()?;
    inspector.request(frame.recorder())?;
    let (census, texels) =
        (grid.read_async(frame.recorder())?, total.read_async::<u32>(frame.recorder(), ..)?);
    let read = counts.read_async(frame.recorder(), ..)?;
    frame.submit()?;
    // Work that waits on the host: a pipeline, a staged write and points.
    inspector.select(Selection::nothing());
    sum.follow_selection();
    heat.write(0, &[2.0_f32; 2])?;
    grid.reset()?;

    let things = boxed![
        guard inspector sort scan reduce grid points counts sums heat total warm target add_mean count sum faulty census texels
    ];
    Ok((things, read))
}

/// Drops some of the things at once, some while a frame is open, and the rest with the `Gpu`, on two threads.
pub(crate) fn drop_in_any_order(mut things: Vec<Thing>, mut gpu: Gpu, seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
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
    Ok(())
}

#[test]
fn any_order_frees_everything_and_nothing_early() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    for seed in 0..16 {
        let mut gpu = interposer.open()?;
        let (things, read) = launch(&mut gpu, seed % 8 == 1)?;
        drop_in_any_order(things, gpu, seed)?;
        assert_eq!(read.poll()?, Some(vec![9; CELLS]), "seed {seed}");
        drop(read);
        interposer.assert_clean();
    }
    Ok(())
}

#[test]
fn images_guards_inspectors_sorts_and_grids_go_in_any_order() -> Result<()> {
    let (interposer, mut sorted_counts) = (Interposer::new(Card::SmallWindow), world::Crowd::new(0).counts);
    sorted_counts.sort_unstable();
    for seed in 0..8 {
        let mut gpu = interposer.open()?;
        let (things, read) = launch_tools(&mut gpu)?;
        drop_in_any_order(things, gpu, seed)?;
        assert_eq!(read.poll()?.as_ref(), Some(&sorted_counts), "seed {seed}");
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
