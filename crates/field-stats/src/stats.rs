use std::fmt;
use std::sync::Arc;

use field_core::{Device, Error, Instrument, Pass, Recorder, Result, Submit};
use field_memory::RingEntry;
use parking_lot::Mutex;

use crate::demand::Demand;
use crate::layout::Shape;
use crate::recording::{Recording, State};
use crate::results::FIRST_EPOCH;
use crate::saved::{self, Saved};
use crate::totals::Totals;
use crate::{StatsBuilder, StatsSnapshot};

/// Exact counts, moments and a quantile sketch of values in a shader, worked out on the GPU at the end of each step.
///
/// Clones are handles to the same stats.
#[derive(Clone)]
pub struct Stats {
    pub(crate) recording: Arc<Recording>,
    latest: Arc<Mutex<Option<RingEntry>>>,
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

    /// Forgets the results, the smoothed values, the first NaN or Inf and what has accumulated. It fails in the middle
    /// of a step, so call it between frames.
    pub fn reset(&self) -> Result<()> {
        let decoder = self.recording.decoder.clone();
        let totals = self.first_counted_step().map(|from_step| Totals::new(self.channels(), from_step));
        let results = vec![0; decoder.shape.result_words()];
        self.take_over(Saved { decoder, last_step: 0, later_demand: Demand(0), results, totals })
    }

    /// Forgets what has accumulated and nothing else, so the simulation goes on as it would have. Like
    /// [`reset`](Self::reset) it fails in the middle of a step.
    pub fn restart_totals(&self) -> Result<()> {
        let mut state = self.recording.state.lock();
        self.check_between_steps(&state)?;
        self.recording.accumulate(&mut state)?;
        if let Some(totals) = &mut state.totals {
            totals.restart();
            state.taken = self.recording.ring.last_sequence();
        }
        Ok(())
    }

    /// Waits, and returns all that later steps and snapshots depend on, for a checkpoint.
    pub fn save(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<u8>> {
        let (decoder, mut results) =
            (self.recording.decoder.clone(), self.recording.results.read(queue, ..)?);
        let mut state = self.recording.state.lock();
        self.recording.accumulate(&mut state)?;
        state.totals.iter().try_for_each(Totals::check)?;
        saved::into_first_epoch(decoder.shape, &mut results, state.epoch);
        let (last_step, later_demand, totals) =
            (state.last_step, state.steps.later_demand, state.totals.clone());
        Ok(Saved { decoder, last_step, later_demand, results, totals }.to_bytes())
    }

    /// Takes over what [`save`](Self::save) gave, from stats with the same settings; `keep` may differ, and channels may
    /// gain or lose their names. Like [`reset`](Self::reset) it fails in the middle of a step. A failure changes nothing.
    pub fn restore(&self, bytes: &[u8]) -> Result<()> {
        let mut saved = self.fitting(bytes)?;
        if let (Some(totals), Some(ours)) = (&mut saved.totals, self.first_counted_step())
            && totals.from_step != ours
        {
            if ours <= saved.last_step {
                return Err(Error::Invalid(format!(
                    "{} accumulates from step {ours}, but the saved totals began at step {}",
                    self.name(),
                    totals.from_step
                )));
            }
            totals.restart();
            totals.from_step = ours;
        }
        self.take_over(saved)
    }

    /// Like [`restore`](Self::restore), but accumulating begins again. So it does not matter whether the saved stats
    /// accumulated, or from which step.
    pub fn restore_without_totals(&self, bytes: &[u8]) -> Result<()> {
        let saved = self.with_our_channels(bytes)?;
        let totals = self.first_counted_step().map(|from_step| Totals::new(self.channels(), from_step));
        self.take_over(Saved { totals, ..saved })
    }

    /// Each channel's snapshot in what [`save`](Self::save) gave, with no device: the totals if the stats accumulated,
    /// and otherwise the last step's. They carry `name`.
    pub fn snapshots_in(name: &str, bytes: &[u8]) -> Result<Vec<StatsSnapshot>> {
        let Saved { decoder, last_step, results, totals, .. } = open(name, bytes)?;
        let Some(totals) = totals else { return decoder.all(last_step, &results, FIRST_EPOCH) };
        (0..decoder.shape.channels).filter_map(|channel| totals.total(channel).transpose()).collect()
    }

    fn first_counted_step(&self) -> Option<u64> {
        self.recording.state.lock().totals.as_ref().map(|totals| totals.from_step)
    }

    fn with_our_channels(&self, bytes: &[u8]) -> Result<Saved> {
        let (ours, mut saved) = (&self.recording.decoder, open(self.name(), bytes)?);
        let describe = |Shape { channels, sketch_size, state_slots }| {
            format!("{channels} channels, a sketch of {sketch_size} and {state_slots} state slots")
        };
        self.check_same(&describe(ours.shape), &describe(saved.decoder.shape))?;
        for (channel, (ours, theirs)) in
            ours.channel_names.iter().zip(&saved.decoder.channel_names).enumerate()
        {
            self.check_same(
                &format!("{ours:?} as channel {channel}"),
                &format!("{theirs:?} as channel {channel}"),
            )?;
        }
        let accumulators = saved.totals.iter_mut().flat_map(|totals| &mut totals.channels);
        for newest in accumulators.filter_map(|accumulator| accumulator.newest.as_mut()) {
            newest.channel_name = self.channel_name(newest.channel).map(str::to_owned);
        }
        Ok(saved)
    }

    fn fitting(&self, bytes: &[u8]) -> Result<Saved> {
        let saved = self.with_our_channels(bytes)?;
        let mode = |accumulates| if accumulates { "accumulation" } else { "no accumulation" };
        self.check_same(mode(self.first_counted_step().is_some()), mode(saved.totals.is_some()))
            .map(|()| saved)
    }

    fn check_same(&self, ours: &str, theirs: &str) -> Result<()> {
        if ours == theirs {
            return Ok(());
        }
        Err(Error::Invalid(format!("{} has {ours}, but was saved with {theirs}", self.name())))
    }

    fn check_between_steps(&self, state: &State) -> Result<()> {
        if !state.steps.is_open() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "cannot reset or restore {} in the middle of a step; submit the frame first",
            self.name()
        )))
    }

    fn take_over(&self, saved: Saved) -> Result<()> {
        let mut latest = self.latest.lock();
        let mut state = self.recording.state.lock();
        self.check_between_steps(&state)?;
        self.recording.results.write(0, &saved.results)?;
        (state.last_step, state.totals, state.epoch) = (saved.last_step, saved.totals, FIRST_EPOCH);
        state.steps.later_demand = saved.later_demand;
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

fn open(name: &str, bytes: &[u8]) -> Result<Saved> {
    Saved::from_bytes(bytes, name).ok_or_else(|| {
        Error::Invalid(format!(
            "the saved state of {name} is damaged, or is from a later version of Fieldstate"
        ))
    })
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
