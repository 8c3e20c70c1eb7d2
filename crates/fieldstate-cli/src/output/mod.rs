//! What a run leaves behind: a checkpoint, arrays, a picture, a report and JSON.

mod captures;
pub(crate) mod channels;
mod charts;
mod destination;
mod faults;
mod files;
mod history;
mod intervals;
mod json;
mod lineage;
mod lines;
mod periodic;
mod pipes;
mod plots;
mod record;
mod report;
mod room;

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use field_frame::{Gpu, Target};
use field_guard::FaultKind;
use field_scene::{Fault, Inspection, Outline, Simulation};

pub(crate) use periodic::Journal;
pub(crate) use record::Record;

use self::destination::{Destination, Fill};
use self::intervals::{is_numbered, numbered};
use self::lineage::Lineage;
use self::periodic::Closed;
use self::plots::Plots;
use self::report::HtmlReport;
use crate::args::Run;
use crate::{notices, terminal};

pub(crate) struct Outputs<'a> {
    options: &'a Run,
    planned: Vec<files::PlannedOutput>,
    /// What the last picture is drawn into, if there is to be one.
    target: Option<Target>,
    lineage: Lineage,
    plots: Option<Plots>,
    written: Vec<String>,
    failures: Vec<String>,
}

impl<'a> Outputs<'a> {
    /// Fails if an output has a name that cannot be written.
    pub(crate) fn check(options: &'a Run, scene: &Outline) -> Result<Self> {
        options.check_intervals()?;
        let planned = files::check_names(options, scene)?;
        if !options.quantiles.is_empty() && !scene.has_stats() && options.series.is_none() {
            terminal::say(format_args!(
                "warning: --quantiles: {} has no [stats], so there are none",
                scene.name()
            ));
        }
        if options.restart_stats && scene.accumulates_from().is_none() {
            let scene = scene.name();
            terminal::say(format_args!(
                "warning: --restart-stats: {scene} accumulates no statistics, so none restart"
            ));
        }
        let lineage = Lineage::new(options.resume.as_deref());
        Ok(Self {
            options,
            planned,
            target: None,
            lineage,
            plots: None,
            written: Vec::new(),
            failures: Vec::new(),
        })
    }

    /// Fails if there is no room for an output. The device's own limits have been met by now.
    pub(crate) fn prepare(&mut self, scene: &Outline, gpu: &Gpu) -> Result<()> {
        files::check_room(&self.planned)?;
        self.prepare_target(scene, false, gpu)
    }

