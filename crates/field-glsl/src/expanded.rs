//! A shader that has been read, whose slots can be filled any number of times.

use std::collections::BTreeMap;
use std::sync::Arc;

use field_diagnostic::suggest;

use crate::clean::{ascii, clean, plain_wgsl};
use crate::directive::directive;
use crate::error::about_file;
use crate::expander::{Flat, flatten};
use crate::limits::{MAX_SLOTS, check_size};
use crate::line::{Line, LineKind, Origin, code_tokens, is_identifier};
use crate::placement::{after_uniforms, unmatched_brace};
use crate::source::hash;
use crate::{Compiler, Diagnostic, Error, FileRead, ShaderLanguage, Source};

/// A shader with its includes and properties read in. It no longer depends on its files.
#[derive(Clone, Debug)]
pub struct Expanded {
    pub(crate) compiler: Arc<Compiler>,
    pub(crate) name: Arc<str>,
    pub(crate) language: ShaderLanguage,
    /// All of a shader that is not GLSL.
    pub(crate) foreign_text: Arc<str>,
    flat: Arc<Flat>,
    names: Vec<String>,
    slots: Vec<SlotPlace>,
}

#[derive(Clone, Debug)]
struct SlotPlace {
    origin: Origin,
    /// The index of the line before which the function goes.
    place: usize,
    /// Whether the name is used above that place, and so needs a prototype.
    used_early: bool,
    filling: Option<Arc<Flat>>,
}

impl Expanded {
    pub(crate) fn new(compiler: &Compiler, source: &Source) -> Result<Self, Error> {
        let (language, mut flat) = (source.language, Flat::default());
        let (mut foreign_text, mut found) = (Arc::default(), Ok(Default::default()));
        if language == ShaderLanguage::Glsl {
            flat = flatten(compiler, source)?;
            found = insert_defines(compiler, source, &mut flat.body).and_then(|()| find_slots(&flat));
        } else {
            match compiler.read(source, &mut flat.files) {
                Ok(text) if language == ShaderLanguage::Wgsl => foreign_text = plain_wgsl(&text),
                Ok(text) => foreign_text = text,
                Err(error) => found = Err(about_file(&source.name, format!("cannot read it: {error}"))),
            }
        }
        let (names, slots) = found
            .map_err(|diagnostic| Error { diagnostics: diagnostic.into(), files: flat.files.clone() })?;
        Ok(Self {
            compiler: Arc::new(compiler.clone()),
            name: source.name.clone(),
            language,
            foreign_text,
            flat: flat.into(),
            names,
            slots,
        })
    }

    /// The names of the slots, in order of appearance.
    pub fn slots(&self) -> &[String] {
        &self.names
    }

    /// The names of the properties that the shader includes, in order of appearance.
    pub fn properties(&self) -> &[String] {
        &self.flat.properties
    }

    /// The files read or looked for, those of the slots included.
    pub fn files(&self) -> Vec<FileRead> {
        let fillings = self.slots.iter().filter_map(|slot| slot.filling.as_deref());
        self.flat.files.iter().chain(fillings.flat_map(|flat| &flat.files)).cloned().collect()
    }

    /// The name and the whole text of each source that gave it a line: itself, its includes and its slots' GLSL.
    #[doc(hidden)]
    pub fn texts(&self) -> BTreeMap<Arc<str>, Arc<str>> {
        let fillings = self.slots.iter().filter_map(|slot| slot.filling.as_deref());
        let lines = std::iter::once(&*self.flat).chain(fillings).flat_map(|flat| &flat.body);
        let wgsl =
            (self.language == ShaderLanguage::Wgsl).then(|| (self.name.clone(), self.foreign_text.clone()));
        lines.map(|line| (line.origin.file.clone(), line.origin.text.clone())).chain(wgsl).collect()
    }

    /// The files read or looked for by one slot's text.
    #[doc(hidden)]
    pub fn slot_files(&self, slot: &str) -> &[FileRead] {
        let index = self.names.iter().position(|name| name == slot);
        index.and_then(|index| self.slots[index].filling.as_ref()).map_or(&[], |flat| &flat.files)
    }

