use std::fmt;
use std::sync::Arc;

use ash::vk::{ShaderStageFlags, SubgroupFeatureFlags};
use field_core::{Device, Error, Instrument, Pass, Recorder, Result, Submit};
use field_memory::{Memory, RingEntry};
use parking_lot::Mutex;

use crate::StatsSnapshot;
use crate::accumulator::Accumulator;
use crate::layout::Shape;
use crate::recording::Recording;
use crate::saved::Saved;

/// How to make [`Stats`].
#[derive(Clone, Debug)]
#[must_use]
pub struct StatsBuilder {
    name: String,
    shape: Shape,
    max_partials: Option<u32>,
    accumulate: bool,
}

impl StatsBuilder {
    /// The name of the property, with which the GLSL functions begin; `fieldStats` by default.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// How many separate distributions there are, from 1 (the default) to 64.
    pub fn channels(mut self, channels: u32) -> Self {
        self.shape.channels = channels;
        self
    }

    /// The centroids in each sketch: 16, 32, 64, 128 or 256 (the default).
    pub fn sketch_size(mut self, sketch_size: u32) -> Self {
        self.shape.sketch_size = sketch_size;
        self
    }

    /// How many smoothed values shaders can keep, up to 256; 8 by default.
    pub fn state_slots(mut self, state_slots: u32) -> Self {
        self.shape.state_slots = state_slots;
        self
    }

    /// Fixes the room for a step's values, at no less than this many full subgroups. By default it grows to fit.
    pub fn max_partials(self, max_partials: u32) -> Self {
        Self { max_partials: Some(max_partials), ..self }
    }

    /// Makes snapshots cover every step since the start or the last [`Stats::reset`]. Shaders still read the
    /// previous step alone. The totals are kept on the host, so readback cannot be turned off.
    pub fn accumulate(self, accumulate: bool) -> Self {
        Self { accumulate, ..self }
    }

    /// Makes them, on a `Gpu` or a [`Memory`].
    pub fn build(self, memory: &impl AsRef<Memory>) -> Result<Stats> {
        let (Self { name, shape, max_partials, accumulate }, memory) = (self, memory.as_ref());
        field_core::check_instrument_name(&name)?;
        let Shape { channels, sketch_size, state_slots } = shape;
        for (is_valid, rule, given) in [
            ((1..=64).contains(&channels), "1 to 64 channels", channels),
            (
                matches!(sketch_size, 16 | 32 | 64 | 128 | 256),
                "a sketch size of 16, 32, 64, 128 or 256",
                sketch_size,
            ),
            (state_slots <= 256, "up to 256 state slots", state_slots),
            (max_partials != Some(0), "a maximum of 1 partial or more", 0),
        ] {
            if !is_valid {
                return Err(Error::Invalid(format!("{name} can have {rule}, not {given}")));
            }
        }
        let operations = SubgroupFeatureFlags::BALLOT | SubgroupFeatureFlags::SHUFFLE;
        memory.device().require_subgroups(operations, ShaderStageFlags::COMPUTE, &name)?;
        Ok(Stats {
            recording: Recording::new(memory, name, shape, max_partials, accumulate)?,
            latest: Arc::default(),
        })
    }
}

/// Exact counts, moments and a quantile sketch of values in a shader, worked out on the GPU at the end of each step.
///
/// Clones are handles to the same stats.
#[derive(Clone)]
pub struct Stats {
    recording: Arc<Recording>,
    latest: Arc<Mutex<Option<RingEntry>>>,
}

impl Stats {
    /// Starts a set of stats.
    pub fn builder() -> StatsBuilder {
        let shape = Shape { channels: 1, sketch_size: 256, state_slots: 8 };
        StatsBuilder { name: "fieldStats".into(), shape, max_partials: None, accumulate: false }
    }

    /// The property's text for stats of this name, with no device: for compiling ahead of time.
    ///
    /// # Errors
    /// If the name is not a GLSL identifier.
    pub fn glsl_for(name: &str, first_constant_id: u32) -> Result<String> {
        field_core::check_instrument_name(name).map(|()| Self::named_include(name, first_constant_id))
    }

    pub(crate) fn named_include(name: &str, first_constant_id: u32) -> String {
        format!(
            "#define FIELD_STATS_NAME {name}\n#define FIELD_STATS_CONSTANT_ID {first_constant_id}\n{}",
            crate::GLSL
        )
    }

    /// The number of channels.
    pub fn channels(&self) -> u32 {
        self.recording.shape.channels
    }

    /// These stats for a shader that may read them but not record.
    pub fn reader(&self) -> impl Instrument + use<> {
        Reader(self.recording.clone())
    }

    /// A channel's newest snapshot that has arrived, if there is such a channel. It never waits.
    pub fn latest(&self, channel: u32) -> Option<StatsSnapshot> {
        let (recording, mut latest) = (&self.recording, self.latest.lock());
        self.check_channel(channel).ok()?;
        // A failed device is reported by frames and by `read`, and what arrived before it stands.
        let _ = self.device().poll();
        let mut state = recording.state.lock();
        if !state.accumulators.is_empty() {
            recording.accumulate(&mut state).ok()?;
            return state.accumulators[channel as usize].total();
        }
        let after = latest.as_ref().map_or(state.taken, |entry| entry.sequence);
        drop(state);
        *latest = recording.ring.newest(after).ok().flatten().or(latest.take());
        latest.as_ref().map(|entry| recording.decode(entry.step, &entry.words, channel))
    }

