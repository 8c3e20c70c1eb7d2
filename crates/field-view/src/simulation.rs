use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use field_core::Error;
use field_core::card::Card;
use field_frame::{Frame, Gpu, Picture, Target, Timing};

use crate::{Pointer, UnsavedEdit, Window};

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
    /// The window has already set the step counter to 0, and reset its probes, stats and guards.
    fn reset(&mut self, gpu: &mut Gpu) -> Result<(), E>;

    /// Gets the mouse once a frame, before its steps, of which there are this many.
    fn point(&mut self, pointer: &Pointer, steps: u64) {
        let _ = (pointer, steps);
    }

    /// The most steps that the next frame may have, when this many are done: for a simulation that must act between two.
    fn most_steps(&mut self, steps: u64) -> u64 {
        let _ = steps;
        u64::MAX
    }

    /// Runs before each frame. If the simulation's instruments, editors or knobs have been replaced, it returns a window
    /// that lists the new ones, and the open one then shows those.
    fn renew(&mut self, gpu: &mut Gpu) -> Result<Option<Window>, E> {
        let _ = gpu;
        Ok(None)
    }

    /// Runs when the window has changed its inspector's selection. Call each kernel's and draw's `follow_selection`, so that
    /// its new pipeline is ready for its next run. Otherwise that run only begins it, which a pause or a setup pass shows.
    fn follow_selection(&mut self) {}

    /// An error to show over the picture for as long as it is returned. Its first line is the heading.
    fn trouble(&self) -> Option<&str> {
        None
    }

    /// Whether the knobs have values that [`save`](Self::save) would keep. They then get a Save button.
    fn has_unsaved_knobs(&self) -> bool {
        false
    }

    /// Runs at the knobs' Save button, and at Ctrl+S beside the saving of the slots and the shaders. What it returns is
    /// shown for a moment.
    fn save(&mut self) -> Option<String> {
        None
    }

    /// Gets the picture when the user asks for a screenshot, and returns what to say. By default it becomes a new file such as
    /// `screenshot-000120.png` in the current folder, and the same is said on standard error.
    fn keep_screenshot(&mut self, picture: &Picture, steps: u64) -> String {
        let mut path = PathBuf::from(format!("screenshot-{steps:06}.png"));
        if path.symlink_metadata().is_ok() {
            path = field_checkpoint::unused_name(&path, "again");
        }
        let outcome = picture
            .save_png(&path)
            .map_or_else(|error| format!("error: {error}"), |()| format!("Wrote {}", path.display()));
        let _ = writeln!(std::io::stderr(), "{outcome}");
        outcome
    }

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

    /// Gets each text that was typed into a slot or a shader and not saved, however the window closes. By default it is
    /// printed on standard error.
    fn keep_unsaved(&mut self, unsaved: &UnsavedEdit) {
        let _ = writeln!(std::io::stderr(), "{unsaved}");
    }
}
