//! The instruments' figures at regular steps, with none skipped and no waiting.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::Arc;

use field_frame::Gpu;

use super::Simulation;
use crate::{Result, Row, Snapshots};

#[derive(Default)]
pub(super) struct Series {
    interval: Option<NonZero<u64>>,
    awaited: VecDeque<AwaitedRow>,
    arrived: Vec<Row>,
}

struct AwaitedRow {
    steps: u64,
    time: f64,
    /// A submission by the end of which all its figures are there, once one is known.
    tick: Option<u64>,
}

impl Simulation {
    /// From now on, makes a [`Row`] whenever the steps done are a multiple of `interval`. Each takes memory until
    /// [`take_rows`](Self::take_rows) has given it, so call that after every submission.
    pub fn keep_rows(&mut self, interval: Option<NonZero<u64>>) {
        self.series.interval = interval;
        self.hold_snapshots(true);
    }

    /// The rows that have arrived since the last call, in order. It never waits, so call [`Gpu::wait`] before the last
    /// time. An instrument that only draws feed is in a row if its step's picture was submitted before this call.
    pub fn take_rows(&mut self, gpu: &Gpu) -> Result<Vec<Row>> {
        self.collect_rows(gpu)?;
        Ok(std::mem::take(&mut self.series.arrived))
    }

    /// The setup is tagged as a step, and must not be taken for one.
    pub(super) fn hold_snapshots(&self, holds: bool) {
        self.instruments.0.iter().for_each(|it| it.hold_every(self.series.interval.filter(|_| holds)));
    }

    pub(super) fn expect_row(&mut self, step: u64) {
        if field_core::ends_interval(step, self.series.interval) {
            let steps = step.saturating_add(1);
            self.series.awaited.push_back(AwaitedRow { steps, time: self.time(steps), tick: None });
        }
    }

    pub(super) fn collect_rows(&mut self, gpu: &Gpu) -> Result<()> {
        let Series { interval: Some(_), awaited, arrived } = &mut self.series else { return Ok(()) };
        for row in awaited.iter_mut().rev().take_while(|row| row.tick.is_none()) {
            row.tick = Some(gpu.submitted_tick());
        }
        let finished = gpu.device().poll()?;
        while let Some(AwaitedRow { steps, time, .. }) =
            awaited.pop_front_if(|row| row.tick <= Some(finished))
        {
            let mut snapshots = Snapshots::default();
            self.instruments.0.iter().try_for_each(|it| it.take_held(steps - 1, &mut snapshots))?;
            arrived.push(Row { steps, time, snapshots, outline: Arc::clone(&self.outline) });
        }
        if awaited.is_empty() {
            // While a window is paused, its draws make one snapshot after another of a step that has had its row.
            self.instruments.0.iter().try_for_each(|it| it.take_held(u64::MAX, &mut Snapshots::default()))?;
        }
        Ok(())
    }
}
