#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// A program passes through these in order: lex, parse, resolve, effects, expand. The result is a graph,
// which `glsl` lowers and `Program::eval` runs. All of them take the words from `words`.
mod cpu;
mod effects;
mod error;
mod expand;
mod externals;
mod glsl;
mod graph;
mod lex;
pub mod limits;
mod parse;
mod program;
mod report;
mod resolve;
mod swizzle;
mod text;
mod words;

pub use error::Error;
pub use externals::{Externals, MemberType};
pub use field_diagnostic::{Diagnostic, Severity, Span};
pub use glsl::{Glsl, Knob};
pub use program::{Program, check};
pub use report::Report;
pub use words::{WordHelp, word_reference};
