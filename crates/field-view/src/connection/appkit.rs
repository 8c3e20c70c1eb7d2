//! Quit in the Dock, and logging out, end the process unless the application's delegate declines. winit's has no
//! method for that, so it is given one.

use std::ffi::{c_char, c_void};
use std::sync::atomic::Ordering::Relaxed;

type Pointer = *mut c_void;
/// It gets the delegate, the selector and the application.
type ShouldTerminate = extern "C" fn(Pointer, Pointer, Pointer) -> usize;

const TERMINATE_CANCEL: usize = 0;

#[link(name = "objc")]
unsafe extern "C" {
    fn objc_getClass(name: *const c_char) -> Pointer;
    fn sel_registerName(name: *const c_char) -> Pointer;
    fn class_addMethod(class: Pointer, name: Pointer, method: ShouldTerminate, types: *const c_char) -> i8;
}

/// The delegate's class exists once there is an event loop.
pub(super) fn turn_quit_into_a_request() {
    // SAFETY: the names are C strings, the class is checked, and the last string describes the method's signature.
    unsafe {
        let class = objc_getClass(c"WinitApplicationDelegate".as_ptr());
        if !class.is_null() {
            let name = sel_registerName(c"applicationShouldTerminate:".as_ptr());
            class_addMethod(class, name, should_terminate, c"Q@:@".as_ptr());
        }
    }
}

extern "C" fn should_terminate(_: Pointer, _: Pointer, _: Pointer) -> usize {
    super::IS_ASKED_TO_QUIT.store(true, Relaxed);
    TERMINATE_CANCEL
}
