//! A scene's pools, and their counters.

use std::cell::RefCell;

use anyhow::Result;
use field_checkpoint::{CheckpointFile, CheckpointWriter};
use field_core::card::Card;
use field_core::{Instrument, Recorder};
use field_frame::Gpu;
use field_pool::{Births, Counters, CountersReadback, Pool};

use crate::scene::PoolSpec;

pub(super) struct ScenePool {
    pub(super) pool: Pool,
    alive_at_start: u32,
    /// One at a time, so the counters are copied only as often as they are shown.
    pending: RefCell<Option<CountersReadback>>,
    latest: RefCell<Option<PoolSnapshot>>,
}

#[derive(Clone)]
pub(crate) struct PoolSnapshot {
    pub(crate) name: String,
    pub(crate) capacity: u32,
    pub(crate) counters: Counters,
    step: u64,
}

impl PoolSnapshot {
    pub(super) fn card(&self) -> Card {
        let Counters { alive, births, deaths, refused, .. } = self.counters;
        let card = Card::new(&self.name, self.step)
            .figure("alive", u64::from(alive))
            .figure("free", u64::from(self.capacity - alive))
            .figure("refused", refused)
            .figure("births", births)
            .figure("deaths", deaths);
        if refused > 0 { card.alert("births have been refused") } else { card }
    }
}

impl ScenePool {
    pub(super) fn new(spec: &PoolSpec, gpu: &Gpu) -> Result<Self> {
        let pool = Pool::builder(spec.capacity).name(&spec.name).build(gpu);
        Ok(Self {
            pool: pool.map_err(|error| spec.place.error(error))?,
            alive_at_start: spec.alive,
            pending: RefCell::default(),
            latest: RefCell::default(),
        })
    }

    pub(super) fn reset(&self) -> Result<()> {
        self.pending.take();
        self.latest.take();
        self.pool.reset()?;
        self.pool.spawn(Births::new(self.alive_at_start))?;
        Ok(())
    }

    /// Call it after a step's last pass.
    pub(super) fn ask_for_counters(&self, recorder: &Recorder) -> Result<()> {
        let mut pending = self.pending.borrow_mut();
        if pending.is_none() {
            *pending = Some(self.pool.read_async(recorder)?);
        }
        Ok(())
    }

    /// It never waits. A failed device is left for the next frame to report.
    pub(super) fn latest_card(&self) -> Option<Card> {
        let mut pending = self.pending.borrow_mut();
        if let Some((step, Ok(Some(counters)))) = pending.as_ref().map(|read| (read.step(), read.poll())) {
            self.latest.replace(Some(self.snapshot(step, counters)));
            *pending = None;
        }
        self.latest.borrow().as_ref().map(PoolSnapshot::card)
    }

    /// Waits for all that has been submitted.
    pub(super) fn read(&self, gpu: &mut Gpu) -> Result<PoolSnapshot> {
        Ok(self.snapshot(gpu.steps().saturating_sub(1), self.pool.read(gpu)?))
    }

    fn snapshot(&self, step: u64, counters: Counters) -> PoolSnapshot {
        PoolSnapshot { name: self.pool.name().to_owned(), capacity: self.pool.capacity(), counters, step }
    }

    pub(super) fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        Ok(to.bytes(&self.key(), self.pool.save(gpu)?)?)
    }

    pub(super) fn restore(&self, checkpoint: &mut CheckpointFile) -> Result<()> {
        Ok(self.pool.restore(&checkpoint.bytes(&self.key())?)?)
    }

    fn key(&self) -> String {
        format!("pools/{}/state", self.pool.name())
    }
}