    /// Gives a slot its GLSL: either text that defines `vec4 NAME(vec4)` and whatever that needs, or
    /// just the function's body, which reads `NAME_in`. Blank text returns `vec4(0.0)`.
    ///
    /// # Errors
    /// If there is no such slot, or the text cannot be expanded. The slot then stays as it was.
    pub fn fill(&mut self, slot: &str, source: &Source) -> Result<(), Error> {
        let Some(index) = self.names.iter().position(|name| name == slot) else {
            let advice = suggest(slot, self.names.iter().map(String::as_str));
            let message = format!("there is no slot \"{slot}\"{advice}");
            return Err(self.error(about_file(&self.name, message)));
        };
        let mut flat = flatten(&self.compiler, source)?;
        let nested = flat.body.iter().find(|line| matches!(line.kind, LineKind::Slot(_)));
        let nested = nested.map(|line| (line, "a slot's text cannot hold another slot"));
        if let Some((line, message)) = nested.or_else(|| unmatched_brace(&flat.body)) {
            return Err(Error { diagnostics: line.origin.error(message).into(), files: flat.files });
        }
        let words: Vec<_> = code_tokens(&flat.body).collect();
        let own_start = Origin::start(source, source.read(&mut Vec::new()).unwrap_or_default());
        if let Some(last) = flat.body.last()
            && !words.windows(3).any(|three| three == ["vec4", slot, "("])
        {
            let start = own_start.line(LineKind::Code, format!("vec4 {slot}(vec4 {slot}_in) {{"));
            let end =
                last.origin.line(LineKind::Code, if words.is_empty() { "return vec4(0.0); }" } else { "}" });
            flat.body.insert(0, start);
            flat.body.push(end);
        }
        self.slots[index].filling = Some(flat.into());
        Ok(())
    }

    /// The whole shader as plain GLSL without comments, for other compilers.
    ///
    /// # Errors
    /// If it is past a limit, or is not GLSL.
    pub fn text(&self) -> Result<String, Error> {
        if self.language != ShaderLanguage::Glsl {
            return Err(self.error(about_file(&self.name, "it is not GLSL")));
        }
        let (mut lines, mut epilogues) = (Vec::new(), Vec::new());
        for line in self.lines()? {
            let LineKind::Library(name) = &line.kind else {
                lines.push(line);
                continue;
            };
            let [body, epilogue] = self.compiler.inlined(&self.compiler.properties[&**name])?;
            lines.extend(body);
            epilogues.extend(epilogue);
        }
        add_epilogue(&mut lines, &epilogues);
        Ok(join(&lines))
    }

    pub(crate) fn error(&self, diagnostic: Diagnostic) -> Error {
        Error { diagnostics: diagnostic.into(), files: self.files() }
    }

    /// For a fault that names no file.
    #[cfg(feature = "glslang")]
    pub(crate) fn error_in_file(&self, fault: Diagnostic) -> Error {
        self.error(fault.in_file(&*self.name))
    }

    pub(crate) fn lines(&self) -> Result<Vec<Line>, Error> {
        let body = &self.flat.body;
        let slots = || self.names.iter().zip(&self.slots);
        let mut lines = Vec::with_capacity(body.len());
        for (index, line) in body.iter().enumerate() {
            lines.push(line.clone());
            for (name, slot) in slots().filter(|(_, slot)| index == 0 && slot.used_early) {
                lines.push(match slot.text() {
                    Some(_) => slot.origin.line(LineKind::Code, format!("vec4 {name}(vec4);")),
                    None => slot.origin.line(
                        LineKind::Blank(name.as_str().into()),
                        format!("highp vec4 {name}(highp vec4);"),
                    ),
                });
            }
            for (name, slot) in slots().filter(|(_, slot)| slot.place == index + 1) {
                let mark = format!("#ifdef FIELD_SLOT_{:x}", hash(&name.as_str()));
                lines.push(slot.origin.line(LineKind::Directive, mark));
                let blank = format!("highp vec4 {name}(highp vec4) {{ return vec4(0.0); }}");
                lines.extend_from_slice(
                    slot.text().unwrap_or(&[slot.origin.line(LineKind::Blank(name.as_str().into()), blank)]),
                );
                lines.push(slot.origin.line(LineKind::Directive, "#endif"));
            }
        }
        add_epilogue(&mut lines, &self.flat.epilogue);
        for flat in self.slots.iter().filter_map(|slot| slot.filling.as_ref()) {
            lines.extend_from_slice(&flat.epilogue);
        }
        check_size(&lines).map_err(|diagnostic| self.error(diagnostic))?;
        Ok(lines)
    }

