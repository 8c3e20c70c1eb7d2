//! The half of the stats that kernels hold: their buffers, and what is done between steps.

use std::num::NonZero;
use std::sync::{Arc, Weak};

use field_core::{Device, Instrument, Pass, Recorder, Result};
use field_memory::{Buffer, Memory, SnapshotRing};
use parking_lot::Mutex;

use crate::plan::Plan;
use crate::results::{Decoder, FIRST_EPOCH};
use crate::steps::Steps;
use crate::totals::Totals;

pub(crate) struct Recording {
    pub(crate) decoder: Decoder,
    pub(crate) keep: u32,
    address: u64,
    pub(crate) results: Buffer<u32>,
    pub(crate) ring: SnapshotRing,
    pub(crate) state: Mutex<StatsState>,
    memory: Memory,
    this: Weak<Self>,
}

pub(crate) struct StatsState {
    pub(crate) steps: Steps,
    pub(crate) reads_back: bool,
    pub(crate) holds_every: Option<NonZero<u64>>,
    pub(crate) last_step: u64,
    /// A first NaN or Inf that the device noted in another epoch has been cleared.
    pub(crate) epoch: u32,
    /// `Some` when accumulating.
    pub(crate) totals: Option<Totals>,
    /// The ring's entries up to this one have been accumulated, or are to be ignored.
    pub(crate) taken: u64,
    pub(crate) restarts: u64,
}

impl Recording {
    /// With `from_step`, it accumulates.
    pub(crate) fn new(
        memory: &Memory,
        decoder: Decoder,
        keep: u32,
        from_step: Option<u64>,
    ) -> Result<Arc<Self>> {
        let (name, shape) = (&decoder.name, decoder.shape);
        let plan = Plan { shape, keep };
        let results = memory.buffer(format!("{name}'s results")).private().zero_init(shape.result_words())?;
        let ring = SnapshotRing::new(memory, name, shape.snapshot_words(), plan.ring_slots())?;
        let steps = Steps::new(memory, name, plan, &results)?;
        let address = steps.header.address();
        let totals = from_step.map(|from_step| Totals::new(shape.channels, from_step));
        let state = Mutex::new(StatsState {
            steps,
            reads_back: true,
            holds_every: None,
            last_step: 0,
            epoch: FIRST_EPOCH,
            totals,
            taken: 0,
            restarts: 0,
        });
        let memory = memory.clone();
        Ok(Arc::new_cyclic(|this| Self {
            decoder,
            keep,
            address,
            results,
            ring,
            state,
            memory,
            this: this.clone(),
        }))
    }

    /// Adds the steps that have arrived to the totals, in order.
    pub(crate) fn accumulate(&self, state: &mut StatsState) -> Result<()> {
        while let Some(totals) = &mut state.totals
            && let Some(entry) = self.ring.oldest(state.taken)?
        {
            state.taken = entry.sequence;
            totals.add(self.decoder.all(entry.step, &entry.words, state.epoch));
        }
        Ok(())
    }
}

impl Instrument for Recording {
    fn name(&self) -> &str {
        &self.decoder.name
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        crate::Stats::named_include(self.name(), first_constant_id)
    }

    fn address(&self) -> u64 {
        self.address
    }

    fn device(&self) -> &Device {
        self.memory.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        self.this.upgrade().expect("a recording only ever exists inside its Arc")
    }

    fn counted_function(&self) -> Option<String> {
        Some(format!("{}_value", self.name()))
    }

    fn reading_function(&self) -> Option<String> {
        Some(format!("{}_results", self.name()))
    }

    fn before_pass(&self, recorder: &Recorder, pass: Pass) -> Result<()> {
        self.state.lock().steps.before_pass(recorder, pass)
    }

    fn end_step(&self, recorder: &Recorder) -> Result<()> {
        self.memory.record_transfers(recorder)?;
        let state = &mut *self.state.lock();
        if !state.steps.is_open() {
            return Ok(());
        }
        let is_held = field_core::ends_interval(recorder.step(), state.holds_every);
        let snapshot = if state.totals.is_none() && !is_held {
            state.reads_back.then(|| self.ring.claim(recorder)).flatten()
        } else {
            // Totals or a series that miss a step would be wrong from then on, so a failure here ends the device.
            let slot = self.accumulate(state).and_then(|()| {
                let read = if state.totals.is_some() { state.taken } else { u64::MAX };
                if is_held {
                    self.ring.claim_held(recorder, read)
                } else {
                    self.ring.claim_keeping(recorder, read)
                }
            });
            Some(slot.inspect_err(|error| self.device().fail(error))?)
        };
        // SAFETY: `record_transfers` has checked the device, and the ring's slots hold a snapshot each.
        unsafe { state.steps.end(recorder, snapshot.unwrap_or(0), state.epoch) };
        state.last_step = recorder.step();
        Ok(())
    }

    fn discard_step(&self) {
        self.state.lock().steps.discard();
    }
}
