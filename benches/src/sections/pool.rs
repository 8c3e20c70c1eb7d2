//! The spring step over a population that churns, against one that is fixed.

use anyhow::{Result, bail, ensure};
use field_frame::{Gpu, Kernel, Living};
use field_pool::{Births, Pool};

use super::{Options, open};
use crate::measure::{gpu_time, median, micros, warm_up};
use crate::particles::{Particles, compiler};
use crate::report::{Figure, attempt};
use crate::spring::{Spring, Variant};

const TABLE: &str = "Spring step over this many living: GPU time, against a fixed population";
const MILLION: u32 = 1_000_000;

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for living in options.particles(&gpu, &[MILLION], &[10_000]) {
        attempt(format!("{living} living"), || compare(&mut gpu, living, options));
    }
    Ok(())
}

fn compare(gpu: &mut Gpu, living: u32, options: &Options) -> Result<()> {
    // An even number leaves each population on the half that it wrote last.
    let (steps, capacity) = (options.steps.next_multiple_of(2), living.saturating_add(living / 4));
    let (fixed, bodies) = (Particles::new(gpu, living)?, Particles::new(gpu, capacity)?);
    let mut fixed = Spring::new(gpu, &fixed, Variant::Bare)?;
    let [bodies] = &bodies.slabs[..] else { bail!("{capacity} places do not fit one dispatch") };
    let pool = Pool::builder(capacity).build(gpu)?;
    drop(pool.spawn(Births::new(living))?);
    let churn = Kernel::glsl(shader!("benches/churn.comp")).name("step");
    let mut churn = churn.compiler(compiler()).with(&pool).build(gpu)?;
    bodies.bind(&mut churn)?;
    churn.bind_with("first", |step| step as u32)?;

    let mut taken = 0;
    let mut time_pool = |gpu: &mut Gpu, steps: u32| {
        taken += u64::from(steps);
        gpu_time(gpu, |frame| {
            for _ in 0..steps {
                // SAFETY: the shader touches only the pool's places, and the buffers have an element for each.
                unsafe { frame.dispatch(&mut churn, Living(&pool)) }?;
                frame.end_step()?;
            }
            Ok(())
        })
    };
    time_pool(gpu, 200)?;
    warm_up(|| fixed.time(gpu, steps))?;
    let (mut fixed_times, mut pool_times) = (Vec::new(), Vec::new());
    for _ in 0..options.rounds {
        fixed.time(gpu, 2)?;
        fixed_times.push(micros(fixed.time(gpu, steps)?.total / steps));
        time_pool(gpu, 2)?;
        pool_times.push(micros(time_pool(gpu, steps)?.total / steps));
    }
    gpu.set_pass_timing(true);
    let timing = time_pool(gpu, steps);
    gpu.set_pass_timing(false);

    fixed.check(gpu, steps)?;
    let counters = pool.read(gpu)?;
    let (found, wanted) =
        ((counters.alive, counters.deaths, counters.refused), (living, taken * u64::from(living / 100), 0));
    ensure!(found == wanted, "(alive, deaths, refused) is {found:?}, not {wanted:?}");
    let figure = |row: &str, time| Figure::new(TABLE, row, time, "µs").at(living);
    figure("fixed", median(&fixed_times)).send();
    let churning = figure("pool, 1% replaced a step", median(&pool_times)).against(median(&fixed_times));
    churning.at_most(if living == MILLION { &[1.5] } else { &[] }).send();
    for pass in timing?.passes {
        figure(&format!("of which: {}", pass.name), micros(pass.total / steps)).send();
    }
    Ok(())
}
