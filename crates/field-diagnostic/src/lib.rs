#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod diagnostic;
mod lines;
mod list;
mod render;
mod span;
mod suggest;
mod text;

pub use diagnostic::{Diagnostic, Severity};
pub use lines::{MovedLines, lines};
pub use list::Diagnostics;
pub use span::Span;
pub use suggest::{did_you_mean, suggest};
pub use text::{is_invisible, printable, printable_line};
