//! Flattens includes and properties into lines.
//!
//! Conditions are left to glslang, which knows the predefined macros. So whatever is included once gets a
//! guard macro, and a fault inside an `#if` becomes an `#error` that counts only if that branch is taken.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_diagnostic::suggest;

use crate::clean::{CleanLine, ascii, clean};
use crate::directive::{Tag, directive, find_tag, include_guard, include_name};
use crate::error::about_file;
use crate::limits::{MAX_BYTES, MAX_DEPTH, MAX_INCLUDES, MAX_READ_BYTES};
use crate::line::{Line, LineKind, Origin};
use crate::source::hash;
use crate::{Compiler, Diagnostic, Error, FileRead, Source};

/// One source, flattened.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flat {
    pub(crate) body: Vec<Line>,
    pub(crate) epilogue: Vec<Line>,
    pub(crate) files: Vec<FileRead>,
    pub(crate) properties: Vec<String>,
}

/// A property with this line is a library.
const LIBRARY_MARK: &str = "\n#pragma field_public";

/// Leaves each library out, but for a line that stands for it.
pub(crate) fn flatten(compiler: &Compiler, source: &Source) -> Result<Flat, Error> {
    flatten_with(compiler, source, false)
}

impl Compiler {
    /// The files that a slot's text reads or looks for, whether or not it can be expanded.
    #[doc(hidden)]
    pub fn files_of(&self, source: &Source) -> Vec<FileRead> {
        flatten(self, source).map_or_else(|error| error.files, |flat| flat.files)
    }

    /// The body and the epilogue of a library, with any that it includes itself.
    pub(crate) fn inlined(&self, library: &Source) -> Result<[Vec<Line>; 2], Error> {
        flatten_with(self, library, true).map(|flat| [flat.body, flat.epilogue])
    }
}

fn flatten_with(compiler: &Compiler, source: &Source, inlines_libraries: bool) -> Result<Flat, Error> {
    let mut expander = Expander {
        compiler,
        inlines_libraries,
        flat: Flat::default(),
        open: Vec::new(),
        settled: HashSet::new(),
        unit: hash(&source.name),
        texts: HashMap::new(),
        includes: 0,
        read_bytes: 0,
        bytes: 0,
        in_epilogue: false,
    };
    let result = match compiler.read(source, &mut expander.flat.files) {
        Ok(text) => expander.file(source, &text, None, false, false),
        Err(error) => Err(about_file(&source.name, format!("cannot read it: {error}"))),
    };
    match result {
        Ok(()) => Ok(expander.flat),
        Err(diagnostic) => Err(Error { diagnostics: diagnostic.into(), files: expander.flat.files }),
    }
}

type Step = Result<(), Diagnostic>;

struct Expander<'a> {
    compiler: &'a Compiler,
    inlines_libraries: bool,
    flat: Flat,
    /// The chain of files being included, by identity.
    open: Vec<(u64, Source)>,
    /// Include-once files that are certain to be in by now.
    settled: HashSet<u64>,
    /// Keeps the epilogue macros of a shader and of its slots apart.
    unit: u64,
    /// Of the files read so far.
    texts: HashMap<PathBuf, Arc<str>>,
    includes: usize,
    read_bytes: usize,
    bytes: usize,
    in_epilogue: bool,
}

