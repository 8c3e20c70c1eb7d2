//! The process's one connection to the window system, made so that the system cannot end the process.

#[cfg(target_os = "macos")]
mod appkit;
#[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
mod xlib;

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use field_core::{Error, Result};
use winit::event_loop::EventLoop;

static IS_LOST: AtomicBool = AtomicBool::new(false);
static IS_ASKED_TO_QUIT: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// A process can make only one.
    static EVENT_LOOP: RefCell<Option<EventLoop<()>>> = const { RefCell::new(None) };
}

/// The event loop of the last window, or the first one.
pub(crate) fn take() -> Result<EventLoop<()>> {
    IS_ASKED_TO_QUIT.store(false, Relaxed);
    // winit panics where a library that it loads is missing.
    let connect = || {
        std::panic::catch_unwind(connect).unwrap_or_else(|_| {
            Err(cannot_open("the window system did not start; on X11 it needs libxkbcommon-x11"))
        })
    };
    EVENT_LOOP.take().map_or_else(connect, Ok)
}

/// Keeps the event loop for the next window.
pub(crate) fn put_back(events: EventLoop<()>) {
    EVENT_LOOP.set(Some(events));
}

/// Whether the X server has gone. On Wayland the event loop fails instead.
pub(crate) fn is_lost() -> bool {
    IS_LOST.load(Relaxed)
}

/// Whether the system has asked the whole application to quit, as the Dock of macOS can.
pub(crate) fn is_asked_to_quit() -> bool {
    IS_ASKED_TO_QUIT.load(Relaxed)
}

pub(crate) fn lost() -> Error {
    Error::Invalid("the window lost its display".into())
}

pub(crate) fn cannot_open(cause: impl ToString) -> Error {
    // winit puts its own file and line before the cause.
    let cause = cause.to_string();
    let cause = cause
        .strip_prefix("os error at ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(&*cause, |parts| parts.1);
    Error::Unsupported(format!("cannot open a window: {cause}"))
}

fn connect() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    #[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
    winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
    #[cfg(windows)]
    winit::platform::windows::EventLoopBuilderExtWindows::with_any_thread(&mut builder, true);
    // That menu's Quit ends the process. Without it, Cmd+Q is a key like any other, and closes the window.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    let events = builder.build().map_err(cannot_open)?;
    #[cfg(all(unix, not(target_vendor = "apple"), not(target_os = "android")))]
    xlib::outlive_server(&events);
    #[cfg(target_os = "macos")]
    appkit::turn_quit_into_a_request();
    Ok(events)
}
