//! An open window, and the order of things in one frame.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use field_core::{Error, Result};
use field_frame::Gpu;
use field_slot::Editor;
use winit::event::WindowEvent;
use winit::window::WindowId;

use crate::input::Input;
use crate::instruments::Feeds;
use crate::playback::Playback;
use crate::screen::{Painting, Screen};
use crate::ui::{Panels, theme};
use crate::{Simulation, UnsavedEdit, Window};

pub(crate) struct Session {
    screen: Screen,
    interface: Panels,
    instruments: Feeds,
    playback: Playback,
    input: Input,
    /// A panic leaves one of these set, if it came from there.
    is_in_simulation: bool,
    is_in_interface: bool,
    /// The steps a frame that the simulation last asked for, which the user may have changed since.
    asked_steps_per_frame: u32,
    title: String,
    window: Arc<winit::window::Window>,
}

impl Session {
    pub(crate) fn new(settings: Window, window: Arc<winit::window::Window>, gpu: &Gpu) -> Result<Self> {
        let context = egui::Context::default();
        theme::apply(&context);
        Ok(Self {
            screen: Screen::new(gpu, window.clone())?,
            instruments: Feeds::new(&settings),
            playback: Playback::new(settings.steps_per_frame, settings.steps, settings.paused),
            asked_steps_per_frame: settings.steps_per_frame,
            interface: Panels::new(settings, gpu),
            input: Input::new(context, &window),
            is_in_simulation: false,
            is_in_interface: false,
            title: String::new(),
            window,
        })
    }

    pub(crate) fn window_id(&self) -> WindowId {
        self.window.id()
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.playback.is_paused
    }

    pub(crate) fn is_in_simulation(&self) -> bool {
        self.is_in_simulation
    }

    pub(crate) fn take_event(&mut self, event: &WindowEvent) {
        self.input.add(&self.window, event);
    }

