//! Whether time and memory grow faster than the population.

use anyhow::Result;

use super::spring::measure;
use super::{Options, open};
use crate::measure::median;
use crate::particles::Particles;
use crate::report::{Figure, attempt};
use crate::spring::Variant;

const TIME: &str = "Scaling: GPU time a particle and step, against the first size";
const MEMORY: &str = "Scaling: the instrument's memory";
const VARIANTS: [Variant; 3] = [Variant::Bare, Variant::Probe, Variant::Stats(1)];

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    let options = &Options { rounds: options.rounds.min(3), ..options.clone() };
    let mut first = Vec::new();
    for count in options.particles(&gpu, &[10_000_000, 40_000_000, 160_000_000], &[10_000, 40_000]) {
        let Some(particles) = attempt(count, || Particles::new(&mut gpu, count)) else { continue };
        for measured in measure(&mut gpu, &particles, &VARIANTS, options) {
            let (variant, bytes) = (measured.variant, measured.extra_bytes as f64);
            let picos = median(&measured.rounds) * 1e6 / f64::from(count);
            let baseline = first.iter().find(|(other, _)| *other == variant).map(|&(_, picos)| picos);
            first.push((variant, picos));
            Figure::new(TIME, variant, picos, "ps").at(count).against(baseline).send();
            if variant != Variant::Bare {
                let limit = (8.0 * f64::from(count)) / f64::from(1 << 20) + 16.0;
                let figure = Figure::new(MEMORY, variant, bytes / f64::from(1 << 20), "MiB").at(count);
                figure.at_most(&[limit][..usize::from(variant != Variant::Probe)]).send();
            }
        }
    }
    Ok(())
}
