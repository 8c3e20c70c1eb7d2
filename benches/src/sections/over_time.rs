//! What the command's series and numbered pictures cost.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Options, open};
use crate::command::{micros_a_step, run_in, spring_scene};
use crate::measure::{is_cpu, median, wall_time};
use crate::report::{Figure, attempt};

const SERIES: &str =
    "The spring step in the command: wall time with a row of series at every step, against none";
const PICTURES: &str = "Pictures of 1,024 × 1,024 from the command, one a step (5 ms is 200 a second)";
/// Each instrument's name in a row, its table in a scene, and the macro that makes the step feed it.
const INSTRUMENTS: [(&str, &str, &str); 2] =
    [("a probe", "probes.fieldProbe", "PROBE"), ("stats", "stats", "CHANNELS")];

pub(super) fn run(options: &Options) -> Result<()> {
    let Some(command) = &options.command else { return Ok(()) };
    let (command, gpu) = (&std::path::absolute(command)?, open()?);
    let (sizes, [steps, pictures]) =
        (options.particles(&gpu, &[1 << 20], &[10_000]), if is_cpu(&gpu) { [50, 5] } else { [20_000, 1000] });
    drop(gpu);
    for (count, instrument) in sizes.into_iter().flat_map(|count| INSTRUMENTS.map(|it| (count, it))) {
        attempt(format!("a series of {}", instrument.0), || series(command, count, instrument, steps));
    }
    for scene in ["gpu-state", "cavity"] {
        for (row, output) in [("numbered PNGs", "--png={step}.png"), ("an animated PNG", "--video=film.png")]
        {
            attempt(format!("{row} of {scene}"), || film(command, scene, row, output, pictures));
        }
    }
    Ok(())
}

fn series(command: &Path, count: u32, (row, table, define): (&str, &str, &str), steps: u32) -> Result<()> {
    let folder = spring_scene(count, Some((table, define)))?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        for (output, times) in [None, Some("--series=rows.csv")].into_iter().zip(&mut times) {
            let json = run_in(folder.path(), command, ".", steps, output)?;
            times.push(micros_a_step(&json)?);
        }
    }
    let rows = fs::read_to_string(folder.path().join("rows.csv"))?;
    let whole_rows = rows.lines().filter(|row| row.split(',').nth(2) == Some(&count.to_string()));
    ensure!(whole_rows.count() == steps as usize, "some rows are missing, or miss particles");
    let [without, with] = times.map(|times| median(&times));
    Figure::new(SERIES, row, without, "µs").at(count).send();
    Figure::new(SERIES, format!("{row}, with the series"), with, "µs")
        .at(count)
        .against(without)
        .at_most(&[1.05])
        .send();
    Ok(())
}

/// From start to exit, less the same for a single picture.
fn film(command: &Path, scene: &str, row: &str, output: &str, pictures: u32) -> Result<()> {
    let time = |steps| -> Result<f64> {
        let folder = tempfile::tempdir()?;
        let (time, _) = wall_time(|| run_in(folder.path(), command, scene, steps, Some(output)))?;
        let files = if output.contains("{step}") { steps as usize } else { 1 };
        ensure!(fs::read_dir(folder.path())?.count() == files, "some files are missing");
        Ok(time.as_secs_f64() * 1e3)
    };
    let each = (time(1 + pictures)? - time(1)?) / f64::from(pictures);
    let targets: &[f64] = if output.contains("{step}") { &[5.0] } else { &[] };
    Figure::new(PICTURES, format!("{scene}, as {row}"), each, "ms").at_most(targets).send();
    Ok(())
}
