//! The half of the stats that kernels hold: their buffers, and the passes between steps.

use std::sync::{Arc, Weak};

use field_core::{ComputePipeline, Device, Instrument, Pass, Recorder, Result, Work};
use field_memory::{Buffer, Memory, SnapshotRing};
use parking_lot::Mutex;

use crate::StatsSnapshot;
use crate::accumulator::Accumulator;
use crate::layout::{self, Header, Reduce, Repack, Shape};
use crate::plan::Plan;
use crate::pool::{Demand, FIRST_CAPACITY, Pool, WIDEST_PARTIAL};

/// What the ring may take at first, which leaves it 4 to 256 slots.
const RING_BYTES: usize = 2 << 20;

pub(crate) struct Recording {
    name: String,
    pub(crate) shape: Shape,
    /// Whether the pool's size was set by hand.
    is_fixed: bool,
    header: Buffer<Header>,
    counters: Buffer<u32>,
    scratch: Buffer<u32>,
    pub(crate) results: Buffer<u32>,
    pub(crate) ring: SnapshotRing,
    count: ComputePipeline,
    settle: ComputePipeline,
    pub(crate) state: Mutex<State>,
    memory: Memory,
    this: Weak<Self>,
}

pub(crate) struct State {
    pub(crate) reads_back: bool,
    pub(crate) last_step: u64,
    /// One for each channel when accumulating, and otherwise none.
    pub(crate) accumulators: Vec<Accumulator>,
    /// The ring's entries up to this one have been accumulated, or are to be ignored.
    pub(crate) taken: u64,
    pool: Pool,
    repack: Option<ComputePipeline>,
    /// `Some` while a step is open.
    demand: Option<Demand>,
    /// The most values that a step has been seen to record beyond what was expected of it.
    seen_values: u64,
    /// The ring's entries up to this one say nothing new about dropped values.
    checked: u64,
    has_strays: bool,
}

impl State {
    pub(crate) fn is_in_step(&self) -> bool {
        self.demand.is_some()
    }
}

impl Recording {
    pub(crate) fn new(
        memory: &Memory,
        name: String,
        shape: Shape,
        max_partials: Option<u32>,
        accumulates: bool,
    ) -> Result<Arc<Self>> {
        let (device, channels) = (memory.device(), shape.channels as usize);
        let lanes = device.properties().subgroup_size;
        let (capacity, widest) = max_partials
            .map_or((FIRST_CAPACITY, WIDEST_PARTIAL), |most| (u64::from(most) * u64::from(lanes), lanes));
        let pool = Pool::new(memory, &name, Pool::geometry(device, shape.channels, capacity, widest))?;
        let zeros = |part: &str, words| memory.buffer(format!("{name}'s {part}")).zero_init(words);
        let counters = zeros("counters", (channels + 1) * layout::CHANNEL_WORDS)?;
        let (scratch, results) =
            (zeros("scratch", channels * layout::SCRATCH_WORDS)?, zeros("results", shape.result_words())?);
        let header = memory.buffer(&name).write_once(&[header(shape, &pool, &counters, &results)])?;
        let ring = SnapshotRing::new(
            memory,
            &name,
            shape.snapshot_words(),
            (RING_BYTES / 4 / shape.snapshot_words()).clamp(4, 256),
        )?;
        // SAFETY: `cargo xtask shaders` has validated these shaders, which take only push constants.
        let pipeline = |code| unsafe { ComputePipeline::new(device, code, &[]) };
        let (count, settle) = if device.properties().is_cpu() {
            (
                pipeline(include_bytes!("../generated/count_cpu.comp.spv"))?,
                pipeline(include_bytes!("../generated/settle_cpu.comp.spv"))?,
            )
        } else {
            (
                pipeline(include_bytes!("../generated/count.comp.spv"))?,
                pipeline(include_bytes!("../generated/settle.comp.spv"))?,
            )
        };
        let state = Mutex::new(State {
            reads_back: true,
            last_step: 0,
            accumulators: vec![Accumulator::default(); if accumulates { channels } else { 0 }],
            taken: 0,
            pool,
            repack: None,
            demand: None,
            seen_values: 0,
            checked: 0,
            has_strays: false,
        });
        let (is_fixed, memory) = (max_partials.is_some(), memory.clone());
        Ok(Arc::new_cyclic(|this| Self {
            name,
            shape,
            is_fixed,
            header,
            counters,
            scratch,
            results,
            ring,
            count,
            settle,
            state,
            memory,
            this: this.clone(),
        }))
    }

    pub(crate) fn decode(&self, step: u64, words: &[u32], channel: u32) -> StatsSnapshot {
        StatsSnapshot::decode(&self.name, self.shape, step, words, channel)
    }

    /// Adds the steps that have arrived to the accumulators, in order.
    pub(crate) fn accumulate(&self, state: &mut State) -> Result<()> {
        while !state.accumulators.is_empty()
            && let Some(entry) = self.ring.oldest(state.taken)?
        {
            state.taken = entry.sequence;
            for (channel, accumulator) in (0..).zip(&mut state.accumulators) {
                accumulator.add(self.decode(entry.step, &entry.words, channel));
            }
        }
        Ok(())
    }

