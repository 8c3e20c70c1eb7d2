use std::fmt;
use std::num::NonZero;
use std::ops::{Bound, RangeBounds, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{ShaderStageFlags, SubgroupFeatureFlags};
use field_core::card::Card;
use field_core::{Error, Instrument, Result, Submit};
use field_memory::Memory;
use parking_lot::Mutex;

use crate::consumers::{Consumer, ReadbackThread};
use crate::recording::{LastStep, ProbeRecording, Remembering, Settings, Storage};
use crate::{NonFinite, ProbeSnapshot};

/// How to make a [`Probe`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ProbeBuilder {
    name: String,
    title: Option<String>,
    samples: u32,
    enabled: bool,
    ordinals: RangeInclusive<u32>,
}

impl ProbeBuilder {
    /// The name of its property and of its GLSL function; `fieldProbe` by default.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What its snapshots and cards are called, if that is not its name. It can be any text.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// How many values a snapshot holds, from 1 to [`Probe::MAX_SAMPLES`]; 1,024 by default.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Whether it starts on, as it does by default.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Accepts only the calls of these invocations. An ordinal is the linear global index in a compute shader,
    /// `gl_VertexIndex` in a vertex shader, and `65536 * y + x` in a fragment shader.
    pub fn ordinal_range(self, ordinals: impl RangeBounds<u32>) -> Self {
        Self { ordinals: inclusive(ordinals), ..self }
    }

    /// Makes it, on a `Gpu` or a [`Memory`].
    pub fn build(self, memory: &impl AsRef<Memory>) -> Result<Probe> {
        let (Self { name, title, samples, enabled, ordinals }, memory) = (self, memory.as_ref());
        field_core::check_instrument_name(&name)?;
        let operations = SubgroupFeatureFlags::BALLOT | SubgroupFeatureFlags::SHUFFLE;
        memory.device().require_subgroups(operations, ShaderStageFlags::COMPUTE, &name)?;
        let storage = storage(memory, &name, samples)?;
        let recording = ProbeRecording::new(
            memory,
            title.unwrap_or_else(|| name.clone()),
            name,
            Settings { enabled, ordinals, storage },
        )?;
        Ok(Probe(Arc::new(Handle { recording, latest: Mutex::default(), thread: Mutex::default() })))
    }
}

/// Exact counts and a uniform sample of a value in a shader, step by step.
///
/// Clones are handles to the same probe. Settings apply from the next step, with no new pipeline. Dropping the last
/// handle turns it off and ends its thread; shaders that include it go on running.
#[derive(Clone)]
pub struct Probe(Arc<Handle>);

struct Handle {
    recording: Arc<ProbeRecording>,
    latest: Mutex<Option<Arc<ProbeSnapshot>>>,
    thread: Mutex<Option<ReadbackThread>>,
}

impl Probe {
    /// The most values that a snapshot can hold.
    pub const MAX_SAMPLES: u32 = 1 << 20;

    /// Starts a probe.
    pub fn builder() -> ProbeBuilder {
        ProbeBuilder {
            name: "fieldProbe".into(),
            title: None,
            samples: 1024,
            enabled: true,
            ordinals: 0..=u32::MAX,
        }
    }

    /// The property's text for a probe of this name, with no device: for compiling ahead of time.
    ///
    /// # Errors
    /// If the name is not a GLSL identifier.
    pub fn glsl_for(name: &str, first_constant_id: u32) -> Result<String> {
        field_core::check_instrument_name(name).map(|()| Self::named_include(name, first_constant_id))
    }

    pub(crate) fn named_include(name: &str, first_constant_id: u32) -> String {
        format!(
            "#define FIELD_PROBE_NAME {name}\n#define FIELD_PROBE_CONSTANT_ID {first_constant_id}\n{}",
            crate::GLSL
        )
    }

    /// What its snapshots and cards are called.
    pub fn title(&self) -> &str {
        &self.0.recording.title
    }

    /// The newest snapshot that has arrived. It never waits.
    pub fn latest(&self) -> Option<Arc<ProbeSnapshot>> {
        let mut latest = self.0.latest.lock();
        self.0.recording.state.lock().pacing.has_reader = true;
        // A failed device is reported by frames and by `read`, and what arrived before it stands.
        let _ = self.device().poll();
        if let (Some(LastStep { storage, .. }), remembering) = self.last_step()
            && let Ok(Some(entry)) = storage.ring.newest(storage.polled.load(Relaxed))
        {
            storage.polled.store(entry.sequence, Relaxed);
            *latest =
                Some(Arc::new(ProbeSnapshot::decode(self.title(), entry.step, &entry.words, remembering)));
        }
        latest.clone()
    }

