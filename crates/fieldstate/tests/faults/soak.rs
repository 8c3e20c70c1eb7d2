//! Long runs with constant change, after which nothing has grown.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use field_testkit::{Card, Interposer};
use fieldstate::inspect::{Selection, Spot};
use fieldstate::*;

use crate::held::{Held, assert_flat};
use crate::world::{self, CELLS};

const ROUNDS: u32 = 1000;
const STEPS_A_ROUND: u32 = 100;
const STEPS_A_FRAME: u32 = 25;
/// The changes repeat after this many rounds, so that measurements are of like states.
const PERIOD: u32 = 200;

#[test]
fn a_hundred_thousand_steps_and_a_thousand_changes_leave_everything_flat() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    let mut gpu = interposer.open()?;
    let (probe, snapshots) = (Probe::builder().samples(8).build(&gpu)?, Arc::new(AtomicU64::new(0)));
    let counter = snapshots.clone();
    probe.on_snapshot(move |_| _ = counter.fetch_add(1, Relaxed))?;
    let mut add =
        world::adder(r#"{% property "fieldProbe" %}"#, "fieldProbe(sum);").with(&probe).build(&gpu)?;
    let gain = add.slot("gain")?;
    let (stats, pool) = (Stats::builder().accumulate(true).build(&gpu)?, Pool::builder(8).build(&gpu)?);
    let census = r#"{% property "fieldStats" %} {% property "fieldPool" %}
        void main() { fieldStatsRecord(0, 1.0); fieldPoolKill(fieldPoolId(fieldPoolPlace(gl_WorkGroupID.x))); }"#;
    let mut census = field_testkit::kernel(census).with(&stats).with(&pool).build(&gpu)?;
    let (mut total, mut held) = (0, Vec::new());
    for round in 0..ROUNDS {
        // Each edit changes a number, every tenth the code too, and some fail.
        let each = round % 7 + 1;
        if round % 50 == 25 {
            gain.set("no such word");
            assert!(gain.wait().is_err());
        }
        gain.set(if round % 20 < 10 { format!("{each}") } else { format!("input x {each} +") });
        gain.wait()?;
        probe.set_samples(8 + round % 4 * 8)?;
        probe.set_enabled(round % 4 == 3);
        probe.set_ordinal_range(round % 5..);
        let state = PingPong::try_from_fn(|| gpu.buffer("state").hosted(&[total; CELLS]))?;
        add.bind_with("next", state.current())?.bind_with("previous", state.previous())?;
        pool.spawn(Births::new(3))?;

        for index in 0..STEPS_A_ROUND / STEPS_A_FRAME {
            let mut frame = gpu.frame()?;
            if index == 0 {
                // SAFETY: the shader touches only its instruments.
                unsafe { frame.dispatch(&mut census, Living(&pool)) }?;
            }
            for _ in 0..STEPS_A_FRAME {
                // SAFETY: there is a cell for each thread.
                unsafe { frame.dispatch(&mut add, Threads(CELLS)) }?;
                frame.end_step()?;
            }
            frame.submit()?;
        }
        total += each * STEPS_A_ROUND;
        if round % 20 == 19 {
            assert_eq!(state.newest_after(gpu.steps()).read(&mut gpu, ..)?, [total; CELLS]);
            let bodies = 3 * (u64::from(round) + 1);
            assert_eq!(
                (stats.read(&mut gpu, 0)?.finite_count(), pool.read(&mut gpu)?.deaths),
                (bodies, bodies)
            );
            let snapshot = probe.read(&mut gpu)?;
            assert_eq!((snapshot.finite_count(), snapshot.exact_max()), (60, &[f64::from(total)][..]));
        }
        if round % PERIOD == PERIOD - 1 {
            held.push(Held::now(&interposer, &gpu));
        }
    }
    assert!(gpu.steps() == 100_000 && snapshots.load(Relaxed) > 0);
    assert_flat(&held);
    // Under 10 KiB a round.
    assert!(held[held.len() - 1].resident_kib <= held[0].resident_kib.map(|kib| kib + 8000));
    drop((add, census, probe, stats, pool, gpu));
    interposer.assert_clean();
    Ok(())
}

