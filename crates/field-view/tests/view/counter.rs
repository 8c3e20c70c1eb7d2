//! A simulation that tells another thread what the window does to it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use field_core::{Error, Result};
use field_frame::{Frame, Gpu, Kernel, Target, Threads, Timing};
use field_probe::Probe;
use field_testkit::kernel;
use field_view::{Knob, Simulation, UnsavedEdit};

pub(crate) const PICTURE_COLOUR: [u8; 3] = [51, 102, 204];
pub(crate) const POISONED_INVOCATION: u32 = 137;

/// Invocation `i` probes `force(i) * gain`, or NaN in one step.
const SHADER: &str = r#"
    layout(local_size_x = 64) in;
    layout(push_constant) uniform Step { float gain; uint poisoned; } pc;
    {% property "fieldProbe" %}
    {{ stack.auto.force }}
    void main() {
        uint i = gl_GlobalInvocationID.x;
        fieldProbe(i == pc.poisoned ? uintBitsToFloat(0x7fc00000u) : force(vec4(i)).x * pc.gain);
    }"#;

#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub(crate) frames: u64,
    pub(crate) steps: u64,
    pub(crate) resets: u64,
    pub(crate) picture: [u32; 2],
    pub(crate) allocations: u64,
    pub(crate) passes: Vec<String>,
    pub(crate) poisoned_step: Option<u64>,
    pub(crate) failing_step: Option<u64>,
    pub(crate) must_close: bool,
    pub(crate) must_panic: bool,
    pub(crate) unsaved: Vec<String>,
}

pub(crate) struct Counter {
    pub(crate) kernel: Kernel,
    pub(crate) probe: Probe,
    pub(crate) gain: Knob,
    pub(crate) seen: Arc<Mutex<Seen>>,
    /// Changes places with the window's `Gpu` after each frame.
    pub(crate) other_gpu: Option<Gpu>,
}

impl Counter {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        let probe = Probe::builder().build(gpu)?;
        let kernel = kernel(SHADER).with(&probe).build(gpu)?;
        Ok(Self {
            kernel,
            probe,
            gain: Knob::new("gain", 1.0, 0.0..=4.0),
            seen: Arc::default(),
            other_gpu: None,
        })
    }
}

impl Simulation for Counter {
    fn step(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let (seen, step) = (self.seen.lock().unwrap().clone(), Some(frame.step()));
        assert!(!seen.must_panic, "a step that panics");
        if seen.failing_step == step {
            return Err(Error::Invalid("a step that fails".into()));
        }
        let poisoned = if seen.poisoned_step == step { POISONED_INVOCATION } else { u32::MAX };
        self.kernel.bind("gain", self.gain.get() as f32)?.bind("poisoned", poisoned)?;
        // SAFETY: the shader touches only the probe.
        unsafe { frame.dispatch(&mut self.kernel, Threads(256)) }
    }

    fn draw(&mut self, frame: &mut Frame<'_>, target: &mut Target) -> Result<()> {
        self.seen.lock().unwrap().picture = target.size();
        let [red, green, blue] = PICTURE_COLOUR.map(|level| f32::from(level) / 255.0);
        // The picture's alpha must make no difference.
        frame.clear(target, [red, green, blue, 0.25])
    }

    fn reset(&mut self, gpu: &mut Gpu) -> Result<()> {
        assert_eq!(gpu.steps(), 0);
        self.seen.lock().unwrap().resets += 1;
        Ok(())
    }

    fn keep_unsaved(&mut self, unsaved: &UnsavedEdit) {
        self.seen.lock().unwrap().unsaved.push(unsaved.text.clone());
    }

    fn after_frame(&mut self, gpu: &mut Gpu, timing: &Timing) -> Result<ControlFlow<()>> {
        let mut seen = self.seen.lock().unwrap();
        seen.frames += 1;
        (seen.steps, seen.allocations) = (gpu.steps(), gpu.memory().usage().allocations_made);
        if timing.steps > 0 {
            seen.passes = timing.passes.iter().map(|pass| pass.name.to_string()).collect();
        }
        if let Some(other) = &mut self.other_gpu {
            std::mem::swap(gpu, other);
        }
        Ok(if seen.must_close { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}