    /// Waits for the snapshot of the last step that the probe took part in, whatever the limits on reading.
    /// Before any such step, the snapshot is empty.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized)) -> Result<ProbeSnapshot> {
        let (last, remembering) = self.last_step();
        let (step, words) = match last {
            None => (0, vec![0; crate::layout::SAMPLE]),
            Some(LastStep { storage, step, is_in_ring: false }) => (step, storage.unread.read(queue, ..)?),
            Some(LastStep { storage, .. }) => {
                storage.ring.wait(queue)?;
                let entry = storage.ring.newest(0)?.ok_or(Error::DeviceLost)?;
                (entry.step, entry.words)
            }
        };
        Ok(ProbeSnapshot::decode(self.title(), step, &words, remembering))
    }

    /// Holds the snapshot that is made after every `interval` steps, so that none is missed. Each takes memory until
    /// [`take_held`](Self::take_held) has given it, and changing the number of samples drops them.
    pub fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.0.recording.state.lock().pacing.holds_every = interval;
    }

    /// The oldest held snapshot, if it has arrived and is of this step or an earlier one. It never waits.
    pub fn take_held(&self, last_step: u64) -> Result<Option<ProbeSnapshot>> {
        let (Some(last), remembering) = self.last_step() else { return Ok(None) };
        let entry = last.storage.ring.release(last_step)?;
        Ok(entry.map(|entry| ProbeSnapshot::decode(self.title(), entry.step, &entry.words, remembering)))
    }

    /// Calls `take` on the readback thread with each snapshot from now on, in order. If it is slow it misses
    /// some, and if it panics it misses that one; frames never wait for it.
    pub fn on_snapshot(&self, take: impl FnMut(&ProbeSnapshot) + Send + 'static) -> Result<()> {
        self.add(Consumer::Snapshots(Box::new(take)))?;
        self.0.recording.state.lock().pacing.has_reader = true;
        Ok(())
    }

    /// Calls `show` on the readback thread with a card, compared with the one before, at most
    /// [`max_display_hz`](Self::max_display_hz) times a second.
    pub fn display(&self, show: impl FnMut(&Card) + Send + 'static) -> Result<()> {
        self.add(Consumer::Cards(Box::new(show)))?;
        self.0.recording.state.lock().pacing.has_display = true;
        Ok(())
    }

    /// Turns it on or off. While it is off a call makes one read, and no pass or copy is recorded.
    pub fn set_enabled(&self, enabled: bool) {
        self.0.recording.state.lock().wanted.enabled = enabled;
    }

    /// As [`ProbeBuilder::samples`].
    pub fn set_samples(&self, samples: u32) -> Result<()> {
        let recording = &self.0.recording;
        if recording.state.lock().wanted.storage.samples != samples {
            let storage = storage(&recording.memory, self.name(), samples)?;
            recording.state.lock().wanted.storage = storage;
        }
        Ok(())
    }

    /// As [`ProbeBuilder::ordinal_range`].
    pub fn set_ordinal_range(&self, ordinals: impl RangeBounds<u32>) {
        self.0.recording.state.lock().wanted.ordinals = inclusive(ordinals);
    }

    /// Limits how many snapshots a second are read back. With `None`, the default, a probe that is only displayed
    /// reads at [`max_display_hz`](Self::max_display_hz), and any other at every step.
    pub fn set_max_read_hz(&self, hz: Option<f64>) -> Result<()> {
        self.0.recording.state.lock().pacing.max_read_hz = hz.map(rate).transpose()?;
        Ok(())
    }

    /// How many cards a second are displayed at most; 5 by default.
    pub fn max_display_hz(&self) -> f64 {
        self.0.recording.state.lock().pacing.max_display_hz
    }

    /// Sets [`max_display_hz`](Self::max_display_hz).
    pub fn set_max_display_hz(&self, hz: f64) -> Result<()> {
        self.0.recording.state.lock().pacing.max_display_hz = rate(hz)?;
        Ok(())
    }

    /// Forgets the first NaN or Inf, so that the next is remembered, from the next step on.
    pub fn clear_first_non_finite(&self) {
        self.remember(None);
    }

    /// Forgets that and its snapshots too, as for a simulation that begins again. Call it once its steps have finished.
    pub fn reset(&self) {
        self.clear_first_non_finite();
        let mut latest = self.0.latest.lock();
        let last_step = self.0.recording.state.lock().last_step.take();
        if let Some(LastStep { storage, .. }) = last_step
            && let Ok(Some(entry)) = storage.ring.newest(0)
        {
            storage.polled.store(entry.sequence, Relaxed);
        }
        *latest = None;
    }

    /// Takes over the first NaN or Inf of an earlier run, when resuming it.
    pub fn restore_first_non_finite(&self, step: u64, invocation: u32) {
        self.remember(Some(NonFinite { step, invocation }));
    }

    fn remember(&self, inherited: Option<NonFinite>) {
        let mut latest = self.0.latest.lock();
        let remembering = &mut self.0.recording.state.lock().remembering;
        *remembering = Remembering { epoch: remembering.epoch.wrapping_add(1).max(1), inherited };
        if let Some(snapshot) = &mut *latest {
            Arc::make_mut(snapshot).first_non_finite = inherited;
        }
    }

    fn last_step(&self) -> (Option<LastStep>, Remembering) {
        let state = self.0.recording.state.lock();
        (state.last_step.clone(), state.remembering)
    }

    fn add(&self, consumer: Consumer) -> Result<()> {
        let thread = match &mut *self.0.thread.lock() {
            Some(thread) => thread.consumers.clone(),
            none => none.insert(ReadbackThread::start(&self.0.recording)?).consumers.clone(),
        };
        thread.send(consumer).map_err(|_| Error::Invalid("the probe's readback thread has ended".into()))
    }
}