impl Expander<'_> {
    fn emit(&mut self, at: &Origin, kind: LineKind, text: impl Into<Arc<str>>) {
        let lines = if self.in_epilogue { &mut self.flat.epilogue } else { &mut self.flat.body };
        lines.push(at.line(kind, text));
    }

    fn fault(&mut self, at: &Origin, conditional: bool, message: String) -> Step {
        self.refuse(at, conditional, at.error(message))
    }

    fn refuse(&mut self, at: &Origin, conditional: bool, fault: Diagnostic) -> Step {
        if !conditional {
            return Err(fault);
        }
        self.emit(at, LineKind::Fault(fault), "#error refused");
        Ok(())
    }

    fn file(
        &mut self,
        source: &Source,
        text: &Arc<str>,
        from: Option<&Origin>,
        once: bool,
        conditional: bool,
    ) -> Step {
        let start = Origin::start(source, text.clone());
        let from = from.unwrap_or(&start);
        let identity = match source.path() {
            Some(path) => hash(&path.canonicalize().as_deref().unwrap_or(path)),
            // Hashing all of a text would make each repeated include cost as much as the first.
            None => hash(&(&source.name, text.len(), &text.as_bytes()[..text.len().min(1024)])),
        };
        if self.settled.contains(&identity) {
            return Ok(());
        }
        self.bytes += text.len();
        self.check_limits(from)?;
        let lines = clean(text).map_err(|(line, why)| Origin { line, ..start.clone() }.error(why))?;
        let once = once || lines.iter().any(|line| directive(&line.text) == Some(("pragma", "once")));
        let guarded = include_guard(&lines).is_some();
        if let Some(first) = self.open.iter().position(|(open, _)| *open == identity) {
            if once || guarded {
                return Ok(());
            }
            let chain: Vec<_> = self.open[first..].iter().map(|(_, source)| source.name()).collect();
            let message =
                format!("include cycle: {} -> {}; add `#pragma once`", chain.join(" -> "), source.name);
            return self.fault(from, conditional, message);
        }
        if (once || guarded) && !conditional {
            self.settled.insert(identity);
        }
        // `#version` must stay first, so the outermost file gets no guard.
        let wrap = once && !self.open.is_empty();
        if wrap {
            self.emit(from, LineKind::Directive, format!("#ifndef FIELD_ONCE_{identity:x}"));
            self.emit(from, LineKind::Directive, format!("#define FIELD_ONCE_{identity:x}"));
        }
        self.open.push((identity, source.clone()));
        self.lines(source, start.clone(), &lines, usize::from(guarded), conditional)?;
        self.open.pop();
        if wrap {
            self.emit(from, LineKind::Directive, "#endif");
        }
        Ok(())
    }

    fn check_limits(&self, at: &Origin) -> Step {
        let message = if self.open.len() > MAX_DEPTH {
            format!("includes are nested deeper than the limit of {MAX_DEPTH}")
        } else if self.includes > MAX_INCLUDES {
            format!("there are more includes than the limit of {MAX_INCLUDES}")
        } else if self.bytes > MAX_BYTES || self.read_bytes > MAX_READ_BYTES {
            format!("with its includes the shader is larger than the limit of {} MiB", MAX_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(at.error(message))
    }

    /// `guards` is how many of the file's outer `#if`s are sure to be taken.
    fn lines(
        &mut self,
        source: &Source,
        mut at: Origin,
        lines: &[CleanLine],
        guards: usize,
        conditional: bool,
    ) -> Step {
        let was_in_epilogue = self.in_epilogue;
        let mut open_ifs = Vec::new();
        for line in lines {
            at.line = line.number;
            let conditional = conditional || self.in_epilogue || open_ifs.len() > guards;
            let Some((name, argument)) = directive(&line.text) else {
                self.code(&at, &line.text, conditional)?;
                continue;
            };
            match (name, argument) {
                ("include", _) => self.include(source, &at, argument, conditional)?,
                ("pragma", "field_epilogue") => self.begin_epilogue(&at, open_ifs.len()),
                ("pragma", "once") | ("line", _) => {}
                // Godot's loader takes these out.
                ("", "[compute]") | ("VERSION_DEFINES", "") => {}
                ("", section) if section.starts_with('[') => {
                    return Err(at.error(format!(
                        "of Godot's sections, only `#[compute]` can be read, and not `#{section}`"
                    )));
                }
                ("else" | "elif" | "endif", _) if open_ifs.is_empty() => {
                    return Err(at.error(format!("this `#{name}` has no `#if` in its file")));
                }
                _ => {
                    let mut conditional = conditional;
                    if matches!(name, "if" | "ifdef" | "ifndef") {
                        open_ifs.push(at.clone());
                        conditional = false;
                    } else if name == "endif" {
                        open_ifs.pop();
                        conditional = false;
                    }
                    match ascii(&line.text, matches!(name, "pragma" | "error")) {
                        // SPIR-V has no such profile, and most shaders that name it use nothing of it.
                        Ok(text) if name == "version" => {
                            self.emit(&at, LineKind::Directive, text.replace(" compatibility", " core"));
                        }
                        Ok(text) => self.emit(&at, LineKind::Directive, text),
                        Err(message) => self.fault(&at, conditional, message)?,
                    }
                }
            }
        }
        if let Some(opened) = open_ifs.pop() {
            return Err(opened.error("this `#if` has no `#endif`"));
        }
        if self.in_epilogue && !was_in_epilogue {
            self.emit(&at, LineKind::Directive, "#endif");
            self.in_epilogue = false;
        }
        Ok(())
    }

    /// Closes the file's open `#if`s here, and opens as many at the end, where its own `#endif`s now go.
    fn begin_epilogue(&mut self, at: &Origin, open_ifs: usize) {
        if self.in_epilogue {
            return;
        }
        let reached = format!("FIELD_EPILOGUE_{:x}_{}", self.unit, self.flat.epilogue.len());
        self.emit(at, LineKind::Directive, format!("#define {reached}"));
        (0..open_ifs).for_each(|_| self.emit(at, LineKind::Directive, "#endif"));
        self.in_epilogue = true;
        self.emit(at, LineKind::Directive, format!("#ifdef {reached}"));
        (0..open_ifs).for_each(|_| self.emit(at, LineKind::Directive, "#if 1"));
    }

    fn code(&mut self, at: &Origin, mut text: &str, conditional: bool) -> Step {
        while let Some((span, tag)) = find_tag(text) {
            self.plain_code(at, &text[..span.start], conditional)?;
            match tag {
                Tag::Property(name) => self.property(at, name, conditional)?,
                Tag::Slot(name) => self.emit(
                    at,
                    LineKind::Slot(name.into()),
                    format!("#define FIELD_SLOT_{:x}", hash(&name)),
                ),
                Tag::Malformed(message) => self.fault(at, conditional, message)?,
            }
            text = &text[span.end..];
        }
        self.plain_code(at, text, conditional)
    }

    fn plain_code(&mut self, at: &Origin, text: &str, conditional: bool) -> Step {
        match ascii(text.trim(), false) {
            Ok(text) if text.is_empty() => {}
            Ok(text) if text.starts_with('#') => {
                self.fault(at, conditional, "a directive must start its line".into())?;
            }
            Ok(text) => self.emit(at, LineKind::Code, text),
            Err(message) => self.fault(at, conditional, message)?,
        }
        Ok(())
    }

    fn property(&mut self, at: &Origin, name: &str, conditional: bool) -> Step {
        let properties = &self.compiler.properties;
        let Some(source) = properties.get(name) else {
            let advice = suggest(name, properties.keys().map(String::as_str));
            let unknown = at.error(format_args!("unknown property \"{name}\"{advice}"));
            let notes = self.compiler.property_advice.iter();
            return self.refuse(at, conditional, notes.fold(unknown, Diagnostic::with_note));
        };
        if !self.flat.properties.iter().any(|used| used == name) {
            self.flat.properties.push(name.into());
        }
        let text = source.text.clone().unwrap_or_default();
        if self.inlines_libraries || !text.contains(LIBRARY_MARK) {
            return self.file(source, &text, Some(at), true, conditional);
        }
        self.includes += 1;
        self.check_limits(at)?;
        let guard = format!("FIELD_ONCE_{:x}", hash(&name));
        self.emit(at, LineKind::Directive, format!("#ifndef {guard}"));
        self.emit(at, LineKind::Directive, format!("#define {guard}"));
        self.emit(at, LineKind::Library(name.into()), "");
        self.emit(at, LineKind::Directive, "#endif");
        Ok(())
    }

    fn include(&mut self, from: &Source, at: &Origin, argument: &str, conditional: bool) -> Step {
        let Some((name, look_beside)) = include_name(argument) else {
            return self.fault(at, conditional, "expected `#include \"file\"`".into());
        };
        self.includes += 1;
        self.check_limits(at)?;
        let mut places = self.candidates(from, name, look_beside);
        for source in &places {
            match self.read(source) {
                Ok(text) => return self.file(source, &text, Some(at), false, conditional),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => {
                    return self.fault(at, conditional, format!("cannot read {}: {error}", source.name));
                }
            }
        }
        places.extend(self.compiler.includes.values().cloned());
        let places: Vec<_> = places.iter().map(|it| field_diagnostic::printable_path(it.name())).collect();
        let message = if places.is_empty() {
            format!("cannot find the include \"{name}\": text in memory needs an include directory")
        } else {
            format!("cannot find the include \"{name}\"; tried: {}", places.join(", "))
        };
        self.fault(at, conditional, message)
    }

    /// Reads each path once, so that every include of it gets the same text.
    fn read(&mut self, source: &Source) -> io::Result<Arc<str>> {
        let Some(path) = source.path() else { return self.compiler.read(source, &mut self.flat.files) };
        if let Some(text) = self.texts.get(path) {
            return Ok(text.clone());
        }
        let text = self.compiler.read(source, &mut self.flat.files)?;
        self.read_bytes += text.len();
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    fn candidates(&self, from: &Source, name: &str, look_beside: bool) -> Vec<Source> {
        let beside = |file: &Path| file.parent().unwrap_or(Path::new("")).join(name);
        let in_memory = |name: &str| self.compiler.includes.get(name).cloned();
        let mut places = Vec::new();
        if look_beside {
            let shown = beside(Path::new(from.name())).display().to_string();
            places.extend(match from.path() {
                Some(path) => {
                    Some(Source { name: shown.into(), path: Some(beside(path)), text: None, ..from.clone() })
                }
                None => in_memory(&shown.replace('\\', "/")),
            });
        }
        places.extend(in_memory(name));
        places.extend(self.compiler.include_dirs.iter().map(|dir| Source::file(dir.join(name))));
        if places.is_empty() && Path::new(name).is_absolute() {
            places.push(Source::file(name));
        }
        places
    }
}
