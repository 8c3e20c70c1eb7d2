use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use field_core::{Device, Error, Instrument, Pass, Recorder, Result, Submit};
use field_memory::RingEntry;
use parking_lot::Mutex;

use crate::recording::Recording;
use crate::results::FIRST_EPOCH;
use crate::totals::Totals;
use crate::{StatsBuilder, StatsSnapshot};

/// Exact counts, moments and a quantile sketch of values in a shader, worked out on the GPU at the end of each step.
///
/// Clones are handles to the same stats.
#[derive(Clone)]
pub struct Stats {
    pub(crate) recording: Arc<Recording>,
    pub(crate) latest: Arc<Mutex<Option<RingEntry>>>,
}

impl Stats {
    /// What [`StatsBuilder::keep`] is unless it is set.
    pub const DEFAULT_KEEP: u32 = 1 << 24;
    /// The most that it can be.
    pub const MAX_KEEP: u32 = crate::plan::MOST_KEEP;

    /// Starts a set of stats.
    pub fn builder() -> StatsBuilder {
        StatsBuilder::new()
    }

    pub(crate) fn new(recording: Arc<Recording>) -> Self {
        Self { recording, latest: Arc::default() }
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
        self.recording.decoder.shape.channels
    }

    /// A channel's name, if it has one.
    pub fn channel_name(&self, channel: u32) -> Option<&str> {
        self.recording.decoder.channel_names.get(channel as usize).map(String::as_str)
    }

    /// What a channel's card is headed, such as `fieldStats[speed]`.
    #[doc(hidden)]
    pub fn channel_title(&self, channel: u32) -> String {
        crate::card::title(field_core::Instrument::name(self), channel, self.channel_name(channel))
    }

    /// The most values of a step that are kept for the quantiles. It is less than was asked for only where the device's
    /// largest buffer could not hold them.
    pub fn keep(&self) -> u32 {
        self.recording.keep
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
        recording.accumulate(&mut state).ok()?;
        if let Some(totals) = &state.totals {
            return totals.total(channel).ok()?;
        }
        let (after, epoch) = (latest.as_ref().map_or(state.taken, |entry| entry.sequence), state.epoch);
        drop(state);
        *latest = recording.ring.newest(after).ok().flatten().or(latest.take());
        latest.as_ref().and_then(|entry| recording.decoder.one(entry.step, &entry.words, channel, epoch).ok())
    }

    /// Waits for a channel's snapshot as of the last step that recorded, even with readback off. Before any such
    /// step, the snapshot is empty.
    ///
    /// # Errors
    /// If there is no such channel, the device has failed, or a sketch fails its own check.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized), channel: u32) -> Result<StatsSnapshot> {
        self.check_channel(channel)?;
        let Recording { decoder, results, .. } = &*self.recording;
        let words = results.read(queue, ..(channel as usize + 1) * decoder.shape.channel_words())?;
        let mut state = self.recording.state.lock();
        self.recording.accumulate(&mut state)?;
        let last = decoder.one(state.last_step, &words, channel, state.epoch)?;
        let Some(totals) = &state.totals else { return Ok(last) };
        Ok(totals.total(channel)?.unwrap_or_else(|| last.emptied()))
    }

    /// Holds the results that are made after every `interval` steps, so that none is missed. Each takes memory until
    /// [`take_held`](Self::take_held) has given it.
    pub fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.recording.state.lock().holds_every = interval;
    }

    /// Each channel's snapshot of the oldest held step, if that has arrived and is no later than this one. They are of
    /// that step alone, even when accumulating. It never waits.
    pub fn take_held(&self, last_step: u64) -> Result<Option<Vec<StatsSnapshot>>> {
        let (Recording { ring, decoder, .. }, epoch) = (&*self.recording, self.recording.state.lock().epoch);
        ring.release(last_step)?.map(|entry| decoder.all(entry.step, &entry.words, epoch)).transpose()
    }

    /// Turns the readback of each step's results on or off. With it off nothing crosses to the host, and
    /// [`latest`](Self::latest) stands still.
    pub fn set_readback(&self, on: bool) -> Result<()> {
        let mut state = self.recording.state.lock();
        if !on && state.totals.is_some() {
            return Err(Error::Invalid(format!(
                "{} accumulates on the host, so its readback must stay on",
                self.name()
            )));
        }
        state.reads_back = on;
        Ok(())
    }

    /// Forgets each channel's first NaN or Inf, so that the next one is remembered.
    pub fn clear_first_non_finite(&self) {
        let mut state = self.recording.state.lock();
        state.epoch = state.epoch.checked_add(1).unwrap_or(FIRST_EPOCH);
        state.totals.iter_mut().for_each(Totals::clear_first_non_finite);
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

    fn reading_function(&self) -> Option<String> {
        self.0.reading_function()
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