field_core::forward_instrument!(Probe, |probe| &*probe.0.recording);

impl Drop for Handle {
    fn drop(&mut self) {
        let mut state = self.recording.state.lock();
        (state.wanted.enabled, state.pacing.wake) = (false, None);
        drop(state);
        if let Some(thread) = self.thread.get_mut().take() {
            thread.join();
        }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Probe").field(&self.name()).finish()
    }
}

fn storage(memory: &Memory, name: &str, samples: u32) -> Result<Arc<Storage>> {
    if !(1..=Probe::MAX_SAMPLES).contains(&samples) {
        return Err(Error::Invalid(format!(
            "probe {name} can keep 1 to {} samples, not {samples}",
            Probe::MAX_SAMPLES
        )));
    }
    Storage::new(memory, name, samples)
}

fn rate(hz: f64) -> Result<f64> {
    if hz > 0.0 { Ok(hz) } else { Err(Error::Invalid(format!("a rate must be above 0 Hz, not {hz}"))) }
}

fn inclusive(range: impl RangeBounds<u32>) -> RangeInclusive<u32> {
    let first = match range.start_bound() {
        Bound::Included(&first) => Some(first),
        Bound::Excluded(before) => before.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let last = match range.end_bound() {
        Bound::Included(&last) => Some(last),
        Bound::Excluded(after) => after.checked_sub(1),
        Bound::Unbounded => Some(u32::MAX),
    };
    let (first, last) = first.zip(last).unwrap_or((1, 0));
    first..=last
}

#[cfg(test)]
mod tests {
    use field_frame::Threads;
    use field_testkit::{TestGpu, kernel};

    use super::*;
    use crate::layout;

    #[test]
    fn counts_carry_past_32_bits() -> Result<()> {
        let mut gpu = TestGpu::new();
        let probe = Probe::builder().build(&gpu)?;
        let glsl =
            r#"{% property "fieldProbe" %} layout(local_size_x = 64) in; void main() { fieldProbe(1.0); }"#;
        let mut ones = kernel(glsl).with(&probe).build(&gpu)?;
        let mut frame = gpu.frame()?;
        // SAFETY: the shader touches only the probe.
        unsafe { frame.dispatch(&mut ones, Threads(0)) }?;
        // Four billion real calls are too slow for a CPU, so each shard starts three short of them.
        for line in layout::SHARD_LINES {
            probe
                .0
                .recording
                .state_buffer
                .write(layout::bank(1) + line * layout::PITCH + layout::NON_ZERO, &[u32::MAX - 2])?;
        }
        // SAFETY: as above.
        unsafe { frame.dispatch(&mut ones, Threads(6400)) }?;
        frame.submit()?;
        assert_eq!(probe.read(&mut gpu)?.finite_count(), 32 * u64::from(u32::MAX - 2) + 6400);
        Ok(())
    }
}
