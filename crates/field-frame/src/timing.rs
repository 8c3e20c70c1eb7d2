//! GPU time for frames and passes, from timestamp queries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use field_core::{Device, Error, Recorder, Result};

use crate::pacing::RepeatedRuns;
use crate::queue::Queue;

/// The frame's start, its timed passes, and its end.
const QUERIES: u32 = 1024;

/// GPU time over all the frames that have finished since it was last taken.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Timing {
    /// How many frames that was.
    pub frames: u64,
    /// The steps in them.
    pub steps: u64,
    /// Their time from first command to last, instruments and transfers included. Blocking reads are left out.
    pub total: Duration,
    /// The passes that were timed, by name, in order of first appearance.
    pub passes: Vec<PassTiming>,
}

/// The time of all timed runs of one kernel, draw or instrument, each with the barrier before it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassTiming {
    /// Its name.
    pub name: Arc<str>,
    /// How many runs were timed.
    pub runs: u64,
    /// Their time together.
    pub total: Duration,
}

pub(crate) struct Stopwatch {
    /// Null where the queue has no timestamps.
    pool: vk::QueryPool,
    valid_mask: u64,
    times_passes: bool,
    passes: Vec<Arc<str>>,
    pub(crate) repeated: RepeatedRuns,
    /// Of a submission whose times have not been collected yet: when it was made, and the frames and the steps that end
    /// in it, unless it is left untimed.
    pending: Option<(Instant, Option<(u64, u64)>)>,
    device: Device,
}

impl Stopwatch {
    pub(crate) fn new(queue: &Queue) -> Result<Self> {
        let bits = queue.properties.timestamp_valid_bits;
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(QUERIES);
        // SAFETY: the description is valid.
        let pool = (bits > 0).then(|| unsafe { queue.device.raw().create_query_pool(&info, None) });
        Ok(Self {
            pool: pool.transpose().map_err(Error::vulkan("vkCreateQueryPool"))?.unwrap_or_default(),
            valid_mask: u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0),
            times_passes: false,
            passes: Vec::new(),
            repeated: RepeatedRuns::default(),
            pending: None,
            device: queue.device.clone(),
        })
    }

    pub(crate) fn start(&mut self, recorder: &Recorder, times_passes: bool) {
        self.times_passes = times_passes && self.valid_mask != 0;
        self.passes.clear();
        if self.valid_mask != 0 {
            let count = if times_passes { QUERIES } else { 2 };
            // SAFETY: the recorder is recording, and the pool's last frame has finished.
            unsafe { self.device.raw().cmd_reset_query_pool(recorder.commands(), self.pool, 0, count) };
            self.stamp(recorder, 0);
        }
    }

    /// Charges the time since the last lap to `name`.
    pub(crate) fn lap(&mut self, recorder: &Recorder, name: &Arc<str>) {
        if self.times_passes && self.passes.len() + 2 < QUERIES as usize {
            self.passes.push(name.clone());
            self.stamp(recorder, self.passes.len());
        }
    }

    pub(crate) fn stop(&mut self, recorder: &Recorder, frames_and_steps: Option<(u64, u64)>) {
        if self.valid_mask != 0 {
            self.stamp(recorder, self.passes.len() + 1);
        }
        self.pending = Some((Instant::now(), frames_and_steps));
    }

    fn stamp(&self, recorder: &Recorder, query: usize) {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the recorder is recording, and `start` has reset this query.
        unsafe { self.device.raw().cmd_write_timestamp(recorder.commands(), stage, self.pool, query as u32) };
    }

    /// Adds the last frame's times to `timing`. That frame must have finished.
    pub(crate) fn collect(&mut self, timing: &mut Timing) -> Result<()> {
        let Some((submitted, frames_and_steps)) = self.pending.take() else { return Ok(()) };
        if self.valid_mask == 0 {
            self.repeated.charge(submitted.elapsed());
            return Ok(());
        }
        let stamps = &mut [0_u64; QUERIES as usize][..self.passes.len() + 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: all of these queries were written by a frame that has finished.
        unsafe { self.device.raw().get_query_pool_results(self.pool, 0, stamps, flags) }
            .map_err(Error::vulkan("vkGetQueryPoolResults"))?;
        let period = f64::from(self.device.properties().limits.timestamp_period);
        let between = |from: u64, to: u64| {
            Duration::from_nanos(((to.wrapping_sub(from) & self.valid_mask) as f64 * period) as u64)
        };
        let total = between(stamps[0], stamps[stamps.len() - 1]);
        self.repeated.charge(total);
        let Some((frames, steps)) = frames_and_steps else { return Ok(()) };
        timing.frames += frames;
        timing.steps += steps;
        timing.total += total;
        for (name, pair) in self.passes.iter().zip(stamps.windows(2)) {
            let total = between(pair[0], pair[1]);
            match timing.passes.iter_mut().find(|pass| pass.name == *name) {
                Some(pass) => (pass.runs, pass.total) = (pass.runs + 1, pass.total + total),
                None => timing.passes.push(PassTiming { name: name.clone(), runs: 1, total }),
            }
        }
        Ok(())
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        let pool = self.pool;
        // SAFETY: this runs after every submission that can have used it; a null pool is ignored.
        self.device.defer(move |raw| unsafe { raw.destroy_query_pool(pool, None) });
    }
}
