use std::sync::Arc;

use ash::vk;
use field_core::{
    Device, Error, Instrument, Pass, Population, Recorder, Result, Submit, check_instrument_name,
};
use field_memory::Memory;
use parking_lot::{Mutex, MutexGuard};

use crate::births::IdReads;
use crate::counters::CountersRead;
use crate::layout::{self, COUNTERS, Layout, MAX_CAPACITY};
use crate::passes::PoolPasses;
use crate::requests::Requests;
use crate::shapes::{DRAW, Shapes};
use crate::{BirthIds, Births, Counters, CountersReadback, Id, saved};

const DEFAULT_NAME: &str = "fieldPool";
const INCLUDE: &str = include_str!("../generated/pool.glsl");

/// Which of a fixed number of places hold a living body. The bodies themselves are in your buffers.
///
/// All the dispatches of a step see the same population. Shaders' births and deaths take effect when the step ends,
/// and the CPU's before the next one starts. Clones are handles to the same pool.
#[derive(Clone, Debug)]
pub struct Pool(Arc<PoolInner>);

#[derive(Debug)]
struct PoolInner {
    name: String,
    memory: Memory,
    passes: PoolPasses,
    state: Mutex<PoolState>,
}

#[derive(Debug, Default)]
struct PoolState {
    requests: Requests,
    shapes: Shapes,
    in_step: bool,
    /// Whether the buffer is to be emptied before its next use.
    is_reset: bool,
    /// Whether the lists on the device may be behind its masks.
    unsettled: bool,
    /// Reads that wait for the pool to settle.
    reads: Vec<CountersRead>,
}

impl PoolState {
    fn start_over(&mut self, is_reset: bool) {
        *self =
            Self { shapes: std::mem::take(&mut self.shapes), is_reset, unsettled: true, ..Self::default() };
    }
}

/// The settings of a new [`Pool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PoolBuilder {
    name: String,
    capacity: u32,
}

impl PoolBuilder {
    /// The name of the property, and the start of its GLSL functions' names. The default is `fieldPool`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Makes an empty pool. It takes 8.4 bytes of device memory a place, and 66 KiB more.
    ///
    /// # Errors
    /// If the name is not a GLSL identifier, the capacity is 0 or over [`Pool::MAX_CAPACITY`], or memory runs out.
    pub fn build(self, memory: &impl AsRef<Memory>) -> Result<Pool> {
        let (Self { name, capacity }, memory) = (self, memory.as_ref().clone());
        check_instrument_name(&name)?;
        if !(1..=MAX_CAPACITY).contains(&capacity) {
            return Err(Error::Invalid(format!(
                "pool {name:?} has capacity {capacity}, but it must be from 1 to {MAX_CAPACITY}"
            )));
        }
        let passes = PoolPasses::new(&memory, &name, Layout { capacity })?;
        let state = Mutex::new(PoolState { unsettled: true, ..PoolState::default() });
        Ok(Pool(Arc::new(PoolInner { name, memory, passes, state })))
    }
}

fn named_include(name: &str, first_constant_id: u32) -> String {
    field_core::renamed_include(INCLUDE, DEFAULT_NAME, name, first_constant_id)
}

impl Pool {
    /// The most places that a pool can have: 268,431,360.
    pub const MAX_CAPACITY: u32 = MAX_CAPACITY;

    /// Starts a pool of `capacity` places.
    pub fn builder(capacity: u32) -> PoolBuilder {
        PoolBuilder { name: DEFAULT_NAME.to_owned(), capacity }
    }

    /// The GLSL of a pool with this name, for compiling before there is a device. See [`Instrument::glsl`].
    ///
    /// # Errors
    /// If the name is not a GLSL identifier.
    pub fn glsl_for(name: &str, first_constant_id: u32) -> Result<String> {
        check_instrument_name(name).map(|()| named_include(name, first_constant_id))
    }

    /// The number of places.
    pub fn capacity(&self) -> u32 {
        self.0.passes.layout.capacity
    }

