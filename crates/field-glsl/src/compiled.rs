//! Compiles an expanded shader, links its libraries in, and gives each instruction the user's own line.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use field_spirv::{Constant, Function, Id, Module, Op, string_words};

use crate::backend::{CompileJob, CompileOutcome};
use crate::error::about_file;
use crate::expanded::join;
use crate::inlined::{self, MAX_INSTRUCTIONS};
use crate::library::{Dialect, Library, place_in};
use crate::line::{Line, LineKind, code_tokens, tokens};
use crate::{Compiler, Diagnostic, Error, Expanded, FileRead, ShaderLanguage, Stage, sampler_name};

/// With this extension, GLSL can hold instructions that glslang passes on unchecked.
const RAW_SPIRV: &str = "GL_EXT_spirv_intrinsics";

/// A shader in SPIR-V.
#[derive(Clone, Debug)]
pub struct Compiled {
    module: Module,
    words: OnceLock<Vec<u32>>,
    warnings: Vec<Diagnostic>,
    files: Vec<FileRead>,
    slots: Vec<String>,
    blanks: BTreeMap<Arc<str>, Id>,
    constants: Vec<Constant>,
    pub(crate) dialect: Dialect,
}

impl Compiled {
    /// The module for a driver, without lines. Its entry point is `main`.
    pub fn words(&self) -> &[u32] {
        self.words.get_or_init(|| self.module.words_without_lines())
    }

    /// As [`words`](Self::words), to keep.
    pub fn into_words(self) -> Vec<u32> {
        self.words().to_vec()
    }

    /// The module with the line of each instruction, in the shader, its includes and its slots.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What glslang remarked on.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files read or looked for.
    pub fn files(&self) -> &[FileRead] {
        &self.files
    }

    /// The names of the slots, in order of appearance.
    pub fn slots(&self) -> &[String] {
        &self.slots
    }

    /// The specialization constants or overrides that can be set.
    pub fn constants(&self) -> &[Constant] {
        &self.constants
    }

    /// The function in [`module`](Self::module) of a slot that has no GLSL, if anything calls it.
    #[doc(hidden)]
    pub fn blank_function(&self, slot: &str) -> Option<Id> {
        self.blanks.get(slot).copied()
    }
}

impl Compiler {
    /// An error is a message about the whole shader.
    pub(crate) fn run(&self, job: CompileJob) -> Result<CompileOutcome, String> {
        match &self.child {
            Some(child) => child.run(&job),
            None => Ok(job.run()),
        }
    }
}

impl Expanded {
    /// Compiles the shader with its slots as they are filled now.
    ///
    /// # Errors
    /// If the shader is wrong, or holds raw instructions through `GL_EXT_spirv_intrinsics`.
    pub fn compile(&self, stage: Stage) -> Result<Compiled, Error> {
        if self.language == ShaderLanguage::Glsl {
            return self.compile_glsl(stage);
        }
        let (module, constants) = self.translate(stage).map_err(|fault| self.error_in_file(fault))?;
        self.finish(module, constants, Dialect::new(stage, self.compiler.version, ""))
    }

    fn compile_glsl(&self, stage: Stage) -> Result<Compiled, Error> {
        let (compiler, mut lines) = (&self.compiler, self.lines()?);
        compiler.call_entry(stage, &mut lines).map_err(|fault| self.error_in_file(fault))?;
        let mut dialect = Dialect::new(stage, compiler.version, &lines[0].text);
        let lines = self.with_headers(lines, dialect)?;
        let job = CompileJob { text: join(&lines), stage, version: compiler.version, is_library: false };
        let outcome = compiler.run(job).map_err(|why| self.error(about_file(&self.name, why)))?;
        let Some(words) = &outcome.words else { return Err(self.refusal(&outcome.log, &lines)) };

        let mut module = Module::new(words).map_err(|fault| self.error_in_file(fault))?;
        sampler_name::restore(&mut module);
        dialect.has_vulkan_memory_model = module.has_vulkan_memory_model();
        let (mut stubs, mut blanks) = (BTreeMap::<&str, Vec<_>>::new(), BTreeMap::new());
        for (kind, function) in functions_by_line(&module, &lines) {
            match kind {
                LineKind::Stub(library) => stubs.entry(library).or_default().push(function),
                LineKind::Blank(slot) => _ = blanks.insert(slot.clone(), function.id),
                _ => {}
            }
        }
        module.move_lines(|given| place_in(&lines, given));
        for (name, stubs) in stubs {
            let linked = module.link(&self.library(name, dialect)?.helpers, &stubs);
            linked.map_err(|fault| self.error_in_file(fault))?;
        }
        let constants = compiler.specialize_module(&mut module).map_err(|fault| self.error_in_file(fault))?;
        let warnings = compiler.read_log(&self.name, self.properties(), &outcome.log, &lines);
        Ok(Compiled { warnings, blanks, ..self.finish(module, constants, dialect)? })
    }

