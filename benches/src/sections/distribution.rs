//! What it costs to learn a distribution.

use anyhow::Result;

use super::{Options, SPRING_SIZES, open};
use crate::distribution::{Distribution, Method};
use crate::measure::median_micros;
use crate::report::{Figure, attempt};

const TABLE: &str = "Learning the distribution of this many values: wall time, against a full readback";

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for count in options.particles(&gpu, &SPRING_SIZES, &[10_000]) {
        let Some(mut values) = attempt(count, || Distribution::new(&gpu, count)) else { continue };
        let mut full = None;
        for method in Method::ALL {
            let time =
                attempt(format!("{method} at {count}"), || median_micros(|| values.time(&mut gpu, method)));
            let Some(time) = time else { continue };
            Figure::new(TABLE, method, time, "µs").at(count).against(full).send();
            if method == Method::FullReadback {
                full = Some(time);
            }
        }
    }
    Ok(())
}
