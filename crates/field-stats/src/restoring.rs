//! Saving, restoring and resetting what stats carry from step to step.

use field_core::{Error, Instrument, Result, Submit};

use crate::demand::Demand;
use crate::layout::Shape;
use crate::recording::StatsState;
use crate::results::FIRST_EPOCH;
use crate::saved::{self, Saved};
use crate::totals::Totals;
use crate::{Stats, StatsSnapshot};

impl Stats {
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
            state.restarts += 1;
        }
        Ok(())
    }

    /// How often the totals have been forgotten or replaced.
    #[doc(hidden)]
    pub fn restarts(&self) -> u64 {
        self.recording.state.lock().restarts
    }

    /// Whether the snapshots hold totals.
    pub fn accumulates(&self) -> bool {
        self.first_counted_step().is_some()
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
        self.check_same(mode(self.accumulates()), mode(saved.totals.is_some())).map(|()| saved)
    }

    fn check_same(&self, ours: &str, theirs: &str) -> Result<()> {
        if ours == theirs {
            return Ok(());
        }
        Err(Error::Invalid(format!("{} has {ours}, but was saved with {theirs}", self.name())))
    }

    fn check_between_steps(&self, state: &StatsState) -> Result<()> {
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
        state.restarts += 1;
        (state.taken, *latest) = (self.recording.ring.last_sequence(), None);
        Ok(())
    }
}

fn open(name: &str, bytes: &[u8]) -> Result<Saved> {
    Saved::from_bytes(bytes, name).ok_or_else(|| {
        Error::Invalid(format!(
            "the saved state of {name} is damaged, or is from a later version of Fieldstate"
        ))
    })
}
