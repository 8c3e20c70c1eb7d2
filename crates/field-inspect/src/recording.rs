//! One program's memory, and the passes that clear it and gather from it.

use std::sync::Arc;

use field_core::{ComputePipeline, Device, Error, Recorder, Result, Work};
use field_memory::{Buffer, Readback};
use parking_lot::Mutex;

use crate::layout::{ARM_THREADS, ArmPush, GatherPush, Header, Row, TEST_TRIPS, TRAIL_LENGTHS};
use crate::plan::Plan;
use crate::{InspectedPass, Inspector, Sources};

/// A shader can index no more.
const MOST_CAPTURED_WORDS: u64 = 1 << 30;

/// What the programs of one inspector share on the device.
pub(crate) struct Tools {
    arm: ComputePipeline,
    gather: ComputePipeline,
    clock: Buffer<u32>,
}

pub(crate) struct Recording {
    inspector: Inspector,
    tools: Arc<Tools>,
    plan: Arc<Plan>,
    memory: Buffer<u32>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sources: Arc<Sources>,
    /// What the device's header holds.
    armed: Option<Header>,
    /// The step, whether it is a setup, and the turn of the last pass.
    open: Option<(u64, bool, u64)>,
    /// How many requests for figures it has answered.
    answered: Option<u64>,
    last_run: Option<Run>,
    /// By stage.
    captures: [Option<Buffer<u32>>; 2],
}

/// The last step that a program recorded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) step: u64,
    pub(crate) pass: InspectedPass,
    /// Higher for a program that began later.
    pub(crate) serial: u64,
    pub(crate) followed: Option<u32>,
}

/// What a program has recorded: `T` is the copy of a buffer, on its way or here.
pub(crate) struct Reading<T> {
    pub(crate) plan: Arc<Plan>,
    pub(crate) sources: Arc<Sources>,
    pub(crate) run: Option<Run>,
    /// From the end of the header on. It is there if the program has run.
    pub(crate) words: Option<T>,
    pub(crate) captures: [Option<T>; 2],
}

impl Tools {
    pub(crate) fn new(memory: &field_memory::Memory) -> Result<Self> {
        // SAFETY: `cargo xtask shaders` has validated these shaders, which take only push constants.
        let pipeline = |code| unsafe { ComputePipeline::new(memory.device(), code, &[]) };
        Ok(Self {
            arm: pipeline(include_bytes!("../generated/arm.comp.spv"))?,
            gather: pipeline(include_bytes!("../generated/gather.comp.spv"))?,
            clock: memory.buffer("the inspector's clock").private().zero_init(1)?,
        })
    }
}

impl Recording {
    pub(crate) fn new(
        inspector: &Inspector,
        plan: Plan,
        rows: &[Row],
        sources: Sources,
    ) -> Result<Arc<Self>> {
        let (layout, tools) = (plan.layout, inspector.tools()?);
        let memory = inspector
            .memory()
            .buffer("inspected lines")
            .private()
            .uncleared(layout.column(layout.columns))?;
        let owners = plan.values.iter().flat_map(|it| {
            [it.counter, it.record].map(|record| layout.record(record) as u32).repeat(it.columns())
        });
        memory.write(layout.row(0), bytemuck::cast_slice(rows))?;
        memory.write(layout.owners(), &Vec::from_iter(owners))?;
        let state = State { sources: sources.into(), ..State::default() }.into();
        let recording =
            Arc::new(Self { inspector: inspector.clone(), tools, plan: plan.into(), memory, state });
        inspector.add(&recording);
        Ok(recording)
    }

    pub(crate) fn address(&self) -> u64 {
        self.memory.address()
    }

    fn device(&self) -> &Device {
        self.memory.device()
    }

    pub(crate) fn set_sources(&self, sources: Sources) {
        self.state.lock().sources = sources.into();
    }

    pub(crate) fn forget(&self) {
        let mut state = self.state.lock();
        (state.open, state.answered, state.last_run) = (None, None, None);
    }

    pub(crate) fn before_pass(&self, recorder: &Recorder, pass: InspectedPass) -> Result<()> {
        self.device().require_same(recorder.device(), "this inspector")?;
        let state = &mut *self.state.lock();
        let turn = Some((recorder.step(), pass.is_setup, pass.turn));
        let is_recording = match state.armed.filter(|_| state.open == turn) {
            Some(armed) => armed.is_recording != 0,
            None => self.inspector.is_recording() || state.answered != Some(self.inspector.requests()),
        };
        let begins = is_recording && state.open != turn;
        if begins {
            let (serial, followed) = (self.inspector.next_serial(), self.inspector.followed());
            state.last_run = None;
            self.clear_captures(recorder, state, &pass)?;
            state.last_run = Some(Run { step: recorder.step(), pass, serial, followed });
            state.answered = Some(self.inspector.requests());
        }
        let header = state.last_run.filter(|_| is_recording).map(|run| self.header(state, run, &pass));
        if begins || state.armed != Some(header.unwrap_or_default()) {
            self.arm(recorder, header.unwrap_or_default(), begins)?;
        }
        (state.armed, state.open) = (Some(header.unwrap_or_default()), turn);
        Ok(())
    }

