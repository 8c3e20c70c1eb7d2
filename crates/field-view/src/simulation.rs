use std::io::Write;
use std::ops::ControlFlow;

use field_core::Error;
use field_core::card::Card;
use field_frame::{Frame, Gpu, Target, Timing};

use crate::Unsaved;

/// What a [`Window`](crate::Window) runs. An error, of any type `E`, closes the window and is returned.
pub trait Simulation<E = Error> {
    /// Records the dispatches of one step. The window ends the step, unless this does.
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<(), E>;

    /// Records the picture of the newest step; also while paused or minimised.
    ///
    /// The target has the size of the picture area. It holds the last picture, or black after a resize.
    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<(), E>;

    /// Puts the buffers back as they were at step 0.
    ///
    /// The window has already set the step counter to 0, reset its stats, and cleared its probes' first NaN and its guards'
    /// faults.
    fn reset(&mut self, gpu: &mut Gpu) -> Result<(), E>;

    /// Cards of your own, to show below the instruments'. It is asked five times a second, and each title keeps
    /// its own history.
    fn cards(&mut self) -> Vec<Card> {
        Vec::new()
    }

    /// Runs after each frame is submitted, with what [`Gpu::take_timing`] gave. `Break` closes the window.
    fn after_frame(&mut self, gpu: &mut Gpu, timing: &Timing) -> Result<ControlFlow<()>, E> {
        let _ = (gpu, timing);
        Ok(ControlFlow::Continue(()))
    }

    /// Gets each text that was typed into a slot and not saved, however the window closes. By default it is printed
    /// on standard error.
    fn keep_unsaved(&mut self, unsaved: &Unsaved) {
        let _ = writeln!(std::io::stderr(), "{unsaved}");
    }
}
