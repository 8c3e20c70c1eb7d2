//! The loop with a window: a scene as a simulation of `field-view`.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use field_core::card::Card;
use field_frame::{Frame, Gpu, Target, Timing};
use field_scene::{Mouse, Simulation};
use field_view::{Pointer, UnsavedEdit, Window};

use crate::args::Run;
use crate::output::{Journal, Record};
use crate::sliders::Sliders;
use crate::strict::Lookout;
use crate::{interrupt, notices, terminal};

const RECORD_CARDS_EVERY: Duration = Duration::from_millis(100);

struct Shown<'a, 'options> {
    simulation: &'a mut Simulation,
    journal: &'a mut Journal<'options>,
    sliders: Sliders,
    /// What the scene's compiler reads in place of its shaders.
    typed: &'a field_scene::Unsaved,
    /// Why the last save of the scene file was refused.
    trouble: Option<String>,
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

/// Returns `None`, having said why, if no window can be opened. Nothing has then been run.
///
/// The inner error is whatever ended a window that had started, so that the caller can still write the files.
pub(crate) fn run(
    simulation: &mut Simulation,
    gpu: &mut Gpu,
    options: &Run,
    typed: &field_scene::Unsaved,
    journal: &mut Journal<'_>,
) -> Result<Option<(Record, Result<()>)>> {
    if !has_display() {
        terminal::say("There is no display, so this run is headless.");
        return Ok(None);
    }
    let sliders = Sliders::new(simulation);
    let asked = simulation.asked_lines();
    let first_source = asked.first_file().map(|file| &*file.name).or(simulation.first_shader_of_a_step());
    let window = window_of(simulation, &sliders, typed).paused(options.paused);
    let window =
        first_source.into_iter().fold(window, Window::source).source_view(!options.inspect.is_empty());
    let window = options.steps.into_iter().fold(window, Window::steps);

    let cards_at = options.report.as_ref().map(|_| Instant::now());
    let mut shown = Shown {
        simulation,
        journal,
        sliders,
        typed,
        trouble: None,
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
    shown.prepare();
    shown.sliders.say_unsaved(shown.simulation);
    shown.simulation.narrow_setup_inspection(&asked);
    shown.record.asked_lines = Some(asked);
    Ok(Some((shown.record, outcome)))
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn window_of(simulation: &Simulation, sliders: &Sliders, typed: &field_scene::Unsaved) -> Window {
    let scene = simulation.outline();
    let mut window = Window::new(scene.name())
        .shape(scene.picture_size())
        .steps_per_frame(scene.steps_per_frame())
        .guard(simulation.guard())
        .inspector(simulation.inspector())
        .unsaved(typed);
    window = simulation.probes().fold(window, Window::probe);
    window = simulation.stats().into_iter().fold(window, Window::stats);
    window = simulation.editors().map(|(_, editor)| editor).fold(window, Window::editor);
    sliders.knobs().fold(window, Window::knob)
}

impl Shown<'_, '_> {
    fn prepare(&mut self) {
        self.has_started = true;
        self.sliders.give_to(self.simulation);
    }
}

impl field_view::Simulation<anyhow::Error> for Shown<'_, '_> {
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.steps += 1;
        Ok(self.simulation.record_step(frame)?)
    }

    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        Ok(self.simulation.record_draws(frame, target)?)
    }

    fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.prepare();
        self.record = Record::default();
        self.journal.start_again(gpu)?;
        Ok(self.simulation.reset(gpu)?)
    }

    fn point(&mut self, pointer: &Pointer, steps: u64) {
        self.prepare();
        let (scene, [left, right, middle]) = (self.simulation.outline(), pointer.buttons);
        let mut is_steering = false;
        if let Some(home) = scene.camera() {
            // A scene that takes the mouse has the left and the right button for itself, unless Shift is down.
            is_steering = pointer.shift || middle;
            let mut camera = if pointer.goes_home { home } else { self.simulation.camera() };
            if is_steering || !scene.takes_the_mouse() || !(left || right) {
                pointer.steer(&mut camera);
            }
            self.simulation.set_camera(camera);
        }
        let motion = pointer.motion.map(|length| length / steps.max(1) as f32);
        let buttons = [left, right].map(|is_down| is_down && !is_steering);
        self.simulation.set_mouse(Mouse { position: pointer.position, buttons, motion });
    }

    fn most_steps(&mut self, steps: u64) -> u64 {
        self.journal.steps_until_due(self.simulation.outline(), steps)
    }

    fn renew(&mut self, gpu: &mut Gpu) -> Result<Option<Window>> {
        self.prepare();
        let Some(reload) = self.journal.follow_file(self.simulation, gpu)? else { return Ok(None) };
        terminal::say(&reload);
        self.trouble = reload.errors.is_some().then(|| reload.to_string());
        Ok(reload.errors.is_none().then(|| {
            self.sliders.renew(self.simulation);
            window_of(self.simulation, &self.sliders, self.typed)
        }))
    }

    fn follow_selection(&mut self) {
        self.simulation.follow_selection();
    }

    fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    fn has_unsaved_knobs(&self) -> bool {
        self.simulation.unsaved_knobs().next().is_some()
    }

    fn save(&mut self) -> Option<String> {
        self.prepare();
        let outcome = match self.simulation.save_knobs() {
            Ok(file) => format!("Wrote the knobs into {}", file?.display()),
            Err(why) => format!("The knobs were not saved: {why}"),
        };
        terminal::say(&outcome);
        Some(outcome)
    }

    fn cards(&mut self) -> Vec<Card> {
        self.simulation.latest_pool_and_grid_cards()
    }

    fn keep_unsaved(&mut self, unsaved: &UnsavedEdit) {
        if unsaved.shader.is_some() {
            return terminal::say(unsaved);
        }
        let program = self.simulation.editors().nth(unsaved.editor).map(|(name, _)| name);
        terminal::say(format_args!("{}: {unsaved}", program.unwrap_or_default()));
    }

    fn after_frame(&mut self, gpu: &mut Gpu, timing: &Timing) -> Result<ControlFlow<()>> {
        notices::show_remarks(self.simulation.take_notices());
        self.journal.follow(self.simulation, gpu)?;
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
