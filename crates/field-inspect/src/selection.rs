//! What is to be inspected.

use std::fmt;
use std::sync::Arc;

use field_diagnostic::{MovedLines, printable_line, printable_path};

use crate::Sources;

/// Whether this names the GLSL of a property, which is not the user's own code.
pub fn is_property(file: &str) -> bool {
    file.starts_with("property \"")
}

/// A line, or one value on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    file: Arc<str>,
    line: u32,
    name: Option<String>,
    /// The text in which the line has that number.
    text: Option<Arc<str>>,
}

/// The lines whose figures are wanted, and the values that are captured. A change of it needs new pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Selection {
    pub(crate) is_everything: bool,
    files: Vec<Arc<str>>,
    lines: Vec<Spot>,
    pub(crate) captures: Vec<Spot>,
    pub(crate) can_follow: bool,
}

impl Spot {
    /// A line, from 1, of a file that goes by this name in the shader's messages.
    pub fn new(file: impl Into<Arc<str>>, line: u32) -> Self {
        Self { file: file.into(), line, name: None, text: None }
    }

    /// The value of this name on the line. One word of the name is enough, if no other value there has it.
    /// Where a word of StackSL stands several times, `word#2` is the second.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Says which text of the file the number counts in. The spot then follows its line through edits.
    #[must_use]
    pub fn as_of(self, text: impl Into<Arc<str>>) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    /// Its file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Its line, as it was given.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The name of its value, if it was given one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its line in these sources, unless an edit has removed it.
    pub(crate) fn line_in(&self, sources: &Sources) -> Option<u32> {
        match self.text.as_ref().zip(sources.texts.get(&self.file)) {
            Some((old, new)) if old != new => MovedLines::between(old, new).perhaps_edited(self.line),
            _ => Some(self.line),
        }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable_path(&self.file), self.line)?;
        self.name.iter().try_for_each(|name| write!(f, ":{}", printable_line(name)))
    }
}

impl Selection {
    /// Every line of every shader, include and slot.
    pub fn everything() -> Self {
        Self { is_everything: true, ..Self::default() }
    }

    /// No line. Shaders then run exactly as they do without an inspector.
    pub fn nothing() -> Self {
        Self::default()
    }

    /// Adds every line of a shader, an include or a slot, by the name that it has in messages.
    pub fn file(mut self, name: impl Into<Arc<str>>) -> Self {
        self.files.push(name.into());
        self
    }

    /// Adds one line.
    pub fn line(mut self, line: Spot) -> Self {
        self.lines.push(line);
        self
    }

    /// Also keeps each invocation's last value at this spot. That takes memory for every invocation.
    pub fn capture(mut self, value: Spot) -> Self {
        self.captures.push(value);
        self
    }

    /// Whether [`Inspector::follow`](crate::Inspector::follow) works. It costs a test on each selected line.
    pub fn following(self, can_follow: bool) -> Self {
        Self { can_follow, ..self }
    }

    /// Whether it has no line and no capture.
    pub fn is_empty(&self) -> bool {
        !self.has_lines() && self.captures.is_empty()
    }

    /// The part of it that concerns a program with these files.
    #[doc(hidden)]
    pub fn within(&self, has_file: impl Fn(&str) -> bool) -> Self {
        let mut part = self.clone();
        part.files.retain(|file| has_file(file));
        part.lines.retain(|spot| has_file(&spot.file));
        part.captures.retain(|spot| has_file(&spot.file));
        part.can_follow &= part.has_lines();
        part
    }

    fn has_lines(&self) -> bool {
        self.is_everything || !self.files.is_empty() || !self.lines.is_empty()
    }

    pub(crate) fn has_whole(&self, file: &str) -> bool {
        (self.is_everything && !is_property(file)) || self.files.iter().any(|name| **name == *file)
    }

    /// Tells whether a line of these sources is selected.
    pub(crate) fn test_for<'a>(&'a self, sources: &Sources) -> impl Fn(&str, u32) -> bool + use<'a> {
        let lines =
            Vec::from_iter(self.lines.iter().filter_map(|it| Some((it.file(), it.line_in(sources)?))));
        move |file, line| self.has_whole(file) || lines.contains(&(file, line))
    }
}
