//! What editing does to the CPU time of frames.
//!
//! A machine can stall any frame. Spells with and without edits take turns, and frames are grouped by their part in an
//! edit, so that a stall of ours shows in one group and the machine's in all.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use field_frame::Gpu;

use crate::gpu_state::GpuState;
use crate::measure::{median, micros, quantile};
use crate::report::Figure;

const TABLE: &str = "CPU time of a frame, with and without ten structural edits a second";

const EDITS_PER_SPELL: u32 = 10;
const EDIT_PERIOD: Duration = Duration::from_millis(100);
const FRAME_PERIOD: Duration = Duration::from_millis(4);
const MOST_RISE_MICROS: f64 = 1000.0;

/// A frame's time, and what it did for an edit.
#[derive(Clone, Copy, Default)]
struct Timed {
    micros: f64,
    sets_slot: bool,
    takes_pipeline: bool,
    frees_pipeline: bool,
}

/// `new_force` gives code that the driver has not seen.
pub(super) fn run(
    scene: &mut GpuState,
    gpu: &mut Gpu,
    rounds: u32,
    mut new_force: impl FnMut() -> String,
) -> Result<()> {
    let (mut quiet, mut edited) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        quiet.extend(spell(scene, gpu, &[])?);
        let texts: Vec<_> = (0..EDITS_PER_SPELL).map(|_| new_force()).collect();
        edited.extend(spell(scene, gpu, &texts)?);
    }
    figures(&quiet, &edited).into_iter().for_each(Figure::send);
    Ok(())
}

/// Runs frames for a second, and on until the last of `texts` has replaced the pipeline before it.
fn spell(scene: &mut GpuState, gpu: &mut Gpu, texts: &[String]) -> Result<Vec<Timed>> {
    let (slot, start) = (scene.sim.slot("force")?, Instant::now());
    let mut edits = (0..).map(|index| EDIT_PERIOD * index).zip(texts).peekable();
    let (mut frames, mut running) = (Vec::<Timed>::new(), slot.running());
    loop {
        let is_settled = edits.peek().is_none() && !slot.is_pending();
        let before = std::mem::replace(&mut running, slot.running());
        let takes_pipeline = running != before;
        let frees_pipeline = frames.last().is_some_and(|last| last.takes_pipeline);
        if is_settled
            && !takes_pipeline
            && !frees_pipeline
            && start.elapsed() >= EDIT_PERIOD * EDITS_PER_SPELL
        {
            break;
        }
        let edit = edits.next_if(|(due, _)| start.elapsed() >= *due);
        let begun = Instant::now();
        if let Some((_, text)) = edit {
            slot.set(&**text);
        }
        scene.submit(gpu, 1)?;
        let micros = micros(begun.elapsed());
        frames.push(Timed { micros, sets_slot: edit.is_some(), takes_pipeline, frees_pipeline });
        // No wait for the device here: it would free the replaced pipeline outside the timed part.
        std::thread::sleep(FRAME_PERIOD.saturating_sub(begun.elapsed()));
    }
    ensure!(texts.last().is_none_or(|last| *last == running.1), "the edit was refused: {}", slot.report());
    scene.top_speed(gpu)?;
    Ok(frames)
}

fn figures(quiet: &[Timed], edited: &[Timed]) -> Vec<Figure> {
    let times = |frames: &[Timed], keep: fn(&Timed) -> bool| -> Vec<f64> {
        frames.iter().filter(|frame| keep(frame)).map(|frame| frame.micros).collect()
    };
    let (without, with) = (times(quiet, |_| true), times(edited, |_| true));
    let usual = median(&without);
    let rise = quantile(&with, 1.0) - usual;
    let mut figures = vec![
        Figure::new(TABLE, "the worst with edits, less the median without", rise, "µs")
            .at_most(&[MOST_RISE_MICROS]),
    ];
    for (group, times) in [
        ("no edits", without),
        ("edits", with),
        ("edits, sets the slot", times(edited, |it| it.sets_slot)),
        ("edits, takes the new pipeline", times(edited, |it| it.takes_pipeline)),
        ("edits, frees the old pipeline", times(edited, |it| it.frees_pipeline)),
        (
            "edits, none of these",
            times(edited, |it| !(it.sets_slot || it.takes_pipeline || it.frees_pipeline)),
        ),
    ] {
        for (rank, q) in [("median", 0.5), ("99th percentile", 0.99), ("worst", 1.0)] {
            figures.push(Figure::new(TABLE, format!("{group}: {rank}"), quantile(&times, q), "µs"));
        }
        let late = times.iter().filter(|&&time| time - usual > MOST_RISE_MICROS).count();
        let unit = format!("of {} frames", times.len());
        figures.push(Figure::new(TABLE, format!("{group}: rose past the bound"), late as f64, &unit));
    }
    figures
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_frame_counts_in_its_own_group_and_no_stall_without_edits_excuses_it() {
        let plain = |micros| Timed { micros, ..Timed::default() };
        let quiet = [100.0, 100.0, 3000.0].map(plain);
        let edited = [
            plain(1100.0),
            Timed { sets_slot: true, ..plain(150.0) },
            Timed { takes_pipeline: true, ..plain(200.0) },
            Timed { frees_pipeline: true, ..plain(1500.0) },
        ];
        let figures = figures(&quiet, &edited);
        assert_eq!((figures[0].value, &figures[0].targets[..]), (1400.0, &[1000.0][..]));
        let late = figures.iter().filter(|figure| figure.row.ends_with("past the bound"));
        let late: Vec<_> = late.map(|figure| format!("{} {}", figure.value, figure.unit)).collect();
        let expected = ["1 of 3", "1 of 4", "0 of 1", "0 of 1", "1 of 1", "0 of 1"];
        assert_eq!(late, expected.map(|count| format!("{count} frames")));
    }
}
