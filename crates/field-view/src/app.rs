//! The event loop, and when a frame is due.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use field_core::{Error, Result};
use field_frame::Gpu;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::WindowId;

use crate::session::Session;
use crate::{Simulation, Window};

/// The same on every screen, so that a simulation's speed does not depend on the refresh rate.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// While paused and left alone.
const IDLE_FRAME: Duration = Duration::from_millis(100);
const IDLE_AFTER: Duration = Duration::from_secs(1);
const SIZE: LogicalSize<f64> = LogicalSize::new(1500.0, 860.0);

thread_local! {
    /// A process can make only one.
    static EVENT_LOOP: RefCell<Option<EventLoop<()>>> = const { RefCell::new(None) };
}

struct App<'a, E> {
    settings: Option<Window>,
    session: Option<Session>,
    gpu: &'a mut Gpu,
    simulation: &'a mut dyn Simulation<E>,
    last_frame: Instant,
    last_event: Instant,
    outcome: Result<(), E>,
}

pub(crate) fn run<E: From<Error>>(
    settings: Window,
    gpu: &mut Gpu,
    simulation: &mut dyn Simulation<E>,
) -> Result<(), E> {
    let mut events = EVENT_LOOP.take().map_or_else(connect, Ok)?;
    let now = Instant::now();
    let mut app = App {
        settings: Some(settings),
        session: None,
        gpu,
        simulation,
        last_frame: now,
        last_event: now,
        outcome: Ok(()),
    };
    let ran = events.run_app_on_demand(&mut app);
    EVENT_LOOP.set(Some(events));
    app.outcome?;
    Ok(ran.map_err(|error| Error::Invalid(format!("the window lost its display: {error}")))?)
}

fn connect() -> Result<EventLoop<()>> {
    let build = || {
        let mut builder = EventLoop::builder();
        #[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
        winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
        #[cfg(windows)]
        winit::platform::windows::EventLoopBuilderExtWindows::with_any_thread(&mut builder, true);
        builder.build().map_err(cannot_open)
    };
    // winit panics where a library that it loads is missing.
    std::panic::catch_unwind(build).unwrap_or_else(|_| {
        Err(cannot_open("the window system did not start; on X11 it needs libxkbcommon-x11"))
    })
}

fn cannot_open(cause: impl ToString) -> Error {
    // winit puts its own file and line before the cause.
    let cause = cause.to_string();
    let cause = cause
        .strip_prefix("os error at ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(&*cause, |parts| parts.1);
    Error::Unsupported(format!("cannot open a window: {cause}"))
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
        let window = events.create_window(attributes).map_err(cannot_open)?;
        Session::new(settings, Arc::new(window), self.gpu)
    }

    fn close(&mut self, events: &ActiveEventLoop, outcome: Result<(), E>) {
        if let Some(session) = self.session.take() {
            // The screen's own wait has no time limit.
            let waited = self.gpu.wait();
            drop(session);
            self.outcome = outcome.and(waited.map_err(E::from));
        }
        events.exit();
    }

    /// Frames follow the clock and not redraw requests, which a hidden window may never get.
    fn run_frame_if_due(&mut self, events: &ActiveEventLoop) {
        let Some(session) = &mut self.session else { return };
        let period =
            if session.is_paused() && self.last_event.elapsed() > IDLE_AFTER { IDLE_FRAME } else { FRAME };
        let (now, due) = (Instant::now(), self.last_frame + period);
        if now >= due {
            self.last_frame = if now - due < period { due } else { now };
            match session.frame(self.gpu, self.simulation) {
                Ok(next) if next.is_continue() => {}
                last => return self.close(events, last.map(drop)),
            }
        }
        events.set_control_flow(ControlFlow::WaitUntil(self.last_frame + period));
    }
}

impl<E: From<Error>> ApplicationHandler for App<'_, E> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.settings.take().map(|settings| self.open(events, settings)) {
            Some(Ok(session)) => self.session = Some(session),
            Some(Err(error)) => {
                self.outcome = Err(error.into());
                events.exit();
            }
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(session) = self.session.as_mut().filter(|session| session.window_id() == id) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.close(events, Ok(())),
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
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        self.close(events, Ok(()));
    }
}