    fn make_room(&self, recorder: &Recorder, state: &mut State, demand: Demand) -> Result<()> {
        let capacity = state.pool.geometry.capacity();
        if let Some(entry) = self.ring.peek(state.checked, layout::SKETCH)? {
            state.checked = entry.sequence;
            let dropped = layout::wide(&entry.words, layout::ALL_DROPPED_VALUES);
            if dropped > 0 {
                // A pool can take up to twice what it is sure to.
                state.seen_values = state.seen_values.max(dropped.saturating_add(2 * capacity));
            }
        }
        let needed = demand.values().max(state.seen_values);
        if needed <= capacity {
            return Ok(());
        }
        let is_mid_step = state.is_in_step();
        let spare = needed / if is_mid_step { 3 } else { 16 };
        let geometry =
            Pool::geometry(self.device(), self.shape.channels, needed.saturating_add(spare), WIDEST_PARTIAL);
        if geometry == state.pool.geometry {
            return Ok(());
        }
        let larger = Pool::new(&self.memory, &self.name, geometry)?;
        if is_mid_step && state.repack.is_none() {
            // SAFETY: as for the reduce pass.
            state.repack = Some(unsafe {
                ComputePipeline::new(self.device(), include_bytes!("../generated/repack.comp.spv"), &[])
            }?);
        }
        self.header.write(0, &[header(self.shape, &larger, &self.counters, &self.results)])?;
        let old = std::mem::replace(&mut state.pool, larger);
        state.checked = self.ring.last_sequence();
        self.memory.record_transfers(recorder)?;
        if let Some(repack) = state.repack.as_ref().filter(|_| is_mid_step) {
            let push =
                Repack { old: old.header(), larger: state.pool.header(), counters: self.counters.address() };
            let groups = [push.old.page_room.div_ceil(4096).min(1024), push.old.page_count, 1];
            // SAFETY: the recorder is this device's, and both pools last until this tick has finished.
            unsafe { repack.dispatch(recorder, bytemuck::bytes_of(&push), groups) };
        }
        Ok(())
    }
}

fn header(shape: Shape, pool: &Pool, counters: &Buffer<u32>, results: &Buffer<u32>) -> Header {
    Header {
        pool: pool.header(),
        counters: counters.address(),
        results: results.address(),
        targets: shape.targets(),
        state_slots: shape.state_slots,
    }
}

impl Instrument for Recording {
    fn name(&self) -> &str {
        &self.name
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        crate::Stats::named_include(&self.name, first_constant_id)
    }

    fn address(&self) -> u64 {
        self.header.address()
    }

    fn device(&self) -> &Device {
        self.memory.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        self.this.upgrade().expect("a recording only ever exists inside its Arc")
    }

    fn counted_function(&self) -> Option<String> {
        Some(format!("{}_value", self.name))
    }

    fn before_pass(&self, recorder: &Recorder, pass: Pass) -> Result<()> {
        self.memory.record_transfers(recorder)?;
        if pass.calls == Some(0) {
            return Ok(());
        }
        let state = &mut *self.state.lock();
        if std::mem::take(&mut state.has_strays) {
            recorder.barrier(Work::Transfer);
            for buffer in [&self.counters, &state.pool.tables] {
                // SAFETY: the recorder is this device's and is recording, and the buffer is whole words.
                unsafe {
                    self.device().raw().cmd_fill_buffer(
                        recorder.commands(),
                        buffer.raw(),
                        0,
                        buffer.bytes(),
                        0,
                    )
                };
            }
        }
        let demand = state.demand.unwrap_or_default().plus(pass, self.shape.channels);
        if !self.is_fixed {
            self.make_room(recorder, state, demand)?;
        }
        state.demand = Some(demand);
        Ok(())
    }

    fn end_step(&self, recorder: &Recorder) -> Result<()> {
        self.memory.record_transfers(recorder)?;
        let state = &mut *self.state.lock();
        let Some(demand) = state.demand.take() else { return Ok(()) };
        let snapshot = if state.accumulators.is_empty() {
            state.reads_back.then(|| self.ring.claim(recorder)).flatten()
        } else {
            // Totals that miss a step would be wrong from then on, so a failure here ends the device.
            let slot = self.accumulate(state).and_then(|()| self.ring.claim_keeping(recorder, state.taken));
            Some(slot.inspect_err(|error| self.device().fail(error))?)
        };
        let is_cpu = self.device().properties().is_cpu();
        let Plan { groups, patience, dispatches } =
            Plan::new(demand.values().max(state.seen_values), self.shape.channels, is_cpu);
        let push = Reduce {
            pool: state.pool.header(),
            counters: self.counters.address(),
            results: self.results.address(),
            scratch: self.scratch.address(),
            snapshot: snapshot.unwrap_or(0),
            targets: self.shape.targets(),
            state_slots: self.shape.state_slots,
            patience,
            follows_count: 0,
        };
        for dispatch in 0..dispatches {
            let pipeline = if dispatch == 0 { &self.count } else { &self.settle };
            let push = Reduce { follows_count: (dispatch == 1).into(), ..push };
            // SAFETY: the recorder is this device's, and each address is of a buffer with the layout's size.
            unsafe {
                pipeline.dispatch(recorder, bytemuck::bytes_of(&push), [self.shape.channels, groups, 1])
            };
        }
        state.last_step = recorder.step();
        Ok(())
    }

    fn discard_step(&self) {
        let mut state = self.state.lock();
        state.has_strays |= state.demand.take().is_some();
    }
}
