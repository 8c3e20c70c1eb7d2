//! The settings of a compile.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Expanded, FileRead, Source, Unsaved};

/// The pipeline stage that a shader is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// `.comp`
    Compute,
    /// `.vert`
    Vertex,
    /// `.frag`
    Fragment,
}

impl Stage {
    /// Its name, as in `compute`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
        }
    }

    /// The stage that a file's extension names.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()? {
            "comp" => Some(Self::Compute),
            "vert" => Some(Self::Vertex),
            "frag" => Some(Self::Fragment),
            _ => None,
        }
    }
}

/// The SPIR-V version to write. Each targets the first Vulkan that accepts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpirvVersion {
    /// For Vulkan 1.1.
    V1_3,
    /// For Vulkan 1.2.
    V1_4,
    /// For Vulkan 1.2.
    #[default]
    V1_5,
    /// For Vulkan 1.3.
    V1_6,
}

/// Properties, macros and includes to compile shaders with. Giving a name again replaces its text.
#[derive(Clone, Debug)]
#[must_use]
pub struct Compiler {
    pub(crate) properties: BTreeMap<String, Source>,
    pub(crate) property_advice: Option<String>,
    pub(crate) defines: BTreeMap<String, String>,
    pub(crate) includes: BTreeMap<String, Source>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) version: SpirvVersion,
    unsaved: Option<Unsaved>,
    #[cfg(feature = "glslang")]
    pub(crate) child: Option<crate::ChildCompiler>,
    #[cfg(feature = "glslang")]
    pub(crate) choices: crate::choices::Choices,
}

impl Default for Compiler {
    fn default() -> Self {
        let empty = Self {
            properties: BTreeMap::new(),
            property_advice: None,
            defines: BTreeMap::new(),
            includes: BTreeMap::new(),
            include_dirs: Vec::new(),
            version: SpirvVersion::default(),
            unsaved: None,
            #[cfg(feature = "glslang")]
            child: None,
            #[cfg(feature = "glslang")]
            choices: Default::default(),
        };
        empty
            .property("fieldRandom", field_rng::GLSL)
            .property("fieldIndex", include_str!("../generated/index.glsl"))
            .property("fieldAssert", include_str!("../generated/assert.glsl"))
    }
}

impl Compiler {
    /// A compiler for Vulkan 1.2 and SPIR-V 1.5, with only `fieldRandom`, `fieldIndex` and `fieldAssert` registered.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers the GLSL that `{% property "name" %}` includes.
    pub fn property(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        self.properties.insert(name.clone(), Source::text(format!("property \"{name}\""), text));
        self
    }

    /// Says where properties come from, in a note to the error about one that is unknown. The first advice stands, since it is
    /// the nearest to the user.
    #[doc(hidden)]
    pub fn property_advice(mut self, advice: impl Into<String>) -> Self {
        self.property_advice.get_or_insert_with(|| advice.into());
        self
    }

    /// Defines a macro, just after the `#version` line.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.insert(name.into(), value.to_string());
        self
    }

    /// Registers text in memory that `#include "name"` finds.
    pub fn include(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        self.includes.insert(name.clone(), Source::text(name, text));
        self
    }

    /// Adds a directory in which to look for includes, after those added before.
    pub fn include_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.include_dirs.push(std::path::absolute(&dir).unwrap_or_else(|_| dir.as_ref().to_owned()));
        self
    }

    /// Reads shaders and includes from these texts, whenever they have them.
    pub fn unsaved(mut self, unsaved: &Unsaved) -> Self {
        self.unsaved = Some(unsaved.clone());
        self
    }

    /// The source as this compiler reads it.
    #[doc(hidden)]
    pub fn view_of(&self, source: &Source) -> Source {
        self.unsaved.iter().fold(source.clone(), Source::or_unsaved)
    }

    pub(crate) fn read(&self, source: &Source, files: &mut Vec<FileRead>) -> io::Result<Arc<str>> {
        self.view_of(source).read(files)
    }

    /// Chooses the SPIR-V version.
    pub fn spirv_version(mut self, version: SpirvVersion) -> Self {
        self.version = version;
        self
    }

    /// Runs glslang in a child process, so that a crash or a hang in it is an error like any other.
    #[cfg(feature = "glslang")]
    pub fn compile_in(mut self, child: crate::ChildCompiler) -> Self {
        self.child = Some(child);
        self
    }

    /// Reads the source with its includes and properties, and finds its slots.
    ///
    /// # Errors
    /// If something cannot be read or found, a tag is malformed, or a limit is passed.
    pub fn expand(&self, source: &Source) -> Result<Expanded, Error> {
        Expanded::new(self, source)
    }

    /// Compiles the source with its slots left blank.
    ///
    /// # Errors
    /// As [`expand`](Self::expand), or if the shader is wrong or lacks a constant that was set.
    #[cfg(feature = "glslang")]
    pub fn compile(&self, source: &Source, stage: Stage) -> Result<crate::Compiled, Error> {
        let expanded = self.expand(source)?;
        let compiled = expanded.compile(stage)?;
        self.check_constants([&compiled]).map_err(|fault| expanded.error_in_file(fault))?;
        Ok(compiled)
    }
}