    pub(crate) fn frame<E: From<Error>>(
        &mut self,
        gpu: &mut Gpu,
        simulation: &mut dyn Simulation<E>,
    ) -> Result<ControlFlow<()>, E> {
        let started = Instant::now();
        self.screen.require_own(gpu.device())?;
        if let Some(settings) = flagged(&mut self.is_in_simulation, || simulation.renew(gpu))? {
            self.renew(settings, gpu)?;
        }
        self.interface.trouble =
            flagged(&mut self.is_in_simulation, || simulation.trouble()).map(str::to_owned);
        self.interface.programs.has_unsaved_knobs =
            flagged(&mut self.is_in_simulation, || simulation.has_unsaved_knobs());
        self.instruments.update(gpu, &mut self.playback)?;
        self.instruments.update_own(|| flagged(&mut self.is_in_simulation, || simulation.cards()));
        let is_visible = !self.input.is_occluded && self.screen.fit(gpu, self.input.window_size)?;
        let painting = if is_visible { Some(self.lay_out(gpu)?) } else { None };
        // A step or a reset that is meant to bring figures waits for the pipeline that records them.
        let waits = self.inspect(simulation);
        if !waits && std::mem::take(&mut self.playback.wants_reset) {
            gpu.wait()?;
            gpu.set_steps(0);
            self.instruments.reset()?;
            self.interface.source.inspecting.reset();
            flagged(&mut self.is_in_simulation, || simulation.reset(gpu))?;
        }

        let most = flagged(&mut self.is_in_simulation, || simulation.most_steps(gpu.steps()));
        let is_held = waits && (self.playback.is_paused || self.playback.wants_reset);
        let steps = if is_held { 0 } else { self.playback.take_steps(gpu.steps(), most) };
        let pointer = self.interface.pointer.take();
        flagged(&mut self.is_in_simulation, || simulation.point(&pointer, steps));
        let mut frame = gpu.frame()?;
        for left in (0..steps).rev() {
            self.interface.source.inspecting.set_recording(left == 0);
            let step = frame.step();
            flagged(&mut self.is_in_simulation, || simulation.step(&mut frame))?;
            if frame.step() == step {
                frame.end_step()?;
            }
        }
        // A hidden window draws too, as the draws may be what an instrument watches.
        self.screen.draw(&mut frame, |frame, target| {
            flagged(&mut self.is_in_simulation, || simulation.draw(frame, target))
        })??;
        self.interface.source.inspecting.ask(frame.recorder(), steps > 0 && self.playback.is_paused)?;
        match painting {
            Some(painting) => self.screen.present(frame, painting)?,
            None => frame.submit()?,
        }

        let timing = gpu.take_timing()?;
        if timing.frames > 0 {
            self.playback.measured(timing.steps, timing.total.as_secs_f64());
        } else if !self.interface.timings.has_gpu_times() {
            self.playback.measured(steps, started.elapsed().as_secs_f64());
        }
        self.interface.timings.add(&timing, steps);
        self.retitle(gpu.steps());
        if std::mem::take(&mut self.interface.wants_screenshot) {
            let picture = self.screen.read_picture(gpu)?;
            self.interface.say(flagged(&mut self.is_in_simulation, || {
                simulation.keep_screenshot(&picture, gpu.steps())
            }));
        }
        self.save_if_asked(simulation);
        let is_over =
            flagged(&mut self.is_in_simulation, || simulation.after_frame(gpu, &timing))?.is_break();
        Ok(if is_over || self.playback.is_finished() || self.interface.wants_close {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    /// Selects what is looked at, and takes the figures that have come. Says whether they wait for a new pipeline.
    fn inspect<E>(&mut self, simulation: &mut dyn Simulation<E>) -> bool {
        self.interface.refresh();
        let (editors, inspecting) =
            (self.interface.programs.drafts.editors(), &mut self.interface.source.inspecting);
        if inspecting.select(editors) {
            flagged(&mut self.is_in_simulation, || simulation.follow_selection());
        }
        let is_compiling = editors.iter().any(Editor::is_pending);
        inspecting.update(is_compiling);
        is_compiling && inspecting.is_watching()
    }

    pub(crate) fn save_if_asked<E>(&mut self, simulation: &mut dyn Simulation<E>) {
        if std::mem::take(&mut self.interface.wants_save)
            && let Some(remark) = flagged(&mut self.is_in_simulation, || simulation.save())
        {
            self.interface.say(remark);
        }
    }

    /// Hands the editors the keys that no frame has taken, and leaves a number that is being typed, which sets it.
    pub(crate) fn finish_typing(&mut self, steps: u64) {
        // egui cannot go on after a panic.
        let mut is_last = self.is_in_interface;
        while !is_last {
            is_last = !self.input.has_events();
            let mut output = self.input.context().run_ui(self.input.take(), |ui| {
                if is_last {
                    ui.memory_mut(egui::Memory::stop_text_input);
                }
                self.interface.show(ui, &mut self.playback, &mut self.instruments, steps);
            });
            output.textures_delta.clear();
        }
    }

    pub(crate) fn unsaved(&self) -> Vec<UnsavedEdit> {
        let slots = self.interface.programs.drafts.unsaved();
        slots.into_iter().chain(self.interface.source.sources.unsaved()).collect()
    }

    fn renew(&mut self, settings: Window, gpu: &Gpu) -> Result<()> {
        self.screen.require_own(gpu.device()).and_then(|()| settings.check())?;
        if std::mem::replace(&mut self.asked_steps_per_frame, settings.steps_per_frame)
            != settings.steps_per_frame
        {
            self.playback.steps_per_frame = settings.steps_per_frame;
        }
        // Its steps may take much longer than the old ones.
        self.playback.measured(1, f64::INFINITY);
        self.instruments.renew(&settings);
        self.interface.renew(settings);
        Ok(())
    }

    fn lay_out(&mut self, gpu: &Gpu) -> Result<Painting> {
        let (context, input) = (self.input.context(), self.input.take());
        let mut picture = [1, 1];
        let output = flagged(&mut self.is_in_interface, || {
            context.run_ui(input, |ui| {
                picture = self.interface.show(ui, &mut self.playback, &mut self.instruments, gpu.steps());
            })
        });
        let painting = Painting {
            primitives: context.tessellate(output.shapes, output.pixels_per_point),
            textures: output.textures_delta,
            pixels_per_point: output.pixels_per_point,
            background: theme::PANEL,
        };
        self.input.answer(&self.window, output.platform_output);
        self.screen.resize_picture(gpu, picture)?;
        Ok(painting)
    }

    /// A minimised window can say that it has stopped only through its title.
    fn retitle(&mut self, steps: u64) {
        let mut title = self.interface.title.replace(char::is_control, " ");
        if self.playback.is_paused {
            title += &format!(" - paused at step {steps}");
        }
        if let Some(alarm) = self.instruments.alarms().next() {
            title += &format!(" - {alarm}");
        }
        if let Some(fault) = self.instruments.faults.first() {
            title += &format!(" - {} fault at {}", fault.kind, fault.at);
        }
        if title != self.title {
            self.window.set_title(&format!("{title} - Fieldstate"));
            self.title = title;
        }
    }
}

fn flagged<T>(flag: &mut bool, call: impl FnOnce() -> T) -> T {
    *flag = true;
    let result = call();
    *flag = false;
    result
}