    /// Waits for a channel's snapshot as of the last step that recorded, even with readback off. Before any such
    /// step, the snapshot is empty.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized), channel: u32) -> Result<StatsSnapshot> {
        self.check_channel(channel)?;
        let recording = &self.recording;
        let words =
            recording.results.read(queue, ..(channel as usize + 1) * recording.shape.channel_words())?;
        let mut state = recording.state.lock();
        recording.accumulate(&mut state)?;
        let total = state.accumulators.get(channel as usize).and_then(Accumulator::total);
        Ok(total.unwrap_or_else(|| recording.decode(state.last_step, &words, channel)))
    }

    /// Turns the readback of each step's results on or off. With it off nothing crosses to the host, and
    /// [`latest`](Self::latest) stands still.
    pub fn set_readback(&self, on: bool) -> Result<()> {
        let mut state = self.recording.state.lock();
        if !on && !state.accumulators.is_empty() {
            return Err(Error::Invalid(format!(
                "{} accumulates on the host, so its readback must stay on",
                self.name()
            )));
        }
        state.reads_back = on;
        Ok(())
    }

    /// Forgets the results, the smoothed values and what has accumulated. It fails in the middle of a step, so
    /// call it between frames.
    pub fn reset(&self) -> Result<()> {
        let shape = self.recording.shape;
        let accumulators = vec![Accumulator::default(); self.recording.state.lock().accumulators.len()];
        self.take_over(Saved { shape, last_step: 0, results: vec![0; shape.result_words()], accumulators })
    }

    /// Waits, and returns all that later steps and snapshots depend on, for a checkpoint.
    pub fn save(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<u8>> {
        let results = self.recording.results.read(queue, ..)?;
        let mut state = self.recording.state.lock();
        self.recording.accumulate(&mut state)?;
        let accumulators = state.accumulators.clone();
        Ok(Saved { shape: self.recording.shape, last_step: state.last_step, results, accumulators }
            .to_bytes())
    }

    /// Takes over what [`save`](Self::save) gave, from stats with the same settings. Like
    /// [`reset`](Self::reset) it fails in the middle of a step. A failure changes nothing.
    pub fn restore(&self, bytes: &[u8]) -> Result<()> {
        let name = self.name();
        let saved = Saved::from_bytes(bytes, name)
            .ok_or_else(|| Error::Invalid(format!("the saved state of {name} is damaged")))?;
        let describe = |Shape { channels, sketch_size, state_slots }, accumulators: &[Accumulator]| {
            let mode = if accumulators.is_empty() { "no accumulation" } else { "accumulation" };
            format!("{channels} channels, a sketch of {sketch_size}, {state_slots} state slots and {mode}")
        };
        let theirs = describe(saved.shape, &saved.accumulators);
        let ours = describe(self.recording.shape, &self.recording.state.lock().accumulators);
        if theirs != ours {
            return Err(Error::Invalid(format!("{name} has {ours}, but was saved with {theirs}")));
        }
        self.take_over(saved)
    }

    fn take_over(&self, saved: Saved) -> Result<()> {
        let mut latest = self.latest.lock();
        let mut state = self.recording.state.lock();
        if state.is_in_step() {
            return Err(Error::Invalid(format!(
                "cannot reset or restore {} in the middle of a step; submit the frame first",
                self.name()
            )));
        }
        self.recording.results.write(0, &saved.results)?;
        (state.last_step, state.accumulators) = (saved.last_step, saved.accumulators);
        (state.taken, *latest) = (self.recording.ring.last_sequence(), None);
        Ok(())
    }

    fn check_channel(&self, channel: u32) -> Result<()> {
        if channel < self.channels() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "{} has channels 0 to {}, and no channel {channel}",
            self.name(),
            self.channels() - 1
        )))
    }
}

field_core::forward_instrument!(Stats, |stats| &*stats.recording);

impl fmt::Debug for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stats")
            .field("name", &self.name())
            .field("channels", &self.channels())
            .finish_non_exhaustive()
    }
}

struct Reader(Arc<Recording>);

impl Instrument for Reader {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        format!("#define FIELD_STATS_READER\n{}", self.0.glsl(first_constant_id))
    }

    fn address(&self) -> u64 {
        self.0.address()
    }

    fn device(&self) -> &Device {
        self.0.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        Arc::new(Self(self.0.clone()))
    }

    fn before_pass(&self, recorder: &Recorder, pass: Pass) -> Result<()> {
        self.0.before_pass(recorder, pass.with_calls(Some(0)))
    }

    // A frame ends the step of each address once, through whichever handle it met first.
    fn end_step(&self, recorder: &Recorder) -> Result<()> {
        self.0.end_step(recorder)
    }

    fn discard_step(&self) {
        self.0.discard_step();
    }
}
