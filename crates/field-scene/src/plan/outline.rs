//! What a host can ask of a scene that has been loaded.

use std::path::{Path, PathBuf};

use field_diagnostic::{Diagnostic, suggest};
use field_frame::{Gpu, Target};

use super::addresses::AddressUse;
use super::{Operation, ProgramPlan, Script};
use crate::file::SceneFile;
use crate::instruments::StatsSpec;
use crate::{BufferSpec, Error, Result};

/// What a scene consists of. It stays the same while the scene runs.
#[derive(Debug)]
pub struct Outline {
    pub(crate) file: SceneFile,
    /// The passes, and then the draws.
    pub(crate) programs: Vec<ProgramPlan>,
    pub(crate) script: Script,
    /// The bytes from one element to the next, by buffer.
    pub(crate) strides: Vec<u32>,
    pub(crate) address_use: AddressUse,
    /// What looked unmeant in the shaders as they were loaded.
    pub(crate) first_advice: Vec<Diagnostic>,
}

impl Outline {
    /// The path or the name that it was loaded by.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Its buffers, in the file's order.
    pub fn buffers(&self) -> &[BufferSpec] {
        &self.file.buffers
    }

    /// The buffer of this name. The error suggests the nearest.
    pub fn buffer(&self, name: &str) -> Result<&BufferSpec> {
        Ok(&self.buffers()[self.buffer_index(name)?])
    }

    /// Whether it has a `[stats]` table.
    pub fn has_stats(&self) -> bool {
        self.stats().is_some()
    }

    /// The step from which its statistics accumulate, if they do.
    pub fn accumulates_from(&self) -> Option<u64> {
        self.stats()?.from_step
    }

    /// Whether it has a picture.
    pub fn has_draws(&self) -> bool {
        self.script.picture.programs().next().is_some()
    }

    /// Whether draws record into an instrument that steps do not, whose figures then come only with a picture.
    pub fn measures_the_picture(&self) -> bool {
        self.file.instruments.0.iter().any(|instrument| self.describes_the_picture(instrument.name()))
    }

    /// How many steps a window runs between two pictures.
    pub fn steps_per_frame(&self) -> u32 {
        self.file.picture.steps_per_frame
    }

    /// Something to draw into, of the scene's size.
    pub fn new_target(&self, gpu: &Gpu) -> Result<Target> {
        Target::new(gpu, self.file.picture.size).map_err(|error| match &self.file.picture.place {
            Some(place) => place.blame(error),
            None => error.into(),
        })
    }

    /// The scene file, its shaders and slot files, and all that those included when it was loaded.
    pub fn source_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.file.path.clone());
        for ProgramPlan { spec, modules, .. } in &self.programs {
            let included =
                modules.slots().iter().flat_map(|slot| modules.slot_files(slot)).chain(modules.files());
            files.extend(included.map(|file| file.path().to_owned()));
            files.extend(spec.slots.iter().filter_map(|slot| slot.source.path()).map(Path::to_owned));
        }
        files
    }

    /// About how large a checkpoint will be.
    pub fn checkpoint_bytes(&self) -> u64 {
        const SMALL_ENTRIES: u64 = 8 << 10;
        let buffers = self.buffers().iter().zip(&self.strides);
        let buffers =
            buffers.map(|(spec, &stride)| spec.count * u64::from(stride) * (1 + u64::from(spec.ping_pong)));
        let instruments = self.file.instruments.0.iter().map(|instrument| instrument.checkpoint_bytes());
        buffers.chain(instruments).fold(SMALL_ENTRIES, u64::saturating_add)
    }

    pub(crate) fn buffer_index(&self, name: &str) -> Result<usize> {
        self.buffers().iter().position(|buffer| buffer.name == name).ok_or_else(|| {
            let advice = suggest(name, self.buffers().iter().map(BufferSpec::name));
            Error::invalid(format_args!("there is no buffer `{name}`{advice}"))
        })
    }

    pub(crate) fn stats(&self) -> Option<&StatsSpec> {
        self.file.instruments.of().next().map(|(_, stats)| stats)
    }

    /// Whether a program that these operations run, as it was loaded, calls any of these functions.
    pub(crate) fn calls(&self, operations: &Operation, functions: &[String]) -> bool {
        let mut programs = operations.programs().map(|program| self.programs[program].modules.prepared());
        programs.any(|program| functions.iter().any(|function| program.calls(function)))
    }

    pub(crate) fn records_into(&self, operations: &Operation, instrument: &str) -> bool {
        let declared = self.file.instruments.0.iter().find(|declared| declared.name() == instrument);
        declared.is_some_and(|declared| self.calls(operations, &declared.recording_functions()))
    }

    /// Whether draws record into this instrument and steps do not.
    pub(crate) fn describes_the_picture(&self, instrument: &str) -> bool {
        self.records_into(&self.script.picture, instrument)
            && !self.records_into(&self.script.step, instrument)
    }
}
