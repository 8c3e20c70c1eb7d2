//! A scene file is saved again and again. A reload that fails must leave the running scene whole.

use std::fs;

use field_testkit::{Card, Fault, Interposer, wait_until};
use fieldstate::Gpu;
use fieldstate::checkpoint::{Array, Scalar};
use fieldstate::scene::{Error, Loader, Reload, Result, Simulation};
use tempfile::TempDir;

use crate::drops::{Thing, drop_in_any_order};
use crate::held::{Held, assert_flat};
use crate::sweep::assert_typed;

/// With `N = 2`, `sized` is new, so the setup runs again, and it writes past that buffer's end.
const SCENE: &str = "
    buffers.sum = { type = 'uint', count = 1, ping-pong = true }
    buffers.sized = { type = 'uint', count = 'N' }
    buffers.spots = { type = 'vec2', init = [[0.5, 0.5], [0.7, 0.5], [0.2, 0.1]] }
    images.dot = { size = [1, 1], format = 'r32ui' }
    [[passes]]
    shader = 'sim.comp'
    threads = 1
    once = true
    bind = { to = 'sum', from = 'sum.previous', sized = 'sized', dot = 'dot', add = 100, place = '2 * N - 2' }
    [[passes]]
    shader = 'sim.comp'
    threads = 1
    bind = { to = 'sum', from = 'sum.previous', sized = 'sized', dot = 'dot', add = 1, place = 0 }";
const SHADER: &str = "#version 450
    layout(binding = 0) buffer To { uint value; } to;
    layout(binding = 1) buffer From { uint value; } from;
    layout(binding = 2) buffer Sized { uint a[]; } sized;
    layout(binding = 3, r32ui) uniform uimage2D dot;
    layout(push_constant) uniform Push { uint add, place; };
    void main() {
        to.value = from.value + add;
        sized.a[place] = add;
        imageAtomicAdd(dot, ivec2(0), add);
    }";
const SUM_LINE: u32 = 8;

/// What the scene can have besides: a value, a birth, a sort and a rebuild a step.
const INSTRUMENTS: &str = "
    [[passes]]
    shader = 'count.comp'
    threads = 1
    [[passes]]
    sort = 'sized'
    [[passes]]
    neighbours = 'near'
    positions = 'spots'
    [neighbours.near]
    radius = 0.25
    min = [0, 0]
    max = [1, 1]
    [pools.herd]
    capacity = 4096
    [stats]
    sketch-size = 16
    accumulate = true";
const COUNTER: &str = r#"#version 450
    {% property "fieldStats" %} {% property "herd" %}
    void main() { uvec2 id; herdSpawn(id); fieldStatsRecord(0, 1.0); }"#;

struct Live {
    sim: Simulation,
    gpu: Gpu,
    folder: TempDir,
    instruments: &'static str,
    steps: u32,
    saves: u32,
}

impl Live {
    fn start(interposer: &Interposer, instruments: &'static str) -> Result<Self> {
        let (folder, mut gpu) = (TempDir::new()?, interposer.open()?);
        let scene = format!("params.N = 1{SCENE}{instruments}");
        for (name, text) in [("scene.toml", &*scene), ("sim.comp", SHADER), ("count.comp", COUNTER)] {
            fs::write(folder.path().join(name), text)?;
        }
        let loader = Loader::new().inspect(format!("sim.comp:{SUM_LINE}"));
        // SAFETY: the shaders are guarded.
        let sim = unsafe { loader.load(&folder)?.start(&mut gpu) }?;
        let mut live = Self { sim, gpu, folder, instruments, steps: 0, saves: 0 };
        live.step().map(|()| live)
    }

