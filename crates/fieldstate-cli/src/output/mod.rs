//! What a run leaves behind: a checkpoint, arrays, a picture, a report and JSON.

mod charts;
mod files;
mod history;
mod json;
mod record;
mod report;

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use field_checkpoint::write_atomically;
use field_frame::{Gpu, Target};

pub(crate) use files::check;
pub(crate) use record::Record;

use self::report::Report;
use crate::args::Run;
use crate::runner::Runner;
use crate::scene::Scene;
use crate::terminal;

/// What the last picture will be drawn into, if one is wanted.
pub(crate) fn target(options: &Run, scene: &Scene, gpu: &Gpu) -> Result<Option<Target>> {
    let is_wanted = !scene.draws.is_empty() && (options.png.is_some() || options.report.is_some());
    is_wanted.then(|| Target::new(gpu, scene.picture.size)).transpose().map_err(|error| {
        match &scene.picture.place {
            Some(place) => place.error(error),
            None => error.into(),
        }
    })
}

/// Writes all that was asked for. One file that fails does not cost the others.
pub(crate) fn write(
    options: &Run,
    runner: &mut Runner,
    gpu: &mut Gpu,
    target: Option<Target>,
    mut record: Record,
) -> Result<()> {
    let mut files = Tally::default();
    // The state comes before the picture, so that asking for one cannot change it.
    if let Some(path) = &options.checkpoint {
        files.note(path, runner.capture(gpu).and_then(|checkpoint| Ok(checkpoint.save(path)?)));
    }
    for (buffer, path) in &options.save {
        files.note(path, runner.read(buffer, gpu).and_then(|array| Ok(array.save(path)?)));
    }
    let png = target.map(|target| last_picture(runner, gpu, target)).transpose();
    let png = png.unwrap_or_else(|error| {
        files.fail(&error);
        None
    });
    if let Some((path, png)) = options.png.as_ref().zip(png.as_ref()) {
        files.note(path, write_bytes(path, png));
    }

    let readings = runner.instruments().read(gpu)?;
    record.add_cards(readings.cards());
    if let Some(path) = &options.report {
        files.note(path, write_bytes(path, report(runner, gpu, png.as_deref(), &record).as_bytes()));
    }
    terminal::say_cards(&record.newest_cards());
    terminal::say(summary(gpu.steps(), &record));
    files.written.iter().for_each(|name| terminal::say(format_args!("Wrote {name}")));
    if options.json {
        terminal::result(json::describe(gpu, &record, &readings, &options.quantiles)?)?;
    }
    ensure!(files.failures.is_empty(), "{}", files.failures.join("\n"));
    Ok(())
}

#[derive(Default)]
struct Tally {
    written: Vec<String>,
    failures: Vec<String>,
}

impl Tally {
    fn note(&mut self, path: &Path, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.written.push(path.display().to_string()),
            Err(error) => self.fail(&error),
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.failures.push(format!("{error:#}"));
    }
}

fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(write_atomically(path, |file| file.write_all(bytes))?)
}

fn last_picture(runner: &mut Runner, gpu: &mut Gpu, mut target: Target) -> Result<Vec<u8>> {
    let mut frame = gpu.frame()?;
    runner.draw(&mut frame, &mut target)?;
    frame.submit()?;
    Ok(target.read(gpu)?.to_png()?)
}

fn speed(record: &Record) -> Option<String> {
    let wall = record.wall_seconds_a_step()?;
    let gpu = record
        .gpu_seconds_a_step()
        .map_or(String::new(), |gpu| format!(", {:.1} µs a step on the device", gpu * 1e6));
    let digits = if wall > 0.1 { 2 } else { 0 };
    Some(format!("{:.digits$} steps a second{gpu}", 1.0 / wall))
}

fn summary(steps: u64, record: &Record) -> String {
    let plural = if steps == 1 { "" } else { "s" };
    format!("{steps} step{plural} done{}", speed(record).map_or(String::new(), |speed| format!(": {speed}")))
}

fn report(runner: &Runner, gpu: &Gpu, png: Option<&[u8]>, record: &Record) -> String {
    let scene = runner.scene();
    let mut facts = vec![
        ("device".to_owned(), gpu.device().properties().name.clone()),
        ("steps".to_owned(), gpu.steps().to_string()),
        ("simulated time".to_owned(), (scene.clock.time(gpu.steps()) as f32).to_string()),
    ];
    facts.extend(speed(record).map(|speed| ("speed".to_owned(), speed)));
    facts
        .extend(scene.buffers.iter().map(|buffer| (format!("buffer {}", buffer.name), buffer.description())));
    facts.extend(
        runner.knobs().iter().map(|knob| (format!("knob {}", knob.spec.name), knob.get().to_string())),
    );
    let slots = runner.editors().flat_map(|(_, editor)| editor.slots());
    let slots = slots.map(|slot| (slot.name().to_owned(), slot.running().1)).collect();
    Report { title: &scene.name, png, facts, slots, histories: &record.histories }.to_html()
}
