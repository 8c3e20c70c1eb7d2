//! Small jobs that check each result that they get, whatever has gone wrong before.

use fieldstate::glam::Vec4;
use fieldstate::inspect::{Selection, Spot};
use fieldstate::*;

use crate::sweep::Trial;
use crate::world::{self, CELLS};

pub(crate) type Scenario = fn(&mut Gpu, &Trial) -> Result<()>;

/// Submits frames of one step until there have been `steps`.
fn run_until(gpu: &mut Gpu, trial: &Trial, kernel: &mut Kernel, steps: u64) -> Result<()> {
    while gpu.steps() < steps {
        trial.attempt(|| {
            let mut frame = gpu.frame()?;
            // SAFETY: each kernel here is one workgroup, with a cell for each thread.
            unsafe { frame.dispatch(kernel, Threads(CELLS)) }?;
            frame.submit()
        })?;
    }
    Ok(())
}

/// Submits one pass as a step. A pass that fails must have done nothing, since it is then recorded again.
fn step(gpu: &mut Gpu, trial: &Trial, mut pass: impl FnMut(&mut Frame<'_>) -> Result<()>) -> Result<()> {
    let steps = gpu.steps() + 1;
    trial.attempt(|| {
        let (is_due, mut frame) = (gpu.steps() < steps, gpu.frame()?);
        if is_due {
            trial.attempt(|| pass(&mut frame))?;
        }
        frame.submit()
    })?;
    assert_eq!(gpu.steps(), steps);
    Ok(())
}

pub(crate) fn buffers(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    // An odd length, so that writes share their atoms with bytes that the device wrote.
    let mut expected: Vec<u32> = (1..=77).collect();
    let hosted = trial.attempt(|| gpu.buffer("hosted").hosted(&expected))?;
    let streamed = trial.attempt(|| gpu.buffer("streamed").stream_writes(&expected))?;
    let debugged = trial.attempt(|| gpu.buffer("debugged").debug_reads(&expected))?;
    let cached = trial.attempt(|| gpu.buffer("cached").stream_reads::<u32>(77))?;
    trial.attempt(|| cached.write(0, &expected))?;
    for (round, buffer) in [&hosted, &streamed, &debugged].into_iter().enumerate() {
        trial.attempt(|| {
            let frame = gpu.frame()?;
            trial.expect(buffer.read_async(frame.recorder(), ..)?, &expected);
            frame.submit()
        })?;
        expected[round * 3] = 1000;
        for buffer in [&hosted, &streamed, &debugged, &cached] {
            trial.attempt(|| buffer.write(round * 3, &[1000]))?;
        }
    }
    assert_eq!(trial.attempt(|| debugged.read(gpu, ..))?, expected);
    expected[1] = 2000;
    for buffer in [&hosted, &cached] {
        trial.attempt(|| buffer.write(1, &[2000]))?;
        assert_eq!(trial.attempt(|| buffer.read(gpu, ..))?, expected);
    }
    Ok(())
}

pub(crate) fn kernels_and_slots(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let state = PingPong::try_from_fn(|| trial.attempt(|| gpu.buffer("state").hosted(&[7_u32; CELLS])))?;
    let mut add = trial.attempt(|| world::adder("", "").build(gpu))?;
    add.bind_with("next", state.current())?.bind_with("previous", state.previous())?;
    run_until(gpu, trial, &mut add, 2)?;

    let gain = add.slot("gain")?;
    gain.set("input x 10 +");
    let (mut total, mut each) = (7 + 2, 10);
    if let Err(refusal) = gain.wait() {
        trial.excuse_report(&refusal);
        each = 1;
    }
    run_until(gpu, trial, &mut add, 3)?;
    total += each;
    if each == 10 {
        gain.set("input x 20 +");
        each = 20;
    }
    run_until(gpu, trial, &mut add, 4)?;
    total += each;
    trial.attempt(|| gpu.take_timing())?;
    assert_eq!(trial.attempt(|| state.newest_after(4).read(gpu, ..))?, [total; CELLS]);
    Ok(())
}

pub(crate) fn draws(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let colour = trial.attempt(|| gpu.buffer("colour").write_once(&[Vec4::new(1.0, 0.0, 1.0, 1.0)]))?;
    let mut cover = trial.attempt(|| world::cover(gpu, &colour))?;
    let mut target = trial.attempt(|| Target::new(gpu, [2, 2]))?;
    trial.attempt(|| {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders read one colour.
        unsafe { frame.draw(&mut cover, &mut target, Vertices(3)) }?;
        frame.submit()
    })?;
    assert_eq!(trial.attempt(|| target.read(gpu))?.pixels(), [[255, 0, 255, 255]; 4]);
    Ok(())
}

pub(crate) fn probe(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let probe = trial.attempt(|| Probe::builder().samples(8).build(gpu))?;
    let glsl = r#"{% property "fieldProbe" %} layout(local_size_x = 64) in;
        layout(push_constant) uniform Push { uint step; };
        void main() { fieldProbe(step + 1); }"#;
    let mut record = trial.attempt(|| field_testkit::kernel(glsl).with(&probe).build(gpu))?;
    record.bind_with("step", |step| step as u32)?;
    let check = |snapshot: &ProbeSnapshot| {
        let value = [snapshot.step() as f64 + 1.0];
        assert_eq!((snapshot.finite_count(), snapshot.exact_max()), (CELLS as u64, &value[..]));
        assert!(snapshot.samples().len() >= 8 && snapshot.samples().all(|sample| sample == value));
    };
    let steps = run_until(gpu, trial, &mut record, 3);
    probe.latest().inspect(|snapshot| check(snapshot));
    steps?;
    trial.attempt(|| probe.set_samples(16))?;
    run_until(gpu, trial, &mut record, 4)?;
    let last = trial.attempt(|| probe.read(gpu))?;
    check(&last);
    assert_eq!((last.step(), last.samples().len()), (3, 16));
    Ok(())
}

pub(crate) fn stats(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let stats = trial.attempt(|| Stats::builder().sketch_size(16).accumulate(true).build(gpu))?;
    let glsl = r#"{% property "fieldStats" %} layout(local_size_x = 64) in;
        void main() { fieldStatsRecord(0, gl_GlobalInvocationID.x); }"#;
    let mut record = trial.attempt(|| field_testkit::kernel(glsl).with(&stats).build(gpu))?;
    let one_group = trial.attempt(|| gpu.buffer("one group").hosted(&[1_u32; 3]))?;
    trial.attempt(|| {
        let mut frame = gpu.frame()?;
        // The second pass announces more than there is room for, so the values move in the middle of the step.
        for most in [64, 1 << 20] {
            // SAFETY: the shader touches only the stats, and the arguments ask for one group.
            trial.attempt(|| unsafe { frame.dispatch(&mut record, Indirect::new(&one_group, 0, most)) })?;
        }
        frame.submit()
    })?;
    let total = trial.attempt(|| stats.read(gpu, 0))?;
    assert_eq!((total.steps(), total.finite_count(), total.sum(), total.max()), (1, 128, 4032.0, Some(63.0)));
    Ok(())
}

pub(crate) fn pool(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let pool = trial.attempt(|| Pool::builder(CELLS as u32).build(gpu))?;
    let ages = trial.attempt(|| gpu.buffer("ages").zero_init::<u32>(CELLS))?;
    let ids = pool.spawn(Births::new(3).with(&ages, &[5, 6, 7])?)?;
    let glsl =
        r#"{% property "fieldPool" %} void main() { fieldPoolKill(fieldPoolId(gl_WorkGroupID.x * 2)); }"#;
    let mut cull = trial.attempt(|| field_testkit::kernel(glsl).with(&pool).build(gpu))?;
    trial.attempt(|| {
        let mut frame = gpu.frame()?;
        // SAFETY: the shader touches only the pool.
        unsafe { frame.dispatch(&mut cull, Living(&pool)) }?;
        trial.expect(ages.read_async(frame.recorder(), ..4)?, &[5, 6, 7, 0]);
        frame.submit()
    })?;
    let counters = trial.attempt(|| pool.read(gpu))?;
    assert_eq!((counters.alive, counters.births, counters.deaths), (1, 3, 2));
    match ids.poll() {
        Ok(ids) => assert_eq!(ids.unwrap().iter().map(|id| id.place()).collect::<Vec<_>>(), [0, 1, 2]),
        Err(error) => assert!(trial.has_struck(), "{error}"),
    }
    Ok(())
}

pub(crate) fn images(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let heat =
        trial.attempt(|| gpu.image("heat", [2, 2], Format::R32f).mips().filled(&[0_f32, 4., 8., 12.]))?;
    let total = trial.attempt(|| gpu.image("total", [1, 1, 1], Format::R32ui).zeroed())?;
    let mut add_mean = trial.attempt(|| world::mean_adder().build(gpu))?;
    trial.attempt(|| add_mean.bind("heat", &heat)?.bind("total", &total).map(drop))?;
    let mut add_mean_to = |gpu: &mut Gpu, expected: u32| {
        // SAFETY: the shader touches one texel.
        step(gpu, trial, |frame| unsafe { frame.dispatch(&mut add_mean, Threads(1)) })?;
        trial.attempt(|| {
            let frame = gpu.frame()?;
            trial.expect(total.read_async(frame.recorder(), ..)?, &[expected]);
            frame.submit()
        })
    };
    add_mean_to(gpu, 6)?;
    // The mip levels must follow a write, and then a draw.
    trial.attempt(|| heat.write(1, &[16_f32, 20.0]))?;
    add_mean_to(gpu, 6 + 10)?;
    let (mut warm, mut target) =
        (trial.attempt(|| world::warmer(gpu))?, trial.attempt(|| Target::of(&heat))?);
    trial.attempt(|| {
        let mut frame = gpu.frame()?;
        // SAFETY: the shaders touch only the target.
        trial.attempt(|| unsafe { frame.draw(&mut warm, &mut target, Vertices(3)) })?;
        frame.submit()
    })?;
    add_mean_to(gpu, 6 + 10 + 11)?;
    assert_eq!(trial.attempt(|| heat.read::<f32>(gpu, ..))?, [1.0, 5.0, 17.0, 21.0]);
    Ok(())
}

pub(crate) fn guard(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let guard = Guard::builder().origins(true).races(true).quiet().build(gpu);
    let mut faulty = trial.attempt(|| world::faulty().guard(&guard).build(gpu))?;
    // The second buffer needs more room for the notes of races, and only the first is overrun.
    for length in [CELLS - 1, 1 << 16] {
        let cells = trial.attempt(|| gpu.buffer("cells").zero_init::<f32>(length))?;
        let spoilt = trial.attempt(|| gpu.buffer("spoilt").zero_init::<f32>(2))?;
        faulty.bind("Cells", &cells)?.bind("Spoilt", &spoilt)?;
        step(gpu, trial, |frame| frame.dispatch_guarded(&mut faulty, Threads(CELLS)))?;
        assert_eq!(trial.attempt(|| cells.read(gpu, ..CELLS - 1))?, [1.0; CELLS - 1]);
    }
    world::assert_faults(&trial.attempt(|| guard.read(gpu))?, 0);
    let prints = guard.take_prints();
    assert!(
        prints.kept.iter().all(|print| print.text == "3.0")
            && (prints.lost_passes == 0 || trial.has_struck())
    );
    assert_eq!(prints.kept.len() + prints.lost_passes as usize, 2);
    Ok(())
}

pub(crate) fn inspection(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let selection = Selection::everything().following(true).capture(Spot::new(world::FILE, world::SUM_LINE));
    let inspector = Inspector::of(gpu, selection);
    inspector.follow(Some(5));
    let sums = trial.attempt(|| gpu.buffer("sums").zero_init::<u32>(CELLS))?;
    let mut sum = trial.attempt(|| world::summer().inspect(&inspector).build(gpu))?;
    sum.bind("Sums", &sums)?;
    for steps in 1..=2 {
        // SAFETY: there is a sum for each thread.
        step(gpu, trial, |frame| unsafe { frame.dispatch(&mut sum, Threads(CELLS)) })?;
        trial.attempt(|| inspector.request(gpu.frame()?.recorder()))?;
        let found = trial.attempt(|| inspector.read(gpu))?;
        world::assert_sums(&found, steps);
        assert!(found.captures[0].values().eq((0..CELLS as u32).map(|index| f64::from(index * steps))));
        assert_eq!(found.trail.unwrap().values[0].value[0].to_f64(), f64::from(5 * steps));
        world::assert_sums(&inspector.latest().unwrap(), steps);
    }

    // If there can be no pipeline for a new selection, the old one goes on recording.
    inspector.select(Selection::nothing().line(Spot::new(world::FILE, world::SUM_LINE)));
    sum.follow_selection();
    let is_refused =
        sum.editor().unwrap().wait().inspect_err(|refusal| trial.excuse_report(refusal)).is_err();
    // SAFETY: as above.
    step(gpu, trial, |frame| unsafe { frame.dispatch(&mut sum, Threads(CELLS)) })?;
    let found = trial.attempt(|| inspector.read(gpu))?;
    world::assert_sums(&found, 3);
    assert_eq!(found.captures.len(), usize::from(is_refused));
    Ok(())
}

pub(crate) fn sorting(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let mut sort = trial.attempt(|| Sort::new(gpu))?;
    let (scan, reduce) = (trial.attempt(|| Scan::new(gpu))?, trial.attempt(|| Reduce::new(gpu))?);
    let job = world::Sorting::new(300);
    let keys = trial.attempt(|| gpu.buffer("keys").write_once(&job.keys))?;
    let places = trial.attempt(|| gpu.buffer("places").write_once(&job.places))?;
    let sum = trial.attempt(|| gpu.buffer("sum").zero_init::<u32>(1))?;
    // The second sort replaces the scratch memory that the first is still to use.
    step(gpu, trial, |frame| frame.pass("few", |it| sort.keys(it, Elements::from(&sum).take(1)?)))?;
    step(gpu, trial, |frame| frame.pass("sort", |it| sort.pairs(it, &keys, &places)))?;
    step(gpu, trial, |frame| frame.pass("scan", |it| scan.record(it, &keys, &keys)))?;
    step(gpu, trial, |frame| frame.pass("sum", |it| reduce.record(it, Reduction::Sum, &keys, &sum)))?;
    assert_eq!(trial.attempt(|| places.read(gpu, ..))?, job.order);
    assert_eq!(trial.attempt(|| sum.read(gpu, ..))?, [job.sum_of_scan]);
    Ok(())
}

pub(crate) fn neighbours(gpu: &mut Gpu, trial: &Trial) -> Result<()> {
    let crowd = world::Crowd::new(0);
    let grid = trial.attempt(|| world::grid(gpu))?;
    let points = trial.attempt(|| gpu.buffer("points").write_once(&crowd.points))?;
    let counts = trial.attempt(|| gpu.buffer("counts").zero_init::<u32>(CELLS))?;
    let mut count = trial.attempt(|| world::neighbour_counter().with(&grid).build(gpu))?;
    count.bind("Counts", &counts)?;
    step(gpu, trial, |frame| frame.pass("grid", |recorder| grid.rebuild(recorder, &points)))?;
    let saved = trial.attempt(|| grid.save(gpu))?;
    trial.attempt(|| grid.reset())?;
    assert_eq!(trial.attempt(|| grid.read(gpu))?.points, 0);
    trial.attempt(|| grid.restore(&saved))?;
    // SAFETY: there is a count for each point.
    step(gpu, trial, |frame| unsafe { frame.dispatch(&mut count, Threads(CELLS)) })?;
    assert_eq!(trial.attempt(|| counts.read(gpu, ..))?, crowd.counts);
    Ok(())
}
