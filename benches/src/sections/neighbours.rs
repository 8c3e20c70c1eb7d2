//! The density job, and how it grows.

use anyhow::Result;
use field_frame::Gpu;

use super::{Options, open};
use crate::measure::{median_of_rounds, warm_up};
use crate::neighbours::{DensityJob, SIZES, VARIANTS, Work, steps_a_frame};
use crate::report::{Figure, attempt};

/// The title of the table that the peers' figures are compared with.
pub const TABLE: &str = "Neighbours: GPU time of a step";
const GROWTH: &str = "Neighbours: the density job for each point, against the smallest size";
const GROWING_SIZES: [u32; 4] = [1_000_000, 10_000_000, 30_000_000, 100_000_000];
const MOST_BYTES_A_POINT: f64 = 48.0;

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &SIZES, &[10_000]) {
        for (row, share, work) in VARIANTS {
            attempt(format!("{row} at {count}"), || {
                let mut job = DensityJob::new(&mut gpu, count, share)?;
                Figure::new(TABLE, row, measure(&mut gpu, &mut job, work, count, options)?, "µs")
                    .at(count)
                    .send();
                Ok(())
            });
        }
    }
    Ok(())
}

pub(super) fn run_growth(options: &Options) -> Result<()> {
    let (mut gpu, mut smallest) = (open()?, None);
    for count in options.particles(&gpu, &GROWING_SIZES, &[10_000, 30_000]) {
        attempt(format!("{count} points"), || {
            let mut job = DensityJob::new(&mut gpu, count, 1.0)?;
            let each = measure(&mut gpu, &mut job, Work::Whole, count, options)? * 1e6 / f64::from(count);
            Figure::new(GROWTH, "time", each, "ps").at(count).against(*smallest.get_or_insert(each)).send();
            let bytes = job.grid_bytes as f64 / f64::from(count);
            Figure::new(GROWTH, "the grid's memory", bytes, "B")
                .at(count)
                .at_most(&[MOST_BYTES_A_POINT])
                .send();
            Ok(())
        });
    }
    Ok(())
}

fn measure(gpu: &mut Gpu, job: &mut DensityJob, work: Work, count: u32, options: &Options) -> Result<f64> {
    let steps = steps_a_frame(count, options.steps);
    warm_up(|| job.time(gpu, work, steps))?;
    let time = median_of_rounds(options.rounds, || job.time(gpu, work, steps))?;
    if work != Work::Build {
        job.check(gpu)?;
    }
    Ok(time)
}