    /// A brace of the shader's own that has no partner, which glslang notices only much further down.
    #[cfg(feature = "glslang")]
    pub(crate) fn unmatched_brace(&self) -> Option<Diagnostic> {
        let is_inserted = |line: &Line| line.kind != LineKind::Code && line.text.contains(" FIELD_");
        let own = self.flat.body.iter().filter(|line| line.origin.file == self.name && !is_inserted(line));
        let own: Vec<_> = own.cloned().collect();
        unmatched_brace(&own).map(|(line, message)| line.origin.error(message))
    }
}

impl SlotPlace {
    fn text(&self) -> Option<&[Line]> {
        self.filling.as_deref().map(|flat| &flat.body[..]).filter(|lines| !lines.is_empty())
    }
}

fn add_epilogue(lines: &mut Vec<Line>, epilogue: &[Line]) {
    if let Some(first) = epilogue.first()
        && !lines.iter().any(|line| line.text.contains("local_size"))
    {
        // GLSL hides gl_WorkGroupSize until a size is declared, even the default one.
        lines.push(first.origin.line(LineKind::Directive, "#ifdef GL_COMPUTE_SHADER"));
        lines.push(first.origin.line(LineKind::Code, "layout(local_size_x = 1) in;"));
        lines.push(first.origin.line(LineKind::Directive, "#endif"));
    }
    lines.extend_from_slice(epilogue);
}

pub(crate) fn join(lines: &[Line]) -> String {
    lines.iter().flat_map(|line| [&*line.text, "\n"]).collect()
}

fn insert_defines(compiler: &Compiler, source: &Source, body: &mut Vec<Line>) -> Result<(), Diagnostic> {
    let Some(first) = body.first() else {
        return Err(about_file(&source.name, "the shader is empty"));
    };
    if !matches!(directive(&first.text), Some(("version", _))) {
        return Err(first.origin.error("a shader must start with a line such as `#version 450`"));
    }
    let mut defines = Vec::new();
    for (name, value) in &compiler.defines {
        let origin =
            Origin { file: format!("define \"{name}\"").into(), text: value.as_str().into(), line: 1 };
        let text = match clean(&format!("#define {name} {value}")).as_deref() {
            Ok([line]) if is_identifier(name) => ascii(&line.text, false),
            _ => Err("a macro needs a GLSL name, and a value of one line".into()),
        };
        defines.push(origin.line(LineKind::Directive, text.map_err(|message| origin.error(message))?));
    }
    body.splice(1..1, defines);
    Ok(())
}

fn find_slots(flat: &Flat) -> Result<(Vec<String>, Vec<SlotPlace>), Diagnostic> {
    if let Some(line) = flat.epilogue.iter().find(|line| matches!(line.kind, LineKind::Slot(_))) {
        return Err(line.origin.error("a slot cannot follow `#pragma field_epilogue`"));
    }
    let mut names: Vec<String> = Vec::new();
    let mut last_lines = Vec::new();
    for (index, line) in flat.body.iter().enumerate() {
        let LineKind::Slot(name) = &line.kind else { continue };
        if let Some(known) = names.iter().position(|known| known == name) {
            last_lines[known] = index;
        } else if names.len() == MAX_SLOTS {
            return Err(line.origin.error(format!("there are more slots than the limit of {MAX_SLOTS}")));
        } else {
            names.push(name.clone());
            last_lines.push(index);
        }
    }
    let slots = names.iter().zip(last_lines).map(|(name, index)| {
        let place = after_uniforms(&flat.body, index);
        let above: Vec<_> = code_tokens(&flat.body[..place]).collect();
        let used_early = above.windows(2).any(|pair| pair == [name, "("]);
        SlotPlace { origin: flat.body[index].origin.clone(), place, used_early, filling: None }
    });
    let slots = slots.collect();
    Ok((names, slots))
}
