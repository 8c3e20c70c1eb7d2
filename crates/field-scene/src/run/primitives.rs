//! Records the passes that need no shader.

use field_checkpoint::Scalar;
use field_core::{Error, Recorder, Result};
use field_frame::Gpu;
use field_memory::Buffer;
use field_neighbours::Positions;
use field_sort::{Elements, Number, Reduce, Reducible, Reduction, Scan, Sort};

use super::programs::World;
use crate::Outline;
use crate::file::{Operand, PrimitiveSpec, Rebuild, Work};
use crate::instruments::{Instruments, SceneGrid, ScenePool};
use crate::plan::Reading;

/// Each is there only if a pass needs it, and is shared by all that do.
#[derive(Default)]
pub(super) struct Primitives {
    sort: Option<Sort>,
    scan: Option<Scan>,
    reduce: Option<Reduce>,
}

/// One pass, with what it works on.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) spec: &'a PrimitiveSpec,
    pub(super) reading: Reading,
    pub(super) world: &'a World,
    pub(super) instruments: &'a Instruments,
}

fn made<T>(place: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    Ok(match place {
        Some(there) => there,
        None => place.insert(make()?),
    })
}

fn missing() -> Error {
    Error::Invalid("a fault in Fieldstate itself: a pass lacks what it runs on".into())
}

impl Primitives {
    /// Takes all the memory that the scene's passes will need.
    pub(super) fn new(outline: &Outline, gpu: &Gpu) -> crate::Result<Self> {
        let mut all = Self::default();
        for spec in &outline.file.primitives {
            let prepared = match &spec.work {
                Work::Sort { values } => made(&mut all.sort, || Sort::new(gpu))
                    .and_then(|sort| sort.reserve(spec.extent.most as usize, values.is_some())),
                Work::Scan { .. } => made(&mut all.scan, || Scan::new(gpu)).map(drop),
                Work::Reduce { .. } => made(&mut all.reduce, || Reduce::new(gpu)).map(drop),
                Work::Neighbours(_) => Ok(()),
            };
            prepared.map_err(|error| spec.place.blame(error))?;
        }
        Ok(all)
    }

    pub(super) fn record(&mut self, job: Job<'_>, recorder: &Recorder) -> Result<()> {
        match job.reading.scalar {
            Scalar::U32 => self.record_with::<u32>(job, recorder),
            Scalar::I32 => self.record_with::<i32>(job, recorder),
            _ => self.record_with::<f32>(job, recorder),
        }
    }

    fn record_with<T: Number>(&mut self, job: Job<'_>, recorder: &Recorder) -> Result<()>
    where
        [T; 2]: Reducible,
        [T; 4]: Reducible,
    {
        match &job.spec.work {
            Work::Sort { values } => {
                let (sort, keys) = (self.sort.as_mut().ok_or_else(missing)?, job.source::<T>()?);
                match values {
                    Some(values) => sort.pairs(recorder, keys, job.elements::<u32>(values)),
                    None => sort.keys(recorder, keys),
                }
            }
            Work::Scan { into } => self.scan.as_ref().ok_or_else(missing)?.record(
                recorder,
                job.source::<T>()?,
                job.elements(into),
            ),
            &Work::Reduce { reduction, ref into } => match job.reading.stride / size_of::<T>() {
                1 => self.reduce::<T>(job, reduction, into, recorder),
                2 => self.reduce::<[T; 2]>(job, reduction, into, recorder),
                _ => self.reduce::<[T; 4]>(job, reduction, into, recorder),
            },
            Work::Neighbours(rebuild) => job.rebuild(rebuild, recorder),
        }
    }

    fn reduce<T: Reducible>(
        &self,
        job: Job<'_>,
        reduction: Reduction,
        into: &Operand,
        recorder: &Recorder,
    ) -> Result<()> {
        self.reduce.as_ref().ok_or_else(missing)?.record(
            recorder,
            reduction,
            job.source::<T>()?,
            job.elements(into),
        )
    }
}

impl<'a> Job<'a> {
    fn buffer(self, operand: &Operand) -> &'a Buffer<u8> {
        self.world.buffers[operand.buffer].halves.at(operand.previous)
    }

    fn elements<T: Reducible>(self, operand: &Operand) -> Elements<'a, T> {
        Elements::from(self.buffer(operand)).cast()
    }

    fn source<T: Reducible>(self) -> Result<Elements<'a, T>> {
        let PrimitiveSpec { source, extent, .. } = self.spec;
        let elements = self.elements(source).take(extent.most as usize)?;
        extent.counter.as_ref().map_or(Ok(elements), |counter| elements.counted_by(self.elements(counter), 0))
    }

    fn rebuild(self, rebuild: &Rebuild, recorder: &Recorder) -> Result<()> {
        let (buffer, Reading { head, stride, offset, .. }) = (self.buffer(&self.spec.source), self.reading);
        // SAFETY: the buffer is the scene's, and these are the elements that follow its head.
        let elements = unsafe {
            Positions::from_raw(
                buffer.name(),
                buffer.address() + head as u64,
                (buffer.len() - head) / stride,
                stride,
            )
        };
        let mut positions =
            elements.first(rebuild.first as usize).stride(rebuild.stride as usize).offset(offset);
        if let Some((pool, _)) = rebuild.over {
            positions = positions.over(&self.instruments.get::<ScenePool>(pool).ok_or_else(missing)?.pool);
        }
        self.instruments.get::<SceneGrid>(rebuild.grid).ok_or_else(missing)?.rebuild(recorder, positions)
    }
}
