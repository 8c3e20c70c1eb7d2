//! Properties that are compiled on their own and spliced into a shader, out of reach of its names, its `#version` and
//! its precision.

use std::sync::{Arc, Mutex, PoisonError};

use field_spirv::{Helpers, Module, Place};

use crate::backend::CompileJob;
use crate::directive::directive;
use crate::error::about_file;
use crate::expanded::join;
use crate::header::LibraryHeader;
use crate::line::{Line, LineKind, Origin};
use crate::source::hash;
use crate::{Compiled, Compiler, Error, Source, SpirvVersion, Stage};

/// The first version of GLSL that has buffer references.
const OLDEST_VERSION: u32 = 450;
/// These three constants stand for the workgroup size of the shader that the library joins.
const FIRST_SIZE_ID: u32 = 2044;
const MOST_CACHED: usize = 32;

/// What a library must have in common with a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dialect {
    pub(crate) stage: Stage,
    pub(crate) spirv_version: SpirvVersion,
    /// The shader's own, where a library can be written in it: glslang builds its tables anew for each.
    pub(crate) glsl_version: Option<u32>,
    pub(crate) has_vulkan_memory_model: bool,
}

impl Dialect {
    pub(crate) fn new(stage: Stage, spirv_version: SpirvVersion, version_line: &str) -> Self {
        let number = directive(version_line).and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        let glsl_version = number.filter(|number| matches!(number, 450 | 460));
        Self { stage, spirv_version, glsl_version, has_vulkan_memory_model: false }
    }

    fn preamble(self) -> Vec<String> {
        let mut lines = vec![format!("#version {}", self.glsl_version.unwrap_or(OLDEST_VERSION))];
        if self.has_vulkan_memory_model {
            lines.push("#extension GL_KHR_memory_scope_semantics : require".into());
            lines.push("#pragma use_vulkan_memory_model".into());
        }
        if self.stage == Stage::Compute {
            let [x, y, z] = [0, 1, 2].map(|axis| FIRST_SIZE_ID + axis);
            lines.push(format!(
                "layout(local_size_x_id = {x}, local_size_y_id = {y}, local_size_z_id = {z}) in;"
            ));
        }
        lines
    }
}

#[derive(Debug)]
pub(crate) struct Library {
    pub(crate) header: LibraryHeader,
    pub(crate) helpers: Helpers,
}

type CacheEntry = Arc<Mutex<Option<Arc<Library>>>>;

impl Compiler {
    pub(crate) fn library(&self, source: &Source, dialect: Dialect) -> Result<Arc<Library>, Error> {
        self.cached(source, dialect, |module, _| module.strip_lines())
    }

    /// Compiles GLSL without a `#version` or a `main`, whose functions are to be spliced into `shader`. Its lines are
    /// those of `source`.
    ///
    /// # Errors
    /// If the GLSL is wrong.
    #[doc(hidden)]
    pub fn compile_helpers(&self, source: &Source, shader: &Compiled) -> Result<Module, Error> {
        let library =
            self.cached(source, shader.dialect, |module, lines| module.move_lines(|it| place_in(lines, it)))?;
        Ok(library.helpers.module().clone())
    }

    /// Compiles a library, unless this process has lately done so.
    fn cached(
        &self,
        source: &Source,
        dialect: Dialect,
        set_lines: fn(&mut Module, &[Line]),
    ) -> Result<Arc<Library>, Error> {
        let lines = self.library_lines(source, dialect)?;
        let entry = cache_entry(hash(&(source.name(), &source.text, join(&lines), dialect)));
        // Held throughout, so that shaders which are compiled side by side wait for one compile.
        let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(library) = &*entry {
            return Ok(library.clone());
        }
        let (mut module, preprocessed) = self.compile_lines(source, &lines, dialect)?;
        set_lines(&mut module, &lines);
        let header = LibraryHeader::new(&preprocessed, &module, FIRST_SIZE_ID);
        let helpers = Helpers::new(module).map_err(|fault| failure(fault.in_file(source.name())))?;
        Ok(entry.insert(Arc::new(Library { header, helpers })).clone())
    }

    fn library_lines(&self, source: &Source, dialect: Dialect) -> Result<Vec<Line>, Error> {
        let start = Origin::start(source, "".into());
        let [body, epilogue] = self.inlined(source)?;
        let preamble = dialect.preamble().into_iter().map(|text| start.line(LineKind::Code, text));
        Ok(preamble
            .chain(body)
            .chain(epilogue)
            .chain([start.line(LineKind::Code, "void main() {}")])
            .collect())
    }

    /// Also gives the preprocessed text.
    fn compile_lines(
        &self,
        source: &Source,
        lines: &[Line],
        dialect: Dialect,
    ) -> Result<(Module, String), Error> {
        let job = CompileJob {
            text: join(lines),
            stage: dialect.stage,
            version: dialect.spirv_version,
            is_library: true,
        };
        let outcome = self.run(job).map_err(|why| failure(about_file(source.name(), why)))?;
        let Some(words) = outcome.words else {
            let diagnostics = self.read_log(source.name(), &[], &outcome.log, lines).into_iter().collect();
            return Err(Error { diagnostics, files: Vec::new() });
        };
        Ok((
            Module::new(&words).map_err(|fault| failure(fault.in_file(source.name())))?,
            outcome.preprocessed,
        ))
    }
}

/// Where a line of the text that glslang was given came from.
pub(crate) fn place_in(lines: &[Line], given: &Place) -> Option<Place> {
    let Origin { file, line, .. } = &lines.get((given.line as usize).checked_sub(1)?)?.origin;
    Some(Place { file: file.clone(), line: *line })
}

fn failure(fault: crate::Diagnostic) -> Error {
    Error { diagnostics: fault.into(), files: Vec::new() }
}

fn cache_entry(key: u64) -> CacheEntry {
    /// The one that was used last is last.
    static CACHE: Mutex<Vec<(u64, CacheEntry)>> = Mutex::new(Vec::new());
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let known = cache.iter().position(|(known, _)| *known == key).map(|index| cache.remove(index).1);
    if cache.len() == MOST_CACHED {
        cache.remove(0);
    }
    cache.push_mut((key, known.unwrap_or_default())).1.clone()
}
