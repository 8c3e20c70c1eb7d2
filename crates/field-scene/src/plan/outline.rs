//! What a host can ask of a scene that has been loaded.

use std::path::{Path, PathBuf};

use field_checkpoint::ItemType;
use field_diagnostic::{Diagnostic, suggest};
use field_frame::{Gpu, Target};
use field_slot::Modules;

use super::addresses::AddressUse;
use super::{Operation, Packing, ProgramPlan, Reading, Script};
use crate::file::{SceneFile, Stored};
use crate::instruments::{Declared, PoolSpec, StatsSpec};
use crate::{BufferSpec, Error, ImageSpec, Param, Result};

/// What a scene consists of. It stays the same until the scene file is reloaded.
#[derive(Debug)]
pub struct Outline {
    pub(crate) file: SceneFile,
    /// The passes, and then the draws.
    pub(crate) programs: Vec<ProgramPlan>,
    pub(crate) script: Script,
    /// By buffer.
    pub(crate) packings: Vec<Packing>,
    /// By pass that needs no shader.
    pub(crate) readings: Vec<Reading>,
    pub(crate) address_use: AddressUse,
    /// What looked unmeant in the shaders as they were loaded.
    pub(crate) first_advice: Vec<Diagnostic>,
}

impl Outline {
    /// The path or the name that it was loaded by.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Its params in the file's order, and then `dt`.
    pub fn params(&self) -> &[Param] {
        self.file.params.all()
    }

    /// The width and the height of its picture.
    pub fn picture_size(&self) -> [u32; 2] {
        self.file.picture.size
    }

    /// Its buffers, in the file's order.
    pub fn buffers(&self) -> &[BufferSpec] {
        &self.file.buffers
    }

    /// Its images, in the file's order.
    pub fn images(&self) -> &[ImageSpec] {
        &self.file.images
    }

    /// The size without padding of the buffer or the image of this name, or the most that a pool's places take. The error suggests the nearest.
    pub fn bytes_of(&self, name: &str) -> Result<u64> {
        if let Some((_, pool)) = self.pool(name) {
            return Ok(u64::from(pool.capacity) * size_of::<u32>() as u64);
        }
        Ok(match self.stored(name)? {
            Stored::Buffer(index) => self.buffers()[index].bytes(),
            Stored::Image(index) => self.images()[index].bytes(),
        })
    }

    /// The type of the items of the buffer or the image of this name, and its axes as NumPy has them.
    #[doc(hidden)]
    pub fn layout_of(&self, name: &str) -> Result<(ItemType, Vec<u64>)> {
        Ok(match self.stored(name)? {
            Stored::Buffer(index) => (self.buffers()[index].item_type(), self.buffers()[index].shape()),
            Stored::Image(index) => {
                (ItemType::Number(self.images()[index].scalar()), self.images()[index].shape())
            }
        })
    }

    /// The index of the 2D image of this name.
    #[doc(hidden)]
    pub fn flat_image(&self, name: &str) -> Result<usize> {
        match self.stored(name)? {
            Stored::Image(index) if self.images()[index].size.len() == 2 => Ok(index),
            _ => Err(Error::invalid(format_args!("`{name}` is not a 2D image"))),
        }
    }

    /// The files that its buffers and images start from.
    pub fn init_files(&self) -> impl Iterator<Item = &Path> {
        self.buffers()
            .iter()
            .filter_map(BufferSpec::init_file)
            .chain(self.images().iter().filter_map(ImageSpec::init_file))
    }

    /// Whether it has a `[stats]` table.
    #[doc(hidden)]
    pub fn has_stats(&self) -> bool {
        self.stats().is_some()
    }

    /// The step from which its statistics accumulate, if they do.
    #[doc(hidden)]
    pub fn accumulates_from(&self) -> Option<u64> {
        self.stats()?.from_step
    }

    /// Whether it has a picture.
    pub fn has_draws(&self) -> bool {
        self.script.picture.programs().next().is_some()
    }

    /// Whether draws record into an instrument that steps do not, whose figures then come only with a picture.
    #[doc(hidden)]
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

    /// The code of each pass and draw as it was loaded, with its shaders' names.
    #[doc(hidden)]
    pub fn modules(&self) -> impl Iterator<Item = (&str, &Modules)> {
        self.programs.iter().map(|plan| (&*plan.name, &plan.modules))
    }

    /// About how large a checkpoint will be.
    #[doc(hidden)]
    pub fn checkpoint_bytes(&self) -> u64 {
        const SMALL_ENTRIES: u64 = 8 << 10;
        let buffers = self
            .buffers()
            .iter()
            .zip(&self.packings)
            .map(|(spec, packing)| (packing.bytes(spec.count), spec.ping_pong));
        let halves = buffers.chain(self.images().iter().map(|spec| (spec.bytes(), spec.ping_pong)));
        let buffers = halves.map(|(bytes, is_ping_pong)| bytes * (1 + u64::from(is_ping_pong)));
        let instruments = self.file.instruments.0.iter().map(|instrument| instrument.checkpoint_bytes());
        buffers.chain(instruments).fold(SMALL_ENTRIES, u64::saturating_add)
    }

    pub(crate) fn stored(&self, name: &str) -> Result<Stored> {
        self.file.stored().find(|&(_, known, _)| known == name).map(|(stored, ..)| stored).ok_or_else(|| {
            let advice = suggest(name, self.file.stored().map(|(_, known, _)| known));
            let kinds = if self.images().is_empty() { "buffer" } else { "buffer or image" };
            Error::invalid(format_args!("there is no {kinds} `{name}`{advice}"))
        })
    }

    /// A buffer or an image of the same name hides it.
    pub(crate) fn pool(&self, name: &str) -> Option<(usize, &PoolSpec)> {
        self.file
            .instruments
            .of::<PoolSpec>()
            .find(|(_, pool)| pool.name() == name && self.stored(name).is_err())
    }

    /// Reads every `init` through, and returns the warnings.
    pub(crate) fn check_init_files(&self) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for buffer in self.buffers() {
            warnings.extend(buffer.read_init(|_| 0, |_| Ok(()))?);
        }
        for image in self.images() {
            warnings.extend(image.read_init(|_| Ok(()))?);
        }
        Ok(warnings)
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
