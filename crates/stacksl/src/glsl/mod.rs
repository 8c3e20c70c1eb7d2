//! Lowering a graph to GLSL.

mod emit;
mod knobs;
mod library;

pub(crate) use emit::lower;
pub use knobs::Knob;

use crate::Span;

/// A program as GLSL: the slot's function, after the helpers that it uses.
///
/// Put it after the push block. Each helper has an include guard, so several slots can share a shader.
/// Every name but the slot's own starts with `ssl_`, `stacksl_` or `STACKSL_`.
#[derive(Clone, Debug, PartialEq)]
pub struct Glsl {
    text: String,
    /// One for each line of the text.
    origins: Vec<Option<Span>>,
    tops: Vec<(Span, String)>,
    knobs: Vec<Knob>,
    table: Vec<[f32; 4]>,
}

impl Glsl {
    /// The source. It has no `#version` line, needs no extension, and ends with a newline.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The word that a line of [`Self::text`] comes from. Lines count from 1. A helper's lines come from
    /// the first word that needs it.
    pub fn span_of_line(&self, line: usize) -> Option<Span> {
        *self.origins.get(line.checked_sub(1)?)?
    }

    /// Each word that runs, with the variable that holds the top of the stack after it. A word whose value is never used
    /// has none.
    #[doc(hidden)]
    pub fn tops(&self) -> &[(Span, String)] {
        &self.tops
    }

    /// The numbers that are read at run time, in the order of the program's text.
    pub fn knobs(&self) -> &[Knob] {
        &self.knobs
    }

    /// What the table of knobs must hold for the GLSL to mean what the program says.
    pub fn knob_table(&self) -> &[[f32; 4]] {
        &self.table
    }
}
