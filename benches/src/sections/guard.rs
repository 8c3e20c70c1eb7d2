//! What a guard costs, against the same work without one.

use anyhow::{Result, ensure};
use field_frame::{Compute, Gpu, Kernel, ProgramBuilder, Threads};
use field_guard::{Guard, GuardBuilder};
use glam::Vec4;

use super::spring::{LARGE, MEDIUM};
use super::{Options, open};
use crate::density::Cloud;
use crate::gpu_state::{Force, GpuState, PARTICLES, edited_force};
use crate::measure::{gpu_time, median, micros, warm_up};
use crate::particles::{Particles, compiler};
use crate::report::{Figure, attempt};

const SPRING: &str = "Guards: the spring step, against no guard";
const DENSITY: &str = "Guards: the density sum, against no guard";
const SHADOWS: &str = "Guards: the memory of the search for races, against the data that the step writes";
const EDITS: &str = "Guards: from a structural edit until it has run, against no guard";

/// What the spring step writes of each particle.
const WRITTEN_BYTES: u64 = 48;

/// One kernel under one guard, or none.
struct Contender {
    row: &'static str,
    targets: &'static [f64],
    kernel: Kernel,
    guard: Option<Guard>,
    count: u32,
    /// Microseconds a step.
    rounds: Vec<f64>,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &[MEDIUM, LARGE], &[10_000]) {
        attempt(format!("the spring step at {count}"), || spring(&mut gpu, count, options));
    }
    for count in options.particles(&gpu, &[MEDIUM], &[10_000]) {
        attempt(format!("the density sum at {count}"), || density(&mut gpu, count, options));
    }
    attempt("edits", || edits(&mut gpu, options));
    Ok(())
}

fn spring(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let (particles, default) = (Particles::new(gpu, count)?, Guard::builder());
    let [slab] = &particles.slabs[..] else { anyhow::bail!("so many particles need several buffers") };
    let mut all = Vec::new();
    for (row, checks, targets) in [
        ("no guard", None, &[][..]),
        ("default guard", Some(default), if count >= LARGE { &[1.05] } else { &[1.10] }),
        ("origins", Some(default.origins(true)), &[1.2]),
        ("races", Some(default.races(true)), &[2.0]),
    ] {
        let before = gpu.memory().usage().bytes;
        let builder = Kernel::glsl(shader!("benches/spring.comp")).compiler(compiler());
        let contender = all.push_mut(Contender::new(gpu, builder, count, row, checks, targets)?);
        slab.bind(&mut contender.kernel)?;
        let age = particles.last_age(gpu)?;
        contender.time(gpu, 2)?;
        ensure!(particles.last_age(gpu)? == age + 2.0, "with {row}, the last particle did not move");
        if row == "races" {
            let [taken, written] =
                [gpu.memory().usage().bytes - before, WRITTEN_BYTES * u64::from(count)].map(|it| it as f64);
            Figure::new(SHADOWS, row, taken / f64::from(1 << 20), "MiB")
                .at(count)
                .against(written / f64::from(1 << 20))
                .at_most(&[1.0])
                .send();
        }
    }
    let within = count.saturating_sub(MEDIUM);
    let builder = Kernel::glsl(shader!("benches/spring.comp")).compiler(compiler());
    let faulty =
        all.push_mut(Contender::new(gpu, builder, count, "up to a million faults", Some(default), &[2.0])?);
    slab.bind(&mut faulty.kernel)?;
    faulty.kernel.bind("heat", &gpu.buffer("too short").zero_init::<Vec4>(within as usize)?)?;

    take_turns(gpu, &mut all, options)?;
    for (index, contender) in all.iter().enumerate() {
        let (found, wanted) =
            (contender.first_faults(gpu)?, vec![within; if index + 1 == all.len() { 2 } else { 0 }]);
        ensure!(
            found == wanted,
            "with {}, the invocations at fault are {found:?}, not {wanted:?}",
            contender.row
        );
    }
    report(SPRING, &all);
    Ok(())
}