    /// Asks for births, without waiting. They get the lowest free places in order; those that find none are
    /// counted as refused, and their values are not written.
    ///
    /// # Errors
    /// If one of their buffers is shorter than the capacity, or is on another device.
    pub fn spawn(&self, births: Births) -> Result<BirthIds> {
        births.check_fits(self)?;
        let (count, reads) = (births.count, IdReads::default());
        // SAFETY: they have just been checked against this pool.
        unsafe { self.0.state.lock().requests.spawn(births, reads.clone()) };
        Ok(BirthIds { pool: self.clone(), count, reads })
    }

    /// Asks for deaths, without waiting. An id that is not alive is ignored. Later births can have the places.
    pub fn kill(&self, ids: &[Id]) {
        self.0.state.lock().requests.kill(ids);
    }

    /// Carries out the waiting requests, waits for all submitted work, and returns the counters.
    ///
    /// # Errors
    /// In the middle of a step, or if the device fails.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Counters> {
        self.require_between_steps("read")?;
        queue.submit_and_wait(&mut |recorder| self.up_to_date(recorder).map(drop))?;
        Ok(Counters::from_words(&self.0.passes.buffer.read(queue, COUNTERS)?))
    }

    /// Asks for the counters, with the births and deaths of every pass recorded so far. It never waits.
    ///
    /// If those have yet to take effect, the copy is made when they do.
    pub fn read_async(&self, recorder: &Recorder) -> Result<CountersReadback> {
        let read = CountersRead::default();
        let mut state = self.up_to_date(recorder)?;
        if state.unsettled {
            state.reads.push(read.clone());
        } else {
            *read.lock() = Some(self.0.passes.buffer.read_async(recorder, COUNTERS)?);
        }
        Ok(CountersReadback { step: recorder.step(), read })
    }

    /// Waits for all submitted work, and returns the whole state: 4 bytes a place, and 40 more.
    ///
    /// Births that are still waiting happen first, so save the pool before the buffers that they write.
    ///
    /// # Errors
    /// In the middle of a step, or if the device fails.
    pub fn save(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<u8>> {
        self.require_between_steps("save")?;
        queue.submit_and_wait(&mut |recorder| self.up_to_date(recorder).map(drop))?;
        let PoolPasses { buffer, layout, .. } = &self.0.passes;
        Ok(saved::to_bytes(&buffer.read(queue, COUNTERS)?, &buffer.read(queue, layout.generations())?))
    }

    /// Waits for all submitted work, and returns the places of the living in ascending order.
    ///
    /// # Errors
    /// In the middle of a step, or if the device fails.
    pub fn living_places(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<u32>> {
        self.read(queue)?;
        let generations = self.0.passes.buffer.read(queue, self.0.passes.layout.generations())?;
        Ok((0..)
            .zip(generations)
            .filter(|(_, generation)| generation % 2 == 1)
            .map(|(place, _)| place)
            .collect())
    }

    /// Takes the state that [`save`](Self::save) returned, on this device or another, and cancels waiting requests.
    ///
    /// # Errors
    /// In the middle of a step, or if the bytes are damaged or of another capacity. The pool is then unchanged.
    pub fn restore(&self, bytes: &[u8]) -> Result<()> {
        self.require_between_steps("restore")?;
        let words = saved::to_buffer(self.name(), self.0.passes.layout, bytes)?;
        let mut state = self.0.state.lock();
        self.0.passes.buffer.write(0, &words)?;
        state.start_over(false);
        Ok(())
    }

    /// Makes the pool as it was when new, and cancels waiting requests. Ids start again, so forget the old ones.
    ///
    /// # Errors
    /// In the middle of a step.
    pub fn reset(&self) -> Result<()> {
        self.require_between_steps("reset")?;
        self.0.state.lock().start_over(true);
        Ok(())
    }

    fn require_between_steps(&self, verb: &str) -> Result<()> {
        if self.0.state.lock().in_step {
            return Err(Error::Invalid(format!(
                "cannot {verb} pool {:?} in the middle of a step",
                self.name()
            )));
        }
        Ok(())
    }

    /// Between steps, records whatever the next pass must see.
    fn up_to_date(&self, recorder: &Recorder) -> Result<MutexGuard<'_, PoolState>> {
        let mut guard = self.0.state.lock();
        self.0.memory.record_transfers(recorder)?;
        let state = &mut *guard;
        if !state.in_step {
            if std::mem::take(&mut state.is_reset) {
                self.0.passes.empty(recorder);
            }
            self.settle(recorder, state)?;
            state.requests.record(recorder, &self.0.passes, &state.shapes)?;
        }
        Ok(guard)
    }

    fn settle(&self, recorder: &Recorder, state: &mut PoolState) -> Result<()> {
        if std::mem::take(&mut state.unsettled) {
            self.0.passes.settle(recorder, &state.shapes);
        }
        for read in state.reads.drain(..) {
            *read.lock() = Some(self.0.passes.buffer.read_async(recorder, COUNTERS)?);
        }
        Ok(())
    }

    fn arguments(&self, recorder: &Recorder, shape: u32) -> Result<(vk::Buffer, u64)> {
        let shapes = &mut self.up_to_date(recorder)?.shapes;
        let slot = shapes.find(shape).unwrap_or_else(|| {
            let slot = shapes.add(shape);
            self.0.passes.write_arguments(recorder, shapes);
            slot
        });
        Ok((self.0.passes.buffer.raw(), layout::arguments_offset(slot)))
    }
}

