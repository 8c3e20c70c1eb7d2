//! Compiles an expanded shader, and carries glslang's messages back to the user's lines.

use std::thread;

use crate::backend::{Job, Outcome};
use crate::expanded::join;
use crate::inlined::{self, MAX_INSTRUCTIONS};
use crate::line::{Kind, Line};
use crate::{Compiler, Diagnostic, Error, Expanded, FileRead, Severity, Source, Stage};

/// Properties whose functions a shader may call though the compiler has not been told of them.
const DEFAULT_INSTRUMENTS: [&str; 2] = ["fieldProbe", "fieldStats"];

/// With this extension, GLSL can hold instructions that glslang passes on unchecked.
const RAW_SPIRV: &str = "GL_EXT_spirv_intrinsics";

/// A shader in SPIR-V.
#[derive(Clone, Debug)]
pub struct Compiled {
    words: Vec<u32>,
    warnings: Vec<Diagnostic>,
    files: Vec<FileRead>,
    slots: Vec<String>,
}

impl Compiled {
    /// The module. Its entry point is `main`.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module, without a copy.
    pub fn into_words(self) -> Vec<u32> {
        self.words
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
}

/// Starts building glslang's tables for `#version 450` on another thread, and returns at once.
///
/// The first compile of a process takes some fifty times as long as later ones. Call this early, for
/// example before creating the device, to hide that.
pub fn warm_up() -> WarmUp {
    let thread = thread::Builder::new().name("glsl warm-up".into()).spawn(|| {
        // Only one version: glslang builds tables under one lock, so a second would hold up the first real compile.
        let source = Source::text("warm-up", "#version 450\nvoid main() {}");
        let _ = Compiler::new().compile(&source, Stage::Compute);
    });
    // If there is no thread to be had, the first compile pays instead.
    WarmUp(thread.ok())
}

/// The thread of [`warm_up`]. Dropping this waits for it: a process that exits while glslang runs can crash.
#[derive(Debug)]
#[must_use = "dropping it waits for the warm-up"]
pub struct WarmUp(Option<thread::JoinHandle<()>>);

impl Drop for WarmUp {
    fn drop(&mut self) {
        let _ = self.0.take().map(thread::JoinHandle::join);
    }
}

impl Expanded {
    /// Compiles the shader with its slots as they are filled now.
    ///
    /// # Errors
    /// If the GLSL is wrong, or holds raw instructions through `GL_EXT_spirv_intrinsics`.
    pub fn compile(&self, stage: Stage) -> Result<Compiled, Error> {
        let lines = self.lines()?;
        let job = Job { text: join(&lines), stage, version: self.compiler.version };
        let Outcome { words, log } = match &self.compiler.child {
            Some(child) => {
                child.run(&job).map_err(|why| self.error(Diagnostic::about_file(&self.name, why)))?
            }
            None => job.run(),
        };
        let mut diagnostics: Vec<_> =
            log.lines().filter_map(|entry| self.diagnostic(entry, &lines)).collect();
        diagnostics.dedup();
        if words.as_deref().is_some_and(has_raw_instructions) {
            let message = format!(
                "it uses {RAW_SPIRV}, which cannot be checked; compile and validate it with other tools, and use \
                 the SPIR-V"
            );
            diagnostics.push(Diagnostic::about_file(&self.name, message));
        } else if words.as_deref().is_some_and(|words| inlined::instructions(words) > MAX_INSTRUCTIONS) {
            let message = format!(
                "with its calls inlined, it has more instructions than the limit of {MAX_INSTRUCTIONS}"
            );
            diagnostics.push(Diagnostic::about_file(&self.name, message));
        } else if let Some(words) = words {
            return Ok(Compiled {
                words,
                warnings: diagnostics,
                files: self.files(),
                slots: self.slots().into(),
            });
        }
        if diagnostics.iter().any(|diagnostic| diagnostic.message.contains("syntax error"))
            && let Some(brace) = self.unmatched_brace()
        {
            diagnostics = vec![brace];
        }
        if !diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            diagnostics
                .push(Diagnostic::about_file(&self.name, format!("glslang refused it: {}", log.trim())));
        }
        Err(Error { diagnostics, files: self.files() })
    }

    /// Reads an entry such as `ERROR: 0:12: 'x' : undeclared identifier`.
    fn diagnostic(&self, entry: &str, lines: &[Line]) -> Option<Diagnostic> {
        let (severity, rest) = match entry.split_once(": ")? {
            ("WARNING", rest) => (Severity::Warning, rest),
            ("ERROR" | "INTERNAL ERROR" | "UNIMPLEMENTED", rest) => (Severity::Error, rest),
            _ => return None,
        };
        let follow_ups = ["compilation terminated", "compilation errors.", "'' : missing #endif"];
        if follow_ups.iter().any(|text| rest.contains(text)) {
            return None;
        }
        let placed = rest.split_once(": ").and_then(|(place, message)| {
            let number: usize = place.split_once(':')?.1.parse().ok()?;
            // The end of the text is reported one line past it, or as line 0.
            Some((lines.get(number.wrapping_sub(1)).or(lines.last())?, message))
        });
        let diagnostic = match placed {
            Some((Line { kind: Kind::Fault(message), origin, .. }, _)) => origin.error(message.clone()),
            Some((line, message)) => Diagnostic {
                excerpt: line.text.chars().take(160).collect(),
                ..line.origin.error(self.explained(message.trim_start_matches("'' :").trim()))
            },
            None => Diagnostic::about_file(&self.name, rest.trim().into()),
        };
        Some(Diagnostic { severity, ..diagnostic })
    }

    /// Adds the remedy to a message about a function whose property the shader has left out.
    fn explained(&self, message: &str) -> String {
        let function = message.strip_suffix("' : no matching overloaded function found");
        let function = function.and_then(|quoted| quoted.strip_prefix('\'')).unwrap_or_default();
        let known = self.compiler.properties.keys().map(String::as_str).chain(DEFAULT_INSTRUMENTS);
        match known.filter(|name| function.starts_with(name)).max_by_key(|name| name.len()) {
            Some(name) if !self.properties().iter().any(|included| included == name) => {
                format!("{message}; is {{% property \"{name}\" %}} missing above?")
            }
            _ => message.into(),
        }
    }
}

/// A module lists its source's extensions, however the text came to name them.
fn has_raw_instructions(words: &[u32]) -> bool {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    (0..bytes.len()).step_by(4).any(|at| bytes[at..].starts_with(RAW_SPIRV.as_bytes()))
}
