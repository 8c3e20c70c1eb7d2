//! The event loop: when a frame is due, and the one way in which a window closes.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use field_core::{Error, Result};
use field_frame::Gpu;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::WindowId;

use crate::session::Session;
use crate::{Simulation, Window, connection};

/// The same on every screen, so that a simulation's speed does not depend on the refresh rate.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// While paused and left alone.
const IDLE_FRAME: Duration = Duration::from_millis(100);
const IDLE_AFTER: Duration = Duration::from_secs(1);
const SIZE: LogicalSize<f64> = LogicalSize::new(1500.0, 860.0);

type Panic = Box<dyn Any + Send>;

struct App<'a, E> {
    settings: Option<Window>,
    session: Option<Session>,
    gpu: &'a mut Gpu,
    simulation: &'a mut dyn Simulation<E>,
    last_frame: Instant,
    last_event: Instant,
    /// Once there is one, no frame runs. The loop turns once more, for what was typed during the last frame.
    ending: Option<Result<(), E>>,
    is_last_turn: bool,
    /// The caller's own, which goes on once the window has closed.
    simulation_panic: Option<Panic>,
}

pub(crate) fn run<E: From<Error>>(
    settings: Window,
    gpu: &mut Gpu,
    simulation: &mut dyn Simulation<E>,
) -> Result<(), E> {
    let mut events = connection::take()?;
    let now = Instant::now();
    let mut app = App {
        settings: Some(settings),
        session: None,
        gpu,
        simulation,
        last_frame: now,
        last_event: now,
        ending: None,
        is_last_turn: false,
        simulation_panic: None,
    };
    let ran = catch_unwind(AssertUnwindSafe(|| events.run_app_on_demand(&mut app)));
    let is_broken = ran.is_err() || connection::is_lost();
    match ran {
        Ok(ran) => app.end(ran.map_err(|_| connection::lost().into())),
        Err(panic) => app.end(Err(as_error(&panic).into())),
    }
    app.close();
    if is_broken {
        // Dropping it would talk to the display again.
        std::mem::forget(events);
    } else {
        connection::put_back(events);
    }
    if let Some(panic) = app.simulation_panic {
        resume_unwind(panic);
    }
    app.ending.unwrap_or(Ok(()))
}

fn as_error(panic: &Panic) -> Error {
    // winit panics in most calls that find the X server gone.
    if connection::is_lost() {
        return connection::lost();
    }
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    Error::Invalid(format!("the window failed: {}", message.unwrap_or("it gave no cause")))
}

impl<E: From<Error>> App<'_, E> {
    fn open(&mut self, events: &ActiveEventLoop, settings: Window) -> Result<Session> {
        let mut size = SIZE;
        if let Some(monitor) = events.primary_monitor().or_else(|| events.available_monitors().next()) {
            let room = monitor.size().to_logical::<f64>(monitor.scale_factor());
            size.width = size.width.min(0.95 * room.width).max(640.0);
            size.height = size.height.min(0.9 * room.height).max(400.0);
        }
        let attributes =
            winit::window::Window::default_attributes().with_inner_size(size).with_title("Fieldstate");
        let window = events.create_window(attributes).map_err(connection::cannot_open)?;
        Session::new(settings, Arc::new(window), self.gpu)
    }

    /// The first error is the one to report.
    fn end(&mut self, outcome: Result<(), E>) {
        self.ending = Some(self.ending.take().unwrap_or(Ok(())).and(outcome));
    }

    fn close(&mut self) {
        let Some(mut session) = self.session.take() else { return };
        let typed = catch_unwind(AssertUnwindSafe(|| session.finish_typing(self.gpu.steps())));
        session.save_if_asked(self.simulation);
        // Before the wait, which a user may cut short.
        session.unsaved().iter().for_each(|unsaved| self.simulation.keep_unsaved(unsaved));
        // The screen's own wait has no time limit.
        let waited = self.gpu.wait();
        let dropped = catch_unwind(AssertUnwindSafe(|| drop(session)));
        self.end(waited.and(typed.and(dropped).map_err(|panic| as_error(&panic))).map_err(E::from));
    }

    /// Frames follow the clock and not redraw requests, which a hidden window may never get.
    fn run_frame_if_due(&mut self, events: &ActiveEventLoop) {
        if connection::is_lost() {
            self.end(Err(connection::lost().into()));
        } else if connection::is_asked_to_quit() {
            self.end(Ok(()));
        }
        let Some(session) = self.session.as_mut().filter(|_| self.ending.is_none()) else { return };
        let period =
            if session.is_paused() && self.last_event.elapsed() > IDLE_AFTER { IDLE_FRAME } else { FRAME };
        let (now, due) = (Instant::now(), self.last_frame + period);
        if now >= due {
            self.last_frame = if now - due < period { due } else { now };
            match catch_unwind(AssertUnwindSafe(|| session.frame(self.gpu, self.simulation))) {
                Ok(Ok(next)) if next.is_continue() => {}
                Ok(last) => self.end(last.map(drop)),
                Err(panic) if session.is_in_simulation() => {
                    self.simulation_panic = Some(panic);
                    self.end(Ok(()));
                }
                Err(panic) => self.end(Err(as_error(&panic).into())),
            }
        }
        events.set_control_flow(ControlFlow::WaitUntil(self.last_frame + period));
    }
}

impl<E: From<Error>> ApplicationHandler for App<'_, E> {
    fn new_events(&mut self, _: &ActiveEventLoop, _: StartCause) {
        // A request through Xlib can crash once its server has gone, and winit makes some for queued events and as
        // its loop ends. Unwinding is the only way out that skips them. It prints nothing.
        if connection::is_lost() && cfg!(panic = "unwind") {
            resume_unwind(Box::new(()));
        }
        self.is_last_turn = self.ending.is_some();
    }

    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.settings.take().map(|settings| self.open(events, settings)) {
            Some(Ok(session)) => self.session = Some(session),
            Some(Err(error)) => self.end(Err(error.into())),
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(session) = self.session.as_mut().filter(|session| session.window_id() == id) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.end(Ok(())),
            // While a window's edge is dragged, some systems send only these.
            WindowEvent::RedrawRequested => self.run_frame_if_due(events),
            event => {
                self.last_event = Instant::now();
                session.take_event(&event);
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.run_frame_if_due(events);
        if self.is_last_turn {
            self.close();
            events.exit();
        } else if self.ending.is_some() {
            events.set_control_flow(ControlFlow::Poll);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}