// SAFETY: the commands lie in the pool's own buffer, and both methods check the largest count that they can hold.
unsafe impl Population for Pool {
    fn most(&self) -> u32 {
        self.capacity()
    }

    fn count_and_places(&self) -> Option<[u64; 2]> {
        Some([layout::ALIVE, layout::ORDER].map(|word| self.address() + 4 * word as u64))
    }

    fn record_changes(&self, recorder: &Recorder) -> Result<()> {
        self.up_to_date(recorder).map(drop)
    }

    fn dispatch_arguments(&self, recorder: &Recorder, group_size: u32) -> Result<(vk::Buffer, u64)> {
        let (name, capacity) = (self.name(), self.capacity());
        if !(1..DRAW).contains(&group_size) {
            return Err(Error::Invalid(format!(
                "cannot dispatch over pool {name:?} in groups of {group_size}"
            )));
        }
        let most_groups = self.device().properties().limits.max_compute_work_group_count[0];
        if capacity.div_ceil(group_size) > most_groups {
            return Err(Error::Invalid(format!(
                "the {capacity} places of pool {name:?} need more than this device's {most_groups} workgroups \
                 (maxComputeWorkGroupCount); use a local size of at least {}",
                capacity.div_ceil(most_groups)
            )));
        }
        self.arguments(recorder, group_size)
    }

    /// A draw shows the outcome of its step, so the step's births and deaths take effect here.
    fn draw_arguments(&self, recorder: &Recorder, vertices_each: u32) -> Result<(vk::Buffer, u64)> {
        let (name, most) = (self.name(), i32::MAX as u32 / self.capacity());
        if !(1..=most).contains(&vertices_each) {
            return Err(Error::Invalid(format!(
                "a body of pool {name:?} can have from 1 to {most} vertices, not {vertices_each}"
            )));
        }
        self.settle(recorder, &mut *self.up_to_date(recorder)?)?;
        self.arguments(recorder, DRAW | vertices_each)
    }
}

impl Instrument for Pool {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        named_include(self.name(), first_constant_id)
    }

    fn address(&self) -> u64 {
        self.0.passes.buffer.address()
    }

    fn device(&self) -> &Device {
        self.0.memory.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        Arc::new(self.clone())
    }

    /// A shader that never calls it changes nothing, and so adds no work to the end of the step.
    fn counted_function(&self) -> Option<String> {
        Some(format!("{}_mark", self.name()))
    }

    fn before_pass(&self, recorder: &Recorder, pass: Pass) -> Result<()> {
        let mut state = self.up_to_date(recorder)?;
        state.in_step = true;
        state.unsettled |= pass.calls != Some(0);
        Ok(())
    }

    fn end_step(&self, recorder: &Recorder) -> Result<()> {
        self.0.memory.record_transfers(recorder)?;
        let mut state = self.0.state.lock();
        if std::mem::take(&mut state.in_step) {
            self.settle(recorder, &mut state)?;
        }
        Ok(())
    }

    fn discard_step(&self) {
        self.0.state.lock().in_step = false;
    }
}
