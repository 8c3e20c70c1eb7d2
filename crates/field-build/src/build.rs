//! What to compile, and how.

use std::fs;
use std::path::{Path, PathBuf};

use field_glsl::{Compiled, Compiler, Source, SpirvVersion, Stage};
use field_push::{Bindings, Reflection};

use crate::Error;
use crate::shaders::{BuiltShader, Shaders};

/// A set of shaders to compile, with their includes, macros and properties.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    compiler: Compiler,
    paths: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    runtime: String,
    keeps_lines: bool,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// No shaders yet, and the properties `fieldRandom`, `fieldIndex` and `fieldAssert`.
    pub fn new() -> Self {
        let compiler = Compiler::new();
        Self {
            compiler,
            paths: Vec::new(),
            include_dirs: Vec::new(),
            runtime: "fieldstate".to_owned(),
            keeps_lines: false,
        }
    }

    /// Adds a `.comp`, `.vert` or `.frag` file, or all those directly inside a directory.
    pub fn shaders(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a directory in which `#include` looks, after the including file's own.
    pub fn include_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.include_dirs.push(dir.as_ref().to_owned());
        self.compiler = self.compiler.include_dir(dir);
        self
    }

    /// Defines a macro in every shader.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.compiler = self.compiler.define(name, value);
        self
    }

    /// Registers the GLSL that `{% property "name" %}` includes, such as an instrument's.
    pub fn property(mut self, name: impl Into<String>, glsl: impl Into<String>) -> Self {
        self.compiler = self.compiler.property(name, glsl);
        self
    }

    /// Chooses the SPIR-V version, which is 1.5 by default.
    pub fn spirv_version(mut self, version: SpirvVersion) -> Self {
        self.compiler = self.compiler.spirv_version(version);
        self
    }

    /// Keeps each instruction's line in the SPIR-V, so that a guard can place its faults. Files go by their names alone.
    pub fn keep_lines(self) -> Self {
        Self { keeps_lines: true, ..self }
    }

    /// Names the dependency that the wrappers call: `fieldstate` by default, or `field_frame`, or your name for either.
    pub fn runtime_crate(mut self, name: impl Into<String>) -> Self {
        self.runtime = name.into();
        self
    }

    /// For a build script: compiles, writes to `OUT_DIR`, and tells Cargo the warnings and what to watch.
    pub fn run(&self) -> Result<(), Error> {
        let out_dir = std::env::var_os("OUT_DIR");
        let out_dir =
            out_dir.ok_or_else(|| Error("OUT_DIR is not set: `Build::run` is for build.rs".into()))?;
        let shaders = self.compile()?;
        // Watching the directories catches new files. One that is missing would rerun every build.
        let given = self.paths.iter().chain(&self.include_dirs).map(PathBuf::as_path);
        for path in given.filter(|path| path.exists()).chain(shaders.inputs()) {
            // Cargo reads a directive from each line.
            println!("cargo::rerun-if-changed={}", path.display().to_string().replace('\n', " "));
        }
        for warning in shaders.warnings() {
            warning.lines().for_each(|line| println!("cargo::warning={line}"));
        }
        shaders.write_to(out_dir)
    }

    /// Compiles every shader, and writes nothing. The error lists the faults of all of them.
    pub fn compile(&self) -> Result<Shaders, Error> {
        let (mut shaders, mut errors) = (Vec::<BuiltShader>::new(), Vec::new());
        for path in self.files()? {
            match self.compile_one(&path) {
                Ok(shader) => shaders.push(shader),
                Err(error) => errors.push(error.0),
            }
        }
        // Some file systems ignore case.
        shaders.sort_by_key(|shader| shader.file_name.to_lowercase());
        for [a, b] in shaders.array_windows() {
            if a.file_name.to_lowercase() == b.file_name.to_lowercase() {
                errors.push(Error::at(&b.path, format_args!("{} has the same name", a.path.display())).0);
            }
        }
        if errors.is_empty() {
            Ok(Shaders { shaders, runtime: self.runtime.clone() })
        } else {
            Err(Error(errors.join("\n")))
        }
    }

    fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let mut files = Vec::new();
        for path in &self.paths {
            if !fs::metadata(path).map_err(|error| Error::at(path, error))?.is_dir() {
                files.push(path.clone());
                continue;
            }
            let before = files.len();
            for entry in fs::read_dir(path).map_err(|error| Error::at(path, error))? {
                let entry = entry.map_err(|error| Error::at(path, error))?;
                // Editors leave hidden files such as `.#sim.comp` beside the real ones.
                let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                files.extend(Some(entry.path()).filter(|file| !hidden && Stage::from_path(file).is_some()));
            }
            if files.len() == before {
                return Err(Error::at(path, "it has no .comp, .vert or .frag file"));
            }
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    fn compile_one(&self, path: &Path) -> Result<BuiltShader, Error> {
        let stage = Stage::from_path(path);
        let stage = stage.ok_or_else(|| Error::at(path, "a shader's name ends in .comp, .vert or .frag"))?;
        let name = path.file_name().and_then(|name| name.to_str());
        let file_name = name.ok_or_else(|| Error::at(path, "the file's name is not UTF-8"))?.to_owned();
        let compiled = self.compiler.compile(&Source::file(path), stage);
        let compiled = compiled.map_err(|error| Error(error.to_string().trim_end().to_owned()))?;
        // A kernel does the same when it is made.
        let mut separated = [compiled.module().clone()];
        field_program::separate_bindings(&mut separated);
        let reflection = Reflection::of(&separated[0], &[])
            .and_then(|reflection| Bindings::new([&reflection]).map(|_| reflection));
        let reflection = reflection
            .map_err(|error| Error(error.to_diagnostics(&path.display().to_string()).to_string()))?;
        let words = if self.keeps_lines { words_with_lines(&compiled) } else { compiled.words().to_vec() };
        Ok(BuiltShader { path: path.to_owned(), file_name, compiled, words, reflection })
    }
}

/// The folders of the machine that built it have no place in a shipped program.
fn words_with_lines(compiled: &Compiled) -> Vec<u32> {
    let mut module = compiled.module().clone();
    module.move_lines(|place| {
        let mut place = place.clone();
        place.file = Path::new(&*place.file).file_name()?.to_str()?.into();
        Some(place)
    });
    module.words()
}