fn density(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let (cloud, default, mut all) = (Cloud::new(gpu, count)?, Guard::builder(), Vec::new());
    for (row, checks, targets) in [
        ("no guard", None, &[][..]),
        ("default guard", Some(default), &[1.15]),
        ("origins", Some(default.origins(true)), &[2.0]),
    ] {
        let contender = all.push_mut(Contender::new(
            gpu,
            Kernel::glsl(shader!("benches/density.comp")),
            count,
            row,
            checks,
            targets,
        )?);
        cloud.bind(&mut contender.kernel)?;
        contender.time(gpu, 1)?;
        cloud.check(gpu)?;
        ensure!(contender.first_faults(gpu)?.is_empty(), "with {row}, it has faults");
    }
    take_turns(gpu, &mut all, options)?;
    report(DENSITY, &all);
    Ok(())
}

fn edits(gpu: &mut Gpu, options: &Options) -> Result<()> {
    let count = options.particles(gpu, &[PARTICLES], &[256])[0];
    let mut scenes = Vec::new();
    for force in [Force::StackSl, Force::Guarded] {
        scenes.push((GpuState::new(gpu, count, force, |_| {})?, Vec::new()));
    }
    warm_up(|| scenes[0].0.submit(gpu, 1))?;
    for shape in 1..=options.rounds {
        for (scene, times) in &mut scenes {
            times.push(micros(scene.edit_to_live(gpu, &edited_force(shape, 1.0))?) / 1e3);
            scene.top_speed(gpu)?;
        }
    }
    let [plain, guarded] = [0, 1].map(|index| median(&scenes[index].1));
    Figure::new(EDITS, "no guard", plain, "ms").send();
    Figure::new(EDITS, "default guard", guarded, "ms").against(plain).at_most(&[1.3]).send();
    Ok(())
}

impl Contender {
    fn new(
        gpu: &Gpu,
        builder: ProgramBuilder<Compute>,
        count: u32,
        row: &'static str,
        checks: Option<GuardBuilder>,
        targets: &'static [f64],
    ) -> Result<Self> {
        let guard = checks.map(|checks| checks.quiet().build(gpu));
        let kernel = guard.iter().fold(builder, ProgramBuilder::guard).build(gpu)?;
        Ok(Self { row, targets, kernel, guard, count, rounds: Vec::new() })
    }

    /// Each frame finds its faults anew, so that the cost of a first report is counted too.
    fn time(&mut self, gpu: &mut Gpu, steps: u32) -> Result<f64> {
        self.guard.iter().filter(|guard| !guard.faults().is_empty()).for_each(Guard::reset);
        let timing = gpu_time(gpu, |frame| {
            for _ in 0..steps {
                // SAFETY: both shaders return past the count, and only one that has a guard is given a shorter buffer.
                unsafe { frame.dispatch(&mut self.kernel, Threads(self.count)) }?;
                frame.end_step()?;
            }
            Ok(())
        })?;
        Ok(micros(timing.total / steps))
    }

    fn first_faults(&self, gpu: &mut Gpu) -> Result<Vec<u32>> {
        let faults = self.guard.as_ref().map(|guard| guard.read(gpu)).transpose()?;
        Ok(faults.iter().flatten().map(|fault| fault.invocation).collect())
    }
}

/// Times them in turn, round after round, so that a drifting clock touches all alike.
fn take_turns(gpu: &mut Gpu, all: &mut [Contender], options: &Options) -> Result<()> {
    warm_up(|| all[0].time(gpu, options.steps))?;
    for _ in 0..options.rounds {
        for contender in &mut *all {
            contender.time(gpu, 2)?;
            let time = contender.time(gpu, options.steps)?;
            contender.rounds.push(time);
        }
    }
    Ok(())
}

/// The first has no guard.
fn report(table: &str, all: &[Contender]) {
    for Contender { row, targets, guard, count, rounds, .. } in all {
        let baseline = guard.as_ref().map(|_| median(&all[0].rounds));
        Figure::new(table, row, median(rounds), "µs").at(*count).against(baseline).at_most(targets).send();
    }
}
