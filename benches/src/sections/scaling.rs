//! Whether time and memory grow faster than the population.

use anyhow::Result;

use super::spring::{HUGE, measure, ratio_targets, report_memory};
use super::{Options, open};
use crate::measure::median;
use crate::particles::Particles;
use crate::report::{Figure, attempt};
use crate::spring::Variant;

const TIME: &str = "Scaling: GPU time a particle and step, against the first size";
const COST: &str = "Scaling: time a step, against bare";
const MEMORY: &str = "Scaling: the instrument's memory";
const VARIANTS: [Variant; 3] = [Variant::Bare, Variant::Probe, Variant::Stats(1)];

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    let options = &Options { rounds: options.rounds.min(3), ..options.clone() };
    let mut first = Vec::new();
    for count in options.particles(&gpu, &[10_000_000, 40_000_000, HUGE], &[10_000, 40_000]) {
        let Some(particles) = attempt(count, || Particles::new(&mut gpu, count)) else { continue };
        let mut bare = None;
        for measured in measure(&mut gpu, &particles, &VARIANTS, options) {
            let (variant, micros) = (measured.variant, median(&measured.rounds));
            let picos = micros * 1e6 / f64::from(count);
            let baseline = first.iter().find(|(other, _)| *other == variant).map(|&(_, picos)| picos);
            first.push((variant, picos));
            Figure::new(TIME, variant, picos, "ps").at(count).against(baseline).send();
            Figure::new(COST, variant, micros, "µs")
                .at(count)
                .against(bare)
                .at_most(ratio_targets(variant, count))
                .send();
            if variant == Variant::Bare {
                bare = Some(micros);
            } else {
                report_memory(MEMORY, variant, count, measured.extra_bytes);
            }
        }
    }
    Ok(())
}
