//! Sorts, a scan and a sum.

use anyhow::Result;
use field_frame::Gpu;

use super::{Options, open};
use crate::measure::{median_of_rounds, warm_up};
use crate::neighbours::SIZES;
use crate::primitives::{Numbers, Primitive};
use crate::report::{Figure, attempt};

/// The title of the section's table.
pub const TABLE: &str = "Sort, scan and reduce of random 32-bit numbers: GPU time";

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &SIZES, &[10_000]) {
        attempt(format!("{count} numbers"), || measure(&mut gpu, count, options));
    }
    Ok(())
}

fn measure(gpu: &mut Gpu, count: u32, options: &Options) -> Result<()> {
    let mut numbers = Numbers::new(gpu, count)?;
    warm_up(|| numbers.time(gpu, Primitive::Pairs, options.steps))?;
    for primitive in Primitive::ALL {
        let time = median_of_rounds(options.rounds, || numbers.time(gpu, primitive, options.steps))?;
        numbers.check(gpu, primitive)?;
        Figure::new(TABLE, primitive.name(), time, "µs").at(count).send();
    }
    Ok(())
}