    /// Saves the scene with these first lines, and waits to hear what came of it.
    fn save(&mut self, first_lines: &str) -> Result<Reload> {
        self.saves += 1;
        let text = format!("{first_lines} # {}{SCENE}{}", self.saves, self.instruments);
        fs::write(self.folder.path().join("scene.toml"), text)?;
        let mut outcome = None;
        wait_until("it reloads", || {
            outcome = self.sim.follow_file(&mut self.gpu, |_| Ok(())).transpose();
            outcome.is_some()
        });
        outcome.unwrap()
    }

    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        self.sim.step(&mut self.gpu, 1)
    }

    /// Compares all that the scene holds with what its steps must have made.
    fn check(&mut self, length: usize, faults: usize) -> Result<()> {
        let Self { sim, gpu, steps, .. } = self;
        assert_eq!((gpu.steps(), sim.is_torn()), (u64::from(*steps), false));
        assert_eq!([sim.read::<u32>(gpu, "sum")?, sim.read(gpu, "dot")?], [[100 + *steps]; 2]);
        assert_eq!(sim.read::<u32>(gpu, "sized")?.len(), length);
        assert_eq!(sim.faults(gpu)?.len(), faults);
        let inspection = sim.inspection(gpu)?;
        let sums = inspection.line("sim.comp", SUM_LINE).and_then(|line| line.values.first());
        assert_eq!(sums.map(|sums| sums.max()[0].to_f64()), Some(f64::from(100 + *steps)));
        if !self.instruments.is_empty() {
            let found = sim.snapshots(gpu)?;
            let counts =
                (found.stats[0].finite_count(), found.pools[0].counters.alive, found.grids[0].points);
            assert_eq!(counts, (u64::from(*steps), *steps, 3));
        }
        Ok(())
    }

    /// The old scene is as it was, and goes on.
    fn check_refused(&mut self, reload: &Reload, cause: &str, length: usize, faults: usize) -> Result<()> {
        assert!(reload.errors.is_some() && reload.to_string().contains(cause), "{reload}");
        self.check(length, faults)?;
        self.step()?;
        self.check(length, faults)
    }
}

/// Runs out of memory at this call of a reload. It gives the scene back if that has turned the reload down.
fn starve(interposer: &Interposer, mut live: Live, before: usize) -> Result<Option<Live>> {
    interposer.plan(Fault::OutOfMemory, before);
    let outcome = live.save("params.N = 2");
    let struck = interposer.struck();
    interposer.heal();
    match outcome {
        Ok(reload) if reload.errors.is_some() => {
            live.check_refused(&reload, "out of memory", 1, 0)?;
            interposer.assert_valid();
            return Ok(Some(live));
        }
        Ok(reload) => {
            assert_eq!(reload.lost, ["sized"], "after {struck:?}");
            live.step()?;
            live.check(2, 1)?;
        }
        Err(Error::Gpu(error)) if live.gpu.device().check().is_err() => {
            assert_typed(interposer, &error, true)
        }
        Err(error) => panic!("after {struck:?}: {error}"),
    }
    drop(live);
    interposer.assert_clean();
    Ok(None)
}

#[test]
fn a_reload_that_runs_out_of_memory_at_any_call_leaves_the_scene_whole() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    let (mut survivor, mut refusals) = (None, 0);
    for before in 0.. {
        let live = survivor.map_or_else(|| Live::start(&interposer, ""), Ok)?;
        survivor = starve(&interposer, live, before)?;
        refusals += usize::from(survivor.is_some());
        if interposer.struck().is_none() {
            println!("{refusals} refusals at {before} calls");
            break;
        }
    }
    assert!(refusals > 20);
    Ok(())
}

#[test]
fn a_reload_that_loses_the_device_at_any_call_says_so_and_leaves_nothing() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    let mut live = Live::start(&interposer, "")?;
    let calls = interposer.calls_of(|| assert!(live.save("params.N = 2").unwrap().errors.is_none()));
    drop(live);
    assert!(calls.contains(&"vkQueueSubmit") && calls.contains(&"vkWaitSemaphores"), "{calls:?}");
    for (before, &call) in calls.iter().enumerate() {
        for fault in [Fault::Lost, Fault::Timeout].into_iter().filter(|fault| fault.fits(call)) {
            let mut live = Live::start(&interposer, "")?;
            interposer.plan(fault, before);
            match live.save("params.N = 2") {
                Err(Error::Gpu(error)) => assert_typed(&interposer, &error, true),
                other => panic!("{fault:?} at {call}, call {before}, gave {other:?}"),
            }
            assert!(live.step().is_err(), "{fault:?} at {call}, call {before}");
            drop(live);
            interposer.heal();
            interposer.assert_clean();
        }
    }
    Ok(())
}

