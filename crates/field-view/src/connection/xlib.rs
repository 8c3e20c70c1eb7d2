//! Xlib calls `exit` when its server goes away, unless both of its handlers for that are replaced.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use libloading::Library;
use winit::event_loop::EventLoop;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle, XlibDisplayHandle};

type Display = *mut c_void;
type ErrorHandler = unsafe extern "C" fn(Display) -> c_int;
type ExitHandler = unsafe extern "C" fn(Display, *mut c_void);
type SetErrorHandler = unsafe extern "C" fn(Option<ErrorHandler>) -> Option<ErrorHandler>;
type SetExitHandler = unsafe extern "C" fn(Display, Option<ExitHandler>, *mut c_void);

static OUR_DISPLAY: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
/// The error handler is the whole process's, so other displays are passed on to the one that we replaced.
static EARLIER_HANDLER: OnceLock<ErrorHandler> = OnceLock::new();

/// Does nothing on Wayland, or with a libX11 before 1.7, which always exits.
pub(super) fn outlive_server(events: &EventLoop<()>) -> Option<()> {
    let RawDisplayHandle::Xlib(XlibDisplayHandle { display, .. }) = events.display_handle().ok()?.as_raw()
    else {
        return None;
    };
    let display = display?.as_ptr();
    // SAFETY: winit has loaded this library, and keeps it and the display until the process ends. The types are
    // those of Xlib.h.
    unsafe {
        let xlib = Library::new("libX11.so.6").or_else(|_| Library::new("libX11.so")).ok()?;
        let set_exit_handler = xlib.get::<SetExitHandler>(b"XSetIOErrorExitHandler\0").ok()?;
        let set_error_handler = xlib.get::<SetErrorHandler>(b"XSetIOErrorHandler\0").ok()?;
        OUR_DISPLAY.store(display, Relaxed);
        set_exit_handler(display, Some(note_loss), std::ptr::null_mut());
        EARLIER_HANDLER.set(set_error_handler(Some(pass_on_others))?).ok()
    }
}

unsafe extern "C" fn pass_on_others(display: Display) -> c_int {
    match EARLIER_HANDLER.get() {
        // SAFETY: it gets the call that Xlib would have made.
        Some(earlier) if display != OUR_DISPLAY.load(Relaxed) => unsafe { earlier(display) },
        _ => 0,
    }
}

extern "C" fn note_loss(_: Display, _: *mut c_void) {
    super::IS_LOST.store(true, Relaxed);
}
