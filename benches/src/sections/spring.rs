//! The spring step under each instrument, in GPU time.

use std::time::Duration;

use anyhow::Result;
use field_frame::Gpu;

use super::{Options, open};
use crate::measure::{median, micros, quantile, warm_up};
use crate::particles::Particles;
use crate::report::{Figure, attempt};
use crate::spring::{Spring, Variant};

/// The title of the main table.
pub const TABLE: &str = "Spring step: time a step, against bare (bare against plain ash)";
const DETAIL: &str = "Spring step: the instrument's own passes, and further checks";
const MEMORY: &str = "Spring step: extra memory and readback";

const TINY: u32 = 1000;
const SMALL: u32 = 40_000;
pub(super) const MEDIUM: u32 = 1 << 20;
pub(super) const LARGE: u32 = 1 << 24;
pub(super) const HUGE: u32 = 160_000_000;
/// The numbers of particles at which the peers are measured too.
pub const SIZES: [u32; 3] = [SMALL, MEDIUM, LARGE];

/// A variant that passed its checks.
pub(super) struct Measured {
    pub(super) variant: Variant,
    /// Microseconds a step, in each round.
    pub(super) rounds: Vec<f64>,
    pub(super) extra_bytes: u64,
    own_passes: f64,
    bytes_read_a_step: u64,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    let is_wanted = |variant: &Variant| {
        matches!(variant, Variant::PlainAsh | Variant::Bare)
            || options.only.is_empty() && variant.suits(&gpu)
            || options.only.iter().any(|part| variant.to_string().contains(part))
    };
    let variants: Vec<_> = Variant::ALL.into_iter().filter(is_wanted).collect();
    for count in options.particles(&gpu, &[TINY, SMALL, MEDIUM, LARGE], &[10_000]) {
        attempt(format!("{count} particles"), || {
            let particles = Particles::new(&mut gpu, count)?;
            report(count, &measure(&mut gpu, &particles, &variants, options));
            Ok(())
        });
    }
    Ok(())
}

/// Times the variants in turn, round after round, so that a drifting clock touches all alike.
pub(super) fn measure(
    gpu: &mut Gpu,
    particles: &Particles,
    variants: &[Variant],
    options: &Options,
) -> Vec<Measured> {
    let (steps, label) = (options.steps, |variant| format!("{variant} at {}", particles.count()));
    let mut running = Vec::new();
    for &variant in variants {
        running.extend(attempt(label(variant), || prepare(gpu, particles, variant, steps)));
    }
    if let Some((spring, _)) = running.first_mut() {
        attempt("warming up", || warm_up(|| spring.time(gpu, steps)));
    }
    for _ in 0..options.rounds {
        running.retain_mut(|(spring, measured)| {
            let timing = attempt(label(measured.variant), || {
                // Brings back into the cache what the variant before has pushed out.
                spring.time(gpu, 2)?;
                spring.time(gpu, steps)
            });
            timing.map(|timing| measured.rounds.push(micros(timing.total / steps))).is_some()
        });
    }
    // At once, while the card's clocks are still up.
    running.retain_mut(|(spring, measured)| {
        attempt(label(measured.variant), || break_down(gpu, spring, steps, measured)).is_some()
    });
    running.retain_mut(|(spring, _)| attempt(label(spring.variant()), || spring.check(gpu, steps)).is_some());
    running.into_iter().map(|(_, measured)| measured).collect()
}

fn prepare<'a>(
    gpu: &mut Gpu,
    particles: &'a Particles,
    variant: Variant,
    steps: u32,
) -> Result<(Spring<'a>, Measured)> {
    gpu.wait()?;
    let before = gpu.memory().usage();
    let mut spring = Spring::new(gpu, particles, variant)?;
    spring.time(gpu, 2)?;
    let extra_bytes = gpu.memory().usage().bytes.saturating_sub(before.bytes);
    spring.check(gpu, steps)?;
    Ok((spring, Measured { variant, rounds: Vec::new(), extra_bytes, own_passes: 0.0, bytes_read_a_step: 0 }))
}