/// The making of each instrument has a sweep of its own, so this fails only the buffers that carry their state over.
#[test]
fn instruments_that_cannot_be_passed_on_stay_whole() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    let mut live = Live::start(&interposer, INSTRUMENTS)?;
    let calls = interposer.calls_of(|| assert!(live.save("params.N = 2").unwrap().errors.is_none()));
    drop(live);
    let (made, mut refusals) =
        (calls.iter().rposition(|&call| call == "vkCreateComputePipelines").unwrap(), 0);
    for before in (made..calls.len()).filter(|&place| calls[place] == "vkCreateBuffer") {
        refusals +=
            usize::from(starve(&interposer, Live::start(&interposer, INSTRUMENTS)?, before)?.is_some());
        interposer.assert_clean();
    }
    println!("{refusals} refusals");
    assert!(refusals > 0);
    Ok(())
}

#[test]
fn good_and_broken_saves_leave_everything_flat() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    let (mut live, mut held) = (Live::start(&interposer, INSTRUMENTS)?, Vec::new());
    // Its header fits a buffer of `uint`, so it is refused only when the new scene is being filled.
    Array::new(Scalar::F32, &[1], 0.5_f32.to_le_bytes().into())?.save(live.folder.path().join("half.npy"))?;
    let unfit = "params.N = 3\nbuffers.more = { type = 'uint', init = 'half.npy' }";
    for round in 0..4 {
        // The second of these needs no setup.
        for lines in
            ["params.N = 2", "params.N = 2\nbuffers.more = { type = 'uint', count = 9 }", "params.N = 1"]
        {
            let reload = live.save(lines)?;
            assert!(reload.errors.is_none(), "{reload}");
            live.step()?;
        }
        for (lines, cause) in [("params.N = 'M'", "`M`"), (unfit, "0.5")] {
            let reload = live.save(lines)?;
            live.check_refused(&reload, cause, 1, 1)?;
        }
        live.sim.take_notices();
        held.extend((round >= 1).then(|| Held::now(&interposer, &live.gpu)));
    }
    assert_flat(&held);
    drop(live);
    interposer.assert_clean();
    Ok(())
}

#[test]
fn a_scene_goes_in_any_order_with_steps_in_flight_and_a_save_on_its_way() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    for seed in 0..6 {
        let mut live = Live::start(&interposer, if seed == 0 { INSTRUMENTS } else { "" })?;
        let editors = Vec::from_iter(live.sim.editors().map(|(_, editor)| editor.clone()));
        assert!(live.save("params.N = 2")?.errors.is_none());
        let Live { mut sim, mut gpu, folder, .. } = live;
        fs::write(folder.path().join("scene.toml"), format!("params.N = 3{SCENE}"))?;
        let mut frame = gpu.frame()?;
        sim.record_step(&mut frame)?;
        frame.end_step()?;
        sim.inspector().request(frame.recorder())?;
        frame.submit()?;

        let (guard, inspector) = (sim.guard().clone(), sim.inspector().clone());
        let things: [Thing; _] = [
            Box::new(sim),
            Box::new(guard.clone()),
            Box::new(inspector.clone()),
            Box::new(editors),
            Box::new(folder),
        ];
        drop_in_any_order(things.into(), gpu, seed)?;
        let inspection = inspector.latest().unwrap();
        let sums = &inspection.files[0].line(SUM_LINE).unwrap().values[0];
        assert_eq!((sums.max()[0].to_f64(), guard.faults().len()), (102.0, 1), "seed {seed}");
        drop((guard, inspector));
        interposer.assert_clean();
    }
    Ok(())
}
