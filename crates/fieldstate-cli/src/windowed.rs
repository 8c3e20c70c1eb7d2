//! The loop with a window: the scene's runner as a simulation of `field-view`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use field_core::card::Card;
use field_frame::{Frame, Gpu, Target, Timing};
use field_slot::Slot;
use field_view::{Knob, Simulation, Window};

use crate::args::Run;
use crate::output::Record;
use crate::runner::Runner;
use crate::{interrupt, terminal};

const RECORD_CARDS_EVERY: Duration = Duration::from_millis(100);

struct Shown<'a> {
    runner: &'a mut Runner,
    /// In the order of the runner's.
    knobs: Vec<Knob>,
    record: Record,
    has_started: bool,
    /// Whether a step or a reset failed part-way.
    is_torn: bool,
    /// The steps of the frame being recorded, and when the last one ended.
    steps: u64,
    last_frame: Option<Instant>,
    /// When cards were last kept for the report, if one is wanted.
    cards_at: Option<Instant>,
}

/// Returns `None`, having said why, if no window can be opened. Nothing has then been run.
///
/// The inner error is one that left the simulation whole, so that its files can still be written.
pub(crate) fn run(runner: &mut Runner, gpu: &mut Gpu, options: &Run) -> Result<Option<(Record, Result<()>)>> {
    if !has_display() {
        terminal::say("There is no display, so this run is headless.");
        return Ok(None);
    }
    let knobs = runner.knobs().iter();
    let knobs: Vec<_> = knobs
        .map(|knob| {
            let [low, high] = knob.spec.range.map(|end| knob.nearest(end));
            Knob::new(&knob.spec.name, knob.get(), low..=high)
        })
        .collect();
    let scene = runner.scene();
    let mut window =
        Window::new(&scene.name).steps_per_frame(scene.picture.steps_per_frame).paused(options.paused);
    window = runner.instruments().probes().iter().fold(window, Window::probe);
    window = runner.instruments().stats().into_iter().fold(window, Window::stats);
    window = runner.editors().map(|(_, editor)| editor).fold(window, Window::editor);
    window = knobs.iter().fold(window, Window::knob);
    window = options.steps.into_iter().fold(window, Window::steps);

    let cards_at = options.report.as_ref().map(|_| Instant::now());
    let mut shown = Shown {
        runner,
        knobs,
        record: Record::default(),
        has_started: false,
        is_torn: false,
        steps: 0,
        last_frame: None,
        cards_at,
    };
    let texts_before: Vec<_> = slots(shown.runner).map(|slot| slot.text()).collect();
    let outcome = window.run(gpu, &mut shown);
    show_unsaved_slots(shown.runner, &texts_before);
    match outcome {
        Err(error) if !shown.has_started => {
            terminal::say(format_args!("There is no display to use, so this run is headless ({error:#})."));
            return Ok(None);
        }
        Err(error) if shown.is_torn || gpu.device().check().is_err() => return Err(error),
        _ => {}
    }
    if interrupt::requested() {
        terminal::say(format_args!("Interrupted after step {}", gpu.steps()));
    }
    Ok(Some((shown.record, outcome)))
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn slots(runner: &Runner) -> impl Iterator<Item = Slot> {
    runner.editors().flat_map(|(_, editor)| editor.slots())
}

/// Closing the window must not lose what was typed into it.
fn show_unsaved_slots(runner: &Runner, texts_before: &[String]) {
    for slot in slots(runner) {
        let (text, saved) = (slot.text(), slot.path().and_then(|path| std::fs::read_to_string(path).ok()));
        if !texts_before.contains(&text)
            && saved.is_none_or(|saved| saved.trim_start_matches('\u{feff}') != text)
        {
            terminal::say(format_args!(
                "The slot `{}` was edited and not saved. Its text:\n{text}\n",
                slot.name()
            ));
        }
    }
}

impl Shown<'_> {
    fn prepare(&mut self) -> Result<()> {
        self.has_started = true;
        self.runner.knobs().iter().zip(&self.knobs).try_for_each(|(bound, slider)| {
            // A typed value can lie outside the slider.
            slider.set(bound.nearest(slider.get()));
            bound.set(slider.get())
        })
    }
}

impl Simulation<anyhow::Error> for Shown<'_> {
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.prepare()?;
        self.steps += 1;
        self.runner.step(frame).inspect_err(|_| self.is_torn = true)
    }

    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.prepare()?;
        self.runner.draw(frame, target)
    }

    fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.prepare()?;
        self.record = Record::default();
        self.runner.start(gpu).inspect_err(|_| self.is_torn = true)
    }

    fn cards(&mut self) -> Vec<Card> {
        self.runner.instruments().latest_pool_cards()
    }

    fn after_frame(&mut self, _: &mut Gpu, timing: &Timing) -> Result<ControlFlow<()>> {
        // Time spent paused is no step's, and the first frame is part of start-up.
        let steps = std::mem::take(&mut self.steps);
        if let Some(last_frame) = self.last_frame.replace(Instant::now()) {
            if steps > 0 {
                self.record.add_wall_time(steps, last_frame.elapsed());
            }
            if timing.steps > 0 {
                self.record.add_gpu_time(timing);
            }
        }
        if let Some(at) = self.cards_at.as_mut().filter(|at| steps > 0 && at.elapsed() >= RECORD_CARDS_EVERY)
        {
            *at = Instant::now();
            self.record.add_cards(self.runner.instruments().latest_cards());
        }
        Ok(if interrupt::requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}
