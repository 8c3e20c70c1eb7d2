//! An open window, and the order of things in one frame.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use field_core::{Error, Result};
use field_frame::Gpu;
use winit::event::WindowEvent;
use winit::window::WindowId;

use crate::instruments::Instruments;
use crate::playback::Playback;
use crate::screen::{Painting, Screen};
use crate::ui::{Interface, keys, theme};
use crate::{Simulation, Window};

pub(crate) struct Session {
    screen: Screen,
    interface: Interface,
    instruments: Instruments,
    playback: Playback,
    input: egui_winit::State,
    waiting_events: Vec<egui::Event>,
    is_occluded: bool,
    title: String,
    window: Arc<winit::window::Window>,
}

impl Session {
    pub(crate) fn new(settings: Window, window: Arc<winit::window::Window>, gpu: &Gpu) -> Result<Self> {
        let context = egui::Context::default();
        theme::apply(&context);
        let (viewport, scale) = (context.viewport_id(), window.scale_factor() as f32);
        Ok(Self {
            screen: Screen::new(gpu, window.clone())?,
            instruments: Instruments::new(&settings),
            playback: Playback::new(settings.steps_per_frame, settings.steps, settings.paused),
            interface: Interface::new(settings, gpu),
            input: egui_winit::State::new(context, viewport, &*window, Some(scale), None, Some(2048)),
            waiting_events: Vec::new(),
            is_occluded: false,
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

    pub(crate) fn take_event(&mut self, event: &WindowEvent) {
        if let WindowEvent::Occluded(is_occluded) = *event {
            self.is_occluded = is_occluded;
        }
        // Every frame is painted, so whether this event needs one does not matter.
        let _ = self.input.on_window_event(&self.window, event);
    }

    pub(crate) fn frame<E: From<Error>>(
        &mut self,
        gpu: &mut Gpu,
        simulation: &mut dyn Simulation<E>,
    ) -> Result<ControlFlow<()>, E> {
        let started = Instant::now();
        self.screen.require_own(gpu.device())?;
        self.instruments.update(gpu, &mut self.playback)?;
        self.instruments.update_own(|| simulation.cards());
        let is_visible = !self.is_occluded && self.screen.fit(gpu, self.window.inner_size().into())?;
        let painting = if is_visible { Some(self.lay_out(gpu)?) } else { None };
        if std::mem::take(&mut self.playback.wants_reset) {
            gpu.wait()?;
            gpu.set_steps(0);
            self.instruments.reset()?;
            simulation.reset(gpu)?;
        }

        let mut frame = gpu.frame()?;
        let steps = self.playback.take_steps();
        for _ in 0..steps {
            let step = frame.step();
            simulation.step(&mut frame)?;
            if frame.step() == step {
                frame.end_step()?;
            }
        }
        // A hidden window draws too, as the draws may be what an instrument watches.
        self.screen.draw(&mut frame, |frame, target| simulation.draw(frame, target))??;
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
        let is_over = simulation.after_frame(gpu, &timing)?.is_break();
        Ok(if is_over || self.playback.is_finished() || self.interface.wants_close {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    fn lay_out(&mut self, gpu: &Gpu) -> Result<Painting> {
        let (context, mut input) = (self.input.egui_ctx().clone(), self.input.take_egui_input(&self.window));
        self.waiting_events.append(&mut input.events);
        input.events = keys::take_batch(&mut self.waiting_events);
        let mut picture = [1, 1];
        let output = context.run_ui(input, |ui| {
            picture = self.interface.show(ui, &mut self.playback, &mut self.instruments, gpu.steps());
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let painting = Painting {
            primitives: context.tessellate(output.shapes, output.pixels_per_point),
            textures: output.textures_delta,
            pixels_per_point: output.pixels_per_point,
            background: theme::PANEL,
        };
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
        if title != self.title {
            self.window.set_title(&format!("{title} - Fieldstate"));
            self.title = title;
        }
    }
}