fn break_down(gpu: &mut Gpu, spring: &mut Spring<'_>, steps: u32, measured: &mut Measured) -> Result<()> {
    let read_before = gpu.memory().usage().bytes_read;
    gpu.set_pass_timing(true);
    let timing = spring.time(gpu, steps);
    gpu.set_pass_timing(false);
    let own: Duration =
        timing?.passes.iter().filter(|pass| &*pass.name != "step").map(|pass| pass.total).sum();
    measured.bytes_read_a_step = (gpu.memory().usage().bytes_read - read_before) / u64::from(steps);
    measured.own_passes = micros(own / steps);
    Ok(())
}

fn report(count: u32, all: &[Measured]) {
    let find = |variant| all.iter().find(|measured| measured.variant == variant);
    let time_of = |variant| find(variant).map(|measured| median(&measured.rounds));
    for Measured { variant, rounds, extra_bytes, own_passes, .. } in all {
        let baseline = match variant {
            Variant::PlainAsh => None,
            Variant::Bare => time_of(Variant::PlainAsh),
            _ => time_of(Variant::Bare),
        };
        let targets = if baseline.is_some() { ratio_targets(*variant, count) } else { &[] };
        Figure::new(TABLE, variant, median(rounds), "µs").at(count).against(baseline).at_most(targets).send();
        if !matches!(variant, Variant::PlainAsh | Variant::Bare | Variant::DisabledProbe) {
            Figure::new(DETAIL, variant, *own_passes, "µs").at(count).send();
            report_memory(MEMORY, *variant, count, *extra_bytes);
        }
    }
    for measured in [Variant::Probe, Variant::Stats(1)].into_iter().filter_map(find) {
        let row = format!("{}: read back a step", measured.variant);
        Figure::new(MEMORY, row, measured.bytes_read_a_step as f64, "B").at(count).send();
    }
    if let Some((bare, probed)) = time_of(Variant::Bare).zip(time_of(Variant::Probe)) {
        let targets: &[f64] = if count == SMALL { &[2.0, 5.0] } else { &[] };
        Figure::new(DETAIL, "added by the probe", probed - bare, "µs").at(count).at_most(targets).send();
    }
    if let Some(one) = time_of(Variant::Stats(1)) {
        let targets: &[f64] = match count {
            TINY => &[10.0, 15.0],
            SMALL => &[20.0, 35.0],
            _ => &[],
        };
        Figure::new(DETAIL, "whole step with stats", one, "µs").at(count).at_most(targets).send();
        if let Some((bare, sixteen)) = time_of(Variant::Bare).zip(time_of(Variant::Stats(16))) {
            let added = Figure::new(DETAIL, "added by 16 channels, against 1", sixteen - bare, "µs");
            added.at(count).against(one - bare).at_most(if count == MEDIUM { &[4.0] } else { &[] }).send();
        }
    }
    if let Some(Measured { rounds, .. }) = find(Variant::Bare) {
        let spread = (quantile(rounds, 0.75) - quantile(rounds, 0.25)) / median(rounds);
        Figure::new(DETAIL, "noise: bare's interquartile range", 100.0 * spread, "%").at(count).send();
    }
}

/// Stats may take six bytes for each value of `keep`, and 16 MiB.
pub(super) fn report_memory(table: &'static str, variant: Variant, count: u32, bytes: u64) {
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let limit = [mebibytes(6 * u64::from(variant.keep())) + 16.0];
    let limit: &[f64] = if variant == Variant::Probe { &[] } else { &limit };
    Figure::new(table, variant, mebibytes(bytes), "MiB").at(count).at_most(limit).send();
}

pub(super) fn ratio_targets(variant: Variant, count: u32) -> &'static [f64] {
    match (variant, count) {
        (Variant::Bare, MEDIUM | LARGE) => &[1.03],
        (Variant::Probe, MEDIUM) => &[1.05, 1.15],
        (Variant::Probe, LARGE) => &[1.02, 1.05],
        (Variant::Stats(1), MEDIUM) => &[1.2, 1.35],
        (Variant::Stats(1), LARGE) => &[1.09, 1.12],
        (Variant::Stats(1), HUGE) => &[1.02, 1.03],
        (Variant::DrawnStats, LARGE) => &[1.03, 1.05],
        (Variant::HardStats, LARGE) => &[1.15, 1.3],
        (Variant::Stats(64), LARGE) => &[5.0, 8.0],
        _ => &[],
    }
}
