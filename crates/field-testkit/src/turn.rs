//! Validation layer 1.3.239 can crash in any call while another thread makes or destroys an instance or a device.
//! So the tests of one process take turns with it.

use parking_lot::{Mutex, MutexGuard};

static LAYER: Mutex<()> = Mutex::new(());

thread_local! {
    // Each test has a thread of its own, which ends after all that the test made has been dropped.
    static TURN: MutexGuard<'static, ()> = LAYER.lock();
}

/// Waits until no other thread has the turn, and keeps it until this thread ends.
pub(crate) fn take() {
    TURN.with(|_| ());
}