    fn finish(&self, module: Module, constants: Vec<Constant>, dialect: Dialect) -> Result<Compiled, Error> {
        self.check(&module)?;
        Ok(Compiled {
            module,
            words: OnceLock::new(),
            warnings: Vec::new(),
            files: self.files(),
            slots: self.slots().into(),
            blanks: BTreeMap::new(),
            constants,
            dialect,
        })
    }

    fn library(&self, name: &str, dialect: Dialect) -> Result<Arc<Library>, Error> {
        let library = self.compiler.library(&self.compiler.properties[name], dialect);
        library.map_err(|error| Error { files: self.files(), ..error })
    }

    /// Puts each library's header in its place.
    fn with_headers(&self, lines: Vec<Line>, dialect: Dialect) -> Result<Vec<Line>, Error> {
        let (mut all, mut structs) = (Vec::with_capacity(lines.len()), Vec::new());
        let words: Vec<_> = code_tokens(&lines).collect();
        for line in &lines {
            let LineKind::Library(name) = &line.kind else {
                all.push(line.clone());
                continue;
            };
            let header = &self.library(name, dialect)?.header;
            let declared = |text: &String| line.origin.line(LineKind::Stub(name.clone()), &**text);
            // As with any include, its extensions are then the shader's too, if the shader's version has them.
            all.extend(header.extensions.iter().filter(|_| dialect.glsl_version.is_some()).map(declared));
            let stay_in_place = header.structs.iter().any(|text| declares_too(&words, text));
            if stay_in_place { &mut all } else { &mut structs }.extend(header.structs.iter().map(declared));
            all.extend(header.lines.iter().map(declared));
        }
        all.splice(1..1, structs);
        Ok(all)
    }

    fn refusal(&self, log: &str, lines: &[Line]) -> Error {
        let diagnostics = match self.unmatched_brace().filter(|_| crate::log::has_syntax_error(log)) {
            Some(brace) => vec![brace],
            None => self.compiler.read_log(&self.name, self.properties(), log, lines),
        };
        let mut error = Error { diagnostics: diagnostics.into_iter().collect(), files: self.files() };
        if !error.diagnostics.has_errors() {
            error
                .diagnostics
                .extend([about_file(&self.name, format_args!("glslang refused it: {}", log.trim()))]);
        }
        error
    }

    fn check(&self, module: &Module) -> Result<(), Error> {
        // A module lists its source's extensions, however the text came to name them.
        let has_raw_instructions =
            module.all(Op::SourceExtension).any(|name| name == string_words(RAW_SPIRV));
        let message = if has_raw_instructions && self.language == ShaderLanguage::Glsl {
            format!(
                "it uses {RAW_SPIRV}, which cannot be checked; compile and validate it with other tools, and use the \
                 SPIR-V"
            )
        } else if inlined::instructions(module) > MAX_INSTRUCTIONS {
            format!("with its calls inlined, it has more instructions than the limit of {MAX_INSTRUCTIONS}")
        } else {
            return Ok(());
        };
        Err(self.error(about_file(&self.name, message)))
    }
}

/// Each function with the kind of its first line. What we wrote is known by that and not by its name, which a macro may
/// change, and which a branch of an `#if` may give to a function of the user's.
fn functions_by_line<'a>(module: &Module, lines: &'a [Line]) -> Vec<(&'a LineKind, Function)> {
    let kind_of = |function: &Function| {
        let first_line =
            module.instructions[function.instructions.clone()].iter().find(|it| it.is(Op::Line))?;
        Some(&lines.get((*first_line.operands.get(1)? as usize).checked_sub(1)?)?.kind)
    };
    let functions = module.functions().into_iter().filter(|function| function.name() != "main");
    functions.filter_map(|function| Some((kind_of(&function)?, function))).collect()
}

/// Whether the shader declares the struct of a header's line itself, as it may in the other branch of an `#if`.
fn declares_too(words: &[&str], header_line: &str) -> bool {
    let start: Vec<_> = tokens(header_line).take(2).collect();
    start.first() == Some(&"struct") && words.windows(2).any(|pair| pair == start)
}
