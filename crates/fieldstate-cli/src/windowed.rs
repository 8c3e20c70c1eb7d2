//! The loop with a window: a scene as a simulation of `field-view`.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use field_core::card::Card;
use field_frame::{Frame, Gpu, Target, Timing};
use field_scene::Simulation;
use field_view::{Knob, Unsaved, Window};

use crate::args::Run;
use crate::output::Record;
use crate::strict::Lookout;
use crate::{interrupt, notices, terminal};

const RECORD_CARDS_EVERY: Duration = Duration::from_millis(100);

struct Shown<'a> {
    simulation: &'a mut Simulation,
    /// In the order of the simulation's.
    sliders: Vec<Slider>,
    record: Record,
    has_started: bool,
    /// The steps of the frame being recorded, and when the last one ended.
    steps: u64,
    last_frame: Option<Instant>,
    /// When cards were last kept for the report, if one is wanted.
    cards_at: Option<Instant>,
    /// There is one in a strict run.
    lookout: Option<Lookout>,
}

struct Slider {
    knob: Knob,
    first_value: f64,
    /// Whether the last value was refused. A drag can bring a new one with every frame.
    is_refused: bool,
    /// Whether the run has said that the accumulated statistics mix its values.
    has_mixed_totals: bool,
}

/// Returns `None`, having said why, if no window can be opened. Nothing has then been run.
///
/// The inner error is whatever ended a window that had started, so that the caller can still write the files.
pub(crate) fn run(
    simulation: &mut Simulation,
    gpu: &mut Gpu,
    options: &Run,
) -> Result<Option<(Record, Result<()>)>> {
    if !has_display() {
        terminal::say("There is no display, so this run is headless.");
        return Ok(None);
    }
    let knobs = simulation.knobs().iter();
    let sliders: Vec<_> = knobs
        .map(|knob| {
            let first_value = knob.get();
            Slider {
                knob: Knob::new(knob.name(), first_value, knob.range()),
                first_value,
                is_refused: false,
                has_mixed_totals: false,
            }
        })
        .collect();
    let scene = simulation.outline();
    let mut window = Window::new(scene.name())
        .steps_per_frame(scene.steps_per_frame())
        .paused(options.paused)
        .guard(simulation.guard());
    window = simulation.probes().fold(window, Window::probe);
    window = simulation.stats().into_iter().fold(window, Window::stats);
    window = simulation.editors().map(|(_, editor)| editor).fold(window, Window::editor);
    window = sliders.iter().map(|slider| &slider.knob).fold(window, Window::knob);
    window = options.steps.into_iter().fold(window, Window::steps);

    let cards_at = options.report.as_ref().map(|_| Instant::now());
    let mut shown = Shown {
        simulation,
        sliders,
        record: Record::default(),
        has_started: false,
        steps: 0,
        last_frame: None,
        cards_at,
        lookout: options.strict.then(Lookout::default),
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| window.run(gpu, &mut shown)))
        .unwrap_or_else(|_| Err(anyhow!("the run ended with the internal error above")));
    if let (Err(error), false) = (&outcome, shown.has_started) {
        terminal::say(format_args!("There is no display to use, so this run is headless ({error:#})."));
        return Ok(None);
    }
    shown.take_knobs();
    shown.say_changed_knobs();
    Ok(Some((shown.record, outcome)))
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// The option that gives a knob this value, as it is typed into a shell.
fn knob_option(name: &str, value: f64) -> String {
    let setting = format!("{name}={}", format!("{value:?}").trim_end_matches(".0"));
    let needs_quotes = shlex::try_quote(name).is_ok_and(|quoted| quoted != name);
    let quoted = shlex::try_quote(&setting).ok().filter(|_| needs_quotes);
    // After a space, a leading hyphen would begin another option.
    let joint = if name.starts_with('-') { '=' } else { ' ' };
    format!("--knob{joint}{}", quoted.as_deref().unwrap_or(&setting))
}

impl Shown<'_> {
    fn prepare(&mut self) {
        self.has_started = true;
        self.take_knobs();
    }

    /// A typed value can lie outside the slider, and beyond what the knob's members hold.
    fn take_knobs(&mut self) {
        for (bound, slider) in self.simulation.knobs().iter().zip(&mut self.sliders) {
            let value = slider.knob.get();
            if value.to_bits() == bound.get().to_bits() {
                continue;
            }
            let refusal = bound.set(value).err();
            if let Some(why) = &refusal {
                slider.knob.refuse(bound.get(), format_args!("{why:#}"));
                if !slider.is_refused {
                    terminal::say(format_args!("The edit was refused: {why:#}"));
                }
            }
            slider.is_refused = refusal.is_some();
            if refusal.is_none() && !slider.has_mixed_totals && self.simulation.has_totals() {
                slider.has_mixed_totals = true;
                terminal::say(format_args!(
                    "note: the accumulated statistics include steps at other values of `{}`; Reset begins them again",
                    bound.name()
                ));
            }
        }
    }

    fn say_changed_knobs(&self) {
        let options: Vec<_> = (self.simulation.knobs().iter().zip(&self.sliders))
            .filter(|(bound, slider)| bound.get() != slider.first_value)
            .map(|(bound, _)| knob_option(bound.name(), bound.get()))
            .collect();
        if !options.is_empty() {
            terminal::say(format_args!(
                "Knobs were changed. To run with their values: {}",
                options.join(" ")
            ));
        }
    }
}

impl field_view::Simulation<anyhow::Error> for Shown<'_> {
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.prepare();
        self.steps += 1;
        Ok(self.simulation.record_step(frame)?)
    }

    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.prepare();
        Ok(self.simulation.record_draws(frame, target)?)
    }

    fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.prepare();
        self.record = Record::default();
        Ok(self.simulation.reset(gpu)?)
    }

    fn cards(&mut self) -> Vec<Card> {
        self.simulation.latest_pool_cards()
    }

    fn keep_unsaved(&mut self, unsaved: &Unsaved) {
        let program = self.simulation.editors().nth(unsaved.editor).map(|(name, _)| name);
        terminal::say(format_args!("{}: {unsaved}", program.unwrap_or_default()));
    }

    fn after_frame(&mut self, gpu: &mut Gpu, timing: &Timing) -> Result<ControlFlow<()>> {
        notices::show_remarks(self.simulation.take_notices());
        // Time spent paused is no step's, and the first frame is part of start-up.
        let steps = std::mem::take(&mut self.steps);
        if let Some(last_frame) = self.last_frame.replace(Instant::now()) {
            if steps > 0 {
                self.record.speed.add_wall_time(steps, last_frame.elapsed());
            }
            if timing.steps > 0 {
                self.record.speed.add_gpu_time(timing);
            }
        }
        if let Some(at) = self.cards_at.as_mut().filter(|at| steps > 0 && at.elapsed() >= RECORD_CARDS_EVERY)
        {
            *at = Instant::now();
            self.record.add_cards(self.simulation.latest_cards());
        }
        let has_offended =
            self.lookout.as_mut().map_or(Ok(false), |it| it.should_stop(self.simulation, gpu))?;
        Ok(if has_offended || interrupt::requested() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }
}
