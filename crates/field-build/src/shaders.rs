//! The result of a build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use field_glsl::Compiled;
use field_push::Reflection;

use crate::{Error, wrapper};

#[derive(Clone, Debug)]
pub(crate) struct BuiltShader {
    pub(crate) path: PathBuf,
    pub(crate) file_name: String,
    pub(crate) compiled: Compiled,
    /// What is written, with or without lines.
    pub(crate) words: Vec<u32>,
    pub(crate) reflection: Reflection,
}

impl BuiltShader {
    pub(crate) fn spirv_name(&self) -> String {
        format!("{}.spv", self.file_name)
    }
}

/// Compiled shaders, in the order of their names.
#[derive(Clone, Debug)]
pub struct Shaders {
    pub(crate) shaders: Vec<BuiltShader>,
    pub(crate) runtime: String,
}

impl Shaders {
    /// The name of the file of wrappers. It expects the SPIR-V files beside it.
    pub const WRAPPERS_FILE: &str = "shaders.rs";

    /// Each module's file name, such as `sim.comp.spv`, and its bytes.
    pub fn spirv(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.shaders.iter().map(|shader| {
            (shader.spirv_name(), shader.words.iter().flat_map(|word| word.to_le_bytes()).collect())
        })
    }

    /// The Rust source of the typed wrappers.
    pub fn wrappers(&self) -> Result<String, Error> {
        wrapper::generate(&self.shaders, &self.runtime)
    }

    /// The warnings, each with its file.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.shaders.iter().flat_map(|BuiltShader { path, compiled, .. }| {
            let slots = compiled.slots().iter().map(|slot| {
                format!("{}: warning: slot `{slot}` is always zero in a precompiled shader", path.display())
            });
            compiled.warnings().iter().map(ToString::to_string).chain(slots)
        })
    }

    /// The shaders, and every file that they include.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let files = self.shaders.iter().flat_map(|shader| shader.compiled.files());
        files.filter(|file| file.was_found()).map(|file| file.path()).collect::<BTreeSet<_>>().into_iter()
    }

    /// Writes the modules and the wrappers into a directory. A file that is already right is not touched.
    pub fn write_to(&self, dir: impl AsRef<Path>) -> Result<(), Error> {
        let (dir, wrappers) = (dir.as_ref(), self.wrappers()?);
        fs::create_dir_all(dir).map_err(|error| Error::at(dir, error))?;
        for (name, bytes) in self.spirv().chain([(Self::WRAPPERS_FILE.to_owned(), wrappers.into_bytes())]) {
            let path = dir.join(name);
            if !fs::read(&path).is_ok_and(|present| present == bytes) {
                fs::write(&path, bytes).map_err(|error| Error::at(&path, error))?;
            }
        }
        Ok(())
    }
}