    /// Starts what is written as the run goes.
    pub(crate) fn open_journal(&self, simulation: &mut Simulation, gpu: &Gpu) -> Result<Journal<'a>> {
        Journal::open(self.options, self.lineage.clone(), simulation, gpu)
    }

    fn prepare_target(&mut self, scene: &Outline, is_inspected: bool, gpu: &Gpu) -> Result<()> {
        // An instrument that only draws feed must have the same figures with and without `--png`.
        // A strict run must not pass without having tried its draws.
        let is_asked_for = self.options.png.is_some() || self.options.report.is_some() || self.options.strict;
        let is_wanted = scene.has_draws() && (is_asked_for || is_inspected || scene.measures_the_picture());
        let old = self.target.take();
        self.target = is_wanted.then(|| target_for(scene, old, gpu)).transpose()?;
        Ok(())
    }

    /// Writes all that was asked for. One output that fails does not cost the others.
    pub(crate) fn write(
        mut self,
        simulation: &mut Simulation,
        gpu: &mut Gpu,
        record: Record,
        journal: Closed,
    ) -> Result<()> {
        Closed { lineage: self.lineage, plots: self.plots, written: self.written, failures: self.failures } =
            journal;
        // The state comes before the picture, so that asking for one cannot change it.
        self.write_state(simulation, gpu);
        let described = self.describe(simulation, gpu, record);
        self.note(described);
        self.written.iter().for_each(|name| terminal::say(format_args!("Wrote {name}")));
        if simulation.is_torn() {
            self.failures.push("the last step did not finish, so the outputs hold a part of it".into());
        }
        ensure!(self.failures.is_empty(), "{}", self.failures.join("\n"));
        Ok(())
    }

    fn write_state(&mut self, simulation: &Simulation, gpu: &mut Gpu) {
        if let Some(path) = &self.options.checkpoint {
            let path = &numbered(path, gpu.steps());
            let keeps_old = simulation.is_torn() || !self.lineage.includes(path);
            self.put(&Destination { path, usual_name: "checkpoint.npz", keeps_old }, &mut |out| {
                simulation.export_checkpoint(gpu, out)
            });
        }
        for (name, path) in self.options.save.iter().filter(|(_, path)| !is_numbered(path)) {
            let usual_name =
                if files::saves_png(simulation.outline(), name, path) { "image.png" } else { "buffer.npy" };
            self.put(&Destination { path, usual_name, keeps_old: false }, &mut |out| {
                files::save(simulation, gpu, name, path, out)
            });
        }
    }

    /// The picture, the report, the cards and the figures.
    fn describe(&mut self, simulation: &mut Simulation, gpu: &mut Gpu, mut record: Record) -> Result<()> {
        let options = self.options;
        // A draw can spawn and kill too, and that belongs to no step.
        let pools = simulation.pool_snapshots(gpu)?;
        let png = self.prepare_target(simulation.outline(), simulation.inspects_the_picture(), gpu).and_then(
            |()| self.target.take().map(|target| last_picture(simulation, gpu, target)).transpose(),
        );
        let png = self.note(png).flatten();
        if let Some((path, png)) = options.png.as_ref().filter(|path| !is_numbered(path)).zip(png.as_ref()) {
            self.put_bytes(path, "picture.png", png);
        }

        let mut readings = simulation.readings(gpu)?;
        readings.newest.pools = pools;
        record.add_cards(readings.newest.cards().into_iter().map(Some).collect());
        let faults = simulation.faults(gpu)?;
        notices::show_remarks(simulation.take_notices());
        let mut inspection = self.note(simulation.inspection(gpu).map_err(Into::into)).unwrap_or_default();
        record.asked_lines.iter().for_each(|asked| asked.narrow(&mut inspection));
        self.write_captures(simulation, &inspection);
        if let Some(path) = &options.report {
            self.put_bytes(
                path,
                "report.html",
                report(simulation, gpu, png.as_deref(), &record, self.plots.as_ref(), &faults, &inspection)
                    .as_bytes(),
            );
        }
        terminal::say_inspection(&inspection);
        terminal::say_cards(&record.newest_cards());
        let from_step = simulation.outline().accumulates_from();
        if let Some(from_step) = from_step.filter(|&from_step| from_step > 0 && from_step >= gpu.steps()) {
            terminal::say(format_args!(
                "note: the statistics are empty, since they accumulate from step {from_step}"
            ));
        }
        if !options.origins && faults.iter().any(|it| it.kind == FaultKind::NonFinite && it.origin.is_none())
        {
            terminal::say("note: to find where a NaN was born, add --origins");
        }
        terminal::say(summary(gpu.steps(), &record, faults.len()));
        let (text, name) = if options.json {
            (
                json::describe(
                    simulation,
                    gpu,
                    &record,
                    (&readings, &inspection),
                    &faults,
                    &options.quantiles,
                )?,
                "figures.json",
            )
        } else {
            (json::quantile_lines(&readings, &options.quantiles)?, "quantiles.txt")
        };
        if text.is_empty() {
            return Ok(());
        }
        terminal::result(&text).map_err(|error| {
            destination::rescue(name.as_ref(), error, &mut |out| Ok(writeln!(out, "{text}")?))
        })
    }

    fn write_captures(&mut self, simulation: &Simulation, inspection: &Inspection) {
        for (target, path) in &self.options.capture {
            let Some(capture) = simulation.capture_in(inspection, target) else {
                self.failures.push(format!(
                    "--capture: the shader of {target} has not run, so {} is not written",
                    path.display()
                ));
                continue;
            };
            let to = |usual_name| Destination { path, usual_name, keeps_old: false };
            if captures::is_picture(path) {
                let picture = capture.picture(None);
                terminal::say(format_args!("In {}, {}", path.display(), captures::legend(capture, &picture)));
                self.put(&to("capture.png"), &mut |out| Ok(captures::write_png(&picture, out)?));
            } else {
                self.put(&to("capture.npy"), &mut |out| Ok(captures::write_npy(capture, out)?));
            }
        }
    }

    fn put_bytes(&mut self, path: &Path, usual_name: &str, bytes: &[u8]) {
        self.put(&Destination { path, usual_name, keeps_old: false }, &mut |out| Ok(out.write_all(bytes)?));
    }

    fn put(&mut self, to: &Destination<'_>, fill: &mut Fill<'_>) {
        if self.note(to.write(fill)).is_some() {
            self.written.push(to.path.display().to_string());
        }
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.failures.push(format!("{error:#}"))).ok()
    }
}

