use field_core::{Error, Result};
use field_frame::Gpu;
use field_guard::Guard;
use field_inspect::Inspector;
use field_probe::Probe;
use field_slot::{Editor, Unsaved};
use field_stats::Stats;

use crate::ui::LANE_NAMES;
use crate::{Knob, Simulation};

/// A window around a [`Simulation`], and what it is to show beside the picture.
#[derive(Debug)]
#[must_use = "call `run`"]
pub struct Window {
    pub(crate) title: String,
    pub(crate) probes: Vec<Probe>,
    pub(crate) stats: Vec<Stats>,
    pub(crate) guards: Vec<Guard>,
    pub(crate) editors: Vec<Editor>,
    pub(crate) inspector: Option<Inspector>,
    pub(crate) unsaved: Option<Unsaved>,
    pub(crate) source: Option<String>,
    pub(crate) shows_source: bool,
    pub(crate) knobs: Vec<Knob>,
    pub(crate) shape: Option<[u32; 2]>,
    pub(crate) steps_per_frame: u32,
    pub(crate) steps: Option<u64>,
    pub(crate) paused: bool,
}

impl Window {
    /// A window with only the picture, the controls and the GPU times. Nothing opens until [`run`](Self::run).
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            probes: Vec::new(),
            stats: Vec::new(),
            guards: Vec::new(),
            editors: Vec::new(),
            inspector: None,
            unsaved: None,
            source: None,
            shows_source: false,
            knobs: Vec::new(),
            shape: None,
            steps_per_frame: 1,
            steps: None,
            paused: false,
        }
    }

    /// Adds a probe's card, and watches it for the first NaN or Inf.
    pub fn probe(mut self, probe: &Probe) -> Self {
        self.probes.push(probe.clone());
        self
    }

    /// Adds a card for each channel.
    pub fn stats(mut self, stats: &Stats) -> Self {
        self.stats.push(stats.clone());
        self
    }

    /// Shows a guard's faults over the picture, each with its line, and pauses at the first.
    pub fn guard(mut self, guard: &Guard) -> Self {
        self.guards.push(guard.clone());
        self
    }

    /// Adds an editor for each slot of a kernel or draw, lists its files in the source view, and shows why a reload of
    /// its shader failed. Pass it `kernel.editor()`, which is `None` for SPIR-V.
    pub fn editor<'a>(mut self, editor: impl Into<Option<&'a Editor>>) -> Self {
        self.editors.extend(editor.into().cloned());
        self
    }

    /// Gives the source view its figures. The kernels and draws must have been built with this inspector.
    ///
    /// The window adds what is looked at or pinned to the inspector's selection, and puts that back when it closes. It
    /// records only the last step of each frame.
    pub fn inspector(self, inspector: &Inspector) -> Self {
        Self { inspector: Some(inspector.clone()), ..self }
    }

    /// Lets the source view edit shaders and includes, and not only slots. What is typed goes into these texts, which the
    /// kernels and draws must read through [`Compiler::unsaved`](field_slot::Compiler::unsaved).
    pub fn unsaved(self, texts: &Unsaved) -> Self {
        Self { unsaved: Some(texts.clone()), ..self }
    }

    /// The file that the source view starts on, by the name that it has in messages; by default the first.
    pub fn source(self, name: impl Into<String>) -> Self {
        Self { source: Some(name.into()), ..self }
    }

    /// Whether it opens with the source view; by default it does not.
    pub fn source_view(self, is_open: bool) -> Self {
        Self { shows_source: is_open, ..self }
    }

    /// Adds the control of a knob.
    pub fn knob(mut self, knob: &Knob) -> Self {
        self.knobs.push(knob.clone());
        self
    }

    /// Keeps the picture in the proportions of this width and height. By default it fills whatever room there is.
    pub fn shape(self, size: [u32; 2]) -> Self {
        Self { shape: Some(size.map(|side| side.max(1))), ..self }
    }

    /// How many steps lie between two pictures, until the user changes it; 1 by default.
    pub fn steps_per_frame(self, steps_per_frame: u32) -> Self {
        Self { steps_per_frame, ..self }
    }

    /// Closes the window once it has run exactly this many steps. Such a run is meant to end by itself, so
    /// "Pause on fault" starts off.
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Whether it opens paused; by default it does not.
    pub fn paused(self, paused: bool) -> Self {
        Self { paused, ..self }
    }

    /// Opens the window, and runs the simulation from its present step until the window closes. It leaves pass
    /// timing off.
    ///
    /// All of a process's windows must run on one thread, which on macOS is the main one.
    ///
    /// # Errors
    /// [`Error::Unsupported`], before the simulation is called at all, if there is no display or the device cannot
    /// draw to it. Later, whatever the simulation or the device fails with. A display that goes away and a panic in
    /// the interface are errors too, and leave the simulation as it was after its last step.
    pub fn run<E: From<Error>>(self, gpu: &mut Gpu, simulation: &mut impl Simulation<E>) -> Result<(), E> {
        self.check()?;
        gpu.take_timing()?;
        gpu.set_pass_timing(true);
        let outcome = crate::app::run(self, gpu, simulation);
        gpu.set_pass_timing(false);
        outcome
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.steps_per_frame == 0 {
            return Err(Error::Invalid("a window needs at least 1 step a frame, not 0".into()));
        }
        for knob in &self.knobs {
            let (name, range) = (knob.name(), knob.range());
            if !(range.end() - range.start()).is_finite() {
                return Err(Error::Invalid(format!(
                    "the range of knob {name:?} must be finite, not {range:?}"
                )));
            }
            let lanes = knob.lanes().len();
            if !(1..=LANE_NAMES.len()).contains(&lanes) {
                return Err(Error::Invalid(format!("knob {name:?} must have 1 to 4 numbers, not {lanes}")));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_cannot_work_are_named() {
        let fault = |window: Window| window.check().unwrap_err().to_string();
        assert!(fault(Window::new("").steps_per_frame(0)).contains("at least 1 step"));
        for end in [f64::NAN, f64::INFINITY] {
            assert!(fault(Window::new("").knob(&Knob::new("gain", 1.0, 0.0..=end))).contains("\"gain\""));
        }
    }
}
