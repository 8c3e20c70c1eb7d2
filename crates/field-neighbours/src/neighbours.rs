use std::sync::Arc;

use field_core::{Device, Error, Instrument, Pass, Recorder, Result, Submit, check_instrument_name};
use field_memory::{Buffer, Memory};
use parking_lot::{Mutex, MutexGuard};

use crate::builder::DEFAULT_NAME;
use crate::passes::{GridPasses, Point};
use crate::positions::Source;
use crate::shape::Shape;
use crate::{Census, CensusReadback, NeighboursBuilder, Positions, saved};

const INCLUDE: &str = include_str!("../generated/neighbours.glsl");

/// A grid in which shaders find the points closer than a radius to any position.
///
/// It keeps a copy of the positions, so queries see them as they were at the last [`rebuild`](Self::rebuild). Clones are
/// handles to the same grid.
#[derive(Clone, Debug)]
pub struct Neighbours(Arc<GridInner>);

#[derive(Debug)]
struct GridInner {
    name: String,
    memory: Memory,
    passes: GridPasses,
    state: Mutex<GridState>,
}

#[derive(Debug, Default)]
struct GridState {
    /// Points that it is to be rebuilt from before its next use.
    restored: Option<Buffer<Point>>,
    rebuilt_in_step: u64,
}

/// A grid with depth has no query from a `vec2`, which would silently ask at z = 0.
pub(crate) fn include_for(shape: &Shape, name: &str, first_constant_id: u32) -> String {
    let kind = if shape.dimensions == 3 { "HAS_DEPTH" } else { "IS_PLANE" };
    let period = if shape.is_periodic() { String::new() } else { format!("#define {name}_HAS_NO_PERIOD\n") };
    format!("#define {name}_{kind}\n{period}{}", named_include(name, first_constant_id))
}

fn named_include(name: &str, first_constant_id: u32) -> String {
    field_core::renamed_include(INCLUDE, DEFAULT_NAME, name, first_constant_id)
}

impl Neighbours {
    /// The most points that a grid can hold: 250,000,000.
    pub const MAX_CAPACITY: u32 = 250_000_000;

    /// Starts a grid for up to `capacity` points. `min` and `max` have two numbers for a plane, or three.
    ///
    /// Points may lie outside these bounds. They are still found, but more slowly.
    pub fn builder(
        capacity: u32,
        radius: f32,
        min: impl AsRef<[f32]>,
        max: impl AsRef<[f32]>,
    ) -> NeighboursBuilder {
        let (min, max) = (min.as_ref().to_vec(), max.as_ref().to_vec());
        NeighboursBuilder {
            name: DEFAULT_NAME.to_owned(),
            capacity,
            radius,
            periodic: vec![false; min.len()],
            min,
            max,
        }
    }

    pub(crate) fn new(memory: &Memory, name: String, shape: Shape) -> Result<Self> {
        let passes = GridPasses::new(memory, &name, shape)?;
        Ok(Self(Arc::new(GridInner { name, memory: memory.clone(), passes, state: Mutex::default() })))
    }

    /// The GLSL of a grid with this name, for compiling before there is a device. See [`Instrument::glsl`].
    ///
    /// # Errors
    /// If the name is not a GLSL identifier.
    pub fn glsl_for(name: &str, first_constant_id: u32) -> Result<String> {
        check_instrument_name(name).map(|()| named_include(name, first_constant_id))
    }

    /// The most points that it can hold.
    pub fn capacity(&self) -> u32 {
        self.0.passes.shape.capacity
    }

    /// Records passes that replace its points. Those with a NaN or infinite coordinate are left out, and counted.
    ///
    /// # Errors
    /// If the positions are more than the capacity, do not fit their buffer, or are of another device.
    pub fn rebuild<'a>(&self, recorder: &Recorder, positions: impl Into<Positions<'a>>) -> Result<()> {
        let (positions, passes) = (positions.into(), &self.0.passes);
        let source = positions.source(self.device(), passes.shape.dimensions)?;
        if source.most > self.capacity() {
            let (name, capacity, given) = (self.name(), self.capacity(), source.most);
            return Err(Error::Invalid(format!(
                "grid {name:?} holds {capacity} points, but was given {given}"
            )));
        }
        self.0.memory.record_transfers(recorder)?;
        positions.population.map_or(Ok(()), |population| population.record_changes(recorder))?;
        // SAFETY: the source has been checked against its buffer and the capacity, and all are on the recorder's device.
        unsafe { passes.rebuild(recorder, source) };
        *self.0.state.lock() = GridState { restored: None, rebuilt_in_step: recorder.step() };
        Ok(())
    }

    /// Waits for all submitted work, and says how full the cells are.
    pub fn read(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Census> {
        field_memory::record_and_wait(queue, |recorder| self.read_async(recorder))?.wait(queue)
    }

    /// Records a pass that counts how full the cells are. It never waits.
    pub fn read_async(&self, recorder: &Recorder) -> Result<CensusReadback> {
        let (step, passes) = (self.up_to_date(recorder)?.rebuilt_in_step, &self.0.passes);
        let tallies = passes.take_census(recorder)?;
        Ok(CensusReadback { name: self.name().to_owned(), step, shape: passes.shape.clone(), tallies })
    }

    /// Waits for all submitted work, and returns its points: 16 bytes each, and 12 more.
    pub fn save(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Vec<u8>> {
        let Census { points, left_out, .. } = self.read(queue)?;
        Ok(saved::to_bytes(&self.0.passes.read_points(queue, (points + left_out) as usize)?))
    }

    /// Takes the points that [`save`](Self::save) returned, from any grid on any device. With the same settings, queries
    /// then give what they gave before, in the same order.
    ///
    /// # Errors
    /// If the bytes are damaged, or hold more points than the capacity. The grid is then unchanged.
    pub fn restore(&self, bytes: &[u8]) -> Result<()> {
        self.replace_points(&saved::to_points(self.name(), self.capacity(), bytes)?)
    }

    /// Empties it, as it was when new.
    pub fn reset(&self) -> Result<()> {
        self.replace_points(&[])
    }

    fn replace_points(&self, points: &[Point]) -> Result<()> {
        let restored =
            self.0.memory.buffer(format!("{} as restored", self.name())).private().write_once(points)?;
        self.0.state.lock().restored = Some(restored);
        Ok(())
    }

    fn up_to_date(&self, recorder: &Recorder) -> Result<MutexGuard<'_, GridState>> {
        let mut state = self.0.state.lock();
        self.0.memory.record_transfers(recorder)?;
        if let Some(points) = state.restored.take() {
            let source = Positions::from(&points).source(self.device(), self.0.passes.shape.dimensions)?;
            // SAFETY: the points are within the capacity, and their buffer is freed only after this submission.
            unsafe { self.0.passes.rebuild(recorder, Source { has_indices: true, ..source }) };
            state.rebuilt_in_step = recorder.step();
        }
        Ok(state)
    }
}

impl Instrument for Neighbours {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn glsl(&self, first_constant_id: u32) -> String {
        include_for(&self.0.passes.shape, self.name(), first_constant_id)
    }

    fn address(&self) -> u64 {
        self.0.passes.header.address()
    }

    fn device(&self) -> &Device {
        self.0.memory.device()
    }

    fn share(&self) -> Arc<dyn Instrument> {
        Arc::new(self.clone())
    }

    fn before_pass(&self, recorder: &Recorder, _: Pass) -> Result<()> {
        self.up_to_date(recorder).map(drop)
    }

    fn end_step(&self, _: &Recorder) -> Result<()> {
        Ok(())
    }
}
