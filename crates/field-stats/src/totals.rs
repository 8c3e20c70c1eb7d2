//! Many steps' snapshots as one.

use field_core::{Error, Result};

use crate::StatsSnapshot;

#[derive(Clone, Debug)]
pub(crate) struct Totals {
    /// Earlier steps are left out.
    pub(crate) from_step: u64,
    pub(crate) channels: Vec<Accumulator>,
    /// Why a step is missing, after which no total is right.
    fault: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Accumulator {
    /// Snapshots of 1, 2, 4… steps, largest first, that merge like the digits of a binary counter. A value thus passes
    /// through few merges however long the run is, and the total does not depend on when anyone looked at it.
    pub(crate) parts: Vec<StatsSnapshot>,
    /// The newest step's snapshot without its values, whether they count or not. It remembers the first NaN or Inf.
    pub(crate) newest: Option<StatsSnapshot>,
}

impl Totals {
    pub(crate) fn new(channels: u32, from_step: u64) -> Self {
        Self { from_step, channels: vec![Accumulator::default(); channels as usize], fault: None }
    }

    /// Takes one step's snapshots, by channel.
    pub(crate) fn add(&mut self, step: Result<Vec<StatsSnapshot>>) {
        let step = step.inspect_err(|error| self.fault = Some(error.to_string())).unwrap_or_default();
        for (accumulator, snapshot) in self.channels.iter_mut().zip(step) {
            accumulator.newest = Some(snapshot.emptied());
            if snapshot.step >= self.from_step {
                accumulator.add(StatsSnapshot { first_non_finite: None, ..snapshot });
            }
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), |fault| Err(Error::Unsupported(fault)))
    }

    /// `None` before any step.
    pub(crate) fn total(&self, channel: u32) -> Result<Option<StatsSnapshot>> {
        self.check()?;
        let Accumulator { parts, newest } = &self.channels[channel as usize];
        Ok(newest.as_ref().map(|newest| {
            let mut parts = parts.iter().rev();
            let mut total = parts.next().unwrap_or(newest).clone();
            parts.for_each(|part| total.merge(part));
            StatsSnapshot {
                channel_name: newest.channel_name.clone(),
                step: newest.step,
                first_non_finite: newest.first_non_finite,
                ..total
            }
        }))
    }

    /// Forgets the values, but not the first NaN or Inf.
    pub(crate) fn restart(&mut self) {
        self.fault = None;
        self.channels.iter_mut().for_each(|accumulator| accumulator.parts.clear());
    }

    pub(crate) fn clear_first_non_finite(&mut self) {
        let newest = self.channels.iter_mut().filter_map(|accumulator| accumulator.newest.as_mut());
        newest.for_each(|newest| newest.first_non_finite = None);
    }
}

impl Accumulator {
    fn add(&mut self, mut carry: StatsSnapshot) {
        while let Some(mut older) = self.parts.pop_if(|older| older.steps <= carry.steps) {
            older.merge(&carry);
            carry = older;
        }
        self.parts.push(carry);
    }
}