/// The old target, unless a reload has changed the picture's size.
fn target_for(scene: &Outline, old: Option<Target>, gpu: &Gpu) -> field_scene::Result<Target> {
    old.filter(|old| old.size() == scene.picture_size()).map_or_else(|| scene.new_target(gpu), Ok)
}

fn last_picture(simulation: &mut Simulation, gpu: &mut Gpu, mut target: Target) -> Result<Vec<u8>> {
    simulation
        .redraw(gpu, &mut target)
        .map_err(|error| anyhow!("cannot draw the last picture: {error:#}"))?;
    Ok(target.read(gpu)?.to_png()?)
}

fn speed(record: &Record) -> Option<String> {
    let wall = record.speed.wall_seconds_a_step()?;
    let gpu = record
        .speed
        .gpu_seconds_a_step()
        .map_or(String::new(), |gpu| format!(", {:.1} µs a step on the device", gpu * 1e6));
    let digits = if wall > 0.1 { 2 } else { 0 };
    Some(format!("{:.digits$} steps a second{gpu}", 1.0 / wall))
}

fn summary(steps: u64, record: &Record, faults: usize) -> String {
    let plural = if steps == 1 { "" } else { "s" };
    let faults = match faults {
        0 => String::new(),
        1 => ", with 1 fault".into(),
        many => format!(", with {many} faults"),
    };
    format!(
        "{steps} step{plural} done{faults}{}",
        speed(record).map_or(String::new(), |speed| format!(": {speed}"))
    )
}

fn report(
    simulation: &Simulation,
    gpu: &Gpu,
    png: Option<&[u8]>,
    record: &Record,
    plots: Option<&Plots>,
    faults: &[Fault],
    inspection: &Inspection,
) -> String {
    let scene = simulation.outline();
    let mut facts = vec![
        ("device".to_owned(), gpu.device().properties().name.clone()),
        ("steps".to_owned(), gpu.steps().to_string()),
        ("simulated time".to_owned(), (simulation.time(gpu.steps()) as f32).to_string()),
    ];
    facts.extend(speed(record).map(|speed| ("speed".to_owned(), speed)));
    facts.extend(
        scene.buffers().iter().map(|buffer| (format!("buffer {}", buffer.name()), buffer.description())),
    );
    facts.extend(scene.images().iter().map(|image| (format!("image {}", image.name()), image.description())));
    facts.extend(scene.params().iter().map(|param| (format!("param {}", param.name()), param.to_string())));
    facts.extend(simulation.knobs().iter().map(|knob| (format!("knob {}", knob.name()), knob.to_string())));
    let slots = simulation.editors().flat_map(|(_, editor)| editor.slots());
    let slots = slots.map(|slot| (slot.name().to_owned(), slot.running().1)).collect();
    HtmlReport {
        title: scene.name(),
        png,
        faults,
        inspection,
        facts,
        slots,
        histories: &record.histories,
        plots,
    }
    .to_html()
}