#[test]
fn new_images_faults_selections_sorts_and_grids_leave_everything_flat() -> Result<()> {
    const ROUNDS: u32 = 240;
    const PERIOD: u32 = 60;

    let interposer = Interposer::new(Card::SmallWindow);
    let mut gpu = interposer.open()?;
    let (guard, inspector) =
        (Guard::builder().origins(true).races(true).quiet().build(&gpu), Inspector::new(&gpu));
    let (mut sort, scan, reduce) = (Sort::new(&gpu)?, Scan::new(&gpu)?, Reduce::new(&gpu)?);
    let (grid, mut warm) = (world::grid(&gpu)?, world::warmer(&gpu)?);
    let mut add_mean = world::mean_adder().guard(&guard).build(&gpu)?;
    let mut count = world::neighbour_counter().with(&grid).guard(&guard).build(&gpu)?;
    let mut sum = world::summer().inspect(&inspector).guard(&guard).build(&gpu)?;
    let mut faulty = world::faulty().guard(&guard).build(&gpu)?;
    let (total, sums) =
        (gpu.image("total", [1; 3], Format::R32ui).zeroed()?, gpu.buffer("sums").zero_init::<u32>(CELLS)?);
    add_mean.bind("total", &total)?;
    sum.bind("Sums", &sums)?;
    let (mut expected_total, mut held) = (0, Vec::new());
    for round in 0..ROUNDS {
        if round % 10 == 0 {
            let spot = Spot::new(world::FILE, world::SUM_LINE);
            inspector.select(if round % 20 == 0 {
                Selection::everything()
            } else {
                Selection::everything().capture(spot)
            });
            sum.follow_selection();
            sum.editor().unwrap().wait()?;
            faulty = world::faulty().guard(&guard).build(&gpu)?;
        }
        guard.reset();
        let (job, crowd) = (world::Sorting::new(1 + round % 6 * 900), world::Crowd::new(round.into()));
        let heat = gpu.image("heat", [2, 2], Format::R32f).mips().cleared([(round % 7) as f32; 4])?;
        let (keys, places) =
            (gpu.buffer("keys").hosted(&job.keys)?, gpu.buffer("places").hosted(&job.places)?);
        let (points, counts) =
            (gpu.buffer("points").hosted(&crowd.points)?, gpu.buffer("counts").zero_init::<u32>(CELLS)?);
        add_mean.bind("heat", &heat)?;
        count.bind("Counts", &counts)?;
        faulty.bind("Cells", &gpu.buffer("cells").zero_init::<f32>(CELLS - 1)?)?;
        faulty.bind("Spoilt", &gpu.buffer("spoilt").zero_init::<f32>(2)?)?;

        let mut target = Target::of(&heat)?;
        let mut frame = gpu.frame()?;
        frame.pass("sort", |recorder| sort.pairs(recorder, &keys, &places))?;
        frame.pass("scan", |recorder| scan.record(recorder, &keys, &keys))?;
        frame.pass("sum", |recorder| reduce.record(recorder, Reduction::Sum, &keys, &keys))?;
        frame.pass("grid", |recorder| grid.rebuild(recorder, &points))?;
        // SAFETY: the shaders touch only the target.
        unsafe { frame.draw(&mut warm, &mut target, Vertices(3)) }?;
        frame.dispatch_guarded(&mut add_mean, Threads(1))?;
        for kernel in [&mut count, &mut sum, &mut faulty] {
            frame.dispatch_guarded(kernel, Threads(CELLS))?;
        }
        frame.end_step()?;
        inspector.request(frame.recorder())?;
        frame.submit()?;
        expected_total += round % 7 + 1;

        // Most rounds are dropped while they are in flight.
        if round % 5 == 4 {
            assert_eq!(
                (places.read(&mut gpu, ..)?, keys.read(&mut gpu, ..1)?),
                (job.order, vec![job.sum_of_scan])
            );
            assert_eq!(
                (counts.read(&mut gpu, ..)?, grid.read(&mut gpu)?.points),
                (crowd.counts, CELLS as u32)
            );
            assert_eq!(total.read::<u32>(&mut gpu, ..)?, [expected_total]);
            world::assert_faults(&guard.read(&mut gpu)?, round.into());
            assert_eq!(Vec::from_iter(guard.take_prints().kept.iter().map(|print| &*print.text)), ["3.0"; 5]);
            world::assert_sums(&inspector.read(&mut gpu)?, round + 1);
            grid.restore(&grid.save(&mut gpu)?)?;
        }
        if round % PERIOD == PERIOD - 1 {
            held.push(Held::now(&interposer, &gpu));
        }
    }
    assert_flat(&held);
    drop((guard, inspector, sort, scan, reduce, grid, warm, add_mean, count, sum, faulty, total, sums, gpu));
    interposer.assert_clean();
    Ok(())
}