    /// The captures keep the shape of the step's first pass.
    fn header(&self, state: &State, run: Run, pass: &InspectedPass) -> Header {
        Header {
            is_recording: 1,
            seed: (run.serial.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
            is_following: run.followed.is_some().into(),
            followed: run.followed.unwrap_or(0),
            shape: run.pass.shape,
            is_over_pool: pass.living.is_some().into(),
            living: pass.living.unwrap_or_default(),
            captures: state.captures.each_ref().map(|buffer| buffer.as_ref().map_or(0, Buffer::address)),
            target_size: run.pass.target_size,
            clock: self.tools.clock.address(),
            test_trips: TEST_TRIPS,
            padding: [0; 3],
        }
    }

    fn arm(&self, recorder: &Recorder, header: Header, clears: bool) -> Result<()> {
        self.memory.memory().record_transfers(recorder)?;
        let cleared = if clears { self.plan.layout.cleared() } else { 0..0 };
        let push = ArmPush { header, address: self.address(), cleared_end: cleared.end as u32, padding: 0 };
        let groups = cleared.len().div_ceil(4 * ARM_THREADS).max(1) as u32;
        // SAFETY: the recorder is this device's, and the shader writes only the header and the records, which the buffer
        // has. The limit on numbers keeps the groups under every device's limit.
        unsafe { self.tools.arm.dispatch(recorder, bytemuck::bytes_of(&push), [groups, 1, 1]) };
        Ok(())
    }

    fn clear_captures(&self, recorder: &Recorder, state: &mut State, pass: &InspectedPass) -> Result<()> {
        let stages = state.captures.iter_mut().zip(self.plan.capture_words).enumerate();
        for (stage, (buffer, each)) in stages.filter(|(_, (_, each))| *each > 0) {
            let words = pass
                .shape_of(stage)
                .iter()
                .fold(u64::from(each), |all, &side| all.saturating_mul(side.into()));
            if words > MOST_CAPTURED_WORDS {
                let (bytes, limit) = (words.saturating_mul(4), (4 * MOST_CAPTURED_WORDS) >> 30);
                return Err(Error::Invalid(format!(
                    "the captures need {bytes} bytes, and the limit is {limit} GiB"
                )));
            }
            let fitting = buffer.take().filter(|buffer| buffer.len() as u64 == words.max(1));
            let new =
                || self.memory.memory().buffer("captured values").private().uncleared(words.max(1) as usize);
            let buffer = buffer.insert(fitting.map_or_else(new, Ok)?);
            recorder.barrier(Work::Transfer);
            // SAFETY: the recorder is this device's and is recording, and the range is the whole buffer.
            unsafe {
                self.device().raw().cmd_fill_buffer(recorder.commands(), buffer.raw(), 0, buffer.bytes(), 0)
            };
        }
        Ok(())
    }

    /// Records a copy of the last recorded step.
    pub(crate) fn read(&self, recorder: &Recorder) -> Result<Reading<Readback<u32>>> {
        let (state, layout) = (self.state.lock(), self.plan.layout);
        let (plan, sources, run) = (self.plan.clone(), state.sources.clone(), state.last_run);
        if run.is_none() {
            return Ok(Reading { plan, sources, run, words: None, captures: [None, None] });
        }
        let [owners, columns, gathered] =
            [layout.owners(), layout.column(0), layout.gathered(0)].map(|at| at as u32);
        let push = GatherPush { address: self.address(), owners, columns, gathered, padding: 0 };
        self.memory.memory().record_transfers(recorder)?;
        // SAFETY: `record_transfers` has checked the device. The shader keeps within the layout: it copies no level that
        // is full, and stops once it has a sample's worth. The limit on numbers keeps the groups under every device's.
        unsafe {
            self.tools.gather.dispatch(recorder, bytemuck::bytes_of(&push), [layout.columns as u32, 1, 1])
        };
        let words = Some(self.memory.read_async(recorder, TRAIL_LENGTHS..layout.row(0))?);
        let [first, fragment] =
            state.captures.each_ref().map(|it| it.as_ref().map(|it| it.read_async(recorder, ..)));
        Ok(Reading { plan, sources, run, words, captures: [first.transpose()?, fragment.transpose()?] })
    }
}

impl Reading<Readback<u32>> {
    /// The words, if they have arrived. All were recorded into one submission.
    pub(crate) fn poll(&self) -> Result<Option<Reading<Vec<u32>>>> {
        let poll = |copy: &Option<Readback<u32>>| copy.as_ref().map_or(Ok(None), Readback::poll);
        let (words, captures) = (poll(&self.words)?, [poll(&self.captures[0])?, poll(&self.captures[1])?]);
        let (plan, sources) = (self.plan.clone(), self.sources.clone());
        Ok((words.is_some() == self.words.is_some()).then_some(Reading {
            plan,
            sources,
            run: self.run,
            words,
            captures,
        }))
    }
}
