//! What a slot is set to.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use field_core::Diagnostic;
use field_glsl::{Compiler, FileRead, Source};
use stacksl::Knob;

/// The language of a slot's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A StackSL program.
    StackSl,
    /// A GLSL function, or its body.
    Glsl,
}

/// Something to set a slot to. A plain string converts to a StackSL program.
#[derive(Clone, Debug)]
pub struct SlotSource(pub(crate) Content);

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Text(Language, String),
    File(Source),
    /// A text that stands in for the file until its next save.
    StandIn(Source, Language, String),
}

impl SlotSource {
    /// Text in either language.
    pub fn text(language: Language, text: impl Into<String>) -> Self {
        Self(Content::Text(language, text.into()))
    }

    /// GLSL: the body of `vec4 NAME(vec4 NAME_in)`, or text that defines that function and whatever it needs.
    pub fn glsl(text: impl Into<String>) -> Self {
        Self::text(Language::Glsl, text)
    }

    /// A `.stack` or `.glsl` file. The slot follows it from then on: each save sets the slot again.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::following(Source::file(path))
    }

    /// As [`file`](Self::file), for a source that is one.
    #[doc(hidden)]
    pub fn following(file: Source) -> Self {
        Self(Content::File(file))
    }

    /// This text in place of what the source gives now. A file is still followed from its next save on.
    #[must_use]
    #[doc(hidden)]
    pub fn starting_from(self, language: Language, text: impl Into<String>) -> Self {
        match self.0 {
            Content::Text(..) => Self::text(language, text),
            Content::File(file) | Content::StandIn(file, ..) => {
                Self(Content::StandIn(file, language, text.into()))
            }
        }
    }
}

impl<T: AsRef<str>> From<T> for SlotSource {
    fn from(program: T) -> Self {
        Self::text(Language::StackSl, program.as_ref())
    }
}

/// One setting of a slot.
#[derive(Debug)]
pub(crate) struct Edit {
    /// Later edits have higher ones.
    pub(crate) serial: u64,
    pub(crate) language: Language,
    pub(crate) text: Arc<str>,
    /// The name for reports, and the place where includes are looked for.
    pub(crate) origin: Source,
    /// What was read, if the text is a file's.
    pub(crate) file: Option<FileRead>,
    /// Why there is no new text, if a file could not give any.
    pub(crate) fault: Option<String>,
    /// Whether the slot starts from a file with nothing in it, which is more often a mistake than meant.
    pub(crate) is_empty_file: bool,
    pub(crate) made: Instant,
    pub(crate) knobs: OnceLock<Vec<Knob>>,
}

impl Edit {
    pub(crate) fn new(language: Language, text: impl Into<Arc<str>>, origin: Source) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let (serial, made) = (SERIAL.fetch_add(1, Relaxed), Instant::now());
        let (text, knobs) = (text.into(), OnceLock::new());
        Self { serial, language, text, origin, file: None, fault: None, is_empty_file: false, made, knobs }
    }

    pub(crate) fn blank(slot: &str) -> Self {
        Self { serial: 0, ..Self::new(Language::StackSl, "", Source::text(format!("slot \"{slot}\""), "")) }
    }

    /// The edit that follows this one, and for a file what was read.
    pub(crate) fn next(&self, source: SlotSource) -> (Self, Vec<FileRead>) {
        let mut files = Vec::new();
        let file = match source.0 {
            Content::Text(language, text) => return (Self::new(language, text, self.origin.clone()), files),
            Content::File(file) => file,
            Content::StandIn(file, language, text) => {
                let _ = file.read(&mut files);
                return (Self::new(language, text, file), files);
            }
        };
        let extension = file.path().and_then(Path::extension).map(|name| name.to_ascii_lowercase());
        let language = match extension.as_ref().and_then(|name| name.to_str()) {
            Some("stack") => Language::StackSl,
            Some("glsl") => Language::Glsl,
            _ => return (self.failed(file, "a slot's file must end in .stack or .glsl".into()), files),
        };
        let edit = match file.read(&mut files) {
            Ok(text) => Self { file: files.first().cloned(), ..Self::new(language, text, file) },
            Err(error) => self.failed(file, format!("cannot read it: {error}")),
        };
        (edit, files)
    }

    /// Keeps the text, so that an editor that shows it loses nothing.
    pub(crate) fn failed(&self, origin: Source, fault: String) -> Self {
        Self { fault: Some(fault), ..Self::new(self.language, self.text.clone(), origin) }
    }

    /// The text to compile as part of the shader.
    pub(crate) fn glsl(&self) -> Option<Source> {
        let has_text = self.language == Language::Glsl && self.fault.is_none() && !self.text.is_empty();
        has_text.then(|| self.origin.with_text(&*self.text))
    }

    pub(crate) fn is_stack_program(&self) -> bool {
        self.language == Language::StackSl && !self.text.is_empty() && !self.is_empty_file
    }

    /// The files that its GLSL includes, as they are now.
    pub(crate) fn includes(&self, compiler: &Compiler) -> Vec<FileRead> {
        self.glsl().map_or(Vec::new(), |text| compiler.files_of(&text))
    }

    pub(crate) fn is_subject_of(&self, found: &Diagnostic) -> bool {
        self.language == Language::Glsl && found.file() == self.origin.name()
    }

    /// A quick guess, which spares the caller's thread from lowering edits that need a compile anyway.
    pub(crate) fn may_differ_only_in_numbers(&self, other: &Self) -> bool {
        fn rest(text: &str) -> impl Iterator<Item = char> {
            text.chars()
                .filter(|&c| !(c.is_ascii_digit() || c.is_whitespace() || ".+-eE\u{2212}".contains(c)))
        }
        [self.language, other.language] == [Language::StackSl; 2] && rest(&self.text).eq(rest(&other.text))
    }
}
